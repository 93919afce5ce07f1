//! Splits text into rows and cells. It knows nothing of files, headers or types.

use super::marks::Marks;
use super::rows::{Cell, Form, Row, Rows, length_of};
use crate::types::BATCH_BYTES;

pub const MAX_COLUMNS: usize = 32_768;

/// How rows and cells are told apart.
#[derive(Clone, Copy, Debug, Default)]
pub struct Syntax<'a> {
    /// What follows each column; the last one serves all further columns. After empty text, the cell is the rest of the row.
    pub delimiters: &'a [&'a str],
    /// `None` is LF, CRLF or CR, and LF is CRLF too. With empty text, a row is as long as its `widths`.
    pub row_delimiter: Option<&'a str>,
    /// Empty for none.
    pub quote: &'a str,
    /// In characters, for a file without delimiters.
    pub widths: &'a [u32],
}

/// How far one call got.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    pub bytes: usize,
    /// The line on which the next row starts.
    pub line: u64,
    /// Why the next row could not be split.
    pub halt: Option<Halt>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Halt {
    /// The row may go on past the text, within a quote if one opened on that line.
    NeedsMore {
        open_quote: Option<u64>,
    },
    UnclosedQuote {
        line: u64,
    },
    TooManyColumns,
}

/// LF, CRLF and a lone CR each end one line.
pub(super) fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr2_iter(b'\n', b'\r', text).filter(|&position| ends_line(text, position)).count() as u64
}

#[inline]
fn ends_line(text: &[u8], position: usize) -> bool {
    text[position] == b'\n' || (text[position] == b'\r' && text.get(position + 1) != Some(&b'\n'))
}

/// A delimiter, a quote or a row end.
struct Token {
    /// 256 for empty text, which stands nowhere.
    first: u16,
    bytes: Box<[u8]>,
    lines: u64,
    /// It is one byte that is in no line end and starts no other kind of token.
    is_simple: bool,
    /// Of a delimiter: the cell before it may be quoted.
    follows_quotes: bool,
}

impl Token {
    fn new(text: &str, others: &[&str]) -> Self {
        let (bytes, lines) = (text.as_bytes(), count_lines(text.as_bytes()));
        let is_simple = bytes.len() == 1 && lines == 0 && !others.iter().any(|other| other.starts_with(text));
        Self {
            first: bytes.first().map_or(256, |&byte| byte.into()),
            bytes: bytes.into(),
            lines,
            is_simple,
            follows_quotes: true,
        }
    }

    #[inline(always)]
    fn starts_at(&self, text: &[u8], position: usize) -> bool {
        text.get(position).is_some_and(|&byte| u16::from(byte) == self.first)
    }

    #[inline(always)]
    fn is_at(&self, text: &[u8], position: usize) -> bool {
        self.starts_at(text, position) && (self.bytes.len() == 1 || text[position..].starts_with(&self.bytes))
    }
}

pub struct Splitter {
    delimiters: Vec<Token>,
    row_ends: Vec<Token>,
    quote: Token,
    widths: Vec<u32>,
    /// The characters in each row, if nothing ends one.
    row_length: Option<usize>,
    /// The bytes after a row that must be seen to be sure of its end.
    lookahead: usize,
    skips_space: bool,
    is_verbatim: bool,
    needles: Vec<u8>,
    marks: Marks,
}

/// What follows a cell, and where the next one starts.
enum Next {
    Cell(usize),
    Row(usize),
}

impl Splitter {
    pub fn new(syntax: Syntax) -> Self {
        let row_ends = match syntax.row_delimiter {
            None => vec!["\n", "\r\n", "\r"],
            Some("\n") => vec!["\n", "\r\n"],
            Some(other) => vec![other],
        };
        let delimiters = if syntax.delimiters.is_empty() { &[""] } else { syntax.delimiters };
        let all = [delimiters, &row_ends, &[syntax.quote, "\n", "\r"]].concat();
        let mut needles: Vec<u8> = all.iter().filter_map(|token| token.bytes().next()).collect();
        needles.sort_unstable();
        needles.dedup();
        let row_length = syntax.widths.iter().map(|&width| width as usize).sum();
        Self {
            delimiters: delimiters.iter().map(|delimiter| Token::new(delimiter, &row_ends)).collect(),
            row_ends: row_ends.iter().map(|end| Token::new(end, &[])).collect(),
            quote: Token::new(syntax.quote, &[]),
            widths: syntax.widths.iter().copied().filter(|&width| width > 0).collect(),
            row_length: (syntax.row_delimiter == Some("") && row_length > 0).then_some(row_length),
            lookahead: all.iter().map(|token| token.len()).max().unwrap_or(1),
            skips_space: false,
            is_verbatim: false,
            needles,
            marks: Marks::default(),
        }
    }

    /// Takes one space after a delimiter as part of it.
    pub fn skip_space(&mut self) {
        self.skips_space = true;
        self.delimiters.iter_mut().for_each(|delimiter| delimiter.is_simple = false);
    }

    /// Keeps the padding of fixed-width cells, and the whole of a cell that has text after its closing quote.
    pub fn keep_verbatim(&mut self) {
        self.is_verbatim = true;
    }

    /// Takes quotes as plain text in a column that has a delimiter of its own.
    pub fn ignore_quotes(&mut self, column: usize) {
        self.delimiters[column].follows_quotes = false;
    }

    /// Fills `out` with the whole rows at the start of `text`: at most `most`, and about a batch's bytes.
    /// `text` starts on `line` and is shorter than 4 GB; `is_last` says that nothing follows it.
    pub fn split(&mut self, text: &str, is_last: bool, line: u64, most: usize, out: &mut Rows) -> Progress {
        out.clear();
        self.marks.find(text.as_bytes(), &self.needles);
        let mut progress = Progress { bytes: 0, line, halt: None };
        while progress.halt.is_none() && progress.bytes < text.len().min(BATCH_BYTES) && out.rows.len() < most {
            let mut line = progress.line;
            let row = match self.row_length {
                None => self.row(text, progress.bytes, &mut line, out),
                Some(length) => Ok(row_of_length(text, progress.bytes, length, &mut line)),
            };
            match row {
                Ok((row, next)) if is_last || next + self.lookahead <= text.len() => {
                    out.rows.push(row);
                    (progress.bytes, progress.line) = (next, line);
                }
                Ok(_) => progress.halt = Some(Halt::NeedsMore { open_quote: None }),
                Err(Halt::NeedsMore { open_quote: Some(line) }) if is_last => progress.halt = Some(Halt::UnclosedQuote { line }),
                Err(halt) => progress.halt = Some(halt),
            }
        }
        out.text.push_str(&text[..progress.bytes]);
        if !self.widths.is_empty() {
            out.cut(&self.widths, self.is_verbatim);
        }
        progress
    }

    /// The row at `start`, and where the next one starts.
    #[inline]
    fn row(&self, text: &str, start: usize, line: &mut u64, out: &mut Rows) -> Result<(Row, usize), Halt> {
        let (bytes, first_line, first_cell) = (text.as_bytes(), *line, out.cells.len() as u32);
        let (mut position, mut stray_text) = (start, None);
        for column in 0..MAX_COLUMNS {
            let delimiter = &self.delimiters[column.min(self.delimiters.len() - 1)];
            let (cell, end, next) = if self.quote.is_at(bytes, position) && delimiter.follows_quotes {
                let opened = *line;
                let (mut cell, after) = self.quoted(text, position, line, &mut out.unescaped)?;
                let closed = *line;
                let (end, next) = match delimiter.is_simple && delimiter.starts_at(bytes, after) {
                    true => (after, Next::Cell(after + 1)),
                    false => self.cell_end(bytes, after, delimiter, line),
                };
                if end > after && !bytes[after..end].trim_ascii().is_empty() {
                    // Most likely the quote was never closed, and what it took in are rows of their own.
                    if closed > opened {
                        let is_sure = end + self.lookahead <= bytes.len();
                        let unsure = Halt::NeedsMore { open_quote: Some(opened) };
                        return Err(if is_sure { Halt::UnclosedQuote { line: opened } } else { unsure });
                    }
                    cell = Cell::new(if self.is_verbatim { position } else { end }, end, Form::Bare);
                    stray_text = stray_text.or(Some(column as u32));
                }
                (cell, end, next)
            } else {
                let (end, next) = self.cell_end(bytes, position, delimiter, line);
                (Cell::new(position, end, Form::Bare), end, next)
            };
            out.cells.push(cell);
            match next {
                Next::Cell(next) => position = next,
                Next::Row(next) => {
                    let (start, end, cells) = (start as u32, end as u32, column as u32 + 1);
                    return Ok((Row { line: first_line, stray_text, start, end, first_cell, cells }, next));
                }
            }
        }
        Err(Halt::TooManyColumns)
    }

    /// Where the unquoted text at `position` ends. Of a delimiter and a row end that both stand there, the longer counts.
    #[inline(always)]
    fn cell_end(&self, text: &[u8], mut position: usize, delimiter: &Token, line: &mut u64) -> (usize, Next) {
        loop {
            position = self.marks.next(position);
            if delimiter.is_simple && delimiter.starts_at(text, position) {
                return (position, Next::Cell(position + 1));
            }
            if position == text.len() {
                return (position, Next::Row(position));
            }
            let row_end = self.row_ends.iter().find(|end| end.is_at(text, position));
            if delimiter.is_at(text, position) && row_end.is_none_or(|end| end.bytes.len() < delimiter.bytes.len()) {
                *line += delimiter.lines;
                let next = position + delimiter.bytes.len();
                return (position, Next::Cell(next + usize::from(self.skips_space && text.get(next) == Some(&b' '))));
            }
            if let Some(end) = row_end {
                *line += end.lines;
                return (position, Next::Row(position + end.bytes.len()));
            }
            *line += u64::from(ends_line(text, position));
            position += 1;
        }
    }

    /// The cell whose quote opens at `open`, and the position after its closing quote.
    #[inline(always)]
    fn quoted(&self, text: &str, open: usize, line: &mut u64, unescaped: &mut String) -> Result<(Cell, usize), Halt> {
        let (bytes, size, opened, copy_start) = (text.as_bytes(), self.quote.bytes.len(), *line, unescaped.len());
        let (mut start, mut position) = (open + size, open + size);
        loop {
            position = self.marks.next(position);
            if !self.quote.is_at(bytes, position) {
                if position == bytes.len() {
                    return Err(Halt::NeedsMore { open_quote: Some(opened) });
                }
                *line += u64::from(ends_line(bytes, position));
                position += 1;
            } else if self.quote.is_at(bytes, position + size) {
                unescaped.push_str(&text[start..position + size]);
                position += 2 * size;
                start = position;
            } else if start == open + size {
                return Ok((Cell::new(start, position, Form::Quoted), position + size));
            } else {
                unescaped.push_str(&text[start..position]);
                return Ok((Cell::new(copy_start, unescaped.len(), Form::Unescaped), position + size));
            }
        }
    }
}

/// Rows that nothing ends are numbered as if they were lines.
fn row_of_length(text: &str, start: usize, length: usize, line: &mut u64) -> (Row, usize) {
    let end = length_of(&text[start..], length).map_or(text.len(), |bytes| start + bytes);
    let written = start + text[start..end].trim_end_matches(['\r', '\n']).len();
    *line += 1;
    (Row { line: *line - 1, stray_text: None, start: start as u32, end: written as u32, first_cell: 0, cells: 0 }, end)
}
