//! What feeds what: files and source tables, the project's tables and views, and the data flows between them.

use std::collections::{BTreeSet, HashMap};

use indexmap::{IndexMap, IndexSet};

use super::diagram::{self, Arrow, Diagram, MOST_BOXES, Shape};
use super::packages::{Container, containers};
use super::{Link, anchor, engine_of, in_words};
use crate::compile::reference_key;
use crate::plan::{Input, Plan, Relation, Resource, Step, Text, Work};
use crate::sql::{dialect, find_step, history_name, rejects_table, relations};
use crate::types::TableName;

/// The boxes on each side of a table in its own diagram.
const MOST_NEAR: usize = 10;

#[derive(Clone, Copy)]
pub enum Side {
    Upstream,
    Downstream,
}

/// Its first nodes are the plan's loads, then its declared tables, then its views.
pub struct Lineage<'p> {
    plan: &'p Plan,
    shapes: Vec<Shape>,
    /// For each node, its neighbours on each `Side`.
    neighbours: Vec<[BTreeSet<usize>; 2]>,
    tables: HashMap<(&'p str, TableName), usize>,
    files: HashMap<&'p str, usize>,
    /// Two connections may be names for one database. This gives the first name of each.
    databases: HashMap<&'p str, &'p str>,
}

pub fn table_anchor(connection: &str, name: &TableName) -> String {
    anchor("table", &[connection, &name.to_string()])
}

impl<'p> Lineage<'p> {
    pub fn of(plan: &'p Plan) -> Self {
        let mut first_names = HashMap::new();
        let databases = plan.connections.iter().filter_map(|(name, connection)| {
            Some((name.as_str(), *first_names.entry(connection.url.as_ref()?).or_insert(name.as_str())))
        });
        let (databases, tables, files) = (databases.collect(), HashMap::new(), HashMap::new());
        let mut lineage = Self { plan, shapes: Vec::new(), neighbours: Vec::new(), tables, files, databases };
        lineage.add_own_tables();
        lineage.trace_loads();
        for (at, view) in plan.views.iter().enumerate() {
            lineage.trace_query(&view.connection, &view.sql, plan.loads.len() + plan.tables.len() + at);
        }
        plan.packages.iter().flat_map(containers).for_each(|container| lineage.trace_flow(&container));
        lineage
    }

    fn add(&mut self, shape: Shape) -> usize {
        self.shapes.push(shape);
        self.neighbours.push(Default::default());
        self.shapes.len() - 1
    }

    fn join(&mut self, from: usize, to: usize) {
        if from != to {
            self.neighbours[to][Side::Upstream as usize].insert(from);
            self.neighbours[from][Side::Downstream as usize].insert(to);
        }
    }

    fn key(&self, connection: &'p str, name: &TableName) -> (&'p str, TableName) {
        let database = self.databases.get(connection).copied().unwrap_or(connection);
        (database, reference_key(name, dialect(engine_of(self.plan, connection))))
    }

    fn add_own_tables(&mut self) {
        let plan = self.plan;
        for (node, load) in plan.loads.iter().enumerate() {
            for name in [history_name(load), rejects_table(load).name] {
                self.tables.insert(self.key(&load.connection, &name), node);
            }
        }
        let loads = plan.loads.iter().map(|load| (&load.connection, &load.table, in_words(load.mode) + " load", "table"));
        let declared = plan.tables.iter().map(|own| (&own.connection, &own.table.name, "table".to_string(), "table"));
        let views = plan.views.iter().map(|view| (&view.connection, &view.name, "view".to_string(), "view"));
        for (connection, name, kind, class) in loads.chain(declared).chain(views) {
            let to = Some(table_anchor(connection, name));
            let node = self.add(Shape::new(name.to_string(), format!("{kind} · {connection}"), class, to));
            self.tables.insert(self.key(connection, name), node);
        }
    }

    /// One of the project's, or else a source's.
    fn table(&mut self, connection: &'p str, name: &TableName) -> usize {
        let key = self.key(connection, name);
        let known = self.tables.get(&key).copied();
        let node = known.unwrap_or_else(|| self.add(Shape::new(name.to_string(), format!("in {connection}"), "source", None)));
        self.tables.insert(key, node);
        node
    }

    fn file(&mut self, path: &'p str) -> usize {
        let node = self.files.get(path).copied().unwrap_or_else(|| self.add(Shape::new(path, "file", "source", None)));
        self.files.insert(path, node);
        node
    }

    fn trace_loads(&mut self) {
        for (node, load) in self.plan.loads.iter().enumerate() {
            let source = match &load.input {
                Input::Files(files) => self.file(&files.pattern),
                Input::Database(input) => match &input.table {
                    Some(name) => self.table(&input.connection, name),
                    None => {
                        self.trace_query(&input.connection, find_step(&input.sql, "rows").unwrap_or_default(), node);
                        continue;
                    }
                },
            };
            self.join(source, node);
        }
    }

    fn trace_query(&mut self, connection: &'p str, sql: &str, reader: usize) {
        for name in relations(sql, engine_of(self.plan, connection)) {
            let source = self.table(connection, &name);
            self.join(source, reader);
        }
    }

    fn trace_relation(&mut self, connection: &'p str, relation: Option<&Relation>, reader: usize) {
        match relation {
            Some(Relation::Table(Text::Direct(name))) => {
                let source = self.table(connection, &TableName::parse(name));
                self.join(source, reader);
            }
            Some(Relation::Query(Text::Direct(sql))) => self.trace_query(connection, sql, reader),
            _ => {}
        }
    }

    fn resource(&mut self, connection: &'p str) -> usize {
        match self.plan.resources.get(connection) {
            Some(Resource::FlatFile { path, .. } | Resource::Workbook { path, .. }) if !path.is_empty() => self.file(path),
            _ => self.file(connection),
        }
    }

    fn trace_flow(&mut self, container: &Container<'p>) {
        let Work::DataFlow(components) = &container.task.work else { return };
        let caption = format!("data flow · {}", container.path[0]);
        let flow = self.add(Shape::new(&container.task.name, caption, "flow", Some(container.anchor())));
        for component in components {
            let (from, to) = match &component.step {
                Step::FlatFileSource { connection, .. } | Step::WorkbookSource { connection, .. } => {
                    (self.resource(connection), flow)
                }
                Step::FlatFileDestination { connection, .. } => (flow, self.resource(connection)),
                Step::DatabaseDestination { connection, table: Text::Direct(name), .. } => {
                    (flow, self.table(connection, &TableName::parse(name)))
                }
                Step::DatabaseSource { connection, from, .. } => {
                    self.trace_relation(connection, Some(from), flow);
                    continue;
                }
                Step::Lookup(lookup) => {
                    self.trace_relation(&lookup.connection, lookup.from.as_ref(), flow);
                    continue;
                }
                _ => continue,
            };
            self.join(from, to);
        }
    }

    fn beside(&self, node: usize, side: Side) -> impl Iterator<Item = usize> {
        self.neighbours[node][side as usize].iter().copied()
    }

    pub fn links(&self, node: usize, side: Side) -> Vec<Link> {
        self.beside(node, side)
            .map(|near| Link { text: self.shapes[near].name.clone(), to: self.shapes[near].to.clone() })
            .collect()
    }

    /// All of it, if that is small.
    pub fn whole(&self) -> Option<Diagram> {
        let nodes: IndexSet<usize> =
            (0..self.shapes.len()).filter(|&node| self.neighbours[node].iter().any(|side| !side.is_empty())).collect();
        (1..=MOST_BOXES).contains(&nodes.len()).then(|| {
            let (shapes, arrows) = self.among(&nodes);
            diagram::draw(&shapes, &arrows)
        })
    }

    /// The nearest of what feeds a node and of what it feeds.
    pub fn around(&self, centre: usize) -> Option<Diagram> {
        let (mut nodes, mut left_out) = (IndexSet::from([centre]), IndexMap::new());
        for side in [Side::Upstream, Side::Downstream] {
            let (mut reached, mut next) = (IndexSet::from([centre]), 0);
            while let Some(&node) = reached.get_index(next) {
                for near in self.beside(node, side) {
                    if reached.len() <= MOST_NEAR {
                        reached.insert(near);
                    } else if !reached.contains(&near) {
                        *left_out.entry((node, matches!(side, Side::Upstream))).or_insert(0_usize) += 1;
                    }
                }
                next += 1;
            }
            nodes.extend(reached);
        }
        let (mut shapes, mut arrows) = self.among(&nodes);
        shapes[0].class += " current";
        for ((node, is_upstream), count) in left_out {
            let (at, more) = (nodes.get_index_of(&node)?, shapes.len());
            shapes.push(Shape::new(format!("{count} more"), "not drawn", "more", None));
            arrows.push(if is_upstream { Arrow::plain(more, at) } else { Arrow::plain(at, more) });
        }
        (!arrows.is_empty()).then(|| diagram::draw(&shapes, &arrows))
    }

    fn among(&self, nodes: &IndexSet<usize>) -> (Vec<Shape>, Vec<Arrow>) {
        let mut arrows = Vec::new();
        for (to, &node) in nodes.iter().enumerate() {
            let sources = &self.neighbours[node][Side::Upstream as usize];
            arrows.extend((0..nodes.len()).filter(|&from| sources.contains(&nodes[from])).map(|from| Arrow::plain(from, to)));
        }
        (nodes.iter().map(|&node| self.shapes[node].clone()).collect(), arrows)
    }
}
