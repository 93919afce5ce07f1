//! Shapes columns for the table that will hold them. What would be altered on the way becomes a fault.

use crate::diagnostic::Result;
use crate::plan::Loss;
use crate::plan::columns::position_in;
use crate::sql::Dialect;
use crate::types::time::resolution;
use crate::types::{Batch, Data, Fault, Field, Value, Vector, VectorBuilder};

/// The `wanted` columns of a result, in that order, with their faults.
pub fn select_by_name(fields: &[Field], batch: Batch, wanted: &[Field]) -> Result<Batch> {
    if fields.iter().map(|field| &field.name).eq(wanted.iter().map(|field| &field.name)) {
        return Ok(batch);
    }
    let positions: Vec<usize> =
        wanted.iter().map(|field| position_in(fields, &field.name, "the source")).collect::<Result<_>>()?;
    Ok(select(batch, &positions))
}

/// The columns at `positions`, with their faults.
pub fn select(batch: Batch, positions: &[usize]) -> Batch {
    let moved = |fault: Fault| match fault.column {
        Some(column) => Some(Fault { column: Some(positions.iter().position(|&position| position == column)?), ..fault }),
        None => Some(fault),
    };
    let columns = positions.iter().map(|&position| batch.columns[position].clone()).collect();
    Batch { columns, faults: batch.faults.into_iter().filter_map(moved).collect(), ..batch }
}

/// Checks column number `column` against what the database can hold, dropping only what `accepted` allows.
pub fn fit_target(vector: Vector, dialect: &dyn Dialect, accepted: &[Loss], column: usize, faults: &mut Vec<Fault>) -> Vector {
    let (limits, data_type, engine) = (dialect.limits(), vector.data_type, dialect.engine());
    let step = resolution(limits.fraction_digits);
    let too_fine = data_type.fraction_digits().is_some_and(|digits| digits > limits.fraction_digits);
    let has_nul = !limits.holds_nul && matches!(&vector.data, Data::Text(text) if memchr::memchr(0, text.value_data()).is_some());
    if !too_fine && !has_nul && !dialect.may_refuse(data_type) {
        return vector;
    }
    let fitted = |value: &Value| -> Option<Result<Value<'static>, String>> {
        let (loss, what, key, kept) = match *value {
            Value::Text(ref text) if has_nul && text.contains('\0') => {
                (Loss::NulCharacters, "a NUL character", "nul_characters", text.replace('\0', "").into())
            }
            Value::Time(ticks) | Value::DateTime(ticks) | Value::DateTimeOffset(ticks, _) if ticks % step != 0 => {
                let kept = match *value {
                    Value::Time(_) => Value::Time(ticks - ticks % step),
                    Value::DateTimeOffset(_, offset) => Value::DateTimeOffset(ticks - ticks % step, offset),
                    _ => Value::DateTime(ticks - ticks % step),
                };
                (Loss::FractionDigits, "a fraction digit", "fraction_digits", kept)
            }
            _ => return dialect.refusal(value, data_type).map(|reason| Err(reason.into())),
        };
        Some(if accepted.contains(&loss) {
            Ok(kept)
        } else {
            Err(format!("has {what} that {engine} cannot hold; `accept_loss: [{key}]` drops it"))
        })
    };
    if (0..vector.len()).all(|row| fitted(&vector.get(row)).is_none()) {
        return vector;
    }
    let mut out = VectorBuilder::new(data_type, vector.len());
    for row in 0..vector.len() {
        let value = vector.get(row);
        match fitted(&value) {
            None => out.push(&value),
            Some(Ok(kept)) => out.push(&kept),
            Some(Err(reason)) => {
                faults.push(Fault::in_value(row, column, &value, reason));
                out.push_null();
            }
        }
    }
    out.finish()
}

/// Adds a fault for each NULL in column number `column` whose row has none yet.
pub fn require(vector: &Vector, column: usize, reason: &str, faults: &mut Vec<Fault>) {
    let Some(nulls) = vector.array().nulls().filter(|nulls| nulls.null_count() > 0) else { return };
    let explained: std::collections::HashSet<usize> =
        faults.iter().filter(|fault| fault.column.is_none_or(|at| at == column)).map(|fault| fault.row).collect();
    let rows = (0..vector.len()).filter(|&row| nulls.is_null(row) && !explained.contains(&row));
    faults.extend(rows.map(|row| Fault::in_value(row, column, &Value::Null, reason)));
}
