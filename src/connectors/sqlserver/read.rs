//! Streams a query's result as batches.

use encoding_rs::WINDOWS_1252;
use futures_util::TryStreamExt;
use tiberius::{ColumnData, ColumnType, QueryItem, QueryStream, Row};

use super::shape::{self, Described};
use super::statement::Statement;
use super::values::{decode, money};
use super::wire::{Transaction, Waiter, Wire};
use crate::connectors::TextRows;
use crate::diagnostic::{Error, Result};
use crate::types::{BATCH_BYTES, Batch, BatchBuilder, DataType, Fault, Field, Value};

/// How many rows are looked at for the scales of a result that the server could not describe.
const SAMPLE_ROWS: usize = 1000;

type Each<'e> = dyn FnMut(&[Field], Batch) -> Result<()> + 'e;

/// Gives a cell's exact value, or why there is none.
type Reader = for<'c> fn(&'c ColumnData<'static>) -> Result<Value<'c>, &'static str>;

const INEXACT_MONEY: &str = "may be money that is too large to read exactly in this query; CAST it AS decimal(19,4)";
const UNREAD_UTF8: &str = "may be UTF-8, which cannot be read exactly in this query; CAST it AS nvarchar";

/// `is_utf8` is `None` if the column's collation is unknown.
fn reader(kind: ColumnType, is_utf8: Option<bool>) -> Reader {
    use ColumnType as C;
    match (kind, is_utf8) {
        (C::Money | C::Money4, _) => |cell| match decode(cell) {
            Value::Float(float) => money(float).ok_or(INEXACT_MONEY),
            other => Ok(other),
        },
        (C::Udt, _) => |cell| match decode(cell) {
            Value::Null => Ok(Value::Null),
            _ => Err("is of a CLR type, which cannot be read as text in this query; CAST it AS nvarchar(max)"),
        },
        (C::BigVarChar | C::BigChar | C::Text, Some(true)) => |cell| match decode(cell) {
            Value::Text(text) if !text.is_ascii() => Err(UNREAD_UTF8),
            other => Ok(other),
        },
        (C::BigVarChar | C::BigChar, None) | (C::SSVariant, Some(_)) => |cell| unless_garbled(decode(cell)),
        (C::SSVariant, None) => |cell| match decode(cell) {
            Value::Float(float) if money(float).is_none() && float.abs() < 1e15 => Err(INEXACT_MONEY),
            other => unless_garbled(other),
        },
        _ => |cell| Ok(decode(cell)),
    }
}

/// tiberius reads UTF-8 in the code page of the collation's language.
fn unless_garbled(value: Value) -> Result<Value, &'static str> {
    let is_garbled = |text: &str| {
        let (bytes, _, unmapped) = WINDOWS_1252.encode(text);
        !unmapped && str::from_utf8(&bytes).is_ok()
    };
    match value {
        Value::Text(text) if !text.is_ascii() && is_garbled(&text) => Err(UNREAD_UTF8),
        other => Ok(other),
    }
}

pub fn ask(wire: &mut Wire, statement: &Statement) -> Result<TextRows> {
    let text = |(column, cell): (&tiberius::Column, &ColumnData<'static>)| match reader(column.column_type(), None)(cell) {
        Ok(value) => Ok((!value.is_null()).then(|| value.to_string())),
        Err(reason) => Err(Error::data(format!("column `{}`: `{}` {reason}", column.name(), decode(cell)))),
    };
    let mut rows = Vec::new();
    wire.run(statement, |row| rows.push(row.cells().map(text).collect()))?;
    rows.into_iter().collect()
}

pub fn fields(wire: &mut Wire, statements: Vec<Statement>) -> Result<Vec<Field>> {
    if let [statement] = &statements[..]
        && let Some(columns) = shape::describe(wire, statement)?
    {
        return Ok(columns.into_iter().map(|column| column.field).collect());
    }
    // Only running it will tell, so that is undone afterwards.
    let (start, undo) = match wire.transaction {
        Transaction::None => ("BEGIN TRANSACTION", "IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION"),
        _ => ("SAVE TRANSACTION bimlc_fields", "ROLLBACK TRANSACTION bimlc_fields"),
    };
    wire.batch(start)?;
    let mut found = Vec::new();
    let outcome = read(wire, statements, &[], &mut |fields, _| {
        found = fields.to_vec();
        Ok(())
    });
    outcome.and(wire.batch(undo)).map(|()| found)
}

/// `wanted` is empty unless the caller knows which columns it needs.
pub fn read(wire: &mut Wire, mut statements: Vec<Statement>, wanted: &[Field], each: &mut Each) -> Result<()> {
    let mut query = statements.pop().ok_or_else(|| Error::failed("the query is empty"))?;
    statements.iter().try_for_each(|statement| wire.run(statement, drop))?;
    // A load's hashes need no conversion, which spares its transaction a round trip.
    let is_bytes = matches!(wanted, [Field { data_type: DataType::BINARY, .. }]) && wire.transaction != Transaction::None;
    let described = if is_bytes { None } else { shape::describe(wire, &query)? };
    let converting = described.as_ref().and_then(|columns| shape::converting(&query.sql, columns));
    let is_converted = converting.is_some();
    query.sql = converting.map_or(query.sql, Into::into);
    let (fields, last) = wire.request(|waiter, client| {
        let mut result = Rows { stream: waiter.wait(query.call(client))?, has_ended: false, has_another: false };
        let outcome = result.stream_to(each, waiter, described, is_converted);
        if outcome.is_err() && !result.has_ended {
            waiter.abandon();
        }
        outcome
    })?;
    last.map_or(Ok(()), |batch| each(&fields, batch))
}

struct Rows<'c> {
    stream: QueryStream<'c>,
    has_ended: bool,
    has_another: bool,
}

impl Rows<'_> {
    /// The next row of the first result.
    async fn next(&mut self) -> tiberius::Result<Option<Row>> {
        while !self.has_ended {
            match self.stream.try_next().await {
                Ok(Some(QueryItem::Row(row))) if !self.has_another => return Ok(Some(row)),
                Ok(Some(_)) => self.has_another = true,
                end => {
                    self.has_ended = true;
                    end?;
                }
            }
        }
        Ok(None)
    }

    async fn sample(&mut self) -> tiberius::Result<Vec<Row>> {
        let (mut rows, mut bytes) = (Vec::new(), 0);
        while rows.len() < SAMPLE_ROWS && bytes < BATCH_BYTES {
            let Some(row) = self.next().await? else { break };
            bytes += row.cells().map(|(_, cell)| super::write::length(&decode(cell))).sum::<usize>();
            rows.push(row);
        }
        Ok(rows)
    }

    /// Returns the fields and the last batch, so that the connection outlives a refusal of that one.
    fn stream_to(
        &mut self,
        each: &mut Each,
        waiter: &Waiter,
        described: Option<Vec<Described>>,
        is_converted: bool,
    ) -> Result<(Vec<Field>, Option<Batch>)> {
        let Some(QueryItem::Metadata(metadata)) = waiter.wait(self.stream.try_next())? else {
            self.has_ended = true;
            return Ok((Vec::new(), Some(Batch::default())));
        };
        let described = described.filter(|columns| columns.len() == metadata.columns().len());
        let sample = if described.is_none() { waiter.wait(self.sample())? } else { Vec::new() };
        let prepare = |(at, column): (usize, &tiberius::Column)| match (&described, column.column_type()) {
            (Some(columns), ColumnType::SSVariant) if !is_converted => {
                (columns[at].field.clone(), reader(ColumnType::SSVariant, None))
            }
            (Some(columns), kind) => (columns[at].field.clone(), reader(kind, Some(columns[at].is_utf8))),
            (None, kind) => {
                let value = sample.iter().filter_map(|row| row.get_column_data(at).ok()).find(|cell| !decode(cell).is_null());
                (Field::new(column.name(), shape::widest(kind, value)), reader(kind, None))
            }
        };
        let (fields, readers): (Vec<Field>, Vec<Reader>) = metadata.columns().iter().enumerate().map(prepare).unzip();
        let mut builder = BatchBuilder::new(fields.iter().map(|field| field.data_type));
        let (mut sample, mut number, mut is_first) = (sample.into_iter(), 0, true);
        loop {
            let is_full = waiter.wait(async {
                loop {
                    let row = match sample.next() {
                        None => self.next().await?,
                        row => row,
                    };
                    let Some(row) = row else { return Ok(false) };
                    for (column, ((_, cell), reader)) in row.cells().zip(&readers).enumerate() {
                        match reader(cell) {
                            Ok(value) => builder.push(column, value),
                            Err(reason) => builder.refuse(Fault::in_value(0, column, &decode(cell), reason)),
                        }
                    }
                    number += 1;
                    if builder.end_row(number) {
                        return Ok(true);
                    }
                }
            })?;
            if self.has_another {
                return Err(Error::failed("the query returns more than one result; leave only the SELECT that is to be read"));
            }
            if !is_full {
                return Ok((fields, (is_first || !builder.is_empty()).then(|| builder.finish())));
            }
            each(&fields, builder.finish())?;
            is_first = false;
        }
    }
}
