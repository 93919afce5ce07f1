//! Judges which delimiter and header row suit the first rows of a file. Several answers are a tie.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::rows::{Row, Rows};
use crate::connectors::files::header::{Header, Wanted};

/// The first rows of a file, as one delimiter splits them. The very first is not empty.
pub(super) struct Sample<'a> {
    pub delimiter: &'a str,
    pub rows: Rows,
}

/// A delimiter, and the row that is the header if the file has one.
#[derive(Clone, Copy)]
pub(super) struct Choice<'a> {
    pub sample: &'a Sample<'a>,
    pub row: usize,
}

impl Choice<'_> {
    pub fn count(&self) -> usize {
        self.sample.rows.rows[self.row].count()
    }

    fn width(&self) -> usize {
        self.sample.rows.width(&self.sample.rows.rows[self.row])
    }
}

impl Sample<'_> {
    pub fn header(&self, row: usize) -> Header {
        let row = &self.rows.rows[row];
        Header::new(self.rows.cells(row).take(self.rows.width(row)).map(|(text, _)| text))
    }

    /// The commonest measure of the rows, the smaller of two as common, and how many rows have it. Zero is not counted.
    pub fn usual(&self, measure: impl Fn(&Row) -> usize) -> (usize, usize) {
        let mut counts = BTreeMap::new();
        let sound = self.rows.rows.iter().filter(|row| row.stray_text.is_none() && !self.rows.is_empty(row));
        for size in sound.map(measure).filter(|&size| size > 0) {
            *counts.entry(size).or_insert(0) += 1;
        }
        counts.into_iter().rev().max_by_key(|&(_, rows)| rows).unwrap_or((1, 0))
    }

    /// Whether a space follows every delimiter, in the header and before each unquoted value below it.
    pub fn is_spaced(&self, header: usize) -> bool {
        let rows = self.rows.rows[header..].iter().filter(|row| !self.rows.is_empty(row));
        let is_spaced =
            |row| self.rows.cells(row).skip(1).all(|(text, quoted)| quoted || text.is_empty() || text.starts_with(' '));
        let mut names = self.rows.cells(&self.rows.rows[header]).skip(1);
        names.any(|(name, quoted)| !quoted && name.starts_with(' ')) && rows.clone().all(is_spaced)
    }

    fn choices(&self) -> impl Iterator<Item = Choice<'_>> + Clone {
        (0..self.rows.rows.len()).map(|row| Choice { sample: self, row }).filter(|choice| choice.width() > 0)
    }

    /// Whether the row is neither short nor long for `width` columns.
    fn fits(&self, row: &Row, width: usize) -> bool {
        row.stray_text.is_none() && row.count() >= width && (1..=width).contains(&self.rows.width(row))
    }

    /// How many of the rows below a header fit it, and whether most do.
    fn support(&self, header: Choice) -> (usize, bool) {
        let below = self.rows.rows[header.row + 1..].iter().filter(|row| !self.rows.is_empty(row));
        let width = header.width();
        let fitting = below.clone().filter(|row| self.fits(row, width)).count();
        (fitting, fitting * 2 > below.count())
    }
}

/// All the choices that have the highest rank.
fn best<'a, Rank: Ord + Copy>(ranked: impl Iterator<Item = (Rank, Choice<'a>)>) -> Vec<Choice<'a>> {
    let ranked: Vec<_> = ranked.collect();
    let highest = ranked.iter().map(|&(rank, _)| rank).max();
    ranked.into_iter().filter(|&(rank, _)| Some(rank) == highest).map(|(_, choice)| choice).collect()
}

/// The first row that has all the declared names or, for the message that follows, the one that lacks fewest.
pub(super) fn by_names<'a>(samples: &'a [Sample], wanted: &Wanted) -> Vec<Choice<'a>> {
    let missing = |choice: &Choice| wanted.missing_from(&choice.sample.header(choice.row));
    // The usual file needs no search.
    let tops = samples.iter().map(|sample| Choice { sample, row: 0 });
    let at_top: Vec<Choice> = tops.filter(|top| top.width() > 1 && missing(top) == 0).collect();
    if !at_top.is_empty() {
        return at_top;
    }
    let found = best(samples.iter().filter_map(|sample| {
        let mut complete = sample.choices().filter(|choice| missing(choice) == 0);
        let first = complete.next()?;
        // A title can be the very name of the one declared column.
        let table = (first.width() == 1).then(|| complete.find(|later| later.width() > 1 && sample.support(*later).1));
        let choice = table.flatten().unwrap_or(first);
        Some(((choice.count() > 1, Reverse(choice.row)), choice))
    }));
    if !found.is_empty() {
        return found;
    }
    let likely = by_likely_header(samples, true);
    let all = likely.into_iter().chain(samples.iter().flat_map(Sample::choices));
    all.min_by_key(missing).into_iter().collect()
}

/// With no names to go by, the first row that is about as wide as the rows below it.
pub(super) fn by_likely_header<'a>(samples: &'a [Sample], may_have_titles: bool) -> Vec<Choice<'a>> {
    best(samples.iter().filter_map(|sample| {
        let (usual, _) = sample.usual(|row| Some(sample.rows.width(row)).filter(|&width| width > 1).unwrap_or(0));
        let choice = sample.choices().find(|choice| !may_have_titles || choice.width() * 2 > usual)?;
        let (fitting, most_fit) = sample.support(choice);
        // Otherwise a single column of `1,5` or `Smith, Ann` would pass for a title above a table.
        let mut names = sample.rows.cells(&sample.rows.rows[choice.row]).map(|(name, _)| name);
        let looks_named = !names.next()?.starts_with(|first: char| first.is_ascii_digit() || first == '-')
            && !names.any(|name| name.starts_with(' '));
        (choice.count() > 1 && (choice.row == 0 || (most_fit && looks_named))).then_some((fitting, choice))
    }))
}

/// Without a header, the delimiter that gives the declared number of columns, or else the most rows of one length.
pub(super) fn by_regularity<'a>(samples: &'a [Sample], declared: Option<usize>) -> Vec<Choice<'a>> {
    best(samples.iter().filter_map(|sample| {
        let (usual, rows) = sample.usual(Row::count);
        let exact = declared.map_or(0, |count| sample.rows.rows.iter().filter(|row| sample.fits(row, count)).count());
        let is_exact = exact * 2 > rows;
        let rank = (is_exact, Some(usual) >= declared, if is_exact { exact } else { rows });
        (usual > 1).then_some((rank, Choice { sample, row: 0 }))
    }))
}
