//! `Guid` and `Random`, which are seeded in a template.

use std::cell::RefCell;

use super::arguments::{bad_format, out_of_range, tried};
use super::numbers::FORMATTABLE;
use crate::script::class::{method, new, static_get, static_method};
use crate::script::{Call, Class, Object, Outcome, Stop, Value};

pub const CLASSES: &[&Class] = &[&GUID, &RANDOM];

pub static GUID: Class = Class {
    name: "Guid",
    also: &[],
    base: Some(&FORMATTABLE),
    members: &[
        new(|call| if call.arguments.is_empty() { Ok(Value::Guid(0)) } else { parse(call) }),
        static_get("Empty", |_| Ok(Value::Guid(0))),
        // The fixed bits are those of version 4.
        static_method("NewGuid", |call| Ok(Value::Guid(draw(call)? & !(0xf << 76 | 0x3 << 62) | 0x4 << 76 | 0x2 << 62))),
        static_method("Parse", parse),
        static_method("TryParse", |call| tried(call, parse, Value::Guid(0))),
    ],
};

pub fn draw(call: &mut Call) -> Outcome<u128> {
    if call.runtime.host().is_template() {
        return Ok(xxhash_rust::xxh3::xxh3_128(&call.runtime.count_draw().to_le_bytes()));
    }
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| Stop::exception("SystemException", error.to_string()))?;
    Ok(u128::from_le_bytes(bytes))
}

fn parse(call: &mut Call) -> Outcome<Value> {
    let text = call.text(0)?;
    let within = |open: char, close: char| text.trim().strip_prefix(open)?.strip_suffix(close).filter(|inner| inner.len() == 36);
    let inner = within('{', '}').or(within('(', ')')).unwrap_or(text.trim());
    let groups: Vec<&str> = inner.splitn(6, '-').collect();
    let lengths: Vec<usize> = groups.iter().map(|group| group.len()).collect();
    let is_valid = matches!(lengths[..], [32] | [8, 4, 4, 4, 12]) && !inner.starts_with('+');
    let bits = u128::from_str_radix(&groups.concat(), 16).ok().filter(|_| is_valid);
    bits.map(Value::Guid).ok_or_else(|| bad_format(format!("`{text}` is not a Guid.")))
}

/// Knuth's subtractive generator, with .NET's constants: the same seed gives the same numbers as there.
struct Random(RefCell<([i32; 55], usize)>);

impl Object for Random {
    fn class(&self) -> &'static Class {
        &RANDOM
    }
}

fn difference(left: i32, right: i32) -> i32 {
    let difference = left.wrapping_sub(right);
    if difference < 0 { difference.wrapping_add(i32::MAX) } else { difference }
}

impl Random {
    fn seeded(seed: i32) -> Self {
        let (mut state, mut older, mut newer) = ([0; 55], 161_803_398 - seed.saturating_abs(), 1);
        state[54] = older;
        for step in 1..55 {
            state[21 * step % 55 - 1] = newer;
            (older, newer) = (newer, difference(older, newer));
        }
        for position in (0..55).cycle().take(4 * 55) {
            state[position] = difference(state[position], state[(position + 31) % 55]);
        }
        Self(RefCell::new((state, 0)))
    }

    fn next(&self) -> i32 {
        let (state, position) = &mut *self.0.borrow_mut();
        let number = difference(state[*position], state[(*position + 21) % 55]).min(i32::MAX - 1);
        (state[*position], *position) = (number, (*position + 1) % 55);
        number
    }

    fn fraction(&self) -> f64 {
        f64::from(self.next()) * (1.0 / f64::from(i32::MAX))
    }
}

static RANDOM: Class = Class {
    name: "Random",
    also: &[],
    base: None,
    members: &[
        new(|call| {
            Ok(Value::object(Random::seeded(if call.arguments.is_empty() {
                draw(call)? as i32
            } else {
                call.integer(0)? as i32
            })))
        }),
        method("NextDouble", |call| Ok(Value::Double(call.this::<Random>()?.fraction()))),
        method("Next", |call| {
            let (random, given) = (call.this::<Random>()?, call.arguments.len());
            if given == 0 {
                return Ok(random.next().into());
            }
            let least = if given == 1 { 0 } else { call.integer(0)? };
            match call.integer(given - 1)?.saturating_sub(least) {
                ..0 => Err(out_of_range(call.name)),
                size if size > i32::MAX.into() => Err(call.no_overload()),
                size => Ok(Value::Int(((random.fraction() * size as f64) as i64 + least) as i32)),
            }
        }),
    ],
};
