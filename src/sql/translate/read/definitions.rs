//! Reads `CREATE`, `ALTER` and `DROP`, leaving out what only tells SQL Server how to store things.

use sqlparser::ast::Ident;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::Reader;
use crate::sql::dialect;
use crate::sql::translate::command::{ColumnDefinition, Command, Constraint, Key, Name, Rule};
use crate::sql::translate::{Role, Translated};
use crate::types::{Identity, TableName};

const STORAGE_OPTIONS: &str = "PAD_INDEX FILLFACTOR STATISTICS_NORECOMPUTE ALLOW_ROW_LOCKS ALLOW_PAGE_LOCKS SORT_IN_TEMPDB ONLINE \
    MAXDOP DATA_COMPRESSION OPTIMIZE_FOR_SEQUENTIAL_KEY";
const CONSTRAINT_STARTS: &str = "CONSTRAINT PRIMARY UNIQUE CHECK FOREIGN REFERENCES";

impl Reader<'_> {
    pub(super) fn definition(&mut self) -> Translated<Command> {
        match () {
            () if self.take("CREATE TABLE") => {
                let name = self.name()?;
                self.symbol(&Token::LParen)?;
                let (columns, constraints) = self.elements()?;
                self.symbol(&Token::RParen)?;
                self.storage().map(|()| Command::CreateTable(name, columns, constraints))
            }
            () if self.take("CREATE SCHEMA") => {
                let name = self.identifier()?.value;
                self.take("AUTHORIZATION").then(|| self.identifier()).transpose()?;
                // What follows in the batch would be made inside the schema.
                if self.sees("CREATE") { Err(self.unexpected()) } else { Ok(Command::CreateSchema(name)) }
            }
            () if self.take("CREATE VIEW") => self.view(false),
            () if self.take("CREATE OR ALTER VIEW") || self.take("ALTER VIEW") => self.view(true),
            () if self.take("CREATE") => self.index(),
            () if self.take("ALTER TABLE") => self.alteration(),

            () if self.take("DROP") => {
                let kind =
                    ["TABLE", "VIEW", "SCHEMA"].into_iter().find(|kind| self.take(kind)).ok_or_else(|| self.unexpected())?;
                Ok(Command::Drop { kind, if_exists: self.take("IF EXISTS"), names: self.list(Self::name)? })
            }
            () => Err(self.unexpected()),
        }
    }

    fn view(&mut self, replaces: bool) -> Translated<Command> {
        let (name, columns) = (self.name()?, self.optional_columns()?);
        self.expect("AS")?;
        Ok(Command::CreateView { name, columns, query: self.query()?, replaces })
    }

    fn index(&mut self) -> Translated<Command> {
        let unique = self.take("UNIQUE");
        self.clustering();
        self.expect("INDEX")?;
        let name = self.identifier()?.value;
        self.expect("ON")?;
        let (table, keys) = (self.name()?, self.parenthesized(Self::key)?);
        self.take("INCLUDE").then(|| self.optional_columns()).transpose()?;
        let filter = self.expression_after("WHERE")?.map(Box::new);
        self.storage().map(|()| Command::CreateIndex { name, table, unique, keys, filter })
    }

    /// An index that `deploy` made has its name as declared, and one from `CREATE INDEX` has its table's before it.
    pub(super) fn drop_index(&mut self, offset: usize) -> Translated<()> {
        let (if_exists, name) = (self.take("IF EXISTS"), self.identifier()?.value);
        self.expect("ON")?;
        let (table, first) = (self.name()?, self.steps.len());
        let (made, deployed) =
            (table.index(&name), Name(TableName { name: name.clone(), ..dialect(self.engine).stored_name(&table.0) }));
        self.push(Role::Test(first + 3), Command::HasIndex(table, name), offset);
        self.push(Role::Change, Command::DropIndex { index: deployed, if_exists }, offset);
        self.push(Role::Jump(first + 4), Command::Nothing, offset);
        self.push(Role::Change, Command::DropIndex { index: made, if_exists }, offset);
        Ok(())
    }

    fn alteration(&mut self) -> Translated<Command> {
        let table = self.name()?;
        if self.take("ADD") || self.take("WITH CHECK ADD") {
            return self.elements().map(|(columns, constraints)| Command::Add(table, columns, constraints));
        }
        if self.take("ALTER COLUMN") {
            let (name, data_type) = (self.identifier()?.value, Some(self.data_type()?));
            let not_null = !self.take("NULL") && self.take("NOT NULL");
            return Ok(Command::AlterColumn(table, ColumnDefinition { name, data_type, not_null, ..Default::default() }.into()));
        }
        // Scripts that SQL Server's tools write switch on each constraint that they have just added.
        if self.take("CHECK CONSTRAINT") {
            return self.identifier().map(|_| Command::Nothing);
        }
        self.expect("DROP")?;
        let kind = ["COLUMN", "CONSTRAINT"].into_iter().find(|kind| self.take(kind)).ok_or_else(|| self.unexpected())?;
        Ok(Command::DropPart { table, kind, name: self.identifier()?.value })
    }

    /// A column's own constraints become the table's.
    fn elements(&mut self) -> Translated<(Vec<ColumnDefinition>, Vec<Constraint>)> {
        let (mut columns, mut constraints) = (Vec::new(), Vec::new());
        loop {
            if self.sees(CONSTRAINT_STARTS) {
                let name = self.constraint_name()?;
                constraints.push(Constraint { name, rule: self.rule(None)? });
            } else {
                columns.push(self.column(&mut constraints)?);
            }
            if !self.parser.consume_token(&Token::Comma) || self.parser.peek_token_ref().token == Token::RParen {
                return Ok((columns, constraints));
            }
        }
    }

    fn column(&mut self, constraints: &mut Vec<Constraint>) -> Translated<ColumnDefinition> {
        let own = self.identifier()?;
        let mut column =
            ColumnDefinition { name: own.value.clone(), computed: self.expression_after("AS")?, ..Default::default() };
        if column.computed.is_none() {
            column.data_type = Some(self.data_type()?);
        }
        loop {
            let name = self.constraint_name()?;
            match () {
                () if self.take("NULL") || self.take("PERSISTED") => {}
                () if self.take("NOT NULL") => column.not_null = true,
                () if self.take("IDENTITY") => column.identity = Some(self.identity()?),
                () if self.take("DEFAULT") => column.default = Some(self.parse(Parser::parse_prefix)?),
                () if name.is_some() || self.sees(CONSTRAINT_STARTS) => {
                    constraints.push(Constraint { name, rule: self.rule(Some(&own))? })
                }
                () => return Ok(column),
            }
        }
    }

    fn identity(&mut self) -> Translated<Identity> {
        if self.parser.peek_token_ref().token != Token::LParen {
            return Ok(Identity { seed: 1, increment: 1 });
        }
        let numbers = self.parenthesized(|reader| Ok(reader.parse(Parser::parse_prefix)?.to_string().parse::<i64>().ok()))?;
        match numbers[..] {
            [Some(seed), Some(increment)] => Ok(Identity { seed, increment }),
            _ => Err(self.refusal("an `IDENTITY` without two whole numbers")),
        }
    }

    fn constraint_name(&mut self) -> Translated<Option<String>> {
        self.take("CONSTRAINT").then(|| Ok(self.identifier()?.value)).transpose()
    }

    fn rule(&mut self, own: Option<&Ident>) -> Translated<Rule> {
        if self.take("CHECK") {
            return Ok(Rule::Check(self.parse(Parser::parse_prefix)?.into()));
        }
        let is_primary = self.take("PRIMARY KEY");
        if is_primary || self.take("UNIQUE") {
            self.clustering();
            let keys = match own.filter(|_| self.parser.peek_token_ref().token != Token::LParen) {
                Some(own) => vec![Key { column: own.value.clone(), descending: false }],
                None => self.parenthesized(Self::key)?,
            };
            return self.storage().map(|()| if is_primary { Rule::PrimaryKey(keys) } else { Rule::Unique(keys) });
        }
        self.take("FOREIGN KEY");
        let mut columns = self.optional_columns()?;
        if columns.is_empty() {
            columns.extend(own.cloned());
        }
        self.expect("REFERENCES")?;
        let (parent, parent_columns): (Name, _) = (self.name()?, self.optional_columns()?);
        let mut actions = String::new();
        while let Some(event) = ["ON DELETE", "ON UPDATE"].into_iter().find(|event| self.take(event)) {
            let action = ["CASCADE", "NO ACTION", "SET NULL", "SET DEFAULT"].into_iter().find(|action| self.take(action));
            actions += &format!(" {event} {}", action.ok_or_else(|| self.unexpected())?);
        }
        Ok(Rule::ForeignKey { columns, parent, parent_columns, actions })
    }

    fn key(&mut self) -> Translated<Key> {
        Ok(Key { column: self.identifier()?.value, descending: !self.take("ASC") && self.take("DESC") })
    }

    fn clustering(&mut self) {
        let _ = self.take("CLUSTERED") || self.take("NONCLUSTERED");
    }

    /// Passes options and filegroups.
    fn storage(&mut self) -> Translated<()> {
        loop {
            if self.parser.peek_nth_token_ref(1).token == Token::LParen && self.take("WITH") {
                self.parenthesized(Self::storage_option)?;
            } else if self.take("ON") || self.take("TEXTIMAGE_ON") {
                self.parse(Parser::parse_identifier)?;
            } else {
                return Ok(());
            }
        }
    }

    fn storage_option(&mut self) -> Translated<()> {
        let is_free = self.sees(STORAGE_OPTIONS);
        if !is_free && !self.sees("IGNORE_DUP_KEY DROP_EXISTING") {
            return Err(self.unexpected());
        }
        self.parser.advance_token();
        self.symbol(&Token::Eq)?;
        if !is_free {
            return self.expect("OFF");
        }
        self.parser.advance_token();
        Ok(())
    }
}
