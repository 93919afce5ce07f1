//! The reference page of what scripts can use, made from the classes' tables.

use super::class::Kind;
use super::{Class, library, machine};

const INTRODUCTION: &str = include_str!("reference.md");

/// `hosts` has a heading for each host, with its own classes.
pub fn reference_page(hosts: &[(&str, &[&'static Class])]) -> String {
    let common: Vec<&Class> = library::CLASSES.iter().copied().chain([machine::CLASSES]).flatten().copied().collect();
    let sections = hosts.iter().copied().chain([("The .NET library", &common[..])]);
    sections.fold(INTRODUCTION.to_owned(), |page, (heading, classes)| page + &section(heading, classes))
}

fn section(heading: &str, classes: &[&'static Class]) -> String {
    let mut all: Vec<&Class> = classes.iter().flat_map(|&class| std::iter::successors(Some(class), |it| it.base)).collect();
    all.sort_by_key(|class| (class.name.to_lowercase(), std::cmp::Reverse(class.members.len())));
    all.dedup_by_key(|class| class.name);
    let (enums, classes): (Vec<&Class>, Vec<&Class>) = all.into_iter().partition(|class| class.enumeration().is_some());
    let mut text = format!("\n## {heading}\n\n| class | static members | instance members |\n|---|---|---|\n");
    text.extend(classes.into_iter().map(row));
    if !enums.is_empty() {
        text += "\n| enum | values |\n|---|---|\n";
    }
    for kind in enums.into_iter().filter_map(Class::enumeration) {
        text += &format!("| `{}` | {} |\n", kind.name, list(kind.values.iter().map(|(name, _)| name.to_string())));
    }
    text
}

fn row(class: &Class) -> String {
    let is_settable = |name| class.members.iter().any(|member| member.kind == Kind::Set && member.name == name);
    let members = |are_static: bool| {
        list(class.members.iter().filter_map(|member| match (member.kind, are_static) {
            (Kind::New | Kind::StaticGet, true) => Some(member.name.to_owned()),
            (Kind::StaticMethod, true) | (Kind::Method, false) => Some(format!("{}()", member.name)),
            (Kind::Get | Kind::Set, false) => Some([member.name, if is_settable(member.name) { "=" } else { "" }].concat()),
            _ => None,
        }))
    };
    let is_interface = |name: &&&str| matches!(name.as_bytes(), [b'I', b'A'..=b'Z', ..]);
    let names = std::iter::once(&class.name).chain(class.also.iter().filter(|name| !is_interface(name)));
    let base = class.base.map(|base| format!(" (and what `{}` has)", base.name)).unwrap_or_default();
    format!("| {}{base} | {} | {} |\n", list(names.map(|name| name.to_string())), members(true), members(false))
}

fn list(names: impl Iterator<Item = String>) -> String {
    Vec::from_iter(names.map(|name| format!("`{name}`")).collect::<indexmap::IndexSet<_>>()).join(", ")
}
