//! `String`.

use std::rc::Rc;

use unicode_normalization::UnicodeNormalization;

use super::arguments::{bad_argument, count, out_of_range, whole};
use super::culture::{Comparison, lower, upper};
use super::format::formatted;
use super::utf16::{Units, half_a_pair};
use crate::script::class::{enumeration, get, method, new, static_get, static_method};
use crate::script::{Call, Class, Outcome, Value};

pub const CLASSES: &[&Class] = &[&STRING, &STRING_SPLIT_OPTIONS, &NORMALIZATION_FORM];

static STRING_SPLIT_OPTIONS: Class = enumeration!(flags StringSplitOptions: None, RemoveEmptyEntries, TrimEntries);
static NORMALIZATION_FORM: Class = enumeration!(NormalizationForm: FormC = 1, FormD = 2, FormKC = 5, FormKD = 6);

pub static STRING: Class = Class {
    name: "String",
    also: &["IComparable", "IConvertible"],
    base: None,
    members: &[
        new(construct),
        static_get("Empty", |_| Ok("".into())),
        static_method("IsNullOrEmpty", |call| Ok(call.text_or_null(0)?.is_none_or(|text| text.is_empty()).into())),
        static_method("IsNullOrWhiteSpace", |call| Ok(call.text_or_null(0)?.is_none_or(|text| text.trim().is_empty()).into())),
        static_method("Format", |call| Ok(formatted(call)?.into())),
        static_method("Join", |call| join(call, &call.text_or_null(0)?.unwrap_or_default(), 1)),
        static_method("Concat", |call| join(call, "", 0)),
        static_method("Copy", |call| Ok(Value::Text(call.text(0)?))),
        static_method("Compare", compare),
        static_method("CompareOrdinal", compare_ordinal),
        static_method("Equals", |call| equals(call, &call.argument(0)?, &call.argument(1)?)),
        get("Length", |call| with_units(call, |units, _| Ok(count(units.length())))),
        get("Item", character_at),
        get("Chars", character_at),
        method("Equals", |call| equals(call, &call.this.clone(), &call.argument(0)?)),
        method("CompareTo", |call| Ok(order(Some(call.string()?), call.text_or_null(0)?, Comparison::default()))),
        method("Contains", |call| test(call, |text, part| text.contains(part))),
        method("StartsWith", |call| test(call, |text, part| text.starts_with(part))),
        method("EndsWith", |call| test(call, |text, part| text.ends_with(part))),
        method("IndexOf", |call| find(call, false)),
        method("LastIndexOf", |call| find(call, true)),
        method("IndexOfAny", |call| find(call, false)),
        method("LastIndexOfAny", |call| find(call, true)),
        method("Substring", |call| cut(call, |text, range| text[range].into())),
        method("Remove", |call| cut(call, |text, range| [&text[..range.start], &text[range.end..]].concat())),
        method("Insert", insert),
        method("Replace", |call| {
            let text = call.string()?;
            Ok(replace(call, &text)?.into())
        }),
        method("Split", split),
        method("Trim", |call| trim(call, |text, drops| text.trim_matches(drops))),
        method("TrimStart", |call| trim(call, |text, drops| text.trim_start_matches(drops))),
        method("TrimEnd", |call| trim(call, |text, drops| text.trim_end_matches(drops))),
        method("PadLeft", |call| pad(call, |text, padding| padding + text)),
        method("PadRight", |call| pad(call, |text, padding| [text, &padding].concat())),
        method("ToUpper", |call| recase(call, upper)),
        method("ToUpperInvariant", |call| recase(call, upper)),
        method("ToLower", |call| recase(call, lower)),
        method("ToLowerInvariant", |call| recase(call, lower)),
        method("ToCharArray", to_characters),
        method("Normalize", normalize),
        method("Clone", |call| Ok(call.this.clone())),
        method("ToString", |call| Ok(call.this.clone())),
    ],
};

/// The characters of a `char[]`, or of single arguments.
pub(super) fn characters(call: &Call, values: &[Value]) -> Outcome<String> {
    let mut text = String::new();
    for value in values {
        match value {
            Value::Char(character) => text.push(*character),
            // VB turns a string into a `Char()`.
            Value::Text(part) => text.push_str(part),
            _ => return Err(call.no_overload()),
        }
    }
    Ok(text)
}

fn character_array(call: &Call, position: usize) -> Outcome<String> {
    match call.argument(position)? {
        Value::List(list) => characters(call, &list.items.borrow()),
        other => characters(call, &[other]),
    }
}

pub(super) fn repeated(call: &mut Call, part: &str, times: usize) -> Outcome<String> {
    call.runtime.spend(0, part.len().saturating_mul(times))?;
    Ok(part.repeat(times))
}

fn construct(call: &mut Call) -> Outcome<Value> {
    let text = character_array(call, 0)?;
    match call.arguments.len() {
        1 => call.made(text),
        2 => Ok(repeated(call, &text, call.size(1)?)?.into()),
        _ => call.made(&text[Units::of(&text).range(call.size(1)?, Some(call.size(2)?), call.name)?]),
    }
}

fn with_units(call: &mut Call, read: fn(Units, &Call) -> Outcome<Value>) -> Outcome<Value> {
    let Value::Text(text) = &call.this else { return Err(call.no_overload()) };
    let units = Units::shared(text);
    call.runtime.spend(units.cost(), 0)?;
    read(units, call)
}

fn character_at(call: &mut Call) -> Outcome<Value> {
    with_units(call, |units, call| units.character(call.integer(0)?).map(Value::Char))
}

fn join(call: &mut Call, separator: &str, first: usize) -> Outcome<Value> {
    let items = match call.arguments[first..].to_vec().as_slice() {
        [only] if !matches!(only, Value::Text(_)) && call.runtime.is_sequence(only) => call.runtime.items(only)?,
        [Value::List(list), Value::Int(_), Value::Int(_)] if first == 1 => {
            let (start, length) = (call.size(2)?, call.size(3)?);
            list.items.borrow().get(start..start + length).ok_or_else(|| out_of_range(call.name))?.to_vec()
        }
        all => all.to_vec(),
    };
    let mut joined = String::new();
    for (position, item) in items.iter().enumerate() {
        let text = call.runtime.text(item)?;
        call.runtime.spend(1, separator.len() + text.len())?;
        joined.extend([if position == 0 { "" } else { separator }, &text]);
    }
    Ok(joined.into())
}

/// From a `StringComparison`, or from the older flag `ignoreCase` at that position.
fn comparison(call: &Call, position: usize) -> Outcome<Comparison> {
    Comparison::of(call).map_or_else(|| Ok(Comparison { is_ordinal: false, ignores_case: call.flag(position)? }), Ok)
}

fn order(left: Option<Rc<str>>, right: Option<Rc<str>>, comparison: Comparison) -> Value {
    let (Some(left), Some(right)) = (&left, &right) else { return Value::Int(left.is_some().cmp(&right.is_some()) as i32) };
    if !comparison.is_ordinal {
        return Value::Int(comparison.order(left, right) as i32);
    }
    // An ordinal comparison gives the distance between the first units that differ.
    let (left, right) = (comparison.key(left), comparison.key(right));
    let differing = left.encode_utf16().zip(right.encode_utf16()).find(|(left, right)| left != right);
    let lengths = || Units::of(&left).length() as i32 - Units::of(&right).length() as i32;
    Value::Int(differing.map_or_else(lengths, |(left, right)| i32::from(left) - i32::from(right)))
}

fn compare(call: &mut Call) -> Outcome<Value> {
    let has_ranges = whole(&call.argument(1)?).is_some();
    compare_by(call, comparison(call, if has_ranges { 5 } else { 2 })?)
}

fn compare_ordinal(call: &mut Call) -> Outcome<Value> {
    compare_by(call, Comparison { is_ordinal: true, ignores_case: false })
}

fn compare_by(call: &mut Call, comparison: Comparison) -> Outcome<Value> {
    let part = |position: usize| -> Outcome<Option<Rc<str>>> {
        let (text, start) = (call.text(position)?, call.size(position + 1)?);
        let units = Units::of(&text);
        Ok(Some(text[units.range(start, Some(call.size(4)?.min(units.length().saturating_sub(start))), call.name)?].into()))
    };
    let has_ranges = whole(&call.argument(1)?).is_some();
    let (left, right) = if has_ranges { (part(0)?, part(2)?) } else { (call.text_or_null(0)?, call.text_or_null(1)?) };
    call.runtime.spend(left.as_ref().map_or(0, |left| left.len() / 16), 0)?;
    Ok(order(left, right, comparison))
}

fn equals(call: &mut Call, left: &Value, right: &Value) -> Outcome<Value> {
    match (left, right, Comparison::of(call)) {
        (Value::Text(left), Value::Text(right), Some(comparison)) => {
            call.runtime.spend((left.len() + right.len()) / 16, 0)?;
            Ok(comparison.order(left, right).is_eq().into())
        }
        _ => call.runtime.equal(left, right).map(Value::Bool),
    }
}

fn test(call: &mut Call, holds: fn(&str, &str) -> bool) -> Outcome<Value> {
    let comparison = comparison(call, 1)?;
    Ok(holds(&comparison.key(&call.string()?), &comparison.key(&call.text(0)?)).into())
}

fn find(call: &mut Call, backwards: bool) -> Outcome<Value> {
    let (comparison, text) = (Comparison::of(call), call.string()?);
    let bounds = call.arguments.len().saturating_sub(1 + usize::from(comparison.is_some()));
    let comparison = comparison.unwrap_or_default();
    let text = comparison.key(&text);
    let units = Units::of(&text);
    let length = (bounds > 1).then(|| call.size(2)).transpose()?;
    let range = if bounds == 0 || (backwards && text.is_empty()) {
        0..text.len()
    } else if backwards {
        let end = if call.size(1)? == units.length() { units.length() } else { call.size(1)? + 1 };
        let start = end.checked_sub(length.unwrap_or(end)).ok_or_else(|| out_of_range(call.name))?;
        units.range(start, Some(end - start), call.name)?
    } else {
        units.range(call.size(1)?, length, call.name)?
    };
    let searched = &text[range.clone()];
    let found = if call.name.to_ascii_lowercase().ends_with("any") {
        let wanted: Vec<char> = character_array(call, 0)?.chars().collect();
        call.runtime.spend(searched.len() * wanted.len() / 256, 0)?;
        if backwards { searched.rfind(&*wanted) } else { searched.find(&*wanted) }
    } else {
        let wanted = call.text(0)?;
        if backwards { searched.rfind(&*comparison.key(&wanted)) } else { searched.find(&*comparison.key(&wanted)) }
    };
    Ok(found.map_or(Value::Int(-1), |byte| count(units.position(range.start + byte))))
}

fn cut(call: &mut Call, keep: fn(&str, std::ops::Range<usize>) -> String) -> Outcome<Value> {
    let Value::Text(text) = call.this.clone() else { return Err(call.no_overload()) };
    let (units, length) = (Units::shared(&text), (call.arguments.len() > 1).then(|| call.size(1)).transpose()?);
    call.runtime.spend(units.cost(), 0)?;
    call.made(keep(&text, units.range(call.size(0)?, length, call.name)?))
}

fn insert(call: &mut Call) -> Outcome<Value> {
    let text = call.string()?;
    let (before, after) = text.split_at(Units::of(&text).byte(call.size(0)?, call.name)?);
    call.made([before, &call.text(1)?, after].concat())
}

pub(super) fn replace(call: &mut Call, text: &str) -> Outcome<String> {
    let (old, new, comparison) = (call.text(0)?, call.text_or_null(1)?.unwrap_or_default(), comparison(call, 2)?);
    if old.is_empty() {
        return Err(bad_argument("String cannot be of zero length."));
    }
    let (searched, old) = (comparison.key(text), comparison.key(&old));
    if comparison.ignores_case && text.chars().any(|character| upper(character).len_utf8() != character.len_utf8()) {
        return Err(call.no_overload());
    }
    call.runtime.spend(0, text.len())?;
    let (mut replaced, mut done) = (String::with_capacity(text.len()), 0);
    for (start, _) in searched.match_indices(&*old) {
        call.runtime.spend(0, new.len())?;
        replaced.extend([&text[done..start], &new]);
        done = start + old.len();
    }
    Ok(replaced + &text[done..])
}

fn split(call: &mut Call) -> Outcome<Value> {
    let (text, options) = (call.string()?, call.option("StringSplitOptions").unwrap_or(0));
    let (mut separators, mut most) = (Vec::new(), usize::MAX);
    for (position, argument) in call.arguments.iter().enumerate() {
        match argument {
            Value::List(list) => separators.extend(list.items.borrow().iter().map(super::plain_text)),
            Value::Char(_) | Value::Text(_) => separators.push(call.text(position)?),
            Value::Int(_) => most = call.size(position)?,
            Value::Null | Value::Enum(..) => {}
            _ => return Err(call.no_overload()),
        }
    }
    call.runtime.spend(text.len() * separators.len() / 16, text.len())?;
    let separator_at = |rest: &str| match separators.as_slice() {
        [] => rest.chars().next().filter(|first| first.is_whitespace()).map(char::len_utf8),
        all => all.iter().find(|separator| !separator.is_empty() && rest.starts_with(&***separator)).map(|found| found.len()),
    };
    let (mut parts, mut rest) = (Vec::new(), Some(&*text).filter(|_| most > 0));
    while let Some(left) = rest {
        let next = left.char_indices().find_map(|(start, _)| Some((start, separator_at(&left[start..])?)));
        let tidy = |end: usize| if options & 2 == 0 { &left[..end] } else { left[..end].trim() };
        let is_dropped = |end: usize| options & 1 != 0 && tidy(end).is_empty();
        let next = next.filter(|&(end, _)| parts.len() + 1 < most || (most > 1 && is_dropped(end)));
        let end = next.map_or(left.len(), |(end, _)| end);
        if !is_dropped(end) {
            call.runtime.spend(1, size_of::<Value>())?;
            parts.push(tidy(end).into());
        }
        rest = next.map(|(end, length)| &left[end + length..]);
    }
    Ok(Value::array(parts))
}

fn trim(call: &mut Call, trimmed: for<'t> fn(&'t str, &dyn Fn(char) -> bool) -> &'t str) -> Outcome<Value> {
    let text = call.string()?;
    let dropped = if let [Value::Null] = call.arguments { String::new() } else { characters(call, &call.rest(0))? };
    let kept = trimmed(&text, &|next| if dropped.is_empty() { next.is_whitespace() } else { dropped.contains(next) });
    if kept.len() == text.len() { Ok(call.this.clone()) } else { call.made(kept) }
}

fn pad(call: &mut Call, padded: fn(&str, String) -> String) -> Outcome<Value> {
    let (text, filler) = (call.string()?, if call.arguments.len() > 1 { call.character(1)? } else { ' ' });
    let padding = repeated(call, &filler.to_string(), call.size(0)?.saturating_sub(Units::of(&text).length()))?;
    call.made(padded(&text, padding))
}

fn recase(call: &mut Call, change: fn(char) -> char) -> Outcome<Value> {
    let changed: String = call.string()?.chars().map(change).collect();
    call.made(changed)
}

fn to_characters(call: &mut Call) -> Outcome<Value> {
    let (text, length) = (call.string()?, (!call.arguments.is_empty()).then(|| call.size(1)).transpose()?);
    let part = &text[Units::of(&text).range(call.size_or(0, 0)?, length, call.name)?];
    call.runtime.spend(part.len(), part.len() * size_of::<Value>())?;
    let single = |next: char| if next.len_utf16() == 1 { Ok(Value::Char(next)) } else { Err(half_a_pair()) };
    part.chars().map(single).collect::<Outcome<_>>().map(Value::array)
}

fn normalize(call: &mut Call) -> Outcome<Value> {
    let text = call.string()?;
    let normal: String = match call.size_or(0, 1)? {
        1 => text.nfc().collect(),
        2 => text.nfd().collect(),
        5 => text.nfkc().collect(),
        _ => text.nfkd().collect(),
    };
    call.made(normal)
}
