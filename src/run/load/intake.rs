//! Reads a load's source into batches of the table's columns, and deals with the bad rows.

use super::derived::{Derived, faults_by_column};
use super::rejects::Rejects;
use super::transaction::hash_text;
use super::unpivot::Unpivoting;
use super::watermark::Window;
use crate::connectors::files::DataFile;
use crate::connectors::paths::Match;
use crate::connectors::{Purpose, Query};
use crate::diagnostic::{Error, Result};
use crate::flow::{Sink, fit_target, require, select_by_name};
use crate::plan::{DatabaseInput, Derivation, Load, Mode};
use crate::run::{Event, Runner};
use crate::sql::{dialect, find_step, step};
use crate::types::{Batch, Fault, Field, Value, Vector, VectorBuilder, cast, position_of};

pub enum Source<'a> {
    Files { files: &'a [Match], loaded_up_to: Option<&'a LastRow> },
    Database(Option<&'a Window>),
}

/// The last row of a file, by which the file is known again when it has grown.
#[derive(Clone, Default, PartialEq)]
pub struct LastRow {
    pub line: u64,
    pub hash: String,
}

/// What reading found, beside the rows.
#[derive(Default)]
pub struct Seen {
    pub rows: u64,
    pub rejects: Rejects,
    pub greatest_mark: Option<Value<'static>>,
    /// For each file that was read.
    pub last_rows: Vec<LastRow>,
}

/// Calls `each` with every batch of a source, as the table's columns, faults included, and with the position of its file.
pub fn read_staged(
    runner: &Runner,
    load: &Load,
    source: &Source,
    each: &mut dyn FnMut(usize, Batch) -> Result<()>,
) -> Result<()> {
    let derived: Vec<Option<Derived>> = load.columns.iter().map(|staged| Derived::of(load, staged)).collect::<Result<_>>()?;
    let stage = &|batch: Batch| staged(runner, load, &derived, batch);
    let unpivoting = load.unpivot.as_ref().map(|unpivot| Unpivoting { load, unpivot, stage });
    match (source, load.files(), load.database()) {
        (Source::Files { files, .. }, Some(input), _) => files.iter().enumerate().try_for_each(|(position, file)| {
            let keep_raw = load.rejects.is_some() || load.mode == Mode::Append;
            let data = DataFile { path: &file.path, name: &file.name, format: &input.format };
            let unread = match &unpivoting {
                Some(unpivoting) => unpivoting.read_file(&data, keep_raw, &mut |batch| each(position, batch))?,
                None => data.read(&load.fields, keep_raw, &mut |batch| each(position, stage(batch)?))?,
            };
            super::drift::warn_of_new(runner, load, &input.known_columns, unread.iter().map(String::as_str));
            Ok(())
        }),
        (Source::Database(window), _, Some(input)) => {
            let dialect = dialect(runner.accesses[&input.connection].connection.engine);
            // As a literal, the mark gets a plan of its own rather than one cached for a far wider window.
            let sql = &match window.and_then(|window| window.bound(dialect)).zip(find_step(&input.sql, "recent_rows")) {
                Some((bound, sql)) => dialect.inline(sql, &[("mark", bound)]),
                None => step(&input.sql, "rows")?.into(),
            };
            let query = Query { sql, parameters: &[], wanted: &load.fields };
            match &unpivoting {
                Some(unpivoting) => read_result(runner, load, input, &query, &mut |fields, batch| {
                    unpivoting.turn(fields, batch, &mut |batch| each(0, batch))
                }),
                None => read_source(runner, load, input, &query, &mut |batch| each(0, stage(batch)?)),
            }
        }
        _ => Err(Error::failed("the plan's input does not suit its load")),
    }
}

/// The wanted columns of a query on the source.
pub fn read_source(runner: &Runner, load: &Load, input: &DatabaseInput, query: &Query, each: &mut Sink) -> Result<()> {
    read_result(runner, load, input, query, &mut |fields, batch| each(select_by_name(fields, batch, query.wanted)?))
}

fn read_result(
    runner: &Runner,
    load: &Load,
    input: &DatabaseInput,
    query: &Query,
    each: &mut dyn FnMut(&[Field], Batch) -> Result<()>,
) -> Result<()> {
    let mut session = runner.pool.take(&runner.accesses[&input.connection], Purpose::Read)?;
    let (mut is_first, mut stopped) = (input.table.is_none(), false);
    let result = session.read(query, &mut |fields, batch| {
        if std::mem::take(&mut is_first) {
            super::drift::warn_of_new(runner, load, &input.known_columns, fields.iter().map(|field| field.name.as_str()));
        }
        each(fields, batch).inspect_err(|_| stopped = true)
    });
    // A query may have left settings or temporary tables in the session.
    if input.table.is_none() {
        session.abandon();
    }
    result.map_err(|error| if stopped { error } else { error.at(format_args!("reading `{}`", input.connection)) })
}

/// From the source's fields to the table's columns.
fn staged(runner: &Runner, load: &Load, derived: &[Option<Derived>], mut batch: Batch) -> Result<Batch> {
    let target = dialect(runner.plan.connections[&load.connection].engine);
    let mut faults = faults_by_column(load, std::mem::take(&mut batch.faults));
    let mut columns: Vec<Vector> = Vec::with_capacity(load.columns.len() + 6);
    for (position, staged) in load.columns.iter().enumerate() {
        let (name, data_type) = (&staged.column.name, staged.column.data_type);
        let vector = match (&staged.from, &derived[position]) {
            (_, Some(derived)) => cast(&derived.evaluate(&batch, position, &mut faults)?, data_type, position, &mut faults),
            (&Derivation::Field(field), _) => cast(&batch.columns[field], data_type, position, &mut faults),
            (Derivation::Expression { .. }, None) => return Err(Error::failed("an expression was not compiled")),
            (&Derivation::OffsetOf(time), _) => {
                let (offsets, instants) = split_offsets(&columns[time], data_type);
                columns[time] = instants;
                offsets
            }
        };
        let vector = fit_target(vector, target, &load.accept_loss, position, &mut faults);
        if staged.column.not_null {
            let is_key = load.unique_key && load.key.contains(name);
            require(
                &vector,
                position,
                if is_key { "it is NULL, and part of the key" } else { "it is NULL, and the column is `not null`" },
                &mut faults,
            );
        }
        columns.push(vector);
    }
    faults.sort_by_key(|fault| fault.row);
    Ok(Batch { columns, faults, ..batch })
}

/// The offsets in minutes, and the same instants in UTC.
fn split_offsets(times: &Vector, offset_type: crate::types::DataType) -> (Vector, Vector) {
    let (mut offsets, mut instants) =
        (VectorBuilder::new(offset_type, times.len()), VectorBuilder::new(times.data_type, times.len()));
    for row in 0..times.len() {
        let (offset, instant) = match times.get(row) {
            Value::DateTimeOffset(ticks, offset) => (Value::Int(offset.into()), Value::DateTimeOffset(ticks, 0)),
            _ => (Value::Null, Value::Null),
        };
        offsets.push(&offset);
        instants.push(&instant);
    }
    (offsets.finish(), instants.finish())
}

/// Such as `id = 7, line = 2`.
pub fn key_text(load: &Load, positions: &[usize], batch: &Batch, row: usize) -> String {
    let pair = |&position: &usize| {
        format!("{} = {:.60}", load.columns[position].column.name, batch.columns[position].get(row).to_string())
    };
    positions.iter().map(pair).collect::<Vec<_>>().join(", ")
}

/// A fault's place, which in a database is the row's key, with its column, value and reason.
pub fn describe(load: &Load, batch: &Batch, fault: &Fault) -> String {
    let described = batch.describe(fault, |column| &load.columns[column].column.name);
    match described.split_once([',', ':']).filter(|_| batch.origin.file.is_none() && !load.key.is_empty()) {
        Some((place, _)) => {
            format!("{place} ({}){}", key_text(load, &load.key_positions(), batch, fault.row), &described[place.len()..])
        }
        None => described,
    }
}

impl Seen {
    /// Passes on the good rows that are due, with the position of their file.
    pub fn read(
        &mut self,
        runner: &Runner,
        load: &Load,
        source: &Source,
        read_before: u64,
        each: &mut dyn FnMut(usize, Batch) -> Result<()>,
    ) -> Result<()> {
        let (files, loaded_up_to) =
            if let Source::Files { files, loaded_up_to } = source { (*files, *loaded_up_to) } else { (&[][..], None) };
        let mark = load.watermark.as_ref().and_then(|mark| position_of(load.column_names(), &mark.column));
        // For each file, how many of its rows were good and how many bad.
        let mut tallies = vec![(0, 0); files.len().max(1)];
        self.last_rows = vec![loaded_up_to.cloned().unwrap_or_default(); files.len()];
        read_staged(runner, load, source, &mut |position, mut batch| {
            if let (Some(raw), Some(&line)) = (&batch.origin.raw, batch.origin.lines.last()) {
                let row_hash = |row: usize| hash_text(raw.get(row).to_string().as_bytes());
                if let Some(last) = loaded_up_to.filter(|last| {
                    batch.origin.lines.iter().rposition(|&line| line == last.line).is_some_and(|row| row_hash(row) != last.hash)
                }) {
                    let cause = "the file has grown in the middle of this row, which was loaded as it then was";
                    return Err(Error::data(format!(
                        "{}, line {}: {cause}; `--full-refresh` loads the files again",
                        files[position].name, last.line
                    )));
                }
                self.last_rows[position] = LastRow { line, hash: row_hash(batch.rows - 1) };
            }
            if let Some(last) = loaded_up_to {
                let first_new = batch.origin.lines.partition_point(|&line| line <= last.line);
                batch = batch.filter(|row| row >= first_new);
            }
            if let (Source::Database(Some(window)), Some(mark)) = (source, mark) {
                batch = window.filter(batch, mark);
                window.raise(&mut self.greatest_mark, &batch.columns[mark]);
            }
            let rows = batch.rows;
            self.rows += rows as u64;
            (runner.observer)(Event::Progress { task: &load.name, rows_read: read_before + self.rows });
            let good = self.rejects.settle(load, batch)?;
            tallies[position] = (tallies[position].0 + good.rows, tallies[position].1 + rows - good.rows);
            each(position, good)
        })?;
        match files.iter().zip(tallies).find(|(_, (good, bad))| *good == 0 && *bad > 0 && loaded_up_to.is_none()) {
            Some((file, _)) => {
                Err(Error::data(format!("{}: every row is bad; {}", file.name, self.rejects.first_reason_in(&file.name))))
            }
            None => Ok(()),
        }
    }
}
