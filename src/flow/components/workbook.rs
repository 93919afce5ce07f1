//! The Excel source.

use std::path::PathBuf;

use super::source::Each;
use super::text_of;
use crate::connectors::files::{DataFile, SheetQuery};
use crate::diagnostic::{Error, Result};
use crate::flow::Host;
use crate::flow::conform::select;
use crate::plan::{Relation, Resource};
use crate::types::Batch;

pub struct Workbook {
    path: PathBuf,
    query: SheetQuery,
}

impl Workbook {
    pub fn new(connection: &str, from: &Relation, host: &dyn Host) -> Result<Self> {
        let (Resource::Workbook { has_header, .. }, path) = host.resource(connection)? else {
            return Err(Error::failed(format!("`{connection}` is not an Excel connection")));
        };
        let (Relation::Table(text) | Relation::Query(text)) = from;
        Ok(Self { path, query: SheetQuery::new(&text_of(text, host)?, matches!(from, Relation::Query(_)), has_header)? })
    }

    pub fn read(&self, each: &mut Each) -> Result<()> {
        let file = DataFile { path: &self.path, name: &self.path.display().to_string(), format: &self.query.format };
        let (stored, positions, fields) = self.query.columns(&file)?;
        each(&fields, Batch::default())?;
        file.read(&stored, false, &mut |batch| each(&fields, select(batch, &positions))).map(drop)
    }
}
