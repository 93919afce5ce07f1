//! The texts that were compiled, and places in them.

use std::ops::{Deref, Range};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

/// A range of bytes in one text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

impl<T> Deref for Spanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// A stretch of a template's output, from `start` to the next segment, and what the user wrote to produce it.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub start: u32,
    pub written: Span,
    /// Whether the output is a copy of `written`, byte for byte.
    pub verbatim: bool,
}

struct Source {
    path: String,
    text: Arc<str>,
    /// Empty unless the text is a template's output.
    segments: Vec<Segment>,
}

/// A place as the user sees it. Lines and columns count from 1.
pub struct Location<'a> {
    pub path: &'a str,
    pub line: usize,
    pub column: usize,
    pub line_text: &'a str,
    /// The part of `line_text` that is meant.
    pub marked: Range<usize>,
}

#[derive(Default)]
pub struct Sources(Vec<Source>);

impl Sources {
    pub fn add(&mut self, path: impl Into<String>, text: impl Into<Arc<str>>) -> FileId {
        self.add_expanded(path, text, Vec::new())
    }

    /// Adds a template's output. `segments` are in order of `start`.
    pub fn add_expanded(&mut self, path: impl Into<String>, text: impl Into<Arc<str>>, segments: Vec<Segment>) -> FileId {
        self.0.push(Source { path: path.into(), text: text.into(), segments });
        FileId(self.0.len() as u32 - 1)
    }

    pub fn text(&self, file: FileId) -> &Arc<str> {
        &self.0[file.0 as usize].text
    }

    pub fn path(&self, file: FileId) -> &str {
        &self.0[file.0 as usize].path
    }

    /// Follows a span back through templates to what the user wrote.
    pub fn written(&self, span: Span) -> Span {
        let segments = &self.0[span.file.0 as usize].segments;
        let Some(segment) = segments.get(segments.partition_point(|segment| segment.start <= span.start).saturating_sub(1))
        else {
            return span;
        };
        let written = segment.written;
        let shifted = |offset: u32| (written.start + offset.saturating_sub(segment.start)).min(written.end);
        self.written(if segment.verbatim {
            Span { start: shifted(span.start), end: shifted(span.end), ..written }
        } else {
            written
        })
    }

    pub fn locate(&self, span: Span) -> Location<'_> {
        let span = self.written(span);
        let text = self.text(span.file);
        let start = text.floor_char_boundary(span.start as usize);
        let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let line_text = text[line_start..].lines().next().unwrap_or("");
        let within = |offset: usize| line_text.floor_char_boundary(offset.max(start) - line_start);
        Location {
            path: self.path(span.file),
            line: memchr::memchr_iter(b'\n', &text.as_bytes()[..start]).count() + 1,
            column: text[line_start..start].chars().count() + 1,
            line_text,
            marked: within(start)..within(span.end as usize),
        }
    }
}
