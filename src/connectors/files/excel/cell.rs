//! What a cell holds, and its value under a column's type.

use std::borrow::Cow;
use std::fmt;

use calamine::{Data, DataRef, ExcelDateTime, ExcelDateTimeType};

use crate::types::time::{DAY, HOUR, LAST_DAY, MILLISECOND, SECOND};
use crate::types::{DataType, Fault, Locale, Mismatch, Value, convert, number, parse};

/// The day numbers of 1899-12-30 and 1904-01-01, from which the two date systems count.
const EPOCH_1900: i64 = 693_593;
const EPOCH_1904: i64 = 695_055;
/// Below this, a float holds every whole number.
const WHOLE_NUMBERS: f64 = (1u64 << 53) as f64;

#[derive(Debug)]
pub(super) enum Cell<'a> {
    Number(f64),
    Text(Cow<'a, str>),
    Bit(bool),
    /// A date, a time or both.
    Moment(Value<'static>),
    /// What the cell shows, and the rest of a sentence that says why that is no value.
    Bad(String, &'static str),
}

impl<'a> Cell<'a> {
    /// `None` if the cell shows nothing.
    #[inline]
    pub fn streamed(data: DataRef<'a>) -> Option<Self> {
        Some(match data {
            DataRef::Empty | DataRef::SharedString("") => return None,
            DataRef::String(text) if text.is_empty() => return None,
            DataRef::Int(int) => Self::Number(int as f64),
            DataRef::Float(float) if float.is_finite() => Self::Number(float),
            DataRef::Float(float) => Self::Bad(float.to_string(), "is not a number that a cell can hold"),
            DataRef::String(text) => Self::Text(text.into()),
            DataRef::SharedString(text) => Self::Text(text.into()),
            DataRef::Bool(bit) => Self::Bit(bit),
            DataRef::DateTime(serial) => Self::serial(serial),
            DataRef::DateTimeIso(text) => Self::iso_date(text),
            DataRef::DurationIso(text) => iso_seconds(&text).map_or(Self::Text(text.into()), Self::duration),
            DataRef::Error(error) => Self::Bad(error.to_string(), "is an error cell; list it in `null_values` to load NULL"),
        })
    }

    pub fn stored(data: &'a Data) -> Option<Self> {
        Self::streamed(match data {
            Data::Empty => DataRef::Empty,
            Data::Int(int) => DataRef::Int(*int),
            Data::Float(float) => DataRef::Float(*float),
            Data::String(text) => DataRef::SharedString(text),
            Data::Bool(bit) => DataRef::Bool(*bit),
            Data::DateTime(serial) => DataRef::DateTime(*serial),
            Data::DateTimeIso(text) => DataRef::DateTimeIso(text.clone()),
            Data::DurationIso(text) => DataRef::DurationIso(text.clone()),
            Data::Error(error) => DataRef::Error(error.clone()),
        })
    }

    pub fn uncalculated(formula: &str) -> Self {
        let formula = formula.trim_start_matches("of:").trim_start_matches('=');
        Self::Bad(format!("={formula}"), "is a formula with no saved result; open the workbook in a spreadsheet and save it")
    }

    fn serial(serial: ExcelDateTime) -> Self {
        let days = serial.as_f64();
        if !(-4e6..4e6).contains(&days) {
            return Self::no_date(days);
        }
        let ticks = to_millisecond(days * 86_400.0);
        if serial.is_duration() || (0..DAY).contains(&ticks) {
            return Self::duration(days * 86_400.0);
        }
        let is_1904 = serial == ExcelDateTime::new(days, ExcelDateTimeType::DateTime, true);
        // The 1900 system counts a 29 February 1900 that never was.
        let epoch = match ticks.div_euclid(DAY) {
            ..0 => return Self::no_date(days),
            _ if is_1904 => EPOCH_1904,
            60 => return Self::Bad("1900-02-29".into(), "is not a day of the calendar"),
            0..60 => EPOCH_1900 + 1,
            _ => EPOCH_1900,
        };
        if epoch + ticks / DAY > LAST_DAY { Self::no_date(days) } else { Self::instant(epoch * DAY + ticks) }
    }

    fn no_date(days: f64) -> Self {
        Self::Bad(days.to_string(), "is formatted as a date, but is outside the workbook's calendar")
    }

    fn instant(ticks: i64) -> Self {
        Self::Moment(if ticks % DAY == 0 { Value::Date(ticks / DAY) } else { Value::DateTime(ticks) })
    }

    fn iso_date(text: String) -> Self {
        let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
        let fraction = format!("0{}", fraction.trim_end_matches('Z')).parse().map(to_millisecond);
        let read = |to| parse(whole, to, &mut { Locale::INVARIANT }).map(Value::into_owned);
        match (read(DataType::DateTime2(0)).or_else(|_| read(DataType::Time(0))), fraction) {
            (Ok(Value::DateTime(ticks)), Ok(fraction)) => Self::instant(ticks + fraction),
            (Ok(Value::Time(ticks)), Ok(fraction)) => Self::Moment(Value::Time(ticks + fraction)),
            _ => Self::Text(text.into()),
        }
    }

    /// A time of day if it can be one, and otherwise text such as `36:00:00`.
    fn duration(seconds: f64) -> Self {
        let ticks = to_millisecond(seconds);
        if (0..DAY).contains(&ticks) {
            return Self::Moment(Value::Time(ticks));
        }
        let (sign, length) = (if ticks < 0 { "-" } else { "" }, ticks.saturating_abs());
        Self::Text(format!("{sign}{:02}{}", length / HOUR, &Value::Time(length % HOUR).to_string()[2..]).into())
    }

    pub fn is_blank(&self) -> bool {
        matches!(self, Self::Text(text) if text.trim_ascii_start().is_empty())
    }

    #[inline]
    pub fn is_one_of(&self, nulls: &[String]) -> bool {
        match self {
            Self::Text(text) => nulls.iter().any(|null| null == text),
            _ => !nulls.is_empty() && nulls.contains(&self.to_string()),
        }
    }

    /// The type of a column that has only cells of this kind.
    pub fn data_type(&self) -> Option<DataType> {
        match self {
            Self::Number(_) => Some(DataType::Float),
            Self::Text(_) => Some(DataType::TEXT),
            Self::Bit(_) => Some(DataType::Bit),
            Self::Moment(Value::Time(_)) => Some(DataType::Time(3)),
            Self::Moment(_) => Some(DataType::DateTime),
            Self::Bad(..) => None,
        }
    }

    #[inline]
    pub fn value(&self, to: DataType, locale: &mut Locale) -> Result<Value<'_>, Mismatch> {
        match self {
            Self::Text(text) if !to.is_text() && text.trim().is_empty() => Ok(Value::Null),
            Self::Text(text) => parse(text, to, locale),
            Self::Number(float) => number_as(*float, to),
            Self::Bit(_) if to.is_text() => convert(self.to_string().into(), to),
            Self::Bit(bit) => convert(Value::Bit(*bit), to),
            Self::Moment(value) => convert(value.clone(), to),
            Self::Bad(..) => Err(Mismatch::Invalid),
        }
    }

    pub fn fault(&self, column: usize, mismatch: Mismatch, to: DataType) -> Fault {
        let shown = self.to_string().into();
        match self {
            Self::Bad(_, reason) => Fault::in_value(0, column, &shown, *reason),
            Self::Number(_) if to.fraction_digits().is_some() || to.is_dated() => {
                Fault::in_value(0, column, &shown, format!("is a number, not a {to}; format the cell as one"))
            }
            _ => Fault::mismatch(0, column, &shown, mismatch, to),
        }
    }
}

impl fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(float) => f.write_str(&digits(*float)),
            Self::Text(text) => f.write_str(text),
            Self::Bit(bit) => f.write_str(if *bit { "TRUE" } else { "FALSE" }),
            Self::Moment(value) => value.fmt(f),
            Self::Bad(shown, _) => f.write_str(shown),
        }
    }
}

fn to_millisecond(seconds: f64) -> i64 {
    ((seconds * (SECOND / MILLISECOND) as f64).round() as i64).saturating_mul(MILLISECOND)
}

/// The length of an ISO duration such as `PT14H30M05.25S`.
fn iso_seconds(text: &str) -> Option<f64> {
    let (sign, text) = text.strip_prefix('-').map_or((1.0, text), |rest| (-1.0, rest));
    let (days, time) = text.strip_prefix('P')?.split_once('T')?;
    let (mut seconds, units) = (0.0, [('D', 86_400.0), ('H', 3600.0), ('M', 60.0), ('S', 1.0)]);
    for (mut rest, units) in [(days, &units[..1]), (time, &units[1..])] {
        for (letter, length) in units {
            if let Some((count, after)) = rest.split_once(*letter) {
                seconds += count.parse::<f64>().ok()? * length;
                rest = after;
            }
        }
        if !rest.is_empty() {
            return None;
        }
    }
    seconds.is_finite().then_some(sign * seconds)
}

#[inline]
fn as_whole(float: f64) -> Option<i64> {
    (float.abs() < WHOLE_NUMBERS && float as i64 as f64 == float).then_some(float as i64)
}

/// The number at a spreadsheet's 15 digits, without an exponent. A whole number that is stored exactly keeps its 16th.
fn digits(float: f64) -> String {
    match as_whole(float) {
        Some(whole) => whole.to_string(),
        None => format!("{float:.14e}").parse().unwrap_or(float).to_string(),
    }
}

#[inline]
fn number_as(float: f64, to: DataType) -> Result<Value<'static>, Mismatch> {
    if matches!(to, DataType::Float | DataType::Real) {
        return convert(Value::Float(float), to);
    }
    if let Some(whole) = as_whole(float).filter(|_| to.is_number() || to == DataType::Bit) {
        return convert(Value::Int(whole), to);
    }
    // Most amounts are the nearest float to a decimal of their column's scale, which saves printing them.
    if let Some((_, scale @ 1..=15)) = to.digits() {
        let scaled = (float * number::power(scale) as i64 as f64).round();
        if scaled.abs() < 1e15 && number::nearest_float((scaled as i64).into(), scale) == float {
            return convert(Value::Decimal((scaled as i64).into(), scale), to);
        }
    }
    convert(digits(float).into(), to)
}
