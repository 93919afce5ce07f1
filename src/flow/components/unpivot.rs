//! The Unpivot component, which may fill several columns for each key.

use super::{Bound, Emit, Operator, output};
use crate::diagnostic::Result;
use crate::flow::faults::refuse_any;
use crate::flow::unpivot::Unpivot;
use crate::plan::UnpivotedCell;
use crate::plan::columns::Unpivoted;
use crate::types::{Batch, DataType, Field, Value, Vector, VectorBuilder};

struct Turn {
    /// One for each column of values. Only the first keeps the other columns.
    values: Vec<Unpivot>,
    fields: Vec<Field>,
}

pub fn bind<'a>(key_column: &str, cells: &[UnpivotedCell], listed: Option<&[String]>, input: &[Field]) -> Result<Bound<'a>> {
    let Unpivoted { keys, targets, mut kept } = Unpivoted::new(cells, listed, input)?;
    let mut names = VectorBuilder::new(DataType::TEXT, keys.len());
    keys.iter().for_each(|&key| names.push(&key.into()));
    let names = names.finish();
    let mut fields: Vec<Field> = kept.iter().map(|&at| input[at].clone()).collect();
    fields.push(Field::new(key_column, DataType::TEXT));
    fields.extend(targets.iter().map(|(&name, (_, data_type))| Field::new(name, *data_type)));
    let unpivot = |(turned, value_type)| Unpivot {
        kept: std::mem::take(&mut kept),
        turned,
        names: names.clone(),
        value_type,
        keep_nulls: true,
    };
    let values = targets.into_values().map(unpivot).collect();
    Ok(Bound::new(Turn { values, fields: fields.clone() }, [output(fields)]))
}

impl Operator for Turn {
    fn push(&mut self, _: usize, mut batch: Batch, emit: &mut Emit) -> Result<()> {
        batch.columns.push(Vector::repeat(DataType::TEXT, &Value::Null, batch.rows));
        let (mut turned, first_value) = (Vec::<Batch>::new(), self.fields.len() - self.values.len());
        for (at, unpivot) in self.values.iter().enumerate() {
            let mut piece = 0;
            unpivot.apply(batch.clone(), &mut |mut made, _| {
                made.faults.iter_mut().for_each(|fault| fault.column = Some(first_value + at));
                refuse_any(&made, &made.faults, &self.fields)?;
                match turned.get_mut(piece) {
                    Some(first) => first.columns.extend(made.columns.pop()),
                    None => turned.push(made),
                }
                piece += 1;
                Ok(())
            })?;
        }
        turned.into_iter().try_for_each(|piece| {
            let values = piece.columns[first_value..].to_vec();
            emit(0, piece.filter(|row| values.iter().any(|value| value.array().is_valid(row))))
        })
    }
}
