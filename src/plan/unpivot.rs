//! Which of a source's columns a load turns into rows.

use serde::{Deserialize, Serialize};

use super::{Load, is_default};
use crate::types::{Field, matches_glob};

/// The columns are chosen each time the source is read, so that a new one needs no build.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Unpivot {
    /// Globs. With none, every column that the load does not read by name.
    #[serde(skip_serializing_if = "is_default")]
    pub columns: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub excluded: Vec<String>,
    /// The position in `Load::fields` that takes each column's name.
    pub name: usize,
    /// The position in `Load::fields` that takes its value.
    pub value: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub keep_nulls: bool,
}

impl Unpivot {
    /// Whether a column that the load does not read by name becomes rows.
    pub fn takes(&self, column: &str) -> bool {
        let matches = |globs: &[String]| globs.iter().any(|glob| matches_glob(glob, column));
        (self.columns.is_empty() || matches(&self.columns)) && !matches(&self.excluded)
    }
}

impl Load {
    /// The field at `position`, unless `unpivot` makes it.
    pub fn source_field(&self, position: usize) -> Option<&Field> {
        self.fields
            .get(position)
            .filter(|_| self.unpivot.as_ref().is_none_or(|made| made.name != position && made.value != position))
    }

    /// The fields that the source has by name.
    pub fn source_fields(&self) -> impl Iterator<Item = &Field> {
        (0..self.fields.len()).filter_map(|position| self.source_field(position))
    }
}
