//! A watermark reads little, and loses and doubles nothing.

use super::*;

fn add(stage: &Stage, id: u32, changed: &str) {
    let changed = if changed.is_empty() { "NULL".into() } else { format!("'{changed}'") };
    stage.source.execute(&format!("INSERT INTO orders (id, v, changed) VALUES ({id}, 'v{id}', {changed})"));
}

/// A merge whose mark is well past its first row.
fn old_and_recent(stage: &Stage, settings: &str) {
    stage.orders(settings);
    add(stage, 7001, "2024-03-01 01:00:00");
    add(stage, 7002, "2024-03-01 20:00:00");
    assert_eq!(stage.written(&[]), 2);
}

#[test]
fn ties_late_commits_and_null_marks_arrive_once() {
    on_every_target(|stage| {
        stage.create_orders();
        stage.tables(&[
            ("t", "table: orders, load: merge, watermark: changed"),
            ("u", "table: orders, load: append, watermark: changed"),
        ]);
        add(stage, 1, "2024-03-01 10:00:00.123456");
        stage.run();
        add(stage, 2, "2024-03-01 10:00:00.123456");
        add(stage, 3, "2024-03-01 08:00:01");
        add(stage, 4, "");
        assert_eq!(stage.counts(&[], "rows_written"), [3, 3]);
        assert_eq!(stage.counts(&[], "rows_written"), [0, 0]);
        for table in ["t", "u"] {
            assert_eq!(stage.rows(&format!("SELECT id FROM {{s.{table}}}")), ["1", "2", "3", "4"]);
        }
    });
}

#[test]
fn a_mark_keeps_its_last_digit_in_any_time_zone() {
    on_every_target(|stage| {
        stage.orders("load: merge, watermark: changed, overlap: 0");
        // An hour that Berlin's clocks skip.
        add(stage, 1, "2024-03-31 02:30:00.999997");
        add(stage, 2, "2024-03-31 02:30:00.999998");
        let run_in = |zone: &str| assert!(stage.command(&["run"]).env("TZ", zone).output().unwrap().status.success());
        run_in("Europe/Berlin");
        add(stage, 3, "2024-03-31 02:30:00.999999");
        run_in("Pacific/Auckland");
        assert_eq!(stage.rows("SELECT id FROM {s.t}"), ["1", "2", "3"]);
        assert_eq!(
            stage.rows("SELECT rows_read FROM {_bimlc.loads}"),
            ["2", "2"],
            "the second load read just the tie and the new row"
        );
        assert_eq!(stage.rows("SELECT mark FROM {_bimlc.state}"), ["2024-03-31 02:30:00.999999"]);
    });
}

#[test]
fn marks_with_offsets_compare_as_instants() {
    on_every_target(|stage| {
        let zoned = if stage.engine() == Engine::Postgres { "timestamptz" } else { "datetimeoffset" };
        stage.source.execute(&format!("CREATE TABLE orders (id int NOT NULL PRIMARY KEY, v varchar(20), changed {zoned})"));
        stage.tables(&[
            ("t", "table: orders, load: merge, watermark: changed, overlap: 0"),
            ("u", "table: orders, load: append, watermark: changed, overlap: 0"),
        ]);
        add(stage, 1, "2024-03-01 23:00:00+12:00");
        stage.run();
        add(stage, 2, "2024-03-01 01:00:00-11:00");
        assert_eq!(stage.counts(&[], "rows_written"), [1, 1]);
        assert_eq!(stage.counts(&[], "rows_written"), [0, 0]);
        stage.ok(&["verify"]);
    });
}

#[test]
fn a_future_date_is_loaded_and_does_not_move_the_mark() {
    on_every_target(|stage| {
        stage.orders("load: append, watermark: changed");
        add(stage, 1, "2024-03-01 10:00:00");
        add(stage, 2, "2924-03-01 10:00:00");
        stage.run();
        add(stage, 3, "2024-03-01 11:00:00");
        assert_eq!(stage.written(&[]), 1);
        assert_eq!(stage.rows("SELECT id FROM {s.t}"), ["1", "2", "3"]);
    });
}

#[test]
fn a_number_mark_looks_a_thousand_back() {
    on_every_target(|stage| {
        stage.orders("load: append, watermark: id");
        add(stage, 1, "");
        add(stage, 5000, "");
        stage.run();
        add(stage, 4000, "");
        assert_eq!(stage.counts(&[], "rows_read"), [2]);
        assert_eq!(stage.rows("SELECT id FROM {s.t}"), ["1", "4000", "5000"]);
    });
}

#[test]
fn an_append_counts_identical_rows() {
    on_every_target(|stage| {
        stage.source.execute(&format!("CREATE TABLE orders (id int, v varchar(20), changed {})", stage.time_type()));
        stage.table("table: orders, load: append, watermark: changed");
        for _ in 0..2 {
            add(stage, 1, "2024-03-01 10:00:00");
            add(stage, 2, "");
            assert_eq!([stage.written(&[]), stage.written(&[])], [2, 0]);
        }
        assert_eq!(stage.rows("SELECT id FROM {s.t}"), ["1", "1", "2", "2"]);
    });
}

#[test]
fn an_added_column_does_not_double_an_append() {
    on_every_target(|stage| {
        old_and_recent(stage, "load: append, watermark: changed");
        stage.source.execute("ALTER TABLE orders ADD extra int");
        stage.source.execute("UPDATE orders SET extra = 5");
        add(stage, 7003, "2024-03-01 21:00:00");
        stage.ok(&["refresh"]);
        for _ in 0..2 {
            stage.run();
            assert_eq!(stage.rows("SELECT id FROM {s.t}"), ["7001", "7002", "7003"]);
        }
    });
}

#[test]
fn a_dropped_table_an_added_column_and_a_changed_source_each_reset_the_mark() {
    on_every_target(|stage| {
        old_and_recent(stage, "load: merge, watermark: changed");
        stage.target.execute("DROP TABLE {s.t}");
        assert_eq!(stage.written(&[]), 2);

        stage.source.execute("ALTER TABLE orders ADD extra int");
        stage.source.execute("UPDATE orders SET extra = 5");
        stage.ok(&["refresh"]);
        stage.run();
        assert_eq!(stage.rows("SELECT id, extra FROM {s.t}"), ["7001|5", "7002|5"]);

        stage.source.execute("UPDATE orders SET extra = 6");
        stage.table("table: orders, load: merge, watermark: changed, where: id > 0");
        assert_eq!(stage.written(&[]), 2);
    });
}

#[test]
fn since_rereads_from_an_earlier_mark() {
    on_every_target(|stage| {
        old_and_recent(stage, "load: merge, watermark: changed");
        stage.source.execute("UPDATE orders SET v = 'edited' WHERE id = 7001");
        assert_eq!([stage.written(&[]), stage.written(&["--since", "2024-03-01"])], [0, 1]);
        stage.fails(2, &["run", "--since", "last week"], &["last week"]);
    });
}

#[test]
fn deletes_are_found_below_the_mark() {
    on_every_target(|stage| {
        old_and_recent(stage, "load: merge, watermark: changed, deletes: remove, history: true");
        stage.source.execute("DELETE FROM orders WHERE id = 7001");
        stage.run();
        assert_eq!(stage.rows("SELECT id FROM {s.t}"), ["7002"]);
        assert_eq!(stage.rows("SELECT id FROM {s.t_history} WHERE _valid_to IS NOT NULL"), ["7001"]);
    });
}

#[test]
fn verify_names_the_differing_keys_and_a_full_refresh_mends_them() {
    on_every_target(|stage| {
        old_and_recent(stage, "load: merge, watermark: changed");
        stage.ok(&["verify"]);
        stage.source.execute("UPDATE orders SET v = 'V7001' WHERE id = 7001");
        stage.target.execute("UPDATE {s.t} SET v = 'by hand' WHERE id = 7002");
        add(stage, 7003, "2020-01-01 00:00:00");
        stage.fails(1, &["verify"], &["7001", "7002", "7003"]);
        assert_eq!(stage.written(&["--full-refresh"]), 3);
        stage.ok(&["verify"]);
        assert_eq!(stage.rows("SELECT id, v FROM {s.t}"), ["7001|V7001", "7002|v7002", "7003|v7003"]);
    });
}
