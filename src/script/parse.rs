//! The way in to both parsers, and what they share: the limit on nesting, and the building of common nodes.

use std::rc::Rc;

use super::tree::{
    Action, Argument, Expression, Form, Function, Language, Name, Parameter, Piece, Statement, Type, Unit, Variable,
};
use super::{Outcome, Stop, csharp, vb};
use crate::diagnostic::{Code, Span};

/// How high a tree may be. Whatever walks one, and dropping it, recurses that far.
const DEEPEST: u32 = 1000;

pub fn parse(language: Language, pieces: &[Piece]) -> Outcome<Unit> {
    match language {
        Language::CSharp => csharp::parse(pieces),
        Language::VisualBasic => vb::parse(pieces),
    }
}

/// The type that is the whole of `piece`, as in a `property` directive.
pub fn parse_type(language: Language, piece: Piece) -> Outcome<Type> {
    match language {
        Language::CSharp => csharp::parse_type(piece),
        Language::VisualBasic => vb::parse_type(piece),
    }
}

pub fn syntax_error(span: Span, message: impl Into<String>) -> Stop {
    Stop::error(Code::Syntax, message).at(span)
}

#[derive(Clone, Copy, Default)]
pub struct Nesting {
    depth: u32,
    /// The lowest level that the present call of `nested` has reached.
    deepest: u32,
}

/// A parser that keeps its tree within the limit.
pub trait Nests: Sized {
    fn nesting(&mut self) -> &mut Nesting;

    /// The next token's place.
    fn here(&self) -> Span;

    /// Parses one level further in. Every cycle of calls must pass through it.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let outer = *self.nesting();
        *self.nesting() = Nesting { depth: outer.depth + 1, deepest: outer.depth };
        let parsed = self.deepen().and_then(|()| stacker::maybe_grow(256 * 1024, 2 * 1024 * 1024, || parse(self)));
        let deepest = self.nesting().deepest.max(outer.deepest);
        *self.nesting() = Nesting { depth: outer.depth, deepest };
        parsed
    }

    /// Counts a node that is put on top of what the present call of `nested` has read, as each link of `a.b().c` is.
    fn deepen(&mut self) -> Outcome<()> {
        self.nesting().deepest += 1;
        if self.nesting().deepest > DEEPEST {
            let message = format!("the code nests more than {DEEPEST} levels deep; split it into steps");
            return Err(Stop::error(Code::Limit, message).at(self.here()));
        }
        Ok(())
    }
}

pub fn named_type(span: Span, name: impl Into<Name>) -> Type {
    Type { span, name: name.into(), arguments: Vec::new(), is_nullable: false, ranks: Vec::new(), label: None }
}

pub fn name(span: Span, name: impl Into<Name>) -> Expression {
    Expression { span, form: Form::Name(name.into(), Vec::new()) }
}

pub fn member(span: Span, target: Expression, name: impl Into<Name>) -> Expression {
    Expression { span, form: Form::Member { target: target.into(), name: name.into(), types: Vec::new() } }
}

pub fn call(target: Expression, arguments: Vec<Expression>) -> Expression {
    let arguments = arguments.into_iter().map(|value| Argument { name: None, by_reference: false, value }).collect();
    Expression { span: target.span, form: Form::Call { target: target.into(), arguments } }
}

pub fn parameter(span: Span, name: impl Into<Name>, declared: Option<Type>) -> Parameter {
    Parameter {
        variable: Variable { name: name.into(), span, declared, value: None },
        by_reference: false,
        takes_the_rest: false,
    }
}

pub fn returning(value: Expression) -> Statement {
    Statement { span: value.span, action: Action::Return(Some(value)) }
}

pub fn lambda(language: Language, span: Span, parameters: Vec<Parameter>, body: Vec<Statement>) -> Expression {
    let function =
        Function { name: "".into(), span, language, type_parameters: Vec::new(), parameters, result: None, body: Some(body) };
    Expression { span, form: Form::Lambda(Rc::new(function)) }
}

/// A backtick ends a piece. `T`, `=`, `+` and `!` begin text, a print, members and a file.
#[cfg(test)]
pub fn parse_marked(language: Language, source: &str) -> Outcome<Unit> {
    use super::tree::PieceKind;

    let (file, mut end) = (crate::diagnostic::Sources::default().add("script", source), 0);
    let pieces = source.split('`').map(|part| {
        let kinds = [('T', PieceKind::Text), ('=', PieceKind::Print), ('+', PieceKind::Members), ('!', PieceKind::File)];
        let marked = kinds.into_iter().find_map(|(mark, kind)| Some((kind, part.strip_prefix(mark)?)));
        let (kind, text) = marked.unwrap_or((PieceKind::Statements, part));
        end += part.len() + 1;
        Piece { kind, span: Span::new(file, end - 1 - text.len()..end - 1), text }
    });
    parse(language, &pieces.collect::<Vec<_>>())
}

/// The sizes of an array of several dimensions that is written row by row. One of a single dimension needs none.
pub fn lengths_of_rows(rank: u8, mut items: &[Expression], span: Span) -> Vec<Expression> {
    let length = |_| {
        let form = Form::Literal(super::Value::Int(items.len() as i32));
        items = if let Some(Form::Array { items: Some(row), .. }) = items.first().map(|first| &first.form) { row } else { &[] };
        Expression { span, form }
    };
    if rank > 1 { (0..rank).map(length).collect() } else { Vec::new() }
}
