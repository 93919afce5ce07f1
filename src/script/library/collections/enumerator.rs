//! What `GetEnumerator` returns. It reads its whole sequence at once, since sequences push their items.

use std::cell::Cell;

use super::action;
use crate::script::class::{get, method};
use crate::script::{Class, Object, Value};

struct Enumerator {
    items: Vec<Value>,
    moves: Cell<usize>,
}

impl Object for Enumerator {
    fn class(&self) -> &'static Class {
        &ENUMERATOR
    }
}

pub fn enumerator(items: Vec<Value>) -> Value {
    Value::object(Enumerator { items, moves: 0.into() })
}

pub static ENUMERATOR: Class = Class {
    name: "IEnumerator",
    also: &["IDisposable"],
    base: None,
    members: &[
        get("Current", |call| {
            let this = call.this::<Enumerator>()?;
            Ok(this.moves.get().checked_sub(1).and_then(|position| this.items.get(position)).cloned().into())
        }),
        method("MoveNext", |call| {
            let this = call.this::<Enumerator>()?;
            Ok((this.moves.replace(this.moves.get() + 1) < this.items.len()).into())
        }),
        method("Reset", |call| call.this::<Enumerator>().and_then(|this| action(call, || this.moves.set(0)))),
        method("Dispose", |call| action(call, || ())),
    ],
};
