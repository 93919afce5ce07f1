//! Finds things in SSIS's XML, whatever prefixes it gives its namespaces.

use crate::compile::syntax::xml::Xml;
use crate::diagnostic::Span;

fn local(name: &str) -> &str {
    name.split_once(':').map_or(name, |(_, local)| local)
}

pub trait Read {
    /// The tag without its prefix.
    fn kind(&self) -> &str;
    fn get(&self, attribute: &str) -> Option<&str>;
    fn all<'x>(&'x self, tag: &'x str) -> impl Iterator<Item = &'x Xml> + Clone;
    fn first(&self, tag: &str) -> Option<&Xml>;
    /// The children of a collection: `items("outputs")`.
    fn items(&self, collection: &str) -> &[Xml];
    /// Where a message about it points: at its name if it has one.
    fn place(&self) -> Span;

    /// An attribute, or empty text.
    fn attribute(&self, attribute: &str) -> &str {
        self.get(attribute).unwrap_or("")
    }

    /// An attribute, unless it is blank.
    fn filled(&self, attribute: &str) -> Option<&str> {
        self.get(attribute).filter(|text| !text.trim().is_empty())
    }

    fn is_set(&self, attribute: &str) -> bool {
        is_true(self.attribute(attribute))
    }
}

/// SSIS writes `True`, `true`, `1` or `-1`.
pub fn is_true(text: &str) -> bool {
    matches!(text.trim(), "1" | "-1") || text.trim().eq_ignore_ascii_case("true")
}

impl Read for Xml {
    fn kind(&self) -> &str {
        local(&self.tag)
    }

    fn get(&self, attribute: &str) -> Option<&str> {
        self.attributes.iter().find(|(name, _)| local(name) == attribute).map(|(_, value)| value.as_str())
    }

    fn all<'x>(&'x self, tag: &'x str) -> impl Iterator<Item = &'x Xml> + Clone {
        self.children.iter().filter(move |child| child.kind() == tag)
    }

    fn first(&self, tag: &str) -> Option<&Xml> {
        self.children.iter().find(|child| child.kind() == tag)
    }

    fn items(&self, collection: &str) -> &[Xml] {
        self.first(collection).map_or(&[], |found| &found.children)
    }

    fn place(&self) -> Span {
        let name = self.attributes.iter().find(|(name, _)| matches!(local(name), "ObjectName" | "name" | "Name"));
        name.map_or(self.tag.span, |(_, value)| value.span)
    }
}
