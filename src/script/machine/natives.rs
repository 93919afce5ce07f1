//! Finds the classes that are written in Rust, and their members.

use std::ptr;

use foldhash::HashMap;

use super::names::{Names, folded_hash};
use crate::script::class::{Kind, Member};
use crate::script::{Class, library};

pub struct Natives {
    pub all: Vec<&'static Class>,
    by_name: Names<&'static Class>,
    /// Each look-up that was made, with its answer.
    members: HashMap<(*const Class, Kind, u64), Option<&'static Member>>,
    pub globals: Option<&'static Class>,
    pub visual_basic: Option<&'static Class>,
    /// The classes whose instance members every sequence has.
    pub for_sequences: Vec<&'static Class>,
}

impl Natives {
    pub fn new(host: &'static [&'static Class]) -> Self {
        let groups = [host, super::CLASSES].into_iter().chain(library::CLASSES.iter().copied());
        let all: Vec<&'static Class> = groups.flatten().copied().collect();
        let mut by_name = Names::default();
        let other_names = all.iter().flat_map(|class| class.also.iter().map(|name| (*name, *class)));
        for (name, class) in all.iter().map(|class| (class.name, *class)).chain(other_names) {
            by_name.add(name.into(), class);
        }
        let named = |name| all.iter().copied().filter(move |class| class.name == name);
        let (globals, visual_basic) = (named("Globals").next(), named("VisualBasic").next());
        let for_sequences =
            all.iter().copied().filter(|class| class.name == "Enumerable" || class.name.ends_with("Extensions")).collect();
        Self { all, by_name, members: HashMap::default(), globals, visual_basic, for_sequences }
    }

    pub fn class(&self, name: &str, ignores_case: bool) -> Option<&'static Class> {
        self.by_name.find(name, ignores_case).copied()
    }

    pub fn member(&mut self, class: &'static Class, kind: Kind, name: &str) -> Option<&'static Member> {
        let search = || members_of(class).find(|member| member.kind == kind && member.name.eq_ignore_ascii_case(name));
        *self.members.entry((ptr::from_ref(class), kind, folded_hash(name))).or_insert_with(search)
    }

    pub fn of_sequences(&mut self, name: &str) -> Option<&'static Member> {
        (0..self.for_sequences.len()).find_map(|index| self.member(self.for_sequences[index], Kind::Method, name))
    }

    pub fn has_static(&mut self, class: &'static Class, name: &str) -> bool {
        [Kind::StaticGet, Kind::StaticMethod].into_iter().any(|kind| self.member(class, kind, name).is_some())
            || class.constant_named(name).is_some()
            || (class.name == "Enumerable" && self.of_sequences(name).is_some())
    }
}

/// Its own, and then those that it inherits.
pub fn members_of(class: &'static Class) -> impl Iterator<Item = &'static Member> {
    std::iter::successors(Some(class), |class| class.base).flat_map(|class| class.members)
}
