//! The row hashes that a table holds, so that a merge need not send rows that have not changed.

use arrow_array::Array;
use hashbrown::HashTable;

use crate::connectors::{Query, Session};
use crate::diagnostic::Result;
use crate::types::{Data, DataType, Field, Vector};

/// About 36 bytes a row.
#[derive(Default)]
pub struct KnownHashes {
    hashes: Vec<u128>,
    seen: Vec<bool>,
    /// Positions in `hashes`, each with a part of its hash so that growing needs no look-up. Filled when a row is out of order.
    index: HashTable<(u32, u32)>,
    indexed: usize,
    /// Where the next row will be if the source is in the table's order, as it mostly is.
    next: usize,
}

pub fn hashes_in(vector: &Vector) -> impl Iterator<Item = u128> {
    let values = if let Data::Bytes(array) = &vector.data { Some((0..array.len()).map(|row| array.value(row))) } else { None };
    values.into_iter().flatten().flat_map(|bytes| bytes.as_chunks().0).map(|&bytes| u128::from_le_bytes(bytes))
}

impl KnownHashes {
    /// Each value of the result is any number of hashes, and a row without one gives zero. `meanwhile` is called as they arrive.
    pub fn read(session: &mut dyn Session, sql: &str, meanwhile: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<Self> {
        let (mut known, wanted) = (Self::default(), [Field::new("hashes", DataType::BINARY)]);
        session.read(&Query { sql, parameters: &[], wanted: &wanted }, &mut |_, batch| {
            known.hashes.extend(batch.columns.iter().flat_map(hashes_in));
            known.seen.resize(known.hashes.len(), false);
            meanwhile(&mut known)
        })?;
        Ok(known)
    }

    pub fn count(&self) -> usize {
        self.hashes.len()
    }

    fn position(&mut self, hash: u128) -> Option<usize> {
        let hashes = &self.hashes;
        if hashes.get(self.next) == Some(&hash) {
            return Some(self.next);
        }
        for (position, &known) in hashes.iter().enumerate().skip(self.indexed).filter(|(_, known)| **known != 0) {
            self.index.insert_unique(spread(known as u32), (position as u32, known as u32), |entry| spread(entry.1));
        }
        self.indexed = hashes.len();
        self.index.find(spread(hash as u32), |entry| hashes[entry.0 as usize] == hash).map(|entry| entry.0 as usize)
    }

    /// Whether the table holds this row and no earlier row of the source has claimed it. If so, this one does.
    pub fn claim(&mut self, hash: u128) -> bool {
        let Some(position) = self.position(hash) else { return false };
        self.next = position + 1;
        !std::mem::replace(&mut self.seen[position], true)
    }

    /// Like `claim`, but says whether the row was claimed before.
    pub fn was_claimed(&mut self, hash: u128) -> bool {
        self.position(hash).is_some_and(|position| std::mem::replace(&mut self.seen[position], true))
    }

    /// The rows that nothing has claimed.
    pub fn unclaimed(&self) -> impl Iterator<Item = u128> {
        self.hashes.iter().zip(&self.seen).filter(|(_, seen)| !**seen).map(|(hash, _)| *hash)
    }
}

/// The table reads both ends of a 64-bit hash.
fn spread(part: u32) -> u64 {
    u64::from(part).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
