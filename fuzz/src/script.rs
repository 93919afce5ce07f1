//! `bimlc::script` with its parsers, and without the interpreter and its library.

#[path = "../../src/script/class.rs"]
pub mod class;
#[path = "../../src/script/csharp/mod.rs"]
mod csharp;
#[path = "../../src/script/parse.rs"]
mod parse;
#[path = "../../src/script/query.rs"]
mod query;
#[path = "../../src/script/runtime.rs"]
mod runtime;
#[path = "../../src/script/stop.rs"]
mod stop;
#[path = "../../src/script/tree.rs"]
pub mod tree;
#[path = "../../src/script/value.rs"]
mod value;
#[path = "../../src/script/vb/mod.rs"]
pub mod vb;

pub use class::{Call, Class};
pub use parse::{parse, parse_type};
pub use runtime::Runtime;
pub use stop::{Outcome, Stop};
use tree::{Language, Piece, PieceKind};
pub use value::{Enumeration, Object, Value, Visit, Width};

use crate::diagnostic::{Sources, Span};

/// `runtime.rs` names the interpreter, which no parser runs.
pub struct Machine;

/// Parses `text` as a code file, as a type and as a template. Each refusal must be at a place in it.
pub fn check_parser(language: Language, text: &str) {
    let file = Sources::default().add("script", text);
    let piece = |kind, start: usize, text| Piece { kind, span: Span::new(file, start..start + str::len(text)), text };
    // A backtick ends a piece, and the byte after it gives the next one's kind.
    let (mut pieces, mut start) = (Vec::new(), 0);
    for part in text.split('`') {
        pieces.push(match part.as_bytes().first() {
            Some(b'T') => piece(PieceKind::Text, start + 1, &part[1..]),
            Some(b'=') => piece(PieceKind::Print, start + 1, &part[1..]),
            Some(b'+') => piece(PieceKind::Members, start + 1, &part[1..]),
            _ => piece(PieceKind::Statements, start, part),
        });
        start += part.len() + 1;
    }
    let whole = piece(PieceKind::File, 0, text);
    for stop in
        [parse(language, &[whole]).err(), parse_type(language, whole).err(), parse(language, &pieces).err()].iter().flatten()
    {
        assert!(stop.0.span.is_some_and(|span| text.get(span.range()).is_some()), "{stop:?}");
    }
}
