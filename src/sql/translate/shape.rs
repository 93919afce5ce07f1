//! What the translator asks a database about a table before it writes a statement.

use std::collections::HashMap;

use super::Name;
use crate::plan::Engine;
use crate::sql::dialect;
use crate::types::DataType;

/// A table that does not exist is absent, and the database will say so.
pub type Shapes = HashMap<Name, Shape>;

#[derive(Clone)]
pub struct Shape(pub(super) Vec<Column>);

#[derive(Clone, Default)]
pub(super) struct Column {
    pub name: String,
    pub data_type: Option<DataType>,
    pub is_identity: bool,
    pub is_computed: bool,
    pub default: Option<String>,
}

impl Column {
    pub fn new(name: &str, data_type: Option<DataType>) -> Self {
        Self { name: name.into(), data_type, ..Self::default() }
    }
}

impl Shape {
    /// Unlike `Session::describe`, this finds temporary tables, and tells a view's untyped column from text.
    pub fn query(table: &Name, engine: Engine) -> String {
        if engine == Engine::Sqlite {
            let (name, database) = table.in_sqlite();
            return format!(
                "SELECT name, type, pk AND EXISTS (SELECT 1 FROM {database}.sqlite_master WHERE name = {name} COLLATE NOCASE \
                 AND sql LIKE '%AUTOINCREMENT%'), hidden > 0, dflt_value FROM pragma_table_xinfo({name}, '{database}')"
            );
        }
        format!(
            "SELECT attname, format_type(atttypid, atttypmod), (attidentity <> '')::int, (attgenerated <> '')::int, \
             pg_get_expr(adbin, adrelid) FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum) \
             WHERE attrelid = to_regclass({}) AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
            dialect(engine).literal(&table.quoted(engine).into())
        )
    }

    /// From the rows that `query` gives.
    pub fn of(rows: Vec<Vec<Option<String>>>, engine: Engine) -> Option<Self> {
        let column = |row: Vec<Option<String>>| {
            let [name, native, identity, computed, default] = row.try_into().ok()?;
            let (is_identity, is_computed) = (identity? == "1", computed? == "1");
            Some(Column { name: name?, data_type: declared_type(&native?, engine), is_identity, is_computed, default })
        };
        rows.into_iter().map(column).collect::<Option<Vec<_>>>().filter(|columns| !columns.is_empty()).map(Self)
    }
}

fn declared_type(native: &str, engine: Engine) -> Option<DataType> {
    let native = native.to_ascii_lowercase();
    match (native.as_str(), dialect(engine).parse_type(&native)) {
        ("datetime" | "timestamp(3) without time zone", _) => Some(DataType::DateTime),
        // The dialects read whatever they do not know as text.
        (_, DataType::TEXT) if !["text", "char", "clob"].iter().any(|word| native.contains(word)) => None,
        (_, data_type) => Some(data_type),
    }
}
