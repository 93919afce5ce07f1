//! Throwaway databases. SQLite is always there; `BIMLC_TEST_POSTGRES` and `BIMLC_TEST_SQLSERVER` name servers, as URLs without a database.

mod database;

pub use database::*;
