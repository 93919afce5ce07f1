//! The columns on a path, and the mappings that give them the names that a component wants.

use super::Refusable;
use crate::compile::ssis::build::{Build, node};
use crate::compile::ssis::read::Read;
use crate::compile::syntax::Node;
use crate::compile::syntax::xml::Xml;
use crate::diagnostic::Span;
use crate::types::position_of;

#[derive(Clone, Default)]
pub struct Column<'x> {
    /// Empty for a column that only bimlc has on this path.
    pub lineage: &'x str,
    /// In bimlc.
    pub name: String,
    /// Its place among the keys that SSIS takes the rows to be sorted by: 0 for none, and negative for descending.
    pub key: i64,
    /// Whether it is sorted by other than plain comparison.
    pub has_flags: bool,
}

impl<'x> Column<'x> {
    pub fn new(xml: &'x Xml, name: &str) -> Self {
        let number = |attribute| xml.attribute(attribute).parse().unwrap_or(0);
        let lineage = xml.get("lineageId").unwrap_or(xml.attribute("refId"));
        Self { lineage, name: name.into(), key: number("sortKeyPosition"), has_flags: number("comparisonFlags") != 0 }
    }
}

/// In the order that bimlc has them.
#[derive(Clone, Default)]
pub struct Rows<'x> {
    pub columns: Vec<Column<'x>>,
    /// Whether the compiler will see what they are sorted by.
    pub is_order_known: bool,
}

impl<'x> Rows<'x> {
    /// Those of an output that starts afresh.
    pub fn of(output: &'x Xml) -> Self {
        let mut rows = Self::default();
        output.items("outputColumns").iter().for_each(|column| _ = rows.add(column, column.attribute("name")));
        rows
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// Adds a column, with a number after its name if another has that.
    pub fn add(&mut self, xml: &'x Xml, name: &str) -> String {
        let name = unused(name, self.names());
        self.columns.push(Column::new(xml, &name));
        name
    }

    pub fn find(&self, lineage: &str) -> Refusable<&Column<'x>> {
        self.columns.iter().find(|column| column.lineage == lineage && !lineage.is_empty()).ok_or_else(|| {
            let name = lineage.rsplit_once("Columns[").and_then(|(_, rest)| rest.rsplit_once(']')).map_or(lineage, |name| name.0);
            format!("reads the column `{name}`, which does not reach it")
        })
    }

    /// The mappings that let only the `wanted` pairs of names through. With `claims_order` they also give the sort keys.
    pub fn select(&self, wanted: &[(String, String)], claims_order: bool, span: Span) -> Vec<Node> {
        let mut mappings = Vec::new();
        for Column { name, key, .. } in &self.columns {
            let mut own: Vec<Node> =
                wanted.iter().filter(|pair| pair.0 == *name).map(|(_, to)| pair("ColumnMapping", name, to, span)).collect();
            if own.is_empty() {
                own.push(left_out(name, span));
            }
            if claims_order && *key != 0 {
                own[0] = own[0].clone().with("SortKeyPosition", key);
            }
            if own.len() > 1 || own[0].entries.len() > 1 {
                mappings.extend(own);
            }
        }
        mappings
    }

    /// The mappings that fill just the `wanted` of a destination's columns, which are otherwise matched by name.
    pub fn fill<'t>(&self, wanted: &[(String, String)], targets: impl Iterator<Item = &'t str>, span: Span) -> Vec<Node> {
        let namesake = |target: &str| position_of(self.names(), target).map(|at| &self.columns[at].name);
        let is_only_use = |from: &String| wanted.iter().filter(|pair| pair.0 == *from).count() == 1;
        let differing = wanted.iter().filter(|(from, to)| namesake(to) != Some(from) || !is_only_use(from));
        let mut mappings: Vec<Node> = differing.map(|(from, to)| pair("ColumnMapping", from, to, span)).collect();
        let unwanted = targets.filter(|target| wanted.iter().all(|pair| pair.1 != *target)).filter_map(namesake);
        mappings.extend(unwanted.filter(|name| wanted.iter().all(|pair| pair.0 != **name)).map(|name| left_out(name, span)));
        mappings
    }
}

/// `name`, or else that with the first number that sets it apart from those taken.
pub fn unused<'t>(name: &str, taken: impl Iterator<Item = &'t str> + Clone) -> String {
    let numbered = (2..).map(|number| format!("{name} {number}"));
    [name.to_string()].into_iter().chain(numbered).find(|name| position_of(taken.clone(), name).is_none()).unwrap_or_default()
}

/// A column element, which names its target only if that differs.
pub fn pair(id: &str, from: &str, to: &str, span: Span) -> Node {
    node(id, "", span).with("SourceColumn", from).with_some("TargetColumn", (from != to).then_some(to))
}

fn left_out(name: &str, span: Span) -> Node {
    pair("ColumnMapping", name, name, span).with("IsUsed", false)
}
