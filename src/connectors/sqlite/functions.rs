//! The functions that translated T-SQL calls where SQLite has none, or would give a value where T-SQL fails.

use std::cmp::Ordering;

use rusqlite::functions::{Aggregate, Context, FunctionFlags};
use rusqlite::types::{Value as Stored, ValueRef};
use rusqlite::{Connection, Error, Result};

use crate::sql::translate::values;
use crate::types::{DataType, DateOrder, Value, number};

/// Takes the call and its first argument. The inner error is the user's.
type Function = fn(&Context, Value) -> Result<std::result::Result<Value<'static>, String>>;

/// Each gives NULL when its first argument is NULL.
const FUNCTIONS: [(&str, i32, Function); 9] = [
    ("bimlc_cast", 2, |call, value| Ok(values::cast(&value, type_at(call, 1)?, DateOrder::Mdy))),
    ("bimlc_cast_dmy", 2, |call, value| Ok(values::cast(&value, type_at(call, 1)?, DateOrder::Dmy))),
    ("bimlc_calculate", 4, |call, value| {
        let operator = call.get_raw(1).as_str()?.chars().next().unwrap_or('+');
        Ok(values::calculate(&value, operator, &argument(call, 2)?, type_at(call, 3)?))
    }),
    ("bimlc_round", 3, |call, value| match call.get(1)? {
        Some(places) => Ok(values::round(&value, places, call.get(2)?)),
        None => Ok(Ok(Value::Null)),
    }),
    ("bimlc_digits", 2, |call, value| {
        let to = DataType::Decimal { precision: 38, scale: call.get::<u8>(1)?.min(38) };
        Ok(values::cast(&value, to, DateOrder::Mdy).map(|number| number.to_string().into()))
    }),
    ("bimlc_length", 1, |_, value| match value {
        Value::Int(length @ 0..) => Ok(Ok(Value::Int(length))),
        _ => Ok(Err(format!("`{value}` is not a valid length for LEFT, RIGHT or SUBSTRING"))),
    }),
    ("bimlc_upper", 1, |_, value| Ok(Ok(recased(&value, char::to_uppercase)))),
    ("bimlc_lower", 1, |_, value| Ok(Ok(recased(&value, char::to_lowercase)))),
    ("bimlc_reverse", 1, |_, value| Ok(Ok(value.to_string().chars().rev().collect::<String>().into()))),
];

pub fn register(connection: &Connection) -> Result<()> {
    let pure = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC | FunctionFlags::SQLITE_INNOCUOUS;
    for (name, count, function) in FUNCTIONS {
        connection.create_scalar_function(name, count, pure, move |call| match argument(call, 0)? {
            Value::Null => Ok(Stored::Null),
            first => function(call, first)?.map(stored).map_err(failure),
        })?;
    }
    for (name, fold) in [
        ("bimlc_sum", Fold::Sum),
        ("bimlc_min", Fold::Keep(Ordering::Less)),
        ("bimlc_max", Fold::Keep(Ordering::Greater)),
        ("bimlc_only", Fold::Only),
    ] {
        connection.create_aggregate_function(name, 1, pure, fold)?;
    }
    connection.create_scalar_function("bimlc_fail", 1, FunctionFlags::SQLITE_UTF8, |call| Err::<Stored, _>(failure(call.get(0)?)))
}

fn failure(message: String) -> Error {
    Error::UserFunctionError(message.into())
}

fn argument<'c>(call: &'c Context, at: usize) -> Result<Value<'c>> {
    Ok(match call.get_raw(at) {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(int) => Value::Int(int),
        ValueRef::Real(float) => Value::Float(float),
        ValueRef::Blob(bytes) => Value::Binary(bytes.into()),
        text @ ValueRef::Text(_) => text.as_str()?.into(),
    })
}

/// A type's name, read once for the statement.
fn type_at(call: &Context, at: i32) -> Result<DataType> {
    call.get_or_create_aux(at, |name| name.as_str().unwrap_or("").parse::<DataType>()).map(|found| *found)
}

/// In the form that a load stores.
fn stored(value: Value) -> Stored {
    match value {
        Value::Null => Stored::Null,
        Value::Int(int) => Stored::Integer(int),
        Value::Float(float) => Stored::Real(float),
        Value::Text(text) => Stored::Text(text.into()),
        Value::Binary(bytes) => Stored::Blob(bytes.into()),
        Value::Bit(_) | Value::Real(_) if let Some(number) = super::storage::as_number(&value) => stored(number),
        Value::Decimal(digits, scale) if let Some(number) = number::as_primitive(digits, scale) => stored(number),
        _ => Stored::Text(value.to_string()),
    }
}

/// Letter for letter, so that `ß` stays.
fn recased<I: ExactSizeIterator<Item = char>>(value: &Value, case: fn(char) -> I) -> Value<'static> {
    let letter = |old: char| Some(case(old)).filter(|new| new.len() == 1).and_then(|mut new| new.next()).unwrap_or(old);
    value.to_string().chars().map(letter).collect::<String>().into()
}

/// An aggregate of exact decimals, or the one value of a subquery.
enum Fold {
    Sum,
    Keep(Ordering),
    Only,
}

impl Aggregate<Option<Value<'static>>, Stored> for Fold {
    fn init(&self, _: &mut Context) -> Result<Option<Value<'static>>> {
        Ok(None)
    }

    fn step(&self, call: &mut Context, held: &mut Option<Value<'static>>) -> Result<()> {
        let value = argument(call, 0)?;
        *held = Some(match (self, &*held) {
            (Self::Only, Some(_)) => return Err(failure("a subquery that stands for one value gave more than one row".into())),
            (_, None | Some(Value::Null)) => value.into_owned(),
            (Self::Sum, Some(sum)) if !value.is_null() => values::add(sum, &value).map_err(failure)?,
            (Self::Keep(wanted), Some(best)) if values::compare(&value, best) == Some(*wanted) => value.into_owned(),
            _ => return Ok(()),
        });
        Ok(())
    }

    fn finalize(&self, _: &mut Context, held: Option<Option<Value<'static>>>) -> Result<Stored> {
        Ok(held.flatten().map_or(Stored::Null, stored))
    }
}
