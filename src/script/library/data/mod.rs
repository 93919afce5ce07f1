//! `System.Data` and its providers. Nothing here connects: every query goes to the host.

mod column;
mod command;
mod connection;
mod enums;
mod evaluate;
mod filter;
mod keywords;
mod reader;
mod row;
mod set;
mod table;
mod view;

use std::rc::Rc;

pub use enums::{DB_TYPE, SQL_DB_TYPE};
pub use keywords::builder_properties;
pub use table::{contents, copy_to_table};

use super::{class_of, plain_text};
use crate::script::class::Kind;
use crate::script::{Call, Class, Outcome, Rows, Runtime, Stop, Value};

pub static CLASSES: &[&Class] = &[
    &table::TABLE,
    &row::ROW,
    &column::COLUMN,
    &view::VIEW,
    &view::ROW_VIEW,
    &set::DATA_SET,
    &connection::CONNECTION,
    &command::COMMAND,
    &command::PARAMETER,
    &reader::READER,
    &reader::ADAPTER,
    &keywords::BUILDER,
    &DB_TYPE,
    &SQL_DB_TYPE,
    &enums::OLE_DB_TYPE,
    &enums::ODBC_TYPE,
    &enums::COMMAND_TYPE,
    &enums::COMMAND_BEHAVIOR,
    &enums::CONNECTION_STATE,
    &enums::PARAMETER_DIRECTION,
    &enums::DATA_ROW_STATE,
    &enums::DATA_VIEW_ROW_STATE,
    &column::COLUMNS,
    &command::PARAMETERS,
    &set::TABLES,
    &row::ROWS,
];

/// A query's result as a `DataTable`.
pub fn table(rows: Rc<Rows>) -> Value {
    Value::Object(table::Table::of(&rows))
}

/// Which family of classes an object is of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Provider {
    Sql,
    OleDb,
    Odbc,
    Db,
}

impl Provider {
    fn of(class: &str) -> Self {
        let name = class.rsplit('.').next().unwrap_or(class).to_ascii_lowercase();
        let known = [("sql", Self::Sql), ("oledb", Self::OleDb), ("odbc", Self::Odbc)];
        known.into_iter().find(|(prefix, _)| name.starts_with(prefix)).map_or(Self::Db, |(_, provider)| provider)
    }
}

/// The text that is an argument, with empty text for null or none.
fn text_or_empty(call: &Call, position: usize) -> Outcome<Rc<str>> {
    Ok(if position < call.arguments.len() { call.text_or_null(position)? } else { None }.unwrap_or_default())
}

fn same_name(left: &str, right: &str) -> bool {
    left.chars().map(super::culture::upper).eq(right.chars().map(super::culture::upper))
}

/// The position of the name that is written just so, or else of the first that differs only in case.
fn position_of<T>(items: &[T], name: &str, name_of: impl Fn(&T) -> Rc<str>) -> Option<usize> {
    let exact = items.iter().position(|item| &*name_of(item) == name);
    exact.or_else(|| items.iter().position(|item| same_name(&name_of(item), name)))
}

/// `stem` with the lowest number from 1 that is not taken.
fn numbered(stem: &str, is_taken: impl Fn(&str) -> bool) -> Rc<str> {
    (1..).map(|number| format!("{stem}{number}")).find(|name| !is_taken(name)).unwrap_or_default().into()
}

fn no_such_index(message: String) -> Stop {
    Stop::exception("IndexOutOfRangeException", message)
}

/// Calls a static method of the library's.
fn call_static(runtime: &mut dyn Runtime, class: &str, name: &str, argument: Value) -> Outcome<Value> {
    let members = super::CLASSES.iter().copied().flatten().filter(|known| known.name == class).flat_map(|known| known.members);
    let member = { members }.find(|member| member.kind == Kind::StaticMethod && member.name == name);
    let member = member.ok_or_else(|| Stop::unsupported(format!("`{class}.{name}`")))?;
    (member.run)(&mut Call { runtime, name, this: Value::Null, arguments: &mut [argument], types: &[] })
}

/// Converts a value as a column or a parameter of that .NET type does.
fn convert(runtime: &mut dyn Runtime, value: Value, kind: &str) -> Outcome<Value> {
    match (&value, kind) {
        (Value::Null | Value::DbNull, _) => Ok(Value::DbNull),
        (_, "Object") | (Value::List(_), "Byte[]") => Ok(value),
        _ if class_of(&value).is(kind) => Ok(value),
        (_, "String") => runtime.text(&value).map(Value::Text),
        (_, "Guid" | "TimeSpan") => call_static(runtime, kind, "Parse", plain_text(&value).as_ref().into()),
        _ => call_static(runtime, "Convert", &format!("To{kind}"), value),
    }
}

/// The name of the type that a `typeof` gave.
fn type_name(runtime: &mut dyn Runtime, kind: &Value) -> Outcome<Rc<str>> {
    runtime.get(kind, "Name").and_then(|name| runtime.text(&name))
}

/// A member with nothing to do, since nothing is held open.
fn nothing(call: &mut Call) -> Outcome<Value> {
    super::collections::action(call, || ())
}

/// Sets a property from the only argument.
fn store<T>(cell: &std::cell::RefCell<T>, value: T) -> Outcome<Value> {
    cell.replace(value);
    Ok(Value::Null)
}

fn read_text(cell: &std::cell::RefCell<Rc<str>>) -> Outcome<Value> {
    Ok(Value::Text(cell.borrow().clone()))
}
