//! Sources and the components that need no database.

use bimlc::plan::Engine;

use super::{Flow, READ, REDIRECT, WRITE, task, write};
use crate::support::{on, on_every_engine};
use crate::workbooks::workbook;

const TARGET: &str = "CREATE TABLE target (id int, code varchar(20), amount int)";

#[test]
fn each_derived_column_sees_the_input_row() {
    on(Engine::Sqlite, |database| {
        let flow = Flow::new(database, TARGET, "1,a,10\n2,b,\n");
        let derive = "Swap: { type: derived_columns, columns: { id: { expression: 'amount * @N', replace_existing: true }, \
                      amount: { expression: id, replace_existing: true } } }";
        flow.ok(&[READ, derive, WRITE]);
        assert_eq!(flow.take("target"), ["20|a|1", "NULL|b|2"]);
    });
}

#[test]
fn errors_and_truncations_fail_are_redirected_or_are_ignored() {
    on(Engine::Sqlite, |database| {
        let tables = r#"CREATE TABLE target (id int, share int, short text); CREATE TABLE bad (id int, "ErrorCode" int, "ErrorColumn" int)"#;
        let flow = Flow::new(database, tables, "1,ab,5\n2,ab,0\n3,abcd,2\n");
        let derive = |handling: &str| {
            format!(
                "Compute: {{ type: derived_columns, {handling} columns: {{ share: {{ data_type: Int32, expression: 10 / amount }}, \
                 short: {{ data_type: String, length: 9, expression: '(DT_WSTR,3)code + \"!\"' }} }} }}"
            )
        };
        flow.fails(&[READ, &derive(""), WRITE], &["`Compute`", "in.csv, line 2", "`share`"]);
        flow.ok(&[READ, &derive(&format!("{REDIRECT},")), WRITE, &write("Compute.Error", "bad")]);
        assert_eq!(flow.take("target"), ["1|2|ab!"]);
        assert_eq!(flow.take("bad"), ["2|-1071607681|1", "3|-1071607675|2"]);
        flow.ok(&[READ, &derive("error_handling: { on_error: IgnoreFailure, on_truncation: IgnoreFailure },"), WRITE]);
        assert_eq!(flow.take("target"), ["1|2|ab!", "2|NULL|ab!", "3|5|abc!"]);
        let by_column = "error_handling: { outputs: [{ columns: { share: IgnoreFailure } }] },";
        flow.fails(&[READ, &derive(by_column), WRITE], &["line 3", "`short`", "abcd"]);
    });
}

#[test]
fn a_files_bad_rows_go_to_the_error_output_with_their_text() {
    on(Engine::Sqlite, |database| {
        let tables = format!(r#"{TARGET}; CREATE TABLE bad ("Flat File Source Error Output Column" text, "ErrorColumn" int)"#);
        let flow = Flow::new(database, &tables, "1,a,1\n2,b,x\n3,toolong,1\n");
        flow.fails(&[READ, WRITE], &["`Read`", "in.csv, line 2", "`amount`", "`x`"]);
        flow.ok(&[
            &format!("Read: {{ type: flat_file_source, connection: In, {REDIRECT} }}"),
            WRITE,
            &write("Read.Error", "bad"),
        ]);
        assert_eq!(flow.take("target"), ["1|a|1"]);
        assert_eq!(flow.take("bad"), ["2,b,x|3", "3,toolong,1|2"]);
    });
}

#[test]
fn the_first_true_condition_takes_a_row_and_a_null_one_is_an_error() {
    on(Engine::Sqlite, |database| {
        let tables = ["high", "low", "rest", "bad"].map(|name| format!("CREATE TABLE {name} (id int)")).join("; ");
        let flow = Flow::new(database, &tables, "1,a,0\n2,a,50\n3,a,5\n4,a,\n5,a,1\n");
        let outputs = "outputs: { Zero: amount == 0, High: 100 / amount < 10, Low: amount > 1 }";
        let writers = [write("By.High", "high"), write("By.Low", "low"), write("By.Default", "rest"), write("By.Error", "bad")];
        let [high, low, rest, bad] = writers.each_ref().map(String::as_str);
        flow.fails(
            &[READ, &format!("By: {{ type: conditional_split, {outputs} }}"), high],
            &["`By`", "`Zero`", "line 4", "NULL"],
        );
        let split = format!("By: {{ type: conditional_split, {outputs}, {REDIRECT} }}");
        let report = flow.run_tasks(&[&task(&[READ, &split, high, low, rest, bad])], &["--json"], &[]);
        assert_eq!(["high", "low", "rest", "bad"].map(|table| flow.take(table)), [["2"], ["3"], ["5"], ["4"]]);
        let report: String = report.split_whitespace().collect();
        for count in [r#""Read.Output":5"#, r#""By.High":1"#, r#""rows_read":5"#, r#""rows_written":4"#, r#""rows_rejected":1"#] {
            assert!(report.contains(count), "{count} in {report}");
        }
    });
}

#[test]
fn a_union_matches_by_name_widens_and_is_counted_and_audited() {
    on_every_engine(|database| {
        let tables = "CREATE TABLE target (id bigint, code varchar(20), amount int, who varchar(9)); CREATE TABLE tally (n int); \
                      CREATE TABLE older (n bigint, code varchar(20)); INSERT INTO older VALUES (5000000000, 'a longer code'), (1, 'no')";
        let flow = Flow::new(database, tables, "1,a,10\n");
        let load = task(&[
            READ,
            "Older: { type: ole_db_source, connection: DW, sql: 'SELECT * FROM older WHERE n > ?', parameters: { '0': User.N } }",
            "Both: { type: union_all, inputs: [Read, { from: Older, columns: { n: id } }] }",
            "Count: { type: row_count, variable: User.N }",
            "Stamp: { type: audit, audits: { who: PackageName } }",
            WRITE,
        ]);
        let tally =
            "Tally: { type: execute_sql, connection: DW, sql: 'INSERT INTO tally VALUES (? * 10)', parameters: { '0': User.N } }";
        flow.run_tasks(&[&load, tally], &["--set", "N=7"], &[]);
        assert_eq!(flow.take("target"), ["1|a|10|p", "5000000000|a longer code|NULL|p"]);
        assert_eq!(flow.take("tally"), ["20"]);
    });
}

#[test]
fn an_unpivot_fills_several_columns_and_makes_no_row_of_nulls() {
    on(Engine::Sqlite, |database| {
        let tables = "CREATE TABLE target (id int, month text, sold int, note text); CREATE TABLE wide (id int, s1 int, n1 text, s2 int); \
                      INSERT INTO wide VALUES (1, 10, 'x', 20), (2, NULL, 'y', NULL)";
        let flow = Flow::new(database, tables, "");
        let turn = "Turn: { type: unpivot, pivot_key_value_column_name: month, columns: { s1: { to: sold, pivot_key_value: jan }, \
                    n1: { to: note, pivot_key_value: jan }, s2: { to: sold, pivot_key_value: feb } } }";
        flow.ok(&["Read: { type: ole_db_source, connection: DW, table: wide }", turn, WRITE]);
        assert_eq!(flow.take("target"), ["1|feb|20|NULL", "1|jan|10|x", "2|jan|NULL|y"]);
    });
}

#[test]
fn a_workbook_is_read_by_sheet_range_name_or_query() {
    on(Engine::Sqlite, |database| {
        let flow = Flow::new(database, TARGET, "");
        let names = "<definedNames><definedName name='Top'>Data!$A$1:$B$2</definedName></definedNames>";
        flow.project.write("book.xlsx", workbook(&[("Other", "x\n1"), ("Data", "id|code|amount\n1|7|10\n2|b|")], names));
        let read = |from: &str| format!("Read: {{ type: excel_source, connection: Book, {from} }}");
        for (from, rows) in [
            ("table: Data$", &["1|7|10", "2|b|NULL"][..]),
            ("table: 'Data$A1:B3'", &["1|7|NULL", "2|b|NULL"]),
            ("table: Top", &["1|7|NULL"]),
            ("sql: 'SELECT [id] AS amount, code FROM [Data$];'", &["NULL|7|1", "NULL|b|2"]),
        ] {
            flow.ok(&[&read(from), WRITE]);
            assert_eq!(flow.take("target"), rows, "{from}");
        }
        flow.fails(&[&read("table: Date$"), WRITE], &["`Read`", "Date$", "Data"]);
        flow.fails(&[&read("sql: 'SELECT * FROM [Data$] WHERE id = 1'"), WRITE], &["unsupported", "WHERE"]);
    });
}
