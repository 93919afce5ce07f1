//! SSIS's explicit conversion. Unlike `types::convert`, it rounds numbers, drops parts of times, and reads en-US text.

use std::borrow::Cow;

use super::arithmetic::round_off;
use crate::types::time::{self, DAY, MILLISECOND, MINUTE, SECOND, resolution};
use crate::types::{Data, DataType, Fault, Locale, Mismatch, Value, Vector, VectorBuilder, convert, number, parse};

/// The day number of 1899-12-30, from which a `DT_DATE` counts when it is cast to or from a number.
const OLE_EPOCH_DAY: i64 = 693_593;

pub fn cast_value(value: Value, to: DataType) -> Result<Value<'static>, Mismatch> {
    cast(value, to).map(Value::into_owned)
}

/// Casts column number `column`. A value that cannot be cast becomes NULL and a fault.
pub fn cast_vector(vector: &Vector, to: DataType, column: usize, faults: &mut Vec<Fault>) -> Vector {
    if let Some(whole) = super::kernels::cast_column(vector, to) {
        return whole;
    }
    let mut out = VectorBuilder::new(to, vector.len());
    for row in 0..vector.len() {
        match cast(vector.get(row), to) {
            Ok(value) => out.push(&value),
            Err(mismatch) => {
                faults.push(Fault::mismatch(row, column, &shown(vector.get(row), to), mismatch, to));
                out.push_null();
            }
        }
    }
    out.finish()
}

/// The value for a fault: the whole text, if it was to become text.
pub(super) fn shown(value: Value, to: DataType) -> Value {
    if to.is_text() { Value::Text(text_of(value)) } else { value }
}

/// The same array under another type, if that takes no conversion and every value fits.
pub(super) fn relabelled(vector: &Vector, to: DataType) -> Option<Vector> {
    let from = vector.data_type;
    let fits = from == to
        || match (&vector.data, to, to.integer_range()) {
            (Data::Text(array), DataType::Text { length, .. }, _) => {
                length.is_none_or(|length| array.offsets().lengths().all(|bytes| bytes <= length as usize))
            }
            (Data::Int(array), _, Some((least, most))) if from.integer_range().is_some() => {
                from.fits_in(to) || array.values().iter().all(|int| (least..=most).contains(int))
            }
            _ => false,
        };
    fits.then(|| Vector { data_type: to, data: vector.data.clone() })
}

/// Whether any value of one type can be cast to the other.
pub fn is_possible(from: DataType, to: DataType) -> bool {
    use DataType as T;
    let is_numeric = |side: T| side.is_number() || side == T::Bit;
    let is_temporal = |side: T| side.is_dated() || matches!(side, T::Time(_));
    let is_bytes = |side| matches!(side, T::Binary { .. } | T::RowVersion);
    from == to
        || from.is_text()
        || to.is_text()
        || (is_numeric(from) && is_numeric(to))
        || (is_temporal(from) && is_temporal(to))
        || (from.is_number() && to == T::DateTime)
        || (from == T::DateTime && to.is_number())
        || (is_bytes(from) && (is_bytes(to) || to == T::Uuid))
}

#[inline]
pub(super) fn cast(value: Value<'_>, to: DataType) -> Result<Value<'_>, Mismatch> {
    match (value, to) {
        (Value::Null, _) => Ok(Value::Null),
        (value, DataType::Text { .. } | DataType::Xml) => convert(Value::Text(text_of(value)), to),
        (Value::Text(text), _) => match parse(&text, to, &mut { Locale::EN_US }) {
            Ok(value) => Ok(value.into_owned()),
            Err(mismatch) => from_inexact_text(&text, to, mismatch),
        },
        (Value::Bit(bit), DataType::TinyInt) => Ok(Value::Int(if bit { 255 } else { 0 })),
        (Value::Bit(bit), _) if to.is_number() => convert(Value::Int(-i64::from(bit)), to),
        (Value::Int(int), DataType::Bit) => Ok(Value::Bit(int != 0)),
        (Value::Decimal(digits, _), DataType::Bit) => Ok(Value::Bit(digits != 0)),
        (Value::Real(real), DataType::Bit) => Ok(Value::Bit(real != 0.0)),
        (Value::Float(float), DataType::Bit) => Ok(Value::Bit(float != 0.0)),
        (value @ (Value::Int(_) | Value::Decimal(..) | Value::Real(_) | Value::Float(_)), _) => from_number(value, to),
        (Value::DateTime(ticks), _) if to.is_number() => {
            let (days, time) = ((ticks / DAY - OLE_EPOCH_DAY) as f64, (ticks % DAY) as f64 / DAY as f64);
            from_number(Value::Float(if days < 0.0 { days - time } else { days + time }), to)
        }
        (Value::Date(days), _) => from_time(days.saturating_mul(DAY), 0, to),
        (Value::Time(ticks), DataType::Time(_)) | (Value::DateTime(ticks), _) => from_time(ticks, 0, to),
        (Value::Time(ticks), _) => from_time(time::now_local() / DAY * DAY + ticks, 0, to),
        (Value::DateTimeOffset(ticks, offset), _) => from_time(ticks, offset, to),
        (value, _) => convert(value, to),
    }
}

fn text_of(value: Value<'_>) -> Cow<'_, str> {
    if let Value::Text(text) = value {
        return text;
    }
    let mut out = Vec::new();
    push_text_of(&value, &mut out);
    String::from_utf8_lossy(&out).into_owned().into()
}

/// Appends what a cast to text gives.
#[inline]
pub(super) fn push_text_of(value: &Value, out: &mut Vec<u8>) {
    // Expressions cut the milliseconds out by position, so a fraction has three digits or seven.
    fn with_fraction(whole: fn(i64) -> Value<'static>, ticks: i64, out: &mut Vec<u8>) {
        let fraction = ticks.rem_euclid(SECOND);
        whole(ticks - fraction).push_text(out);
        if fraction != 0 {
            let (digits, point) = (if fraction % MILLISECOND == 0 { 3 } else { 7 }, out.len());
            // The leading 1 keeps the zeros, and makes room for the point.
            Value::Int(SECOND + fraction).push_text(out);
            out[point] = b'.';
            out.truncate(point + 1 + digits);
        }
    }
    let start = out.len();
    match *value {
        Value::Bit(bit) => out.extend_from_slice(if bit { b"True" } else { b"False" }),
        Value::Uuid(_) | Value::Binary(_) => {
            value.push_text(out);
            out[start..].make_ascii_uppercase();
            if matches!(value, Value::Uuid(_)) {
                out.insert(start, b'{');
                out.push(b'}');
            }
        }
        Value::Time(ticks) => with_fraction(Value::Time, ticks, out),
        Value::DateTime(ticks) => with_fraction(Value::DateTime, ticks, out),
        Value::DateTimeOffset(ticks, offset) => {
            with_fraction(Value::DateTime, ticks + i64::from(offset) * MINUTE, out);
            out.extend_from_slice(if offset < 0 { b" -" } else { b" +" });
            time::push_time(i64::from(offset.abs()) * MINUTE, out);
            out.truncate(out.len() - ":00".len());
        }
        _ => value.push_text(out),
    }
}

/// Reads text that is not exactly a value of the type, as the widest type of its kind.
#[cold]
fn from_inexact_text(text: &str, to: DataType, mismatch: Mismatch) -> Result<Value<'static>, Mismatch> {
    let read = |text, to| parse(text, to, &mut { Locale::EN_US });
    let result = if to == DataType::Bit {
        read(text, DataType::Float).and_then(|number| match number {
            Value::Float(float) if float.is_finite() => Ok(Value::Bit(float != 0.0)),
            _ => Err(Mismatch::Invalid),
        })
    } else if let (Some((_, scale)), Mismatch::Precision) = (to.digits(), mismatch) {
        read(text, DataType::Numeric).and_then(|plain| from_plain(&plain.to_string(), scale, to))
    } else if to.is_dated() || matches!(to, DataType::Time(_)) {
        // SSIS writes nine digits of a second, and we keep seven.
        let (start, fraction) = text.rsplit_once('.').unwrap_or((text, ""));
        let digits = fraction.bytes().take_while(u8::is_ascii_digit).count();
        let shorter = if digits > 7 { format!("{start}.{}{}", &fraction[..7], &fraction[digits..]) } else { text.into() };
        let widest = |to| parse(&shorter, to, &mut { Locale::EN_US });
        let moment = match widest(DataType::DateTimeOffset(7)) {
            Err(_) if !to.is_dated() => widest(DataType::Time(7)),
            moment => moment,
        };
        moment.and_then(|moment| cast_value(moment, to))
    } else {
        Err(mismatch)
    };
    // The other kinds advise on a file's format, which has no bearing on a cast.
    result.map_err(|mismatch| if matches!(mismatch, Mismatch::Range | Mismatch::TooLong) { mismatch } else { Mismatch::Invalid })
}

/// Rounds a number written as `[-]ddd[.ddd]`.
fn from_plain(plain: &str, scale: u8, to: DataType) -> Result<Value<'static>, Mismatch> {
    let (whole, fraction) = plain.split_once('.').unwrap_or((plain, ""));
    let (kept, dropped) = fraction.split_at(fraction.len().min(scale.into()));
    let digits = number::exact(&format!("{whole}.{kept}"), scale)?;
    let stays = match dropped.trim_end_matches('0') {
        "5" => to.integer_range().is_some() && digits % 2 == 0,
        dropped => dropped < "5",
    };
    let step = if plain.starts_with('-') { -1 } else { 1 };
    convert(Value::Decimal(if stays { digits } else { digits + step }, scale), to)
}

/// A float's rounded digits at `scale`, unless it is so near a half that only its text can decide.
fn clear_of_half(float: f64, scale: u8) -> Option<i64> {
    let scaled = float * number::power(scale) as f64;
    ((scaled.abs().fract() - 0.5).abs() > scaled.abs() * 8.0 * f64::EPSILON).then(|| scaled.round() as i64)
}

fn from_number(value: Value, to: DataType) -> Result<Value<'static>, Mismatch> {
    let is_integer = to.integer_range().is_some();
    match (&value, to.digits()) {
        (&Value::Decimal(digits, from), Some((_, scale))) if from > scale => {
            convert(Value::Decimal(round_off(digits, from - scale, is_integer), scale), to)
        }
        (&Value::Float(float), _) if is_integer && float.abs() < 9e18 => convert(Value::Int(float.round_ties_even() as i64), to),
        (&Value::Float(float), Some((_, scale))) if let Some(digits) = clear_of_half(float, scale) => {
            convert(Value::Decimal(digits.into(), scale), to)
        }
        // A float stands for its shortest text, so 2.675 rounds up.
        (Value::Real(_) | Value::Float(_), Some((_, scale))) => from_plain(&number::positional(&value.to_string())?, scale, to),
        _ if to == DataType::DateTime => match convert(value, DataType::Float)? {
            Value::Float(days) if days.abs() < 4e6 => {
                let time = (days.fract().abs() * (DAY / MILLISECOND) as f64).round() as i64 * MILLISECOND;
                from_time((OLE_EPOCH_DAY + days as i64) * DAY + time, 0, to)
            }
            _ => Err(Mismatch::Range),
        },
        _ => convert(value.into_owned(), to),
    }
}

fn from_time(utc: i64, offset: i16, to: DataType) -> Result<Value<'static>, Mismatch> {
    let step = if to == DataType::SmallDateTime { MINUTE } else { to.fraction_digits().map_or(DAY, resolution) };
    let ticks = utc - utc.rem_euclid(step);
    let value = match to {
        DataType::Time(_) => Value::Time(ticks.rem_euclid(DAY)),
        DataType::DateTimeOffset(_) => Value::DateTimeOffset(ticks, offset),
        _ => Value::DateTime(ticks),
    };
    convert(value, to)
}

/// The value of a variable that is declared with this text. Blank is zero, and only a date may be written loosely.
pub fn first_value(text: &str, to: DataType) -> Result<Value<'static>, Mismatch> {
    let text = match text.trim() {
        _ if to.is_text() => text,
        "" if to.is_dated() => "1899-12-30",
        "" => "0",
        "-1" if to == DataType::Bit => "1",
        trimmed => trimmed,
    };
    match convert(text.into(), to) {
        Err(_) if to.is_dated() => cast_value(text.into(), to),
        exact => exact.map(Value::into_owned),
    }
}
