//! Staged columns that have an `expression`: what each reads from the source, and its type.

use indexmap::IndexMap;

use super::entries::{Entry, Reads};
use crate::compile::Compiler;
use crate::compile::syntax::Node;
use crate::diagnostic::{Code, Diagnostic};
use crate::expression::{Expression, Problem, Scope, can_cast, references};
use crate::plan::{Derivation, Format, Load};
use crate::types::{DataType, Field, Table, position_of};

/// The source's column that a name stands for, in the source's spelling or the table's.
pub fn source_column(entry: &Entry, source: &Table, name: &str) -> Option<Field> {
    let folded = || source.columns.iter().position(|column| entry.fold(&column.name) == name);
    position_of(source.column_names(), name).or_else(folded).map(|position| source.columns[position].field())
}

/// The columns that a node's expression names. One that does not parse names none.
pub fn names_read(node: &Node) -> Vec<String> {
    node.text("Expression").and_then(|text| references(text).ok()).unwrap_or_default().columns
}

/// The position of the field behind a name: the source's own, or that of a column without an expression.
fn known_field(load: &Load, name: &str) -> Option<usize> {
    position_of(load.fields.iter().map(|field| field.name.as_str()), name).or_else(|| {
        match load.columns[position_of(load.column_names(), name)?].from {
            Derivation::Field(field) => Some(field),
            _ => None,
        }
    })
}

impl Compiler<'_> {
    /// Completes the columns at the given positions, adding the fields that only their expressions read.
    pub(super) fn expressions(
        &mut self,
        entry: &Entry,
        format: &Format,
        source: Option<&Table>,
        derived: &[(usize, &Node)],
        load: &mut Load,
    ) {
        let is_unknown = |name: String| known_field(load, &name).is_none();
        let is_positional = matches!(entry.reads, Reads::Files(_)) && format.header == Some(false);
        let looked_up;
        let source = match source {
            None if !is_positional && derived.iter().flat_map(|(_, node)| names_read(node)).any(is_unknown) => {
                let Some(table) = self.source_table(entry, format) else { return };
                looked_up = table;
                Some(&looked_up)
            }
            source => source,
        };
        for &(position, node) in derived {
            let Some(text) = node.spanned("Expression") else { continue };
            let mut reads = IndexMap::new();
            for name in names_read(node) {
                let field = known_field(load, &name).or_else(|| {
                    let found = source_column(entry, source?, &name)?;
                    known_field(load, &found.name).or_else(|| {
                        load.fields.push(found);
                        Some(load.fields.len() - 1)
                    })
                });
                reads.extend(field.map(|field| (name, field)));
            }
            let mut columns = load.fields_named(&reads);
            if columns.len() < names_read(node).len() {
                // These only give the error a name to suggest.
                columns.extend(source.iter().flat_map(|table| &table.columns).map(|column| column.field()));
                columns.extend(load.fields.iter().cloned());
            }
            match Expression::compile(&text, &Scope { columns: &columns, variable: &|_| None }) {
                Ok(expression) => self.result_type(node, expression.data_type(), &mut load.columns[position].column.data_type),
                Err(problem) => {
                    let is_derived = |name: &String| derived.iter().any(|(_, other)| other.name.eq_ignore_ascii_case(name));
                    let error = self.expression_problem(node, problem);
                    if names_read(node).iter().any(|name| !reads.contains_key(name) && is_derived(name)) {
                        error.help("an expression reads the source's columns, not the result of another expression");
                    }
                }
            }
            load.columns[position].from = Derivation::Expression { text: text.value.into(), reads };
        }
    }

    fn result_type(&mut self, node: &Node, result: DataType, column: &mut DataType) {
        if !node.has("Type") {
            *column = result;
        } else if !can_cast(result, *column) {
            let message = format!("the expression gives {result}, and the column `{}` is {column}", node.name);
            self.report.error(Code::InvalidValue, node.span_of("Expression"), message);
        }
    }

    fn expression_problem(&mut self, node: &Node, problem: Problem) -> &mut Diagnostic {
        let span = node.span_in("Expression", problem.offset, &self.report.sources);
        self.report.error(Code::InvalidValue, span, problem.message)
    }
}
