//! Statements, parameters and results.

use std::time::Duration;

use bimlc::connectors::Query;
use bimlc::diagnostic::{Error, ErrorKind};
use bimlc::plan::Engine;
use bimlc::types::{DataType, Value};

use super::{ask_one, connect_with_timeout, create, field, read, value};
use crate::support::on_every_engine;

#[test]
fn execute_counts_only_the_rows_that_it_changed() {
    on_every_engine(|database| {
        let mut session = database.connect();
        let mut count = |sql: &str| session.execute(sql, &[]).unwrap();
        assert_eq!(count("CREATE TABLE t (id int)"), 0);
        assert_eq!(count("INSERT INTO t VALUES (1), (2), (3)"), 3);
        assert_eq!(count("CREATE TABLE u (id int)"), 0);
        assert_eq!(count("UPDATE t SET id = 4 WHERE id > 1; SELECT * FROM t; DELETE FROM t WHERE id = 1; -- done"), 3);
        assert_eq!(count("WITH s AS (SELECT id FROM t) INSERT INTO u SELECT id FROM s"), 2);
    });
}

#[test]
fn ask_returns_the_rows_of_every_statement() {
    on_every_engine(|database| {
        database.execute("CREATE TABLE t (id int)");
        let rows = database.connect().ask("SELECT 1, NULL; INSERT INTO t VALUES (?); SELECT id, '' FROM t", &[("", 7.into())]);
        assert_eq!(rows.unwrap(), [[Some("1".into()), None], [Some("7".into()), Some(String::new())]]);
    });
}

#[test]
fn parameters_stay_text() {
    on_every_engine(|database| {
        create(database, "t", &[field("v", "nvarchar(100)")]);
        let mut session = database.connect();
        for text in ["it's; DROP TABLE t; --", "back\\slash\\", "\\'", "a\\\nb", "? @v $1 $$", "山田", ""] {
            session.execute("DELETE FROM t; INSERT INTO t VALUES (@v) -- @v?", &[("v", text.into())]).unwrap();
            let query = Query { parameters: &[("", text.into())], ..Query::new("SELECT v, '?' FROM t WHERE v = ?") };
            assert_eq!(read(&mut *session, &query).unwrap().1[0].row(0), [Value::from(text), "?".into()]);
        }
    });
}

#[test]
fn a_parameter_equals_the_value_that_was_loaded() {
    let samples = [
        ("bit", "1"),
        ("bigint", "-9223372036854775807"),
        ("decimal(18,2)", "-12.50"),
        ("decimal(18,2)", "1234567890123456"),
        ("decimal(38,4)", "12345678901234567890.1234"),
        ("float", "0.1"),
        ("real", "0.1"),
        ("date", "2024-02-29"),
        ("datetime2(6)", "2024-02-29 01:02:03.000004"),
        ("uuid", "00112233-4455-6677-8899-aabbccddeeff"),
        ("varbinary(4)", "005cff"),
    ];
    on_every_engine(|database| {
        for (data_type, text) in samples {
            let column = field("v", data_type);
            let parameters = [("", value(text, column.data_type))];
            create(database, "t", &[column]);
            super::load_one(database, data_type, text).unwrap();
            let found = database.connect().ask("SELECT count(*) FROM t WHERE v = ?; DROP TABLE t", &parameters).unwrap();
            assert_eq!(found, [[Some("1".into())]], "{data_type}");
        }
    });
}

#[test]
fn an_empty_result_has_fields() {
    on_every_engine(|database| {
        let fields = [field("a", "int"), field("b", "decimal(9,2)"), field("c", "nvarchar(5)"), field("d", "datetime2(3)")];
        create(database, "t", &fields);
        let (mut session, query) = (database.connect(), Query::new("SELECT * FROM t; -- all of it"));
        let (found, batches) = read(&mut *session, &query).unwrap();
        assert_eq!((&found[..], batches.len(), batches[0].rows, batches[0].columns.len()), (&fields[..], 1, 0, 4));
        assert_eq!(session.fields(&query).unwrap(), fields);
    });
}

#[test]
fn earlier_statements_prepare_for_the_last_and_fields_undoes_them() {
    on_every_engine(|database| {
        database.execute("CREATE TABLE t (id int)");
        let (mut session, sql) = (database.connect(), "INSERT INTO t VALUES (1); SELECT id FROM t");
        assert_eq!(session.fields(&Query::new(sql)).unwrap()[0].data_type, DataType::Int);
        assert!(database.rows("SELECT id FROM t").is_empty());
        assert_eq!(database.rows(sql), ["1"]);
    });
}

#[test]
fn a_statement_without_a_result_reads_as_no_fields() {
    on_every_engine(|database| {
        database.execute("CREATE TABLE t (id int)");
        let (fields, batches) = read(&mut *database.connect(), &Query::new("INSERT INTO t VALUES (1)")).unwrap();
        assert_eq!((fields.len(), batches.len()), (0, 1));
        assert_eq!(database.rows("SELECT id FROM t"), ["1"]);
    });
}

#[test]
fn an_error_has_the_databases_message_and_leaves_the_session_usable() {
    on_every_engine(|database| {
        let mut session = database.connect();
        let error = read(&mut *session, &Query::new("SELECT * FROM nowhere")).unwrap_err();
        assert!(error.kind == ErrorKind::Failed && error.message.contains("nowhere"), "{error:?}");
        assert!(session.is_usable());
        assert_eq!(ask_one(&mut *session, "SELECT 1"), "1");
    });
}

#[test]
fn an_error_from_the_reader_ends_the_read_unchanged() {
    on_every_engine(|database| {
        database.execute("CREATE TABLE t (id int); INSERT INTO t VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)");
        let (mut session, query) = (database.connect(), Query::new("SELECT a.id FROM t a, t b, t c, t d, t e"));
        let error = session.read(&query, &mut |_, _| Err(Error::data("enough"))).unwrap_err();
        assert_eq!((error.kind, error.message.as_str()), (ErrorKind::Data, "enough"));
        assert!(!session.is_usable() || ask_one(&mut *session, "SELECT 1") == "1");
    });
}

#[test]
fn a_slow_statement_ends_at_the_timeout() {
    on_every_engine(|database| {
        let slow = match database.engine {
            Engine::Sqlite => "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n",
            Engine::Postgres => "SELECT pg_sleep(60)",
            Engine::SqlServer => "DECLARE @i bigint = 0; WHILE @i < 200000000 SET @i = @i + 1",
            Engine::Odbc => unreachable!("it is a source only"),
        };
        let error = connect_with_timeout(database, Duration::from_secs(2)).execute(slow, &[]).unwrap_err();
        assert!(error.kind == ErrorKind::Failed && error.message.contains("`timeout`"), "{error:?}");
    });
}
