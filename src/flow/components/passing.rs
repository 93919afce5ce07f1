//! Multicast, Row Count and Audit, through which every row passes.

use super::columns::Additions;
use super::{Bound, Context, Emit, Operator, output};
use crate::diagnostic::Result;
use crate::expression::cast_value;
use crate::flow::Host;
use crate::types::{Batch, DataType, Field, Value, Vector};

/// Its outputs have whatever names their readers give them.
struct Multicast(usize);

pub fn multicast<'a>(input: &[Field], outputs: Vec<String>) -> Bound<'a> {
    Bound::new(Multicast(outputs.len()), outputs.into_iter().map(|name| (name, input.to_vec())))
}

impl Operator for Multicast {
    fn push(&mut self, _: usize, batch: Batch, emit: &mut Emit) -> Result<()> {
        (0..self.0).try_for_each(|output| emit(output, batch.clone()))
    }
}

struct RowCount<'a> {
    host: &'a dyn Host,
    variable: &'a str,
    rows: i64,
}

pub fn row_count<'a>(variable: &'a str, input: &[Field], context: &Context<'a>) -> Bound<'a> {
    Bound::new(RowCount { host: context.host, variable, rows: 0 }, [output(input.to_vec())])
}

impl Operator for RowCount<'_> {
    fn push(&mut self, _: usize, batch: Batch, emit: &mut Emit) -> Result<()> {
        self.rows += batch.rows as i64;
        emit(0, batch)
    }

    fn publish(&self) -> Result<()> {
        self.host.set_variable(self.variable, Value::Int(self.rows))
    }
}

struct Audit {
    additions: Additions,
    values: Vec<(DataType, Value<'static>)>,
}

pub fn audit<'a>(columns: &[(String, String)], input: &[Field], context: &Context) -> Result<Bound<'a>> {
    let typed = |(_, variable): &(String, String)| {
        let value = context.host.variable(variable)?;
        let declared = context.host.variable_type(variable).and_then(|to| Some((to, cast_value(value.clone(), to).ok()?)));
        Ok(declared.unwrap_or((value.data_type(), value)))
    };
    let values: Vec<_> = columns.iter().map(typed).collect::<Result<_>>()?;
    let added: Vec<Field> = columns.iter().zip(&values).map(|((name, _), (data_type, _))| Field::new(name, *data_type)).collect();
    let additions = Additions::new(input, &added);
    let outputs = [output(additions.fields.clone())];
    Ok(Bound::new(Audit { additions, values }, outputs))
}

impl Operator for Audit {
    fn push(&mut self, _: usize, batch: Batch, emit: &mut Emit) -> Result<()> {
        let rows = batch.rows;
        emit(0, self.additions.apply(batch, self.values.iter().map(|(data_type, value)| Vector::repeat(*data_type, value, rows))))
    }
}
