//! The values of one part of an expression for a batch, and views of them in their own layout.

use arrow_array::LargeStringArray;
use arrow_buffer::{BooleanBuffer, NullBuffer};

use super::arithmetic;
use crate::types::{Data, Value, Vector};

/// One value for the whole batch, or one for each row.
pub enum Operand {
    One(Value<'static>),
    Many(Vector),
}

/// An operand's values in their own layout. What stands under a NULL means nothing.
#[derive(Clone, Copy)]
pub enum Lane<'a, T> {
    One(T),
    Many(&'a [T]),
}

impl<T: Copy> Lane<'_, T> {
    #[inline(always)]
    pub fn at(self, row: usize) -> T {
        match self {
            Self::One(value) => value,
            Self::Many(values) => values[row],
        }
    }
}

#[derive(Clone, Copy)]
pub enum Texts<'a> {
    One(&'a str),
    Many(&'a LargeStringArray),
}

impl<'a> Texts<'a> {
    #[inline(always)]
    pub fn at(self, row: usize) -> &'a str {
        match self {
            Self::One(text) => text,
            Self::Many(array) => array.value(row),
        }
    }

    pub fn bytes(self, rows: usize) -> usize {
        match self {
            Self::One(text) => text.len().saturating_mul(rows),
            Self::Many(array) => (array.offsets()[rows] - array.offsets()[0]) as usize,
        }
    }
}

/// The digits of integers or decimals.
#[derive(Clone, Copy)]
pub enum Digits<'a> {
    Narrow(Lane<'a, i64>),
    Wide(Lane<'a, i128>),
}

impl Digits<'_> {
    #[inline(always)]
    pub fn at(self, row: usize) -> i128 {
        match self {
            Self::Narrow(lane) => lane.at(row).into(),
            Self::Wide(lane) => lane.at(row),
        }
    }
}

impl Operand {
    #[inline(always)]
    pub fn get(&self, row: usize) -> Value<'_> {
        match self {
            Self::One(value) => super::row::borrowed(value),
            Self::Many(vector) => vector.get(row),
        }
    }

    /// The size of its text or binary values.
    pub fn bytes(&self) -> usize {
        let between = |offsets: &[i64]| (offsets[offsets.len() - 1] - offsets[0]) as usize;
        match self {
            Self::One(value) => size(value),
            Self::Many(Vector { data: Data::Text(array), .. }) => between(array.offsets()),
            Self::Many(Vector { data: Data::Bytes(array), .. }) => between(array.offsets()),
            Self::Many(_) => 0,
        }
    }

    pub fn nulls(&self, rows: usize) -> Option<NullBuffer> {
        match self {
            Self::One(value) => value.is_null().then(|| NullBuffer::new_null(rows)),
            Self::Many(vector) => vector.array().nulls().cloned(),
        }
    }

    pub fn valid(&self, rows: usize) -> BooleanBuffer {
        self.nulls(rows).map_or_else(|| BooleanBuffer::new_set(rows), NullBuffer::into_inner)
    }

    pub fn rows_that_are(&self, wanted: bool, rows: usize) -> BooleanBuffer {
        let Some(bits) = self.integers() else { return BooleanBuffer::new_unset(rows) };
        &BooleanBuffer::collect_bool(rows, |row| (bits.at(row) != 0) == wanted) & &self.valid(rows)
    }

    pub fn integers(&self) -> Option<Lane<'_, i64>> {
        match *self {
            Self::One(Value::Int(int) | Value::Date(int) | Value::Time(int) | Value::DateTime(int)) => Some(Lane::One(int)),
            Self::One(Value::Bit(bit)) => Some(Lane::One(bit.into())),
            Self::Many(Vector { data: Data::Int(ref array), .. }) => Some(Lane::Many(array.values())),
            _ => None,
        }
    }

    pub fn floats(&self) -> Option<Lane<'_, f64>> {
        match self {
            Self::One(Value::Float(float)) => Some(Lane::One(*float)),
            Self::Many(Vector { data: Data::Float(array), .. }) => Some(Lane::Many(array.values())),
            _ => None,
        }
    }

    /// With their scale.
    pub fn digits(&self) -> Option<(Digits<'_>, u8)> {
        match self {
            Self::One(value) => arithmetic::exact(value).map(|(digits, scale)| (Digits::Wide(Lane::One(digits)), scale)),
            Self::Many(Vector { data: Data::Wide(array), data_type }) => {
                Some((Digits::Wide(Lane::Many(array.values())), data_type.digits()?.1))
            }
            Self::Many(vector) => Some((Digits::Narrow(self.integers()?), vector.data_type.digits()?.1)),
        }
    }

    pub fn texts(&self) -> Option<Texts<'_>> {
        match self {
            Self::One(Value::Text(text)) => Some(Texts::One(text)),
            Self::Many(Vector { data: Data::Text(array), .. }) => Some(Texts::Many(array)),
            _ => None,
        }
    }

    /// How far a constant is above its least value.
    pub fn above(&self, least: i64) -> Option<usize> {
        let Self::One(Value::Int(int)) = self else { return None };
        usize::try_from(int.checked_sub(least)?).ok()
    }
}

pub fn size(value: &Value) -> usize {
    match value {
        Value::Text(text) => text.len(),
        Value::Binary(bytes) => bytes.len(),
        _ => 0,
    }
}
