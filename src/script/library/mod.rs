//! The part of the .NET library that scripts can use. Where versions differ, it behaves as .NET Framework 4 does in en-US.

mod arguments;
mod builder;
mod characters;
pub mod collections;
pub mod culture;
mod date_format;
pub mod enums;
mod format;
pub mod linq;
mod number_format;
mod text;
mod utf16;

use super::class::{get, method, static_get};
use super::{Class, Stop, Value};

pub use collections::{Dictionary, LIST};
pub use format::{composite, format, plain_text};
pub use linq::ENUMERABLE;

/// Every class that a script can name, in groups.
pub static CLASSES: &[&[&Class]] =
    &[&[&DB_NULL], text::CLASSES, builder::CLASSES, characters::CLASSES, culture::CLASSES, collections::CLASSES, linq::CLASSES];

/// The class that holds a value's members. That of null holds what a `Nullable` without a value still answers.
pub fn class_of(value: &Value) -> &'static Class {
    match value {
        Value::DbNull => &DB_NULL,
        Value::Char(_) => &characters::CHAR,
        Value::Text(_) => &text::STRING,
        Value::List(_) => &LIST,
        Value::Object(object) => object.class(),
        _ => &NULLABLE,
    }
}

/// A `T?` that has a value is that value, so this is the base of every value type.
pub static NULLABLE: Class = Class {
    name: "Nullable",
    also: &[],
    base: None,
    members: &[
        get("HasValue", |call| Ok((!matches!(call.this, Value::Null)).into())),
        get("Value", |call| match &call.this {
            Value::Null => Err(Stop::exception("InvalidOperationException", "Nullable object must have a value.")),
            value => Ok(value.clone()),
        }),
        method("GetValueOrDefault", |call| match &call.this {
            // Null does not know its type, so it has no default to give.
            Value::Null => call.argument(0),
            value => Ok(value.clone()),
        }),
    ],
};

static DB_NULL: Class = Class { name: "DBNull", also: &[], base: None, members: &[static_get("Value", |_| Ok(Value::DbNull))] };
