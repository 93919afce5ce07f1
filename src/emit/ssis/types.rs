//! bimlc's column types, as those of an SSIS data flow.

use crate::types::DataType;

/// The code page of text that is not Unicode, where nothing names another.
pub const CODE_PAGE: u16 = 1252;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ColumnType {
    /// As in a pipeline's `dataType`.
    pub name: &'static str,
    /// As in a connection manager's `DataType`.
    pub code: u16,
    pub length: Option<u32>,
    pub precision: Option<u8>,
    pub scale: Option<u8>,
    pub code_page: Option<u16>,
}

impl ColumnType {
    pub fn of(data_type: DataType) -> Self {
        use DataType as T;
        let plain = |name, code| Self { name, code, ..Self::default() };
        let sized = |name, code, length| Self { length: Some(length), ..plain(name, code) };
        let scaled = |name, code, scale| Self { scale: Some(scale), ..plain(name, code) };
        match data_type {
            T::Bit => plain("bool", 11),
            T::TinyInt => plain("ui1", 17),
            T::SmallInt => plain("i2", 2),
            T::Int => plain("i4", 3),
            T::BigInt => plain("i8", 20),
            T::Decimal { precision, scale } => Self { precision: Some(precision), ..scaled("numeric", 131, scale) },
            T::Money | T::SmallMoney => plain("cy", 6),
            T::Real => plain("r4", 4),
            T::Float => plain("r8", 5),
            T::Text { unicode: true, length: Some(length @ ..=4000), .. } => sized("wstr", 130, length),
            T::Text { unicode: false, length: Some(length @ ..=8000), .. } => {
                Self { code_page: Some(CODE_PAGE), ..sized("str", 129, length) }
            }
            T::Text { unicode: false, .. } => Self { code_page: Some(CODE_PAGE), ..plain("text", 302) },
            T::Text { .. } | T::Xml => plain("nText", 303),
            // No number of SSIS holds every digit.
            T::Numeric => sized("wstr", 130, 4000),
            T::Binary { length: Some(length @ ..=8000), .. } => sized("bytes", 128, length),
            T::Binary { .. } => plain("image", 301),
            T::RowVersion => sized("bytes", 128, 8),
            T::Date => plain("dbDate", 133),
            T::Time(digits) => scaled("dbTime2", 145, digits),
            T::DateTime | T::SmallDateTime => plain("dbTimeStamp", 135),
            T::DateTime2(digits) => scaled("dbTimeStamp2", 304, digits),
            T::DateTimeOffset(digits) => scaled("dbTimeStampOffset", 146, digits),
            T::Uuid => plain("guid", 72),
        }
    }
}
