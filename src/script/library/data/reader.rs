//! `SqlDataReader`, `SqlDataAdapter` and their twins.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::command::{Command, connection_argument};
use super::connection::Connection;
use super::set::DataSet;
use super::table::Table;
use super::{Provider, no_such_index, nothing, position_of, store, text_or_empty};
use crate::script::class::{get, method, new, set};
use crate::script::library::class_of;
use crate::script::library::collections::{Flow, action, count, each_at, exactly, invalid};
use crate::script::{Call, Class, Object, Outcome, Rows, Runtime, Stop, TypeObject, Value, Visit};

const SCHEMA_ONLY: i64 = 2;
const SINGLE_ROW: i64 = 8;
const CLOSE_CONNECTION: i64 = 32;

/// A value of a result, as scripts see it.
pub fn cell(value: &Value) -> Value {
    if matches!(value, Value::Null) { Value::DbNull } else { value.clone() }
}

#[derive(Clone)]
pub struct Reader {
    result: Rc<Rows>,
    /// How many of its rows are to be read.
    length: usize,
    reads: Cell<usize>,
    is_closed: Cell<bool>,
    /// The connection that closes with it.
    owned: Option<Rc<Connection>>,
}

impl Object for Reader {
    fn class(&self) -> &'static Class {
        &READER
    }

    /// Each record is a reader that stays on its row.
    fn each(self: Rc<Self>, runtime: &mut dyn Runtime, visit: &mut Visit) -> Option<Flow> {
        Some(each_at(runtime, visit, |_| Ok(self.read()?.then(|| Value::object((*self).clone())))))
    }
}

impl Reader {
    pub fn new(result: Rc<Rows>, behavior: i64, connection: Option<Rc<Connection>>) -> Self {
        let most = if behavior & SCHEMA_ONLY != 0 {
            0
        } else if behavior & SINGLE_ROW != 0 {
            1
        } else {
            usize::MAX
        };
        let owned = connection.filter(|_| behavior & CLOSE_CONNECTION != 0);
        Self { length: result.rows.len().min(most), result, reads: 0.into(), is_closed: false.into(), owned }
    }

    fn check_open(&self) -> Outcome<()> {
        if self.is_closed.get() { Err(invalid("Invalid attempt to call Read when reader is closed.")) } else { Ok(()) }
    }

    fn read(&self) -> Outcome<bool> {
        self.check_open().map(|()| self.reads.replace(self.reads.get() + 1) < self.length)
    }

    fn close(&self) {
        self.is_closed.set(true);
        self.owned.iter().for_each(|connection| connection.is_open.set(false));
    }

    /// Closes it, and returns the rows that were not read.
    pub fn finish(&self) -> Outcome<Rows> {
        self.check_open()?;
        self.close();
        let rows = self.result.rows.get(self.reads.get()..self.length).unwrap_or_default();
        Ok(Rows { columns: self.result.columns.clone(), rows: rows.to_vec() })
    }

    fn row(&self) -> Outcome<&[Value]> {
        self.check_open()?;
        let row = self.reads.get().checked_sub(1).and_then(|position| self.result.rows[..self.length].get(position));
        row.map(Vec::as_slice).ok_or_else(|| invalid("Invalid attempt to read when no data is present."))
    }
}

fn this(call: &Call) -> Outcome<Rc<Reader>> {
    call.this()
}

/// Of the column that the only argument names or numbers.
fn ordinal(call: &Call) -> Outcome<usize> {
    let columns = &this(call)?.result.columns;
    if let [Value::Text(name)] = exactly(call)? {
        let position = position_of(columns, &name, |column| column.0.clone());
        return position.ok_or_else(|| no_such_index(format!("The result has no column '{name}'.")));
    }
    let position = usize::try_from(call.integer(0)?).ok().filter(|position| *position < columns.len());
    position.ok_or_else(|| no_such_index("Index was outside the bounds of the array.".into()))
}

fn value(call: &mut Call) -> Outcome<Value> {
    Ok(this(call)?.row()?.get(ordinal(call)?).map_or(Value::DbNull, cell))
}

/// The same query may be answered by another database, whose numbers are of other widths, so any that holds the value will do.
fn typed(call: &mut Call, kind: &str) -> Outcome<Value> {
    match value(call)? {
        Value::DbNull => Err(Stop::exception(
            "SqlNullValueException",
            "Data is Null. This method or property cannot be called on Null values.",
        )),
        value if class_of(&value).is(kind) => Ok(value),
        value @ (Value::Int(_) | Value::Long(_) | Value::Integer(..)) if kind != "String" => {
            super::convert(call.runtime, value, kind)
        }
        value => {
            let message = format!("Unable to cast object of type 'System.{}' to type 'System.{kind}'.", class_of(&value).name);
            Err(Stop::exception("InvalidCastException", message))
        }
    }
}

fn close(call: &mut Call) -> Outcome<Value> {
    this(call).and_then(|this| action(call, || this.close()))
}

pub static READER: Class = Class {
    name: "SqlDataReader",
    also: &[
        "OleDbDataReader",
        "OdbcDataReader",
        "DbDataReader",
        "IDataReader",
        "IDataRecord",
        "DbDataRecord",
        "IDisposable",
        "IEnumerable",
    ],
    base: None,
    members: &[
        method("Read", |call| this(call.at_most(0)?)?.read().map(Value::Bool)),
        get("HasRows", |call| Ok((this(call)?.length > 0).into())),
        get("IsClosed", |call| Ok(this(call)?.is_closed.get().into())),
        get("FieldCount", |call| Ok(count(this(call)?.result.columns.len()))),
        get("Item", value),
        method("GetValue", value),
        method("IsDBNull", |call| Ok(matches!(value(call)?, Value::DbNull).into())),
        method("GetOrdinal", |call| ordinal(call).map(count)),
        method("GetName", |call| Ok(Value::Text(this(call)?.result.columns[ordinal(call)?].0.clone()))),
        method("GetFieldType", |call| Ok(TypeObject::named(this(call)?.result.columns[ordinal(call)?].1))),
        method("GetFieldValue", |call| value(call).and_then(|value| super::row::field(call, value))),
        method("GetString", |call| typed(call, "String")),
        method("GetBoolean", |call| typed(call, "Boolean")),
        method("GetByte", |call| typed(call, "Byte")),
        method("GetInt16", |call| typed(call, "Int16")),
        method("GetInt32", |call| typed(call, "Int32")),
        method("GetInt64", |call| typed(call, "Int64")),
        method("GetFloat", |call| typed(call, "Single")),
        method("GetDouble", |call| typed(call, "Double")),
        method("GetDecimal", |call| typed(call, "Decimal")),
        method("GetDateTime", |call| typed(call, "DateTime")),
        method("GetTimeSpan", |call| typed(call, "TimeSpan")),
        method("GetGuid", |call| typed(call, "Guid")),
        method("GetValues", |call| {
            let ([Value::List(array)], this) = (exactly(call)?, this(call)?) else { return Err(call.no_overload()) };
            let copied = array.items.borrow_mut().iter_mut().zip(this.row()?).map(|(slot, value)| *slot = cell(value)).count();
            Ok(count(copied))
        }),
        method("Close", close),
        method("Dispose", close),
    ],
};

struct Adapter(RefCell<Option<Rc<Command>>>);

impl Object for Adapter {
    fn class(&self) -> &'static Class {
        &ADAPTER
    }
}

fn command_argument(call: &Call) -> Outcome<Option<Rc<Command>>> {
    call.arguments.first().map(|given| given.downcast().ok_or_else(|| call.no_overload())).transpose()
}

fn fill(call: &mut Call) -> Outcome<Value> {
    // In a Script Task, the second argument may be the rows of an `Object` variable.
    if let [target, recordset] = &call.arguments.to_vec()[..]
        && let Some((table, rows)) = target.downcast::<Table>().zip(super::contents(recordset))
    {
        return table.load(call.runtime, &rows).map(|()| count(rows.rows.len()));
    }
    let (table, set, name) = match &call.arguments.to_vec()[..] {
        [target] => (target.downcast::<Table>(), target.downcast::<DataSet>(), "Table".into()),
        [target, Value::Text(name)] => (None, target.downcast(), name.clone()),
        _ => return Err(call.no_overload()),
    };
    let table = match (table, set) {
        (Some(table), _) => table,
        (_, Some(set)) => set.tables.find(&name).map_or_else(|| set.tables.add(call.runtime, Table::named(name)), Ok)?,
        _ => return Err(call.no_overload()),
    };
    let command = call.this::<Adapter>()?.0.borrow().clone();
    let command = command.ok_or_else(|| invalid("The SelectCommand property has not been initialized before calling 'Fill'."))?;
    let result = command.run(call.runtime, "Fill")?;
    table.load(call.runtime, &result).map(|()| count(result.rows.len()))
}

pub static ADAPTER: Class = Class {
    name: "SqlDataAdapter",
    also: &["OleDbDataAdapter", "OdbcDataAdapter", "DbDataAdapter", "IDbDataAdapter", "IDisposable"],
    base: None,
    members: &[
        new(|call| {
            let connection = match &call.arguments.to_vec()[..] {
                [] | [_] => return Ok(Value::object(Adapter(command_argument(call)?.into()))),
                [_, Value::Text(text)] => Some(Connection::new(Provider::of(call.name), text.clone())),
                _ => connection_argument(call.at_most(2)?, 1)?,
            };
            Ok(Value::object(Adapter(Some(Command::new(text_or_empty(call, 0)?, connection)).into())))
        }),
        get("SelectCommand", |call| Ok(call.this::<Adapter>()?.0.borrow().clone().map(|command| Value::Object(command)).into())),
        set("SelectCommand", |call| store(&call.this::<Adapter>()?.0, command_argument(call)?)),
        method("Fill", fill),
        method("Dispose", nothing),
    ],
};
