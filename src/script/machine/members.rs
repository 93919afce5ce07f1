//! Gets and sets the fields, properties and items of values and types.

use std::rc::Rc;

use super::calls::Arguments;
use super::common::OBJECT;
use super::exceptions::null_reference;
use super::functions::Role;
use super::lookup::{Holder, Place, Target};
use super::names::same;
use super::objects::{Function, Instance};
use super::program::{Entry, Named, UserClass};
use super::{Machine, invalid};
use crate::script::class::{Kind, Member};
use crate::script::library::class_of;
use crate::script::{Outcome, Stop, Value};

impl Target {
    /// The class of the script's in which members are looked for, and the value that is `this` to them.
    pub fn declared(&self) -> Option<(Rc<UserClass>, Value)> {
        match self {
            Self::Value(value) => Some((value.downcast::<Instance>()?.class.clone(), value.clone())),
            Self::Base(value, class) => Some((class.clone()?, value.clone())),
            Self::Type(Named::User(class)) => Some((class.clone(), Value::Null)),
            _ => None,
        }
    }

    /// The value whose members are written in Rust.
    pub fn native(&self) -> Option<Value> {
        let (Self::Value(value) | Self::Base(value, _)) = self else { return None };
        Some(value.downcast::<Instance>().and_then(|instance| instance.foreign()).unwrap_or_else(|| value.clone()))
    }
}

impl Machine<'_> {
    fn entry(&self, target: &Target, name: &str) -> Option<(Rc<UserClass>, Value, Entry)> {
        let (class, this) = target.declared()?;
        // Code in C# may reach a class in VB, and the library reaches both.
        let (owner, entry) = class.find(name, self.is_vb()).or_else(|| class.find(name, true))?;
        Some((owner.clone(), this, entry.clone()))
    }

    pub(super) fn has_native(&mut self, value: &Value, name: &str) -> bool {
        [Kind::Get, Kind::Method].into_iter().any(|kind| self.natives.member(class_of(value), kind, name).is_some())
    }

    /// Where a member is kept, if it is a field.
    pub(super) fn field(&mut self, target: &Target, name: &str) -> Outcome<Option<Place<'static>>> {
        let Some((class, this, Entry::Field { is_static, index })) = self.entry(target, name) else { return Ok(None) };
        if is_static {
            self.prepare_static(&class, index)?;
            return Ok(Some(Place::Slot(Holder::Class(class), index)));
        }
        let instance = this.downcast::<Instance>().ok_or_else(|| invalid(format!("`{name}` is not static")))?;
        Ok(Some(Place::Slot(Holder::Instance(instance), Instance::first_field_of(&class) + index)))
    }

    /// Whether VB's `x.Name(1)` passes 1 to the property, and does not index its value.
    pub(super) fn takes_indexes(&self, target: &Target, name: &str) -> bool {
        match self.entry(target, name) {
            Some((.., Entry::Property { get, set })) => {
                get.is_some_and(|get| !get.parameters.is_empty()) || set.is_some_and(|set| set.parameters.len() > 1)
            }
            Some(_) => false,
            None => ["Item", "Chars"].iter().any(|known| known.eq_ignore_ascii_case(name)),
        }
    }

    pub(super) fn get_member(&mut self, target: &Target, name: &str) -> Outcome<Value> {
        if let Some(value) = self.property(target, name)? {
            return Ok(value);
        }
        let group = self.method_group(target, name)?;
        match group.downcast::<Function>().as_deref() {
            Some(Function::Group { arity, .. }) if self.is_vb() && (*arity == 0 || self.entry(target, name).is_none()) => {
                self.call_member(target, name, &mut Arguments::default())
            }
            _ => self.made(group, 0),
        }
    }

    /// The value of a member that is no method.
    pub(super) fn property(&mut self, target: &Target, name: &str) -> Outcome<Option<Value>> {
        match self.entry(target, name) {
            Some((.., Entry::Field { .. })) => return self.field(target, name)?.map(|place| self.read(&place)).transpose(),
            Some((.., Entry::Property { .. })) => return self.access(target, name, Role::Get, &mut Arguments::default()),
            Some((.., Entry::Unsupported { what, span })) => return Err(Stop::unsupported(what).at(span)),
            Some((.., Entry::Method(_))) => return Ok(None),
            None => {}
        }
        let (this, member) = match (target, target.native()) {
            (_, Some(value)) => (value.clone(), self.natives.member(class_of(&value), Kind::Get, name)),
            (Target::Type(Named::Native(class)), _) => match self.natives.member(class, Kind::StaticGet, name) {
                None => return Ok(class.constant_named(name)),
                member => (Value::Null, member),
            },
            (Target::Type(Named::Enum(declared)), _) => {
                let enumeration = self.number_enum(declared)?;
                let found = enumeration.values.iter().find(|(known, _)| same(known, name, self.is_vb()));
                return Ok(found.map(|(_, number)| Value::Enum(enumeration.clone(), *number)));
            }
            _ => return Ok(None),
        };
        match (member, this) {
            (Some(member), this) => self.run_native(member, name, this, &mut Arguments::default()).map(Some),
            (None, Value::Object(object)) => self.accounted(&Value::Null, |machine| object.get(machine, name).transpose()),
            _ => Ok(None),
        }
    }

    pub(super) fn method_group(&mut self, target: &Target, name: &str) -> Outcome<Value> {
        let declared = target.declared().map(|(class, _)| class.overloads(name, Role::Method, self.is_vb())).unwrap_or_default();
        let required = declared.iter().map(|(_, function)| super::functions::required(function)).min();
        let exists = required.is_some()
            || match (target, target.native()) {
                (_, Some(value)) => self.native_method(&value, name).is_some() || self.has_extension(&value, name),
                (Target::Type(named), _) => self.has_static(named, name),
                _ => false,
            };
        if !exists {
            return Err(self.no_member(target, name));
        }
        Ok(Value::object(Function::Group { target: target.clone(), name: name.into(), arity: required.unwrap_or(1) }))
    }

    pub(super) fn native_method(&mut self, value: &Value, name: &str) -> Option<&'static Member> {
        let own = self.natives.member(class_of(value), Kind::Method, name);
        own.or_else(|| self.natives.member(&OBJECT, Kind::Method, name).filter(|_| !matches!(value, Value::Null)))
    }

    /// Runs the getter or setter of a property that the script declares.
    fn access(&mut self, target: &Target, name: &str, role: Role, arguments: &mut Arguments) -> Outcome<Option<Value>> {
        let Some((class, this)) = target.declared() else { return Ok(None) };
        let candidates = class.overloads(name, role, self.is_vb());
        let candidates = if candidates.is_empty() { class.overloads(name, role, true) } else { candidates };
        self.call_best(candidates, &this, arguments, false)
    }

    pub(super) fn get_item(&mut self, target: &Target, name: &str, arguments: &mut Arguments) -> Outcome<Value> {
        if let Some(value) = self.access(target, name, Role::Get, arguments)? {
            return Ok(value);
        }
        let value = target.native().ok_or_else(|| self.no_member(target, name))?;
        let named = self.natives.member(class_of(&value), Kind::Get, name);
        if let Some(member) = named.or_else(|| self.natives.member(class_of(&value), Kind::Get, "Item")) {
            return self.run_native(member, name, value, arguments);
        }
        if self.is_vb() && self.has_items(&value) {
            return self.call_member(target, "ElementAtOrDefault", arguments);
        }
        Err(self.no_member(target, name))
    }

    /// The last argument is the value.
    pub(super) fn set_member(&mut self, target: &Target, name: &str, arguments: &mut Arguments) -> Outcome<()> {
        if self.try_set(target, name, arguments)? {
            return Ok(());
        }
        if self.entry(target, name).is_some() || self.has_native(&target.native().unwrap_or_default(), name) {
            return Err(Stop::unsupported(format!("setting `{}.{name}`", self.target_name(target))));
        }
        Err(self.no_member(target, name))
    }

    /// False if there is no such member that can be set.
    pub(super) fn try_set(&mut self, target: &Target, name: &str, arguments: &mut Arguments) -> Outcome<bool> {
        let value = arguments.values.last().cloned().unwrap_or_default();
        if let Some(place) = self.field(target, name)? {
            return self.write_place(&place, value).map(|()| true);
        }
        if self.access(target, name, Role::Set, arguments)?.is_some() {
            return Ok(true);
        }
        let this = target.native().unwrap_or_default();
        let class = if let Target::Type(Named::Native(class)) = target { class } else { class_of(&this) };
        if let Some(member) = self.natives.member(class, Kind::Set, name) {
            return self.run_native(member, name, this, arguments).map(|_| true);
        }
        let Value::Object(object) = &this else { return Ok(false) };
        Ok(self.accounted(&this, |machine| Ok(object.set(machine, name, &value).transpose()?.map(|()| Value::Null)))?.is_some())
    }

    fn target_name(&self, target: &Target) -> Rc<str> {
        match target {
            Target::Value(value) | Target::Base(value, _) => self.type_name(value),
            Target::Type(named) => named.name().into(),
            Target::Path(path) => path.as_str().into(),
        }
    }

    pub(super) fn no_member(&self, target: &Target, name: &str) -> Stop {
        let owner = self.target_name(target);
        match (target, target.declared()) {
            (Target::Value(Value::Null), _) if name == "Item" => null_reference("the value that is indexed is null"),
            (Target::Value(Value::Null), _) => null_reference(&format!("the value before `.{name}` is null")),
            (Target::Path(path), _) if name == "Item" => self.unknown(path, false),
            (Target::Path(path), _) => self.unknown(&format!("{path}.{name}"), false),
            (_, Some((class, _))) if class.find(name, true).is_some() => {
                invalid(format!("`{owner}.{name}` does not take these arguments"))
            }
            _ if name == "Item" => Stop::unsupported(format!("indexing `{owner}`")),
            _ => Stop::unsupported(format!("`{owner}.{name}`")),
        }
    }
}
