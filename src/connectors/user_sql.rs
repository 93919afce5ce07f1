//! A user's SQL on any connection: as written, or translated from T-SQL and run step by step.

use std::sync::{Arc, Mutex, PoisonError};

use super::{Query, Session};
use crate::diagnostic::{Error, Result};
use crate::plan::{Connection, Engine};
use crate::sql::dialect;
use crate::sql::scan::Parameters;
use crate::sql::translate::{self, Name, Program, Refusal, Role, Shape, Shapes, Slot, Sql};
use crate::types::{Batch, DataType, DateOrder, Field, TableName, Value, convert};

pub struct UserSql {
    text: String,
    engine: Engine,
    translation: Option<Translation>,
}

struct Translation {
    program: Program,
    slot_names: Vec<String>,
    /// For each step, from its last run.
    prepared: Vec<Mutex<Prepared>>,
}

#[derive(Default)]
struct Prepared {
    shapes: Shapes,
    /// The SQL, and the types of the slots that it was written for.
    sql: Option<(Arc<Sql>, Vec<Option<DataType>>)>,
}

/// Takes a script's first query, and says whether to run the rest.
type Taker<'a> = dyn FnMut(&mut dyn Session, &Query) -> Result<bool> + 'a;

/// The database whose T-SQL a connection's packages speak, if they need translating.
fn translated_database(connection: &Connection) -> Option<&str> {
    connection.tsql.as_deref().filter(|_| translate::is_target(connection.engine))
}

fn located(refusal: Refusal, text: &str) -> Error {
    let line = 1 + text.bytes().take(refusal.offset).filter(|&byte| byte == b'\n').count();
    Error::failed(format!("line {line} of the SQL: {}", refusal.message))
}

impl UserSql {
    pub fn new(text: &str, connection: &Connection) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let translate = |database| {
            let program = translate::script(text, connection.engine, Some(database)).map_err(|refusal| located(refusal, text))?;
            let slot_names = (0..program.slots.len()).map(translate::slot_name).collect();
            Ok::<_, Error>(Translation {
                slot_names,
                prepared: program.steps.iter().map(|_| Mutex::default()).collect(),
                program,
            })
        };
        Ok(Self {
            text: text.into(),
            engine: connection.engine,
            translation: translated_database(connection).map(translate).transpose()?,
        })
    }

    /// Returns how many rows it inserted, updated or deleted.
    pub fn execute(&self, session: &mut dyn Session, parameters: &Parameters) -> Result<u64> {
        match &self.translation {
            Some(translation) => self.run(translation, session, parameters, None),
            None => session.execute(&self.text, parameters),
        }
    }

    /// Runs it all, and streams its result as `Session::read` does.
    pub fn read(
        &self,
        session: &mut dyn Session,
        parameters: &Parameters,
        each: &mut dyn FnMut(&[Field], Batch) -> Result<()>,
    ) -> Result<()> {
        let Some(translation) = &self.translation else { return session.read(&self.as_written(parameters), each) };
        let mut has_result = false;
        let mut take = |session: &mut dyn Session, query: &Query| {
            has_result = true;
            session.read(query, each).map(|()| true)
        };
        self.run(translation, session, parameters, Some(&mut take))?;
        if has_result { Ok(()) } else { each(&[], Batch::default()) }
    }

    /// The columns that `read` would give. What has to run first is undone.
    pub fn fields(&self, session: &mut dyn Session, parameters: &Parameters) -> Result<Vec<Field>> {
        let Some(translation) = &self.translation else { return session.fields(&self.as_written(parameters)) };
        let mut fields = Vec::new();
        let mut take =
            |session: &mut dyn Session, query: &Query| session.fields(query).map(|found| fields = found).map(|()| false);
        if translation.program.steps.iter().any(|step| matches!(step.role, Role::Change)) {
            // Outside a transaction, PostgreSQL starts one with each statement.
            let is_outside =
                self.engine == Engine::Postgres && !session.ask("SELECT 1 WHERE now() = statement_timestamp()", &[])?.is_empty();
            let (begin, undo) = if is_outside {
                ("BEGIN", "ROLLBACK")
            } else {
                ("SAVEPOINT bimlc_try", "ROLLBACK TO bimlc_try; RELEASE bimlc_try")
            };
            session.execute(begin, &[])?;
            let outcome = self.run(translation, session, parameters, Some(&mut take));
            outcome.and(session.execute(undo, &[]))?;
        } else {
            self.run(translation, session, parameters, Some(&mut take))?;
        }
        Ok(fields)
    }

    fn as_written<'a>(&'a self, parameters: &'a Parameters) -> Query<'a> {
        Query { sql: &self.text, parameters, wanted: &[] }
    }

    fn run(
        &self,
        translation: &Translation,
        session: &mut dyn Session,
        parameters: &Parameters,
        mut taker: Option<&mut Taker>,
    ) -> Result<u64> {
        let Translation { program, slot_names, .. } = translation;
        let given: Vec<Option<&Value>> = arguments(&program.slots, parameters);
        let missing = program.steps.iter().flat_map(|step| &step.slots).find_map(|&slot| match &program.slots[slot] {
            Slot::Positional(position) if given[slot].is_none() => Some(format!("`?` at position {position}")),
            Slot::Named(name) if given[slot].is_none() => Some(format!("`@{name}`")),
            _ => None,
        });
        if let Some(parameter) = missing {
            return Err(Error::failed(format!("the parameter {parameter} has no value")));
        }
        let mut values: Vec<Value> = given.into_iter().map(|value| value.cloned().unwrap_or_default()).collect();
        let types: Vec<_> =
            program.declared_types().into_iter().zip(&values).map(|(declared, value)| declared.or(type_of(value))).collect();
        let (mut next, mut changed) = (0, 0);
        while let Some(step) = program.steps.get(next) {
            let sql = self.prepare(translation, next, session, &types)?;
            let bound: Vec<(&str, Value)> =
                step.slots.iter().map(|&slot| (slot_names[slot].as_str(), values[slot].clone())).collect();
            next += 1;
            match &step.role {
                Role::Jump(target) => next = *target,
                Role::Test(otherwise) => next = if session.ask(&sql.text, &bound)?.is_empty() { *otherwise } else { next },
                Role::Assign(slots) => {
                    for (&slot, text) in slots.iter().zip(session.ask(&sql.text, &bound)?.pop().unwrap_or_default()) {
                        let to = types[slot].unwrap_or(DataType::TEXT);
                        let value = Value::from(text);
                        // SQLite may hold more digits than the type has.
                        let exact = convert(value.clone(), to);
                        values[slot] =
                            exact.or_else(|_| translate::values::cast(&value, to, DateOrder::Mdy)).map_err(Error::data)?;
                    }
                }
                Role::Query if let Some(take) = taker.take() => {
                    let wanted = if self.engine == Engine::Sqlite { &sql.fields[..] } else { &[] };
                    if !take(session, &Query { sql: &sql.text, parameters: &bound, wanted })? {
                        break;
                    }
                }
                Role::Query | Role::Change => changed += self.change(session, &sql, &bound)?,
            }
        }
        Ok(changed)
    }

    /// A step is written again only when a parameter comes with a new type.
    fn prepare(
        &self,
        translation: &Translation,
        at: usize,
        session: &mut dyn Session,
        types: &[Option<DataType>],
    ) -> Result<Arc<Sql>> {
        let (step, mut prepared) =
            (&translation.program.steps[at], translation.prepared[at].lock().unwrap_or_else(PoisonError::into_inner));
        if let Some((sql, known)) = &prepared.sql
            && prepared.shapes.len() == step.tables.len()
            && step.slots.iter().zip(known).all(|(&slot, known)| types[slot].is_none() || types[slot] == *known)
        {
            return Ok(sql.clone());
        }
        for table in &step.tables {
            if !prepared.shapes.contains_key(table) {
                let shape = Shape::of(session.ask(&Shape::query(table, self.engine), &[])?, self.engine);
                prepared.shapes.extend(shape.map(|shape| (table.clone(), shape)));
            }
        }
        let sql =
            Arc::new(translation.program.write(step, &prepared.shapes, types).map_err(|refusal| located(refusal, &self.text))?);
        prepared.sql = Some((sql.clone(), step.slots.iter().map(|&slot| types[slot]).collect()));
        Ok(sql)
    }

    fn change(&self, session: &mut dyn Session, sql: &Sql, parameters: &Parameters) -> Result<u64> {
        let changed = if sql.text.is_empty() {
            0
        } else if sql.needs_savepoint && self.engine == Engine::Sqlite {
            let outcome = session.execute(&format!("SAVEPOINT bimlc_step; {}; RELEASE bimlc_step", sql.text), parameters);
            outcome.inspect_err(|_| drop(session.execute("ROLLBACK TO bimlc_step; RELEASE bimlc_step", &[])))?
        } else {
            session.execute(&sql.text, parameters)?
        };
        Ok(if sql.counts_rows { changed } else { 0 })
    }
}

/// The value given for each slot.
fn arguments<'p, 'v>(slots: &[Slot], parameters: &'p Parameters<'v>) -> Vec<Option<&'p Value<'v>>> {
    let mut nameless = parameters.iter().filter(|parameter| parameter.0.is_empty());
    let argument = |slot: &Slot| match slot {
        Slot::Positional(_) => nameless.next(),
        Slot::Named(name) => parameters.iter().find(|parameter| parameter.0.eq_ignore_ascii_case(name)),
        Slot::Declared(_) => None,
    };
    slots.iter().map(argument).map(|found| found.map(|parameter| &parameter.1)).collect()
}

fn type_of(value: &Value) -> Option<DataType> {
    match *value {
        Value::Null => None,
        Value::Int(int) if i32::try_from(int).is_ok() => Some(DataType::Int),
        _ => Some(value.data_type()),
    }
}

/// A table as a user named it, such as `[dbo].[Order]` or `#Incoming`.
pub struct UserTable {
    /// In the connection's own dialect.
    pub quoted: String,
    /// A temporary table's keeps its `#`.
    pub name: TableName,
    pub is_temporary: bool,
}

pub fn table_name(text: &str, connection: &Connection) -> Result<UserTable> {
    let (parts, engine) = (TableName::parts(text), connection.engine);
    if let Some(database) = translated_database(connection) {
        let name =
            Name::new(&parts, Some(database)).map_err(|what| Error::failed(format!("{what} cannot be reached on {engine}")))?;
        return Ok(UserTable { quoted: name.quoted(engine), is_temporary: name.is_temporary(), name: name.0 });
    }
    let (name, dialect) = (TableName::parse(text), dialect(engine));
    let quoted = match engine {
        Engine::Sqlite => dialect.table(&name),
        _ => parts
            .iter()
            .map(|part| if part.is_empty() { String::new() } else { dialect.quote(part) })
            .collect::<Vec<_>>()
            .join("."),
    };
    Ok(UserTable { quoted, is_temporary: engine == Engine::SqlServer && name.name.starts_with('#'), name })
}
