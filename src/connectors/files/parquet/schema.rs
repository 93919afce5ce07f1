//! A Parquet file's columns: their types here, and the Arrow types in which to read them.

use std::sync::Arc;

use arrow_schema::{DataType as Arrow, FieldRef, TimeUnit};
use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::schema::types::Type;

use crate::types::DataType;

pub(super) fn is_int96(column: &Type) -> bool {
    column.is_primitive() && column.get_physical_type() == Physical::INT96
}

fn holds_int96(column: &Type) -> bool {
    is_int96(column) || (column.is_group() && column.get_fields().iter().any(|inner| holds_int96(inner)))
}

/// The field as it is to be read, with INT96 in the given unit.
pub(super) fn read_as(field: &FieldRef, column: &Type, int96: TimeUnit) -> FieldRef {
    let read_as = match field.data_type() {
        Arrow::Timestamp(_, zone) if is_int96(column) => Arrow::Timestamp(int96, zone.clone()),
        Arrow::Binary if column.get_basic_info().converted_type() == ConvertedType::ENUM => Arrow::LargeUtf8,
        other => plain(other),
    };
    Arc::new(field.as_ref().clone().with_data_type(read_as))
}

/// One Arrow type for all the ways in which a writer may ask for the same values.
fn plain(arrow: &Arrow) -> Arrow {
    let inner = |field: &FieldRef| Arc::new(field.as_ref().clone().with_data_type(plain(field.data_type())));
    match arrow {
        Arrow::Dictionary(_, values) => plain(values),
        Arrow::Utf8 | Arrow::Utf8View => Arrow::LargeUtf8,
        Arrow::Binary | Arrow::BinaryView => Arrow::LargeBinary,
        Arrow::Decimal32(precision, scale) | Arrow::Decimal64(precision, scale) => Arrow::Decimal128(*precision, *scale),
        Arrow::List(item)
        | Arrow::LargeList(item)
        | Arrow::FixedSizeList(item, _)
        | Arrow::ListView(item)
        | Arrow::LargeListView(item) => Arrow::List(inner(item)),
        Arrow::Struct(fields) => Arrow::Struct(fields.iter().map(inner).collect()),
        Arrow::Map(entries, sorted) => Arrow::Map(inner(entries), *sorted),
        other => other.clone(),
    }
}

/// The type that holds a column's values, or the name of what cannot be read.
pub(super) fn column_type(arrow: &Arrow, column: &Type) -> Result<DataType, String> {
    match arrow {
        Arrow::FixedSizeBinary(16) if column.get_basic_info().logical_type_ref() == Some(&LogicalType::Uuid) => {
            Ok(DataType::Uuid)
        }
        Arrow::Timestamp(_, zone) if is_int96(column) => data_type(&Arrow::Timestamp(TimeUnit::Nanosecond, zone.clone())),
        _ if holds_int96(column) => Err("a nested INT96".into()),
        _ => data_type(arrow),
    }
}

/// `arrow` is one that `read_as` gives.
pub(super) fn data_type(arrow: &Arrow) -> Result<DataType, String> {
    Ok(match *arrow {
        Arrow::Null | Arrow::LargeUtf8 => DataType::TEXT,
        Arrow::Boolean => DataType::Bit,
        Arrow::UInt8 => DataType::TinyInt,
        Arrow::Int8 | Arrow::Int16 => DataType::SmallInt,
        Arrow::UInt16 | Arrow::Int32 => DataType::Int,
        Arrow::UInt32 | Arrow::Int64 => DataType::BigInt,
        Arrow::UInt64 => DataType::Decimal { precision: 20, scale: 0 },
        Arrow::Float16 | Arrow::Float32 => DataType::Real,
        Arrow::Float64 => DataType::Float,
        Arrow::Decimal128(precision, scale @ 0..) => DataType::Decimal { precision, scale: scale as u8 },
        Arrow::Decimal256(precision @ ..=38, scale @ 0..) => DataType::Decimal { precision, scale: scale as u8 },
        Arrow::Decimal256(..) => DataType::Numeric,
        Arrow::Date32 | Arrow::Date64 => DataType::Date,
        Arrow::Time32(unit) | Arrow::Time64(unit) => DataType::Time(digits(unit).min(7)),
        Arrow::Timestamp(unit, None) => DataType::DateTime2(digits(unit).min(7)),
        Arrow::Timestamp(unit, Some(_)) => DataType::DateTimeOffset(digits(unit).min(7)),
        Arrow::Duration(unit) => DataType::Decimal { precision: 19, scale: digits(unit) },
        Arrow::LargeBinary => DataType::BINARY,
        Arrow::FixedSizeBinary(length @ 1..=8000) => DataType::Binary { fixed: true, length: Some(length as u32) },
        Arrow::FixedSizeBinary(_) => DataType::BINARY,
        Arrow::List(ref inner) | Arrow::Map(ref inner, _) => data_type(inner.data_type()).map(|_| DataType::TEXT)?,
        Arrow::Struct(ref fields) => {
            fields.iter().try_for_each(|field| data_type(field.data_type()).map(drop)).map(|()| DataType::TEXT)?
        }
        Arrow::Interval(_) => return Err("an INTERVAL".into()),
        _ => return Err(arrow.to_string()),
    })
}

/// A unit's fraction digits of a second.
pub(super) fn digits(unit: TimeUnit) -> u8 {
    match unit {
        TimeUnit::Second => 0,
        TimeUnit::Millisecond => 3,
        TimeUnit::Microsecond => 6,
        TimeUnit::Nanosecond => 9,
    }
}
