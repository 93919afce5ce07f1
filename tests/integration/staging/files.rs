//! Each file is loaded once, and bad rows are kept.

use super::*;

const ROWS: &str = "SELECT id, v FROM {s.t}";

#[test]
fn a_file_is_appended_once_and_a_grown_one_adds_its_new_rows() {
    on_every_target(|stage| {
        stage.file_table("file: in/*.csv, load: append, audit: [source_file, source_line]");
        stage.write("in/a.csv", "id,v\n1,a\n1,a");
        assert_eq!([stage.written(&[]), stage.written(&[])], [2, 0]);
        stage.write("in/a.csv", "id,v\n1,a\n1,a\n2,grown\n");
        stage.write("in/b.csv", "v,id\nb,3\n");
        assert_eq!([stage.written(&[]), stage.written(&[])], [2, 0]);
        assert_eq!(
            stage.rows("SELECT id, _source_file, _source_line FROM {s.t}"),
            ["1|in/a.csv|2", "1|in/a.csv|3", "2|in/a.csv|4", "3|in/b.csv|2"]
        );
        stage.target.execute("DROP TABLE {s.t}");
        assert_eq!(stage.written(&[]), 4, "a dropped table has none of its files");
    });
}

#[test]
fn a_rewritten_file_is_new_and_one_that_grew_within_a_row_fails() {
    on_every_target(|stage| {
        stage.file_table("file: t.csv, load: append");
        stage.day("1,a\n");
        stage.write("t.csv", "id,v\n2,hal");
        stage.fails(0, &["run"], &["warning", "t.csv"]);
        stage.write("t.csv", "id,v\n2,half\n3,c\n");
        stage.fails(1, &["run"], &["t.csv"]);
        assert_eq!(stage.rows(ROWS), ["1|a", "2|hal"]);
    });
}

#[test]
fn files_move_to_the_archive_or_the_error_folder_and_overwrite_nothing() {
    on_every_target(|stage| {
        stage.file_table("file: in/*.csv, load: append, archive: done, error: failed");
        for (name, row) in [("a", "1,a"), ("b", "x,b"), ("c", "3,c")] {
            stage.write(&format!("in/{name}.csv"), format!("id,v\n{row}\n"));
        }
        stage.fails(1, &["run"], &["b.csv", "id", "x"]);
        stage.write("in/a.csv", "id,v\n4,d\n");
        stage.run();
        assert_eq!(stage.contents("done"), ["id,v\n1,a\n", "id,v\n3,c\n", "id,v\n4,d\n"]);
        assert_eq!(stage.contents("failed"), ["id,v\nx,b\n"]);

        // As after a kill between the commit and the move.
        stage.write("in/c.csv", "id,v\n3,c\n");
        assert_eq!(stage.written(&[]), 0);
        assert_eq!(stage.contents("in"), [""; 0]);

        stage.write("in/e.csv", "id,v\n5,e\n");
        stage.fails(1, &["run", "--full-refresh"], &["--allow-data-loss"]);
        assert_eq!(stage.rows(ROWS), ["1|a", "3|c", "4|d"]);
    });
}

#[test]
fn a_merge_takes_files_in_name_order_as_one_snapshot() {
    on_every_target(|stage| {
        stage.file_table("file: in/*.csv, load: merge, key: [id], deletes: remove");
        stage.write("in/2.csv", "id,v\n1,new\n");
        stage.write("in/1.csv", "id,v\n1,old\n2,x\n3,y\n");
        assert_eq!([stage.written(&[]), stage.written(&[])], [3, 0]);
        stage.write("in/1.csv", "id,v\n1,old\n2,x\n");
        stage.run();
        assert_eq!(stage.rows(ROWS), ["1|new", "2|x"]);
        stage.ok(&["verify"]);
    });
}

#[test]
fn no_file_is_a_success_but_no_folder_is_not() {
    on_target(Engine::Sqlite, |stage| {
        stage.file_table("file: inbox/*.csv, load: merge, key: [id], deletes: remove");
        stage.fails(1, &["run"], &["inbox"]);
        stage.write("inbox/a.csv", "id,v\n1,a\n");
        stage.run();
        std::fs::remove_file(stage.path("inbox/a.csv")).unwrap();
        stage.run();
        assert_eq!(stage.rows(ROWS), ["1|a"]);
        stage.file_table("file: inbox/*.csv, load: append, require_files: true");
        stage.fails(1, &["run"], &["inbox"]);
    });
}

#[test]
fn bad_rows_go_to_the_rejects_table_up_to_a_limit() {
    on_every_target(|stage| {
        stage.file_table("file: t.csv, on_error: reject, max_rejects: 2");
        assert_eq!(stage.day("1,a\nbad,b\n3,far too long for twenty characters\n"), 1);
        let rejects = ["t.csv|3|id|bad,b", "t.csv|4|v|3,far too long for twenty characters"];
        for (rows, named) in [("5,e\nx,\ny,\nz,\n", "max_rejects"), ("x,only bad\n", "t.csv")] {
            stage.write("t.csv", format!("id,v\n{rows}"));
            stage.fails(1, &["run"], &[named]);
        }
        assert_eq!(stage.rows(ROWS), ["1|a"]);
        assert_eq!(stage.rows("SELECT _source, _line, _column, _raw FROM {s.t_rejects}"), rejects);
        assert_eq!(
            stage.rows("SELECT rows_read, rows_written, rows_rejected FROM {_bimlc.loads} WHERE status = 'succeeded'"),
            ["3|1|2"]
        );
        assert_eq!(stage.rows("SELECT COUNT(error) FROM {_bimlc.loads} WHERE status = 'failed'"), ["2"]);
    });
}

#[test]
fn a_rejected_row_never_counts_as_deleted() {
    on_every_target(|stage| {
        stage.file_table("file: t.csv, load: merge, key: [id], deletes: remove, on_error: reject");
        stage.day("1,a\n2,b\n3,c\n4,d\n");
        stage.day("1,a\n2,far too long for twenty characters\n3,c\n");
        assert_eq!(stage.rows(ROWS), ["1|a", "2|b", "3|c"]);
        stage.day("1,a\nunreadable,b\n");
        assert_eq!(stage.rows(ROWS), ["1|a", "2|b", "3|c"]);
    });
}
