//! Puts the real values back into a template's output, spelt so that YAML or XML reads each as the text that it is.

use std::ops::Range;

use quick_xml::Reader;
use quick_xml::events::Event;
use saphyr_parser::ScalarStyle;

use super::disguise::{self, is_disguised, reveal, revealed};
use crate::compile::syntax::{Spelling, quote, xml, yaml};
use crate::diagnostic::{FileId, Segment, Sources, Span};

/// The new text, whose segments lead to `file`. What follows a syntax error stays disguised, for the parser to refuse.
pub fn values(file: FileId, spelling: Spelling, sources: &Sources) -> (String, Vec<Segment>) {
    let old = sources.text(file);
    let mut rewrite = Rewrite { file, old, done: 0, new: String::with_capacity(old.len()), segments: Vec::new() };
    match spelling {
        Spelling::Yaml => rewrite.yaml(),
        Spelling::Xml => rewrite.xml(),
    }
    rewrite.keep_to(old.len());
    (rewrite.new, rewrite.segments)
}

struct Rewrite<'a> {
    file: FileId,
    old: &'a str,
    /// How much of `old` has been dealt with.
    done: usize,
    new: String,
    segments: Vec<Segment>,
}

impl Rewrite<'_> {
    fn add(&mut self, range: Range<usize>, text: &str, verbatim: bool) {
        self.done = range.end;
        if !text.is_empty() {
            self.segments.push(Segment { start: self.new.len() as u32, written: Span::new(self.file, range), verbatim });
            self.new += text;
        }
    }

    fn keep_to(&mut self, end: usize) {
        self.add(self.done..end, &self.old[self.done..end], true);
    }

    fn replace(&mut self, range: Range<usize>, text: &str) {
        self.keep_to(range.start);
        self.add(range, text, false);
    }

    /// Replaces each run of disguised characters by `spell` of what it stands for.
    fn reveal(&mut self, within: Range<usize>, spell: fn(&str) -> String) {
        let mut from = within.start;
        while let Some(start) = self.old[from..within.end].find(is_disguised).map(|at| from + at) {
            from = self.old[start..within.end].find(|c| !is_disguised(c)).map_or(within.end, |length| start + length);
            self.replace(start..from, &spell(&revealed(&self.old[start..from])));
        }
    }

    fn yaml(&mut self) {
        let mut gap_start = 0;
        for scalar in yaml::scalars(self.old) {
            self.yaml_comments(gap_start..scalar.range.start);
            gap_start = scalar.range.end;
            let written = &self.old[scalar.range.clone()];
            match scalar.style {
                _ if !disguise::is_in(written) => {}
                ScalarStyle::Plain if disguise::is_json(&scalar.text) && !scalar.is_key => {
                    self.replace(scalar.range, &revealed(&scalar.text))
                }
                ScalarStyle::Literal | ScalarStyle::Folded if fits_block(written) => self.reveal(scalar.range, str::to_string),
                _ if written.contains('\n') => self.quote_lines(&scalar),
                _ => self.replace(scalar.range, &quote::yaml(&revealed(&scalar.text))),
            }
        }
        self.yaml_comments(gap_start..self.old.len());
    }

    fn yaml_comments(&mut self, gap: Range<usize>) {
        let mut start = gap.start;
        for line in self.old[gap].split_inclusive('\n') {
            line.find('#')
                .into_iter()
                .for_each(|at| self.reveal(start + at..start + line.len(), |text| text.replace(char::is_control, " ")));
            start += line.len();
        }
    }

    /// Writes a scalar of several lines in double quotes, each part of it leading to the line that it came from.
    fn quote_lines(&mut self, scalar: &yaml::Scalar) {
        let (mut rest, mut line_start) = (scalar.text.as_str(), scalar.range.start);
        self.replace(line_start..line_start + 1, "\"");
        for line in self.old[scalar.range.clone()].split_inclusive('\n') {
            let (content, start) = (line.trim(), line_start + line.len() - line.trim_start().len());
            line_start += line.len();
            let is_header = start == scalar.range.start && scalar.style != ScalarStyle::Plain;
            // Quotes and escapes are not in the value, so the start of the line has to do.
            let known = content.split(['\\', '\'', '"']).next().unwrap_or("");
            if let Some(at) = rest.find(known).filter(|_| !known.is_empty() && !is_header) {
                self.new += &quote::yaml_escaped(&revealed(&rest[..at]));
                self.add(start..start + content.len(), &quote::yaml_escaped(&revealed(known)), false);
                rest = &rest[at + known.len()..];
            }
        }
        self.new += &(quote::yaml_escaped(&revealed(rest)) + "\"");
        self.done = scalar.range.end;
    }

    fn xml(&mut self) {
        let (old, mut reader) = (self.old, Reader::from_str(self.old));
        loop {
            let start = reader.buffer_position() as usize;
            let event = reader.read_event().unwrap_or(Event::Eof);
            let range = start..reader.buffer_position() as usize;
            match event {
                Event::Eof => return,
                _ if !disguise::is_in(&old[range.clone()]) => {}
                Event::Text(_) => self.reveal(range, quote::xml_text),
                Event::CData(_) => self.cdata(range.start..range.end - "]]>".len()),
                Event::Comment(_) => self.reveal(range, |text| text.replace('-', "\u{2010}")),
                Event::Start(tag) | Event::Empty(tag) => {
                    let values =
                        tag.attributes().map_while(Result::ok).filter_map(|attribute| xml::range_in(old, &attribute.value));
                    values.for_each(|value| self.reveal(value, quote::xml_attribute));
                }
                _ => {}
            }
        }
    }

    fn cdata(&mut self, within: Range<usize>) {
        for (at, c) in self.old[within.clone()].char_indices().filter(|&(_, c)| c == '>' || is_disguised(c)) {
            let at = within.start + at;
            self.keep_to(at);
            let spelt = match reveal(c) {
                Some('>') if self.new.ends_with("]]") => "]]><![CDATA[>".into(),
                Some('\r') => "]]>&#13;<![CDATA[".into(),
                other => String::from_iter(other),
            };
            self.replace(at..at + c.len_utf8(), &spelt);
        }
    }
}

/// Whether the values can stand in a block as they are, without breaking a line or changing its indentation.
fn fits_block(written: &str) -> bool {
    let breaks = |c: char| is_disguised(c) && reveal(c).is_some_and(char::is_control);
    let indents = |line: &str| line.starts_with(is_disguised) && line.chars().find_map(reveal).is_none_or(char::is_whitespace);
    !written.contains(breaks) && !written.lines().map(str::trim_start).any(indents)
}
