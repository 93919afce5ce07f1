//! Converts whole columns. The loop is chosen once for each column.

use super::{DataType, Fault, Locale, Mismatch, Value, Vector, VectorBuilder, convert, parse};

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
    texts: impl ExactSizeIterator<Item = Option<&'a str>> + Clone,
    to: DataType,
    locale: &mut Locale,
    column: usize,
    faults: &mut Vec<Fault>,
) -> Vector {
    let bytes = if to.is_text() { texts.clone().flatten().map(str::len).sum() } else { 0 };
    let mut out = VectorBuilder::with_bytes(to, texts.len(), bytes);
    let mut refuse = |row: usize, text: &str, mismatch: Mismatch| {
        if to.is_text() || !text.trim().is_empty() {
            faults.push(Fault::mismatch(row, column, &Value::from(text), mismatch, to));
        }
    };
    // Each use is a copy of the loop in which the compiler knows the variant.
    macro_rules! read_as {
        ($known:expr) => {
            for (row, text) in texts.enumerate() {
                let Some(text) = text else {
                    out.push_null();
                    continue;
                };
                match parse(text, $known, locale) {
                    Ok(value) => out.push(&value),
                    Err(mismatch) => {
                        refuse(row, text, mismatch);
                        out.push_null();
                    }
                }
            }
        };
    }
    match to {
        DataType::Text { unicode, fixed, length } => read_as!(DataType::Text { unicode, fixed, length }),
        DataType::Bit => read_as!(DataType::Bit),
        DataType::Int => read_as!(DataType::Int),
        DataType::BigInt => read_as!(DataType::BigInt),
        DataType::Decimal { precision, scale } => read_as!(DataType::Decimal { precision, scale }),
        DataType::Date => read_as!(DataType::Date),
        DataType::DateTime2(digits) => read_as!(DataType::DateTime2(digits)),
        DataType::Uuid => read_as!(DataType::Uuid),
        _ => read_as!(to),
    }
    out.finish()
}
