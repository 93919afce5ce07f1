//! Turns batches into the data of a `COPY`, in the table's own types.

use arrow_array::{LargeBinaryArray, LargeStringArray};

use super::numeric;
use super::wire::{Currency, EPOCH_DAY, EPOCH_MICROS, Layout, Wire};
use crate::types::time::MICROSECOND;
use crate::types::{Batch, Data, DataType, Fault, Mismatch, Value, Vector, cast, number};

pub struct Encoder {
    pub layouts: Vec<Layout>,
    pub currency: Currency,
}

impl Encoder {
    pub fn is_binary(&self) -> bool {
        self.layouts.iter().all(|layout| layout.wire != Wire::Other)
    }

    /// Appends the rows, unless the server would have to round or cut a value.
    pub fn push(&self, batch: &Batch, out: &mut Vec<u8>) -> Result<(), Fault> {
        let mut faults = Vec::new();
        let columns: Vec<Vector> =
            batch.columns.iter().enumerate().map(|(column, vector)| self.fit(vector, column, &mut faults)).collect();
        if let Some(fault) = faults.into_iter().min_by_key(|fault| fault.row) {
            return Err(fault);
        }
        if self.is_binary() {
            self.push_binary(&columns, batch.rows, out);
        } else {
            self.push_text(&columns, batch.rows, out);
        }
        Ok(())
    }

    fn fit(&self, vector: &Vector, column: usize, faults: &mut Vec<Fault>) -> Vector {
        let Layout { wire, data_type, scale } = self.layouts[column];
        if wire == Wire::Money {
            let amounts = cast(vector, DataType::Decimal { precision: 19, scale: self.currency.scale }, column, faults);
            let overflows =
                |&row: &usize| matches!(amounts.get(row), Value::Decimal(digits, _) if i64::try_from(digits).is_err());
            let fault = |row| Fault::mismatch(row, column, &amounts.get(row), Mismatch::Range, DataType::Money);
            faults.extend((0..amounts.len()).find(overflows).map(fault));
            return amounts;
        }
        let fitted = cast(vector, data_type, column, faults);
        if let (Data::Text(texts), Some(scale)) = (&fitted.data, scale) {
            let reason = || format!("would have to be rounded to its column's scale of {scale}");
            let rounded = texts.iter().position(|text| text.is_some_and(|text| exceeds_scale(text, scale)));
            faults.extend(rounded.map(|row| Fault::in_value(row, column, &fitted.get(row), reason())));
        }
        fitted
    }

    fn push_binary(&self, columns: &[Vector], rows: usize, out: &mut Vec<u8>) {
        let sources: Vec<_> = columns
            .iter()
            .zip(&self.layouts)
            .map(|(vector, layout)| (vector.array().nulls(), Source::of(vector, layout.wire)))
            .collect();
        for row in 0..rows {
            out.extend_from_slice(&(sources.len() as u16).to_be_bytes());
            for (nulls, source) in &sources {
                match nulls {
                    Some(nulls) if nulls.is_null(row) => out.extend_from_slice(&(-1i32).to_be_bytes()),
                    _ => source.push(row, out),
                }
            }
        }
    }

    fn push_text(&self, columns: &[Vector], rows: usize, out: &mut Vec<u8>) {
        for row in 0..rows {
            for (vector, layout) in columns.iter().zip(&self.layouts) {
                match vector.get(row) {
                    Value::Null => out.extend_from_slice(br"\N"),
                    Value::Text(text) => text.bytes().for_each(|byte| match byte {
                        b'\\' => out.extend_from_slice(br"\\"),
                        b'\t' => out.extend_from_slice(br"\t"),
                        b'\n' => out.extend_from_slice(br"\n"),
                        b'\r' => out.extend_from_slice(br"\r"),
                        _ => out.push(byte),
                    }),
                    value if layout.wire == Wire::Money => {
                        out.extend(value.to_string().replace('.', &self.currency.decimal_mark).bytes())
                    }
                    value => {
                        out.extend_from_slice(if layout.wire == Wire::Bytes { br"\\x" } else { b"" });
                        value.push_text(out);
                    }
                }
                out.push(b'\t');
            }
            out.pop();
            out.push(b'\n');
        }
    }
}

/// Whether a positional number has a digit other than zero beyond a scale, which may be negative.
fn exceeds_scale(text: &str, scale: i32) -> bool {
    let text = number::trim_zeros(text);
    let needed = match text.split_once('.') {
        Some((_, fraction)) => fraction.len() as i32,
        None if text == "0" || text.ends_with(char::is_alphabetic) => return false,
        None => text.trim_end_matches('0').len() as i32 - text.len() as i32,
    };
    needed > scale
}

/// A column's values, and how to send them.
enum Source<'a> {
    Bool(&'a [i64]),
    Int2(&'a [i64]),
    /// Less this offset.
    Int4(&'a [i64], i64),
    Int8(&'a [i64]),
    /// Ticks, sent as microseconds less this offset.
    Micros(&'a [i64], i64),
    Instant(&'a [i128]),
    Float4(&'a [f64]),
    Float8(&'a [f64]),
    Decimal(&'a [i128], u8),
    Money(&'a [i128]),
    Uuid(&'a [i128]),
    Numeric(&'a LargeStringArray),
    Text(&'a LargeStringArray),
    Bytes(&'a LargeBinaryArray),
}

impl<'a> Source<'a> {
    /// `vector` has been cast to the column's type.
    fn of(vector: &'a Vector, wire: Wire) -> Self {
        match (&vector.data, wire) {
            (Data::Int(array), Wire::Bool) => Self::Bool(array.values()),
            (Data::Int(array), Wire::Int2) => Self::Int2(array.values()),
            (Data::Int(array), Wire::Int4) => Self::Int4(array.values(), 0),
            (Data::Int(array), Wire::Date) => Self::Int4(array.values(), EPOCH_DAY),
            (Data::Int(array), Wire::Time) => Self::Micros(array.values(), 0),
            (Data::Int(array), Wire::Timestamp) => Self::Micros(array.values(), EPOCH_MICROS),
            (Data::Int(array), _) => Self::Int8(array.values()),
            (Data::Wide(array), Wire::TimestampTz) => Self::Instant(array.values()),
            (Data::Wide(array), Wire::Uuid) => Self::Uuid(array.values()),
            (Data::Wide(array), Wire::Money) => Self::Money(array.values()),
            (Data::Wide(array), _) => Self::Decimal(array.values(), vector.data_type.digits().map_or(0, |(_, scale)| scale)),
            (Data::Float(array), Wire::Float4) => Self::Float4(array.values()),
            (Data::Float(array), _) => Self::Float8(array.values()),
            (Data::Text(array), Wire::Numeric) => Self::Numeric(array),
            (Data::Text(array), _) => Self::Text(array),
            (Data::Bytes(array), _) => Self::Bytes(array),
        }
    }

    #[inline(always)]
    fn push(&self, row: usize, out: &mut Vec<u8>) {
        #[inline(always)]
        fn field(bytes: &[u8], out: &mut Vec<u8>) {
            out.extend_from_slice(&(bytes.len() as u32).to_be_bytes());
            out.extend_from_slice(bytes);
        }
        match *self {
            Self::Bool(values) => field(&[values[row] as u8], out),
            Self::Int2(values) => field(&(values[row] as i16).to_be_bytes(), out),
            Self::Int4(values, offset) => field(&((values[row] - offset) as i32).to_be_bytes(), out),
            Self::Int8(values) => field(&values[row].to_be_bytes(), out),
            Self::Micros(ticks, offset) => field(&(ticks[row] / MICROSECOND - offset).to_be_bytes(), out),
            Self::Instant(packed) => field(&((packed[row] >> 16) as i64 / MICROSECOND - EPOCH_MICROS).to_be_bytes(), out),
            Self::Float4(values) => field(&(values[row] as f32).to_be_bytes(), out),
            Self::Float8(values) => field(&values[row].to_be_bytes(), out),
            Self::Decimal(digits, scale) => numeric::push_decimal(digits[row], scale, out),
            Self::Money(digits) => field(&(digits[row] as i64).to_be_bytes(), out),
            Self::Uuid(bits) => field(&bits[row].to_be_bytes(), out),
            Self::Numeric(texts) => numeric::push_text(texts.value(row), out),
            Self::Text(texts) => field(texts.value(row).as_bytes(), out),
            Self::Bytes(values) => field(values.value(row), out),
        }
    }
}
