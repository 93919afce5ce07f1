//! The JSON Schema of YAML metadata, in draft 7, which editors know best.

use serde_json::{Map, Value, json};

use super::{FLAG_WORDS, INTEGER_PATTERN, lenient_pattern};
use crate::compile::elements::{Element, Kind, ROOT, Setting, all, element, snake_case};

const TYPE: &str = "type";

pub fn json_schema() -> String {
    let whole = all().iter().map(|element| (element.id.into(), definition(element, None, element.shorthand)));
    let after_key = all().iter().filter_map(|element| {
        let (key, value) = element.pair?;
        Some((pair_id(element.id), definition(element, Some(key), Some(value))))
    });
    let definitions: Map<String, Value> = whole.chain(after_key).collect();
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "bimlc metadata",
        "allOf": [reference(ROOT)],
        "definitions": definitions,
    });
    format!("{schema:#}\n")
}

fn reference(id: &str) -> Value {
    json!({ "$ref": format!("#/definitions/{id}") })
}

/// The definition of what follows the key, where an element is written as a pair.
fn pair_id(id: &str) -> String {
    format!("{id}AfterKey")
}

/// Without the setting that a key has `given`. A lone value stands for `shorthand`.
fn definition(element: &'static Element, given: Option<&str>, shorthand: Option<&str>) -> Value {
    let settings = element.settings.iter().filter(|setting| Some(setting.name) != given);
    let mut properties: Map<String, Value> = settings.clone().map(|setting| (setting.key.clone(), property(setting))).collect();
    // An element may name its own kind, even where `type` is also one of its settings.
    let own_kind = json!({ "const": element.key });
    match properties.get_mut(TYPE) {
        Some(setting) => *setting = json!({ "description": setting["description"], "anyOf": [setting, own_kind] }),
        None if element.id != ROOT => drop(properties.insert(TYPE.into(), own_kind)),
        None => {}
    }
    let single_children = || all().iter().flat_map(|parent| &parent.settings).map(|setting| setting.kind);
    if element.named && single_children().any(|kind| kind == Kind::One(element.id)) {
        properties.insert("name".into(), json!({ "description": "Its name, where no key gives it.", "type": "string" }));
    }
    let required: Vec<&str> = settings
        .filter(|setting| setting.required)
        .map(|setting| &*setting.key)
        .chain(element.needs_type.then_some(TYPE))
        .collect();
    let pairs = json!({
        "description": element.doc,
        "type": if required.is_empty() { json!(["object", "null"]) } else { json!("object") },
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    });
    match shorthand.and_then(|name| element.setting(name)) {
        Some(setting) => json!({ "if": { "type": ["object", "null"] }, "then": pairs, "else": value(setting.kind) }),
        None => pairs,
    }
}

fn property(setting: &Setting) -> Value {
    let mut property = match setting.required {
        true => json!({ "allOf": [value(setting.kind)] }),
        false => json!({ "if": { "type": "null" }, "else": value(setting.kind) }),
    };
    property["description"] = setting.doc.into();
    if let Some(default) = setting.yaml_default.or(setting.default) {
        property["default"] = match setting.kind {
            Kind::Flag | Kind::Integer => default.parse().unwrap_or_else(|_| default.into()),
            Kind::Choice(_) => snake_case(default).into(),
            _ => default.into(),
        };
    }
    // An editor sees an empty value as null while it is being typed, and offers these.
    match setting.kind {
        Kind::Choice(choices) => property["examples"] = choices.iter().map(|choice| snake_case(choice)).collect(),
        Kind::Flag => property["examples"] = json!([true, false]),
        Kind::One(_) | Kind::Many(_) if !setting.required => {
            property = json!({ "description": setting.doc, "anyOf": [value(setting.kind), { "type": "null" }] });
        }
        _ => {}
    }
    property
}

fn value(kind: Kind) -> Value {
    let scalar = json!({ "type": ["string", "number", "boolean"] });
    let matching = |pattern: &str| json!({ "type": "string", "pattern": format!("^({pattern})$") });
    match kind {
        Kind::Text | Kind::Ignored => scalar,
        Kind::Flag => json!({ "anyOf": [{ "enum": [true, false, 0, 1] }, matching(&lenient_pattern(FLAG_WORDS))] }),
        Kind::Integer => json!({ "anyOf": [{ "type": "integer" }, matching(INTEGER_PATTERN)] }),
        Kind::Choice(choices) => {
            let usual: Vec<String> = choices.iter().map(|choice| snake_case(choice)).collect();
            json!({ "anyOf": [{ "enum": usual }, matching(&lenient_pattern(choices))] })
        }
        // An item may be the word NULL, which other readers of YAML take for null.
        Kind::List(_) => {
            json!({ "type": ["array", "string", "number", "boolean"], "items": { "type": ["string", "number", "boolean", "null"] } })
        }
        Kind::One(id) => reference(id),
        Kind::Many(ids) if element(ids[0]).named => json!({ "type": "object", "additionalProperties": member(ids) }),
        Kind::Many(ids) if element(ids[0]).pair.is_some() => json!({
            "items": reference(ids[0]),
            "additionalProperties": reference(&pair_id(ids[0])),
            "type": ["array", "object", "string", "number", "boolean"],
        }),
        Kind::Many(ids) => json!({ "type": "array", "items": member(ids) }),
    }
}

/// An item of a collection: of the kind that its `type` names, or else of the first.
fn member(ids: &[&str]) -> Value {
    let Some((first, others)) = ids.split_first().filter(|(_, others)| !others.is_empty()) else { return reference(ids[0]) };
    let keys = |ids: &[&str]| ids.iter().map(|id| element(id).key.as_str()).collect::<Vec<_>>();
    let is_one_of = |ids: &[&str]| json!({ "type": "object", "required": [TYPE], "properties": { TYPE: { "enum": keys(ids) } } });
    let cases = others.iter().map(|id| json!({ "if": is_one_of(&[id]), "then": reference(id) }));
    let otherwise = json!({ "if": is_one_of(others), "else": reference(first) });
    json!({ "properties": { TYPE: { "examples": keys(ids) } }, "allOf": cases.chain([otherwise]).collect::<Vec<_>>() })
}
