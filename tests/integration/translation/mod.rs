//! Translated T-SQL gives, on SQLite and PostgreSQL, the results that SQL Server documents.

mod refusals;
mod statements;
mod values;

use bimlc::connectors::{Session, UserSql};
use bimlc::diagnostic::Result;
use bimlc::plan::{Connection, Engine};
use bimlc::sql::scan::Parameters;

use crate::support::on;

const TARGETS: [Engine; 2] = [Engine::Sqlite, Engine::Postgres];

/// A session that is spoken to in T-SQL.
struct Target {
    session: Box<dyn Session>,
    connection: Connection,
}

fn on_both(test: impl Fn(&mut Target)) {
    for engine in TARGETS {
        on(engine, |database| {
            let connection = Connection { tsql: Some("DW".into()), ..Connection::new(engine, None) };
            let mut target = Target { session: database.connect(), connection };
            target.run("CREATE SCHEMA dbo\nGO\nCREATE SCHEMA stg");
            test(&mut target);
        });
    }
}

impl Target {
    fn sql(&self, tsql: &str) -> Result<UserSql> {
        UserSql::new(tsql, &self.connection)
    }

    #[track_caller]
    fn run(&mut self, tsql: &str) -> u64 {
        self.sql(tsql).and_then(|sql| sql.execute(&mut *self.session, &[])).unwrap_or_else(|error| panic!("{error}\n{tsql}"))
    }

    /// The error of SQL that translates.
    #[track_caller]
    fn failure(&mut self, tsql: &str) -> String {
        self.sql(tsql).unwrap().execute(&mut *self.session, &[]).expect_err(tsql).message
    }

    /// Rows in their order, with `;` between them and `|` between values.
    fn try_rows(&mut self, tsql: &str, parameters: &Parameters) -> Result<String> {
        let mut rows = Vec::new();
        self.sql(tsql)?.read(&mut *self.session, parameters, &mut |_, batch| {
            assert!(batch.faults.is_empty(), "{tsql}: {:?}", batch.faults);
            rows.extend((0..batch.rows).map(|row| batch.row(row).iter().map(ToString::to_string).collect::<Vec<_>>().join("|")));
            Ok(())
        })?;
        Ok(rows.join(";"))
    }

    #[track_caller]
    fn expect(&mut self, cases: &[(&str, &str)]) {
        let wrong = cases.iter().filter_map(|(tsql, expected)| {
            let found = self.try_rows(tsql, &[]).unwrap_or_else(|error| error.message);
            (found != *expected).then(|| format!("{tsql}\n  expected {expected}\n     found {found}\n"))
        });
        let wrong: String = wrong.collect();
        assert!(wrong.is_empty(), "\n{wrong}");
    }
}
