//! Reads and writes variables, and carries out assignments.

use std::cell::RefCell;
use std::rc::Rc;

use super::basic::Basic;
use super::limits::BYTES_COPIED_IN_A_STEP;
use super::lookup::{Holder, Place, Target};
use super::names::same;
use super::numbers;
use super::objects::{Growing, Instance, Record};
use super::scope::{Slot, Slots};
use super::{Machine, invalid};
use crate::script::tree::{Expression, Form, Name, Operator, Type};
use crate::script::{Outcome, Stop, Value};

/// A string of this length is appended to in a buffer, so that `text += line` in a loop takes linear time.
const SHORTEST_GROWING: usize = 256;

impl Machine<'_> {
    pub(super) fn load(&mut self, slots: &Slots, index: usize) -> Outcome<Value> {
        let (value, is_growing) = match slots.borrow().get(index) {
            Some(slot) => (slot.value.clone(), slot.is_growing),
            None => (Value::Null, false),
        };
        let Some(buffer) = is_growing.then(|| value.downcast::<Growing>()).flatten() else { return Ok(value) };
        let text = self.joined(&[&buffer.0.borrow()])?;
        put(slots, index, text.clone(), false);
        Ok(text)
    }

    /// Returns the value as it was converted.
    pub(super) fn store(&mut self, slots: &Slots, index: usize, value: Value) -> Outcome<Value> {
        let (declared, present) =
            slots.borrow().get(index).map_or((None, None), |slot| (slot.declared.clone(), Basic::of(&slot.value)));
        let value = match (&declared, Basic::of(&value), present) {
            // The type of a `var` shows in what it holds.
            (None, Some(given), Some(present)) if given.widens_to(present) && !self.is_vb() => {
                numbers::convert(&value, present, self.fit())?
            }
            (None, Some(given), Some(present)) if given != present && slots.borrow()[index].is_in_doubt => {
                if !given.widens_to(present) {
                    let (name, given) = (slots.borrow()[index].name.clone(), given.name());
                    return Err(Stop::unsupported(format!(
                        "putting a `{given}` in `{name}`, whose type is not evident; add `As`"
                    )));
                }
                numbers::convert(&value, present, self.fit())?
            }
            _ => self.admit(value, declared.as_ref())?,
        };
        put(slots, index, value.clone(), false);
        Ok(value)
    }

    /// A value as a variable of a type would hold it.
    pub(super) fn admit(&mut self, value: Value, declared: Option<&Type>) -> Outcome<Value> {
        let value = self.copied(value)?;
        if let Some(declared) = declared { self.coerced(value, declared) } else { Ok(value) }
    }

    /// Structs and tuples are passed by value.
    pub(super) fn copied(&mut self, value: Value) -> Outcome<Value> {
        if !matches!(value, Value::Object(_)) {
            return Ok(value);
        }
        if let Some(tuple) = value.downcast::<Record>().filter(|record| record.is_tuple) {
            let copy = Record { is_tuple: true, names: tuple.names.clone(), values: tuple.values.clone() };
            return self.made(Value::object(copy), tuple.names.len() * size_of::<Slot>());
        }
        let Some(original) = value.downcast::<Instance>().filter(|instance| instance.class.is_struct) else { return Ok(value) };
        let copy = Instance::new(original.class.clone(), original.types.clone());
        let count = original.fields.borrow().len();
        for index in 0..count {
            let field = self.load(&original.fields, index)?;
            let value = self.deeper(|machine| machine.copied(field))?;
            copy.fields.borrow_mut().push(Slot { value, ..original.fields.borrow()[index].clone() });
        }
        self.made(Value::object(copy), count * size_of::<Slot>())
    }

    pub(super) fn read(&mut self, place: &Place) -> Outcome<Value> {
        match place {
            Place::Slot(holder, index) => self.load(holder.slots(), *index),
            Place::Member(target, name) => self.get_member(target, name),
            Place::Item(target, name, arguments) => self.get_item(target, name, &mut arguments.clone()),
            Place::Unknown(name) => Err(self.unknown(name, false)),
            Place::Temporary(value) => Ok(value.clone()),
        }
    }

    pub(super) fn write_place(&mut self, place: &Place, value: Value) -> Outcome<()> {
        match place {
            Place::Slot(holder, index) => self.store(holder.slots(), *index, value).map(drop),
            Place::Member(target, name) => self.set_member(target, name, &mut vec![value].into()),
            Place::Item(target, name, arguments) => self.set_member(target, name, &mut arguments.and(value)),
            Place::Unknown("_") => Ok(()),
            Place::Unknown(name) => Err(self.unknown(name, false)),
            Place::Temporary(_) => Err(invalid("this cannot be assigned to")),
        }
    }

    /// What an assignment to an expression writes.
    pub(super) fn destination<'e>(&mut self, target: &'e Expression) -> Outcome<Place<'e>> {
        let place = match &target.form {
            Form::Declaration(name, kind) => self.new_local(name.clone(), kind.clone()),
            Form::Call { target: indexed, arguments } if self.is_vb() => {
                let place = self.locate(indexed)?;
                let arguments = self.arguments(arguments)?;
                match place {
                    Place::Member(owner, name) if self.takes_indexes(&owner, name) => Place::Item(owner, name, arguments),
                    _ => Place::Item(Target::Value(self.read(&place)?), "Item", arguments),
                }
            }
            _ => self.locate(target)?,
        };
        self.place = target.span;
        let is_lent = |place: &Place| matches!(place, Place::Member(Target::Type(super::program::Named::Native(_)), _));
        Ok(match (&target.form, place) {
            (Form::Name(name, _), place)
                if self.is_vb() && self.implicit.is_some() && (matches!(place, Place::Unknown(_)) || is_lent(&place)) =>
            {
                self.implicit_local(name)
            }
            (_, Place::Member(owner, name)) => self.field(&owner, name)?.unwrap_or(Place::Member(owner, name)),
            (_, place) => place,
        })
    }

    /// Makes the variable that a VB template reads before it first assigns to it. A name that is never assigned is a mistake.
    pub(super) fn unassigned(&mut self, name: &str) -> Option<Place<'static>> {
        let name = self.implicit.as_ref().filter(|_| self.is_vb())?.iter().find(|known| same(known, name, true))?.clone();
        Some(self.implicit_local(&name))
    }

    fn implicit_local(&mut self, name: &Name) -> Place<'static> {
        let scope = self.scope.function().clone();
        let index = scope.declare(Slot::new(name.clone(), Some(self.basic_type(Basic::Object)), Value::Null));
        Place::Slot(Holder::Scope(scope), index)
    }

    /// Evaluates an expression whose value is not needed.
    pub(super) fn perform(&mut self, expression: &Expression) -> Outcome<()> {
        match self.appending(expression) {
            Some((target, operands)) => self.append_to(target, &operands).map_err(|stop| stop.at(expression.span)),
            None => self.evaluate(expression).map(drop),
        }
    }

    /// The variable and the operands of `s += a` or `s = s + a + b`, if `s` is a long string.
    fn appending<'e>(&mut self, expression: &'e Expression) -> Option<((Holder, usize), Vec<&'e Expression>)> {
        let Form::Assign { target, operator, value } = &expression.form else { return None };
        let (is_vb, joins) = (self.is_vb(), |operator| matches!(operator, Operator::Add | Operator::Concatenate));
        let is_plain = |target: &Expression| match &target.form {
            Form::Member { target, .. } => matches!(target.form, Form::This),
            form => matches!(form, Form::Name(..)),
        };
        let rest = match (operator, &target.form, &value.form) {
            (Some(operator), ..) if joins(*operator) && is_plain(target) => None,
            (None, Form::Name(name, _), Form::Binary(first, rest))
                if matches!(&first.form, Form::Name(read, _) if same(name, read, is_vb))
                    && rest.iter().all(|(operator, _)| joins(*operator)) =>
            {
                Some(rest)
            }
            _ => return None,
        };
        // Whatever goes wrong here does so again in the ordinary assignment.
        let Ok(Place::Slot(holder, index)) = self.destination(target) else { return None };
        let is_long = |slot: &Slot| slot.is_growing || matches!(&slot.value, Value::Text(text) if text.len() >= SHORTEST_GROWING);
        holder.slots().borrow().get(index).filter(|slot| is_long(slot))?;
        Some(((holder, index), rest.map_or_else(|| vec![&**value], |rest| rest.iter().map(|(_, operand)| operand).collect())))
    }

    fn append_to(&mut self, (holder, index): (Holder, usize), operands: &[&Expression]) -> Outcome<()> {
        let before = holder.slots().borrow()[index].value.clone();
        let buffer = before.downcast::<Growing>();
        let length = buffer.as_ref().map_or(0, |buffer| buffer.0.borrow().len());
        let texts = operands.iter().map(|operand| self.evaluate(operand).and_then(|value| self.operand_text(&value)));
        let texts: Vec<Rc<str>> = texts.collect::<Outcome<_>>()?;
        let start = if let Value::Text(text) = &before { &**text } else { "" };
        let bytes = start.len() + texts.iter().map(|text| text.len()).sum::<usize>();
        let buffer = buffer.unwrap_or_else(|| Rc::new(Growing(RefCell::default())));
        self.budget.step(bytes / BYTES_COPIED_IN_A_STEP)?;
        self.budget.own(&Value::Object(buffer.clone()), bytes)?;
        let mut text = buffer.0.borrow_mut();
        // The string was read before the operands, which may have appended to it themselves.
        let kept = text.floor_char_boundary(length);
        text.truncate(kept);
        text.extend([start].into_iter().chain(texts.iter().map(|text| &**text)));
        put(holder.slots(), index, Value::Object(buffer.clone()), true);
        Ok(())
    }

    pub(super) fn assign(&mut self, target: &Expression, operator: Option<Operator>, value: &Expression) -> Outcome<Value> {
        if matches!(target.form, Form::Tuple(_)) {
            let value = self.evaluate(value)?;
            return self.assign_value(target, value.clone()).map(|()| value);
        }
        let place = self.destination(target)?;
        let declared = match &place {
            Place::Slot(holder, index) => holder.slots().borrow().get(*index).and_then(|slot| slot.declared.clone()),
            _ => None,
        };
        let value = match operator {
            None => self.evaluate_as(value, declared.as_ref())?,
            Some(operator) => match (operator, self.read(&place)?) {
                (Operator::Coalesce, Value::Null) => self.evaluate_as(value, declared.as_ref())?,
                (Operator::Coalesce, present) => return Ok(present),
                (_, present) => {
                    let operand = self.evaluate(value)?;
                    let joins = operator == Operator::Add
                        && !self.is_vb()
                        && declared.as_ref().and_then(Basic::of_type) == Some(Basic::String);
                    match self.lifts(operator, [(Some(target), &present), (Some(value), &operand)])? {
                        true => Value::Null,
                        false => self.updated(if joins { Operator::Concatenate } else { operator }, present, operand)?,
                    }
                }
            },
        };
        self.place = target.span;
        match &place {
            Place::Slot(holder, index) => self.store(holder.slots(), *index, value),
            _ => self.write_place(&place, value.clone()).map(|()| value),
        }
    }

    /// Also takes a tuple apart.
    pub(super) fn assign_value(&mut self, target: &Expression, value: Value) -> Outcome<()> {
        let Form::Tuple(targets) = &target.form else {
            let place = self.destination(target)?;
            return self.write_place(&place, value).map_err(|stop| stop.at(target.span));
        };
        let parts = self.taken_apart(&value, targets.len())?;
        targets.iter().zip(parts).try_for_each(|((_, target), part)| self.deeper(|machine| machine.assign_value(target, part)))
    }

    pub(super) fn taken_apart(&self, value: &Value, count: usize) -> Outcome<Vec<Value>> {
        let parts = if let Value::Object(object) = value { object.parts() } else { None };
        parts
            .filter(|parts| parts.len() == count)
            .ok_or_else(|| invalid(format!("`{}` does not come apart into {count} values", self.type_name(value))))
    }

    /// The result of `x op= y`, which keeps the type of a narrow integer.
    fn updated(&mut self, operator: Operator, present: Value, operand: Value) -> Outcome<Value> {
        let narrow = Basic::of(&present).filter(|basic| basic.widens_to(Basic::Int32));
        match (self.binary(operator, present, operand)?, narrow) {
            (result @ Value::Int(_), Some(narrow)) => numbers::convert(&result, narrow, self.fit()),
            (result, _) => Ok(result),
        }
    }

    pub(super) fn increment(&mut self, target: &Expression, by: i32, gives_old: bool) -> Outcome<Value> {
        let place = self.destination(target)?;
        let old = self.read(&place)?;
        let (operator, overload) = if by > 0 { (Operator::Add, "op_Increment") } else { (Operator::Subtract, "op_Decrement") };
        let new = match self.overloaded(&[overload], &[&old])? {
            Some(new) => new,
            None => self.updated(operator, old.clone(), Value::Int(1))?,
        };
        self.write_place(&place, new.clone())?;
        Ok(if gives_old { old } else { new })
    }
}

pub fn put(slots: &Slots, index: usize, value: Value, is_growing: bool) {
    if let Some(slot) = slots.borrow_mut().get_mut(index) {
        (slot.value, slot.is_growing) = (value, is_growing);
    }
}
