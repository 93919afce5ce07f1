//! What is outside the subset is refused at its line, without a database.

use bimlc::sql::translate::script;

use super::*;

/// SQL whose last line is at fault, and what the message names.
const REFUSED: &[(&str, &str)] = &[
    ("SELECT a FROM\nOPENQUERY(Legacy, 'SELECT 1')", "OPENQUERY"),
    ("DELETE t\nOUTPUT deleted.a", "OUTPUT"),
    ("SELECT 1 FROM t\nCROSS APPLY f(a)", "CROSS APPLY"),
    ("SELECT 1\nWHILE 1 = 1 SELECT 2", "WHILE"),
    ("BEGIN TRY SELECT 1 END TRY", "BEGIN TRY"),
    ("BEGIN TRAN", "TRAN"),
    ("DBCC CHECKIDENT ('t')", "DBCC"),
    ("CREATE PROCEDURE p AS SELECT 1", "PROCEDURE"),
    ("EXEC sp_rename 'a', 'b'", "EXEC"),
    ("EXEC ('SELECT 1')", "EXEC"),
    ("SELECT 1,\n@@ROWCOUNT", "@@ROWCOUNT"),
    ("SELECT 1,\na + b FROM t", "`+`"),
    ("SELECT 1,\nFORMAT(a, 'd') FROM t", "FORMAT"),
    ("SELECT TRY_CAST(a AS int)", "TRY_CAST"),
    ("SELECT CAST(a AS geography)", "geography"),
    ("SELECT name FROM\nsys.columns", "sys.columns"),
    ("IF EXISTS (SELECT * FROM sys.objects WHERE name LIKE 'a%') SELECT 1", "sys.objects"),
    ("SELECT 1 FROM Other.dbo.t", "Other.dbo.t"),
    ("USE master", "USE master"),
    ("SET ANSI_NULLS OFF", "OFF"),
    ("SET ROWCOUNT 5", "ROWCOUNT"),
    ("SELECT TOP 5 PERCENT a FROM t", "PERCENT"),
    ("SELECT TOP 5 WITH TIES a FROM t", "TIES"),
    ("DELETE TOP (5) FROM t", "TOP"),
    ("SELECT a FROM t WITH (READPAST)", "hint"),
    ("SELECT a FROM t WHERE a LIKE '[0-9]%'", "LIKE"),
    ("SELECT a FROM t ORDER BY a\nLIMIT 1", "LIMIT"),
    ("SELECT a FROM t GROUP BY ROLLUP(a)", "ROLLUP"),
    ("SELECT a FROM t GROUP BY a WITH ROLLUP", "T-SQL"),
    ("SELECT 100 / -100 * 10", "parentheses"),
    ("SELECT a & 1", "&"),
    ("SELECT 'open", "never closed"),
    ("DECLARE @t TABLE (a int)", "TABLE"),
    ("DECLARE @s varchar(9) SELECT @s = @s + a FROM t", "assigns"),
    ("WITH d AS (SELECT a FROM t) DELETE FROM d", "WITH"),
    ("CREATE UNIQUE INDEX i ON t (a) WITH (IGNORE_DUP_KEY = ON)", "ON"),
];

#[test]
fn each_refusal_names_its_line_and_its_cause() {
    for (tsql, cause) in REFUSED {
        let text = format!("SELECT 'é'\nGO\n{tsql}");
        for engine in TARGETS {
            let refusal = script(&text, engine, Some("DW")).err().unwrap_or_else(|| panic!("{tsql} was translated"));
            assert!(refusal.message.contains(cause) && !text[refusal.offset..].contains('\n'), "{tsql}: {refusal:?}");
        }
        assert!(script(&text, Engine::SqlServer, None).is_ok());
    }
}

#[test]
fn deep_nesting_is_refused_and_long_chains_are_not() {
    let nested =
        |open: &str, inner: &str, close: &str, depth| format!("SELECT {}{inner}{}", open.repeat(depth), close.repeat(depth));
    for tsql in [
        nested("(", "1", ")", 100_000),
        nested("CASE WHEN 1 = 1 THEN ", "1", " END", 100_000),
        nested("- ", "1", "", 100_000),
        nested("1 + ", "1", "", 100_000),
        nested("1 UNION SELECT ", "1", "", 100_000),
        nested("", "1", " IS NULL", 1000),
        nested("CAST(", "1 1", " AS int)", 30),
        nested("* FROM ((SELECT ", "1 1", "))", 15),
        nested("NULLIF(", "a", ", 1)", 30),
        "IF 1 = 1 BEGIN ".repeat(100_000),
    ] {
        assert!(script(&tsql, Engine::Sqlite, None).is_err(), "{}", &tsql[..40]);
    }
    on_both(|target| {
        target.expect(&[
            (&nested("'' + ", "'a'", "", 300), "a"),
            (&nested("1 + ", "1", "", 300), "301"),
            (&nested("CASE WHEN 1 = 1 THEN (", "1", ") END", 10), "1"),
            (&format!("SELECT 1 WHERE {}1 = 1", "(1 = 0 AND 2 = 2) OR ".repeat(300)), "1"),
        ]);
    });
}

#[test]
fn no_cut_of_a_script_panics() {
    let tsql = "DECLARE @é int = 1e3 IF OBJECT_ID(N'a..b') IS NULL CREATE TABLE [a] (b int IDENTITY(1,1) PRIMARY KEY) ELSE \
        MERGE t USING (SELECT TOP 1 *, 0x, .5 FROM u WITH (NOLOCK)) s ON 1 = 1 /* c */ WHEN MATCHED THEN UPDATE SET a = COUNT(*) OVER ();";
    assert!(script(tsql, Engine::Postgres, Some("a")).is_ok());
    for (at, _) in tsql.char_indices() {
        for part in [&tsql[..at], &tsql[at..]] {
            assert!(script(part, Engine::Postgres, Some("a")).err().is_none_or(|refusal| part.is_char_boundary(refusal.offset)));
        }
    }
}
