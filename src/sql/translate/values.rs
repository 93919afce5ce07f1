//! T-SQL's conversions and arithmetic on single values: for literals, and for the functions that SQLite lacks.

use std::cmp::Ordering;

use crate::types::time::{DAY, MINUTE, resolution};
use crate::types::{DataType, DateOrder, Locale, Mismatch, Value, convert, number, parse};

/// The day that T-SQL counts from: 1900-01-01.
const DAY_ZERO: i64 = 693_595;
const OVERFLOW: &str = "arithmetic overflow";

/// As `CAST`, except that text too long for its type is an error, as it is for a column.
pub fn cast(value: &Value, to: DataType, order: DateOrder) -> Result<Value<'static>, String> {
    converted(value, to, order).map_err(|mismatch| format!("`{value}` {}", mismatch.reason(to)))
}

fn converted(value: &Value, to: DataType, order: DateOrder) -> Result<Value<'static>, Mismatch> {
    let is_whole = to.integer_range().is_some();
    let near = match (value, to) {
        (Value::Null, _) => Value::Null,
        (Value::Text(text), DataType::Text { length: Some(length), .. }) if text.chars().count() > length as usize => {
            let kept = text.trim_end_matches(' ');
            format!("{kept}{}", " ".repeat((length as usize).saturating_sub(kept.chars().count()))).into()
        }
        (Value::Text(text), _) if (is_whole || to == DataType::Bit) && text.trim().is_empty() => Value::Int(0),
        (Value::Text(text), _) if is_whole => Value::Int(text.trim().parse().map_err(|_| Mismatch::Invalid)?),
        (Value::Text(text), DataType::Bit) if let Ok(bit) = text.trim().to_ascii_lowercase().parse() => Value::Bit(bit),
        (Value::Text(text), DataType::Real | DataType::Float) => {
            let float = if text.trim().is_empty() { Some(0.0) } else { text.trim().parse::<f64>().ok() };
            Value::Float(float.filter(|float| float.is_finite()).ok_or(Mismatch::Invalid)?)
        }
        (_, DataType::Bit) => Value::Bit(exact(value)?.0 != 0),
        (_, _) if is_whole => exact(value).map(|(digits, scale)| Value::Decimal(digits / number::power(scale), 0))?,
        (_, _) if let Some((_, scale)) = to.digits() => Value::Decimal(rounded(exact(value)?, scale)?, scale),
        (_, _) if to.is_dated() || matches!(to, DataType::Time(_)) => moment(value, to, order)?,
        _ => value.clone(),
    };
    convert(near, to).map(Value::into_owned)
}

/// A number's digits, and how many of them follow the point.
pub fn exact(value: &Value) -> Result<(i128, u8), Mismatch> {
    let text = match *value {
        Value::Bit(bit) => return Ok((bit.into(), 0)),
        Value::Int(int) => return Ok((int.into(), 0)),
        Value::Decimal(digits, scale) => return Ok((digits, scale)),
        Value::Float(float) if float.is_finite() => float.to_string(),
        Value::Real(real) if real.is_finite() => real.to_string(),
        Value::Text(ref text) => text.trim().into(),
        _ => return Err(Mismatch::Invalid),
    };
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    if !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(Mismatch::Invalid);
    }
    let room = 38usize.checked_sub(whole.trim_start_matches(['-', '+', '0']).len()).ok_or(Mismatch::Range)?;
    let fraction = &fraction[..fraction.len().min(room)];
    Ok((format!("{whole}{fraction}").parse().map_err(|_| Mismatch::Invalid)?, fraction.len() as u8))
}

/// A half goes away from zero.
fn rounded((digits, scale): (i128, u8), to: u8) -> Result<i128, Mismatch> {
    if scale <= to {
        return number::rescale(digits, scale, to);
    }
    let unit = 10i128.checked_pow((scale - to).into()).ok_or(Mismatch::Range)?;
    Ok(digits / unit + if (digits % unit).abs() >= unit / 2 { digits.signum() } else { 0 })
}

fn moment(value: &Value, to: DataType, order: DateOrder) -> Result<Value<'static>, Mismatch> {
    let (local, offset) = match *value {
        Value::Text(ref text) if text.trim().is_empty() => (DAY_ZERO * DAY, 0),
        Value::Text(ref text) => {
            let locale = Locale { date_order: Some(order), two_digit_year_max: Some(2049), ..Locale::INVARIANT };
            let read = |as_type| parse(text.trim(), as_type, &mut { locale });
            let found = read(DataType::DateTime2(7)).or_else(|_| read(DataType::DateTimeOffset(7)));
            return moment(&found.or_else(|_| read(DataType::Time(7)))?, to, order);
        }
        Value::Int(days) if matches!(to, DataType::DateTime | DataType::SmallDateTime) && days.unsigned_abs() < 3_000_000 => {
            ((DAY_ZERO + days) * DAY, 0)
        }
        Value::Date(days) => (days * DAY, 0),
        Value::Time(ticks) => (DAY_ZERO * DAY + ticks, 0),
        Value::DateTime(ticks) => (ticks, 0),
        Value::DateTimeOffset(utc, offset) => (utc + i64::from(offset) * MINUTE, offset),
        _ => return Err(Mismatch::Invalid),
    };
    let step = if to == DataType::SmallDateTime { MINUTE } else { to.fraction_digits().map_or(1, resolution) };
    let local = (local + step / 2) / step * step;
    Ok(match to {
        DataType::Date => Value::Date(local / DAY),
        DataType::Time(_) => Value::Time(local % DAY),
        DataType::DateTimeOffset(_) => Value::DateTimeOffset(local - i64::from(offset) * MINUTE, offset),
        _ => Value::DateTime(local),
    })
}

/// `a` and `b` under one of `+ - * / %`, as a value of `to`. A quotient is cut off at its scale, not rounded.
pub fn calculate(a: &Value, operator: char, b: &Value, to: DataType) -> Result<Value<'static>, String> {
    if a.is_null() || b.is_null() {
        return Ok(Value::Null);
    }
    let float = |value| match cast(value, DataType::Float, DateOrder::Mdy)? {
        Value::Float(float) => Ok::<_, String>(float),
        _ => Err(OVERFLOW.into()),
    };
    if matches!(operator, '/' | '%') && float(b)? == 0.0 {
        return Err("division by zero".into());
    }
    let to = if to.digits().is_none() && to != DataType::Float && matches!((a, b), (Value::Int(_), Value::Int(_))) {
        DataType::BigInt
    } else {
        to
    };
    let Some((_, scale)) = to.digits() else {
        let (a, b) = (float(a)?, float(b)?);
        return Ok(Value::Float(match operator {
            '+' => a + b,
            '-' => a - b,
            '*' => a * b,
            '/' => a / b,
            _ => a % b,
        }));
    };
    let operand = |value: &Value| exact(value).map_err(|mismatch| format!("`{value}` {}", mismatch.reason(to)));
    let digits = exactly(operand(a)?, operator, operand(b)?, scale).ok_or(OVERFLOW)?;
    cast(&Value::Decimal(digits, scale), to, DateOrder::Mdy)
}

fn exactly(a: (i128, u8), operator: char, b: (i128, u8), scale: u8) -> Option<i128> {
    let common = a.1.max(b.1);
    let aligned = || rounded(a, common).ok().zip(rounded(b, common).ok());
    let result = match operator {
        '*' => (a.0.checked_mul(b.0)?, a.1 + b.1),
        '/' => aligned().and_then(|(a, b)| Some((a.checked_mul(number::power(scale))?.checked_div(b)?, scale)))?,
        '+' => (aligned().and_then(|(a, b)| a.checked_add(b))?, common),
        '-' => (aligned().and_then(|(a, b)| a.checked_sub(b))?, common),
        _ => (aligned().and_then(|(a, b)| a.checked_rem(b))?, common),
    };
    rounded(result, scale).ok()
}

/// As `ROUND`, to a number of `places` that may be negative.
pub fn round(value: &Value, places: i64, truncates: bool) -> Result<Value<'static>, String> {
    let (digits, scale) = exact(value).map_err(|_| format!("`{value}` cannot be rounded"))?;
    let dropped = i64::from(scale).saturating_sub(places).clamp(0, 38) as u8;
    let kept = if truncates { Some(digits / number::power(dropped)) } else { rounded((digits, dropped), 0).ok() };
    Ok(Value::Decimal(kept.and_then(|kept| kept.checked_mul(number::power(dropped))).ok_or(OVERFLOW)?, scale))
}

/// The order of two exact numbers.
pub fn compare(a: &Value, b: &Value) -> Option<Ordering> {
    let split =
        |(digits, scale): (i128, u8)| (digits / number::power(scale), digits % number::power(scale) * number::power(38 - scale));
    Some(split(exact(a).ok()?).cmp(&split(exact(b).ok()?)))
}

/// The sum of two exact numbers, with the decimals of both.
pub fn add(a: &Value, b: &Value) -> Result<Value<'static>, String> {
    let operand = |value: &Value| exact(value).map_err(|_| format!("`{value}` is not a number"));
    let (a, b) = (operand(a)?, operand(b)?);
    Ok(Value::Decimal(exactly(a, '+', b, a.1.max(b.1)).ok_or(OVERFLOW)?, a.1.max(b.1)))
}
