//! Text to a value of a given type.

use serde::{Deserialize, Serialize};

use super::convert::{fit_decimal, fit_integer, fit_text, fit_time};
use super::time::{DAY, resolution};
use super::value::UUID_PLACES;
use super::{DataType, Mismatch, Value, convert, number, time_text};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DateOrder {
    #[default]
    Mdy,
    Dmy,
}

/// How one file writes its dates and numbers. What is `None` is filled in by the first value that proves it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Locale {
    pub date_order: Option<DateOrder>,
    pub decimal: Option<char>,
    /// The last year that two digits stand for. It is never inferred.
    pub two_digit_year_max: Option<u16>,
}

impl Locale {
    /// For text that a program wrote.
    pub const INVARIANT: Self = Self { date_order: None, decimal: Some('.'), two_digit_year_max: None };
    /// As SSIS reads text by default.
    pub const EN_US: Self = Self { date_order: Some(DateOrder::Mdy), decimal: Some('.'), two_digit_year_max: Some(2029) };
}

#[inline(always)]
pub fn parse<'a>(text: &'a str, to: DataType, locale: &mut Locale) -> Result<Value<'a>, Mismatch> {
    parse_plain(text, to, locale).map_or_else(|| parse_any(text, to, locale), Ok)
}

/// What `parse_any` gives, but only for a good value in its type's commonest form.
/// Inlined and without an error, so that a caller that knows the type's variant keeps the value in registers.
#[inline(always)]
pub(super) fn parse_plain<'a>(text: &'a str, to: DataType, locale: &Locale) -> Option<Value<'a>> {
    match to {
        DataType::Text { length, .. } => fit_text(text, length).is_ok().then(|| text.into()),
        DataType::Bit => match *text.as_bytes() {
            [digit @ (b'0' | b'1')] => Some(Value::Bit(digit == b'1')),
            _ => None,
        },
        DataType::TinyInt | DataType::SmallInt | DataType::Int | DataType::BigInt => {
            let int = number::read_whole(text)?;
            fit_integer(int, to).is_ok().then_some(Value::Int(int))
        }
        DataType::Decimal { .. } | DataType::Money | DataType::SmallMoney => {
            let ((digits, found), (_, scale)) = (number::read_simple(text, locale)?, to.digits()?);
            let digits = number::rescale(digits.into(), found, scale).ok()?;
            fit_decimal(digits, scale, to).is_ok().then_some(Value::Decimal(digits, scale))
        }
        DataType::Float => match number::read_simple(text, locale)? {
            // Zero has a sign that the digits lack.
            (digits, scale) if (1..1 << 53).contains(&digits.abs()) => {
                Some(Value::Float(number::nearest_float(digits.into(), scale)))
            }
            _ => text.parse().ok().map(Value::Float),
        },
        DataType::Uuid => dashed_uuid(text).map(Value::Uuid),
        DataType::Date => match time_text::read_iso(text.as_bytes())? {
            (days, 0) => Some(Value::Date(days)),
            _ => None,
        },
        DataType::DateTime | DataType::DateTime2(_) => {
            let (days, time) = time_text::read_iso(text.as_bytes())?;
            (time % resolution(to.fraction_digits()?) == 0).then_some(Value::DateTime(days * DAY + time))
        }
        _ => None,
    }
}

#[inline(never)]
pub(super) fn parse_any<'a>(text: &'a str, to: DataType, locale: &mut Locale) -> Result<Value<'a>, Mismatch> {
    match to {
        DataType::Text { length, .. } => fit_text(text, length).map(|()| text.into()),
        DataType::Xml => Ok(text.into()),
        DataType::Bit => bit(text).map(Value::Bit),
        DataType::TinyInt | DataType::SmallInt | DataType::Int | DataType::BigInt => {
            fit_integer(scaled(text, 0, locale)?.try_into().map_err(|_| Mismatch::Range)?, to)
        }
        DataType::Decimal { scale, .. } => fit_decimal(scaled(text, scale, locale)?, scale, to),
        DataType::Money | DataType::SmallMoney => fit_decimal(scaled(text, 4, locale)?, 4, to),
        DataType::Numeric => match not_finite(text) {
            Some(float) => Ok(Value::Float(float).to_string().into()),
            None => Ok(number::positional(&number::normalize(text, locale)?)?.into()),
        },
        DataType::Real | DataType::Float => float(text, to, locale),
        DataType::Binary { .. } | DataType::RowVersion => convert(Value::Binary(hex(text)?.into()), to),
        DataType::Uuid => uuid(text).map(Value::Uuid),
        DataType::Date
        | DataType::Time(_)
        | DataType::DateTime
        | DataType::SmallDateTime
        | DataType::DateTime2(_)
        | DataType::DateTimeOffset(_) => fit_time(&time_text::read(text, locale)?, to),
    }
}

fn scaled(text: &str, scale: u8, locale: &mut Locale) -> Result<i128, Mismatch> {
    number::exact(&number::normalize(text, locale)?, scale)
}

fn not_finite(text: &str) -> Option<f64> {
    let text = text.trim();
    text.ends_with(char::is_alphabetic).then(|| text.parse().ok()).flatten()
}

fn float(text: &str, to: DataType, locale: &mut Locale) -> Result<Value<'static>, Mismatch> {
    let plain = if locale.decimal == Some('.') && number::read_simple(text, locale).is_some() {
        text.into()
    } else if let Some(float) = not_finite(text) {
        return convert(Value::Float(float), to);
    } else {
        number::normalize(text, locale)?
    };
    let value = match to {
        DataType::Real => plain.parse().ok().filter(|real: &f32| real.is_finite()).map(Value::Real),
        _ => plain.parse().ok().filter(|float: &f64| float.is_finite()).map(Value::Float),
    };
    value.ok_or(Mismatch::Range)
}

fn bit(text: &str) -> Result<bool, Mismatch> {
    let is_one_of = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text.trim()));
    if is_one_of(&["true", "1", "yes", "y", "t", "on", "wahr", "ja", "vrai", "oui"]) {
        Ok(true)
    } else if is_one_of(&["false", "0", "no", "n", "f", "off", "falsch", "nein", "faux", "non"]) {
        Ok(false)
    } else {
        Err(Mismatch::Invalid)
    }
}

/// A hex digit's value; other bytes have bits above the low four.
const NIBBLES: [u8; 256] = {
    let mut table = [0xf0; 256];
    let mut byte = 0;
    while byte < 256 {
        if let Some(digit) = (byte as u8 as char).to_digit(16) {
            table[byte] = digit as u8;
        }
        byte += 1;
    }
    table
};

fn hex(text: &str) -> Result<Vec<u8>, Mismatch> {
    let text = text.trim();
    let digits = ["0x", "0X", "\\x"].iter().find_map(|prefix| text.strip_prefix(prefix)).unwrap_or(text).as_bytes();
    let (pairs, []) = digits.as_chunks::<2>() else { return Err(Mismatch::Invalid) };
    let byte = |&[high, low]: &[u8; 2]| match (NIBBLES[usize::from(high)], NIBBLES[usize::from(low)]) {
        (high @ 0..16, low @ 0..16) => Ok(high << 4 | low),
        _ => Err(Mismatch::Invalid),
    };
    pairs.iter().map(byte).collect()
}

fn uuid(text: &str) -> Result<u128, Mismatch> {
    let text = text.trim();
    let text = text.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(text);
    dashed_uuid(text).map_or_else(|| Ok(u128::from_be_bytes(hex(text)?.try_into().map_err(|_| Mismatch::Invalid)?)), Ok)
}

#[inline(always)]
fn dashed_uuid(text: &str) -> Option<u128> {
    let digits = <&[u8; 36]>::try_from(text.as_bytes()).ok()?;
    let (mut seen, mut halves) = (0, [0u64; 2]);
    for (index, place) in UUID_PLACES.into_iter().enumerate() {
        let (high, low) = (NIBBLES[usize::from(digits[place])], NIBBLES[usize::from(digits[place + 1])]);
        seen |= high | low;
        halves[index / 8] = halves[index / 8] << 8 | u64::from(high << 4 | low);
    }
    let valid = seen < 16 && [8, 13, 18, 23].iter().all(|&place| digits[place] == b'-');
    valid.then_some(u128::from(halves[0]) << 64 | u128::from(halves[1]))
}
