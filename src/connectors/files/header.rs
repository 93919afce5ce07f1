//! Matches the names in a file's header with the declared columns.

use std::collections::{HashMap, HashSet};

use crate::diagnostic::nearest;
use crate::types::{DataType, Field};

/// The name of each of a file's columns.
pub(super) struct Header(Vec<String>);

/// The form in which names compare.
fn folded(name: &str) -> String {
    name.trim().to_lowercase()
}

/// The declared names, for telling a header from the rows above it.
pub(super) struct Wanted(HashSet<String>);

impl Wanted {
    pub fn new(fields: &[Field]) -> Self {
        Self(fields.iter().map(|field| folded(&field.name)).collect())
    }

    /// How many of the names `header` lacks.
    pub fn missing_from(&self, header: &Header) -> usize {
        let found: HashSet<&String> = header.0.iter().filter_map(|name| self.0.get(&folded(name))).collect();
        self.0.len() - found.len()
    }
}

impl Header {
    /// A column with no name is called by its position: `column3`.
    pub fn new<'a>(cells: impl IntoIterator<Item = &'a str>) -> Self {
        let name = |(index, cell): (usize, &str)| match cell.trim() {
            "" => format!("column{}", index + 1),
            name => name.into(),
        };
        Self(cells.into_iter().enumerate().map(name).collect())
    }

    pub fn unnamed(width: usize) -> Self {
        Self::new(std::iter::repeat_n("", width))
    }

    pub fn width(&self) -> usize {
        self.0.len()
    }

    /// Every column, as unlimited text.
    pub fn fields(&self) -> Vec<Field> {
        self.0.iter().map(|name| Field::new(name, DataType::TEXT)).collect()
    }

    /// Where each of `fields` is, or why that is not known.
    pub fn positions(&self, fields: &[Field]) -> Result<Vec<usize>, String> {
        self.positions_or(fields, "; check `header`, `delimiter` and `skip` in `format`")
    }

    /// As `positions`, with the `help` to give if none of the names is there.
    pub fn positions_or(&self, fields: &[Field], help: &str) -> Result<Vec<usize>, String> {
        let mut places: HashMap<String, Vec<usize>> = HashMap::new();
        for (position, name) in self.0.iter().enumerate() {
            places.entry(folded(name)).or_default().push(position);
        }
        let (mut positions, mut missing) = (Vec::new(), Vec::new());
        for Field { name, .. } in fields {
            match places.get(&folded(name)).map_or(&[][..], Vec::as_slice) {
                [] => missing.push(name.as_str()),
                [position] => positions.push(*position),
                [first, second, ..] => {
                    return Err(format!("the header names `{name}` twice, as columns {} and {}", first + 1, second + 1));
                }
            }
        }
        if missing.is_empty() { Ok(positions) } else { Err(self.lacks(&missing, &positions, help)) }
    }

    /// The names of the columns that are not at `positions`.
    pub fn others(&self, positions: &[usize]) -> Vec<String> {
        let taken: HashSet<&usize> = positions.iter().collect();
        self.0.iter().enumerate().filter(|(position, _)| !taken.contains(position)).map(|(_, name)| name.clone()).collect()
    }

    fn lacks(&self, missing: &[&str], found: &[usize], help: &str) -> String {
        let others = self.others(found);
        let with_near_name = |name: &str| match nearest(name, others.iter().filter(|other| (2..=400).contains(&other.len()))) {
            Some(near) => format!("{} (did you mean {}?)", shown(name), shown(near)),
            None => shown(name),
        };
        let help = if found.is_empty() { help } else { "" };
        format!("the header has no column {}; it has {}{help}", listed(missing, with_near_name), listed(&self.0, shown))
    }
}

pub(super) fn shown(name: &str) -> String {
    let cut = name.floor_char_boundary(128);
    let printable = name[..cut].replace('\t', "\\t").replace(char::is_control, " ");
    format!("`{printable}{}`", if cut < name.len() { "…" } else { "" })
}

pub(super) fn listed(names: &[impl AsRef<str>], show: impl Fn(&str) -> String) -> String {
    const MOST: usize = 50;
    let list = names.iter().take(MOST).map(|name| show(name.as_ref())).collect::<Vec<_>>().join(", ");
    if names.len() > MOST { format!("{list} and {} more", names.len() - MOST) } else { list }
}
