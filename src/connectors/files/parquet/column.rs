//! An Arrow array from a Parquet file, to a vector of the column's own type. The loop is chosen once for each array.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, Int64Array, PrimitiveArray};
use arrow_schema::{DataType as Arrow, TimeUnit};

use super::{json, schema};
use crate::types::time::{DAY, LAST_DAY, UNIX_EPOCH_DAY};
use crate::types::{DataType, Fault, Mismatch, Value, Vector, VectorBuilder, convert, number};

const NANOSECONDS_A_TICK: i64 = 100;

/// Makes column number `column`. What does not fit `to` becomes NULL and a fault.
pub(super) struct Decoder<'a> {
    pub to: DataType,
    pub column: usize,
    pub faults: &'a mut Vec<Fault>,
}

impl Decoder<'_> {
    /// `to` is what `schema` gives for the array.
    pub fn vector(&mut self, array: &dyn Array) -> Vector {
        let to = self.to;
        match *array.data_type() {
            Arrow::Int64 | Arrow::Float64 | Arrow::LargeUtf8 | Arrow::LargeBinary => Vector::from_array(to, array),
            Arrow::Null => Vector::repeat(to, &Value::Null, array.len()),
            Arrow::Boolean => Vector::from_array(to, &Int64Array::from_unary(array.as_boolean(), i64::from)),
            Arrow::Int8 => self.map::<Int8Type, Int64Type>(array, i64::from),
            Arrow::Int16 => self.map::<Int16Type, Int64Type>(array, i64::from),
            Arrow::Int32 => self.map::<Int32Type, Int64Type>(array, i64::from),
            Arrow::UInt8 => self.map::<UInt8Type, Int64Type>(array, i64::from),
            Arrow::UInt16 => self.map::<UInt16Type, Int64Type>(array, i64::from),
            Arrow::UInt32 => self.map::<UInt32Type, Int64Type>(array, i64::from),
            Arrow::UInt64 => self.map::<UInt64Type, Decimal128Type>(array, i128::from),
            Arrow::Float16 => self.map::<Float16Type, Float64Type>(array, f64::from),
            Arrow::Float32 => self.map::<Float32Type, Float64Type>(array, f64::from),
            Arrow::Decimal128(_, scale) => {
                self.fit(array.as_primitive::<Decimal128Type>().iter().map(|digits| Some(Value::Decimal(digits?, scale as u8))))
            }
            Arrow::Decimal256(..) => {
                let decimals = array.as_primitive::<Decimal256Type>();
                self.fit((0..array.len()).map(|row| array.is_valid(row).then(|| decimals.value_as_string(row).into())))
            }
            Arrow::Duration(unit) => {
                self.fit(counts(array).iter().map(|count| Some(Value::Decimal(count?.into(), schema::digits(unit)))))
            }
            Arrow::FixedSizeBinary(_) => self.fit(array.as_fixed_size_binary().iter().map(|bytes| {
                Some(match <[u8; 16]>::try_from(bytes?) {
                    Ok(bytes) if to == DataType::Uuid => Value::Uuid(u128::from_be_bytes(bytes)),
                    _ => Value::Binary(bytes?.into()),
                })
            })),
            Arrow::Date32 => self.times(&counts(array), DAY, |_| 0),
            Arrow::Date64 => self.times_in(TimeUnit::Millisecond, &counts(array)),
            Arrow::Time32(unit) | Arrow::Time64(unit) | Arrow::Timestamp(unit, _) => self.times_in(unit, &counts(array)),
            _ => json::vector(array, self.column, self.faults),
        }
    }

    /// INT96 spans more than 64 bits of nanoseconds, so it is read twice: in milliseconds, and in nanoseconds that wrap round.
    pub fn int96(&mut self, milliseconds: &dyn Array, wrapped: &dyn Array) -> Vector {
        let (milliseconds, wrapped) = (counts(milliseconds), counts(wrapped));
        self.times(&milliseconds, 10_000, |row| wrapped.value(row).wrapping_sub(milliseconds.value(row).wrapping_mul(1_000_000)))
    }

    /// Bytes in a text column are UTF-8, since older writers do not mark their strings.
    pub fn utf8(&mut self, bytes: &Vector) -> Vector {
        let mut out = VectorBuilder::new(DataType::TEXT, bytes.len());
        for row in 0..bytes.len() {
            match &bytes.get(row) {
                value @ Value::Binary(bytes) => match str::from_utf8(bytes) {
                    Ok(text) => out.push(&text.into()),
                    Err(_) => {
                        self.faults.push(Fault::in_value(
                            row,
                            self.column,
                            value,
                            "is not UTF-8 text; declare the column as varbinary",
                        ));
                        out.push_null();
                    }
                },
                _ => out.push_null(),
            }
        }
        out.finish()
    }

    fn map<From: ArrowPrimitiveType, To: ArrowPrimitiveType>(
        &self,
        array: &dyn Array,
        widen: impl Fn(From::Native) -> To::Native,
    ) -> Vector {
        Vector::from_array(self.to, &array.as_primitive::<From>().unary::<_, To>(widen))
    }

    fn fit<'v>(&mut self, values: impl ExactSizeIterator<Item = Option<Value<'v>>>) -> Vector {
        let mut out = VectorBuilder::new(self.to, values.len());
        for (row, value) in values.map(Option::unwrap_or_default).enumerate() {
            out.push(&convert(value.clone(), self.to).unwrap_or_else(|mismatch| self.refuse(row, &value, mismatch)));
        }
        out.finish()
    }

    fn refuse(&mut self, row: usize, shown: &Value, mismatch: Mismatch) -> Value<'static> {
        self.faults.push(Fault::mismatch(row, self.column, shown, mismatch, self.to));
        Value::Null
    }

    fn times_in(&mut self, unit: TimeUnit, counts: &Int64Array) -> Vector {
        match unit {
            TimeUnit::Nanosecond => {
                let ticks = counts.unary(|count| count.div_euclid(NANOSECONDS_A_TICK));
                self.times(&ticks, 1, |row| counts.value(row).rem_euclid(NANOSECONDS_A_TICK))
            }
            _ => self.times(counts, number::power(7 - schema::digits(unit)) as i64, |_| 0),
        }
    }

    /// Each value is a count of `unit` ticks, and `nanoseconds` more, since 1970 or since midnight.
    fn times(&mut self, counts: &Int64Array, unit: i64, nanoseconds: impl Fn(usize) -> i64) -> Vector {
        let to = self.to;
        let (epoch, end) = if to.is_dated() { (UNIX_EPOCH_DAY * DAY, (LAST_DAY + 1) * DAY) } else { (0, DAY) };
        let mut out = VectorBuilder::new(to, counts.len());
        for (row, count) in counts.iter().enumerate() {
            let Some(count) = count else {
                out.push_null();
                continue;
            };
            let (more, beyond) =
                (nanoseconds(row).div_euclid(NANOSECONDS_A_TICK), nanoseconds(row).rem_euclid(NANOSECONDS_A_TICK));
            let ticks = count.saturating_mul(unit).saturating_add(epoch).saturating_add(more);
            out.push(&match to {
                _ if !(0..end).contains(&ticks) => self.refuse(row, &Value::Int(count), Mismatch::Range),
                _ if beyond != 0 => self.refuse(row, &with_nanoseconds(ticks, beyond, to).into(), Mismatch::Precision),
                DataType::Date if ticks % DAY != 0 => self.refuse(row, &Value::DateTime(ticks), Mismatch::Precision),
                DataType::Date => Value::Date(ticks / DAY),
                DataType::Time(_) => Value::Time(ticks),
                DataType::DateTimeOffset(_) => Value::DateTimeOffset(ticks, 0),
                _ => Value::DateTime(ticks),
            });
        }
        out.finish()
    }
}

/// A time's text with all nine fraction digits.
fn with_nanoseconds(ticks: i64, beyond: i64, to: DataType) -> String {
    let fraction = ticks % crate::types::time::SECOND;
    let whole = if to.is_dated() { Value::DateTime(ticks - fraction) } else { Value::Time(ticks - fraction) };
    format!("{whole}.{fraction:07}{beyond:02}")
}

/// The numbers behind an array of dates, times or durations.
fn counts(array: &dyn Array) -> Int64Array {
    let data = array.to_data();
    let (buffer, nulls) = (data.buffers()[0].clone(), data.nulls().cloned());
    match array.data_type().primitive_width() {
        Some(4) => PrimitiveArray::<Int32Type>::new(arrow_buffer::ScalarBuffer::new(buffer, data.offset(), data.len()), nulls)
            .unary(i64::from),
        _ => Int64Array::new(arrow_buffer::ScalarBuffer::new(buffer, data.offset(), data.len()), nulls),
    }
}
