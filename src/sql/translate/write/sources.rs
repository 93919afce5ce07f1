//! What a statement reads from: tables, joins and common tables, and the columns that they bring into scope.

use sqlparser::ast::{Ident, JoinConstraint, JoinOperator, ObjectName, TableAlias, TableFactor, TableWithJoins, With};

use super::{Typed, Writer, commas};
use crate::sql::translate::command::same;
use crate::sql::translate::read::{is_among, is_reserved};
use crate::sql::translate::shape::Column;
use crate::sql::translate::{Name, Translated};
use crate::types::position_of;

#[derive(Clone)]
pub struct Source {
    pub alias: String,
    pub table: Option<Name>,
    pub columns: Option<Vec<Column>>,
}

impl Source {
    pub fn column(&self, name: &str) -> Option<&Column> {
        let columns = self.columns.as_ref()?;
        position_of(columns.iter().map(|column| column.name.as_str()), name).map(|at| &columns[at])
    }
}

pub struct CommonTable {
    source: Source,
    is_read: bool,
}

impl Writer<'_> {
    pub(super) fn name(&mut self, parts: &[Ident]) -> Translated<Name> {
        parts.iter().for_each(|part| self.reach(part.span));
        let parts: Vec<String> = parts.iter().map(|part| part.value.clone()).collect();
        Name::new(&parts, self.database).or_else(|what| self.refuse(what))
    }

    pub(super) fn parts(name: &ObjectName) -> Vec<Ident> {
        name.0.iter().filter_map(|part| part.as_ident().cloned()).collect()
    }

    /// A table under its own name, without its schema.
    pub(super) fn table(&mut self, name: &Name) -> Translated<Source> {
        let is_system = name.0.schema.as_ref().is_some_and(|schema| is_among(schema, "sys INFORMATION_SCHEMA"));
        if is_system || is_among(&name.0.name, "sysobjects syscolumns sysindexes") {
            return self.refuse(format_args!("`{}`, beyond a test for a table's or schema's existence,", name.0));
        }
        if !self.tables.contains(name) {
            self.tables.push(name.clone());
        }
        let columns = self.shapes.and_then(|shapes| shapes.get(name)).map(|shape| shape.0.clone());
        Ok(Source { alias: name.0.name.clone(), table: Some(name.clone()), columns })
    }

    pub(super) fn common_table(&self, name: &Name) -> Option<usize> {
        self.common_tables.iter().rposition(|common| name.0.schema.is_none() && same(&common.source.alias, &name.0.name))
    }

    /// The clause, with a space after it. Its tables stay in scope.
    pub(super) fn with(&mut self, with: Option<&With>) -> Translated<String> {
        let Some(with) = with else { return Ok(String::new()) };
        let mut is_recursive = false;
        let tables = self.each(&with.cte_tables, |writer, table| {
            let (position, alias) = (writer.common_tables.len(), &table.alias.name.value);
            let source = Source { alias: alias.clone(), table: None, columns: None };
            writer.common_tables.push(CommonTable { source, is_read: false });
            let rows = writer.query(&table.query)?;
            let names = Self::column_names(&table.alias);
            is_recursive |= writer.common_tables[position].is_read;
            writer.common_tables[position].source.columns = rows.shape(&names);
            Ok(format!("{}{} AS ({})", writer.quote(alias), writer.column_list(&names), rows.sql))
        })?;
        Ok(format!("WITH {}{} ", if is_recursive { "RECURSIVE " } else { "" }, commas(tables)))
    }

    fn column_names(alias: &TableAlias) -> Vec<Ident> {
        alias.columns.iter().map(|column| column.name.clone()).collect()
    }

    pub(super) fn column_list(&self, names: &[Ident]) -> String {
        if names.is_empty() { String::new() } else { format!(" ({})", self.quoted_list(names)) }
    }

    /// Adds the tables to the innermost scope.
    pub(super) fn from(&mut self, tables: &[TableWithJoins]) -> Translated<String> {
        let written = self.each(tables.iter().enumerate(), |writer, (at, table)| {
            // To SQLite a comma is a join like the others, read from the left.
            let joined = writer.joined(table)?;
            Ok(if at > 0 && !table.joins.is_empty() { format!("({joined})") } else { joined })
        });
        written.map(commas)
    }

    fn joined(&mut self, table: &TableWithJoins) -> Translated<String> {
        let mut sql = self.source(&table.relation)?;
        for join in &table.joins {
            let relation = self.source(&join.relation)?;
            let (kind, on) = match &join.join_operator {
                JoinOperator::Join(JoinConstraint::On(on)) | JoinOperator::Inner(JoinConstraint::On(on)) => ("INNER", Some(on)),
                JoinOperator::Left(JoinConstraint::On(on)) | JoinOperator::LeftOuter(JoinConstraint::On(on)) => {
                    ("LEFT", Some(on))
                }
                JoinOperator::Right(JoinConstraint::On(on)) | JoinOperator::RightOuter(JoinConstraint::On(on)) => {
                    ("RIGHT", Some(on))
                }
                JoinOperator::FullOuter(JoinConstraint::On(on)) => ("FULL", Some(on)),
                JoinOperator::CrossJoin(JoinConstraint::None) => ("CROSS", None),
                _ => return self.refuse("a join without an `ON` of its own"),
            };
            sql += &format!(" {kind} JOIN {relation}{}", self.condition_after("ON", on)?);
        }
        Ok(sql)
    }

    pub(super) fn source(&mut self, factor: &TableFactor) -> Translated<String> {
        let (sql, source) = match factor {
            TableFactor::Table { name, alias, args, with_hints, .. } => {
                let name = self.name(&Self::parts(name))?;
                if args.is_some() {
                    return self.refuse(format_args!("the table function `{}`", name.0));
                }
                if !with_hints.is_empty() || alias.as_ref().is_some_and(|alias| !alias.columns.is_empty()) {
                    return self.refuse(format_args!("the table hint on `{}`", name.0));
                }
                let (sql, source) = match self.common_table(&name).map(|at| &mut self.common_tables[at]) {
                    Some(common) => {
                        common.is_read = true;
                        (self.dialect.quote(&common.source.alias), common.source.clone())
                    }
                    None => (name.quoted(self.engine), self.table(&name)?),
                };
                (sql, Source { alias: alias.as_ref().map_or(source.alias, |alias| alias.name.value.clone()), ..source })
            }
            TableFactor::Derived { subquery, alias: Some(alias), .. } => {
                let siblings = self.scopes.pop().unwrap_or_default();
                let (rows, names) = (self.query(subquery)?, Self::column_names(alias));
                self.scopes.push(siblings);
                let source = Source { alias: alias.name.value.clone(), table: None, columns: rows.shape(&names) };
                (format!("({})", self.renamed(&rows, &names)), source)
            }
            TableFactor::NestedJoin { table_with_joins, alias: None } => {
                return self.deeper(|writer| Ok(format!("({})", writer.joined(table_with_joins)?)));
            }
            _ => return self.refuse("this kind of table in `FROM`"),
        };
        Ok(self.enter(&sql, source))
    }

    /// Adds a source to the innermost scope, and gives its place in a `FROM`.
    pub(super) fn enter(&mut self, sql: &str, source: Source) -> String {
        let sql = format!("{sql} AS {}", self.quote(&source.alias));
        self.scopes.last_mut().into_iter().for_each(|scope| scope.push(source.clone()));
        sql
    }

    pub(super) fn column(&mut self, parts: &[Ident]) -> Translated<Typed> {
        let Some((name, qualifiers)) = parts.split_last() else { return self.refuse("an empty name") };
        self.reach(name.span);
        if name.quote_style.is_none() && qualifiers.is_empty() && is_reserved(&name.value) {
            return self.refuse(format_args!("`{name}` in this place"));
        }
        let mut sources = self.scopes.iter().rev().flatten();
        let (prefix, source) = match qualifiers.last() {
            Some(table) => {
                let source = sources.find(|source| same(&source.alias, &table.value));
                (format!("{}.", self.quote(source.map_or(&table.value, |source| &source.alias))), source)
            }
            None => {
                let has_it = |source: &&Source| source.column(&name.value).is_some();
                let is_open = |source: &&Source| source.columns.is_none();
                let found = self.scopes.iter().rev().find_map(|scope| scope.iter().find(has_it).or(scope.iter().find(is_open)));
                let owner = found.filter(|source| self.qualifies_columns && has_it(source));
                (owner.map_or(String::new(), |source| format!("{}.", self.quote(&source.alias))), found)
            }
        };
        let data_type = source.and_then(|source| source.column(&name.value)?.data_type);
        Ok(Typed::new(format!("{prefix}{}", self.quote(&name.value)), data_type))
    }
}
