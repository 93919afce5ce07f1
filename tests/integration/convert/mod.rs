//! `bimlc convert` between the two spellings.

mod folders;
mod meaning;
mod texts;

use std::collections::BTreeMap;

use crate::support::{Project, tree};

fn project(files: &[(&str, &str)]) -> Project {
    let project = Project::empty();
    files.iter().for_each(|(name, content)| project.write(name, content));
    project
}

/// The files in a folder beside `metadata`.
fn files(project: &Project, folder: &str) -> BTreeMap<String, String> {
    tree(&project.root.path().join(folder))
}

/// The warnings of a conversion of `metadata` into `out` that must succeed.
#[track_caller]
fn convert(project: &Project, to: &str) -> String {
    project.fails(0, &["convert", "metadata", "--to", to, "-o", "out"], &[])
}

/// Converts `metadata` through both spellings, each way round, and holds each build to the first.
#[track_caller]
fn assert_builds_the_same(project: &Project) {
    let built = |folder: &str| {
        project.ok(&["build", folder, "-o", &format!("{folder}/output")]);
        let mut built = files(project, &format!("{folder}/output"));
        built.retain(|name, _| !name.starts_with("expanded/") && name != ".bimlc-output");
        built
    };
    let expected = built("metadata");
    for (from, to, folder) in [("metadata", "yaml", "y"), ("y", "xml", "yx"), ("metadata", "xml", "x"), ("x", "yaml", "xy")] {
        project.ok(&["convert", from, "--to", to, "-o", folder]);
        let found = built(folder);
        assert_eq!(Vec::from_iter(found.keys()), Vec::from_iter(expected.keys()), "in `{folder}`");
        for (name, text) in &expected {
            let difference = found[name].lines().zip(text.lines()).find(|(found, expected)| found != expected);
            assert!(found[name] == *text, "{name} of `{folder}` differs: {difference:#?}");
        }
    }
}
