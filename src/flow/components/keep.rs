//! Cache and Recordset Destination, which keep a flow's rows in memory for later tasks.

use super::columns::Selection;
use super::{Bound, Context, Emit, Operator, Reference, output};
use crate::diagnostic::Result;
use crate::flow::Host;
use crate::plan::Mapping;
use crate::plan::columns::sources_of;
use crate::types::{Batch, Field};

enum Place<'a> {
    Cache(&'a str),
    Variable(&'a str),
}

struct Keep<'a> {
    host: &'a dyn Host,
    place: Place<'a>,
    selection: Selection,
    batches: Vec<Batch>,
}

pub fn cache<'a>(connection: &'a str, mappings: &[Mapping], input: &[Field], context: &Context<'a>) -> Result<Bound<'a>> {
    let columns = context.host.cache_columns(connection)?;
    let sources = sources_of(&columns, mappings, input, "the cache")?;
    let filled = |(source, column): (Option<usize>, &Field)| source.map(|at| (at, Field::new(&column.name, input[at].data_type)));
    let (positions, fields) = sources.into_iter().zip(&columns).filter_map(filled).unzip();
    Ok(bind(Place::Cache(connection), Selection { positions, fields }, input, context))
}

pub fn recordset<'a>(variable: &'a str, mappings: &[Mapping], input: &[Field], context: &Context<'a>) -> Result<Bound<'a>> {
    Ok(bind(Place::Variable(variable), Selection::new(input, mappings)?, input, context))
}

fn bind<'a>(place: Place<'a>, selection: Selection, input: &[Field], context: &Context<'a>) -> Bound<'a> {
    Bound::new(Keep { host: context.host, place, selection, batches: Vec::new() }, [output(input.to_vec())])
}

impl Operator for Keep<'_> {
    fn push(&mut self, _: usize, batch: Batch, emit: &mut Emit) -> Result<()> {
        self.batches.push(self.selection.apply(batch.clone()));
        emit(0, batch)
    }

    fn publish(&self) -> Result<()> {
        match self.place {
            Place::Cache(name) => {
                let pieces: Vec<_> = self.batches.iter().map(|batch| batch.columns.clone()).collect();
                Reference::joining(self.selection.fields.clone(), &pieces).map(|rows| self.host.fill_cache(name, rows))
            }
            Place::Variable(name) => {
                let rows = self.batches.iter().flat_map(|batch| (0..batch.rows).map(|row| batch.row(row)));
                self.host.set_rows(name, &self.selection.fields, rows.collect())
            }
        }
    }
}
