//! An XML document as a flat list of nodes in their order, which is never changed.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::script::{Outcome, Runtime, Stop};

/// With .NET's numbers.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Sort {
    Element = 1,
    Attribute = 2,
    Text = 3,
    CData = 4,
    Comment = 8,
    #[default]
    Document = 9,
    Declaration = 17,
}

#[derive(Default)]
pub struct Entry {
    pub sort: Sort,
    /// With its prefix.
    pub name: String,
    pub namespace: Rc<str>,
    pub text: String,
    pub parent: usize,
    /// Its attributes and its descendants follow it, up to here.
    pub end: usize,
    /// The object that the script has for it, so that there is only one.
    pub object: RefCell<Weak<super::Node>>,
}

impl Entry {
    pub fn local_name(&self) -> &str {
        self.name.split_once(':').map_or(&self.name, |(_, local)| local)
    }

    pub fn is_text(&self) -> bool {
        matches!(self.sort, Sort::Text | Sort::CData)
    }
}

/// The document is the first.
pub struct Tree(pub Vec<Entry>);

fn malformed(cause: impl std::fmt::Display) -> Stop {
    Stop::exception("XmlException", format!("this is not valid XML: {cause}"))
}

impl Default for Tree {
    fn default() -> Self {
        Self(vec![Entry { name: "#document".into(), end: 1, ..Entry::default() }])
    }
}

impl Tree {
    /// Text that is only white space is dropped. `is_file` is whether the declared encoding counts.
    pub fn parse(runtime: &mut dyn Runtime, source: &str, is_file: bool) -> Outcome<Self> {
        let (mut reader, mut tree, mut open, mut text) = (Reader::from_str(source), Self::default(), 0, String::new());
        // Each declared prefix, with its element and its namespace.
        let mut prefixes = Vec::new();
        reader.config_mut().expand_empty_elements = true;
        loop {
            let (start, count) = (reader.buffer_position() as usize, tree.0.len());
            let event = reader.read_event().map_err(malformed)?;
            let written = &source[start..reader.buffer_position() as usize];
            if !matches!(event, Event::Text(_) | Event::GeneralRef(_)) {
                let text = std::mem::take(&mut text);
                if !text.trim_ascii().is_empty() {
                    tree.add(open, Sort::Text, "#text", text);
                }
            }
            match event {
                Event::Text(piece) => text.push_str(&piece.xml10_content()),
                Event::GeneralRef(_) => text.push_str(&unescape(written).map_err(malformed)?),
                Event::Start(tag) => open = tree.add_element(runtime, open, &tag, &mut prefixes)?,
                Event::End(_) => {
                    prefixes.truncate(prefixes.partition_point(|(element, ..)| *element < open));
                    (tree.0[open].end, open) = (tree.0.len(), tree.0[open].parent);
                }
                Event::CData(piece) => tree.add(open, Sort::CData, "#cdata-section", piece.xml10_content().into()),
                Event::Comment(piece) => tree.add(open, Sort::Comment, "#comment", piece.xml10_content().into()),
                Event::Decl(_) => {
                    let lower = written.to_ascii_lowercase();
                    if is_file && lower.contains("encoding") && !lower.contains("utf-") && !source.is_ascii() {
                        return Err(Stop::unsupported("loading XML that is not in a Unicode encoding"));
                    }
                    tree.add(open, Sort::Declaration, "xml", written["<?xml".len()..].trim_end_matches("?>").trim().into());
                }
                Event::Eof => break,
                _ => return Err(Stop::unsupported("XML with a DTD or a processing instruction")),
            }
            runtime.spend(1, written.len() + (tree.0.len() - count) * size_of::<Entry>())?;
        }
        if open != 0 {
            return Err(malformed(format!("`<{}>` is never closed", tree.0[open].name)));
        }
        tree.0[0].end = tree.0.len();
        let has_stray_text = tree.children(0).any(|child| tree.0[child].is_text());
        if has_stray_text || tree.elements(0).count() != 1 {
            return Err(malformed("there must be one root element, and no text outside it"));
        }
        Ok(tree)
    }

    fn add(&mut self, parent: usize, sort: Sort, name: &str, text: String) {
        self.0.push(Entry { sort, name: name.into(), text, parent, end: self.0.len() + 1, ..Entry::default() });
    }

    fn add_element(
        &mut self,
        runtime: &mut dyn Runtime,
        parent: usize,
        tag: &BytesStart,
        prefixes: &mut Vec<(usize, String, Rc<str>)>,
    ) -> Outcome<usize> {
        let element = self.0.len();
        self.add(parent, Sort::Element, tag.name().0, String::new());
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(malformed)?;
            let spaced = attribute.value.replace("\r\n", " ").replace(['\r', '\n', '\t'], " ");
            let (name, value) = (attribute.key.0, unescape(&spaced).map_err(malformed)?);
            if name == "xml:space" && value == "preserve" {
                return Err(Stop::unsupported("`xml:space`"));
            }
            if let Some(prefix) = name.strip_prefix("xmlns:").or((name == "xmlns").then_some("")) {
                prefixes.push((element, prefix.into(), (*value).into()));
            }
            self.add(element, Sort::Attribute, name, value.into());
        }
        for entry in &mut self.0[element..] {
            runtime.spend(prefixes.len() / 8, 0)?;
            let declared =
                |prefix: &str| prefixes.iter().rfind(|(_, known, _)| known == prefix).map(|(.., namespace)| namespace.clone());
            entry.namespace = match entry.name.split_once(':') {
                Some(("xml", _)) => "http://www.w3.org/XML/1998/namespace".into(),
                Some(("xmlns", _)) => "http://www.w3.org/2000/xmlns/".into(),
                Some((prefix, _)) => {
                    declared(prefix).ok_or_else(|| malformed(format!("the prefix `{prefix}` is not declared")))?
                }
                None => declared("").filter(|_| entry.sort == Sort::Element).unwrap_or_default(),
            };
        }
        Ok(element)
    }

    pub fn attributes(&self, index: usize) -> impl Iterator<Item = usize> {
        (index + 1..self.0[index].end).take_while(|&next| self.0[next].sort == Sort::Attribute)
    }

    pub fn children(&self, index: usize) -> impl Iterator<Item = usize> {
        let within = move |next: &usize| *next < self.0[index].end;
        let all = std::iter::successors(Some(index + 1).filter(within), move |&child| Some(self.0[child].end).filter(within));
        all.filter(|&child| self.0[child].sort != Sort::Attribute)
    }

    pub fn elements(&self, index: usize) -> impl Iterator<Item = usize> {
        self.children(index).filter(|&child| self.0[child].sort == Sort::Element)
    }

    /// The elements within it.
    pub fn descendants(&self, index: usize) -> impl Iterator<Item = usize> {
        (index + 1..self.0[index].end).filter(|&next| self.0[next].sort == Sort::Element)
    }

    pub fn parent(&self, index: usize) -> Option<usize> {
        (index > 0).then_some(self.0[index].parent)
    }

    pub fn inner_text(&self, index: usize) -> String {
        let inside = self.0[index + 1..self.0[index].end].iter().filter(|entry| entry.is_text());
        [&self.0[index]].into_iter().chain(inside).map(|entry| &*entry.text).collect()
    }
}
