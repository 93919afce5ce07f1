//! Union All, and the matching of several inputs' columns by name.

use super::columns::{Selection, made_from, names};
use super::{Bound, Emit, Operator, output};
use crate::diagnostic::{Context, Result};
use crate::flow::faults::refuse_any;
use crate::plan::Component;
use crate::types::{Batch, DataType, Field, Value, Vector, cast, position_of};

/// The columns of all the inputs, each once.
pub struct Union {
    pub fields: Vec<Field>,
    /// For each input, the position in it of each of `fields`.
    sources: Vec<Vec<Option<usize>>>,
}

impl Union {
    pub fn new(component: &Component, inputs: &[Vec<Field>]) -> Result<Self> {
        let (mut fields, mut sources) = (Vec::<Field>::new(), Vec::new());
        for (path, input) in component.inputs.iter().zip(inputs) {
            let selection = Selection::new(input, &path.columns).at(format_args!("`{}.{}`", path.component, path.output))?;
            let mut own = vec![None; fields.len()];
            for (position, field) in selection.positions.into_iter().zip(selection.fields) {
                match position_of(names(&fields), &field.name).filter(|&known| own[known].is_none()) {
                    Some(known) => {
                        fields[known].data_type = holding_both(fields[known].data_type, field.data_type);
                        own[known] = Some(position);
                    }
                    None => {
                        fields.push(field);
                        own.push(Some(position));
                    }
                }
            }
            sources.push(own);
        }
        sources.iter_mut().for_each(|own| own.resize(fields.len(), None));
        Ok(Self { fields, sources })
    }

    pub fn align(&self, input: usize, batch: &Batch) -> Result<Batch> {
        let mut faults = Vec::new();
        let column = |(at, (source, field)): (usize, (&Option<usize>, &Field))| match *source {
            Some(position) => cast(&batch.columns[position], field.data_type, at, &mut faults),
            None => Vector::repeat(field.data_type, &Value::Null, batch.rows),
        };
        let columns = self.sources[input].iter().zip(&self.fields).enumerate().map(column).collect();
        refuse_any(batch, &faults, &self.fields).map(|()| made_from(batch, columns, Vec::new()))
    }
}

/// A type for the values of both, or else the first.
pub fn holding_both(first: DataType, second: DataType) -> DataType {
    let is_float = |side| matches!(side, DataType::Real | DataType::Float);
    match first.digits().zip(second.digits()) {
        _ if second.fits_in(first) => first,
        _ if first.fits_in(second) => second,
        Some(((precision, scale), (other_precision, other_scale))) => {
            let (whole, scale) = ((precision - scale).max(other_precision - other_scale), scale.max(other_scale));
            if whole + scale <= 38 { DataType::Decimal { precision: whole + scale, scale } } else { DataType::Numeric }
        }
        None if first.is_text() || second.is_text() => DataType::TEXT,
        None if first.is_number() && second.is_number() && (is_float(first) || is_float(second)) => DataType::Float,
        None if first.is_dated() && second.is_dated() => match (first, second) {
            (DataType::DateTimeOffset(_), _) | (_, DataType::DateTimeOffset(_)) => DataType::DateTimeOffset(7),
            _ => DataType::DateTime2(7),
        },
        None => first,
    }
}

pub fn bind<'a>(component: &Component, inputs: &[Vec<Field>]) -> Result<Bound<'a>> {
    let union = Union::new(component, inputs)?;
    let outputs = [output(union.fields.clone())];
    Ok(Bound::new(union, outputs))
}

impl Operator for Union {
    fn push(&mut self, input: usize, batch: Batch, emit: &mut Emit) -> Result<()> {
        emit(0, self.align(input, &batch)?)
    }
}
