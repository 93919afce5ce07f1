//! T-SQL for SQLite and PostgreSQL. `docs/t-sql.md` gives the subset; whatever is outside it is refused, never guessed.
//!
//! A script is read once, and each statement is written twice: at once, knowing no table, to find what must be refused; and
//! just before it runs, when the types of its columns and parameters are known.

mod command;
mod read;
mod shape;
pub mod values;
mod write;

use self::command::Command;
pub use self::command::Name;
pub use self::shape::{Shape, Shapes};
use self::write::Writer;
use crate::plan::Engine;
use crate::types::{DataType, Field};

/// What is outside the subset, and where in the text it starts.
#[derive(Debug)]
pub struct Refusal {
    pub message: String,
    pub offset: usize,
}

type Translated<T> = Result<T, Refusal>;

impl Refusal {
    fn of(what: impl std::fmt::Display, engine: Engine, offset: usize) -> Self {
        Self { message: format!("bimlc does not translate {what} for {engine}"), offset }
    }
}

/// A script, as steps to take in turn. It has none for SQL Server, which gets the text itself.
pub struct Program {
    pub steps: Vec<Step>,
    /// Its parameters and variables. In translated SQL, each is `@` and the `slot_name` of its position.
    pub slots: Vec<Slot>,
    engine: Engine,
    database: Option<String>,
    length: usize,
}

pub enum Slot {
    /// The `?` with this many before it.
    Positional(usize),
    Named(String),
    Declared(DataType),
}

pub fn slot_name(position: usize) -> String {
    format!("v{position}")
}

pub struct Step {
    pub role: Role,
    /// Where it starts in the script.
    pub offset: usize,
    /// The tables whose shapes its translation depends on.
    pub tables: Vec<Name>,
    /// The slots that it reads.
    pub slots: Vec<usize>,
    command: Command,
}

pub enum Role {
    Change,
    Query,
    /// The last row, if there is one, goes to these slots.
    Assign(Vec<usize>),
    /// Unless it gives a row, the step at this position is next.
    Test(usize),
    Jump(usize),
}

/// One step in the target's dialect.
#[derive(Default)]
pub struct Sql {
    /// Any number of statements. PostgreSQL takes them as one transaction when they are sent together.
    pub text: String,
    /// The types of a result's columns, where SQLite would not know them.
    pub fields: Vec<Field>,
    /// Whether SQLite needs a savepoint around it.
    pub needs_savepoint: bool,
    /// Whether the rows that it changes count as written.
    pub counts_rows: bool,
}

impl Program {
    /// `slots` has the type of each slot, where that is known.
    pub fn write(&self, step: &Step, shapes: &Shapes, slots: &[Option<DataType>]) -> Translated<Sql> {
        self.writer(step, Some(shapes), slots).command(&step.command)
    }

    pub fn declared_types(&self) -> Vec<Option<DataType>> {
        self.slots.iter().map(|slot| if let Slot::Declared(data_type) = slot { Some(*data_type) } else { None }).collect()
    }

    fn writer<'a>(&'a self, step: &Step, shapes: Option<&'a Shapes>, slots: &'a [Option<DataType>]) -> Writer<'a> {
        let mut writer = Writer::new(self.engine, self.length);
        (writer.database, writer.shapes, writer.slot_types, writer.at) = (self.database.as_deref(), shapes, slots, step.offset);
        writer
    }
}

/// Whether T-SQL is translated for this engine. Any other gets it as written.
pub fn is_target(engine: Engine) -> bool {
    matches!(engine, Engine::Sqlite | Engine::Postgres)
}

/// `database` is the only one that `USE` and three-part names may name.
pub fn script(tsql: &str, engine: Engine, database: Option<&str>) -> Translated<Program> {
    let (mut steps, slots) = if is_target(engine) { read::script(tsql, engine, database)? } else { Default::default() };
    let mut program = Program { steps: Vec::new(), slots, engine, database: database.map(Into::into), length: tsql.len() };
    let types = program.declared_types();
    for step in &mut steps {
        let mut writer = program.writer(step, None, &types);
        writer.command(&step.command)?;
        (step.tables, step.slots) = (writer.tables, writer.slots);
    }
    program.steps = steps;
    Ok(program)
}

/// A value of `data_type`, or else a condition, for a table's definition.
pub fn expression(tsql: &str, data_type: Option<DataType>, engine: Engine) -> Translated<String> {
    if !is_target(engine) {
        return Ok(tsql.into());
    }
    Writer::new(engine, tsql.len()).definition(&read::expression(tsql, engine)?, data_type)
}
