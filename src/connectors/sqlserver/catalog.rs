//! Reads tables' columns, keys and indexes from the catalog.

use std::collections::HashMap;

use super::statement::Statement;
use super::tsql;
use super::wire::Wire;
use crate::diagnostic::Result;
use crate::types::{Column, Identity, Index, Table, TableName};

/// Past this many tables, reading the whole catalog is quicker than compiling a list of them.
const MOST_LISTED: usize = 500;

const LIST: &str = "SELECT SCHEMA_NAME(schema_id), name, type FROM sys.objects WHERE type IN ('U', 'V') AND is_ms_shipped = 0";

/// A synonym is followed within its database.
const RESOLVE: &str = "SELECT n.position, COALESCE(OBJECT_ID(s.base_object_name), n.id) \
    FROM (SELECT position, OBJECT_ID(name) AS id FROM (VALUES $names) AS v (position, name)) AS n \
    LEFT JOIN sys.synonyms AS s ON s.object_id = n.id AND PARSENAME(s.base_object_name, 4) IS NULL \
    AND ISNULL(PARSENAME(s.base_object_name, 3), DB_NAME()) = DB_NAME()";

/// What goes before `sys` to reach a quoted table's catalog, and its name for `OBJECT_ID`.
pub fn locate(table: &str) -> (&'static str, String) {
    if table.trim_start_matches('[').starts_with('#') { ("tempdb.", format!("tempdb..{table}")) } else { ("", table.into()) }
}

/// With empty text for NULL.
pub fn texts(row: &[Option<String>]) -> Vec<&str> {
    row.iter().map(|text| text.as_deref().unwrap_or("")).collect()
}

fn table(schema: &str, name: &str, kind: &str) -> Table {
    Table { name: TableName::new(Some(schema), name), is_view: kind.trim() == "V", ..Table::default() }
}

pub fn list(wire: &mut Wire) -> Result<Vec<Table>> {
    let rows = wire.ask(&Statement::plain(LIST))?;
    let mut tables: Vec<Table> = rows.iter().map(|row| texts(row)).map(|row| table(row[0], row[1], row[2])).collect();
    tables.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(tables)
}

pub fn describe(wire: &mut Wire, names: &[TableName]) -> Result<Vec<Option<Table>>> {
    let located: Vec<_> = names.iter().map(|name| locate(&tsql().table(name))).collect();
    let mut described = vec![None; names.len()];
    for database in ["", "tempdb."] {
        let here = located.iter().enumerate().filter(|(_, place)| place.0 == database);
        let list: Vec<String> = here.map(|(at, place)| format!("({at}, {})", tsql().literal(&place.1.as_str().into()))).collect();
        if list.is_empty() {
            continue;
        }
        let rows = wire.ask(&Statement::plain(RESOLVE.replace("$names", &list.join(", "))))?;
        let found = |row: &Vec<Option<String>>| Some((row[0].as_ref()?.parse::<usize>().ok()?, row[1].clone()?));
        let (positions, ids): (Vec<usize>, Vec<String>) = rows.iter().filter_map(found).unzip();
        let tables = read_tables(wire, database, &ids)?;
        for (at, id) in positions.into_iter().zip(&ids) {
            // tempdb pads a name to tell sessions apart.
            let name = |table: &Table| if database.is_empty() { table.name.clone() } else { names[at].clone() };
            described[at] = tables.get(id).map(|table| Table { name: name(table), ..table.clone() });
        }
    }
    Ok(described)
}

/// By object id.
fn read_tables(wire: &mut Wire, database: &str, ids: &[String]) -> Result<HashMap<String, Table>> {
    let mut tables = HashMap::new();
    let wanted = match ids.len() {
        0 => return Ok(tables),
        1..=MOST_LISTED => format!("IN ({})", ids.join(", ")),
        _ => "IS NOT NULL".into(),
    };
    let sql = include_str!("catalog.sql").replace("$sys", &format!("{database}sys")).replace("$wanted", &wanted);
    for row in &wire.ask(&Statement::plain(sql))? {
        let row = texts(row);
        match (row[0], tables.get_mut(row[1])) {
            ("table", _) => drop(tables.insert(row[1].to_string(), table(row[2], row[3], row[4]))),
            ("column", Some(table)) => table.columns.extend(column(&row[2..])),
            ("index", Some(table)) => add_index_column(table, &row[2..]),
            _ => {}
        }
    }
    Ok(tables)
}

fn some(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.into())
}

pub fn native_type(base: &str, bytes: &str, precision: &str, scale: &str) -> String {
    match base {
        "varchar" | "nvarchar" | "varbinary" if bytes == "-1" => format!("{base}(max)"),
        "char" | "varchar" | "binary" | "varbinary" => format!("{base}({bytes})"),
        "nchar" | "nvarchar" => format!("{base}({})", bytes.parse::<u32>().unwrap_or(0) / 2),
        "decimal" | "numeric" => format!("{base}({precision},{scale})"),
        "time" | "datetime2" | "datetimeoffset" => format!("{base}({scale})"),
        _ => base.into(),
    }
}

fn column(row: &[&str]) -> Option<Column> {
    let &[name, base, bytes, precision, scale, nullable, seed, increment, default, is_computed, formula] = row else {
        return None;
    };
    let native = native_type(base, bytes, precision, scale);
    Some(Column {
        name: name.into(),
        data_type: tsql().parse_type(&native),
        not_null: nullable == "0",
        native_type: Some(native),
        identity: seed.parse().ok().zip(increment.parse().ok()).map(|(seed, increment)| Identity { seed, increment }),
        default: some(default),
        // The formula is hidden from a user without VIEW DEFINITION.
        computed: (is_computed == "1").then(|| formula.into()),
    })
}

fn add_index_column(table: &mut Table, row: &[&str]) {
    let &[name, is_key, unique, kind, filter, column, included, descending] = row else { return };
    let new =
        || Index { name: name.into(), unique: unique == "1", clustered: kind == "1", filter: some(filter), ..Index::default() };
    let index = if is_key == "1" {
        table.primary_key.get_or_insert_with(new)
    } else {
        if table.indexes.last().is_none_or(|last| last.name != name) {
            table.indexes.push(new());
        }
        let last = table.indexes.len() - 1;
        &mut table.indexes[last]
    };
    if included == "1" { &mut index.include } else { &mut index.columns }.push(column.into());
    if descending == "1" {
        index.descending.push(column.into());
    }
}
