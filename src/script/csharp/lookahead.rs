//! Says where a type or a bracket that begins at a token would end, which is what tells a declaration, a cast, a lambda or
//! `F<T>(x)` from its look-alikes. One pass from the last token back finds every answer from later ones.

use super::lexer::{Kind, Token};
use super::types::keyword_type;

/// Each is the position after the last token, if such a thing begins here.
#[derive(Clone, Copy, Default)]
pub struct Ends {
    /// `(...)`, `[...]` or `{...}`.
    pub group: Option<u32>,
    pub kind: Option<u32>,
    /// `<A, B>`.
    pub type_arguments: Option<u32>,
    /// `A.B<C>.D`.
    pub name: Option<u32>,
    /// `?[][,]`.
    suffixes: Option<u32>,
    /// `A, B>`.
    rest_of_arguments: Option<u32>,
    /// `A a, B b)`.
    rest_of_tuple: Option<u32>,
}

pub fn ends(tokens: &[Token]) -> Vec<Ends> {
    let mut table = vec![Ends::default(); tokens.len()];
    let mut closers: [Vec<u32>; 3] = Default::default();
    let text = |at: u32| tokens[at as usize].text;
    let is_name = |at: u32| matches!(tokens[at as usize].kind, Kind::Name);
    // The final `End` begins nothing and is part of nothing, so every position that is read exists.
    for at in (0..tokens.len() as u32 - 1).rev() {
        let (later, next) = (|at: u32| table[at as usize], at + 1);
        let after_commas = |closer: &str| (next..).find(|&at| text(at) != ",").filter(|&at| text(at) == closer).map(|at| at + 1);
        let with_suffixes = |end: u32| later(end).suffixes.unwrap_or(end);
        let after_label = |end: u32| end + u32::from(is_name(end));
        let mut ends = Ends::default();
        if let Some(pair) = [")", "]", "}"].iter().position(|&closer| closer == text(at)) {
            closers[pair].push(next);
        } else if let Some(pair) = ["(", "[", "{"].iter().position(|&opener| opener == text(at)) {
            ends.group = closers[pair].pop();
        }
        let mut core = None;
        match text(at) {
            "<" => ends.type_arguments = later(next).rest_of_arguments.or_else(|| after_commas(">")),
            "?" => ends.suffixes = Some(with_suffixes(next)),
            "[" => ends.suffixes = after_commas("]").map(with_suffixes),
            "(" => core = later(next).kind.filter(|&end| text(after_label(end)) == ",").and(later(next).rest_of_tuple),
            _ if is_name(at) => {
                let end = later(next).type_arguments.unwrap_or(next);
                ends.name = matches!(text(end), "." | "::").then(|| later(end + 1).name).flatten().or(Some(end));
                core = ends.name;
            }
            word => core = keyword_type(word).map(|_| next),
        }
        ends.kind = core.map(with_suffixes);
        if let Some(end) = ends.kind {
            let rest = |end: u32, closer: &str, rest: fn(Ends) -> Option<u32>| match text(end) {
                "," => rest(later(end + 1)),
                other => (other == closer).then_some(end + 1),
            };
            ends.rest_of_arguments = rest(end, ">", |ends| ends.rest_of_arguments);
            ends.rest_of_tuple = rest(after_label(end), ")", |ends| ends.rest_of_tuple);
        }
        table[at as usize] = ends;
    }
    table
}
