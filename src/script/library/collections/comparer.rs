//! Comparers of equality and of order, and sorting by them.

use std::cmp::Ordering;
use std::rc::Rc;

use super::{exactly, truth};
use crate::script::class::{method, static_get, static_method};
use crate::script::library::culture::Comparison;
use crate::script::{Call, Class, Object, Outcome, Runtime, Stop, Value};

#[derive(Clone, Default)]
pub enum Comparer {
    #[default]
    Default,
    Text(Comparison),
    /// A `Comparison<T>`.
    Function(Value),
    /// An instance of one of the script's classes.
    Scripted(Value),
}

impl Object for Comparer {
    fn class(&self) -> &'static Class {
        if matches!(self, Self::Text(_)) { &STRING_COMPARER } else { &COMPARER }
    }
}

impl Comparer {
    /// The comparer that an optional argument stands for.
    pub fn of(call: &Call, argument: Option<&Value>) -> Outcome<Self> {
        match argument {
            None | Some(Value::Null) => Ok(Self::Default),
            Some(value) if call.runtime.arity(value) == Some(2) => Ok(Self::Function(value.clone())),
            Some(value @ Value::Object(_)) if call.runtime.arity(value).is_none() => {
                Ok(value.downcast::<Self>().map_or_else(|| Self::Scripted(value.clone()), Rc::unwrap_or_clone))
            }
            Some(_) => Err(call.no_overload()),
        }
    }

    fn folded(&self, value: &Value) -> Value {
        match (self, value) {
            (Self::Text(comparison), Value::Text(text)) => comparison.key(text).as_ref().into(),
            _ => value.clone(),
        }
    }

    pub fn equal(&self, runtime: &mut dyn Runtime, left: &Value, right: &Value) -> Outcome<bool> {
        match self {
            Self::Scripted(object) => truth(runtime.call(object, "Equals", vec![left.clone(), right.clone()])?),
            Self::Function(_) => Err(Stop::unsupported("a function as an equality comparer")),
            _ => runtime.equal(&self.folded(left), &self.folded(right)),
        }
    }

    pub fn hash(&self, runtime: &mut dyn Runtime, value: &Value) -> Outcome<u64> {
        let stand_in = match self {
            Self::Scripted(object) if !matches!(value, Value::Null) => {
                runtime.call(object, "GetHashCode", vec![value.clone()])?
            }
            _ => self.folded(value),
        };
        runtime.hash(&stand_in)
    }

    pub fn compare(&self, runtime: &mut dyn Runtime, left: &Value, right: &Value) -> Outcome<Ordering> {
        let sign = match self {
            Self::Function(function) => runtime.invoke(function, vec![left.clone(), right.clone()])?,
            Self::Scripted(object) => runtime.call(object, "Compare", vec![left.clone(), right.clone()])?,
            Self::Text(comparison) if let (Value::Text(left), Value::Text(right)) = (left, right) => {
                runtime.spend((left.len() + right.len()) / 64, 0)?;
                return Ok(comparison.order(left, right));
            }
            _ => return runtime.compare(left, right),
        };
        runtime.compare(&sign, &Value::Int(0))
    }

    pub fn sorted(&self, runtime: &mut dyn Runtime, items: &[Value]) -> Outcome<Vec<Value>> {
        let order = sorted_positions(runtime, items.len(), |runtime, a, b| self.compare(runtime, &items[a], &items[b]))?;
        Ok(order.into_iter().map(|position| items[position].clone()).collect())
    }
}

/// A stable merge sort of `0..length`. The standard library's cannot stop at an error, and may panic if the order is not total.
pub fn sorted_positions(
    runtime: &mut dyn Runtime,
    length: usize,
    mut compare: impl FnMut(&mut dyn Runtime, usize, usize) -> Outcome<Ordering>,
) -> Outcome<Vec<usize>> {
    let mut order: Vec<usize> = (0..length).collect();
    let mut merged = Vec::with_capacity(length);
    let mut width = 1;
    while width < length {
        runtime.spend(length, 0)?;
        for run in order.chunks(2 * width) {
            let (mut left, mut right) = run.split_at(width.min(run.len()));
            while let (Some(&a), Some(&b)) = (left.first(), right.first()) {
                let side = if compare(runtime, a, b)?.is_gt() { &mut right } else { &mut left };
                merged.extend(side.split_off_first());
            }
            merged.extend(left.iter().chain(right));
        }
        std::mem::swap(&mut order, &mut merged);
        merged.clear();
        width *= 2;
    }
    Ok(order)
}

fn text_comparer(call: &mut Call) -> Outcome<Value> {
    let name = call.name.to_ascii_lowercase();
    Ok(Value::object(Comparer::Text(Comparison {
        is_ordinal: name.starts_with("ordinal"),
        ignores_case: name.ends_with("ignorecase"),
    })))
}

pub static STRING_COMPARER: Class = Class {
    name: "StringComparer",
    also: &[],
    base: Some(&ANY_COMPARER),
    members: &[
        static_get("Ordinal", text_comparer),
        static_get("OrdinalIgnoreCase", text_comparer),
        static_get("CurrentCulture", text_comparer),
        static_get("CurrentCultureIgnoreCase", text_comparer),
        static_get("InvariantCulture", text_comparer),
        static_get("InvariantCultureIgnoreCase", text_comparer),
    ],
};

pub static COMPARER: Class = Class {
    name: "Comparer",
    also: &["EqualityComparer"],
    base: Some(&ANY_COMPARER),
    members: &[
        static_get("Default", |_| Ok(Value::object(Comparer::Default))),
        static_method("Create", |call| exactly(call).map(|[comparison]| Value::object(Comparer::Function(comparison)))),
    ],
};

static ANY_COMPARER: Class = Class {
    name: "IComparer",
    also: &["IEqualityComparer"],
    base: None,
    members: &[
        method("Compare", |call| {
            let [left, right] = exactly(call)?;
            Ok(Value::Int(call.this::<Comparer>()?.compare(call.runtime, &left, &right)? as i32))
        }),
        method("Equals", |call| {
            let [left, right] = exactly(call)?;
            Ok(call.this::<Comparer>()?.equal(call.runtime, &left, &right)?.into())
        }),
        method("GetHashCode", |call| {
            let [value] = exactly(call)?;
            Ok(Value::Int(call.this::<Comparer>()?.hash(call.runtime, &value)? as i32))
        }),
    ],
};
