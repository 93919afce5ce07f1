//! Text written so that YAML or XML reads it back as it is, and with no mark that would make its file a template.

/// What YAML 1.1 or 1.2 reads as something other than text, in any case.
const KEYWORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];

/// `text` on one line, quoted unless it reads back as that text: as a key or a value, within `{ }` and `[ ]` too.
pub fn yaml(text: &str) -> String {
    let is_plain = text.starts_with(|first: char| first.is_alphabetic() || first == '_' || first == '/')
        && text.chars().all(|c| c.is_alphanumeric() || " _-./()".contains(c))
        && !text.ends_with(' ')
        && !is_yaml_keyword(text);
    if is_plain { text.into() } else { format!("\"{}\"", yaml_escaped(text)) }
}

/// For between double quotes.
pub fn yaml_escaped(text: &str) -> String {
    let (mut quoted, mut before) = (String::new(), ' ');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\t' | '\n' | '\r' => quoted.extend(c.escape_default()),
            _ if opens_template(before, c) || is_unprintable(c) => {
                quoted += &format!("\\u{:04x}", u32::from(c));
            }
            _ => quoted.push(c),
        }
        before = c;
    }
    quoted
}

/// For the inside of an element.
pub fn xml_text(text: &str) -> String {
    xml(text, &['\r'])
}

/// For between either kind of quotes.
pub fn xml_attribute(text: &str) -> String {
    xml(text, &['\r', '\n', '\t', '"', '\''])
}

fn xml(text: &str, also_escaped: &[char]) -> String {
    let (mut escaped, mut before) = (String::with_capacity(text.len()), ' ');
    for c in text.chars() {
        match c {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '"' if also_escaped.contains(&c) => escaped += "&quot;",
            _ if also_escaped.contains(&c) || (before == '{' && opens_template(before, c)) => {
                escaped += &format!("&#{};", u32::from(c));
            }
            _ => escaped.push(c),
        }
        before = c;
    }
    escaped
}

fn opens_template(first: char, second: char) -> bool {
    matches!((first, second), ('{', '{' | '%' | '#') | ('<', '#'))
}

/// Whether a file that held the text as it is would be a template.
pub fn has_template_mark(text: &str) -> bool {
    ["{{", "{%", "<#"].iter().any(|mark| text.contains(mark))
}

pub fn is_yaml_keyword(text: &str) -> bool {
    KEYWORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}
