//! Lays values out as a person writes YAML: short things on one line, and texts of many lines as blocks.

use std::borrow::Cow;

use super::quote;

/// The longest line that a list or a map is put on.
const WIDTH: usize = 110;
/// YAML looks no further than 1,024 characters for the colon after a key.
const LONGEST_KEY: usize = 1000;

pub enum Value<'t> {
    /// A flag, a number or `null`, which is written as it is.
    Word(&'t str),
    Text(Cow<'t, str>),
    List(Vec<Value<'t>>),
    Map(Vec<(&'t str, Value<'t>)>),
    /// A map of named things, which get a line each.
    Named(Vec<(&'t str, Value<'t>)>),
}

impl Value<'_> {
    /// A map as a file, with an empty line between its entries.
    pub fn document(&self) -> String {
        let Self::Map(pairs) = self else { return String::new() };
        let section = |(key, value): &(&str, Value)| {
            let mut out = format!("{key}:");
            value.write_block(0, &mut out);
            out
        };
        if pairs.is_empty() { "{}\n".into() } else { pairs.iter().map(section).collect::<Vec<_>>().join("\n") }
    }

    /// On one line, if it reads well there: a list of single values, or a map of those and of such lists.
    fn inline(&self, room: usize) -> Option<String> {
        let single = |value: &Value| match value {
            Value::Word(word) => Some(word.to_string()),
            Value::Text(text) if text.len() < room && !text.contains('\n') => Some(one_line(text, true)),
            _ => None,
        };
        let line = match self {
            Self::Map(pairs) | Self::Named(pairs) if pairs.is_empty() => return Some("{}".into()),
            Self::List(items) if items.is_empty() => return Some("[]".into()),
            Self::List(items) => format!("[{}]", items.iter().map(single).collect::<Option<Vec<_>>>()?.join(", ")),
            Self::Map(pairs) if pairs.len() <= 5 => {
                let pair = |(key, value): &(&str, Value)| {
                    let value = if matches!(value, Value::List(_)) { value.inline(room) } else { single(value) };
                    Some(format!("{}: {}", one_line(key, true), value?))
                };
                format!("{{ {} }}", pairs.iter().map(pair).collect::<Option<Vec<_>>>()?.join(", "))
            }
            _ => return None,
        };
        (line.len() <= room).then_some(line)
    }

    /// After a `key:` or a `-` that stands at `indent`, up to and with the end of its last line.
    fn write(&self, indent: usize, out: &mut String) {
        let used = out.len() - out.rfind('\n').map_or(0, |at| at + 1);
        match self.inline(WIDTH.saturating_sub(used + 1)) {
            Some(line) => out.extend([" ", &line, "\n"]),
            None => self.write_block(indent, out),
        }
    }

    fn write_block(&self, indent: usize, out: &mut String) {
        let margin = " ".repeat(indent + 2);
        match self {
            Self::Word(word) => out.extend([" ", word, "\n"]),
            Self::Text(text) => write_text(text, &margin, out),
            Self::List(items) => {
                out.push('\n');
                for item in items {
                    out.extend([&margin, "-"]);
                    item.write(indent + 2, out);
                }
            }
            Self::Map(pairs) | Self::Named(pairs) => {
                let mut lead = if out.ends_with('-') { " ".into() } else { format!("\n{margin}") };
                for (key, value) in pairs {
                    match one_line(key, false) {
                        key if key.len() > LONGEST_KEY => out.extend([&lead, "? ", &key, "\n", &margin, ":"]),
                        key => out.extend([&lead, &key, ":"]),
                    }
                    value.write(indent + 2, out);
                    lead.clone_from(&margin);
                }
            }
        }
    }
}

/// Whether a text can be written without escapes, but for its line ends and tabs.
fn is_printable(text: &str) -> bool {
    !quote::has_template_mark(text) && text.chars().all(|c| c == '\n' || c == '\t' || !quote::is_unprintable(c))
}

fn one_line(text: &str, in_brackets: bool) -> String {
    if text.contains(['\n', '\t']) || !is_printable(text) {
        return quote::yaml(text);
    }
    let is_whole_number = text.parse::<i64>().is_ok_and(|number| number.to_string() == text);
    let breaks_brackets = in_brackets && text.contains([',', '[', ']', '{', '}', '?', ':']);
    let is_plain = text.starts_with(|first: char| first.is_alphabetic() || "_/\\($".contains(first))
        && !text.ends_with(|last: char| last == ':' || last.is_whitespace())
        && !text.contains(": ")
        && !text.contains(" #")
        && !breaks_brackets
        && !quote::is_yaml_keyword(text);
    match is_plain || is_whole_number {
        true => text.into(),
        false if text.contains(['"', '\\']) => format!("'{}'", text.replace('\'', "''")),
        false => format!("\"{text}\""),
    }
}

fn write_text(text: &str, margin: &str, out: &mut String) {
    let body = text.strip_suffix('\n').unwrap_or(text);
    if !text.contains('\n') || text.trim().is_empty() {
        out.extend([" ", &one_line(text, false), "\n"]);
    } else if is_printable(text) && !body.ends_with('\n') {
        let indentation = if text.starts_with([' ', '\t', '\n']) { "2" } else { "" };
        out.extend([" |", indentation, if body == text { "-\n" } else { "\n" }]);
        body.split('\n').for_each(|line| out.extend([if line.is_empty() { "" } else { margin }, line, "\n"]));
    } else {
        // A `\` at a line's end joins it to the next, whose leading spaces count only after another `\`.
        *out += " \"";
        for line in text.split_inclusive('\n') {
            out.extend(["\\\n", margin, if line.starts_with(' ') { "\\" } else { "" }, &quote::yaml_escaped(line)]);
        }
        *out += "\"\n";
    }
}
