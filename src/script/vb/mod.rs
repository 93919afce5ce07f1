//! The parser of VB.NET.

mod conditions;
mod control;
mod cursor;
mod expressions;
mod literals;
mod members;
mod operands;
mod queries;
mod statements;
#[cfg(test)]
mod tests;
mod tokens;
mod variables;

use cursor::Parser;
pub use variables::KEYWORD_TYPES;

use super::Outcome;
use super::tree::{Language, Piece, Type, Unit};

/// The member of VB's library that a `ReDim` calls, with the old array, the new one, and whether to keep the items.
pub const RESIZE: &str = "ReDim";

/// What `AddressOf` calls, with a method that is itself not to be called.
pub const ADDRESS_OF: &str = "AddressOf";

pub fn parse(pieces: &[Piece]) -> Outcome<Unit> {
    let mut unit = Unit {
        language: Language::VisualBasic,
        aliases: Vec::new(),
        imports: Vec::new(),
        statements: Vec::new(),
        members: Vec::new(),
        assigned: [].into(),
    };
    if let Some((first, others)) = pieces.split_first() {
        let mut parser = Parser::new(*first, others);
        parser.unit(&mut unit)?;
        unit.assigned = parser.assigned.into_iter().collect();
    }
    Ok(unit)
}

pub fn parse_type(piece: Piece) -> Outcome<Type> {
    let mut parser = Parser::new(piece, &[]);
    let kind = parser.kind()?;
    parser.skip_lines();
    if parser.is_at_end() { Ok(kind) } else { Err(parser.expected("the end of the type")) }
}
