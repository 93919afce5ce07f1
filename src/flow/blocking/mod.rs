//! The components that need all of their input first. Past a memory budget they spill to temporary files.
//!
//! Each is made from its settings and its inputs' fields, is pushed batches without faults, and gives its rows in `finish`.

mod aggregate;
mod budget;
mod external;
mod gather;
mod join;
mod keys;
mod measure;
mod sort;

pub use aggregate::Aggregator;
pub use budget::Budget;
pub use join::Joiner;
pub use sort::{Merger, Sorter};

use super::conform::position_in;
use crate::diagnostic::Result;
use crate::plan::Mapping;
use crate::types::Field;

fn find(fields: &[Field], name: &str) -> Result<usize> {
    position_in(fields, name, "the input")
}

/// The columns that the mappings let through: where each is in the input, and what it becomes.
pub(super) fn mapped(fields: &[Field], mappings: &[Mapping]) -> Result<Vec<(usize, Field)>> {
    let sources: Vec<usize> = mappings.iter().map(|mapping| find(fields, &mapping.from)).collect::<Result<_>>()?;
    let mut columns = Vec::new();
    for (position, field) in fields.iter().enumerate() {
        if !sources.contains(&position) {
            columns.push((position, field.clone()));
        }
        let names =
            mappings.iter().zip(&sources).filter(|&(_, &from)| from == position).filter_map(|(mapping, _)| mapping.to.as_ref());
        columns.extend(names.map(|name| (position, Field::new(name, field.data_type))));
    }
    Ok(columns)
}
