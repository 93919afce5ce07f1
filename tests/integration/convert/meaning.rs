//! A converted project means what it meant, and reads as a person would write it.

use std::fs;
use std::path::Path;

use super::{assert_builds_the_same, convert, files, project};
use crate::package_metadata;
use crate::support::{Project, tree};

#[test]
fn each_example_builds_the_same_in_both_spellings() {
    let examples = fs::read_dir("examples").unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    for folder in examples.chain([Path::new("metadata").into()]) {
        let project = Project::empty();
        tree(&folder).iter().filter(|(name, _)| !name.contains(".db")).for_each(|(name, content)| project.write(name, content));
        assert_builds_the_same(&project);
    }
}

#[test]
fn every_kind_of_task_and_component_builds_the_same_in_both_spellings() {
    assert_builds_the_same(&package_metadata::project("p.biml", include_str!("../package_metadata/every.biml")));
    assert_builds_the_same(&package_metadata::project("p.yaml", include_str!("../package_metadata/every.yaml")));
}

#[test]
fn defaults_that_differ_inherit_or_infer_keep_their_meaning() {
    assert_builds_the_same(&project(&[("a.yaml", include_str!("defaults.yaml"))]));
}

#[test]
fn biml_becomes_short_yaml_with_sql_in_blocks() {
    let project = project(&[("night.biml", include_str!("night.biml"))]);
    assert_builds_the_same(&project);
    insta::assert_snapshot!(files(&project, "y")["night.yaml"]);
}

#[test]
fn a_type_that_yaml_reads_as_another_gets_a_warning() {
    let table = r#"<Table Name="t" ConnectionName="DW"><Columns><Column Name="Notes" CustomType="ntext" /></Columns></Table>"#;
    let said = convert(&project(&[("t.biml", &format!("<Biml><Tables>{table}</Tables></Biml>"))]), "yaml");
    assert!(said.contains("`ntext` means `nvarchar(max)`"), "{said}");
}

#[test]
fn templates_are_written_as_expanded_and_each_item_stays_in_its_file() {
    let packages = r#"<Biml><Packages><# foreach (var c in RootNode.Connections) { #><Package Name="Load<#= c.Name #>" /><# } #></Packages></Biml>"#;
    let connections = "connections:\n{% for n in params.names | split(',') %}  {{ n }}: sqlite:/dw.db\n{% endfor %}";
    let project = project(&[("a/connections.yaml", connections), ("loads.biml", packages)]);
    let arguments = ["convert", "metadata", "--to", "yaml", "-o", "out", "--set", "names=A,B"];
    project.fails(0, &arguments, &["as expanded", "connections.yaml", "loads.biml"]);
    let out = files(&project, "out");
    assert_eq!(out["a/connections.yaml"], "connections:\n  A: sqlite:/dw.db\n  B: sqlite:/dw.db\n");
    assert_eq!(out["loads.yaml"], "packages:\n  LoadA: {}\n  LoadB: {}\n");
}

#[test]
fn no_password_is_carried_over_and_the_plan_asks_for_each() {
    let project = project(&[("a.yaml", include_str!("passwords.yaml"))]);
    let names = ["DW_PASSWORD", "DW_PASSWORD_2", "FTP_PASSWORD", "P_KEY", "P_LINK_PASSWORD", "P_PASSWORD", "CODE_PASSWORD"];
    for to in ["yaml", "xml"] {
        let said = project.fails(0, &["convert", "metadata", "--to", to, "-o", to], &names);
        let written: String = files(&project, to).into_values().collect();
        assert!(!said.contains("hunter") && !written.contains("hunter"), "{said}{written}");
        names.iter().for_each(|name| assert!(written.contains(&format!("${{{name}}}")), "{name}: {written}"));
    }
    project.ok(&["build", "yaml"]);
    let plan = &files(&project, "output")["plan.json"];
    assert!(plan.contains(r#""passwords": ["${CODE_PASSWORD}"]"#), "{plan}");
}
