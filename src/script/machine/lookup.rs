//! What a name means where it is written.

use std::rc::Rc;

use super::Machine;
use super::basic::Basic;
use super::calls::Arguments;
use super::names::{last_name, same};
use super::objects::Instance;
use super::program::{Entry, Named, UserClass};
use super::scope::{Scope, Slot, Slots};
use crate::diagnostic::{Code, nearest};
use crate::script::class::Kind;
use crate::script::tree::{Expression, Form, Member, Name, Type};
use crate::script::{Class, Outcome, Stop, Value};

const VARIABLES_PASSED_IN_A_STEP: usize = 8;

/// What stands before a dot.
#[derive(Clone)]
pub enum Target {
    Value(Value),
    /// `this`, seen as one of its base classes, or as `object`.
    Base(Value, Option<Rc<UserClass>>),
    Type(Named),
    /// Names with dots that mean nothing so far: a namespace, or something that is not implemented.
    Path(String),
}

#[derive(Clone)]
pub enum Holder {
    Scope(Rc<Scope>),
    Instance(Rc<Instance>),
    Class(Rc<UserClass>),
}

impl Holder {
    pub fn slots(&self) -> &Slots {
        match self {
            Self::Scope(scope) => &scope.slots,
            Self::Instance(instance) => &instance.fields,
            Self::Class(class) => &class.statics,
        }
    }
}

/// What an expression refers to, before it is read, written or called.
pub enum Place<'e> {
    Slot(Holder, usize),
    Member(Target, &'e str),
    /// An indexer, or a property that takes arguments.
    Item(Target, &'e str, Arguments),
    Unknown(&'e str),
    Temporary(Value),
}

impl Machine<'_> {
    pub(super) fn locate<'e>(&mut self, expression: &'e Expression) -> Outcome<Place<'e>> {
        let place = match &expression.form {
            Form::Name(name, _) => self.find_name(name, false)?.or_else(|| self.unassigned(name)).unwrap_or(Place::Unknown(name)),
            Form::Member { target, name, .. } => Place::Member(self.owner(target, name)?, name),
            Form::Index { target, arguments } => Place::Item(self.target(target)?, "Item", self.arguments(arguments)?),
            _ => Place::Temporary(self.evaluate(expression)?),
        };
        self.place = expression.span;
        Ok(place)
    }

    pub(super) fn local(&mut self, name: &str) -> Outcome<Option<Place<'static>>> {
        let mut passed = 0;
        let found = self.scope.find(name, &mut passed).map(|(scope, index)| Place::Slot(Holder::Scope(scope.clone()), index));
        self.budget.step(passed / VARIABLES_PASSED_IN_A_STEP)?;
        Ok(found)
    }

    pub(super) fn new_local(&mut self, name: Name, declared: Option<Type>) -> Place<'static> {
        Place::Slot(Holder::Scope(self.scope.clone()), self.scope.declare(Slot::new(name, declared, Value::Null)))
    }

    /// Before a dot, a type comes before the library's function of the same name.
    pub(super) fn find_name<'e>(&mut self, name: &'e str, is_before_dot: bool) -> Outcome<Option<Place<'e>>> {
        if let Some(place) = self.local(name)? {
            return Ok(Some(place));
        }
        let (context, is_vb) = (self.scope.context.clone(), self.is_vb());
        if let Some(instance) = context.this.downcast::<Instance>() {
            match context.class.find(name, is_vb) {
                // A field that is not named like a property is not overridden.
                Some((class, Entry::Field { is_static: false, index })) if !name.starts_with(char::is_uppercase) => {
                    return Ok(Some(Place::Slot(Holder::Instance(instance), Instance::first_field_of(class) + index)));
                }
                Some(_) => return Ok(Some(Place::Member(Target::Value(context.this.clone()), name))),
                None if instance.foreign().is_some_and(|foreign| self.has_native(&foreign, name)) => {
                    return Ok(Some(Place::Member(Target::Value(context.this.clone()), name)));
                }
                None => {}
            }
        }
        if let Some(class) = context.class.outwards().find(|class| class.find(name, is_vb).is_some()) {
            return Ok(Some(Place::Member(Target::Type(Named::User(class)), name)));
        }
        let program = context.class.program();
        let imported = program.iter().flat_map(|program| &program.lenders).filter_map(|lender| self.find_type(lender, is_vb));
        let built_in = self.natives.globals.into_iter().chain(self.natives.visual_basic.filter(|_| is_vb));
        for lender in imported.chain(built_in.map(Named::Native)).collect::<Vec<_>>() {
            let is_hidden = is_before_dot
                && matches!(lender, Named::Native(class) if self.natives.member(class, Kind::StaticGet, name).is_none())
                && self.find_type(name, is_vb).is_some();
            if !is_hidden && self.has_static(&lender, name) {
                return Ok(Some(Place::Member(Target::Type(lender), name)));
            }
        }
        let is_common = ["ToString", "GetType", "GetHashCode"].iter().any(|known| same(known, name, is_vb));
        Ok(is_common.then(|| Place::Member(Target::Value(context.this.clone()), name)))
    }

    pub(super) fn find_type(&self, name: &str, ignores_case: bool) -> Option<Named> {
        let class = &self.scope.context.class;
        let nested =
            class.outwards().find_map(|class| class.lineage().find_map(|class| class.nested.find(name, self.is_vb()).cloned()));
        let native = |name| self.natives.class(name, ignores_case).map(Named::Native);
        nested.or_else(|| {
            let Some(program) = class.program() else { return native(name) };
            let name = program.aliases.find(name, self.is_vb()).map_or(name, |meant| last_name(&meant.name));
            program.types.find(name, self.is_vb()).cloned().or_else(|| self.natives.class(name, ignores_case).map(Named::Native))
        })
    }

    pub(super) fn has_static(&mut self, named: &Named, name: &str) -> bool {
        match named {
            Named::Native(class) => self.natives.has_static(class, name),
            Named::User(class) => class.find(name, self.is_vb()).is_some(),
            Named::Enum(declared) => {
                matches!(declared.declaration.member(), Member::Enum { values, .. } if values.iter().any(|(known, _)| same(known, name, self.is_vb())))
            }
        }
    }

    /// The target of a member. A variable may have its type's name, as in `DataType == DataType.String`.
    fn owner(&mut self, expression: &Expression, member: &str) -> Outcome<Target> {
        let target = self.target(expression)?;
        let (Form::Name(name, _), Target::Value(value)) = (&expression.form, &target) else { return Ok(target) };
        if matches!(value, Value::Null) {
            let declared = self.declared_type(expression).filter(|declared| declared.is_nullable && declared.ranks.is_empty());
            match declared {
                Some(_) if member.eq_ignore_ascii_case("ToString") => return Ok(Target::Value("".into())),
                Some(declared) if member.eq_ignore_ascii_case("GetValueOrDefault") => {
                    return Ok(Target::Value(super::common::absent(
                        self.default_value(&Type { is_nullable: false, ..declared })?,
                    )));
                }
                _ => {}
            }
        }
        let may_be_type = match value {
            Value::Null | Value::Enum(..) => true,
            Value::Object(object) => object.is(name) && !self.has_native(value, member),
            _ => Basic::of(value).is_some_and(|basic| basic.name().eq_ignore_ascii_case(name)) && !self.has_native(value, member),
        };
        let named = if may_be_type { self.find_type(name, self.is_vb()) } else { None };
        let is_static = |named: &Named| match named {
            Named::User(class) => matches!(class.find(member, false), Some((_, Entry::Field { is_static: true, .. }))),
            _ => true,
        };
        Ok(named.filter(|named| is_static(named) && self.has_static(named, member)).map_or(target, Target::Type))
    }

    pub(super) fn target(&mut self, expression: &Expression) -> Outcome<Target> {
        self.deeper(|machine| machine.resolve(expression)).map_err(|stop| stop.at(expression.span))
    }

    fn resolve(&mut self, expression: &Expression) -> Outcome<Target> {
        self.place = expression.span;
        match &expression.form {
            Form::Base => Ok(Target::Base(self.scope.context.this.clone(), self.scope.context.class.base().cloned())),
            Form::Name(name, _) => match self.find_name(name, true)? {
                Some(place) => self.read(&place).map(Target::Value),
                None => Ok(self.find_type(name, self.is_vb()).map_or_else(|| Target::Path(name.to_string()), Target::Type)),
            },
            Form::Member { target, name, .. } => {
                let owner = self.owner(target, name)?;
                self.place = expression.span;
                let path = match &owner {
                    Target::Path(path) => path,
                    Target::Type(named) if !self.has_static(named, name) => named.name(),
                    _ => return self.get_member(&owner, name).map(Target::Value),
                };
                let nested = if let Target::Type(Named::User(class)) = &owner {
                    class.nested.find(name, self.is_vb()).cloned()
                } else {
                    None
                };
                Ok(nested
                    .or_else(|| self.find_type(name, self.is_vb()))
                    .map_or_else(|| Target::Path(format!("{path}.{name}")), Target::Type))
            }
            _ => self.evaluate(expression).map(Target::Value),
        }
    }

    /// Of a variable or a field of `this`, found without running anything.
    pub(super) fn declared_type(&self, expression: &Expression) -> Option<Type> {
        let Form::Name(name, _) = &expression.form else { return None };
        if let Some((scope, index)) = self.scope.find(name, &mut 0) {
            return scope.slots.borrow()[index].declared.clone();
        }
        let (class, Entry::Field { is_static, index }) = self.scope.context.class.find(name, self.is_vb())? else { return None };
        let fields = if *is_static { &class.static_fields } else { &class.fields };
        fields[*index].declared.clone()
    }

    pub(super) fn is_declared(&self, expression: &Expression, basic: Basic) -> bool {
        self.declared_type(expression).as_ref().and_then(Basic::of_type) == Some(basic)
    }

    /// The error for a name, or names with dots, that mean nothing. A variable is misspelt, but a type is not implemented.
    pub(super) fn unknown(&self, path: &str, is_called: bool) -> Stop {
        let root = path.split('.').next().unwrap_or(path);
        let mut known = self.scope.names();
        for class in self.scope.context.class.outwards() {
            known.extend(class.lineage().flat_map(|class| class.members.names().cloned()));
        }
        let globals = self.natives.globals.iter().flat_map(|class: &&Class| class.members);
        known.extend(globals.filter(|member| member.kind == Kind::StaticGet).map(|member| member.name.into()));
        known.sort();
        let is_type = self.find_type(root, self.is_vb()).is_some();
        let near = nearest(root, known).filter(|_| !is_type && !["System", "Microsoft", "Varigence"].contains(&root));
        match near {
            Some(near) => Stop::error(Code::UnknownName, format!("nothing is named `{root}` here; did you mean `{near}`?")),
            None if is_type && root == path => Stop::error(Code::UnknownName, format!("`{root}` is a type, not a value")),
            None if is_type || ((is_called || root != path) && root.starts_with(char::is_uppercase)) => {
                Stop::unsupported(format!("`{path}`"))
            }
            None => Stop::error(Code::UnknownName, format!("nothing is named `{root}` here")),
        }
    }
}
