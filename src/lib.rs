//! bimlc compiles metadata about sources and staging tables to DDL, load SQL and a plan, and runs the plan.

pub mod connectors;
pub mod diagnostic;
pub mod plan;
pub mod sql;
pub mod types;
