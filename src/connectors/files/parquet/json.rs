//! Lists, structs and maps as JSON text.

use std::collections::HashMap;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::DataType as Arrow;

use super::column::Decoder;
use super::schema;
use crate::types::{DataType, Fault, Value, Vector, VectorBuilder};

/// A bad value anywhere in a row's tree is a fault of column number `column`.
pub(super) fn vector(array: &dyn Array, column: usize, faults: &mut Vec<Fault>) -> Vector {
    let (tree, mut out, mut text) = (Node::new(array), VectorBuilder::new(DataType::TEXT, array.len()), String::new());
    for row in 0..array.len() {
        text.clear();
        match tree.write(row, &mut text) {
            Ok(()) if array.is_valid(row) => out.push(&text.as_str().into()),
            Ok(()) => out.push_null(),
            Err(fault) => {
                faults.push(Fault { row, column: Some(column), ..fault.clone() });
                out.push_null();
            }
        }
    }
    out.finish()
}

struct Node {
    nulls: Option<NullBuffer>,
    content: Content,
}

enum Content {
    /// The values, and the faults by row.
    Values(Vector, HashMap<usize, Fault>),
    List(OffsetBuffer<i32>, Box<Node>),
    Map(OffsetBuffer<i32>, Box<[Node; 2]>),
    Struct(Vec<(String, Node)>),
}

impl Node {
    fn new(array: &dyn Array) -> Self {
        let content = match array.data_type() {
            Arrow::List(_) => Content::List(array.as_list().offsets().clone(), Self::new(array.as_list::<i32>().values()).into()),
            Arrow::Map(..) => {
                let map = array.as_map();
                Content::Map(map.offsets().clone(), [Self::new(map.keys()), Self::new(map.values())].into())
            }
            Arrow::Struct(fields) => {
                let members = fields.iter().zip(array.as_struct().columns());
                Content::Struct(members.map(|(field, values)| (quoted(field.name()), Self::new(values))).collect())
            }
            leaf => {
                let (to, mut faults) = (schema::data_type(leaf).expect("the column's type was checked"), Vec::new());
                let values = Decoder { to, column: 0, faults: &mut faults }.vector(array);
                Content::Values(values, faults.into_iter().map(|fault| (fault.row, fault)).collect())
            }
        };
        Self { nulls: array.logical_nulls(), content }
    }

    fn write(&self, row: usize, out: &mut String) -> Result<(), &Fault> {
        let span = |offsets: &OffsetBuffer<i32>| offsets[row] as usize..offsets[row + 1] as usize;
        match &self.content {
            _ if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) => out.push_str("null"),
            Content::Values(values, faults) => out.push_str(&faults.get(&row).map_or_else(|| Ok(scalar(values, row)), Err)?),
            Content::List(offsets, items) => enclose(['[', ']'], span(offsets), out, |item, out| items.write(item, out))?,
            Content::Map(offsets, entries) => enclose(['{', '}'], span(offsets), out, |entry, out| {
                let mut key = String::new();
                entries[0].write(entry, &mut key)?;
                out.push_str(&if key.starts_with('"') { key } else { quoted(&key) });
                out.push(':');
                entries[1].write(entry, out)
            })?,
            Content::Struct(members) => enclose(['{', '}'], 0..members.len(), out, |member, out| {
                out.push_str(&members[member].0);
                out.push(':');
                members[member].1.write(row, out)
            })?,
        }
        Ok(())
    }
}

fn enclose<'f>(
    [open, close]: [char; 2],
    items: std::ops::Range<usize>,
    out: &mut String,
    write: impl Fn(usize, &mut String) -> Result<(), &'f Fault>,
) -> Result<(), &'f Fault> {
    out.push(open);
    for item in items.clone() {
        if item > items.start {
            out.push(',');
        }
        write(item, out)?;
    }
    out.push(close);
    Ok(())
}

/// What JSON has no form for, NaN included, is its standard text in quotes.
fn scalar(values: &Vector, row: usize) -> String {
    let value = values.get(row);
    let text = value.to_string();
    match value {
        Value::Bit(bit) => bit.to_string(),
        _ if values.data_type.is_number() && text.ends_with(|last: char| last.is_ascii_digit()) => text,
        _ => quoted(&text),
    }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
