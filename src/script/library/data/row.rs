//! `DataRow`, and a table's collection of them.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::column::Column;
use super::enums::DATA_ROW_STATE;
use super::table::Table;
use super::{no_such_index, nothing};
use crate::script::class::{get, method, set};
use crate::script::library::collections::{
    Flow, action, bad_argument, copy_to, count, each_at, exactly, found_at, invalid, reserve, shift,
};
use crate::script::library::linq::collect;
use crate::script::tree::CastKind;
use crate::script::{Call, Class, Object, Outcome, Runtime, Stop, Value, Visit};

/// Numbered as `DataRowState` is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Detached = 1,
    Unchanged = 2,
    Added = 4,
    Deleted = 8,
    Modified = 16,
}

pub struct Row {
    pub table: Rc<Table>,
    pub state: Cell<State>,
    /// By the columns' slots. Those past the end are NULL.
    cells: RefCell<Vec<Value>>,
}

impl Object for Row {
    fn class(&self) -> &'static Class {
        &ROW
    }
}

impl Row {
    pub fn new(table: &Rc<Table>, state: State, cells: Vec<Value>) -> Rc<Self> {
        Rc::new(Self { table: table.clone(), state: state.into(), cells: cells.into() })
    }

    /// A row of default values that is not in its table yet.
    pub fn detached(runtime: &mut dyn Runtime, table: &Rc<Table>) -> Outcome<Rc<Self>> {
        reserve(runtime, table.slots.get() + 2)?;
        let row = Self::new(table, State::Detached, Vec::new());
        table.columns.borrow().iter().for_each(|column| row.put(column, column.default.borrow().clone()));
        Ok(row)
    }

    pub fn value(&self, column: &Column) -> Value {
        self.cells.borrow().get(column.slot()).cloned().unwrap_or(Value::DbNull)
    }

    pub fn put(&self, column: &Column, value: Value) {
        let mut cells = self.cells.borrow_mut();
        if cells.len() <= column.slot() {
            cells.resize(column.slot() + 1, Value::DbNull);
        }
        cells[column.slot()] = value;
    }

    fn check_readable(&self) -> Outcome<()> {
        if self.state.get() == State::Deleted {
            let message = "Deleted row information cannot be accessed through the row.";
            return Err(Stop::exception("DeletedRowInaccessibleException", message));
        }
        Ok(())
    }

    pub fn assign(&self, runtime: &mut dyn Runtime, column: &Column, value: Value) -> Outcome<Value> {
        self.check_readable()?;
        let value = column.accept(runtime, value)?;
        if self.state.get() != State::Detached {
            check_null(column, &value)?;
            self.table.touch();
        }
        self.put(column, value);
        self.state.update(|state| if state == State::Unchanged { State::Modified } else { state });
        Ok(Value::Null)
    }

    /// Null leaves a value as it is.
    fn assign_all(&self, runtime: &mut dyn Runtime, values: Vec<Value>) -> Outcome<()> {
        let columns = self.table.columns.borrow().clone();
        if values.len() > columns.len() {
            return Err(bad_argument("Input array is longer than the number of columns in this table."));
        }
        let mut given = columns.iter().zip(values).filter(|(_, value)| !matches!(value, Value::Null));
        given.try_for_each(|(column, value)| self.assign(runtime, column, value).map(drop))
    }

    /// Puts a detached row into its table, at the end or before a position.
    pub fn attach(self: &Rc<Self>, state: State, position: usize) -> Outcome<()> {
        self.table.columns.borrow().iter().try_for_each(|column| check_null(column, &self.value(column)))?;
        self.state.set(state);
        let mut rows = self.table.change_rows();
        let position = position.min(rows.len());
        rows.insert(position, self.clone());
        Ok(())
    }

    fn position(self: &Rc<Self>, runtime: &mut dyn Runtime) -> Outcome<Option<usize>> {
        let position = self.table.rows.borrow().iter().position(|known| Rc::ptr_eq(known, self));
        shift(runtime, self.table.rows.borrow().len()).map(|()| position)
    }

    fn detach(self: &Rc<Self>, runtime: &mut dyn Runtime) -> Outcome<Value> {
        let position = self.position(runtime)?.ok_or_else(not_here)?;
        self.table.change_rows().remove(position);
        self.state.set(State::Detached);
        Ok(Value::Null)
    }
}

fn not_here() -> Stop {
    no_such_index("The given DataRow is not in the current DataRowCollection.".into())
}

fn check_null(column: &Column, value: &Value) -> Outcome<()> {
    if matches!(value, Value::DbNull) && !column.allows_null.get() {
        return Err(Stop::exception("NoNullAllowedException", format!("Column '{}' does not allow nulls.", column.name())));
    }
    Ok(())
}

pub fn get_item(call: &mut Call) -> Outcome<Value> {
    let ([_], row) = (exactly(call)?, call.this::<Row>()?);
    row.check_readable()?;
    Ok(row.value(&*row.table.column_for(call, 0)?))
}

pub fn set_item(call: &mut Call) -> Outcome<Value> {
    let ([_, value], row) = (exactly(call)?, call.this::<Row>()?);
    let column = row.table.column_for(call, 0)?;
    row.assign(call.runtime, &column, value)
}

pub fn delete(call: &mut Call) -> Outcome<Value> {
    let ([], row) = (exactly(call)?, call.this::<Row>()?);
    row.table.touch();
    match row.state.get() {
        State::Added => return row.detach(call.runtime),
        State::Detached => {}
        _ => row.state.set(State::Deleted),
    }
    Ok(Value::Null)
}

/// Unboxes a value as the call's type argument.
pub fn field(call: &mut Call, value: Value) -> Outcome<Value> {
    let [kind] = call.types else { return Err(call.no_overload()) };
    match value {
        Value::DbNull if matches!(call.runtime.default_of(kind)?, Value::Null) => Ok(Value::Null),
        Value::DbNull => {
            let message = format!("Cannot cast DBNull.Value to type 'System.{}'. Please use a nullable type.", kind.name);
            Err(Stop::exception("InvalidCastException", message))
        }
        value => call.runtime.cast(value, kind, CastKind::Exact),
    }
}

pub static ROW: Class = Class {
    name: "DataRow",
    also: &[],
    base: None,
    members: &[
        get("Item", get_item),
        set("Item", set_item),
        method("SetField", set_item),
        method("Field", |call| get_item(call).and_then(|value| field(call, value))),
        method("IsNull", |call| Ok(matches!(get_item(call)?, Value::DbNull).into())),
        get("Table", |call| Ok(Value::Object(call.this::<Row>()?.table.clone()))),
        get("RowState", |call| Ok(DATA_ROW_STATE.constant(call.this::<Row>()?.state.get() as i64))),
        get("ItemArray", |call| {
            let row = call.this::<Row>()?;
            row.check_readable().and_then(|()| reserve(call.runtime, row.table.slots.get()))?;
            Ok(Value::array(row.table.columns.borrow().iter().map(|column| row.value(column)).collect()))
        }),
        set("ItemArray", |call| {
            let ([values], row) = (exactly(call)?, call.this::<Row>()?);
            collect(call.runtime, &values).and_then(|values| row.assign_all(call.runtime, values)).map(|()| Value::Null)
        }),
        method("Delete", delete),
        method("BeginEdit", nothing),
        method("EndEdit", nothing),
        method("ToString", |_| Ok("System.Data.DataRow".into())),
    ],
};

pub struct RowCollection(pub Rc<Table>);

impl Object for RowCollection {
    fn class(&self) -> &'static Class {
        &ROWS
    }

    fn each(self: Rc<Self>, runtime: &mut dyn Runtime, visit: &mut Visit) -> Option<Flow> {
        let length = self.0.rows.borrow().len();
        Some(each_at(runtime, visit, |position| match &*self.0.rows.borrow() {
            rows if rows.len() == length => Ok(rows.get(position).map(|row| Value::Object(row.clone()))),
            _ => Err(invalid("Collection was modified; enumeration operation might not execute.")),
        }))
    }
}

fn owner(call: &Call) -> Outcome<Rc<Table>> {
    Ok(call.this::<RowCollection>()?.0.clone())
}

/// The row at the position that is the only argument.
pub fn row_at(call: &Call, rows: &[Rc<Row>]) -> Outcome<Rc<Row>> {
    let number = call.at_most(1)?.integer(0)?;
    let row = usize::try_from(number).ok().and_then(|position| rows.get(position));
    row.cloned().ok_or_else(|| no_such_index(format!("There is no row at position {number}.")))
}

/// The first argument, if it is a row of this table.
fn own_row(call: &Call) -> Outcome<Option<Rc<Row>>> {
    let (table, row) = (owner(call)?, call.argument(0)?.downcast::<Row>().ok_or_else(|| call.no_overload())?);
    Ok(Rc::ptr_eq(&table, &row.table).then_some(row))
}

fn insert(call: &Call, position: usize) -> Outcome<Value> {
    let row = own_row(call)?.ok_or_else(|| bad_argument("This row already belongs to another table."))?;
    if row.state.get() != State::Detached {
        return Err(bad_argument("This row already belongs to this table."));
    }
    row.attach(State::Added, position).map(|()| Value::Null)
}

pub static ROWS: Class = Class {
    name: "DataRowCollection",
    also: &["ICollection", "IEnumerable"],
    base: None,
    members: &[
        get("Count", |call| Ok(count(owner(call)?.rows.borrow().len()))),
        get("Item", |call| Ok(Value::Object(row_at(call, &owner(call)?.rows.borrow())?))),
        method("Add", |call| {
            if matches!(&*call.arguments, [row] if row.downcast::<Row>().is_some()) {
                return insert(call, usize::MAX);
            }
            let (table, values) = (owner(call)?, call.rest(0));
            let row = Row::detached(call.runtime, &table)?;
            row.assign_all(call.runtime, values)?;
            row.attach(State::Added, usize::MAX).map(|()| Value::Object(row))
        }),
        method("InsertAt", |call| {
            let length = owner(call)?.rows.borrow().len();
            shift(call.runtime, length).and_then(|()| insert(call, call.at_most(2)?.size(1)?))
        }),
        method("Remove", |call| own_row(call)?.ok_or_else(not_here)?.detach(call.runtime)),
        method("RemoveAt", |call| {
            let row = row_at(call, &owner(call)?.rows.borrow())?;
            row.detach(call.runtime)
        }),
        method("IndexOf", |call| own_row(call)?.map_or(Ok(None), |row| row.position(call.runtime)).map(found_at)),
        method("Clear", |call| owner(call).and_then(|table| action(call, || table.clear()))),
        method("CopyTo", copy_to),
        // It would otherwise be taken for LINQ's.
        method("Contains", |_| Err(Stop::unsupported("`DataRowCollection.Contains`"))),
    ],
};
