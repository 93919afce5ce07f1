//! Types as they are written: what is of one, and what converts to one.

use std::borrow::Cow;
use std::rc::Rc;

use rust_decimal::Decimal;

use super::Machine;
use super::basic::Basic;
use super::exceptions::null_reference;
use super::grid::Grid;
use super::names::{has_prefix, last_name};
use super::numbers::{self, Fit};
use super::objects::{Function, Instance, Record};
use super::overloading::{EXPLICIT, IMPLICIT};
use super::program::Named;
use super::scope::Slot;
use crate::script::library::class_of;
use crate::script::tree::{CastKind, Name, Type};
use crate::script::{Enumeration, Outcome, Stop, Value, library};

const TICKS_IN_A_DAY: i64 = 864_000_000_000;

/// By its class alone.
pub fn is_named(value: &Value, name: &str) -> bool {
    let among = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
    match value {
        Value::Null => false,
        Value::Object(object) => object.is(name),
        Value::Enum(kind, _) => among(&[&kind.name, "Enum", "ValueType"]),
        Value::List(list) => {
            among(&[if list.is_array { "Array" } else { "List" }, "IList", "ICollection", "IReadOnlyList", "IReadOnlyCollection"])
                || (!among(&["Array", "List"]) && class_of(value).is(name))
        }
        Value::DbNull => among(&["DBNull"]),
        _ => among(&["IComparable", "IConvertible"]) || (among(&["ValueType"]) && !matches!(value, Value::Text(_))),
    }
}

/// A type, where what it stands for is `meant`.
fn standing_for(kind: &Type, meant: Type) -> Type {
    let ranks = [&kind.ranks[..], &meant.ranks].concat();
    Type { span: kind.span, is_nullable: kind.is_nullable || meant.is_nullable, ranks, ..meant }
}

/// A type, unless it is one of these parameters.
pub fn substituted(kind: &Type, given: &[(Name, Type)]) -> Type {
    given.iter().find(|(name, _)| *name == kind.name).map_or_else(|| kind.clone(), |(_, meant)| standing_for(kind, meant.clone()))
}

impl Machine<'_> {
    /// Sees through aliases, type parameters and `Nullable<T>`.
    pub(super) fn resolved<'t>(&self, kind: &'t Type) -> Cow<'t, Type> {
        let context = &self.scope.context;
        let given = context.type_arguments.iter().find(|(name, _)| *name == kind.name).map(|(_, given)| given.clone());
        let alias = || context.class.program()?.aliases.find(&kind.name, self.is_vb()).cloned();
        if let Some(meant) = given.or_else(alias) {
            return Cow::Owned(standing_for(kind, meant));
        }
        match &kind.arguments[..] {
            [] => Cow::Borrowed(kind),
            [inner] if last_name(&kind.name).eq_ignore_ascii_case("Nullable") => {
                Cow::Owned(Type { is_nullable: true, ranks: kind.ranks.clone(), ..self.resolved(inner).into_owned() })
            }
            _ if context.type_arguments.is_empty() => Cow::Borrowed(kind),
            arguments => Cow::Owned(Type { arguments: self.all_resolved(arguments), ..kind.clone() }),
        }
    }

    pub(super) fn all_resolved(&self, kinds: &[Type]) -> Vec<Type> {
        kinds.iter().map(|kind| self.resolved(kind).into_owned()).collect()
    }

    pub(super) fn declared_as(&self, kind: &Type) -> Option<Named> {
        if kind.ranks.is_empty() { self.find_type(last_name(&kind.name), true) } else { None }
    }

    pub(super) fn enumeration_of(&mut self, named: Option<&Named>) -> Outcome<Option<Rc<Enumeration>>> {
        match named {
            Some(Named::Native(class)) => Ok(class.enumeration()),
            Some(Named::Enum(declared)) => self.number_enum(declared).map(Some),
            _ => Ok(None),
        }
    }

    /// `None` if the type is not one that bimlc knows. Type arguments are not compared, but for a list's.
    pub(super) fn matches(&mut self, value: &Value, kind: &Type) -> Option<bool> {
        if let Some(basic) = Basic::of_type(kind) {
            return Some(if basic == Basic::Object { !matches!(value, Value::Null) } else { Basic::of(value) == Some(basic) });
        }
        let name = last_name(&kind.name);
        if let Some((_, inner)) = kind.ranks.split_first() {
            let is_array = matches!(value, Value::List(list) if list.is_array) || value.downcast::<Grid>().is_some();
            return Some(is_array && self.may_hold(value, &Type { ranks: inner.to_vec(), ..kind.clone() }));
        }
        let is_sequence =
            || ["IEnumerable", "IOrderedEnumerable", "IQueryable"].iter().any(|known| known.eq_ignore_ascii_case(name));
        if is_named(value, name) || (is_sequence() && self.has_items(value)) {
            return Some(!matches!(&kind.arguments[..], [item] if !self.may_hold(value, item)));
        }
        let is_known = is_sequence() || self.declared_as(kind).is_some() || super::exceptions::is_exception(name);
        (is_known || matches!(value, Value::Null)).then_some(false)
    }

    /// Judges a list by its first item.
    fn may_hold(&mut self, value: &Value, item: &Type) -> bool {
        let first = match value {
            Value::List(list) => list.items.borrow().first().cloned(),
            Value::Text(_) => Some(Value::Char(' ')),
            _ => None,
        };
        first.is_none_or(|first| matches!(first, Value::Null) || self.matches(&first, item) != Some(false))
    }

    pub(super) fn is_of(&mut self, value: &Value, kind: &Type) -> Outcome<bool> {
        let kind = self.resolved(kind);
        self.matches(value, &kind).ok_or_else(|| unknown_type(&kind))
    }

    pub(super) fn default_value(&mut self, kind: &Type) -> Outcome<Value> {
        let kind = self.resolved(kind);
        if kind.is_nullable {
            return Ok(Value::Null);
        }
        if let Some(basic) = Basic::of_type(&kind) {
            return Ok(basic.default_value());
        }
        match self.declared_as(&kind) {
            Some(Named::User(class)) if class.is_struct => {
                self.deeper(|machine| machine.blank(&class, machine.all_resolved(&kind.arguments))).map(|it| Value::Object(it))
            }
            named => Ok(self.enumeration_of(named.as_ref())?.map_or(Value::Null, |enumeration| Value::Enum(enumeration, 0))),
        }
    }

    /// What an assignment does. It leaves an object as it is, whatever the type, unless a class declares a conversion.
    pub(super) fn coerced(&mut self, value: Value, to: &Type) -> Outcome<Value> {
        if to.arguments.iter().any(|element| element.label.is_some())
            && let Some(tuple) = value.downcast::<Record>()
            && tuple.names.len() == to.arguments.len()
        {
            let names = to.arguments.iter().map(|element| element.label.clone()).collect();
            return self.made(
                Value::object(Record { is_tuple: true, names, values: tuple.values.clone() }),
                tuple.names.len() * size_of::<Slot>(),
            );
        }
        if let Some(converted) = self.converted(IMPLICIT, &value, to)? {
            return Ok(converted);
        }
        if matches!(value, Value::List(_) | Value::Object(_)) && Basic::of_type(to).is_none() {
            return Ok(value);
        }
        let to = self.resolved(to);
        match (Basic::of_type(&to), &value) {
            (Some(basic), _) if basic == Basic::Object || Basic::of(&value) == Some(basic) => Ok(value),
            (_, Value::Null) => self.default_value(&to),
            (Some(basic), _) if self.is_vb() => self.convert_loosely(value, basic),
            (Some(basic), _) => match numbers::kind_of(&value) {
                Some(from) if basic.rank().is_some() && (from.bits().is_some() || basic.bits().is_none()) => {
                    numbers::convert(&value, basic, Fit::Check)
                }
                _ => Err(self.invalid_cast(&value, basic.name())),
            },
            // As a string, it would join with a name to the wrong name.
            (None, Value::Text(_)) if last_name(&to.name).eq_ignore_ascii_case("XNamespace") => Err(unknown_type(&to)),
            (None, Value::Text(text)) if !to.ranks.is_empty() && &*to.name == "Char" => {
                Ok(Value::array(text.chars().map(Value::Char).collect()))
            }
            (None, _) => Ok(self.as_enum(&value, &to)?.unwrap_or(value)),
        }
    }

    fn as_enum(&mut self, value: &Value, to: &Type) -> Outcome<Option<Value>> {
        let Some(number) = numbers::integer(value) else { return Ok(None) };
        let named = self.declared_as(to);
        Ok(self.enumeration_of(named.as_ref())?.map(|enumeration| Value::Enum(enumeration, number as i64)))
    }

    pub(super) fn cast_value(&mut self, value: Value, to: &Type, kind: CastKind) -> Outcome<Value> {
        let to = self.resolved(to);
        let (basic, matches) = (Basic::of_type(&to), self.matches(&value, &to));
        let name = last_name(&to.name);
        let is_erased = matches.is_none() && (has_prefix(name, 'T') || value.downcast::<Function>().is_some());
        if matches == Some(true) || is_erased {
            return Ok(value);
        }
        if kind != CastKind::OrNull
            && let Some(converted) = self.converted(EXPLICIT, &value, &to)?
        {
            return Ok(converted);
        }
        match (kind, basic, &value) {
            (CastKind::OrNull, ..) => matches.map(|_| Value::Null).ok_or_else(|| unknown_type(&to)),
            (_, _, Value::Null) => match self.default_value(&to)? {
                default if self.is_vb() || matches!(default, Value::Null) => Ok(default),
                _ => Err(null_reference(&format!("null cannot be cast to `{name}`"))),
            },
            (_, Some(basic), Value::Object(_)) if let Some(text) = library::xml::value_text(&value) => match basic {
                Basic::String | Basic::Boolean => self.convert_loosely(text, basic),
                Basic::DateTime | Basic::TimeSpan => Err(Stop::unsupported(format!("casting XML to `{name}`"))),
                _ => self.call_library(basic.name(), "Parse", vec![text]),
            },
            (CastKind::Converting, Some(basic), _) => self.convert_loosely(value, basic),
            (_, Some(basic), _) if basic.rank().is_some() && numbers::kind_of(&value).is_some() => {
                numbers::convert(&value, basic, Fit::Wrap)
            }
            _ if matches.is_none() => Err(unknown_type(&to)),
            _ => self.as_enum(&value, &to)?.ok_or_else(|| self.invalid_cast(&value, name)),
        }
    }

    /// VB's conversions, which also round, parse and print.
    pub(super) fn convert_loosely(&mut self, value: Value, to: Basic) -> Outcome<Value> {
        let is_numeric = to.rank().is_some();
        match (to, &value) {
            _ if to == Basic::Object || Basic::of(&value) == Some(to) => Ok(value),
            (_, Value::Null) => Ok(to.default_value()),
            (Basic::String, Value::List(list)) if list.items.borrow().iter().all(|item| matches!(item, Value::Char(_))) => {
                Ok(list.items.borrow().iter().map(library::plain_text).map(|text| text.to_string()).collect::<String>().into())
            }
            (_, Value::DbNull | Value::List(_) | Value::Object(_)) => Err(self.invalid_cast(&value, to.name())),
            (Basic::String, _) => self.vb_text(&value).map(Value::Text),
            (Basic::Char, Value::Text(text)) => Ok(Value::Char(text.chars().next().unwrap_or('\0'))),
            (Basic::Boolean, Value::Text(text)) if text.trim().eq_ignore_ascii_case("true") => Ok(Value::Bool(true)),
            (Basic::Boolean, Value::Text(text)) if text.trim().eq_ignore_ascii_case("false") => Ok(Value::Bool(false)),
            (Basic::DateTime, Value::Text(_)) => self
                .call_library("DateTime", "Parse", vec![value.clone()])
                .map_err(|stop| if stop.0.exception.is_some() { self.invalid_cast(&value, "Date") } else { stop }),
            (_, Value::Text(text)) if is_numeric || to == Basic::Boolean => {
                let number = parse_number(text, to).ok_or_else(|| self.invalid_cast(&value, to.name()))?;
                self.convert_loosely(number, to)
            }
            (_, Value::Bool(flag)) if is_numeric => numbers::convert(&Value::Int(-i32::from(*flag)), to, Fit::Wrap),
            (_, _) => match numbers::real(&value) {
                Some(number) if to == Basic::Boolean => Ok(Value::Bool(number != 0.0)),
                Some(_) if is_numeric => numbers::convert(&value, to, Fit::Check),
                _ => Err(self.invalid_cast(&value, to.name())),
            },
        }
    }

    /// What joining it to a string adds.
    pub(super) fn operand_text(&mut self, value: &Value) -> Outcome<Rc<str>> {
        if self.is_vb() { self.vb_text(value) } else { self.text_of(value) }
    }

    fn vb_text(&mut self, value: &Value) -> Outcome<Rc<str>> {
        match value {
            Value::Enum(_, number) => Ok(number.to_string().into()),
            Value::DateTime(ticks, _) if *ticks < TICKS_IN_A_DAY => self.formatted(value, "T"),
            Value::DateTime(ticks, _) if ticks % TICKS_IN_A_DAY == 0 => self.formatted(value, "d"),
            _ => self.text_of(value),
        }
    }

    fn invalid_cast(&self, value: &Value, to: &str) -> Stop {
        Stop::exception(
            "InvalidCastException",
            format!("a value of type `{}` cannot be converted to `{to}`", self.type_name(value)),
        )
    }

    pub(super) fn type_name(&self, value: &Value) -> Rc<str> {
        if let Some(instance) = value.downcast::<Instance>() {
            return instance.class.name.clone();
        }
        match value {
            Value::Null => "null".into(),
            Value::DbNull => "DBNull".into(),
            Value::Enum(enumeration, _) => enumeration.name.clone(),
            Value::List(list) if list.is_array => {
                format!("{}[]", list.item.as_ref().map_or("Object", |item| last_name(&item.name))).into()
            }
            _ => super::exceptions::name_of(value)
                .unwrap_or_else(|| Basic::of(value).map_or(class_of(value).name, Basic::name).into()),
        }
    }
}

pub fn unknown_type(kind: &Type) -> Stop {
    Stop::unsupported(format!("the type `{}`", kind.name)).at(kind.span)
}

/// Converts between numbers and text, as VB does for an argument.
pub fn narrowed(value: &Value, kind: &str) -> Option<Value> {
    let to = [Basic::String, Basic::Int64, Basic::Double].into_iter().find(|basic| basic.name() == kind)?;
    match value {
        Value::Null if to != Basic::String => Some(to.default_value()),
        Value::Text(text) if to != Basic::String => numbers::convert(&parse_number(text, to)?, to, Fit::Check).ok(),
        Value::Enum(..) | Value::Char(_) => None,
        _ if to == Basic::String => numbers::real(value).map(|_| Value::Text(library::plain_text(value))),
        _ => numbers::real(value).and_then(|_| numbers::convert(value, to, Fit::Check).ok()),
    }
}

/// VB also reads amounts, such as `$1,200`, `(3)` and `3-`.
fn parse_number(text: &str, to: Basic) -> Option<Value> {
    let text = text.trim().replace(',', "");
    let negative =
        text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).or(text.strip_suffix('-')).or(text.strip_prefix('-'));
    let amount = negative.unwrap_or(&text);
    let text = [if negative.is_some() { "-" } else { "" }, amount.strip_prefix('$').unwrap_or(amount)].concat();
    if let Some(digits) = text.strip_prefix("&H").or(text.strip_prefix("&h")) {
        return i64::from_str_radix(digits, 16).ok().map(Value::Long);
    }
    let exact =
        Decimal::from_str_exact(&text).ok().filter(|_| !matches!(to, Basic::Double | Basic::Single) && !text.contains('_'));
    exact.map(Value::Decimal).or_else(|| text.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Double))
}
