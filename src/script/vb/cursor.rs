//! The parser's state, and the reading of single tokens.

use std::collections::BTreeSet;

use super::tokens::{self, Kind, PRINT, Token};
use crate::diagnostic::{Code, Span};
use crate::script::parse::{Nesting, Nests, syntax_error};
use crate::script::tree::{Name, Piece, Type, Variable};
use crate::script::{Outcome, Stop};

/// The keywords that would be misread as names. VB reserves more, which no valid code uses as names.
const RESERVED: &str = "AddressOf And AndAlso As ByRef ByVal Call Case Catch Class Const Continue Dim Do Each Else ElseIf End \
    EndIf Enum Exit False Finally For Friend Function GoTo Handles If Implements Imports In Inherits Interface Is IsNot Let Like \
    Loop Me Mod Module MyBase Namespace New Next Not Nothing Of On Or OrElse Private Property Protected Public ReDim Return Select \
    Shared Step Structure Sub Then Throw To True Try TypeOf Using When While With Xor";
const MOST_REPEATS: usize = 20;

pub struct Parser {
    pub tokens: Vec<Token>,
    pub at: usize,
    nesting: Nesting,
    /// How many tokens have been read through `repeated`.
    repeats: usize,
    pub body: Body,
    /// The arrays declared so far, each with the type of its items, which `ReDim` does not repeat.
    pub arrays: Vec<(Name, Type)>,
    pub assigned: BTreeSet<Name>,
    /// Whether the code has `Exit Try`, so that each `Try` must be a block that can be left.
    pub leaves_try: bool,
    /// Whether a leading `.` means the object that is being initialized.
    pub is_in_initializer: bool,
}

/// What is known of the function that is being read.
#[derive(Default)]
pub struct Body {
    /// The keywords of the blocks around here that `Exit` can leave, from the outermost.
    pub blocks: Vec<&'static str>,
    /// The function's name, which is also a variable that holds its result.
    pub name: Option<Name>,
    pub has_result: bool,
    pub uses_result: bool,
    pub yields: bool,
    /// The variables of the open loops that have no first value, and so keep theirs from one pass to the next.
    pub kept: Vec<Variable>,
    /// Where those values stay between passes, declared before the outermost loop.
    pub keepers: Vec<Variable>,
}

impl Nests for Parser {
    fn nesting(&mut self) -> &mut Nesting {
        &mut self.nesting
    }

    fn here(&self) -> Span {
        self.token(0).span
    }
}

impl Parser {
    pub fn new(first: Piece, others: &[Piece]) -> Self {
        let mut parser = Self {
            tokens: tokens::split(first, others),
            at: 0,
            nesting: Nesting::default(),
            repeats: 0,
            body: Body::default(),
            arrays: Vec::new(),
            assigned: BTreeSet::new(),
            leaves_try: false,
            is_in_initializer: false,
        };
        parser.leaves_try = (0..parser.tokens.len()).any(|at| parser.is_at(at, "Exit") && parser.is_at(at + 1, "Try"));
        parser
    }

    pub fn token(&self, ahead: usize) -> &Token {
        &self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    pub fn next(&self) -> &Kind {
        &self.token(0).kind
    }

    /// Whether the token that far ahead is this keyword or symbol.
    pub fn is_at(&self, ahead: usize, wanted: &str) -> bool {
        match &self.token(ahead).kind {
            Kind::Word(word) => word.eq_ignore_ascii_case(wanted),
            Kind::Symbol(symbol) => *symbol == wanted,
            _ => false,
        }
    }

    pub fn is(&self, wanted: &str) -> bool {
        self.is_at(0, wanted)
    }

    pub fn is_any(&self, wanted: &[&str]) -> bool {
        wanted.iter().any(|each| self.is(each))
    }

    pub fn is_at_end(&self) -> bool {
        matches!(self.next(), Kind::End)
    }

    pub fn is_at_line_end(&self) -> bool {
        matches!(self.next(), Kind::LineEnd)
    }

    pub fn is_at_statement_end(&self) -> bool {
        self.is_at_line_end() || self.is(":")
    }

    pub fn is_name_at(&self, ahead: usize) -> bool {
        match &self.token(ahead).kind {
            Kind::Word(word) => !RESERVED.split(' ').any(|reserved| reserved.eq_ignore_ascii_case(word)),
            kind => matches!(kind, Kind::Name(..)),
        }
    }

    pub fn eat(&mut self, wanted: &str) -> bool {
        self.eat_all(&[wanted])
    }

    /// Passes these tokens if all of them come next.
    pub fn eat_all(&mut self, wanted: &[&str]) -> bool {
        let found = wanted.iter().enumerate().all(|(ahead, each)| self.is_at(ahead, each));
        self.at += if found { wanted.len() } else { 0 };
        found
    }

    /// Passes a token after which the line may break.
    pub fn eat_on(&mut self, wanted: &str) -> bool {
        let found = self.eat(wanted);
        if found {
            self.skip_lines();
        }
        found
    }

    pub fn eat_one_of<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        table.iter().find(|entry| self.eat(entry.0)).map(|entry| entry.1)
    }

    pub fn expect(&mut self, wanted: &str) -> Outcome<()> {
        if self.eat_on(wanted) { Ok(()) } else { Err(self.expected(&format!("`{wanted}`"))) }
    }

    /// Passes a closing bracket, before which the line may break.
    pub fn close(&mut self, bracket: &str) -> Outcome<()> {
        let error = self.at;
        self.skip_lines();
        if self.eat(bracket) {
            return Ok(());
        }
        self.at = error;
        Err(self.expected(&format!("`{bracket}`")))
    }

    pub fn skip_lines(&mut self) {
        while self.is_at_line_end() {
            self.at += 1;
        }
    }

    pub fn skip_separators(&mut self) {
        while self.is_at_statement_end() {
            self.at += 1;
        }
    }

    /// Also passes the space between two nuggets, where nothing can be printed.
    pub fn skip_space(&mut self) {
        while self.is_at_statement_end() || matches!(self.next(), Kind::Text(text) if text.trim().is_empty()) {
            self.at += 1;
        }
    }

    pub fn skip_line(&mut self) {
        while !matches!(self.next(), Kind::LineEnd | Kind::End | Kind::Broken(_)) {
            let continues = self.is_any(&[",", "("]) || self.is_at(2, ")") && matches!(self.token(1).kind, Kind::LineEnd);
            self.at += 1;
            if continues {
                self.skip_lines();
            }
        }
    }

    pub fn end_statement(&self) -> Outcome<()> {
        if self.is_at_statement_end() { Ok(()) } else { Err(self.expected("the end of the statement")) }
    }

    /// Passes the words that close the block which `opener` began.
    pub fn end_block(&mut self, opener: Span, what: &str, closer: &[&str]) -> Outcome<()> {
        let closer_text = closer.join(" ");
        if self.eat_all(closer) {
            Ok(())
        } else if self.is_at_end() {
            Err(syntax_error(opener, format!("this `{what}` has no `{closer_text}`")))
        } else {
            Err(self.expected(&format!("`{closer_text}` to close the `{what}`")))
        }
    }

    pub fn name(&mut self) -> Outcome<Name> {
        if self.is_name_at(0) { self.word() } else { Err(self.expected("a name")) }
    }

    /// A name that may be a keyword, as one after a dot may.
    pub fn word(&mut self) -> Outcome<Name> {
        let (Kind::Word(name) | Kind::Name(name, _)) = self.next().clone() else { return Err(self.expected("a name")) };
        self.at += 1;
        Ok(name)
    }

    /// One or more, between commas.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat_on(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number, in brackets.
    pub fn enclosed<T>(&mut self, [open, close]: [&str; 2], item: impl FnMut(&mut Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        self.expect(open)?;
        let items = if self.is(close) { Vec::new() } else { self.list(item)? };
        self.close(close)?;
        Ok(items)
    }

    /// What follows `keyword`, if that comes next.
    pub fn after<T>(&mut self, keyword: &str, read: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<Option<T>> {
        self.eat_on(keyword).then(|| read(self)).transpose()
    }

    /// Reads code that is read more than once. Within such code, that could double the work at each level.
    pub fn repeated<T>(&mut self, read: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let (span, start) = (self.here(), self.at);
        let value = self.nested(read)?;
        self.repeats += self.at - start;
        if self.repeats > self.tokens.len() * MOST_REPEATS {
            return Err(
                Stop::error(Code::Limit, "too many variables share this `New` or `ReDim`; declare them one by one").at(span)
            );
        }
        Ok(value)
    }

    pub fn expected(&self, wanted: &str) -> Stop {
        let found = match (self.next(), &self.token(1).kind) {
            (Kind::Broken(stop), _) => return stop.clone(),
            (Kind::Word(first), Kind::Word(second)) if self.is("End") => format!("`{first} {second}`"),
            (Kind::Word(name) | Kind::Name(name, _), _) => format!("`{name}`"),
            (Kind::Symbol(";"), _) => "`;`, which VB does not use".into(),
            (Kind::Symbol(PRINT) | Kind::Text(_), _) => "the template's text".into(),
            (Kind::Symbol(symbol), _) => format!("`{symbol}`"),
            (Kind::Literal(_), _) => "a value".into(),
            (Kind::Format(_), _) => "`:`".into(),
            (Kind::LineEnd, _) => "the end of the line".into(),
            (Kind::End, _) => "the end of the code".into(),
        };
        syntax_error(self.here(), format!("expected {wanted}, but found {found}"))
    }
}
