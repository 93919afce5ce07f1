//! A tree of XML elements, and its text. Whatever is put in it stays text.

use std::fmt::Display;

#[derive(Clone, Debug, Default)]
pub struct Element {
    pub name: &'static str,
    pub attributes: Vec<(&'static str, String)>,
    pub children: Vec<Element>,
    pub text: String,
}

impl Element {
    pub fn new(name: &'static str) -> Self {
        Self { name, ..Self::default() }
    }

    /// Adds an attribute, or replaces its value.
    pub fn set(&mut self, name: &'static str, value: impl Display) {
        match self.attributes.iter_mut().find(|known| known.0 == name) {
            Some(known) => known.1 = value.to_string(),
            None => self.attributes.push((name, value.to_string())),
        }
    }

    pub fn with(mut self, name: &'static str, value: impl Display) -> Self {
        self.set(name, value);
        self
    }

    pub fn with_if(self, is_wanted: bool, name: &'static str, value: impl Display) -> Self {
        if is_wanted { self.with(name, value) } else { self }
    }

    pub fn with_some(self, name: &'static str, value: Option<impl Display>) -> Self {
        value.into_iter().fold(self, |element, value| element.with(name, value))
    }

    pub fn text(self, text: impl Display) -> Self {
        Self { text: text.to_string(), ..self }
    }

    pub fn child(self, child: Self) -> Self {
        self.children([child])
    }

    pub fn children(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    /// Adds a child that holds these, unless there are none.
    pub fn list(self, name: &'static str, items: impl IntoIterator<Item = Self>) -> Self {
        let list = Self::new(name).children(items);
        if list.children.is_empty() { self } else { self.child(list) }
    }

    /// A whole file. Fails with a character that XML cannot hold.
    pub fn document(&self) -> Result<String, char> {
        let mut text = String::from("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n");
        self.write(&mut text, Some(0))?;
        Ok(text)
    }

    /// On one line, for a property whose value is XML.
    pub fn fragment(&self) -> Result<String, char> {
        let mut text = String::new();
        self.write(&mut text, None)?;
        Ok(text)
    }

    fn write(&self, out: &mut String, depth: Option<usize>) -> Result<(), char> {
        let indent = |out: &mut String, depth: usize| out.extend(std::iter::repeat_n("  ", depth));
        indent(out, depth.unwrap_or(0));
        out.extend(["<", self.name]);
        for (name, value) in &self.attributes {
            match depth.filter(|_| self.attributes.len() > 2) {
                Some(depth) => {
                    out.push('\n');
                    indent(out, depth + 1);
                }
                None => out.push(' '),
            }
            out.extend([name, "=\""]);
            escape(value, true, out)?;
            out.push('"');
        }
        if self.children.is_empty() && self.text.is_empty() {
            out.push_str(" />");
        } else {
            out.push('>');
            escape(&self.text, false, out)?;
            let inner = depth.filter(|_| self.text.is_empty()).map(|depth| depth + 1);
            out.extend(inner.map(|_| '\n'));
            self.children.iter().try_for_each(|child| child.write(out, inner))?;
            indent(out, inner.map_or(0, |inner| inner - 1));
            out.extend(["</", self.name, ">"]);
        }
        out.extend(depth.map(|_| '\n'));
        Ok(())
    }
}

/// A reader turns a plain carriage return into a line feed, and in an attribute any white space into a blank.
fn escape(text: &str, is_attribute: bool, out: &mut String) -> Result<(), char> {
    for c in text.chars() {
        match c {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '\r' => out.push_str("&#xD;"),
            '"' if is_attribute => out.push_str("&quot;"),
            '\n' if is_attribute => out.push_str("&#xA;"),
            '\t' if is_attribute => out.push_str("&#x9;"),
            '\n' | '\t' => out.push(c),
            '\0'..' ' | '\u{FFFE}' | '\u{FFFF}' => return Err(c),
            _ => out.push(c),
        }
    }
    Ok(())
}
