//! `DataColumn`, and a table's collection of them.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use super::table::Table;
use super::{convert, no_such_index, numbered, position_of, read_text, store, text_or_empty, type_name};
use crate::script::class::{get, method, new, set};
use crate::script::library::collections::{
    Flow, bad_argument, count, each_at, exactly, found_at, index_below, modified, reserve,
};
use crate::script::library::linq::collect;
use crate::script::{Call, Class, Object, Outcome, Runtime, Stop, TypeObject, Value, Visit};

#[derive(Clone)]
pub struct Column {
    name: RefCell<Rc<str>>,
    /// The .NET name of its type.
    kind: RefCell<Rc<str>>,
    pub default: RefCell<Value>,
    pub allows_null: Cell<bool>,
    caption: RefCell<Option<Rc<str>>>,
    /// Its table, and where that table's rows keep its values.
    home: OnceCell<(Rc<Table>, usize)>,
}

impl Object for Column {
    fn class(&self) -> &'static Class {
        &COLUMN
    }
}

impl Column {
    pub fn new(name: Rc<str>, kind: Rc<str>) -> Rc<Self> {
        let (default, allows_null) = (Value::DbNull.into(), true.into());
        Rc::new(Self { name: name.into(), kind: kind.into(), default, allows_null, caption: None.into(), home: OnceCell::new() })
    }

    pub fn name(&self) -> Rc<str> {
        self.name.borrow().clone()
    }

    pub fn kind(&self) -> Rc<str> {
        self.kind.borrow().clone()
    }

    pub fn slot(&self) -> usize {
        self.home.get().map_or(0, |home| home.1)
    }

    pub fn copy(&self) -> Rc<Self> {
        Rc::new(Self { home: OnceCell::new(), ..self.clone() })
    }

    /// The value as this column holds it.
    pub fn accept(&self, runtime: &mut dyn Runtime, value: Value) -> Outcome<Value> {
        convert(runtime, value.clone(), &self.kind()).or_else(|stop| {
            let Some(_) = stop.0.exception else { return Err(stop) };
            let (value, name, kind) = (runtime.text(&value)?, self.name(), self.kind());
            Err(bad_argument(format!("{}Couldn't store <{value}> in {name} Column.  Expected type is {kind}.", stop.0.message)))
        })
    }

    fn table(self: &Rc<Self>) -> Option<(Rc<Table>, usize)> {
        let (table, _) = self.home.get()?;
        let ordinal = table.columns.borrow().iter().position(|known| Rc::ptr_eq(known, self))?;
        Some((table.clone(), ordinal))
    }
}

impl Table {
    pub fn column(&self, name: &str) -> Option<Rc<Column>> {
        let columns = self.columns.borrow();
        position_of(&columns, name, |column| column.name()).map(|position| columns[position].clone())
    }

    /// The column that a name, a number or the column itself stands for.
    pub fn column_for(&self, call: &Call, argument: usize) -> Outcome<Rc<Column>> {
        let foreign = |name: &str| bad_argument(format!("Column '{name}' does not belong to table {}.", self.name.borrow()));
        match call.argument(argument)? {
            Value::Text(name) => self.column(&name).ok_or_else(|| foreign(&name)),
            column @ Value::Object(_) => {
                let column = column.downcast::<Column>().ok_or_else(|| call.no_overload())?;
                let is_here = column.table().is_some_and(|(table, _)| std::ptr::eq(&*table, self));
                if is_here { Ok(column) } else { Err(foreign(&column.name())) }
            }
            _ => {
                let number = call.integer(argument)?;
                let column = usize::try_from(number).ok().and_then(|position| self.columns.borrow().get(position).cloned());
                column.ok_or_else(|| no_such_index(format!("Cannot find column {number}.")))
            }
        }
    }

    fn check_free(&self, name: &str) -> Outcome<()> {
        if self.column(name).is_some_and(|known| &*known.name() == name) {
            return Err(Stop::exception(
                "DuplicateNameException",
                format!("A column named '{name}' already belongs to this DataTable."),
            ));
        }
        Ok(())
    }

    /// Adds a column that belongs to no table, under a number if its name is empty or taken.
    pub fn attach(self: &Rc<Self>, column: Rc<Column>) -> Rc<Column> {
        let name = column.name();
        if name.is_empty() || self.check_free(&name).is_err() {
            column.name.replace(numbered(if name.is_empty() { "Column" } else { &name }, |name| self.column(name).is_some()));
        }
        column.home.get_or_init(|| (self.clone(), self.slots.replace(self.slots.get() + 1)));
        if !matches!(*column.default.borrow(), Value::DbNull) {
            self.rows.borrow().iter().for_each(|row| row.put(&column, column.default.borrow().clone()));
        }
        self.columns.borrow_mut().push(column.clone());
        column
    }
}

fn create(call: &mut Call) -> Outcome<Rc<Column>> {
    let kind = match &call.arguments.to_vec()[..] {
        [] | [_] => "String".into(),
        [_, kind] => type_name(call.runtime, kind)?,
        _ => return Err(Stop::unsupported("a `DataColumn` with an expression")),
    };
    reserve(call.runtime, 8)?;
    Ok(Column::new(text_or_empty(call, 0)?, kind))
}

fn this(call: &Call) -> Outcome<Rc<Column>> {
    call.this()
}

pub static COLUMN: Class = Class {
    name: "DataColumn",
    also: &[],
    base: None,
    members: &[
        new(|call| Ok(Value::Object(create(call)?))),
        get("ColumnName", |call| read_text(&this(call)?.name)),
        method("ToString", |call| read_text(&this(call)?.name)),
        set("ColumnName", |call| {
            let (this, name) = (this(call)?, call.text(0)?);
            this.table().filter(|_| name != this.name()).map_or(Ok(()), |(table, _)| table.check_free(&name))?;
            store(&this.name, name)
        }),
        get("Caption", |call| this(call).map(|this| Value::Text(this.caption.borrow().clone().unwrap_or_else(|| this.name())))),
        set("Caption", |call| store(&this(call)?.caption, call.text_or_null(0)?)),
        get("DataType", |call| Ok(TypeObject::named(&this(call)?.kind()))),
        set("DataType", |call| {
            let ([kind], this) = (exactly(call)?, this(call)?);
            if this.table().is_some_and(|(table, _)| !table.rows.borrow().is_empty()) {
                return Err(bad_argument("Cannot change DataType of a column once it has data."));
            }
            store(&this.kind, type_name(call.runtime, &kind)?)
        }),
        get("DefaultValue", |call| Ok(this(call)?.default.borrow().clone())),
        set("DefaultValue", |call| {
            let ([value], this) = (exactly(call)?, this(call)?);
            store(&this.default, this.accept(call.runtime, value)?)
        }),
        get("AllowDBNull", |call| Ok(this(call)?.allows_null.get().into())),
        set("AllowDBNull", |call| {
            this(call)?.allows_null.set(call.flag(0)?);
            Ok(Value::Null)
        }),
        get("Ordinal", |call| Ok(found_at(this(call)?.table().map(|(_, ordinal)| ordinal)))),
        get("Table", |call| Ok(this(call)?.table().map(|(table, _)| Value::Object(table)).into())),
        method("SetOrdinal", |call| {
            let (table, ordinal) = this(call)?.table().ok_or_else(|| bad_argument("Column must belong to a table."))?;
            let wanted = index_below(call, 0, table.columns.borrow().len())?;
            let column = table.columns.borrow_mut().remove(ordinal);
            table.columns.borrow_mut().insert(wanted, column);
            Ok(Value::Null)
        }),
    ],
};

pub struct Columns(pub Rc<Table>);

impl Object for Columns {
    fn class(&self) -> &'static Class {
        &COLUMNS
    }

    fn each(self: Rc<Self>, runtime: &mut dyn Runtime, visit: &mut Visit) -> Option<Flow> {
        let length = self.0.columns.borrow().len();
        Some(each_at(runtime, visit, |position| {
            let columns = self.0.columns.borrow();
            if columns.len() == length { Ok(columns.get(position).map(|c| Value::Object(c.clone()))) } else { Err(modified()) }
        }))
    }
}

fn owner(call: &Call) -> Outcome<Rc<Table>> {
    Ok(call.this::<Columns>()?.0.clone())
}

fn add(call: &mut Call, column: Rc<Column>) -> Outcome<Value> {
    let table = owner(call)?;
    if column.home.get().is_some() {
        return Err(bad_argument(format!("Column '{}' already belongs to another DataTable.", column.name())));
    }
    table.check_free(&column.name())?;
    let (width, height) = (table.columns.borrow().len(), table.rows.borrow().len());
    call.runtime.spend(width, 0).and_then(|()| reserve(call.runtime, height))?;
    Ok(Value::Object(table.attach(column)))
}

fn remove(call: &mut Call) -> Outcome<Value> {
    let (table, [_]) = (owner(call)?, exactly(call)?);
    let column = table.column_for(call, 0)?;
    table.columns.borrow_mut().retain(|known| !Rc::ptr_eq(known, &column));
    Ok(Value::Null)
}

pub static COLUMNS: Class = Class {
    name: "DataColumnCollection",
    also: &["ICollection", "IEnumerable"],
    base: None,
    members: &[
        get("Count", |call| Ok(count(owner(call)?.columns.borrow().len()))),
        get("Item", |call| match exactly(call)? {
            [Value::Text(name)] => Ok(owner(call)?.column(&name).map(|column| Value::Object(column)).into()),
            _ => Ok(Value::Object(owner(call)?.column_for(call, 0)?)),
        }),
        method("Contains", |call| Ok(owner(call)?.column(&call.at_most(1)?.text(0)?).is_some().into())),
        method("IndexOf", |call| {
            let column = owner(call)?.column_for(call.at_most(1)?, 0).ok();
            Ok(found_at(column.and_then(|column| column.table()).map(|(_, ordinal)| ordinal)))
        }),
        method("Add", |call| {
            let given = call.arguments.first().filter(|_| call.arguments.len() == 1).and_then(Value::downcast);
            given.map_or_else(|| create(call), Ok).and_then(|column| add(call, column))
        }),
        method("AddRange", |call| {
            let [columns] = exactly(call)?;
            for column in collect(call.runtime, &columns)? {
                add(call, column.downcast().ok_or_else(|| call.no_overload())?)?;
            }
            Ok(Value::Null)
        }),
        method("Remove", remove),
        method("RemoveAt", remove),
    ],
};
