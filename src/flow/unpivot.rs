//! Turns columns into rows.

use arrow_array::{Array, UInt32Array};

use crate::diagnostic::Result;
use crate::types::{BATCH_ROWS, Batch, DataType, Fault, Vector, cast};

/// Makes a row of each cell in the `turned` columns. Its columns are the `kept` ones, the cell's name and its value.
pub struct Unpivot {
    /// Positions in the input.
    pub kept: Vec<usize>,
    /// Positions in the input; at least one.
    pub turned: Vec<usize>,
    /// The name of each turned column.
    pub names: Vector,
    /// What the cells are converted to.
    pub value_type: DataType,
    pub keep_nulls: bool,
}

/// Where an output row came from: a row of the input, and a position in `turned`.
#[derive(Clone, Copy)]
pub struct Cell {
    pub row: u32,
    pub column: u32,
}

impl Unpivot {
    /// Calls `each` with batches in the input's order, none empty, and with the cell behind each of their rows.
    /// The rows of one input row stay together. A fault in a cell goes to its row alone, and one in a kept column to all of them;
    /// an input row that is at fault as a whole becomes one row.
    pub fn apply(&self, mut input: Batch, each: &mut dyn FnMut(Batch, &[Cell]) -> Result<()>) -> Result<()> {
        let mut faults = std::mem::take(&mut input.faults);
        let values: Vec<Vector> =
            self.turned.iter().map(|&at| cast(&input.columns[at], self.value_type, at, &mut faults)).collect();
        let mut faults_in: Vec<Vec<Fault>> = vec![Vec::new(); input.rows];
        faults.into_iter().for_each(|fault| faults_in[fault.row].push(fault));
        let kept = Batch { columns: self.kept.iter().map(|&at| input.columns[at].clone()).collect(), ..input };
        let (mut cells, mut faults) = (Vec::new(), Vec::new());
        for (row, found) in faults_in.iter().enumerate() {
            let in_output = |fault: &Fault| match fault.column {
                None => Some(fault.clone()),
                Some(column) => Some(Fault { column: Some(self.kept.iter().position(|&at| at == column)?), ..fault.clone() }),
            };
            let shared: Vec<Fault> = found.iter().filter_map(in_output).collect();
            let (is_broken, first) = (shared.iter().any(|fault| fault.column.is_none()), cells.len());
            for (column, (value, &at)) in values.iter().zip(&self.turned).enumerate() {
                let own = found.iter().find(|fault| fault.column == Some(at)).filter(|_| !is_broken);
                let is_wanted = !is_broken && (self.keep_nulls || own.is_some() || value.array().is_valid(row));
                // A bad row must come out even if it has no value.
                let is_last_chance = !shared.is_empty() && cells.len() == first && column + 1 == values.len();
                if is_wanted || is_last_chance {
                    let own = own.map(|fault| Fault { column: Some(self.kept.len() + 1), ..fault.clone() });
                    faults.extend(shared.iter().cloned().chain(own).map(|fault| Fault { row: cells.len(), ..fault }));
                    cells.push(Cell { row: row as u32, column: column as u32 });
                }
            }
            if cells.len() >= BATCH_ROWS || (row + 1 == kept.rows && !cells.is_empty()) {
                each(Batch { faults: std::mem::take(&mut faults), ..self.gather(&kept, &values, &cells) }, &cells)?;
                cells.clear();
            }
        }
        Ok(())
    }

    fn gather(&self, kept: &Batch, values: &[Vector], cells: &[Cell]) -> Batch {
        let mut batch = kept.take(&cells.iter().map(|cell| cell.row).collect::<Vec<_>>());
        let arrays: Vec<&dyn Array> = values.iter().map(Vector::array).collect();
        let places: Vec<_> = cells.iter().map(|cell| (cell.column as usize, cell.row as usize)).collect();
        let values = arrow_select::interleave::interleave(&arrays, &places).expect("the columns were cast to one type");
        batch.columns.push(self.names.take(&UInt32Array::from_iter_values(cells.iter().map(|cell| cell.column))));
        batch.columns.push(Vector::from_array(self.value_type, &values));
        batch
    }
}
