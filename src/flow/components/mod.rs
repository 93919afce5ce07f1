//! The components of a data flow. Each is bound to its input's columns once, and then given batches.

mod blocking;
mod columns;
mod command;
mod derive;
mod destination;
mod dimension;
mod flat_file;
mod keep;
mod lookup;
mod passing;
mod pivot;
mod reference;
mod refusals;
mod source;
mod split;
mod union;
mod unpivot;
mod workbook;

use std::cell::RefCell;
use std::path::PathBuf;

pub use reference::Reference;
pub use source::{Source, argument};

use super::Host;
use super::engine::label;
use super::writers::Writers;
use crate::diagnostic::{Error, Result};
use crate::expression::{Expression, Scope};
use crate::plan::columns::leaving_out_others;
use crate::plan::{Component, Step, Text};
use crate::types::{Batch, Field};

/// Sends a batch, without faults, to one of the component's outputs.
pub type Emit<'e> = dyn FnMut(usize, Batch) -> Result<()> + 'e;

pub trait Operator {
    /// Takes a batch that has rows. Only a source's have faults.
    fn push(&mut self, input: usize, batch: Batch, emit: &mut Emit) -> Result<()>;

    /// Every input has ended.
    fn finish(&mut self, _emit: &mut Emit) -> Result<()> {
        Ok(())
    }

    /// Every row has been written, and nothing is committed yet.
    fn publish(&self) -> Result<()> {
        Ok(())
    }

    fn rows_written(&self) -> u64 {
        0
    }

    /// The databases have committed. Returns the file that it has now changed, if any.
    fn commit(self: Box<Self>) -> Result<Option<String>> {
        Ok(None)
    }
}

pub struct Bound<'a> {
    pub operator: Box<dyn Operator + 'a>,
    /// The name and the columns of each.
    pub outputs: Vec<(String, Vec<Field>)>,
}

impl<'a> Bound<'a> {
    fn new(operator: impl Operator + 'a, outputs: impl IntoIterator<Item = (String, Vec<Field>)>) -> Self {
        Self { operator: Box::new(operator), outputs: outputs.into_iter().collect() }
    }
}

fn output(fields: Vec<Field>) -> (String, Vec<Field>) {
    ("Output".into(), fields)
}

/// What the components of one flow share.
pub struct Context<'a> {
    pub host: &'a dyn Host,
    components: &'a [Component],
    pub writers: Writers,
    pub warnings: RefCell<Vec<String>>,
    /// Those that destinations write.
    files: RefCell<Vec<PathBuf>>,
}

impl<'a> Context<'a> {
    pub fn new(host: &'a dyn Host, components: &'a [Component]) -> Self {
        Self { host, components, writers: Writers::default(), warnings: RefCell::default(), files: RefCell::default() }
    }

    pub fn warn(&self, component: &str, message: &str) {
        self.warnings.borrow_mut().push(format!("{}: {message}", label(component)));
    }

    fn outputs_read(&self, component: &str) -> Vec<String> {
        let paths = self.components.iter().flat_map(|reader| &reader.inputs).filter(|path| path.component == component);
        paths.map(|path| path.output.clone()).collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    fn compile(&self, text: &str, columns: &[Field]) -> Result<Expression> {
        Expression::compile(text, &Scope { columns, variable: &|name| self.host.variable_type(name) })
            .map_err(|problem| Error::failed(format!("in `{}`: {}", text.trim(), problem.message)))
    }
}

fn text_of(text: &Text, host: &dyn Host) -> Result<String> {
    match text {
        Text::Direct(text) => Ok(text.clone()),
        Text::Variable(name) => Ok(host.variable(name)?.to_string()),
        Text::File(name) => crate::connectors::paths::read_text(&host.resource(name)?.1),
    }
}

/// `inputs` has the columns of each input, of which there is at least one. A source's is what it reads.
pub fn bind<'a>(component: &'a Component, inputs: &[Vec<Field>], context: &'a Context<'a>) -> Result<Bound<'a>> {
    let input = &inputs[0];
    let wanted = match component.step {
        Step::Union => inputs.len(),
        Step::Merge(_) | Step::Join(_) => 2,
        _ => 1,
    };
    if inputs.len() != wanted {
        return Err(Error::failed(format!("it has {} inputs, and takes {wanted}", inputs.len())));
    }
    match &component.step {
        Step::DatabaseSource { columns, .. } | Step::WorkbookSource { columns, .. } | Step::FlatFileSource { columns, .. } => {
            source::bind(component, columns, input)
        }
        Step::DatabaseDestination { connection, table, keep_identity, keep_nulls, table_lock, columns } => {
            let (keep_identity, keep_nulls, table_lock) = (*keep_identity, *keep_nulls, *table_lock);
            let settings = destination::Settings { connection, table, keep_identity, keep_nulls, table_lock, columns };
            destination::bind(component, settings, input, context)
        }
        Step::FlatFileDestination { connection, overwrite, header, columns } => {
            flat_file::bind(connection, *overwrite, header.as_deref(), columns, input, context)
        }
        Step::Derive(columns) => derive::bind_derived(component, columns, input, context),
        Step::Convert(columns) => derive::bind_converted(component, columns, input, context),
        Step::Copy(columns) => derive::bind_copied(component, columns, input, context),
        Step::Pivot(pivot) => pivot::bind(pivot, input),
        Step::Recordset { variable, columns } => keep::recordset(variable, columns, input, context),
        Step::Cache { connection, columns } => keep::cache(connection, columns, input, context),
        Step::Lookup(lookup) => lookup::bind(component, lookup, input, context),
        Step::Split(conditions) => split::bind(component, conditions, input, context),
        Step::Multicast => Ok(passing::multicast(input, context.outputs_read(&component.name))),
        Step::Union => union::bind(component, inputs),
        Step::Merge(keys) => blocking::merge(component, keys, inputs),
        Step::Join(join) => blocking::join(join, inputs),
        Step::Sort { keys, distinct, columns, only_listed } => {
            let others = if *only_listed { leaving_out_others(columns, input) } else { Vec::new() };
            blocking::sort(keys, *distinct, &[columns.clone(), others].concat(), input)
        }
        Step::Aggregate(outputs) => blocking::aggregate(outputs, input),
        Step::Unpivot { key_column, cells, kept } => unpivot::bind(key_column, cells, kept.as_deref(), input),
        Step::RowCount(variable) => Ok(passing::row_count(variable, input, context)),
        Step::Audit(columns) => passing::audit(columns, input, context),
        Step::Command { connection, sql, columns } => command::bind(component, connection, sql, columns, input, context),
        Step::Dimension(dimension) => dimension::bind(component, dimension, input, context),
    }
}
