//! One interpreter for C# and VB. It runs BimlScript for the compiler, and Script Tasks for the runner.

pub mod class;
pub mod library;
mod runtime;
mod stop;
pub mod tree;
mod value;

pub use class::{Call, Class};
pub use runtime::{Access, Host, Rows, Runtime, Template};
pub use stop::{Cause, Outcome, Stop};
pub use value::{Enumeration, List, Object, Value, Visit, Width};
