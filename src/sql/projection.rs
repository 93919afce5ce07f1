//! The columns of a plain query and of a temporary table, told from the SQL without asking a database.

use sqlparser::ast::{
    ColumnDef, ColumnOption, Expr, Ident, Select, SelectItem, SelectItemQualifiedWildcardKind, SetExpr, Statement, TableFactor,
};

use super::relations::{last_two_parts, parsed};
use super::scan;
use crate::plan::Engine;
use crate::types::{Column, DataType, Field, Identity, Table, TableName, position_of};

/// Each table that a query reads, by the name that it has there.
type Tables = Vec<(String, Vec<Field>)>;

/// `None` unless the query is one `SELECT` of columns, stars and casts, from tables that are `known`.
pub fn result_columns(sql: &str, engine: Engine, known: &dyn Fn(&TableName) -> Option<Vec<Field>>) -> Option<Vec<Field>> {
    // Each of these gives other columns than the list has.
    if scan::top_level(sql, engine).any(|token| ["using", "natural", "for", "into"].iter().any(|word| token.is(word))) {
        return None;
    }
    let statements = parsed(sql, engine)?;
    let [Statement::Query(query)] = &statements[..] else { return None };
    let (None, SetExpr::Select(select)) = (&query.with, &*query.body) else { return None };
    let (tables, mut fields) = (tables(select, known)?, Vec::new());
    for item in &select.projection {
        match item {
            SelectItem::Wildcard(_) => fields.extend(tables.iter().flat_map(|(_, columns)| columns.clone())),
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), _) => {
                let name = last_two_parts(name).name;
                fields.extend(tables.iter().find(|(own, _)| own.eq_ignore_ascii_case(&name))?.1.clone());
            }
            SelectItem::UnnamedExpr(expr) => fields.push(column(expr, &tables)?),
            SelectItem::ExprWithAlias { expr, alias } => {
                let data_type = match expr {
                    Expr::Cast { data_type, .. } if engine == Engine::SqlServer => tsql_type(data_type)?,
                    _ => column(expr, &tables)?.data_type,
                };
                fields.push(Field::new(&alias.value, data_type));
            }
            _ => return None,
        }
    }
    Some(fields)
}

fn tables(select: &Select, known: &dyn Fn(&TableName) -> Option<Vec<Field>>) -> Option<Tables> {
    let table = |factor: &TableFactor| {
        let TableFactor::Table { name, alias, args: None, .. } = factor else { return None };
        let is_plain = name.0.len() <= 2 && alias.iter().all(|alias| alias.columns.is_empty());
        let name = is_plain.then(|| last_two_parts(name))?;
        Some((alias.as_ref().map_or(&name.name, |alias| &alias.name.value).clone(), known(&name)?))
    };
    let factors =
        select.from.iter().flat_map(|from| std::iter::once(&from.relation).chain(from.joins.iter().map(|join| &join.relation)));
    factors.map(table).collect()
}

fn column(expr: &Expr, tables: &Tables) -> Option<Field> {
    let (owner, name): (Option<&Ident>, _) = match expr {
        Expr::Identifier(name) => (None, name),
        Expr::CompoundIdentifier(parts) => (parts.iter().nth_back(1), parts.last()?),
        _ => return None,
    };
    let mut meant = tables.iter().filter(|(own, _)| owner.is_none_or(|owner| own.eq_ignore_ascii_case(&owner.value)));
    meant.find_map(|(_, columns)| {
        let position = position_of(columns.iter().map(|column| column.name.as_str()), &name.value)?;
        Some(columns[position].clone())
    })
}

/// Not for text or bytes without a length, which depends on where the type stands.
fn tsql_type(data_type: &sqlparser::ast::DataType) -> Option<DataType> {
    let written = data_type.to_string().to_lowercase();
    written.parse().ok().filter(|_| !["char", "binary"].iter().any(|name| written.ends_with(name)))
}

/// The `#` tables that a T-SQL script creates with a list of columns.
pub fn temporary_tables(sql: &str) -> Vec<Table> {
    let tokens: Vec<_> = scan::code(sql, Engine::SqlServer).collect();
    let column = |column: &ColumnDef| {
        let is_numbered = column.options.iter().any(|each| matches!(each.option, ColumnOption::Identity(_)));
        let identity = is_numbered.then_some(Identity { seed: 1, increment: 1 });
        Some(Column { identity, ..Column::new(&column.name.value, tsql_type(&column.data_type)?) })
    };
    let table = |rest: &[scan::Token]| {
        let [create, table, name, open, list @ ..] = rest else { return None };
        if !(create.is("create") && table.is("table") && name.text.trim_start_matches('[').starts_with('#') && open.is("(")) {
            return None;
        }
        let mut depth = 1;
        let close = list.iter().find(|token| {
            depth += i32::from(token.is("(")) - i32::from(token.is(")"));
            depth == 0
        })?;
        let Statement::CreateTable(created) = parsed(&sql[create.start..=close.start], Engine::SqlServer)?.pop()? else {
            return None;
        };
        Some(Table::new(TableName::parse(name.text), created.columns.iter().map(column).collect::<Option<_>>()?))
    };
    (0..tokens.len()).filter_map(|at| table(&tokens[at..])).collect()
}
