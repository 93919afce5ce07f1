//! `unpivot` turns a source's columns into rows.

use bimlc::plan::Engine;

use crate::support::{Database, Project, on, on_every_engine};

const COLUMNS: &str = "columns: { id: int, month: nvarchar(10), amount: int }, unpivot: { name: month, value: amount }";

fn rows(database: &Database) -> Vec<String> {
    database.rows(&format!("SELECT id, month, amount FROM {}", database.name("s.t")))
}

#[test]
fn a_merge_picks_up_a_new_month_and_rejects_only_a_bad_cell() {
    on_every_engine(|database| {
        let project = Project::on(database);
        let settings = "load: merge, key: [id, month], deletes: remove, history: true, on_error: reject";
        project.table(&format!("file: t.csv, {settings}, exclude_columns: [total], {COLUMNS}"));
        project.write("t.csv", "Plan,2025\nid,Jan,Feb,Total\n1,10,20,30\n2,5,,5\n");
        project.ok(&["run"]);
        assert_eq!(rows(database), ["1|Feb|20", "1|Jan|10", "2|Jan|5"]);
        project.write("t.csv", "id,Jan,Feb,Mar\n1,11,x,30\n2,,,7\n");
        assert_eq!(project.written(&[]), 3);
        assert_eq!(rows(database), ["1|Feb|20", "1|Jan|11", "1|Mar|30", "2|Mar|7"]);
        let rejects = database.rows(&format!("SELECT _line, _reason, _raw FROM {}", database.name("s.t_rejects")));
        assert_eq!(rejects, ["2|`x` is not a whole number (int) (under `Feb`)|1,11,x,30"]);
        assert_eq!(database.rows(&format!("SELECT COUNT(*) FROM {}", database.name("s.t_history"))), ["6"]);
        project.ok(&["verify"]);
    });
}

#[test]
fn rows_of_one_line_contend_for_their_keys_separately() {
    on(Engine::Sqlite, |database| {
        let project = Project::on(database);
        project.table(&format!("file: '*.csv', load: merge, key: [id, month], {COLUMNS}"));
        project.write("a.csv", "id,Jan,Feb\n1,10,20\n");
        project.write("b.csv", "id,Feb\n1,21\n");
        project.ok(&["run"]);
        assert_eq!(rows(database), ["1|Feb|21", "1|Jan|10"]);
        project.write("b.csv", "id,Feb\n1,21\n1,22\n");
        project.fails(1, &["run"], &["b.csv, lines 2 and 3", "month = Feb"]);
        project.write("b.csv", "id,Feb\n1,21\n2,two\n");
        project.fails(1, &["run"], &["b.csv, line 3", "`two`", "`Feb`"]);
        project.write("b.csv", "id,Feb\n1,21\nx,\n");
        project.fails(1, &["run"], &["b.csv, line 3, column `id`"]);
        project.write("b.csv", "id\n1\n");
        project.fails(1, &["run"], &["b.csv has no column for `unpivot`"]);
    });
}

#[test]
fn a_grown_file_appends_its_new_cells() {
    on(Engine::Sqlite, |database| {
        let project = Project::on(database);
        project.table(&format!("file: t.csv, load: append, {}", COLUMNS.replace("nvarchar(10)", "date")));
        let start = "id,01/12/2024,31/12/2024\n1,10,20\n2,,\n";
        project.write("t.csv", start);
        assert_eq!(project.written(&[]), 2);
        project.write("t.csv", format!("{start}3,1,2"));
        assert_eq!(project.written(&[]), 2);
        assert_eq!(rows(database), ["1|2024-12-01|10", "1|2024-12-31|20", "3|2024-12-01|1", "3|2024-12-31|2"]);
        project.write("t.csv", format!("{start}3,1,25\n"));
        project.fails(1, &["run"], &["grown in the middle"]);
    });
}

#[test]
fn a_database_table_keeps_its_key_and_gains_the_name_in_xml() {
    on_every_engine(|database| {
        let project = Project::on(database);
        database.execute("CREATE TABLE wide (id int NOT NULL PRIMARY KEY, m1 int, m2 bigint)");
        database.execute("INSERT INTO wide VALUES (1, 10, NULL)");
        let table = r#"<Table Name="t" Table="wide" Load="Merge">
            <Unpivot Name="month" Value="amount" KeepNulls="true"><Columns><Pattern>m?</Pattern></Columns></Unpivot></Table>"#;
        let source = r#"<Source Name="s" ConnectionName="warehouse" TargetConnectionName="warehouse">"#;
        project.write("s.biml", format!("<Biml><Sources>{source}<Tables>{table}</Tables></Source></Sources></Biml>"));
        project.ok(&["run"]);
        database.execute("ALTER TABLE wide ADD m3 int");
        database.execute("UPDATE wide SET m3 = 3");
        assert_eq!(project.written(&[]), 1);
        assert_eq!(rows(database), ["1|m1|10", "1|m2|NULL", "1|m3|3"]);
        project.ok(&["verify"]);
    });
}

#[test]
fn the_name_and_the_value_are_columns_of_the_table() {
    on(Engine::Sqlite, |database| {
        let project = Project::on(database);
        project.table(&format!("file: t.csv, {}", COLUMNS.replace("value: amount", "value: amont")));
        project.fails(2, &["check"], &["no column `amont`", "`amount`"]);
        project.write("t.csv", "id,Jan\n1,2\n");
        project.table("file: t.csv, unpivot: { name: month, value: amount }");
        project.fails(2, &["check"], &["which columns become rows"]);
    });
}
