//! SQL as text: each database's dialect, and the reading of what users wrote. Nothing here connects.

mod dialect;
pub mod scan;

pub use dialect::{Dialect, Limits, dialect};
