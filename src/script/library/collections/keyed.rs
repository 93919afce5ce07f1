//! The store behind dictionaries, sets and groupings. A comparer may be the script's own code, so none runs under a borrow.

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;

use hashbrown::HashTable;

use super::comparer::Comparer;
use super::{Flow, each_at, modified, reserve, shift};
use crate::script::{Outcome, Runtime, Value, Visit};

#[derive(Default)]
pub struct Keyed {
    pub comparer: Comparer,
    pub is_sorted: bool,
    store: RefCell<Store>,
    version: Cell<u64>,
}

#[derive(Default)]
struct Store {
    /// In the order of insertion, except that a freed slot is used again, the latest first, as in .NET.
    slots: Vec<Option<(Value, Value)>>,
    free: Vec<usize>,
    by_hash: HashTable<(u64, usize)>,
    by_rank: Vec<usize>,
}

/// Where a key is or would be. It is good until the next change.
struct Place {
    slot: Option<usize>,
    hash: u64,
    rank: usize,
}

impl Keyed {
    pub fn new(comparer: Comparer, is_sorted: bool) -> Self {
        Self { comparer, is_sorted, ..Self::default() }
    }

    pub fn count(&self) -> usize {
        let store = self.store.borrow();
        store.slots.len() - store.free.len()
    }

    fn entry(&self, slot: usize) -> Option<(Value, Value)> {
        self.store.borrow().slots.get(slot)?.clone()
    }

    /// Of a sorted store.
    pub fn ranked(&self, rank: usize) -> Option<(Value, Value)> {
        self.entry(*self.store.borrow().by_rank.get(rank)?)
    }

    fn find(&self, runtime: &mut dyn Runtime, key: &Value) -> Outcome<Place> {
        let version = self.version.get();
        let place = if self.is_sorted { self.find_by_rank(runtime, key) } else { self.find_by_hash(runtime, key) }?;
        if version == self.version.get() { Ok(place) } else { Err(modified()) }
    }

    fn find_by_hash(&self, runtime: &mut dyn Runtime, key: &Value) -> Outcome<Place> {
        let hash = self.comparer.hash(runtime, key)?.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let slots: Vec<_> = self.store.borrow().by_hash.iter_hash(hash).filter(|e| e.0 == hash).map(|e| e.1).collect();
        runtime.spend(1 + slots.len(), 0)?;
        for slot in slots {
            let (known, _) = self.entry(slot).ok_or_else(modified)?;
            if self.comparer.equal(runtime, &known, key)? {
                return Ok(Place { slot: Some(slot), hash, rank: 0 });
            }
        }
        Ok(Place { slot: None, hash, rank: 0 })
    }

    fn find_by_rank(&self, runtime: &mut dyn Runtime, key: &Value) -> Outcome<Place> {
        let (mut low, mut high) = (0, self.count());
        while low < high {
            runtime.spend(1, 0)?;
            let rank = low.midpoint(high);
            let (known, _) = self.ranked(rank).ok_or_else(modified)?;
            match self.comparer.compare(runtime, &known, key)? {
                Ordering::Less => low = rank + 1,
                Ordering::Greater => high = rank,
                Ordering::Equal => return Ok(Place { slot: self.store.borrow().by_rank.get(rank).copied(), hash: 0, rank }),
            }
        }
        Ok(Place { slot: None, hash: 0, rank: low })
    }

    fn change(&self) -> std::cell::RefMut<'_, Store> {
        self.version.set(self.version.get() + 1);
        self.store.borrow_mut()
    }

    fn insert(&self, runtime: &mut dyn Runtime, place: &Place, key: Value, value: Value) -> Outcome<()> {
        reserve(runtime, 3)?;
        if self.is_sorted {
            shift(runtime, (self.count() - place.rank) / 16)?;
        }
        let store = &mut *self.change();
        let slot = store.free.pop().unwrap_or_else(|| {
            store.slots.push(None);
            store.slots.len() - 1
        });
        store.slots[slot] = Some((key, value));
        if self.is_sorted {
            store.by_rank.insert(place.rank, slot);
        } else {
            store.by_hash.insert_unique(place.hash, (place.hash, slot), |entry| entry.0);
        }
        Ok(())
    }

    pub fn get(&self, runtime: &mut dyn Runtime, key: &Value) -> Outcome<Option<Value>> {
        Ok(self.find(runtime, key)?.slot.and_then(|slot| self.entry(slot)).map(|(_, value)| value))
    }

    pub fn contains(&self, runtime: &mut dyn Runtime, key: &Value) -> Outcome<bool> {
        Ok(self.find(runtime, key)?.slot.is_some())
    }

    pub fn rank_of(&self, runtime: &mut dyn Runtime, key: &Value) -> Outcome<Option<usize>> {
        self.find(runtime, key).map(|place| place.slot.and(Some(place.rank)))
    }

    /// Returns false, and changes nothing, if the key is there already.
    pub fn add(&self, runtime: &mut dyn Runtime, key: Value, value: Value) -> Outcome<bool> {
        let place = self.find(runtime, &key)?;
        if place.slot.is_none() {
            self.insert(runtime, &place, key, value)?;
        }
        Ok(place.slot.is_none())
    }

    pub fn set(&self, runtime: &mut dyn Runtime, key: Value, value: Value) -> Outcome<()> {
        let place = self.find(runtime, &key)?;
        let Some(slot) = place.slot else { return self.insert(runtime, &place, key, value) };
        if let Some(entry) = &mut self.change().slots[slot] {
            entry.1 = value;
        }
        Ok(())
    }

    pub fn remove(&self, runtime: &mut dyn Runtime, key: &Value) -> Outcome<bool> {
        let Place { slot: Some(slot), hash, rank } = self.find(runtime, key)? else { return Ok(false) };
        if self.is_sorted {
            shift(runtime, (self.count() - rank) / 16)?;
        }
        let store = &mut *self.change();
        store.slots[slot] = None;
        store.free.push(slot);
        if self.is_sorted {
            store.by_rank.remove(rank);
        } else if let Ok(entry) = store.by_hash.find_entry(hash, |entry| entry.1 == slot) {
            entry.remove();
        }
        Ok(true)
    }

    pub fn clear(&self) {
        *self.change() = Store::default();
    }

    /// The first entry from a position on, and moves the position past it.
    fn next(&self, position: &mut usize) -> Option<(Value, Value)> {
        while *position < self.store.borrow().slots.len() {
            let entry = if self.is_sorted { self.ranked(*position) } else { self.entry(*position) };
            *position += 1;
            if entry.is_some() || self.is_sorted {
                return entry;
            }
        }
        None
    }

    pub fn first(&self) -> Option<(Value, Value)> {
        self.next(&mut 0)
    }

    /// Visits what `shape` makes of each key and value.
    pub fn each(&self, runtime: &mut dyn Runtime, visit: &mut Visit, shape: fn(Value, Value) -> Value) -> Flow {
        let (version, mut position) = (self.version.get(), 0);
        let free = self.store.borrow().free.len();
        shift(runtime, free.saturating_mul(16))?;
        each_at(runtime, visit, |_| {
            if version != self.version.get() {
                return Err(modified());
            }
            Ok(self.next(&mut position).map(|(key, value)| shape(key, value)))
        })
    }
}
