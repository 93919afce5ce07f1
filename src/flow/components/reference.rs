//! A table held in memory and found by key, for Lookup and Slowly Changing Dimension.

use std::hash::BuildHasher;

use arrow_array::{Array, UInt32Array};
use foldhash::fast::RandomState;
use hashbrown::{HashMap, HashTable};

use crate::connectors::UserSql;
use crate::diagnostic::{Error, Result, interrupt};
use crate::expression::can_cast;
use crate::flow::Host;
use crate::flow::conform::select;
use crate::flow::faults::refuse_any;
use crate::plan::columns::{holding_both, position_in};
use crate::types::{Batch, Data, DataType, Field, Value, Vector, cast};

pub struct Reference {
    pub fields: Vec<Field>,
    pub columns: Vec<Vector>,
}

impl Reference {
    /// The named columns of a query's result, in that order.
    pub fn load(host: &dyn Host, connection: &str, sql: &UserSql, wanted: &[&str]) -> Result<Self> {
        let (mut positions, mut fields, mut batches) = (Vec::new(), Vec::new(), Vec::new());
        host.reading(connection, &mut |session| {
            sql.read(session, &[], &mut |found, batch| {
                interrupt::check()?;
                if batches.is_empty() {
                    positions = wanted.iter().map(|name| position_in(found, name, "the reference")).collect::<Result<_>>()?;
                    fields = positions.iter().map(|&at| found[at].clone()).collect();
                }
                let batch = select(batch, &positions);
                refuse_any(&batch, &batch.faults, &fields).map_err(|error| error.at("the reference"))?;
                batches.push(batch.columns);
                Ok(())
            })
        })?;
        Self::joining(fields, &batches)
    }

    /// The named columns of a cache, in that order.
    pub fn select(&self, wanted: &[&str]) -> Result<Self> {
        let column = |name: &&str| {
            position_in(&self.fields, name, "the cache").map(|at| (self.fields[at].clone(), self.columns[at].clone()))
        };
        let (fields, columns) = wanted.iter().map(column).collect::<Result<_>>()?;
        Ok(Self { fields, columns })
    }

    pub fn joining(fields: Vec<Field>, batches: &[Vec<Vector>]) -> Result<Self> {
        let whole = |(at, field): (usize, &Field)| {
            if batches.is_empty() {
                return Ok(Vector::repeat(field.data_type, &Value::Null, 0));
            }
            let pieces: Vec<&dyn Array> = batches.iter().map(|columns| columns[at].array()).collect();
            let array = arrow_select::concat::concat(&pieces).map_err(|error| Error::failed(error.to_string()))?;
            Ok(Vector::from_array(field.data_type, &array))
        };
        Ok(Self { columns: fields.iter().enumerate().map(whole).collect::<Result<_>>()?, fields })
    }
}

/// The type in which two columns' values are compared. With `pads`, a `char` column's trailing spaces do not count.
pub fn comparison_type(ours: &Field, theirs: &Field, pads: bool) -> Result<DataType> {
    let is_fixed = |side| matches!(side, DataType::Text { fixed: true, .. });
    match (ours.data_type, theirs.data_type) {
        (a, b) if a.is_text() && b.is_text() => {
            Ok(DataType::Text { unicode: true, fixed: pads && (is_fixed(a) || is_fixed(b)), length: None })
        }
        (text, other) | (other, text) if text.is_text() => Ok(other),
        (DataType::Bit, other) | (other, DataType::Bit) if other.is_number() => Ok(other),
        (a, b) if can_cast(a, b) && a.is_number() == b.is_number() => Ok(holding_both(a, b)),
        (a, b) => Err(Error::failed(format!("`{}` ({a}) cannot be compared with `{}` ({b})", ours.name, theirs.name))),
    }
}

/// Columns in the types in which they are compared.
pub struct Comparable {
    columns: Vec<Vector>,
    /// Rows with a value that its type cannot hold, and that so equals none on the other side. In order.
    unequal: Vec<usize>,
}

impl Comparable {
    pub fn new<'v>(columns: impl IntoIterator<Item = &'v Vector>, types: &[DataType]) -> Self {
        let mut faults = Vec::new();
        let columns = columns.into_iter().zip(types).map(|(vector, &to)| cast(vector, to, 0, &mut faults)).collect();
        let mut unequal: Vec<usize> = faults.iter().map(|fault| fault.row).collect();
        unequal.sort_unstable();
        Self { columns, unequal }
    }

    fn rows(&self) -> usize {
        self.columns.first().map_or(0, Vector::len)
    }

    /// Bytes that are the same for equal rows, with NULL equal to NULL.
    #[inline]
    pub fn identity<'b>(&self, row: usize, bytes: &'b mut Vec<u8>) -> Option<&'b [u8]> {
        bytes.clear();
        self.columns.iter().for_each(|column| column.push_identity(row, bytes));
        self.unequal.binary_search(&row).is_err().then_some(bytes)
    }

    /// The commonest key, a single integer or date, needs no bytes.
    #[inline]
    fn number(&self, row: usize) -> Option<i64> {
        match &self.columns[..] {
            [Vector { data: Data::Int(array), .. }] if array.is_valid(row) => Some(array.value(row)),
            _ => None,
        }
    }
}

/// The first row that has each key.
#[derive(Default)]
pub struct Index {
    types: Vec<DataType>,
    numbers: HashMap<i64, u32, RandomState>,
    /// A key's start and length in `bytes`, and its row.
    others: HashTable<(usize, u32, u32)>,
    bytes: Vec<u8>,
    hasher: RandomState,
    pub duplicates: u64,
}

impl Index {
    pub fn new(keys: &[Vector], types: Vec<DataType>) -> Self {
        let (keys, mut scratch) = (Comparable::new(keys, &types), Vec::new());
        let mut index = Self { types, ..Self::default() };
        for row in 0..keys.rows() {
            if index.find(&keys, row, &mut scratch).is_some() {
                index.duplicates += 1;
            } else if let Some(number) = keys.number(row) {
                index.numbers.insert(number, row as u32);
            } else if let Some(key) = keys.identity(row, &mut scratch) {
                let Self { others, bytes, hasher, .. } = &mut index;
                let entry = (bytes.len(), key.len() as u32, row as u32);
                bytes.extend_from_slice(key);
                others.insert_unique(hasher.hash_one(key), entry, |&(start, length, _)| {
                    hasher.hash_one(&bytes[start..][..length as usize])
                });
            }
        }
        index
    }

    /// For each row of the batch, the reference's row or NULL.
    pub fn matches(&self, batch: &Batch, keys: &[usize]) -> UInt32Array {
        let (keys, mut scratch) = (Comparable::new(keys.iter().map(|&at| &batch.columns[at]), &self.types), Vec::new());
        (0..batch.rows).map(|row| self.find(&keys, row, &mut scratch)).collect()
    }

    #[inline]
    fn find(&self, keys: &Comparable, row: usize, scratch: &mut Vec<u8>) -> Option<u32> {
        if let Some(number) = keys.number(row) {
            return self.numbers.get(&number).copied();
        }
        let key = keys.identity(row, scratch)?;
        let is_key = |&(start, length, _): &(usize, u32, u32)| self.bytes[start..][..length as usize] == *key;
        self.others.find(self.hasher.hash_one(key), is_key).map(|entry| entry.2)
    }
}

/// The key columns of a row and their values, for a message.
pub fn describe_key(batch: &Batch, row: usize, keys: &[usize], fields: &[Field]) -> String {
    let part = |&at: &usize| match batch.columns[at].get(row) {
        value if value.is_null() => format!("column `{}` = NULL", fields[at].name),
        value => format!("column `{}` = `{}`", fields[at].name, value.to_string().escape_debug()),
    };
    keys.iter().map(part).collect::<Vec<_>>().join(", ")
}
