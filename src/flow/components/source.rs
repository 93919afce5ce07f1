//! Sources: what each reads, and the choice of its columns and of its sound rows.

use std::path::PathBuf;

use super::columns::Selection;
use super::workbook::Workbook;
use super::{Bound, Emit, Operator, output, text_of};
use crate::connectors::files::flat::FlatReader;
use crate::connectors::{UserSql, table_name};
use crate::diagnostic::{Error, Result};
use crate::expression::cast_value;
use crate::flow::Host;
use crate::flow::faults::{Policy, error_output};
use crate::plan::columns::RAW_COLUMN;
use crate::plan::{Component, Connection, FlatFormat, Mapping, Relation, SqlParameter, Step};
use crate::types::{Batch, DataType, Field, Value, Vector};

/// Called at least once, so that a source with no rows has columns too.
pub type Each<'e> = dyn FnMut(&[Field], Batch) -> Result<()> + 'e;

pub enum Source<'a> {
    Database { connection: &'a str, sql: UserSql, parameters: Vec<(&'a str, Value<'static>)> },
    FlatFile { path: PathBuf, format: FlatFormat, retain_nulls: bool, name_column: Option<&'a str> },
    Workbook(Workbook),
}

impl<'a> Source<'a> {
    /// `None` if the component is no source.
    pub fn of(component: &'a Component, host: &dyn Host) -> Result<Option<Self>> {
        Ok(Some(match &component.step {
            Step::DatabaseSource { connection, from, parameters, .. } => {
                let (sql, settings) = query_of(from, host.connection(connection)?, host)?;
                let argument = |parameter: &'a SqlParameter| Ok((parameter.name.as_str(), argument(parameter, host)?));
                let parameters = parameters.iter().map(argument).collect::<Result<_>>()?;
                Self::Database { connection, sql: UserSql::new(&sql, &settings)?, parameters }
            }
            Step::FlatFileSource { connection, retain_nulls, file_name_column, .. } => {
                let (format, path) = super::flat_file::resolve(connection, host)?;
                Self::FlatFile { path, format, retain_nulls: *retain_nulls, name_column: file_name_column.as_deref() }
            }
            Step::WorkbookSource { connection, from, .. } => Self::Workbook(Workbook::new(connection, from, host)?),
            _ => return Ok(None),
        }))
    }

    pub fn read(&self, host: &dyn Host, each: &mut Each) -> Result<()> {
        match self {
            Self::Database { connection, sql, parameters } => {
                host.reading(connection, &mut |session| sql.read(session, parameters, each))
            }
            Self::Workbook(workbook) => workbook.read(each),
            Self::FlatFile { path, format, retain_nulls, name_column } => {
                let (reader, name) = (FlatReader::new(format, *retain_nulls)?, path.display().to_string());
                let (mut fields, shown) = (reader.fields(), Value::from(crate::connectors::paths::for_package(path)));
                fields.extend(name_column.map(|name| Field::new(name, DataType::TEXT)));
                each(&fields, Batch::default())?;
                reader.read(path, &name, true, &mut |mut batch| {
                    batch.columns.extend(name_column.map(|_| Vector::repeat(DataType::TEXT, &shown, batch.rows)));
                    each(&fields, batch)
                })
            }
        }
    }
}

/// A variable's value, as the type that its parameter declares.
pub fn argument(parameter: &SqlParameter, host: &dyn Host) -> Result<Value<'static>> {
    let value = host.variable(&parameter.variable)?;
    let Some(to) = parameter.data_type.filter(|_| !parameter.is_output) else { return Ok(value) };
    cast_value(value, to)
        .map_err(|mismatch| Error::failed(format!("the value of `{}` {}", parameter.variable, mismatch.reason(to))))
}

/// The query for a relation, and the connection as that query speaks to it.
pub fn query_of(from: &Relation, settings: Connection, host: &dyn Host) -> Result<(String, Connection)> {
    match from {
        Relation::Query(text) => Ok((text_of(text, host)?, settings)),
        Relation::Table(text) => {
            let table = table_name(&text_of(text, host)?, &settings)?;
            Ok((format!("SELECT * FROM {}", table.quoted), Connection { tsql: None, ..settings }))
        }
    }
}

struct Intake {
    selection: Selection,
    policy: Policy,
    has_raw: bool,
}

pub fn bind<'a>(component: &Component, columns: &[Mapping], read: &[Field]) -> Result<Bound<'a>> {
    let (selection, has_raw) = (Selection::new(read, columns)?, matches!(component.step, Step::FlatFileSource { .. }));
    let mut failed = selection.fields.clone();
    failed.extend(has_raw.then(|| Field::new(RAW_COLUMN, DataType::TEXT)));
    let outputs = [error_output(&failed), output(selection.fields.clone())];
    let policy = Policy::new(component, selection.positions.iter().map(|&position| read[position].name.as_str()));
    Ok(Bound::new(Intake { selection, policy, has_raw }, outputs))
}

impl Operator for Intake {
    fn push(&mut self, _: usize, batch: Batch, emit: &mut Emit) -> Result<()> {
        let mut batch = self.selection.apply(batch);
        let raw = batch.origin.raw.take();
        if batch.faults.is_empty() {
            return emit(1, batch);
        }
        let mut failed = batch.clone();
        if self.has_raw {
            failed.columns.push(raw.unwrap_or_else(|| Vector::repeat(DataType::TEXT, &Value::Null, batch.rows)));
        }
        let sound = self.policy.sift(&failed, batch, emit)?;
        emit(1, sound)
    }
}
