//! `bimlc::types` with its general parser exposed.

#[path = "../../src/types/batch.rs"]
mod batch;
#[path = "../../src/types/cast.rs"]
mod cast;
#[path = "../../src/types/convert.rs"]
mod convert;
#[path = "../../src/types/data_type.rs"]
mod data_type;
#[path = "../../src/types/number.rs"]
pub mod number;
#[path = "../../src/types/parse.rs"]
mod parse;
#[path = "../../src/types/table.rs"]
mod table;
#[path = "../../src/types/time.rs"]
pub mod time;
#[path = "../../src/types/time_text.rs"]
mod time_text;
#[path = "../../src/types/value.rs"]
mod value;
#[path = "../../src/types/vector.rs"]
mod vector;

pub use batch::{BATCH_BYTES, Batch, BatchBuilder, Fault};
pub use cast::parse_column;
pub use convert::{Mismatch, convert};
pub use data_type::DataType;
pub use parse::{DateOrder, Locale, parse};
pub use table::{Field, position_of};
pub use value::Value;
pub use vector::{Data, Vector, VectorBuilder};

/// `parse` without its fast paths.
pub fn parse_slowly<'a>(text: &'a str, to: DataType, locale: &mut Locale) -> Result<Value<'a>, Mismatch> {
    parse::parse_any(text, to, locale)
}
