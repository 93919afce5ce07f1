//! The number types and `Boolean`: their limits, and how they are read from text.

use std::ops::RangeInclusive;

use rust_decimal::Decimal;

use super::arguments::{bad_format, tried};
use super::format::to_string;
use super::{NULLABLE, math};
use crate::script::class::{Member, enumeration, method, static_get, static_method};
use crate::script::{Call, Class, Outcome, Stop, Value, Width};

pub const CLASSES: &[&Class] =
    &[&BOOLEAN, &BYTE, &SBYTE, &INT16, &UINT16, &INT32, &UINT32, &INT64, &UINT64, &SINGLE, &DOUBLE, &DECIMAL, &NUMBER_STYLES];

static NUMBER_STYLES: Class = enumeration!(flags NumberStyles:
    None, AllowLeadingWhite, AllowTrailingWhite, AllowLeadingSign = 4, Integer = 7, AllowTrailingSign = 8, AllowParentheses = 16,
    AllowDecimalPoint = 32, AllowThousands = 64, Number = 111, AllowExponent = 128, Float = 167, AllowCurrencySymbol = 256,
    Currency = 383, Any = 511, AllowHexSpecifier = 512, HexNumber = 515);

/// What numbers, dates and the like have in common.
pub static FORMATTABLE: Class = Class {
    name: "IFormattable",
    also: &["IComparable", "IConvertible", "ValueType"],
    base: Some(&NULLABLE),
    members: &[method("ToString", to_string), method("CompareTo", compare_to)],
};

fn compare_to(call: &mut Call) -> Outcome<Value> {
    let other = call.argument(0)?;
    Ok(Value::Int(call.runtime.compare(&call.this, &other)? as i32))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Integer {
    Int32,
    Int64,
    Rare(Width),
}

impl Integer {
    pub fn class(self) -> &'static Class {
        match self {
            Self::Int32 => &INT32,
            Self::Int64 => &INT64,
            Self::Rare(Width::Byte) => &BYTE,
            Self::Rare(Width::SByte) => &SBYTE,
            Self::Rare(Width::Int16) => &INT16,
            Self::Rare(Width::UInt16) => &UINT16,
            Self::Rare(Width::UInt32) => &UINT32,
            Self::Rare(Width::UInt64) => &UINT64,
        }
    }

    fn range(self) -> RangeInclusive<i128> {
        let (bits, is_signed) = match self {
            Self::Int32 => (32, true),
            Self::Int64 => (64, true),
            Self::Rare(width @ (Width::Byte | Width::SByte)) => (8, width == Width::SByte),
            Self::Rare(width @ (Width::Int16 | Width::UInt16)) => (16, width == Width::Int16),
            Self::Rare(Width::UInt32) => (32, false),
            Self::Rare(Width::UInt64) => (64, false),
        };
        if is_signed { -(1 << (bits - 1))..=(1 << (bits - 1)) - 1 } else { 0..=(1 << bits) - 1 }
    }

    pub fn value(self, number: i128) -> Outcome<Value> {
        match self {
            _ if !self.range().contains(&number) => Err(overflow(self.class().name)),
            Self::Int32 => Ok(Value::Int(number as i32)),
            Self::Int64 => Ok(Value::Long(number as i64)),
            Self::Rare(width) => Ok(Value::Integer(width, number)),
        }
    }

    /// Digits in base 2, 8 or 16 are the type's bits, so they may make a negative number.
    pub fn parse_bits(self, digits: &str, base: u32) -> Outcome<Value> {
        let bits = u64::from_str_radix(digits, base).map_err(|_| not_a_number(digits))?;
        let (bits, range) = (i128::from(bits), self.range());
        let size = range.end() - range.start() + 1;
        self.value(if bits > *range.end() && bits < size { bits - size } else { bits })
    }

    pub fn parse(self, text: &str, styles: Option<i64>) -> Outcome<Value> {
        if styles.is_some_and(|styles| styles & 512 != 0) {
            return self.parse_bits(text.trim(), 16);
        }
        let number = to_decimal(&plain(text, styles.unwrap_or(7))?).filter(Decimal::is_integer);
        self.value(number.map_or(i128::MAX, |number| number.trunc().mantissa()))
    }
}

pub fn overflow(kind: &str) -> Stop {
    Stop::exception("OverflowException", format!("Value was either too large or too small for the type {kind}."))
}

fn not_a_number(text: &str) -> Stop {
    bad_format(format!("Input string was not in a correct format: `{text}` is no number of this kind."))
}

/// A number as Rust reads it, without the signs and separators that its `NumberStyles` allow.
fn plain(text: &str, styles: i64) -> Outcome<String> {
    let allows = |style: i64| styles & style != 0;
    let is_white = |style: i64| move |next: char| allows(style) && matches!(next, ' ' | '\t'..='\r');
    let mut rest = text.trim_start_matches(is_white(1)).trim_end_matches(is_white(2));
    let without_currency = |text| str::strip_prefix(text, '$').filter(|_| allows(256)).unwrap_or(text);
    rest = without_currency(rest);
    let mut is_negative = false;
    if let Some(inner) = rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).filter(|_| allows(16)) {
        (rest, is_negative) = (inner, true);
    } else if let Some(inner) = rest.strip_prefix(['+', '-']).filter(|_| allows(4)) {
        (rest, is_negative) = (inner, rest.starts_with('-'));
    } else if let Some(inner) = rest.strip_suffix(['+', '-']).filter(|_| allows(8)) {
        (rest, is_negative) = (inner, rest.ends_with('-'));
    }
    rest = without_currency(rest);
    let (mantissa, exponent) = rest.split_once(['e', 'E']).filter(|_| allows(128)).unwrap_or((rest, "0"));
    let (whole, fraction) = mantissa.split_once('.').filter(|_| allows(32)).unwrap_or((mantissa, ""));
    let whole = if allows(64) && !whole.starts_with(',') { whole.replace(',', "") } else { whole.to_owned() };
    let digits = [&whole, fraction].concat();
    let is_valid = !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit());
    let exponent = exponent.parse::<i32>().ok().filter(|_| is_valid).ok_or_else(|| not_a_number(text))?;
    Ok(format!("{}0{whole}.{fraction}e{exponent}", if is_negative { "-" } else { "" }))
}

fn to_decimal(plain: &str) -> Option<Decimal> {
    let (mantissa, exponent) = plain.split_once('e')?;
    match exponent.parse::<i32>().ok()? {
        0 => mantissa.trim_end_matches('.').parse().ok(),
        ..-60 => Some(Decimal::ZERO),
        61.. => None,
        _ => crate::types::number::positional(plain).ok()?.parse().ok(),
    }
}

pub fn parse_decimal(text: &str, styles: Option<i64>) -> Outcome<Decimal> {
    to_decimal(&plain(text, styles.unwrap_or(111))?).ok_or_else(|| overflow("Decimal"))
}

pub fn parse_double(text: &str, styles: Option<i64>) -> Outcome<f64> {
    match text.trim() {
        "NaN" => Ok(f64::NAN),
        "Infinity" => Ok(f64::INFINITY),
        "-Infinity" => Ok(f64::NEG_INFINITY),
        _ => plain(text, styles.unwrap_or(231))?.parse().ok().filter(|it: &f64| it.is_finite()).ok_or_else(|| overflow("Double")),
    }
}

pub fn parse_boolean(text: &str) -> Outcome<Value> {
    let flag = text.trim().to_ascii_lowercase().parse();
    flag.map(Value::Bool).map_err(|_| bad_format(format!("String `{text}` was not recognized as a valid Boolean.")))
}

fn parse_with<T>(call: &mut Call, parse: impl Fn(&str, Option<i64>) -> Outcome<T>) -> Outcome<T> {
    let text = call.text(0)?;
    call.runtime.spend(text.len() / 64, 0)?;
    parse(&text, call.option("NumberStyles"))
}

const fn number(name: &'static str, members: &'static [Member]) -> Class {
    Class { name, also: &[], base: Some(&FORMATTABLE), members }
}

macro_rules! integer {
    ($name:literal, $kind:expr) => {{
        fn parse(call: &mut Call) -> Outcome<Value> {
            parse_with(call, |text, styles| $kind.parse(text, styles))
        }
        const MEMBERS: &[Member] = &[
            static_get("MinValue", |_| $kind.value(*$kind.range().start())),
            static_get("MaxValue", |_| $kind.value(*$kind.range().end())),
            static_method("Parse", parse),
            static_method("TryParse", |call| tried(call, parse, $kind.value(0)?)),
        ];
        number($name, MEMBERS)
    }};
}

static BYTE: Class = integer!("Byte", Integer::Rare(Width::Byte));
static SBYTE: Class = integer!("SByte", Integer::Rare(Width::SByte));
static INT16: Class = integer!("Int16", Integer::Rare(Width::Int16));
static UINT16: Class = integer!("UInt16", Integer::Rare(Width::UInt16));
static INT32: Class = integer!("Int32", Integer::Int32);
static UINT32: Class = integer!("UInt32", Integer::Rare(Width::UInt32));
static INT64: Class = integer!("Int64", Integer::Int64);
static UINT64: Class = integer!("UInt64", Integer::Rare(Width::UInt64));

macro_rules! float {
    ($name:ident, $kind:ty) => {{
        fn parse(call: &mut Call) -> Outcome<Value> {
            parse_with(call, parse_double).map(|number| Value::$name(number as $kind))
        }
        const MEMBERS: &[Member] = &[
            static_get("MinValue", |_| Ok(Value::$name(<$kind>::MIN))),
            static_get("MaxValue", |_| Ok(Value::$name(<$kind>::MAX))),
            static_get("Epsilon", |_| Ok(Value::$name(<$kind>::from_bits(1)))),
            static_get("NaN", |_| Ok(Value::$name(<$kind>::NAN))),
            static_get("PositiveInfinity", |_| Ok(Value::$name(<$kind>::INFINITY))),
            static_get("NegativeInfinity", |_| Ok(Value::$name(<$kind>::NEG_INFINITY))),
            static_method("IsNaN", |call| Ok(call.real(0)?.is_nan().into())),
            static_method("IsInfinity", |call| Ok(call.real(0)?.is_infinite().into())),
            static_method("Parse", parse),
            static_method("TryParse", |call| tried(call, parse, Value::$name(0.0))),
        ];
        number(stringify!($name), MEMBERS)
    }};
}

pub static SINGLE: Class = float!(Single, f32);
pub static DOUBLE: Class = float!(Double, f64);

pub static DECIMAL: Class = number(
    "Decimal",
    &[
        static_get("MinValue", |_| Ok(Value::Decimal(Decimal::MIN))),
        static_get("MaxValue", |_| Ok(Value::Decimal(Decimal::MAX))),
        static_get("Zero", |_| Ok(Value::Decimal(Decimal::ZERO))),
        static_get("One", |_| Ok(Value::Decimal(Decimal::ONE))),
        static_get("MinusOne", |_| Ok(Value::Decimal(Decimal::NEGATIVE_ONE))),
        static_method("Parse", decimal),
        static_method("TryParse", |call| tried(call, decimal, Value::Decimal(Decimal::ZERO))),
        static_method("Round", math::round),
        static_method("Floor", math::floor),
        static_method("Ceiling", math::ceiling),
        static_method("Truncate", math::truncate),
        static_method("ToDouble", |call| call.real(0).map(Value::Double)),
    ],
);

fn decimal(call: &mut Call) -> Outcome<Value> {
    parse_with(call, parse_decimal).map(Value::Decimal)
}

pub static BOOLEAN: Class = number(
    "Boolean",
    &[
        static_get("TrueString", |_| Ok("True".into())),
        static_get("FalseString", |_| Ok("False".into())),
        static_method("Parse", |call| parse_boolean(&call.text(0)?)),
        static_method("TryParse", |call| tried(call, |call| parse_boolean(&call.text(0)?), false.into())),
    ],
);
