//! `SqlCommand`, its parameters, and their twins.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::connection::Connection;
use super::enums::{COMMAND_TYPE, PARAMETER_DIRECTION};
use super::reader::{Reader, cell};
use super::{Provider, convert, no_such_index, nothing, position_of, read_text, store, text_or_empty};
use crate::script::class::{get, method, new, set};
use crate::script::library::collections::{Flow, action, count, each_of, exactly, invalid, reserve};
use crate::script::library::linq::collect;
use crate::script::library::plain_text;
use crate::script::{Call, Class, Object, Outcome, Rows, Runtime, Stop, Value, Visit};

const TEXT: i64 = 1;
const STORED_PROCEDURE: i64 = 4;

pub struct Command {
    text: RefCell<Rc<str>>,
    connection: RefCell<Option<Rc<Connection>>>,
    parameters: Rc<Parameters>,
    kind: RefCell<i64>,
    timeout: RefCell<Value>,
}

impl Object for Command {
    fn class(&self) -> &'static Class {
        &COMMAND
    }
}

impl Command {
    pub fn new(text: Rc<str>, connection: Option<Rc<Connection>>) -> Rc<Self> {
        let (kind, timeout) = (TEXT.into(), Value::Int(30).into());
        Rc::new(Self { text: text.into(), connection: connection.into(), parameters: Rc::default(), kind, timeout })
    }

    /// `member` is the one that asks. `Fill` opens the connection itself.
    pub fn run(&self, runtime: &mut dyn Runtime, member: &str) -> Outcome<Rc<Rows>> {
        let connection = self.connection.borrow().clone();
        let connection = connection.ok_or_else(|| invalid(format!("{member}: Connection property has not been initialized.")))?;
        if member != "Fill" && !connection.is_open.get() {
            return Err(invalid(format!(
                "{member} requires an open and available Connection. The connection's current state is closed."
            )));
        }
        let (is_named, mut sql) = (connection.provider == Provider::Sql, self.text.borrow().to_string());
        if sql.is_empty() {
            return Err(invalid(format!("{member}: CommandText property has not been initialized")));
        }
        let parameters = self.parameters.0.borrow().clone();
        let parameters = parameters.iter().map(|parameter| parameter.bound(runtime, is_named)).collect::<Outcome<Vec<_>>>()?;
        match *self.kind.borrow() {
            TEXT => {}
            STORED_PROCEDURE => {
                let marks = parameters.iter().map(|(name, _)| if is_named { format!(" {name} = {name}") } else { " ?".into() });
                sql = format!("EXEC {sql}{}", marks.collect::<Vec<_>>().join(","));
            }
            _ => return Err(Stop::unsupported("`CommandType.TableDirect`")),
        }
        runtime.spend(100, 0)?;
        let text = connection.text.borrow().clone();
        runtime.host().query(&text, &sql, &parameters)
    }
}

pub fn connection_argument(call: &Call, position: usize) -> Outcome<Option<Rc<Connection>>> {
    match call.arguments.get(position) {
        None | Some(Value::Null) => Ok(None),
        Some(given) => given.downcast().map(Some).ok_or_else(|| call.no_overload()),
    }
}

fn this(call: &Call) -> Outcome<Rc<Command>> {
    call.this()
}

pub static COMMAND: Class = Class {
    name: "SqlCommand",
    also: &["OleDbCommand", "OdbcCommand", "DbCommand", "IDbCommand", "IDisposable"],
    base: None,
    members: &[
        new(|call| Ok(Value::Object(Command::new(text_or_empty(call.at_most(2)?, 0)?, connection_argument(call, 1)?)))),
        get("CommandText", |call| read_text(&this(call)?.text)),
        set("CommandText", |call| store(&this(call)?.text, text_or_empty(call, 0)?)),
        get("Connection", |call| Ok(this(call)?.connection.borrow().clone().map(|known| Value::Object(known)).into())),
        set("Connection", |call| store(&this(call)?.connection, connection_argument(call, 0)?)),
        get("CommandType", |call| Ok(COMMAND_TYPE.constant(*this(call)?.kind.borrow()))),
        set("CommandType", |call| store(&this(call)?.kind, call.integer(0)?)),
        get("CommandTimeout", |call| Ok(this(call)?.timeout.borrow().clone())),
        set("CommandTimeout", |call| store(&this(call)?.timeout, call.argument(0)?)),
        get("Parameters", |call| Ok(Value::Object(this(call)?.parameters.clone()))),
        method("CreateParameter", |call| Ok(Value::Object(parameter(call.at_most(0)?)?))),
        method("ExecuteReader", |call| {
            let (this, behavior) = (this(call.at_most(1)?)?, call.option("CommandBehavior").unwrap_or(0));
            let connection = this.connection.borrow().clone();
            Ok(Value::object(Reader::new(this.run(call.runtime, "ExecuteReader")?, behavior, connection)))
        }),
        method("ExecuteScalar", |call| {
            let result = this(call.at_most(0)?)?.run(call.runtime, "ExecuteScalar")?;
            Ok(result.rows.first().and_then(|row| row.first()).map(cell).into())
        }),
        method("Prepare", nothing),
        method("Dispose", nothing),
    ],
};

#[derive(Default)]
struct Parameter {
    name: RefCell<Rc<str>>,
    value: RefCell<Value>,
    /// A value of any provider's enum of types.
    kind: RefCell<Value>,
    size: Cell<i32>,
}

impl Object for Parameter {
    fn class(&self) -> &'static Class {
        &PARAMETER
    }
}

/// The .NET type of a database type, by its name in any provider's enum.
fn system_type(name: &str) -> &'static str {
    match name {
        _ if ["Char", "Text", "String"].iter().any(|part| name.contains(part)) => "String",
        "Int" | "Integer" | "Int32" | "SmallInt" | "Int16" | "TinyInt" | "Byte" => "Int32",
        "BigInt" | "Int64" => "Int64",
        "Bit" | "Boolean" => "Boolean",
        "Decimal" | "Numeric" | "Money" | "SmallMoney" | "Currency" => "Decimal",
        "Float" | "Double" => "Double",
        "Real" | "Single" => "Single",
        "Date" | "DateTime" | "DateTime2" | "SmallDateTime" | "DBDate" | "DBTimeStamp" => "DateTime",
        "UniqueIdentifier" | "Guid" => "Guid",
        _ => "Object",
    }
}

impl Parameter {
    /// Its name with the `@`, or an empty one, and its value.
    fn bound(&self, runtime: &mut dyn Runtime, is_named: bool) -> Outcome<(Rc<str>, Value)> {
        let (name, value, kind) = (self.name.borrow().clone(), self.value.borrow().clone(), plain_text(&self.kind.borrow()));
        let value = match (convert(runtime, value, system_type(&kind))?, usize::try_from(self.size.get())) {
            (Value::Text(text), Ok(size @ 1..)) => text.chars().take(size).collect::<String>().into(),
            (value, _) => value,
        };
        Ok((if is_named { format!("@{}", name.strip_prefix('@').unwrap_or(&name)).into() } else { "".into() }, value))
    }
}

fn parameter(call: &Call) -> Outcome<Rc<Parameter>> {
    let is_type =
        |value: &Value| matches!(value, Value::Enum(kind, _) if kind.name.ends_with("DbType") || &*kind.name == "OdbcType");
    let made = Parameter { name: text_or_empty(call, 0)?.into(), ..Parameter::default() };
    Ok(Rc::new(match &call.arguments.to_vec()[..] {
        [] => made,
        [_, kind] if is_type(kind) => Parameter { kind: kind.clone().into(), ..made },
        [_, kind, Value::Int(size)] => Parameter { kind: kind.clone().into(), size: (*size).into(), ..made },
        [_, value] => Parameter { value: value.clone().into(), ..made },
        _ => return Err(call.no_overload()),
    }))
}

fn set_kind(call: &mut Call) -> Outcome<Value> {
    store(&call.this::<Parameter>()?.kind, call.argument(0)?)
}

pub static PARAMETER: Class = Class {
    name: "SqlParameter",
    also: &["OleDbParameter", "OdbcParameter", "DbParameter", "IDbDataParameter", "IDataParameter"],
    base: None,
    members: &[
        new(|call| Ok(Value::Object(parameter(call)?))),
        get("ParameterName", |call| read_text(&call.this::<Parameter>()?.name)),
        set("ParameterName", |call| store(&call.this::<Parameter>()?.name, text_or_empty(call, 0)?)),
        get("Value", |call| Ok(call.this::<Parameter>()?.value.borrow().clone())),
        set("Value", |call| store(&call.this::<Parameter>()?.value, call.argument(0)?)),
        get("Size", |call| Ok(call.this::<Parameter>()?.size.get().into())),
        set("Size", |call| {
            let [Value::Int(size)] = exactly(call)? else { return Err(call.no_overload()) };
            call.this::<Parameter>()?.size.set(size);
            Ok(Value::Null)
        }),
        set("DbType", set_kind),
        set("SqlDbType", set_kind),
        set("OleDbType", set_kind),
        set("OdbcType", set_kind),
        get("Direction", |_| Ok(PARAMETER_DIRECTION.constant(1))),
        set(
            "Direction",
            |call| if call.integer(0)? == 1 { Ok(Value::Null) } else { Err(Stop::unsupported("output parameters")) },
        ),
    ],
};

#[derive(Default)]
struct Parameters(RefCell<Vec<Rc<Parameter>>>);

impl Object for Parameters {
    fn class(&self) -> &'static Class {
        &PARAMETERS
    }

    fn each(self: Rc<Self>, runtime: &mut dyn Runtime, visit: &mut Visit) -> Option<Flow> {
        let parameters: Vec<_> = self.0.borrow().iter().map(|parameter| Value::Object(parameter.clone())).collect();
        Some(each_of(runtime, visit, &parameters))
    }
}

fn add(call: &mut Call, given: Option<Value>) -> Outcome<Value> {
    let parameter = given.map_or_else(|| parameter(call), |given| given.downcast().ok_or_else(|| call.no_overload()))?;
    reserve(call.runtime, 4)?;
    call.this::<Parameters>()?.0.borrow_mut().push(parameter.clone());
    Ok(Value::Object(parameter))
}

fn find(call: &Call) -> Outcome<Option<Rc<Parameter>>> {
    let parameters = call.this::<Parameters>()?.0.borrow().clone();
    let position = match exactly(call)? {
        [Value::Text(name)] => position_of(&parameters, &name, |parameter| parameter.name.borrow().clone()),
        _ => call.integer(0)?.try_into().ok(),
    };
    Ok(position.and_then(|position| parameters.get(position).cloned()))
}

pub static PARAMETERS: Class = Class {
    name: "SqlParameterCollection",
    also: &["OleDbParameterCollection", "OdbcParameterCollection", "DbParameterCollection", "IEnumerable"],
    base: None,
    members: &[
        get("Count", |call| Ok(count(call.this::<Parameters>()?.0.borrow().len()))),
        get("Item", |call| {
            let name = plain_text(&call.argument(0)?);
            Ok(Value::Object(find(call)?.ok_or_else(|| no_such_index(format!("The command has no parameter '{name}'.")))?))
        }),
        method("Contains", |call| Ok(find(call)?.is_some().into())),
        method("Add", |call| add(call, exactly(call).ok().map(|[given]| given))),
        method("AddWithValue", |call| exactly::<2>(call).and_then(|_| add(call, None))),
        method("AddRange", |call| {
            let [given] = exactly(call)?;
            collect(call.runtime, &given)?
                .into_iter()
                .try_for_each(|given| add(call, Some(given)).map(drop))
                .map(|()| Value::Null)
        }),
        method("Clear", |call| call.this::<Parameters>().and_then(|this| action(call, || drop(this.0.take())))),
    ],
};
