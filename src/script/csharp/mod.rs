//! The C# parser, by recursive descent. It never goes back: `lookahead` settles each ambiguity beforehand, in linear time.
//!
//! It is written by hand, not on tree-sitter's grammar, because a template is not C# until its nuggets are joined, and that
//! grammar marks where it recovered without saying what it expected. Its C tables are also slow to build, its tree would need as
//! much code again to lower, and VB, which shares this tree, has no such grammar.

mod creation;
mod cursor;
mod expressions;
mod files;
mod lexer;
mod literals;
mod lookahead;
mod members;
mod operands;
mod patterns;
mod preprocessor;
mod queries;
mod statements;
#[cfg(test)]
mod tests;
mod types;

use cursor::Parser;
use lexer::Kind;

use super::Outcome;
use super::tree::{Language, Piece, PieceKind, Type, Unit};

pub fn parse(pieces: &[Piece]) -> Outcome<Unit> {
    let mut unit = Unit {
        language: Language::CSharp,
        assigned: [].into(),
        aliases: Vec::new(),
        imports: Vec::new(),
        statements: Vec::new(),
        members: Vec::new(),
    };
    if let Some([body, declarations]) = lexer::split(pieces)? {
        unit.statements = Parser::new(body).template()?;
        Parser::new(declarations).file(&mut unit)?;
    }
    Ok(unit)
}

pub fn parse_type(piece: Piece) -> Outcome<Type> {
    let mut parser = Parser::new(lexer::tokens(Piece { kind: PieceKind::Statements, ..piece })?);
    let kind = parser.kind()?;
    match parser.token().kind {
        Kind::End => Ok(kind),
        _ => Err(parser.expected("the end of the type")),
    }
}
