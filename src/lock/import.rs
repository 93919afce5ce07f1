//! Looks up the tables that a script imports.

use super::LockCatalog;
use super::live::matched;
use crate::compile::{Import, Unanswered};
use crate::connectors::Purpose;
use crate::plan::{Access, Engine};
use crate::sql::{OWN_SCHEMA, dialect, translate};
use crate::types::{DataType, Table, TableName};

impl LockCatalog<'_> {
    pub(super) fn import(&mut self, from: &Access, wanted: &Import) -> Result<Vec<Table>, Unanswered> {
        let (mut session, engine, any) = (self.session(from, Purpose::Read)?, from.connection.engine, ["*".to_string()]);
        let [schemas, tables] = [&wanted.schemas, &wanted.tables].map(|given| if given.is_empty() { &any[..] } else { given });
        let patterns: Vec<TableName> =
            schemas.iter().flat_map(|schema| tables.iter().map(|table| TableName::new(Some(schema), table))).collect();
        let only = session.only_schema().map(String::from);
        let meant = |table: &Table| {
            let name = TableName { schema: table.name.schema.clone().or(only.clone()), ..table.name.clone() };
            patterns.iter().find_map(|pattern| matched(pattern, &name, dialect(engine)))
        };
        let mut listed = session.list()?;
        listed.retain(|table| (wanted.views || !table.is_view) && !table.name.to_string().starts_with(OWN_SCHEMA));
        let (stored, names): (Vec<_>, Vec<_>) =
            listed.iter().filter_map(|table| Some((table.name.clone(), meant(table)?))).unzip();
        let described =
            session.describe(&stored)?.into_iter().zip(names).filter_map(|(table, name)| Some(Table { name, ..table? }));
        Ok(described.map(|table| if engine == Engine::SqlServer { table } else { as_tsql(table) }).collect())
    }
}

/// Biml's expressions are T-SQL, so another database's are kept only where they read as that too.
fn as_tsql(mut table: Table) -> Table {
    let is_tsql =
        |sql: &String, of: Option<DataType>| !sql.contains("::") && translate::expression(sql, of, Engine::Postgres).is_ok();
    for column in &mut table.columns {
        column.default.take_if(|default| !is_tsql(default, Some(column.data_type)));
        (column.computed, column.native_type) = (None, None);
    }
    table.indexes.retain(|index| index.filter.iter().all(|filter| is_tsql(filter, None)));
    table
}
