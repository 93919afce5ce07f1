//! Converts whole columns. The loop is chosen once for each column.

use super::parse::{parse_any, parse_plain};
use super::{DataType, Fault, Locale, Value, Vector, VectorBuilder, convert};

/// Converts column number `column`. A value that does not fit becomes NULL and a fault.
pub fn cast(vector: &Vector, to: DataType, column: usize, faults: &mut Vec<Fault>) -> Vector {
    let from = vector.data_type;
    let same_layout = (from.is_text() && to.is_text()) || (from.integer_range().is_some() && to.integer_range().is_some());
    let fits = |row| convert(vector.get(row), to).is_ok();
    if from == to || (same_layout && (from.fits_in(to) || (0..vector.len()).all(fits))) {
        return Vector { data_type: to, data: vector.data.clone() };
    }
    let mut out = VectorBuilder::new(to, vector.len());
    for row in 0..vector.len() {
        match convert(vector.get(row), to) {
            Ok(value) => out.push(&value),
            Err(mismatch) => {
                faults.push(Fault::mismatch(row, column, &vector.get(row), mismatch, to));
                out.push_null();
            }
        }
    }
    out.finish()
}

/// Reads the texts of column number `column`. Blank text is NULL in any column but a text column.
pub fn parse_column<'a>(
    mut texts: impl ExactSizeIterator<Item = Option<&'a str>> + Clone,
    to: DataType,
    locale: &mut Locale,
    column: usize,
    faults: &mut Vec<Fault>,
) -> Vector {
    let bytes = if to.is_text() { texts.clone().flatten().map(str::len).sum() } else { 0 };
    let mut out = VectorBuilder::with_bytes(to, texts.len(), bytes);
    // Each use is a copy of the loop in which the compiler knows the variant.
    macro_rules! read_as {
        ($known:expr) => {
            for row in 0..texts.len() {
                let Some(Some(text)) = texts.next() else {
                    out.push_null();
                    continue;
                };
                match &parse_plain(text, $known, locale) {
                    Some(value) => out.push(value),
                    None => push_any(text, (row, column), locale, &mut out, faults),
                }
            }
        };
    }
    match to {
        DataType::Text { unicode, fixed, length } => read_as!(DataType::Text { unicode, fixed, length }),
        DataType::Bit => read_as!(DataType::Bit),
        DataType::SmallInt => read_as!(DataType::SmallInt),
        DataType::Int => read_as!(DataType::Int),
        DataType::BigInt => read_as!(DataType::BigInt),
        DataType::Decimal { precision, scale } => read_as!(DataType::Decimal { precision, scale }),
        DataType::Money => read_as!(DataType::Money),
        DataType::Float => read_as!(DataType::Float),
        DataType::DateTime => read_as!(DataType::DateTime),
        DataType::Date => read_as!(DataType::Date),
        DataType::DateTime2(digits) => read_as!(DataType::DateTime2(digits)),
        DataType::Uuid => read_as!(DataType::Uuid),
        _ => read_as!(to),
    }
    out.finish()
}

#[inline(never)]
fn push_any(text: &str, (row, column): (usize, usize), locale: &mut Locale, out: &mut VectorBuilder, faults: &mut Vec<Fault>) {
    let to = out.data_type();
    if !to.is_text() && text.trim().is_empty() {
        return out.push_null();
    }
    match parse_any(text, to, locale) {
        Ok(value) => out.push(&value),
        Err(mismatch) => {
            faults.push(Fault::mismatch(row, column, &Value::from(text), mismatch, to));
            out.push_null();
        }
    }
}
