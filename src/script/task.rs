//! A Script Task's `Dts` object. Its classes hand every request to the package that runs the script.

use std::cell::Cell;
use std::rc::Rc;

use super::class::{enumeration, get, method, new, set, static_get};
use super::tree::{Language, Piece, PieceKind, Unit};
use super::{Call, Class, Object, Outcome, Stop, Value};
use crate::diagnostic::{FileId, Sources, Span};

pub static CLASSES: &[&Class] =
    &[&GLOBALS, &BASE, &DTS, &VARIABLES, &DISPENSER, &LOCKED, &VARIABLE, &CONNECTIONS, &CONNECTION, &EVENTS, &RESULT, &RESULTS];

/// What `Host::serve` is given.
pub struct Request {
    pub wanted: Wanted,
    pub answer: Value,
}

pub enum Wanted {
    /// A listed variable's name with its namespace, or null.
    VariableName(Rc<str>),
    /// Any variable in scope, as `VariableName` gives it.
    Find(Rc<str>),
    /// Adds a variable, by its full name, to those that the next `TakeLocked` lists.
    Lock {
        name: Rc<str>,
        may_write: bool,
    },
    TakeLocked,
    Variable(Rc<str>),
    SetVariable(Rc<str>, Value),
    HasConnection(Rc<str>),
    ConnectionString(Rc<str>),
    /// The path of a file connection.
    Acquire(Rc<str>),
    Result,
    SetResult(i64),
    Fire {
        event: Fired,
        code: i64,
        description: Rc<str>,
    },
}

#[derive(Clone, Copy)]
pub enum Fired {
    Information,
    Warning,
    Error,
}

/// Parses one of a task's files, whose name gives its language.
pub fn parse_file(file: FileId, sources: &Sources) -> Outcome<Rc<Unit>> {
    let is_vb = sources.path(file).to_ascii_lowercase().ends_with(".vb");
    let text = sources.text(file);
    let piece = Piece { kind: PieceKind::File, span: Span::new(file, 0..text.len()), text };
    super::parse(if is_vb { Language::VisualBasic } else { Language::CSharp }, &[piece]).map(Rc::new)
}

/// What SSIS throws.
pub fn refusal(message: impl Into<String>) -> Stop {
    Stop::exception("DtsRuntimeException", message)
}

/// An object of one of these classes, with its name if it is a variable or a connection.
struct Part(&'static Class, Rc<str>);

impl Object for Part {
    fn class(&self) -> &'static Class {
        self.0
    }
}

fn part(class: &'static Class) -> Outcome<Value> {
    Ok(Value::object(Part(class, "".into())))
}

fn name(call: &Call) -> Outcome<Rc<str>> {
    Ok(call.this::<Part>()?.1.clone())
}

fn ask(call: &Call, wanted: Wanted) -> Outcome<Value> {
    let mut request = Request { wanted, answer: Value::Null };
    call.runtime.host().serve(&mut request).map(|()| request.answer)
}

fn text_at(call: &mut Call, position: usize) -> Outcome<Rc<str>> {
    let value = call.argument(position)?;
    call.runtime.text(&value)
}

fn log(call: &mut Call) -> Outcome<Value> {
    let message = text_at(call, 0)?;
    call.runtime.host().log(&message);
    Ok(Value::Null)
}

/// The arguments start with a code, a component and a description.
fn fire(call: &mut Call, event: Fired) -> Outcome<Value> {
    let wanted = Wanted::Fire { event, code: call.integer(0)?, description: text_at(call, 2)? };
    ask(call, wanted).map(|_| true.into())
}

const fn class(name: &'static str, members: &'static [super::class::Member]) -> Class {
    Class { name, also: &[], base: None, members }
}

static GLOBALS: Class = class("Globals", &[static_get("Dts", |_| part(&DTS))]);

/// What `ScriptMain` inherits from.
pub static BASE: Class = class("VSTARTScriptObjectModelBase", &[new(|_| part(&BASE)), get("Dts", |_| part(&DTS))]);

static RESULT: Class = enumeration!(DTSExecResult: Success, Failure, Completion, Canceled);

static DTS: Class = class(
    "ScriptObjectModel",
    &[
        get("Variables", |_| part(&VARIABLES)),
        get("VariableDispenser", |_| part(&DISPENSER)),
        get("Connections", |_| part(&CONNECTIONS)),
        get("Events", |_| part(&EVENTS)),
        get("Results", |_| part(&RESULTS)),
        get("Transaction", |_| Ok(Value::Null)),
        get("TaskResult", |call| ask(call, Wanted::Result)),
        set("TaskResult", |call| ask(call, Wanted::SetResult(call.integer(0)?))),
        method("Log", log),
    ],
);

static RESULTS: Class = class("ScriptResultValues", &[get("Success", |_| Ok(0.into())), get("Failure", |_| Ok(1.into()))]);

static VARIABLES: Class = class(
    "Variables",
    &[
        get("Item", |call| match ask(call, Wanted::VariableName(call.text(0)?))? {
            Value::Text(name) => Ok(Value::object(Part(&VARIABLE, name))),
            _ => Err(refusal(format!("`{}` is not among the variables that the script lists", call.text(0)?))),
        }),
        method("Contains", |call| Ok(matches!(ask(call, Wanted::VariableName(call.text(0)?))?, Value::Text(_)).into())),
    ],
);

/// It reaches variables that the task does not list. Nothing waits for a lock.
static DISPENSER: Class = class(
    "VariableDispenser",
    &[
        method("Contains", |call| Ok(matches!(ask(call, Wanted::Find(call.text(0)?))?, Value::Text(_)).into())),
        method("LockForRead", |call| lock(call, false)),
        method("LockForWrite", |call| lock(call, true)),
        method("LockOneForRead", |call| lock(call, false).and_then(|_| hand_over(call))),
        method("LockOneForWrite", |call| lock(call, true).and_then(|_| hand_over(call))),
        method("GetVariables", hand_over),
    ],
);

fn lock(call: &Call, may_write: bool) -> Outcome<Value> {
    match ask(call, Wanted::Find(call.text(0)?))? {
        Value::Text(name) => ask(call, Wanted::Lock { name, may_write }),
        _ => Err(refusal(format!("there is no variable `{}` to lock", call.text(0)?))),
    }
}

fn hand_over(call: &mut Call) -> Outcome<Value> {
    let names = ask(call, Wanted::TakeLocked)?;
    let names = call.runtime.items(&names)?.iter().map(super::library::plain_text).collect();
    let Some(last) = call.arguments.last_mut() else { return Err(call.no_overload()) };
    *last = Value::object(Locked { names, is_locked: true.into() });
    Ok(Value::Null)
}

/// The variables that the dispenser hands over.
struct Locked {
    names: Vec<Rc<str>>,
    is_locked: Cell<bool>,
}

impl Object for Locked {
    fn class(&self) -> &'static Class {
        &LOCKED
    }

    fn is(&self, name: &str) -> bool {
        VARIABLES.is(name)
    }
}

static LOCKED: Class = class(
    "LockedVariables",
    &[
        get("Item", |call| match (call.argument(0)?, &call.this::<Locked>()?.names[..]) {
            (Value::Int(0), [only]) => Ok(Value::object(Part(&VARIABLE, only.clone()))),
            (Value::Text(written), names) => match ask(call, Wanted::Find(written.clone()))? {
                Value::Text(name) if names.contains(&name) => Ok(Value::object(Part(&VARIABLE, name))),
                _ => Err(refusal(format!("`{written}` is not among the variables that were locked"))),
            },
            _ => Err(Stop::unsupported("finding one of several locked variables by its position")),
        }),
        get("Count", |call| Ok(Value::Int(call.this::<Locked>()?.names.len() as i32))),
        get("Locked", |call| Ok(call.this::<Locked>()?.is_locked.get().into())),
        method("Unlock", |call| call.this::<Locked>().inspect(|locked| locked.is_locked.set(false)).map(|_| Value::Null)),
    ],
);

static VARIABLE: Class = class(
    "Variable",
    &[
        get("Value", |call| ask(call, Wanted::Variable(name(call)?))),
        set("Value", |call| ask(call, Wanted::SetVariable(name(call)?, call.argument(0)?))),
        method("GetSensitiveValue", |call| ask(call, Wanted::Variable(name(call)?))),
        get("QualifiedName", |call| name(call).map(Value::Text)),
        get("Namespace", |call| Ok(name(call)?.split_once("::").unwrap_or_default().0.into())),
        get("Name", |call| Ok(name(call)?.split_once("::").unwrap_or_default().1.into())),
    ],
);

static CONNECTIONS: Class = class(
    "Connections",
    &[
        get("Item", |call| match ask(call, Wanted::HasConnection(call.text(0)?))? {
            Value::Bool(true) => Ok(Value::object(Part(&CONNECTION, call.text(0)?))),
            _ => Err(refusal(format!("there is no connection `{}`", call.text(0)?))),
        }),
        method("Contains", |call| ask(call, Wanted::HasConnection(call.text(0)?))),
    ],
);

static CONNECTION: Class = class(
    "ConnectionManager",
    &[
        get("Name", |call| name(call).map(Value::Text)),
        get("ConnectionString", |call| ask(call, Wanted::ConnectionString(name(call)?))),
        method("AcquireConnection", |call| ask(call, Wanted::Acquire(name(call)?))),
        method("ReleaseConnection", |_| Ok(Value::Null)),
    ],
);

static EVENTS: Class = class(
    "EventsObjectWrapper",
    &[
        method("FireInformation", |call| fire(call, Fired::Information)),
        method("FireWarning", |call| fire(call, Fired::Warning)),
        method("FireError", |call| fire(call, Fired::Error)),
        method("FireProgress", log),
    ],
);
