//! XML to the canonical tree.

use super::xml::Xml;
use super::{Content, Node, Spelling};
use crate::compile::elements::{Element, Kind, Place, Setting, element};
use crate::diagnostic::{Code, Report, Spanned};

pub fn root(root: &'static Element, xml: &Xml, report: &mut Report) -> Option<Node> {
    if *xml.tag != root.tags[0] {
        report.error(Code::Syntax, xml.tag.span, format!("the root element must be `<{}>`", root.tags[0]));
        return None;
    }
    Some(node(root, xml, report))
}

fn borrowed(text: &Spanned<String>) -> Spanned<&str> {
    Spanned { value: &text.value, span: text.span }
}

fn node(element: &'static Element, xml: &Xml, report: &mut Report) -> Node {
    let mut node = Node::new(element, Spelling::Xml, String::new(), xml.tag.span);
    let find = |name: &str| element.settings.iter().find(|setting| setting.name == name || setting.older_names.contains(&name));
    let names = || element.settings.iter().map(|setting| setting.name).chain(element.named.then_some("Name"));
    for (name, value) in &xml.attributes {
        match find(name) {
            _ if name.starts_with("xmlns") || name.starts_with("xsi:") => {}
            _ if element.named && **name == "Name" => (node.name, node.span) = (value.value.clone(), value.span),
            Some(setting) if setting.clearable && value.is_empty() => node.set(setting, Content::Cleared, value.span, report),
            Some(Setting { kind: Kind::List(_) | Kind::One(_) | Kind::Many(_), .. }) => {
                node.fail(
                    Code::InvalidValue,
                    name.span,
                    format!("`{0}` is a child element: write `<{0}>…</{0}>`", name.value),
                    report,
                );
            }
            Some(setting) => node.set_text(setting, value, value.span, report),
            None => node.refuse("attribute", borrowed(name), names(), report),
        }
    }
    if element.named && node.name.is_empty() && !node.broken {
        node.fail(Code::MissingSetting, xml.tag.span, format!("{} needs a `Name`", node.described()), report);
    }
    for child in &xml.children {
        match find(&child.tag) {
            Some(setting) => set_child(&mut node, setting, child, report),
            None => node.refuse("element", borrowed(&child.tag), names(), report),
        }
    }
    match element.settings.iter().find(|setting| setting.place == Place::Content) {
        Some(setting) if !xml.text.trim().is_empty() || (xml.children.is_empty() && !xml.text.is_empty()) => {
            node.set_text(setting, &xml.text, xml.text.span, report);
        }
        _ => refuse_text(xml, report),
    }
    node.finish(report)
}

fn refuse_text(xml: &Xml, report: &mut Report) {
    if !xml.text.trim().is_empty() {
        report.warning(Code::Unused, xml.tag.span, format!("the text inside `<{}>` is ignored", xml.tag.value));
    }
}

fn set_child(parent: &mut Node, setting: &'static Setting, xml: &Xml, report: &mut Report) {
    let content = match setting.kind {
        Kind::Ignored if parent.has(setting.name) => return,
        Kind::Ignored => Content::Text(report.sources.text(xml.whole.file)[xml.whole.range()].into()),
        Kind::One(id) => Content::Nodes(vec![node(element(id), xml, report)]),
        Kind::List(tag) => {
            for stray in xml.children.iter().filter(|item| *item.tag != tag || !item.attributes.is_empty()) {
                parent.fail(
                    Code::InvalidValue,
                    stray.tag.span,
                    format!("write each item of `{}` as `<{tag}>…</{tag}>`", setting.name),
                    report,
                );
            }
            if !xml.text.trim().is_empty() {
                parent.fail(
                    Code::InvalidValue,
                    xml.tag.span,
                    format!("write each item of `{}` as `<{tag}>…</{tag}>`", setting.name),
                    report,
                );
            }
            Content::List(xml.children.iter().map(|item| item.text.clone()).collect())
        }
        Kind::Many(ids) => {
            refuse_text(xml, report);
            let mut nodes = Vec::new();
            for item in &xml.children {
                match ids.iter().map(|id| element(id)).find(|element| element.tags.contains(&item.tag.as_str())) {
                    Some(element) => nodes.push(node(element, item, report)),
                    None => parent.refuse("element", borrowed(&item.tag), ids.iter().map(|id| element(id).tags[0]), report),
                }
            }
            Content::Nodes(nodes)
        }
        _ => {
            for stray in &xml.children {
                parent.fail(
                    Code::InvalidValue,
                    stray.tag.span,
                    format!("`{}` holds only text; write `<` as `&lt;`", setting.name),
                    report,
                );
            }
            return parent.set_text(setting, &xml.text, xml.text.span, report);
        }
    };
    parent.set(setting, content, xml.tag.span, report);
}
