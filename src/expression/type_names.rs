//! SSIS's `DT_` types, as our own.

use encoding_rs::Encoding;

use super::Problem;
use crate::diagnostic::nearest;
use crate::types::DataType;

/// What a cast asks for.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub data_type: DataType,
    pub limit: Option<Limit>,
}

/// How an SSIS type is narrower than the type that carries it.
#[derive(Clone, Copy, Debug)]
pub enum Limit {
    Range(&'static str, i64, u64),
    CodePage(u16, &'static Encoding),
}

/// Each name, and an example of its arguments.
const NAMES: [(&str, &str); 29] = [
    ("DT_BOOL", ""),
    ("DT_I1", ""),
    ("DT_I2", ""),
    ("DT_I4", ""),
    ("DT_I8", ""),
    ("DT_UI1", ""),
    ("DT_UI2", ""),
    ("DT_UI4", ""),
    ("DT_UI8", ""),
    ("DT_R4", ""),
    ("DT_R8", ""),
    ("DT_CY", ""),
    ("DT_DECIMAL", ",2"),
    ("DT_NUMERIC", ",18,2"),
    ("DT_STR", ",50,1252"),
    ("DT_WSTR", ",50"),
    ("DT_TEXT", ",1252"),
    ("DT_NTEXT", ""),
    ("DT_BYTES", ",16"),
    ("DT_IMAGE", ""),
    ("DT_GUID", ""),
    ("DT_DATE", ""),
    ("DT_DBDATE", ""),
    ("DT_DBTIME", ""),
    ("DT_DBTIME2", ",7"),
    ("DT_DBTIMESTAMP", ""),
    ("DT_DBTIMESTAMP2", ",7"),
    ("DT_DBTIMESTAMPOFFSET", ",7"),
    ("DT_FILETIME", ""),
];

impl Target {
    pub fn plain(data_type: DataType) -> Self {
        Self { data_type, limit: None }
    }

    pub fn is_name(word: &str) -> bool {
        NAMES.iter().any(|(name, _)| name.eq_ignore_ascii_case(word))
    }

    pub fn unknown(word: &str, offset: usize) -> Problem {
        let hint = nearest(word, NAMES.map(|(name, _)| name)).map(|near| format!("; did you mean `{near}`?"));
        Problem::new(offset, format!("there is no type `{word}`{}", hint.unwrap_or_default()))
    }

    pub fn named(word: &str, arguments: &[i64], offset: usize) -> Result<Self, Problem> {
        use DataType as T;
        let found = NAMES.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        let (name, example) = found.ok_or_else(|| Self::unknown(word, offset))?;
        let within = |number: i64, what: &str, least: i64, most: i64| match (least..=most).contains(&number) {
            true => Ok(number as u32),
            false => Err(Problem::new(offset, format!("the {what} of {name} is from {least} to {most}, not {number}"))),
        };
        let length = |length| within(length, "length", 1, 10_485_760).map(Some);
        let scale = |scale, most| within(scale, "scale", 0, most).map(|scale| scale as u8);
        let ranged = |data_type, least, most| Ok(Self { data_type, limit: Some(Limit::Range(name, least, most)) });
        let narrow = |length, page| {
            let page = within(page, "code page", 1, 65_535)? as u16;
            let limit = codepage::to_encoding(page).map(|encoding| Limit::CodePage(page, encoding));
            Ok(Self { data_type: T::Text { unicode: false, fixed: false, length }, limit })
        };
        Ok(Self::plain(match (name, arguments) {
            ("DT_I1", []) => return ranged(T::SmallInt, -128, 127),
            ("DT_UI2", []) => return ranged(T::Int, 0, u16::MAX.into()),
            ("DT_UI4", []) => return ranged(T::BigInt, 0, u32::MAX.into()),
            ("DT_UI8", []) => return ranged(T::Decimal { precision: 20, scale: 0 }, 0, u64::MAX),
            ("DT_STR", &[size, page]) => return narrow(length(size)?, page),
            ("DT_TEXT", &[page]) => return narrow(None, page),
            ("DT_BOOL", []) => T::Bit,
            ("DT_UI1", []) => T::TinyInt,
            ("DT_I2", []) => T::SmallInt,
            ("DT_I4", []) => T::Int,
            ("DT_I8", []) => T::BigInt,
            ("DT_R4", []) => T::Real,
            ("DT_R8", []) => T::Float,
            ("DT_CY", []) => T::Money,
            ("DT_DECIMAL", &[digits]) => T::Decimal { precision: 29, scale: scale(digits, 28)? },
            ("DT_NUMERIC", &[precision, digits]) => {
                T::Decimal { precision: within(precision, "precision", 1, 38)? as u8, scale: scale(digits, precision)? }
            }
            ("DT_WSTR", &[size]) => T::text(length(size)?),
            ("DT_NTEXT", []) => T::TEXT,
            ("DT_BYTES", &[size]) => T::Binary { fixed: false, length: length(size)? },
            ("DT_IMAGE", []) => T::BINARY,
            ("DT_GUID", []) => T::Uuid,
            ("DT_DATE" | "DT_DBTIMESTAMP" | "DT_FILETIME", []) => T::DateTime,
            ("DT_DBDATE", []) => T::Date,
            ("DT_DBTIME", []) => T::Time(0),
            ("DT_DBTIME2", &[digits]) => T::Time(scale(digits, 7)?),
            ("DT_DBTIMESTAMP2", &[digits]) => T::DateTime2(scale(digits, 7)?),
            ("DT_DBTIMESTAMPOFFSET", &[digits]) => T::DateTimeOffset(scale(digits, 7)?),
            _ => return Err(Problem::new(offset, format!("{name} is written as in `({name}{example})`"))),
        }))
    }
}
