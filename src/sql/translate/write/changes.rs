//! `INSERT`, `UPDATE`, `DELETE` and `TRUNCATE`.

use sqlparser::ast::{Expr, Ident, TableWithJoins, With};

use super::sources::Source;
use super::{Writer, commas};
use crate::sql::translate::command::{Action, Change, Inserted, same};
use crate::sql::translate::shape::Column;
use crate::sql::translate::{Name, Sql, Translated};

/// Where SQLite keeps an identity's seed: in the text of the table's definition. `templates/sqlite/table.sql` writes it too.
pub const SEED_MARK: &str = "AUTOINCREMENT /* from ";

impl Writer<'_> {
    pub(super) fn change(&mut self, with: Option<&With>, target: &Name, change: &Change) -> Translated<Sql> {
        let (at, with) = (self.at, self.with(with)?);
        self.at = at;
        if self.common_table(target).is_some() {
            return self.refuse("a change to the rows of a `WITH` query");
        }
        self.scopes.push(Vec::new());
        let text = match change {
            Change::Insert(columns, rows) => with + &self.insert(target, columns, rows)?,
            Change::Modify { action, from, filter } if from.is_empty() => {
                with + &self.modify(target, action, filter.as_deref())?
            }
            Change::Modify { action, from, filter } => self.modify_joined(&with, target, action, from, filter.as_deref())?,
            Change::Merge(merge) => self.merge(&with, target, merge)?,
        };
        Ok(Sql { text, needs_savepoint: matches!(change, Change::Merge(_)), counts_rows: true, ..Sql::default() })
    }

    /// The columns that a statement gives values to. Without `names`, those are all that the table does not fill itself.
    pub(super) fn targets(&self, table: &Source, names: &[Ident]) -> Translated<Vec<Column>> {
        if names.is_empty() {
            return Ok(table
                .columns
                .iter()
                .flatten()
                .filter(|column| !column.is_identity && !column.is_computed)
                .cloned()
                .collect());
        }
        let target = |name: &Ident| match table.column(&name.value) {
            Some(column) if column.is_identity => {
                self.mistake(format!("the identity column `{}` cannot be given a value", column.name))
            }
            column => Ok(Column { name: name.value.clone(), ..column.cloned().unwrap_or_default() }),
        };
        names.iter().map(target).collect()
    }

    fn require_width(&self, columns: &[Column], width: usize) -> Translated<()> {
        if columns.is_empty() || columns.len() == width {
            Ok(())
        } else {
            self.mistake(format!("{width} value(s) are given for {} column(s)", columns.len()))
        }
    }

    /// Each of `values` as its column takes it.
    pub(super) fn row(&mut self, columns: &[Column], values: &[Expr]) -> Translated<Vec<String>> {
        self.require_width(columns, values.len())?;
        self.each(values.iter().enumerate(), |writer, (at, value)| match value {
            Expr::Identifier(word) if word.quote_style.is_none() && same(&word.value, "DEFAULT") => {
                Ok(format!("({})", columns.get(at).and_then(|column| column.default.as_deref()).unwrap_or("NULL")))
            }
            _ => {
                let value = writer.value(value)?;
                Ok(writer.stored(value, columns.get(at).and_then(|column| column.data_type))?.sql)
            }
        })
    }

    pub(super) fn insert_into(&self, table: &Name, columns: &[Column]) -> String {
        let names = commas(columns.iter().map(|column| self.quote(&column.name)));
        format!("INSERT INTO {}{}", table.quoted(self.engine), if names.is_empty() { names } else { format!(" ({names})") })
    }

    fn insert(&mut self, target: &Name, names: &[Ident], rows: &Inserted) -> Translated<String> {
        let table = self.table(target)?;
        let columns = self.targets(&table, names)?;
        let rows = match rows {
            Inserted::Rows(rows) if rows.is_empty() => return Ok(format!("{} DEFAULT VALUES", self.insert_into(target, &[]))),
            Inserted::Rows(rows) => {
                format!(
                    "VALUES {}",
                    commas(self.each(rows, |writer, row| Ok(format!("({})", commas(writer.row(&columns, row)?))))?)
                )
            }
            Inserted::Query(query) => {
                let rows = self.query(query)?;
                rows.columns.iter().try_for_each(|found| self.require_width(&columns, found.len()))?;
                self.reselect(&rows, |writer, at, value| {
                    writer.stored(value, columns.get(at).and_then(|column| column.data_type))
                })?
            }
        };
        Ok(format!("{} {rows}", self.insert_into(target, &columns)))
    }

    /// The columns that an action sets, and their values.
    pub(super) fn assigned(&mut self, table: &Source, action: &Action) -> Translated<(Vec<Column>, Vec<String>)> {
        let (Action::Insert(names, values) | Action::Update(names, values)) = action else { return Ok(Default::default()) };
        let columns = self.targets(table, names)?;
        self.row(&columns, values).map(|values| (columns, values))
    }

    fn modify(&mut self, target: &Name, action: &Action, filter: Option<&Expr>) -> Translated<String> {
        let source = self.table(target)?;
        let table = self.enter(&target.quoted(self.engine), source.clone());
        let (columns, values) = self.assigned(&source, action)?;
        let filter = self.condition_after("WHERE", filter)?;
        let settings =
            commas(columns.iter().zip(values).map(|(column, value)| format!("{} = {value}", self.quote(&column.name))));
        Ok(if columns.is_empty() {
            format!("DELETE FROM {table}{filter}")
        } else {
            format!("UPDATE {table} SET {settings}{filter}")
        })
    }

    /// The target may stand anywhere among the joins, so a query finds its rows and their new values first.
    fn modify_joined(
        &mut self,
        with: &str,
        target: &Name,
        action: &Action,
        from: &[TableWithJoins],
        filter: Option<&Expr>,
    ) -> Translated<String> {
        let mut from = self.from(from)?;
        let sources = self.scopes.last().cloned().unwrap_or_default();
        let schema = |name: &Name| name.0.schema.clone().unwrap_or("dbo".into());
        let is_target = |table: &Name| same(&table.0.name, &target.0.name) && same(&schema(table), &schema(target));
        let instances: Vec<&Source> = sources.iter().filter(|source| source.table.as_ref().is_some_and(is_target)).collect();
        let by_alias = |source: &&Source| {
            same(&source.alias, &target.0.name) && (target.0.schema.is_none() || source.table.as_ref().is_some_and(is_target))
        };
        let source = match (sources.iter().find(by_alias), &instances[..]) {
            (Some(source), _) | (None, &[source]) => source.clone(),
            (None, []) => {
                let source = self.table(target)?;
                from = format!("{from}, {}", self.enter(&target.quoted(self.engine), source.clone()));
                source
            }
            _ => return self.mistake(format!("`{}` is in `FROM` more than once; name the one to change by its alias", target.0)),
        };
        let Some(table) = &source.table else { return self.refuse("a change to the rows of a subquery") };
        let (columns, values) = self.assigned(&source, action)?;
        let found =
            format!("(SELECT {} FROM {from}{})", self.found_row(Some(&source), &values), self.condition_after("WHERE", filter)?);
        Ok(format!("{}{with}{}", self.pick(String::new(), self.lock(table)), self.apply(table, &columns, &found)))
    }

    /// The select list for `apply`: what identifies the row, then its new values.
    pub(super) fn found_row(&self, table: Option<&Source>, values: &[String]) -> String {
        let row =
            table.map(|table| self.fill(["$0._rowid_ AS r", "$0.ctid AS r, $0.tableoid AS p"], &[&self.quote(&table.alias)]));
        commas(row.into_iter().chain(values.iter().enumerate().map(|(at, value)| format!("{value} AS c{at}"))))
    }

    /// Updates `columns` in the rows that were `found`, or deletes them if there are no columns.
    pub(super) fn apply(&self, table: &Name, columns: &[Column], found: &str) -> String {
        let settings = commas(columns.iter().enumerate().map(|(at, column)| format!("{} = f.c{at}", self.quote(&column.name))));
        let templates = match columns {
            [] => [
                "DELETE FROM $0 WHERE _rowid_ IN (SELECT r FROM $1)",
                "DELETE FROM $0 AS t USING $1 AS f WHERE t.ctid = f.r AND t.tableoid = f.p",
            ],
            _ => [
                "UPDATE $0 AS t SET $2 FROM $1 AS f WHERE t._rowid_ = f.r",
                "UPDATE $0 AS t SET $2 FROM $1 AS f WHERE t.ctid = f.r AND t.tableoid = f.p",
            ],
        };
        self.fill(templates, &[&table.quoted(self.engine), &found, &settings])
    }

    /// Keeps other writers out, since they could move the rows that were found.
    pub(super) fn lock(&self, table: &Name) -> String {
        self.fill(["DELETE FROM $0 WHERE 0; ", "LOCK TABLE $0 IN SHARE ROW EXCLUSIVE MODE; "], &[&table.quoted(self.engine)])
    }

    /// SQLite would carry the emptying of a table into those that refer to it, where SQL Server refuses.
    pub(super) fn require_unreferenced(&self, table: &Name) -> String {
        let (name, database) = table.in_sqlite();
        format!(
            "SELECT bimlc_fail('a foreign key of `' || t.name || '` refers to `' || {name} || '`') \
             FROM {database}.sqlite_master AS t, pragma_foreign_key_list(t.name, '{database}') AS k \
             WHERE t.type = 'table' AND k.\"table\" = {name} COLLATE NOCASE AND t.name <> {name} COLLATE NOCASE; "
        )
    }

    pub(super) fn truncate(&mut self, table: &Name) -> Translated<String> {
        if !self.is_sqlite() {
            return Ok(format!("TRUNCATE TABLE {} RESTART IDENTITY", table.quoted(self.engine)));
        }
        let mut sql = format!("{}DELETE FROM {}", self.require_unreferenced(table), table.quoted(self.engine));
        if self.table(table)?.columns.iter().flatten().any(|column| column.is_identity) {
            let ((name, database), length) = (table.in_sqlite(), SEED_MARK.len());
            sql += &format!(
                "; UPDATE {database}.sqlite_sequence SET seq = coalesce((SELECT substr(sql, instr(sql, '{SEED_MARK}') + {length}) - 1 \
                 FROM {database}.sqlite_master WHERE name = {name} COLLATE NOCASE AND instr(sql, '{SEED_MARK}')), 0) \
                 WHERE name = {name} COLLATE NOCASE"
            );
        }
        Ok(sql)
    }
}
