//! Evaluates expressions.

use std::rc::Rc;

use super::basic::Basic;
use super::numbers::{self, Fit};
use super::objects::Function;
use super::scope::{RECEIVER, Slot, WITH};
use super::typing::is_liftable;
use super::{Machine, invalid};
use crate::script::tree::{Expression, Form, Interpolation, Operator, Type};
use crate::script::{Outcome, Stop, Value, library};

impl Machine<'_> {
    pub(super) fn evaluate(&mut self, expression: &Expression) -> Outcome<Value> {
        self.evaluate_as(expression, None)
    }

    /// `wanted` completes the forms that name no type of their own.
    pub(super) fn evaluate_as(&mut self, expression: &Expression, wanted: Option<&Type>) -> Outcome<Value> {
        self.deeper(|machine| machine.form(expression, wanted)).map_err(|stop| stop.at(expression.span))
    }

    /// What a variable of a type starts with.
    pub(super) fn first_value(&mut self, expression: Option<&Expression>, declared: Option<&Type>) -> Outcome<Value> {
        let value = expression.map_or(Ok(Value::Null), |expression| self.evaluate_as(expression, declared))?;
        self.admit(value, declared)
    }

    fn form(&mut self, expression: &Expression, wanted: Option<&Type>) -> Outcome<Value> {
        let span = expression.span;
        self.place = span;
        match &expression.form {
            Form::Literal(value) => Ok(value.clone()),
            Form::Interpolated(parts) => self.interpolate(parts),
            Form::Name(..) | Form::Member { .. } | Form::Index { .. } => self.value_of(expression),
            Form::This | Form::Base => Ok(self.scope.context.this.clone()),
            Form::With => self.implicit(WITH),
            Form::Receiver => self.implicit(RECEIVER),
            Form::IfNotNull { target, rest } => self.if_not_null(target, rest),
            Form::Call { target, arguments } => self.call_written(span, target, arguments).map(|(result, _)| result),
            Form::New { kind, arguments, initializers } => self.create(span, kind.as_ref().or(wanted), arguments, initializers),
            Form::Anonymous(members) => self.record(false, members.iter().map(|(name, value)| (Some(name), value)), None),
            Form::Tuple(items) => self.record(true, items.iter().map(|(name, value)| (name.as_ref(), value)), wanted),
            Form::Array { item, sizes, items } => self.array(item.as_ref(), sizes, items.as_deref(), wanted),
            Form::Lambda(function) => self.made(Value::object(Function::Closure(function.clone(), self.scope.clone())), 0),
            Form::Unary(operator, operand) => self
                .evaluate(operand)
                .and_then(|value| if self.is_absent(operand, &value) { Ok(value) } else { self.unary(*operator, value) }),
            Form::Binary(first, rest) => self.chain(first, rest),
            Form::Conditional(parts) => self.conditional(parts, wanted),
            Form::Assign { target, operator, value } => self.assign(target, *operator, value),
            Form::Increment { target, by, gives_old } => self.increment(target, *by, *gives_old),
            Form::Cast { kind, to, value } => {
                self.evaluate_as(value, Some(to)).and_then(|value| self.cast_value(value, to, *kind))
            }
            Form::Is(value, pattern) => {
                self.evaluate(value).and_then(|value| self.fits_pattern(&value, pattern)).map(Value::Bool)
            }
            Form::TypeOf(kind) => self.type_object(kind),
            Form::Default(kind) => kind.as_ref().or(wanted).map_or(Ok(Value::Null), |kind| self.default_value(kind)),
            Form::Declaration(name, kind) => self.admit(Value::Null, kind.as_ref()).inspect(|value| {
                self.scope.declare(Slot::new(name.clone(), kind.clone(), value.clone()));
            }),
            Form::Throw(thrown) => Err(self.throw(Some(thrown))),
            Form::Unsupported(what) => Err(Stop::unsupported(what)),
        }
    }

    fn value_of(&mut self, expression: &Expression) -> Outcome<Value> {
        let place = self.locate(expression)?;
        self.read(&place)
    }

    pub(super) fn implicit(&mut self, name: &str) -> Outcome<Value> {
        let place = self.local(name)?.ok_or_else(|| invalid("there is nothing here for this to refer to"))?;
        self.read(&place)
    }

    fn if_not_null(&mut self, target: &Expression, rest: &Expression) -> Outcome<Value> {
        match self.evaluate(target)? {
            Value::Null => Ok(Value::Null),
            value => {
                // No block of its own, so that `a?.TryGetValue(k, out var v)` declares `v` where it stands.
                self.scope.declare(Slot::new(RECEIVER.into(), None, value));
                self.evaluate(rest)
            }
        }
    }

    pub(super) fn formatted(&mut self, value: &Value, format: &str) -> Outcome<Rc<str>> {
        let loose = self.budget.loose;
        let text = library::format(self, value, format);
        self.budget.settle(loose);
        text
    }

    fn interpolate(&mut self, parts: &[Interpolation]) -> Outcome<Value> {
        let mut whole = String::new();
        for part in parts {
            let (text, width) = match part {
                Interpolation::Text(text) => (text.clone(), 0),
                Interpolation::Value { value, width, format } => {
                    let value = self.evaluate(value)?;
                    (if let Some(format) = format { self.formatted(&value, format) } else { self.text_of(&value) }?, *width)
                }
            };
            let missing =
                if width == 0 { 0 } else { (width.unsigned_abs() as usize).saturating_sub(text.encode_utf16().count()) };
            self.budget.expect(whole.len() + text.len() + missing)?;
            let padding = " ".repeat(missing);
            whole.extend(if width < 0 { [&*text, &padding] } else { [&padding, &*text] });
        }
        self.joined(&[&whole])
    }

    fn chain(&mut self, first: &Expression, rest: &[(Operator, Expression)]) -> Outcome<Value> {
        let mut left = self.evaluate(first)?;
        // Whether `left` is a VB `Nullable`, should it be `Nothing`.
        let mut is_absent = self.is_vb() && self.is_absent(first, &left);
        for (position, (operator, operand)) in rest.iter().enumerate() {
            left = match operator {
                Operator::AndAlso | Operator::OrElse if self.is_vb() => {
                    let deciding = *operator == Operator::OrElse;
                    is_absent &= matches!(left, Value::Null);
                    if !is_absent && self.truth(left)? == deciding {
                        Value::Bool(deciding)
                    } else {
                        let right = self.evaluate(operand)?;
                        let lacks_right = self.is_absent(operand, &right);
                        let decides = !lacks_right && self.truth(right).map_err(|stop| stop.at(operand.span))? == deciding;
                        is_absent = !decides && (is_absent || lacks_right);
                        if is_absent { Value::Null } else { Value::Bool(decides == deciding) }
                    }
                }
                Operator::AndAlso => Value::Bool(self.truth(left)? && self.holds(operand)?),
                Operator::OrElse => Value::Bool(self.truth(left)? || self.holds(operand)?),
                Operator::Coalesce if matches!(left, Value::Null) => self.evaluate(operand)?,
                Operator::Coalesce => left,
                _ => {
                    let right = self.evaluate(operand)?;
                    // Null has no type to say that `+` joins strings.
                    let is_null_text =
                        |value: &Value, written| matches!(value, Value::Null) && self.is_declared(written, Basic::String);
                    is_absent = (is_absent && matches!(left, Value::Null) && is_liftable(*operator))
                        || self.lifts(*operator, [((position == 0).then_some(first), &left), (Some(operand), &right)])?;
                    if is_absent {
                        self.compute(*operator, &left, &right)?
                    } else if *operator == Operator::Add
                        && ((position == 0 && is_null_text(&left, first)) || is_null_text(&right, operand))
                    {
                        self.binary(Operator::Concatenate, left, right)?
                    } else {
                        self.binary(*operator, left, right)?
                    }
                }
            };
        }
        Ok(left)
    }

    fn conditional(&mut self, [condition, yes, no]: &[Expression; 3], wanted: Option<&Type>) -> Outcome<Value> {
        let (chosen, other) = if self.holds(condition)? { (yes, no) } else { (no, yes) };
        let value = self.evaluate_as(chosen, wanted)?;
        let other = match &other.form {
            Form::Literal(literal) => Basic::of(literal),
            Form::Cast { to, .. } => Basic::of_type(to),
            _ => self.declared_type(other).as_ref().and_then(Basic::of_type),
        };
        match (Basic::of(&value), other) {
            (Some(own), Some(other)) if own.widens_to(other) => numbers::convert(&value, other, Fit::Wrap),
            _ => Ok(value),
        }
    }
}
