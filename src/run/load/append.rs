//! `load: append`. With a watermark, it adds just the window's rows that the table lacks, counting twins.

use foldhash::HashMap;

use super::intake::{Seen, Source};
use super::transaction::Transaction;
use super::write::{self, Existing};
use crate::connectors::Query;
use crate::diagnostic::{Error, Result};
use crate::flow::{Sink, Spool, select_by_name};
use crate::plan::{Derivation, Load};
use crate::sql::step;
use crate::types::{Batch, Field, Value, Vector, cast};

/// How many rows have each hash.
#[derive(Default)]
struct Tally(HashMap<u128, u32>);

impl Tally {
    fn add(&mut self, batch: &Batch, columns: &[usize]) {
        batch.hashes(columns, 0).into_iter().for_each(|hash| *self.0.entry(hash).or_default() += 1);
    }

    /// The rows that no counted row is left to pair with.
    fn unpaired(&mut self, batch: Batch, columns: &[usize]) -> Batch {
        let hashes = batch.hashes(columns, 0);
        batch.filter(|row| self.0.get_mut(&hashes[row]).filter(|count| **count > 0).map(|count| *count -= 1).is_none())
    }
}

pub fn append(transaction: &mut Transaction, source: &Source) -> Result<Seen> {
    let load = transaction.load;
    let window = match source {
        Source::Database(Some(window)) if transaction.has_rows => window,
        _ => return write::write(transaction, source, Existing::Keep, &mut |batch| batch),
    };
    let all: Vec<usize> = (0..load.columns.len()).collect();
    let earlier: Vec<usize> =
        all.iter().copied().filter(|&position| window.earlier_columns.contains(&load.columns[position].identity())).collect();
    refuse_unpairable(load, &window.earlier_columns, &earlier)?;
    if !earlier.is_empty() && earlier != all {
        return fill_new_columns(transaction, source, &earlier);
    }
    let (name, values) =
        window.bound(transaction.dialect).map_or(("read_rows", Vec::new()), |bound| ("read_recent_rows", vec![("mark", bound)]));
    let (mut stored, fields) = (Tally::default(), write::fields(load, false));
    read_table(transaction, name, &values, &fields[..all.len()], &mut |batch| {
        stored.add(&batch, &all);
        Ok(())
    })?;
    write::write(transaction, source, Existing::Keep, &mut |batch| stored.unpaired(batch, &all))
}

/// A column whose expression has changed is filled like a new one, which works only if the `kept` columns tell the same rows apart.
fn refuse_unpairable(load: &Load, before: &[String], kept: &[usize]) -> Result<()> {
    let is_stored = |field: usize| kept.iter().any(|&position| load.columns[position].from == Derivation::Field(field));
    for staged in load.columns.iter().filter(|staged| !before.contains(&staged.identity())) {
        let name = &staged.column.name;
        let existed =
            before.iter().any(|old| old.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with(" = ")));
        if existed && (0..load.fields.len()).any(|field| staged.from.reads(field) && !is_stored(field)) {
            return Err(Error::failed(format!(
                "the expression of `{name}` has changed, so the stored rows can no longer be told from new ones; \
                 `--full-refresh` replaces them with the rows that the source has now"
            )));
        }
    }
    Ok(())
}

/// After a column is added no row of the source equals its stored twin, which has NULL there. So rows are paired by the earlier
/// columns, and the table is rewritten as the source's rows and those stored rows that the source no longer has.
fn fill_new_columns(transaction: &mut Transaction, source: &Source, earlier: &[usize]) -> Result<Seen> {
    let (load, mut current, mut rows) = (transaction.load, Tally::default(), Spool::default());
    let seen = write::stream(transaction, source, false, |_, batches| {
        for batch in batches {
            rows.push(batch.inspect(|batch| current.add(batch, earlier))?)?;
        }
        Ok(())
    })?;
    let (fields, mut kept) = (write::fields(load, false), Spool::default());
    let live = transaction.session.describe(std::slice::from_ref(&load.table))?.pop().flatten().unwrap_or_default();
    if let Some(other) =
        live.columns.iter().find(|column| fields.iter().all(|field| !transaction.dialect.same_name(&field.name, &column.name)))
    {
        let cause = format!(
            "the source has gained a column, and rewriting the rows to fill it would lose the stored values of `{}`",
            other.name
        );
        return Err(Error::failed(format!(
            "{cause}; leave the new one out with `exclude_columns`, or drop the old one from the table"
        )));
    }
    read_table(transaction, "read_whole_rows", &[], &fields, &mut |batch| kept.push(current.unpaired(batch, earlier)))?;
    write::into_table(transaction, Existing::Replace, &mut kept.drain()?.chain(rows.drain()?))?;
    transaction.counts.rows_written = seen.rows - seen.rejects.count;
    Ok(seen)
}

/// Stored rows, as the given fields.
fn read_table(
    transaction: &mut Transaction,
    name: &str,
    parameters: &[(&str, Value)],
    fields: &[Field],
    each: &mut Sink,
) -> Result<()> {
    // With the mark as a literal, the server plans for how few rows follow it.
    let sql = transaction.dialect.inline(step(&transaction.load.sql, name)?, parameters);
    transaction.session.read(&Query { sql: &sql, parameters: &[], wanted: fields }, &mut |found, batch| {
        let batch = as_fields(found, batch, fields)?;
        match batch.faults.first() {
            Some(fault) => Err(Error::failed(format!(
                "a stored value does not fit its column: {}",
                batch.describe(fault, |column| &fields[column].name)
            ))),
            None => each(batch),
        }
    })
}

/// A result's columns, picked by name and converted.
pub fn as_fields(found: &[Field], batch: Batch, fields: &[Field]) -> Result<Batch> {
    let mut batch = select_by_name(found, batch, fields)?;
    let converted =
        |(position, (vector, field)): (usize, (&Vector, &Field))| cast(vector, field.data_type, position, &mut batch.faults);
    batch.columns = batch.columns.iter().zip(fields).enumerate().map(converted).collect();
    Ok(batch)
}
