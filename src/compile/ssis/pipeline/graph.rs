//! The paths of a data flow, and an order for its components in which each chain stays together.

use std::collections::HashMap;

use crate::compile::ssis::read::Read;
use crate::compile::syntax::xml::Xml;

pub struct Graph<'x> {
    /// Each after those that it reads, but for any in a circle, which come last.
    pub components: Vec<&'x Xml>,
    /// By an output's id, the input that reads it.
    readers: HashMap<&'x str, &'x Xml>,
    /// By lineage, how many of the components come before the column is no longer needed.
    needed_until: HashMap<&'x str, usize>,
}

impl<'x> Graph<'x> {
    pub fn new(pipeline: &'x Xml) -> Self {
        let all = pipeline.items("components");
        let inputs = all.iter().enumerate().flat_map(|(at, owner)| owner.items("inputs").iter().map(move |input| (at, input)));
        let inputs: HashMap<&str, (usize, &Xml)> = inputs.map(|input| (input.1.attribute("refId"), input)).collect();
        let joined = |path: &'x Xml| Some((path.get("startId")?, *inputs.get(path.get("endId")?)?));
        let paths: HashMap<&str, (usize, &Xml)> = pipeline.items("paths").iter().filter_map(joined).collect();
        let readers_of = |component: &Xml| {
            let mut outputs: Vec<&Xml> = component.items("outputs").iter().collect();
            outputs.sort_by_key(|output| output.is_set("isErrorOut"));
            outputs.iter().filter_map(|output| Some(paths.get(output.attribute("refId"))?.0)).collect()
        };
        let components: Vec<&Xml> = depth_first(&all.iter().map(readers_of).collect::<Vec<_>>()).map(|at| &all[at]).collect();
        let mut needed_until = HashMap::new();
        for (at, component) in components.iter().enumerate() {
            for column in component.items("inputs").iter().flat_map(|input| input.items("inputColumns")) {
                let is_written = column.attribute("usageType") == "readWrite";
                needed_until.insert(column.attribute("lineageId"), at + usize::from(is_written));
            }
        }
        Self { components, readers: paths.into_iter().map(|(output, (_, input))| (output, input)).collect(), needed_until }
    }

    pub fn reader_of(&self, output: &Xml) -> Option<&'x Xml> {
        self.readers.get(output.attribute("refId")).copied()
    }

    pub fn is_needed_after(&self, lineage: &str, position: usize) -> bool {
        self.needed_until.get(lineage).is_some_and(|&until| until > position)
    }
}

fn depth_first(readers: &[Vec<usize>]) -> impl Iterator<Item = usize> + use<> {
    let mut awaited = vec![0; readers.len()];
    readers.iter().flatten().for_each(|&reader| awaited[reader] += 1);
    let (mut ready, mut order): (Vec<usize>, _) = ((0..readers.len()).rev().filter(|&at| awaited[at] == 0).collect(), Vec::new());
    while let Some(at) = ready.pop() {
        order.push(at);
        for &reader in readers[at].iter().rev() {
            awaited[reader] -= 1;
            ready.extend((awaited[reader] == 0).then_some(reader));
        }
    }
    order.into_iter().chain((0..readers.len()).filter(move |&at| awaited[at] > 0))
}
