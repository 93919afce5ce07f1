//! Writes a statement in the target's dialect. Only the nodes that are matched here pass; all others are refused.

mod arithmetic;
mod casts;
mod changes;
mod conditions;
mod dates;
mod definitions;
mod existence;
mod functions;
mod merge;
mod queries;
mod scalars;
mod sources;

use std::fmt::Display;

use sqlparser::ast::{Expr, Ident};
use sqlparser::tokenizer::Span;

use self::sources::{CommonTable, Source};
use super::command::{Command, Name};
use super::read::offset_of;
use super::{Refusal, Shapes, Sql, Translated};
use crate::plan::Engine;
use crate::sql::{Dialect, dialect};
use crate::types::{DataType, Value};

const MAX_DEPTH: usize = 100;

pub struct Writer<'a> {
    pub database: Option<&'a str>,
    /// `None` until the statement is about to run.
    pub shapes: Option<&'a Shapes>,
    pub slot_types: &'a [Option<DataType>],
    /// The offset of the last name or value seen, where a refusal points.
    pub at: usize,
    pub tables: Vec<Name>,
    pub slots: Vec<usize>,
    engine: Engine,
    dialect: &'static dyn Dialect,
    /// The tables that each enclosing query reads, the innermost last.
    scopes: Vec<Vec<Source>>,
    common_tables: Vec<CommonTable>,
    /// Whether the database will keep this SQL. Other programs will then run it too, without bimlc's functions for SQLite.
    is_kept: bool,
    /// Whether to name the table of each column that is written without one.
    qualifies_columns: bool,
    depth: usize,
    /// Some translations repeat an argument, so nesting them multiplies the text.
    max_length: usize,
}

/// An expression in the target's dialect, which can stand as an operand.
#[derive(Clone, Default)]
struct Typed {
    sql: String,
    /// `Numeric` is a number of which no more is known.
    data_type: Option<DataType>,
    literal: Option<Value<'static>>,
}

impl Typed {
    fn new(sql: String, data_type: impl Into<Option<DataType>>) -> Self {
        Self { sql, data_type: data_type.into(), literal: None }
    }

    fn is(&self, test: impl FnOnce(DataType) -> bool) -> bool {
        self.data_type.is_some_and(test)
    }
}

impl Display for Typed {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.sql)
    }
}

fn commas(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// `text` after its `keyword`, or nothing.
fn clause(keyword: &str, text: Option<impl Display>) -> String {
    text.map(|text| text.to_string()).filter(|text| !text.is_empty()).map_or(String::new(), |text| format!(" {keyword} {text}"))
}

impl Writer<'_> {
    pub fn new(engine: Engine, script_length: usize) -> Self {
        Self {
            database: None,
            shapes: None,
            slot_types: &[],
            at: 0,
            tables: Vec::new(),
            slots: Vec::new(),
            engine,
            dialect: dialect(engine),
            scopes: Vec::new(),
            common_tables: Vec::new(),
            is_kept: false,
            qualifies_columns: false,
            depth: 0,
            max_length: (1 << 20) + 64 * script_length,
        }
    }

    pub fn command(&mut self, command: &Command) -> Translated<Sql> {
        let text = match command {
            Command::Nothing => String::new(),
            Command::Select(query) => return self.select_statement(query),
            Command::Fetch(query, types) => {
                let rows = self.query(query)?;
                self.reselect(&rows, |writer, at, column| writer.cast(column, types[at.min(types.len() - 1)]))?
            }
            Command::Evaluate(value, to) => {
                let value = self.value(value)?;
                format!("SELECT {}", self.cast(value, *to)?)
            }
            Command::Test(condition) => format!("SELECT 1 WHERE {}", self.condition(condition)?),
            Command::Change(with, target, change) => return self.change(with.as_ref(), target, change),
            Command::Truncate(table) => self.truncate(table)?,
            Command::Call(name, arguments) => {
                let arguments = self.each(arguments, |writer, (name, value)| {
                    let name = name.as_ref().map_or(String::new(), |name| format!("{} => ", writer.quote(name)));
                    Ok(format!("{name}{}", writer.value(value)?))
                })?;
                format!("CALL {}({})", name.quoted(self.engine), commas(arguments))
            }
            _ => return self.schema_change(command),
        };
        Ok(Sql { text, ..Sql::default() })
    }

    /// A default, a computed column, a check or an index's filter.
    pub fn definition(&mut self, expression: &Expr, data_type: Option<DataType>) -> Translated<String> {
        self.is_kept = true;
        let Some(to) = data_type else { return self.condition(expression) };
        let value = self.value(expression)?;
        let is_fit = value.literal.is_none() && value.data_type.is_none_or(|from| from.is_number() && to.is_number());
        Ok(if is_fit { value } else { self.stored(value, Some(to))? }.sql)
    }

    fn is_sqlite(&self) -> bool {
        self.engine == Engine::Sqlite
    }

    fn pick<T>(&self, sqlite: T, postgres: T) -> T {
        if self.is_sqlite() { sqlite } else { postgres }
    }

    /// The engine's template, with its argument in place of each `$0` to `$9`.
    fn fill(&self, [sqlite, postgres]: [&str; 2], arguments: &[&dyn Display]) -> String {
        let mut parts = self.pick(sqlite, postgres).split('$');
        let start = parts.next().unwrap_or("").to_string();
        parts.fold(start, |sql, part| format!("{sql}{}{}", arguments[usize::from(part.as_bytes()[0] - b'0')], &part[1..]))
    }

    fn quote(&self, name: &str) -> String {
        self.dialect.quote(name)
    }

    fn quoted_list(&self, names: &[Ident]) -> String {
        commas(names.iter().map(|name| self.quote(&name.value)))
    }

    fn text(&self, text: &str) -> String {
        self.dialect.literal(&text.into())
    }

    fn reach(&mut self, span: Span) {
        self.at = offset_of(span).unwrap_or(self.at);
    }

    fn refuse<T>(&self, what: impl Display) -> Translated<T> {
        Err(Refusal::of(what, self.engine, self.at))
    }

    /// For what SQL Server would refuse too.
    fn mistake<T>(&self, message: impl Into<String>) -> Translated<T> {
        Err(Refusal { message: message.into(), offset: self.at })
    }

    fn each<I: IntoIterator, T>(
        &mut self,
        items: I,
        mut write: impl FnMut(&mut Self, I::Item) -> Translated<T>,
    ) -> Translated<Vec<T>> {
        items.into_iter().map(|item| write(self, item)).collect()
    }

    fn deeper<T>(&mut self, write: impl FnOnce(&mut Self) -> Translated<T>) -> Translated<T> {
        if self.depth == MAX_DEPTH {
            return self.refuse("SQL nested this deep");
        }
        self.depth += 1;
        let written = write(self);
        self.depth -= 1;
        written
    }

    fn bounded(&self, value: Typed) -> Translated<Typed> {
        if value.sql.len() > self.max_length { self.refuse("functions nested this deep") } else { Ok(value) }
    }
}
