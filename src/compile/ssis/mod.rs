//! SSIS packages and projects to the element tree. What cannot be carried over leaves a placeholder that the compiler refuses.

mod account;
mod build;
mod connections;
mod constraints;
mod context;
mod control;
mod folder;
mod formats;
mod names;
mod package;
mod passwords;
mod pipeline;
mod project;
mod read;
mod tasks;
mod variables;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use indexmap::IndexMap;

pub use account::Account;
use build::{Build, node};
use connections::Connections;
use names::Names;
use passwords::Passwords;
use project::SsisProject;
pub use project::is_ssis;

use super::elements::ROOT;
use super::packages::mentions;
use super::syntax::Node;
use super::{Catalog, Compiler, FoundRows, Options, Project, Request, RowsRequest, Unanswered};
use crate::diagnostic::{Code, Report, Span};
use crate::types::Table;

#[derive(Default)]
pub struct Imported {
    /// Root nodes, each with the stem of its file, which is a plain name. There are none if nothing could be read.
    pub documents: Vec<(String, Node)>,
    pub tables: Vec<SeenTable>,
    pub account: Account,
}

/// The columns of a table or a query, as SSIS last saw them.
pub struct SeenTable {
    pub connection: String,
    /// Without one, it is the table of that name.
    pub query: Option<String>,
    pub table: Table,
}

/// What the packages of an import share.
struct Importer<'r> {
    report: &'r mut Report,
    connections: Connections,
    passwords: Passwords,
    package_names: Names,
    packages: IndexMap<String, Node>,
    tables: Vec<SeenTable>,
}

/// A project whose packages are being converted.
struct Members {
    project: SsisProject,
    /// The metadata's name for each package, by its file.
    names: HashMap<String, String>,
}

/// Converts a `.dtsx`, a `.dtproj`, an `.ispac` or a folder of them. The report gets every error that `check` will find in the result.
pub fn import(path: &Path, report: &mut Report) -> Imported {
    let projects = project::find(path, report).map_err(|error| _ = report.error(Code::File, None, error.message));
    let mut importer = Importer {
        report,
        connections: Connections::default(),
        passwords: Passwords::default(),
        package_names: Names::default(),
        packages: IndexMap::new(),
        tables: Vec::new(),
    };
    let projects: Vec<Members> = projects.into_iter().flatten().filter_map(|project| importer.members(project)).collect();
    importer.finish(&projects)
}

impl Importer<'_> {
    /// Converts a project's packages. `None` if not one of them could be read.
    fn members(&mut self, project: SsisProject) -> Option<Members> {
        let mut members = Members { project, names: HashMap::new() };
        for file in members.project.packages.keys().cloned().collect::<Vec<_>>() {
            self.package_name(&mut members, &file);
        }
        for xml in &members.project.connections {
            self.passwords.find_variables(xml, self.report);
            if members.project.manifest.is_some() {
                self.connections.declare(xml, &members.project.name, None, &mut self.passwords, self.report);
            }
        }
        let (mut converted, mut is_any_read) = (Vec::new(), false);
        while let Some((file, _)) = members.project.packages.get_index(converted.len()) {
            let (file, name) = (file.clone(), members.names[file].clone());
            let xml = members.project.folder.parse(&file, self.report);
            is_any_read |= xml.is_some();
            converted.push(match xml {
                Some(xml) => package::convert(&xml, &name, self, &mut members),
                None => {
                    let span = Span::new(self.report.sources.add(members.project.folder.shown(&file), ""), 0..0);
                    node("Package", &name, span).with("Unsupported", format!("`{file}` could not be read"))
                }
            });
        }
        self.packages.extend(converted.into_iter().filter(|_| is_any_read).map(|node| (node.name.clone(), node)));
        is_any_read.then_some(members)
    }

    /// A package is named after its file, by which others call it.
    fn package_name(&mut self, members: &mut Members, file: &str) -> String {
        members.project.packages.entry(file.into()).or_insert(false);
        let take = || {
            let (wanted, project) = (folder::stem(file), &members.project.name);
            let name = self.package_names.take(wanted, project);
            if name != wanted {
                let message = format!("several packages are named `{wanted}`, so that of `{project}` is now `{name}`");
                self.report.warning(Code::DuplicateName, None, message);
            }
            name
        };
        members.names.entry(file.into()).or_insert_with(take).clone()
    }

    /// `None` for loose packages that share no parameter.
    fn project(&mut self, members: &Members, connections: &[Node], names: &mut Names) -> Option<Node> {
        let Members { project, names: packages } = members;
        let users = || packages.values().filter_map(|name| self.packages.get(name)).chain(connections);
        let is_wanted = |name: &str| project.manifest.is_some() || users().any(|user| mentions(user, name));
        let wanted = project.parameters.iter().filter(|xml| is_wanted(read::Read::attribute(*xml, "Name")));
        let parameters: Vec<Node> =
            wanted.map(|xml| variables::project_parameter(xml, &project.name, &mut self.passwords, self.report)).collect();
        let span = project.manifest.or(parameters.first().map(|parameter| parameter.span))?;
        // SSIS marks every package unless it is told otherwise, so that alone says nothing.
        let has_marks = project.manifest.is_some() && project.packages.values().any(|is_entry| !is_entry);
        let listed = project.packages.iter().map(|(file, &is_entry)| {
            node("PackageReference", "", span).with("PackageName", &packages[file]).with("IsEntryPoint", is_entry && has_marks)
        });
        let name = names.take(&project.name, "copy");
        Some(node("PackageProject", &name, span).with_nodes("Parameters", parameters).with_nodes("Packages", listed))
    }

    fn finish(mut self, projects: &[Members]) -> Imported {
        if projects.is_empty() {
            return Imported::default();
        }
        let (connections, formats) = std::mem::take(&mut self.connections).finish(&mut self.packages);
        let mut names = Names::default();
        let projects: Vec<Node> = projects.iter().filter_map(|members| self.project(members, &connections, &mut names)).collect();
        let mut account = Account { connections: connections.len(), variables: self.passwords.names(), ..Account::default() };
        let (root, mut stems) = (|| node(ROOT, "", Span::default()), Names::default());
        let shared = [
            ("connections", root().with_nodes("Connections", connections).with_nodes("FileFormats", formats)),
            ("project", root().with_nodes("Projects", projects)),
        ];
        let shared = shared.into_iter().filter(|(_, root)| !root.entries.is_empty()).map(|(name, root)| (name.to_string(), root));
        let own = self.packages.into_iter().map(|(name, package)| (name, root().with_nodes("Packages", [package])));
        let (stems, documents): (Vec<String>, Vec<Node>) =
            shared.chain(own).map(|(name, root)| (stems.take_stem(&name), root)).unzip();
        check(&documents, self.report);
        let packages: Vec<&Node> = documents.iter().flat_map(|root| root.nodes("Packages")).collect();
        packages.iter().for_each(|package| account.count(package));
        account.settle(&packages, self.report);
        Imported { documents: stems.into_iter().zip(documents).collect(), tables: self.tables, account }
    }
}

/// Compiles the result where it stands, so that each error is shown in the SSIS file that it comes from.
fn check(documents: &[Node], report: &mut Report) {
    let (project, options, mut catalog) = (Project { dir: ".".into(), files: Vec::new() }, Options::default(), Offline);
    let mut compiler = Compiler::new(&project, &options, documents, BTreeMap::new(), &mut catalog, report);
    compiler.connections();
    compiler.packages();
}

struct Offline;

impl Catalog for Offline {
    fn tables(&mut self, _: &Request) -> Result<Vec<Table>, Unanswered> {
        Err(Unanswered::NotLocked)
    }

    fn rows(&mut self, _: &RowsRequest) -> Result<FoundRows, Unanswered> {
        Err(Unanswered::NotLocked)
    }
}
