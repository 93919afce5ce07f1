//! Lays values out as the rows of a flat file, in its encoding. A value that would not be read back is refused.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use memchr::memmem;

use super::{Shape, either_line_end};
use crate::diagnostic::{Error, Result};
use crate::plan::{FlatColumn, FlatFormat};
use crate::types::{Batch, DataType, Fault, Value};

/// How one column is written.
struct Slot {
    name: String,
    width: Option<usize>,
    /// Empty for none.
    qualifier: String,
    delimiter: String,
    /// What would end the field early, were it in a value.
    endings: Vec<String>,
    /// The bytes that start an ending or the qualifier.
    is_special: [bool; 256],
}

impl Slot {
    fn new(column: &FlatColumn, shape: &Shape, is_last: bool) -> Self {
        let qualifier = if column.qualified { shape.qualifier } else { "" };
        let delimiter = if shape.is_fixed && !is_last { "" } else { &column.delimiter };
        let row_end = either_line_end(shape.row_end);
        let endings = [delimiter, row_end, if row_end == "\n" { "\r\n" } else { "" }];
        let endings: Vec<String> =
            endings.into_iter().filter(|end| !end.is_empty() && qualifier.is_empty()).map(Into::into).collect();
        let mut is_special = [false; 256];
        for byte in endings.iter().map(String::as_str).chain([qualifier]).filter_map(|token| token.bytes().next()) {
            is_special[usize::from(byte)] = true;
        }
        let (name, width) = (column.field.name.clone(), column.width.map(|width| width as usize));
        Self { name, width, qualifier: qualifier.into(), delimiter: delimiter.into(), endings, is_special }
    }

    /// Appends the text that `push` gives, as a field with its delimiter, or else says what is wrong with it.
    #[inline]
    fn write(&self, out: &mut Vec<u8>, push: impl FnOnce(&mut Vec<u8>)) -> Result<(), String> {
        push_token(&self.qualifier, out);
        let start = out.len();
        push(out);
        let is_plain = !out[start..].iter().any(|&byte| self.is_special[usize::from(byte)]);
        if !is_plain && !self.qualifier.is_empty() {
            let doubled = String::from_utf8_lossy(&out[start..]).replace(&self.qualifier, &self.qualifier.repeat(2));
            out.truncate(start);
            out.extend_from_slice(doubled.as_bytes());
        }
        if let Some(width) = self.width {
            let characters = out[start..].iter().filter(|&&byte| byte & 0xc0 != 0x80).count();
            let padding =
                width.checked_sub(characters).ok_or_else(|| format!("is wider than the column's {width} characters"))?;
            out.resize(out.len() + padding, b' ');
        }
        let length = out.len() - start;
        push_token(&self.qualifier, out);
        push_token(&self.delimiter, out);
        // An ending may start in the value and run on into the delimiter.
        let is_held = |ending: &&String| memmem::find(&out[start..], ending.as_bytes()).is_some_and(|at| at < length);
        match self.endings.iter().filter(|_| !is_plain).find(is_held) {
            None => Ok(()),
            Some(ending) if self.width.is_some() => Err(format!("holds `{}`, which ends a row", ending.escape_debug())),
            Some(ending) => {
                Err(format!("holds the delimiter `{}`; give the flat-file format a `TextQualifier`", ending.escape_debug()))
            }
        }
    }
}

#[inline(always)]
fn push_token(token: &str, out: &mut Vec<u8>) {
    match token.as_bytes() {
        [] => {}
        &[byte] => out.push(byte),
        bytes => out.extend_from_slice(bytes),
    }
}

pub(super) struct Layout {
    slots: Vec<Slot>,
    decimal: u8,
    pub encoding: &'static Encoding,
    pub row_end: String,
}

impl Layout {
    pub fn new(format: &FlatFormat) -> Result<Self> {
        let (shape, count) = (Shape::of(format)?, format.columns.len());
        let encoding = Encoding::for_label_no_replacement(format.encoding.as_bytes())
            .ok_or_else(|| Error::usage(format!("`{}` is not a known encoding", format.encoding)))?;
        let slots = format.columns.iter().enumerate().map(|(at, column)| Slot::new(column, &shape, at + 1 == count)).collect();
        Ok(Self { slots, decimal: if format.decimal == ',' { b',' } else { b'.' }, encoding, row_end: shape.row_end.into() })
    }

    /// What a new file starts with: a byte-order mark in UTF-16, the user's `header`, and the columns' names.
    pub fn preamble(&self, format: &FlatFormat, header: Option<&str>) -> Result<Vec<u8>> {
        let mut text = String::from(if [UTF_16LE, UTF_16BE].contains(&self.encoding) { "\u{feff}" } else { "" });
        if let Some(header) = header.filter(|header| !header.is_empty()) {
            text += header;
            if !header.ends_with(either_line_end(&format.header_row_delimiter)) {
                text += &format.header_row_delimiter;
            }
        }
        let mut out = text.into_bytes();
        for slot in self.slots.iter().filter(|_| format.has_header) {
            // A name is no value, and is cut to its column as SSIS does.
            let shown: String = slot.name.chars().take(slot.width.unwrap_or(usize::MAX)).collect();
            slot.write(&mut out, |out| out.extend_from_slice(shown.as_bytes()))
                .map_err(|reason| Error::usage(format!("the column name `{}` {reason}", slot.name)))?;
        }
        self.encode(&out).map(Cow::into_owned).ok_or_else(|| Error::usage(format!("the header {}", self.outside())))
    }

    /// The batch's rows as the file holds them. `text` is scratch space.
    pub fn rows<'t>(&self, batch: &Batch, text: &'t mut Vec<u8>) -> Result<Cow<'t, [u8]>> {
        let refusal = |row, column: usize, reason: String| {
            let fault = Fault::in_value(row, column, &batch.columns[column].get(row), reason);
            Error::data(batch.describe(&fault, |column| &self.slots[column].name))
        };
        text.clear();
        for row in 0..batch.rows {
            for (column, (slot, vector)) in self.slots.iter().zip(&batch.columns).enumerate() {
                slot.write(text, |out| self.push_value(&vector.get(row), vector.data_type, out))
                    .map_err(|reason| refusal(row, column, reason))?;
            }
        }
        self.encode(text).ok_or_else(|| {
            let mut cells = (0..batch.rows).flat_map(|row| (0..self.slots.len()).map(move |column| (row, column)));
            match cells.find(|&(row, column)| self.encode(batch.columns[column].get(row).to_string().as_bytes()).is_none()) {
                Some((row, column)) => refusal(row, column, self.outside()),
                None => Error::usage(format!("a delimiter or the qualifier {}", self.outside())),
            }
        })
    }

    #[inline]
    fn push_value(&self, value: &Value, data_type: DataType, out: &mut Vec<u8>) {
        let start = out.len();
        match value {
            Value::Bit(true) => out.extend_from_slice(b"True"),
            Value::Bit(false) => out.extend_from_slice(b"False"),
            _ => value.push_text(out),
        }
        if self.decimal != b'.' && data_type.is_number() {
            out[start..].iter_mut().filter(|byte| **byte == b'.').for_each(|point| *point = self.decimal);
        }
    }

    /// UTF-8 text in the file's encoding, if that has all its characters.
    pub fn encode<'t>(&self, text: &'t [u8]) -> Option<Cow<'t, [u8]>> {
        if self.encoding == UTF_8 {
            return Some(text.into());
        }
        let text = simdutf8::basic::from_utf8(text).ok()?;
        if [UTF_16LE, UTF_16BE].contains(&self.encoding) {
            let is_little = self.encoding == UTF_16LE;
            return Some(
                text.encode_utf16().flat_map(|unit| if is_little { unit.to_le_bytes() } else { unit.to_be_bytes() }).collect(),
            );
        }
        let (bytes, _, is_lossy) = self.encoding.encode(text);
        // Some East Asian encoders write a look-alike without saying so.
        let is_exact =
            !is_lossy && (self.encoding.is_single_byte() || self.encoding.decode_without_bom_handling(&bytes).0 == text);
        is_exact.then_some(bytes)
    }

    fn outside(&self) -> String {
        format!("has a character that {} cannot hold; use `CodePage` 65001 or `IsUnicode`", self.encoding.name())
    }
}
