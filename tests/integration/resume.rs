//! Runs that end early, their logs, and `--resume`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Child;

use bimlc::connectors::Session;
use bimlc::plan::Engine;

use crate::support::{Database, Finished, Project};

/// The tables `s.a`, `s.b` and `s.c`, of which only those in `present` have their file.
fn three_tables(database: &Database, present: &[&str], settings_of_b: &str) -> Project {
    let project = Project::on(database);
    declare(&project, settings_of_b);
    present.iter().for_each(|name| project.write(&format!("{name}.csv"), "id\n1\n"));
    project
}

fn declare(project: &Project, settings_of_b: &str) {
    let tables = format!("{{ a: {{ file: a.csv }}, b: {{ file: b.csv, {settings_of_b} }}, c: {{ file: c.csv }} }}");
    project.write("s.yaml", format!("sources:\n  s: {{ target: warehouse, columns: {{ id: int }}, tables: {tables} }}"));
}

fn sqlite() -> Database {
    Database::create(Engine::Sqlite).unwrap()
}

/// The names of the tasks that a run takes up.
fn tasks(project: &Project, flags: &[&str]) -> Vec<String> {
    let finished = project.call(&[&["run", "--json"], flags].concat());
    let result: serde_json::Value = serde_json::from_str(&finished.stdout).expect(&finished.stderr);
    result["tasks"].as_array().unwrap().iter().map(|task| task["name"].as_str().unwrap().into()).collect()
}

/// Starts a run, and returns once `s.b` has its rows and is held up in its `after_sql`: on a server, by the returned session.
fn held_up(project: &Project, database: &Database) -> (Child, Box<dyn Session>) {
    let (mut holder, mut wait) = (database.connect(), "UPDATE gate SET n = 2");
    if database.engine == Engine::Sqlite {
        wait = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1e9) SELECT MAX(i) FROM n";
    } else {
        holder.begin(None).unwrap();
        holder.execute(wait, &[]).unwrap();
    }
    declare(project, &format!("after_sql: \"{wait}\""));
    let mut child = project.command(&["run", "--jobs", "1", "--log-sql"]).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.as_mut().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains(wait)), "the run ended before its `after_sql`");
    (child, holder)
}

#[test]
fn resuming_twice_repeats_nothing_and_after_a_success_starts_afresh() {
    let database = sqlite();
    let project = three_tables(&database, &["a"], "");
    assert_eq!(tasks(&project, &["--resume"]), ["s.a", "s.b", "s.c"]);
    project.write("b.csv", "id\n1\n");
    assert_eq!(tasks(&project, &["--resume"]), ["s.b", "s.c"]);
    project.write("c.csv", "id\n1\n");
    assert_eq!(tasks(&project, &["--resume"]), ["s.c"]);
    assert_eq!(tasks(&project, &["--resume"]), ["s.a", "s.b", "s.c"]);

    let runs = project.json(&["runs"])["runs"].clone();
    let listed: Vec<_> = runs.as_array().unwrap().iter().map(|run| [&run["id"], &run["status"]]).collect();
    assert_eq!(listed, [["000004", "succeeded"], ["000003", "succeeded"], ["000002", "failed"], ["000001", "failed"]]);
}

#[test]
fn resume_keeps_the_selection_and_never_takes_up_a_run_on_another_database() {
    let (database, other) = (sqlite(), sqlite());
    let project = three_tables(&database, &["a", "c"], "");
    assert_eq!(tasks(&project, &["--select", "s.a", "--select", "s.b"]), ["s.a", "s.b"]);
    assert_eq!(tasks(&project, &["--resume", "--connection", &format!("warehouse={}", other.url)]), ["s.a", "s.b", "s.c"]);
    assert_eq!(tasks(&project, &["--resume"]), ["s.b"]);
}

#[test]
fn a_killed_run_is_listed_and_resumed() {
    let database = sqlite();
    let project = three_tables(&database, &["a", "b", "c"], "");
    let (mut child, _) = held_up(&project, &database);
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(project.ok(&["runs"]).contains("unfinished"));
    declare(&project, "");
    assert_eq!(tasks(&project, &["--resume"]), ["s.b", "s.c"]);
    assert_eq!(database.rows("SELECT id FROM {s.b}"), ["1"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_and_sigterm_roll_back_the_table_that_is_loading() {
    crate::support::on_every_engine(|database| {
        let project = three_tables(database, &["a", "b", "c"], "");
        project.ok(&["run"]);
        ["a.csv", "b.csv", "c.csv"].iter().for_each(|name| project.write(name, "id\n2\n"));
        database.execute("CREATE TABLE gate (n int); INSERT INTO gate VALUES (1)");
        for signal in ["INT", "TERM"] {
            let (child, holder) = held_up(&project, database);
            let sent = std::process::Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status();
            assert!(sent.unwrap().success());
            let finished = Finished::from(child.wait_with_output().unwrap());
            drop(holder);
            assert!(finished.status == 1 && finished.stderr.contains("interrupted"), "{}", finished.stderr);
            assert_eq!(["a", "b", "c"].map(|name| database.rows(&format!("SELECT id FROM {{s.{name}}}"))), [["2"], ["1"], ["1"]]);
        }
    });
}

#[test]
fn runs_at_once_get_logs_of_their_own() {
    let database = sqlite();
    let project = three_tables(&database, &["a", "b", "c"], "");
    let children: Vec<Child> = (0..6).map(|_| project.command(&["run"]).spawn().unwrap()).collect();
    for finished in children.into_iter().map(|child| Finished::from(child.wait_with_output().unwrap())) {
        assert_eq!(finished.status, 0, "{}", finished.stderr);
    }
    assert_eq!(project.json(&["runs"])["runs"].as_array().unwrap().len(), 6);
}

#[test]
fn a_log_that_cannot_be_written_or_read_is_a_warning() {
    let database = sqlite();
    let (project, runs) = (three_tables(&database, &["a", "b", "c"], ""), "output/runs");
    project.ok(&["build"]);
    fs::write(project.root.path().join(runs), "in the way").unwrap();
    let finished = project.call(&["run", "output/plan.json"]);
    assert!(finished.status == 0 && finished.stderr.contains("not logged"), "{}", finished.stderr);

    fs::remove_file(project.root.path().join(runs)).unwrap();
    project.ok(&["run"]);
    fs::write(project.root.path().join(runs).join("000002.json"), r#"{"format": 2}"#).unwrap();
    let finished = project.call(&["runs"]);
    assert!(finished.stdout.contains("000001") && finished.stderr.contains("format 2"), "{}", finished.stderr);
    project.fails(1, &["run", "--resume"], &["cannot tell what to resume"]);
}
