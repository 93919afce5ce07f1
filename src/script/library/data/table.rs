//! `DataTable`. A table and its rows point at each other, so a table's memory is not given back before it is cleared.

use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::rc::Rc;

use super::column::{Column, Columns};
use super::evaluate::{Ties, select};
use super::reader::Reader;
use super::row::{Row, RowCollection, State};
use super::view::View;
use super::{convert, nothing, read_text, store, text_or_empty};
use crate::script::cells::{data_type, net_type};
use crate::script::class::{get, method, new, set};
use crate::script::library::arguments::whole;
use crate::script::library::collections::{action, exactly, invalid, reserve};
use crate::script::library::linq::collect;
use crate::script::{Call, Class, Object, Outcome, Rows, Runtime, Stop, Value};

#[derive(Default)]
pub struct Table {
    pub name: RefCell<Rc<str>>,
    pub columns: RefCell<Vec<Rc<Column>>>,
    pub rows: RefCell<Vec<Rc<Row>>>,
    /// How many columns it has ever had.
    pub slots: Cell<usize>,
    pub is_case_sensitive: Cell<bool>,
    /// Changes with any row, so that a view knows when to look again.
    pub version: Cell<u64>,
    default_view: OnceCell<Rc<View>>,
}

impl Object for Table {
    fn class(&self) -> &'static Class {
        &TABLE
    }
}

impl Table {
    pub fn named(name: Rc<str>) -> Rc<Self> {
        Rc::new(Self { name: name.into(), ..Self::default() })
    }

    pub fn of(result: &Rows) -> Rc<Self> {
        let table = Rc::<Self>::default();
        for (name, kind) in &result.columns {
            table.attach(Column::new(name.clone(), (*kind).into()));
        }
        let cells = |row: &Vec<Value>| row.iter().map(super::reader::cell).collect();
        table.rows.replace(result.rows.iter().map(|row| Row::new(&table, State::Unchanged, cells(row))).collect());
        table
    }

    pub fn touch(&self) {
        self.version.update(|version| version + 1);
    }

    pub fn change_rows(&self) -> RefMut<'_, Vec<Rc<Row>>> {
        self.touch();
        self.rows.borrow_mut()
    }

    pub fn clear(&self) {
        self.change_rows().drain(..).for_each(|row| row.state.set(State::Detached));
    }

    pub fn accept_changes(&self) {
        self.change_rows().retain(|row| {
            let stays = row.state.get() != State::Deleted;
            row.state.set(if stays { State::Unchanged } else { State::Detached });
            stays
        });
    }

    /// An empty table like this one, with copies of those columns.
    pub fn with_columns(&self, runtime: &mut dyn Runtime, columns: &[Rc<Column>]) -> Outcome<Rc<Self>> {
        reserve(runtime, 8 * columns.len())?;
        let table = Self::named(self.name.borrow().clone());
        table.is_case_sensitive.set(self.is_case_sensitive.get());
        columns.iter().for_each(|column| drop(table.attach(column.copy())));
        Ok(table)
    }

    fn emptied(&self, runtime: &mut dyn Runtime) -> Outcome<Rc<Self>> {
        self.with_columns(runtime, &self.columns.borrow())
    }

    /// Appends copies of rows of one table, matching columns by name.
    pub fn import(self: &Rc<Self>, runtime: &mut dyn Runtime, rows: &[Rc<Row>]) -> Outcome<()> {
        let Some(first) = rows.first() else { return Ok(()) };
        let columns = self.columns.borrow().clone();
        let pairs: Vec<_> = columns.iter().filter_map(|column| Some((column, first.table.column(&column.name())?))).collect();
        for source in rows.iter().filter(|row| row.state.get() != State::Detached) {
            let row = Row::detached(runtime, self)?;
            for (column, from) in &pairs {
                row.assign(runtime, column, source.value(from))?;
            }
            row.attach(source.state.get(), usize::MAX)?;
        }
        Ok(())
    }

    /// Appends another table's rows, and the columns that this one lacks.
    pub fn merge(self: &Rc<Self>, runtime: &mut dyn Runtime, other: &Self) -> Outcome<()> {
        let (columns, rows) = (other.columns.borrow().clone(), other.rows.borrow().clone());
        let missing: Vec<_> = columns.iter().filter(|column| self.column(&column.name()).is_none()).collect();
        reserve(runtime, 8 * columns.len())?;
        missing.into_iter().for_each(|column| drop(self.attach(column.copy())));
        self.import(runtime, &rows)
    }

    pub fn load(self: &Rc<Self>, runtime: &mut dyn Runtime, result: &Rows) -> Outcome<()> {
        let source = Self::of(result);
        let merged = self.merge(runtime, &source);
        source.clear();
        merged
    }
}

/// What a value holds, if it is a `DataTable`.
pub fn contents(value: &Value) -> Option<Rows> {
    let table = value.downcast::<Table>()?;
    let (columns, rows) = (table.columns.borrow(), table.rows.borrow());
    let rows = rows.iter().filter(|row| row.state.get() != State::Deleted);
    Some(Rows {
        columns: columns.iter().map(|column| (column.name(), net_type(data_type(&column.kind())))).collect(),
        rows: rows.map(|row| columns.iter().map(|column| row.value(column)).collect()).collect(),
    })
}

fn this(call: &Call) -> Outcome<Rc<Table>> {
    call.this()
}

fn objects(rows: Vec<Rc<Row>>) -> Value {
    Value::array(rows.into_iter().map(|row| Value::Object(row)).collect())
}

/// `CopyToDataTable`, of any sequence of rows.
pub fn copy_to_table(call: &mut Call) -> Outcome<Value> {
    let [] = exactly(call)?;
    let rows: Option<Vec<Rc<Row>>> = collect(call.runtime, &call.this)?.iter().map(Value::downcast).collect();
    let rows = rows.ok_or_else(|| call.no_overload())?;
    let table = rows.first().ok_or_else(|| invalid("The source contains no DataRows."))?.table.emptied(call.runtime)?;
    table.name.take();
    rows.chunk_by(|a, b| Rc::ptr_eq(&a.table, &b.table)).try_for_each(|rows| table.import(call.runtime, rows))?;
    Ok(Value::Object(table))
}

/// `Compute`, of one aggregate of one column.
fn compute(call: &mut Call) -> Outcome<Value> {
    let (table, expression, filter) = (this(call)?, call.at_most(2)?.text(0)?, text_or_empty(call, 1)?);
    let refusal = || Stop::unsupported(format!("`DataTable.Compute` of `{expression}`"));
    let (function, name) = expression.trim().strip_suffix(')').and_then(|rest| rest.split_once('(')).ok_or_else(refusal)?;
    let column = table.column(name.trim().trim_matches(['[', ']'])).ok_or_else(refusal)?;
    let function = function.trim().to_ascii_lowercase();
    let order = if matches!(&*function, "min" | "max") { name } else { "" };
    let rows = select(call.runtime, &table, &filter, order, Ties::ByPosition)?;
    let values: Vec<_> = rows.iter().map(|row| row.value(&column)).filter(|value| !matches!(value, Value::DbNull)).collect();
    match (&*function, &values[..]) {
        ("count", _) => Ok(Value::Int(values.len() as i32)),
        ("min" | "max" | "sum", []) => Ok(Value::DbNull),
        ("min", [value, ..]) | ("max", [.., value]) => Ok(value.clone()),
        ("sum", [first, ..]) => {
            let kind = if whole(first).is_some() { "Int64" } else { "Object" };
            let values = values.iter().map(|value| convert(call.runtime, value.clone(), kind)).collect::<Outcome<_>>()?;
            call.runtime.call(&Value::array(values), "Sum", Vec::new())
        }
        _ => Err(refusal()),
    }
}

pub static TABLE: Class = Class {
    name: "DataTable",
    also: &["IDisposable"],
    base: None,
    members: &[
        new(|call| reserve(call.runtime, 8).and_then(|()| Ok(Value::Object(Table::named(text_or_empty(call.at_most(1)?, 0)?))))),
        get("TableName", |call| read_text(&this(call)?.name)),
        set("TableName", |call| store(&this(call)?.name, text_or_empty(call, 0)?)),
        method("ToString", |call| read_text(&this(call)?.name)),
        get("Rows", |call| Ok(Value::object(RowCollection(this(call)?)))),
        get("Columns", |call| Ok(Value::object(Columns(this(call)?)))),
        get("DefaultView", |call| {
            this(call).map(|table| Value::Object(table.default_view.get_or_init(|| View::of(&table)).clone()))
        }),
        get("CaseSensitive", |call| Ok(this(call)?.is_case_sensitive.get().into())),
        set("CaseSensitive", |call| {
            let table = this(call)?;
            table.is_case_sensitive.set(call.flag(0)?);
            table.touch();
            Ok(Value::Null)
        }),
        method("AsEnumerable", |call| {
            let rows = Value::object(RowCollection(this(call)?));
            call.runtime.call(&rows, "AsEnumerable", call.arguments.to_vec())
        }),
        method("AsDataView", |call| Ok(Value::Object(View::of(&this(call.at_most(0)?)?)))),
        method("NewRow", |call| this(call.at_most(0)?).and_then(|table| Ok(Value::Object(Row::detached(call.runtime, &table)?)))),
        method("Select", |call| {
            super::view::check_current_rows(call, 2)?;
            let (table, filter, order) = (this(call.at_most(3)?)?, text_or_empty(call, 0)?, text_or_empty(call, 1)?);
            select(call.runtime, &table, &filter, &order, Ties::ByFilteredColumns).map(objects)
        }),
        method("Compute", compute),
        method("Clone", |call| Ok(Value::Object(this(call.at_most(0)?)?.emptied(call.runtime)?))),
        method("Copy", |call| {
            let table = this(call.at_most(0)?)?;
            let copy = table.emptied(call.runtime)?;
            copy.merge(call.runtime, &table).map(|()| Value::Object(copy))
        }),
        method("ImportRow", |call| {
            let row = call.at_most(1)?.argument(0)?.downcast().ok_or_else(|| call.no_overload())?;
            this(call)?.import(call.runtime, &[row]).map(|()| Value::Null)
        }),
        method("Merge", |call| {
            let other = call.at_most(1)?.argument(0)?.downcast::<Table>().ok_or_else(|| call.no_overload())?;
            this(call)?.merge(call.runtime, &other).map(|()| Value::Null)
        }),
        method("Load", |call| {
            let [reader] = &call.arguments.to_vec()[..] else { return Err(call.no_overload()) };
            let rest = reader.downcast::<Reader>().ok_or_else(|| call.no_overload())?.finish()?;
            this(call)?.load(call.runtime, &rest).map(|()| Value::Null)
        }),
        method("Clear", |call| this(call).and_then(|table| action(call, || table.clear()))),
        method("Reset", |call| {
            let table = this(call)?;
            table.columns.take();
            action(call, || table.clear())
        }),
        method("AcceptChanges", |call| {
            let table = this(call)?;
            let length = table.rows.borrow().len();
            call.runtime.spend(length / 16, 0).and_then(|()| action(call, || table.accept_changes()))
        }),
        method("BeginLoadData", nothing),
        method("EndLoadData", nothing),
        method("Dispose", nothing),
    ],
};
