//! `MERGE`, which SQLite lacks and PostgreSQL has only in part. The rows of every clause are set aside before any is changed.

use super::Writer;
use super::sources::Source;
use crate::sql::translate::command::{Action, Merge, Side};
use crate::sql::translate::{Name, Translated};

const TWICE: &str = "'MERGE would change one target row twice, because more than one source row matches it'";

impl Writer<'_> {
    pub(super) fn merge(&mut self, with: &str, name: &Name, merge: &Merge) -> Translated<String> {
        let source = self.source(&merge.source)?;
        let source_only = self.scopes.last().cloned().unwrap_or_default();
        let table = self.table(name)?;
        let table = Source { alias: merge.alias.as_ref().map_or(table.alias, |alias| alias.value.clone()), ..table };
        let target = self.enter(&name.quoted(self.engine), table.clone());
        let (on, both) = (self.condition(&merge.on)?, self.scopes.last().cloned().unwrap_or_default());
        let (mut finds, mut matched, mut changes, mut drops) = (self.lock(name), Vec::new(), Vec::new(), String::new());
        let mut earlier: Vec<(Side, String)> = Vec::new();
        for (at, clause) in merge.clauses.iter().enumerate() {
            let (scope, rows) = match clause.side {
                Side::Both => (both.clone(), ["$0 JOIN $1 ON $2 WHERE 1 = 1"; 2]),
                Side::Source => (
                    source_only.clone(),
                    ["$1 LEFT JOIN $0 ON $2 WHERE $3._rowid_ IS NULL", "$1 WHERE NOT EXISTS (SELECT 1 FROM $0 WHERE $2)"],
                ),
                Side::Target => (
                    vec![table.clone()],
                    [
                        "$0 WHERE $3._rowid_ NOT IN (SELECT $3._rowid_ FROM $0 JOIN $1 ON $2)",
                        "$0 WHERE NOT EXISTS (SELECT 1 FROM $1 WHERE $2)",
                    ],
                ),
            };
            let mut rows = self.fill(rows, &[&target, &source, &on, &self.quote(&table.alias)]);
            self.scopes = vec![scope];
            // SQLite's query for these rows has the target in it too.
            self.qualifies_columns = clause.side == Side::Source;
            let condition = clause.condition.as_ref().map_or(Ok("1 = 1".into()), |condition| self.condition(condition))?;
            rows.extend(
                earlier.iter().filter(|other| other.0 == clause.side).map(|other| format!(" AND ({}) IS NOT TRUE", other.1)),
            );
            let ((columns, values), found) =
                (self.assigned(&table, &clause.action)?, self.dialect.temporary(&format!("bimlc_merge_{at}")));
            let list = self.found_row(Some(&table).filter(|_| clause.side != Side::Source), &values);
            finds += &format!("CREATE TABLE {found} AS {with}SELECT {list} FROM {rows} AND ({condition}); ");
            drops += &format!("; DROP TABLE {found}");
            // Deleting first and inserting last lets a row take a key that another gives up.
            changes.push(match clause.action {
                Action::Delete => (0, self.apply(name, &[], &found)),
                Action::Update(..) => (1, self.apply(name, &columns, &found)),
                Action::Insert(..) => (2, format!("{} SELECT * FROM {found}", self.insert_into(name, &columns))),
            });
            if clause.side == Side::Both {
                matched.push(format!("SELECT {} FROM {found}", self.pick("r", "r, p")));
            }
            earlier.push((clause.side, condition));
        }
        if !matched.is_empty() {
            let templates = [
                "SELECT bimlc_fail($1) FROM ($0) GROUP BY r HAVING count(*) > 1; ",
                "DO $2 BEGIN IF EXISTS (SELECT 1 FROM ($0) AS f GROUP BY r, p HAVING count(*) > 1) THEN RAISE $1; END IF; END $2; ",
            ];
            finds += &self.fill(templates, &[&matched.join(" UNION ALL "), &TWICE, &"$$"]);
        }
        changes.sort_by_key(|change| change.0);
        Ok(finds + &changes.into_iter().map(|change| change.1).collect::<Vec<_>>().join("; ") + &drops)
    }
}
