//! Selects and adds the columns of a path.

use crate::diagnostic::Result;
use crate::flow::conform::select;
use crate::plan::Mapping;
use crate::plan::columns::selected;
use crate::types::{Batch, Fault, Field, Vector};

/// Some of a path's columns, under new names.
pub struct Selection {
    pub positions: Vec<usize>,
    pub fields: Vec<Field>,
}

impl Selection {
    pub fn new(input: &[Field], mappings: &[Mapping]) -> Result<Self> {
        let (positions, fields) = selected(input, mappings)?.into_iter().unzip();
        Ok(Self { positions, fields })
    }

    /// Faults follow their columns.
    pub fn apply(&self, batch: Batch) -> Batch {
        select(batch, &self.positions)
    }
}

/// Where a component's new columns stand among its input's: each in place of the one with its name, or else at the end.
pub struct Additions {
    positions: Vec<usize>,
    pub fields: Vec<Field>,
}

impl Additions {
    pub fn new(input: &[Field], added: &[Field]) -> Self {
        let mut fields = input.to_vec();
        let place = |field: &Field| {
            let position = fields.iter().position(|known| known.name == field.name).unwrap_or(fields.len());
            put(&mut fields, position, field.clone());
            position
        };
        Self { positions: added.iter().map(place).collect(), fields }
    }

    pub fn apply(&self, mut batch: Batch, added: impl IntoIterator<Item = Vector>) -> Batch {
        self.positions.iter().zip(added).for_each(|(&position, vector)| put(&mut batch.columns, position, vector));
        batch
    }
}

fn put<T>(list: &mut Vec<T>, position: usize, item: T) {
    match list.get_mut(position) {
        Some(known) => *known = item,
        None => list.push(item),
    }
}

/// New columns for the rows of `input`.
pub fn made_from(input: &Batch, columns: Vec<Vector>, faults: Vec<Fault>) -> Batch {
    Batch { columns, rows: input.rows, origin: input.origin.clone(), faults }
}
