//! The row hashes that a table holds, so that a merge need not send rows that have not changed.

use arrow_array::Array;
use hashbrown::HashTable;

use crate::connectors::{Query, Session};
use crate::diagnostic::Result;
use crate::types::{Data, Vector};

/// About 28 bytes a row.
#[derive(Default)]
pub struct KnownHashes {
    hashes: Vec<u128>,
    seen: Vec<bool>,
    /// Positions in `hashes`, built at the first row that is out of order.
    index: HashTable<u32>,
    /// Where the next row will be if the source is in the table's order, as it mostly is.
    next: usize,
}

pub fn hashes_in(vector: &Vector) -> impl Iterator<Item = u128> {
    let values = if let Data::Bytes(array) = &vector.data { Some((0..array.len()).map(|row| array.value(row))) } else { None };
    values.into_iter().flatten().flat_map(|bytes| bytes.as_chunks().0).map(|&bytes| u128::from_le_bytes(bytes))
}

impl KnownHashes {
    /// Each value of the result is any number of hashes. A row without one gives zero.
    pub fn read(session: &mut dyn Session, sql: &str) -> Result<Self> {
        let (mut hashes, wanted) = (Vec::new(), [crate::types::Field::new("hashes", crate::types::DataType::BINARY)]);
        session.read(&Query { sql, parameters: &[], wanted: &wanted }, &mut |_, batch| {
            hashes.extend(batch.columns.iter().flat_map(hashes_in));
            Ok(())
        })?;
        Ok(Self { seen: vec![false; hashes.len()], hashes, ..Self::default() })
    }

    fn position(&mut self, hash: u128) -> Option<usize> {
        let hashes = &self.hashes;
        if hashes.get(self.next) == Some(&hash) {
            return Some(self.next);
        }
        if self.index.is_empty() {
            self.index = HashTable::with_capacity(hashes.len());
            for (position, &known) in hashes.iter().enumerate().filter(|(_, known)| **known != 0) {
                self.index.insert_unique(known as u64, position as u32, |&other| hashes[other as usize] as u64);
            }
        }
        self.index.find(hash as u64, |&position| hashes[position as usize] == hash).map(|&position| position as usize)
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
