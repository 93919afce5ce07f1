//! Data files. The kind of a file follows its extension.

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

impl DataFile<'_> {
    /// The columns of a raw table: those of the header, as unlimited text.
    pub fn fields(&self) -> Result<Vec<Field>> {
        Err(Error::failed("this reader is not built yet"))
    }

    /// Reads `fields`, by name if there is a header and otherwise by position, and returns the names of the columns left unread.
    /// Bad values and bad rows are the batches' faults. With `keep_raw`, batches carry each row's text.
    pub fn read(&self, _fields: &[Field], _keep_raw: bool, _each: &mut dyn FnMut(Batch) -> Result<()>) -> Result<Vec<String>> {
        Err(Error::failed("this reader is not built yet"))
    }
}
