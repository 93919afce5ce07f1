//! The members that every value has.

use std::rc::Rc;

use super::Machine;
use super::basic::Basic;
use super::compare::is_same;
use super::objects::{Instance, Record};
use crate::script::class::{Kind, method, new, static_method};
use crate::script::library::class_of;
use crate::script::{Call, Class, Object, Outcome, Value, library};

/// Lets a member of the interpreter's own classes use all of the machine.
fn with_machine(call: &mut Call, work: impl Fn(&mut Machine, &Value, &[Value]) -> Outcome<Value>) -> Outcome<Value> {
    let mut result = Value::Null;
    let (this, arguments) = (&call.this, &*call.arguments);
    let mut run =
        |machine: &mut Machine| work(machine, this, arguments).map(|value| result = value).map(std::ops::ControlFlow::Continue);
    call.runtime.with_machine(&mut run).map(|_| result)
}

struct Plain;

impl Object for Plain {
    fn class(&self) -> &'static Class {
        &OBJECT
    }
}

/// These are what `base` reaches, so they never call an override.
pub static OBJECT: Class = Class {
    name: "Object",
    also: &["ValueType", "IDisposable"],
    base: None,
    members: &[
        new(|_| Ok(Value::object(Plain))),
        method("ToString", |call| match call.arguments.first() {
            Some(Value::Text(format)) if !matches!(call.this, Value::Object(_) | Value::List(_)) => {
                library::format(call.runtime, &call.this, format).map(Value::Text)
            }
            Some(_) => Err(call.no_overload()),
            None => with_machine(call, |machine, this, _| machine.plain_text(this)),
        }),
        method("Equals", |call| {
            let other = call.argument(0)?;
            // A number's own overload takes whatever converts to its type, as an `Int32` constant may to a narrower one.
            if let (Some(own), Some(given)) = (Basic::of(&call.this), Basic::of(&other))
                && !(own == given
                    || (given.widens_to(own) && given != Basic::Decimal)
                    || matches!((own, given), (Basic::Integer(_), Basic::Int32)))
            {
                return Ok(false.into());
            }
            with_machine(call, |machine, this, _| machine.have_equal_parts(this, &other).map(Value::Bool))
        }),
        method("GetHashCode", |call| {
            with_machine(call, |machine, this, _| match this {
                Value::Int(_) => Ok(this.clone()),
                _ => machine.plain_hash(this).map(|hash| Value::Int(hash as i32)),
            })
        }),
        method("GetType", |call| with_machine(call, |machine, this, _| Ok(machine.type_of(this)))),
        static_method("Equals", |call| {
            let (left, right) = (call.argument(0)?, call.argument(1)?);
            Ok((Basic::of(&left) == Basic::of(&right) && call.runtime.equal(&left, &right)?).into())
        }),
        static_method("ReferenceEquals", |call| Ok(is_same(&call.argument(0)?, &call.argument(1)?).into())),
    ],
};

/// A `Nullable` without a value whose type is known, and with it that type's default.
struct Absent(Value);

pub fn absent(default: Value) -> Value {
    Value::object(Absent(default))
}

impl Object for Absent {
    fn class(&self) -> &'static Class {
        static ABSENT: Class = Class {
            name: "Nullable",
            also: &[],
            base: None,
            members: &[method("GetValueOrDefault", |call| call.argument(0).or_else(|_| Ok(call.this::<Absent>()?.0.clone())))],
        };
        &ABSENT
    }
}

impl Machine<'_> {
    pub(super) fn text_of(&mut self, value: &Value) -> Outcome<Rc<str>> {
        if !matches!(value, Value::Object(_) | Value::List(_)) {
            return Ok(library::plain_text(value));
        }
        let text = self.deeper(|machine| match machine.call_override(value, "ToString", &[])? {
            Some(text) => Ok(text),
            None => match machine.natives.member(class_of(value), Kind::Method, "ToString") {
                Some(member) => machine.run_native(member, "ToString", value.clone(), &mut Vec::new().into()),
                None => machine.plain_text(value),
            },
        })?;
        Ok(library::plain_text(&text))
    }

    fn plain_text(&mut self, value: &Value) -> Outcome<Value> {
        if let Some(text) = self.exception_text(value)? {
            return Ok(text);
        }
        let Some(record) = value.downcast::<Record>() else {
            return Ok(Value::Text(match value {
                Value::List(list) if list.is_array => format!("System.{}", self.type_name(value)).into(),
                _ if value.downcast::<Instance>().is_some() => self.type_name(value),
                _ => library::plain_text(value),
            }));
        };
        let values = record.values.borrow().clone();
        let texts: Vec<Rc<str>> = values.iter().map(|value| self.text_of(value)).collect::<Outcome<_>>()?;
        let mut parts = vec![if record.is_tuple { "(" } else { "{ " }];
        for (index, (name, text)) in record.names.iter().zip(&texts).enumerate() {
            parts.extend((index > 0).then_some(", "));
            parts.extend(name.as_deref().filter(|_| !record.is_tuple).into_iter().flat_map(|name| [name, " = "]));
            parts.push(text);
        }
        parts.push(if record.is_tuple { ")" } else { " }" });
        self.joined(&parts)
    }
}
