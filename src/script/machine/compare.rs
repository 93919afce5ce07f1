//! `Equals`, `GetHashCode` and `CompareTo`, for values of every type.

use std::cmp::Ordering;

use xxhash_rust::xxh3::xxh3_64;

use super::basic::Basic;
use super::limits::{BYTES_COPIED_IN_A_STEP, address};
use super::lookup::Target;
use super::objects::Instance;
use super::{Machine, numbers};
use crate::script::class::Kind;
use crate::script::library::class_of;
use crate::script::{Outcome, Stop, Value};

/// Whether both are one object, or the same simple value.
pub fn is_same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Null, Value::Null) | (Value::DbNull, Value::DbNull) => true,
        (Value::Text(left), Value::Text(right)) => left == right,
        (Value::Bool(left), Value::Bool(right)) => left == right,
        (Value::Guid(left), Value::Guid(right)) => left == right,
        (Value::DateTime(left, _), Value::DateTime(right, _)) | (Value::TimeSpan(left), Value::TimeSpan(right)) => left == right,
        (Value::Enum(one, left), Value::Enum(other, right)) => left == right && one.name == other.name,
        (Value::Enum(..), _) | (_, Value::Enum(..)) => false,
        (Value::Char(_), _) | (_, Value::Char(_)) if Basic::of(left) != Basic::of(right) => false,
        (Value::Double(left), Value::Double(right)) if left.is_nan() => right.is_nan(),
        (Value::List(_) | Value::Object(_), _) => address(left) == address(right),
        // The type of a parameter is not known here, so `ids.Contains(1)` has to find a long.
        _ => numbers::compare(left, right) == Some(Ordering::Equal),
    }
}

impl Machine<'_> {
    /// Calls a method that an instance's class declares.
    pub(super) fn call_override(&mut self, value: &Value, name: &str, arguments: &[Value]) -> Outcome<Option<Value>> {
        let Some(instance) = value.downcast::<Instance>() else { return Ok(None) };
        self.call_declared(&instance.class, value, name, &mut arguments.to_vec().into(), true)
    }

    fn parts_of(&mut self, value: &Value) -> Outcome<Option<Vec<Value>>> {
        match (value, value.downcast::<Instance>()) {
            (_, Some(instance)) if instance.class.is_struct => {
                let count = instance.fields.borrow().len();
                (0..count).map(|index| self.load(&instance.fields, index)).collect::<Outcome<_>>().map(Some)
            }
            (Value::Object(object), _) => Ok(object.parts()),
            _ => Ok(None),
        }
    }

    pub(super) fn are_equal(&mut self, left: &Value, right: &Value) -> Outcome<bool> {
        match (left, right) {
            (Value::Object(_), Value::Object(_)) => {
                self.deeper(|machine| match machine.call_override(left, "Equals", std::slice::from_ref(right))? {
                    Some(answer) => machine.truth(answer),
                    None => machine.have_equal_parts(left, right),
                })
            }
            (Value::Text(text), _) => self.budget.step(text.len() / BYTES_COPIED_IN_A_STEP).map(|()| is_same(left, right)),
            _ => Ok(is_same(left, right)),
        }
    }

    pub(super) fn have_equal_parts(&mut self, left: &Value, right: &Value) -> Outcome<bool> {
        if is_same(left, right) {
            return Ok(true);
        }
        let (Some(ours), Some(theirs)) = (self.parts_of(left)?, self.parts_of(right)?) else { return Ok(false) };
        if ours.len() != theirs.len() || self.type_name(left) != self.type_name(right) {
            return Ok(false);
        }
        for (one, other) in ours.iter().zip(&theirs) {
            if !self.are_equal(one, other)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn hash_of(&mut self, value: &Value) -> Outcome<u64> {
        match self.call_override(value, "GetHashCode", &[])? {
            Some(code) => self.plain_hash(&code),
            None => self.plain_hash(value),
        }
    }

    pub(super) fn plain_hash(&mut self, value: &Value) -> Outcome<u64> {
        let bits = match value {
            Value::Text(text) => return self.budget.step(text.len() / BYTES_COPIED_IN_A_STEP).map(|()| xxh3_64(text.as_bytes())),
            Value::Bool(flag) => (*flag).into(),
            Value::DateTime(ticks, _) | Value::TimeSpan(ticks) => *ticks as u64,
            Value::Guid(bits) => (bits ^ (bits >> 64)) as u64,
            Value::List(_) | Value::Object(_) => match self.parts_of(value)? {
                Some(parts) => parts.iter().try_fold(0_u64, |hash, part| {
                    self.deeper(|machine| Ok(hash.wrapping_mul(31).wrapping_add(machine.hash_of(part)?)))
                })?,
                None => address(value).unwrap_or(0) as u64,
            },
            _ => numbers::real(value).map_or(0, |number| (number + 0.0).to_bits()),
        };
        Ok(xxh3_64(&bits.to_le_bytes()))
    }

    pub(super) fn order(&mut self, left: &Value, right: &Value) -> Outcome<Ordering> {
        let answer = match (left, right) {
            (Value::Null, _) | (_, Value::Null) => return Ok(matches!(right, Value::Null).cmp(&matches!(left, Value::Null))),
            (Value::DbNull, Value::DbNull) => return Ok(Ordering::Equal),
            (Value::Bool(left), Value::Bool(right)) => return Ok(left.cmp(right)),
            (Value::Guid(left), Value::Guid(right)) => return Ok(left.cmp(right)),
            (Value::DateTime(left, _), Value::DateTime(right, _)) | (Value::TimeSpan(left), Value::TimeSpan(right)) => {
                return Ok(left.cmp(right));
            }
            _ if numbers::promoted(left, right).is_some() => {
                let is_number = |value| numbers::real(value).is_some_and(|number| !number.is_nan());
                return Ok(numbers::compare(left, right).unwrap_or_else(|| is_number(left).cmp(&is_number(right))));
            }
            (Value::Text(_), Value::Text(_)) | (Value::Object(_), Value::Object(_))
                if self.natives.member(class_of(left), Kind::Method, "CompareTo").is_some() =>
            {
                Some(self.call_member(&Target::Value(left.clone()), "CompareTo", &mut vec![right.clone()].into())?)
            }
            _ => self.call_override(left, "CompareTo", std::slice::from_ref(right))?,
        };
        if let Some(number) = answer.as_ref().and_then(numbers::integer) {
            return Ok(number.cmp(&0));
        }
        let (Some(ours), Some(theirs)) = (self.parts_of(left)?, self.parts_of(right)?) else {
            let message = format!("`{}` and `{}` cannot be put in order", self.type_name(left), self.type_name(right));
            return Err(Stop::exception("ArgumentException", message));
        };
        ours.iter().zip(&theirs).try_fold(Ordering::Equal, |order, (one, other)| {
            if order.is_eq() { self.deeper(|machine| machine.order(one, other)) } else { Ok(order) }
        })
    }
}
