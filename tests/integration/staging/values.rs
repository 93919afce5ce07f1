//! Values and names survive the way from any database to any other.

use super::*;

const TYPED: &str = "id: int not null, price: money, small: smallmoney, wide: 'decimal(38,10)', narrow: 'decimal(5,2)', guid: uniqueidentifier, \
                     big: bigint, ratio: float, flag: bit, name: nvarchar(20), bytes: varbinary(8), day: date, moment: datetime2(6)";
const NAMES: &str = "id,price,small,wide,narrow,guid,big,ratio,flag,name,bytes,day,moment";
const VALUES: [&str; 3] = [
    "1,922337203685477.5807,214748.3647,9999999999999999999999999999.9999999999,999.99,00112233-4455-6677-8899-aabbccddeeff,\
     9223372036854775807,0.1,1,Zoë 東京 😀,00ff5c00,9999-12-31,9999-12-31 23:59:59.999999",
    "2,-922337203685477.5807,-0.0001,-0.0000000001,-0.01,ffeeddcc-bbaa-9988-7766-554433221100,\
     -9223372036854775808,-1.5,0,it's \\ so ,01,0001-01-01,1900-01-01 00:00:00.000001",
    "3,,,,,,,,,,,,",
];

#[test]
fn money_decimals_and_guids_pass_exactly_between_every_pair_of_engines() {
    let databases: Vec<Database> = Engine::ALL.into_iter().filter_map(Database::create).collect();
    let stage = Stage::new(&databases[0], &databases[0]);
    let (mut connections, mut seeds, mut copies) = (String::new(), String::new(), String::new());
    for Database { engine: from, url, .. } in &databases {
        connections += &format!("  {from}: '{url}'\n");
        seeds += &format!(
            "  seed_{from}: {{ target: {from}, schema: seed, tables: {{ t: {{ file: t.csv, columns: {{ {TYPED} }} }} }} }}\n"
        );
    }
    stage.write("connections.yaml", format!("connections:\n{connections}"));
    stage.write("t.csv", format!("{NAMES}\n{}\n", VALUES.join("\n")));
    stage.write("s.yaml", format!("sources:\n{seeds}"));
    stage.run();
    let pairs = || databases.iter().flat_map(|source| databases.iter().map(move |target| (source, target)));
    for (source, target) in pairs() {
        let (from, to) = (source.engine, target.engine);
        let table = source.dialect().stored_name(&bimlc::types::TableName::parse("seed.t"));
        let tables = format!("whole: {{ table: {table} }}, merged: {{ table: {table}, load: merge, key: [id], history: true }}");
        copies += &format!(
            "  from_{from}_to_{to}: {{ connection: {from}, target: {to}, exclude_columns: [_load_id], tables: {{ {tables} }} }}\n"
        );
    }
    stage.write("s.yaml", format!("sources:\n{copies}"));
    stage.run();
    stage.ok(&["verify"]);
    let expected =
        VALUES.map(|row| row.split(',').map(|value| if value.is_empty() { "NULL" } else { value }).collect::<Vec<_>>().join("|"));
    for (source, target) in pairs() {
        for table in ["whole", "merged", "merged_history"] {
            let table = format!("from_{}_to_{}.{table}", source.engine, target.engine);
            assert_eq!(target.rows(&format!("SELECT {NAMES} FROM {{{table}}}")), expected, "{table}");
        }
    }
}

#[test]
fn what_postgres_cannot_hold_fails_until_the_loss_is_accepted() {
    on_target(Engine::Postgres, |stage| {
        let declare = |losses: &str| {
            stage.table(&format!("file: t.csv, accept_loss: [{losses}], columns: {{ moment: datetime2(7), v: text }}"))
        };
        stage.write("t.csv", "moment,v\n2024-03-01 10:00:00.1234561,a\0b\n");
        declare("nul_characters");
        stage.fails(1, &["run"], &["moment", "fraction_digits"]);
        declare("fraction_digits");
        stage.fails(1, &["run"], &["nul_characters"]);
        declare("fraction_digits, nul_characters");
        stage.run();
        assert_eq!(stage.rows("SELECT moment, v FROM {s.t}"), ["2024-03-01 10:00:00.123456|ab"]);
        stage.ok(&["verify"]);
    });
}

#[test]
fn postgres_keeps_an_offset_in_a_column_of_its_own() {
    on_target(Engine::Postgres, |stage| {
        stage.table("file: t.csv, load: merge, key: [id], columns: { id: int, v: datetimeoffset }");
        stage.day("1,2024-03-01 10:00:00+05:30\n");
        assert_eq!(stage.day("1,2024-03-01 05:30:00+01:00\n"), 1, "the same instant at another offset");
        assert_eq!(stage.rows("SELECT v AT TIME ZONE 'UTC', _v_offset FROM {s.t}"), ["2024-03-01 04:30:00|60"]);
    });
}

#[test]
fn long_names_stay_apart_or_are_a_compile_error() {
    let named = |length: usize, settings: &str| {
        ["a", "b"].map(|end| ("n".repeat(length - 1) + end, format!("file: t.csv, {settings}, {COLUMNS}")))
    };
    on_every_target(|stage| {
        // The longest name that leaves room for `_history`.
        let tables = named(55, "load: merge, key: [id], history: true, indexes: [{ columns: [v] }]");
        stage.tables(&tables);
        stage.write("t.csv", "id,v\n1,a\n");
        assert_eq!([stage.counts(&[], "rows_written"), stage.counts(&[], "rows_written")], [[1, 1], [0, 0]]);
        assert_eq!(stage.rows(&format!("SELECT v FROM {{s.{}_history}}", tables[1].0)), ["a"]);
    });
    on_target(Engine::Postgres, |stage| {
        for tables in [named(64, "load: full"), named(63, "key: [id], history: true")] {
            stage.tables(&tables);
            stage.fails(2, &["check"], &["63"]);
        }
        stage.table(&format!("file: t.csv, columns: {{ {0}a: int, {0}b: int }}", "é".repeat(32)));
        stage.fails(2, &["check"], &["63"]);
    });
}
