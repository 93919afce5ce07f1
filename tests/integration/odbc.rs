//! ODBC sources, through real drivers. `BIMLC_TEST_ODBC_POSTGRES` and `BIMLC_TEST_ODBC_MARIADB` are strings without a database.

use std::io::Write;
use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering};

use bimlc::connectors::{self, Query, Session};
use bimlc::plan::Engine;
use bimlc::types::TableName;

use crate::support::{Database, Project, endpoint, tree};

const POSTGRES: usize = 0;
const MARIADB: usize = 1;

/// A new database behind ODBC as the connection `erp`, and a project that stages it in SQLite.
struct Stage {
    server: String,
    name: String,
    warehouse: Database,
    project: Project,
}

fn connect(url: &str) -> Box<dyn Session> {
    connectors::connect(&endpoint(Engine::Odbc, url)).unwrap()
}

impl Stage {
    fn on(server: usize) -> Option<Self> {
        static NOTICES: [Once; 2] = [Once::new(), Once::new()];
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let variable = ["BIMLC_TEST_ODBC_POSTGRES", "BIMLC_TEST_ODBC_MARIADB"][server];
        let Some(url) = std::env::var(variable).ok().filter(|url| !url.is_empty()) else {
            let notice = format!("\nskipping ODBC tests: {variable} is not set\n");
            NOTICES[server].call_once(|| std::io::stderr().write_all(notice.as_bytes()).unwrap());
            return None;
        };
        let name = format!("bimlc_odbc_{}_{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        println!("on {variable}");
        connect(&url).ask(&format!("CREATE DATABASE {name}"), &[]).unwrap();
        let stage = Self { server: url, name, warehouse: Database::create(Engine::Sqlite)?, project: Project::empty() };
        stage.connection(&stage.url(), "retries: 0");
        Some(stage)
    }

    fn url(&self) -> String {
        format!("{};Database={}", self.server, self.name)
    }

    fn connection(&self, url: &str, settings: &str) {
        let (url, warehouse) = (serde_json::json!(url), serde_json::json!(self.warehouse.url));
        let text = format!("connections:\n  warehouse: {warehouse}\n  erp: {{ type: odbc, url: {url}, {settings} }}\n");
        self.project.write("connections.yaml", text);
    }

    /// Statements with `;\n` between them.
    fn execute(&self, script: &str) {
        let mut session = connect(&self.url());
        script.split(";\n").for_each(|sql| drop(session.ask(sql, &[]).unwrap()));
    }

    fn source(&self, settings: &str) {
        self.project.write("s.yaml", format!("sources:\n  s: {{ connection: erp, target: warehouse, {settings} }}\n"));
    }

    /// Stages one column of each type, and compares the value that arrives.
    fn round_trip(&self, cases: &[(&str, &str, &str)]) {
        let columns: Vec<String> = cases.iter().enumerate().map(|(at, case)| format!("c{at} {}", case.0)).collect();
        let values: Vec<&str> = cases.iter().map(|case| case.1).collect();
        self.execute(&format!(
            "CREATE TABLE t (id int, {});\nINSERT INTO t VALUES (1, {});\nINSERT INTO t (id) VALUES (2)",
            columns.join(", "),
            values.join(", ")
        ));
        // Alone, a short column is read in a block. After a long one it is not.
        let alone: String = (0..cases.len()).map(|at| format!(", q{at}: {{ query: 'SELECT c{at} FROM t' }}")).collect();
        self.source(&format!("tables: {{ t: {{}}{alone} }}"));
        self.project.ok(&["run"]);
        self.project.ok(&["verify"]);
        let mut wrong = Vec::new();
        for (at, (native, _, expected)) in cases.iter().enumerate() {
            for table in ["t".into(), format!("q{at}")] {
                let (found, mut expected) = (self.warehouse.rows(&format!("SELECT c{at} FROM s_{table}")), [*expected, "NULL"]);
                expected.sort();
                wrong.extend((found != expected).then(|| format!("{native} in {table}: {:.80}", found.join(" "))));
            }
        }
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let _ = connect(&self.server).ask(&format!("DROP DATABASE {}", self.name), &[]);
    }
}

fn on_both(test: impl Fn(&Stage, usize)) {
    [POSTGRES, MARIADB].into_iter().for_each(|server| Stage::on(server).iter().for_each(|stage| test(stage, server)));
}

#[test]
fn included_tables_merge_by_their_primary_keys_from_a_watermark() {
    on_both(|stage, server| {
        let time = ["timestamp(6)", "datetime(6)"][server];
        stage.execute(&format!(
            "CREATE TABLE t (b int, a int, name varchar(9), changed {time}, PRIMARY KEY (b, a));\n\
             CREATE TABLE x_y (only_here int);\nCREATE TABLE xzy (other int);\nCREATE VIEW v AS SELECT 1 AS one;\n\
             INSERT INTO t VALUES (1, 1, 'old', '2020-01-01'), (2, 1, 'new', '2024-01-01 10:00:00.123456'), (3, 1, 'far', '2999-01-01')"
        ));
        stage.source("include: ['*'], load: auto, tables: { t: { watermark: changed, deletes: remove } }");
        assert_eq!(stage.project.written(&[]), 3);
        assert_eq!(
            stage.warehouse.rows("SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB 's_*'"),
            ["s_t", "s_x_y", "s_xzy"]
        );
        assert_eq!(stage.warehouse.rows("SELECT name FROM pragma_table_info('s_x_y')"), ["_load_id", "only_here"]);
        let described = connect(&stage.url()).describe(&["t", "none"].map(TableName::parse)).unwrap();
        assert_eq!((described[0].as_ref().unwrap().key(), &described[1]), (&["b".to_string(), "a".into()][..], &None));

        // The row from the future has not moved the mark, and the change before the mark is not seen.
        stage.execute(
            "INSERT INTO t VALUES (4, 1, 'later', '2024-06-01');\nUPDATE t SET name = 'unseen' WHERE b = 1;\nDELETE FROM t WHERE b = 2",
        );
        stage.project.ok(&["run"]);
        assert_eq!(stage.warehouse.rows("SELECT name FROM s_t"), ["far", "later", "old"]);
        stage.project.fails(1, &["verify"], &["s.t"]);
        assert_eq!(stage.project.written(&["--full-refresh"]), 1);
        stage.project.ok(&["verify"]);
    });
}

#[test]
fn every_load_mode_follows_its_source() {
    on_both(|stage, _| {
        stage.execute("CREATE TABLE t (id int PRIMARY KEY, name varchar(9), day date);\nINSERT INTO t VALUES (1, 'a', '2024-01-01'), (2, 'b', NULL)");
        stage.source(
            "tables: { whole: { table: t }, dated: { table: t, load: append, watermark: day }, \
             counted: { query: 'SELECT id, name FROM t', load: append, watermark: id }, \
             kept: { table: t, load: merge, deletes: mark, history: true } }",
        );
        stage.project.ok(&["run"]);
        stage.execute("INSERT INTO t VALUES (3, 'c', '2024-01-01');\nDELETE FROM t WHERE id = 1");
        stage.project.ok(&["run"]);
        assert_eq!(stage.warehouse.rows("SELECT name FROM s_whole"), ["b", "c"]);
        assert_eq!(stage.warehouse.rows("SELECT name FROM s_dated"), ["a", "b", "c"]);
        assert_eq!(stage.warehouse.rows("SELECT name FROM s_counted"), ["a", "b", "c"]);
        assert_eq!(stage.warehouse.rows("SELECT name, _deleted FROM s_kept"), ["a|1", "b|0", "c|0"]);
        assert_eq!(stage.warehouse.rows("SELECT name FROM s_kept_history WHERE _valid_to IS NULL"), ["b", "c"]);
    });
}

#[test]
fn refresh_finds_a_new_column() {
    on_both(|stage, _| {
        stage.execute("CREATE TABLE t (id int);\nINSERT INTO t VALUES (1)");
        stage.source("include: [t]");
        stage.project.ok(&["run"]);
        stage.project.ok(&["refresh", "--check"]);
        stage.execute("ALTER TABLE t ADD added varchar(3) DEFAULT 'new'");
        assert_eq!(stage.project.call(&["refresh", "--check"]).status, 1);
        assert!(stage.project.ok(&["refresh"]).contains("added"));
        stage.project.ok(&["run"]);
        assert_eq!(stage.warehouse.rows("SELECT id, added FROM s_t"), ["1|new"]);
    });
}

#[test]
fn a_driver_is_not_allowed_to_change_text() {
    on_both(|stage, server| {
        let url = stage.url();
        stage.connection(&[url.replace("Unicode", "ANSI"), format!("{url};Charset=latin1")][server], "");
        stage.project.fails(1, &["query", "erp", "SELECT 1"], &["cannot carry every character"]);
    });
    let Some(stage) = Stage::on(POSTGRES) else { return };
    let rows = connect(&format!("{};LFConversion=1", stage.url())).ask("SELECT chr(10)", &[]).unwrap();
    assert_eq!(rows, [[Some("\n".to_string())]]);
}

#[test]
fn the_catalog_and_a_query_tell_the_declared_types() {
    on_both(|stage, server| {
        stage.execute("CREATE TABLE t (a varchar(400), b decimal(18,2), c text, d smallint, e char(3))");
        let expected = ["nvarchar(400)", "decimal(18,2)", "nvarchar(max)", "smallint", ["nchar(3)", "nvarchar(3)"][server]];
        let mut session = connect(&stage.url());
        let table = session.describe(&[TableName::parse("t")]).unwrap().remove(0).unwrap();
        assert_eq!(table.columns.iter().map(|column| column.data_type.to_string()).collect::<Vec<_>>(), expected);
        let fields = session.fields(&Query::new("SELECT * FROM t")).unwrap();
        assert_eq!(fields.iter().map(|field| field.data_type.to_string()).collect::<Vec<_>>(), expected);
    });
}

#[test]
fn sql_servers_driver_goes_through_odbc_only_when_declared_so() {
    let url = "Driver={ODBC Driver 18 for SQL Server};Server=db";
    assert_eq!((Engine::of(url), Engine::Odbc.other_in(url)), (Some(Engine::SqlServer), None));
    assert_eq!(Engine::Odbc.other_in("Server=db;Database=erp"), Some(Engine::SqlServer));
}

#[test]
fn many_blocks_arrive_whole() {
    on_both(|stage, server| {
        let numbers = ["generate_series(1, 25000) AS n (seq)", "seq_1_to_25000"][server];
        stage.execute(&format!(
            "CREATE TABLE t (id int, name varchar(9));\nINSERT INTO t SELECT seq, CONCAT('n', seq) FROM {numbers}"
        ));
        stage.connection(&stage.url(), "isolation: snapshot");
        stage.source("tables: { t: {} }");
        assert_eq!(stage.project.written(&[]), 25000);
        assert_eq!(stage.warehouse.rows("SELECT COUNT(DISTINCT id) FROM s_t WHERE name = 'n' || id"), ["25000"]);
        let level = ["SHOW transaction_isolation", "SELECT @@tx_isolation"][server];
        assert!(stage.project.ok(&["query", "erp", level]).to_lowercase().contains("repeatable"));
    });
}

#[test]
fn postgres_values_arrive_exactly() {
    let Some(stage) = Stage::on(POSTGRES) else { return };
    let digits = "123456789012345678901234567890123456789012345.0123456789";
    stage.round_trip(&[
        ("bigint", "-9223372036854775808", "-9223372036854775808"),
        ("numeric(38,10)", "1234567890123456789012345678.0123456789", "1234567890123456789012345678.0123456789"),
        ("boolean", "true", "1"),
        ("varchar(3)", "'😀😀😀'", "😀😀😀"),
        ("varchar(3)", "''", ""),
        ("text", "repeat('é😀', 40000)", &"é😀".repeat(40000)),
        ("varchar", "repeat('x', 300)", &"x".repeat(300)),
        ("money", "'-1234567.89'", "-1234567.8900"),
        ("char(3)", "'a'", "a  "),
        ("jsonb", "jsonb_build_array(repeat('x', 300))", &format!("[\"{}\"]", "x".repeat(300))),
        ("interval", "'1 year 2 days'", "1 year 2 days"),
        ("text", "E'a\\nb'", "a\nb"),
        ("text", "''", ""),
        ("numeric", digits, digits),
        ("bytea", "decode(repeat('00ff', 70000), 'hex')", &"00ff".repeat(70000)),
        ("double precision", "0.30000000000000004", "0.30000000000000004"),
        ("date", "'0001-01-01'", "0001-01-01"),
        ("time", "'23:59:59.000001'", "23:59:59.000001"),
        ("timestamp", "'9999-12-31 23:59:59.999999'", "9999-12-31 23:59:59.999999"),
        ("timestamptz", "'2024-01-01 10:00:00.5+02'", "2024-01-01 08:00:00.5+00:00"),
        ("uuid", "'00112233-4455-6677-8899-aabbccddeeff'", "00112233-4455-6677-8899-aabbccddeeff"),
        ("int[]", "ARRAY[1, 2]", "{1,2}"),
    ]);
}

#[test]
fn mariadb_values_arrive_exactly() {
    let Some(stage) = Stage::on(MARIADB) else { return };
    let digits = "12345678901234567890123456789012345.123456789012345678901234567891";
    stage.round_trip(&[
        ("tinyint", "-128", "-128"),
        ("tinyint unsigned", "255", "255"),
        ("int unsigned", "4294967295", "4294967295"),
        ("bigint unsigned", "18446744073709551615", "18446744073709551615"),
        ("decimal(65,30)", digits, digits),
        ("varchar(3)", "'😀😀😀'", "😀😀😀"),
        ("varchar(3)", "''", ""),
        ("varchar(3)", "CONCAT('a', CHAR(0 USING utf8mb4), 'b')", "a\0b"),
        ("longtext", "REPEAT('é😀', 40000)", &"é😀".repeat(40000)),
        ("text", "''", ""),
        ("text", "CONCAT('a', CHAR(0 USING utf8mb4), 'b')", "a\0b"),
        ("longblob", "REPEAT(x'00ff', 70000)", &"00ff".repeat(70000)),
        ("varbinary(2)", "x'00ff'", "00ff"),
        ("bit(1)", "1", "1"),
        ("bit(1)", "0", "0"),
        ("bit(9)", "257", "0101"),
        ("float", "16777216", "16777216"),
        ("double", "0.30000000000000004", "0.30000000000000004"),
        ("decimal(5,2)", "-999.99", "-999.99"),
        ("year", "2024", "2024"),
        ("enum('a', 'bb')", "'a'", "a"),
        ("date", "'1000-01-01'", "1000-01-01"),
        ("time(6)", "'23:59:59.000001'", "23:59:59.000001"),
        ("datetime(6)", "'9999-12-31 23:59:59.999999'", "9999-12-31 23:59:59.999999"),
        ("uuid", "'00112233-4455-6677-8899-aabbccddeeff'", "00112233-4455-6677-8899-aabbccddeeff"),
    ]);
}

#[test]
fn a_zero_date_is_a_fault_unless_its_column_is_text() {
    let Some(stage) = Stage::on(MARIADB) else { return };
    stage.execute(
        "SET sql_mode = '';\nCREATE TABLE t (born date, seen datetime);\nINSERT INTO t VALUES ('0000-00-00', '0000-00-00')",
    );
    stage.source("tables: { t: {} }");
    stage.project.fails(1, &["run"], &["born", "0000-00-00", "as text"]);
    stage.source("tables: { t: { column_overrides: { born: text } } }");
    stage.project.fails(1, &["run", "--allow-data-loss"], &["seen", "0000-00-00"]);
    stage.source("tables: { t: { column_overrides: { born: text, seen: text } } }");
    stage.project.ok(&["run", "--allow-data-loss"]);
    assert_eq!(stage.warehouse.rows("SELECT born, seen FROM s_t"), ["0000-00-00|0000-00-00 00:00:00"]);
}

#[test]
fn a_date_that_the_postgres_driver_would_alter_is_a_fault() {
    let Some(stage) = Stage::on(POSTGRES) else { return };
    for (value, kind) in [("infinity", "timestamp"), ("-infinity", "timestamptz"), ("0044-03-15 BC", "date")] {
        stage.project.fails(1, &["query", "erp", &format!("SELECT '{value}'::{kind} AS born; -- odd")], &["born", value]);
    }
}

#[test]
fn a_second_result_is_an_error_rather_than_lost() {
    let Some(stage) = Stage::on(POSTGRES) else { return };
    stage.project.fails(1, &["query", "erp", "SELECT 1; SELECT 2"], &["more than one result"]);
    assert_eq!(stage.project.ok(&["query", "--csv", "erp", "SET lock_timeout = 0; SELECT 1 AS one"]), "one\n1\n");
}

#[test]
fn only_bimlcs_own_quotes_become_the_drivers() {
    let Some(stage) = Stage::on(MARIADB) else { return };
    stage.execute("CREATE TABLE t (`the \"id\"` int PRIMARY KEY, `a``b` varchar(9));\nINSERT INTO t VALUES (1, 'x'), (2, 'y')");
    stage.project.write(
        "s.yaml",
        r#"
sources:
  s:
    connection: erp
    target: warehouse
    load: merge
    watermark: the "id"
    key: [the "id"]
    tables:
      t:
        where: |
          `a``b` IN ("x", 'it\'s')
      q:
        query: SELECT * FROM t WHERE `a``b` = "y"
"#,
    );
    stage.project.ok(&["run"]);
    stage.execute("INSERT INTO t VALUES (3, 'x'), (4, 'y')");
    stage.project.ok(&["run"]);
    assert_eq!(stage.warehouse.rows(r#"SELECT "the ""id""" FROM s_t"#), ["1", "3"]);
    assert_eq!(stage.warehouse.rows(r#"SELECT "the ""id""" FROM s_q"#), ["2", "4"]);
    stage.source("include: ['another.*']");
    stage.project.fails(2, &["refresh"], &["another.*", "outside the database"]);
}

#[test]
fn a_password_with_delimiters_logs_in_and_is_never_shown() {
    let Some(stage) = Stage::on(MARIADB) else { return };
    let name = &stage.name;
    stage
        .execute(&format!("CREATE TABLE t (id int);\nGRANT SELECT ON {name}.* TO {name}@localhost IDENTIFIED BY 'hush;=}}{{ x'"));
    let others: Vec<String> = stage.url().split(';').filter(|pair| !pair.starts_with("UID=")).map(Into::into).collect();
    stage.source("tables: { t: {} }");
    stage.connection(&format!("UID={name};PWD={{hush;=}}}}{{ x}};{}", others.join(";")), "");
    let finished = stage.project.call(&["run"]);
    stage.execute(&format!("DROP USER {name}@localhost"));
    assert_eq!(finished.status, 0, "{}", finished.stderr);
    assert!(!stage.project.fails(1, &["run"], &["Access denied"]).contains("hush"));
    assert!(tree(&stage.project.root.path().join("output")).values().all(|text| !text.contains("hush")));
}

#[test]
fn a_timeout_ends_the_wait_and_the_query() {
    on_both(|stage, server| {
        stage.connection(&stage.url(), "timeout: 3");
        stage.project.fails(1, &["query", "erp", ["SELECT pg_sleep(600)", "SELECT SLEEP(600)"][server]], &["`timeout`"]);
        let running = [
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'",
            "SELECT 1 FROM information_schema.processlist WHERE db = DATABASE() AND state = 'User sleep'",
        ];
        assert!(connect(&stage.url()).ask(running[server], &[]).unwrap().is_empty());
    });
}

#[test]
fn odbc_is_never_a_target_and_keeps_its_kind_under_dialect() {
    let project = Project::empty();
    project.write("c.yaml", "connections:\n  erp: DSN=erp\n  warehouse: sqlite:w.db\n");
    let source = |target: &str| {
        let table = "t: { table: HR.T, load: append, watermark: AT, columns: { AT: datetime2 } }";
        project.write("s.yaml", format!("sources:\n  s: {{ connection: erp, target: {target}, tables: {{ {table} }} }}\n"));
    };
    source("erp");
    project.fails(2, &["check", "--locked"], &["s.yaml:2", "source only"]);
    source("warehouse");
    project.ok(&["build", "--locked", "--dialect", "postgres"]);
    let files = tree(&project.root.path().join("output"));
    let plan: serde_json::Value = serde_json::from_str(&files["plan.json"]).unwrap();
    assert_eq!(plan["connections"]["erp"]["type"], "odbc");
    let extract = files.values().find(|text| text.starts_with("-- step: rows")).unwrap();
    assert!(extract.contains("FROM \"HR\".\"T\"") && !extract.contains(';'), "{extract}");
}
