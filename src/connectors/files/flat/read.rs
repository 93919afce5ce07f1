//! The Flat File source: a file's rows as batches, with a fault for each value that its column cannot hold.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::{Shape, either_line_end};
use crate::connectors::files::DataFile;
use crate::connectors::files::delimited::chunks::{self, Chunks};
use crate::connectors::files::delimited::text::{Advice, Text};
use crate::connectors::files::delimited::{self, Row, Rows, Splitter, Syntax};
use crate::diagnostic::Result;
use crate::plan::{FlatFormat, Format};
use crate::types::{Batch, DataType, DateOrder, Fault, Field, Locale, Mismatch, Value, parse_column};

const ADVICE: Advice = Advice {
    encoding: "check `IsUnicode` and `CodePage` in the flat-file format",
    no_quote: "if quotes are plain text in this file, remove `TextQualifier` from the flat-file format",
    row_delimiter: "check the `Delimiter` of the format's last column",
};

pub struct FlatReader<'a> {
    format: &'a FlatFormat,
    shape: Shape<'a>,
    retain_nulls: bool,
}

impl<'a> FlatReader<'a> {
    pub fn new(format: &'a FlatFormat, retain_nulls: bool) -> Result<Self> {
        Ok(Self { format, shape: Shape::of(format)?, retain_nulls })
    }

    pub fn fields(&self) -> Vec<Field> {
        self.format.columns.iter().map(|column| column.field.clone()).collect()
    }

    /// `name` is the file as messages show it. Faults are in row order; a truncation has the mismatch `TooLong` and the whole
    /// text as its value. With `keep_raw`, a batch that has faults carries each row's text.
    pub fn read(&self, path: &Path, name: &str, keep_raw: bool, each: &mut dyn FnMut(Batch) -> Result<()>) -> Result<()> {
        let format = self.format;
        let stored = Format { encoding: Some(format.encoding.clone()), ..Format::default() };
        let mut text = Text::open(&DataFile { path, name, format: &stored })?;
        text.advice = &ADVICE;
        let mut splitter = self.splitter();
        match (format.header_rows_to_skip as usize, either_line_end(&format.header_row_delimiter)) {
            (count @ 0, _) | (count, "") => self.skip(&mut text, &mut splitter, count)?,
            (count, end) => {
                self.skip(&mut text, &mut Splitter::new(Syntax { row_delimiter: Some(end), ..Syntax::default() }), count)?
            }
        }
        self.skip(&mut text, &mut splitter, usize::from(format.has_header) + format.data_rows_to_skip as usize)?;
        let name: Arc<str> = name.into();
        Chunks { text, splitter, keeps_empty: true }.for_each(|rows| {
            let mut batch = self.batch(rows);
            batch.origin = delimited::origin(rows, &name, keep_raw && !batch.faults.is_empty());
            let has_blanks = rows.rows.iter().any(|row| self.is_blank_line(rows, row));
            each(if has_blanks { batch.filter(|row| !self.is_blank_line(rows, &rows.rows[row])) } else { batch })
        })
    }

    /// Refuses a first row that takes in the whole file for want of its delimiter: the data would be skipped with it.
    fn skip(&self, text: &mut Text, splitter: &mut Splitter, count: usize) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        let mut rows = Rows::default();
        let (bytes, line) = chunks::look(text, splitter, 1, &mut rows)?;
        let has_lines = |row| rows.cells(row).any(|(text, quoted)| !quoted && text.trim_ascii_end().contains(['\r', '\n']));
        if !self.shape.row_end.is_empty() && rows.rows.iter().any(|row| rows.raw(row).len() == bytes && has_lines(row)) {
            let message =
                format!("the row to skip runs to the end of the file; {}, and `HeaderRowDelimiter`", ADVICE.row_delimiter);
            return Err(text.file.error_at(text.line, message));
        }
        text.advance(bytes, line);
        chunks::skip(text, splitter, count - 1)
    }

    /// Such a line is no row, except in a file of one delimited column, where it is an empty value.
    #[inline]
    fn is_blank_line(&self, rows: &Rows, row: &Row) -> bool {
        match self.shape.is_fixed {
            true => rows.raw(row).is_empty(),
            false => row.count() == 1 && self.format.columns.len() > 1 && rows.is_empty(row),
        }
    }

    fn splitter(&self) -> Splitter {
        let (Shape { row_end, is_fixed, qualifier }, columns) = (&self.shape, &self.format.columns);
        // A column that the row's end closes takes the rest of the row.
        let bounded = &columns[..columns.len() - usize::from(!row_end.is_empty())];
        let widths: Vec<u32> = bounded.iter().filter_map(|column| column.width).collect();
        let delimiters: Vec<&str> = bounded.iter().filter(|_| !is_fixed).map(|column| &*column.delimiter).chain([""]).collect();
        let row_delimiter = Some(either_line_end(row_end));
        let mut splitter = Splitter::new(Syntax { delimiters: &delimiters, row_delimiter, quote: qualifier, widths: &widths });
        splitter.keep_verbatim();
        (0..delimiters.len()).filter(|&column| !columns[column].qualified).for_each(|column| splitter.ignore_quotes(column));
        splitter
    }

    /// Which of a row's cells holds a column. The splitter makes none for a width of zero.
    fn cell_of(&self, column: usize) -> usize {
        let columns = &self.format.columns;
        match columns[column].width {
            Some(0) if column + 1 < columns.len() => usize::MAX,
            _ if self.shape.is_fixed => columns[..column].iter().filter(|before| before.width != Some(0)).count(),
            _ => column,
        }
    }

    fn batch(&self, rows: &Rows) -> Batch {
        let mut locale = Locale { date_order: Some(self.format.date_order), decimal: Some(self.format.decimal), ..Locale::EN_US };
        let (mut columns, mut faults) = (Vec::with_capacity(self.format.columns.len()), Vec::new());
        for (column, data_type) in self.format.columns.iter().map(|column| column.field.data_type).enumerate() {
            let empty = match data_type {
                _ if self.retain_nulls => None,
                _ if data_type.is_text() => Some(""),
                _ => (data_type.is_number() || data_type == DataType::Bit).then_some("0"),
            };
            let texts = Texts { cells: rows.values(self.cell_of(column), &[]), empty, is_text: data_type.is_text() };
            columns.push(parse_column(texts, data_type, &mut locale, column, &mut faults));
        }
        faults.iter_mut().for_each(blame_locale);
        let strays: Vec<Fault> =
            rows.rows.iter().enumerate().filter_map(|(index, row)| self.stray_text(rows, row, index)).collect();
        for column in strays.iter().filter_map(|stray| stray.column).collect::<BTreeSet<_>>() {
            let is_stray = |row| strays.binary_search_by_key(&(row, Some(column)), |stray| (stray.row, stray.column)).is_ok();
            columns[column] =
                columns[column].take(&(0..rows.rows.len()).map(|row| (!is_stray(row)).then_some(row as u32)).collect());
            faults.retain(|fault| fault.column != Some(column) || !is_stray(fault.row));
        }
        faults.extend(strays);
        faults.sort_by_key(|fault| (fault.row, fault.column));
        Batch { faults, ..Batch::new(columns, rows.rows.len()) }
    }

    /// The fault of a row in which a field goes on after its closing qualifier, unless with surplus fields.
    #[inline]
    fn stray_text(&self, rows: &Rows, row: &Row, index: usize) -> Option<Fault> {
        let (column, columns) = (row.stray_text? as usize, &self.format.columns);
        let (text, _) = rows.cell(row, column)?;
        if column > 0
            && column + 1 == columns.len()
            && text.contains(&[self.shape.qualifier, &columns[column - 1].delimiter].concat())
        {
            return None;
        }
        let reason = format!("has text after its closing qualifier; {}", ADVICE.no_quote);
        Some(Fault::in_value(index, column, &Value::from(text), reason))
    }
}

/// Words a fault by the locale, since a flat-file format has no `date_order` or `decimal`.
fn blame_locale(fault: &mut Fault) {
    let expected = match fault.mismatch {
        Some(Mismatch::OtherDateOrder(DateOrder::Mdy)) => "date with the month first".into(),
        Some(Mismatch::OtherDateOrder(DateOrder::Dmy)) => "date with the day first".into(),
        Some(Mismatch::OtherDecimal(mark)) => format!("number with `{mark}` as its decimal mark"),
        _ => return,
    };
    fault.reason = format!("is not a {expected}, as the format's locale has it");
}

/// A column's texts, with `empty` for each empty field. Not a `map`, whose `next` the compiler leaves out of line.
#[derive(Clone)]
struct Texts<I> {
    cells: I,
    empty: Option<&'static str>,
    /// In any other column, a field of spaces is empty.
    is_text: bool,
}

impl<'a, I: Iterator<Item = Option<&'a str>>> Iterator for Texts<I> {
    type Item = Option<&'a str>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let Some(text) = self.cells.next()? else { return Some(self.empty) };
        let text = if self.is_text { text } else { text.trim_ascii() };
        Some(if text.is_empty() { self.empty } else { Some(text) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.cells.size_hint()
    }
}

impl<'a, I: ExactSizeIterator<Item = Option<&'a str>>> ExactSizeIterator for Texts<I> {}
