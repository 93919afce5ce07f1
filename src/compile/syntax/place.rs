//! Finds a position of a setting's text, such as SQL of many lines, in the file that it was written in.

use super::{Node, Spelling};
use crate::diagnostic::{Sources, Span};

const CDATA: &str = "<![CDATA[";

impl Node {
    /// Of the word at `offset` in a setting's text.
    pub fn span_in(&self, name: &str, offset: usize, sources: &Sources) -> Span {
        let (whole, text) = (self.span_of(name), self.text(name).unwrap_or(""));
        let source = sources.text(whole.file);
        let mut walk = Walk { source, at: source.floor_char_boundary(whole.start as usize), in_cdata: false };
        walk.in_cdata = source[..walk.at].ends_with(CDATA);
        if self.spelling == Spelling::Yaml && source[walk.at..].starts_with(['"', '\'']) && !source[walk.at..].starts_with(text) {
            walk.at += 1;
        }
        // Indentation and line ends differ between the two, so only the other characters are followed.
        let mut found = None;
        for (at, character) in text.char_indices().filter(|(_, character)| !character.is_whitespace()) {
            found = walk.pass(character, self.spelling);
            if at >= offset || found.is_none() {
                break;
            }
        }
        let Some(start) = found else { return whole };
        let word = source[start..].find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(0);
        Span::new(whole.file, start..walk.at.max(start + word))
    }
}

struct Walk<'s> {
    source: &'s str,
    at: usize,
    in_cdata: bool,
}

impl Walk<'_> {
    /// Moves past the next spelling of a character, and returns where it starts.
    fn pass(&mut self, wanted: char, spelling: Spelling) -> Option<usize> {
        loop {
            let (start, rest) = (self.at, &self.source[self.at..]);
            let (first, is_markup) = (rest.chars().next()?, spelling == Spelling::Xml && !self.in_cdata);
            let (length, character) = match first {
                '<' if is_markup && rest.starts_with(CDATA) => {
                    self.in_cdata = true;
                    (CDATA.len(), None)
                }
                ']' if self.in_cdata && rest.starts_with("]]>") => {
                    self.in_cdata = false;
                    (3, None)
                }
                '<' if is_markup && rest.starts_with("<!--") => (rest.find("-->")? + 3, None),
                '&' if is_markup => {
                    let entity = &rest[..=rest.find(';')?];
                    (entity.len(), quick_xml::escape::unescape(entity).ok()?.chars().next())
                }
                _ => (first.len_utf8(), Some(first)),
            };
            self.at += length;
            if character == Some(wanted) {
                return Some(start);
            }
        }
    }
}
