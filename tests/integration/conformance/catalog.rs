//! Listing and describing tables.

use bimlc::plan::Engine;
use bimlc::types::{Identity, TableName};

use super::{create, field};
use crate::support::on_every_engine;

#[test]
fn list_gives_the_users_tables_and_views_in_order() {
    on_every_engine(|database| {
        database.execute("CREATE TABLE c (id int PRIMARY KEY); CREATE TABLE a (id int)");
        database.execute("CREATE VIEW b AS SELECT id FROM c");
        let tables = database.connect().list().unwrap();
        let found: Vec<_> = tables.iter().map(|table| (table.name.name.as_str(), table.is_view, table.columns.len())).collect();
        assert_eq!(found, [("a", false, 0), ("b", true, 0), ("c", false, 0)]);
    });
}

#[test]
fn describe_answers_each_name_in_turn() {
    on_every_engine(|database| {
        if database.engine != Engine::Sqlite {
            database.execute("CREATE SCHEMA s");
        }
        let fields = [field("Id", "bigint"), field("b", "decimal(20,3)"), field("c", "nvarchar(7)"), field("d", "time(3)")];
        create(database, &database.name("s.Orders"), &fields);
        database.execute("CREATE VIEW v AS SELECT b FROM {s.Orders}");
        let names = ["v", "s.missing", "s.Orders", "nowhere.v", "Orders", "v"].map(TableName::parse);
        let tables = database.connect().describe(&names).unwrap();
        let is_view: Vec<_> = tables.iter().map(|table| table.as_ref().map(|table| table.is_view)).collect();
        assert_eq!(is_view, [Some(true), None, Some(false), None, None, Some(true)]);
        let orders = tables[2].as_ref().unwrap();
        let is_folded = usize::from(database.is_babelfish("its catalog lower-cases names"));
        assert_eq!(orders.columns.iter().map(|column| column.field()).collect::<Vec<_>>()[is_folded..], fields[is_folded..]);
        assert!(orders.columns.iter().all(|column| column.native_type.is_some() && !column.not_null));
        assert_eq!(tables[0].as_ref().unwrap().columns[0].field(), fields[1]);
        assert!(database.connect().describe(&[]).unwrap().is_empty());
    });
}

#[test]
fn describe_gives_keys_and_indexes() {
    on_every_engine(|database| {
        database.execute("CREATE TABLE t (a int NOT NULL, b int NOT NULL, c int, PRIMARY KEY (b, a))");
        database.execute("CREATE INDEX plain ON t (c, a DESC); CREATE UNIQUE INDEX some_rows ON t (c) WHERE c > 5");
        let table = database.connect().describe(&[TableName::parse("t")]).unwrap().remove(0).unwrap();
        assert_eq!(table.key(), ["b", "a"]);
        assert_eq!(table.columns.iter().map(|column| column.not_null).collect::<Vec<_>>(), [true, true, false]);
        let [plain, partial] = &table.indexes[..] else { panic!("{:?}", table.indexes) };
        assert!(plain.name.starts_with("plain") && plain.columns == ["c", "a"] && !plain.unique && plain.filter.is_none());
        assert!(partial.unique, "{partial:?}");
        if !database.is_babelfish("its catalog hides an index's filter") {
            assert!(partial.filter.as_ref().is_some_and(|filter| filter.contains('5')), "{partial:?}");
        }
    });
}

#[test]
fn describe_gives_identities_defaults_and_computed_columns() {
    on_every_engine(|database| {
        let (identity, computed) = match database.engine {
            Engine::Sqlite => ("integer PRIMARY KEY", "decimal(9,2) AS (coalesce(b, 1) * 3)"),
            Engine::Postgres => ("int GENERATED ALWAYS AS IDENTITY", "int GENERATED ALWAYS AS (b * 3) STORED"),
            Engine::SqlServer => ("int IDENTITY(1,1)", "AS (b * 3) PERSISTED"),
            Engine::Odbc => unreachable!("it is a source only"),
        };
        database.execute(&format!("CREATE TABLE t (a {identity}, b int DEFAULT 42, c {computed})"));
        let table = database.connect().describe(&[TableName::parse("t")]).unwrap().remove(0).unwrap();
        let [a, b, c] = &table.columns[..] else { panic!("{:?}", table.columns) };
        assert_eq!((a.identity, b.identity), (Some(Identity { seed: 1, increment: 1 }), None));
        assert!(b.default.as_ref().is_some_and(|sql| sql.contains("42")) && b.computed.is_none(), "{b:?}");
        assert!(c.computed.as_ref().is_some_and(|sql| sql.contains('3')) && c.default.is_none(), "{c:?}");
    });
}
