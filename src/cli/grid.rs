//! Rows of text in aligned columns.

use console::measure_text_width;

use super::terminal::one_line;

/// A longer cell is printed whole, but does not widen its column.
const MOST_WIDTH: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

pub struct Grid {
    aligns: Vec<Align>,
    widths: Vec<usize>,
    /// Until it is printed.
    header: Option<Vec<String>>,
    rows: Vec<Vec<String>>,
}

impl Grid {
    pub fn new<'a>(columns: impl IntoIterator<Item = (&'a str, Align)>) -> Self {
        let (header, aligns): (Vec<String>, Vec<Align>) =
            columns.into_iter().map(|(name, align)| (one_line(name), align)).unzip();
        let widths = header.iter().map(|name| measure_text_width(name)).collect();
        Self { aligns, widths, header: Some(header), rows: Vec::new() }
    }

    pub fn push(&mut self, cells: impl IntoIterator<Item = String>) {
        let cells: Vec<String> = cells.into_iter().map(|cell| one_line(&cell)).collect();
        for (width, cell) in self.widths.iter_mut().zip(&cells) {
            *width = measure_text_width(cell).min(MOST_WIDTH).max(*width);
        }
        self.rows.push(cells);
    }

    /// The lines that have not been taken yet, so that a long result need not be held.
    pub fn take(&mut self) -> String {
        let rule = self.widths.iter().map(|&width| "-".repeat(width)).collect();
        let head = self.header.take().map(|header| [header, rule]).into_iter().flatten();
        head.chain(std::mem::take(&mut self.rows)).map(|cells| self.line(&cells)).collect()
    }

    fn line(&self, cells: &[String]) -> String {
        let padded = |((cell, &width), &align): ((&String, &usize), &Align)| {
            let padding = " ".repeat(width.saturating_sub(measure_text_width(cell)));
            if align == Align::Left { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
        };
        let cells: Vec<String> = cells.iter().zip(&self.widths).zip(&self.aligns).map(padded).collect();
        format!("{}\n", cells.join("  ").trim_end())
    }
}
