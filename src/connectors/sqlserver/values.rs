//! Our values as tiberius has them, and back.

use tiberius::numeric::Numeric;
use tiberius::time::{Date, DateTime, DateTime2, DateTimeOffset, SmallDateTime, Time};
use tiberius::{ColumnData, Uuid};

use crate::types::time::{DAY, MILLISECOND, MINUTE, resolution};
use crate::types::{DataType, Value};

/// The day number of 1900-01-01, from which `datetime` and `smalldatetime` count.
const DAY_1900: i64 = 693_595;

/// Takes NULL or a value of the type that it was chosen for, and that type's fraction digits.
pub type Encoder = fn(Value, u8) -> ColumnData<'static>;

/// Bulk load takes only a column's exact width and scale.
pub fn encoder(data_type: DataType) -> Encoder {
    use DataType as T;
    macro_rules! encode {
        ($from:pat => $to:ident($cell:expr)) => {
            encode!($from, _ => $to($cell))
        };
        ($from:pat, $digits:pat => $to:ident($cell:expr)) => {
            |value, $digits| match value {
                $from => ColumnData::$to(Some($cell)),
                Value::Null => ColumnData::$to(None),
                _ => unreachable!("a value was not converted to its column's type"),
            }
        };
    }
    match data_type {
        T::Bit => encode!(Value::Bit(bit) => Bit(bit)),
        T::TinyInt => encode!(Value::Int(int) => U8(int as u8)),
        T::SmallInt => encode!(Value::Int(int) => I16(int as i16)),
        T::Int => encode!(Value::Int(int) => I32(int as i32)),
        T::BigInt => encode!(Value::Int(int) => I64(int)),
        T::Decimal { .. } | T::Money | T::SmallMoney => {
            encode!(Value::Decimal(digits, scale) => Numeric(Numeric::new_with_scale(digits, scale)))
        }
        T::Real => encode!(Value::Real(real) => F32(real)),
        T::Float => encode!(Value::Float(float) => F64(float)),
        T::Text { .. } | T::Xml | T::Numeric => encode!(Value::Text(text) => String(text.into_owned().into())),
        T::Binary { .. } | T::RowVersion => encode!(Value::Binary(bytes) => Binary(bytes.into_owned().into())),
        T::Date => encode!(Value::Date(days) => Date(Date::new(days as u32))),
        T::Time(_) => encode!(Value::Time(ticks), digits => Time(time(ticks, digits))),
        T::DateTime => encode!(Value::DateTime(ticks) => DateTime(
            DateTime::new((ticks / DAY - DAY_1900) as i32, ((ticks % DAY / MILLISECOND * 3 + 5) / 10) as u32)
        )),
        T::SmallDateTime => encode!(Value::DateTime(ticks) => SmallDateTime(
            SmallDateTime::new((ticks / DAY - DAY_1900) as u16, (ticks % DAY / MINUTE) as u16)
        )),
        T::DateTime2(_) => encode!(Value::DateTime(ticks), digits => DateTime2(date_time(ticks, digits))),
        T::DateTimeOffset(_) => encode!(Value::DateTimeOffset(ticks, offset), digits => DateTimeOffset(
            DateTimeOffset::new(date_time(ticks, digits), offset)
        )),
        T::Uuid => encode!(Value::Uuid(bits) => Guid(Uuid::from_u128(bits))),
    }
}

/// For a parameter whose own type tiberius would declare wrongly, or differently for each value.
pub fn as_text(value: Value, _: u8) -> ColumnData<'static> {
    ColumnData::String((!value.is_null()).then(|| value.to_string().into()))
}

fn time(ticks: i64, digits: u8) -> Time {
    Time::new((ticks / resolution(digits)) as u64, digits)
}

fn date_time(ticks: i64, digits: u8) -> DateTime2 {
    DateTime2::new(Date::new((ticks / DAY) as u32), time(ticks % DAY, digits))
}

/// `money` comes as a float: see `money`.
#[inline]
pub fn decode<'c>(cell: &'c ColumnData) -> Value<'c> {
    let of_time = |time: Time| time.increments() as i64 * resolution(time.scale());
    let of_date_time = |at: DateTime2| i64::from(at.date().days()) * DAY + of_time(at.time());
    let from_1900 = |days: i64, ticks: i64| Value::DateTime((DAY_1900 + days) * DAY + ticks);
    match cell {
        ColumnData::U8(int) => int.map(|int| Value::Int(int.into())),
        ColumnData::I16(int) => int.map(|int| Value::Int(int.into())),
        ColumnData::I32(int) => int.map(|int| Value::Int(int.into())),
        ColumnData::I64(int) => int.map(Value::Int),
        ColumnData::F32(real) => real.map(Value::Real),
        ColumnData::F64(float) => float.map(Value::Float),
        ColumnData::Bit(bit) => bit.map(Value::Bit),
        ColumnData::String(text) => text.as_deref().map(Value::from),
        ColumnData::Guid(guid) => guid.map(|guid| Value::Uuid(guid.as_u128())),
        ColumnData::Binary(bytes) => bytes.as_deref().map(|bytes| Value::Binary(bytes.into())),
        ColumnData::Numeric(number) => number.map(|number| Value::Decimal(number.value(), number.scale())),
        ColumnData::Xml(xml) => xml.as_deref().map(|xml| Value::Text(AsRef::<str>::as_ref(xml).into())),
        // 300ths of a second, as the milliseconds that SQL Server shows.
        ColumnData::DateTime(at) => {
            at.map(|at| from_1900(at.days().into(), (i64::from(at.seconds_fragments()) * 10 + 1) / 3 * MILLISECOND))
        }
        ColumnData::SmallDateTime(at) => at.map(|at| from_1900(at.days().into(), i64::from(at.seconds_fragments()) * MINUTE)),
        ColumnData::Time(time) => time.map(|time| Value::Time(of_time(time))),
        ColumnData::Date(date) => date.map(|date| Value::Date(date.days().into())),
        ColumnData::DateTime2(at) => at.map(|at| Value::DateTime(of_date_time(at))),
        ColumnData::DateTimeOffset(at) => at.map(|at| Value::DateTimeOffset(of_date_time(at.datetime2()), at.offset())),
    }
    .unwrap_or_default()
}

/// The amount that tiberius turned into this float, if it is small enough for only one to have given it.
pub fn money(float: f64) -> Option<Value<'static>> {
    (float.abs() < 1e11).then(|| Value::Decimal((float * 1e4).round() as i128, 4))
}
