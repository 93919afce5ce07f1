//! What becomes of a row with a bad value: it fails the flow, goes to the error output, or goes on.

use super::components::Emit;
use crate::diagnostic::{Error, Result};
use crate::plan::columns::{ERROR_COLUMNS, in_error_output};
use crate::plan::{Component, Disposition, Dispositions};
use crate::types::{Batch, DataType, Fault, Field, Mismatch, Value, Vector, VectorBuilder};

pub const ERROR_OUTPUT: &str = "Error";
/// A component that has an error output lists it first.
pub const ERROR: usize = 0;

/// The numbers that SSIS puts in `ErrorCode`.
pub const NO_MATCH: i64 = -1_071_607_778;
pub const REFUSED: i64 = -1_071_607_685;
const NOT_CONVERTED: i64 = -1_071_607_681;
const TRUNCATED: i64 = -1_071_607_675;

/// A row of the input that goes to the error output.
pub struct Rejection {
    pub row: u32,
    pub code: i64,
    /// From 1, or 0 for the whole row.
    pub column: i64,
}

/// The dispositions of the columns that a component makes.
pub struct Policy {
    columns: Vec<(String, Dispositions)>,
    whole_row: Dispositions,
}

impl Policy {
    pub fn new<'n>(component: &Component, names: impl IntoIterator<Item = &'n str>) -> Self {
        Self {
            columns: names.into_iter().map(|name| (name.into(), component.dispositions(name))).collect(),
            whole_row: component.on_fault,
        }
    }

    /// For a split's condition, whose faults are those of whole rows.
    pub fn for_output(component: &Component, name: &str) -> Self {
        Self { columns: Vec::new(), whole_row: component.dispositions(name) }
    }

    pub fn ignores_row_truncation(&self) -> bool {
        self.whole_row.truncation == Disposition::Ignore
    }

    pub fn ignores_truncation(&self, column: usize) -> bool {
        self.columns[column].1.truncation == Disposition::Ignore
    }

    pub fn on_row_error(&self) -> Disposition {
        self.whole_row.error
    }

    /// Clears the faults of `made`, and returns the rows to redirect, in order. An ignored truncation leaves the cut value.
    pub fn judge(&self, made: &mut Batch) -> Result<Vec<Rejection>> {
        let mut faults = std::mem::take(&mut made.faults);
        faults.sort_by_key(|fault| fault.row);
        let (mut rejections, mut to_cut) = (Vec::<Rejection>::new(), Vec::new());
        for fault in &faults {
            let dispositions = fault.column.map_or(self.whole_row, |column| self.columns[column].1);
            let is_truncation = fault.mismatch == Some(Mismatch::TooLong);
            match if is_truncation { dispositions.truncation } else { dispositions.error } {
                Disposition::Fail => return Err(Error::data(made.describe(fault, |column| &self.columns[column].0))),
                Disposition::Ignore => to_cut.extend(is_truncation.then_some(fault)),
                Disposition::Redirect if rejections.last().is_some_and(|last| last.row as usize == fault.row) => {}
                Disposition::Redirect => rejections.push(Rejection {
                    row: fault.row as u32,
                    code: if is_truncation { TRUNCATED } else { NOT_CONVERTED },
                    column: fault.column.map_or(0, |column| column as i64 + 1),
                }),
            }
        }
        for (column, vector) in made.columns.iter_mut().enumerate() {
            let mut own = to_cut.iter().filter(|fault| fault.column == Some(column)).peekable();
            if own.peek().is_some() {
                let mut out = VectorBuilder::new(vector.data_type, vector.len());
                for row in 0..vector.len() {
                    let cut = own.next_if(|fault| fault.row == row).and_then(|fault| fault.cut_value(vector.data_type));
                    out.push(&cut.unwrap_or_else(|| vector.get(row)));
                }
                *vector = out.finish();
            }
        }
        Ok(rejections)
    }

    /// The sound rows of `made`, which has a row for each of `input`. The others go to the error output.
    pub fn sift(&self, input: &Batch, mut made: Batch, emit: &mut Emit) -> Result<Batch> {
        let rejections = self.judge(&mut made)?;
        redirect(input, &rejections, emit)?;
        Ok(without(made, &rejections))
    }
}

/// The name and the columns of the error output for this input.
pub fn error_output(input: &[Field]) -> (String, Vec<Field>) {
    let added = ERROR_COLUMNS.map(|name| Field::new(name, DataType::Int));
    (ERROR_OUTPUT.into(), input.iter().map(in_error_output).chain(added).collect())
}

pub fn redirect(input: &Batch, rejections: &[Rejection], emit: &mut Emit) -> Result<()> {
    if rejections.is_empty() {
        return Ok(());
    }
    let numbers = |number: fn(&Rejection) -> i64| -> Vector {
        let mut out = VectorBuilder::new(DataType::Int, rejections.len());
        rejections.iter().for_each(|rejection| out.push(&Value::Int(number(rejection))));
        out.finish()
    };
    let mut batch = input.take(&rejections.iter().map(|rejection| rejection.row).collect::<Vec<_>>());
    batch.columns.extend([numbers(|rejection| rejection.code), numbers(|rejection| rejection.column)]);
    emit(ERROR, batch)
}

/// `rejections` are in order.
pub fn without(batch: Batch, rejections: &[Rejection]) -> Batch {
    let mut rejected = rejections.iter().peekable();
    if rejections.is_empty() { batch } else { batch.filter(|row| rejected.next_if(|next| next.row as usize == row).is_none()) }
}

/// For a component with no error output.
pub fn refuse_any(batch: &Batch, faults: &[Fault], fields: &[Field]) -> Result<()> {
    let first = faults.iter().min_by_key(|fault| fault.row);
    first.map_or(Ok(()), |fault| Err(Error::data(batch.describe(fault, |column| &fields[column].name))))
}
