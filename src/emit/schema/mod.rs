//! Descriptions of the metadata, all from the element table: for editors, and for readers.

mod json;
mod reference;
mod xsd;

pub use json::json_schema;
pub use reference::reference_pages;
pub use xsd::{NAMESPACE, xml_schema};

use crate::compile::elements::Kind;

const FLAG_WORDS: &[&str] = &["true", "false", "yes", "no", "1", "0"];
const INTEGER_PATTERN: &str = r"[+\-]?[0-9][0-9_]*";

/// A regular expression for these words as the compiler takes them: in any case, and with any underscores.
/// It keeps to the syntax that JSON Schema and XSD share.
fn lenient_pattern(words: &[&str]) -> String {
    let letter = |c: char| match c {
        _ if c.is_ascii_alphabetic() => format!("[{}{}]", c.to_ascii_uppercase(), c.to_ascii_lowercase()),
        _ if r"\|.-^?*+{}()[]".contains(c) => format!(r"\{c}"),
        _ => c.to_string(),
    };
    words.iter().map(|word| word.chars().map(letter).collect::<Vec<_>>().join("_*")).collect::<Vec<_>>().join("|")
}

/// The ids of the elements that a setting holds.
fn members(kind: &Kind) -> &[&'static str] {
    match kind {
        Kind::One(id) => std::slice::from_ref(id),
        Kind::Many(ids) => ids,
        _ => &[],
    }
}
