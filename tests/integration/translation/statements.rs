//! Changes, definitions, variables and parameters.

use bimlc::connectors::table_name;
use bimlc::sql::translate::expression;
use bimlc::types::{DataType, Field, Value};

use super::*;

const CUSTOMERS: &str = "
    CREATE TABLE dbo.Customer (Id int PRIMARY KEY, Name nvarchar(5), Edits int NOT NULL DEFAULT 0)
    CREATE TABLE #Incoming (Id int, Name nvarchar(50))
    INSERT dbo.Customer (Id, Name) VALUES (1, 'same'), (2, 'old'), (3, 'gone')
    INSERT #Incoming VALUES (1, 'same'), (2, 'new'), (4, 'added')";
const ALL_CUSTOMERS: &str = "SELECT * FROM dbo.Customer ORDER BY Id";
const MERGE: &str = "
    MERGE dbo.Customer AS t USING #Incoming AS s ON t.Id = s.Id
    WHEN MATCHED AND t.Name <> s.Name THEN UPDATE SET t.Name = s.Name, t.Edits += 1
    WHEN NOT MATCHED BY TARGET THEN INSERT (Id, Name) VALUES (Id, s.Name)
    WHEN NOT MATCHED BY SOURCE THEN DELETE;";

#[test]
fn a_generated_drop_and_create_batch_can_run_twice() {
    let batch = "SET ANSI_NULLS ON\nSET QUOTED_IDENTIFIER ON\nGO\n\
        IF EXISTS (SELECT * from sys.objects WHERE object_id = OBJECT_ID(N'[stg].[Pump]') AND type IN (N'U'))\nDROP TABLE [stg].[Pump]\ngo\n\
        CREATE TABLE [stg].[Pump] ([Id] int NOT NULL, [Unit]] Name] [nvarchar](20), CONSTRAINT [PK_Pump] PRIMARY KEY CLUSTERED ([Id] Asc) \
        WITH (PAD_INDEX = OFF, IGNORE_DUP_KEY = OFF) ON [PRIMARY]) ON [PRIMARY]\nGO\nUSE [DW] INSERT stg.Pump VALUES (1, 'GO\nGO')";
    on_both(|target| {
        assert_eq!([target.run(batch), target.run(batch)], [1, 1]);
        target.expect(&[("SELECT [Unit]] Name] FROM stg.Pump", "GO\nGO")]);
        target.failure("INSERT stg.Pump VALUES (1, 'again')");
    });
}

#[test]
fn tests_of_existence_follow_the_catalog() {
    on_both(|target| {
        target.run(&format!("{CUSTOMERS}\nGO\nCREATE VIEW stg.Names (Who) AS SELECT ISNULL(Name, 'none') FROM dbo.Customer"));
        for (condition, expected) in [
            ("OBJECT_ID('dbo.Customer', 'U') IS NOT NULL", "y"),
            ("OBJECT_ID('stg.Names', 'U') IS NOT NULL", "n"),
            ("OBJECT_ID('tempdb..#Incoming') IS NOT NULL AND OBJECT_ID('tempdb..#Other') IS NULL", "y"),
            ("EXISTS (SELECT 1 FROM sys.views WHERE name = 'Names' AND schema_id = SCHEMA_ID('stg'))", "y"),
            ("NOT EXISTS (SELECT * FROM sys.tables t WHERE t.name = 'Customer')", "n"),
            ("EXISTS (SELECT * FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = 'stg' AND TABLE_NAME = 'Customer')", "n"),
            ("EXISTS (SELECT * FROM sys.schemas WHERE name = N'stg')", "y"),
            ("(SELECT COUNT(Who) FROM stg.Names) = 3", "y"),
            ("NULL = 1", "n"),
        ] {
            target.expect(&[(&format!("IF {condition} BEGIN SELECT 'y'; END ELSE SELECT 'n'"), expected)]);
        }
    });
}

#[test]
fn an_identity_is_skipped_by_insert_and_restarted_by_truncate() {
    on_both(|target| {
        target.run(
            "CREATE TABLE stg.T (Id int IDENTITY(100, 1), Code char(1) PRIMARY KEY, N int DEFAULT ((5)) CHECK (N > 0), Twice AS N * 2,
                Seen datetime CONSTRAINT d DEFAULT GETDATE(), Live bit DEFAULT 1 NOT NULL)
             CREATE UNIQUE NONCLUSTERED INDEX ix ON stg.T (N DESC) INCLUDE (Code) WHERE Live = 1
             INSERT stg.T VALUES ('a', DEFAULT, NULL, 0) INSERT stg.T (Code) SELECT 'b'",
        );
        target.expect(&[("SELECT Id, Twice, Live, IIF(Seen IS NULL, 0, 1) FROM stg.T ORDER BY Id", "100|10|0|0;101|10|1|1")]);
        for broken in ["('c', 5)", "('a', 6)", "('c', 0)", "(NULL, 7)"] {
            target.failure(&format!("INSERT stg.T (Code, N) VALUES {broken}"));
        }
        assert_eq!(target.run("DROP INDEX ix ON stg.T TRUNCATE TABLE stg.T INSERT stg.T (Code) VALUES ('c'), ('d')"), 2);
        target.run("ALTER TABLE stg.T ADD A int DEFAULT 1, B int NOT NULL DEFAULT 2 ALTER TABLE stg.T DROP COLUMN Seen");
        target.expect(&[("SELECT TOP 1 * FROM stg.T ORDER BY Id", "100|c|5|10|1|NULL|2")]);
    });
}

#[test]
fn a_table_that_another_refers_to_is_neither_truncated_nor_dropped() {
    on_both(|target| {
        target.run(&format!("{CUSTOMERS} CREATE TABLE stg.Sale (Buyer int REFERENCES dbo.Customer (Id) ON DELETE CASCADE) INSERT stg.Sale VALUES (1)"));
        target.failure("TRUNCATE TABLE dbo.Customer");
        target.failure("DROP TABLE dbo.Customer");
        target.expect(&[("SELECT * FROM stg.Sale", "1")]);
        target.run("DROP TABLE IF EXISTS stg.Sale, dbo.Customer, dbo.Never");
    });
}

#[test]
fn drop_index_also_finds_one_that_was_deployed() {
    on_both(|target| {
        target.run("CREATE TABLE stg.A (n int) CREATE TABLE stg.B (n int) CREATE UNIQUE INDEX ix ON stg.B (n)");
        let table = table_name("stg.A", &target.connection).unwrap().quoted;
        target.session.execute(&format!("CREATE UNIQUE INDEX ix ON {table} (n)"), &[]).unwrap();
        target.run("DROP INDEX ix ON stg.B INSERT stg.B VALUES (1), (1)");
        target.failure("INSERT stg.A VALUES (1), (1)");
        assert_eq!(target.run("DROP INDEX IF EXISTS ix ON stg.A INSERT stg.A VALUES (1), (1)"), 2);
    });
}

#[test]
fn update_and_delete_find_their_target_among_joins() {
    on_both(|target| {
        target.run(CUSTOMERS);
        assert_eq!(
            target.run("UPDATE c SET c.Name = i.Name FROM dbo.Customer c LEFT JOIN #Incoming i ON i.Id = c.Id WHERE c.Id > 1"),
            2
        );
        assert_eq!(
            target.run("UPDATE dbo.Customer SET Edits = Edits + 1 FROM #Incoming WHERE #Incoming.Id = dbo.Customer.Id"),
            2
        );
        target.expect(&[(ALL_CUSTOMERS, "1|same|1;2|new|1;3|NULL|0")]);
        assert_eq!(target.run("WITH i AS (SELECT 2 AS Id) DELETE dbo.Customer FROM i JOIN dbo.Customer AS c ON c.Id = i.Id"), 1);
        assert_eq!(target.run("DELETE FROM dbo.Customer WHERE Name IS NULL UPDATE dbo.Customer SET Edits *= 2 + 1"), 2);
        target.expect(&[(ALL_CUSTOMERS, "1|same|3")]);
    });
}

#[test]
fn merge_updates_inserts_and_deletes() {
    on_both(|target| {
        target.run(CUSTOMERS);
        assert_eq!([target.run(MERGE), target.run(MERGE)], [3, 0]);
        target.expect(&[(ALL_CUSTOMERS, "1|same|0;2|new|1;4|added|0")]);
        target.run(
            "MERGE INTO dbo.Customer USING (VALUES (1, NULL), (2, 1)) AS s (Id, Closed) ON Customer.Id = s.Id
             WHEN MATCHED AND Closed = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET Edits = 9;",
        );
        target.expect(&[(ALL_CUSTOMERS, "1|same|9;4|added|0")]);
    });
}

#[test]
fn a_merge_that_fails_or_is_rolled_back_changes_nothing() {
    on_both(|target| {
        let unchanged = [(ALL_CUSTOMERS, "1|same|0;2|old|0;3|gone|0")];
        target.run(CUSTOMERS);
        target.session.begin(None).unwrap();
        target.run(MERGE);
        target.session.rollback().unwrap();
        target.expect(&unchanged);
        target.run("INSERT #Incoming VALUES (4, 'twice')");
        target.failure(MERGE);
        target.expect(&unchanged);
        target.run("UPDATE #Incoming SET Id = 2 WHERE Name = 'twice'");
        assert!(target.failure(MERGE).contains("more than one source row"));
        target.expect(&unchanged);
    });
}

#[test]
fn variables_have_their_declared_types_and_last_for_a_batch() {
    on_both(|target| {
        target.run(CUSTOMERS);
        target.expect(&[
            ("DECLARE @n int = 7.9, @s varchar(3) = 'abcdef', @b bit; SET @N += 1 SET @b = 5 SELECT @n, @s + '!', @b", "8|abc!|1"),
            ("DECLARE @d date = '20240131', @m decimal(5,2) = 5 SELECT DATEADD(day, 1, @d), @m / 2", "2024-02-01|2.500000"),
            ("DECLARE @a int, @b nvarchar(9) SELECT @a = Id, @b = Name FROM dbo.Customer ORDER BY Id SELECT @a, @b", "3|gone"),
            ("DECLARE @a int = 1 SELECT @a = Id FROM dbo.Customer WHERE Id = 0 SELECT TOP (@a) Id FROM dbo.Customer ORDER BY Id", "1"),
            ("DECLARE @a int = 1\nGO\nSELECT @a", "the parameter `@a` has no value"),
        ]);
    });
}

#[test]
fn parameters_stay_values_whatever_their_types() {
    on_both(|target| {
        target.run("CREATE TABLE dbo.P (Note nvarchar(30), Live bit, Day date)");
        let insert = target.sql("IF ? = 0 SELECT ? ELSE INSERT dbo.P VALUES (?, ?, ?) -- ?").unwrap();
        for row in [
            [Value::Null, Value::Null, Value::Null],
            ["'); DROP @v1 ?".into(), 1.into(), "20240131".into()],
            [5.into(), Value::Bit(false), Value::DateTime(1)],
        ] {
            let parameters: Vec<_> = [1.into(), Value::Null].into_iter().chain(row).map(|value| ("", value)).collect();
            assert_eq!(insert.execute(&mut *target.session, &parameters).unwrap(), 1);
        }
        target.expect(&[("SELECT * FROM dbo.P ORDER BY Day", "NULL|NULL|NULL;5|0|0001-01-01;'); DROP @v1 ?|1|2024-01-31")]);
        let named = [("since", Value::DateTime(0)), ("Live", Value::Int(0))];
        assert_eq!(target.try_rows("SELECT Note FROM dbo.P WHERE Day = @Since AND Live = @live", &named).unwrap(), "5");
        assert_eq!(target.failure("DELETE dbo.P SELECT ?"), "the parameter `?` at position 0 has no value");
    });
}

#[test]
fn asking_for_fields_leaves_no_trace_and_keeps_declared_types() {
    on_both(|target| {
        target.run(CUSTOMERS);
        let script = "SELECT Id, CAST('2024-01-31' AS date) AS Day INTO #Copy FROM dbo.Customer DELETE dbo.Customer SELECT Id, MAX(Day) AS Day FROM #Copy GROUP BY Id";
        for in_transaction in [false, true] {
            if in_transaction {
                target.session.begin(None).unwrap();
                target.run("DELETE dbo.Customer WHERE Id = 1");
            }
            let fields = target.sql(script).unwrap().fields(&mut *target.session, &[]).unwrap();
            assert_eq!(fields, [Field::new("Id", DataType::Int), Field::new("Day", DataType::Date)]);
            target.expect(&[("SELECT COUNT(*) FROM dbo.Customer", if in_transaction { "2" } else { "3" })]);
        }
    });
}

#[test]
fn a_named_table_can_be_described_and_read() {
    on_both(|target| {
        target.run(CUSTOMERS);
        for (text, is_temporary) in [("[DW].[dbo].[Customer]", false), ("#Incoming", true)] {
            let table = table_name(text, &target.connection).unwrap();
            assert_eq!(table.is_temporary, is_temporary);
            assert_eq!(target.session.ask(&format!("SELECT * FROM {}", table.quoted), &[]).unwrap().len(), 3);
            assert_eq!(
                target.session.describe(&[table.name]).unwrap()[0].as_ref().expect(text).columns[0].data_type,
                DataType::Int
            );
        }
        assert!(table_name("Other.dbo.Customer", &target.connection).is_err());
    });
}

#[test]
fn exec_calls_a_procedure_on_postgres() {
    on_both(|target| {
        if target.connection.engine == Engine::Postgres {
            target.run(CUSTOMERS);
            let procedure = r#"CREATE PROCEDURE dbo."Add"(n int, note text) LANGUAGE sql AS $$ INSERT INTO dbo."Customer" VALUES (n, note) $$"#;
            target.session.execute(procedure, &[]).unwrap();
            target.run(
                "EXEC dbo.[Add] -1, N'a' EXECUTE dbo.[Add] @note = NULL, @n = 0 ALTER TABLE dbo.Customer ALTER COLUMN Name varchar(9)",
            );
            target.expect(&[("SELECT Id, Name FROM dbo.Customer WHERE Id < 1 ORDER BY Id", "-1|a;0|NULL")]);
        }
    });
}

#[test]
fn the_expressions_of_a_table_need_no_types_of_columns() {
    on_both(|target| {
        let engine = target.connection.engine;
        let [default, computed, check] =
            [("((1))", Some(DataType::Bit)), ("ISNULL([s], N'') + '!'", Some(DataType::TEXT)), ("[b] = 1 AND n >= 0", None)]
                .map(|(tsql, data_type)| expression(tsql, data_type, engine).unwrap());
        let table = format!(
            "CREATE TABLE t (n int, s text, b boolean DEFAULT ({default}), c text GENERATED ALWAYS AS ({computed}) STORED, CHECK ({check}))"
        );
        target.session.execute(&table, &[]).unwrap();
        target.expect(&[("INSERT t (n) VALUES (0) SELECT b, c FROM t", "1|!")]);
        target.failure("UPDATE t SET b = 0");
    });
}
