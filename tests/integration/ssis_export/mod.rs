//! `bimlc export ssis`: the project's files, its control flow, and sources as packages.

mod control_flow;
mod project;
mod sources;

use std::collections::BTreeMap;

use crate::support::{Project, tree};

const WAREHOUSE: &str = "connections:\n  warehouse: { type: sqlserver, url: \"${WAREHOUSE_URL}\" }\n";

/// The files of an export, with each run of white space as one blank.
#[track_caller]
fn exported(project: &Project) -> BTreeMap<String, String> {
    project.ok(&["export", "ssis", "-o", "ssis"]);
    let on_one_line = |(name, text): (String, String)| (name, text.split_whitespace().collect::<Vec<_>>().join(" "));
    tree(&project.root.path().join("ssis")).into_iter().map(on_one_line).collect()
}

#[track_caller]
fn assert_holds(text: &str, pieces: &[&str]) {
    for piece in pieces {
        assert!(text.contains(piece), "no `{piece}` in:\n{text}");
    }
}
