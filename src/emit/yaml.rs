//! Text as a YAML scalar.

/// What YAML 1.1 or 1.2 reads as something other than text, in any case.
const KEYWORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];

/// `text` on one line, quoted unless it reads back as that text: as a key or a value, within `{ }` and `[ ]` too.
/// It never holds a mark that would make its file a template.
pub fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|first: char| first.is_alphabetic() || first == '_' || first == '/')
        && text.chars().all(|c| c.is_alphanumeric() || " _-./()".contains(c))
        && !text.ends_with(' ')
        && !KEYWORDS.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_plain {
        return text.into();
    }
    let (mut quoted, mut before) = (String::from('"'), ' ');
    for c in text.chars() {
        let opens_template = matches!((before, c), ('{', '{' | '%' | '#') | ('<', '#'));
        match c {
            '"' | '\\' | '\t' | '\n' | '\r' => quoted.extend(c.escape_default()),
            _ if opens_template || c.is_control() || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(c) => {
                quoted += &format!("\\u{:04x}", u32::from(c));
            }
            _ => quoted.push(c),
        }
        before = c;
    }
    quoted + "\""
}
