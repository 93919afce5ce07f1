//! An expression as it was typed, unless its names would now mean other columns.

use indexmap::IndexSet;

use super::part::{Input, Properties};
use super::{Refusable, lacking};
use crate::compile::syntax::xml::Xml;
use crate::expression::references;

/// That of a derived column, or of a split's output.
pub fn of(owner: &Xml, input: &Input) -> Refusable<String> {
    let (rebuilt, names) = with_names(owner.property("Expression"), input)?;
    let typed = owner.property("FriendlyExpression");
    let is_same = match references(typed) {
        Ok(read) => names.is_empty() || read.columns.iter().eq(&names),
        Err(_) => rebuilt.is_empty(),
    };
    Ok(if is_same { typed.into() } else { rebuilt })
}

/// SSIS's own form has `#{lineage}` for a column and `[UPPER](…)` for a call. Returns the usual form, and the columns in it.
fn with_names(mut rest: &str, input: &Input) -> Refusable<(String, IndexSet<String>)> {
    let (mut text, mut names, mut is_quoted) = (String::new(), IndexSet::new(), false);
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        match first {
            '"' => is_quoted = !is_quoted,
            '\\' if is_quoted => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            '#' if !is_quoted && rest.starts_with("#{") => {
                // A name may hold a brace, and a stale id ends with `:invalid`.
                let ends = ["]}", ":invalid}"].into_iter().filter_map(|end| Some(rest.find(end)? + end.len() - 1));
                let end = ends.min().unwrap_or(rest.len());
                let name = input.named(&rest[2..end])?;
                text.push_str(&written(&name)?);
                names.insert(name);
                rest = rest.get(end + 1..).unwrap_or("");
                continue;
            }
            '[' if !is_quoted => {
                length = rest.find(']').map_or(rest.len(), |at| at + 1);
                if rest[length..].starts_with('(') {
                    text.push_str(&rest[1..length - 1]);
                    rest = &rest[length..];
                    continue;
                }
            }
            _ => {}
        }
        text.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    Ok((text, names))
}

/// A column's name in an expression.
pub fn written(name: &str) -> Refusable<String> {
    if name.contains(']') {
        return lacking(format_args!("a column with `]` in its name, `{name}`, in an expression"));
    }
    let is_word = !name.to_ascii_uppercase().starts_with("DT_") && references(name).is_ok_and(|read| read.columns == [name]);
    Ok(if is_word { name.into() } else { format!("[{name}]") })
}
