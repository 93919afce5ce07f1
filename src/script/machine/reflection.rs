//! `Type`, and the static members of `Enum`.

use std::rc::Rc;

use super::Machine;
use super::basic::Basic;
use super::convert::unknown_type;
use super::names::{has_prefix, last_name};
use super::program::Named;
use crate::script::class::{get, method, static_method};
use crate::script::tree::Type;
use crate::script::{Call, Class, Enumeration, Object, Outcome, Stop, Value, library};

/// What `typeof` and `GetType` give.
pub struct TypeObject {
    /// Without its namespace, such as `Int32` or `String[]`.
    pub name: Rc<str>,
    pub enumeration: Option<Rc<Enumeration>>,
}

impl TypeObject {
    pub fn named(name: &str) -> Value {
        Value::object(Self { name: name.into(), enumeration: None })
    }

    fn basic(&self) -> Option<Basic> {
        Basic::named(&self.name)
    }
}

impl Object for TypeObject {
    fn class(&self) -> &'static Class {
        &TYPE
    }

    fn parts(&self) -> Option<Vec<Value>> {
        Some(vec![Value::Text(self.name.clone())])
    }
}

fn full_name(call: &mut Call) -> Outcome<Value> {
    let name = call.this::<TypeObject>()?.name.clone();
    let item = name.trim_end_matches("[]");
    Ok(if Basic::named(item).is_some() || ["DBNull", "DateTimeOffset"].contains(&item) || super::exceptions::is_exception(item) {
        format!("System.{name}").into()
    } else {
        Value::Text(name)
    })
}

fn test(call: &Call, holds: fn(&TypeObject) -> bool) -> Outcome<Value> {
    Ok(holds(&*call.this::<TypeObject>()?).into())
}

pub static TYPE: Class = Class {
    name: "Type",
    also: &[],
    base: None,
    members: &[
        get("Name", |call| Ok(Value::Text(call.this::<TypeObject>()?.name.clone()))),
        get("FullName", full_name),
        method("ToString", full_name),
        get("IsEnum", |call| test(call, |kind| kind.enumeration.is_some())),
        get("IsArray", |call| test(call, |kind| kind.name.ends_with(']'))),
        get("IsPrimitive", |call| {
            test(call, |kind| {
                kind.basic().is_some_and(|basic| basic == Basic::Boolean || (basic.rank().is_some() && basic != Basic::Decimal))
            })
        }),
        static_method("GetType", |call| {
            let name = call.text(0)?;
            let known = name
                .strip_prefix("System.")
                .filter(|name| Basic::named(name.trim_end_matches("[]")).is_some() || *name == "DateTimeOffset");
            known.map(TypeObject::named).ok_or_else(|| Stop::unsupported(format!("`Type.GetType(\"{name}\")`")))
        }),
    ],
};

/// The enum that a call names, by a type argument or else by its first argument, and the position of the next.
fn subject(call: &mut Call) -> Outcome<(Rc<Enumeration>, usize)> {
    let first = call.arguments.first().and_then(Value::downcast::<TypeObject>);
    let example = match call.types.first() {
        Some(kind) => call.runtime.default_of(kind)?,
        None => call.arguments.last().cloned().unwrap_or_default(),
    };
    match (first.and_then(|kind| kind.enumeration.clone()), example) {
        (Some(enumeration), _) => Ok((enumeration, 1)),
        (None, Value::Enum(enumeration, _)) => Ok((enumeration, 0)),
        _ => Err(call.no_overload()),
    }
}

fn read(call: &mut Call) -> Outcome<(Rc<Enumeration>, Rc<str>, Option<Value>)> {
    let (enumeration, next) = subject(call)?;
    let text = library::plain_text(&call.argument(next)?);
    let value = library::enums::read(&enumeration, &text, matches!(call.arguments.get(next + 1), Some(Value::Bool(true))));
    Ok((enumeration, text, value))
}

fn each_constant(call: &mut Call, give: fn(&Rc<Enumeration>, &(Rc<str>, i64)) -> Value) -> Outcome<Value> {
    let (enumeration, _) = subject(call)?;
    let mut constants: Vec<_> = enumeration.values.iter().collect();
    constants.sort_by_key(|(_, number)| *number as u64);
    Ok(Value::array(constants.into_iter().map(|constant| give(&enumeration, constant)).collect()))
}

fn name_of(call: &mut Call) -> Outcome<Option<Value>> {
    let (enumeration, next) = subject(call)?;
    let (given, number) = (call.argument(next)?, call.integer(next).ok());
    let is_meant =
        |(name, known): &&(Rc<str>, i64)| number == Some(*known) || matches!(&given, Value::Text(text) if text == name);
    Ok(enumeration.values.iter().find(is_meant).map(|(name, _)| Value::Text(name.clone())))
}

pub static ENUM: Class = Class {
    name: "Enum",
    also: &[],
    base: Some(&library::FORMATTABLE),
    members: &[
        static_method("Parse", |call| {
            let (_, text, value) = read(call)?;
            value.ok_or_else(|| Stop::exception("ArgumentException", format!("Requested value '{text}' was not found.")))
        }),
        static_method("TryParse", |call| {
            let (enumeration, _, value) = read(call)?;
            let found = value.is_some();
            call.arguments
                .last_mut()
                .into_iter()
                .for_each(|last| *last = value.clone().unwrap_or(Value::Enum(enumeration.clone(), 0)));
            Ok(found.into())
        }),
        static_method("GetValues", |call| each_constant(call, |kind, (_, number)| Value::Enum(kind.clone(), *number))),
        static_method("GetNames", |call| each_constant(call, |_, (name, _)| Value::Text(name.clone()))),
        static_method("GetName", |call| name_of(call).map(Value::from)),
        static_method("IsDefined", |call| Ok(name_of(call)?.is_some().into())),
        static_method("ToObject", |call| subject(call).and_then(|(kind, next)| Ok(Value::Enum(kind, call.integer(next)?)))),
        method("HasFlag", |call| {
            let flag = call.integer(0)?;
            Ok(matches!(call.this, Value::Enum(_, number) if number & flag == flag).into())
        }),
    ],
};

impl Machine<'_> {
    pub(super) fn type_of(&self, value: &Value) -> Value {
        let enumeration = if let Value::Enum(enumeration, _) = value { Some(enumeration.clone()) } else { None };
        Value::object(TypeObject { name: self.type_name(value), enumeration })
    }

    pub(super) fn type_object(&mut self, kind: &Type) -> Outcome<Value> {
        let kind = self.resolved(kind);
        let (written, named) = (last_name(&kind.name), self.declared_as(&kind));
        if named.is_none() && has_prefix(written, 'T') {
            return Err(unknown_type(&kind));
        }
        let spelt = named.as_ref().map(Named::name).filter(|name| name.eq_ignore_ascii_case(written));
        let name = Basic::named(written).map(Basic::name).or(spelt).unwrap_or(written);
        let name = if kind.is_nullable && kind.ranks.is_empty() { "Nullable`1" } else { name };
        let name = format!("{name}{}", "[]".repeat(kind.ranks.len())).into();
        Ok(Value::object(TypeObject { name, enumeration: self.enumeration_of(named.as_ref())? }))
    }
}
