//! Loops over whole columns for the commonest operations. A loop gives up if any row fails, and leaves that batch to `row`.

use std::cmp::Ordering;

use arrow_array::builder::LargeStringBuilder;
use arrow_array::{Array, ArrowPrimitiveType, Int64Array, LargeStringArray, PrimitiveArray};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};

use super::arithmetic::{self, Arithmetic};
use super::cast::{push_text_of, relabelled};
use super::node::{Comparison, Strict};
use super::operand::{Operand, Texts};
use super::signatures::Function;
use super::text::{self, MAX_BATCH_TEXT, MAX_TEXT};
use super::type_names::{Limit, Target};
use crate::types::number::power;
use crate::types::time::DAY;
use crate::types::{Data, DataType, Locale, Vector, parse_column};

pub fn bits(values: &BooleanBuffer, nulls: Option<NullBuffer>) -> Vector {
    Vector { data_type: DataType::Bit, data: Data::Int(Int64Array::new(values.iter().map(i64::from).collect(), nulls)) }
}

/// The rows of a result, and which of them are NULL because an operand is.
struct Output {
    rows: usize,
    nulls: Option<NullBuffer>,
}

impl Output {
    #[inline(always)]
    fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    #[inline(always)]
    fn numbers<T: ArrowPrimitiveType>(self, value: impl Fn(usize) -> Option<T::Native>) -> Option<PrimitiveArray<T>> {
        let mut failed = false;
        let or_zero = |row| {
            value(row).unwrap_or_else(|| {
                failed |= !self.is_null(row);
                T::Native::default()
            })
        };
        let values: Vec<T::Native> = (0..self.rows).map(or_zero).collect();
        (!failed).then(|| PrimitiveArray::new(values.into(), self.nulls))
    }

    #[inline(always)]
    fn compared(self, comparison: Comparison, order: impl Fn(usize) -> Option<Ordering>) -> Option<Data> {
        self.numbers(|row| order(row).map(|order| comparison.holds(order).into())).map(Data::Int)
    }

    #[inline(always)]
    fn slices(self, texts: Texts, slice: impl Fn(&str) -> &str) -> Option<Data> {
        let mut out = LargeStringBuilder::with_capacity(self.rows, texts.bytes(self.rows));
        (0..self.rows).for_each(|row| if self.is_null(row) { out.append_null() } else { out.append_value(slice(texts.at(row))) });
        Some(Data::Text(out.finish()))
    }

    #[inline(always)]
    fn written(self, bytes: usize, write: impl Fn(usize, &mut Vec<u8>)) -> Option<Data> {
        let (mut out, mut offsets) = (Vec::with_capacity(bytes), Vec::with_capacity(self.rows + 1));
        offsets.push(0);
        for row in 0..self.rows {
            if !self.is_null(row) {
                write(row, &mut out);
            }
            offsets.push(out.len() as i64);
        }
        LargeStringArray::try_new(OffsetBuffer::new(offsets.into()), out.into(), self.nulls).ok().map(Data::Text)
    }
}

/// The result for every row, if there is a loop for the operation and no row fails. Some operand is a column.
pub fn run(operation: Strict, operands: &[Operand], to: DataType, rows: usize) -> Option<Vector> {
    let nulls = operands.iter().fold(None, |nulls, operand| NullBuffer::union(nulls.as_ref(), operand.nulls(rows).as_ref()));
    let out = Output { rows, nulls };
    let data = match (operation, operands) {
        (Strict::Convert, [Operand::Many(vector)]) => return relabelled(vector, to).or_else(|| widened(vector, to, out)),
        (Strict::Cast(Target { limit: None, .. }), [Operand::Many(vector)]) => return cast_column(vector, to),
        (Strict::Cast(Target { limit: Some(Limit::CodePage(_, encoding)), .. }), [Operand::Many(vector)]) => {
            let cast = cast_column(vector, to)?;
            let Data::Text(array) = &cast.data else { return None };
            let all = &array.value_data()[array.offsets()[0] as usize..array.offsets()[rows] as usize];
            let lacks_a_character = encoding.encode(str::from_utf8(all).ok()?).2;
            return (!lacks_a_character).then_some(cast);
        }
        (Strict::Call(Function::IsNull), [operand]) => return Some(bits(&!&operand.valid(rows), None)),
        (Strict::Not, [operand]) => return Some(bits(&operand.rows_that_are(false, rows), out.nulls)),
        (Strict::Arithmetic(operator), [a, b]) => calculate(operator, a, b, to, out)?,
        (Strict::Compare(comparison), [a, b]) => compare(comparison, a, b, out)?,
        (Strict::Concatenate, _) => {
            let parts: Vec<Texts> = operands.iter().map(Operand::texts).collect::<Option<_>>()?;
            let bytes = Some(parts.iter().map(|part| part.bytes(rows)).sum()).filter(|&bytes| bytes <= MAX_BATCH_TEXT)?;
            out.written(bytes, |row, out| parts.iter().for_each(|part| out.extend_from_slice(part.at(row).as_bytes())))?
        }
        (Strict::Call(Function::DatePart(part)), [operand]) => {
            let ticks = operand.integers()?;
            Data::Int(out.numbers(|row| Some(part.of(ticks.at(row).max(0))))?)
        }
        (Strict::Call(Function::DateAdd(part)), [count, start]) => {
            let (count, ticks) = (count.integers()?, start.integers()?);
            Data::Int(out.numbers(|row| part.add(count.at(row), ticks.at(row).max(0)))?)
        }
        (Strict::Call(Function::DateDiff(part)), [start, end]) => {
            let (start, end) = (start.integers()?, end.integers()?);
            let between = |row| i32::try_from(part.between(start.at(row).max(0), end.at(row).max(0))).ok();
            Data::Int(out.numbers(|row| between(row).map(i64::from))?)
        }
        (Strict::Call(Function::Replicate), [text, count]) => {
            let (texts, count) = (text.texts()?, count.integers()?);
            let size = |row| usize::try_from(count.at(row)).ok()?.checked_mul(texts.at(row).len());
            let bytes = (0..rows).filter(|&row| !out.is_null(row)).try_fold(0usize, |sum, row| sum.checked_add(size(row)?));
            out.written(bytes.filter(|&bytes| bytes <= MAX_TEXT)?, |row, out| {
                out.extend(texts.at(row).bytes().cycle().take(size(row).unwrap_or(0)))
            })?
        }
        (Strict::Call(function), [first @ Operand::Many(_), rest @ ..]) => on_text(function, first.texts()?, rest, out)?,
        _ => return None,
    };
    Some(Vector { data_type: to, data })
}

/// What an explicit cast gives, if there is a loop for it and no row fails.
pub fn cast_column(vector: &Vector, to: DataType) -> Option<Vector> {
    if let Some(same) = relabelled(vector, to) {
        return Some(same);
    }
    let (from, out) = (vector.data_type, Output { rows: vector.len(), nulls: vector.array().nulls().cloned() });
    match (&vector.data, to) {
        (Data::Text(_), DataType::Text { .. }) => None,
        (_, DataType::Text { .. }) => {
            let data = out.written(vector.len() * 12, |row, out| push_text_of(&vector.get(row), out))?;
            relabelled(&Vector { data_type: DataType::TEXT, data }, to)
        }
        (Data::Text(array), _) if from.is_text() => {
            // Blank text and text that must be rounded both come back as NULL.
            let parsed = parse_column(array.iter(), to, &mut { Locale::EN_US }, 0, &mut Vec::new());
            (parsed.array().null_count() == array.null_count()).then_some(parsed)
        }
        (Data::Wide(array), DataType::Decimal { precision, scale }) if let Some((_, had)) = from.digits() => {
            let (values, limit) = (array.values(), power(precision));
            let rescaled = |digits: i128| match had.checked_sub(scale) {
                Some(dropped) => Some(arithmetic::round_off(digits, dropped, false)),
                None => digits.checked_mul(power(scale - had)),
            };
            let data = out.numbers(|row| rescaled(values[row]).filter(|digits| (1 - limit..limit).contains(digits)))?;
            Some(Vector { data_type: to, data: Data::Wide(data) })
        }
        _ => widened(vector, to, out),
    }
}

/// The conversions that are the same whether implied or written.
fn widened(vector: &Vector, to: DataType, out: Output) -> Option<Vector> {
    let Data::Int(array) = &vector.data else { return None };
    let (values, from) = (array.values(), vector.data_type);
    let data = match to {
        DataType::Float if from.integer_range().is_some() => Data::Float(out.numbers(|row| Some(values[row] as f64))?),
        DataType::DateTime | DataType::DateTime2(_) if from == DataType::Date => {
            Data::Int(out.numbers(|row| values[row].checked_mul(DAY))?)
        }
        DataType::DateTime | DataType::DateTime2(_) if from.is_dated() => {
            (from.fraction_digits() <= to.fraction_digits()).then(|| vector.data.clone())?
        }
        _ => return None,
    };
    Some(Vector { data_type: to, data })
}

fn push_chars(chars: impl Iterator<Item = char>, out: &mut Vec<u8>) {
    chars.for_each(|c| out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()));
}

fn calculate(operator: Arithmetic, a: &Operand, b: &Operand, to: DataType, out: Output) -> Option<Data> {
    if let Some((least, most)) = to.integer_range() {
        let (a, b) = (a.integers()?, b.integers()?);
        return out
            .numbers(|row| operator.integers(a.at(row), b.at(row)).filter(|int| (least..=most).contains(int)))
            .map(Data::Int);
    }
    if to == DataType::Float {
        let (a, b) = (a.floats()?, b.floats()?);
        return out.numbers(|row| operator.floats(a.at(row), b.at(row))).map(Data::Float);
    }
    let ((a, s), (b, t), (precision, scale)) = (a.digits()?, b.digits()?, to.digits()?);
    let most = if to == DataType::Money { i64::MAX.into() } else { power(precision) - 1 };
    let fits = |digits: &i128| (-most..=most).contains(digits);
    let array = match operator {
        Arithmetic::Add | Arithmetic::Subtract => {
            let sign = if operator == Arithmetic::Add { 1 } else { -1 };
            let (x, y) = (power(scale.checked_sub(s)?), sign * power(scale.checked_sub(t)?));
            out.numbers(|row| a.at(row).checked_mul(x)?.checked_add(b.at(row).checked_mul(y)?).filter(fits))
        }
        Arithmetic::Multiply if scale == s + t => out.numbers(|row| a.at(row).checked_mul(b.at(row)).filter(fits)),
        _ => out.numbers(|row| operator.decimals((a.at(row), s), (b.at(row), t), scale, to == DataType::Money).filter(fits)),
    };
    array.map(Data::Wide)
}

fn compare(comparison: Comparison, a: &Operand, b: &Operand, out: Output) -> Option<Data> {
    if let (Some(a), Some(b)) = (a.integers(), b.integers()) {
        out.compared(comparison, |row| Some(a.at(row).cmp(&b.at(row))))
    } else if let (Some(a), Some(b)) = (a.texts(), b.texts()) {
        out.compared(comparison, |row| Some(a.at(row).cmp(b.at(row))))
    } else if let (Some(a), Some(b)) = (a.floats(), b.floats()) {
        out.compared(comparison, |row| a.at(row).partial_cmp(&b.at(row)))
    } else {
        let ((a, s), (b, t)) = (a.digits()?, b.digits()?);
        out.compared(comparison, |row| Some(arithmetic::compare((a.at(row), s), (b.at(row), t))))
    }
}

fn on_text(function: Function, texts: Texts, rest: &[Operand], out: Output) -> Option<Data> {
    match (function, rest) {
        (Function::Trim, []) => out.slices(texts, |text| text.trim_matches(' ')),
        (Function::LTrim, []) => out.slices(texts, |text| text.trim_start_matches(' ')),
        (Function::RTrim, []) => out.slices(texts, |text| text.trim_end_matches(' ')),
        (Function::Left, [length]) => length.above(0).and_then(|length| out.slices(texts, |text| text::left(text, length))),
        (Function::Right, [length]) => length.above(0).and_then(|length| out.slices(texts, |text| text::right(text, length))),
        (Function::Substring, [start, length]) => {
            let (skipped, length) = (start.above(1)?, length.above(0)?);
            out.slices(texts, |text| text::substring(text, skipped, length))
        }
        (Function::Len, []) => out.numbers(|row| i32::try_from(texts.at(row).chars().count()).ok().map(i64::from)).map(Data::Int),
        (Function::Reverse, []) => {
            let bytes = texts.bytes(out.rows);
            out.written(bytes, |row, out| push_chars(texts.at(row).chars().rev(), out))
        }
        (Function::Replace, [old, new]) => {
            let (Texts::One(old), new, bytes) = (old.texts()?, new.texts()?, texts.bytes(out.rows)) else { return None };
            let longest = (0..out.rows).map(|row| new.at(row).len()).max()?;
            if old.is_empty() || bytes.saturating_mul(longest.saturating_sub(old.len())) > MAX_TEXT {
                return None;
            }
            let finder = memchr::memmem::Finder::new(old);
            out.written(bytes, |row, out| {
                let (text, mut done) = (texts.at(row).as_bytes(), 0);
                while let Some(distance) = finder.find(&text[done..]) {
                    out.extend_from_slice(&text[done..done + distance]);
                    out.extend_from_slice(new.at(row).as_bytes());
                    done += distance + old.len();
                }
                out.extend_from_slice(&text[done..]);
            })
        }
        (Function::Upper | Function::Lower, []) => {
            let (upper, bytes) = (function == Function::Upper, texts.bytes(out.rows));
            out.written(bytes, |row, out| match texts.at(row) {
                text if !text.is_ascii() => push_chars(text::with_case(text, upper), out),
                text if upper => out.extend(text.bytes().map(|byte| byte.to_ascii_uppercase())),
                text => out.extend(text.bytes().map(|byte| byte.to_ascii_lowercase())),
            })
        }
        _ => None,
    }
}
