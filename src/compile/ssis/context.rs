//! What the import of a data flow needs from the package around it.

use crate::compile::syntax::Node;
use crate::diagnostic::Span;
use crate::types::{DataType, Field};

/// What a component reads or writes, as its setting has it.
pub enum External<'a> {
    Table(&'a str),
    Query(&'a str),
}

/// A refusal is a `build::unsupported` node in the component's place; the import reports each one that it finds in the tree.
/// The data flow's own settings and property expressions are the package's business.
pub trait Context {
    /// The metadata's name for a connection, from a `connectionManagerRefId`, a DTSID (perhaps with `:external`) or a name.
    /// One that no file defines becomes a `${NAME}` connection of the element `kind`, such as `OleDbConnection`.
    /// `None` if the reference is blank or stale.
    fn connection(&mut self, reference: &str, kind: &'static str) -> Option<String>;

    /// The `FlatFileFormat` of a connection that `connection` has named.
    fn file_format(&self, connection: &str) -> Option<&Node>;

    /// What a `VariableName` setting calls a variable or a parameter, from its DTSID, `User::Name` or `Name`.
    /// `None` for an id that nothing in scope has.
    fn variable(&self, reference: &str) -> Option<String>;

    /// The number of the data flow's locale.
    fn locale(&self) -> &str;

    /// The type of a variable or a parameter, by its name in an expression.
    fn variable_type(&self, name: &str) -> Option<DataType>;

    fn warn(&mut self, span: Span, message: String);

    /// Records columns as SSIS last saw them, for the lock.
    fn external_columns(&mut self, connection: &str, of: External, columns: Vec<Field>);
}
