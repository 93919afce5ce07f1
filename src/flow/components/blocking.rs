//! Sort, Aggregate, Merge and Merge Join as components: each gives its rows once its input has ended.

use super::{Bound, Emit, Operator, output};
use crate::diagnostic::Result;
use crate::flow::blocking::{Aggregator, Budget, Joiner, Merger, Sorter};
use crate::plan::columns::Union;
use crate::plan::{Aggregation, Component, Join, Mapping, SortKey};
use crate::types::{Batch, Field};

enum Holder {
    Sort(Sorter),
    Aggregate(Aggregator),
    Merge(Union, Merger),
    Join(Box<Joiner>),
}

/// One for each output.
struct Blocking(Vec<Holder>);

pub fn sort<'a>(keys: &[SortKey], distinct: bool, columns: &[Mapping], input: &[Field]) -> Result<Bound<'a>> {
    let sorter = Sorter::new(keys, distinct, columns, input, &Budget::shared()?)?;
    let outputs = [output(sorter.fields().to_vec())];
    Ok(Bound::new(Blocking(vec![Holder::Sort(sorter)]), outputs))
}

pub fn aggregate<'a>(settings: &[(String, Vec<Aggregation>)], input: &[Field]) -> Result<Bound<'a>> {
    let (mut holders, mut outputs) = (Vec::new(), Vec::new());
    for (name, aggregations) in settings {
        let aggregator = Aggregator::new(aggregations, input, &Budget::shared()?)?;
        outputs.push((name.clone(), aggregator.fields().to_vec()));
        holders.push(Holder::Aggregate(aggregator));
    }
    Ok(Bound::new(Blocking(holders), outputs))
}

pub fn merge<'a>(component: &Component, keys: &[SortKey], inputs: &[Vec<Field>]) -> Result<Bound<'a>> {
    let union = Union::new(component, inputs)?;
    let merger = Merger::new(keys, &union.fields, &Budget::shared()?)?;
    let outputs = [output(merger.fields().to_vec())];
    Ok(Bound::new(Blocking(vec![Holder::Merge(union, merger)]), outputs))
}

pub fn join<'a>(join: &Join, inputs: &[Vec<Field>]) -> Result<Bound<'a>> {
    let joiner = Joiner::new(join, &inputs[0], &inputs[1], &Budget::shared()?)?;
    let outputs = [output(joiner.fields().to_vec())];
    Ok(Bound::new(Blocking(vec![Holder::Join(Box::new(joiner))]), outputs))
}

impl Operator for Blocking {
    fn push(&mut self, input: usize, batch: Batch, _: &mut Emit) -> Result<()> {
        self.0.iter_mut().try_for_each(|holder| match holder {
            Holder::Sort(sorter) => sorter.push(input, batch.clone()),
            Holder::Aggregate(aggregator) => aggregator.push(input, batch.clone()),
            Holder::Merge(union, merger) => merger.push(input, union.align(input, &batch)?),
            Holder::Join(joiner) => joiner.push(input, batch.clone()),
        })
    }

    fn finish(&mut self, emit: &mut Emit) -> Result<()> {
        self.0.drain(..).enumerate().try_for_each(|(output, holder)| {
            let each = &mut |batch| emit(output, batch);
            match holder {
                Holder::Sort(sorter) => sorter.finish(each),
                Holder::Aggregate(aggregator) => aggregator.finish(each),
                Holder::Merge(_, merger) => merger.finish(each),
                Holder::Join(joiner) => joiner.finish(each),
            }
        })
    }
}
