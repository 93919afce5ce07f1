//! The type that each kind of column gets, and the form in which its values are fetched.

use super::ffi::{Form, sql};
use super::product::{Product, Source};
use crate::types::DataType;

/// A column's type as the driver tells it.
pub struct Described {
    pub kind: i16,
    /// In lower case.
    pub type_name: String,
    /// Characters, bytes or digits. Zero or less if unknown.
    pub size: i64,
    pub digits: Option<i64>,
    pub unsigned: bool,
}

/// Longer values are fetched in pieces rather than into a block.
const LONGEST_IN_BLOCK: u32 = 8000;

fn decimal(precision: i64, scale: i64) -> DataType {
    // A negative scale adds zeros before the point, and one above the precision adds them after it.
    match (precision.max(scale) - scale.min(0), scale.max(0)) {
        (digits @ 1..=38, scale) if precision > 0 => DataType::Decimal { precision: digits as u8, scale: scale as u8 },
        _ => DataType::Numeric,
    }
}

impl Described {
    pub fn data_type(&self, product: Product) -> DataType {
        let name = self.type_name.as_str();
        let length = u32::try_from(self.size).ok().filter(|length| (1..=1 << 20).contains(length));
        let fraction = self.digits.map_or(7, |digits| digits.clamp(0, 7) as u8);
        let padded = DataType::Text { unicode: true, fixed: length.is_some(), length };
        match (product, self.kind) {
            (Product::Oracle, _) if name == "binary_float" => DataType::Real,
            (Product::Oracle, _) if name == "binary_double" => DataType::Float,
            // FLOAT is a decimal with a floating point, as is a NUMBER without a precision, whose scale shows as -127.
            (Product::Oracle, sql::FLOAT | sql::DOUBLE | sql::REAL) => DataType::Numeric,
            (Product::Oracle, sql::DECIMAL | sql::NUMERIC) => match self.digits {
                Some(scale @ -84..) => decimal(self.size, scale),
                _ => DataType::Numeric,
            },
            (Product::Oracle, _) if name == "date" => DataType::DateTime2(0),
            (Product::Oracle, _) if name.ends_with("with time zone") => DataType::DateTimeOffset(7),
            (Product::Oracle, _) if name == "bfile" => DataType::BINARY,
            // The catalog does not tell a column's fraction digits.
            (Product::MySql, sql::TIMESTAMP) => DataType::DateTime2(6),
            (Product::MySql, sql::TIME) => DataType::Time(6),
            (Product::MySql, _) if name == "uuid" => DataType::Uuid,
            (Product::MySql, _) if name.starts_with("inet") => DataType::TEXT,
            // Their size is that of their longest value, and they are not padded.
            (Product::MySql, sql::CHAR | sql::WCHAR) => DataType::text(length),
            (Product::MySql, sql::BINARY) if name == "bit" => DataType::Binary { fixed: false, length: Some(8) },
            (Product::Postgres, _) if name == "timestamptz" => DataType::DateTimeOffset(6),
            (Product::Postgres, _) if name == "timetz" => DataType::TEXT,
            (Product::Postgres, _) if name == "money" => decimal(21, 4),
            (Product::Postgres, _) if name == "oid" => DataType::BigInt,
            (Product::Postgres, sql::TIMESTAMP) => DataType::DateTime2(6),
            (Product::Postgres, sql::TIME) => DataType::Time(6),
            (Product::Postgres, _) if name == "varchar" => DataType::text(length),
            (Product::Postgres, _) if matches!(name, "bpchar" | "char") => padded,
            (Product::Postgres, sql::VARCHAR | sql::WVARCHAR) => DataType::TEXT,
            (Product::Postgres, sql::LONGVARCHAR | sql::WLONGVARCHAR) if name == "numeric" => DataType::Numeric,
            (_, sql::BIT) => DataType::Bit,
            (_, sql::TINYINT) if self.unsigned => DataType::TinyInt,
            (_, sql::SMALLINT) if self.unsigned => DataType::Int,
            (_, sql::INTEGER) if self.unsigned => DataType::BigInt,
            (_, sql::BIGINT) if self.unsigned => decimal(20, 0),
            (_, sql::TINYINT | sql::SMALLINT) => DataType::SmallInt,
            (_, sql::INTEGER) => DataType::Int,
            (_, sql::BIGINT) => DataType::BigInt,
            (_, sql::DECIMAL | sql::NUMERIC) => self.digits.map_or(DataType::Numeric, |scale| decimal(self.size, scale)),
            (_, sql::DB2_DECFLOAT) => DataType::Numeric,
            (_, sql::REAL) => DataType::Real,
            (_, sql::FLOAT | sql::DOUBLE) => DataType::Float,
            (_, sql::DATE) => DataType::Date,
            (_, sql::TIME) => DataType::Time(fraction),
            (_, sql::TIMESTAMP) => DataType::DateTime2(fraction),
            (_, sql::GUID) => DataType::Uuid,
            (_, sql::CHAR | sql::WCHAR) => padded,
            (_, sql::VARCHAR | sql::WVARCHAR) => DataType::text(length),
            (_, sql::BINARY | sql::VARBINARY) => DataType::Binary { fixed: false, length },
            (_, sql::LONGVARBINARY | sql::DB2_BLOB) => DataType::BINARY,
            _ => DataType::TEXT,
        }
    }
}

/// The form for a type, and the most bytes of a value with its terminator. `None` if it is too long for a block.
pub fn form(data_type: DataType, source: &Source) -> (Form, Option<usize>) {
    let (product, text) = (source.product, if source.gives_utf8 { Form::Narrow } else { Form::Utf16 });
    let short = |length: Option<u32>| length.filter(|&length| length <= LONGEST_IN_BLOCK).map(|length| length as usize);
    match data_type {
        DataType::Bit => (Form::Bit, Some(1)),
        DataType::TinyInt | DataType::SmallInt | DataType::Int | DataType::BigInt => (Form::Integer, Some(8)),
        DataType::Real => (Form::Real, Some(4)),
        DataType::Float => (Form::Double, Some(8)),
        // A character may take four bytes.
        DataType::Text { length, .. } => (text, short(length).map(|length| 4 * length + 4)),
        DataType::Binary { length, .. } => (Form::Bytes, short(length)),
        DataType::Numeric => (Form::Narrow, (product != Product::Postgres).then_some(256)),
        // Oracle's text follows the session's formats. The others' text shows a zero date, which their structure hides.
        DataType::DateTime2(_) if product == Product::Oracle => (Form::Timestamp, Some(16)),
        _ => (Form::Narrow, Some(64)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn oracles_types_keep_every_digit_and_the_time_of_day() {
        for (kind, name, size, digits, expected) in [
            (sql::DECIMAL, "number", 10, Some(2), decimal(10, 2)),
            (sql::DECIMAL, "number", 7, Some(-2), DataType::Decimal { precision: 9, scale: 0 }),
            (sql::DECIMAL, "number", 4, Some(5), DataType::Decimal { precision: 5, scale: 5 }),
            (sql::DECIMAL, "number", 38, Some(-2), DataType::Numeric),
            (sql::DECIMAL, "number", 0, Some(0), DataType::Numeric),
            (sql::DECIMAL, "number", 38, Some(-127), DataType::Numeric),
            (sql::DECIMAL, "number", 38, None, DataType::Numeric),
            (sql::DOUBLE, "number", 15, None, DataType::Numeric),
            (sql::FLOAT, "float", 126, None, DataType::Numeric),
            (sql::DOUBLE, "binary_double", 15, None, DataType::Float),
            (sql::DATE, "date", 10, None, DataType::DateTime2(0)),
            (sql::TIMESTAMP, "timestamp(9)", 29, Some(9), DataType::DateTime2(7)),
            (sql::TIMESTAMP, "timestamp(6) with time zone", 26, Some(6), DataType::DateTimeOffset(7)),
        ] {
            let described = Described { kind, type_name: name.into(), size, digits, unsigned: false };
            assert_eq!(described.data_type(Product::Oracle), expected, "{name}({size}, {digits:?})");
        }
    }
}
