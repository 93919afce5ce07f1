//! The operators that reduce a sequence to one value.

use std::cmp::Ordering;

use rust_decimal::Decimal;

use super::Selector;
use super::element::NO_ELEMENTS;
use super::sequence::{example, for_each, selected_type};
use crate::script::library::collections::{default_for, fit, invalid, truth};
use crate::script::{Call, Outcome, Stop, Value};

pub fn count(call: &mut Call) -> Outcome<usize> {
    let (predicate, mut count) = (Selector::optional(call)?, 0);
    if let (Value::List(list), None) = (&call.this, &predicate.function) {
        return Ok(list.items.borrow().len());
    }
    for_each(call.runtime, &call.this, |runtime, item| {
        count += usize::from(predicate.function.is_none() || truth(predicate.apply(runtime, &item)?)?);
        Ok(())
    })?;
    Ok(count)
}

/// Totals by kind of number. The result is of the widest kind met, since a function's results have no declared type.
#[derive(Default)]
struct Total {
    count: usize,
    has_null: bool,
    whole: i128,
    is_long: bool,
    decimal: Option<Decimal>,
    real: Option<f64>,
    is_double: bool,
}

fn overflow() -> Stop {
    Stop::exception("OverflowException", "Arithmetic operation resulted in an overflow.")
}

impl Total {
    fn of(call: &mut Call) -> Outcome<Self> {
        let (selector, mut total) = (Selector::optional(call)?, Self::default());
        for_each(call.runtime, &call.this, |runtime, item| total.add(&selector.apply(runtime, &item)?))?;
        Ok(total)
    }

    fn add(&mut self, number: &Value) -> Outcome<()> {
        match *number {
            Value::Null => self.has_null = true,
            Value::Int(number) => self.whole += i128::from(number),
            Value::Long(number) => self.whole += i128::from(number),
            Value::Integer(_, number) => self.whole += number,
            Value::Single(number) => *self.real.get_or_insert(0.0) += f64::from(number),
            Value::Double(number) => *self.real.get_or_insert(0.0) += number,
            Value::Decimal(number) => {
                self.decimal = Some(number.checked_add(self.decimal.unwrap_or_default()).ok_or_else(overflow)?)
            }
            _ => return Err(Stop::exception("InvalidCastException", "Only numbers can be added up.")),
        }
        self.count += usize::from(!matches!(number, Value::Null));
        self.is_long |= matches!(number, Value::Long(_));
        self.is_double |= matches!(number, Value::Double(_));
        Ok(())
    }

    /// The total divided, unless all numbers were whole.
    fn fraction(&self, divisor: usize) -> Outcome<Option<Value>> {
        if let Some(decimal) = self.decimal {
            let total = Decimal::try_from_i128_with_scale(self.whole, 0).ok().and_then(|whole| decimal.checked_add(whole));
            let share = total.and_then(|total| if divisor == 1 { Some(total) } else { total.checked_div(divisor.into()) });
            return Ok(Some(Value::Decimal(share.ok_or_else(overflow)?)));
        }
        let real = self.real.map(|real| (real + self.whole as f64) / divisor as f64);
        Ok(real.map(|real| if self.is_double { Value::Double(real) } else { Value::Single(real as f32) }))
    }
}

pub fn sum(call: &mut Call) -> Outcome<Value> {
    let total = Total::of(call)?;
    match total.fraction(1)? {
        Some(sum) => Ok(sum),
        None if total.count == 0 => {
            let kind = selected_type(call);
            fit(call.runtime, Value::Int(0), kind.as_ref())
        }
        None if total.is_long => total.whole.try_into().map(Value::Long).map_err(|_| overflow()),
        None => total.whole.try_into().map(Value::Int).map_err(|_| overflow()),
    }
}

pub fn average(call: &mut Call) -> Outcome<Value> {
    let total = Total::of(call)?;
    if total.count == 0 {
        return of_nothing(call, total.has_null);
    }
    Ok(total.fraction(total.count)?.unwrap_or(Value::Double(total.whole as f64 / total.count as f64)))
}

/// The least, greatest or average of no values: null if they are of a type that may be null.
fn of_nothing(call: &mut Call, has_null: bool) -> Outcome<Value> {
    let default = match (selected_type(call), example(&call.this).filter(|_| call.arguments.is_empty())) {
        _ if has_null => Value::Null,
        (None, None) => return Err(Stop::unsupported(format!("`{}` of no values, whose type is not evident", call.name))),
        (kind, example) => default_for(call.runtime, kind.as_ref(), example)?,
    };
    if matches!(default, Value::Null) { Ok(default) } else { Err(invalid(NO_ELEMENTS)) }
}

pub fn extreme(call: &mut Call, wanted: Ordering, gives_item: bool) -> Outcome<Value> {
    let (selector, mut has_null) = (Selector::optional(call)?, false);
    let mut best: Option<(Value, Value)> = None;
    for_each(call.runtime, &call.this, |runtime, item| {
        let key = selector.apply(runtime, &item)?;
        if matches!(key, Value::Null) {
            has_null = true;
        } else if best.as_ref().map_or(Ok(wanted), |(best, _)| runtime.compare(&key, best))? == wanted {
            best = Some((key, item));
        }
        Ok(())
    })?;
    best.map_or_else(|| of_nothing(call, has_null), |(key, item)| Ok(if gives_item { item } else { key }))
}

pub fn aggregate(call: &mut Call) -> Outcome<Value> {
    let (mut total, step, result) = match &call.arguments.to_vec()[..] {
        [step] => (None, step.clone(), Selector::default()),
        [seed, step] => (Some(seed.clone()), step.clone(), Selector::default()),
        [seed, step, result] => (Some(seed.clone()), step.clone(), Selector::of(call, result)?),
        _ => return Err(call.no_overload()),
    };
    for_each(call.runtime, &call.this, |runtime, item| {
        total = Some(match total.take() {
            Some(so_far) => runtime.invoke(&step, vec![so_far, item])?,
            None => item,
        });
        Ok(())
    })?;
    result.apply(call.runtime, &total.ok_or_else(|| invalid(NO_ELEMENTS))?)
}
