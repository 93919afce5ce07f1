//! SSIS data flows, converted and then run.

mod columns;
mod components;
mod writing;

use bimlc::plan::Engine;

use crate::support::{Database, Project, on, tree};
use writing::{Component, component, package};

const TABLES: &str =
    "CREATE TABLE src (id int, code nvarchar(5), amount int); CREATE TABLE target (id int, code nvarchar(20), amount int);
    CREATE TABLE other (id int, code nvarchar(20), amount int);
    INSERT INTO src VALUES (1, 'a', 10), (2, 'b', 20), (3, 'a', 30)";
const ALL: [(&str, &str); 3] = [("id i4", ">id"), ("code wstr 5", ">code"), ("amount i4", ">amount")];

fn source(name: &str, settings: &str, columns: &[(&str, &str)]) -> Component {
    component(name, "OLEDBSource", settings).gives("Rows", "", columns).externals("id i4, code wstr 5, amount i4")
}

fn read() -> Component {
    source("Read", "AccessMode=0|OpenRowset=src", &ALL)
}

fn destination(table: &str, output: &str, settings: &str, columns: &[(&str, &str)]) -> Component {
    component(&format!("To {table}"), "OLEDBDestination", &format!("AccessMode=3|FastLoadOptions=TABLOCK|OpenRowset={table}"))
        .reads(output, settings, columns)
        .externals("id i4, code wstr 20, amount i4")
}

fn write(output: &str, columns: &[(&str, &str)]) -> Component {
    destination("target", output, "", columns)
}

fn project(components: &[Component]) -> (Project, String) {
    let project = Project::empty();
    project.write("P.dtsx", package(components));
    let file = project.path("P.dtsx").display().to_string();
    (project, file)
}

/// Converts the flow to each spelling and runs it, after `setup`, which must leave these rows in `target` and in `other`. Returns the YAML.
#[track_caller]
fn loads_after(setup: &str, components: &[Component], target: &[&str], other: &[&str]) -> String {
    let (project, file) = project(components);
    project.write("in.csv", "7,x\n,y\n8,too long\n");
    for spelling in ["yaml", "xml"] {
        project.ok(&["convert", &file, "--to", spelling, "-o", spelling]);
        on(Engine::Sqlite, |database: &Database| {
            database.execute(&format!("{TABLES}; {setup}"));
            let (dw, input) = (format!("DW={}", database.url), format!("In={}", project.path("in.csv").display()));
            project.ok(&["run", spelling, "--connection", &dw, "--connection", &input]);
            assert_eq!(database.rows("SELECT * FROM target"), target);
            assert_eq!(database.rows("SELECT * FROM other"), other);
        });
    }
    written(&project)
}

#[track_caller]
fn loads(components: &[Component], target: &[&str]) -> String {
    loads_after("", components, target, &[])
}

fn written(project: &Project) -> String {
    tree(&project.path("../yaml")).remove("P.yaml").unwrap()
}

/// The flow must have one error, the same from `convert` and `check`. Returns the YAML.
#[track_caller]
fn is_refused(components: &[Component], naming: &[&str]) -> String {
    let (project, file) = project(components);
    for arguments in [&["convert", &file, "--to", "yaml", "-o", "yaml"][..], &["check", "--locked", "yaml"]] {
        let said = project.fails(2, arguments, naming);
        assert_eq!((said.matches("error[").count(), said.matches("error[unsupported]").count()), (1, 1), "{said}");
    }
    written(&project)
}
