//! Arithmetic and the conversions between numbers, as .NET does them.

use std::cmp::Ordering;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::basic::Basic;
use crate::script::tree::Operator;
use crate::script::{Outcome, Stop, Value, Width};

/// What becomes of a number that does not fit. C# wraps and truncates; VB checks and rounds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Wrap,
    Check,
}

pub fn overflow() -> Stop {
    Stop::exception("OverflowException", "Arithmetic operation resulted in an overflow.")
}

fn divide_by_zero() -> Stop {
    Stop::exception("DivideByZeroException", "Attempted to divide by zero.")
}

pub fn integer(value: &Value) -> Option<i128> {
    Some(match value {
        Value::Int(number) => (*number).into(),
        Value::Long(number) | Value::Enum(_, number) => (*number).into(),
        Value::Integer(_, number) => *number,
        Value::Char(character) => u32::from(*character).into(),
        _ => return None,
    })
}

pub fn real(value: &Value) -> Option<f64> {
    match value {
        Value::Single(number) => Some((*number).into()),
        Value::Double(number) => Some(*number),
        Value::Decimal(number) => number.to_string().parse().ok(),
        _ => integer(value).map(|number| number as f64),
    }
}

/// A float keeps only the digits that it is sure of.
fn decimal(value: &Value) -> Option<Decimal> {
    let rounded = |digits: String| digits.parse::<f64>().ok()?.to_string().parse::<Decimal>().ok();
    match value {
        Value::Decimal(number) => Some(*number),
        Value::Single(number) => rounded(format!("{number:.6e}")),
        Value::Double(number) => rounded(format!("{number:.14e}")),
        _ => Decimal::try_from_i128_with_scale(integer(value)?, 0).ok(),
    }
}

/// Its type in arithmetic, in which an enum counts as an integer.
pub fn kind_of(value: &Value) -> Option<Basic> {
    match value {
        Value::Enum(_, number) => Some(if i32::try_from(*number).is_ok() { Basic::Int32 } else { Basic::Int64 }),
        _ => Basic::of(value).filter(|basic| basic.rank().is_some()),
    }
}

pub fn from_integer(number: i128, to: Basic, fit: Fit) -> Outcome<Value> {
    let (bits, is_signed) = to.bits().ok_or_else(overflow)?;
    let spare = 128 - bits;
    let wrapped = if is_signed { number << spare >> spare } else { ((number << spare) as u128 >> spare) as i128 };
    if fit == Fit::Check && wrapped != number {
        return Err(overflow());
    }
    Ok(match to {
        Basic::Char => Value::Char(char::from_u32(wrapped as u32).ok_or_else(|| Stop::unsupported("half of a surrogate pair"))?),
        Basic::Int64 => Value::Long(wrapped as i64),
        Basic::Integer(width) => Value::Integer(width, wrapped),
        _ => Value::Int(wrapped as i32),
    })
}

/// Both the value and the type are numeric.
pub fn convert(value: &Value, to: Basic, fit: Fit) -> Outcome<Value> {
    match (to, value) {
        (Basic::Double, _) => real(value).map(Value::Double).ok_or_else(overflow),
        (Basic::Single, _) => real(value).map(|number| Value::Single(number as f32)).ok_or_else(overflow),
        (Basic::Decimal, _) => decimal(value).map(Value::Decimal).ok_or_else(overflow),
        (_, Value::Decimal(number)) => {
            let whole = if fit == Fit::Check { number.round() } else { number.trunc() };
            from_integer(whole.to_i128().ok_or_else(overflow)?, to, Fit::Check)
        }
        (_, Value::Single(_) | Value::Double(_)) => {
            let number = real(value).filter(|number| !number.is_nan()).ok_or_else(overflow)?;
            // .NET leaves the result unspecified for a float out of range, so that is always an error.
            from_integer(if fit == Fit::Check { number.round_ties_even() } else { number } as i128, to, Fit::Check)
        }
        _ => from_integer(integer(value).ok_or_else(overflow)?, to, fit),
    }
}

/// The type in which two numbers meet.
pub fn promoted(left: &Value, right: &Value) -> Option<Basic> {
    let widest = [kind_of(left)?, kind_of(right)?, Basic::Int32].into_iter().max_by_key(|basic| basic.rank())?;
    let is_negative = |value| integer(value).is_some_and(|number| number < 0);
    Some(if widest == Basic::Integer(Width::UInt32) && (is_negative(left) || is_negative(right)) { Basic::Int64 } else { widest })
}

/// `None` if either is not a number, or is NaN.
pub fn compare(left: &Value, right: &Value) -> Option<Ordering> {
    match promoted(left, right)? {
        Basic::Double => real(left)?.partial_cmp(&real(right)?),
        Basic::Single => (real(left)? as f32).partial_cmp(&(real(right)? as f32)),
        Basic::Decimal => Some(decimal(left)?.cmp(&decimal(right)?)),
        _ => Some(integer(left)?.cmp(&integer(right)?)),
    }
}

/// `None` if the operator does not apply to these.
pub fn arithmetic(operator: Operator, left: &Value, right: &Value, fit: Fit) -> Option<Outcome<Value>> {
    let kind = match (operator, promoted(left, right)?) {
        (Operator::ShiftLeft | Operator::ShiftRight, _) => promoted(left, &Value::Int(0))?,
        (Operator::DivideExactly, kind) if kind.bits().is_some() => Basic::Double,
        (Operator::Power, _) => Basic::Double,
        (_, kind) => kind,
    };
    match kind {
        Basic::Double => of_reals(operator, real(left)?, real(right)?).map(|result| Ok(Value::Double(result))),
        Basic::Single => of_reals(operator, real(left)?, real(right)?).map(|result| Ok(Value::Single(result as f32))),
        Basic::Decimal => of_decimals(operator, decimal(left)?, decimal(right)?),
        _ => of_integers(operator, integer(left)?, integer(right)?, kind, fit),
    }
}

fn of_reals(operator: Operator, left: f64, right: f64) -> Option<f64> {
    Some(match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Divide | Operator::DivideExactly => left / right,
        Operator::Remainder => left % right,
        Operator::Power => left.powf(right),
        _ => return None,
    })
}

fn of_decimals(operator: Operator, left: Decimal, right: Decimal) -> Option<Outcome<Value>> {
    let result = match operator {
        Operator::Divide | Operator::DivideExactly | Operator::Remainder if right.is_zero() => {
            return Some(Err(divide_by_zero()));
        }
        Operator::Add => left.checked_add(right),
        Operator::Subtract => left.checked_sub(right),
        Operator::Multiply => left.checked_mul(right),
        Operator::Divide | Operator::DivideExactly => left.checked_div(right).map(|quotient| {
            let mut quotient = quotient.normalize();
            quotient.rescale(quotient.scale().max(left.scale().saturating_sub(right.scale())));
            quotient
        }),
        Operator::Remainder => left.checked_rem(right),
        _ => return None,
    };
    Some(result.map(Value::Decimal).ok_or_else(overflow))
}

fn of_integers(operator: Operator, left: i128, right: i128, kind: Basic, fit: Fit) -> Option<Outcome<Value>> {
    let shift = right as u32 & (kind.bits()?.0 - 1);
    let (result, fit) = match operator {
        Operator::Divide | Operator::Remainder if right == 0 => return Some(Err(divide_by_zero())),
        Operator::Add => (left + right, fit),
        Operator::Subtract => (left - right, fit),
        Operator::Multiply => (left.wrapping_mul(right), fit),
        Operator::Divide => (left / right, Fit::Check),
        Operator::Remainder => (left % right, fit),
        Operator::ShiftLeft => (left << shift, Fit::Wrap),
        Operator::ShiftRight => (left >> shift, Fit::Wrap),
        Operator::And => (left & right, Fit::Wrap),
        Operator::Or => (left | right, Fit::Wrap),
        Operator::Xor => (left ^ right, Fit::Wrap),
        _ => return None,
    };
    Some(from_integer(result, kind, fit))
}
