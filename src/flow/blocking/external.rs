//! A stable sort of any number of rows: sorted runs go to temporary files, and are merged.

use std::cmp::Ordering;
use std::sync::Arc;

use super::budget::{Budget, Share};
use super::gather::Picks;
use super::keys;
use crate::diagnostic::{Result, interrupt};
use crate::flow::Spool;
use crate::types::Batch;

/// How many runs of one size are merged into a longer one. It bounds the open files, and the batches read from them.
const FAN_IN: usize = 32;

/// Batches with their keys attached, in the keys' order. None is empty.
pub(super) type Sorted = Box<dyn Iterator<Item = Result<Batch>> + Send>;

pub(super) struct ExternalSort {
    /// Whether only the first row with each key is kept.
    is_distinct: bool,
    held: Picks,
    share: Share,
    /// Oldest first, each with the number of merges that made it.
    runs: Vec<(u32, Spool)>,
}

/// A held row. The start of its key decides most comparisons without a look at its batch.
struct Entry {
    prefix: [u64; 2],
    source: u32,
    row: u32,
}

const PREFIX_BYTES: usize = 16;

#[inline]
fn prefix(key: &[u8]) -> [u64; 2] {
    let bytes = key.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; PREFIX_BYTES];
        padded[..key.len()].copy_from_slice(key);
        padded
    });
    let bits = u128::from_be_bytes(bytes);
    [(bits >> 64) as u64, bits as u64]
}

impl ExternalSort {
    pub fn new(is_distinct: bool, budget: &Budget) -> Self {
        Self { is_distinct, held: Picks::default(), share: budget.share(), runs: Vec::new() }
    }

    /// `keyed` has its keys attached.
    pub fn push(&mut self, keyed: Batch) -> Result<()> {
        if keyed.rows == 0 {
            return Ok(());
        }
        self.share.grow(keyed.bytes() + keyed.rows * size_of::<Entry>());
        self.held.add_source(Arc::new(keyed));
        if self.share.is_over() { self.spill() } else { Ok(()) }
    }

    pub fn finish(mut self) -> Result<Sorted> {
        if self.runs.is_empty() {
            return Ok(self.sort_held());
        }
        // Having spilt, it leaves the memory to the components that take its rows.
        self.spill()?;
        self.merge_runs(0)
    }

    fn spill(&mut self) -> Result<()> {
        let (mut level, mut run) = (0, self.sort_held());
        loop {
            let mut spool = Spool::on_disk();
            run.try_for_each(|batch| spool.push(batch?))?;
            self.runs.push((level, spool));
            match self.runs.len().checked_sub(FAN_IN) {
                Some(first) if self.runs[first].0 == level => (level, run) = (level + 1, self.merge_runs(first)?),
                _ => return Ok(()),
            }
        }
    }

    fn sort_held(&mut self) -> Sorted {
        let mut picks = std::mem::take(&mut self.held);
        let fresh = self.share.budget.share();
        let share = std::mem::replace(&mut self.share, fresh);
        let mut entries = sorted_entries(picks.sources(), self.is_distinct).into_iter();
        Box::new(std::iter::from_fn(move || {
            let _held_until_dropped = &share;
            while !picks.is_full()
                && let Some(entry) = entries.next()
            {
                picks.pick(entry.source as usize, entry.row as usize);
            }
            (!picks.is_empty()).then(|| interrupt::check().map(|()| picks.take()))
        }))
    }

    /// Takes the runs from `first` on.
    fn merge_runs(&mut self, first: usize) -> Result<Sorted> {
        let cursors = self.runs.drain(first..).map(|(_, spool)| Cursor::new(Box::new(spool.drain()?)));
        let cursors: Vec<Cursor> = cursors.collect::<Result<_>>()?;
        let heap = (0..cursors.len()).filter(|&run| cursors[run].key().is_some()).collect();
        let mut merge = Merge { cursors, heap, last_key: None, is_distinct: self.is_distinct };
        (0..merge.heap.len()).rev().for_each(|position| merge.sift_down(position));
        Ok(Box::new(std::iter::from_fn(move || merge.next_batch().transpose())))
    }
}

fn sorted_entries(batches: &[Arc<Batch>], is_distinct: bool) -> Vec<Entry> {
    let keys: Vec<_> = batches.iter().map(|batch| keys::of(batch)).collect();
    let (mut entries, mut is_short) = (Vec::with_capacity(batches.iter().map(|batch| batch.rows).sum()), true);
    for (source, batch) in batches.iter().enumerate() {
        for row in 0..batch.rows {
            let key = keys[source].value(row);
            is_short &= key.len() <= PREFIX_BYTES;
            entries.push(Entry { prefix: prefix(key), source: source as u32, row: row as u32 });
        }
    }
    let key = |entry: &Entry| keys[entry.source as usize].value(entry.row as usize);
    let compare = |a: &Entry, b: &Entry| {
        let [a_bits, b_bits] = [a, b].map(|entry| u128::from(entry.prefix[0]) << 64 | u128::from(entry.prefix[1]));
        a_bits.cmp(&b_bits).then_with(|| if is_short { Ordering::Equal } else { key(a).cmp(key(b)) })
    };
    // With the position as the last key it is stable, and needs no second buffer.
    entries.sort_unstable_by(|a, b| compare(a, b).then((a.source, a.row).cmp(&(b.source, b.row))));
    if is_distinct {
        entries.dedup_by(|later, earlier| compare(later, earlier).is_eq());
    }
    entries
}

/// A place in sorted rows. Past the last, `row` is `batch.rows`.
pub(super) struct Cursor {
    pub batch: Arc<Batch>,
    pub row: usize,
    rest: Sorted,
}

impl Cursor {
    pub fn new(rest: Sorted) -> Result<Self> {
        let mut cursor = Self { batch: Arc::default(), row: 0, rest };
        cursor.advance(0)?;
        Ok(cursor)
    }

    /// `None` past the last row.
    #[inline]
    pub fn key(&self) -> Option<&[u8]> {
        (self.row < self.batch.rows).then(|| keys::of(&self.batch).value(self.row))
    }

    /// Moves on by so many of the batch's rows, and says whether that led to another batch.
    #[inline]
    pub fn advance(&mut self, rows: usize) -> Result<bool> {
        self.row += rows;
        if self.row < self.batch.rows {
            return Ok(false);
        }
        let Some(batch) = self.rest.next().transpose()? else { return Ok(false) };
        (self.batch, self.row) = (Arc::new(batch), 0);
        Ok(true)
    }
}

struct Merge {
    cursors: Vec<Cursor>,
    /// The runs that have rows left, the least first. Of equal keys the older run's is the lesser.
    heap: Vec<usize>,
    last_key: Option<Vec<u8>>,
    is_distinct: bool,
}

impl Merge {
    fn next_batch(&mut self) -> Result<Option<Batch>> {
        interrupt::check()?;
        let (mut picks, mut sources) = (Picks::default(), vec![None; self.cursors.len()]);
        while !picks.is_full()
            && let Some(&run) = self.heap.first()
        {
            let cursor = &mut self.cursors[run];
            if !self.is_distinct || self.last_key.as_deref() != cursor.key() {
                let source = *sources[run].get_or_insert_with(|| picks.add_source(cursor.batch.clone()));
                picks.pick(source, cursor.row);
                if self.is_distinct {
                    cursor.key().unwrap_or_default().clone_into(self.last_key.get_or_insert_default());
                }
            }
            if cursor.advance(1)? {
                sources[run] = None;
            } else if cursor.key().is_none() {
                self.heap.swap_remove(0);
            }
            self.sift_down(0);
        }
        Ok((!picks.is_empty()).then(|| picks.take()))
    }

    #[inline]
    fn sift_down(&mut self, mut position: usize) {
        let rank = |run: usize| (self.cursors[run].key(), run);
        while let Some(&left) = self.heap.get(2 * position + 1) {
            let child =
                2 * position + 1 + usize::from(self.heap.get(2 * position + 2).is_some_and(|&right| rank(right) < rank(left)));
            if rank(self.heap[position]) < rank(self.heap[child]) {
                return;
            }
            self.heap.swap(position, child);
            position = child;
        }
    }
}
