//! The columns of what packages read and write: from the plan, or else through the lock.

use std::collections::HashMap;

use super::context::{Refusal, Result};
use crate::compile::{Catalog, Request};
use crate::plan::{Accesses, Format, Plan};
use crate::sql::{dialect, scan, staged_tables};
use crate::types::{Column, Field, Table, TableName, Value};

pub struct Columns<'c> {
    accesses: &'c Accesses,
    catalog: &'c mut dyn Catalog,
    /// By `table_key`.
    tables: HashMap<String, Vec<Field>>,
    /// By connection and text.
    queries: HashMap<(String, String), Vec<Field>>,
}

fn table_key(connection: &str, name: &TableName) -> String {
    format!("{connection}\0{}", format!("{}\0{}", name.schema.as_deref().unwrap_or("dbo"), name.name).to_lowercase())
}

fn fields(table: &Table) -> Vec<Field> {
    table.columns.iter().map(Column::field).collect()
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
        self.tables.insert(table_key(connection, &table.name), fields(table));
    }

    pub fn declare_query(&mut self, connection: &str, sql: &str, fields: Vec<Field>) {
        self.queries.insert((connection.into(), sql.into()), fields);
    }

    pub fn of_table(&mut self, connection: &str, name: &TableName) -> Result<Vec<Field>> {
        match self.tables.get(&table_key(connection, name)) {
            Some(fields) => Ok(fields.clone()),
            None => {
                let request = Request::Table { from: &self.accesses[connection], name };
                self.look_up(&request, &format!("the table `{name}` in `{connection}`"))
            }
        }
    }

    pub fn of_query(&mut self, connection: &str, sql: &str) -> Result<Vec<Field>> {
        if let Some(fields) = self.queries.get(&(connection.into(), sql.into())) {
            return Ok(fields.clone());
        }
        let (from, what) = (&self.accesses[connection], format!("the result of its query in `{connection}`"));
        let mut ask = |sql: &str| self.look_up(&Request::Query { from, sql, scaffold: &Vec::new }, &what);
        // The lock may know the query as it is written, but a database describes it only once its markers have values.
        ask(sql).or_else(|refusal| {
            let engine = from.connection.engine;
            let markers: Vec<_> = scan::code(sql, engine).filter(|token| token.text == "?").map(|_| ("", Value::Null)).collect();
            if markers.is_empty() { Err(refusal) } else { ask(&scan::bind(sql, engine, &markers, |_| "NULL".into())) }
        })
    }

    pub fn of_file(&mut self, pattern: &str, format: &Format) -> Result<Vec<Field>> {
        self.look_up(&Request::File { pattern, format }, &format!("the header of `{pattern}`"))
    }

    fn look_up(&mut self, request: &Request, what: &str) -> Result<Vec<Field>> {
        let tables = self.catalog.tables(request).map_err(|why| {
            let (code, message) = why.explained(what);
            Refusal::new(code, message)
        })?;
        Ok(tables.first().map(fields).unwrap_or_default())
    }
}
