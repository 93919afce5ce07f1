//! Rows of text that have been split into cells, none of which is copied on its own.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    Bare,
    Quoted,
    /// It held doubled quotes, so its value is in `Rows::unescaped`.
    Unescaped,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub start: u32,
    pub end: u32,
    pub form: Form,
}

impl Cell {
    #[inline]
    pub fn new(start: usize, end: usize, form: Form) -> Self {
        Self { start: start as u32, end: end as u32, form }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// The line on which the row starts.
    pub line: u64,
    /// The first column that has text after its closing quote. Such a cell is empty, unless it is kept verbatim.
    pub stray_text: Option<u32>,
    pub(super) start: u32,
    pub(super) end: u32,
    pub(super) first_cell: u32,
    pub(super) cells: u32,
}

impl Row {
    #[inline]
    pub fn count(&self) -> usize {
        self.cells as usize
    }
}

#[derive(Debug, Default)]
pub struct Rows {
    pub rows: Vec<Row>,
    pub(super) cells: Vec<Cell>,
    pub(super) text: String,
    pub(super) unescaped: String,
}

impl Rows {
    pub(super) fn clear(&mut self) {
        self.rows.clear();
        self.cells.clear();
        self.text.clear();
        self.unescaped.clear();
    }

    /// A cell's text and whether it was quoted, if the row has that column.
    #[inline(always)]
    pub fn cell(&self, row: &Row, column: usize) -> Option<(&str, bool)> {
        if column >= row.count() {
            return None;
        }
        let cell = self.cells[row.first_cell as usize + column];
        let text = if cell.form == Form::Unescaped { &self.unescaped } else { &self.text };
        Some((text.get(cell.start as usize..cell.end as usize).expect("a cell lies within its text"), cell.form != Form::Bare))
    }

    pub fn cells<'a>(&'a self, row: &'a Row) -> impl DoubleEndedIterator<Item = (&'a str, bool)> + ExactSizeIterator {
        (0..row.count()).map(|column| self.cell(row, column).unwrap_or_default())
    }

    /// A column's texts, with `None` for an unquoted cell that is empty or one of `nulls`, and for a row that is too short.
    pub fn values<'a>(&'a self, column: usize, nulls: &'a [String]) -> impl ExactSizeIterator<Item = Option<&'a str>> + Clone {
        Values { rows: self, rest: self.rows.iter(), column, nulls }
    }

    /// The row as it was written, without its end.
    pub fn raw(&self, row: &Row) -> &str {
        &self.text[row.start as usize..row.end as usize]
    }

    /// The number of cells, less the blank ones at the end.
    pub fn width(&self, row: &Row) -> usize {
        self.cells(row).rposition(|(text, _)| !text.trim_ascii().is_empty()).map_or(0, |last| last + 1)
    }

    /// Whether the row holds nothing but delimiters and white space.
    #[inline]
    pub fn is_empty(&self, row: &Row) -> bool {
        row.stray_text.is_none() && self.cells(row).all(|(text, quoted)| !quoted && text.trim_ascii_start().is_empty())
    }

    pub fn drop_empty(&mut self) {
        let mut rows = std::mem::take(&mut self.rows);
        rows.retain(|row| !self.is_empty(row));
        self.rows = rows;
    }

    /// Cuts each row into cells of so many characters, and one for the rest.
    /// A row that ends within a column has no cells after it.
    pub(super) fn cut(&mut self, widths: &[u32], keeps_padding: bool) {
        self.cells.clear();
        for row in &mut self.rows {
            row.first_cell = self.cells.len() as u32;
            let (mut start, end) = (row.start as usize, row.end as usize);
            let is_ascii = self.text[start..end].is_ascii();
            for width in widths.iter().map(|&width| width as usize).chain([usize::MAX]) {
                let rest = &self.text[start..end];
                let length = if is_ascii { (width <= rest.len()).then_some(width) } else { length_of(rest, width) };
                let padded = &rest[..length.unwrap_or(rest.len())];
                self.cells.push(if keeps_padding {
                    Cell::new(start, start + padded.len(), Form::Bare)
                } else {
                    let value = padded.trim_end_matches(' ');
                    Cell::new(start + value.len() - value.trim_start_matches(' ').len(), start + value.len(), Form::Bare)
                });
                let Some(length) = length else { break };
                start += length;
            }
            row.cells = self.cells.len() as u32 - row.first_cell;
        }
    }
}

/// Not a `map`, whose `next` the compiler leaves out of line in the parsing loops.
#[derive(Clone)]
struct Values<'a> {
    rows: &'a Rows,
    rest: std::slice::Iter<'a, Row>,
    column: usize,
    nulls: &'a [String],
}

impl<'a> Iterator for Values<'a> {
    type Item = Option<&'a str>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let Some((text, quoted)) = self.rows.cell(self.rest.next()?, self.column) else { return Some(None) };
        let is_null = (text.is_empty() || self.nulls.iter().any(|null| null == text)) && !quoted;
        Some((!is_null).then_some(text))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rest.size_hint()
    }
}

impl ExactSizeIterator for Values<'_> {}

/// The bytes in the first `characters` of `text`, if it has that many.
pub(super) fn length_of(text: &str, characters: usize) -> Option<usize> {
    text.char_indices().map(|(index, _)| index).chain([text.len()]).nth(characters)
}
