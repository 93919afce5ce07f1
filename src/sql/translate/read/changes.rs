//! Reads `INSERT`, `UPDATE`, `DELETE` and `MERGE`.

use sqlparser::ast::helpers::attached_token::AttachedToken;
use sqlparser::ast::{Expr, With};
use sqlparser::parser::Parser;

use super::Reader;
use crate::sql::translate::Translated;
use crate::sql::translate::command::{Action, Change, Command, Inserted, Merge, MergeClause, Side};

impl Reader<'_> {
    pub(super) fn common_tables(&mut self) -> Translated<Option<With>> {
        if !self.take("WITH") {
            return Ok(None);
        }
        let cte_tables = self.list(|reader| reader.parse(Parser::parse_cte))?;
        Ok(Some(With { with_token: AttachedToken::empty(), recursive: false, cte_tables }))
    }

    pub(super) fn change(&mut self, with: Option<With>) -> Translated<Command> {
        let verbs = ["INSERT INTO", "INSERT", "UPDATE", "DELETE FROM", "DELETE", "MERGE INTO", "MERGE"];
        let verb = verbs.into_iter().find(|verb| self.take(verb)).ok_or_else(|| self.unexpected())?;
        let target = self.name()?;
        let change = match verb {
            "INSERT INTO" | "INSERT" => Change::Insert(self.optional_columns()?, self.inserted()?),
            "MERGE INTO" | "MERGE" => Change::Merge(self.merge()?.into()),
            _ => Change::Modify {
                action: if verb == "UPDATE" { self.assignments()? } else { Action::Delete },
                from: if self.take("FROM") {
                    self.list(|reader| reader.parse(Parser::parse_table_and_joins))?
                } else {
                    Vec::new()
                },
                filter: self.expression_after("WHERE")?.map(Box::new),
            },
        };
        Ok(Command::Change(with, target, change.into()))
    }

    pub(super) fn expression_after(&mut self, word: &str) -> Translated<Option<Expr>> {
        self.take(word).then(|| self.expression()).transpose()
    }

    fn inserted(&mut self) -> Translated<Inserted> {
        Ok(match () {
            () if self.take("DEFAULT VALUES") => Inserted::Rows(Vec::new()),
            () if self.take("VALUES") => Inserted::Rows(self.list(|reader| reader.parenthesized(Self::expression))?),
            () if self.sees("EXEC EXECUTE") => return Err(self.refusal("`INSERT ... EXEC`")),
            () => Inserted::Query(self.query()?),
        })
    }

    fn assignments(&mut self) -> Translated<Action> {
        self.expect("SET")?;
        let assignments = self.list(|reader| {
            let parts = reader.dotted()?;
            Ok((parts[parts.len() - 1].clone(), reader.assigned(Expr::CompoundIdentifier(parts))?))
        })?;
        let (columns, values) = assignments.into_iter().unzip();
        Ok(Action::Update(columns, values))
    }

    fn merge(&mut self) -> Translated<Merge> {
        let alias = (self.take("AS") || !self.sees("USING")).then(|| self.identifier()).transpose()?;
        self.expect("USING")?;
        let source = self.parse(Parser::parse_table_factor)?;
        self.expect("ON")?;
        let (on, mut clauses) = (self.expression()?, vec![self.merge_clause()?]);
        while self.sees("WHEN") {
            clauses.push(self.merge_clause()?);
        }
        Ok(Merge { alias, source, on, clauses })
    }

    fn merge_clause(&mut self) -> Translated<MergeClause> {
        let side = match () {
            () if self.take("WHEN MATCHED") => Side::Both,
            () if self.take("WHEN NOT MATCHED BY SOURCE") => Side::Target,
            () if self.take("WHEN NOT MATCHED BY TARGET") || self.take("WHEN NOT MATCHED") => Side::Source,
            () => return Err(self.unexpected()),
        };
        let condition = self.expression_after("AND")?;
        self.expect("THEN")?;
        let action = if side == Side::Source {
            self.expect("INSERT")?;
            let columns = self.optional_columns()?;
            self.expect("VALUES")?;
            Action::Insert(columns, self.parenthesized(Self::expression)?)
        } else if self.take("DELETE") {
            Action::Delete
        } else {
            self.expect("UPDATE")?;
            self.assignments()?
        };
        Ok(MergeClause { side, condition, action })
    }
}
