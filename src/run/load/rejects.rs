//! Bad rows: the first fails the load, unless they go to the rejects table.

use super::intake::describe;
use super::transaction::Transaction;
use crate::connectors::Insert;
use crate::diagnostic::{Error, Result};
use crate::flow::Spool;
use crate::plan::{Deletes, Load};
use crate::sql::rejects_table;
use crate::types::{Batch, BatchBuilder, Column, DataType, Value, Vector};

/// How many reasons a run's summary shows.
pub const SHOWN: usize = 3;

#[derive(Default)]
pub struct Rejects {
    pub count: u64,
    pub reasons: Vec<String>,
    /// The first reason in each file.
    firsts: Vec<(String, String)>,
    rows: Spool,
    /// The keys of the rejected rows, which a merge must not take for deleted.
    pub keys: Spool,
    pub has_unreadable_key: bool,
}

impl Rejects {
    /// The rows without faults.
    pub fn settle(&mut self, load: &Load, mut batch: Batch) -> Result<Batch> {
        let faults = std::mem::take(&mut batch.faults);
        let Some(first) = faults.first() else { return Ok(batch) };
        let Some(limit) = load.rejects else { return Err(Error::data(describe(load, &batch, first))) };
        let source = batch.origin.file.as_deref().or(load.database().map(|input| input.connection.as_str())).unwrap_or("");
        if self.firsts.last().is_none_or(|(file, _)| file != source) {
            self.firsts.push((source.into(), describe(load, &batch, first)));
        }
        let mut rejected = BatchBuilder::new([DataType::TEXT, DataType::BigInt, DataType::TEXT, DataType::TEXT, DataType::TEXT]);
        let (key, mut is_bad, mut keyed_rows) = (load.key_positions(), vec![false; batch.rows], Vec::new());
        for faults in faults.chunk_by(|a, b| a.row == b.row) {
            let (fault, row) = (&faults[0], faults[0].row);
            self.count += 1;
            if self.reasons.len() < SHOWN {
                self.reasons.push(describe(load, &batch, fault));
            }
            if let Some(most) = limit.max.filter(|&most| self.count > most) {
                return Err(Error::data(format!(
                    "{}; that is more bad rows than the {most} of `max_rejects`",
                    describe(load, &batch, fault)
                )));
            }
            let value_text = |(position, column): (usize, &Vector)| {
                let original = faults.iter().find(|fault| fault.column == Some(position)).and_then(|fault| fault.value.clone());
                original.or_else(|| Some(column.get(row)).filter(|value| !value.is_null()).map(|value| value.to_string()))
            };
            let raw = match &batch.origin.raw {
                Some(raw) => raw.get(row).to_string(),
                None => serde_json::json!(batch.columns.iter().enumerate().map(value_text).collect::<Vec<_>>()).to_string(),
            };
            let values = [
                source.into(),
                batch.origin.lines.get(row).map(|&line| line as i64).into(),
                fault.column.map(|column| load.columns[column].column.name.as_str()).into(),
                fault.explanation().into(),
                // Not every database holds a NUL, and it may be why the row is here.
                Value::from(raw.replace('\0', "\u{2400}")),
            ];
            values.iter().enumerate().for_each(|(column, value)| rejected.push_typed(column, value));
            rejected.end_row(0);
            is_bad[row] = true;
            match faults.iter().any(|fault| fault.column.is_none_or(|column| key.contains(&column))) {
                true => self.has_unreadable_key = true,
                false => keyed_rows.push(row as u32),
            }
        }
        self.rows.push(rejected.finish())?;
        if load.deletes != Deletes::Keep {
            self.keys.push(
                Batch::new(key.iter().map(|&column| batch.columns[column].clone()).collect(), batch.rows).take(&keyed_rows),
            )?;
        }
        batch.origin.raw = None;
        Ok(batch.filter(|row| !is_bad[row]))
    }

    pub fn first_reason_in(&self, file: &str) -> String {
        self.firsts.iter().find(|first| first.0 == file).map_or(String::new(), |first| format!("the first is {}", first.1))
    }

    pub fn store(&mut self, transaction: &mut Transaction) -> Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        let (table, load_id) = (rejects_table(transaction.load), Value::Int(transaction.load_id));
        let fields: Vec<_> = table.columns.iter().map(Column::field).collect();
        let stamped = |mut batch: Batch| {
            batch.columns.push(Vector::repeat(DataType::BigInt, &load_id, batch.rows));
            batch.columns.iter_mut().zip(&fields).for_each(|(column, field)| column.data_type = field.data_type);
            batch
        };
        let insert = Insert { table: &transaction.dialect.table(&table.name), fields: &fields, ..Insert::default() };
        transaction.session.write(&insert, &mut std::mem::take(&mut self.rows).drain()?.map(|batch| batch.map(stamped))).map(drop)
    }
}
