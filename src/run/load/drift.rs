//! Notices when a source's columns are no longer those in the lock.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::connectors::Purpose;
use crate::diagnostic::{Error, Result};
use crate::plan::Load;
use crate::run::Runner;
use crate::types::{TableName, position_of};

type Columns = HashMap<TableName, Vec<String>>;

/// The columns of a run's source tables, fetched once for each connection.
#[derive(Default)]
pub struct SourceTables(Mutex<HashMap<String, Arc<OnceLock<Columns>>>>);

impl SourceTables {
    pub fn check(&self, runner: &Runner, load: &Load, all: &[&Load]) -> Result<()> {
        let Some((input, name)) = load.database().and_then(|input| Some((input, input.table.as_ref()?))) else { return Ok(()) };
        let fetch = || -> Result<Columns> {
            let inputs = all.iter().filter_map(|load| load.database()).filter(|other| other.connection == input.connection);
            let names: Vec<TableName> = inputs.filter_map(|input| input.table.clone()).collect();
            let tables = runner.pool.take(&runner.accesses[&input.connection], Purpose::Read)?.describe(&names)?;
            Ok(names
                .into_iter()
                .zip(tables)
                .filter_map(|(name, table)| Some((name, table?.column_names().map(Into::into).collect())))
                .collect())
        };
        let cell = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(input.connection.clone()).or_default().clone();
        // If the source cannot be asked, reading it will say why.
        let Some(columns) = cell.get_or_init(|| fetch().unwrap_or_default()).get(name) else { return Ok(()) };
        let columns = || columns.iter().map(String::as_str);
        warn_of_new(runner, load, &input.known_columns, columns());
        let Some(gone) = load.source_fields().find(|field| position_of(columns(), &field.name).is_none()) else { return Ok(()) };
        let advice = match input.known_columns.is_empty() {
            true => format!("it has: {}", columns().collect::<Vec<_>>().join(", ")),
            false => "after `bimlc refresh` its stored values stay, and new rows get NULL".into(),
        };
        Err(Error::failed(format!("the source table `{name}` has no column `{}`; {advice}", gone.name)))
    }
}

/// `known` is empty if the user declared the columns, and so chose among them.
pub fn warn_of_new<'n>(runner: &Runner, load: &Load, known: &[String], present: impl Iterator<Item = &'n str>) {
    let present = present.filter(|name| !load.unpivot.as_ref().is_some_and(|unpivot| unpivot.takes(name)));
    let new: Vec<&str> =
        present.filter(|name| !known.is_empty() && position_of(known.iter().map(String::as_str), name).is_none()).collect();
    if !new.is_empty() {
        runner.warn(
            &load.name,
            &format!("the source has `{}`, which bimlc.lock lacks; run `bimlc refresh` to load it", new.join("`, `")),
        );
    }
}
