//! Exceptions: their classes, and the statements that throw, catch and clean up.

use std::rc::Rc;

use super::Machine;
use super::lookup::Target;
use super::names::last_name;
use super::objects::Instance;
use super::scope::{CAUGHT, Slot};
use super::statements::{Flow, Sink};
use crate::diagnostic::Span;
use crate::script::class::get;
use crate::script::tree::{Catch, Expression, Statement, Variable};
use crate::script::{Class, Object, Outcome, Stop, Value};

const STEPS_OF_A_CATCH: usize = 40;

/// Each class with those that derive from it. Any other name that ends in `Exception` derives from that.
const HIERARCHY: &[(&str, &[&str])] = &[
    ("Exception", &["SystemException", "ApplicationException"]),
    (
        "SystemException",
        &[
            "ArgumentException",
            "ArithmeticException",
            "DataException",
            "DbException",
            "FormatException",
            "IndexOutOfRangeException",
            "InvalidCastException",
            "InvalidDataException",
            "InvalidOperationException",
            "IOException",
            "KeyNotFoundException",
            "NotImplementedException",
            "NotSupportedException",
            "NullReferenceException",
            "TimeoutException",
            "UnauthorizedAccessException",
            "XmlException",
        ],
    ),
    ("ArgumentException", &["ArgumentNullException", "ArgumentOutOfRangeException"]),
    ("ArithmeticException", &["DivideByZeroException", "OverflowException"]),
    ("DataException", &["ConstraintException", "DuplicateNameException", "EvaluateException", "SyntaxErrorException"]),
    ("DbException", &["SqlException", "OleDbException", "OdbcException"]),
    ("InvalidOperationException", &["ObjectDisposedException"]),
    ("IOException", &["DirectoryNotFoundException", "EndOfStreamException", "FileNotFoundException", "PathTooLongException"]),
];

pub fn is_exception(name: &str) -> bool {
    name.len()
        .checked_sub("Exception".len())
        .and_then(|start| name.get(start..))
        .is_some_and(|end| end.eq_ignore_ascii_case("Exception"))
}

/// The known class of a name, and its base.
fn known(name: &str) -> Option<(&'static str, &'static str)> {
    HIERARCHY.iter().find_map(|(base, derived)| Some((*derived.iter().find(|known| known.eq_ignore_ascii_case(name))?, *base)))
}

pub fn null_reference(cause: &str) -> Stop {
    Stop::exception("NullReferenceException", format!("Object reference not set to an instance of an object: {cause}"))
}

pub fn name_of(value: &Value) -> Option<Rc<str>> {
    value.downcast::<Exception>().map(|exception| exception.name.clone())
}

#[derive(Default)]
struct Exception {
    name: Rc<str>,
    message: Option<Rc<str>>,
    parameter: Option<Rc<str>>,
    inner: Value,
}

impl Object for Exception {
    fn class(&self) -> &'static Class {
        &EXCEPTION
    }

    fn is(&self, name: &str) -> bool {
        let lineage = std::iter::successors(Some(&*self.name), |class| Some(known(class)?.1));
        lineage.chain(["Exception"]).any(|class| class.eq_ignore_ascii_case(name))
    }
}

pub static EXCEPTION: Class = Class {
    name: "Exception",
    also: &[],
    base: None,
    members: &[
        get("Message", |call| {
            let Exception { name, message, parameter, .. } = &*call.this::<Exception>()?;
            let message =
                message.as_ref().map_or_else(|| format!("Exception of type 'System.{name}' was thrown."), Rc::to_string);
            Ok(parameter.iter().fold(message, |message, parameter| format!("{message}\r\nParameter name: {parameter}")).into())
        }),
        get("InnerException", |call| Ok(call.this::<Exception>()?.inner.clone())),
        get("ParamName", |call| Ok(call.this::<Exception>()?.parameter.clone().map(Value::Text).into())),
        get("StackTrace", |_| Ok("".into())),
        get("Source", |_| Ok("bimlc".into())),
        crate::script::class::method("GetBaseException", |call| {
            let inner = |value: &Value| Some(exception_in(value)?.inner.clone()).filter(|inner| !matches!(inner, Value::Null));
            Ok(std::iter::successors(Some(call.this.clone()), inner).last().into())
        }),
    ],
};

/// The value itself, or what it is built on.
fn exception_in(value: &Value) -> Option<Rc<Exception>> {
    Target::Value(value.clone()).native()?.downcast()
}

/// What a `catch` holds, so that `throw;` can send it on.
struct Caught(Stop);

impl Object for Caught {
    fn class(&self) -> &'static Class {
        &EXCEPTION
    }
}

impl Machine<'_> {
    pub(super) fn new_exception(&mut self, name: &str, arguments: &[Value]) -> Outcome<Value> {
        let name: Rc<str> = known(name).map_or(name, |(spelt, _)| spelt).into();
        let text = |position| if let Some(Value::Text(text)) = arguments.get(position) { Some(text.clone()) } else { None };
        let inner = arguments.iter().find(|argument| exception_in(argument).is_some()).cloned();
        let (message, parameter) = match &*name {
            _ if inner.is_some() => (text(0), None),
            "ArgumentNullException" => (text(1).or(Some("Value cannot be null.".into())), text(0)),
            "ArgumentOutOfRangeException" => (
                text(arguments.len().max(2) - 1).or(Some("Specified argument was out of the range of valid values.".into())),
                text(0),
            ),
            "ArgumentException" => (text(0), text(1)),
            "NotImplementedException" => (text(0).or(Some("The method or operation is not implemented.".into())), None),
            _ => (text(0), None),
        };
        self.made(Value::object(Exception { name, message, parameter, inner: inner.unwrap_or_default() }), size_of::<Exception>())
    }

    /// `ToString()`, if the value is an exception.
    pub(super) fn exception_text(&mut self, value: &Value) -> Outcome<Option<Value>> {
        let Some(exception) = exception_in(value) else { return Ok(None) };
        let namespace = if value.downcast::<Instance>().is_some() { "" } else { "System." };
        let (name, message) = (self.type_name(value), self.message_of(value)?);
        let inner = self.text_of(&exception.inner)?;
        self.joined(&[namespace, &name, ": ", &message, if inner.is_empty() { "" } else { " ---> " }, &inner]).map(Some)
    }

    fn message_of(&mut self, exception: &Value) -> Outcome<Rc<str>> {
        let message = self.get_member(&Target::Value(exception.clone()), "Message")?;
        self.text_of(&message)
    }

    pub(super) fn throw(&mut self, thrown: Option<&Expression>) -> Stop {
        self.thrown(thrown).unwrap_or_else(|stop| stop)
    }

    fn thrown(&mut self, thrown: Option<&Expression>) -> Outcome<Stop> {
        let value = if let Some(thrown) = thrown { self.evaluate(thrown) } else { self.implicit(CAUGHT) }?;
        if let Some(caught) = value.downcast::<Caught>() {
            return Ok(caught.0.clone());
        }
        let exception = exception_in(&value).ok_or_else(|| null_reference("what is thrown is no exception"))?;
        let class = known(&exception.name).map_or("Exception", |(class, _)| class);
        let mut stop = Stop::exception(class, &*self.message_of(&value)?);
        stop.0.thrown = Some(value);
        Ok(stop)
    }

    pub(super) fn attempt(
        &mut self,
        body: &[Statement],
        catches: &[Catch],
        finally: &[Statement],
        sink: &mut Sink,
    ) -> Outcome<Flow> {
        let outcome = self.block(body, sink).or_else(|stop| self.handle(stop, catches, sink));
        self.clean_up(outcome, |machine| machine.block(finally, sink))
    }

    /// Nothing runs after an error that is not an exception, such as a limit's.
    fn clean_up(&mut self, outcome: Outcome<Flow>, work: impl FnOnce(&mut Self) -> Outcome<Flow>) -> Outcome<Flow> {
        if outcome.as_ref().is_err_and(|stop| stop.0.exception.is_none()) {
            return outcome;
        }
        work(self).and(outcome)
    }

    fn handle(&mut self, mut stop: Stop, catches: &[Catch], sink: &mut Sink) -> Outcome<Flow> {
        let Some(class) = stop.0.exception.filter(|_| !catches.is_empty()) else { return Err(stop) };
        self.budget.step(STEPS_OF_A_CATCH)?;
        let message = Some(stop.0.message.as_str().into());
        let made = || Value::object(Exception { name: class.into(), message, ..Exception::default() });
        let exception = stop.0.thrown.get_or_insert_with(made).clone();
        self.budget.own(&exception, stop.0.message.len())?;
        for catch in catches {
            let kind = catch.kind.as_ref().map(|kind| self.resolved(kind));
            if kind.is_some_and(|kind| !super::convert::is_named(&exception, last_name(&kind.name))) {
                continue;
            }
            let handled = self.having(CAUGHT, Value::object(Caught(stop.clone())), |machine| {
                if let Some(name) = &catch.name {
                    machine.scope.declare(Slot::new(name.clone(), None, exception.clone()));
                }
                let applies = catch.when.as_ref().map_or(Ok(true), |when| machine.holds(when))?;
                applies.then(|| machine.sequence(&catch.body, sink)).transpose()
            })?;
            if let Some(flow) = handled {
                return Ok(flow);
            }
        }
        Err(stop)
    }

    pub(super) fn using(&mut self, resources: &[Variable], body: &[Statement], sink: &mut Sink) -> Outcome<Flow> {
        let Some((first, others)) = resources.split_first() else { return self.sequence(body, sink) };
        let resource = self.declare(first)?;
        let outcome = self.deeper(|machine| machine.using(others, body, sink));
        self.clean_up(outcome, |machine| machine.dispose(&resource, first.span).map(|()| Flow::Next))
    }

    fn dispose(&mut self, resource: &Value, span: Span) -> Outcome<()> {
        self.place = span;
        let target = Target::Value(resource.clone());
        let is_declared = target.declared().is_some_and(|(class, _)| class.find("Dispose", true).is_some());
        if is_declared || self.has_native(&target.native().unwrap_or_default(), "Dispose") {
            self.call_member(&target, "Dispose", &mut Vec::new().into()).map_err(|stop| stop.at(span))?;
        }
        Ok(())
    }
}
