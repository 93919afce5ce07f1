//! Derived Column, Data Conversion and Copy Column, which compute columns from the input's.

use super::columns::{Additions, made_from};
use super::{Bound, Context, Emit, Operator, output};
use crate::diagnostic::{Context as _, Error, Result};
use crate::expression::{Expression, can_cast, cast_vector};
use crate::flow::Host;
use crate::flow::faults::{Policy, error_output, redirect, without};
use crate::plan::columns::position_in;
use crate::plan::{Component, Derived};
use crate::types::{Batch, DataType, Field};

enum Formula {
    Expression(Expression),
    Column(usize),
}

struct Derive<'a> {
    host: &'a dyn Host,
    formulas: Vec<(Formula, DataType)>,
    additions: Additions,
    policy: Policy,
}

pub fn bind_derived<'a>(component: &Component, columns: &[Derived], input: &[Field], context: &Context<'a>) -> Result<Bound<'a>> {
    let policy = Policy::new(component, columns.iter().map(|column| column.name.as_str()));
    let formula = |(at, column): (usize, &Derived)| {
        let field = match column.data_type {
            Some(data_type) => Field::new(&column.name, data_type),
            None => input[position_in(input, &column.name, "the input")?].clone(),
        };
        let expression = context.compile(&column.expression, input).at(format_args!("column `{}`", column.name))?;
        require_castable(expression.data_type(), &field)?;
        Ok((Formula::Expression(if policy.ignores_truncation(at) { expression.cutting() } else { expression }), field))
    };
    let formulas = columns.iter().enumerate().map(formula).collect::<Result<_>>()?;
    Ok(bind(formulas, policy, input, context))
}

pub fn bind_converted<'a>(
    component: &Component,
    columns: &[(String, Field)],
    input: &[Field],
    context: &Context<'a>,
) -> Result<Bound<'a>> {
    let formula = |(from, field): &(String, Field)| {
        let position = position_in(input, from, "the input")?;
        require_castable(input[position].data_type, field)?;
        Ok((Formula::Column(position), field.clone()))
    };
    let formulas = columns.iter().map(formula).collect::<Result<_>>()?;
    Ok(bind(formulas, Policy::new(component, columns.iter().map(|(_, field)| field.name.as_str())), input, context))
}

pub fn bind_copied<'a>(
    component: &Component,
    copies: &[(String, String)],
    input: &[Field],
    context: &Context<'a>,
) -> Result<Bound<'a>> {
    let typed = |(from, to): &(String, String)| {
        Ok((from.clone(), Field::new(to, input[position_in(input, from, "the input")?].data_type)))
    };
    bind_converted(component, &copies.iter().map(typed).collect::<Result<Vec<_>>>()?, input, context)
}

fn require_castable(from: DataType, Field { name, data_type }: &Field) -> Result<()> {
    match can_cast(from, *data_type) {
        true => Ok(()),
        false => Err(Error::failed(format!("column `{name}`: {from} cannot be converted to {data_type}"))),
    }
}

fn bind<'a>(formulas: Vec<(Formula, Field)>, policy: Policy, input: &[Field], context: &Context<'a>) -> Bound<'a> {
    let additions = Additions::new(input, &formulas.iter().map(|(_, field)| field.clone()).collect::<Vec<_>>());
    let outputs = [error_output(input), output(additions.fields.clone())];
    let formulas = formulas.into_iter().map(|(formula, field)| (formula, field.data_type)).collect();
    Bound::new(Derive { host: context.host, formulas, additions, policy }, outputs)
}

impl Operator for Derive<'_> {
    fn push(&mut self, _: usize, batch: Batch, emit: &mut Emit) -> Result<()> {
        let (mut columns, mut faults) = (Vec::new(), Vec::new());
        for (at, (formula, to)) in self.formulas.iter().enumerate() {
            let vector = match formula {
                Formula::Expression(expression) => {
                    expression.evaluate(&batch, &|name| self.host.variable(name), at, &mut faults)?
                }
                Formula::Column(position) => batch.columns[*position].clone(),
            };
            columns.push(cast_vector(&vector, *to, at, &mut faults));
        }
        let mut made = made_from(&batch, columns, faults);
        let rejections = self.policy.judge(&mut made)?;
        redirect(&batch, &rejections, emit)?;
        emit(1, without(self.additions.apply(batch, made.columns), &rejections))
    }
}
