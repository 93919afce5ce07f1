//! A database's values as a script has them, and a script's as a database takes them.

use rust_decimal::Decimal;

use crate::script::{Outcome, Stop, Value, Width};
use crate::types::time::DAY;
use crate::types::{DataType, Value as Data};

/// The .NET type in which SQL Server's clients give a column. bimlc has no `DateTimeOffset`, so that is text.
pub fn net_type(data_type: DataType) -> &'static str {
    use DataType as T;
    match data_type {
        T::Bit => "Boolean",
        T::TinyInt => "Byte",
        T::SmallInt => "Int16",
        T::Int => "Int32",
        T::BigInt => "Int64",
        T::Decimal { .. } | T::Money | T::SmallMoney | T::Numeric => "Decimal",
        T::Real => "Single",
        T::Float => "Double",
        T::Text { .. } | T::Xml | T::DateTimeOffset(_) => "String",
        T::Binary { .. } | T::RowVersion => "Byte[]",
        T::Date | T::DateTime | T::SmallDateTime | T::DateTime2(_) => "DateTime",
        T::Time(_) => "TimeSpan",
        T::Uuid => "Guid",
    }
}

pub fn script_value(value: &Data, data_type: DataType) -> Outcome<Value> {
    Ok(match (value, net_type(data_type)) {
        (Data::Null, _) => Value::DbNull,
        (_, "Decimal") => {
            Value::Decimal(Decimal::from_str_exact(&value.to_string()).map_err(|_| {
                Stop::exception("OverflowException", format!("{value} has more digits than a .NET decimal holds"))
            })?)
        }
        (&Data::Bit(bit), _) => Value::Bool(bit),
        (&Data::Int(int), "Byte") => Value::Integer(Width::Byte, int.into()),
        (&Data::Int(int), "Int16") => Value::Integer(Width::Int16, int.into()),
        (&Data::Int(int), "Int32") => Value::Int(int as i32),
        (&Data::Int(int), _) => Value::Long(int),
        (&Data::Real(real), _) => Value::Single(real),
        (&Data::Float(float), _) => Value::Double(float),
        (Data::Binary(bytes), _) => Value::array(bytes.iter().map(|&byte| Value::Integer(Width::Byte, byte.into())).collect()),
        (&Data::Date(days), _) => Value::date(days * DAY),
        (&Data::Time(ticks), _) => Value::TimeSpan(ticks),
        (&Data::DateTime(ticks), _) => Value::date(ticks),
        (&Data::Uuid(bits), _) => Value::Guid(bits),
        (Data::Text(_) | Data::Decimal(..) | Data::DateTimeOffset(..), _) => value.to_string().into(),
    })
}

pub fn data_value(value: &Value) -> Outcome<Data<'static>> {
    Ok(match *value {
        Value::Null | Value::DbNull => Data::Null,
        Value::Bool(bit) => Data::Bit(bit),
        Value::Char(character) => Data::Text(character.to_string().into()),
        Value::Int(int) => Data::Int(int.into()),
        Value::Long(int) | Value::Enum(_, int) => Data::Int(int),
        Value::Integer(_, int) => int.try_into().map_or(Data::Decimal(int, 0), Data::Int),
        Value::Single(real) => Data::Real(real),
        Value::Double(float) => Data::Float(float),
        Value::Decimal(number) => Data::Decimal(number.mantissa(), number.scale() as u8),
        Value::Text(ref text) => Data::Text(text.to_string().into()),
        Value::DateTime(ticks, _) => Data::DateTime(ticks),
        Value::TimeSpan(ticks @ 0..DAY) => Data::Time(ticks),
        Value::Guid(bits) => Data::Uuid(bits),
        _ => return Err(Stop::unsupported("a value of this type outside a script")),
    })
}

/// The reverse of `net_type`. Any other type counts as text.
pub fn data_type(net_name: &str) -> DataType {
    use DataType as T;
    let types =
        [T::Bit, T::TinyInt, T::SmallInt, T::Int, T::BigInt, T::Numeric, T::Real, T::Float, T::DateTime2(7), T::Time(7), T::Uuid];
    types.into_iter().find(|&known| net_type(known) == net_name).unwrap_or(T::TEXT)
}
