//! Counts steps, depth and memory, so that a script that would not end is stopped.

use std::rc::Rc;

use indexmap::IndexMap;

use super::Machine;
use crate::diagnostic::{Code, Segment, interrupt};
use crate::script::{Outcome, Stop, Value};

const MOST_STEPS: usize = 60_000_000;
/// Of expressions and statements within each other, of which a call takes about five.
const MOST_DEPTH: usize = 25_000;
const MOST_BYTES: usize = 1 << 30;

const STEPS_BETWEEN_CHECKS: usize = 20_000;
/// Allocating takes time, even if the memory is soon free again.
pub const BYTES_ALLOCATED_IN_A_STEP: usize = 32;
pub const BYTES_COPIED_IN_A_STEP: usize = 256;
/// An object's own record, and the ledger's.
const OVERHEAD: usize = 192;
/// Shorter text is counted as part of whatever holds it.
const SHORTEST_COUNTED_TEXT: usize = 96;
const LEAST_BYTES_BETWEEN_SWEEPS: usize = 1 << 20;

/// What is kept free for a member written in Rust, which may parse another template.
const STACK_RESERVE: usize = 1 << 20;
const STACK_GROWTH: usize = 16 << 20;
const LEVELS_BETWEEN_STACK_CHECKS: usize = 8;
const STEPS_TO_GROW_THE_STACK: usize = 1_000;

struct Entry {
    value: Value,
    bytes: usize,
    /// Where a template's output came from.
    segments: Option<Rc<[Segment]>>,
}

pub struct Budget {
    most_steps: usize,
    steps: usize,
    next_check: usize,
    depth: usize,
    held: usize,
    /// The part of `held` that the members now running have allocated, and that no value answers for yet.
    pub loose: usize,
    next_sweep: usize,
    /// The values that hold memory, by address. One that only the ledger still has is free. Since the ledger has every
    /// link of a chain of objects, dropping one never recurses into the next.
    ledger: IndexMap<usize, Entry, foldhash::fast::RandomState>,
}

impl Budget {
    pub fn new(limits_steps: bool) -> Self {
        Self {
            most_steps: if limits_steps { MOST_STEPS } else { usize::MAX },
            steps: 0,
            next_check: 0,
            depth: 0,
            held: 0,
            loose: 0,
            next_sweep: LEAST_BYTES_BETWEEN_SWEEPS,
            ledger: IndexMap::default(),
        }
    }

    pub fn restart(&mut self) {
        (self.steps, self.next_check) = (0, 0);
        self.settle(0);
    }

    #[inline]
    pub fn step(&mut self, steps: usize) -> Outcome<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps < self.next_check { Ok(()) } else { self.check() }
    }

    #[cold]
    fn check(&mut self) -> Outcome<()> {
        if self.steps > self.most_steps {
            return Err(limit(format!("the template has not ended after {} million steps", MOST_STEPS / 1_000_000)));
        }
        interrupt::check().map_err(|_| limit("interrupted".to_owned()))?;
        self.next_check = self.steps.saturating_add(STEPS_BETWEEN_CHECKS);
        Ok(())
    }

    /// Counts memory until it is released.
    pub fn hold(&mut self, bytes: usize) -> Outcome<()> {
        if self.held.saturating_add(bytes) > self.next_sweep {
            self.sweep();
            if self.held.saturating_add(bytes) > MOST_BYTES {
                return Err(limit(format!("the script needs more than {} MiB of memory", MOST_BYTES >> 20)));
            }
            let needed = self.held + bytes;
            self.next_sweep = (needed * 2).clamp(LEAST_BYTES_BETWEEN_SWEEPS, MOST_BYTES).max(needed + needed / 16);
        }
        self.held += bytes;
        Ok(())
    }

    pub fn release(&mut self, bytes: usize) {
        self.held = self.held.saturating_sub(bytes);
    }

    /// Releases what has become loose since there was `before`, and returns how much that is.
    pub fn settle(&mut self, before: usize) -> usize {
        let bytes = self.loose.saturating_sub(before);
        self.loose -= bytes;
        self.release(bytes);
        bytes
    }

    /// Refuses an allocation that would not fit, before it is made.
    pub fn expect(&mut self, bytes: usize) -> Outcome<()> {
        self.hold(bytes)?;
        self.release(bytes);
        self.step(bytes / BYTES_COPIED_IN_A_STEP)
    }

    /// Counts memory for as long as a value lives.
    pub fn own(&mut self, value: &Value, bytes: usize) -> Outcome<()> {
        if !matches!(value, Value::Text(_)) || bytes >= SHORTEST_COUNTED_TEXT {
            self.enter(value, bytes)?;
        }
        Ok(())
    }

    /// Counts a value that nothing else has yet. `bytes` were allocated in making it. Says whether it is such a value.
    pub fn own_if_new(&mut self, value: &Value, bytes: usize) -> Outcome<bool> {
        let size = match value {
            _ if !is_alone(value) => return Ok(false),
            Value::Text(text) => text.len(),
            Value::List(list) => list.items.try_borrow().map_or(0, |items| size_of_val(&items[..])).max(bytes),
            _ => bytes,
        };
        self.own(value, size).map(|()| true)
    }

    pub fn own_output(&mut self, text: &Value, bytes: usize, segments: Vec<Segment>) -> Outcome<()> {
        if let Some(entry) = self.enter(text, bytes)? {
            entry.segments = Some(segments.into());
        }
        Ok(())
    }

    pub fn segments_of(&self, text: &Value) -> Option<Rc<[Segment]>> {
        self.ledger.get(&address(text)?)?.segments.clone()
    }

    fn enter(&mut self, value: &Value, bytes: usize) -> Outcome<Option<&mut Entry>> {
        let Some(address) = address(value) else { return Ok(None) };
        let bytes = bytes.saturating_add(if self.ledger.contains_key(&address) { 0 } else { OVERHEAD });
        self.hold(bytes)?;
        let entry = self.ledger.entry(address).or_insert_with(|| Entry { value: value.clone(), bytes: 0, segments: None });
        entry.bytes += bytes;
        Ok(Some(entry))
    }

    /// Empties every object, once nothing will use any. The ledger still has each, so this does not recurse.
    pub fn break_cycles(&self) {
        for entry in self.ledger.values() {
            match &entry.value {
                Value::List(list) => drop(list.items.take()),
                Value::Object(object) => object.empty(),
                _ => {}
            }
        }
    }

    /// Goes both ways, since a chain may lead from new objects to old ones or from old to new.
    fn sweep(&mut self) {
        self.steps = self.steps.saturating_add(self.ledger.len());
        for entry in self.ledger.values_mut().rev().filter(|entry| is_alone(&entry.value)) {
            entry.value = Value::Null;
        }
        let mut freed = 0;
        self.ledger.retain(|_, entry| {
            let is_free = matches!(entry.value, Value::Null) || is_alone(&entry.value);
            freed += if is_free { entry.bytes } else { 0 };
            !is_free
        });
        self.release(freed);
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        let mut before = usize::MAX;
        while self.ledger.len() < before - before / 8 {
            before = self.ledger.len();
            self.sweep();
        }
        // What is left is in a cycle or is the host's. It is never dropped, as that might recurse without bound.
        let objects = self.ledger.drain(..).map(|(_, entry)| entry.value).filter(|value| !matches!(value, Value::Text(_)));
        objects.for_each(std::mem::forget);
    }
}

impl Machine<'_> {
    /// Every recursion passes through here.
    #[inline]
    pub(super) fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.budget.step(1)?;
        if self.budget.depth.is_multiple_of(LEVELS_BETWEEN_STACK_CHECKS) {
            return self.deeper_by(1, work);
        }
        self.budget.depth += 1;
        let outcome = work(self);
        self.budget.depth -= 1;
        outcome
    }

    #[inline(never)]
    pub(super) fn deeper_by<T>(&mut self, levels: usize, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        if self.budget.depth > MOST_DEPTH {
            return Err(limit(
                "the script's calls or values are nested too deeply; does something call itself without end?".into(),
            ));
        }
        if stacker::remaining_stack().is_none_or(|left| left < STACK_RESERVE) {
            self.budget.step(STEPS_TO_GROW_THE_STACK)?;
        }
        self.budget.depth += levels;
        let outcome = stacker::maybe_grow(STACK_RESERVE, STACK_GROWTH, || work(self));
        self.budget.depth -= levels;
        outcome
    }

    /// Counts a value that the interpreter has just made.
    pub(super) fn made(&mut self, value: Value, bytes: usize) -> Outcome<Value> {
        self.budget.own(&value, bytes)?;
        Ok(value)
    }

    pub(super) fn joined(&mut self, parts: &[&str]) -> Outcome<Value> {
        let length = parts.iter().map(|part| part.len()).sum();
        self.budget.expect(length)?;
        self.made(parts.concat().into(), length)
    }
}

fn limit(message: String) -> Stop {
    Stop::error(Code::Limit, message)
}

pub fn address(value: &Value) -> Option<usize> {
    match value {
        Value::Text(text) => Some(Rc::as_ptr(text).addr()),
        Value::List(list) => Some(Rc::as_ptr(list).addr()),
        Value::Object(object) => Some(Rc::as_ptr(object).addr()),
        _ => None,
    }
}

fn is_alone(value: &Value) -> bool {
    match value {
        Value::Text(text) => Rc::strong_count(text) == 1,
        Value::List(list) => Rc::strong_count(list) == 1,
        Value::Object(object) => Rc::strong_count(object) == 1,
        _ => false,
    }
}
