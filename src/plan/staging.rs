//! The load of one staged table.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Format, is_default};
use crate::types::{Column, DataType, Field, Index, TableName};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Load {
    /// `source.table`.
    pub name: String,
    pub source: String,
    /// The target's connection.
    pub connection: String,
    pub table: TableName,
    pub input: Input,
    /// The input's columns that are read, in the order they are asked for.
    pub fields: Vec<Field>,
    pub columns: Vec<StagedColumn>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unpivot: Option<super::Unpivot>,
    pub mode: Mode,
    /// Names the rows in messages. It is enforced only if `unique_key` is set.
    #[serde(skip_serializing_if = "is_default")]
    pub key: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub unique_key: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub dedupe: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub deletes: Deletes,
    #[serde(skip_serializing_if = "is_default")]
    pub max_deletes: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub allow_empty: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub watermark: Option<Watermark>,
    #[serde(skip_serializing_if = "is_default")]
    pub history: bool,
    /// Set if bad rows go to the rejects table.
    #[serde(skip_serializing_if = "is_default")]
    pub rejects: Option<Rejects>,
    #[serde(skip_serializing_if = "is_default")]
    pub accept_loss: Vec<Loss>,
    #[serde(skip_serializing_if = "is_default")]
    pub audit: Vec<Audit>,
    #[serde(skip_serializing_if = "is_default")]
    pub indexes: Vec<Index>,
    #[serde(skip_serializing_if = "is_default")]
    pub after_sql: Option<String>,
    /// The loads that must succeed first, by name.
    #[serde(skip_serializing_if = "is_default")]
    pub after: Vec<String>,
    /// The project's views that it reads, directly or through others.
    #[serde(skip_serializing_if = "is_default")]
    pub views: Vec<TableName>,
    /// The statements that the load runs in its target, each under a `-- step: name` line.
    pub sql: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Files(FileInput),
    Database(DatabaseInput),
}

impl Default for Input {
    fn default() -> Self {
        Self::Files(FileInput::default())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FileInput {
    pub pattern: String,
    #[serde(skip_serializing_if = "is_default")]
    pub format: Format,
    #[serde(skip_serializing_if = "is_default")]
    pub archive: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub required: bool,
    /// The header's columns when the lock was written, if the columns came from there.
    #[serde(skip_serializing_if = "is_default")]
    pub known_columns: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct DatabaseInput {
    pub connection: String,
    /// `None` for a query.
    #[serde(skip_serializing_if = "is_default")]
    pub table: Option<TableName>,
    /// The source's columns when the lock was written, if the columns came from there.
    #[serde(skip_serializing_if = "is_default")]
    pub known_columns: Vec<String>,
    /// The queries that read the source, each under a `-- step: name` line.
    pub sql: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StagedColumn {
    #[serde(flatten)]
    pub column: Column,
    pub from: Derivation,
}

impl StagedColumn {
    /// Its name, and its expression if it has one: stored values are still current while this stays the same.
    pub fn identity(&self) -> String {
        match &self.from {
            Derivation::Expression { text, .. } => format!("{} = {text}", self.column.name),
            _ => self.column.name.clone(),
        }
    }
}

/// Where a staged column's values come from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Derivation {
    /// A position in `Load::fields`.
    Field(usize),
    /// The offset in minutes of the column at this position, for a target that stores only the instant.
    OffsetOf(usize),
    /// An SSIS expression, with the position in `Load::fields` of each name in it.
    Expression { text: String, reads: IndexMap<String, usize> },
}

impl Derivation {
    pub fn reads(&self, field: usize) -> bool {
        match self {
            Self::Field(own) => *own == field,
            Self::OffsetOf(_) => false,
            Self::Expression { reads, .. } => reads.values().any(|&read| read == field),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Full,
    Append,
    Merge,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Deletes {
    #[default]
    Keep,
    Mark,
    Remove,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watermark {
    pub column: String,
    /// Seconds for a date or time, otherwise units.
    pub overlap: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rejects {
    pub max: Option<u64>,
}

/// What a user may allow a target to drop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    FractionDigits,
    NulCharacters,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Audit {
    LoadedAt,
    SourceFile,
    SourceLine,
}

/// The type of bimlc's own times, which are UTC.
pub const STAMP: DataType = DataType::DateTime2(6);

impl Audit {
    pub fn column(self) -> Column {
        match self {
            Self::LoadedAt => Column::new("_loaded_at", STAMP),
            Self::SourceFile => Column::new("_source_file", DataType::text(Some(1000))),
            Self::SourceLine => Column::new("_source_line", DataType::BigInt),
        }
    }
}

impl Load {
    pub fn column_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.columns.iter().map(|staged| staged.column.name.as_str())
    }

    pub fn position(&self, column: &str) -> Option<usize> {
        self.column_names().position(|name| name == column)
    }

    /// The fields that an expression reads, under the names that it uses.
    pub fn fields_named(&self, reads: &IndexMap<String, usize>) -> Vec<Field> {
        reads.iter().filter_map(|(name, &field)| Some(Field::new(name, self.fields.get(field)?.data_type))).collect()
    }

    pub fn key_positions(&self) -> Vec<usize> {
        self.key.iter().filter_map(|name| self.position(name)).collect()
    }

    /// Whether the target keeps a record of the files that were loaded.
    pub fn records_files(&self) -> bool {
        self.files().is_some_and(|files| self.mode == Mode::Append || files.archive.is_some())
    }

    pub fn files(&self) -> Option<&FileInput> {
        match &self.input {
            Input::Files(files) => Some(files),
            Input::Database(_) => None,
        }
    }

    pub fn database(&self) -> Option<&DatabaseInput> {
        match &self.input {
            Input::Files(_) => None,
            Input::Database(database) => Some(database),
        }
    }
}
