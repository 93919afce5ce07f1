//! The parts of bimlc that are fuzzed, compiled from its own source files.

#![allow(dead_code)]

#[path = "../../src/diagnostic/mod.rs"]
pub mod diagnostic;
#[path = "../../src/expression/mod.rs"]
pub mod expression;
#[path = "../../src/connectors/files/delimited/marks.rs"]
mod marks;
#[path = "../../src/compile/expand/biml/nuggets.rs"]
pub mod nuggets;
#[path = "../../src/connectors/files/delimited/rows.rs"]
pub mod rows;
#[path = "../../src/connectors/files/delimited/split.rs"]
pub mod split;
pub mod script;
pub mod types;
