//! The unary and binary operators.

use std::cmp::Ordering;

use super::basic::Basic;
use super::compare::is_same;
use super::numbers::{self, Fit};
use super::objects::Instance;
use super::{Machine, invalid};
use crate::script::library::xml;
use crate::script::tree::{Operator, UnaryOperator};
use crate::script::{Outcome, Stop, Value};

const LAST_TICK: i64 = 3_155_378_975_999_999_999;

/// Its sign, and the name of the method that overloads it.
fn spelling(operator: Operator) -> (&'static str, &'static str) {
    match operator {
        Operator::Add => ("+", "op_Addition"),
        Operator::Subtract => ("-", "op_Subtraction"),
        Operator::Multiply => ("*", "op_Multiply"),
        Operator::Divide | Operator::DivideExactly => ("/", "op_Division"),
        Operator::Remainder => ("%", "op_Modulus"),
        Operator::Power => ("^", "op_Exponent"),
        Operator::Concatenate => ("&", "op_Concatenate"),
        Operator::ShiftLeft => ("<<", "op_LeftShift"),
        Operator::ShiftRight => (">>", "op_RightShift"),
        Operator::Equal => ("==", "op_Equality"),
        Operator::NotEqual => ("!=", "op_Inequality"),
        Operator::Same => ("Is", ""),
        Operator::Like => ("Like", "op_Like"),
        Operator::Less => ("<", "op_LessThan"),
        Operator::LessOrEqual => ("<=", "op_LessThanOrEqual"),
        Operator::Greater => (">", "op_GreaterThan"),
        Operator::GreaterOrEqual => (">=", "op_GreaterThanOrEqual"),
        Operator::And | Operator::AndAlso => ("&", "op_BitwiseAnd"),
        Operator::Or | Operator::OrElse => ("|", "op_BitwiseOr"),
        Operator::Xor => ("^", "op_ExclusiveOr"),
        Operator::Coalesce => ("??", ""),
    }
}

/// The test of an operator that compares.
fn relation(operator: Operator) -> Option<fn(Ordering) -> bool> {
    Some(match operator {
        Operator::Equal => Ordering::is_eq,
        Operator::NotEqual => Ordering::is_ne,
        Operator::Less => Ordering::is_lt,
        Operator::LessOrEqual => Ordering::is_le,
        Operator::Greater => Ordering::is_gt,
        Operator::GreaterOrEqual => Ordering::is_ge,
        _ => return None,
    })
}

impl Machine<'_> {
    pub(super) fn fit(&self) -> Fit {
        if self.is_vb() { Fit::Check } else { Fit::Wrap }
    }

    pub(super) fn truth(&mut self, value: Value) -> Outcome<bool> {
        match value {
            Value::Bool(flag) => Ok(flag),
            _ if self.is_vb() => Ok(matches!(self.convert_loosely(value, Basic::Boolean)?, Value::Bool(true))),
            _ => Err(invalid(format!("a condition must be true or false, not `{}`", self.type_name(&value)))),
        }
    }

    pub(super) fn unary(&mut self, operator: UnaryOperator, value: Value) -> Outcome<Value> {
        let overloads: &[&str] = match operator {
            UnaryOperator::Plus => &["op_UnaryPlus"],
            UnaryOperator::Minus => &["op_UnaryNegation"],
            UnaryOperator::Not => &["op_LogicalNot", "op_OnesComplement"],
        };
        if let Some(result) = self.overloaded(overloads, &[&value])? {
            return Ok(result);
        }
        match (operator, &value) {
            (UnaryOperator::Not, Value::Bool(flag)) => Ok(Value::Bool(!flag)),
            (UnaryOperator::Not, Value::Null | Value::Text(_)) if self.is_vb() => Ok(Value::Bool(!self.truth(value)?)),
            (UnaryOperator::Not, Value::Integer(_, number)) if Basic::of(&value).and_then(Basic::bits) >= Some((32, false)) => {
                numbers::from_integer(!number, Basic::of(&value).unwrap_or(Basic::Int64), Fit::Wrap)
            }
            (UnaryOperator::Not, _) => self.binary(Operator::Xor, value, Value::Int(-1)),
            (UnaryOperator::Minus, Value::TimeSpan(_)) => self.binary(Operator::Subtract, Value::TimeSpan(0), value),
            (UnaryOperator::Minus, _) => self.binary(Operator::Multiply, value, Value::Int(-1)),
            (UnaryOperator::Plus, _) => self.binary(Operator::Multiply, value, Value::Int(1)),
        }
    }

    /// Every operator but those that may skip their right side.
    pub(super) fn binary(&mut self, operator: Operator, left: Value, right: Value) -> Outcome<Value> {
        if let (&Value::Int(left), &Value::Int(right)) = (&left, &right) {
            let quick = match operator {
                Operator::Add => left.checked_add(right).map(Value::Int),
                Operator::Subtract => left.checked_sub(right).map(Value::Int),
                _ => relation(operator).map(|holds| Value::Bool(holds(left.cmp(&right)))),
            };
            if let Some(result) = quick {
                return Ok(result);
            }
        }
        if let Some(result) = self.overloaded(&[spelling(operator).1], &[&left, &right])? {
            return Ok(result);
        }
        match operator {
            Operator::Same => return Ok(Value::Bool(is_same(&left, &right))),
            Operator::Concatenate => return self.concatenate(&left, &right),
            Operator::Like => return self.call_library("LikeOperator", "LikeString", vec![left, right]),
            _ => {}
        }
        let (left, right) = if self.is_vb() { self.vb_operands(operator, left, right)? } else { (left, right) };
        if let Some(holds) = relation(operator) {
            return self.relate(operator, holds, &left, &right).map(Value::Bool);
        }
        self.compute(operator, &left, &right)
    }

    fn concatenate(&mut self, left: &Value, right: &Value) -> Outcome<Value> {
        let (left, right) = (self.operand_text(left)?, self.operand_text(right)?);
        self.joined(&[&left, &right])
    }

    fn relate(&mut self, operator: Operator, holds: fn(Ordering) -> bool, left: &Value, right: &Value) -> Outcome<bool> {
        let order = match (left, right) {
            _ if numbers::promoted(left, right).is_some() => numbers::compare(left, right),
            (Value::Text(left), Value::Text(right)) => Some(left.cmp(right)),
            (Value::DateTime(left, _), Value::DateTime(right, _)) | (Value::TimeSpan(left), Value::TimeSpan(right)) => {
                Some(left.cmp(right))
            }
            (Value::Text(text), name) | (name, Value::Text(text)) if let Some(name) = xml::name_text(name) => {
                Some(name.cmp(text))
            }
            _ if matches!(operator, Operator::Equal | Operator::NotEqual) => {
                let is_instance = left.downcast::<Instance>().is_some();
                let is_equal = if is_instance { is_same(left, right) } else { self.are_equal(left, right)? };
                is_equal.then_some(Ordering::Equal)
            }
            (Value::Null, _) | (_, Value::Null) => None,
            _ => return Err(self.inapplicable(operator, left, right)),
        };
        Ok(order.map_or(operator == Operator::NotEqual, holds))
    }

    pub(super) fn compute(&mut self, operator: Operator, left: &Value, right: &Value) -> Outcome<Value> {
        use {Operator as O, Value as V};
        let date = |ticks: Option<i64>, kind| {
            let beyond = || Stop::exception("ArgumentOutOfRangeException", "The result is not a date that can be represented.");
            ticks.filter(|ticks| (0..=LAST_TICK).contains(ticks)).map(|ticks| V::DateTime(ticks, kind)).ok_or_else(beyond)
        };
        let span = |ticks: Option<i64>| ticks.map(V::TimeSpan).ok_or_else(numbers::overflow);
        match (operator, left, right) {
            (O::Add, V::Text(_), _) | (O::Add, _, V::Text(_)) => self.concatenate(left, right),
            (O::And, V::Bool(left), V::Bool(right)) => Ok(V::Bool(left & right)),
            (O::Or, V::Bool(left), V::Bool(right)) => Ok(V::Bool(left | right)),
            (O::Xor, V::Bool(left), V::Bool(right)) => Ok(V::Bool(left ^ right)),
            (O::And, V::Bool(false), V::Null) | (O::And, V::Null, V::Bool(false)) => Ok(V::Bool(false)),
            (O::Or, V::Bool(true), V::Null) | (O::Or, V::Null, V::Bool(true)) => Ok(V::Bool(true)),
            (O::Add | O::Subtract, ..) if self.arity_of(left).or(self.arity_of(right)).is_some() => {
                self.combine(operator, left, right)
            }
            (_, V::Null, _) | (_, _, V::Null) => Ok(V::Null),
            (O::Add, V::DateTime(start, kind), V::TimeSpan(length)) => date(start.checked_add(*length), *kind),
            (O::Subtract, V::DateTime(start, kind), V::TimeSpan(length)) => date(start.checked_sub(*length), *kind),
            (O::Add, V::TimeSpan(left), V::TimeSpan(right)) => span(left.checked_add(*right)),
            (O::Subtract, V::TimeSpan(left), V::TimeSpan(right)) | (O::Subtract, V::DateTime(left, _), V::DateTime(right, _)) => {
                span(left.checked_sub(*right))
            }
            _ => {
                let result = numbers::arithmetic(operator, left, right, self.fit());
                let result = result.unwrap_or_else(|| Err(self.inapplicable(operator, left, right)))?;
                Ok(match (operator, left, right, numbers::integer(&result)) {
                    (O::Subtract, V::Enum(..), V::Enum(..), _) => result,
                    (O::Add | O::Subtract | O::And | O::Or | O::Xor, V::Enum(kind, _), _, Some(number)) => {
                        V::Enum(kind.clone(), number as i64)
                    }
                    _ => result,
                })
            }
        }
    }

    /// VB brings unlike operands to one type.
    fn vb_operands(&mut self, operator: Operator, left: Value, right: Value) -> Outcome<(Value, Value)> {
        use Basic::{Boolean, Char, DateTime, Double, Int32, Int64, String};
        let kind = |value: &Value| numbers::kind_of(value).or(Basic::of(value));
        let is_logical = matches!(operator, Operator::And | Operator::Or | Operator::Xor);
        let is_relation = relation(operator).is_some();
        let takes_text = is_relation || operator == Operator::Add;
        let is_null = |value: &Value| matches!(value, Value::Null);
        let (left, right) = match (kind(&left), kind(&right)) {
            (None, Some(other)) if is_null(&left) => (if other == String { "".into() } else { other.default_value() }, right),
            (Some(other), None) if is_null(&right) => (left, if other == String { "".into() } else { other.default_value() }),
            _ => (left, right),
        };
        let (Some(left_kind), Some(right_kind)) = (kind(&left), kind(&right)) else { return Ok((left, right)) };
        let common = match (left_kind, right_kind) {
            (String | Char, String | Char) if takes_text => String,
            (DateTime, String) | (String, DateTime) if is_relation => DateTime,
            (DateTime, String) | (String, DateTime) => String,
            (Boolean | String, Boolean) | (Boolean, String) if is_relation || is_logical => Boolean,
            (one, other) if (is_logical || operator == Operator::Divide) && (one.bits().is_none() || other.bits().is_none()) => {
                Int64
            }
            (String, _) | (_, String) => Double,
            (Boolean, Boolean) => Int32,
            (Boolean, other) | (other, Boolean) => other,
            _ => return Ok((left, right)),
        };
        Ok((self.convert_loosely(left, common)?, self.convert_loosely(right, common)?))
    }

    pub(super) fn inapplicable(&self, operator: Operator, left: &Value, right: &Value) -> Stop {
        let (sign, left_name, right_name) = (spelling(operator).0, self.type_name(left), self.type_name(right));
        let message = format!("`{sign}` between `{left_name}` and `{right_name}`");
        if matches!(left, Value::Object(_)) {
            Stop::unsupported(message)
        } else {
            Stop::exception("InvalidCastException", format!("there is no {message}"))
        }
    }
}
