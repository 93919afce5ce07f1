//! Data files. The kind of a file follows its extension.

pub mod delimited;
mod header;
mod survey;

use std::path::Path;

use crate::diagnostic::{Error, Result};
use crate::plan::Format;
use crate::types::{Batch, Field};

#[derive(Clone, Copy)]
pub struct DataFile<'a> {
    pub path: &'a Path,
    /// The file as messages and `Origin::file` name it.
    pub name: &'a str,
    pub format: &'a Format,
}

enum Kind {
    Text,
    Workbook,
    Parquet,
}

impl DataFile<'_> {
    /// The columns of a raw table: those of the header, as unlimited text.
    pub fn fields(&self) -> Result<Vec<Field>> {
        match self.kind() {
            Kind::Text => delimited::fields(self),
            Kind::Workbook | Kind::Parquet => Err(self.unsupported()),
        }
    }

    /// Reads `fields`, by name if there is a header and otherwise by position, and returns the names of the columns left unread.
    /// Bad values and bad rows are the batches' faults, in row order. With `keep_raw`, batches carry each row's text.
    pub fn read(&self, fields: &[Field], keep_raw: bool, each: &mut dyn FnMut(Batch) -> Result<()>) -> Result<Vec<String>> {
        match self.kind() {
            Kind::Text => delimited::read(self, fields, keep_raw, each),
            Kind::Workbook | Kind::Parquet => Err(self.unsupported()),
        }
    }

    fn kind(&self) -> Kind {
        match self.extension().as_str() {
            "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Kind::Workbook,
            "parquet" => Kind::Parquet,
            _ => Kind::Text,
        }
    }

    fn extension(&self) -> String {
        self.path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    fn has_header(&self) -> bool {
        self.format.header != Some(false)
    }

    fn unsupported(&self) -> Error {
        Error::usage(format!("`.{}` files are unsupported; save the data as delimited text", self.extension())).at(self.name)
    }

    /// An error in the file's content.
    fn error_at(&self, line: u64, message: impl Into<String>) -> Error {
        Error::data(message).at(format_args!("{}, line {line}", self.name))
    }
}
