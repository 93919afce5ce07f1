//! Reads numbers as people write them, and writes them plainly.

use std::borrow::Cow;

use super::{Locale, Mismatch, Value};

const POWERS: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < 39 {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// Ten to the power of `exponent`, which is at most 38.
#[inline]
pub fn power(exponent: u8) -> i128 {
    POWERS[usize::from(exponent)]
}

/// The same number with another scale, if no digit is lost.
#[inline(always)]
pub fn rescale(digits: i128, from: u8, to: u8) -> Result<i128, Mismatch> {
    match to.checked_sub(from) {
        Some(0) => Ok(digits),
        Some(more) => digits.checked_mul(power(more)).ok_or(Mismatch::Range),
        None if digits % power(from - to) == 0 => Ok(digits / power(from - to)),
        None => Err(Mismatch::Precision),
    }
}

pub fn push_decimal(digits: i128, scale: u8, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let (text, scale) = (buffer.format(digits.unsigned_abs()).as_bytes(), usize::from(scale));
    let (whole, fraction) = text.split_at(text.len().saturating_sub(scale));
    out.extend((digits < 0).then_some(b'-'));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if scale > 0 {
        out.push(b'.');
        out.resize(out.len() + scale - fraction.len(), b'0');
        out.extend_from_slice(fraction);
    }
}

/// The shortest text that reads back as the same float.
pub fn push_float(float: impl zmij::Float, out: &mut Vec<u8>) {
    let mut buffer = zmij::Buffer::new();
    let text = match buffer.format(float) {
        "inf" => "Infinity",
        "-inf" => "-Infinity",
        text => text.strip_suffix(".0").unwrap_or(text),
    };
    out.extend_from_slice(text.as_bytes());
}

/// The nearest float to a decimal.
#[inline]
pub fn nearest_float(digits: i128, scale: u8) -> f64 {
    // Both operands are exact as floats here, so the division rounds once.
    if digits.unsigned_abs() < 1 << 53 && scale <= 18 {
        return digits as i64 as f64 / power(scale) as i64 as f64;
    }
    format!("{digits}e-{scale}").parse().unwrap_or(f64::NAN)
}

/// A text without its minus sign, and whether it had one.
#[inline(always)]
fn unsigned(text: &str) -> (&[u8], bool) {
    match text.as_bytes() {
        [b'-', rest @ ..] => (rest, true),
        bytes => (bytes, false),
    }
}

#[inline(always)]
fn signed(digits: u64, negative: bool) -> Option<i64> {
    i64::try_from(digits).ok().map(|digits| if negative { -digits } else { digits })
}

/// The value of `[-]ddd`, the commonest form of a whole number.
#[inline(always)]
pub(super) fn read_whole(text: &str) -> Option<i64> {
    let (bytes, negative) = unsigned(text);
    signed(read_digits(bytes)?, negative)
}

/// The digits and scale of `[-]ddd[.ddd]`, if it is short and has the decimal mark that the file is known to use.
#[inline(always)]
pub(super) fn read_simple(text: &str, locale: &Locale) -> Option<(i64, u8)> {
    let (bytes, negative) = unsigned(text);
    let Some(mark) = bytes.iter().rposition(|byte| !byte.is_ascii_digit()) else { return Some((read_whole(text)?, 0)) };
    if locale.decimal != Some(bytes[mark].into()) || bytes.len() > 20 {
        return None;
    }
    let (whole, fraction) = (read_digits(&bytes[..mark])?, read_digits(&bytes[mark + 1..])?);
    let scale = (bytes.len() - mark - 1) as u8;
    Some((signed(whole * power(scale) as u64 + fraction, negative)?, scale))
}

/// The value of 1 to 19 digits. Overlapping loads stand in for a loop, whose length the processor would mispredict.
#[inline(always)]
pub(super) fn read_digits(bytes: &[u8]) -> Option<u64> {
    let length = bytes.len();
    let four = |start: usize| Some(u64::from(u32::from_le_bytes(*bytes[start..].first_chunk()?)) << (8 * start));
    let eight = |start: usize| Some(u64::from_le_bytes(*bytes[start..].first_chunk()?));
    let one = |start: usize| u64::from(bytes[start]) << (8 * start);
    match length {
        1..=3 => leading(one(0) | one(length / 2) | one(length - 1), length),
        4..=8 => leading(four(0)? | four(length - 4)?, length),
        9..=16 => Some(leading(eight(0)?, length - 8)? * 100_000_000 + eight_digits(eight(length - 8)?)?),
        17..=19 => {
            let high = leading(eight(0)?, length - 16)? * 100_000_000 + eight_digits(eight(length - 16)?)?;
            Some(high * 100_000_000 + eight_digits(eight(length - 8)?)?)
        }
        _ => None,
    }
}

/// The value of the first `count` bytes of a word, 1 to 8 of them.
#[inline(always)]
fn leading(word: u64, count: usize) -> Option<u64> {
    eight_digits(word << (64 - 8 * count) | ZEROS >> 8 >> (8 * count - 8))
}

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// Eight digits at once, by pairs, then fours.
#[inline(always)]
fn eight_digits(word: u64) -> Option<u64> {
    let digits = word.wrapping_sub(ZEROS);
    if (word.wrapping_add(0x4646_4646_4646_4646) | digits) & 0x8080_8080_8080_8080 != 0 {
        return None;
    }
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some((fours & 0xffff) * 10_000 + (fours >> 32))
}

/// Rewrites a number as `[-]ddd[.ddd][e[-]dd]`. One that reads only one way proves the decimal mark for the rest of its file.
pub(super) fn normalize<'a>(text: &'a str, locale: &mut Locale) -> Result<Cow<'a, str>, Mismatch> {
    let text = text.trim();
    let minus = text
        .strip_prefix(['-', '\u{2212}'])
        .or_else(|| text.strip_suffix('-'))
        .or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    let unsigned = minus.or_else(|| text.strip_prefix('+')).unwrap_or(text);
    let (mantissa, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    if !exponent.is_empty() && exponent[1..].parse::<i32>().is_err() {
        return Err(Mismatch::Invalid);
    }
    // Nobody groups the digits before an exponent.
    let with = |mark| split(mantissa, mark).filter(|(whole, _)| exponent.is_empty() || !whole.contains(['.', ',']));
    let (whole, fraction) = match (with('.'), with(','), locale.decimal) {
        (None, None, _) => return Err(Mismatch::Invalid),
        (Some(parts), _, Some('.')) | (_, Some(parts), Some(',')) => parts,
        (_, _, Some(mark)) => return Err(Mismatch::OtherDecimal(mark)),
        (Some(point), Some(comma), None) if point == comma => point,
        (Some(_), Some(_), None) => return Err(Mismatch::UnknownDecimal),
        (Some(parts), None, None) => {
            locale.decimal = Some('.');
            parts
        }
        (None, Some(parts), None) => {
            locale.decimal = Some(',');
            parts
        }
    };
    let is_plain = !text.ends_with(['-', ')']) && text.bytes().all(|byte| byte.is_ascii_digit() || b"-+.eE".contains(&byte));
    if is_plain && !whole.contains('.') {
        return Ok(text.into());
    }
    let whole: String = whole.chars().filter(char::is_ascii_digit).collect();
    let (sign, point) = (if minus.is_some() { "-" } else { "" }, if fraction.is_empty() { "" } else { "." });
    Ok(format!("{sign}{whole}{point}{fraction}{exponent}").into())
}

/// The whole and fraction parts, if the text is a number with this decimal mark.
fn split(text: &str, mark: char) -> Option<(&str, &str)> {
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let well_grouped = match whole.chars().find(|c| !c.is_ascii_digit()) {
        None => !whole.is_empty() || !fraction.is_empty(),
        Some(separator @ ('.' | ',' | ' ' | '\'' | '\u{2019}' | '\u{a0}' | '\u{202f}')) => {
            let groups: Vec<&str> = whole.split(separator).collect();
            let [first, middle @ .., last] = &groups[..] else { return None };
            // Groups of two before the last are the Indian way.
            let even = [2, 3].iter().any(|&size| middle.iter().all(|group| group.len() == size) && first.len() <= size);
            even && !first.is_empty() && !first.starts_with('0') && last.len() == 3 && groups.iter().all(|group| digits(group))
        }
        Some(_) => false,
    };
    (well_grouped && digits(fraction)).then_some((whole, fraction))
}

/// A plain number taken apart: its digits times ten to the power of `exponent`.
struct Plain {
    negative: bool,
    digits: String,
    exponent: i64,
}

impl Plain {
    fn new(text: &str) -> Result<Self, Mismatch> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole.trim_start_matches(['-', '+']), fraction].concat();
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(Mismatch::Invalid);
        }
        let exponent = i64::from(exponent.parse::<i32>().map_err(|_| Mismatch::Range)?) - fraction.len() as i64;
        Ok(Self { negative: text.starts_with('-'), digits: digits.trim_start_matches('0').into(), exponent })
    }
}

/// The digits of a plain number at a scale, if none is lost.
pub fn exact(plain: &str, scale: u8) -> Result<i128, Mismatch> {
    let Plain { negative, digits, exponent } = Plain::new(plain)?;
    let significant = digits.trim_end_matches('0');
    if significant.is_empty() {
        return Ok(0);
    }
    let zeros = exponent + (digits.len() - significant.len()) as i64 + i64::from(scale);
    if zeros < 0 {
        return Err(Mismatch::Precision);
    }
    if zeros + significant.len() as i64 > 38 {
        return Err(Mismatch::Range);
    }
    let magnitude = significant.parse::<i128>().map_err(|_| Mismatch::Range)? * power(zeros as u8);
    Ok(if negative { -magnitude } else { magnitude })
}

/// A plain number without its exponent or leading zeros, within PostgreSQL's limits for `numeric`.
pub fn positional(plain: &str) -> Result<String, Mismatch> {
    let Plain { negative, mut digits, exponent } = Plain::new(plain)?;
    if exponent < -16_383 || exponent + digits.len() as i64 > 131_072 {
        return Err(Mismatch::Range);
    }
    let (sign, scale) = (if negative && !digits.is_empty() { "-" } else { "" }, (-exponent).max(0) as usize);
    if !digits.is_empty() {
        digits.extend(std::iter::repeat_n('0', exponent.max(0) as usize));
    }
    let padded = format!("{}{digits}", "0".repeat((scale + 1).saturating_sub(digits.len())));
    let (whole, fraction) = padded.split_at(padded.len() - scale);
    Ok(if scale == 0 { format!("{sign}{whole}") } else { format!("{sign}{whole}.{fraction}") })
}

/// A positional number without the zeros that end its fraction.
pub fn trim_zeros(text: &str) -> &str {
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }
}

/// A decimal as an `Int`, or else as a `Float` whose shortest text is the same number.
#[inline]
pub fn as_primitive(digits: i128, scale: u8) -> Option<Value<'static>> {
    // Any 15 digits survive a float, and a float of that size is whole only if the decimal is.
    if digits.unsigned_abs() < 10u128.pow(15) {
        let float = nearest_float(digits, scale);
        return Some(if float as i64 as f64 == float { Value::Int(float as i64) } else { Value::Float(float) });
    }
    if let Some(int) = rescale(digits, scale, 0).ok().and_then(|whole| whole.try_into().ok()) {
        return Some(Value::Int(int));
    }
    let float = nearest_float(digits, scale);
    (exact(zmij::Buffer::new().format(float), scale) == Ok(digits)).then_some(Value::Float(float))
}
