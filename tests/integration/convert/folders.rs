//! What `convert` puts in its folder, and what it leaves alone.

use std::fs;

use super::{convert, files, project};

const CONNECTIONS: &str = "connections:\n  DW: sqlite:dw.db\n";

#[test]
fn a_project_brings_its_lock_sql_and_templates_but_not_its_data() {
    let staging = "# Nightly\nsources:\n  s: { target: DW, tables: { t: { file: t.csv } } }\n\
        views:\n  v: { connection: DW, sql_file: ./sql\\v.sql }\n";
    let project = project(&[
        ("a.yaml", CONNECTIONS),
        ("sub/s.yml", staging),
        ("t.csv", "id\n1\n"),
        ("sql/v.sql", "SELECT id FROM s_t"),
        ("templates/sqlite/view.sql", include_str!("../../../templates/sqlite/view.sql")),
    ]);
    project.ok(&["build"]);
    let said = convert(&project, "xml");
    assert!(said.contains("are not copied") && said.contains("--base-dir metadata"), "{said}");
    assert!(said.contains("comments are not carried over") && said.contains("s.yml") && !said.contains("a.yaml"), "{said}");
    let names = ["a.biml", "bimlc.lock", "sql/v.sql", "sub/s.biml", "templates/sqlite/view.sql"];
    assert_eq!(Vec::from_iter(files(&project, "out").into_keys()), names);
    assert_eq!(project.json(&["convert", "metadata", "--to", "xml", "-o", "out"])["files"], serde_json::json!(names));
    project.ok(&["run", "out", "--locked", "--base-dir", "metadata"]);
}

#[test]
fn an_edited_file_is_never_replaced_and_then_nothing_is_written() {
    let project = project(&[("a.yaml", CONNECTIONS), ("b.yaml", "packages: { p: {} }"), ("../out/b.biml", "mine")]);
    project.fails(2, &["convert", "metadata", "--to", "xml", "-o", "out"], &["b.biml", "replaces no file"]);
    assert_eq!(Vec::from_iter(files(&project, "out")), [("b.biml".into(), "mine".into())]);
}

#[test]
fn files_that_would_share_a_name_or_be_passed_over_are_renamed() {
    let package = |name: &str| format!("packages: {{ {name}: {{}} }}");
    let project = project(&[("a.yaml", &package("p")), ("a.yml", &package("q")), ("_b.yaml", &package("r"))]);
    convert(&project, "xml");
    project.ok(&["convert", "metadata/_b.yaml", "--to", "xml", "-o", "out"]);
    assert_eq!(project.ok(&["check", "out"]), "No errors in 3 packages.\n");
}

#[test]
fn a_file_above_the_project_is_not_copied_above_the_folder() {
    let project = project(&[("a.yaml", "views:\n  v: { connection: DW, sql_file: ../v.sql }"), ("../v.sql", "SELECT 1")]);
    project.fails(0, &["convert", "metadata", "--to", "xml", "-o", "deep/out"], &["`../v.sql` is not copied"]);
    assert_eq!(Vec::from_iter(files(&project, "deep").into_keys()), ["out/a.biml"]);
}

#[cfg(unix)]
#[test]
fn no_link_leads_it_out_of_the_folder() {
    let project = project(&[("sub/a.yaml", CONNECTIONS), ("../out/kept", ""), ("../elsewhere/kept", "")]);
    std::os::unix::fs::symlink("../elsewhere", project.path("../out/sub")).unwrap();
    project.fails(2, &["convert", "metadata", "--to", "xml", "-o", "out"], &["is a link"]);
    assert_eq!(files(&project, "elsewhere").len(), 1);
}

#[test]
fn metadata_that_is_empty_or_cannot_be_read_in_full_is_not_converted() {
    let project = project(&[("a.yaml", CONNECTIONS), ("b.yaml", "packages: { p: { taks: {} } }")]);
    project.fails(2, &["convert", "metadata", "--to", "xml", "-o", "out"], &["taks"]);
    project.write("empty.biml", "<Biml />");
    project.fails(2, &["convert", "metadata/empty.biml", "--to", "yaml", "-o", "out"], &["declares nothing"]);
    assert!(!fs::exists(project.path("../out")).unwrap());
}

#[test]
fn ssis_is_written_with_its_account_even_if_a_task_is_not_implemented() {
    let package = r#"<DTS:Executable xmlns:DTS="www.microsoft.com/SqlServer/Dts" DTS:ExecutableType="Microsoft.Package" DTS:ObjectName="P">
        <DTS:Property DTS:Name="PackageFormatVersion">8</DTS:Property><DTS:Executables>
        <DTS:Executable DTS:refId="Package\Fetch" DTS:ExecutableType="Microsoft.FtpTask" DTS:ObjectName="Fetch" />
        </DTS:Executables></DTS:Executable>"#;
    let project = project(&[("P.dtsx", package)]);
    let arguments = ["convert", "metadata/P.dtsx", "--to", "yaml", "-o", "out", "--json"];
    project.fails(2, &arguments[..6], &["unsupported", "Fetch", "Converted 0 packages"]);
    project.fails(2, &["check", "out"], &["unsupported", "Fetch"]);
    let result: serde_json::Value = serde_json::from_str(&project.call(&arguments).stdout).unwrap();
    assert_eq!((&result["status"], &result["files"][0]), (&"failed".into(), &"P.yaml".into()));
    assert!(result["account"]["unfinished"]["P"].is_array(), "{result}");
}
