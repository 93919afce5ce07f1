//! Reads numbers, characters and strings.

use rust_decimal::Decimal;

use super::lexer::{Kind, Lexer, is_in_word};
use crate::script::parse::Nests;
use crate::script::{Outcome, Stop, Value, Width};

const HALF_A_PAIR: Kind = Kind::Unsupported("half of a surrogate pair");

impl Lexer<'_, '_> {
    pub fn number(&mut self) -> Outcome<Kind> {
        let start = self.at;
        let prefixes = [("0x", 16), ("0X", 16), ("0b", 2), ("0B", 2)];
        let radix = prefixes.into_iter().find(|prefix| self.eat(prefix.0)).map_or(10, |prefix| prefix.1);
        let (first, is_digit) = (self.at, |c: char| c.is_digit(radix) || c == '_');
        let whole_digits = self.take_while(is_digit).len();
        if radix == 10 {
            if let [b'.', b'0'..=b'9', ..] = self.rest().as_bytes() {
                self.at += 1;
                self.take_while(is_digit);
            }
            if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = self.rest().as_bytes() {
                self.at += 2;
                self.take_while(is_digit);
            }
        }
        let (is_whole, digits) = (self.at == first + whole_digits, self.since(first).replace('_', ""));
        let value = match &*self.take_while(is_in_word).to_ascii_lowercase() {
            suffix @ ("" | "u" | "l" | "ul" | "lu") if is_whole => {
                u64::from_str_radix(&digits, radix).ok().map(|n| integer(n, suffix))
            }
            "" | "d" if radix == 10 => digits.parse().ok().filter(|n: &f64| n.is_finite()).map(Value::Double),
            "f" if radix == 10 => digits.parse().ok().filter(|n: &f32| n.is_finite()).map(Value::Single),
            "m" if radix == 10 && digits.contains(['e', 'E']) => Decimal::from_scientific(&digits).ok().map(Value::Decimal),
            "m" if radix == 10 => digits.parse().ok().map(Value::Decimal),
            _ => return Err(self.error(start, "this is not a number")),
        };
        value.map(Kind::Literal).ok_or_else(|| self.error(start, "this number is outside the range of its type"))
    }

    pub fn character(&mut self) -> Outcome<Kind> {
        let (start, mut units) = (self.at, Vec::new());
        self.at += 1;
        if !self.rest().starts_with('\'') {
            self.unit(start, false, &mut units)?;
        }
        match units[..] {
            [unit] if self.eat("'") => Ok(char::from_u32(unit.into()).map_or(HALF_A_PAIR, |c| Kind::Literal(Value::Char(c)))),
            _ => Err(self.error(start, "single quotes hold one character; a string takes double quotes")),
        }
    }

    pub fn string(&mut self) -> Outcome<()> {
        let start = self.at;
        let prefix = self.take_while(|c| matches!(c, '$' | '@'));
        let (is_verbatim, has_holes) = (prefix.contains('@'), prefix.contains('$'));
        if !is_verbatim && self.rest().starts_with(r#"""""#) {
            let text = self.raw(start)?;
            self.push(
                if has_holes { Kind::Unsupported("an interpolated raw string") } else { Kind::Literal(text.into()) },
                start,
            );
        } else if !matches!(prefix, "" | "@" | "$" | "$@" | "@$") || !self.eat("\"") {
            return Err(self.error(start, "expected a string after this"));
        } else if has_holes {
            self.push(Kind::Interpolated, start);
            self.nested(|lexer| lexer.interpolated(start, is_verbatim))?;
        } else {
            let text = self.text(start, is_verbatim, &['"'])?;
            self.at += 1;
            self.push(text.map_or(HALF_A_PAIR, |text| Kind::Literal(text.into())), start);
        }
        Ok(())
    }

    fn interpolated(&mut self, start: usize, is_verbatim: bool) -> Outcome<()> {
        loop {
            let part = self.at;
            let text = self.text(start, is_verbatim, &['"', '{', '}'])?;
            if self.at > part {
                self.push(text.map_or(HALF_A_PAIR, |text| Kind::Part(text.into())), part);
            }
            let mark = self.at;
            match self.take() {
                Some('{') => self.hole(mark, is_verbatim)?,
                Some('}') => return Err(self.error(mark, "in an interpolated string, `}` is written `}}`")),
                _ => {
                    self.push(Kind::EndOfInterpolated, mark);
                    return Ok(());
                }
            }
        }
    }

    fn hole(&mut self, start: usize, is_verbatim: bool) -> Outcome<()> {
        self.push(Kind::Hole, start);
        let mut depth = 0_usize;
        loop {
            self.skip_space()?;
            match self.rest().as_bytes() {
                [] => return Err(self.error(start, "this `{` is never closed; as text, it is written `{{`")),
                [b':', b':', ..] => {}
                [b'}' | b':', ..] if depth == 0 => break,
                [b'(' | b'[' | b'{', ..] => depth += 1,
                [b')' | b']' | b'}', ..] => depth = depth.saturating_sub(1),
                _ => {}
            }
            self.token()?;
        }
        let (end, mut units) = (self.at, Vec::new());
        let has_format = self.eat(":");
        while !self.eat("}") {
            self.unit(start, is_verbatim, &mut units)?;
        }
        let format = String::from_utf16(&units).map_err(|_| self.error(end, "this format holds half of a surrogate pair"))?;
        self.push(Kind::EndOfHole(has_format.then(|| format.into())), end);
        Ok(())
    }

    /// Reads up to one of `ends` that is not doubled. `None` if the text is not Unicode.
    fn text(&mut self, start: usize, is_verbatim: bool, ends: &[char]) -> Outcome<Option<String>> {
        let mut units = Vec::new();
        loop {
            if self.rest().starts_with(ends) {
                match self.rest().as_bytes() {
                    [b'"', b'"', ..] if is_verbatim => self.at += 1,
                    [b'{', b'{', ..] | [b'}', b'}', ..] => self.at += 1,
                    _ => return Ok(String::from_utf16(&units).ok()),
                }
            }
            self.unit(start, is_verbatim, &mut units)?;
        }
    }

    /// Reads one character or escape.
    fn unit(&mut self, start: usize, is_verbatim: bool, units: &mut Vec<u16>) -> Outcome<()> {
        if !is_verbatim && self.rest().starts_with(['\n', '\r']) {
            return Err(self.unclosed(start));
        }
        let code = match self.take().ok_or_else(|| self.unclosed(start))? {
            '\\' if !is_verbatim => self.escape()?,
            plain => plain.into(),
        };
        match char::from_u32(code) {
            Some(c) => units.extend_from_slice(c.encode_utf16(&mut [0; 2])),
            None => units.push(code as u16),
        }
        Ok(())
    }

    fn escape(&mut self) -> Outcome<u32> {
        let start = self.at - 1;
        let code = match self.take() {
            Some('x') => self.hexadecimal(1, 4),
            Some('u') => self.hexadecimal(4, 4),
            Some('U') => self.hexadecimal(8, 8).filter(|&code| code <= char::MAX.into()),
            letter => letter.and_then(|c| r#"'"\0abefnrtv"#.find(c)).map(|at| b"'\"\\\0\x07\x08\x1b\x0c\n\r\t\x0b"[at].into()),
        };
        let advice = r#"write a backslash as `\\`, or begin the string with `@"`"#;
        code.ok_or_else(|| self.error(start, format!("`{}` is not an escape; {advice}", self.since(start).trim_end())))
    }

    fn hexadecimal(&mut self, fewest: usize, most: usize) -> Option<u32> {
        let (start, length) = (self.at, self.rest().bytes().take(most).take_while(u8::is_ascii_hexdigit).count());
        self.at += length;
        u32::from_str_radix(self.since(start), 16).ok().filter(|_| length >= fewest)
    }

    /// `"""text"""`. One of several lines loses the indent of its closing quotes.
    fn raw(&mut self, start: usize) -> Outcome<String> {
        let quotes = self.take_while(|c| c == '"');
        let text = &self.rest()[..self.rest().find(quotes).ok_or_else(|| self.unclosed(start))?];
        self.at += text.len() + quotes.len();
        let Some((first, rest)) = text.split_once('\n') else { return Ok(text.to_owned()) };
        let (lines, indent) = rest.rsplit_once('\n').unwrap_or(("", rest));
        let lines = lines.strip_suffix('\r').unwrap_or(lines).split('\n');
        let lines =
            lines.map(|line| line.strip_prefix(indent).or(line.trim().is_empty().then(|| line.trim_start_matches([' ', '\t']))));
        match lines.collect::<Option<Vec<_>>>() {
            Some(lines) if first.trim().is_empty() && indent.trim().is_empty() => Ok(lines.join("\n")),
            _ => Err(self
                .error(start, "a raw string's quotes stand on lines of their own, and its text is indented as far as the last")),
        }
    }

    fn unclosed(&self, start: usize) -> Stop {
        self.error(start, "this text has no closing quote")
    }
}

/// Of the first type that the suffix allows and that holds it.
fn integer(number: u64, suffix: &str) -> Value {
    let (is_unsigned, is_long) = (suffix.contains('u'), suffix.contains('l'));
    match (i32::try_from(number), i64::try_from(number)) {
        (Ok(number), _) if suffix.is_empty() => Value::Int(number),
        _ if !is_long && number <= u32::MAX.into() => Value::Integer(Width::UInt32, number.into()),
        (_, Ok(number)) if !is_unsigned => Value::Long(number),
        _ => Value::Integer(Width::UInt64, number.into()),
    }
}
