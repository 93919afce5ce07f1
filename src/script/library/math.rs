//! `Math`.

use std::cmp::Ordering;

use rust_decimal::{Decimal, RoundingStrategy};

use super::arguments::{out_of_range, whole};
use super::convert::to_decimal;
use super::numbers::Integer;
use crate::script::class::{enumeration, static_get, static_method};
use crate::script::{Call, Class, Outcome, Value, Width};

pub const CLASSES: &[&Class] = &[&MATH, &MIDPOINT_ROUNDING];

static MIDPOINT_ROUNDING: Class = enumeration!(MidpointRounding: ToEven, AwayFromZero);

static MATH: Class = Class {
    name: "Math",
    also: &[],
    base: None,
    members: &[
        static_get("PI", |_| Ok(Value::Double(std::f64::consts::PI))),
        static_get("E", |_| Ok(Value::Double(std::f64::consts::E))),
        static_method("Abs", absolute),
        static_method("Sign", |call| Ok(Value::Int(call.real(0)?.partial_cmp(&0.0).ok_or_else(|| call.no_overload())? as i32))),
        static_method("Min", |call| extreme(call, Ordering::Less)),
        static_method("Max", |call| extreme(call, Ordering::Greater)),
        static_method("Round", round),
        static_method("Floor", floor),
        static_method("Ceiling", ceiling),
        static_method("Truncate", truncate),
        static_method("Pow", |call| Ok(Value::Double(call.real(0)?.powf(call.real(1)?)))),
        static_method("Sqrt", |call| apply(call, f64::sqrt)),
        static_method("Exp", |call| apply(call, f64::exp)),
        static_method("Log", |call| match call.arguments.len() {
            1 => apply(call, f64::ln),
            _ => Ok(Value::Double(call.real(0)?.ln() / call.real(1)?.ln())),
        }),
        static_method("Log10", |call| apply(call, f64::log10)),
        static_method("Sin", |call| apply(call, f64::sin)),
        static_method("Cos", |call| apply(call, f64::cos)),
        static_method("Tan", |call| apply(call, f64::tan)),
        static_method("Asin", |call| apply(call, f64::asin)),
        static_method("Acos", |call| apply(call, f64::acos)),
        static_method("Atan", |call| apply(call, f64::atan)),
        static_method("Atan2", |call| Ok(Value::Double(call.real(0)?.atan2(call.real(1)?)))),
    ],
};

fn apply(call: &Call, function: fn(f64) -> f64) -> Outcome<Value> {
    call.real(0).map(function).map(Value::Double)
}

fn absolute(call: &mut Call) -> Outcome<Value> {
    match call.argument(0)? {
        Value::Int(number) => Integer::Int32.value(i128::from(number).abs()),
        Value::Long(number) => Integer::Int64.value(i128::from(number).abs()),
        Value::Integer(width, number) => Integer::Rare(width).value(number.abs()),
        Value::Single(number) => Ok(Value::Single(number.abs())),
        Value::Decimal(number) => Ok(Value::Decimal(number.abs())),
        _ => apply(call, f64::abs),
    }
}

/// The result has the wider of the two types.
fn extreme(call: &mut Call, wanted: Ordering) -> Outcome<Value> {
    let (left, right) = (call.argument(0)?, call.argument(1)?);
    let is_nan = call.real(0)?.is_nan() || call.real(1)?.is_nan();
    let position = usize::from(!is_nan && call.runtime.compare(&right, &left)? == wanted);
    let (chosen, real) = (call.argument(position)?, if is_nan { f64::NAN } else { call.real(position)? });
    let either = |test: fn(&Value) -> bool| test(&left) || test(&right);
    match whole(&chosen) {
        _ if either(|it| matches!(it, Value::Double(_))) => Ok(Value::Double(real)),
        _ if either(|it| matches!(it, Value::Single(_))) => Ok(Value::Single(real as f32)),
        _ if either(|it| matches!(it, Value::Decimal(_))) => to_decimal(&chosen).map(Value::Decimal),
        Some(number) if either(|it| matches!(it, Value::Long(_))) => Integer::Int64.value(number),
        Some(number) if either(|it| matches!(it, Value::Integer(Width::UInt32 | Width::UInt64, _))) => {
            Integer::Int64.value(number).or(Ok(chosen))
        }
        Some(number) if either(|it| matches!(it, Value::Int(_))) => Integer::Int32.value(number),
        _ => Ok(chosen),
    }
}

/// An integer is rounded as a decimal, which holds it exactly.
fn rounded(call: &Call, float: impl Fn(f64) -> f64, decimal: impl Fn(&Decimal) -> Decimal) -> Outcome<Value> {
    let real = call.real(0)?;
    match call.argument(0)? {
        Value::Double(_) | Value::Single(_) => Ok(Value::Double(float(real))),
        exact => Ok(Value::Decimal(decimal(&to_decimal(&exact)?))),
    }
}

pub fn floor(call: &mut Call) -> Outcome<Value> {
    rounded(call, f64::floor, Decimal::floor)
}

pub fn ceiling(call: &mut Call) -> Outcome<Value> {
    rounded(call, f64::ceil, Decimal::ceil)
}

pub fn truncate(call: &mut Call) -> Outcome<Value> {
    rounded(call, f64::trunc, Decimal::trunc)
}

pub fn round(call: &mut Call) -> Outcome<Value> {
    let places = if matches!(call.arguments.get(1), Some(Value::Enum(..))) { 0 } else { call.size_or(1, 0)? };
    if places > if matches!(call.argument(0)?, Value::Double(_) | Value::Single(_)) { 15 } else { 28 } {
        return Err(out_of_range(call.name));
    }
    let (float, strategy): (fn(f64) -> f64, _) = match call.option("MidpointRounding") {
        Some(1) => (f64::round, RoundingStrategy::MidpointAwayFromZero),
        _ => (f64::round_ties_even, RoundingStrategy::MidpointNearestEven),
    };
    let power = 10f64.powi(places as i32);
    rounded(
        call,
        |number| if number.abs() < 1e16 { float(number * power) / power } else { number },
        |number| number.round_dp_with_strategy(places as u32, strategy),
    )
}
