//! Every value comes back as it was written.

use bimlc::connectors::{Insert, Query};
use bimlc::plan::Engine;
use bimlc::types::time::{DAY, LAST_DAY, MICROSECOND};
use bimlc::types::{DataType, Field, TableName, Value, cast};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};

use super::{batch, create, field, load, read, value};
use crate::support::{Database, on_every_engine};

type Row = Vec<Value<'static>>;

/// Replaces a table's rows, and reads them back in the order of the first column, as the types that were written.
fn round_trip(database: &Database, table: &str, fields: &[Field], rows: &[Row]) -> Vec<Row> {
    let mut session = database.connect();
    let insert = Insert { table, fields, replace: true, ..Insert::default() };
    let written = load(&mut *session, &insert, rows.chunks(1000).map(|rows| Ok(batch(fields, rows.to_vec()))));
    assert_eq!(written.unwrap_or_else(|error| panic!("{fields:?}: {error}")), rows.len() as u64);
    let (found, batches) = read(&mut *session, &Query::new(&format!("SELECT * FROM {table} ORDER BY 1"))).unwrap();
    assert!(found.iter().map(|field| &field.name).eq(fields.iter().map(|field| &field.name)), "{found:?}");
    let mut back = Vec::new();
    for mut batch in batches {
        for (column, field) in fields.iter().enumerate() {
            batch.columns[column] = cast(&batch.columns[column], field.data_type, column, &mut batch.faults);
        }
        assert!(batch.faults.is_empty(), "{fields:?}: {:?}", batch.faults);
        assert!(batch.origin.lines.iter().copied().eq((back.len() as u64 + 1..).take(batch.rows)));
        back.extend((0..batch.rows).map(|row| batch.row(row)));
    }
    back
}

/// Writes these values, and NULL, to a new table.
fn assert_exact(database: &Database, data_type: &str, texts: &[&str]) {
    let fields = [field("id", "int"), field("v", data_type)];
    let table = database.name(&format!("t_{}", data_type.replace(['(', ')', ','], "_")));
    let values = texts.iter().map(|text| value(text, fields[1].data_type)).chain([Value::Null]);
    let rows: Vec<Row> = values.zip(0..).map(|(value, id)| vec![Value::Int(id), value]).collect();
    create(database, &table, &fields);
    assert_eq!(round_trip(database, &table, &fields, &rows), rows, "{data_type}");
}

#[test]
fn numbers_are_exact_at_their_extremes() {
    let nines = "9".repeat(38);
    on_every_engine(|database| {
        assert_exact(database, "bit", &["0", "1"]);
        assert_exact(database, "tinyint", &["0", "255"]);
        assert_exact(database, "smallint", &["-32768", "32767"]);
        assert_exact(database, "int", &["-2147483648", "0", "2147483647"]);
        assert_exact(database, "bigint", &["-9223372036854775808", "9007199254740993", "9223372036854775807"]);
        assert_exact(database, "decimal(5,2)", &["-999.99", "0", "0.01", "100", "999.99"]);
        assert_exact(database, "decimal(15,7)", &["99999999.9999999", "-0.0000001", "10000.0001"]);
        assert_exact(database, "decimal(18,2)", &["9999999999999999.99", "-1234567890123456.78", "1234567890123456", "0.1"]);
        assert_exact(database, "decimal(38,0)", &[&nines, &format!("-{nines}"), "1e37", "9223372036854775808", "0"]);
        assert_exact(database, "decimal(38,1)", &[&format!("{nines}e-1"), "-0.1"]);
        assert_exact(database, "decimal(38,38)", &[&format!("0.{nines}"), "-1e-38", "0.5"]);
        assert_exact(database, "money", &["-922337203685477.5808", "922337203685477.5807", "0.0001"]);
        assert_exact(database, "smallmoney", &["-214748.3648", "214748.3647"]);
        assert_exact(
            database,
            "decimal(max)",
            &[&format!("-{nines}{nines}.{nines}1"), "1e60", "1e-60", "0", "12.5", "NaN", "-Infinity"],
        );
        assert_exact(database, "real", &["-3.4028235e38", "3.4028235e38", "1.1754944e-38", "0.1", "7.038531e-26", "0"]);
        assert_exact(database, "float", &["-1.7976931348623157e308", "2.2250738585072014e-308", "0.30000000000000004", "1e19"]);
    });
}

#[test]
fn text_and_bytes_are_exact() {
    on_every_engine(|database| {
        let awkward = ["", " ", "007", "1e5", "NULL", "\\N", "\\.", "it's \"q\"", "a\tb\r\nc\\", "trailing  ", "Zoë 山田 😀"];
        assert_exact(database, "nvarchar(20)", &awkward);
        assert_exact(database, "nvarchar(max)", &awkward);
        assert_exact(database, "nvarchar(3)", &["山田ë"]);
        assert_exact(database, "varchar(5)", &["", "abcde"]);
        assert_exact(database, "varchar(max)", &["", "1.50"]);
        assert_exact(database, "char(3)", &["abc", "a  "]);
        assert_exact(database, "nchar(2)", &["山田"]);
        assert_exact(database, "xml", &["<a b=\"1\">ë</a>"]);
        assert_exact(database, "binary(2)", &["0000", "ff00"]);
        assert_exact(database, "varbinary(4)", &["", "00", "ff005c0a"]);
        assert_exact(database, "varbinary(max)", &["", "00ff"]);
        assert_exact(database, "rowversion", &["00000000000007d1", "ffffffffffffffff"]);
        assert_exact(database, "uuid", &[&"0".repeat(32), &"f".repeat(32), "00112233-4455-6677-8899-aabbccddeeff"]);
    });
}

#[test]
fn times_are_exact_at_their_extremes() {
    on_every_engine(|database| {
        assert_exact(database, "date", &["0001-01-01", "1582-10-10", "1999-12-31", "2024-02-29", "9999-12-31"]);
        assert_exact(database, "time(0)", &["00:00:00", "23:59:59"]);
        assert_exact(database, "time(6)", &["00:00:00.000001", "23:59:59.999999"]);
        assert_exact(database, "datetime", &["1753-01-01", "2024-02-29 12:00:00.003", "9999-12-31 23:59:59.997"]);
        assert_exact(database, "smalldatetime", &["1900-01-01", "2079-06-06 23:59"]);
        assert_exact(database, "datetime2(0)", &["0001-01-01", "9999-12-31 23:59:59"]);
        assert_exact(database, "datetime2(3)", &["1999-12-31 23:59:59.999"]);
        assert_exact(database, "datetime2(7)", &["0001-01-01 00:00:00.000001", "9999-12-31 23:59:59.999999"]);
        assert_exact(database, "datetimeoffset(6)", &["0001-01-01 00:00:00Z", "9999-12-31 23:59:59.999999Z"]);
        if database.dialect().limits().holds_offset {
            assert_exact(database, "datetimeoffset(3)", &["2024-01-01 00:00:00.123+14:00", "2024-12-31 23:59:59-09:30"]);
        }
        // Not every TDS server keeps a seventh digit.
        if database.engine == Engine::Sqlite {
            assert_exact(database, "time(7)", &["23:59:59.9999999"]);
            assert_exact(database, "datetimeoffset(7)", &["2024-01-01 00:00:00.0000001+01:00"]);
        }
    });
}

#[test]
fn long_values_arrive_whole() {
    on_every_engine(|database| {
        let fields = [field("id", "int"), field("t", "nvarchar(max)"), field("b", "varbinary(max)")];
        let row = |id: i64, size: usize| {
            vec![id.into(), "aë山😀".repeat(size).into(), Value::Binary((0..=255).cycle().take(size * 7).collect())]
        };
        let rows = [row(1, 300_000), row(2, 1), row(3, 4001)];
        create(database, &database.name("t"), &fields);
        assert!(round_trip(database, &database.name("t"), &fields, &rows) == rows);
    });
}

#[test]
fn many_rows_and_many_columns_arrive() {
    on_every_engine(|database| {
        for (name, width, count) in [("long", 2, 20_001), ("wide", 1000, 40)] {
            let fields: Vec<Field> = (0..width).map(|column| field(&format!("c{column}"), "int")).collect();
            let rows: Vec<Row> = (0..count).map(|row| (0..width).map(|column| Value::Int(row + column)).collect()).collect();
            create(database, &database.name(name), &fields);
            assert!(round_trip(database, &database.name(name), &fields, &rows) == rows, "{name}");
        }
    });
}

#[test]
fn awkward_names_keep_their_spelling() {
    on_every_engine(|database| {
        if database.is_babelfish("it refuses a name with `]`, and its catalog lower-cases names") {
            return;
        }
        let names = ["Order", "two words", "a\"b", "a]b", "it's", "a.b", "größe", "?", "@x", "a;--"];
        let fields = names.map(|name| field(name, "int"));
        let name = TableName::new(None, "Odd \"t\" [1].x's");
        let table = database.dialect().table(&name);
        let rows = [(0..10).map(Value::Int).collect::<Row>()];
        create(database, &table, &fields);
        assert_eq!(round_trip(database, &table, &fields, &rows), rows);
        let described = database.connect().describe(&[name]).unwrap().remove(0).unwrap();
        assert_eq!(described.column_names().collect::<Vec<_>>(), names);
    });
}

fn any_value(data_type: DataType) -> BoxedStrategy<Value<'static>> {
    let ticks = (0..(LAST_DAY + 1) * DAY / MICROSECOND).prop_map(|micros| micros * MICROSECOND);
    let present = match data_type {
        DataType::BigInt => any::<i64>().prop_map(Value::Int).boxed(),
        // Every length of number, with and without zeros at its end.
        DataType::Decimal { precision, scale } => (any::<i128>(), 1..=u32::from(precision), 0..u32::from(precision))
            .prop_map(move |(bits, digits, zeros)| {
                Value::Decimal(bits % 10i128.pow(digits) / 10i128.pow(zeros % digits) * 10i128.pow(zeros % digits), scale)
            })
            .boxed(),
        DataType::Numeric => "-?[1-9][0-9]{0,45}(\\.[0-9]{0,45}[1-9])?".prop_map(Value::from).boxed(),
        DataType::Real => {
            (prop::num::f32::NORMAL | prop::num::f32::NEGATIVE | prop::num::f32::POSITIVE).prop_map(Value::Real).boxed()
        }
        DataType::Float => {
            (prop::num::f64::NORMAL | prop::num::f64::NEGATIVE | prop::num::f64::POSITIVE).prop_map(Value::Float).boxed()
        }
        DataType::Date => (0..=LAST_DAY).prop_map(Value::Date).boxed(),
        DataType::Time(_) => ticks.prop_map(|ticks| Value::Time(ticks % DAY)).boxed(),
        DataType::DateTime2(_) => ticks.prop_map(Value::DateTime).boxed(),
        DataType::Uuid => any::<u128>().prop_map(Value::Uuid).boxed(),
        DataType::Binary { .. } => {
            prop::collection::vec(any::<u8>(), 0..20).prop_map(|bytes| Value::Binary(bytes.into())).boxed()
        }
        _ => "[^\\x00]{0,20}".prop_map(Value::from).boxed(),
    };
    prop_oneof![1 => Just(Value::Null), 9 => present].boxed()
}

#[test]
fn random_rows_come_back_unchanged() {
    let types = "int bigint decimal(9,3) decimal(18,2) decimal(38,11) decimal(max) real float date time(6) datetime2(6) uuid \
                 varbinary(20) nvarchar(40)";
    let fields: Vec<Field> = types.split(' ').enumerate().map(|(column, name)| field(&format!("c{column}"), name)).collect();
    on_every_engine(|database| {
        let table = database.name("t");
        create(database, &table, &fields);
        let row: Vec<_> = fields[1..].iter().map(|field| any_value(field.data_type)).collect();
        let config =
            Config { cases: 8, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, failure_persistence: None, ..Config::default() };
        let outcome = TestRunner::new(config).run(&prop::collection::vec(row, 0..200), |rows| {
            let rows: Vec<Row> = rows.into_iter().zip(0..).map(|(row, id)| [vec![Value::Int(id)], row].concat()).collect();
            let back = round_trip(database, &table, &fields, &rows);
            prop_assert_eq!(back.len(), rows.len());
            for (back, row) in back.iter().zip(&rows) {
                prop_assert_eq!(back, row);
            }
            Ok(())
        });
        if let Err(TestError::Fail(reason, _) | TestError::Abort(reason)) = outcome {
            panic!("{reason}");
        }
    });
}
