//! BimlScript: decides which files are compiled by themselves, and runs them tier by tier.

mod ast;
mod collections;
mod columns;
mod ddl;
mod globals;
mod host;
mod import;
mod kinds;
mod look_ups;
mod nodes;
mod nuggets;
mod properties;
mod scripts;

use std::collections::HashSet;

use ast::Ast;
use host::BimlHost;
pub use host::CLASSES;
use look_ups::LookUps;
pub use scripts::Scripts;

use super::{Expansion, Files, Input, Kind};
use crate::compile::project::extension;
use crate::compile::syntax::{Content, Node};
use crate::compile::{Catalog, Options};
use crate::diagnostic::{Code, FileId, Report, Sources, Span};
use crate::script::{Machine, Stop, Value};

/// The files that are compiled by themselves, and those that are useless unless a script calls them by a computed path.
pub fn sort_out<'i, 'n>(
    inputs: &'i [Input<'n>],
    files: &Files,
    scripts: &mut Scripts,
    sources: &mut Sources,
) -> (Vec<&'i Input<'n>>, Vec<&'i Input<'n>>) {
    for input in inputs.iter().filter(|input| input.kind == Kind::BimlScript) {
        scripts.note_uses(input.file, sources);
    }
    let (fragments, mut wholes, mut spare) = (files.fragments(), Vec::new(), Vec::new());
    for input in inputs.iter().filter(|input| !fragments.contains(input.name)) {
        let mut directive = |name| scripts.directive(input.file, name, sources).filter(|_| input.kind == Kind::BimlScript);
        let (global, property, target) = (directive("global"), directive("property"), directive("target"));
        let mut has_root = |name: &String| files.load(name, sources).is_ok_and(|file| has_root(sources.text(file)));
        match global {
            Some(global) => scripts.add_global(global),
            None if target.is_some() => wholes.push(input),
            None if property.is_some_and(|property| !property.says("required", "false")) => spare.push(input),
            None if extension(input.name) != "biml" || files.reached_from(input.name).iter().any(&mut has_root) => {
                wholes.push(input)
            }
            None => spare.push(input),
        }
    }
    (wholes, spare)
}

fn has_root(text: &str) -> bool {
    text.match_indices("<Biml").any(|(at, tag)| !text[at + tag.len()..].starts_with(char::is_alphanumeric))
}

pub fn warn_of_unused(spare: &[&Input], called: &HashSet<FileId>, report: &mut Report) {
    for input in spare.iter().filter(|input| !called.contains(&input.file)) {
        let why = if has_root(report.sources.text(input.file)) { "it needs arguments" } else { "it has no `<Biml>` root" };
        let message = format!("`{}` is not compiled: {why}, and no file includes or calls it", input.name);
        report.warning(Code::Unused, Span::new(input.file, 0..0), message);
    }
}

/// Runs the scripts, after the other files have been parsed as tier 0. Returns the files that they called.
pub fn expand<'a>(
    inputs: &[&Input],
    mut scripts: Scripts<'a>,
    expansion: &mut Expansion<'a>,
    options: &Options,
    catalog: &mut dyn Catalog,
) -> HashSet<FileId> {
    let Some(first) = inputs.first() else { return HashSet::new() };
    let mut tiers = Vec::new();
    for &input in inputs {
        match scripts.tier(input.file, &mut expansion.report.sources) {
            Ok(tier) => tiers.push((tier, input)),
            Err(stop) => fail(&stop, expansion),
        }
    }
    tiers.sort_by_key(|(tier, _)| *tier);
    let (plain_count, root) = (expansion.parsed.documents.len(), Ast::root(Span::new(first.file, 0..0)));
    let host = BimlHost {
        files: expansion.files,
        expansion: expansion.into(),
        scripts: scripts.into(),
        look_ups: LookUps::new(options, catalog).into(),
        root,
        called: Default::default(),
        running: Default::default(),
        has_read_root: false.into(),
        missed: None.into(),
    };
    let mut machine = Machine::new(&host);
    for tier in tiers.chunk_by(|a, b| a.0 == b.0) {
        let has_lower_errors = host.start_tier(if tier[0].0 > 0 { 0 } else { plain_count });
        for (_, input) in tier {
            if !host.called.borrow().contains(&input.file) {
                host.run(input, &mut machine, has_lower_errors);
            }
        }
    }
    drop(machine);
    let expansion = host.expansion.into_inner();
    expansion.parsed.documents.insert(0, finished(host.root.to_node(), expansion.report));
    host.called.into_inner()
}

impl BimlHost<'_, '_> {
    /// Moves the contents of the documents from `first` on into `RootNode`, and says whether there are errors so far.
    fn start_tier(&self, first: usize) -> bool {
        let mut expansion = self.expansion.borrow_mut();
        expansion.parsed.documents[first..].iter_mut().for_each(|document| self.root.absorb(document));
        self.look_ups.borrow_mut().forget_connections();
        expansion.report.has_errors()
    }

    fn run(&self, input: &Input, machine: &mut Machine, has_lower_errors: bool) {
        self.running.replace(input.name.into());
        self.has_read_root.set(false);
        self.missed.take();
        let (start, output) = (Span::new(input.file, 0..0), Value::object(nodes::Bag::default()));
        let script = self.scripts.borrow_mut().script(input.file, false, &mut self.expansion.borrow_mut().report.sources);
        let printed = script.and_then(|script| machine.expand(&script.with(&[], output, start)?));
        let mut expansion = self.expansion.borrow_mut();
        match printed {
            Ok(printed) if printed.text.trim().is_empty() => {}
            Ok(printed) => expansion.add_printed(input.name, printed.text, printed.segments),
            // What it lacked was most likely to come from the file that failed.
            Err(stop) if has_lower_errors && self.has_read_root.get() && stop.0.exception.is_some() => {
                expansion.parsed.is_incomplete = true;
            }
            Err(mut stop) => {
                let is_null = matches!(stop.0.exception, Some("NullReferenceException" | "ArgumentNullException"));
                if let Some(name) = self.missed.take().filter(|_| is_null) {
                    stop.0.message += &format!("; nothing is named `{name}`, and `RootNode` holds only the lower tiers");
                }
                fail(&stop.at(start), &mut expansion);
            }
        }
    }
}

fn fail(stop: &Stop, expansion: &mut Expansion) {
    stop.report(expansion.report);
    expansion.parsed.is_incomplete = true;
}

/// Checks that nothing required is missing from the nodes that scripts have made or changed.
fn finished(mut node: Node, report: &mut Report) -> Node {
    for entry in &mut node.entries {
        if let Content::Nodes(nodes) = &mut entry.content {
            *nodes = std::mem::take(nodes).into_iter().map(|child| finished(child, report)).collect();
        }
    }
    node.finish(report)
}
