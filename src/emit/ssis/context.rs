//! What the writer of a data flow asks of the package around it.

use crate::diagnostic::Code;
use crate::plan::{Engine, Relation, Resource, Text};
use crate::types::{Column, DataType, Field};

/// Why something cannot be exported.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub code: Code,
    pub message: String,
}

pub type Result<T> = std::result::Result<T, Refusal>;

impl Refusal {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(Code::Unsupported, message)
    }

    /// Says which task or component it is about.
    pub fn at(self, name: &str) -> Self {
        Self { message: format!("`{name}`: {}", self.message), ..self }
    }
}

impl From<char> for Refusal {
    fn from(character: char) -> Self {
        Self::unsupported(format!("XML cannot hold the character U+{:04X}", character as u32))
    }
}

/// How a package refers to a connection manager.
#[derive(Clone, Debug)]
pub struct Link {
    /// For `connectionManagerRefId`.
    pub ref_id: String,
    /// For `connectionManagerID`.
    pub manager_id: String,
    pub dtsid: String,
    /// `None` unless it is a database. `Odbc` has an ODBC manager, and the others an OLE DB one.
    pub engine: Option<Engine>,
}

#[derive(Clone, Debug)]
pub struct KnownVariable {
    /// With its namespace.
    pub name: String,
    pub dtsid: String,
    /// `None` is `Object`.
    pub data_type: Option<DataType>,
}

pub trait Context {
    /// The `refId` of the data-flow task.
    fn ref_id(&self) -> &str;

    /// The package gets a manager for each connection that is asked for.
    fn connection(&mut self, name: &str) -> Result<Link>;

    fn resource(&self, name: &str) -> Option<&Resource>;

    /// The nearest variable or parameter of this name, which may lack its namespace. Those of `System` are known too.
    fn variable(&self, name: &str) -> Option<KnownVariable>;

    /// A text as it is before the package runs.
    fn first_value(&self, text: &Text) -> Result<String>;

    /// The columns of a table, a query or a sheet: from what the project declares, or else through the lock.
    fn columns(&mut self, connection: &str, of: &Relation) -> Result<Vec<Field>>;

    /// The same for a table that is written, with what its database fills by itself.
    fn table(&mut self, connection: &str, name: &Text) -> Result<Vec<Column>>;

    /// Notes something that SSIS does otherwise. The same words are shown once.
    fn warn(&mut self, message: &str);
}

/// The name of a package, task or component, without the characters that SSIS forbids there.
pub fn object_name(name: &str) -> String {
    name.trim().replace(['/', '\\', ':', '[', ']', '.', '='], "_")
}
