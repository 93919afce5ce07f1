//! `CREATE`, `ALTER` and `DROP`.

use super::changes::SEED_MARK;
use super::sources::Source;
use super::{Writer, clause, commas};
use crate::sql::translate::command::{ColumnDefinition, Command, Constraint, Key, Rule, same};
use crate::sql::translate::shape::Column;
use crate::sql::translate::{Name, Sql, Translated};
use crate::types::{DataType, Identity};

impl Writer<'_> {
    pub(super) fn schema_change(&mut self, command: &Command) -> Translated<Sql> {
        self.is_kept = true;
        let if_exists = |wanted: bool| if wanted { "IF EXISTS " } else { "" };
        let text = match command {
            Command::CreateSchema(_) | Command::Drop { kind: "SCHEMA", .. } if self.is_sqlite() => String::new(),
            Command::CreateSchema(name) => format!("CREATE SCHEMA {}", self.quote(name)),
            Command::CreateTable(name, columns, constraints) => self.create_table(name, columns, constraints)?,
            Command::CreateView { name, columns, query, replaces } => {
                let (name, columns, rows) = (name.quoted(self.engine), self.column_list(columns), self.query(query)?);
                let drop = if *replaces { format!("DROP VIEW IF EXISTS {name}; ") } else { String::new() };
                format!("{drop}CREATE VIEW {name}{columns} AS {}", rows.sql)
            }
            Command::CreateIndex { name, table, unique, keys, filter } => {
                self.scopes = vec![vec![self.table(table)?]];
                self.create_index(name, table, *unique, keys) + &self.condition_after("WHERE", filter.as_deref())?
            }
            Command::Add(table, columns, constraints) => self.add(table, columns, constraints)?,
            Command::AlterColumn(..) if self.is_sqlite() => return self.refuse("`ALTER COLUMN`"),
            Command::AlterColumn(table, column) => {
                let (name, to) = (self.quote(&column.name), column.data_type.unwrap_or(DataType::TEXT));
                let from = self.table(table)?.column(&column.name).and_then(|old| old.data_type);
                let (value, nullity) =
                    (self.stored(super::Typed::new(name.clone(), from), Some(to))?, if column.not_null { "SET" } else { "DROP" });
                let (table, to) = (table.quoted(self.engine), self.dialect.type_name(to));
                format!("ALTER TABLE {table} ALTER {name} TYPE {to} USING {value}, ALTER {name} {nullity} NOT NULL")
            }
            Command::DropPart { kind: "CONSTRAINT", .. } if self.is_sqlite() => return self.refuse("`DROP CONSTRAINT`"),
            Command::DropPart { table, kind, name } => {
                format!("ALTER TABLE {} DROP {kind} {}", table.quoted(self.engine), self.quote(name))
            }
            Command::Drop { kind, names, if_exists: wanted } => {
                let drop = |name: &Name| {
                    let guard =
                        if self.is_sqlite() && *kind == "TABLE" { self.require_unreferenced(name) } else { String::new() };
                    format!("{guard}DROP {kind} {}{}; ", if_exists(*wanted), name.quoted(self.engine))
                };
                return Ok(Sql { text: names.iter().map(drop).collect(), ..Sql::default() });
            }
            Command::HasIndex(table, name) => {
                let templates = [
                    "SELECT 1 FROM pragma_index_list($0) WHERE name = $2 COLLATE NOCASE",
                    "SELECT 1 FROM pg_index JOIN pg_class AS c ON c.oid = indexrelid WHERE indrelid = to_regclass($1) AND relname = $2",
                ];
                self.fill(templates, &[&table.in_sqlite().0, &self.text(&table.quoted(self.engine)), &self.text(name)])
            }
            Command::DropIndex { index, if_exists: wanted } => {
                format!("DROP INDEX {}{}", if_exists(*wanted), index.quoted(self.engine))
            }
            _ => return self.refuse("this statement"),
        };
        let needs_savepoint = matches!(command, Command::Add(..));
        Ok(Sql { text, needs_savepoint, ..Sql::default() })
    }

    fn create_index(&self, name: &str, table: &Name, unique: bool, keys: &[Key]) -> String {
        let (index, unique) = (table.index(name), if unique { "UNIQUE " } else { "" });
        let keys = commas(keys.iter().map(|key| self.quote(&key.column) + if key.descending { " DESC" } else { "" }));
        let (index, table) = self.pick(
            (index.quoted(self.engine), self.dialect.table(&table.0)),
            (self.quote(&index.0.name), table.quoted(self.engine)),
        );
        format!("CREATE {unique}INDEX {index} ON {table} ({keys})")
    }

    fn declare(&mut self, mut table: Source, columns: &[ColumnDefinition]) {
        table.columns.get_or_insert_default().extend(columns.iter().map(|column| Column::new(&column.name, column.data_type)));
        self.scopes = vec![vec![table]];
    }

    fn create_table(&mut self, name: &Name, columns: &[ColumnDefinition], constraints: &[Constraint]) -> Translated<String> {
        self.declare(Source { alias: name.0.name.clone(), table: None, columns: None }, columns);
        let primary = constraints
            .iter()
            .find_map(|constraint| if let Rule::PrimaryKey(keys) = &constraint.rule { Some(&keys[..]) } else { None });
        let is_key =
            |column: &ColumnDefinition| primary.is_some_and(|keys| keys.iter().any(|key| same(&key.column, &column.name)));
        let mut parts = self.each(columns, |writer, column| writer.column_definition(column, is_key(column)))?;
        // On SQLite only the primary key can count rows, so any other becomes a unique one.
        let counter = columns.iter().find(|column| self.is_sqlite() && column.identity.is_some());
        for constraint in constraints {
            match (&constraint.rule, counter) {
                (Rule::PrimaryKey(keys), Some(counter)) if keys.len() == 1 && is_key(counter) => {}
                (Rule::PrimaryKey(keys), Some(_)) => parts.push(format!("UNIQUE ({})", self.key_columns(keys))),
                _ => parts.push(self.constraint(constraint)?),
            }
        }
        let mut sql = format!("CREATE TABLE {} ({})", name.quoted(self.engine), commas(parts));
        if let Some(Identity { seed: seed @ 2.., .. }) = counter.and_then(|counter| counter.identity) {
            let (table, database) = name.in_sqlite();
            sql += &format!("; INSERT INTO {database}.sqlite_sequence (name, seq) VALUES ({table}, {})", seed - 1);
        }
        Ok(sql)
    }

    fn column_definition(&mut self, column: &ColumnDefinition, is_key: bool) -> Translated<String> {
        let (name, not_null) = (self.quote(&column.name), if column.not_null || is_key { " NOT NULL" } else { "" });
        if let Some(computed) = &column.computed {
            let value = self.value(computed)?;
            let to = self.dialect.type_name(value.data_type.unwrap_or(DataType::TEXT));
            return Ok(format!("{name} {to} GENERATED ALWAYS AS ({value}){}{not_null}", self.pick("", " STORED")));
        }
        let to = self.dialect.type_name(column.data_type.unwrap_or(DataType::TEXT));
        let filling = match column.identity {
            Some(Identity { seed: seed @ 1.., increment: 1 }) if self.is_sqlite() => {
                return Ok(format!("{name} integer PRIMARY KEY {SEED_MARK}{seed} */"));
            }
            Some(_) if self.is_sqlite() => return self.refuse("an `IDENTITY` that starts below 1 or does not count by 1"),
            Some(Identity { seed, increment }) => {
                let bound = if increment > 0 { "MINVALUE" } else { "MAXVALUE" };
                format!(" GENERATED BY DEFAULT AS IDENTITY (START {seed} INCREMENT {increment} {bound} {seed})")
            }
            None => {
                let default = column.default.as_ref().map(|default| self.definition(default, column.data_type)).transpose()?;
                clause("DEFAULT", default.map(|default| format!("({default})")))
            }
        };
        Ok(format!("{name} {to}{filling}{not_null}"))
    }

    fn key_columns(&self, keys: &[Key]) -> String {
        commas(keys.iter().map(|key| self.quote(&key.column)))
    }

    fn constraint(&mut self, constraint: &Constraint) -> Translated<String> {
        let rule = match &constraint.rule {
            Rule::PrimaryKey(keys) => format!("PRIMARY KEY ({})", self.key_columns(keys)),
            Rule::Unique(keys) => format!("UNIQUE ({})", self.key_columns(keys)),
            Rule::Check(condition) => format!("CHECK ({})", self.condition(condition)?),
            Rule::ForeignKey { columns, parent, parent_columns, actions } => {
                let parent = self.dialect.table(&parent.0);
                format!(
                    "FOREIGN KEY{} REFERENCES {parent}{}{actions}",
                    self.column_list(columns),
                    self.column_list(parent_columns)
                )
            }
        };
        Ok(constraint.name.as_ref().map_or(rule.clone(), |name| format!("CONSTRAINT {} {rule}", self.quote(name))))
    }

    fn add(&mut self, table: &Name, columns: &[ColumnDefinition], constraints: &[Constraint]) -> Translated<String> {
        let (source, quoted) = (self.table(table)?, table.quoted(self.engine));
        self.declare(source, columns);
        let mut statements = Vec::new();
        for column in columns {
            if self.is_sqlite() && column.identity.is_some() {
                return self.refuse("an `IDENTITY` column added to a table");
            }
            statements.push(format!("ALTER TABLE {quoted} ADD COLUMN {}", self.column_definition(column, false)?));
            // SQL Server leaves the existing rows NULL, if it may.
            if column.default.is_some() && !column.not_null {
                statements.push(format!("UPDATE {quoted} SET {} = NULL", self.quote(&column.name)));
            }
        }
        for constraint in constraints {
            statements.push(match &constraint.rule {
                _ if !self.is_sqlite() => format!("ALTER TABLE {quoted} ADD {}", self.constraint(constraint)?),
                Rule::PrimaryKey(keys) | Rule::Unique(keys) => {
                    self.create_index(constraint.name.as_ref().unwrap_or(&keys[0].column), table, true, keys)
                }
                _ => return self.refuse("a check or a foreign key added to a table"),
            });
        }
        Ok(format!("{}{}", self.pick(self.lock(table), String::new()), statements.join("; ")))
    }
}
