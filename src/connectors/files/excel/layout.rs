//! Finds the table in a workbook: its sheet, its header and its first row.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use calamine::SheetVisible;

use super::area::{self, Area};
use super::book::Book;
use super::cell::Cell;
use crate::connectors::files::DataFile;
use crate::connectors::files::header::{Header, Wanted, listed, shown};
use crate::diagnostic::Result;
use crate::types::Field;

const SAMPLE_ROWS: usize = 1000;

pub(super) struct Layout {
    pub sheet: String,
    /// The cells below the header.
    pub data: Area,
    /// The header's cells, which are none if there is no header.
    pub names: Vec<String>,
    pub header_line: u64,
}

impl Layout {
    /// The header, with unnamed columns up to `width`.
    pub fn header(&self, width: usize) -> Header {
        padded(&self.names, width)
    }

    pub fn is_named(&self, position: usize) -> bool {
        self.names.get(position).is_some_and(|name| !name.trim().is_empty())
    }

    pub fn positions(&self, file: &DataFile, fields: &[Field]) -> Result<Vec<usize>> {
        if !file.has_header() {
            return Ok((0..fields.len()).collect());
        }
        self.header(unnamed_reach(fields))
            .positions_or(fields, "; check `sheet`, `range`, `header` and `skip` in `format`")
            .map_err(|message| file.error_at(self.header_line, format!("on the sheet {}, {message}", shown(&self.sheet))))
    }
}

fn padded(names: &[String], width: usize) -> Header {
    Header::new((0..width.max(names.len())).map(|position| names.get(position).map_or("", String::as_str)))
}

/// How far the declared names such as `column7` reach. A sheet stores nothing for a header's empty cells.
fn unnamed_reach(fields: &[Field]) -> usize {
    let number = |field: &Field| field.name.to_lowercase().strip_prefix("column")?.parse().ok();
    fields.iter().filter_map(number).filter(|&number| number <= area::MAX_COLUMNS as usize).max().unwrap_or(0)
}

/// `declared` is `None` if the columns are to come from the file. A workbook with only empty rows has no layout.
pub(super) fn find(book: &mut Book, declared: Option<&[Field]>) -> Result<Option<Layout>> {
    let file = book.file;
    let (named, mut area) = area::locate(book)?;
    area.top = area.top.saturating_add(file.format.skip.unwrap_or(0));
    let mut sheets = book.worksheets();
    sheets.retain(|sheet| named.as_ref().is_none_or(|name| *name == sheet.name));
    let (mut samples, mut hidden) = (Vec::new(), Vec::new());
    for sheet in sheets {
        let sample = Sample::take(book, sheet.name, area, declared)?;
        match sample.shapes.is_empty() {
            true => {}
            false if named.is_some() || sheet.visible == SheetVisible::Visible => samples.push(sample),
            false => hidden.push(sample.sheet),
        }
    }
    let choose =
        |problem: &str, sheets: &[String]| file.error(format!("{problem} ({}); set `sheet` in `format`", listed(sheets, shown)));
    let names = |samples: &[Sample]| samples.iter().map(|sample| sample.sheet.clone()).collect::<Vec<_>>();
    if samples.len() > 1 {
        let all = names(&samples);
        samples.retain(|sample| sample.nearest.as_ref().is_some_and(|nearest| nearest.missing == 0));
        match samples.len() {
            0 if declared.is_some() && file.has_header() => return Err(choose("no sheet has all the declared columns", &all)),
            0 => return Err(choose("several sheets have rows", &all)),
            1 => {}
            _ => return Err(choose("several sheets have the declared columns", &names(&samples))),
        }
    }
    match samples.pop() {
        Some(sample) => sample.layout(book, area, declared).map(Some),
        None if hidden.is_empty() => Ok(None),
        None => Err(choose("only hidden sheets have rows", &hidden)),
    }
}

/// Which cells of a row are filled.
struct Shape {
    line: u64,
    first: usize,
    last: usize,
    filled: usize,
    is_text: bool,
}

/// The first of the rows that lack the fewest declared names.
struct Nearest {
    line: u64,
    missing: usize,
}

/// The first rows of a sheet, up to the header if that has been found.
struct Sample {
    sheet: String,
    shapes: Vec<Shape>,
    nearest: Option<Nearest>,
}

impl Sample {
    fn take(book: &mut Book, sheet: String, area: Area, declared: Option<&[Field]>) -> Result<Self> {
        let wanted = declared.filter(|_| book.file.has_header()).map(|fields| (Wanted::new(fields), unnamed_reach(fields)));
        let (mut shapes, mut nearest) = (Vec::new(), None::<Nearest>);
        book.rows(&sheet, area, &mut |row| {
            shapes.push(Shape {
                line: row.line,
                first: row.filled().next().map_or(0, |(position, _)| position),
                last: row.filled().last().map_or(0, |(position, _)| position),
                filled: row.filled().count(),
                is_text: row.filled().all(|(_, cell)| matches!(cell, Cell::Text(_))),
            });
            let missing =
                wanted.as_ref().map(|(wanted, reach)| wanted.missing_from(&padded(&row.texts().collect::<Vec<_>>(), *reach)));
            if let Some(missing) = missing.filter(|&missing| nearest.as_ref().is_none_or(|nearest| missing < nearest.missing)) {
                nearest = Some(Nearest { line: row.line, missing });
            }
            Ok(if missing == Some(0) || shapes.len() == SAMPLE_ROWS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(Self { sheet, shapes, nearest })
    }

    fn layout(self, book: &mut Book, area: Area, declared: Option<&[Field]>) -> Result<Layout> {
        let file = book.file;
        if !file.has_header() {
            self.check_positions(&file, area, declared.map_or(0, <[Field]>::len))?;
            return Ok(Layout { sheet: self.sheet, data: area, names: Vec::new(), header_line: 0 });
        }
        let header_line = match &self.nearest {
            Some(nearest) => nearest.line,
            None if area != Area::ALL || file.format.skip.is_some() => self.shapes[0].line,
            None => self.likely_header(&file)?,
        };
        let mut names = Vec::new();
        book.rows(&self.sheet, area.starting_at(header_line), &mut |row| {
            names = row.texts().collect();
            Ok(ControlFlow::Break(()))
        })?;
        Ok(Layout { sheet: self.sheet, data: area.starting_at(header_line + 1), names, header_line })
    }

    /// Without a header, an empty column A may be a margin or a column of NULLs.
    fn check_positions(&self, file: &DataFile, area: Area, declared: usize) -> Result<()> {
        let has_margin =
            file.format.range.is_none() && area.right == Area::ALL.right && self.shapes.iter().all(|shape| shape.first > 0);
        if declared > area.width() {
            Err(file.error(format!("`range` has {} columns, and {declared} are declared", area.width())))
        } else if declared > 0 && has_margin && self.shapes.iter().any(|shape| shape.last >= declared) {
            Err(file.error_at(self.shapes[0].line, "the rows do not start in column A; set `range` in `format`"))
        } else {
            Ok(())
        }
    }

    /// The first row that is as full as most, allowing for an empty corner, if the rows above it are plainly titles.
    fn likely_header(&self, file: &DataFile) -> Result<u64> {
        let mut counts = BTreeMap::new();
        for shape in &self.shapes {
            *counts.entry(shape.filled).or_insert(0) += 1;
        }
        let least = counts.keys().last().map_or(1, |&fullest| fullest.min(2));
        let usual = counts.into_iter().max_by_key(|&(_, rows)| rows).map_or(1, |(filled, _)| filled);
        let is_full = |index: &usize| {
            let (shape, below) = (&self.shapes[*index], self.shapes.get(index + 1));
            let has_corner = below.is_some_and(|below| below.first < shape.first && below.last <= shape.last);
            shape.filled + usize::from(has_corner) >= usual.max(least)
        };
        let index = (0..self.shapes.len()).find(is_full).unwrap_or(0);
        let (header, titles) = (&self.shapes[index], &self.shapes[..index]);
        let is_apart = titles.last().is_none_or(|title| title.line + 1 < header.line);
        let is_title = |title: &Shape| title.filled == 1 || (header.is_text && title.filled * 2 <= header.filled);
        if titles.is_empty() || (usual > 1 && (titles.iter().all(is_title) || (is_apart && header.is_text))) {
            return Ok(header.line);
        }
        let message = format!("the header may be this row or row {}; set `skip` or `range` in `format`", header.line);
        Err(file.error_at(titles[0].line, message))
    }
}
