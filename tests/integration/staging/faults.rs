//! A kill, a second run or a lost connection loses and doubles nothing.

use std::time::Instant;

use super::*;

#[test]
fn a_kill_leaves_the_old_rows_or_the_new() {
    const SIZE: u32 = 5000;
    on_every_target(|stage| {
        stage.file_table("file: t.csv, load: merge, key: [id], history: true");
        let started = Instant::now();
        stage.day(&numbered(SIZE, "old"));
        let usual = started.elapsed();
        stage.write("t.csv", format!("id,v\n{}", numbered(SIZE, "new")));
        let state = || stage.rows("SELECT COUNT(*), MIN(v), MAX(v), (SELECT COUNT(*) FROM {s.t_history}) FROM {s.t}").concat();
        let [old, new] = [format!("{SIZE}|old|old|{SIZE}"), format!("{SIZE}|new|new|{}", 2 * SIZE)];
        for share in [0.2, 0.4, 0.6, 0.9] {
            let mut process = stage.command(&["run"]).spawn().unwrap();
            std::thread::sleep(usual.mul_f64(share));
            process.kill().unwrap();
            process.wait().unwrap();
            let state = state();
            assert!(state == old || state == new, "{state}");
        }
        stage.run();
        assert_eq!(state(), new);
    });
}

#[test]
fn runs_at_once_double_nothing() {
    on_every_target(|stage| {
        let settings = |load: &str| format!("file: in/*.csv, load: {load}, {COLUMNS}");
        stage.tables(&[("t", settings("append")), ("u", settings("merge, key: [id], history: true")), ("w", settings("full"))]);
        for name in ["a", "b"] {
            stage.write(&format!("in/{name}.csv"), format!("id,v\n{}", numbered(500, name)));
        }
        std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(|| stage.run()))));
        let counts = |table: &str| stage.rows(&format!("SELECT v, COUNT(*) FROM {{s.{table}}} GROUP BY v"));
        assert_eq!([counts("t"), counts("w")], [["a|500", "b|500"]; 2]);
        assert_eq!([counts("u"), counts("u_history")], [["b|500"]; 2]);
    });
}

#[test]
fn a_load_starts_again_after_a_lost_connection_as_often_as_allowed() {
    on_target(Engine::Postgres, |stage| {
        // A sequence outlives a rollback, so each of the first four attempts ends its own connection.
        stage.target.execute("CREATE SEQUENCE attempt");
        stage.file_table("file: t.csv, load: append, after_sql: \"SELECT pg_terminate_backend(pg_backend_pid()) WHERE nextval('attempt') <= 4\"");
        stage.write("t.csv", "id,v\n1,a\n");
        stage.fails(1, &["run"], &["s.t"]);
        assert_eq!(stage.rows("SELECT last_value, (SELECT COUNT(*) FROM s.t) FROM attempt"), ["3|0"]);
        assert_eq!(stage.written(&[]), 1);
        assert_eq!(stage.rows("SELECT last_value, (SELECT COUNT(*) FROM s.t) FROM attempt"), ["5|1"]);
    });
}

#[test]
fn after_sql_commits_or_rolls_back_with_the_rows_and_the_mark() {
    on_every_target(|stage| {
        stage.target.execute("CREATE TABLE tally (n int CHECK (n <> 2))");
        let after = stage.target.spell("INSERT INTO tally SELECT COUNT(*) FROM {s.t}");
        stage.orders(&format!("load: merge, watermark: id, overlap: 0, history: true, after_sql: '{after}'"));
        let add = |id: u32| stage.source.execute(&format!("INSERT INTO orders (id) VALUES ({id})"));
        add(1);
        stage.run();
        add(3);
        stage.fails(1, &["run"], &["s.t"]);
        assert_eq!(stage.rows("SELECT id FROM {s.t} UNION ALL SELECT id FROM {s.t_history}"), ["1", "1"]);
        add(2);
        assert_eq!(stage.written(&[]), 2);
        assert_eq!(stage.rows("SELECT n FROM tally"), ["1", "3"]);
    });
}

#[test]
fn an_open_snapshot_never_sees_an_empty_table() {
    on_target(Engine::Postgres, |stage| {
        stage.file_table("file: t.csv");
        stage.day("1,old\n");
        let mut reader = stage.target.connect();
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1", &[]).unwrap();
        stage.day("2,new\n");
        assert_eq!(rows_of(&mut *reader, "SELECT COUNT(*) FROM s.t"), ["1"]);
    });
}

#[test]
fn state_of_a_later_format_is_left_alone() {
    on_target(Engine::Sqlite, |stage| {
        stage.file_table("file: t.csv");
        stage.day("1,old\n");
        stage.target.execute("UPDATE {_bimlc.format} SET version = 999");
        stage.write("t.csv", "id,v\n2,new\n");
        stage.fails(1, &["run"], &["upgrade"]);
        assert_eq!(stage.rows("SELECT v FROM {s.t}"), ["old"]);
    });
}
