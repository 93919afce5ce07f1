//! `export airflow`, and the commands of its tasks when they run apart and at once. `.ci/airflow` tries real Airflow.

use std::fs;
use std::process::Child;

use bimlc::plan::Engine;
use serde_json::json;

use crate::support::{Finished, Project, on, on_every_engine, tree};

const EXPORT: [&str; 4] = ["export", "airflow", "-o", "dags"];
const PACKAGES: &str = "
projects:
  all: { packages: { nightly: true, helper: false } }
packages:
  nightly:
    parameters: { Region: { data_type: string }, Token: { data_type: string, is_sensitive: true } }
    tasks: { Note: { type: execute_sql, connection: warehouse, sql: SELECT 1 } }
  helper:
    tasks: { Note: { type: execute_sql, connection: warehouse, sql: SELECT 2 } }
";

struct Task {
    id: String,
    arguments: Vec<String>,
    retries: u32,
}

/// The DAG's tasks, and its edges as `first > then`.
fn export(project: &Project, flags: &[&str]) -> (Vec<Task>, Vec<String>) {
    project.ok(&[&EXPORT, flags].concat());
    let text = fs::read_to_string(project.root.path().join("dags/bimlc_dag.py")).unwrap();
    let task = |line: &str| {
        let value = |key: &str| {
            let rest = line.split_once(key).unwrap().1;
            serde_json::Deserializer::from_str(rest.trim_end_matches(')'))
                .into_iter::<serde_json::Value>()
                .next()
                .unwrap()
                .unwrap()
        };
        let text = |value: &serde_json::Value| value.as_str().unwrap().to_string();
        let mut arguments = vec![text(&value("command=")), "dags/plan.json".into()];
        arguments.extend(value("flags=").as_array().unwrap().iter().map(text));
        Task { id: text(&value("task_id=")), arguments, retries: value("retries=").as_u64().unwrap() as u32 }
    };
    let edge = |line: &str| Some(line.strip_prefix("    dag.set_dependency(")?.replace(['"', ')'], "").replace(", ", " > "));
    (text.lines().filter(|line| line.starts_with("    Bimlc(")).map(task).collect(), text.lines().filter_map(edge).collect())
}

impl Task {
    fn start(&self, project: &Project) -> Child {
        project.command(&self.arguments.iter().map(String::as_str).collect::<Vec<_>>()).arg("--json").spawn().unwrap()
    }

    fn run(&self, project: &Project) -> serde_json::Value {
        finish(self.start(project))
    }
}

fn finish(child: Child) -> serde_json::Value {
    let finished = Finished::from(child.wait_with_output().unwrap());
    assert_eq!(finished.status, 0, "{}{}", finished.stdout, finished.stderr);
    serde_json::from_str(&finished.stdout).unwrap()
}

fn on_sqlite() -> Project {
    let project = Project::empty();
    project.write("connections.yaml", "connections:\n  warehouse: sqlite:w.db\n");
    project.write("t.csv", "id\n1\n2\n");
    project
}

/// Declares the source `s`, whose tables each load `t.csv`.
fn file_tables(project: &Project, names: &[&str], more: &str) {
    let line =
        |name: &&str| format!("      {}: {{ file: t.csv, columns: {{ id: int }} }}\n", json!(name)).replace("{{", r"\x7b\x7b");
    project.write(
        "s.yaml",
        format!("sources:\n  s:\n    target: warehouse\n    tables:\n{}{more}", names.iter().map(line).collect::<String>()),
    );
}

fn query_table(name: &str, query: &str, settings: &str) -> String {
    format!(
        "  {name}:\n    connection: warehouse\n    target: warehouse\n    tables:\n      t: {{ query: {}, columns: {{ id: int }}, {settings} }}\n",
        json!(query)
    )
}

#[test]
fn tasks_follow_what_they_read_and_only_safe_ones_are_retried() {
    let project = on_sqlite();
    file_tables(&project, &["a", "b"], &query_table("log", "SELECT id FROM s_a", "load: append"));
    project.write("p.yaml", PACKAGES);
    let (tasks, edges) = export(&project, &["--retries", "5"]);
    let retries: Vec<_> = tasks.iter().map(|task| (task.id.as_str(), task.retries)).collect();
    assert_eq!(retries, [("s.a", 5), ("s.b", 5), ("log.t", 0), ("deploy", 5), ("nightly", 0)]);
    assert_eq!(edges, ["s.a > log.t", "s.a > deploy", "s.b > deploy", "log.t > deploy", "deploy > nightly"]);
    tasks.iter().for_each(|task| assert_eq!(task.run(&project)["status"], "succeeded"));

    let (tasks, edges) = export(&project, &["--select", "log"]);
    assert_eq!((tasks.len(), edges.len()), (1, 0));
}

#[test]
fn any_name_gets_its_own_id_and_selects_only_itself() {
    let project = on_sqlite();
    let names = ["a_b", "a b", "a*", "a?b", "it's \"{{ x }}\" $(y) \\", "größe", "e\u{301}", "x..y"];
    file_tables(&project, &names, "");
    let packages = ["s*", "s.a_b", "deploy", "-x", &"é".repeat(120)];
    let each = |value: &str| packages.map(|name| format!("{}: {value}", json!(name))).join(", ");
    project.write(
        "p.yaml",
        format!("projects: {{ all: {{ packages: {{ {} }} }} }}\npackages: {{ {} }}\n", each("true"), each("{}")),
    );
    let (tasks, _) = export(&project, &[]);
    let ids: std::collections::HashSet<&str> = tasks.iter().map(|task| task.id.as_str()).collect();
    assert_eq!(ids.len(), names.len() + 1 + packages.len());
    assert!(ids.contains("s.a_b") && ids.contains("s.größe") && ids.contains("-x"), "{ids:?}");
    for id in ids {
        assert!(id.len() <= 200 && !id.contains("..") && id.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c)), "{id}");
    }
    let wanted = names.map(|name| format!("s.{name}")).into_iter().chain(packages.map(String::from));
    for (task, name) in tasks.iter().filter(|task| task.arguments[0] == "run").zip(wanted) {
        let result = task.run(&project);
        assert_eq!(result["tasks"].as_array().unwrap().iter().map(|task| &task["name"]).collect::<Vec<_>>(), [&json!(name)]);
    }
    project.fails(2, &["run", "--select", "table:s.a_c"], &["matches nothing"]);
    project.fails(2, &[&EXPORT[..], &["--dag-id", "a b"]].concat(), &["a b"]);
}

#[test]
fn flags_reach_the_tasks_and_secrets_do_not() {
    let project = on_sqlite();
    let connections = "connections:\n  warehouse: sqlite:w.db\n  erp: postgres://etl:hunter2x@127.0.0.1/erp\n";
    project.write(
        "connections.yaml",
        format!("{connections}environments:\n  prod:\n    connections:\n      warehouse: sqlite:prod.db\n"),
    );
    file_tables(&project, &["a"], "");
    project.write("p.yaml", PACKAGES);
    let (tasks, _) = export(&project, &["--env", "prod", "--set", "Region=north"]);
    tasks[0].run(&project);
    assert!(project.path("prod.db").exists() && !project.path("w.db").exists());
    assert!(tasks[2].arguments.contains(&"--set=Region=north".into()));
    for flags in [["--set", "Token=hunter2x"], ["--connection", "erp=postgres://etl:hunter2x@127.0.0.1/other"]] {
        assert!(!project.fails(2, &[&EXPORT[..], &flags].concat(), &["into the DAG"]).contains("hunter2x"));
    }
    assert!(tree(&project.root.path().join("dags")).values().all(|text| !text.contains("hunter2x")));
}

#[test]
fn a_task_deploys_only_what_it_uses() {
    on(Engine::Postgres, |database| {
        let project = Project::on(database);
        let view = "views:\n  mart.v: { connection: warehouse, sql: SELECT id FROM s.a UNION SELECT id FROM s.b }\n";
        file_tables(&project, &["a", "b"], &(query_table("q", "SELECT id FROM ref.child", "allow_empty: true") + view));
        let table = |name: &str, column: &str| {
            let key = format!(
                r#"<Keys><PrimaryKey Name="pk_{name}"><Columns><Column ColumnName="id" /></Columns></PrimaryKey></Keys>"#
            );
            format!(r#"<Table Name="{name}" SchemaName="d.ref"><Columns><Column Name="id" />{column}</Columns>{key}</Table>"#)
        };
        let reference = r#"<TableReference Name="up" TableName="d.ref.parent" />"#;
        let tables = [table("parent", ""), table("child", reference), table("other", "")].concat();
        project.write("d.biml", format!(
            r#"<Biml xmlns="http://schemas.varigence.com/biml.xsd"><Databases><Database Name="d" ConnectionName="warehouse" /></Databases>
            <Schemas><Schema Name="ref" DatabaseName="d" /></Schemas><Tables>{tables}</Tables></Biml>"#
        ));
        let deployed = |name: &str| {
            let result = project.json(&["deploy", "--select", name]);
            let objects =
                result["changes"].as_array().unwrap().iter().map(|change| change["object"].as_str().unwrap().to_string());
            objects.filter(|name| !name.starts_with("_bimlc")).collect::<Vec<_>>()
        };
        assert_eq!(deployed("table:s.a"), ["s", "s.a"]);
        assert_eq!(deployed("table:q.t"), ["ref", "q", "ref.parent", "ref.child", "q.t"]);
    });
}

#[test]
fn tasks_are_safe_at_once_on_an_empty_database_and_after_a_change() {
    on_every_engine(|database| {
        let (project, names) = (Project::on(database), ["a", "b", "c", "d", "e", "f"]);
        project.write("t.csv", "id\n1\n2\n");
        let union = names.map(|name| format!("SELECT id FROM {}", database.name(&format!("s.{name}")))).join(" UNION ALL ");
        let readers =
            ["x", "y"].map(|name| query_table(name, &format!("SELECT id FROM {}", database.name("mart.v")), "load: full"));
        file_tables(
            &project,
            &names,
            &format!("{}views:\n  mart.v: {{ connection: warehouse, sql: {} }}\n", readers.concat(), json!(union)),
        );
        for id_type in ["int", "bigint"] {
            if id_type == "bigint" && database.is_babelfish("it cannot retype a column that a view reads") {
                break;
            }
            let metadata = fs::read_to_string(project.path("s.yaml")).unwrap();
            project.write("s.yaml", metadata.replace("id: int", &format!("id: {id_type}")));
            let (mut tasks, edges) = export(&project, &[]);
            // The plan has no password.
            tasks.iter_mut().for_each(|task| task.arguments.push(format!("--connection=warehouse={}", database.url)));
            assert!(edges.contains(&"s.f > y.t".into()), "{edges:?}");
            for wave in tasks.chunks(names.len()) {
                let children: Vec<Child> = wave.iter().map(|task| task.start(&project)).collect();
                children.into_iter().for_each(|child| drop(finish(child)));
            }
            assert_eq!(database.rows(&format!("SELECT COUNT(*) FROM {}", database.name("y.t"))), ["12"]);
        }
    });
}
