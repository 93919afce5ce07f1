//! Lookup: adds columns from the matching row of a reference, which is cached whole or asked key by key.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::Array;

use super::columns::Additions;
use super::reference::{Index, Reference, comparison_type, describe_key};
use super::refusals::at_row;
use super::source::query_of;
use super::{Bound, Context, Emit, Operator};
use crate::connectors::{Session, UserSql};
use crate::diagnostic::{Error, Result, interrupt};
use crate::flow::conform::select;
use crate::flow::faults::{NO_MATCH, Rejection, error_output, redirect, refuse_any, without};
use crate::plan::columns::position_in;
use crate::plan::{self, Component, Connection, Engine, Miss};
use crate::sql::{dialect, scan};
use crate::types::{Batch, BatchBuilder, Field, Value, Vector};

const MATCH: usize = 1;
const MISSED: usize = 2;
/// A partial cache starts afresh at this many keys.
const MOST_KEYS: usize = 100_000;

type Row = Vec<Value<'static>>;

enum Cache {
    Full { index: Index, columns: Vec<Vector> },
    Partial { probe: Arc<Probe>, known: HashMap<u128, Row> },
}

struct Lookup<'a> {
    context: &'a Context<'a>,
    settings: &'a plan::Lookup,
    input: Vec<Field>,
    keys: Vec<usize>,
    additions: Additions,
    cache: Cache,
}

pub fn bind<'a>(
    component: &Component,
    settings: &'a plan::Lookup,
    input: &[Field],
    context: &'a Context<'a>,
) -> Result<Bound<'a>> {
    let (host, connection) = (context.host, settings.connection.as_str());
    let keys: Vec<usize> = settings.keys.iter().map(|(name, _)| position_in(input, name, "the input")).collect::<Result<_>>()?;
    if keys.is_empty() {
        return Err(Error::failed("it has no columns to match by"));
    }
    let query = settings.from.as_ref().map(|from| query_of(from, host.connection(connection)?, host)).transpose()?;
    let outputs = settings.outputs.iter().map(|(name, _)| name.as_str());
    let (cache, found) = match query {
        Some((query, speaking)) if !settings.full_cache => {
            let sql = UserSql::new(&query, &speaking)?;
            let mut all = Vec::new();
            host.reading(connection, &mut |session| sql.fields(session, &[]).map(|fields| all = fields))?;
            let field = |name: &str| Ok(all[position_in(&all, name, "the reference")?].clone());
            let sql = match &settings.keyed_query {
                Some(text) => UserSql::new(text, &host.connection(connection)?)?,
                None => {
                    keyed(&query, &speaking, &settings.keys.iter().map(|(_, name)| field(name)).collect::<Result<Vec<_>>>()?)?
                }
            };
            let fields: Vec<Field> = outputs.map(field).collect::<Result<_>>()?;
            (Cache::Partial { probe: Arc::new(Probe { sql, fields: fields.clone() }), known: HashMap::new() }, fields)
        }
        whole => {
            let wanted: Vec<&str> = settings.keys.iter().map(|(_, name)| name.as_str()).chain(outputs).collect();
            let Reference { mut fields, mut columns } = match whole {
                Some((query, speaking)) => Reference::load(host, connection, &UserSql::new(&query, &speaking)?, &wanted)?,
                None => host.cache(connection)?.select(&wanted)?,
            };
            let types = keys.iter().zip(&fields).map(|(&at, theirs)| comparison_type(&input[at], theirs, false));
            let index = Index::new(&columns[..keys.len()], types.collect::<Result<_>>()?);
            if index.duplicates > 0 {
                context.warn(
                    &component.name,
                    &format!("the reference repeats a key in {} of its rows; the first wins", index.duplicates),
                );
            }
            (Cache::Full { index, columns: columns.split_off(keys.len()) }, fields.split_off(keys.len()))
        }
    };
    let added: Vec<Field> =
        settings.outputs.iter().zip(found).map(|((_, name), found)| Field::new(name, found.data_type)).collect();
    let additions = Additions::new(input, &added);
    let outputs = [error_output(input), ("Match".into(), additions.fields.clone()), ("NoMatch".into(), input.to_vec())];
    Ok(Bound::new(Lookup { context, settings, input: input.to_vec(), keys, additions, cache }, outputs))
}

/// The reference's rows for one key.
fn keyed(query: &str, speaking: &Connection, keys: &[Field]) -> Result<UserSql> {
    let engine = if speaking.tsql.is_some() { Engine::SqlServer } else { speaking.engine };
    let tests: Vec<String> = keys.iter().map(|key| format!("reference.{} = ?", dialect(engine).quote(&key.name))).collect();
    UserSql::new(
        &format!("SELECT * FROM ({}) AS reference WHERE {}", scan::trim_end(query, engine), tests.join(" AND ")),
        speaking,
    )
}

struct Probe {
    sql: UserSql,
    /// Those that the lookup adds.
    fields: Vec<Field>,
}

impl Probe {
    /// The first match for each row of `keys`.
    fn ask(&self, session: &mut dyn Session, keys: &Batch) -> Result<Vec<Option<Row>>> {
        let ask = |row| {
            interrupt::check()?;
            let (parameters, mut first): (Vec<_>, _) = (keys.columns.iter().map(|key| ("", key.get(row))).collect(), None);
            let read = self.sql.read(session, &parameters, &mut |found, batch| {
                if first.is_none() && batch.rows > 0 {
                    let positions = self.fields.iter().map(|field| position_in(found, &field.name, "the reference"));
                    let batch = select(batch.filter(|row| row == 0), &positions.collect::<Result<Vec<_>>>()?);
                    refuse_any(&batch, &batch.faults, &self.fields)?;
                    first = Some(batch.row(0));
                }
                Ok(())
            });
            read.map(|()| first).map_err(|error| at_row(error, keys, row))
        };
        (0..keys.rows).map(ask).collect()
    }
}

impl Lookup<'_> {
    /// The added columns, which are NULL where nothing matches, and those rows.
    fn find(&mut self, batch: &Batch) -> Result<(Vec<Vector>, Vec<u32>)> {
        let (probe, known) = match &mut self.cache {
            Cache::Partial { probe, known } => (probe.clone(), known),
            Cache::Full { index, columns } => {
                let rows = index.matches(batch, &self.keys);
                let missed = rows.nulls().map(|nulls| (!nulls.inner()).set_indices_u32().collect()).unwrap_or_default();
                return Ok((columns.iter().map(|column| column.take(&rows)).collect(), missed));
            }
        };
        if known.len() >= MOST_KEYS {
            known.clear();
        }
        // A miss is asked again in a later batch, since the flow may have added the row by then.
        let (hashes, mut asked) = (batch.hashes(&self.keys, 0), std::collections::HashSet::new());
        let is_new = |row: &u32| !known.contains_key(&hashes[*row as usize]) && asked.insert(hashes[*row as usize]);
        let new: Vec<u32> = (0..batch.rows as u32).filter(is_new).collect();
        let (keys, connection, mut answers) = (select(batch.take(&new), &self.keys), &self.settings.connection, Vec::new());
        if self.context.writers.holds(connection) {
            let probe = probe.clone();
            answers = self.context.writers.call(connection, move |session| probe.ask(session, &keys))?;
        } else if keys.rows > 0 {
            self.context.host.reading(connection, &mut |session| probe.ask(session, &keys).map(|found| answers = found))?;
        }
        known.extend(new.iter().zip(answers).filter_map(|(&row, answer)| Some((hashes[row as usize], answer?))));
        let (mut added, mut missed) = (BatchBuilder::new(probe.fields.iter().map(|field| field.data_type)), Vec::new());
        for (row, hash) in hashes.iter().enumerate() {
            let found = known.get(hash);
            missed.extend(found.is_none().then_some(row as u32));
            (0..probe.fields.len()).for_each(|at| added.push(at, found.map_or(Value::Null, |values| values[at].clone())));
            added.end_row(0);
        }
        let added = added.finish();
        refuse_any(batch, &added.faults, &probe.fields).map(|()| (added.columns, missed))
    }
}

impl Operator for Lookup<'_> {
    fn push(&mut self, _: usize, batch: Batch, emit: &mut Emit) -> Result<()> {
        let (added, missed) = self.find(&batch)?;
        let mut rejections: Vec<Rejection> = missed.iter().map(|&row| Rejection { row, code: NO_MATCH, column: 0 }).collect();
        match (missed.first(), self.settings.on_miss) {
            (None, _) | (_, Miss::Ignore) => rejections.clear(),
            (_, Miss::NoMatchOutput) => emit(MISSED, batch.take(&missed))?,
            (_, Miss::ErrorOutput) => redirect(&batch, &rejections, emit)?,
            (Some(&row), Miss::Fail) => {
                let key = describe_key(&batch, row as usize, &self.keys, &self.input);
                return Err(at_row(Error::data(format!("no row of the reference matches {key}")), &batch, row as usize));
            }
        }
        emit(MATCH, without(self.additions.apply(batch, added), &rejections))
    }
}
