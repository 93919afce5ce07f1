//! Which sheet and which of its cells `sheet` and `range` mean.

use super::book::Book;
use crate::connectors::files::header::{listed, shown};
use crate::diagnostic::{Error, Result, nearest};
use crate::types::position_of;

pub(super) const MAX_COLUMNS: u32 = 16_384;

/// The first and last row and column, from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Area {
    pub top: u32,
    pub left: u32,
    pub bottom: u32,
    pub right: u32,
}

impl Area {
    pub const ALL: Self = Self { top: 0, left: 0, bottom: u32::MAX, right: MAX_COLUMNS - 1 };

    /// `A5:F15`; or, with open ends, `A5:F`, `A:F`, `5:15` and `A5`.
    fn parse(text: &str) -> Option<Self> {
        let (first, last) = text.split_once(':').map_or((text, None), |(first, last)| (first, Some(last)));
        let (left, top) = corner(first).filter(|(left, top)| last.is_some() || (left.is_some() && top.is_some()))?;
        let (right, bottom) = last.map_or(Some((None, None)), corner)?;
        let all = Self::ALL;
        let area = Self {
            top: top.unwrap_or(0),
            left: left.unwrap_or(0),
            bottom: bottom.unwrap_or(all.bottom),
            right: right.unwrap_or(all.right),
        };
        (area.top <= area.bottom && area.left <= area.right && area.right < MAX_COLUMNS).then_some(area)
    }

    /// From the row that the sheet numbers `line`.
    pub fn starting_at(self, line: u64) -> Self {
        Self { top: (line - 1).try_into().unwrap_or(u32::MAX), ..self }
    }

    pub fn width(self) -> usize {
        (self.right - self.left) as usize + 1
    }
}

/// The column and row of `B7`, of which one may be left out.
fn corner(text: &str) -> Option<(Option<u32>, Option<u32>)> {
    let text = text.trim().replace('$', "").to_ascii_uppercase();
    let (letters, digits) = text.split_at(text.find(|c: char| !c.is_ascii_uppercase()).unwrap_or(text.len()));
    if text.is_empty() || letters.len() > 3 {
        return None;
    }
    let column = letters.bytes().fold(0, |number, letter| number * 26 + u32::from(letter - b'A') + 1).checked_sub(1);
    let row = if digits.is_empty() { None } else { Some(digits.parse::<u32>().ok()?.checked_sub(1)?) };
    Some((column, row))
}

/// A sheet, if one is named, and its cells.
type Place = (Option<String>, Area);

pub(super) fn locate(book: &Book) -> Result<Place> {
    let (file, format) = (book.file, book.file.format);
    let sheets: Vec<String> = book.worksheets().into_iter().map(|sheet| sheet.name).collect();
    let unknown = |what: &str, name: &str| {
        let near = nearest(name, &sheets).map(|near| format!(" (did you mean {}?)", shown(near))).unwrap_or_default();
        file.error(format!("the workbook has no {what} {}{near}; its sheets are {}", shown(name), listed(&sheets, shown)))
    };
    let (sheet, area) = match format.sheet.as_deref() {
        None => (None, Area::ALL),
        Some(name) => match find(&sheets, name) {
            Some(sheet) => (Some(sheet), Area::ALL),
            None => reference(book, &sheets, name, None)?.ok_or_else(|| unknown("`sheet`", name))?,
        },
    };
    let Some(range) = format.range.as_deref() else { return Ok((sheet, area)) };
    match reference(book, &sheets, range, sheet.as_deref())? {
        Some((Some(other), _)) if sheet.as_ref().is_some_and(|sheet| *sheet != other) => {
            Err(file.error(format!("`range` is on the sheet {}, and `sheet` names another", shown(&other))))
        }
        Some(place) => Ok(place),
        None => match Area::parse(range) {
            Some(area) => Ok((sheet, area)),
            None if range.contains(':') && !range.contains(['!', '$']) => {
                Err(Error::usage(format!("`range` is {}; write it like A5:F15, A5:F or A5", shown(range))).at(file.name))
            }
            None => Err(unknown("`range`", range)),
        },
    }
}

fn find(sheets: &[String], name: &str) -> Option<String> {
    let trimmed = || position_of(sheets.iter().map(|sheet| sheet.trim()), name.trim());
    position_of(sheets.iter().map(String::as_str), name).or_else(trimmed).map(|position| sheets[position].clone())
}

/// A named range, or cells with their sheet. Sheets may each have their own range of one name, which `on` chooses among.
fn reference(book: &Book, sheets: &[String], text: &str, on: Option<&str>) -> Result<Option<Place>> {
    let named = book.names().iter().filter(|(name, _)| name.to_lowercase() == text.to_lowercase());
    let mut places = Vec::new();
    for (name, target) in named {
        let (sheet, mut area) = qualified(sheets, target)
            .ok_or_else(|| book.file.error(format!("the name {} is {}, not one block of cells", shown(name), shown(target))))?;
        if !target.contains(':') {
            (area.bottom, area.right) = (area.top, area.left);
        }
        places.push((sheet, area));
    }
    if places.len() > 1 {
        places.retain(|(sheet, _)| sheet.as_deref() == on);
        if places.len() != 1 {
            return Err(book
                .file
                .error(format!("several ranges are named {}; set `sheet` and `range` in `format`", shown(text))));
        }
    }
    Ok(places.pop().or_else(|| qualified(sheets, text)))
}

/// Excel's `'My sheet'!$A$1:$C$9`, OLE DB's `[Sheet$A1:C9]` and `Sheet$`, or OpenDocument's `$Sheet.$A$1:.$C$9`.
fn qualified(sheets: &[String], text: &str) -> Option<Place> {
    fn inside(text: &str, open: char, close: char) -> &str {
        text.strip_prefix(open).and_then(|rest| rest.strip_suffix(close)).unwrap_or(text)
    }
    let text = inside(inside(text, '[', ']'), '\'', '\'');
    text.match_indices(['!', '$', '.']).find_map(|(at, _)| {
        let (name, cells) = (&text[..at], &text[at + 1..]);
        let sheet = find(sheets, &inside(name.trim_start_matches('$'), '\'', '\'').replace("''", "'"))?;
        let area =
            if cells.is_empty() { Area::ALL } else { Area::parse(&cells.replace(&format!(":{name}."), ":").replace(":.", ":"))? };
        Some((Some(sheet), area))
    })
}
