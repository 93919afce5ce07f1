//! Evaluates the expressions of a load's columns.

use crate::diagnostic::{Error, Result};
use crate::expression::{Expression, Scope};
use crate::plan::{Derivation, Load, StagedColumn};
use crate::types::{Batch, Fault, Value, Vector};

/// A column's expression, ready for batches of its load's fields.
pub struct Derived {
    expression: Expression,
    fields: Vec<usize>,
}

impl Derived {
    /// `None` for a column without an expression.
    pub fn of(load: &Load, staged: &StagedColumn) -> Result<Option<Self>> {
        let Derivation::Expression { text, reads } = &staged.from else { return Ok(None) };
        let expression = Expression::compile(text, &Scope { columns: &load.fields_named(reads), variable: &|_| None })
            .map_err(|problem| Error::usage(format!("the expression of `{}`: {}", staged.column.name, problem.message)))?;
        Ok(Some(Self { expression, fields: reads.values().copied().collect() }))
    }

    pub fn evaluate(&self, batch: &Batch, column: usize, faults: &mut Vec<Fault>) -> Result<Vector> {
        let inputs = self.fields.iter().filter_map(|&field| batch.columns.get(field).cloned()).collect();
        self.expression.evaluate(&Batch::new(inputs, batch.rows), &|_| Ok(Value::Null), column, faults)
    }
}

/// Moves each fault from its field to every column that reads the field, those that only copy it first.
pub fn faults_by_column(load: &Load, faults: Vec<Fault>) -> Vec<Fault> {
    let mut moved = Vec::with_capacity(faults.len());
    for fault in faults {
        let reads = |column: &usize| fault.column.is_some_and(|field| load.columns[*column].from.reads(field));
        let mut columns: Vec<usize> = (0..load.columns.len()).filter(reads).collect();
        columns.sort_by_key(|&column| !matches!(load.columns[column].from, Derivation::Field(_)));
        match columns[..] {
            [] => moved.push(Fault { column: None, ..fault }),
            _ => moved.extend(columns.iter().map(|&column| Fault { column: Some(column), ..fault.clone() })),
        }
    }
    moved
}
