//! The binary forms that we read and write, and which column has which.

use tokio_postgres::types::{Kind, Type};
use tokio_postgres::{Column, SimpleQueryMessage};

use super::link::Link;
use crate::diagnostic::{Error, Result};
use crate::plan::Engine;
use crate::sql::dialect;
use crate::types::DataType;
use crate::types::time::{DAY, MICROSECOND};

/// A binary `COPY` starts with its signature, no flags and no extensions.
pub const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
pub const TRAILER: &[u8] = &[0xff, 0xff];

/// The day number of 2000-01-01, from which the server counts.
pub const EPOCH_DAY: i64 = 730_119;
pub const EPOCH_MICROS: i64 = EPOCH_DAY * DAY / MICROSECOND;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    Bool,
    Int2,
    Int4,
    Int8,
    Float4,
    Float8,
    Numeric,
    Money,
    Text,
    Bytes,
    Date,
    Time,
    Timestamp,
    TimestampTz,
    Uuid,
    /// Any other type, which travels as its standard text.
    Other,
}

/// A column of a result or a table.
#[derive(Clone, Copy)]
pub struct Layout {
    pub wire: Wire,
    pub data_type: DataType,
    /// Where a `numeric` rounds, which may be before the point.
    pub scale: Option<i32>,
}

impl Layout {
    /// The server describes a domain's column by the type under it.
    pub fn of(column: &Column) -> Self {
        let wire = match *column.type_() {
            Type::BOOL => Wire::Bool,
            Type::INT2 => Wire::Int2,
            Type::INT4 => Wire::Int4,
            Type::INT8 => Wire::Int8,
            Type::FLOAT4 => Wire::Float4,
            Type::FLOAT8 => Wire::Float8,
            Type::NUMERIC => Wire::Numeric,
            Type::MONEY => Wire::Money,
            Type::TEXT | Type::VARCHAR | Type::BPCHAR | Type::NAME | Type::JSON => Wire::Text,
            Type::BYTEA => Wire::Bytes,
            Type::DATE => Wire::Date,
            Type::TIME => Wire::Time,
            Type::TIMESTAMP => Wire::Timestamp,
            Type::TIMESTAMPTZ => Wire::TimestampTz,
            Type::UUID => Wire::Uuid,
            _ if matches!(column.type_().kind(), Kind::Enum(_)) => Wire::Text,
            _ => Wire::Other,
        };
        let (name, modifier) = (column.type_().name(), column.type_modifier());
        // Lengths are offset by four. A numeric has its precision above a scale of 11 signed bits.
        let scale = (wire == Wire::Numeric && modifier >= 0).then(|| (((modifier - 4) & 0x7ff) ^ 0x400) - 0x400);
        let native = match (wire, scale) {
            _ if Type::from_oid(column.type_().oid()).is_none() => "text".into(),
            _ if modifier < 0 => name.into(),
            (_, Some(scale)) => format!("{name}({},{scale})", (modifier - 4) >> 16),
            (Wire::Text, _) => format!("{name}({})", modifier - 4),
            _ => format!("{name}({modifier})"),
        };
        Self { wire, data_type: dialect(Engine::Postgres).parse_type(&native), scale }
    }
}

/// How the session's locale counts and writes `money`.
#[derive(Default)]
pub struct Currency {
    pub scale: u8,
    pub decimal_mark: String,
}

impl Currency {
    /// Asks the server, if any of the columns is of that type.
    pub fn of(link: &Link, layouts: &[Layout]) -> Result<Self> {
        if layouts.iter().all(|layout| layout.wire != Wire::Money) {
            return Ok(Self::default());
        }
        let mut found = None;
        link.each_message(r"SELECT scale(1::money::numeric), substring(1.5::money::text FROM '1(\D+)5')", |message| {
            if let SimpleQueryMessage::Row(row) = message {
                let decimal_mark = row.try_get(1)?.unwrap_or(".").into();
                found = row.try_get(0)?.and_then(|scale| scale.parse().ok()).map(|scale| Self { scale, decimal_mark });
            }
            Ok(())
        })?;
        found.ok_or_else(|| Error::failed("the server did not say how many decimals `money` has"))
    }
}
