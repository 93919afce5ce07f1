//! Runs statements.

use std::ops::ControlFlow;
use std::rc::Rc;

use super::basic::Basic;
use super::lookup::Place;
use super::objects::Function;
use super::scope::{Slot, WITH};
use super::{Machine, invalid};
use crate::script::tree::{Action, Case, CastKind, Expression, Form, Leaves, Operator, Statement, Variable};
use crate::script::{Outcome, Stop, Value, Visit, parse};

/// A pass of a loop makes a scope.
const STEPS_OF_A_PASS: usize = 5;

pub enum Flow {
    Next,
    Break(Leaves),
    Continue(Leaves),
    Return(Value),
}

impl Flow {
    /// How the loop whose body ended so goes on. `None` is with another pass.
    fn after_pass(self) -> Option<Self> {
        match self {
            Self::Next | Self::Continue(0) => None,
            Self::Continue(leaves) => Some(Self::Continue(leaves - 1)),
            other => Some(other.after_switch()),
        }
    }

    fn after_switch(self) -> Self {
        match self {
            Self::Break(0) => Self::Next,
            Self::Break(leaves) => Self::Break(leaves - 1),
            other => other,
        }
    }
}

/// Who is given what the running function yields.
pub type Sink<'s, 'v> = Option<&'s mut Visit<'v>>;

impl Machine<'_> {
    pub(super) fn block(&mut self, statements: &[Statement], sink: &mut Sink) -> Outcome<Flow> {
        if statements.is_empty() { Ok(Flow::Next) } else { self.in_block(|machine| machine.sequence(statements, sink)) }
    }

    /// Runs them in the present scope.
    pub(super) fn sequence(&mut self, statements: &[Statement], sink: &mut Sink) -> Outcome<Flow> {
        for statement in statements {
            if let Action::Function(function) = &statement.action {
                let closure = self.made(Value::object(Function::Closure(function.clone(), self.scope.clone())), 0)?;
                self.scope.declare(Slot::new(function.name.clone(), None, closure));
            }
        }
        self.budget.step(statements.len() / 8)?;
        for statement in statements {
            match self.deeper(|machine| machine.execute(statement, sink)) {
                Ok(Flow::Next) => {}
                outcome => return outcome.map_err(|stop| stop.at(statement.span)),
            }
        }
        Ok(Flow::Next)
    }

    fn execute(&mut self, statement: &Statement, sink: &mut Sink) -> Outcome<Flow> {
        let next = |()| Flow::Next;
        match &statement.action {
            Action::Text(text) => self.write_text(text, statement.span).map(next),
            Action::Print(expression) => {
                self.evaluate(expression).and_then(|value| self.write_value(&value, statement.span)).map(next)
            }
            Action::Evaluate(expression) => self.perform(expression).map(next),
            Action::Declare(variables) => variables.iter().try_for_each(|variable| self.declare(variable).map(drop)).map(next),
            Action::Function(_) => Ok(Flow::Next),
            Action::Block(body) => self.block(body, sink),
            Action::If { branches, otherwise } => self.branch(branches, otherwise, sink),
            Action::Loop { start, test, tests_first, step, body } => self.in_block(|machine| {
                machine.sequence(start, sink)?;
                machine.repeat(test.as_ref(), *tests_first, step, body, sink)
            }),
            Action::Count { counter, limit, step, body } => {
                self.in_block(|machine| machine.count(counter, limit, step.as_ref(), body, sink))
            }
            Action::ForEach { item, items, body } => self.for_each(item, items, body, sink),
            Action::Switch { value, cases } => self.in_block(|machine| machine.switch(value, cases, sink)),
            Action::Try { body, catches, finally } => self.attempt(body, catches, finally, sink),
            Action::Using { resources, body } => self.in_block(|machine| machine.using(resources, body, sink)),
            Action::With { value, body } => {
                self.evaluate(value).and_then(|value| self.having(WITH, value, |machine| machine.sequence(body, sink)))
            }
            Action::Break(leaves) => Ok(Flow::Break(*leaves)),
            Action::Continue(leaves) => Ok(Flow::Continue(*leaves)),
            Action::Return(None) => Ok(Flow::Return(Value::Null)),
            Action::Return(Some(value)) => self.evaluate_result(value).map(Flow::Return),
            Action::Yield(value) => self.give(value, sink),
            Action::Throw(thrown) => Err(self.throw(thrown.as_ref())),
            Action::Unsupported(what) => Err(Stop::unsupported(what)),
        }
    }

    /// Works in a new block that has one variable.
    pub(super) fn having<T>(&mut self, name: &str, value: Value, work: impl FnOnce(&mut Self) -> T) -> T {
        self.in_block(|machine| {
            machine.scope.declare(Slot::new(name.into(), None, value));
            work(machine)
        })
    }

    pub(super) fn holds(&mut self, condition: &Expression) -> Outcome<bool> {
        let value = self.evaluate(condition)?;
        self.truth(value).map_err(|stop| stop.at(condition.span))
    }

    /// Returns its first value.
    pub(super) fn declare(&mut self, variable: &Variable) -> Outcome<Value> {
        let inferred = match (&variable.declared, &variable.value) {
            (None, Some(Expression { form: Form::Literal(value), .. })) => Basic::of(value),
            _ => None,
        };
        let declared = variable.declared.clone().or_else(|| Some(parse::named_type(variable.span, inferred?.name())));
        let value = self.first_value(variable.value.as_ref(), declared.as_ref()).map_err(|stop| stop.at(variable.span))?;
        self.scope.declare(match declared {
            Some(_) => Slot::new(variable.name.clone(), declared, value.clone()),
            None => self.inferred_slot(variable, value.clone()),
        });
        Ok(value)
    }

    fn branch(&mut self, branches: &[(Expression, Vec<Statement>)], otherwise: &[Statement], sink: &mut Sink) -> Outcome<Flow> {
        for (condition, body) in branches {
            if self.holds(condition)? {
                return self.block(body, sink);
            }
        }
        self.block(otherwise, sink)
    }

    fn pass(&mut self, body: &[Statement], sink: &mut Sink) -> Outcome<Option<Flow>> {
        self.budget.step(STEPS_OF_A_PASS)?;
        self.block(body, sink).map(Flow::after_pass)
    }

    fn repeat(
        &mut self,
        test: Option<&Expression>,
        tests_first: bool,
        step: &[Expression],
        body: &[Statement],
        sink: &mut Sink,
    ) -> Outcome<Flow> {
        let mut skips_test = !tests_first;
        while std::mem::take(&mut skips_test) || test.map_or(Ok(true), |test| self.holds(test))? {
            if let Some(flow) = self.pass(body, sink)? {
                return Ok(flow);
            }
            step.iter().try_for_each(|expression| self.perform(expression))?;
        }
        Ok(Flow::Next)
    }

    /// A VB loop that declares no type uses the variable of that name, if there is one.
    fn existing<'v>(&mut self, variable: &'v Variable) -> Outcome<Option<Place<'v>>> {
        if self.is_vb() && variable.declared.is_none() { self.local(&variable.name) } else { Ok(None) }
    }

    fn count(
        &mut self,
        counter: &Variable,
        limit: &Expression,
        step: Option<&Expression>,
        body: &[Statement],
        sink: &mut Sink,
    ) -> Outcome<Flow> {
        let first = self.first_value(counter.value.as_ref(), counter.declared.as_ref())?;
        let limit = self.evaluate(limit)?;
        let step = step.map_or(Ok(Value::Int(1)), |step| self.evaluate(step))?;
        let falls = self.binary(Operator::Less, step.clone(), Value::Int(0))?;
        let test = if self.truth(falls)? { Operator::GreaterOrEqual } else { Operator::LessOrEqual };
        let is_whole = [&first, &limit, &step].iter().all(|value| matches!(value, Value::Int(_)));
        let declared = counter.declared.clone().or_else(|| is_whole.then(|| self.basic_type(Basic::Int32)));
        let place = self.existing(counter)?.unwrap_or_else(|| self.new_local(counter.name.clone(), declared));
        self.write_place(&place, first)?;
        loop {
            let present = self.read(&place)?;
            if !matches!(self.binary(test, present, limit.clone())?, Value::Bool(true)) {
                return Ok(Flow::Next);
            }
            if let Some(flow) = self.pass(body, sink)? {
                return Ok(flow);
            }
            let present = self.read(&place)?;
            let next = self.binary(Operator::Add, present, step.clone())?;
            self.write_place(&place, next)?;
        }
    }

    fn for_each(&mut self, item: &Variable, items: &Expression, body: &[Statement], sink: &mut Sink) -> Outcome<Flow> {
        let sequence = self.evaluate(items)?;
        let (scope, existing) = (self.scope.clone(), self.existing(item)?);
        let mut ending = Flow::Next;
        let mut pass = |machine: &mut Machine, value: Value| {
            machine.budget.step(STEPS_OF_A_PASS)?;
            machine.budget.own_if_new(&value, 0)?;
            let value = match &item.declared {
                // A class that bimlc does not know by this name is no reason to refuse the loop.
                Some(kind) if machine.matches(&value, kind).is_some() => {
                    let conversion = if machine.is_vb() { CastKind::Converting } else { CastKind::Exact };
                    machine.cast_value(value, kind, conversion).map_err(|stop| stop.at(item.span))?
                }
                _ => value,
            };
            match &existing {
                Some(place) => machine.write_place(place, value)?,
                None => drop(machine.scope.declare(Slot::new(item.name.clone(), item.declared.clone(), value))),
            }
            let Some(flow) = machine.sequence(body, sink)?.after_pass() else { return Ok(ControlFlow::Continue(())) };
            ending = flow;
            Ok(ControlFlow::Break(()))
        };
        self.place = items.span;
        let visited = self.visit(&sequence, &mut |runtime, mut value| {
            runtime.with_machine(&mut |machine| {
                machine.aside(super::Scope::of_block(&scope), |machine| pass(machine, std::mem::take(&mut value)))
            })
        });
        visited.map(|_| ending).map_err(|stop| stop.at(items.span))
    }

    fn switch(&mut self, subject: &Expression, cases: &[Case], sink: &mut Sink) -> Outcome<Flow> {
        let value = self.evaluate(subject)?;
        let chosen = if self.is_vb() && self.is_absent(subject, &value) { None } else { self.choose(&value, cases)? };
        let Some(chosen) = chosen.or_else(|| cases.iter().position(|case| case.patterns.is_empty())) else {
            return Ok(Flow::Next);
        };
        // C#'s cases are one block, so a case may use what an earlier one declared.
        for statement in cases[..if self.is_vb() { 0 } else { chosen }].iter().flat_map(|case| &case.body) {
            self.budget.step(1)?;
            if let Action::Declare(variables) = &statement.action {
                variables.iter().for_each(|variable| drop(self.new_local(variable.name.clone(), variable.declared.clone())));
            }
        }
        self.sequence(&cases[chosen].body, sink).map(Flow::after_switch)
    }

    fn choose(&mut self, value: &Value, cases: &[Case]) -> Outcome<Option<usize>> {
        for (index, case) in cases.iter().enumerate() {
            for (pattern, when) in &case.patterns {
                if self.fits_pattern(value, pattern)? && when.as_ref().map_or(Ok(true), |when| self.holds(when))? {
                    return Ok(Some(index));
                }
            }
        }
        Ok(None)
    }

    fn give(&mut self, value: &Expression, sink: &mut Sink) -> Outcome<Flow> {
        let Some(visit) = sink else {
            return Err(invalid("`yield` needs a function that returns `IEnumerable` or `IEnumerator`"));
        };
        let item = self.scope.context.result.as_ref().and_then(|sequence| sequence.arguments.first()).cloned();
        let value = self.first_value(Some(value), item.as_ref())?;
        Ok(if visit(self, value)?.is_break() { Flow::Return(Value::Null) } else { Flow::Next })
    }

    fn evaluate_result(&mut self, value: &Expression) -> Outcome<Value> {
        let context = Rc::clone(&self.scope.context);
        self.first_value(Some(value), context.result.as_ref())
    }
}

/// Whether a body makes its function an iterator.
pub fn yields(statements: &[Statement]) -> bool {
    statements.iter().any(|statement| match &statement.action {
        Action::Yield(_) | Action::Return(None) => true,
        Action::If { branches, otherwise } => branches.iter().any(|(_, body)| yields(body)) || yields(otherwise),
        Action::Switch { cases, .. } => cases.iter().any(|case| yields(&case.body)),
        Action::Try { body, .. }
        | Action::Block(body)
        | Action::Loop { body, .. }
        | Action::Count { body, .. }
        | Action::ForEach { body, .. }
        | Action::Using { body, .. }
        | Action::With { body, .. } => yields(body),
        _ => false,
    })
}
