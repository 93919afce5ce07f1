//! Converts a value to another type exactly, or says why it cannot.

use super::time::{DAY, LAST_DAY, MINUTE, resolution};
use super::{DataType, DateOrder, Locale, Value, number, parse};

/// Why a value is not one of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mismatch {
    Invalid,
    Range,
    TooLong,
    Precision,
    Offset,
    TwoDigitYear,
    UnknownDateOrder,
    UnknownDecimal,
    OtherDateOrder(DateOrder),
    OtherDecimal(char),
}

impl Mismatch {
    /// The rest of a sentence that starts with the value.
    pub fn reason(self, to: DataType) -> String {
        match self {
            Self::Invalid if to.integer_range().is_some() => format!("is not a whole number ({to})"),
            Self::Invalid if matches!(to, DataType::Binary { .. }) => format!("is not hexadecimal ({to})"),
            Self::Invalid => format!("is not a valid {to}"),
            Self::Range => format!("is outside the range of {to}"),
            Self::TooLong => format!("is too long for {to}"),
            Self::Precision => format!("would have to be rounded to fit {to}"),
            Self::Offset => format!("has a time-zone offset, which {to} cannot hold; use datetimeoffset"),
            Self::TwoDigitYear => "has a two-digit year; set `two_digit_year_max`, such as 2049, in `format`".into(),
            Self::UnknownDateOrder => {
                "can be read with the day or the month first; set `date_order` to `dmy` or `mdy` in `format`".into()
            }
            Self::UnknownDecimal => "can be read with a decimal point or a decimal comma; set `decimal` in `format`".into(),
            Self::OtherDateOrder(DateOrder::Mdy) => {
                "is not a date with the month first, which is this file's `date_order`".into()
            }
            Self::OtherDateOrder(DateOrder::Dmy) => "is not a date with the day first, which is this file's `date_order`".into(),
            Self::OtherDecimal(mark) => format!("is not a number with `{mark}` as its `decimal` mark"),
        }
    }
}

/// Nothing is cut, rounded or wrapped. Only a float takes the nearest value.
#[inline]
pub fn convert(value: Value<'_>, to: DataType) -> Result<Value<'_>, Mismatch> {
    match (value, to) {
        (Value::Null, _) => Ok(Value::Null),
        (Value::Text(text), DataType::Text { length, .. }) => fit_text(&text, length).map(|()| Value::Text(text)),
        (Value::Int(int), _) if to.integer_range().is_some() => fit_integer(int, to),
        (value @ Value::Bit(_), DataType::Bit)
        | (value @ Value::Uuid(_), DataType::Uuid)
        | (value @ Value::Float(_), DataType::Float) => Ok(value),
        (Value::Binary(bytes), DataType::Binary { fixed, length }) => match length.map(|length| length as usize) {
            Some(length) if bytes.len() > length => Err(Mismatch::TooLong),
            Some(length) if fixed && bytes.len() < length => {
                Ok(Value::Binary([&bytes, &vec![0; length - bytes.len()][..]].concat().into()))
            }
            _ => Ok(Value::Binary(bytes)),
        },
        (value, _) => convert_kind(&value, to),
    }
}

fn convert_kind(value: &Value, to: DataType) -> Result<Value<'static>, Mismatch> {
    let through_text = |text: &str| parse(text, to, &mut { Locale::INVARIANT }).map(Value::into_owned);
    match (value, to) {
        (Value::Text(text), _) => through_text(text),
        (_, DataType::Text { .. } | DataType::Xml) => through_text(&value.to_string()),
        (&Value::Bit(bit), _) if to.is_number() => from_decimal(bit.into(), 0, to),
        (&Value::Int(int), _) => from_decimal(int.into(), 0, to),
        (&Value::Decimal(digits, scale), _) => from_decimal(digits, scale, to),
        (&Value::Real(real), DataType::Real) => Ok(Value::Real(real)),
        (&Value::Real(real), DataType::Float) => Ok(Value::Float(real.into())),
        (&Value::Float(float), DataType::Real) if (float as f32).is_finite() == float.is_finite() => {
            Ok(Value::Real(float as f32))
        }
        (Value::Float(_), DataType::Real) => Err(Mismatch::Range),
        (Value::Real(_) | Value::Float(_), _) if to.is_number() || to == DataType::Bit => through_text(&value.to_string()),
        (Value::Binary(bytes), DataType::RowVersion) if bytes.len() == 8 => Ok(value.clone().into_owned()),
        (Value::Binary(bytes), DataType::Uuid) => {
            Ok(Value::Uuid(u128::from_be_bytes(bytes[..].try_into().map_err(|_| Mismatch::Invalid)?)))
        }
        _ => fit_time(value, to),
    }
}

fn from_decimal(digits: i128, scale: u8, to: DataType) -> Result<Value<'static>, Mismatch> {
    match (to, to.digits()) {
        (DataType::Bit, _) => match number::rescale(digits, scale, 0) {
            Ok(bit @ (0 | 1)) => Ok(Value::Bit(bit == 1)),
            _ => Err(Mismatch::Invalid),
        },
        (DataType::Float, _) => Ok(Value::Float(number::nearest_float(digits, scale))),
        // By way of a float, it would be rounded twice.
        (DataType::Real, _) => format!("{digits}e-{scale}").parse().map(Value::Real).map_err(|_| Mismatch::Range),
        (DataType::Numeric, _) => Ok(Value::Decimal(digits, scale).to_string().into()),
        (_, Some(_)) if to.integer_range().is_some() => {
            fit_integer(number::rescale(digits, scale, 0)?.try_into().map_err(|_| Mismatch::Range)?, to)
        }
        (_, Some((_, to_scale))) => fit_decimal(number::rescale(digits, scale, to_scale)?, to_scale, to),
        _ => Err(Mismatch::Invalid),
    }
}

#[inline(always)]
pub(super) fn fit_text(text: &str, length: Option<u32>) -> Result<(), Mismatch> {
    match length.map(|length| length as usize) {
        Some(length) if text.len() > length && text.chars().count() > length => Err(Mismatch::TooLong),
        _ => Ok(()),
    }
}

#[inline(always)]
pub(super) fn fit_integer(int: i64, to: DataType) -> Result<Value<'static>, Mismatch> {
    let fits = to.integer_range().is_some_and(|(least, most)| (least..=most).contains(&int));
    if fits { Ok(Value::Int(int)) } else { Err(Mismatch::Range) }
}

#[inline(always)]
pub(super) fn fit_decimal(digits: i128, scale: u8, to: DataType) -> Result<Value<'static>, Mismatch> {
    let fits = match to {
        DataType::Decimal { precision, .. } => digits.unsigned_abs() < number::power(precision) as u128,
        DataType::SmallMoney => i32::try_from(digits).is_ok(),
        _ => i64::try_from(digits).is_ok(),
    };
    if fits { Ok(Value::Decimal(digits, scale)) } else { Err(Mismatch::Range) }
}

#[inline]
pub(super) fn fit_time(value: &Value, to: DataType) -> Result<Value<'static>, Mismatch> {
    let (ticks, offset) = match (value, to) {
        (&Value::Time(ticks), DataType::Time(digits)) if ticks % resolution(digits) != 0 => return Err(Mismatch::Precision),
        (&Value::Time(ticks), DataType::Time(_)) => {
            return if (0..DAY).contains(&ticks) { Ok(Value::Time(ticks)) } else { Err(Mismatch::Range) };
        }
        (&Value::Date(days), _) => (days.checked_mul(DAY).ok_or(Mismatch::Range)?, 0),
        (&Value::DateTime(ticks), _) => (ticks, 0),
        (&Value::DateTimeOffset(ticks, offset), _) => (ticks, offset),
        _ => return Err(Mismatch::Invalid),
    };
    let (step, fitted) = match to {
        DataType::Date => (DAY, Value::Date(ticks / DAY)),
        DataType::SmallDateTime => (MINUTE, Value::DateTime(ticks)),
        DataType::DateTime => (resolution(3), Value::DateTime(ticks)),
        DataType::DateTime2(digits) => (resolution(digits), Value::DateTime(ticks)),
        DataType::DateTimeOffset(digits) => (resolution(digits), Value::DateTimeOffset(ticks, offset)),
        _ => return Err(Mismatch::Invalid),
    };
    if offset != 0 && !matches!(to, DataType::DateTimeOffset(_)) {
        Err(Mismatch::Offset)
    } else if !(0..(LAST_DAY + 1) * DAY).contains(&ticks) {
        Err(Mismatch::Range)
    } else if ticks % step != 0 {
        Err(Mismatch::Precision)
    } else {
        Ok(fitted)
    }
}
