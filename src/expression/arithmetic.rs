//! Arithmetic on integers, exact decimals and floats, and the types of its results.

use std::cmp::Ordering;

use arrow_buffer::i256;

use crate::types::number::power;
use crate::types::{DataType, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
}

/// A number's digits and scale.
pub type Exact = (i128, u8);

#[inline]
pub fn exact(value: &Value) -> Option<Exact> {
    match *value {
        Value::Int(int) => Some((int.into(), 0)),
        Value::Decimal(digits, scale) => Some((digits, scale)),
        _ => None,
    }
}

pub fn is_whole(data_type: DataType) -> bool {
    matches!(data_type.digits(), Some((_, 0)))
}

fn decimal(whole: u8, scale: u8) -> DataType {
    DataType::Decimal { precision: (whole + scale).clamp(1, 38), scale }
}

/// The type in which two numbers meet.
pub fn common_type(a: DataType, b: DataType) -> DataType {
    use DataType as T;
    let is_integer = |data_type: T| data_type.integer_range().is_some();
    let is_small = |data_type| matches!(data_type, T::Real | T::TinyInt | T::SmallInt);
    let is_money = |data_type| matches!(data_type, T::Money | T::SmallMoney) || (is_integer(data_type) && data_type != T::BigInt);
    match (a.digits(), b.digits()) {
        _ if is_integer(a) && is_integer(b) => [a, b].into_iter().find(|&side| side == T::BigInt).unwrap_or(T::Int),
        _ if is_money(a) && is_money(b) => T::Money,
        (Some((p, s)), Some((q, t))) => decimal((p - s).max(q - t), s.max(t)),
        _ if is_small(a) && is_small(b) => T::Real,
        _ if [a, b].iter().any(|side| matches!(side, T::Real | T::Float)) => T::Float,
        _ => T::Numeric,
    }
}

impl Arithmetic {
    pub fn from_symbol(symbol: &str) -> Option<Self> {
        Some(match symbol {
            "+" => Self::Add,
            "-" => Self::Subtract,
            "*" => Self::Multiply,
            "/" => Self::Divide,
            "%" => Self::Remainder,
            "&" => Self::And,
            "|" => Self::Or,
            "^" => Self::Xor,
            _ => return None,
        })
    }

    /// A decimal result has SQL Server's precision and scale.
    pub fn result_type(self, a: DataType, b: DataType) -> Option<DataType> {
        let common = (a.is_number() && b.is_number()).then(|| common_type(a, b))?;
        if !matches!(self, Self::Add | Self::Subtract | Self::Multiply | Self::Divide) {
            let bitwise_decimal = self != Self::Remainder && common.integer_range().is_none();
            return (is_whole(a) && is_whole(b)).then_some(if bitwise_decimal { DataType::BigInt } else { common });
        }
        let (DataType::Decimal { .. }, Some((p, s)), Some((q, t))) = (common, a.digits(), b.digits()) else {
            return Some(common);
        };
        let (whole, scale) = match self {
            Self::Multiply => (p - s + q - t + 1, s + t),
            Self::Divide => (p - s + t, (s + q + 1).max(6)),
            _ => return Some(decimal((p - s).max(q - t) + 1, s.max(t))),
        };
        // Past 38 digits the fraction gives way, but a product or quotient keeps as many digits as either operand.
        Some(decimal(whole, scale.min(38u8.saturating_sub(whole).max(6).max(s).max(t))))
    }

    #[inline(always)]
    pub fn integers(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::Divide => a.checked_div(b),
            Self::Remainder => (b != 0).then(|| a.wrapping_rem(b)),
            Self::And => Some(a & b),
            Self::Or => Some(a | b),
            Self::Xor => Some(a ^ b),
        }
    }

    #[inline(always)]
    pub fn floats(self, a: f64, b: f64) -> Option<f64> {
        let result = match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            _ => a / b,
        };
        result.is_finite().then_some(result)
    }

    /// The digits of the result at `scale`. A product is rounded, and so is a quotient of money; any other quotient is cut.
    pub fn decimals(self, (a, s): Exact, (b, t): Exact, scale: u8, is_money: bool) -> Option<i128> {
        let (a, b) = (i256::from_i128(a), i256::from_i128(b));
        let result = match self {
            Self::Add => shifted(a, scale.checked_sub(s)?)?.checked_add(shifted(b, scale.checked_sub(t)?)?)?,
            Self::Subtract => shifted(a, scale.checked_sub(s)?)?.checked_sub(shifted(b, scale.checked_sub(t)?)?)?,
            Self::Multiply => rounded_quotient(shifted(a.checked_mul(b)?, scale.saturating_sub(s + t))?, {
                shifted(i256::ONE, (s + t).saturating_sub(scale))?
            })?,
            Self::Divide if is_money => rounded_quotient(shifted(a, (scale + t).checked_sub(s)?)?, b)?,
            Self::Divide => shifted(a, (scale + t).checked_sub(s)?)?.checked_div(b)?,
            _ => a.checked_rem(b)?,
        };
        result.to_i128()
    }
}

/// Times ten to the power of `places`, which is at most 76.
fn shifted(digits: i256, places: u8) -> Option<i256> {
    match places {
        0 => Some(digits),
        1..=38 => digits.checked_mul(i256::from_i128(power(places))),
        _ => shifted(shifted(digits, 38)?, places - 38),
    }
}

/// Halves go away from zero.
fn rounded_quotient(a: i256, b: i256) -> Option<i256> {
    let (quotient, rest) = (a.checked_div(b)?, a.checked_rem(b)?.wrapping_abs());
    if rest < b.wrapping_abs() - rest { Some(quotient) } else { quotient.checked_add(a.signum() * b.signum()) }
}

/// Drops the last `places` digits. A half goes away from zero, or else to the even neighbour.
#[inline]
pub fn round_off(digits: i128, places: u8, to_even: bool) -> i128 {
    let unit = power(places);
    let (quotient, rest) = (digits / unit, (digits % unit).abs());
    match rest.cmp(&(unit - rest)) {
        Ordering::Less => quotient,
        Ordering::Equal if to_even && quotient % 2 == 0 => quotient,
        _ => quotient + digits.signum(),
    }
}

#[inline]
pub fn compare((a, s): Exact, (b, t): Exact) -> Ordering {
    // A side that overflows is the greater in size.
    match s.cmp(&t) {
        Ordering::Equal => a.cmp(&b),
        Ordering::Less => a.saturating_mul(power(t - s)).cmp(&b),
        Ordering::Greater => a.cmp(&b.saturating_mul(power(s - t))),
    }
}
