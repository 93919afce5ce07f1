//! SQL with its parameters, and how to learn the number of rows that it changes.

use std::borrow::Cow;

use tiberius::{ColumnData, QueryStream, ToSql};

use super::values::{as_text, encoder};
use super::wire::{Client, Wire};
use crate::diagnostic::{Error, Result};
use crate::plan::Engine;
use crate::sql::scan::{self, Parameters, Token};
use crate::types::{Value, convert};

const CHANGES: [&str; 4] = ["insert", "update", "delete", "merge"];

#[derive(Clone, Default)]
pub struct Statement<'a> {
    pub sql: Cow<'a, str>,
    /// The values of `@P1`, `@P2` and so on.
    pub values: Vec<ColumnData<'static>>,
    /// Those parameters as tiberius declares them.
    pub declarations: Vec<String>,
}

impl<'a> Statement<'a> {
    pub fn plain(sql: impl Into<Cow<'a, str>>) -> Self {
        Self { sql: sql.into(), ..Self::default() }
    }

    pub fn bind(sql: &'a str, parameters: &Parameters) -> Result<Self> {
        for (_, value) in parameters {
            let refuse = |why: crate::types::Mismatch| format!("the parameter `{value}` {}", why.reason(value.data_type()));
            convert(value.clone(), value.data_type()).map_err(|why| Error::data(refuse(why)))?;
        }
        let mut statement = Self::default();
        let mut spellings = vec![None; parameters.len()];
        let spell = |position: usize| spellings[position].get_or_insert_with(|| statement.add(&parameters[position].1)).clone();
        let bound = scan::bind(sql, Engine::SqlServer, parameters, spell);
        let has_null = parameters.iter().any(|parameter| parameter.1.is_null());
        Ok(Self { sql: if has_null { type_lone_nulls(&bound).into() } else { bound }, ..statement })
    }

    /// Adds a parameter, and returns what stands for it.
    fn add(&mut self, value: &Value) -> String {
        let name = format!("@P{}", self.values.len() + 1);
        let (cell, spelling) = match value {
            // A parameter has a type, and no type converts to all the others.
            Value::Null => return "NULL".into(),
            Value::Decimal(_, 38) => (as_text(value.clone(), 0), format!("CAST({name} AS decimal(38,38))")),
            _ => (encoder(value.data_type())(value.clone(), 7), name.clone()),
        };
        let declared = match &cell {
            ColumnData::Numeric(Some(number)) => format!("numeric({},{})", number.precision(), number.scale()),
            ColumnData::String(Some(text)) if text.len() <= 4000 => "nvarchar(4000)".into(),
            ColumnData::Binary(Some(bytes)) if bytes.len() <= 8000 => "varbinary(8000)".into(),
            _ => value.data_type().to_string(),
        };
        self.declarations.push(format!("{name} {declared}"));
        self.values.push(cell);
        spelling
    }

    /// Without parameters it is a plain batch, whose temporary tables and settings last.
    pub async fn send<'c>(&'c self, client: &'c mut Client) -> tiberius::Result<QueryStream<'c>> {
        if self.values.is_empty() { client.simple_query(&*self.sql).await } else { self.call(client).await }
    }

    /// Through `sp_executesql`, whose temporary tables and settings end with it.
    pub async fn call<'c>(&'c self, client: &'c mut Client) -> tiberius::Result<QueryStream<'c>> {
        client.query(&*self.sql, &self.arguments()).await
    }

    fn arguments(&self) -> Vec<&dyn ToSql> {
        self.values.iter().map(|value| value as &dyn ToSql).collect()
    }

    /// Runs it, and returns the number of rows that it changed.
    pub fn execute(mut self, wire: &mut Wire) -> Result<u64> {
        match counting(&self.sql) {
            Counting::Nothing => wire.run(&self, drop).map(|()| 0),
            Counting::Last => {
                self.sql.to_mut().push_str("\n;SELECT ROWCOUNT_BIG()");
                Ok(wire.number(&self)?.map_or(0, i64::unsigned_abs))
            }
            Counting::Each(selects) => {
                let result = wire.request(|waiter, client| waiter.wait(client.execute(&*self.sql, &self.arguments())))?;
                let counts = result.rows_affected();
                // The call itself may add a last count.
                let are_aligned = (selects.len()..=selects.len() + 1).contains(&counts.len());
                let selected = counts.iter().zip(selects).filter(|(_, is_select)| are_aligned && *is_select);
                Ok(counts.iter().sum::<u64>() - selected.map(|(count, _)| count).sum::<u64>())
            }
        }
    }
}

/// Gives a type to each NULL from which a function would have to take its own.
fn type_lone_nulls(sql: &str) -> String {
    let code: Vec<Token> = scan::code(sql, Engine::SqlServer).collect();
    let mut typed = sql.to_string();
    for (at, call) in code.windows(3).enumerate().rev().filter(|(_, call)| call[1].is("(") && call[2].is("null")) {
        let only_nulls = code[at + 2..].iter().find(|token| !token.is("null") && !token.is(",")).is_some_and(|end| end.is(")"));
        if call[0].is("nullif") || (only_nulls && is_any(&call[0], &["coalesce", "min", "max", "count"])) {
            typed.replace_range(call[2].start..call[2].start + 4, "CAST(NULL AS nvarchar(4000))");
        }
    }
    typed
}

/// tiberius reports the server's counts only for `sp_executesql`, and they include rows that were selected or that a trigger
/// changed, and none at all under NOCOUNT.
#[derive(Debug, PartialEq, Eq)]
enum Counting {
    Nothing,
    /// Ask for the last statement's count.
    Last,
    /// Add up the server's counts, as the batch is several changes and leaves nothing behind in the session.
    /// It says of each statement whether that only selects.
    Each(Vec<bool>),
}

fn is_any(token: &Token, words: &[&str]) -> bool {
    words.iter().any(|word| token.is(word))
}

fn counting(sql: &str) -> Counting {
    let outer: Vec<Token> = scan::top_level(sql, Engine::SqlServer).collect();
    let count = |tokens: &[Token], words: &[&str]| tokens.iter().filter(|token| is_any(token, words)).count();
    // Whatever follows a module's definition would become part of it.
    if count(&outer, &["proc", "procedure", "trigger", "function"]) > 0 {
        return Counting::Nothing;
    }
    let is_change = |statement: &[Token]| {
        let opens = is_any(&statement[0], &CHANGES) || is_any(&statement[0], &["with", "if", "else"]);
        opens && count(statement, &CHANGES) > 0 && count(statement, &["create", "alter", "grant", "deny", "revoke"]) == 0
    };
    let statements: Vec<&[Token]> = outer.split(|token| token.is(";")).filter(|statement| !statement.is_empty()).collect();
    let several = count(&outer, &CHANGES) > 1 && (statements.len() > 1 || count(&outer, &["merge"]) == 0);
    let follows_change = |pair: &[Token]| pair[1].is("into") && is_any(&pair[0], &CHANGES);
    let lasts = count(&outer, &["create", "use", "tran", "transaction", "commit", "rollback", "exec", "execute", "cursor"]) > 0
        || count(&outer, &["set"]) > count(&outer, &["update"])
        || count(&outer, &["into"]) > outer.windows(2).filter(|pair| follows_change(pair)).count();
    match statements.last() {
        Some(last) if (several || (count(&outer, &CHANGES) > 0 && last[0].is("select"))) && !lasts => {
            Counting::Each(statements.iter().map(|statement| count(statement, &CHANGES) == 0).collect())
        }
        Some(last) if is_change(last) => Counting::Last,
        _ => Counting::Nothing,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counting_never_changes_what_a_batch_does() {
        for (sql, expected) in [
            ("UPDATE t SET a = 1 -- all", Counting::Last),
            ("MERGE t USING s ON 1 = 1 WHEN MATCHED THEN DELETE;", Counting::Last),
            ("INSERT INTO t VALUES (1); UPDATE t SET a = 2; SELECT 1", Counting::Each(vec![false, false, true])),
            ("CREATE TABLE #t (a int); INSERT #t VALUES (1); INSERT #t VALUES (2)", Counting::Last),
            ("SET IDENTITY_INSERT t ON; DELETE t; DELETE s", Counting::Last),
            ("DELETE t; DELETE s; SELECT a INTO #t FROM u", Counting::Nothing),
            ("CREATE PROCEDURE p AS SET NOCOUNT ON; DELETE t", Counting::Nothing),
        ] {
            assert_eq!(counting(sql), expected, "{sql}");
        }
    }

    #[test]
    fn a_null_is_typed_only_where_the_server_needs_that() {
        let statement = Statement::bind("SELECT COALESCE(@a, @a), COALESCE(@a, b), @a", &[("a", Value::Null)]).unwrap();
        assert_eq!(statement.sql, "SELECT COALESCE(CAST(NULL AS nvarchar(4000)), NULL), COALESCE(NULL, b), NULL");
    }
}
