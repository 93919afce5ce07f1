//! What is known of the rows on a path without asking a database: their columns, and their order.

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

/// The order that a source claims for its rows.
fn claimed_order(source: &Node) -> Vec<SortKey> {
    let claim =
        |node: &Node| Some((node.integer("SortKeyPosition").filter(|&at| at != 0)?, node.text("SourceColumn")?.to_string()));
    let mut claims: Vec<(i64, String)> = source.nodes("Columns").iter().filter_map(claim).collect();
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
        Step::FlatFileSource { connection, file_name_column, columns, .. } => {
            let fields = match plan.resources.get(connection) {
                Some(Resource::FlatFile { format, .. }) if !format.columns.is_empty() => {
                    Some(format.columns.iter().map(|column| column.field.clone()).collect())
                }
                _ => None,
            };
            let shape = Shape { fields, order: claimed_order(node) }.mapped(columns);
            file_name_column.iter().fold(shape, |shape, name| shape.with(name, Some(DataType::TEXT)))
        }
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
        Step::Sort { keys, columns, .. } => Shape { order: keys.clone(), ..input }.mapped(columns),
        Step::Merge(keys) => Shape { fields: None, order: keys.clone() },
        Step::Join(join) if !join.keeps_right => Shape { fields: None, ..input }.mapped(&join.left_columns),
        Step::Split(_) | Step::Multicast | Step::RowCount(_) | Step::Command { .. } | Step::Dimension(_) => input,
        _ => Shape::default(),
    }
}
