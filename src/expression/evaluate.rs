//! Walks the typed tree once for a batch, keeping track of which rows take each branch and which have failed.

use std::collections::BTreeMap;

use arrow_array::UInt32Array;
use arrow_buffer::{BooleanBuffer, NullBuffer};

use super::kernels;
use super::node::{Node, Operation, Strict};
use super::operand::{Operand, size};
use super::row::{self, Failure};
use super::text::MAX_BATCH_TEXT;
use super::{Expression, Variables, cast_value, deeper};
use crate::diagnostic::{Error, Result};
use crate::types::{Batch, DataType, Fault, Value, Vector, VectorBuilder};

pub fn evaluate(
    expression: &Expression,
    batch: &Batch,
    variables: &Variables,
    column: usize,
    faults: &mut Vec<Fault>,
) -> Result<Vector> {
    let root = &expression.root;
    let mut evaluator = Evaluator { batch, variables, cuts: expression.cuts, failures: BTreeMap::new(), held: 0 };
    let result = evaluator.node(root, &BooleanBuffer::new_set(batch.rows))?;
    let mut vector = evaluator.spread(result, root.data_type)?;
    if !evaluator.failures.is_empty() {
        let sound = |row| (!evaluator.failures.contains_key(&row)).then_some(row as u32);
        vector = vector.take(&(0..batch.rows).map(sound).collect::<UInt32Array>());
        faults.extend(evaluator.failures.into_iter().map(|(row, failure)| Fault { row, column: Some(column), ..*failure }));
    }
    Ok(vector)
}

struct Evaluator<'a> {
    batch: &'a Batch,
    variables: &'a Variables<'a>,
    cuts: bool,
    /// Each row's first failure.
    failures: BTreeMap<usize, Failure>,
    /// The bytes of text in the results that wait to be used.
    held: usize,
}

fn within_limit(bytes: usize) -> Result<()> {
    if bytes > MAX_BATCH_TEXT {
        return Err(Error::data(format!("an expression makes over {} GiB of text for one batch of rows", MAX_BATCH_TEXT >> 30)));
    }
    Ok(())
}

/// What fits of a value that was too long, if that is wanted.
fn cut<'v>(failure: Failure, to: DataType, is_wanted: bool) -> Result<Value<'v>, Failure> {
    is_wanted.then(|| failure.cut_value(to)).flatten().ok_or(failure)
}

impl Evaluator<'_> {
    /// Only the `live` rows can fail, and only their values mean anything.
    fn node(&mut self, node: &Node, live: &BooleanBuffer) -> Result<Operand> {
        if live.count_set_bits() == 0 {
            return Ok(Operand::One(Value::Null));
        }
        let held = self.held;
        let result = deeper(|| self.operate(node, live))?;
        self.held = held + result.bytes();
        within_limit(self.held).map(|()| result)
    }

    fn operate(&mut self, node: &Node, live: &BooleanBuffer) -> Result<Operand> {
        match &node.operation {
            Operation::Literal(value) => Ok(Operand::One(value.clone())),
            Operation::Column(position) => self.column(*position, node.data_type, live),
            Operation::Variable(name) => self.variable(name, node.data_type),
            Operation::Logic(decisive) => self.logic(*decisive, &node.operands, live),
            Operation::Conditional | Operation::ReplaceNull => self.choice(node, live),
            Operation::Strict(operation) => {
                let mut operands = Vec::with_capacity(node.operands.len());
                for operand in &node.operands {
                    operands.push(self.node(operand, live)?);
                }
                self.strict(*operation, &operands, node.data_type, live)
            }
        }
    }

    fn column(&mut self, position: usize, to: DataType, live: &BooleanBuffer) -> Result<Operand> {
        let vector = self.batch.columns.get(position).filter(|vector| vector.len() == self.batch.rows);
        let vector = vector.ok_or_else(|| Error::failed("the expression reads a column, and there is none here"))?;
        self.strict(Strict::Convert, &[Operand::Many(vector.clone())], to, live)
    }

    fn variable(&self, name: &str, to: DataType) -> Result<Operand> {
        let value = (self.variables)(name)?;
        let misfit = |why| Error::failed(format!("variable `{name}`: {}", Fault::mismatch(0, 0, &value, why, to).explanation()));
        cast_value(row::borrowed(&value), to).map(Operand::One).map_err(misfit)
    }

    fn logic(&mut self, decisive: bool, operands: &[Node], live: &BooleanBuffer) -> Result<Operand> {
        let rows = self.batch.rows;
        let (mut decided, mut known) = (BooleanBuffer::new_unset(rows), BooleanBuffer::new_set(rows));
        for operand in operands {
            let value = self.node(operand, &(live & &!&decided))?;
            decided = &decided | &value.rows_that_are(decisive, rows);
            known = &known & &value.valid(rows);
        }
        let nulls = NullBuffer::new(&decided | &known);
        Ok(Operand::Many(kernels::bits(&if decisive { decided } else { !&decided }, Some(nulls))))
    }

    fn choice(&mut self, node: &Node, live: &BooleanBuffer) -> Result<Operand> {
        let rows = self.batch.rows;
        let first = self.node(&node.operands[0], live)?;
        let (takes_first, takes_last, first) = if let [_, then, _] = &node.operands[..] {
            let takes_first = live & &first.rows_that_are(true, rows);
            let then = self.node(then, &takes_first)?;
            (takes_first, live & &first.rows_that_are(false, rows), then)
        } else {
            let valid = first.valid(rows);
            (live & &valid, live & &!&valid, first)
        };
        let last = self.node(&node.operands[node.operands.len() - 1], &takes_last)?;
        self.merge([(takes_first, first), (takes_last, last)], node.data_type, live)
    }

    fn merge(&self, [first, last]: [(BooleanBuffer, Operand); 2], to: DataType, live: &BooleanBuffer) -> Result<Operand> {
        if first.0 == *live {
            return Ok(first.1);
        } else if last.0 == *live {
            return Ok(last.1);
        }
        let (mut out, mut bytes) = (VectorBuilder::new(to, self.batch.rows), 0);
        for row in 0..self.batch.rows {
            let value = [&first, &last].into_iter().find(|side| side.0.value(row)).map_or(Value::Null, |side| side.1.get(row));
            bytes += size(&value);
            within_limit(bytes)?;
            out.push(&value);
        }
        Ok(Operand::Many(out.finish()))
    }

    fn strict(&mut self, operation: Strict, operands: &[Operand], to: DataType, live: &BooleanBuffer) -> Result<Operand> {
        let (rows, cuts) = (self.batch.rows, self.cuts);
        let mut values: Vec<Value> = operands.iter().map(|operand| operand.get(0)).collect();
        if operands.iter().all(|operand| matches!(operand, Operand::One(_))) {
            return Ok(Operand::One(
                row::apply(operation, &values, to)
                    .map(Value::into_owned)
                    .or_else(|failure| cut(failure, to, cuts))
                    .unwrap_or_else(|failure| {
                        live.set_indices().for_each(|row| _ = self.failures.entry(row).or_insert_with(|| failure.clone()));
                        Value::Null
                    }),
            ));
        }
        if let Some(vector) = kernels::run(operation, operands, to, rows) {
            return Ok(Operand::Many(vector));
        }
        let (mut out, mut bytes) = (VectorBuilder::new(to, rows), 0);
        for row in 0..rows {
            if !live.value(row) {
                out.push_null();
                continue;
            }
            for (value, operand) in values.iter_mut().zip(operands) {
                if let Operand::Many(vector) = operand {
                    *value = vector.get(row);
                }
            }
            let value = row::apply(operation, &values, to).or_else(|failure| cut(failure, to, cuts)).unwrap_or_else(|failure| {
                self.failures.entry(row).or_insert(failure);
                Value::Null
            });
            bytes += size(&value);
            within_limit(bytes)?;
            out.push(&value);
        }
        Ok(Operand::Many(out.finish()))
    }

    fn spread(&self, operand: Operand, to: DataType) -> Result<Vector> {
        match operand {
            Operand::Many(vector) => Ok(vector),
            Operand::One(value) => {
                within_limit(size(&value).saturating_mul(self.batch.rows)).map(|()| Vector::repeat(to, &value, self.batch.rows))
            }
        }
    }
}
