//! The canonical tree to XML that reads back as the same tree.

use super::quote::{has_template_mark, xml_attribute, xml_text};
use super::{Node, Spelling, xml};
use crate::compile::elements::{Kind, Place, ROOT, Setting};
use crate::diagnostic::Report;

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

/// The tree keeps an ignored child element as its markup. YAML may give any text in its place.
fn is_markup(setting: &Setting, text: &str) -> bool {
    let is_element = || {
        let mut report = Report::default();
        let file = report.sources.add("", text);
        xml::parse(file, &mut report).is_some_and(|xml| *xml.tag == setting.name && xml.whole.range().len() == text.len())
    };
    setting.kind == Kind::Ignored && text.starts_with('<') && !has_template_mark(text) && is_element()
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
        match (node.stated(setting, Spelling::Xml), setting.place) {
            _ if node.entry(setting.name).is_some() && !node.has(setting.name) => write_attribute(setting.name, "", out),
            // As an attribute it would mean that the setting is cleared.
            (Some(""), _) if setting.clearable => write_leaf(setting.name, "", depth + 1, &mut children),
            // Blank content counts only where there is some, and nothing else.
            (Some(""), Place::Content) if setting.required => write_attribute(setting.name, "", out),
            (Some(text), Place::Content) if text.trim().is_empty() && node.has("Annotations") => {
                write_attribute(setting.name, text, out);
            }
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
    } else if node.has(tag) && matches!(setting.kind, Kind::List(_) | Kind::Many(_)) && setting.counts_when_written() {
        *out += &format!("{indent}<{tag} />\n");
    }
}

fn write_leaf(tag: &str, text: &str, depth: usize, out: &mut String) {
    *out += &format!("{}<{tag}>{}</{tag}>\n", INDENT.repeat(depth), xml_text(text));
}

fn write_attribute(name: &str, text: &str, out: &mut String) {
    *out += &format!(" {name}=\"{}\"", xml_attribute(text));
}
