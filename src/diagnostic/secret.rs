//! Finds passwords in connection strings, and keeps them out of every output.

use std::collections::HashMap;
use std::ops::Range;

/// Text that cannot be printed or serialised by accident.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

/// The secrets typed into a package's metadata, each by the name of the `${NAME}` that stands for it in the plan.
#[derive(Clone, Default)]
pub struct Secrets(HashMap<String, Secret>);

impl Secrets {
    /// Keeps a secret, and returns what stands for it: `${name}`, numbered if another secret has that name.
    pub fn keep(&mut self, name: &str, value: &str) -> String {
        let (secret, numbered) = (Secret::new(value), (2..).map(|number| format!("{name}_{number}")));
        let is_free = |name: &String| self.0.get(name).is_none_or(|known| *known == secret);
        let name = std::iter::once(name.into()).chain(numbered).find(is_free).unwrap_or_default();
        let reference = format!("${{{name}}}");
        self.0.insert(name, secret);
        reference
    }

    /// Keeps each password of a connection string, and returns the string without them.
    pub fn keep_passwords(&mut self, name: &str, text: &str) -> String {
        replace_each_password(text, |password| self.keep(name, password))
    }

    /// Puts the secrets back. Any other `${NAME}` stays.
    pub fn reveal(&self, text: &str) -> String {
        self.0.iter().fold(text.into(), |text: String, (name, secret)| text.replace(&format!("${{{name}}}"), secret.expose()))
    }
}

const KEYS: [&str; 4] = ["password", "pwd", "accesstoken", "secret"];

/// Where the passwords stand in one line: `scheme://user:password@`, and `Password=` or `Pwd=` with its quotes.
pub fn passwords(line: &str) -> Vec<Range<usize>> {
    let lower = line.to_ascii_lowercase();
    let mut found: Vec<Range<usize>> = Vec::new();
    for (at, _) in line.match_indices("://") {
        // People leave `@` and `/` in passwords unescaped, so the last `@` ends it.
        let rest = &line[at + 3..];
        let rest = &rest[..rest.find("://").unwrap_or(rest.len())];
        let before_options = rest.find('?').filter(|&mark| rest[..mark].contains('/') && rest[mark..].contains('='));
        let user_info = &rest[..rest[..before_options.unwrap_or(rest.len())].rfind('@').unwrap_or(0)];
        found.extend(user_info.find(':').map(|colon| at + 4 + colon..at + 3 + user_info.len()));
    }
    for (at, key) in KEYS.iter().flat_map(|key| lower.match_indices(key)) {
        let Some(value) = line[at + key.len()..].trim_start().strip_prefix('=') else { continue };
        let (start, in_url) = (line.len() - value.trim_start().len(), line[..at].ends_with(['?', '&']));
        if !found.iter().any(|known| known.contains(&at)) {
            found.push(start..start + value_length(&line[start..], if in_url { '&' } else { ';' }));
        }
    }
    found.retain(|range| !range.is_empty());
    found.sort_by_key(|range| range.start);
    found.dedup_by(|later, earlier| later.start < earlier.end);
    found
}

/// The length of a value that ends at `end`, or at its closing quote or brace. A doubled one is part of the value.
pub fn value_length(text: &str, end: char) -> usize {
    let closer = match text.chars().next() {
        Some(quote @ ('"' | '\'')) => quote,
        Some('{') => '}',
        _ => return text[..text.find(end).unwrap_or(text.len())].trim_end().len(),
    };
    let mut chars = text.char_indices().skip(1).peekable();
    while let Some((at, c)) = chars.next() {
        if c == closer && chars.next_if(|next| next.1 == closer).is_none() {
            return at + 1;
        }
    }
    text.len()
}

/// A value without its quotes or braces. `None` if they are not closed.
pub fn unquote(value: &str) -> Option<String> {
    let closer = match value.chars().next() {
        Some('"') => "\"",
        Some('\'') => "'",
        Some('{') => "}",
        _ => return Some(value.into()),
    };
    Some(value[1..].strip_suffix(closer)?.replace(&closer.repeat(2), closer))
}

/// The name in `${NAME}`, if that is the whole text.
pub fn variable_name(text: &str) -> Option<&str> {
    text.strip_prefix("${")?.strip_suffix('}').filter(|name| !name.contains('}'))
}

/// Replaces each password in a connection string that is not already a `${NAME}`.
pub fn replace_passwords(text: &str, replacement: &str) -> String {
    replace_each_password(text, |_| replacement.into())
}

pub fn replace_each_password(text: &str, mut replacement: impl FnMut(&str) -> String) -> String {
    let mut text = text.to_string();
    for range in passwords(&text).into_iter().rev() {
        if variable_name(&text[range.clone()]).is_none() {
            text.replace_range(range.clone(), &replacement(&text[range]));
        }
    }
    text
}

/// Any text, such as a line of metadata, with stars for each byte of a password, so that positions stay right.
pub fn mask(text: &str) -> String {
    let mask_line = |line: &str| {
        let mut masked = line.to_string();
        let trimmed = line.trim_end();
        for mut range in passwords(trimmed) {
            // In XML a `;` may end an entity rather than the value.
            while line[range.clone()].contains('&') && line[range.end..].starts_with(';') {
                range.end += 1 + trimmed[range.end + 1..].find([';', '"']).unwrap_or(trimmed.len() - range.end - 1);
                if !line[range.clone()].rsplit(';').next().is_some_and(|last| last.contains('&')) {
                    break;
                }
            }
            if !line[range.clone()].starts_with("${") {
                masked.replace_range(range.clone(), &"*".repeat(range.len()));
            }
        }
        let key = line.to_ascii_lowercase().find("password: ").map(|at| at + "password: ".len());
        if let Some(start) = key.filter(|&start| start < trimmed.len() && masked.is_char_boundary(start)) {
            masked.replace_range(start..trimmed.len(), &"*".repeat(trimmed.len() - start));
        }
        masked
    };
    text.split_inclusive('\n').map(mask_line).collect()
}
