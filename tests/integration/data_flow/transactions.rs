//! A flow commits all of its work or none.

use bimlc::plan::Engine;

use super::{Flow, READ, WRITE, many_rows, write};
use crate::support::{on, on_every_engine};

const COPY: &str = "Copy: { type: multicast, outputs: { A: {}, B: {}, C: {} } }";
const SAVE: &str = "Save: { type: flat_file_destination, connection: Out, input: Copy.C }";

#[test]
fn a_late_failure_leaves_every_table_and_file_as_it_was() {
    on_every_engine(|database| {
        let flow = Flow::new(database, "CREATE TABLE one (id int); CREATE TABLE two (id int PRIMARY KEY)", "");
        flow.project.write("out.csv", "before");
        let components = [READ, COPY, &write("Copy.A", "one"), &write("Copy.B", "two"), SAVE];
        for (last, naming) in [("x,a,1\n", &["`Read`", "line 30001"][..]), ("1,a,1\n", &["`To two`"])] {
            flow.project.write("in.csv", many_rows(30_000) + last);
            flow.fails(&components, naming);
            assert_eq!((flow.take("one").len(), flow.take("two").len()), (0, 0));
            assert_eq!(std::fs::read_to_string(flow.project.path("out.csv")).unwrap(), "before");
        }
        flow.project.write("in.csv", many_rows(30_000));
        flow.ok(&components);
        assert_eq!((flow.take("one").len(), flow.take("two").len()), (30_000, 30_000));
        assert_eq!(std::fs::read_to_string(flow.project.path("out.csv")).unwrap(), many_rows(30_000));
    });
}

#[test]
fn a_flow_reads_the_table_that_it_writes_as_it_was_at_the_start() {
    on_every_engine(|database| {
        let flow = Flow::new(database, "CREATE TABLE target (id int)", &many_rows(60_000));
        flow.ok(&[READ, WRITE]);
        for connection in ["DW", "Kept"] {
            flow.ok(&[&format!("Read: {{ type: ole_db_source, connection: {connection}, table: target }}"), WRITE]);
        }
        assert_eq!(database.rows("SELECT COUNT(*) FROM target"), ["240000"]);
    });
}

#[test]
fn commits_that_split_say_which_database_has_the_rows() {
    on(Engine::Postgres, |database| {
        let flow = Flow::new(database, "CREATE TABLE target (id int)", "1,a,1\n");
        let create = "Create: { type: execute_sql, connection: Side, sql: 'CREATE TABLE parent (id int PRIMARY KEY); \
                      CREATE TABLE child (id int REFERENCES parent DEFERRABLE INITIALLY DEFERRED)' }";
        let side = "Side: { type: ole_db_destination, connection: Side, table: child, input: Copy.B }";
        let load = super::task(&[READ, COPY, &write("Copy.A", "target"), side, SAVE]);
        flow.run_tasks(&[create, &load], &[], &["committing to `Side`", "`DW` is committed"]);
        assert_eq!(flow.take("target"), ["1"]);
        assert!(!flow.project.path("out.csv").exists());
    });
}
