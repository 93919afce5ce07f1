//! Classes that are written in Rust: the library's and the host's. A member is one entry in its class's table.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::tree::Type;
use super::{Enumeration, Object, Outcome, Runtime, Stop, Value};

pub struct Class {
    /// Its last name, without type arguments, such as `StringBuilder`.
    pub name: &'static str,
    /// Other names for the same class, such as `OleDbCommand` beside `SqlCommand`, and its interfaces.
    pub also: &'static [&'static str],
    pub base: Option<&'static Class>,
    /// Names are matched without regard to case. Overloads are one entry.
    pub members: &'static [Member],
}

impl Class {
    pub fn is(&self, name: &str) -> bool {
        std::iter::once(&self.name).chain(self.also).any(|known| known.eq_ignore_ascii_case(name))
            || self.base.is_some_and(|base| base.is(name))
    }

    /// Its names and numbers, if it was made by `enumeration!`.
    pub fn enumeration(&'static self) -> Option<Rc<Enumeration>> {
        let Kind::Constants { constants, are_flags } = self.members.first()?.kind else { return None };
        Some(shared_enumeration(self.name, constants, are_flags))
    }

    /// The value of this enum that has a number. Of any other class, the number itself.
    pub fn constant(&'static self, number: i64) -> Value {
        self.enumeration().map_or(Value::Long(number), |enumeration| Value::Enum(enumeration, number))
    }

    /// The value of this enum that has a name, in any case.
    pub fn constant_named(&'static self, name: &str) -> Option<Value> {
        let enumeration = self.enumeration()?;
        let number = enumeration.values.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?.1;
        Some(Value::Enum(enumeration, number))
    }
}

/// An enum's class: `static SIDE: Class = enumeration!(Side: Left, Right, Both = 8);`. A name without a number follows the last.
/// `flags` before its name is `[Flags]`.
macro_rules! enumeration {
    (flags $name:ident: $($rest:tt)+) => { $crate::script::class::enumeration!(@true, $name: $($rest)+) };
    ($name:ident: $($rest:tt)+) => { $crate::script::class::enumeration!(@false, $name: $($rest)+) };
    (@$are_flags:literal, $name:ident: $($constant:ident $(= $number:expr)?),+ $(,)?) => {
        $crate::script::Class {
            name: stringify!($name),
            also: &["Enum"],
            base: None,
            members: &[$crate::script::class::Member {
                name: "",
                kind: $crate::script::class::Kind::Constants {
                    constants: &[$((stringify!($constant), { let [.., number] = [None $(, Some($number))?]; number })),+],
                    are_flags: $are_flags,
                },
                run: |call| Err(call.no_overload()),
            }],
        }
    };
}
pub(crate) use enumeration;

pub type Constants = &'static [(&'static str, Option<i64>)];

fn shared_enumeration(name: &'static str, constants: Constants, is_flags: bool) -> Rc<Enumeration> {
    thread_local!(static MADE: RefCell<HashMap<&'static str, Rc<Enumeration>>> = RefCell::default());
    let make = || {
        let numbered = constants.iter().scan(-1, |last, &(constant, number)| {
            *last = number.unwrap_or(*last + 1);
            Some((constant.into(), *last))
        });
        Rc::new(Enumeration { name: name.into(), values: numbered.collect(), is_flags })
    };
    MADE.with_borrow_mut(|made| made.entry(name).or_insert_with(make).clone())
}

pub struct Member {
    pub name: &'static str,
    pub kind: Kind,
    pub run: Function,
}

pub type Function = fn(&mut Call) -> Outcome<Value>;

/// An indexer is the property `Item`, whose arguments are the indexes. A setter's last argument is the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    New,
    Get,
    Set,
    Method,
    StaticGet,
    StaticMethod,
    /// The only member of an enum.
    Constants {
        constants: Constants,
        are_flags: bool,
    },
}

pub const fn new(run: Function) -> Member {
    Member { name: "new", kind: Kind::New, run }
}

pub const fn get(name: &'static str, run: Function) -> Member {
    Member { name, kind: Kind::Get, run }
}

pub const fn set(name: &'static str, run: Function) -> Member {
    Member { name, kind: Kind::Set, run }
}

pub const fn method(name: &'static str, run: Function) -> Member {
    Member { name, kind: Kind::Method, run }
}

pub const fn static_get(name: &'static str, run: Function) -> Member {
    Member { name, kind: Kind::StaticGet, run }
}

pub const fn static_method(name: &'static str, run: Function) -> Member {
    Member { name, kind: Kind::StaticMethod, run }
}

pub struct Call<'c> {
    pub runtime: &'c mut dyn Runtime,
    /// For a constructor, the class's name as written; otherwise the member's.
    pub name: &'c str,
    /// Null for a static member.
    pub this: Value,
    /// What is left in one that was passed by `ref` or `out` goes back to its variable.
    pub arguments: &'c mut [Value],
    pub types: &'c [Type],
}

pub fn no_overload(member: &str) -> Stop {
    Stop::unsupported(format!("`{member}` with these arguments"))
}

impl Call<'_> {
    /// The error for arguments that fit no overload that is implemented.
    pub fn no_overload(&self) -> Stop {
        no_overload(self.name)
    }

    pub fn this<T: Object>(&self) -> Outcome<Rc<T>> {
        self.this.downcast().ok_or_else(|| self.no_overload())
    }

    pub fn argument(&self, position: usize) -> Outcome<Value> {
        self.arguments.get(position).cloned().ok_or_else(|| self.no_overload())
    }

    /// The argument; or, when VB tries the call again, what it converts to.
    pub fn argument_as(&self, position: usize, kind: &str) -> Outcome<Value> {
        let value = self.argument(position)?;
        Ok(self.runtime.narrowed(&value, kind).unwrap_or(value))
    }

    pub fn text(&self, position: usize) -> Outcome<Rc<str>> {
        match self.argument_as(position, "String")? {
            Value::Text(text) => Ok(text),
            Value::Char(character) => Ok(character.to_string().into()),
            Value::Null => Err(Stop::exception("ArgumentNullException", format!("an argument of `{}` is null", self.name))),
            _ => Err(self.no_overload()),
        }
    }

    pub fn integer(&self, position: usize) -> Outcome<i64> {
        match self.argument_as(position, "Int64")? {
            Value::Int(number) => Ok(number.into()),
            Value::Long(number) | Value::Enum(_, number) => Ok(number),
            Value::Integer(_, number) => number.try_into().map_err(|_| self.no_overload()),
            _ => Err(self.no_overload()),
        }
    }
}
