//! The standard and custom formats of numbers.

use super::arguments::whole;
use super::culture::Culture;
use super::format::invalid_format;
use crate::script::{Outcome, Value, Width};

/// The number 0.`digits` times ten to the power of `point`. Zero has no digits, and no digits end in a zero.
#[derive(Clone)]
struct Digits {
    is_negative: bool,
    digits: Vec<u8>,
    point: i32,
}

impl Digits {
    fn new(is_negative: bool, digits: &str, point: i32) -> Self {
        let all = Self { is_negative, digits: digits.into(), point };
        all.rounded(digits.len() as i32)
    }

    fn of_integer(number: i128, scale: u32) -> Self {
        let digits = number.unsigned_abs().to_string();
        Self::new(number < 0, &digits, digits.len() as i32 - scale as i32)
    }

    fn of_float(number: f64, significant: usize) -> Self {
        let text = format!("{:.*e}", significant - 1, number.abs());
        let (digits, exponent) = text.split_once('e').unwrap_or_default();
        Self::new(number < 0.0, &digits.replace('.', ""), exponent.parse().unwrap_or(0) + 1)
    }

    /// To so many significant digits, with halves away from zero.
    fn rounded(mut self, kept: i32) -> Self {
        let goes_up = self.at(kept) >= '5';
        self.digits.truncate(kept.max(0) as usize);
        while self.digits.pop_if(|last| *last == if goes_up { b'9' } else { b'0' }).is_some() {}
        match self.digits.last_mut() {
            Some(last) => *last += u8::from(goes_up),
            None if goes_up => (self.digits, self.point) = (vec![b'1'], self.point + 1),
            None => (self.is_negative, self.point) = (false, 0),
        }
        self
    }

    fn to_places(&self, places: usize) -> Self {
        self.clone().rounded(self.point + places as i32)
    }

    fn shifted(mut self, places: i32) -> Self {
        self.point += if self.digits.is_empty() { 0 } else { places };
        self
    }

    fn at(&self, position: i32) -> char {
        usize::try_from(position).ok().and_then(|position| self.digits.get(position)).map_or('0', |&digit| digit.into())
    }

    fn sign(&self) -> &'static str {
        if self.is_negative { "-" } else { "" }
    }

    fn places(&self) -> usize {
        (self.digits.len() as i32 - self.point).max(0) as usize
    }

    /// Without a sign.
    fn fixed(&self, places: usize, is_grouped: bool) -> String {
        let mut out = String::new();
        for power in (-(places as i32)..self.point.max(1)).rev() {
            out.extend((power == -1).then_some('.'));
            out.push(self.at(self.point - 1 - power));
            out.extend((is_grouped && power > 0 && power % 3 == 0).then_some(','));
        }
        out
    }

    fn scientific(&self, places: usize, letter: char, exponent_width: usize) -> String {
        let exponent = if self.digits.is_empty() { 0 } else { self.point - 1 };
        let mantissa = self.clone().shifted(-exponent).fixed(places, false);
        format!("{}{mantissa}{letter}{exponent:+0width$}", self.sign(), width = exponent_width + 1)
    }

    fn general(self, precision: usize, letter: char) -> String {
        let number = self.rounded(precision as i32);
        if number.point > precision as i32 || number.point < -3 {
            return number.scientific(number.digits.len() - 1, letter, 2);
        }
        number.sign().to_owned() + &number.fixed(number.places(), false)
    }
}

/// `None` if the value is no number.
pub fn number(value: &Value, format: &str, culture: Culture) -> Option<Outcome<String>> {
    let standard = match format.as_bytes() {
        [] => Some(('G', None)),
        [letter, rest @ ..] if letter.is_ascii_alphabetic() && rest.len() < 3 && rest.iter().all(u8::is_ascii_digit) => {
            Some((char::from(*letter), format[1..].parse::<usize>().ok()))
        }
        _ => None,
    };
    let (digits, natural) = match *value {
        Value::Double(number) if !number.is_finite() => return Some(Ok(number.to_string().replace("inf", "Infinity"))),
        Value::Single(number) if !number.is_finite() => return Some(Ok(number.to_string().replace("inf", "Infinity"))),
        Value::Double(number) => float(number, standard, (15, 17), |text| text.parse() == Ok(number)),
        Value::Single(number) => float(number.into(), standard, (7, 9), |text| text.parse() == Ok(number)),
        Value::Decimal(number) => (Digits::of_integer(number.mantissa(), number.scale()), 29),
        _ => (Digits::of_integer(whole(value)?, 0), 20),
    };
    let Some((letter, precision)) = standard else { return Some(Ok(custom(digits, format))) };
    let exponent = if letter.is_lowercase() { 'e' } else { 'E' };
    let places = precision.unwrap_or(2);
    let signed = |number: Digits, is_grouped| number.sign().to_owned() + &number.fixed(places, is_grouped);
    Some(Ok(match (letter.to_ascii_uppercase(), value, whole(value)) {
        ('G', Value::Decimal(number), _) if precision.unwrap_or(0) == 0 => {
            digits.sign().to_owned() + &digits.fixed(number.scale() as usize, false)
        }
        ('G', ..) => digits.general(precision.filter(|&precision| precision > 0).unwrap_or(natural), exponent),
        ('R', Value::Double(_) | Value::Single(_), _) => digits.general(natural, 'E'),
        ('F', ..) => signed(digits.to_places(places), false),
        ('N', ..) => signed(digits.to_places(places), true),
        ('P', ..) => signed(digits.shifted(2).to_places(places), true) + culture.pick("%", " %"),
        ('C', ..) => {
            let amount = digits.to_places(places);
            let text = culture.pick("$", "¤").to_owned() + &amount.fixed(places, true);
            if amount.is_negative { format!("({text})") } else { text }
        }
        ('E', ..) => digits.rounded(precision.unwrap_or(6) as i32 + 1).scientific(precision.unwrap_or(6), exponent, 3),
        ('D', _, Some(number)) => format!("{}{:02$}", digits.sign(), number.unsigned_abs(), precision.unwrap_or(0)),
        ('X', _, Some(_)) if letter == 'x' => format!("{:01$x}", bits(value)?, precision.unwrap_or(0)),
        ('X', _, Some(_)) => format!("{:01$X}", bits(value)?, precision.unwrap_or(0)),
        _ => return Some(Err(invalid_format(format))),
    }))
}

/// An integer's two's complement, in its own width.
pub fn bits(value: &Value) -> Option<u64> {
    whole(value).map(|number| match value {
        Value::Int(_) => (number as u32).into(),
        Value::Integer(Width::Int16, _) => (number as u16).into(),
        Value::Integer(Width::SByte, _) => (number as u8).into(),
        _ => number as u64,
    })
}

/// .NET Framework starts from the digits that the type is sure of, unless the format asks for more.
fn float(
    number: f64,
    standard: Option<(char, Option<usize>)>,
    (sure, all): (usize, usize),
    reads_back: impl Fn(&str) -> bool,
) -> (Digits, usize) {
    let needs_all = match standard {
        Some(('R' | 'r', _)) => !reads_back(&format!("{number:.*e}", sure - 1)),
        Some(('G' | 'g', Some(precision))) => precision > sure,
        Some(('E' | 'e', Some(precision))) => precision >= sure,
        _ => false,
    };
    let significant = if needs_all { all } else { sure };
    (Digits::of_float(number, significant), significant)
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Zero,
    Digit,
    Point,
    Comma,
    Exponent { letter: char, has_plus: bool, width: usize },
    Literal(char),
}

/// One of the parts between semicolons.
#[derive(Default)]
struct Section {
    marks: Vec<Mark>,
    /// The power of ten that its percent signs multiply by.
    shift: i32,
}

fn sections(format: &str) -> Vec<Section> {
    let (mut done, mut section, mut rest) = (Vec::new(), Section::default(), format.chars());
    while let Some(next) = rest.next() {
        let unsigned = rest.as_str().strip_prefix(['+', '-']).unwrap_or(rest.as_str());
        match next {
            ';' => done.push(std::mem::take(&mut section)),
            '0' => section.marks.push(Mark::Zero),
            '#' => section.marks.push(Mark::Digit),
            '.' => section.marks.push(Mark::Point),
            ',' => section.marks.push(Mark::Comma),
            '\\' => section.marks.extend(rest.next().map(Mark::Literal)),
            '\'' | '"' => section.marks.extend(rest.by_ref().take_while(|&inner| inner != next).map(Mark::Literal)),
            'E' | 'e' if unsigned.starts_with('0') => {
                let after = unsigned.trim_start_matches('0');
                let width = (unsigned.len() - after.len()).min(10);
                section.marks.push(Mark::Exponent { letter: next, has_plus: rest.as_str().starts_with('+'), width });
                rest = after.chars();
            }
            _ => {
                section.shift = section.shift.saturating_add(2 * i32::from(next == '%') + 3 * i32::from(next == '‰'));
                section.marks.push(Mark::Literal(next));
            }
        }
    }
    done.push(section);
    done
}

fn custom(number: Digits, format: &str) -> String {
    let sections = sections(format);
    let own = |position: usize| sections.get(position).filter(|section| !section.marks.is_empty());
    let negative = own(1).filter(|_| number.is_negative);
    let number = Digits { is_negative: number.is_negative && negative.is_none(), ..number };
    match negative.unwrap_or(&sections[0]).write(number) {
        (text, false) => text,
        (_, true) => own(2).unwrap_or(&sections[0]).write(Digits::of_integer(0, 0)).0,
    }
}

impl Section {
    /// The text, and whether the number came to zero.
    fn write(&self, number: Digits) -> (String, bool) {
        let is_place = |mark: &&Mark| matches!(mark, Mark::Zero | Mark::Digit);
        let (before, after) =
            self.marks.split_at(self.marks.iter().position(|mark| *mark == Mark::Point).unwrap_or(self.marks.len()));
        let (whole_places, places) = (before.iter().filter(is_place).count() as i32, after.iter().filter(is_place).count());
        let least_whole = before.iter().filter(is_place).skip_while(|mark| **mark == Mark::Digit).count() as i32;
        let least_places = after.iter().filter(is_place).rev().skip_while(|mark| **mark == Mark::Digit).count();
        // A comma between places groups the digits, and one after them divides by a thousand.
        let commas = before.iter().skip_while(|mark| !is_place(mark)).filter(|mark| **mark == Mark::Comma).count();
        let trailing =
            before.iter().rev().take_while(|mark| !is_place(mark)).filter(|mark| **mark == Mark::Comma).count().min(commas);
        let mut number = number.shifted(self.shift - 3 * trailing as i32);
        let mut exponent = 0;
        if self.marks.iter().any(|mark| matches!(mark, Mark::Exponent { .. })) && !number.digits.is_empty() {
            number = number.rounded(whole_places + places as i32);
            exponent = number.point - whole_places;
            number = number.shifted(-exponent);
        }
        let number = number.to_places(places);
        let (shown_whole, shown_places) = (number.point.max(least_whole), number.places().max(least_places) as i32);
        let mut out = number.sign().to_owned();
        // The powers of ten of the next digit to write, and of the next place in the format.
        let (mut unwritten, mut place, mut has_point) = (shown_whole.max(0) - 1, whole_places - 1, false);
        let mut write_down_to = |last: i32, out: &mut String| {
            while unwritten >= last.max(-shown_places) {
                out.push(number.at(number.point - 1 - unwritten));
                out.extend((commas > trailing && unwritten > 0 && unwritten % 3 == 0).then_some(','));
                unwritten -= 1;
            }
        };
        for mark in &self.marks {
            match *mark {
                Mark::Zero | Mark::Digit => {
                    write_down_to(place, &mut out);
                    place -= 1;
                }
                Mark::Point if !has_point => {
                    write_down_to(0, &mut out);
                    out.extend((shown_places > 0).then_some('.'));
                    has_point = true;
                }
                Mark::Exponent { letter, has_plus, width } => {
                    let sign = if exponent < 0 { "-" } else { &"+"[..usize::from(has_plus)] };
                    out += &format!("{letter}{sign}{:0width$}", exponent.unsigned_abs());
                }
                Mark::Literal(character) => out.push(character),
                Mark::Point | Mark::Comma => {}
            }
        }
        (out, number.digits.is_empty())
    }
}
