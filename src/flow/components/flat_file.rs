//! The flat-file destination.

use std::path::PathBuf;

use super::columns::made_from;
use super::{Bound, Context, Emit, Operator};
use crate::connectors::files::flat::FlatWriter;
use crate::diagnostic::{Error, Result};
use crate::flow::Host;
use crate::plan::columns::sources_of;
use crate::plan::{FlatFormat, Mapping, Resource};
use crate::types::{Batch, Field, Value, Vector};

pub fn resolve(connection: &str, host: &dyn Host) -> Result<(FlatFormat, PathBuf)> {
    match host.resource(connection)? {
        (Resource::FlatFile { format, .. }, path) => Ok((format, path)),
        _ => Err(Error::failed(format!("`{connection}` is not a flat-file connection"))),
    }
}

struct Destination {
    name: String,
    writer: FlatWriter,
    fields: Vec<Field>,
    sources: Vec<Option<usize>>,
    rows: u64,
}

pub fn bind<'a>(
    connection: &str,
    overwrite: bool,
    header: Option<&str>,
    columns: &[Mapping],
    input: &[Field],
    context: &Context,
) -> Result<Bound<'a>> {
    let (format, path) = resolve(connection, context.host)?;
    let (name, fields): (_, Vec<Field>) =
        (path.display().to_string(), format.columns.iter().map(|column| column.field.clone()).collect());
    let sources = sources_of(&fields, columns, input, "the file's format")?;
    let mut files = context.files.borrow_mut();
    if overwrite && files.contains(&path) {
        return Err(Error::failed(format!("it would overwrite {name}, which another destination of this flow writes")));
    }
    let writer = FlatWriter::create(files.push_mut(path), &name, &format, overwrite, header)?;
    Ok(Bound::new(Destination { name, writer, fields, sources, rows: 0 }, []))
}

impl Operator for Destination {
    fn push(&mut self, _: usize, batch: Batch, _: &mut Emit) -> Result<()> {
        let column = |(source, field): (&Option<usize>, &Field)| {
            source.map_or_else(|| Vector::repeat(field.data_type, &Value::Null, batch.rows), |at| batch.columns[at].clone())
        };
        self.rows += batch.rows as u64;
        self.writer.write(&made_from(&batch, self.sources.iter().zip(&self.fields).map(column).collect(), Vec::new()))
    }

    fn rows_written(&self) -> u64 {
        self.rows
    }

    fn commit(self: Box<Self>) -> Result<Option<String>> {
        let Self { writer, name, .. } = *self;
        writer.commit().map(|()| Some(name))
    }
}
