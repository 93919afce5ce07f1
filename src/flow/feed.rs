//! Starts a flow's sources: each on a thread of its own, or to its end if its reader could stand in a writer's way.

use std::sync::mpsc::sync_channel;
use std::thread::Scope;

use super::components::Source;
use super::engine::label;
use super::{Host, Spool};
use crate::connectors::Rows;
use crate::diagnostic::{Context, Error, Result, interrupt};
use crate::plan::{Component, Engine, Step};
use crate::sql::dialect;
use crate::types::{Batch, Field};

const WAITING_BATCHES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Reads once, before any row flows.
    Cache,
    Source,
    /// Asks while rows flow.
    Probe,
    Destination,
    Command,
}

/// What one component does with a database.
pub struct Use<'a> {
    pub component: usize,
    pub connection: &'a str,
    pub identity: String,
    pub role: Role,
    pub is_shared: bool,
    pub is_retained: bool,
    engine: Engine,
}

impl Use<'_> {
    /// Whether the flow holds a session for it from the first row to the commit.
    pub fn is_held(&self) -> bool {
        matches!(self.role, Role::Destination | Role::Command) || (self.role == Role::Probe && self.is_shared)
    }
}

pub fn uses<'a>(components: &'a [Component], host: &dyn Host) -> Result<Vec<Use<'a>>> {
    let mut uses = Vec::new();
    for (at, component) in components.iter().enumerate() {
        let (connection, role) = match &component.step {
            Step::DatabaseSource { connection, .. } => (connection, Role::Source),
            Step::DatabaseDestination { connection, .. } => (connection, Role::Destination),
            Step::Command { connection, .. } => (connection, Role::Command),
            Step::Lookup(lookup) if lookup.from.is_some() => {
                (&lookup.connection, if lookup.full_cache { Role::Cache } else { Role::Probe })
            }
            Step::Dimension(dimension) => (&dimension.connection, Role::Cache),
            _ => continue,
        };
        let found = host.connection(connection).and_then(|settings| Ok((settings, host.identity(connection)?)));
        let (settings, identity) = found.at(label(&component.name))?;
        let (is_shared, is_retained, engine) = (host.is_shared(connection), settings.retained, settings.engine);
        uses.push(Use { component: at, connection, identity, role, is_shared, is_retained, engine });
    }
    Ok(uses)
}

/// Whether a source's open result could keep the flow waiting for a session or a lock that only the source can give up.
pub fn must_read_ahead(component: usize, uses: &[Use]) -> bool {
    let Some(source) = uses.iter().find(|known| known.component == component) else { return false };
    let takes_turns = |known: &Use| dialect(known.engine).limits().single_writer;
    let conflicts = |other: &Use| match other.identity == source.identity {
        // Where readers see a snapshot, only a command can meet their locks.
        true if source.engine == Engine::Postgres => other.role == Role::Command,
        true => takes_turns(source) || other.is_held(),
        // Another task may hold that database, and wait for this one.
        false => takes_turns(source) && other.is_held() && (takes_turns(other) || other.is_shared),
    };
    source.is_shared || uses.iter().filter(|other| other.component != component).any(conflicts)
}

pub struct Feed {
    pub fields: Vec<Field>,
    /// With their faults. They end only when the source has succeeded.
    pub batches: Box<Rows<'static>>,
}

enum Message {
    Fields(Vec<Field>),
    Rows(Box<Batch>),
    End(Result<()>),
}

impl Feed {
    pub fn start<'s>(source: Source<'s>, host: &'s dyn Host, read_ahead: bool, scope: &'s Scope<'s, '_>) -> Result<Self> {
        if read_ahead {
            return Self::spooled(&source, host);
        }
        let (sender, receiver) = sync_channel(WAITING_BATCHES);
        scope.spawn(move || {
            let (send, mut is_first) = (|message| sender.send(message).map_err(|_| Error::failed("the flow has stopped")), true);
            let result = source.read(host, &mut |fields, batch| {
                if std::mem::take(&mut is_first) {
                    send(Message::Fields(fields.to_vec()))?;
                }
                if batch.rows > 0 { send(Message::Rows(batch.into())) } else { Ok(()) }
            });
            // If nobody listens, the flow has an error of its own.
            let _ = send(Message::End(result));
        });
        let next = move || receiver.recv().unwrap_or_else(|_| Message::End(Err(Error::failed("the reader ended unexpectedly"))));
        let fields = match next() {
            Message::Fields(fields) => fields,
            Message::End(Err(error)) => return Err(error),
            _ => return Err(Error::failed("the source gave no columns")),
        };
        let batches = std::iter::from_fn(move || match next() {
            Message::Rows(batch) => Some(Ok(*batch)),
            Message::End(Err(error)) => Some(Err(error)),
            _ => None,
        });
        Ok(Self { fields, batches: Box::new(batches.fuse()) })
    }

    fn spooled(source: &Source, host: &dyn Host) -> Result<Self> {
        let (mut fields, mut spool, mut faults) = (Vec::new(), Spool::default(), Vec::new());
        source.read(host, &mut |found, mut batch| {
            interrupt::check()?;
            if fields.is_empty() {
                fields = found.to_vec();
            }
            faults.extend((batch.rows > 0).then(|| std::mem::take(&mut batch.faults)));
            spool.push(batch)
        })?;
        let batches = spool.drain()?.zip(faults).map(|(batch, faults)| Ok(Batch { faults, ..batch? }));
        Ok(Self { fields, batches: Box::new(batches) })
    }
}
