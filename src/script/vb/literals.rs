//! The values of VB's number and date literals.

use chrono::{NaiveDate, NaiveTime};
use rust_decimal::Decimal;

use crate::script::{Value, Width};

/// The type that a last character gives to a name or a number.
pub fn type_of_mark(mark: char) -> Option<&'static str> {
    let types = [('$', "String"), ('%', "Int32"), ('&', "Int64"), ('@', "Decimal"), ('!', "Single"), ('#', "Double")];
    types.into_iter().find(|known| known.0 == mark).map(|known| known.1)
}

fn radix(text: &str) -> Option<u32> {
    let [b'&', letter, digit, ..] = text.as_bytes() else { return None };
    let radix = match letter.to_ascii_uppercase() {
        b'H' => 16,
        b'O' => 8,
        b'B' => 2,
        _ => return None,
    };
    char::from(*digit).is_digit(radix).then_some(radix)
}

/// Whether it starts as `&HFF` does.
pub fn has_radix(text: &str) -> bool {
    radix(text).is_some()
}

/// The length of the number that `text` starts with, and its value if that fits its type.
pub fn number(text: &str) -> (usize, Option<Value>) {
    let (start, radix) = radix(text).map_or((0, 10), |radix| (2, radix));
    let digits_from = |from: usize| {
        text[from..].find(|next: char| !next.is_digit(radix) && next != '_').map_or(text.len(), |length| from + length)
    };
    let whole = digits_from(start);
    let mut end = whole;
    for lead in [".", "e", "e+", "e-"].into_iter().filter(|_| radix == 10) {
        let follows = text[end..].split_at_checked(lead.len());
        if follows
            .is_some_and(|(head, tail)| head.eq_ignore_ascii_case(lead) && tail.starts_with(|next: char| next.is_ascii_digit()))
        {
            end = digits_from(end + lead.len());
        }
    }
    let suffix = ["US", "UI", "UL", "S", "I", "L", "D", "F", "R", "%", "&", "@", "!", "#"].into_iter().find(|suffix| {
        text[end..].split_at_checked(suffix.len()).is_some_and(|(head, tail)| {
            head.eq_ignore_ascii_case(suffix) && !tail.starts_with(|next: char| next.is_alphanumeric() || next == '"')
        })
    });
    let (suffix, digits) = (suffix.unwrap_or(""), text[start..end].replace('_', ""));
    let double = || digits.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Double);
    let value = match suffix {
        "D" | "@" if digits.contains(['e', 'E']) => Decimal::from_scientific(&digits).ok().map(Value::Decimal),
        "D" | "@" => digits.parse().ok().map(Value::Decimal),
        "F" | "!" => digits.parse().ok().filter(|number: &f32| number.is_finite()).map(Value::Single),
        "R" | "#" => double(),
        "" if end > whole => double(),
        _ => u64::from_str_radix(&digits, radix).ok().and_then(|number| integer(number, suffix, radix != 10)),
    };
    (end + suffix.len(), value)
}

/// A pattern of bits may set the sign: `&HFFFFFFFF` is -1.
fn integer(number: u64, suffix: &str, is_bits: bool) -> Option<Value> {
    let fits = |bits: u32| number.checked_shr(bits - u32::from(!is_bits)).unwrap_or(0) == 0;
    match suffix {
        "US" => u16::try_from(number).ok().map(|number| Value::Integer(Width::UInt16, number.into())),
        "UI" => u32::try_from(number).ok().map(|number| Value::Integer(Width::UInt32, number.into())),
        "UL" => Some(Value::Integer(Width::UInt64, number.into())),
        "S" if fits(16) => Some(Value::Integer(Width::Int16, (number as i16).into())),
        "" | "I" | "%" if fits(32) => Some(Value::Int(number as i32)),
        "" | "L" | "&" if fits(64) => Some(Value::Long(number as i64)),
        _ => None,
    }
}

/// From what stands between the `#`s.
pub fn date(text: &str) -> Option<Value> {
    let first_day = NaiveDate::from_ymd_opt(1, 1, 1)?;
    let text = text.trim().to_ascii_uppercase();
    let (day, time) = if text.contains(['/', '-']) { text.split_once(' ').unwrap_or((&text, "")) } else { ("", &*text) };
    let numbers =
        |text: &str, marks: &[char]| text.split(marks).map(|part| part.trim().parse().ok()).collect::<Option<Vec<u32>>>();
    let date = match numbers(day, &['/', '-']).as_deref() {
        _ if day.is_empty() && !time.is_empty() => first_day,
        Some(&[year @ 100..=9999, month, day] | &[month, day, year @ 1..=9999]) => {
            NaiveDate::from_ymd_opt(year as i32, month, day)?
        }
        _ => return None,
    };
    let clock = time.strip_suffix("AM").or(time.strip_suffix("PM"));
    let mut parts =
        if time.is_empty() { Vec::new() } else { numbers(clock.unwrap_or(time), &[':']).filter(|parts| parts.len() <= 3)? };
    parts.resize(3, 0);
    if clock.is_some() && parts[0] <= 12 {
        parts[0] = parts[0] % 12 + if time.ends_with("PM") { 12 } else { 0 };
    }
    let moment = date.and_time(NaiveTime::from_hms_opt(parts[0], parts[1], parts[2])?);
    Some(Value::date((moment - first_day.and_time(NaiveTime::MIN)).num_seconds() * 10_000_000))
}
