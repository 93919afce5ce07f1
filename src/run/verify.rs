use super::Runner;
use crate::diagnostic::{Error, Result};
use crate::plan::Load;

/// How a staged table differs from its source.
#[derive(Debug, Default, serde::Serialize)]
pub struct Comparison {
    pub source_rows: u64,
    pub table_rows: u64,
    pub differences: u64,
    /// The first few, such as `id = 7: its values differ`.
    pub examples: Vec<String>,
}

impl Runner<'_> {
    pub fn verify(&self, _load: &Load) -> Result<Comparison> {
        Err(Error::failed("verify is not built yet"))
    }
}
