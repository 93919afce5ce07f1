//! The parser's place among the tokens, and the wording of its errors.

use std::iter::Peekable;
use std::vec;

use super::lexer::{Kind, Token, Tokens};
use super::lookahead::{self, Ends};
use crate::diagnostic::Span;
use crate::script::parse::{Nesting, Nests, syntax_error};
use crate::script::tree::{Action, Name, Piece, Statement, Type};
use crate::script::{Outcome, Stop};

/// Within a query these are keywords.
const QUERY_WORDS: [&str; 13] =
    ["from", "where", "let", "join", "on", "equals", "into", "orderby", "ascending", "descending", "select", "group", "by"];

pub struct Parser<'t> {
    tokens: Vec<Token<'t>>,
    ends: Vec<Ends>,
    blanks: Peekable<vec::IntoIter<(usize, Piece<'t>)>>,
    nesting: Nesting,
    pub at: usize,
    pub context: Context,
    /// Those of the classes around this place.
    pub type_parameters: Vec<Name>,
    pub aliases: Vec<(Name, Type)>,
    /// Once a variable is named `_`, that is no longer the discard.
    pub has_underscore: bool,
    /// Whether `[Flags]` has been passed, and its enum is yet to come.
    pub has_flags: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Context {
    pub in_query: bool,
    pub can_break: bool,
    pub can_continue: bool,
}

impl Nests for Parser<'_> {
    fn nesting(&mut self) -> &mut Nesting {
        &mut self.nesting
    }

    fn here(&self) -> Span {
        self.token().span
    }
}

impl<'t> Parser<'t> {
    pub fn new(tokens: Tokens<'t>) -> Self {
        Self {
            ends: lookahead::ends(&tokens.all),
            tokens: tokens.all,
            blanks: tokens.blanks.into_iter().peekable(),
            nesting: Nesting::default(),
            at: 0,
            context: Context::default(),
            type_parameters: Vec::new(),
            aliases: Vec::new(),
            has_underscore: false,
            has_flags: false,
        }
    }

    pub fn within<T>(&mut self, context: Context, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let parsed = parse(self);
        self.context = outer;
        parsed
    }

    pub fn token(&self) -> &Token<'t> {
        self.token_at(self.at)
    }

    pub fn token_at(&self, at: usize) -> &Token<'t> {
        &self.tokens[at.min(self.tokens.len() - 1)]
    }

    pub fn text_at(&self, at: usize) -> &'t str {
        self.token_at(at).text
    }

    pub fn peek(&self, ahead: usize) -> &'t str {
        self.text_at(self.at + ahead)
    }

    /// Where one of the things that `Ends` lists ends, if it begins at `at`.
    pub fn end_of(&self, at: usize, which: fn(&Ends) -> Option<u32>) -> Option<usize> {
        self.ends.get(at).and_then(which).map(|end| end as usize)
    }

    /// Whether no space parts this token from the next.
    pub fn touches_next(&self, at: usize) -> bool {
        self.token_at(at).span.end == self.token_at(at + 1).span.start
    }

    pub fn is_name_at(&self, at: usize) -> bool {
        let token = self.token_at(at);
        matches!(token.kind, Kind::Name) && !(self.context.in_query && QUERY_WORDS.contains(&token.text))
    }

    pub fn is_at_end(&self) -> bool {
        matches!(self.token().kind, Kind::End)
    }

    pub fn is(&self, text: &str) -> bool {
        self.peek(0) == text
    }

    pub fn advance(&mut self) -> Span {
        self.at += 1;
        self.token_at(self.at - 1).span
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.is(text);
        self.at += usize::from(found);
        found
    }

    /// Parses what follows `text`, if that is next.
    pub fn after<T>(&mut self, text: &str, parse: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<Option<T>> {
        self.eat(text).then(|| parse(self)).transpose()
    }

    pub fn expect(&mut self, text: &str) -> Outcome<Span> {
        if self.is(text) {
            return Ok(self.advance());
        }
        let mut stop = self.expected(&format!("`{text}`"));
        // What is missing belongs to the line before, and the next token may be far below it.
        if matches!(text, ";" | ")" | "]") && self.at > 0 {
            stop.0.span = Some(self.token_at(self.at - 1).span);
        }
        Err(stop)
    }

    pub fn name(&mut self) -> Outcome<Name> {
        let Token { kind: Kind::Name, text, .. } = *self.token() else { return Err(self.expected("a name")) };
        self.at += 1;
        Ok(text.strip_prefix('@').unwrap_or(text).into())
    }

    /// One or more, parted by commas.
    pub fn separated<T>(&mut self, mut parse: impl FnMut(&mut Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        let mut items = vec![parse(self)?];
        while self.eat(",") {
            items.push(parse(self)?);
        }
        Ok(items)
    }

    /// Any number, parted by commas, between a pair of brackets such as `"()"`. Braces allow a last comma.
    pub fn list<T>(&mut self, brackets: &str, mut parse: impl FnMut(&mut Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        let (opener, closer) = brackets.split_at(1);
        self.expect(opener)?;
        let mut items = Vec::new();
        while !(self.is(closer) && (items.is_empty() || closer == "}")) {
            items.push(parse(self)?);
            if !self.eat(",") {
                break;
            }
        }
        self.expect(closer)?;
        Ok(items)
    }

    pub fn in_brackets<T>(&mut self, parse: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.expect("(")?;
        let parsed = parse(self)?;
        self.expect(")")?;
        Ok(parsed)
    }

    /// Passes the bracket that is next, and all that it holds.
    pub fn skip_group(&mut self) -> Outcome<()> {
        self.at = self.end_of(self.at, |ends| ends.group).ok_or_else(|| self.never_closed(self.at))?;
        Ok(())
    }

    /// Passes the `}` of the `{` at `opener`, if it is next.
    pub fn closes(&mut self, opener: usize) -> Outcome<bool> {
        if self.is_at_end() { Err(self.never_closed(opener)) } else { Ok(self.eat("}")) }
    }

    /// The white space of the template just before this token, as a statement. Any that was passed stood where none can.
    pub fn blank(&mut self) -> Option<Statement> {
        while self.blanks.next_if(|blank| blank.0 < self.at).is_some() {}
        let (_, piece) = self.blanks.next_if(|blank| blank.0 == self.at)?;
        Some(Statement { span: piece.span, action: Action::Text(piece.text.into()) })
    }

    fn never_closed(&self, opener: usize) -> Stop {
        syntax_error(self.token_at(opener).span, format!("this `{}` is never closed", self.text_at(opener)))
    }

    pub fn expected(&self, what: &str) -> Stop {
        let found = match self.token().kind {
            Kind::Name | Kind::Symbol => &format!("`{}`", self.peek(0)),
            Kind::Keyword => &format!("the keyword `{}`", self.peek(0)),
            Kind::Literal(_) if !self.peek(0).ends_with('"') => &format!("`{}`", self.peek(0)),
            Kind::Literal(_) | Kind::Unsupported(_) | Kind::Interpolated | Kind::Part(_) => "a string",
            Kind::Text(_) => "the template's text",
            Kind::Print => "`<#=`",
            Kind::EndOfPrint => "`#>`",
            Kind::Hole => "`{`",
            Kind::EndOfHole(None) => "`}`",
            Kind::EndOfHole(Some(_)) => "a `:` that begins a format; put brackets round the value",
            Kind::EndOfInterpolated => "the end of the string",
            Kind::End => "the end of the code",
        };
        syntax_error(self.here(), format!("expected {what}, found {found}"))
    }
}
