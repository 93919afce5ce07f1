//! `DataSet`, and its collection of tables.

use std::cell::RefCell;
use std::rc::Rc;

use super::table::Table;
use super::{no_such_index, nothing, numbered, position_of, read_text, store, text_or_empty};
use crate::script::class::{get, method, new, set};
use crate::script::library::collections::{Flow, action, bad_argument, count, each_of, exactly, reserve};
use crate::script::{Call, Class, Object, Outcome, Runtime, Stop, Value, Visit};

pub struct DataSet {
    name: RefCell<Rc<str>>,
    pub tables: Rc<Tables>,
}

impl Object for DataSet {
    fn class(&self) -> &'static Class {
        &DATA_SET
    }
}

#[derive(Default)]
pub struct Tables(RefCell<Vec<Rc<Table>>>);

impl Object for Tables {
    fn class(&self) -> &'static Class {
        &TABLES
    }

    fn each(self: Rc<Self>, runtime: &mut dyn Runtime, visit: &mut Visit) -> Option<Flow> {
        let tables: Vec<_> = self.0.borrow().iter().map(|table| Value::Object(table.clone())).collect();
        Some(each_of(runtime, visit, &tables))
    }
}

impl Tables {
    pub fn find(&self, name: &str) -> Option<Rc<Table>> {
        let tables = self.0.borrow();
        position_of(&tables, name, |table| table.name.borrow().clone()).map(|position| tables[position].clone())
    }

    pub fn add(&self, runtime: &mut dyn Runtime, table: Rc<Table>) -> Outcome<Rc<Table>> {
        let (name, length) = (table.name.borrow().clone(), self.0.borrow().len());
        reserve(runtime, 8 + length)?;
        if name.is_empty() {
            table.name.replace(numbered("Table", |name| self.find(name).is_some()));
        } else if self.find(&name).is_some_and(|known| *known.name.borrow() == name) {
            let message = format!("A DataTable named '{name}' already belongs to this DataSet.");
            return Err(Stop::exception("DuplicateNameException", message));
        }
        self.0.borrow_mut().push(table.clone());
        Ok(table)
    }
}

fn each_table(call: &Call, act: fn(&Table)) -> Outcome<Value> {
    let set = call.this::<DataSet>()?;
    action(call, || set.tables.0.borrow().iter().for_each(|table| act(table)))
}

pub static DATA_SET: Class = Class {
    name: "DataSet",
    also: &["IDisposable"],
    base: None,
    members: &[
        new(|call| {
            let name = if call.arguments.is_empty() { "NewDataSet".into() } else { call.at_most(1)?.text(0)? };
            Ok(Value::object(DataSet { name: name.into(), tables: Rc::default() }))
        }),
        get("DataSetName", |call| read_text(&call.this::<DataSet>()?.name)),
        set("DataSetName", |call| store(&call.this::<DataSet>()?.name, call.text(0)?)),
        get("Tables", |call| Ok(Value::Object(call.this::<DataSet>()?.tables.clone()))),
        method("Clear", |call| each_table(call, Table::clear)),
        method("AcceptChanges", |call| each_table(call, Table::accept_changes)),
        method("Reset", |call| call.this::<DataSet>().and_then(|set| action(call, || drop(set.tables.0.take())))),
        method("Dispose", nothing),
    ],
};

pub static TABLES: Class = Class {
    name: "DataTableCollection",
    also: &["ICollection", "IEnumerable"],
    base: None,
    members: &[
        get("Count", |call| Ok(count(call.this::<Tables>()?.0.borrow().len()))),
        get("Item", |call| {
            let tables = call.this::<Tables>()?;
            if let [Value::Text(name)] = exactly(call)? {
                return Ok(tables.find(&name).map(|table| Value::Object(table)).into());
            }
            let number = call.integer(0)?;
            let table = usize::try_from(number).ok().and_then(|position| tables.0.borrow().get(position).cloned());
            Ok(Value::Object(table.ok_or_else(|| no_such_index(format!("Cannot find table {number}.")))?))
        }),
        method("Contains", |call| Ok(call.this::<Tables>()?.find(&call.at_most(1)?.text(0)?).is_some().into())),
        method("Add", |call| {
            let given = call.at_most(1)?.arguments.first().and_then(Value::downcast);
            let table = given.map_or_else(|| text_or_empty(call, 0).map(Table::named), Ok)?;
            Ok(Value::Object(call.this::<Tables>()?.add(call.runtime, table)?))
        }),
        method("Remove", |call| {
            let ([given], tables) = (exactly(call)?, call.this::<Tables>()?);
            let name = call.runtime.text(&given)?;
            let table =
                tables.find(&name).ok_or_else(|| bad_argument(format!("Table '{name}' does not belong to this DataSet.")))?;
            tables.0.borrow_mut().retain(|known| !Rc::ptr_eq(known, &table));
            Ok(Value::Null)
        }),
        method("Clear", |call| call.this::<Tables>().and_then(|tables| action(call, || drop(tables.0.take())))),
    ],
};
