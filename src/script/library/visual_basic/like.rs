//! VB's `Like`, which the interpreter calls here.

use std::ops::RangeInclusive;

use crate::script::class::static_method;
use crate::script::library::arguments::bad_argument;
use crate::script::{Call, Class, Outcome, Value};

pub static LIKE_OPERATOR: Class =
    Class { name: "LikeOperator", also: &[], base: None, members: &[static_method("LikeString", like)] };

enum Part {
    /// `*`.
    Any,
    /// One character, which is in these ranges, or with `false` is not.
    One(Vec<RangeInclusive<char>>, bool),
}

/// `None` if a `[` is not closed or a range runs backwards.
fn parts(pattern: &str) -> Option<Vec<Part>> {
    let (mut parts, mut rest) = (Vec::new(), pattern.chars());
    while let Some(next) = rest.next() {
        parts.push(match next {
            '*' => Part::Any,
            '?' => Part::One(Vec::new(), false),
            '#' => Part::One(vec!['0'..='9'], true),
            '[' => {
                let (list, after) = rest.as_str().split_once(']')?;
                rest = after.chars();
                match list.strip_prefix('!').filter(|excluded| !excluded.is_empty()) {
                    Some(excluded) => Part::One(ranges(excluded)?, false),
                    None if list.is_empty() => continue,
                    None => Part::One(ranges(list)?, true),
                }
            }
            plain => Part::One(vec![plain..=plain], true),
        });
    }
    Some(parts)
}

fn ranges(list: &str) -> Option<Vec<RangeInclusive<char>>> {
    let (mut ranges, mut rest) = (Vec::new(), list.chars());
    while let Some(first) = rest.next() {
        let is_range = rest.as_str().len() > 1 && rest.as_str().starts_with('-');
        let last = if is_range { rest.nth(1)? } else { first };
        ranges.push((first <= last).then_some(first..=last)?);
    }
    Some(ranges)
}

fn like(call: &mut Call) -> Outcome<Value> {
    let (text, pattern) = (call.as_text(0)?, call.as_text(1)?);
    call.runtime.spend(text.len().saturating_mul(pattern.len()) / 64, 0)?;
    let parts = parts(&pattern).ok_or_else(|| bad_argument(format!("`{pattern}` is no pattern of `Like`")))?;
    // After a mismatch, only the last `*` needs to take one character more.
    let (mut rest, mut at, mut retry) = (text.chars(), 0, None);
    loop {
        if let Some(Part::Any) = parts.get(at) {
            at += 1;
            retry = Some((at, rest.clone()));
            continue;
        }
        match (parts.get(at), rest.next(), &mut retry) {
            (None, None, _) => return Ok(true.into()),
            (Some(Part::One(ranges, wanted)), Some(next), _) if ranges.iter().any(|range| range.contains(&next)) == *wanted => {
                at += 1
            }
            (_, Some(_), Some((after_any, from))) => {
                from.next();
                (at, rest) = (*after_any, from.clone());
            }
            _ => return Ok(false.into()),
        }
    }
}
