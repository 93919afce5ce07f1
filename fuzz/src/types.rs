//! `bimlc::types` without the batches.

#[path = "../../src/types/convert.rs"]
mod convert;
#[path = "../../src/types/data_type.rs"]
mod data_type;
#[path = "../../src/types/number.rs"]
mod number;
#[path = "../../src/types/parse.rs"]
mod parse;
#[path = "../../src/types/time.rs"]
mod time;
#[path = "../../src/types/time_text.rs"]
mod time_text;
#[path = "../../src/types/value.rs"]
mod value;

pub use convert::{Mismatch, convert};
pub use data_type::DataType;
pub use parse::{DateOrder, Locale, parse};
pub use value::Value;

pub const BATCH_BYTES: usize = 256 * 1024;

/// `parse` without its fast paths.
pub fn parse_slowly<'a>(text: &'a str, to: DataType, locale: &mut Locale) -> Result<Value<'a>, Mismatch> {
    parse::parse_any(text, to, locale)
}
