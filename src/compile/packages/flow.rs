//! A data flow's paths: which output each component reads, and what becomes of its bad rows.

use std::collections::HashMap;

use super::columns::{self, Shape};
use super::components::mappings;
use super::{Lowering, report_cycle, text};
use crate::compile::names::unique;
use crate::compile::order::dependency_order;
use crate::compile::syntax::Node;
use crate::diagnostic::{Code, Span, Spanned};
use crate::plan::{Component, Disposition, Dispositions, Miss, Path, SortKey, Step};

const ERROR: &str = "Error";

/// An input: the position of the component that it reads, and where that is said.
struct Link {
    from: usize,
    path: Path,
    span: Span,
    /// The order that the path says its rows have.
    claimed: Vec<SortKey>,
}

/// A component's outputs. The first is the one that the next component reads by default, unless it is `Error`.
fn outputs(node: &Node) -> Vec<&str> {
    let named = node.nodes("OutputPaths").iter().map(|output| output.name.as_str());
    match node.element.id {
        "OleDbDestination" | "AdoNetDestination" => vec![ERROR],
        "FlatFileDestination" | "RecordsetDestination" => Vec::new(),
        "Lookup" => vec!["Match", "NoMatch", ERROR],
        "ConditionalSplit" => ["Default"].into_iter().chain(named).chain([ERROR]).collect(),
        "Multicast" | "Aggregate" if named.len() > 0 => named.collect(),
        "Multicast" | "UnionAll" | "Merge" | "MergeJoin" | "Sort" | "RowCount" | "Audit" | "Unpivot" | "Pivot" | "CopyColumn"
        | "Cache" => vec!["Output"],
        "Scd" => vec!["New", "Unchanged", "FixedAttribute", "ChangingAttribute", "HistoricalAttribute", "InferredMember"],
        _ => vec!["Output", ERROR],
    }
}

pub fn main_output(node: &Node) -> Option<&str> {
    outputs(node).first().copied().filter(|&output| output != ERROR)
}

/// A node's own dispositions, over those of what it is part of.
fn dispositions(node: &Node, outer: Dispositions) -> Dispositions {
    let of = |setting: &str| match node.text(setting)? {
        "RedirectRow" => Some(Disposition::Redirect),
        "IgnoreFailure" => Some(Disposition::Ignore),
        "NotUsed" => None,
        _ => Some(Disposition::Fail),
    };
    Dispositions {
        error: of("ErrorRowDisposition").unwrap_or(outer.error),
        truncation: of("TruncationRowDisposition").unwrap_or(outer.truncation),
    }
}

/// For the whole component, and for the columns that differ.
fn error_handling(component: &Node) -> (Dispositions, Vec<(String, Dispositions)>) {
    let own = component.nodes("ErrorHandling");
    let paths = own.iter().flat_map(|node| node.nodes("Inputs").iter().chain(node.nodes("Outputs")));
    let paths = paths.chain(component.nodes("DataflowOverrides"));
    let all = own.iter().chain(paths.clone()).fold(Dispositions::default(), |outer, node| dispositions(node, outer));
    let columns =
        paths.flat_map(|path| path.nodes("Columns")).map(|column| (text(column, "ColumnName"), dispositions(column, all)));
    (all, columns.filter(|column| column.1 != all).collect())
}

fn redirects(component: &Component) -> bool {
    let mut all = component.on_column_fault.iter().map(|column| &column.1).chain([&component.on_fault]);
    matches!(&component.step, Step::Lookup(lookup) if lookup.on_miss == Miss::ErrorOutput)
        || all.any(|on_fault| [on_fault.error, on_fault.truncation].contains(&Disposition::Redirect))
}

impl<'l> Lowering<'l> {
    pub(super) fn data_flow(&mut self, flow: &'l Node) -> Vec<Component> {
        let nodes = unique(flow.nodes("Transformations"), "component", self.report);
        // Nothing is known of the rows after a placeholder.
        if nodes.iter().filter(|node| self.refuse_placeholder(node)).count() > 0 {
            return Vec::new();
        }
        let links: Vec<Vec<Link>> = (0..nodes.len()).map(|at| self.links(flow, &nodes, at)).collect();
        let readers = self.readers(flow, &nodes, &links);
        let needs: Vec<Vec<usize>> = links.iter().map(|links| links.iter().map(|link| link.from).collect()).collect();
        let order = dependency_order(&needs).unwrap_or_else(|cycle| {
            report_cycle(&cycle.iter().map(|&at| nodes[at]).collect::<Vec<_>>(), "components", "reads", self.report);
            (0..nodes.len()).collect()
        });
        let (mut components, mut shapes) = (Vec::new(), vec![Shape::default(); nodes.len()]);
        for at in order {
            let node = nodes[at];
            let mut inputs: Vec<Shape> =
                links[at].iter().map(|link| shapes[link.from].clone().claiming(&link.claimed).through(&link.path)).collect();
            // A component that could not be read may have added columns.
            inputs.iter_mut().filter(|_| flow.broken).for_each(|input| input.fields = None);
            let (on_fault, on_column_fault) = error_handling(node);
            let outer_locale = self.enter_locale(node, "LocaleId");
            let step = self.step(node, flow, &inputs, on_fault);
            self.check_conversions(node, &step);
            self.current.locale = outer_locale;
            let table = self.declared_table(node).filter(|_| !super::properties::computes_for(flow, node));
            shapes[at] = columns::after(node, &step, &inputs, table, self.plan);
            let inputs = links[at].iter().map(|link| link.path.clone()).collect();
            let component = Component { name: node.name.clone(), inputs, on_fault, on_column_fault, step };
            if redirects(&component) && !readers.contains_key(&(at, ERROR)) && !flow.broken {
                let message =
                    format!("`{0}` redirects bad rows, and nothing reads `{0}.{ERROR}`, so they are dropped", node.name);
                self.report.warning(Code::Unused, node.span, message);
            }
            components.push(component);
        }
        components
    }

    /// The component that reads each output. There can be only one.
    fn readers<'k>(&mut self, flow: &Node, nodes: &[&Node], links: &'k [Vec<Link>]) -> HashMap<(usize, &'k str), usize> {
        let mut readers = HashMap::new();
        for (reader, link) in links.iter().enumerate().flat_map(|(at, links)| links.iter().map(move |link| (at, link))) {
            if let Some(earlier) = readers.insert((link.from, link.path.output.as_str()), reader).filter(|_| !flow.broken) {
                let message =
                    format!("`{}.{}` is already read by `{}`", link.path.component, link.path.output, nodes[earlier].name);
                self.report.error(Code::Conflict, link.span, message).help("a `Multicast` sends the same rows several ways");
            }
        }
        readers
    }

    fn links(&mut self, flow: &Node, nodes: &[&Node], at: usize) -> Vec<Link> {
        let node = nodes[at];
        let link = |(from, output): (usize, &str), columns, span| Link {
            from,
            path: Path { component: nodes[from].name.clone(), output: output.into(), columns },
            span,
            claimed: Vec::new(),
        };
        if node.element.setting("InputPath").is_some() && node.child("InputPath").is_none_or(|path| !path.has("OutputPathName")) {
            let before = at.checked_sub(1).and_then(|before| Some((before, main_output(nodes[before])?)));
            if before.is_none() && !flow.broken && !node.broken {
                let message = format!("`{}` needs `{}`, as no rows come from just before it", node.name, node.spelt("InputPath"));
                self.report.error(Code::MissingSetting, node.span, message);
            }
            return before.map(|before| link(before, Vec::new(), node.span)).into_iter().collect();
        }
        let written =
            ["InputPath", "InputPaths", "LeftInputPath", "RightInputPath"].into_iter().flat_map(|name| node.nodes(name));
        let resolved = |path: &Node| {
            let Some(name) = path.spanned("OutputPathName") else {
                if !path.broken {
                    let message = format!("this input of `{}` needs `{}`", node.name, path.spelt("OutputPathName"));
                    self.report.error(Code::MissingSetting, path.span, message);
                }
                return None;
            };
            // A join keeps its mappings itself, as its keys go by the inputs' own names.
            let columns = if node.is("MergeJoin") { Vec::new() } else { mappings(path) };
            Some(Link { claimed: columns::claimed_order(path), ..link(self.output(name, flow, nodes)?, columns, name.span) })
        };
        written.filter_map(resolved).collect()
    }

    fn output<'n>(&mut self, written: Spanned<&str>, flow: &Node, nodes: &[&'n Node]) -> Option<(usize, &'n str)> {
        let all = || nodes.iter().enumerate().flat_map(|(at, node)| outputs(node).into_iter().map(move |output| (at, output)));
        let is_meant = |&(at, output): &(usize, &str)| {
            let component = written.strip_suffix(output).and_then(|start| start.strip_suffix('.'));
            component.is_some_and(|component| self.is_in_path(component, &nodes[at].name))
        };
        let by_component = || {
            let at = nodes.iter().position(|node| node.name == written.value)?;
            Some((at, main_output(nodes[at])?))
        };
        let found = all().find(is_meant).or_else(by_component);
        let component = nodes.iter().find(|node| written.strip_prefix(&node.name).is_some_and(|rest| rest.starts_with('.')));
        if found.is_none() && !flow.broken && component.is_none_or(|node| !node.broken) {
            let paths = all().map(|(at, output)| format!("{}.{output}", nodes[at].name));
            let error = self
                .report
                .error(Code::UnknownName, written.span, format!("`{}` has no output `{}`", flow.name, written.value))
                .suggest(&written, paths.chain(nodes.iter().map(|node| node.name.clone())));
            if let Some(node) = component.filter(|node| !outputs(node).is_empty()) {
                error.help(format!("the outputs of `{}` are `{}`", node.name, outputs(node).join("`, `")));
            }
        }
        found
    }
}
