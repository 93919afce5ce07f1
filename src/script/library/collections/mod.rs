//! .NET's collections, and what their members share.

pub mod comparer;
pub mod dictionary;
mod enumerator;
pub mod keyed;
mod list;
mod queue;
mod set;
mod tuple;

use std::ops::ControlFlow;

pub use dictionary::Dictionary;
pub use enumerator::enumerator;
pub use list::{LIST, copy_to, typed_list};
pub use set::Set;
pub use tuple::{pair, tuple};

pub use super::arguments::{bad_argument, count};
use crate::script::tree::Type;
use crate::script::{Call, Class, Outcome, Runtime, Stop, Value, Visit};

pub static CLASSES: &[&Class] = &[
    &LIST,
    &list::ARRAY,
    &dictionary::DICTIONARY,
    &dictionary::SORTED_DICTIONARY,
    &dictionary::HASHTABLE,
    &set::HASH_SET,
    &set::SORTED_SET,
    &queue::QUEUE,
    &queue::STACK,
    &tuple::PAIR,
    &tuple::TUPLE,
    &comparer::STRING_COMPARER,
    &comparer::COMPARER,
    &enumerator::ENUMERATOR,
];

/// How the visit of a sequence ended.
pub type Flow = Outcome<ControlFlow<()>>;

pub const GO_ON: Flow = Ok(ControlFlow::Continue(()));
pub const ENOUGH: Flow = Ok(ControlFlow::Break(()));

const ITEM_BYTES: usize = size_of::<Value>();

pub fn exactly<const N: usize>(call: &Call) -> Outcome<[Value; N]> {
    <&[Value; N]>::try_from(&*call.arguments).ok().cloned().ok_or_else(|| call.no_overload())
}

/// Does what a member without arguments or a result does.
pub fn action(call: &Call, act: impl FnOnce()) -> Outcome<Value> {
    let [] = exactly(call)?;
    act();
    Ok(Value::Null)
}

/// Counts the room for so many more items against the limits.
pub fn reserve(runtime: &mut dyn Runtime, items: usize) -> Outcome<()> {
    runtime.spend(1 + items / 16, items.saturating_mul(ITEM_BYTES))
}

/// Counts the moving of so many items within their collection.
pub fn shift(runtime: &mut dyn Runtime, items: usize) -> Outcome<()> {
    runtime.spend(items / 256, 0)
}

/// A position, or -1.
pub fn found_at(position: Option<usize>) -> Value {
    position.map_or(Value::Int(-1), count)
}

/// An argument that must be at least 0 and less than `end`.
pub fn index_below(call: &Call, argument: usize, end: usize) -> Outcome<usize> {
    usize::try_from(call.integer(argument)?).ok().filter(|index| *index < end).ok_or_else(out_of_range)
}

pub fn out_of_range() -> Stop {
    let message = "Index was out of range. Must be non-negative and less than the size of the collection. (Parameter 'index')";
    Stop::exception("ArgumentOutOfRangeException", message)
}

pub fn null_argument(name: &str) -> Stop {
    Stop::exception("ArgumentNullException", format!("Value cannot be null. (Parameter '{name}')"))
}

pub fn invalid(message: impl Into<String>) -> Stop {
    Stop::exception("InvalidOperationException", message)
}

pub fn modified() -> Stop {
    invalid("Collection was modified; enumeration operation may not execute.")
}

/// Converts a value to a collection's declared type, if it has one.
pub fn fit(runtime: &mut dyn Runtime, value: Value, kind: Option<&Type>) -> Outcome<Value> {
    match kind {
        Some(kind) => runtime.coerce(value, kind),
        None => Ok(value),
    }
}

/// Whether a predicate's result is true.
pub fn truth(result: Value) -> Outcome<bool> {
    match result {
        Value::Bool(flag) => Ok(flag),
        Value::Null => Ok(false),
        _ => Err(Stop::exception("InvalidCastException", "A condition must give a Boolean.")),
    }
}

pub fn holds(runtime: &mut dyn Runtime, predicate: &Value, item: &Value) -> Outcome<bool> {
    truth(runtime.invoke(predicate, vec![item.clone()])?)
}

/// Visits what `item_at` gives for 0, 1 and so on, until that is nothing. No borrow is held while the script runs.
pub fn each_at(runtime: &mut dyn Runtime, visit: &mut Visit, mut item_at: impl FnMut(usize) -> Outcome<Option<Value>>) -> Flow {
    let mut position = 0;
    while let Some(item) = item_at(position)? {
        runtime.spend(1, 0)?;
        if visit(runtime, item)?.is_break() {
            return ENOUGH;
        }
        position += 1;
    }
    GO_ON
}

pub fn each_of(runtime: &mut dyn Runtime, visit: &mut Visit, items: &[Value]) -> Flow {
    each_at(runtime, visit, |position| Ok(items.get(position).cloned()))
}

/// The default value of this value's type.
pub fn default_like(value: &Value) -> Value {
    match value {
        Value::Bool(_) => Value::Bool(false),
        Value::Char(_) => Value::Char('\0'),
        Value::Int(_) => Value::Int(0),
        Value::Long(_) => Value::Long(0),
        Value::Integer(width, _) => Value::Integer(*width, 0),
        Value::Single(_) => Value::Single(0.0),
        Value::Double(_) => Value::Double(0.0),
        Value::Decimal(_) => Value::Decimal(0.into()),
        Value::DateTime(..) => Value::date(0),
        Value::TimeSpan(_) => Value::TimeSpan(0),
        Value::Guid(_) => Value::Guid(0),
        Value::Enum(kind, _) => Value::Enum(kind.clone(), 0),
        _ => tuple::key_and_value(value).map_or(Value::Null, |(key, value)| pair(default_like(&key), default_like(&value))),
    }
}

/// The default value of a declared type, or else of an example's.
pub fn default_for(runtime: &mut dyn Runtime, kind: Option<&Type>, example: Option<Value>) -> Outcome<Value> {
    match kind {
        Some(kind) if kind.name.ends_with("KeyValuePair") && !kind.is_nullable && kind.ranks.is_empty() => {
            Ok(pair(default_for(runtime, kind.arguments.first(), None)?, default_for(runtime, kind.arguments.get(1), None)?))
        }
        Some(kind) => runtime.default_of(kind),
        None => Ok(example.as_ref().map_or(Value::Null, default_like)),
    }
}
