//! What is known of the rows on a path without asking a database: their columns, and their order.

use super::filled;
use crate::compile::syntax::Node;
use crate::plan::{Mapping, Path, Plan, Resource, SortKey, Step};
use crate::types::{DataType, Field, Table, position_of};

#[derive(Clone, Default)]
pub struct Shape {
    /// `None` if they are bound only when the flow starts.
    pub fields: Option<Vec<Field>>,
    /// The keys that the rows are sorted by.
    pub order: Vec<SortKey>,
}

/// A column's name after some mappings, unless they leave it out.
fn renamed(name: &str, mappings: &[Mapping]) -> Option<String> {
    match position_of(mappings.iter().map(|mapping| mapping.from.as_str()), name) {
        Some(at) => mappings[at].to.clone(),
        None => Some(name.into()),
    }
}

impl Shape {
    fn mapped(&self, mappings: &[Mapping]) -> Self {
        let field = |field: &Field| Some(Field::new(renamed(&field.name, mappings)?, field.data_type));
        let key = |key: &SortKey| Some(SortKey { column: renamed(&key.column, mappings)?, ..key.clone() });
        Self {
            fields: self.fields.as_ref().map(|fields| fields.iter().filter_map(field).collect()),
            order: self.order.iter().map_while(key).collect(),
        }
    }

    /// With the order that the user claims, unless one is known.
    pub fn claiming(self, order: &[SortKey]) -> Self {
        if self.order.is_empty() { Self { order: order.into(), ..self } } else { self }
    }

    /// As the component at the end of a path sees it.
    pub fn through(&self, path: &Path) -> Self {
        match path.output.as_str() {
            "Error" => Self::default(),
            "NoMatch" => Self { fields: None, order: self.order.clone() },
            _ => self.mapped(&path.columns),
        }
    }

    /// Adds or replaces a column. Without its type, the columns are no longer known.
    fn with(mut self, name: &str, data_type: Option<DataType>) -> Self {
        self.order.truncate(position_of(self.order.iter().map(|key| key.column.as_str()), name).unwrap_or(usize::MAX));
        self.fields = self.fields.zip(data_type).map(|(mut fields, data_type)| {
            fields.retain(|field| field.name != name);
            fields.push(Field::new(name, data_type));
            fields
        });
        self
    }

    pub fn type_of(&self, name: &str) -> Option<DataType> {
        let fields = self.fields.as_ref()?;
        Some(fields[position_of(fields.iter().map(|field| field.name.as_str()), name)?].data_type)
    }
}

/// The columns of a flat-file source's file.
pub fn of_file(source: &Node, plan: &Plan) -> Shape {
    let fields = match source.text("ConnectionName").and_then(|name| plan.resources.get(name)) {
        Some(Resource::FlatFile { format, .. }) if !format.columns.is_empty() => {
            Some(format.columns.iter().map(|column| column.field.clone()).collect())
        }
        _ => None,
    };
    let shape = Shape { fields, order: claimed_order(source) };
    filled(source, "FileNameColumnName").iter().fold(shape, |shape, name| shape.with(name, Some(DataType::TEXT)))
}

/// The order that a source or a path claims for its rows.
pub fn claimed_order(owner: &Node) -> Vec<SortKey> {
    let claim = |node: &Node| {
        // In an override, -1 is Biml's default, and not a descending key.
        let at = node.integer("SortKeyPosition").filter(|&at| at != 0 && (at != -1 || !node.is("ColumnOverride")))?;
        Some((at, node.text("SourceColumn").or(node.text("ColumnName"))?.to_string()))
    };
    let overrides = owner.nodes("DataflowOverrides").iter().flat_map(|path| path.nodes("Columns"));
    let mut claims: Vec<(i64, String)> = owner.nodes("Columns").iter().chain(overrides).filter_map(claim).collect();
    claims.sort_by_key(|claim| claim.0.unsigned_abs());
    claims.into_iter().map(|(at, column)| SortKey { column, descending: at < 0, ignore_case: false }).collect()
}

/// The rows that leave a component, other than by its error output. `table` is the declared one that it names.
pub fn after(node: &Node, step: &Step, inputs: &[Shape], table: Option<&Table>, plan: &Plan) -> Shape {
    let input = inputs.first().cloned().unwrap_or_default();
    match step {
        Step::DatabaseSource { columns, .. } | Step::WorkbookSource { columns, .. } => {
            let fields = table.map(|table| table.columns.iter().map(|column| column.field()).collect());
            Shape { fields, order: claimed_order(node) }.mapped(columns)
        }
        Step::FlatFileSource { columns, .. } => of_file(node, plan).mapped(columns),
        Step::Derive(derived) => derived.iter().fold(input, |shape, column| {
            let data_type = column.data_type.or(shape.type_of(&column.name));
            shape.with(&column.name, data_type)
        }),
        Step::Convert(converted) => {
            converted.iter().fold(input, |shape, (_, field)| shape.with(&field.name, Some(field.data_type)))
        }
        Step::Lookup(lookup) => lookup.outputs.iter().fold(input, |shape, (from, to)| {
            shape.with(to, table.and_then(|table| table.column(from)).map(|column| column.data_type))
        }),
        Step::Audit(audits) => audits.iter().fold(input, |shape, (name, _)| shape.with(name, None)),
        Step::Copy(copies) => copies.iter().fold(input.clone(), |shape, (from, to)| shape.with(to, input.type_of(from))),
        Step::Sort { keys, columns, only_listed, .. } => {
            Shape { order: keys.clone(), fields: input.fields.filter(|_| !only_listed) }.mapped(columns)
        }
        Step::Merge(keys) => Shape { fields: None, order: keys.clone() },
        Step::Join(join) if !join.keeps_right => Shape { fields: None, ..input }.mapped(&join.left_columns),
        Step::Split(_) | Step::Multicast | Step::Cache { .. } | Step::RowCount(_) | Step::Command { .. } | Step::Dimension(_) => {
            input
        }
        _ => Shape::default(),
    }
}
