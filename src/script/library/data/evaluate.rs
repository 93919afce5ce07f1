//! Filters and sorts a table's rows.

use std::cmp::Ordering;
use std::rc::Rc;

use rust_decimal::Decimal;

use super::column::Column;
use super::filter::{Term, parse};
use super::row::{Row, State};
use super::table::Table;
use super::{convert, no_such_index};
use crate::script::library::arguments::{real, whole};
use crate::script::library::class_of;
use crate::script::library::collections::comparer::sorted_positions;
use crate::script::library::collections::{count, reserve};
use crate::script::library::culture::Comparison;
use crate::script::{Outcome, Runtime, Stop, Value};

/// What orders the rows that the sort leaves equal.
#[derive(Clone, Copy, PartialEq)]
pub enum Ties {
    ByPosition,
    /// `DataTable.Select` reads through an index on the columns of its filter, and scripts depend on the order that gives.
    ByFilteredColumns,
}

pub fn select(runtime: &mut dyn Runtime, table: &Table, filter: &str, order: &str, ties: Ties) -> Outcome<Vec<Rc<Row>>> {
    let mut rows: Vec<_> = table.rows.borrow().iter().filter(|row| row.state.get() != State::Deleted).cloned().collect();
    runtime.spend(filter.len() + order.len() + rows.len().saturating_mul(1 + filter.len() / 32) / 8, 0)?;
    let comparison = Comparison { is_ordinal: false, ignores_case: !table.is_case_sensitive.get() };
    let keys = order.split(',').filter(|_| !order.trim().is_empty()).map(|key| sort_key(table, key.trim()));
    let mut keys = keys.collect::<Outcome<Vec<_>>>()?;
    if !filter.trim().is_empty() {
        let ((term, read), mut evaluator) = (parse(table, filter)?, Evaluator { runtime, comparison });
        keys.extend(read.into_iter().filter(|_| ties == Ties::ByFilteredColumns).map(|column| (column, false)));
        for row in std::mem::take(&mut rows) {
            if evaluator.value(&term, &row).and_then(|value| evaluator.condition(value))? == Some(true) {
                rows.push(row);
            }
        }
    }
    reserve(runtime, rows.len())?;
    if keys.is_empty() {
        return Ok(rows);
    }
    let positions = sorted_positions(runtime, rows.len(), |runtime, a, b| {
        for (column, is_descending) in &keys {
            let order = Evaluator { runtime, comparison }.compare("<", rows[a].value(column), rows[b].value(column))?;
            if order.is_ne() {
                return Ok(if *is_descending { order.reverse() } else { order });
            }
        }
        Ok(Ordering::Equal)
    })?;
    Ok(positions.into_iter().map(|position| rows[position].clone()).collect())
}

/// A column, and whether it descends.
fn sort_key(table: &Table, key: &str) -> Outcome<(Rc<Column>, bool)> {
    let (name, is_descending) = match key.rsplit_once(' ') {
        Some((name, word)) if word.eq_ignore_ascii_case("DESC") => (name.trim(), true),
        Some((name, word)) if word.eq_ignore_ascii_case("ASC") => (name.trim(), false),
        _ => (key, false),
    };
    let name = name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name);
    Ok((table.column(name).ok_or_else(|| no_such_index(format!("Cannot find column {name}.")))?, is_descending))
}

fn failure(message: String) -> Stop {
    Stop::exception("EvaluateException", message)
}

fn mismatch(operator: &str, left: &Value, right: &Value) -> Stop {
    failure(format!(
        "Cannot perform '{operator}' operation on System.{} and System.{}.",
        class_of(left).name,
        class_of(right).name
    ))
}

fn exact(number: &Value) -> Option<Decimal> {
    match number {
        Value::Decimal(number) => Some(*number),
        _ => Decimal::try_from_i128_with_scale(whole(number)?, 0).ok(),
    }
}

/// `None` if there is no such result.
fn arithmetic(operator: &str, left: &Value, right: &Value) -> Option<Value> {
    let are_whole = whole(left).is_some() && whole(right).is_some();
    if let (Some(a), Some(b), false) = (exact(left), exact(right), are_whole && operator == "/") {
        let result = match operator {
            "+" => a.checked_add(b),
            "-" => a.checked_sub(b),
            "*" => a.checked_mul(b),
            "/" => a.checked_div(b),
            _ => a.checked_rem(b),
        }?;
        return if are_whole { result.try_into().ok().map(Value::Long) } else { Some(Value::Decimal(result)) };
    }
    let (a, b) = (real(left)?, real(right)?);
    Some(Value::Double(match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        _ => return None,
    }))
}

/// A wildcard may stand only at either end of a pattern. Brackets make one character plain.
fn is_like(text: &str, pattern: &str) -> Option<bool> {
    let is_wild = |character| matches!(character, '*' | '%');
    let (mut plain, mut rest) = (String::new(), pattern.trim_start_matches(is_wild).chars());
    while !rest.as_str().chars().all(is_wild) {
        match rest.next().filter(|next| !is_wild(*next))? {
            '[' => plain.push(rest.next().filter(|_| rest.next() == Some(']'))?),
            next => plain.push(next),
        }
    }
    Some(match (pattern.starts_with(is_wild), !rest.as_str().is_empty()) {
        (true, true) => text.contains(&plain),
        (true, false) => text.ends_with(&plain),
        (false, true) => text.starts_with(&plain),
        (false, false) => text == plain,
    })
}

struct Evaluator<'e> {
    runtime: &'e mut dyn Runtime,
    comparison: Comparison,
}

impl Evaluator<'_> {
    /// `None` for NULL.
    fn condition(&mut self, value: Value) -> Outcome<Option<bool>> {
        match value {
            Value::DbNull => Ok(None),
            Value::Bool(flag) => Ok(Some(flag)),
            _ if let Some(number) = whole(&value) => Ok(Some(number != 0)),
            _ => Err(failure("The filter expression does not evaluate to a Boolean term.".into())),
        }
    }

    /// NULL comes first. Text is read as the other side's type, and trailing spaces do not count.
    fn compare(&mut self, operator: &str, left: Value, right: Value) -> Outcome<Ordering> {
        let like = |runtime: &mut dyn Runtime, value: &Value, other| {
            convert(runtime, value.clone(), class_of(other).name).map_err(|_| mismatch(operator, &left, &right))
        };
        match (&left, &right) {
            (Value::DbNull, _) | (_, Value::DbNull) => Ok(matches!(right, Value::DbNull).cmp(&matches!(left, Value::DbNull))),
            (Value::Text(a), Value::Text(b)) if a == b => Ok(Ordering::Equal),
            (Value::Text(a), Value::Text(b)) => Ok(self.comparison.order(a.trim_end_matches(' '), b.trim_end_matches(' '))),
            (Value::Bool(a), Value::Bool(b)) => Ok(a.cmp(b)),
            (Value::Text(_), _) | (_, Value::Bool(_)) if !matches!(right, Value::Text(_)) => {
                like(self.runtime, &left, &right).and_then(|left| self.runtime.compare(&left, &right))
            }
            (_, Value::Text(_)) | (Value::Bool(_), _) => {
                like(self.runtime, &right, &left).and_then(|right| self.runtime.compare(&left, &right))
            }
            _ if let (Some(a), Some(b)) = (exact(&left), exact(&right)) => Ok(a.cmp(&b)),
            _ if let (Some(a), Some(b)) = (real(&left), real(&right)) => Ok(a.partial_cmp(&b).unwrap_or(Ordering::Less)),
            _ if class_of(&left).name == class_of(&right).name => self.runtime.compare(&left, &right),
            _ => Err(mismatch(operator, &left, &right)),
        }
    }

    fn is_equal(&mut self, left: Value, right: Value) -> Outcome<bool> {
        // Most filters look for one name, and need no collation for that.
        if let (Value::Text(a), Value::Text(b), true) = (&left, &right, self.comparison.ignores_case)
            && a.is_ascii()
            && b.is_ascii()
        {
            return Ok(a.trim_end_matches(' ').eq_ignore_ascii_case(b.trim_end_matches(' ')));
        }
        self.compare("=", left, right).map(Ordering::is_eq)
    }

    fn operate(&mut self, operator: &str, left: Value, right: Value) -> Outcome<Value> {
        Ok(match (operator, &left, &right) {
            (_, Value::DbNull, _) | (_, _, Value::DbNull) => Value::DbNull,
            ("=", ..) => self.is_equal(left, right)?.into(),
            ("<>", ..) => (!self.is_equal(left, right)?).into(),
            ("<", ..) => self.compare(operator, left, right)?.is_lt().into(),
            ("<=", ..) => self.compare(operator, left, right)?.is_le().into(),
            (">", ..) => self.compare(operator, left, right)?.is_gt().into(),
            (">=", ..) => self.compare(operator, left, right)?.is_ge().into(),
            ("LIKE", Value::Text(text), Value::Text(pattern)) => {
                let result = is_like(&self.comparison.key(text.trim_end_matches(' ')), &self.comparison.key(pattern));
                result
                    .ok_or_else(|| failure(format!("Error in Like operator: the string pattern '{pattern}' is invalid.")))?
                    .into()
            }
            ("LIKE", ..) => return Err(mismatch("Like", &left, &right)),
            ("+", Value::Text(_), _) | ("+", _, Value::Text(_)) => {
                let (left, right) = (self.runtime.text(&left)?, self.runtime.text(&right)?);
                self.runtime.spend(0, left.len() + right.len())?;
                [left, right].concat().into()
            }
            _ => arithmetic(operator, &left, &right).ok_or_else(|| mismatch(operator, &left, &right))?,
        })
    }

    /// `AND` or `OR`. As in .NET, and unlike SQL, a NULL on the left of `AND` decides.
    fn logic(&mut self, is_or: bool, left: Value, right: &Term, row: &Row) -> Outcome<Value> {
        let result = match (self.condition(left)?, is_or) {
            (decided @ Some(true), true) | (decided @ (Some(false) | None), false) => decided,
            (left, _) => self.value(right, row).and_then(|right| self.condition(right))?.or(left.filter(|_| is_or)),
        };
        Ok(result.map_or(Value::DbNull, Value::Bool))
    }

    fn value(&mut self, term: &Term, row: &Row) -> Outcome<Value> {
        match term {
            Term::Constant(value) => Ok(value.clone()),
            Term::Column(column) => Ok(row.value(column)),
            Term::Chain(first, rest) => {
                rest.iter().try_fold(self.value(first, row)?, |left, (operator, right)| match *operator {
                    "AND" | "OR" => self.logic(*operator == "OR", left, right, row),
                    _ => self.value(right, row).and_then(|right| self.operate(operator, left, right)),
                })
            }
            Term::Function("IIF", terms) => {
                let is_true = self.value(&terms[0], row).and_then(|value| self.condition(value))? == Some(true);
                self.value(&terms[if is_true { 1 } else { 2 }], row)
            }
            Term::Function(name, terms) => {
                let values = terms.iter().map(|term| self.value(term, row)).collect::<Outcome<Vec<_>>>()?;
                self.function(name, &values)
            }
        }
    }

    fn function(&mut self, name: &str, values: &[Value]) -> Outcome<Value> {
        match (name, values) {
            ("IS NULL", [value]) => Ok(matches!(value, Value::DbNull).into()),
            ("ISNULL", [Value::DbNull, value] | [value, _]) => Ok(value.clone()),
            (_, [Value::DbNull, ..]) => Ok(Value::DbNull),
            ("NOT", [value]) => Ok((self.condition(value.clone())? == Some(false)).into()),
            ("IN", [value, others @ ..]) => {
                let mut tests = others.iter().map(|other| self.is_equal(value.clone(), other.clone()));
                tests.find(|test| !matches!(test, Ok(false))).unwrap_or(Ok(false)).map(Value::Bool)
            }
            ("LEN", [Value::Text(text)]) => Ok(count(text.encode_utf16().count())),
            ("TRIM", [Value::Text(text)]) => Ok(text.trim().into()),
            ("ABS", [number]) if let Some(size) = real(number) => {
                self.operate(if size < 0.0 { "-" } else { "+" }, Value::Int(0), number.clone())
            }
            ("CONVERT", [value, Value::Text(kind)]) => convert(self.runtime, value.clone(), kind.trim_start_matches("System.")),
            ("SUBSTRING", [Value::Text(text), Value::Int(start @ 1..), Value::Int(length @ 0..)]) => {
                let (units, start) = (text.encode_utf16(), *start as usize - 1);
                if *length > 0 && start > units.clone().count() {
                    return Ok(Value::DbNull);
                }
                Ok(String::from_utf16_lossy(&units.skip(start).take(*length as usize).collect::<Vec<_>>()).into())
            }
            _ => Err(failure(format!("Type mismatch in an argument of the function {name}."))),
        }
    }
}
