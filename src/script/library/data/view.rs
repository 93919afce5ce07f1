//! `DataView` and `DataRowView`.

use std::cell::RefCell;
use std::rc::Rc;

use super::evaluate::{Ties, select};
use super::row::{self, Row, row_at};
use super::table::Table;
use super::{nothing, read_text, text_or_empty};
use crate::script::class::{Function, get, method, new, set};
use crate::script::library::collections::comparer::Comparer;
use crate::script::library::collections::{Flow, Set, bad_argument, count, each_at, tuple};
use crate::script::{Call, Class, Object, Outcome, Runtime, Stop, Value, Visit};

type Selected = Rc<[Rc<Row>]>;

#[derive(Default)]
pub struct View {
    table: RefCell<Rc<Table>>,
    filter: RefCell<Rc<str>>,
    order: RefCell<Rc<str>>,
    /// With the table's version at the time.
    selected: RefCell<Option<(u64, Selected)>>,
}

impl Object for View {
    fn class(&self) -> &'static Class {
        &VIEW
    }

    fn each(self: Rc<Self>, runtime: &mut dyn Runtime, visit: &mut Visit) -> Option<Flow> {
        let shown = |row: &Rc<Row>| Value::object(RowView(row.clone()));
        Some(self.rows(runtime).and_then(|rows| each_at(runtime, visit, |position| Ok(rows.get(position).map(shown)))))
    }
}

impl View {
    pub fn of(table: &Rc<Table>) -> Rc<Self> {
        Rc::new(Self { table: table.clone().into(), ..Self::default() })
    }

    fn rows(&self, runtime: &mut dyn Runtime) -> Outcome<Selected> {
        let (table, filter, order) = (self.table.borrow().clone(), self.filter.borrow().clone(), self.order.borrow().clone());
        if let Some((_, rows)) = self.selected.borrow().as_ref().filter(|(version, _)| *version == table.version.get()) {
            return Ok(rows.clone());
        }
        let rows: Selected = select(runtime, &table, &filter, &order, Ties::ByPosition)?.into();
        self.selected.replace(Some((table.version.get(), rows.clone())));
        Ok(rows)
    }

    /// Changes a setting, unless the view cannot be made with it.
    fn change<T>(&self, runtime: &mut dyn Runtime, setting: &RefCell<T>, value: T) -> Outcome<Value> {
        let before = setting.replace(value);
        self.selected.take();
        self.rows(runtime).map(|_| Value::Null).inspect_err(|_| drop(setting.replace(before)))
    }
}

/// Refuses a `DataViewRowState` other than the default, since rows keep no earlier versions.
pub fn check_current_rows(call: &Call, argument: usize) -> Outcome<()> {
    match call.arguments.get(argument) {
        None | Some(Value::Enum(_, 22)) => Ok(()),
        _ => Err(Stop::unsupported("a `DataViewRowState` other than `CurrentRows`")),
    }
}

fn this(call: &Call) -> Outcome<Rc<View>> {
    call.this()
}

fn table_argument(call: &Call) -> Outcome<Rc<Table>> {
    call.argument(0)?.downcast().ok_or_else(|| call.no_overload())
}

fn to_table(call: &mut Call) -> Outcome<Value> {
    let (view, arguments) = (this(call)?, call.arguments.to_vec());
    let (name, is_distinct, names) = match &arguments[..] {
        [] => (None, false, Vec::new()),
        [Value::Text(name)] => (Some(name), false, Vec::new()),
        [Value::Bool(is_distinct), ..] => (None, *is_distinct, call.rest(1)),
        [Value::Text(name), Value::Bool(is_distinct), ..] => (Some(name), *is_distinct, call.rest(2)),
        _ => return Err(call.no_overload()),
    };
    let source = view.table.borrow().clone();
    let mut columns = if names.is_empty() { source.columns.borrow().clone() } else { Vec::new() };
    for name in names {
        let name = call.runtime.text(&name)?;
        let missing = || bad_argument(format!("Column '{name}' does not belong to underlying table '{}'.", source.name.borrow()));
        columns.push(source.column(&name).ok_or_else(missing)?);
    }
    let (seen, mut rows) = (Set::new(Comparer::Default, None), Vec::new());
    for row in view.rows(call.runtime)?.iter() {
        if !is_distinct || seen.add(call.runtime, tuple(columns.iter().map(|column| row.value(column)).collect()))? {
            rows.push(row.clone());
        }
    }
    let table = source.with_columns(call.runtime, &columns)?;
    name.map(|name| table.name.replace(name.clone()));
    table.import(call.runtime, &rows)?;
    table.rows.borrow().iter().for_each(|row| row.state.set(row::State::Added));
    Ok(Value::Object(table))
}

pub static VIEW: Class = Class {
    name: "DataView",
    also: &["ICollection", "IEnumerable", "IDisposable"],
    base: None,
    members: &[
        new(|call| {
            check_current_rows(call.at_most(4)?, 3)?;
            let table = if call.arguments.is_empty() { Rc::default() } else { table_argument(call)? };
            let (filter, order) = (text_or_empty(call, 1)?.into(), text_or_empty(call, 2)?.into());
            let view = View { table: table.into(), filter, order, ..View::default() };
            view.rows(call.runtime).map(|_| Value::object(view))
        }),
        get("Table", |call| Ok(Value::Object(this(call)?.table.borrow().clone()))),
        set("Table", |call| {
            let (view, table) = (this(call)?, table_argument(call)?);
            view.filter.take();
            view.order.take();
            view.change(call.runtime, &view.table, table)
        }),
        get("RowFilter", |call| read_text(&this(call)?.filter)),
        set("RowFilter", |call| {
            let (view, filter) = (this(call)?, text_or_empty(call, 0)?);
            view.change(call.runtime, &view.filter, filter)
        }),
        get("Sort", |call| read_text(&this(call)?.order)),
        set("Sort", |call| {
            let (view, order) = (this(call)?, text_or_empty(call, 0)?);
            view.change(call.runtime, &view.order, order)
        }),
        set("RowStateFilter", |call| check_current_rows(call, 0).map(|()| Value::Null)),
        get("Count", |call| Ok(count(this(call)?.rows(call.runtime)?.len()))),
        get("Item", |call| this(call)?.rows(call.runtime).and_then(|rows| row_at(call, &rows)).map(RowView).map(Value::object)),
        method("ToTable", to_table),
        method("Dispose", nothing),
    ],
};

struct RowView(Rc<Row>);

impl Object for RowView {
    fn class(&self) -> &'static Class {
        &ROW_VIEW
    }

    fn parts(&self) -> Option<Vec<Value>> {
        Some(vec![Value::Object(self.0.clone())])
    }
}

fn on_row(call: &mut Call, run: Function) -> Outcome<Value> {
    call.this = Value::Object(call.this::<RowView>()?.0.clone());
    run(call)
}

pub static ROW_VIEW: Class = Class {
    name: "DataRowView",
    also: &[],
    base: None,
    members: &[
        get("Row", |call| on_row(call, |call| Ok(call.this.clone()))),
        get("Item", |call| on_row(call, row::get_item)),
        set("Item", |call| on_row(call, row::set_item)),
        method("Delete", |call| on_row(call, row::delete)),
    ],
};
