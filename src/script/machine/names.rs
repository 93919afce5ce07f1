//! A table by name that serves both C#, where case counts, and VB, where it does not.

use foldhash::HashMap;

use crate::script::tree::Name;

pub struct Names<T>(HashMap<u64, Vec<(Name, T)>>);

impl<T> Default for Names<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<T> Names<T> {
    pub fn add(&mut self, name: Name, entry: T) {
        self.0.entry(folded_hash(&name)).or_default().push((name, entry));
    }

    pub fn all<'t>(&'t self, name: &str, ignores_case: bool) -> impl Iterator<Item = &'t T> {
        let near = if self.0.is_empty() { None } else { self.0.get(&folded_hash(name)) };
        near.into_iter().flatten().filter(move |(known, _)| same(known, name, ignores_case)).map(|(_, entry)| entry)
    }

    /// One that is spelt exactly so comes before any other.
    pub fn find(&self, name: &str, ignores_case: bool) -> Option<&T> {
        self.all(name, false).next().or_else(|| ignores_case.then(|| self.all(name, true).next())?)
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.0.values().flatten().map(|(name, _)| name)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

pub fn same(left: &str, right: &str, ignores_case: bool) -> bool {
    if ignores_case { left.eq_ignore_ascii_case(right) } else { left == right }
}

/// FNV-1a, without regard to case.
pub fn folded_hash(name: &str) -> u64 {
    name.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte | 0x20)).wrapping_mul(0x0100_0000_01b3))
}

/// A type's name without its namespace.
pub fn last_name(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(_, last)| last)
}

/// Whether a name is a letter and then a word, as `IShape` and `TKey` are.
pub fn has_prefix(name: &str, letter: char) -> bool {
    name.strip_prefix(letter).is_some_and(|rest| rest.chars().next().is_none_or(|next| !next.is_lowercase()))
}
