//! Streams results: a query by binary `COPY`, and any other statement as text.

use std::pin::pin;

use futures_util::future::try_join;
use futures_util::{Stream, TryStreamExt};
use tokio_postgres::{SimpleQueryMessage, Statement};

use super::Postgres;
use super::decode::Decoder;
use super::link::{Link, Reply};
use super::statements::{self, Effect};
use super::wire::{Currency, Layout, Wire};
use crate::diagnostic::{Error, Result, interrupt};
use crate::types::{Batch, Field};

type Each<'a> = dyn FnMut(&[Field], Batch) -> Result<()> + 'a;

pub fn fields(session: &mut Postgres, sql: &str) -> Result<Vec<Field>> {
    let mut statements = statements::split(sql);
    let last = statements.pop().unwrap_or_default();
    let describe = |link: &Link| Ok(shape(&link.wait(link.client.prepare(last))?).0);
    if statements.is_empty() {
        return describe(&session.link);
    }
    let (begin, undo) = match session.in_transaction {
        true => ("SAVEPOINT bimlc_fields", "ROLLBACK TO bimlc_fields; RELEASE bimlc_fields"),
        false => ("BEGIN", "ROLLBACK"),
    };
    // The script's own `COMMIT` would make its changes last.
    statements.retain(|statement| !matches!(statements::effect(statement), Effect::Begins | Effect::Ends));
    session.link.run(begin)?;
    let fields = session.link.run(&statements.join(";\n")).and_then(|()| describe(&session.link));
    let undone = session.link.run(undo);
    fields.and_then(|fields| undone.map(|()| fields))
}

pub fn read(session: &mut Postgres, sql: &str, each: &mut Each) -> Result<()> {
    let mut statements = statements::split(sql);
    let last = statements.pop().unwrap_or_default();
    if !statements.is_empty() {
        session.command(&statements.join(";\n"))?;
    }
    if statements::only_reads(last) {
        return copy(&session.link, last, each);
    }
    let link = &session.link;
    let (fields, layouts) = shape(&link.wait(link.client.prepare(last))?);
    if fields.is_empty() {
        session.command(last)?;
        return each(&[], Batch::default());
    }
    let decoder = decoder(link, layouts)?;
    let push = |decoder: &mut Decoder, message| match message {
        SimpleQueryMessage::Row(row) => decoder.push_text(&row),
        _ => Some(false),
    };
    drain(link, link.wait(link.client.simple_query_raw(last))?, decoder, push, &fields, each)
}

fn shape(statement: &Statement) -> (Vec<Field>, Vec<Layout>) {
    let columns = statement.columns().iter().map(|column| (column.name(), Layout::of(column)));
    columns.map(|(name, layout)| (Field::new(name, layout.data_type), layout)).unzip()
}

fn decoder(link: &Link, layouts: Vec<Layout>) -> Result<Decoder> {
    let money_scale = Currency::of(link, &layouts)?.scale;
    Ok(Decoder::new(layouts, money_scale))
}

fn copy(link: &Link, query: &str, each: &mut Each) -> Result<()> {
    let copy_of = |query: &str| format!("COPY ({query}) TO STDOUT (FORMAT binary)");
    let (described, mut copy) = link.wait(try_join(link.client.prepare(query), link.client.prepare(&copy_of(query))))?;
    let (fields, layouts) = shape(&described);
    if layouts.iter().any(|layout| layout.wire == Wire::Other) {
        copy = link.wait(link.client.prepare(&copy_of(&with_others_as_text(query, &layouts))))?;
    }
    let decoder = decoder(link, layouts)?;
    let messages = link.wait(link.client.copy_out(&copy))?;
    drain(link, messages, decoder, |decoder, message| decoder.push_binary(&message), &fields, each)
}

/// `concat` gives a type's standard text where a cast may not (`inet`), and `IS NULL` is true of a row of NULLs.
fn with_others_as_text(query: &str, layouts: &[Layout]) -> String {
    let names: Vec<String> = (0..layouts.len()).map(|position| format!("c{position}")).collect();
    let select = |(name, layout): (&String, &Layout)| match layout.wire {
        Wire::Other => format!("CASE num_nulls({name}) WHEN 0 THEN concat({name}) END"),
        _ => name.clone(),
    };
    let selected: Vec<String> = names.iter().zip(layouts).map(select).collect();
    format!("SELECT {} FROM ({query}) AS q ({})", selected.join(", "), names.join(", "))
}

/// Passes on every message's row. `push` says whether the batch is full.
fn drain<M>(
    link: &Link,
    messages: impl Stream<Item = Reply<M>>,
    mut decoder: Decoder,
    push: impl Fn(&mut Decoder, M) -> Option<bool>,
    fields: &[Field],
    each: &mut Each,
) -> Result<()> {
    let mut messages = pin!(messages);
    loop {
        let has_more = link.wait(async {
            while let Some(message) = messages.try_next().await? {
                match push(&mut decoder, message) {
                    Some(false) => {}
                    Some(true) => return Ok(Ok(true)),
                    None => return Ok(Err(Error::failed("PostgreSQL sent a row that does not match the query's columns"))),
                }
            }
            Ok(Ok(false))
        })?;
        if let Ok(false) = has_more {
            let is_due = !decoder.builder.is_empty() || !decoder.has_seen_rows();
            return if is_due { each(fields, decoder.builder.finish()) } else { Ok(()) };
        }
        let passed = has_more.and(interrupt::check()).and_then(|()| each(fields, decoder.builder.finish()));
        passed.inspect_err(|_| link.give_up())?;
    }
}
