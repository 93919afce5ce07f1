//! A table's `StaticSource`: rows that it must have, such as a dimension's unknown member.

use super::Compiler;
use super::syntax::Node;
use crate::diagnostic::Code;
use crate::plan::{Engine, StaticRow};
use crate::sql::{Statements, scan};
use crate::types::{Column, DataType, Table};

/// Whether a value is a literal, which a stored row equals whenever it is asked.
fn is_literal(tsql: &str) -> bool {
    let is_name = |text: &str| text.starts_with(|c: char| c.is_alphabetic() || c == '@') && !text.contains('\'');
    scan::code(tsql, Engine::SqlServer).all(|token| !is_name(token.text) || token.is("null") || token.is("n"))
}

impl Compiler<'_> {
    pub(super) fn static_rows(&mut self, node: &Node, table: &Table, engine: Engine) -> Vec<StaticRow> {
        let rows = node.nodes("Sources").iter().flat_map(|source| source.nodes("Rows"));
        rows.filter(|row| !row.broken).filter_map(|row| self.static_row(row, table, engine)).collect()
    }

    fn static_row(&mut self, row: &Node, table: &Table, engine: Engine) -> Option<StaticRow> {
        let (mut values, mut comparable): (Vec<(&Column, String)>, Vec<&String>) = Default::default();
        for node in row.nodes("ColumnValues") {
            let (column, tsql) = (self.column_named(node.spanned("ColumnName")?, table)?, node.spanned("Value")?);
            if tsql.trim().is_empty() {
                self.report.error(Code::InvalidValue, tsql.span, "a value is T-SQL: write `''` or `NULL`");
            }
            if is_literal(&tsql) && !matches!(column.data_type, DataType::Real | DataType::Xml) {
                comparable.push(&column.name);
            }
            values.push((column, self.translated(node, "Value", Some(column.data_type), engine)?));
        }
        let mut keys = table.primary_key.iter().chain(table.indexes.iter().filter(|index| index.unique));
        let key = keys.find(|key| key.filter.is_none() && key.columns.iter().all(|name| comparable.contains(&name)));
        let names = key.map_or(comparable, |key| key.columns.iter().collect());
        let known_by: Vec<_> = values.iter().filter(|(column, _)| names.contains(&&column.name)).collect();
        if known_by.is_empty() {
            self.report.error(Code::MissingSetting, row.span, "this row needs a literal value, by which `deploy` can know it");
            return None;
        }
        let lowered = Statements::new(&self.templates, engine).static_row(table, &values, &known_by);
        lowered.map_err(|error| _ = self.report.error(Code::InvalidValue, row.span, error.message)).ok()
    }
}
