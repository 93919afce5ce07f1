//! The XML Schema of Biml metadata, as far as bimlc reads it.

use std::collections::HashSet;

use quick_xml::escape::escape;

use super::{FLAG_WORDS, INTEGER_PATTERN, lenient_pattern};
use crate::compile::elements::{Element, Kind, Place, ROOT, Setting, all, element};

pub const NAMESPACE: &str = "http://schemas.varigence.com/biml.xsd";

/// Lines of XML, each indented.
type Lines = Vec<String>;

pub fn xml_schema() -> String {
    let attributes = [
        ("xmlns:xs", "http://www.w3.org/2001/XMLSchema"),
        ("xmlns", NAMESPACE),
        ("targetNamespace", NAMESPACE),
        ("elementFormDefault", "qualified"),
    ];
    let root = tag("element", &[("name", ROOT), ("type", ROOT)], []);
    let schema = tag("schema", &attributes, std::iter::once(root).chain(all().iter().map(definition)));
    format!("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n{}\n", schema.join("\n"))
}

fn tag(name: &str, attributes: &[(&str, &str)], children: impl IntoIterator<Item = Lines>) -> Lines {
    let attributes: String = attributes.iter().map(|(name, value)| format!(" {name}=\"{}\"", escape(*value))).collect();
    let inside: Lines = children.into_iter().flatten().map(|line| format!("  {line}")).collect();
    if inside.is_empty() {
        return vec![format!("<xs:{name}{attributes} />")];
    }
    [vec![format!("<xs:{name}{attributes}>")], inside, vec![format!("</xs:{name}>")]].concat()
}

fn note(doc: &str) -> Lines {
    vec![format!("<xs:annotation><xs:documentation>{}</xs:documentation></xs:annotation>", escape(doc))]
}

/// Children in any order and number, since scripts print one collection in several pieces.
fn any_of(children: impl IntoIterator<Item = Lines>) -> Lines {
    let children: Vec<Lines> = children.into_iter().collect();
    if children.is_empty() {
        // With no content model at all, a line break between the tags would be an error.
        return tag("sequence", &[], [tag("sequence", &[], [])]);
    }
    tag("choice", &[("minOccurs", "0"), ("maxOccurs", "unbounded")], children)
}

fn definition(element: &Element) -> Lines {
    let spellings = || {
        let settings = element.settings.iter();
        settings.flat_map(|setting| [&[setting.name], setting.older_names].concat().into_iter().map(move |name| (name, setting)))
    };
    let children = spellings().filter(|(_, setting)| setting.place != Place::Attribute || setting.kind == Kind::Ignored);
    let children = any_of(children.map(|(name, setting)| child(name, setting)));
    let name = element.named.then(|| tag("attribute", &[("name", "Name"), ("type", "xs:string"), ("use", "required")], []));
    let attributes = spellings().filter_map(|(name, setting)| attribute(name, setting));
    let has_text = element.settings.iter().any(|setting| setting.place == Place::Content);
    let parts = [note(element.doc), children].into_iter().chain(name).chain(attributes);
    tag("complexType", &[("name", element.id), ("mixed", &has_text.to_string())], parts)
}

fn attribute(name: &str, setting: &Setting) -> Option<Lines> {
    let (kind, empty) = (setting.kind, || restricted([tag("length", &[("value", "0")], [])]));
    let values = match kind {
        // An empty attribute clears what was inherited, and can do nothing else for a child element.
        Kind::List(_) | Kind::One(_) | Kind::Many(_) => setting.clearable.then(empty)?,
        Kind::Flag | Kind::Integer | Kind::Choice(_) if setting.clearable => union([simple_type(kind), empty()]),
        _ => simple_type(kind),
    };
    let has_one_spelling = setting.place == Place::Attribute && setting.older_names.is_empty();
    let usage = if setting.required && has_one_spelling { "required" } else { "optional" };
    Some(tag("attribute", &[("name", name), ("use", usage)], [note(setting.doc), values]))
}

fn child(name: &str, setting: &Setting) -> Lines {
    let typed = |name: &str, kind: &str, doc: &str| tag("element", &[("name", name), ("type", kind)], [note(doc)]);
    let content = match setting.kind {
        Kind::Ignored => return typed(name, "xs:anyType", setting.doc),
        Kind::One(id) => return typed(name, id, setting.doc),
        Kind::List(item) => tag("complexType", &[], [any_of([typed(item, "xs:string", setting.doc)])]),
        Kind::Many(ids) => {
            // As in the compiler, a tag means the first kind that has it.
            let mut seen = HashSet::new();
            let kinds = ids.iter().map(|id| element(id)).flat_map(|kind| kind.tags.iter().map(move |name| (*name, kind)));
            let items = kinds.filter(|(name, _)| seen.insert(*name)).map(|(name, kind)| typed(name, kind.id, kind.doc));
            tag("complexType", &[], [any_of(items)])
        }
        kind => simple_type(kind),
    };
    tag("element", &[("name", name)], [note(setting.doc), content])
}

fn restricted(facets: impl IntoIterator<Item = Lines>) -> Lines {
    tag("simpleType", &[], [tag("restriction", &[("base", "xs:token")], facets)])
}

fn union(types: [Lines; 2]) -> Lines {
    tag("simpleType", &[], [tag("union", &[], types)])
}

fn simple_type(kind: Kind) -> Lines {
    let matching = |pattern: &str| restricted([tag("pattern", &[("value", pattern)], [])]);
    // An editor offers the usual words, and the pattern lets the other spellings pass.
    let words = |usual: &[&str], accepted: &[&str]| {
        let usual = restricted(usual.iter().map(|word| tag("enumeration", &[("value", word)], [])));
        union([usual, matching(&lenient_pattern(accepted))])
    };
    match kind {
        Kind::Flag => words(&["true", "false"], FLAG_WORDS),
        Kind::Choice(choices) => words(choices, choices),
        Kind::Integer => matching(INTEGER_PATTERN),
        _ => tag("simpleType", &[], [tag("restriction", &[("base", "xs:string")], [])]),
    }
}
