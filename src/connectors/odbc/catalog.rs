//! Tables, columns and primary keys, through the driver's catalog functions.

use super::handles::Listing;
use super::product::{Product, Source};
use super::read::text_rows;
use super::types::Described;
use crate::connectors::TextRows;
use crate::diagnostic::Result;
use crate::types::{Column, Index, Table, TableName};

type Row = Vec<Option<String>>;

/// The positions in a row of `SQLTables`, `SQLColumns` or `SQLPrimaryKeys`.
const CATALOG: usize = 0;
const SCHEMA: usize = 1;
const TABLE: usize = 2;
const TABLE_KIND: usize = 3;
const COLUMN: usize = 3;
const KEY_POSITION: usize = 4;
const KIND: usize = 4;
const TYPE_NAME: usize = 5;
const SIZE: usize = 6;
const DIGITS: usize = 8;
const NULLABLE: usize = 10;

fn text(row: &Row, position: usize) -> &str {
    row.get(position).and_then(Option::as_deref).unwrap_or("")
}

fn number(row: &Row, position: usize) -> Option<i64> {
    text(row, position).trim().parse().ok()
}

/// What MySQL calls a schema is a catalog to ODBC.
fn rows(source: &Source, schema: Option<&str>, listing: Listing) -> Result<TextRows> {
    let statement = source.connection.statement()?;
    let (catalog, schema) = if source.product == Product::MySql { (schema, None) } else { (None, schema) };
    statement.list(catalog, schema, listing)?;
    text_rows(statement)
}

fn name_in(source: &Source, row: &Row) -> TableName {
    let schema = text(row, if source.product == Product::MySql { CATALOG } else { SCHEMA });
    TableName::new(Some(schema).filter(|schema| !schema.is_empty()), text(row, TABLE))
}

/// Schemas whose tables some drivers list as a user's.
fn is_system(product: Product, schema: &str) -> bool {
    let known = match product {
        Product::Oracle => {
            "SYS SYSTEM APPQOSSYS AUDSYS CTXSYS DBSNMP DVSYS GSMADMIN_INTERNAL LBACSYS MDSYS OLAPSYS ORDDATA ORDSYS OUTLN WMSYS XDB"
        }
        Product::MySql => "information_schema mysql performance_schema sys",
        Product::Db2 => "SYSCAT SYSIBM SYSIBMADM SYSSTAT SYSTOOLS",
        Product::Postgres | Product::Other => "information_schema INFORMATION_SCHEMA pg_catalog sys",
    };
    known.split(' ').any(|known| known == schema)
}

/// MySQL's tables are those of the connection's database, and have no schema, so that a plan suits a database of any name.
pub fn list(source: &Source) -> Result<Vec<Table>> {
    let only = source.default_schema.as_deref().filter(|_| source.product == Product::MySql);
    let table = |row: &Row| {
        let (name, kind) = (name_in(source, row), text(row, TABLE_KIND));
        let schema = name.schema.as_deref().unwrap_or("");
        let is_users = only.map_or(!is_system(source.product, schema), |only| only.eq_ignore_ascii_case(schema));
        let is_view = kind.ends_with("VIEW");
        let name = TableName { schema: name.schema.clone().filter(|_| only.is_none()), ..name };
        let holds_rows = is_view || kind.ends_with("TABLE") || kind == "SYSTEM VERSIONED";
        (is_users && holds_rows && !matches!(kind, "SYSTEM TABLE" | "SYSTEM VIEW")).then(|| Table {
            name,
            is_view,
            ..Table::default()
        })
    };
    let mut tables: Vec<Table> = rows(source, only, Listing::Tables)?.iter().filter_map(table).collect();
    tables.sort_by(|a, b| (&a.name.schema, &a.name.name).cmp(&(&b.name.schema, &b.name.name)));
    Ok(tables)
}

/// Only the name as it is spelt, since bimlc's statements quote it.
pub fn describe(source: &Source, name: &TableName) -> Result<Option<Table>> {
    let schema = name.schema.as_deref().or(source.default_schema.as_deref());
    let mut columns = rows(source, schema, Listing::Columns(&name.name))?;
    // The arguments are patterns, in which `_` matches any character.
    let is_named = |found: &TableName| found.name == name.name && schema.is_none_or(|_| found.schema.as_deref() == schema);
    let Some(found) = columns.iter().map(|row| name_in(source, row)).find(is_named) else { return Ok(None) };
    columns.retain(|row| name_in(source, row) == found);
    let mut key = rows(source, found.schema.as_deref(), Listing::PrimaryKey(&found.name))?;
    key.retain(|row| text(row, TABLE) == found.name);
    key.sort_by_key(|row| number(row, KEY_POSITION));
    let key: Vec<String> = key.iter().map(|row| text(row, COLUMN).into()).collect();
    Ok(Some(Table {
        primary_key: (!key.is_empty()).then(|| Index { columns: key, unique: true, ..Index::default() }),
        ..Table::new(name.clone(), columns.iter().map(|row| column(source.product, row)).collect())
    }))
}

fn column(product: Product, row: &Row) -> Column {
    let type_name = text(row, TYPE_NAME).to_lowercase();
    let described = Described {
        kind: number(row, KIND).unwrap_or(0) as i16,
        size: number(row, SIZE).unwrap_or(0),
        digits: number(row, DIGITS),
        unsigned: type_name.contains("unsigned"),
        type_name,
    };
    Column { not_null: number(row, NULLABLE) == Some(0), ..Column::new(text(row, COLUMN), described.data_type(product)) }
}
