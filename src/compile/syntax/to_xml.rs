//! The canonical tree to XML that reads back as the same tree.

use super::quote::{xml_attribute, xml_text};
use super::{Content, Node};
use crate::compile::elements::{Kind, Place, ROOT, Setting};

const NAMESPACE: &str = "http://schemas.varigence.com/biml.xsd";
const INDENT: &str = "  ";

impl Node {
    /// Indented, with a line end after each element, and without the settings that Biml gives that value anyway.
    pub fn to_xml(&self) -> String {
        let mut out = String::new();
        write_node(self, self.element.tags[0], 0, &mut out);
        out
    }
}

/// A setting's text, if XML has to say it. bimlc's own elements inherit settings, so there even a default may matter.
fn stated<'n>(node: &'n Node, setting: &Setting) -> Option<&'n str> {
    let is_kept = match node.entry(setting.name).map(|entry| &entry.content) {
        Some(Content::Cleared) if setting.clearable => return Some(""),
        Some(Content::Text(_)) => setting.required || !node.element.from_biml,
        _ => false,
    };
    node.text(setting.name).filter(|&text| is_kept || Some(text) != setting.default)
}

/// The tree keeps an ignored child element as its markup.
fn is_markup(setting: &Setting, text: &str) -> bool {
    setting.kind == Kind::Ignored && text.strip_prefix('<').is_some_and(|rest| rest.starts_with(setting.name))
}

fn write_node(node: &Node, tag: &str, depth: usize, out: &mut String) {
    let (mut content, mut children) = (None, String::new());
    *out += &format!("{}<{tag}", INDENT.repeat(depth));
    if node.is(ROOT) {
        write_attribute("xmlns", NAMESPACE, out);
    } else if node.element.named {
        write_attribute("Name", &node.name, out);
    }
    for setting in &node.element.settings {
        match (stated(node, setting), setting.place) {
            (Some(text), _) if is_markup(setting, text) => children += &format!("{}{text}\n", INDENT.repeat(depth + 1)),
            (Some(text), Place::Content) => content = Some(text),
            (Some(text), Place::Child) if node.has(setting.name) => write_leaf(setting.name, text, depth + 1, &mut children),
            (Some(text), _) => write_attribute(setting.name, text, out),
            (None, _) => write_collection(node, setting, depth + 1, &mut children),
        }
    }
    *out += &match content {
        None if children.is_empty() => " />\n".into(),
        None => format!(">\n{children}{}</{tag}>\n", INDENT.repeat(depth)),
        // Indentation beside the children would become part of the text.
        Some(text) => format!(">{}{}</{tag}>\n", xml_text(text), children.trim()),
    };
}

fn write_collection(node: &Node, setting: &Setting, depth: usize, out: &mut String) {
    let mut items = String::new();
    match setting.kind {
        Kind::One(_) => return node.nodes(setting.name).iter().for_each(|child| write_node(child, setting.name, depth, out)),
        Kind::List(tag) => node.list(setting.name).iter().for_each(|item| write_leaf(tag, item, depth + 1, &mut items)),
        _ => node.nodes(setting.name).iter().for_each(|item| write_node(item, item.element.tags[0], depth + 1, &mut items)),
    }
    let (indent, tag) = (INDENT.repeat(depth), setting.name);
    if !items.is_empty() {
        *out += &format!("{indent}<{tag}>\n{items}{indent}</{tag}>\n");
    } else if node.has(tag) && matches!(setting.kind, Kind::List(_) | Kind::Many(_)) && !node.element.from_biml {
        *out += &format!("{indent}<{tag} />\n");
    }
}

fn write_leaf(tag: &str, text: &str, depth: usize, out: &mut String) {
    *out += &format!("{}<{tag}>{}</{tag}>\n", INDENT.repeat(depth), xml_text(text));
}

fn write_attribute(name: &str, text: &str, out: &mut String) {
    *out += &format!(" {name}=\"{}\"", xml_attribute(text));
}
