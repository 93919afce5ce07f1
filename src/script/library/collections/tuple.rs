//! `KeyValuePair` and `Tuple`.

use super::{exactly, fit, reserve};
use crate::script::class::{get, method, new, static_method};
use crate::script::{Call, Class, Object, Outcome, Value};

struct Tuple {
    is_pair: bool,
    items: Vec<Value>,
}

impl Object for Tuple {
    fn class(&self) -> &'static Class {
        if self.is_pair { &PAIR } else { &TUPLE }
    }

    fn parts(&self) -> Option<Vec<Value>> {
        Some(self.items.clone())
    }
}

/// A `KeyValuePair`.
pub fn pair(key: Value, value: Value) -> Value {
    Value::object(Tuple { is_pair: true, items: vec![key, value] })
}

pub fn tuple(items: Vec<Value>) -> Value {
    Value::object(Tuple { is_pair: false, items })
}

pub(super) fn key_and_value(value: &Value) -> Option<(Value, Value)> {
    value.downcast::<Tuple>().filter(|tuple| tuple.is_pair).map(|pair| (pair.items[0].clone(), pair.items[1].clone()))
}

fn create(call: &mut Call, is_pair: bool) -> Outcome<Value> {
    let given = if is_pair { exactly::<2>(call)?.to_vec() } else { call.arguments.to_vec() };
    reserve(call.runtime, given.len() + 2)?;
    let items = given.into_iter().enumerate().map(|(position, item)| fit(call.runtime, item, call.types.get(position)));
    Ok(Value::object(Tuple { is_pair, items: items.collect::<Outcome<_>>()? }))
}

fn item<const POSITION: usize>(call: &mut Call) -> Outcome<Value> {
    call.this::<Tuple>()?.items.get(POSITION).cloned().ok_or_else(|| call.no_overload())
}

fn to_text(call: &mut Call) -> Outcome<Value> {
    let ([], this) = (exactly(call)?, call.this::<Tuple>()?);
    let items = this.items.iter().map(|item| call.runtime.text(item)).collect::<Outcome<Vec<_>>>()?;
    call.runtime.spend(1, items.iter().map(|item| item.len() + 2).sum())?;
    let items = items.join(", ");
    Ok(if this.is_pair { format!("[{items}]") } else { format!("({items})") }.into())
}

pub static PAIR: Class = Class {
    name: "KeyValuePair",
    also: &["DictionaryEntry"],
    base: None,
    members: &[new(|call| create(call, true)), get("Key", item::<0>), get("Value", item::<1>), method("ToString", to_text)],
};

pub static TUPLE: Class = Class {
    name: "Tuple",
    also: &["ValueTuple"],
    base: None,
    members: &[
        new(|call| create(call, false)),
        static_method("Create", |call| create(call, false)),
        get("Item1", item::<0>),
        get("Item2", item::<1>),
        get("Item3", item::<2>),
        get("Item4", item::<3>),
        get("Item5", item::<4>),
        get("Item6", item::<5>),
        get("Item7", item::<6>),
        method("ToString", to_text),
        method("CompareTo", |call| {
            let [other] = exactly(call)?;
            let (this, other) = (call.this::<Tuple>()?, other.downcast::<Tuple>().ok_or_else(|| call.no_overload())?);
            for (left, right) in this.items.iter().zip(&other.items) {
                let order = call.runtime.compare(left, right)?;
                if order.is_ne() {
                    return Ok(Value::Int(order as i32));
                }
            }
            Ok(Value::Int(0))
        }),
    ],
};
