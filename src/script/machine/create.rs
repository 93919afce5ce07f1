//! Makes objects and arrays, and gives static fields and enums their values.

use std::rc::Rc;

use super::assign::put;
use super::basic::Basic;
use super::calls::Arguments;
use super::convert::{substituted, unknown_type};
use super::functions::Callee;
use super::lookup::Target;
use super::names::last_name;
use super::numbers::{self, Fit};
use super::objects::{Instance, Record};
use super::program::{Field, Named, StaticState, UserClass, UserEnum};
use super::scope::{Context, Scope, Slot};
use super::signatures::check_positions;
use super::{Machine, exceptions, invalid};
use crate::diagnostic::{Code, Span};
use crate::script::class::Kind;
use crate::script::tree::{Argument, Expression, Form, Initializer, Member, Name, Type};
use crate::script::{Enumeration, Outcome, Stop, Value};

impl Machine<'_> {
    pub(super) fn create(
        &mut self,
        span: Span,
        kind: Option<&Type>,
        written: &[Argument],
        initializers: &[Initializer],
    ) -> Outcome<Value> {
        let kind = kind.ok_or_else(|| Stop::unsupported("`new()` without a type, except for a declared variable"))?;
        let (mut arguments, origins) = self.arguments_with_origins(written)?;
        self.place = span;
        let value = self.instantiate(kind, &mut arguments)?;
        self.hand_back(written, &origins, &arguments)?;
        self.initialize(&value, initializers).map(|()| value)
    }

    fn instantiate(&mut self, kind: &Type, arguments: &mut Arguments) -> Outcome<Value> {
        let kind = self.resolved(kind);
        let name = last_name(&kind.name);
        let named = self.declared_as(&kind);
        let constructor =
            if let Some(Named::Native(class)) = named { self.natives.member(class, Kind::New, "new") } else { None };
        match (&named, constructor, &arguments.values[..]) {
            (Some(Named::User(class)), ..) => {
                arguments.types = self.all_resolved(&kind.arguments);
                self.construct(class, arguments)
            }
            _ if exceptions::is_exception(name) => {
                check_positions(name, &arguments.names).and_then(|()| self.new_exception(name, &arguments.values))
            }
            (_, Some(constructor), _) => {
                arguments.types = self.all_resolved(&kind.arguments);
                self.run_native(constructor, name, Value::Null, arguments)
            }
            (_, _, [function]) if self.arity_of(function).is_some() => Ok(function.clone()),
            (None, ..) => Err(unknown_type(&kind)),
            (_, _, given) => match (given.is_empty(), self.default_value(&kind)?) {
                (false, _) | (_, Value::Null) => Err(Stop::unsupported(format!("`new {name}`"))),
                (true, default) => Ok(default),
            },
        }
    }

    fn initialize(&mut self, value: &Value, initializers: &[Initializer]) -> Outcome<()> {
        let target = Target::Value(value.clone());
        for initializer in initializers {
            let span = match initializer {
                Initializer::Set(_, given) | Initializer::SetIndex(_, given) => given.span,
                Initializer::Add(given) => given.first().map_or(self.place, |first| first.span),
                Initializer::Fill(..) => self.place,
            };
            self.deeper(|machine| machine.apply_initializer(&target, initializer)).map_err(|stop| stop.at(span))?;
        }
        Ok(())
    }

    fn apply_initializer(&mut self, target: &Target, initializer: &Initializer) -> Outcome<()> {
        let mut all = |given: &mut dyn Iterator<Item = &Expression>| {
            given.map(|expression| self.first_value(Some(expression), None)).collect::<Outcome<Vec<_>>>().map(Arguments::from)
        };
        match initializer {
            Initializer::Set(name, given) => {
                all(&mut [given].into_iter()).and_then(|mut values| self.set_member(target, name, &mut values))
            }
            Initializer::SetIndex(indexes, given) => {
                all(&mut indexes.iter().chain([given])).and_then(|mut values| self.set_member(target, "Item", &mut values))
            }
            Initializer::Add(given) => {
                all(&mut given.iter()).and_then(|mut values| self.call_member(target, "Add", &mut values)).map(drop)
            }
            Initializer::Fill(name, inner) => self.get_member(target, name).and_then(|member| self.initialize(&member, inner)),
        }
    }

    pub(super) fn record<'e>(
        &mut self,
        is_tuple: bool,
        members: impl Iterator<Item = (Option<&'e Name>, &'e Expression)>,
        wanted: Option<&Type>,
    ) -> Outcome<Value> {
        let (mut names, mut values) = (Vec::new(), Vec::new());
        let types = wanted.filter(|wanted| &*wanted.name == "ValueTuple").map_or(&[][..], |wanted| &wanted.arguments);
        for (index, (name, value)) in members.enumerate() {
            names.push(name.cloned());
            values.push(self.first_value(Some(value), types.get(index))?);
        }
        let bytes = size_of_val(&names[..]) + size_of_val(&values[..]);
        self.made(Value::object(Record { is_tuple, names, values: values.into() }), bytes)
    }

    /// An instance whose fields have their types' defaults.
    pub(super) fn blank(&mut self, class: &Rc<UserClass>, types: Vec<Type>) -> Outcome<Rc<Instance>> {
        let instance = Rc::new(Instance::new(class.clone(), types));
        self.clear_fields(&instance)?;
        let bytes = size_of_val(&instance.fields.borrow()[..]);
        self.budget.own(&Value::Object(instance.clone()), bytes)?;
        Ok(instance)
    }

    pub(super) fn clear_fields(&mut self, instance: &Instance) -> Outcome<()> {
        let lineage: Vec<_> = instance.class.lineage().collect();
        for class in lineage.into_iter().rev() {
            let given = instance.type_arguments(class);
            for field in &class.fields {
                let slot = self.empty_slot(field, &given)?;
                instance.fields.borrow_mut().push(slot);
            }
        }
        Ok(())
    }

    fn empty_slot(&mut self, field: &Field, given: &[(Name, Type)]) -> Outcome<Slot> {
        self.budget.step(1)?;
        let declared = field.declared.as_ref().map(|declared| substituted(declared, given));
        let value = self.admit(Value::Null, declared.as_ref())?;
        Ok(Slot::new(field.name.clone(), declared, value))
    }

    /// `None` if it has no initializer.
    fn initial_value(&mut self, class: &Rc<UserClass>, this: Value, field: &Field) -> Outcome<Option<Value>> {
        let Some((initial, language)) = field.initial() else { return Ok(None) };
        let scope = Scope::of_function(Context::new(class.clone(), this, language), None);
        self.aside(scope, |machine| machine.first_value(Some(initial), field.declared.as_ref()))
            .map(Some)
            .map_err(|stop| stop.at(initial.span))
    }

    pub(super) fn initialize_fields(&mut self, class: &Rc<UserClass>, instance: &Rc<Instance>) -> Outcome<()> {
        for (field, index) in class.fields.iter().zip(Instance::first_field_of(class)..) {
            if let Some(value) = self.initial_value(class, Value::Object(instance.clone()), field)? {
                put(&instance.fields, index, value, false);
            }
        }
        Ok(())
    }

    pub(super) fn construct(&mut self, class: &Rc<UserClass>, arguments: &mut Arguments) -> Outcome<Value> {
        let instance = self.blank(class, arguments.types.clone())?;
        self.run_constructor(class, &instance, arguments)?;
        Ok(Value::Object(instance))
    }

    fn run_constructor(&mut self, class: &Rc<UserClass>, instance: &Rc<Instance>, arguments: &mut Arguments) -> Outcome<()> {
        if !class.static_constructors.is_empty() {
            self.start_statics(class)?;
        }
        let candidates = class.constructors.iter().filter_map(|declaration| match declaration.member() {
            Member::Constructor { first, function, .. } => Some((first.as_ref(), function.clone())),
            _ => None,
        });
        let Some((first, function)) = self.best(candidates.collect(), arguments, false)? else {
            if !arguments.values.is_empty() || !(class.constructors.is_empty() || class.is_struct) {
                return Err(invalid(format!("no constructor of `{}` takes these arguments", class.name)));
            }
            return self.begin_construction(class, instance, None);
        };
        let callee = Callee::method(function, class.clone(), Value::Object(instance.clone()));
        self.call_with(callee, arguments, |machine| machine.begin_construction(class, instance, first)).map(drop)
    }

    /// What comes before a constructor's body: another of its class, or else the initializers and its base's.
    fn begin_construction(&mut self, class: &Rc<UserClass>, instance: &Rc<Instance>, first: Option<&Expression>) -> Outcome<()> {
        let (is_own, written) = match first.map(|first| &first.form) {
            Some(Form::Call { target, arguments }) => (matches!(target.form, Form::This), &arguments[..]),
            _ => (false, &[][..]),
        };
        if !is_own {
            self.initialize_fields(class, instance)?;
        }
        let mut arguments = self.arguments(written)?;
        if let Some(next) = if is_own { Some(class) } else { class.base() } {
            return self.deeper(|machine| machine.run_constructor(next, instance, &mut arguments));
        }
        if let Some(foreign) = class.links.get().and_then(|links| links.foreign_base.as_ref()) {
            instance.foreign.replace(self.deeper(|machine| machine.instantiate(foreign, &mut arguments))?);
        }
        Ok(())
    }

    pub(super) fn start_statics(&mut self, class: &Rc<UserClass>) -> Outcome<()> {
        if class.has_started.replace(true) {
            return Ok(());
        }
        class.statics.replace(class.static_fields.iter().map(|field| self.empty_slot(field, &[])).collect::<Outcome<_>>()?);
        class.static_states.replace(vec![StaticState::Waiting; class.static_fields.len()]);
        for index in 0..class.static_fields.len() {
            match self.prepare_static(class, index) {
                Err(stop) if stop.0.code != Code::Unsupported => return Err(stop),
                _ => {}
            }
        }
        for function in &class.static_constructors {
            self.call_function(Callee::method(function.clone(), class.clone(), Value::Null), &mut Arguments::default())?;
        }
        Ok(())
    }

    /// A constant may name one that is declared after it.
    pub(super) fn prepare_static(&mut self, class: &Rc<UserClass>, index: usize) -> Outcome<()> {
        self.start_statics(class)?;
        let state = class.static_states.borrow().get(index).cloned();
        match state {
            Some(StaticState::Waiting) => class.static_states.borrow_mut()[index] = StaticState::Ready,
            Some(StaticState::Failed(stop)) => return Err(stop),
            _ => return Ok(()),
        }
        let value = self.initial_value(class, Value::Null, &class.static_fields[index]);
        let value = value.inspect_err(|stop| class.static_states.borrow_mut()[index] = StaticState::Failed(stop.clone()))?;
        value.into_iter().for_each(|value| put(&class.statics, index, value, false));
        Ok(())
    }

    pub(super) fn number_enum(&mut self, declared: &UserEnum) -> Outcome<Rc<Enumeration>> {
        if let Some(enumeration) = declared.values.get() {
            return Ok(enumeration.clone());
        }
        let written = if let Member::Enum { values, .. } = declared.declaration.member() { &values[..] } else { &[] };
        let context = Context::new(self.scope.context.class.clone(), Value::Null, declared.declaration.language());
        let mut values: Vec<(Name, i64)> = Vec::new();
        self.aside(Scope::of_function(context, None), |machine| {
            for (name, given) in written {
                let next = Value::Long(values.last().map_or(0, |(_, last)| last.wrapping_add(1)));
                let number = given.as_ref().map_or(Ok(next), |given| machine.evaluate(given))?;
                let number = numbers::convert(&number, Basic::Int64, Fit::Wrap)?;
                values.push((name.clone(), numbers::integer(&number).unwrap_or_default() as i64));
                machine.scope.declare(Slot::new(name.clone(), None, number));
            }
            Ok(())
        })?;
        let is_flags = matches!(declared.declaration.member(), Member::Enum { is_flags: true, .. });
        Ok(declared.values.get_or_init(|| Rc::new(Enumeration { name: declared.name.clone(), values, is_flags })).clone())
    }
}
