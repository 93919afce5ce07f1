//! The reference pages, in Markdown: one for each collection at the top of a metadata file.

use indexmap::IndexMap;

use super::members;
use crate::compile::elements::{Element, Kind, Place, ROOT, Setting, element, snake_case};
use crate::emit::Files;

const INDEX: &str = "README.md";
const NOTICE: &str = "<!-- Written from src/compile/elements/ by `BIMLC_UPDATE=1 cargo test`. -->";
const INTRODUCTION: &str = "\
Every setting, by its YAML key and its XML name. `Name` is an attribute, and `<Name>` a child element.

- An element that has a name is a `name: ...` pair in YAML, and has a `Name` attribute in XML.
- In a YAML collection of several kinds, an item's `type` chooses one. A task and a component must have it; elsewhere the first is the default.
- A choice is shown as YAML spells it. XML writes `read_committed` as `ReadCommitted`, and either takes both.
- What BimlScript and Script Tasks can call is in the [script reference](scripts.md).
";

/// The page of each element, by id, in the order of reading.
type Pages = IndexMap<&'static str, String>;

pub fn reference_pages() -> Files {
    let root = element(ROOT);
    let mut pages = Pages::from([(ROOT, INDEX.into())]);
    let page_of = |setting: &Setting| format!("{}.md", setting.key.replace('_', "-"));
    root.settings.iter().for_each(|setting| place(setting, &page_of(setting), &mut pages));
    let mut files = Files::default();
    files.add(INDEX, format!("{NOTICE}\n# Metadata reference\n\n{INTRODUCTION}\n{}", section(root, &pages)));
    for setting in &root.settings {
        let page = page_of(setting);
        let sections: Vec<String> =
            pages.iter().filter(|(_, on)| **on == page).map(|(id, _)| section(element(id), &pages)).collect();
        if !sections.is_empty() {
            let start = format!("# {}\n\n{} The [index]({INDEX}) says how to read these tables.", setting.name, setting.doc);
            files.add(page, format!("{NOTICE}\n{start}\n\n{}", sections.join("\n")));
        }
    }
    files
}

/// Puts on a page whatever a setting leads to and no page has yet.
fn place(setting: &Setting, page: &str, pages: &mut Pages) {
    let fresh: Vec<&str> = members(&setting.kind).iter().copied().filter(|id| !pages.contains_key(id)).collect();
    pages.extend(fresh.iter().map(|id| (*id, page.to_string())));
    fresh.iter().flat_map(|id| &element(id).settings).for_each(|inner| place(inner, page, pages));
}

fn section(element: &'static Element, pages: &Pages) -> String {
    let tags: Vec<String> = element.tags.iter().map(|tag| format!("`<{tag}>`")).collect();
    let mut text = format!("## {}\n\n{} In XML, {}.", element.id, element.doc, tags.join(" or "));
    if element.named {
        text += " It has a name.";
    }
    if let Some(setting) = element.shorthand.and_then(|name| element.setting(name)) {
        text += &format!(" In YAML, a lone value is its `{}`.", setting.key);
    }
    if let Some((key, value)) = element.pair.and_then(|(key, value)| element.setting(key).zip(element.setting(value))) {
        text += &format!(" Their list may be a map from `{}` to `{}`, or to the other settings.", key.key, value.key);
    }
    let (ignored, settings): (Vec<_>, Vec<_>) = element.settings.iter().partition(|setting| setting.kind == Kind::Ignored);
    text += "\n";
    if !settings.is_empty() {
        text += "\n| YAML | XML | value | default | meaning |\n|---|---|---|---|---|\n";
    }
    for setting in settings {
        let cells = [code(&setting.key), in_xml(setting), value(setting, pages), default(setting), setting.doc.into()];
        text += &format!("| {} |\n", cells.map(|cell| cell.replace('|', r"\|")).join(" | "));
    }
    if !ignored.is_empty() {
        let names: Vec<String> = ignored.iter().map(|setting| code(setting.name)).collect();
        text += &format!("\nAccepted, with no effect: {}.\n", names.join(", "));
    }
    text
}

fn code(text: &str) -> String {
    if text.is_empty() { "empty".into() } else { format!("`{text}`") }
}

fn in_xml(setting: &Setting) -> String {
    let spelt = |name: &&str| match setting.place {
        Place::Attribute => code(name),
        Place::Child => format!("`<{name}>`"),
        Place::Content => "the element's text".into(),
    };
    [setting.name].iter().chain(setting.older_names).map(spelt).collect::<Vec<_>>().join(" or ")
}

fn value(setting: &Setting, pages: &Pages) -> String {
    let link = |id: &str| format!("[{id}]({}#{})", pages[id], id.to_lowercase());
    match setting.kind {
        Kind::Text | Kind::Ignored => "text".into(),
        Kind::Flag => "`true`, `false`".into(),
        Kind::Integer => "whole number".into(),
        Kind::Choice(choices) => choices.iter().map(|choice| code(&snake_case(choice))).collect::<Vec<_>>().join(", "),
        Kind::List(item) => format!("list of texts, in XML each a `<{item}>`"),
        Kind::One(id) => link(id),
        Kind::Many([id]) => format!("any number of {}", link(id)),
        Kind::Many(ids) => {
            let kinds: Vec<String> = ids.iter().map(|id| format!("{} (`{}`)", link(id), element(id).key)).collect();
            format!("any number of {}", kinds.join(", "))
        }
    }
}

fn default(setting: &Setting) -> String {
    let shown = |value: &str| code(&if matches!(setting.kind, Kind::Choice(_)) { snake_case(value) } else { value.into() });
    match (setting.default, setting.yaml_default) {
        _ if setting.required => "required".into(),
        (Some(xml), Some(yaml)) => format!("{} in YAML, {} in XML", shown(yaml), shown(xml)),
        (None, Some(yaml)) => format!("{} in YAML", shown(yaml)),
        (both, None) => both.map(shown).unwrap_or_default(),
    }
}
