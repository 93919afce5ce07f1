//! Union All.

use super::columns::made_from;
use super::{Bound, Emit, Operator, output};
use crate::diagnostic::Result;
use crate::flow::faults::refuse_any;
use crate::plan::Component;
use crate::plan::columns::Union;
use crate::types::{Batch, Field, Value, Vector, cast};

impl Union {
    pub(super) fn align(&self, input: usize, batch: &Batch) -> Result<Batch> {
        let mut faults = Vec::new();
        let column = |(at, (source, field)): (usize, (&Option<usize>, &Field))| match *source {
            Some(position) => cast(&batch.columns[position], field.data_type, at, &mut faults),
            None => Vector::repeat(field.data_type, &Value::Null, batch.rows),
        };
        let columns = self.sources[input].iter().zip(&self.fields).enumerate().map(column).collect();
        refuse_any(batch, &faults, &self.fields).map(|()| made_from(batch, columns, Vec::new()))
    }
}

pub fn bind<'a>(component: &Component, inputs: &[Vec<Field>]) -> Result<Bound<'a>> {
    let union = Union::new(component, inputs)?;
    let outputs = [output(union.fields.clone())];
    Ok(Bound::new(union, outputs))
}

impl Operator for Union {
    fn push(&mut self, input: usize, batch: Batch, emit: &mut Emit) -> Result<()> {
        emit(0, self.align(input, &batch)?)
    }
}
