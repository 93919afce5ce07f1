//! Splits VB into tokens. Comments, continued lines and lines that `#If` leaves out give none.

use std::rc::Rc;

use super::conditions::Conditions;
use super::literals;
use crate::diagnostic::Span;
use crate::script::parse::syntax_error;
use crate::script::tree::{Name, Piece, PieceKind};
use crate::script::{Outcome, Stop, Value};

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
    pub piece: PieceKind,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Word(Name),
    /// Never a keyword: `[Next]`, or `name$` with the type that its last character declares.
    Name(Name, Option<&'static str>),
    Symbol(&'static str),
    Literal(Value),
    /// Text outside nuggets, or between the holes of an interpolated string.
    Text(Rc<str>),
    /// What follows the `:` in a hole.
    Format(Rc<str>),
    /// Also the end of a nugget.
    LineEnd,
    /// Nothing follows it. The parser reports it on getting here, so that an earlier error comes first.
    Broken(Stop),
    End,
}

pub const PRINT: &str = "<#=";
pub const STRING_START: &str = "$\"";
pub const STRING_END: &str = "\"";

/// Each comes before those that it starts with.
const SYMBOLS: [&str; 37] = [
    "<<=", ">>=", "<<", ">>", "<=", ">=", "<>", ":=", "+=", "-=", "*=", "/=", "\\=", "^=", "&=", "?.", "(", ")", "{", "}", ",",
    ".", ":", "=", "<", ">", "+", "-", "*", "/", "\\", "^", "&", "?", "!", "@", ";",
];
const QUOTES: [char; 3] = ['"', '“', '”'];
const APOSTROPHES: [char; 3] = ['\'', '‘', '’'];
const LINE_ENDS: [char; 2] = ['\r', '\n'];
const BRACKETS: &str = "in VB, `[ ]` holds only a name; an index is written in `( )`";

/// The last token is `End` or `Broken`.
pub fn split(first: Piece, others: &[Piece]) -> Vec<Token> {
    let mut lexer = Lexer { piece: first, at: 0, tokens: Vec::new(), holes: Vec::new() };
    let mut conditions = Conditions::default();
    let outcome = [first].iter().chain(others).try_for_each(|&piece| {
        (lexer.piece, lexer.at) = (piece, 0);
        lexer.piece(&mut conditions)
    });
    lexer.push(outcome.and_then(|()| conditions.finish()).map_or_else(Kind::Broken, |()| Kind::End), lexer.at);
    lexer.tokens
}

struct Lexer<'l> {
    piece: Piece<'l>,
    at: usize,
    tokens: Vec<Token>,
    /// For each open hole of an interpolated string, where the string starts and how many brackets are open in the hole.
    holes: Vec<(usize, usize)>,
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn is_blank(character: char) -> bool {
    (character.is_whitespace() && !LINE_ENDS.contains(&character)) || character == '\u{feff}'
}

impl<'l> Lexer<'l> {
    fn rest(&self) -> &'l str {
        &self.piece.text[self.at..]
    }

    fn span(&self, start: usize) -> Span {
        let offset = self.piece.span.start as usize;
        Span::new(self.piece.span.file, offset + start..offset + self.at)
    }

    fn push(&mut self, kind: Kind, start: usize) {
        self.tokens.push(Token { kind, span: self.span(start), piece: self.piece.kind });
    }

    fn error(&self, start: usize, message: impl Into<String>) -> Stop {
        syntax_error(self.span(start), message)
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'l str {
        let rest = self.rest();
        let length = rest.find(|character| !wanted(character)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn take(&mut self, wanted: &[char]) -> Option<char> {
        let character = self.rest().chars().next().filter(|next| wanted.contains(next))?;
        self.at += character.len_utf8();
        Some(character)
    }

    fn rest_of_line(&mut self) -> &'l str {
        self.take_while(|character| !LINE_ENDS.contains(&character))
    }

    fn line_end(&mut self) {
        self.take(&['\r']);
        self.take(&['\n']);
    }

    fn piece(&mut self, conditions: &mut Conditions) -> Outcome<()> {
        match self.piece.kind {
            PieceKind::Text | PieceKind::Print if conditions.leaves_out() => return Ok(()),
            PieceKind::Text => {
                self.at = self.piece.text.len();
                self.push(Kind::Text(self.piece.text.into()), 0);
                return Ok(());
            }
            PieceKind::Print => self.push(Kind::Symbol(PRINT), 0),
            _ => {}
        }
        while !self.rest().is_empty() {
            self.take_while(is_blank);
            let start = self.at;
            if self
                .rest()
                .strip_prefix('#')
                .is_some_and(|rest| rest.trim_start_matches(is_blank).starts_with(char::is_alphabetic))
            {
                let text = &self.rest_of_line()[1..];
                conditions.follow(Piece { kind: PieceKind::File, span: self.span(start + 1), text })?;
            } else if conditions.leaves_out() || self.is_at_comment() {
                self.rest_of_line();
            } else {
                self.line()?;
            }
            self.line_end();
        }
        match self.holes.last() {
            Some(&(start, _)) => Err(self.error(start, "a `{` in this string has no `}`")),
            None => {
                self.push(Kind::LineEnd, self.at);
                Ok(())
            }
        }
    }

    fn is_at_comment(&self) -> bool {
        let is_remark = |(word, after): (&str, &str)| word.eq_ignore_ascii_case("rem") && !after.starts_with(is_in_word);
        self.rest().starts_with(APOSTROPHES) || self.rest().split_at_checked(3).is_some_and(is_remark)
    }

    /// Reads up to the end of the line.
    fn line(&mut self) -> Outcome<()> {
        loop {
            self.take_while(is_blank);
            let (start, rest) = (self.at, self.rest());
            let Some(first) = rest.chars().next().filter(|first| !LINE_ENDS.contains(first) && !self.is_at_comment()) else {
                self.push(Kind::LineEnd, start);
                self.rest_of_line();
                return Ok(());
            };
            let after = &rest[first.len_utf8()..];
            let is_number = first.is_ascii_digit() || (first == '.' && after.starts_with(|next: char| next.is_ascii_digit()));
            if first == '_' && !after.starts_with(is_in_word) {
                let text = self.rest_of_line()[1..].trim_start();
                if !text.is_empty() && !text.starts_with(APOSTROPHES) {
                    return Err(self.error(start, "nothing may follow the `_` that continues a line"));
                }
                self.line_end();
            } else if is_number || literals::has_radix(rest) {
                let (length, number) = literals::number(rest);
                self.at += length;
                let number = number.ok_or_else(|| self.error(start, "this number does not fit its type"))?;
                self.push(Kind::Literal(number), start);
            } else if is_in_word(first) {
                self.word();
            } else if self.take(&['[']).is_some() {
                let name = self.take_while(is_in_word);
                self.take(&[']']).filter(|_| !name.is_empty()).ok_or_else(|| self.error(start, BRACKETS))?;
                self.push(Kind::Name(name.into(), None), start);
            } else if self.take(&QUOTES).is_some() {
                self.string(start)?;
            } else if first == '$' && after.starts_with(QUOTES) {
                self.at += 1;
                self.take(&QUOTES);
                self.push(Kind::Symbol(STRING_START), start);
                self.up_to_hole(start)?;
            } else if self.take(&['#']).is_some() {
                let text = self.take_while(|next| next.is_ascii_alphanumeric() || " /-:".contains(next));
                let date = self.take(&['#']).and_then(|_| literals::date(text));
                let date =
                    date.ok_or_else(|| self.error(start, "a date is written as `#12/31/2024#` or `#2024-12-31 13:45#`"))?;
                self.push(Kind::Literal(date), start);
            } else {
                self.symbol(first)?;
            }
        }
    }

    fn word(&mut self) {
        let start = self.at;
        let word = self.take_while(is_in_word).into();
        let mut after = self.rest().chars();
        // In `a&b` and `row!Name` the mark is an operator.
        let declared = after.next().filter(|&mark| match mark {
            '&' | '!' => after.as_str().trim_start_matches(is_blank).starts_with([',', ')']) || after.as_str().starts_with(" ="),
            _ => !after.as_str().starts_with(|next| is_in_word(next) || QUOTES.contains(&next)),
        });
        match declared.and_then(literals::type_of_mark) {
            Some(declared) => {
                self.at += 1;
                self.push(Kind::Name(word, Some(declared)), start);
            }
            None => self.push(Kind::Word(word), start),
        }
    }

    fn symbol(&mut self, first: char) -> Outcome<()> {
        let start = self.at;
        if let (Some(&(string, 0)), ':' | '}') = (self.holes.last(), first) {
            if self.take(&[':']).is_some() {
                let format = self.take_while(|next| next != '}');
                self.push(Kind::Format(format.into()), start);
            }
            self.take(&['}']).ok_or_else(|| self.error(string, "a `{` in this string has no `}`"))?;
            self.push(Kind::Symbol("}"), self.at - 1);
            self.holes.pop();
            return self.up_to_hole(string);
        }
        let symbol = SYMBOLS.into_iter().find(|symbol| self.rest().starts_with(symbol));
        self.at += symbol.map_or(first.len_utf8(), str::len);
        let symbol = symbol.ok_or_else(|| self.error(start, format!("`{}` means nothing here in VB", first.escape_debug())))?;
        match (self.holes.last_mut(), first) {
            (Some((_, open)), '(' | '{') => *open += 1,
            (Some((_, open)), ')' | '}') => *open = open.saturating_sub(1),
            _ => {}
        }
        self.push(Kind::Symbol(symbol), start);
        Ok(())
    }

    /// The text up to a quote or one of `marks`, and which of them ends it. One that is doubled stands for itself.
    fn text(&mut self, string: usize, marks: &[char]) -> Outcome<(String, char)> {
        let mut text = String::new();
        loop {
            text += self.take_while(|next| !QUOTES.contains(&next) && !marks.contains(&next));
            match self.take(&QUOTES).map(|_| '"').or_else(|| self.take(marks)) {
                Some('"') if self.take(&QUOTES).is_some() => text.push('"'),
                Some(mark) if self.take(&[mark]).is_some() => text.push(mark),
                Some(mark) => return Ok((text, mark)),
                None => {
                    self.at = string;
                    self.rest_of_line();
                    return Err(self.error(string, "this string has no closing `\"`"));
                }
            }
        }
    }

    fn string(&mut self, start: usize) -> Outcome<()> {
        let (text, _) = self.text(start, &[])?;
        let is_character = self.rest().strip_prefix(['c', 'C']).is_some_and(|after| !after.starts_with(is_in_word));
        let value = if is_character {
            self.at += 1;
            Value::Char(text.parse().map_err(|_| self.error(start, "a `Char` holds exactly one character"))?)
        } else {
            text.into()
        };
        self.push(Kind::Literal(value), start);
        Ok(())
    }

    fn up_to_hole(&mut self, string: usize) -> Outcome<()> {
        let start = self.at;
        let (text, mark) = self.text(string, &['{', '}'])?;
        self.push(Kind::Text(text.into()), start);
        match mark {
            '{' => self.holes.push((string, 0)),
            '}' => return Err(self.error(self.at - 1, "write `}}` for a `}` in an interpolated string")),
            _ => self.push(Kind::Symbol(STRING_END), self.at),
        }
        Ok(())
    }
}
