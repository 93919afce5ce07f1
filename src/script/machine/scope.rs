//! Variables, and the blocks and functions that hold them.

use std::cell::RefCell;
use std::rc::Rc;

use super::names::same;
use super::objects::Instance;
use super::program::UserClass;
use crate::script::Value;
use crate::script::tree::{Language, Name, Type};

/// The names of variables that no script can spell.
pub const RECEIVER: &str = "?.";
pub const WITH: &str = ".";
pub const CAUGHT: &str = "!";

#[derive(Clone)]
pub struct Slot {
    pub name: Name,
    pub declared: Option<Type>,
    pub value: Value,
    /// Whether `value` is the buffer of a string that is being appended to.
    pub is_growing: bool,
    /// Whether VB gave it a type that is either `Object` or that of its value.
    pub is_in_doubt: bool,
}

impl Slot {
    pub fn new(name: Name, declared: Option<Type>, value: Value) -> Self {
        Self { name, declared, value, is_growing: false, is_in_doubt: false }
    }
}

pub type Slots = RefCell<Vec<Slot>>;

/// What holds throughout one call of a function.
#[derive(Clone)]
pub struct Context {
    pub class: Rc<UserClass>,
    /// Null in a static member.
    pub this: Value,
    pub language: Language,
    pub type_arguments: Vec<(Name, Type)>,
    pub result: Option<Type>,
}

impl Context {
    pub fn new(class: Rc<UserClass>, this: Value, language: Language) -> Rc<Self> {
        Rc::new(Self::of_member(class, this, language))
    }

    pub fn of_member(class: Rc<UserClass>, this: Value, language: Language) -> Self {
        let generic = (!class.type_parameters.is_empty()).then(|| this.downcast::<Instance>()).flatten();
        let type_arguments = generic.map(|instance| instance.type_arguments(&class)).unwrap_or_default();
        Self { class, this, language, type_arguments, result: None }
    }
}

pub struct Scope {
    pub slots: Slots,
    pub context: Rc<Context>,
    parent: Option<Rc<Scope>>,
    is_function: bool,
}

impl Scope {
    /// `captured` is where a lambda was written.
    pub fn of_function(context: Rc<Context>, captured: Option<Rc<Self>>) -> Rc<Self> {
        Rc::new(Self { slots: Slots::default(), context, parent: captured, is_function: true })
    }

    pub fn of_block(parent: &Rc<Self>) -> Rc<Self> {
        Rc::new(Self {
            slots: Slots::default(),
            context: parent.context.clone(),
            parent: Some(parent.clone()),
            is_function: false,
        })
    }

    fn outwards(self: &Rc<Self>) -> impl Iterator<Item = &Rc<Self>> {
        std::iter::successors(Some(self), |scope| scope.parent.as_ref())
    }

    pub fn function(self: &Rc<Self>) -> &Rc<Self> {
        self.outwards().find(|scope| scope.is_function).unwrap_or(self)
    }

    /// Also adds the variables that it passed to `passed`.
    pub fn find(self: &Rc<Self>, name: &str, passed: &mut usize) -> Option<(&Rc<Self>, usize)> {
        let ignores_case = self.context.language == Language::VisualBasic;
        self.outwards().find_map(|scope| {
            let slots = scope.slots.borrow();
            let index = slots.iter().rposition(|slot| same(&slot.name, name, ignores_case));
            *passed += slots.len() - index.unwrap_or(0);
            Some((scope, index?))
        })
    }

    /// Returns its index. `out var` in a loop's test declares one variable again and again.
    pub fn declare(&self, slot: Slot) -> usize {
        const RECENT: usize = 16;
        let mut slots = self.slots.borrow_mut();
        if let Some(index) = (0..slots.len()).rev().take(RECENT).find(|&index| slots[index].name == slot.name) {
            slots[index] = slot;
            return index;
        }
        slots.push(slot);
        slots.len() - 1
    }

    pub fn empty(self: &Rc<Self>) {
        self.outwards().for_each(|scope| drop(scope.slots.take()));
    }

    pub fn names(self: &Rc<Self>) -> Vec<Name> {
        let all = self.outwards().flat_map(|scope| scope.slots.borrow().iter().map(|slot| slot.name.clone()).collect::<Vec<_>>());
        all.filter(|name| ![RECEIVER, WITH, CAUGHT].contains(&&**name)).collect()
    }
}
