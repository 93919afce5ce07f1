//! Pivot: each run of rows with one key becomes a row, with a column for each value of another column.

use std::collections::HashMap;

use super::reference::describe_key;
use super::refusals::at_row;
use super::{Bound, Emit, Operator, output};
use crate::diagnostic::{Error, Result};
use crate::expression::cast_value;
use crate::plan;
use crate::plan::columns::position_in;
use crate::types::{Batch, BatchBuilder, Field, Value, Vector};

struct Pivot {
    input: Vec<Field>,
    keys: Vec<usize>,
    kept: Vec<usize>,
    by: usize,
    /// For the identity of each value of `by`, pairs of a column that it fills and the input's column that fills it.
    cells: HashMap<Vec<u8>, Vec<(usize, usize)>>,
    allows_unmatched: bool,
    /// The key of the run in hand, and the cells of its row that are filled.
    key: Option<u128>,
    row: Vec<Option<Value<'static>>>,
    made: BatchBuilder,
}

pub fn bind<'a>(settings: &plan::Pivot, input: &[Field]) -> Result<Bound<'a>> {
    let find = |name: &String| position_in(input, name, "the input");
    let (by, mut kept, mut fields, mut cells) = (find(&settings.by)?, Vec::new(), Vec::new(), HashMap::<_, Vec<_>>::new());
    for (from, to) in &settings.kept {
        fields.push(Field::new(to, input[*kept.push_mut(find(from)?)].data_type));
    }
    for cell in &settings.cells {
        let (from, to, mut identity) = (find(&cell.from)?, input[by].data_type, Vec::new());
        let key = cast_value(cell.key.as_str().into(), to)
            .map_err(|mismatch| Error::failed(format!("the key `{}` of `{}` {}", cell.key, cell.to, mismatch.reason(to))))?;
        Vector::repeat(to, &key, 1).push_identity(0, &mut identity);
        cells.entry(identity).or_default().push((fields.len(), from));
        fields.push(Field::new(&cell.to, input[from].data_type));
    }
    let pivot = Pivot {
        input: input.to_vec(),
        keys: settings.keys.iter().map(find).collect::<Result<_>>()?,
        kept,
        by,
        cells,
        allows_unmatched: settings.allows_unmatched,
        key: None,
        row: vec![None; fields.len()],
        made: BatchBuilder::new(fields.iter().map(|field| field.data_type)),
    };
    Ok(Bound::new(pivot, [output(fields)]))
}

impl Pivot {
    fn end_run(&mut self) {
        if self.key.take().is_some() {
            self.row.iter_mut().enumerate().for_each(|(at, cell)| self.made.push_typed(at, &cell.take().unwrap_or(Value::Null)));
            self.made.end_row(0);
        }
    }

    fn refuse(&self, reason: &str, batch: &Batch, row: usize) -> Error {
        at_row(Error::data(format!("{reason} {}", describe_key(batch, row, &[self.by], &self.input))), batch, row)
    }
}

impl Operator for Pivot {
    fn push(&mut self, _: usize, batch: Batch, emit: &mut Emit) -> Result<()> {
        let mut identity = Vec::new();
        for (row, key) in batch.hashes(&self.keys, 0).into_iter().enumerate() {
            let value = |column: usize| Some(batch.columns[column].get(row).into_owned());
            if self.key != Some(key) {
                self.end_run();
                self.key = Some(key);
                self.kept.iter().zip(&mut self.row).for_each(|(&column, cell)| *cell = value(column));
            }
            identity.clear();
            batch.columns[self.by].push_identity(row, &mut identity);
            let cells = self.cells.get(&identity);
            if cells.is_none() && !self.allows_unmatched {
                return Err(self.refuse("no column is made for", &batch, row));
            }
            for &(to, from) in cells.into_iter().flatten() {
                if std::mem::replace(&mut self.row[to], value(from)).is_some() {
                    return Err(self.refuse("an earlier row with this key also has", &batch, row));
                }
            }
        }
        emit(0, self.made.finish())
    }

    fn finish(&mut self, emit: &mut Emit) -> Result<()> {
        self.end_run();
        emit(0, self.made.finish())
    }
}
