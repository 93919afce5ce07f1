//! Moves batches from where they are read to where they are written.

pub mod blocking;
mod components;
mod conform;
mod engine;
mod faults;
mod feed;
mod host;
mod pipe;
mod spool;
pub mod unpivot;
mod writers;

pub use components::Reference;
pub use components::argument;
pub use conform::{fit_target, require, select_by_name};
pub use engine::run;
pub use host::{Host, Totals};
pub use pipe::{Sink, pipe};
pub use spool::Spool;
