//! `Encoding`, and arrays of bytes.

use super::arguments::{count, out_of_range, whole};
use super::plain_text;
use crate::script::class::{get, method, new, static_get, static_method};
use crate::script::{Call, Class, Object, Outcome, Stop, Value, Width};

pub const CLASSES: &[&Class] = &[&ENCODING, &UTF8_ENCODING, &ASCII_ENCODING];

const UTF_8: u16 = 65001;
const UTF_16: u16 = 1200;
const UTF_16_BIG_ENDIAN: u16 = 1201;
const ASCII: u16 = 20127;
const LATIN_1: u16 = 28591;

#[derive(Clone, Copy)]
pub struct Encoding {
    page: u16,
    /// Whether a file starts with a byte-order mark, if the code page has one.
    has_mark: bool,
}

impl Object for Encoding {
    fn class(&self) -> &'static Class {
        &ENCODING
    }

    fn parts(&self) -> Option<Vec<Value>> {
        Some(vec![i32::from(self.page).into(), self.has_mark.into()])
    }
}

impl Encoding {
    /// The one among a call's arguments, or else UTF-8 without a mark.
    pub fn of(call: &Call) -> Self {
        call.arguments.iter().find_map(Value::downcast::<Self>).map_or(Self { page: UTF_8, has_mark: false }, |found| *found)
    }

    /// The one that a file's byte-order mark names, or else this one; and the mark's length.
    pub fn or_marked(self, start: &[u8]) -> (Self, usize) {
        let marked = [UTF_8, UTF_16, UTF_16_BIG_ENDIAN].map(|page| Self { page, has_mark: true });
        marked.into_iter().find(|it| start.starts_with(&it.mark())).map_or((self, 0), |found| (found, found.mark().len()))
    }

    pub fn mark(self) -> Vec<u8> {
        let is_unicode = matches!(self.page, UTF_8 | UTF_16 | UTF_16_BIG_ENDIAN);
        if self.has_mark && is_unicode { self.encode("\u{feff}").unwrap_or_default() } else { Vec::new() }
    }

    fn table(self) -> Option<&'static encoding_rs::Encoding> {
        codepage::to_encoding_no_replacement(self.page).filter(|_| !matches!(self.page, ASCII | LATIN_1))
    }

    pub fn encode(self, text: &str) -> Outcome<Vec<u8>> {
        let encoded = match (self.page, self.table()) {
            (UTF_16, _) => Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            (UTF_16_BIG_ENDIAN, _) => Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
            (ASCII, _) => Some(text.encode_utf16().map(|unit| if unit < 128 { unit as u8 } else { b'?' }).collect()),
            (_, None) => text.chars().map(|character| u8::try_from(character).ok()).collect(),
            (_, Some(table)) => Some(table.encode(text)).filter(|(.., is_lossy)| !is_lossy).map(|(bytes, ..)| bytes.into()),
        };
        encoded.ok_or_else(|| Stop::unsupported(format!("a stand-in for a character that code page {} lacks", self.page)))
    }

    pub fn decoder(self) -> Decoder {
        Decoder { is_ascii: self.page == ASCII, table: self.table().map(encoding_rs::Encoding::new_decoder_without_bom_handling) }
    }
}

pub struct Decoder {
    is_ascii: bool,
    table: Option<encoding_rs::Decoder>,
}

impl Decoder {
    pub fn decode(&mut self, bytes: &[u8], is_last: bool, out: &mut String) {
        let Some(table) = &mut self.table else {
            return out.extend(bytes.iter().map(|&byte| if self.is_ascii && byte > 127 { '?' } else { byte.into() }));
        };
        out.reserve(table.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
        let _ = table.decode_to_string(bytes, out, is_last);
    }
}

fn page(page: u16) -> Outcome<Value> {
    Ok(Value::object(Encoding { page, has_mark: true }))
}

static ENCODING: Class = Class {
    name: "Encoding",
    also: &[],
    base: None,
    members: &[
        static_get("UTF8", |_| page(UTF_8)),
        static_get("Unicode", |_| page(UTF_16)),
        static_get("BigEndianUnicode", |_| page(UTF_16_BIG_ENDIAN)),
        static_get("ASCII", |_| page(ASCII)),
        static_get("Default", |_| page(1252)),
        static_method("GetEncoding", named),
        get("CodePage", |call| Ok(i32::from(call.this::<Encoding>()?.page).into())),
        method("GetBytes", |call| encoded(call).and_then(|bytes| byte_array(call, &bytes))),
        method("GetByteCount", |call| Ok(count(encoded(call)?.len()))),
        method("GetPreamble", |call| byte_array(call, &call.this::<Encoding>()?.mark())),
        method("GetString", |call| {
            let mut text = String::new();
            call.this::<Encoding>()?.decoder().decode(&some_bytes(call)?, true, &mut text);
            call.made(text)
        }),
    ],
};

static UTF8_ENCODING: Class = Class {
    name: "UTF8Encoding",
    also: &[],
    base: Some(&ENCODING),
    members: &[new(|call| Ok(Value::object(Encoding { page: UTF_8, has_mark: call.at_most(1)?.flag(0)? })))],
};

static ASCII_ENCODING: Class =
    Class { name: "ASCIIEncoding", also: &[], base: Some(&ENCODING), members: &[new(|_| page(ASCII))] };

fn encoded(call: &mut Call) -> Outcome<Vec<u8>> {
    let text = call.at_most(1)?.text(0)?;
    call.runtime.spend(0, text.len())?;
    call.this::<Encoding>()?.encode(&text)
}

fn named(call: &mut Call) -> Outcome<Value> {
    let name = plain_text(&call.at_most(1)?.argument(0)?).to_ascii_lowercase();
    let found = match &*name {
        "ascii" | "us-ascii" | "20127" => Some(ASCII),
        "iso-8859-1" | "latin1" | "28591" => Some(LATIN_1),
        _ => name.parse().ok().or_else(|| codepage::from_encoding(encoding_rs::Encoding::for_label(name.as_bytes())?)),
    };
    let is_known = |&page: &u16| page == ASCII || codepage::to_encoding_no_replacement(page).is_some();
    found.filter(is_known).map_or_else(|| Err(Stop::unsupported(format!("the encoding `{name}`"))), page)
}

pub fn bytes(call: &Call, position: usize) -> Outcome<Vec<u8>> {
    let Value::List(list) = call.argument(position)? else { return Err(call.no_overload()) };
    let bytes: Option<Vec<u8>> = list.items.borrow().iter().map(|item| u8::try_from(whole(item)?).ok()).collect();
    bytes.ok_or_else(|| call.no_overload())
}

/// From the arguments `(bytes[, start, count])`.
pub fn some_bytes(call: &Call) -> Outcome<Vec<u8>> {
    let (all, start) = (bytes(call, 0)?, call.size_or(1, 0)?);
    Ok(all.get(start..start + call.size_or(2, all.len())?).ok_or_else(|| out_of_range(call.name))?.to_vec())
}

pub fn byte_array(call: &mut Call, bytes: &[u8]) -> Outcome<Value> {
    call.runtime.spend(0, bytes.len() * size_of::<Value>())?;
    Ok(Value::array(bytes.iter().map(|&byte| Value::Integer(Width::Byte, byte.into())).collect()))
}
