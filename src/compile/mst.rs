//! The list of files in a BimlStudio project, a `.mst` file.

use super::Project;
use super::expand::Files;
use super::syntax::xml::{self, Xml};
use crate::diagnostic::{Context, Error, Report, Result};

/// The files that it compiles: its `Live` items.
pub fn live_files(project: &Project, name: &str) -> Result<Vec<String>> {
    let (files, mut report) = (Files::new(project), Report::default());
    let file = files.load(name, &mut report.sources)?;
    let Some(document) = xml::parse(file, &mut report) else {
        let problem = report.diagnostics().first().map(|problem| problem.message.clone());
        return Err(Error::usage(format!("{}: {}", project.shown(name), problem.unwrap_or_default())));
    };
    let items = |kind: &'static str| children(&document, "ItemGroup").flat_map(move |group| children(group, kind));
    let mut live = Vec::new();
    for item in items("Live") {
        let root = items("RootFolder").find(|root| root_id(root) == root_id(item)).map(path).filter(|root| !root.is_empty());
        let written = root.map_or_else(|| path(item), |root| format!("{root}/{}", path(item)));
        live.push(files.find(name, &written).at(project.shown(name))?);
    }
    live.sort();
    live.dedup();
    Ok(live)
}

fn children<'x>(parent: &'x Xml, tag: &'static str) -> impl Iterator<Item = &'x Xml> {
    parent.children.iter().filter(move |child| *child.tag == tag)
}

fn root_id(item: &Xml) -> &str {
    children(item, "RootFolderId").next().map_or("0", |id| id.text.trim())
}

/// MSBuild escapes some characters as URLs do.
fn path(item: &Xml) -> String {
    let written = item.attributes.iter().find(|(name, _)| **name == "Include").map_or("", |(_, value)| value.trim());
    percent_encoding::percent_decode_str(written).decode_utf8_lossy().into()
}
