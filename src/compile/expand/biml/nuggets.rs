//! Splits a BimlScript file into text, nuggets and directives.

use crate::diagnostic::{Code, FileId, Span, Spanned};
use crate::script::tree::PieceKind;
use crate::script::{Outcome, Stop};

#[derive(Clone)]
pub enum Part {
    Piece(PieceKind, Span),
    Directive(Directive),
}

/// `<#@ name attribute="value" #>`, with its name and those of its attributes in lower case.
#[derive(Clone)]
pub struct Directive {
    pub name: String,
    pub span: Span,
    attributes: Vec<(String, Spanned<String>)>,
}

impl Directive {
    pub fn get(&self, attribute: &str) -> Option<&Spanned<String>> {
        self.attributes.iter().find(|(name, _)| name == attribute).map(|(_, value)| value)
    }

    pub fn require(&self, attribute: &str) -> Outcome<&Spanned<String>> {
        let missing = || Stop::error(Code::MissingSetting, format!("the `{}` directive needs `{attribute}`", self.name));
        self.get(attribute).ok_or_else(|| missing().at(self.span))
    }

    pub fn says(&self, attribute: &str, word: &str) -> bool {
        self.get(attribute).is_some_and(|value| value.trim().eq_ignore_ascii_case(word))
    }

    pub fn integer(&self, attribute: &str) -> Outcome<Option<i64>> {
        let read = |value: &Spanned<String>| {
            let message = format!("`{attribute}` is a whole number, not `{}`", value.value);
            value.trim().parse().map_err(|_| Stop::error(Code::InvalidValue, message).at(value.span))
        };
        self.get(attribute).map(read).transpose()
    }
}

pub fn split(file: FileId, text: &str) -> Outcome<Vec<Part>> {
    let (mut parts, mut at) = (Vec::new(), 0);
    while at < text.len() {
        let open = text[at..].find("<#").map_or(text.len(), |found| at + found);
        if open > at {
            // T4 takes one backslash there for an escape, so people write `C:\\<#= name #>`.
            let is_doubled = open < text.len() && text[at..open].ends_with("\\\\");
            parts.push(Part::Piece(PieceKind::Text, Span::new(file, at..open - usize::from(is_doubled))));
        }
        if open == text.len() {
            break;
        }
        let mark = text[open + 2..].chars().next().filter(|mark| "=+@*".contains(*mark));
        let (start, closer) = (open + 2 + usize::from(mark.is_some()), if mark == Some('*') { "*#>" } else { "#>" });
        let Some(end) = text[start..].find(closer).map(|found| start + found) else {
            let message = format!("this `{}` is never closed by `{closer}`", &text[open..start]);
            return Err(Stop::error(Code::Syntax, message).at(Span::new(file, open..start)));
        };
        let inside = Span::new(file, start..end);
        parts.extend(match mark {
            Some('*') => None,
            Some('=') if text[inside.range()].trim().is_empty() => None,
            Some('@') => Some(Part::Directive(directive(text, inside)?)),
            Some('=') => Some(Part::Piece(PieceKind::Print, inside)),
            Some(_) => Some(Part::Piece(PieceKind::Members, inside)),
            None => Some(Part::Piece(PieceKind::Statements, inside)),
        });
        at = end + closer.len();
        // A line of code alone prints no line end. After text one is kept, since it may end an SQL comment.
        let before = text[..open].trim_end_matches([' ', '\t']);
        if mark != Some('=') && (before.is_empty() || before.ends_with('\n')) {
            at += ["\r\n", "\n"].iter().find(|line_end| text[at..].starts_with(**line_end)).map_or(0, |line_end| line_end.len());
        }
    }
    Ok(parts)
}

fn directive(text: &str, span: Span) -> Outcome<Directive> {
    let word = |text: &str| text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    let rest = text[span.range()].trim_start();
    let (name, mut rest) = rest.split_at(word(rest));
    let mut attributes = Vec::new();
    while !rest.trim_start().is_empty() {
        let (attribute, after) = rest.trim_start().split_at(word(rest.trim_start()));
        let quoted = after.trim_start().strip_prefix('=').map(str::trim_start).and_then(|quoted| {
            let quote = quoted.chars().next().filter(|quote| ['"', '\''].contains(quote))?;
            quoted[1..].split_once(quote)
        });
        let Some((value, after)) = quoted else {
            return Err(Stop::error(Code::Syntax, "write a directive as `<#@ name attribute=\"value\" #>`").at(span));
        };
        let end = span.end as usize - after.len() - 1;
        let value = Spanned { value: value.to_string(), span: Span::new(span.file, end - value.len()..end) };
        attributes.push((attribute.to_ascii_lowercase(), value));
        rest = after;
    }
    Ok(Directive { name: name.to_ascii_lowercase(), span, attributes })
}

/// The paths that code passes to `CallBimlScript` as plain literals.
pub fn called_paths(code: &str) -> Vec<String> {
    let literal = |(at, name): (usize, &str)| {
        let arguments = code[at + name.len()..].trim_start_matches(char::is_alphabetic).trim_start().strip_prefix('(')?;
        let (path, after) = arguments.trim_start().trim_start_matches('@').strip_prefix('"')?.split_once('"')?;
        after.trim_start().starts_with([',', ')']).then(|| path.replace("\\\\", "\\"))
    };
    code.to_ascii_lowercase().match_indices("callbimlscript").filter_map(literal).collect()
}
