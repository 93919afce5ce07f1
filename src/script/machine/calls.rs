//! Finds what a call means, and calls the members that are written in Rust.

use std::rc::Rc;

use super::functions::{Callee, Role};
use super::lookup::{Place, Target};
use super::objects::Function;
use super::program::{Named, UserClass};
use super::references::Origin;
use super::signatures::check_positions;
use super::{Machine, invalid};
use crate::diagnostic::{Code, Span};
use crate::script::class::{Kind, Member, no_overload};
use crate::script::tree::{Argument, Expression, Form, Name, Type};
use crate::script::{Call, Outcome, Stop, Value};

const STEPS_OF_A_NATIVE_CALL: usize = 3;

/// VB does not mark what it passes by reference. These are how the names of the library's methods that take such begin.
const WRITING_TO_ARGUMENTS: [&str; 5] = ["Try", "Resize", "DivRem", "LockOne", "GetVariables"];

#[derive(Clone, Default)]
pub struct Arguments {
    pub values: Vec<Value>,
    /// Empty unless some argument is named.
    pub names: Vec<Option<Name>>,
    pub types: Vec<Type>,
    /// The positions of the values that the callee took by reference, and left for the caller.
    pub returned: Vec<usize>,
    /// Those that VB leaves out, as in `F(, 2)`. They count from the last, since a receiver may be put first.
    pub omitted: Vec<usize>,
}

impl Arguments {
    pub fn and(&self, value: Value) -> Self {
        let mut longer = self.clone();
        longer.insert(self.values.len(), value);
        longer
    }

    fn insert(&mut self, position: usize, value: Value) {
        self.values.insert(position, value);
        if !self.names.is_empty() {
            self.names.insert(position, None);
        }
    }

    fn remove_first(&mut self) -> Value {
        if !self.names.is_empty() {
            self.names.remove(0);
        }
        self.returned = self.returned.iter().filter_map(|position| position.checked_sub(1)).collect();
        self.values.remove(0)
    }
}

impl Machine<'_> {
    pub(super) fn arguments(&mut self, written: &[Argument]) -> Outcome<Arguments> {
        self.arguments_with_origins(written).map(|(arguments, _)| arguments)
    }

    pub(super) fn arguments_with_origins<'e>(
        &mut self,
        written: &'e [Argument],
    ) -> Outcome<(Arguments, Vec<Option<Origin<'e>>>)> {
        let mut origins = Vec::new();
        let mut arguments = Arguments::from(Vec::with_capacity(written.len()));
        for argument in written {
            let is_discard = argument.by_reference && matches!(&argument.value.form, Form::Name(name, _) if &**name == "_");
            let value = if is_discard {
                Value::Null
            } else if self.is_vb() {
                let (value, origin) = self.evaluate_with_origin(&argument.value)?;
                origins.push(origin);
                value
            } else {
                self.evaluate(&argument.value)?
            };
            arguments.values.push(self.copied(value)?);
        }
        if self.is_vb() {
            let is_omitted = |(from_last, argument): (usize, &Argument)| {
                matches!(argument.value.form, Form::Default(None)).then_some(from_last)
            };
            arguments.omitted = written.iter().rev().enumerate().filter_map(is_omitted).collect();
        }
        if written.iter().any(|argument| argument.name.is_some()) {
            arguments.names = written.iter().map(|argument| argument.name.clone()).collect();
        }
        Ok((arguments, origins))
    }

    pub(super) fn call_written<'e>(
        &mut self,
        span: Span,
        callee: &'e Expression,
        written: &[Argument],
    ) -> Outcome<(Value, Option<Origin<'e>>)> {
        if let (Form::Name(name, _), [method], true) = (&callee.form, written, self.is_vb())
            && &**name == crate::script::vb::ADDRESS_OF
        {
            return match self.locate(&method.value)? {
                Place::Member(target, name) => self.method_group(&target, name),
                place => self.read(&place),
            }
            .map(|method| (method, None));
        }
        let place = self.locate(callee)?;
        if let Place::Unknown(name) = place {
            return Err(self.unknown(name, true).at(callee.span));
        }
        if let Place::Member(target @ Target::Path(_), name) = &place {
            return Err(self.no_member(target, name));
        }
        let (mut arguments, origins) = self.arguments_with_origins(written)?;
        if let Form::Name(_, types) | Form::Member { types, .. } = &callee.form {
            arguments.types = self.all_resolved(types);
        }
        self.place = span;
        let result = match &place {
            Place::Member(target, name) => self.call_member(target, name, &mut arguments),
            _ => self.read(&place).and_then(|value| self.apply(&value, &mut arguments)),
        }?;
        self.hand_back(written, &origins, &arguments).map(|()| (result, Some((place, arguments.values))))
    }

    /// What brackets after a value do.
    pub(super) fn apply(&mut self, value: &Value, arguments: &mut Arguments) -> Outcome<Value> {
        match value.downcast::<Function>().as_deref() {
            Some(Function::Closure(function, scope)) => self.call_function(Callee::closure(function, scope), arguments),
            Some(Function::Several(all)) => all.iter().try_fold(Value::Null, |_, function| self.apply(function, arguments)),
            Some(Function::Group { target, name, .. }) => self.deeper(|machine| machine.call_member(target, name, arguments)),
            None if self.is_vb() && arguments.values.is_empty() => Ok(value.clone()),
            None if self.is_vb() => self.get_item(&Target::Value(value.clone()), "Item", arguments),
            None if matches!(value, Value::Null) => Err(super::exceptions::null_reference("the function that is called is null")),
            None => Err(invalid(format!("`{}` is not a function", self.type_name(value)))),
        }
    }

    /// `None` if the class has no such method that takes these arguments.
    pub(super) fn call_declared(
        &mut self,
        class: &Rc<UserClass>,
        this: &Value,
        name: &str,
        arguments: &mut Arguments,
        ignores_case: bool,
    ) -> Outcome<Option<Value>> {
        self.call_best(class.overloads(name, Role::Method, ignores_case), this, arguments, false)
    }

    pub(super) fn call_member(&mut self, target: &Target, name: &str, arguments: &mut Arguments) -> Outcome<Value> {
        if let Some((class, this)) = target.declared()
            && let Some(result) = self.call_declared(&class, &this, name, arguments, self.is_vb())?
        {
            return Ok(result);
        }
        if let Some(result) = self.call_undeclared(target, name, arguments)? {
            return Ok(result);
        }
        if self.is_vb() && self.takes_indexes(target, name) {
            return self.get_item(target, name, arguments);
        }
        // Brackets after a VB function that has no parameters index its result.
        if let Some((class, this)) = target.declared().filter(|_| self.is_vb())
            && let [(_, only)] = &class.overloads(name, Role::Method, true)[..]
            && only.parameters.is_empty()
            && let Some(result) = self.call_declared(&class, &this, name, &mut Arguments::default(), true)?
        {
            return self.apply(&result, arguments);
        }
        match self.property(target, name)? {
            Some(value) if self.is_vb() || matches!(value, Value::Null) || value.downcast::<Function>().is_some() => {
                self.apply(&value, arguments)
            }
            _ => Err(self.no_member(target, name)),
        }
    }

    fn call_undeclared(&mut self, target: &Target, name: &str, arguments: &mut Arguments) -> Outcome<Option<Value>> {
        let (Target::Value(receiver) | Target::Base(receiver, _), Some(value)) = (target, target.native()) else {
            return if let Target::Type(named) = target { self.call_static(named, name, arguments) } else { Ok(None) };
        };
        if let Some(member) = self.native_method(&value, name) {
            let spare = self.declared_extensions(name).is_some().then(|| arguments.clone());
            return match (self.run_native(member, name, value, arguments), spare) {
                // The script may have added the overload that the library lacks.
                (Err(stop), Some(mut spare)) if stop.0.code == Code::Unsupported && stop.0.span.is_none() => {
                    self.call_extension(receiver, name, &mut spare)?.map(Some).ok_or(stop)
                }
                (result, _) => result.map(Some),
            };
        }
        if let Some(result) = self.call_extension(receiver, name, arguments)? {
            return Ok(Some(result));
        }
        let is_property = self.is_vb()
            && !arguments.values.iter().any(|value| value.downcast::<Function>().is_some())
            && self.has_native(&value, name);
        match self.natives.of_sequences(name).filter(|_| !is_property && self.has_items(receiver)) {
            Some(member) => self.run_native(member, name, receiver.clone(), arguments).map(Some),
            None => Ok(None),
        }
    }

    fn call_static(&mut self, named: &Named, name: &str, arguments: &mut Arguments) -> Outcome<Option<Value>> {
        let class = if let Named::Native(class) = named { class } else { &super::common::OBJECT };
        if let Some(member) = self.natives.member(class, Kind::StaticMethod, name) {
            return self.run_native(member, name, Value::Null, arguments).map(Some);
        }
        match self.natives.of_sequences(name).filter(|_| class.name == "Enumerable" && !arguments.values.is_empty()) {
            Some(member) => self.run_native(member, name, arguments.remove_first(), arguments).map(Some),
            None => Ok(None),
        }
    }

    pub(super) fn call_library(&mut self, class: &str, name: &str, values: Vec<Value>) -> Outcome<Value> {
        let class = self.natives.class(class, false).ok_or_else(|| Stop::unsupported(format!("`{class}`")))?;
        self.call_member(&Target::Type(Named::Native(class)), name, &mut values.into())
    }

    fn declared_extensions(&self, name: &str) -> Option<super::functions::Overloads> {
        let program = self.scope.context.class.program().filter(|program| !program.extensions.is_empty())?;
        Some(program.extensions.all(name, self.is_vb()).cloned().collect()).filter(|found: &Vec<_>| !found.is_empty())
    }

    pub(super) fn has_extension(&mut self, value: &Value, name: &str) -> bool {
        self.declared_extensions(name).is_some() || (self.natives.of_sequences(name).is_some() && self.has_items(value))
    }

    fn call_extension(&mut self, receiver: &Value, name: &str, arguments: &mut Arguments) -> Outcome<Option<Value>> {
        let Some(candidates) = self.declared_extensions(name) else { return Ok(None) };
        arguments.insert(0, receiver.clone());
        let result = self.call_best(candidates, &Value::Null, arguments, true);
        arguments.remove_first();
        result
    }

    pub(super) fn run_native(
        &mut self,
        member: &'static Member,
        name: &str,
        this: Value,
        arguments: &mut Arguments,
    ) -> Outcome<Value> {
        self.budget.step(STEPS_OF_A_NATIVE_CALL)?;
        if self.is_vb() && WRITING_TO_ARGUMENTS.iter().any(|start| member.name.starts_with(start)) {
            arguments.returned = vec![if member.name == "Resize" { 0 } else { arguments.values.len().saturating_sub(1) }];
        }
        let Arguments { values, names, types, .. } = arguments;
        let name = if member.kind == Kind::New { name } else { member.name };
        if !names.is_empty() {
            check_positions(name, names)?;
        }
        let mut attempt = |machine: &mut Self, converts_arguments| {
            let outer = std::mem::replace(&mut machine.converts_arguments, converts_arguments);
            let outcome = (member.run)(&mut Call { runtime: machine, name, this: this.clone(), arguments: values, types });
            machine.converts_arguments = outer;
            outcome.map(Some)
        };
        let run = |machine: &mut Self| match attempt(machine, false) {
            // VB narrows arguments only if no overload takes them as they are.
            Err(stop) if machine.is_vb() && stop.0.span.is_none() && stop.0.message == no_overload(name).0.message => {
                attempt(machine, true)
            }
            outcome => outcome,
        };
        self.accounted(&this, run).map(Option::unwrap_or_default)
    }

    /// Charges what a member allocates to its result, if that is new, and otherwise to its object.
    pub(super) fn accounted(
        &mut self,
        this: &Value,
        run: impl FnOnce(&mut Self) -> Outcome<Option<Value>>,
    ) -> Outcome<Option<Value>> {
        let loose = self.budget.loose;
        let outcome = run(self);
        let bytes = self.budget.settle(loose);
        let Some(result) = outcome? else { return Ok(None) };
        if !self.budget.own_if_new(&result, bytes)? && bytes > 0 && !matches!(this, Value::Text(_)) {
            self.budget.own(this, bytes)?;
        }
        Ok(Some(result))
    }
}
