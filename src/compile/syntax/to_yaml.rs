//! The canonical tree to YAML that reads back as the same tree, in the shortest of the forms that `from_yaml` takes.

use std::borrow::Cow;
use std::collections::HashSet;

use super::from_yaml::{NAME, TYPE};
use super::yaml_layout::Value;
use super::{Content, Node, Spelling};
use crate::compile::elements::{Kind, Setting, element, snake_case};

impl Node {
    /// A whole document, without the settings that YAML gives that value anyway.
    pub fn to_yaml(&self) -> String {
        Value::Map(settings(self, None)).document()
    }
}

type Pairs<'n> = Vec<(&'n str, Value<'n>)>;

/// Single values first, with the required ones leading, and then what nests.
fn settings<'n>(node: &'n Node, left_out: Option<&str>) -> Pairs<'n> {
    let wanted = node.element.settings.iter().filter(|setting| Some(setting.name) != left_out);
    let mut stated: Vec<(&Setting, Value)> = wanted.filter_map(|setting| Some((setting, value(node, setting)?))).collect();
    stated.sort_by_key(|(setting, _)| match setting.kind {
        _ if setting.key == TYPE || setting.name == "PrecedenceConstraints" => 0,
        Kind::Many(ids) if element(ids[0]).needs_type => 5,
        Kind::Many(_) if setting.name == "Events" => 6,
        Kind::Many(_) => 4,
        Kind::Ignored => 3,
        _ if setting.required || !setting.clearable && node.is("StagedTable") => 1,
        _ => 2,
    });
    stated.into_iter().map(|(setting, value)| (setting.key.as_str(), value)).collect()
}

fn value<'n>(node: &'n Node, setting: &'static Setting) -> Option<Value<'n>> {
    match (node.entry(setting.name).map(|entry| &entry.content), setting.kind) {
        (Some(Content::Cleared), _) => Some(Value::Word("null")),
        (Some(Content::List(items)), _) => (!items.is_empty() || setting.counts_when_written())
            .then(|| Value::List(items.iter().map(|item| Value::Text(Cow::Borrowed(&item.value))).collect())),
        (Some(Content::Nodes(nodes)), Kind::Many(ids)) => {
            (!nodes.is_empty() || setting.counts_when_written()).then(|| collection(nodes, ids))
        }
        (Some(Content::Nodes(nodes)), _) => nodes.first().map(|child| match child.name.as_str() {
            "" => shortened(child, settings(child, None), child.element.shorthand),
            name => led_by(NAME, name, settings(child, None)),
        }),
        _ => node.stated(setting, Spelling::Yaml).map(|text| match setting.kind {
            Kind::Flag | Kind::Integer | Kind::Choice(["true" | "false", ..]) => Value::Word(text),
            Kind::Ignored if matches!(text, "true" | "false") => Value::Word(text),
            Kind::Choice(_) => Value::Text(snake_case(text).into()),
            _ => Value::Text(text.into()),
        }),
    }
}

fn collection<'n>(nodes: &'n [Node], ids: &[&str]) -> Value<'n> {
    let usual = element(ids[0]);
    let member = |node: &'n Node| match usual.needs_type || node.element.id != usual.id {
        true => led_by(TYPE, &node.element.key, settings(node, None)),
        false => shortened(node, settings(node, None), usual.shorthand),
    };
    if usual.named {
        return Value::Named(nodes.iter().map(|node| (node.name.as_str(), member(node))).collect());
    }
    match (usual.pair.and_then(|pair| pairs(nodes, pair)), nodes) {
        (Some(pairs), [_, ..]) => Value::Map(pairs),
        _ => Value::List(nodes.iter().map(member).collect()),
    }
}

/// `None` unless each node has a key of its own, and something to say after it.
fn pairs<'n>(nodes: &'n [Node], (key, lone): (&str, &str)) -> Option<Pairs<'n>> {
    let mut keys = HashSet::new();
    let pair = |node: &'n Node| {
        let (text, rest) = (node.text(key).filter(|text| keys.insert(*text))?, settings(node, Some(key)));
        (!rest.is_empty()).then(|| (text, shortened(node, rest, Some(lone))))
    };
    nodes.iter().map(pair).collect()
}

/// Just the value, if it is that of the `lone` setting and cannot be taken for a map of settings.
fn shortened<'n>(node: &Node, mut pairs: Pairs<'n>, lone: Option<&str>) -> Value<'n> {
    match (lone.and_then(|name| node.element.setting(name)), &pairs[..]) {
        (Some(lone), [(key, value)]) if lone.key == *key && !matches!(value, Value::Map(_) | Value::Named(_)) => {
            pairs.remove(0).1
        }
        _ => Value::Map(pairs),
    }
}

fn led_by<'n>(key: &'n str, text: &'n str, mut pairs: Pairs<'n>) -> Value<'n> {
    pairs.insert(0, (key, Value::Text(text.into())));
    Value::Map(pairs)
}
