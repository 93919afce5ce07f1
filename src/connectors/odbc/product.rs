//! What ODBC leaves to each database: session settings, isolation, the default schema and the clock.

use std::time::Duration;

use super::ffi;
use super::handles::Connection;
use super::read::text_rows;
use crate::diagnostic::secret::Secret;
use crate::diagnostic::{Context, Error, Result};
use crate::plan::Isolation;
use crate::types::{Value, time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    Oracle,
    MySql,
    Db2,
    Postgres,
    Other,
}

/// For PostgreSQL's driver: stream through a cursor, invent no sizes, and leave booleans and line ends alone.
const PSQLODBC_SETTINGS: &str =
    "UseDeclareFetch=1;Fetch=10000;UnknownSizes=0;MaxVarcharSize=0;NumericAs=-1;BoolsAsChar=0;LFConversion=0";

const ORACLE_SETTINGS: &str =
    "ALTER SESSION SET NLS_NUMERIC_CHARACTERS = '.,' NLS_TIMESTAMP_TZ_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF9TZH:TZM'";

/// An open connection, set up for reading.
pub struct Source {
    pub connection: Connection,
    pub product: Product,
    /// What encloses a name. Empty if the database has nothing for that.
    pub quote: String,
    /// Where a table without a schema is found, if that is known. For MySQL it is the current database.
    pub default_schema: Option<String>,
    /// Whether text is fetched as UTF-8. MariaDB's driver ends UTF-16 at the first NUL character.
    pub gives_utf8: bool,
}

impl Source {
    pub fn open(string: &Secret, timeout: Option<Duration>, isolation: Isolation) -> Result<Self> {
        let mut connection = Connection::open(string, timeout)?;
        let driver = connection.info(ffi::INFO_DRIVER_NAME)?.to_lowercase();
        if driver.starts_with("psqlodbca") {
            return Err(Error::failed("the driver `PostgreSQL ANSI` cannot carry every character; use `PostgreSQL Unicode`"));
        }
        // Only a connection tells which driver a DSN has, and only the string takes these settings.
        if driver.starts_with("psqlodbc") || driver.starts_with("podbc") {
            drop(connection);
            let string = Secret::new(format!("{};{PSQLODBC_SETTINGS}", string.expose().trim_end_matches(';')));
            connection = Connection::open(&string, timeout)?;
        }
        let product = match connection.info(ffi::INFO_DBMS_NAME)?.to_lowercase() {
            name if name.starts_with("oracle") => Product::Oracle,
            name if name.starts_with("mysql") || name.starts_with("mariadb") => Product::MySql,
            name if name.starts_with("db2") => Product::Db2,
            name if name.starts_with("postgres") => Product::Postgres,
            _ => Product::Other,
        };
        isolate(&connection, product, isolation)?;
        let (settings, schema) = match product {
            Product::Oracle => (Some(ORACLE_SETTINGS), Some("SELECT SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') FROM DUAL")),
            Product::MySql => (None, Some("SELECT DATABASE()")),
            Product::Db2 => (None, Some("SELECT RTRIM(CURRENT SCHEMA) FROM SYSIBM.SYSDUMMY1")),
            // The driver drops the offset of a timestamptz, and old zones have offsets with seconds.
            Product::Postgres => (Some("SET TIME ZONE 'UTC'"), Some("SELECT current_schema()")),
            Product::Other => (None, None),
        };
        let quote = connection.info(ffi::INFO_IDENTIFIER_QUOTE_CHAR)?.trim().into();
        let mut source = Self { connection, product, quote, default_schema: None, gives_utf8: driver.contains("maodbc") };
        settings.map(|sql| source.value(sql)).transpose()?;
        source.default_schema = schema.map(|sql| source.value(sql)).transpose()?.flatten();
        if source.gives_utf8 && source.value("SELECT @@character_set_results")?.as_deref() != Some("utf8mb4") {
            return Err(Error::failed("the connection's character set cannot carry every character; set `Charset=utf8mb4`"));
        }
        Ok(source)
    }

    fn value(&self, sql: &str) -> Result<Option<String>> {
        let statement = self.connection.statement()?;
        statement.execute(sql)?;
        Ok(text_rows(statement)?.concat().pop().flatten())
    }

    /// The earlier of local time and UTC, as a column may hold either. A clock that errs on the early side loses no row.
    pub fn clock(&self) -> Result<Option<String>> {
        let sql = match self.product {
            Product::Oracle => Some(
                "SELECT TO_CHAR(LEAST(SYSDATE, CAST(SYS_EXTRACT_UTC(SYSTIMESTAMP) AS DATE)), 'YYYY-MM-DD HH24:MI:SS') FROM DUAL",
            ),
            Product::MySql => Some("SELECT CAST(LEAST(NOW(6), UTC_TIMESTAMP(6)) AS CHAR)"),
            Product::Db2 => Some(
                "SELECT VARCHAR_FORMAT(LEAST(CURRENT TIMESTAMP, CURRENT TIMESTAMP - CURRENT TIMEZONE), 'YYYY-MM-DD HH24:MI:SS') \
                 FROM SYSIBM.SYSDUMMY1",
            ),
            Product::Postgres => {
                Some("SELECT LEAST(LOCALTIMESTAMP, now() AT TIME ZONE reset_val) FROM pg_settings WHERE name = 'TimeZone'")
            }
            Product::Other => None,
        };
        let own = || Value::DateTime(time::now_local().min(time::now_utc())).to_string();
        sql.map_or_else(|| Ok(Some(own())), |sql| self.value(sql).at("cannot read the source's clock"))
    }
}

fn isolate(connection: &Connection, product: Product, isolation: Isolation) -> Result<()> {
    let level = match (isolation, product) {
        (Isolation::ReadCommitted, _) | (Isolation::ReadUncommitted, Product::Oracle) => ffi::TXN_READ_COMMITTED,
        (Isolation::ReadUncommitted, _) => ffi::TXN_READ_UNCOMMITTED,
        (Isolation::Snapshot, Product::Oracle) => ffi::TXN_SERIALIZABLE,
        (Isolation::Snapshot, Product::MySql | Product::Postgres) => ffi::TXN_REPEATABLE_READ,
        (Isolation::Snapshot, _) => return Err(Error::failed("ODBC offers no `isolation: snapshot` for this database")),
    };
    match connection.set(ffi::ATTR_TXN_ISOLATION, level) {
        // A driver for files has no transactions, and so nothing uncommitted to show.
        Err(_) if product == Product::Other && isolation == Isolation::ReadCommitted => Ok(()),
        result => result.at("cannot set `isolation`"),
    }
}
