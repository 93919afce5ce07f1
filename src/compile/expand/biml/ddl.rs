//! The T-SQL of `GetDropAndCreateDdl`. Scripts edit it as text, so its spelling is Biml's, whatever the project's templates say.

use std::rc::Rc;

use super::ast::Ast;
use super::columns::{identity, is_computed, is_in_primary_key, is_primary, referred_key, type_name};
use crate::compile::tables::split_nullability;
use crate::plan::Engine;
use crate::sql::dialect;

pub fn quoted(name: &str) -> String {
    dialect(Engine::SqlServer).quote(name)
}

pub fn qualified_name(table: &Ast) -> String {
    match table.referred_name("SchemaName").filter(|schema| schema != "[default]") {
        Some(schema) => format!("{}.{}", quoted(&schema), quoted(&table.name())),
        None => quoted(&table.name()),
    }
}

pub fn drop_and_create(table: &Rc<Ast>) -> String {
    let (name, columns) = (qualified_name(table), table.items("Columns"));
    let mut parts: Vec<String> = columns.iter().map(column).collect();
    let mut has_primary_key = false;
    for key in table.items("Keys") {
        let kind = if is_primary(&key) && !std::mem::replace(&mut has_primary_key, true) { "PRIMARY KEY" } else { "UNIQUE" };
        parts.push(format!("CONSTRAINT {} {kind} {} ({})", quoted(&key.name()), clustering(&key), listed(&key, "Columns")));
    }
    for check in table.items("CheckConstraints") {
        parts.extend(given(&check, "CheckDefinition").map(|test| format!("CONSTRAINT {} CHECK ({test})", quoted(&check.name()))));
    }
    parts.extend(columns.iter().filter_map(|column| foreign_key(table, column)));
    let indexes: String = table.items("Indexes").iter().map(|one| index(&name, one)).collect();
    format!(
        "SET ANSI_NULLS ON\nSET QUOTED_IDENTIFIER ON\nGO\n\
         IF EXISTS (SELECT * from sys.objects WHERE object_id = OBJECT_ID(N'{}') AND type IN (N'U'))\n\
         DROP TABLE {name}\nGO\nCREATE TABLE {name} ({})\nGO\n{indexes}",
        name.replace('\'', "''"),
        parts.join(", ")
    )
}

fn given(node: &Ast, setting: &str) -> Option<String> {
    node.text(setting).map(|text| text.trim().to_string()).filter(|text| !text.is_empty())
}

fn column(column: &Rc<Ast>) -> String {
    let name = quoted(&column.name());
    if is_computed(column) {
        return format!("{name} AS {}", given(column, "Computed").unwrap_or_default());
    }
    let numbering = identity(column).map(|(seed, step)| format!(" IDENTITY({seed},{step})"));
    let is_required = !column.head().flag("IsNullable")
        || given(column, "CustomType").is_some_and(|custom| split_nullability(&custom).1)
        || numbering.is_some()
        || is_in_primary_key(column);
    let default = given(column, "Default").map(|default| format!(" DEFAULT {default}")).unwrap_or_default();
    format!(
        "{name} {}{}{}{default}",
        type_name(column),
        numbering.unwrap_or_default(),
        if is_required { " NOT NULL" } else { "" }
    )
}

fn clustering(key: &Ast) -> &'static str {
    if key.head().flag("Clustered") { "CLUSTERED" } else { "NONCLUSTERED" }
}

fn listed(key: &Rc<Ast>, setting: &str) -> String {
    let part = |part: &Rc<Ast>| {
        let order = part.text("SortOrder").map(|order| format!(" {order}")).unwrap_or_default();
        quoted(&part.referred_name("ColumnName").unwrap_or_default()) + &order
    };
    key.items(setting).iter().map(part).collect::<Vec<_>>().join(", ")
}

fn foreign_key(table: &Ast, column: &Ast) -> Option<String> {
    let (key, other) = (referred_key(column)?, column.referred("TableName")?);
    let connection = |table: &Ast| table.connection().map(|connection| connection.name());
    let name = given(column, "ForeignKeyNameOverride").unwrap_or_else(|| format!("FK_{}_{}", table.name(), column.name()));
    let [name, own, key] = [name, column.name(), key.name()].map(|name| quoted(&name));
    (column.head().text("ForeignKeyConstraintMode") == Some("CreateAndCheck") && connection(table) == connection(&other))
        .then(|| format!("CONSTRAINT {name} FOREIGN KEY ({own}) REFERENCES {} ({key})", qualified_name(&other)))
}

fn index(table: &str, index: &Rc<Ast>) -> String {
    let unique = if index.head().flag("Unique") { "UNIQUE " } else { "" };
    let included =
        Some(listed(index, "Includes")).filter(|listed| !listed.is_empty()).map(|listed| format!(" INCLUDE ({listed})"));
    let filter = given(index, "FilterPredicate").map(|filter| format!(" WHERE {filter}"));
    let (name, rest) = (quoted(&index.name()), included.into_iter().chain(filter).collect::<String>());
    format!("CREATE {unique}{} INDEX {name} ON {table} ({}){rest}\nGO\n", clustering(index), listed(index, "Columns"))
}
