//! What every connector promises, tried on each engine; then what only one of them has to deal with.

mod catalog;
mod postgres;
mod sqlite;
mod statements;
mod transactions;
mod values;

use std::time::Duration;

use bimlc::connectors::{self, Endpoint, Insert, Query, Session};
use bimlc::diagnostic::Result;
use bimlc::types::{Batch, BatchBuilder, DataType, Field, Locale, Value, parse};

use crate::support::{Database, endpoint};

fn field(name: &str, data_type: &str) -> Field {
    Field::new(name, data_type.parse().unwrap())
}

fn value(text: &str, data_type: DataType) -> Value<'static> {
    parse(text, data_type, &mut { Locale::INVARIANT }).unwrap_or_else(|why| panic!("`{text}`: {why:?}")).into_owned()
}

/// Creates a table with the types that the dialect gives these fields.
fn create(database: &Database, table: &str, fields: &[Field]) {
    let dialect = database.dialect();
    let column = |field: &Field| format!("{} {} NULL", dialect.quote(&field.name), dialect.type_name(field.data_type));
    let columns: Vec<String> = fields.iter().map(column).collect();
    database.connect().execute(&format!("CREATE TABLE {table} ({})", columns.join(", ")), &[]).unwrap();
}

fn batch(fields: &[Field], rows: impl IntoIterator<Item = Vec<Value<'static>>>) -> Batch {
    let mut builder = BatchBuilder::new(fields.iter().map(|field| field.data_type));
    for (row, line) in rows.into_iter().zip(1..) {
        row.into_iter().enumerate().for_each(|(column, value)| builder.push(column, value));
        builder.end_row(line);
    }
    let batch = builder.finish();
    assert!(batch.faults.is_empty(), "{:?}", batch.faults);
    batch
}

/// A batch of one `int` column.
fn ids(ids: impl IntoIterator<Item = i64>) -> Result<Batch> {
    Ok(batch(&[field("id", "int")], ids.into_iter().map(|id| vec![id.into()])))
}

/// Writes in a transaction of its own.
fn load(session: &mut dyn Session, insert: &Insert, batches: impl IntoIterator<Item = Result<Batch>>) -> Result<u64> {
    session.begin(None)?;
    let count = session.write(insert, &mut batches.into_iter()).inspect_err(|_| drop(session.rollback()))?;
    session.commit().map(|()| count)
}

/// Writes one value, given as text, to the column `v` of the table `t`.
fn load_one(database: &Database, data_type: &str, text: &str) -> Result<u64> {
    let fields = [field("v", data_type)];
    let rows = batch(&fields, [vec![value(text, fields[0].data_type)]]);
    load(&mut *database.connect(), &Insert { table: &database.name("t"), fields: &fields, ..Insert::default() }, [Ok(rows)])
}

fn read(session: &mut dyn Session, query: &Query) -> Result<(Vec<Field>, Vec<Batch>)> {
    let (mut found, mut batches) = (Vec::new(), Vec::new());
    session.read(query, &mut |fields, batch| {
        found = fields.to_vec();
        batches.push(batch);
        Ok(())
    })?;
    Ok((found, batches))
}

/// Each fault in a result, as its row and value.
fn faults(database: &Database, sql: &str) -> Vec<String> {
    let (_, batches) = read(&mut *database.connect(), &Query::new(sql)).unwrap();
    let faults = batches.iter().flat_map(|batch| &batch.faults);
    faults.map(|fault| format!("{}: {}", fault.row + 1, fault.value.as_deref().unwrap_or_default())).collect()
}

fn ask_one(session: &mut dyn Session, sql: &str) -> String {
    session.ask(sql, &[]).unwrap().remove(0).remove(0).unwrap()
}

fn connect_with_timeout(database: &Database, timeout: Duration) -> Box<dyn Session> {
    connectors::connect(&Endpoint { timeout: Some(timeout), ..endpoint(database.engine, &database.url) }).unwrap()
}
