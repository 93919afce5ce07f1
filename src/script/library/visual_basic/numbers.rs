//! VB's functions that cut, read and format numbers.

use rust_decimal::Decimal;

use crate::script::class::static_method;
use crate::script::library::arguments::{real, whole};
use crate::script::library::{composite, format, plain_text};
use crate::script::{Call, Class, Outcome, Value};

/// `Format`'s named styles.
const NUMBER_STYLES: [(&str, &str); 6] = [
    ("General Number", ""),
    ("Currency", "C"),
    ("Fixed", "0.00"),
    ("Standard", "N2"),
    ("Percent", "0.00%"),
    ("Scientific", "0.00E+00"),
];
const DATE_STYLES: [(&str, &str); 7] = [
    ("General Date", "G"),
    ("Long Date", "D"),
    ("Medium Date", "D"),
    ("Short Date", "d"),
    ("Long Time", "T"),
    ("Medium Time", "T"),
    ("Short Time", "t"),
];
const FLAG_STYLES: [&str; 3] = ["Yes/No", "True/False", "On/Off"];

pub static CONVERSION: Class = Class {
    name: "Conversion",
    also: &[],
    base: Some(&super::dates::DATE_AND_TIME),
    members: &[
        static_method("Int", |call| cut(call, f64::floor, Decimal::floor)),
        static_method("Fix", |call| cut(call, f64::trunc, Decimal::trunc)),
        static_method("Val", |call| Ok(Value::Double(leading_number(&call.as_text(0)?)))),
        static_method("Str", |call| {
            let text = plain_text(&number(call)?);
            let (sign, digits) = text.strip_prefix('-').map_or((" ", &*text), |digits| ("-", digits));
            Ok([sign, if digits.starts_with("0.") { &digits[1..] } else { digits }].concat().into())
        }),
        static_method("Hex", |call| Ok(format!("{:X}", bits(call)?).into())),
        static_method("Oct", |call| Ok(format!("{:o}", bits(call)?).into())),
        static_method("Format", styled),
        static_method("FormatNumber", |call| with_digits(call, ["", ""], false)),
        static_method("FormatCurrency", |call| with_digits(call, ["$", ""], true)),
        static_method("FormatPercent", |call| with_digits(call, ["", "%"], false)),
    ],
};

/// The first argument; a `Double` if it is no number yet.
fn number(call: &mut Call) -> Outcome<Value> {
    let value = call.argument(0)?;
    if real(&value).is_some() { Ok(value) } else { call.converted(0, "Double") }
}

fn cut(call: &mut Call, of_real: fn(f64) -> f64, of_decimal: fn(&Decimal) -> Decimal) -> Outcome<Value> {
    Ok(match number(call)? {
        Value::Double(number) => Value::Double(of_real(number)),
        Value::Single(number) => Value::Single(of_real(number.into()) as f32),
        Value::Decimal(number) => Value::Decimal(of_decimal(&number)),
        other => other,
    })
}

fn bits(call: &mut Call) -> Outcome<u64> {
    let mut value = call.argument(0)?;
    if whole(&value).is_none() {
        value = call.converted(0, "Int32").or_else(|_| call.converted(0, "Int64"))?;
    }
    crate::script::library::number_format::bits(&value).ok_or_else(|| call.no_overload())
}

/// The number that text starts with, whatever spaces are in it, or 0.
fn leading_number(text: &str) -> f64 {
    let text = text.replace([' ', '\t', '\r', '\n'], "").to_ascii_uppercase();
    if let Some((digits, radix)) =
        text.strip_prefix("&H").map(|digits| (digits, 16)).or(text.strip_prefix("&O").map(|digits| (digits, 8)))
    {
        let bits = digits
            .chars()
            .map_while(|digit| digit.to_digit(radix))
            .fold(0u64, |bits, digit| bits.wrapping_mul(radix.into()) | u64::from(digit));
        return match bits {
            0..=0xFFFF => (bits as i16).into(),
            0x1_0000..=0xFFFF_FFFF => (bits as i32).into(),
            _ => bits as i64 as f64,
        };
    }
    let length = text.find(|next: char| !next.is_ascii_digit() && !"+-.ED".contains(next)).unwrap_or(text.len());
    let text = text[..length].replace('D', "E");
    // A number has at most four marks, so it ends before one of the first five, or with the text.
    let ends = text.match_indices(|next: char| !next.is_ascii_digit()).map(|mark| mark.0).take(5).chain([length]);
    ends.filter_map(|end| text[..end].parse().ok()).last().unwrap_or(0.0)
}

fn styled(call: &mut Call) -> Outcome<Value> {
    let (value, style) = (call.argument(0)?, if call.is_given(1) { call.as_text(1)? } else { "".into() });
    let named =
        |styles: &[(&str, &'static str)]| styles.iter().find(|known| known.0.eq_ignore_ascii_case(&style)).map(|known| known.1);
    let (value, style) = if matches!(value, Value::Null | Value::DbNull) {
        return Ok("".into());
    } else if let Some((yes, no)) =
        FLAG_STYLES.iter().find(|known| known.eq_ignore_ascii_case(&style)).and_then(|both| both.split_once('/'))
    {
        return Ok(if call.as_flag(0)? { yes } else { no }.into());
    } else if let Some(style) = named(&NUMBER_STYLES) {
        (number(call)?, style)
    } else if let Some(style) = named(&DATE_STYLES) {
        (call.converted(0, "DateTime")?, style)
    } else if style.is_empty() {
        return call.converted(0, "String");
    } else if matches!(value, Value::Text(_) | Value::Bool(_)) {
        return composite(call.runtime, &style, &[value]).map(Value::from);
    } else {
        (value, &*style)
    };
    format(call.runtime, &value, style).map(Value::Text)
}

/// Its arguments after the number: decimals, then whether to write a leading zero, brackets for a negative, and commas.
fn with_digits(call: &mut Call, [before, after]: [&str; 2], brackets_by_default: bool) -> Outcome<Value> {
    let decimals = match call.integer_or(1, -1)? {
        -1 => 2,
        decimals @ 0..=99 => decimals as usize,
        _ => return Err(call.invalid(1)),
    };
    let mut choice =
        |position, default| call.integer_or(position, -2).map(|state| if state == -2 { default } else { state != 0 });
    let (has_zero, has_brackets, has_commas) = (choice(2, true)?, choice(3, brackets_by_default)?, choice(4, true)?);
    let (commas, unit) = (if has_commas { "#,##" } else { "" }, if has_zero { '0' } else { '#' });
    let plain = format!("{before}{commas}{unit}.{}{after}", "0".repeat(decimals));
    let (value, style) = (number(call)?, if has_brackets { format!("{plain};({plain})") } else { plain });
    format(call.runtime, &value, &style).map(Value::Text)
}
