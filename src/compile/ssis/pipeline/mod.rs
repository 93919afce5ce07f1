//! Imports a data flow. SSIS binds columns by lineage and bimlc by name, so each path's columns are followed under both.

mod classes;
mod destinations;
mod dispositions;
mod expressions;
mod graph;
mod locales;
mod lookups;
mod merging;
mod part;
mod reshaping;
mod rows;
mod sources;
mod synchronous;
mod types;

use std::collections::HashMap;

use super::build::{Build, unsupported};
use super::context::Context;
use super::read::Read;
use crate::compile::packages::main_output;
use crate::compile::syntax::Node;
use crate::compile::syntax::xml::Xml;
use graph::Graph;
use part::{Input, Output, Part};

/// What follows a component's name in the reason for its refusal.
type Refusable<T> = Result<T, String>;

fn lacking<T>(what: impl std::fmt::Display) -> Refusable<T> {
    Err(format!("uses {what}, which bimlc does not implement"))
}

/// The components of a `pipeline` element, each after those that it reads.
pub fn import(pipeline: &Xml, context: &mut dyn Context) -> Vec<Node> {
    let graph = Graph::new(pipeline);
    let (mut nodes, mut waiting) = (Vec::<Node>::new(), HashMap::<&str, Input>::new());
    for (position, &xml) in graph.components.iter().enumerate() {
        let connected = xml.items("inputs").iter().filter_map(|input| waiting.remove(input.attribute("refId")));
        let mut part = Part::new(xml, position, connected.collect(), &graph, context);
        match component(&mut part, nodes.last()) {
            Ok(node) => nodes.extend([node].into_iter().chain(part.converter.take())),
            Err(reason) => {
                let placeholder = unsupported(part.name, part.span, &format!("the component `{}` {reason}", part.name));
                nodes.push(placeholder.with_list("Inputs", part.inputs.iter().map(|input| input.path.clone())));
                part.give_as_declared();
            }
        }
        for Output { xml, component, name, rows } in part.outputs {
            let Some(input) = graph.reader_of(xml) else { continue };
            let is_plain = |node: &Node| matches!(name.as_str(), "Output" | "Match") && is_main(node, &name);
            let is_plain = nodes.iter().rfind(|node| node.name == component).is_some_and(is_plain);
            let path = if is_plain { component } else { format!("{component}.{name}") };
            waiting.insert(input.attribute("refId"), Input { xml: input, path, rows });
        }
    }
    nodes
}

fn component(part: &mut Part, before: Option<&Node>) -> Refusable<Node> {
    let (id, import) = classes::of(part.xml)?;
    let mut node = part.node(id);
    if part.inputs.is_empty() && !id.ends_with("Source") {
        return Err("has no input".into());
    }
    if node.element.setting("InputPath").is_some() && !before.is_some_and(|before| is_implied(&part.inputs[0].path, before)) {
        node = node.with_short("InputPath", &part.inputs[0].path);
    }
    let node = import(part, node)?;
    let is_given = |output: &Xml| part.outputs.iter().any(|given| std::ptr::eq(given.xml, output));
    match part.xml.items("outputs").iter().find(|output| part.is_read(output) && !is_given(output)) {
        Some(output) => lacking(format_args!("the output `{}`", output.attribute("name"))),
        None => Ok(node),
    }
}

fn is_main(component: &Node, output: &str) -> bool {
    !component.is("Unsupported") && main_output(component) == Some(output)
}

/// Whether a path is the one that a component reads if it names none.
fn is_implied(path: &str, before: &Node) -> bool {
    let rest = path.strip_prefix(&before.name);
    rest.is_some_and(|rest| rest.is_empty() || rest.strip_prefix('.').is_some_and(|output| is_main(before, output)))
}
