//! The types that are built into the languages.

use rust_decimal::Decimal;

use super::names::last_name;
use crate::script::tree::Type;
use crate::script::{Value, Width};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basic {
    Object,
    String,
    Boolean,
    Char,
    Int32,
    Int64,
    Integer(Width),
    Single,
    Double,
    Decimal,
    DateTime,
    TimeSpan,
    Guid,
}

/// The commonest come first.
const NAMES: [(&str, Basic); 19] = [
    ("String", Basic::String),
    ("Int32", Basic::Int32),
    ("Boolean", Basic::Boolean),
    ("Object", Basic::Object),
    ("Int64", Basic::Int64),
    ("Double", Basic::Double),
    ("Decimal", Basic::Decimal),
    ("Char", Basic::Char),
    ("DateTime", Basic::DateTime),
    ("TimeSpan", Basic::TimeSpan),
    ("Guid", Basic::Guid),
    ("Single", Basic::Single),
    ("Byte", Basic::Integer(Width::Byte)),
    ("SByte", Basic::Integer(Width::SByte)),
    ("Int16", Basic::Integer(Width::Int16)),
    ("UInt16", Basic::Integer(Width::UInt16)),
    ("UInt32", Basic::Integer(Width::UInt32)),
    ("UInt64", Basic::Integer(Width::UInt64)),
    ("dynamic", Basic::Object),
];

impl Basic {
    pub fn named(name: &str) -> Option<Self> {
        NAMES.iter().find(|(known, _)| known.len() == name.len() && known.eq_ignore_ascii_case(name)).map(|(_, basic)| *basic)
    }

    pub fn of_type(kind: &Type) -> Option<Self> {
        if kind.ranks.is_empty() { Self::named(last_name(&kind.name)) } else { None }
    }

    pub fn name(self) -> &'static str {
        NAMES.iter().find(|(_, basic)| *basic == self).map_or("Object", |(name, _)| name)
    }

    pub fn of(value: &Value) -> Option<Self> {
        Some(match value {
            Value::Text(_) => Self::String,
            Value::Bool(_) => Self::Boolean,
            Value::Char(_) => Self::Char,
            Value::Int(_) => Self::Int32,
            Value::Long(_) => Self::Int64,
            Value::Integer(width, _) => Self::Integer(*width),
            Value::Single(_) => Self::Single,
            Value::Double(_) => Self::Double,
            Value::Decimal(_) => Self::Decimal,
            Value::DateTime(..) => Self::DateTime,
            Value::TimeSpan(_) => Self::TimeSpan,
            Value::Guid(_) => Self::Guid,
            _ => return None,
        })
    }

    pub fn default_value(self) -> Value {
        match self {
            Self::Object | Self::String => Value::Null,
            Self::Boolean => Value::Bool(false),
            Self::Char => Value::Char('\0'),
            Self::Int32 => Value::Int(0),
            Self::Int64 => Value::Long(0),
            Self::Integer(width) => Value::Integer(width, 0),
            Self::Single => Value::Single(0.0),
            Self::Double => Value::Double(0.0),
            Self::Decimal => Value::Decimal(Decimal::ZERO),
            Self::DateTime => Value::date(0),
            Self::TimeSpan => Value::TimeSpan(0),
            Self::Guid => Value::Guid(0),
        }
    }

    /// An integer type's bits, and whether it is signed.
    pub fn bits(self) -> Option<(u32, bool)> {
        Some(match self {
            Self::Integer(Width::Byte) => (8, false),
            Self::Integer(Width::SByte) => (8, true),
            Self::Integer(Width::Int16) => (16, true),
            Self::Char | Self::Integer(Width::UInt16) => (16, false),
            Self::Int32 => (32, true),
            Self::Integer(Width::UInt32) => (32, false),
            Self::Int64 => (64, true),
            Self::Integer(Width::UInt64) => (64, false),
            _ => return None,
        })
    }

    /// A number converts by itself to a type of a higher rank.
    pub fn rank(self) -> Option<u32> {
        match self {
            Self::Decimal => Some(10),
            Self::Single => Some(11),
            Self::Double => Some(12),
            _ => self.bits().map(|(bits, is_signed)| (bits.ilog2() - 3) * 2 + u32::from(!is_signed)),
        }
    }

    pub fn widens_to(self, to: Self) -> bool {
        let loses_sign = matches!((self.bits(), to.bits()), (Some((_, true)), Some((_, false))));
        matches!((self.rank(), to.rank()), (Some(from), Some(wider)) if from < wider) && to != Self::Char && !loses_sign
    }
}
