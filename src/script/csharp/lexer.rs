//! Cuts the pieces of a template, or a code file, into tokens.

use std::rc::Rc;

use super::preprocessor::Preprocessor;
use crate::diagnostic::Span;
use crate::script::parse::{Nesting, Nests, syntax_error};
use crate::script::tree::{Piece, PieceKind};
use crate::script::{Outcome, Stop, Value};

/// The longest first. `>` always stands alone, since `>>` may close two lists of types.
const SYMBOLS: [&str; 47] = [
    "<<=", "??=", "=>", "==", "!=", "<=", "<<", "&&", "||", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "??",
    "?.", "::", "..", "(", ")", ".", ";", ",", "{", "}", "[", "]", "=", "<", ">", "+", "-", "*", "/", "%", "&", "|", "^", "!",
    "~", "?", ":",
];

#[rustfmt::skip]
const KEYWORDS: [&str; 77] = [
    "abstract", "as", "base", "bool", "break", "byte", "case", "catch", "char", "checked", "class", "const", "continue", "decimal",
    "default", "delegate", "do", "double", "else", "enum", "event", "explicit", "extern", "false", "finally", "fixed", "float",
    "for", "foreach", "goto", "if", "implicit", "in", "int", "interface", "internal", "is", "lock", "long", "namespace", "new",
    "null", "object", "operator", "out", "override", "params", "private", "protected", "public", "readonly", "ref", "return",
    "sbyte", "sealed", "short", "sizeof", "stackalloc", "static", "string", "struct", "switch", "this", "throw", "true", "try",
    "typeof", "uint", "ulong", "unchecked", "unsafe", "ushort", "using", "virtual", "void", "volatile", "while",
];

#[derive(Clone, Debug)]
pub enum Kind {
    /// An identifier, or a word such as `var` that is a keyword only in some places.
    Name,
    Keyword,
    Symbol,
    Literal(Value),
    /// A literal that no value can hold.
    Unsupported(&'static str),
    /// A template's text.
    Text(Rc<str>),
    /// Stands at the whole nugget.
    Print,
    EndOfPrint,
    /// `$"`. Parts and holes follow it.
    Interpolated,
    Part(Rc<str>),
    Hole,
    /// With the format.
    EndOfHole(Option<Rc<str>>),
    EndOfInterpolated,
    End,
}

#[derive(Clone, Debug)]
pub struct Token<'t> {
    pub kind: Kind,
    pub span: Span,
    /// As written, if it is a word, a symbol or a literal.
    pub text: &'t str,
}

#[derive(Default)]
pub struct Tokens<'t> {
    /// The last is `End`.
    pub all: Vec<Token<'t>>,
    /// Text that is only white space, by the token that follows it. It is printed only where a statement may stand.
    pub blanks: Vec<(usize, Piece<'t>)>,
    open_braces: usize,
}

/// The tokens of a template's body, and those of its class nuggets or of a file. `None` if there are no pieces.
pub fn split<'t>(pieces: &[Piece<'t>]) -> Outcome<Option<[Tokens<'t>; 2]>> {
    let Some(&last) = pieces.last() else { return Ok(None) };
    let (mut both, mut preprocessor) = (<[Tokens; 2]>::default(), Preprocessor::default());
    for &piece in pieces {
        let declares = matches!(piece.kind, PieceKind::Members | PieceKind::File) || both[1].open_braces > 0;
        both[usize::from(declares)].add(piece, &mut preprocessor)?;
    }
    preprocessor.finish()?;
    Ok(Some(both.map(|tokens| tokens.ended(last))))
}

pub fn tokens(piece: Piece) -> Outcome<Tokens> {
    let mut tokens = Tokens::default();
    tokens.add(piece, &mut Preprocessor::default())?;
    Ok(tokens.ended(piece))
}

impl<'t> Tokens<'t> {
    fn add(&mut self, piece: Piece<'t>, preprocessor: &mut Preprocessor<'t>) -> Outcome<()> {
        match piece.kind {
            PieceKind::Text | PieceKind::Print if !preprocessor.is_active() => {}
            PieceKind::Text if piece.text.is_empty() => {}
            PieceKind::Text if piece.text.trim().is_empty() => self.blanks.push((self.all.len(), piece)),
            PieceKind::Text => self.mark(Kind::Text(piece.text.into()), piece.span),
            PieceKind::Print => {
                self.mark(Kind::Print, piece.span);
                Lexer::new(piece, self).run(preprocessor)?;
                self.mark(Kind::EndOfPrint, Span { start: piece.span.end, ..piece.span });
            }
            _ => Lexer::new(piece, self).run(preprocessor)?,
        }
        Ok(())
    }

    fn mark(&mut self, kind: Kind, span: Span) {
        self.all.push(Token { kind, span, text: "" });
    }

    fn ended(mut self, last: Piece) -> Self {
        let span = self.all.last().map_or(last.span, |token| token.span);
        self.mark(Kind::End, span);
        self
    }
}

pub struct Lexer<'l, 't> {
    piece: Piece<'t>,
    pub at: usize,
    tokens: &'l mut Tokens<'t>,
    nesting: Nesting,
}

impl Nests for Lexer<'_, '_> {
    fn nesting(&mut self) -> &mut Nesting {
        &mut self.nesting
    }

    fn here(&self) -> Span {
        self.span_from(self.at)
    }
}

impl<'l, 't> Lexer<'l, 't> {
    fn new(piece: Piece<'t>, tokens: &'l mut Tokens<'t>) -> Self {
        Self { piece, at: 0, tokens, nesting: Nesting::default() }
    }

    fn run(&mut self, preprocessor: &mut Preprocessor<'t>) -> Outcome<()> {
        loop {
            if preprocessor.is_active() {
                self.skip_space()?;
            } else {
                self.take_while(char::is_whitespace);
            }
            let start = self.at;
            if self.rest().is_empty() {
                return Ok(());
            } else if self.eat("#") {
                let line = self.take_line();
                preprocessor.read(line, self.span_from(start))?;
            } else if preprocessor.is_active() {
                self.token()?;
            } else {
                self.take_line();
            }
        }
    }

    pub fn skip_space(&mut self) -> Outcome<()> {
        loop {
            self.take_while(|c| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{1a}'));
            let start = self.at;
            if self.eat("//") {
                self.take_line();
            } else if self.eat("/*") {
                let length = self.rest().find("*/").ok_or_else(|| self.error(start, "this comment has no closing `*/`"))?;
                self.at += length + 2;
            } else {
                return Ok(());
            }
        }
    }

    /// Reads one token, or all those of an interpolated string.
    pub fn token(&mut self) -> Outcome<()> {
        let (start, rest) = (self.at, self.rest());
        let kind = match rest.as_bytes() {
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number()?,
            [b'\'', ..] => self.character()?,
            [b'"' | b'$', ..] | [b'@', b'"' | b'$', ..] => return self.string(),
            _ if rest.strip_prefix('@').unwrap_or(rest).starts_with(|c: char| c.is_alphabetic() || c == '_') => {
                self.eat("@");
                self.take_while(is_in_word);
                if KEYWORDS.binary_search(&self.since(start)).is_ok() { Kind::Keyword } else { Kind::Name }
            }
            // As in `a?.5:1`.
            [b'?', b'.', b'0'..=b'9', ..] => self.symbol("?"),
            _ => match SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
                Some(symbol) => self.symbol(symbol),
                None => {
                    self.take();
                    return Err(self.error(start, format!("`{}` has no meaning in C#", self.since(start).escape_debug())));
                }
            },
        };
        self.push(kind, start);
        Ok(())
    }

    fn symbol(&mut self, symbol: &str) -> Kind {
        self.at += symbol.len();
        match symbol {
            "{" => self.tokens.open_braces += 1,
            "}" => self.tokens.open_braces = self.tokens.open_braces.saturating_sub(1),
            _ => {}
        }
        Kind::Symbol
    }

    pub fn push(&mut self, kind: Kind, start: usize) {
        let text =
            if matches!(kind, Kind::Name | Kind::Keyword | Kind::Symbol | Kind::Literal(_)) { self.since(start) } else { "" };
        self.tokens.all.push(Token { kind, span: self.span_from(start), text });
    }

    pub fn rest(&self) -> &'t str {
        &self.piece.text[self.at..]
    }

    pub fn since(&self, start: usize) -> &'t str {
        &self.piece.text[start..self.at]
    }

    pub fn take(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|c| self.at += c.len_utf8())
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    pub fn take_while(&mut self, holds: impl Fn(char) -> bool) -> &'t str {
        let start = self.at;
        self.at += self.rest().find(|c| !holds(c)).unwrap_or(self.rest().len());
        self.since(start)
    }

    fn take_line(&mut self) -> &'t str {
        self.take_while(|c| !matches!(c, '\n' | '\r'))
    }

    fn span_from(&self, start: usize) -> Span {
        let offset = self.piece.span.start as usize;
        Span::new(self.piece.span.file, offset + start..offset + self.at)
    }

    pub fn error(&self, start: usize, message: impl Into<String>) -> Stop {
        syntax_error(self.span_from(start), message)
    }
}

pub fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '\u{300}'..='\u{36f}')
}
