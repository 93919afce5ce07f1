//! The columns of what packages read and write: from the plan, or else through the lock.

use std::collections::HashMap;

use super::context::{Refusal, Result};
use crate::compile::{Catalog, Request, RowsRequest, Unanswered};
use crate::plan::{Accesses, Engine, Format, Package, Plan, Text, Work};
use crate::sql::{dialect, result_columns, scan, staged_tables, temporary_tables};
use crate::types::{Column, Field, Table, TableName, Value};

pub struct Columns<'c> {
    accesses: &'c Accesses,
    catalog: &'c mut dyn Catalog,
    /// By `table_key`.
    tables: HashMap<String, Vec<Column>>,
    /// By connection and text.
    queries: HashMap<(String, String), Vec<Field>>,
}

fn table_key(connection: &str, name: &TableName) -> String {
    format!("{connection}\0{}", format!("{}\0{}", name.schema.as_deref().unwrap_or("dbo"), name.name).to_lowercase())
}

fn refusal(why: Unanswered, what: &str) -> Refusal {
    let (code, message) = why.explained(what);
    Refusal::new(code, message)
}

fn fields(columns: &[Column]) -> Vec<Field> {
    columns.iter().map(Column::field).collect()
}

impl<'c> Columns<'c> {
    pub fn new(plan: &Plan, accesses: &'c Accesses, catalog: &'c mut dyn Catalog) -> Self {
        let mut columns = Self { accesses, catalog, tables: HashMap::new(), queries: HashMap::new() };
        plan.tables.iter().for_each(|declared| columns.declare_table(&declared.connection, &declared.table));
        for load in &plan.loads {
            let tables = staged_tables(load, dialect(plan.connections[&load.connection].engine));
            tables.iter().for_each(|table| columns.declare_table(&load.connection, table));
        }
        columns
    }

    pub fn declare_table(&mut self, connection: &str, table: &Table) {
        self.tables.insert(table_key(connection, &table.name), table.columns.clone());
    }

    /// No other session can be asked about these.
    pub fn declare_temporary_tables(&mut self, package: &Package) {
        for task in package.root.within() {
            if let Work::Sql { connection, sql: Text::Direct(sql), .. } = &task.work {
                temporary_tables(sql).iter().for_each(|table| self.declare_table(connection, table));
            }
        }
    }

    pub fn declare_query(&mut self, connection: &str, sql: &str, fields: Vec<Field>) {
        self.queries.insert((connection.into(), sql.into()), fields);
    }

    pub fn of_table(&mut self, connection: &str, name: &TableName) -> Result<Vec<Field>> {
        self.stored(connection, name).map(|columns| fields(&columns))
    }

    pub fn stored(&mut self, connection: &str, name: &TableName) -> Result<Vec<Column>> {
        match self.tables.get(&table_key(connection, name)) {
            Some(columns) => Ok(columns.clone()),
            None => {
                let request = Request::Table { from: &self.accesses[connection], name };
                self.look_up(&request, &format!("the table `{name}` in `{connection}`"))
            }
        }
    }

    pub fn of_query<'s>(&mut self, connection: &str, sql: &'s str) -> Result<Vec<Field>> {
        if let Some(fields) = self.queries.get(&(connection.into(), sql.into())) {
            return Ok(fields.clone());
        }
        let (from, what) = (&self.accesses[connection], format!("the result of its query in `{connection}`"));
        let engine = if from.connection.tsql.is_some() { Engine::SqlServer } else { from.connection.engine };
        let declared = |name: &TableName| self.tables.get(&table_key(connection, name)).map(|columns| fields(columns));
        if let Some(fields) = result_columns(sql, engine, &declared) {
            return Ok(fields);
        }
        // The lock may know the query as it is written, but a database describes it only translated and with its parameters.
        let declares = scan::code(sql, engine).any(|token| token.is("declare"));
        let marker = |token: scan::Token<'s>| match token.text.strip_prefix('@') {
            Some(name) => (!declares && !name.is_empty() && !name.starts_with('@')).then_some((name, Value::Null)),
            None => token.is("?").then_some(("", Value::Null)),
        };
        let parameters: Vec<_> = scan::code(sql, engine).filter_map(marker).collect();
        match self.look_up(&Request::Query { from, sql, scaffold: &Vec::new }, &what) {
            Err(_) if !parameters.is_empty() || from.connection.tsql.is_some() => {
                let request = RowsRequest { from, sql, parameters: &parameters, only_columns: true };
                self.catalog.rows(&request).map(|found| found.columns).map_err(|why| refusal(why, &what))
            }
            found => found.map(|columns| fields(&columns)),
        }
    }

    pub fn of_file(&mut self, pattern: &str, format: &Format) -> Result<Vec<Field>> {
        self.of(&Request::File { pattern, format }, &format!("the header of `{pattern}`"))
    }

    pub fn of(&mut self, request: &Request, what: &str) -> Result<Vec<Field>> {
        self.look_up(request, what).map(|columns| fields(&columns))
    }

    fn look_up(&mut self, request: &Request, what: &str) -> Result<Vec<Column>> {
        let mut tables = self.catalog.tables(request).map_err(|why| refusal(why, what))?;
        Ok(tables.pop().map(|table| table.columns).unwrap_or_default())
    }
}
