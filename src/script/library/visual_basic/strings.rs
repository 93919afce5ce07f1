//! VB's functions of text, which count from 1 and take `Nothing` as empty.

use std::ops::Range;
use std::rc::Rc;

use encoding_rs::WINDOWS_1252;

use crate::script::class::static_method;
use crate::script::library::arguments::{count, texts};
use crate::script::library::culture::{Comparison, lower, title_case, upper};
use crate::script::library::text::repeated;
use crate::script::library::utf16::{Units, half_a_pair};
use crate::script::{Call, Class, Outcome, Value, Width};

const SPACES: [char; 2] = [' ', '\u{3000}'];

pub static STRINGS: Class = Class {
    name: "Strings",
    also: &[],
    base: Some(&super::numbers::CONVERSION),
    members: &[
        static_method("Len", length),
        static_method("Left", |call| call.at_least(1, 0).and_then(|length| part(call, |_| 0..length))),
        static_method("Right", |call| call.at_least(1, 0).and_then(|length| part(call, |all| all.saturating_sub(length)..all))),
        static_method("Mid", |call| {
            let start = call.at_least(1, 1)? - 1;
            let length = if call.arguments.len() > 2 { call.at_least(2, 0)? } else { usize::MAX };
            part(call, |_| start..start.saturating_add(length))
        }),
        static_method("GetChar", |call| {
            Units::shared(&call.as_text(0)?).character(call.at_least(1, 1)? as i64 - 1).map(Value::Char)
        }),
        static_method("Trim", |call| changed(call, |text| text.trim_matches(SPACES).into())),
        static_method("LTrim", |call| changed(call, |text| text.trim_start_matches(SPACES).into())),
        static_method("RTrim", |call| changed(call, |text| text.trim_end_matches(SPACES).into())),
        static_method("UCase", |call| changed(call, |text| text.chars().map(upper).collect())),
        static_method("LCase", |call| changed(call, |text| text.chars().map(lower).collect())),
        static_method("StrReverse", |call| changed(call, |text| text.chars().rev().collect())),
        static_method("StrConv", |call| match call.as_integer(1)? {
            1 => changed(call, |text| text.chars().map(upper).collect()),
            2 => changed(call, |text| text.chars().map(lower).collect()),
            3 => changed(call, |text| title_case(&text.chars().map(lower).collect::<String>())),
            _ => Err(call.no_overload()),
        }),
        static_method("Space", |call| call.at_least(0, 0).and_then(|times| repeated(call, " ", times)).map(Value::from)),
        static_method("StrDup", |call| {
            let (times, character) = (call.at_least(0, 0)?, first_character(call, 1)?);
            repeated(call, &character.to_string(), times).map(Value::from)
        }),
        static_method("LSet", |call| fitted(call, "PadRight")),
        static_method("RSet", |call| fitted(call, "PadLeft")),
        static_method("InStr", find),
        static_method("InStrRev", find_last),
        static_method("StrComp", |call| Ok((comparison(call, 2)?.order(&call.as_text(0)?, &call.as_text(1)?) as i32).into())),
        static_method("Replace", replace),
        static_method("Split", |call| {
            let (text, separator) = (call.as_text(0)?, if call.is_given(1) { call.as_text(1)? } else { "".into() });
            let separator = if separator.is_empty() { " " } else { &separator };
            let (most, comparison) = (usize::try_from(call.integer_or(2, -1)?).unwrap_or(usize::MAX), comparison(call, 3)?);
            let parts = split(&text, separator, most.max(1), comparison);
            call.runtime.spend(parts.len(), text.len() + parts.len() * size_of::<Value>())?;
            Ok(texts(parts))
        }),
        static_method("Join", |call| {
            let separator = if call.arguments.len() > 1 { call.as_text(1)? } else { " ".into() };
            let items = call.runtime.items(&call.argument(0)?)?;
            let parts = items.iter().map(|item| call.runtime.text(item)).collect::<Outcome<Vec<Rc<str>>>>()?;
            joined(call, &parts, &separator)
        }),
        static_method("Filter", |call| {
            let (keeps, comparison) = (!call.is_given(2) || call.as_flag(2)?, comparison(call, 3)?);
            let (wanted, mut items) = (call.as_text(1)?, call.runtime.items(&call.argument(0)?)?);
            items.retain(|item| comparison.key(&super::super::plain_text(item)).contains(&*comparison.key(&wanted)) == keeps);
            Ok(Value::array(items))
        }),
        static_method("AscW", |call| Ok(i32::from(first_character(call, 0)?.encode_utf16(&mut [0; 2])[0]).into())),
        static_method("Asc", |call| {
            let character = first_character(call, 0)?.to_string();
            let (bytes, _, is_missing) = WINDOWS_1252.encode(&character);
            Ok(i32::from(if is_missing { b'?' } else { bytes[0] }).into())
        }),
        static_method("ChrW", |call| match call.as_integer(0)? {
            code @ -32768..=65535 => char::from_u32((code as u16).into()).map(Value::Char).ok_or_else(half_a_pair),
            _ => Err(call.invalid(0)),
        }),
        static_method("Chr", |call| {
            let code = [u8::try_from(call.as_integer(0)?).map_err(|_| call.invalid(0))?];
            WINDOWS_1252.decode_without_bom_handling(&code).0.chars().next().map(Value::Char).ok_or_else(|| call.invalid(0))
        }),
    ],
};

/// Of anything but text, its size in bytes.
fn length(call: &mut Call) -> Outcome<Value> {
    Ok(count(match call.argument(0)? {
        Value::Integer(Width::Byte | Width::SByte, _) => 1,
        Value::Bool(_) | Value::Char(_) | Value::Integer(Width::Int16 | Width::UInt16, _) => 2,
        Value::Int(_) | Value::Single(_) | Value::Integer(Width::UInt32, _) => 4,
        Value::Long(_) | Value::Double(_) | Value::Decimal(_) | Value::DateTime(..) | Value::Integer(..) => 8,
        _ => Units::shared(&call.as_text(0)?).length(),
    }))
}

/// `wanted` is given the text's length, and may reach past it.
fn part(call: &mut Call, wanted: impl FnOnce(usize) -> Range<usize>) -> Outcome<Value> {
    let text = call.as_text(0)?;
    let units = Units::shared(&text);
    call.runtime.spend(units.cost(), 0)?;
    let length = units.length();
    let Range { start, end } = wanted(length);
    call.made(&text[units.byte(start.min(length), call.name)?..units.byte(end.min(length), call.name)?])
}

fn changed(call: &mut Call, change: fn(&str) -> String) -> Outcome<Value> {
    let text = change(&call.as_text(0)?);
    call.made(text)
}

fn fitted(call: &mut Call, pad: &str) -> Outcome<Value> {
    let width = call.at_least(1, 0)?;
    let text = part(call, |_| 0..width)?;
    call.runtime.call(&text, pad, vec![count(width)])
}

fn first_character(call: &mut Call, position: usize) -> Outcome<char> {
    call.as_text(position)?.chars().next().ok_or_else(|| call.invalid(position))
}

/// From a `CompareMethod`.
fn comparison(call: &mut Call, position: usize) -> Outcome<Comparison> {
    let ignores_case = call.integer_or(position, 0)? == 1;
    Ok(Comparison { is_ordinal: !ignores_case, ignores_case })
}

fn find(call: &mut Call) -> Outcome<Value> {
    let has_start = call.arguments.len() > 2 && !matches!(call.arguments[2], Value::Enum(..));
    let (first, start) = if has_start { (1, call.at_least(0, 1)? - 1) } else { (0, 0) };
    let (text, wanted, comparison) = (call.as_text(first)?, call.as_text(first + 1)?, comparison(call, first + 2)?);
    let (text, wanted) = (comparison.key(&text), comparison.key(&wanted));
    let units = Units::of(&text);
    if start >= units.length() {
        return Ok(0.into());
    }
    let from = units.byte(start, call.name)?;
    Ok(count(text[from..].find(&*wanted).map_or(0, |found| units.position(from + found) + 1)))
}

fn find_last(call: &mut Call) -> Outcome<Value> {
    let (text, wanted, comparison) = (call.as_text(0)?, call.as_text(1)?, comparison(call, 3)?);
    let (text, wanted) = (comparison.key(&text), comparison.key(&wanted));
    let units = Units::of(&text);
    let end = if call.integer_or(2, -1)? == -1 { units.length() } else { call.at_least(2, 1)? };
    if end > units.length() {
        return Ok(0.into());
    }
    let found = text[..units.byte(end, call.name)?].rfind(&*wanted);
    Ok(count(if wanted.is_empty() { end } else { found.map_or(0, |found| units.position(found) + 1) }))
}

/// At most `most` parts. `separator` is not empty.
fn split<'t>(text: &'t str, separator: &str, most: usize, comparison: Comparison) -> Vec<&'t str> {
    let (key, separator) = (comparison.key(text), comparison.key(separator));
    // A key has as many characters as its text, though perhaps not as many bytes.
    let (mut rest, between) = (text.chars(), separator.chars().count());
    let original = |part: &str| {
        let start = rest.as_str();
        rest.by_ref().take(part.chars().count()).count();
        let part = &start[..start.len() - rest.as_str().len()];
        rest.by_ref().take(between).count();
        part
    };
    key.splitn(most, &*separator).map(original).collect()
}

fn joined<T: std::borrow::Borrow<str>>(call: &mut Call, parts: &[T], separator: &str) -> Outcome<Value> {
    call.runtime.spend(parts.len(), parts.iter().map(|part| part.borrow().len() + separator.len()).sum())?;
    Ok(if parts.is_empty() { Value::Null } else { parts.join(separator).into() })
}

/// What comes before the starting position is dropped.
fn replace(call: &mut Call) -> Outcome<Value> {
    let (old, new, comparison) = (call.as_text(1)?, call.as_text(2)?, comparison(call, 5)?);
    let start = if call.is_given(3) { call.at_least(3, 1)? - 1 } else { 0 };
    let most = usize::try_from(call.integer_or(4, -1)?).map_or(usize::MAX, |times| times + 1);
    let text = super::super::plain_text(&part(call, |all| start..all)?);
    if text.is_empty() {
        return Ok(Value::Null);
    }
    if old.is_empty() { Ok(Value::Text(text)) } else { joined(call, &split(&text, &old, most, comparison), &new) }
}
