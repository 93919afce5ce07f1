//! Finds, renames and adds the columns of a path.

use crate::diagnostic::{Error, Result};
use crate::flow::blocking::mapped;
use crate::flow::conform::{position_in, select};
use crate::plan::Mapping;
use crate::types::{Batch, Fault, Field, Vector, position_of};

pub fn names(fields: &[Field]) -> impl Iterator<Item = &str> + Clone {
    fields.iter().map(|field| field.name.as_str())
}

/// Some of a path's columns, under new names.
pub struct Selection {
    pub positions: Vec<usize>,
    pub fields: Vec<Field>,
}

impl Selection {
    /// A column that no mapping names passes, unless a mapping gives its name to another.
    pub fn new(input: &[Field], mappings: &[Mapping]) -> Result<Self> {
        let is_displaced = |(position, field): &(usize, Field)| {
            let takes_name = |mapping: &Mapping| mapping.to.as_ref() == Some(&field.name);
            let is_named = |mapping: &Mapping| position_of(names(input), &mapping.from) == Some(*position);
            mappings.iter().any(takes_name) && !mappings.iter().any(is_named)
        };
        let (positions, fields) = mapped(input, mappings)?.into_iter().filter(|column| !is_displaced(column)).unzip();
        Ok(Self { positions, fields })
    }

    /// Faults follow their columns.
    pub fn apply(&self, batch: Batch) -> Batch {
        select(batch, &self.positions)
    }
}

/// Mappings that leave out the columns that these do not name.
pub fn leaving_out_others(mappings: &[Mapping], input: &[Field]) -> Vec<Mapping> {
    let named: Vec<usize> = mappings.iter().filter_map(|mapping| position_of(names(input), &mapping.from)).collect();
    let others = names(input).enumerate().filter(|(position, _)| !named.contains(position));
    others.map(|(_, name)| Mapping { from: name.into(), to: None }).collect()
}

/// For each of a table's or a file's columns, the input's column that fills it: by a mapping, or else by name.
pub fn sources_of(targets: &[Field], mappings: &[Mapping], input: &[Field], owner: &str) -> Result<Vec<Option<usize>>> {
    let (mut sources, mut is_mapped) = (vec![None; targets.len()], vec![false; input.len()]);
    for mapping in mappings {
        let source = position_in(input, &mapping.from, "the input")?;
        is_mapped[source] = true;
        if let Some(target) = &mapping.to {
            sources[position_in(targets, target, owner)?] = Some(source);
        }
    }
    for (source, target) in sources.iter_mut().zip(targets).filter(|(source, _)| source.is_none()) {
        let found = position_of(names(input), &target.name).map(|_| position_in(input, &target.name, "the input")).transpose()?;
        *source = found.filter(|&position| !is_mapped[position]);
    }
    if sources.iter().all(Option::is_none) {
        let list = |fields| names(fields).collect::<Vec<_>>().join(", ");
        return Err(Error::failed(format!(
            "no column of the input ({}) matches one of {owner} ({})",
            list(input),
            list(targets)
        )));
    }
    Ok(sources)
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
