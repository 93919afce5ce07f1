//! `Char`.

use unicode_properties::{GeneralCategory as Category, GeneralCategoryGroup as Group, UnicodeGeneralCategory};

use super::NULLABLE;
use super::arguments::{bad_format, out_of_range};
use super::culture::{lower, upper};
use super::utf16::Units;
use crate::script::class::{method, static_get, static_method};
use crate::script::{Call, Class, Outcome, Value};

pub const CLASSES: &[&Class] = &[&CHAR];

pub static CHAR: Class = Class {
    name: "Char",
    also: &["IComparable", "IConvertible"],
    base: Some(&NULLABLE),
    members: &[
        static_get("MinValue", |_| Ok(Value::Char('\0'))),
        static_get("MaxValue", |_| Ok(Value::Char('\u{ffff}'))),
        static_method("IsDigit", |call| test(call, is_digit)),
        static_method("IsLetter", |call| test(call, is_letter)),
        static_method("IsLetterOrDigit", |call| test(call, |it| is_letter(it) || is_digit(it))),
        static_method("IsNumber", |call| test(call, char::is_numeric)),
        static_method("IsUpper", |call| test(call, |it| it.general_category() == Category::UppercaseLetter)),
        static_method("IsLower", |call| test(call, |it| it.general_category() == Category::LowercaseLetter)),
        static_method("IsWhiteSpace", |call| test(call, char::is_whitespace)),
        static_method("IsControl", |call| test(call, char::is_control)),
        static_method("IsPunctuation", |call| test(call, |it| it.general_category_group() == Group::Punctuation)),
        static_method("IsSeparator", |call| test(call, |it| it.general_category_group() == Group::Separator)),
        static_method("IsSymbol", |call| test(call, |it| it.general_category_group() == Group::Symbol)),
        static_method("ToUpper", |call| Ok(Value::Char(upper(call.character(0)?)))),
        static_method("ToUpperInvariant", |call| Ok(Value::Char(upper(call.character(0)?)))),
        static_method("ToLower", |call| Ok(Value::Char(lower(call.character(0)?)))),
        static_method("ToLowerInvariant", |call| Ok(Value::Char(lower(call.character(0)?)))),
        static_method("ToString", |call| Ok(Value::Text(call.text(0)?))),
        static_method("Parse", |call| parse(&call.text(0)?)),
        static_method("ConvertFromUtf32", |call| {
            let character = u32::try_from(call.integer(0)?).ok().and_then(char::from_u32);
            Ok(character.ok_or_else(|| out_of_range(call.name))?.to_string().into())
        }),
        method("CompareTo", |call| match call.this {
            Value::Char(this) => Ok(Value::Int(this as i32 - call.character(0)? as i32)),
            _ => Err(call.no_overload()),
        }),
    ],
};

pub fn parse(text: &str) -> Outcome<Value> {
    text.parse().map(Value::Char).map_err(|_| bad_format("String must be exactly one character long."))
}

fn is_digit(character: char) -> bool {
    character.general_category() == Category::DecimalNumber
}

fn is_letter(character: char) -> bool {
    character.general_category_group() == Group::Letter
}

/// Of a character, or of a string and a position in it.
fn test(call: &mut Call, holds: fn(char) -> bool) -> Outcome<Value> {
    let character = match call.arguments.len() {
        1 => call.character(0)?,
        _ => Units::shared(&call.text(0)?).character(call.integer(1)?)?,
    };
    Ok(holds(character).into())
}
