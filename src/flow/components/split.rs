//! Conditional Split: the first true condition takes the row.

use super::{Bound, Context, Emit, Operator};
use crate::diagnostic::{Context as _, Error, Result};
use crate::expression::Expression;
use crate::flow::Host;
use crate::flow::faults::{Policy, error_output, redirect};
use crate::plan::Component;
use crate::types::{Batch, DataType, Fault, Field, Value};

struct Split<'a> {
    host: &'a dyn Host,
    conditions: Vec<(&'a str, Expression, Policy)>,
}

pub fn bind<'a>(
    component: &Component,
    conditions: &'a [(String, String)],
    input: &[Field],
    context: &Context<'a>,
) -> Result<Bound<'a>> {
    let compile = |(name, text): &'a (String, String)| {
        let (condition, policy) = (context.compile(text, input).at(place(name))?, Policy::for_output(component, name));
        match condition.data_type() {
            DataType::Bit if policy.ignores_row_truncation() => Ok((name.as_str(), condition.cutting(), policy)),
            DataType::Bit => Ok((name.as_str(), condition, policy)),
            other => Err(Error::failed(format!("`{}` is {other}, not true or false", text.trim())).at(place(name))),
        }
    };
    let split = Split { host: context.host, conditions: conditions.iter().map(compile).collect::<Result<_>>()? };
    let names = conditions.iter().map(|(name, _)| name.clone()).chain(["Default".into()]);
    Ok(Bound::new(split, [error_output(input)].into_iter().chain(names.map(|name| (name, input.to_vec())))))
}

fn place(output: &str) -> String {
    format!("the condition of `{output}`")
}

impl Operator for Split<'_> {
    fn push(&mut self, _: usize, mut rest: Batch, emit: &mut Emit) -> Result<()> {
        for (at, (name, condition, policy)) in self.conditions.iter().enumerate() {
            let mut faults = Vec::new();
            let truth = condition.evaluate(&rest, &|name| self.host.variable(name), 0, &mut faults).at(place(name))?;
            let mut is_undecided: Vec<bool> = (0..rest.rows).map(|row| truth.get(row).is_null()).collect();
            for fault in &mut faults {
                (is_undecided[fault.row], fault.column) = (false, None);
            }
            let nulls = (0..rest.rows).filter(|&row| is_undecided[row]);
            faults.extend(nulls.map(|row| Fault::in_row(row, "it is NULL, not true or false; use ISNULL or REPLACENULL")));
            rest.faults = faults;
            let rejections = policy.judge(&mut rest).at(place(name))?;
            redirect(&rest, &rejections, emit)?;
            let mut is_taken: Vec<bool> = (0..rest.rows).map(|row| truth.get(row) == Value::Bit(true)).collect();
            emit(at + 1, rest.clone().filter(|row| is_taken[row]))?;
            rejections.iter().for_each(|rejection| is_taken[rejection.row as usize] = true);
            rest = rest.filter(|row| !is_taken[row]);
        }
        emit(self.conditions.len() + 1, rest)
    }
}
