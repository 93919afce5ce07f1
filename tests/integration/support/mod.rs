//! Throwaway databases. SQLite is always there; `BIMLC_TEST_POSTGRES` and `BIMLC_TEST_SQLSERVER` name servers, as URLs without a database.

mod columns;
mod database;
mod generated;
mod project;

pub use columns::*;
pub use database::*;
pub use generated::*;
pub use project::*;

/// The same cases on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
