//! The exact types of a query's columns, and the query that reads them without loss.

use tiberius::{ColumnData, ColumnType};

use super::statement::Statement;
use super::wire::{Transaction, Wire};
use super::{catalog, tsql};
use crate::diagnostic::{ErrorKind, Result};
use crate::plan::Engine;
use crate::sql::scan::{self, Kind, Token};
use crate::types::{DataType, Field, TableName};

pub struct Described {
    pub field: Field,
    pub is_utf8: bool,
    /// What to select in its place, with `$` for the column, if tiberius would not read it exactly.
    conversion: Option<String>,
}

/// `None` if the server cannot tell without running it, as when it creates a temporary table.
pub fn describe(wire: &mut Wire, statement: &Statement) -> Result<Option<Vec<Described>>> {
    let texts = [("", (*statement.sql).into()), ("", statement.declarations.join(", ").into())];
    let call = Statement::bind("EXEC sp_describe_first_result_set @tsql = ?, @params = ?", &texts)?;
    let in_transaction = wire.transaction == Transaction::Open;
    if in_transaction {
        wire.batch("SET XACT_ABORT OFF")?;
    }
    let answer = wire.ask(&call);
    if in_transaction && wire.is_usable() {
        wire.transaction = Transaction::Open;
        if wire.number(&Statement::plain("SET XACT_ABORT ON; SELECT XACT_STATE()"))? != Some(1) {
            wire.fail_transaction();
        }
    }
    match answer {
        Ok(rows) => Ok(Some(rows.iter().map(|row| column(row)).collect::<Vec<_>>()).filter(|columns| !columns.is_empty())),
        Err(error) if error.kind == ErrorKind::Failed && wire.is_usable() && wire.transaction != Transaction::Failed => Ok(None),
        Err(error) => Err(error),
    }
}

/// From a row of `sp_describe_first_result_set`.
fn column(row: &[Option<String>]) -> Described {
    let [name, spelt, bytes, precision, scale, collation] =
        [2, 5, 6, 7, 8, 9].map(|at| row.get(at).and_then(Option::as_deref).unwrap_or(""));
    let native = &catalog::native_type(spelt.split('(').next().unwrap_or(""), bytes, precision, scale);
    let collation = collation.to_ascii_uppercase();
    let mut data_type = tsql().parse_type(native);
    let is_narrow = native == "text" || matches!(data_type, DataType::Text { unicode: false, .. });
    let is_utf8 = is_narrow && collation.contains("UTF8");
    let cast = |to: DataType| Some(format!("CAST($ AS {})", tsql().type_name(to)));
    let conversion = match data_type {
        DataType::Money => cast(DataType::Decimal { precision: 19, scale: 4 }),
        DataType::Text { length, .. } if is_utf8 => {
            data_type = DataType::text(length);
            cast(data_type)
        }
        DataType::Text { length, .. } if is_narrow && (collation.contains("CP437") || collation.contains("CP850")) => {
            cast(DataType::text(length))
        }
        // A CAST to text would drop a float's digits and a date's seconds, so each value keeps its own type.
        _ if native == "sql_variant" => Some(
            "CASE WHEN CAST(SQL_VARIANT_PROPERTY($, 'BaseType') AS nvarchar(128)) IN ('money', 'smallmoney') \
             THEN CAST(CAST($ AS decimal(19,4)) AS sql_variant) ELSE $ END"
                .into(),
        ),
        DataType::TEXT if native.parse::<DataType>().is_err() => cast(DataType::TEXT),
        _ => None,
    };
    Described { field: Field::new(name, data_type), is_utf8, conversion }
}

/// The query inside one that converts its columns, if any needs that and its rows can keep their order.
pub fn converting(sql: &str, columns: &[Described]) -> Option<String> {
    columns.iter().find(|column| column.conversion.is_some())?;
    let sql = scan::trim_end(sql, Engine::SqlServer);
    let outer: Vec<Token> = scan::top_level(sql, Engine::SqlServer).collect();
    let (inner, order) = match outer.iter().position(|token| token.is("order")) {
        None => (sql, String::new()),
        Some(at) => {
            let keys: Vec<Token> = scan::code(&sql[outer[at].start..], Engine::SqlServer).skip(2).collect();
            let keys = keys.split(|token| token.is("offset")).next()?.split(|token| token.is(","));
            let keys: Vec<String> = keys.map(|key| sort_key(key, columns)).collect::<Option<_>>()?;
            let limits_rows = outer.iter().any(|token| token.is("top") || token.is("offset"));
            (if limits_rows { sql } else { &sql[..outer[at].start] }, format!(" ORDER BY {}", keys.join(", ")))
        }
    };
    // T-SQL needs no semicolon between statements.
    let count = |words: &[&str]| outer.iter().filter(|token| words.iter().any(|word| token.is(word))).count();
    let is_one =
        count(&["select"]) <= 1 + count(&["union", "except", "intersect"]) && count(&["drop", "set", "print", "if"]) == 0;
    if !is_one || !scan::is_subquery(inner, Engine::SqlServer) {
        return None;
    }
    let aliases: Vec<String> = (0..columns.len()).map(|at| format!("c{at}")).collect();
    let select = |(column, alias): (&Described, &String)| column.conversion.as_deref().unwrap_or("$").replace('$', alias);
    let selected: Vec<String> = columns.iter().zip(&aliases).map(select).collect();
    Some(format!("SELECT {} FROM ({inner}\n) AS q ({}){order}", selected.join(", "), aliases.join(", ")))
}

/// An ORDER BY item for the outer query, if it is the name or number of a selected column.
fn sort_key(key: &[Token], columns: &[Described]) -> Option<String> {
    let (name, direction) = match key {
        [name] => (name, "ASC"),
        [name, direction] if direction.is("asc") || direction.is("desc") => (name, direction.text),
        _ => return None,
    };
    let position = match (name.kind, name.text.parse::<usize>()) {
        (_, Ok(number)) => number.checked_sub(1).filter(|&position| position < columns.len())?,
        (Kind::Word | Kind::QuotedName, _) => {
            let name = TableName::parse(name.text).name;
            let mut named = (0..columns.len()).filter(|&at| columns[at].field.name.eq_ignore_ascii_case(&name));
            named.next().filter(|_| named.next().is_none())?
        }
        _ => return None,
    };
    Some(format!("q.c{position} {direction}"))
}

/// The widest type of a result column's kind, as tiberius hides lengths and scales. A value shows its column's scale.
pub fn widest(kind: ColumnType, sample: Option<&ColumnData>) -> DataType {
    use ColumnType as C;
    match (kind, sample) {
        (C::Bit | C::Bitn, _) => DataType::Bit,
        (C::Int1, _) => DataType::TinyInt,
        (C::Int2, _) => DataType::SmallInt,
        (C::Int4 | C::Null, _) => DataType::Int,
        (C::Int8 | C::Intn, _) => DataType::BigInt,
        (C::Float4, _) => DataType::Real,
        (C::Float8 | C::Floatn, _) => DataType::Float,
        (C::Money, _) => DataType::Money,
        (C::Money4, _) => DataType::SmallMoney,
        (C::Decimaln | C::Numericn, Some(ColumnData::Numeric(Some(number)))) => {
            DataType::Decimal { precision: 38, scale: number.scale() }
        }
        (C::Decimaln | C::Numericn, _) => DataType::Numeric,
        (C::Datetime4, _) => DataType::SmallDateTime,
        (C::Datetime | C::Datetimen, _) => DataType::DateTime,
        (C::Daten, _) => DataType::Date,
        (C::Timen, Some(ColumnData::Time(Some(time)))) => DataType::Time(time.scale()),
        (C::Timen, _) => DataType::Time(7),
        (C::Datetime2, Some(ColumnData::DateTime2(Some(at)))) => DataType::DateTime2(at.time().scale()),
        (C::Datetime2, _) => DataType::DateTime2(7),
        (C::DatetimeOffsetn, Some(ColumnData::DateTimeOffset(Some(at)))) => {
            DataType::DateTimeOffset(at.datetime2().time().scale())
        }
        (C::DatetimeOffsetn, _) => DataType::DateTimeOffset(7),
        (C::Guid, _) => DataType::Uuid,
        (C::BigVarBin | C::BigBinary | C::Image, _) => DataType::BINARY,
        (C::Xml, _) => DataType::Xml,
        (C::BigVarChar | C::BigChar | C::NVarchar | C::NChar | C::Text | C::NText | C::Udt | C::SSVariant, _) => DataType::TEXT,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn converted(sql: &str, native: &str, collation: &str) -> Option<String> {
        let described = |name: &str, native: &str| {
            let bytes = native.trim_matches(|c: char| !c.is_ascii_digit());
            column(&["", "", name, "", "", native, bytes, "", "", collation].map(|text| Some(text.to_string())))
        };
        converting(sql, &[described("id", "int"), described("v", native)])
    }

    #[test]
    fn only_types_that_tiberius_misreads_are_converted() {
        for (native, collation, to) in [
            ("money", "", "decimal(19,4)"),
            ("varchar(20)", "Latin1_General_100_CI_AS_SC_UTF8", "nvarchar(20)"),
            ("varchar(8000)", "SQL_Latin1_General_CP850_BIN2", "nvarchar(max)"),
            ("hierarchyid", "", "nvarchar(max)"),
            ("geography", "", "nvarchar(max)"),
        ] {
            let expected = format!("SELECT c0, CAST(c1 AS {to}) FROM (SELECT * FROM t\n) AS q (c0, c1)");
            assert_eq!(converted("SELECT * FROM t;", native, collation), Some(expected));
        }
        assert_eq!(converted("SELECT * FROM t", "varchar(20)", "Latin1_General_CI_AS"), None);
    }

    #[test]
    fn the_order_moves_outside_or_the_query_stays_as_it_is() {
        let money = |sql| converted(sql, "money", "");
        assert!(
            money("SELECT * FROM t ORDER BY [ID] DESC, 2").unwrap().ends_with("t \n) AS q (c0, c1) ORDER BY q.c0 DESC, q.c1 ASC")
        );
        assert!(money("SELECT TOP 3 * FROM t ORDER BY v").unwrap().ends_with("ORDER BY v\n) AS q (c0, c1) ORDER BY q.c1 ASC"));
        assert_eq!(money("SELECT TOP 3 id, v FROM t ORDER BY other"), None);
        assert_eq!(money("SELECT id, v FROM t ORDER BY id % 2"), None);
        assert_eq!(money("SELECT @a = 1 SELECT id, v FROM t"), None);
    }
}
