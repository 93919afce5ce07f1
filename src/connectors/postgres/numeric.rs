//! The binary form of `numeric`: a count, a weight, a sign and a scale, then groups of four decimal digits.

use std::fmt::Write;

use crate::types::number;

const NEGATIVE: u16 = 0x4000;
const SPECIALS: [(u16, &str); 3] = [(0xc000, "NaN"), (0xd000, "Infinity"), (0xf000, "-Infinity")];

/// Appends a field, with its length. `weight` is the power of 10,000 that the first group stands for.
#[inline]
fn push(groups: &[u16], weight: isize, sign: u16, scale: u16, out: &mut Vec<u8>) {
    let head = (groups.len() as u64) << 48 | u64::from(weight as u16) << 32 | u64::from(sign) << 16 | u64::from(scale);
    out.extend_from_slice(&(8 + 2 * groups.len() as u32).to_be_bytes());
    out.extend_from_slice(&head.to_be_bytes());
    groups.iter().for_each(|group| out.extend_from_slice(&group.to_be_bytes()));
}

#[inline]
pub fn push_decimal(digits: i128, scale: u8, out: &mut Vec<u8>) {
    // Dividing 64 bits is many times faster than 128.
    let take = |rest: &mut u128, unit: u64| match u64::try_from(*rest) {
        Ok(small) => {
            *rest = (small / unit).into();
            (small % unit) as u16
        }
        Err(_) => (std::mem::replace(rest, *rest / u128::from(unit)) % u128::from(unit)) as u16,
    };
    let (mut groups, mut first, mut rest) = ([0; 11], 11, digits.unsigned_abs());
    if !scale.is_multiple_of(4) {
        let unit = number::power(scale % 4) as u16;
        first -= 1;
        groups[first] = take(&mut rest, unit.into()) * (10_000 / unit);
    }
    while rest > 0 {
        first -= 1;
        groups[first] = take(&mut rest, 10_000);
    }
    let groups = &groups[first..];
    let weight = groups.len() as isize - 1 - isize::from(scale.div_ceil(4));
    push(groups, weight, if digits < 0 { NEGATIVE } else { 0 }, scale.into(), out);
}

/// `text` is a value of `DataType::Numeric`.
pub fn push_text(text: &str, out: &mut Vec<u8>) {
    if let Some(&(sign, _)) = SPECIALS.iter().find(|special| special.1 == text) {
        return push(&[], 0, sign, 0, out);
    }
    let unsigned = text.trim_start_matches('-');
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let value = |digits: &[u8]| digits.iter().fold(0, |sum, digit| sum * 10 + u16::from(digit & 15));
    let after = fraction.as_bytes().chunks(4).map(|digits| value(digits) * 10u16.pow(4 - digits.len() as u32));
    let groups: Vec<u16> = whole.as_bytes().rchunks(4).rev().map(value).chain(after).collect();
    let sign = if text.starts_with('-') { NEGATIVE } else { 0 };
    push(&groups, whole.len().div_ceil(4) as isize - 1, sign, fraction.len() as u16, out);
}

pub struct Numeric<'a> {
    groups: &'a [[u8; 2]],
    weight: i32,
    sign: u16,
    scale: usize,
}

impl<'a> Numeric<'a> {
    #[inline]
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let ([_, weight, sign, scale, groups @ ..], []) = bytes.as_chunks() else { return None };
        let (weight, scale) = (i16::from_be_bytes(*weight).into(), u16::from_be_bytes(*scale).into());
        Some(Self { groups, weight, sign: u16::from_be_bytes(*sign), scale })
    }

    /// The digits at a scale, for a finite number of the usual length that has no more.
    #[inline]
    pub fn digits(&self, scale: u8) -> Option<i128> {
        if self.sign > NEGATIVE || self.groups.len() > 9 {
            return None;
        }
        let Some((last, others)) = self.groups.split_last() else { return Some(0) };
        let high = others.iter().fold(0, |sum, group| sum * 10_000 + i128::from(u16::from_be_bytes(*group)));
        let last = u16::from_be_bytes(*last);
        let magnitude = match 4 * (self.weight - others.len() as i32) + i32::from(scale) {
            zeros @ 0..=38 => (high * 10_000 + i128::from(last)).checked_mul(number::power(zeros as u8))?,
            spare @ -3..0 => {
                let unit = number::power(-spare as u8) as u16;
                last.is_multiple_of(unit).then(|| high * i128::from(10_000 / unit) + i128::from(last / unit))?
            }
            _ => return None,
        };
        Some(if self.sign == NEGATIVE { -magnitude } else { magnitude })
    }

    /// As the server would print it.
    pub fn text(&self) -> String {
        if let Some((_, name)) = SPECIALS.iter().find(|special| special.0 == self.sign) {
            return name.to_string();
        }
        let group = |weight: i32| {
            let position = usize::try_from(self.weight - weight).ok();
            position.and_then(|position| self.groups.get(position)).map_or(0, |group| u16::from_be_bytes(*group))
        };
        let top = self.weight.max(0);
        let mut text = format!("{}{}", if self.sign == NEGATIVE { "-" } else { "" }, group(top));
        for weight in (-(self.scale.div_ceil(4) as i32)..top).rev() {
            let _ = write!(text, "{}{:04}", if weight == -1 { "." } else { "" }, group(weight));
        }
        text.truncate(text.len() - (self.scale.next_multiple_of(4) - self.scale));
        text
    }
}
