//! Turns a project's files into trees, running those that are templates first.

mod biml;
mod files;
mod jinja;
mod redact;

use std::collections::BTreeSet;

pub use biml::CLASSES as BIMLSCRIPT_CLASSES;
pub use files::Files;

use super::syntax::{self, Node};
use super::{Catalog, Options, Project};
use crate::diagnostic::{Code, FileId, Report, Segment};

/// What the files hold.
#[derive(Default)]
pub struct Parsed {
    pub documents: Vec<Node>,
    pub expanded: Vec<Expanded>,
    /// The names given to `--set` that a template read.
    pub values_read: BTreeSet<String>,
    /// Whether a script failed, so that what it would have declared is missing.
    pub is_incomplete: bool,
}

/// What a template printed.
pub struct Expanded {
    /// The template's path in the project.
    pub name: String,
    file: FileId,
}

impl Expanded {
    /// The text without its passwords and sensitive values.
    pub fn shown(&self, report: &Report) -> String {
        redact::without_secrets(self.file, Project::spelling(&self.name), report)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Plain,
    Jinja,
    BimlScript,
}

impl Kind {
    fn of(text: &str) -> Self {
        if text.contains("<#") {
            Self::BimlScript
        } else if text.contains("{{") || text.contains("{%") {
            Self::Jinja
        } else {
            Self::Plain
        }
    }
}

/// One of the project's metadata files.
struct Input<'a> {
    name: &'a str,
    file: FileId,
    kind: Kind,
}

struct Expansion<'a> {
    files: &'a Files<'a>,
    report: &'a mut Report,
    parsed: Parsed,
}

impl Expansion<'_> {
    /// Parses a file that is no template.
    fn add(&mut self, name: &str, file: FileId) {
        self.parsed.documents.extend(syntax::parse(file, Project::spelling(name), self.report));
    }

    /// Parses what the template `name` printed, and keeps it for `output/expanded/`.
    fn add_printed(&mut self, name: &str, text: String, segments: Vec<Segment>) {
        let file = self.report.sources.add_expanded(self.files.project.shown(name), text, segments);
        self.parsed.expanded.push(Expanded { name: name.into(), file });
        self.add(name, file);
    }
}

pub fn parse(project: &Project, options: &Options, catalog: &mut dyn Catalog, report: &mut Report) -> Parsed {
    let (files, mut inputs) = (Files::new(project), Vec::new());
    for name in &project.files {
        match files.load(name, &mut report.sources) {
            Ok(file) => inputs.push(Input { name, file, kind: Kind::of(report.sources.text(file)) }),
            Err(error) => drop(report.error(Code::File, None, error.message)),
        }
    }
    let mut rendered = jinja::render_all(&inputs, &files, options, report);
    let mut scripts = biml::Scripts::new(&files);
    let (wholes, spare) = biml::sort_out(&inputs, &files, &mut scripts, &mut report.sources);
    let (mut tiered, mut expansion) = (Vec::new(), Expansion { files: &files, report, parsed: Parsed::default() });
    for input in wholes {
        match input.kind {
            Kind::Plain => expansion.add(input.name, input.file),
            Kind::Jinja => rendered.remove(input.name).into_iter().for_each(|rendered| expansion.add_rendered(input, rendered)),
            Kind::BimlScript => tiered.push(input),
        }
    }
    let called = biml::expand(&tiered, scripts, &mut expansion, options, catalog);
    biml::warn_of_unused(&spare, &called, expansion.report);
    expansion.parsed
}
