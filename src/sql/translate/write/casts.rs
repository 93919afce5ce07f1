//! Conversions: those written as `CAST` or `CONVERT`, and those that T-SQL makes unasked.

use sqlparser::ast::{self, Expr};

use super::arithmetic::digits_of;
use super::{Typed, Writer};
use crate::sql::translate::{Translated, read, values};
use crate::types::{DataType, DateOrder, Value};

/// T-SQL converts the operand of lower precedence.
fn precedence(data_type: DataType) -> u8 {
    match data_type {
        DataType::Binary { .. } | DataType::RowVersion => 0,
        DataType::Text { .. } | DataType::Xml => 1,
        DataType::Uuid => 2,
        DataType::Bit => 3,
        DataType::TinyInt => 4,
        DataType::SmallInt => 5,
        DataType::Int => 6,
        DataType::BigInt => 7,
        DataType::SmallMoney => 8,
        DataType::Money => 9,
        DataType::Decimal { .. } => 10,
        DataType::Numeric => 11,
        DataType::Real => 12,
        DataType::Float => 13,
        DataType::Time(_) => 14,
        DataType::Date => 15,
        DataType::SmallDateTime => 16,
        DataType::DateTime => 17,
        DataType::DateTime2(digits) => 18 + digits,
        DataType::DateTimeOffset(digits) => 26 + digits,
    }
}

fn is_timestamp(data_type: DataType) -> bool {
    matches!(data_type, DataType::SmallDateTime | DataType::DateTime | DataType::DateTime2(_))
}

fn is_temporal(data_type: DataType) -> bool {
    data_type.is_dated() || matches!(data_type, DataType::Time(_))
}

impl Writer<'_> {
    /// The type that holds all of `values`, if the type of each is known.
    pub(super) fn common_type<'v>(values: impl IntoIterator<Item = &'v Typed, IntoIter: Clone>) -> Option<DataType> {
        let values = values.into_iter().filter(|value| value.data_type.is_some() || value.literal.is_none());
        let types = values.clone().map(|value| value.data_type).collect::<Option<Vec<_>>>()?;
        Some(match types.iter().copied().max_by_key(|&known| precedence(known))? {
            highest if types.iter().all(|&known| known == highest) => highest,
            DataType::Text { .. } => DataType::TEXT,
            DataType::Binary { .. } => DataType::BINARY,
            DataType::Time(_) => DataType::Time(7),
            DataType::Decimal { .. } => {
                let (whole, scale) = values.filter_map(digits_of).fold((0, 0), |most, (p, s)| (most.0.max(p - s), most.1.max(s)));
                DataType::Decimal { precision: (whole + scale).min(38), scale: scale.min(38 - whole) }
            }
            highest => highest,
        })
    }

    /// The alternatives of a `CASE`, a `COALESCE` or a `UNION`.
    pub(super) fn of_one_type(&mut self, values: Vec<Typed>) -> Translated<Vec<Typed>> {
        let to = Self::common_type(&values);
        self.each(values, |writer, value| Ok(Typed::new(writer.coerced(value, to)?.sql, to)))
    }

    /// Whether the target can mix values of the two types as they are.
    pub(super) fn are_alike(&self, a: DataType, b: DataType) -> bool {
        let is_number = |known: DataType| known.is_number() || (self.is_sqlite() && known == DataType::Bit);
        let both = |test: &dyn Fn(DataType) -> bool| test(a) && test(b);
        std::mem::discriminant(&a) == std::mem::discriminant(&b)
            || both(&is_number)
            || both(&DataType::is_text)
            || both(&is_timestamp)
            || (!self.is_sqlite() && both(&DataType::is_dated))
    }

    /// Fit to be mixed with values of `to`.
    pub(super) fn coerced(&mut self, value: Typed, to: Option<DataType>) -> Translated<Typed> {
        match (value.data_type, to) {
            (Some(from), Some(to)) if !self.are_alike(from, to) => {
                self.cast(value, if to.is_text() { DataType::TEXT } else { to })
            }
            (None, Some(to)) if value.literal.is_some() && !to.is_text() => self.cast(value, to),
            _ => Ok(value),
        }
    }

    /// As a column of type `to` takes it. Unlike `CAST`, this never cuts text short.
    pub(super) fn stored(&mut self, value: Typed, to: Option<DataType>) -> Translated<Typed> {
        let Some(to) = to else { return Ok(value) };
        if !to.is_text() {
            // SQLite's arithmetic has 64 bits, so an `int` may have outgrown its type.
            return if value.data_type == Some(to) && self.is_sqlite() && to == DataType::Int && !self.is_kept {
                Ok(Typed::new(format!("bimlc_cast({value}, '{to}')"), to))
            } else {
                self.cast(value, to)
            };
        }
        let text = self.coerced(value, Some(to))?;
        let fits = text.is(|from| from.fits_in(to)) || matches!(to, DataType::Text { length: None, .. });
        Ok(if self.is_sqlite() && !self.is_kept && !fits { Typed::new(format!("bimlc_cast({text}, '{to}')"), to) } else { text })
    }

    pub(super) fn text_value(&mut self, expression: &Expr) -> Translated<Typed> {
        let value = self.value(expression)?;
        self.coerced(value, Some(DataType::TEXT))
    }

    pub(super) fn conversion(&mut self, value: &Expr, to: &ast::DataType, style: &[Expr]) -> Translated<Typed> {
        let value = self.value(value)?;
        let to = read::data_type(&to.to_string(), 30).or_else(|what| self.refuse(what))?;
        let style = match &self.each(style, Self::value)?[..] {
            [] => return self.cast(value, to),
            [Typed { literal: Some(Value::Int(style)), .. }] => *style,
            _ => return self.refuse("a `CONVERT` whose style is not a number"),
        };
        match style {
            _ if to.is_text() && value.data_type.is_none_or(|from| is_temporal(from) || from == DataType::Numeric) => {
                let text = self.styled(&value, style)?;
                self.cast(text, to)
            }
            _ if value.is(|from| from.is_text() == to.is_text() && (to.is_text() || is_temporal(from))) => self.cast(value, to),
            103..=105 if to.is_dated() => {
                let templates =
                    ["bimlc_cast_dmy($0, 'datetime2(7)')", "CAST(to_timestamp($0, 'DD/MM/YYYY HH24:MI:SS.US') AS timestamp)"];
                self.cast(Typed::new(self.fill(templates, &[&value]), DataType::DateTime2(7)), to)
            }
            0 | 20 | 21 | 23 | 101 | 102 | 108 | 110..=112 | 120 | 121 | 126 if is_temporal(to) => self.cast(value, to),
            _ => self.refuse(format_args!("`CONVERT` to {to} with style {style}")),
        }
    }

    pub(super) fn cast(&mut self, value: Typed, to: DataType) -> Translated<Typed> {
        if value.data_type == Some(to) {
            return Ok(value);
        }
        if to.is_text() {
            return self.cast_to_text(value, to);
        }
        let is_binary = |known| matches!(known, DataType::Binary { .. } | DataType::RowVersion);
        if let Some(from) = value.data_type
            && (is_binary(from) != is_binary(to) || (is_temporal(from) && !is_temporal(to)))
        {
            return self.refuse(format_args!("a conversion from {from} to {to}"));
        }
        // Money is rounded to a whole number, and other numbers are cut.
        let value = match value.data_type {
            Some(DataType::Money | DataType::SmallMoney) if to.integer_range().is_some() => {
                self.cast(value, DataType::Decimal { precision: 19, scale: 0 })?
            }
            _ => value,
        };
        // A literal that does not convert fails only if it is reached.
        if let Some(Ok(converted)) = value.literal.as_ref().map(|literal| values::cast(literal, to, DateOrder::Mdy)) {
            return Ok(self.literal(converted, Some(to)));
        }
        Ok(Typed::new(if self.is_sqlite() { self.sqlite_cast(&value, to) } else { self.postgres_cast(&value, to) }, to))
    }

    fn sqlite_cast(&self, value: &Typed, to: DataType) -> String {
        match (value.data_type, to) {
            (Some(DataType::Date), _) if is_timestamp(to) => format!("({value} || ' 00:00:00')"),
            (Some(from), DataType::Date) if from.is_dated() => format!("substr({value}, 1, 10)"),
            (Some(from), _) if self.are_alike(from, to) && (from.fits_in(to) || from == DataType::Bit) => value.sql.clone(),
            (Some(from), DataType::Float) if from.is_number() => format!("CAST({value} AS real)"),
            (Some(from), _) if self.is_kept && from.is_number() && to.integer_range().is_some() => {
                format!("CAST({value} AS integer)")
            }
            (Some(from), _)
                if self.is_kept
                    && from.is_number()
                    && let Some((_, scale)) = to.digits() =>
            {
                format!("round({value}, {scale})")
            }
            (Some(from), DataType::Bit) if from.is_number() => format!("({value} <> 0)"),
            (Some(from), DataType::DateTime) if self.is_kept && is_timestamp(from) => value.sql.clone(),
            // A long decimal is kept as text, which would not do for a whole number.
            (Some(DataType::Decimal { .. }), _) if to.integer_range().is_some() => {
                format!("bimlc_cast(bimlc_round({value}, 0, 1), '{to}')")
            }
            _ => format!("bimlc_cast({value}, '{to}')"),
        }
    }

    fn postgres_cast(&self, value: &Typed, to: DataType) -> String {
        let is_whole = |known: DataType| known.integer_range().is_some();
        let near = match value.data_type {
            Some(from) if to == DataType::Bit && from.is_number() => return format!("({value} <> 0)"),
            Some(DataType::Bit) => format!("CAST({value} AS integer)"),
            Some(from) if from.is_text() && (is_whole(to) || matches!(to, DataType::Bit | DataType::Float | DataType::Real)) => {
                format!("regexp_replace({value}, '^ *$', '0')")
            }
            Some(from) if from.is_text() && to.is_dated() => format!("regexp_replace({value}, '^ *$', '1900-01-01')"),
            Some(from) if is_whole(from) && is_timestamp(to) => format!("DATE '1900-01-01' + CAST({value} AS integer)"),
            Some(from) if is_whole(to) && !is_whole(from) => format!("trunc({value})"),
            None if is_whole(to) => format!("trunc(CAST({value} AS numeric))"),
            _ if to == DataType::SmallDateTime => {
                format!("date_trunc('minute', CAST({value} AS timestamp) + interval '30 seconds')")
            }
            _ => value.sql.clone(),
        };
        let cast = format!("CAST({near} AS {})", self.dialect.type_name(to));
        if to != DataType::TinyInt || self.is_kept {
            return cast;
        }
        // PostgreSQL has no `tinyint`, so a value beyond it is made to overflow.
        format!("CAST(CASE WHEN {cast} BETWEEN 0 AND 255 THEN {cast} ELSE {cast} + 100000 END AS smallint)")
    }

    fn cast_to_text(&mut self, value: Typed, to: DataType) -> Translated<Typed> {
        let templates = match value.data_type {
            Some(from) if from.is_text() => ["$0", "$0"],
            Some(DataType::Bit) => ["CAST($0 AS text)", "CAST(CAST($0 AS integer) AS text)"],
            Some(DataType::Uuid) => ["upper($0)", "upper(CAST($0 AS text))"],
            Some(DataType::Decimal { .. }) => ["bimlc_digits($0, $1)", "CAST(round($0, $1) AS text)"],
            Some(DataType::Money | DataType::SmallMoney) => ["bimlc_digits($0, 2)", "CAST(round($0, 2) AS text)"],
            Some(from) if is_temporal(from) => {
                let style = if matches!(from, DataType::DateTime | DataType::SmallDateTime) { 0 } else { 121 };
                return self.styled(&value, style).and_then(|text| self.cast_to_text(text, to));
            }
            Some(from @ (DataType::Float | DataType::Real | DataType::Binary { .. } | DataType::RowVersion)) => {
                return self.refuse(format_args!("a conversion from {from} to text"));
            }
            _ => ["CAST($0 AS text)"; 2],
        };
        let digits = value.data_type.and_then(DataType::digits);
        let text = self.fill(templates, &[&value, &digits.map_or(0, |(_, scale)| scale)]);
        let sql = match (to, digits) {
            // A number is never cut short: an `int` becomes `*`, and any other fails.
            (DataType::Text { length: Some(length), .. }, Some((precision, _))) if length < u32::from(precision) + 2 => {
                let failure = match value.is(|from| from.fits_in(DataType::Int)) {
                    true => "'*'".into(),
                    false => self.fill(
                        ["bimlc_cast($0, '$1')", "CAST(CAST($0 || ' is too long for $1' AS integer) AS text)"],
                        &[&text, &to],
                    ),
                };
                format!("CASE WHEN length({text}) > {length} THEN {failure} ELSE {text} END")
            }
            (DataType::Text { length: Some(length), .. }, None) => format!("substr({text}, 1, {length})"),
            _ => text,
        };
        Ok(Typed::new(sql, to))
    }
}
