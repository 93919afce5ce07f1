//! `SqlConnection` and its twins, which only remember their text and whether they were opened.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::command::Command;
use super::enums::CONNECTION_STATE;
use super::keywords::Builder;
use super::{Provider, read_text, store, text_or_empty};
use crate::script::class::{get, method, new, set};
use crate::script::library::collections::{action, invalid};
use crate::script::{Call, Class, Object, Outcome, Value};

pub struct Connection {
    pub provider: Provider,
    pub text: RefCell<Rc<str>>,
    pub is_open: Cell<bool>,
}

impl Object for Connection {
    fn class(&self) -> &'static Class {
        &CONNECTION
    }

    fn is(&self, name: &str) -> bool {
        CONNECTION.is(name) && [self.provider, Provider::Db].contains(&Provider::of(name))
    }
}

impl Connection {
    pub fn new(provider: Provider, text: Rc<str>) -> Rc<Self> {
        Rc::new(Self { provider, text: text.into(), is_open: false.into() })
    }
}

fn this(call: &Call) -> Outcome<Rc<Connection>> {
    call.this()
}

fn close(call: &mut Call) -> Outcome<Value> {
    this(call).and_then(|this| action(call, || this.is_open.set(false)))
}

fn setting(call: &Call, keyword: &str) -> Outcome<Value> {
    let this = this(call)?;
    Ok(Builder::of(Provider::Db, &this.text.borrow())?.by_any_name(keyword).as_ref().into())
}

pub static CONNECTION: Class = Class {
    name: "SqlConnection",
    also: &["OleDbConnection", "OdbcConnection", "DbConnection", "IDbConnection", "IDisposable"],
    base: None,
    members: &[
        new(|call| Ok(Value::Object(Connection::new(Provider::of(call.name), text_or_empty(call.at_most(1)?, 0)?)))),
        get("ConnectionString", |call| read_text(&this(call)?.text)),
        set("ConnectionString", |call| store(&this(call)?.text, text_or_empty(call, 0)?)),
        get("State", |call| Ok(CONNECTION_STATE.constant(this(call)?.is_open.get().into()))),
        get("Database", |call| setting(call, "Initial Catalog")),
        get("DataSource", |call| setting(call, "Data Source")),
        method("Open", |call| match this(call)? {
            this if this.text.borrow().is_empty() => Err(invalid("The ConnectionString property has not been initialized.")),
            this if this.is_open.get() => Err(invalid("The connection was not closed. The connection's current state is open.")),
            this => action(call, || this.is_open.set(true)),
        }),
        method("Close", close),
        method("Dispose", close),
        method("CreateCommand", |call| Ok(Value::Object(Command::new("".into(), Some(this(call.at_most(0)?)?))))),
    ],
};
