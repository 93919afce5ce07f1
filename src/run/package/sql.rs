//! The Execute SQL task.

use super::Frame;
use super::sessions::Use;
use super::variables::Held;
use crate::connectors::UserSql;
use crate::diagnostic::{Error, Result};
use crate::flow::argument;
use crate::plan::{Binding, Engine, SqlParameter, SqlResults, Text};
use crate::run::TaskRecord;
use crate::sql::{dialect, scan};
use crate::types::{DataType, Field, Value, position_of};

impl Frame<'_> {
    pub(super) fn run_sql(
        &self,
        connection: &str,
        sql: &Text,
        parameters: &[SqlParameter],
        results: &SqlResults,
        record: &mut TaskRecord,
    ) -> Result<()> {
        let (settings, mut text) = (self.access(connection)?.connection, self.content(sql)?);
        let mut values = parameters
            .iter()
            .map(|parameter| Ok((parameter.name.as_str(), argument(parameter, self)?)))
            .collect::<Result<Vec<_>>>()?;
        let outputs: Vec<&SqlParameter> = parameters.iter().filter(|parameter| parameter.is_output).collect();
        if !outputs.is_empty() {
            if settings.engine != Engine::SqlServer || !matches!(results, SqlResults::None) {
                return Err(Error::failed(
                    "bimlc implements output parameters only on SQL Server, in a task without a result set",
                ));
            }
            text = self.with_outputs(&text, parameters);
            values.iter_mut().for_each(|value| value.0 = "");
        }
        let statement = UserSql::new(&text, &settings)?;
        let (mut fields, mut rows) = (Vec::new(), Vec::new());
        let usage = Use::Statements {
            leaves_state: leaves_state(&text, settings.tsql.as_ref().map_or(settings.engine, |_| Engine::SqlServer)),
        };
        self.with_session(connection, usage, &mut |session| match results {
            SqlResults::None if outputs.is_empty() => {
                statement.execute(session, &values).map(|changed| record.rows_written = changed)
            }
            _ => statement.read(session, &values, &mut |found, batch| {
                fields = found.to_vec();
                let wanted = if matches!(results, SqlResults::Full(_)) { batch.rows } else { batch.rows.min(1 - rows.len()) };
                if let Some(fault) = batch.faults.iter().find(|fault| fault.row < wanted) {
                    return Err(Error::data(batch.describe(fault, |column| &found[column].name)));
                }
                rows.extend((0..wanted).map(|row| batch.row(row)));
                Ok(())
            }),
        })?;
        record.rows_read = rows.len() as u64;
        match results {
            SqlResults::None => {
                outputs.iter().zip(rows.concat()).try_for_each(|(output, value)| self.set(&output.variable, value))
            }
            SqlResults::Full(variable) => self.hold(variable, Held::table(&fields, rows)),
            SqlResults::SingleRow(bindings) => {
                let row = rows.first().ok_or_else(|| Error::failed("a single row was expected, and the query gave none"))?;
                bindings.iter().try_for_each(|binding| self.set(&binding.variable, bound_value(binding, &fields, row)?))
            }
        }
    }

    /// The driver returns no output parameters, so each parameter becomes a local variable, and the outputs are selected at the end.
    fn with_outputs(&self, sql: &str, parameters: &[SqlParameter]) -> String {
        let local = |position: usize| format!("@bimlc_{position}");
        let declaration = |(position, parameter): (usize, &SqlParameter)| {
            let data_type = parameter.data_type.or(self.type_of(&parameter.variable)).unwrap_or(DataType::TEXT);
            format!("DECLARE {} {} = ?; ", local(position), dialect(Engine::SqlServer).type_name(data_type))
        };
        let names: Vec<(&str, Value)> = parameters.iter().map(|parameter| (parameter.name.as_str(), Value::Null)).collect();
        let outputs: Vec<String> =
            (0..parameters.len()).filter(|&at| parameters[at].is_output).map(|at| format!("{} AS p{at}", local(at))).collect();
        let declarations: String = parameters.iter().enumerate().map(declaration).collect();
        format!("{declarations}{}\n;SELECT {};", scan::bind(sql, Engine::SqlServer, &names, local), outputs.join(", "))
    }
}

fn bound_value(binding: &Binding, fields: &[Field], row: &[Value<'static>]) -> Result<Value<'static>> {
    let names = || fields.iter().map(|field| field.name.as_str());
    let value =
        binding.name.parse().ok().or_else(|| position_of(names(), &binding.name)).and_then(|position: usize| row.get(position));
    value.cloned().ok_or_else(|| {
        Error::failed(format!("the result has no column `{}`; it has: {}", binding.name, names().collect::<Vec<_>>().join(", ")))
    })
}

/// Whether the session may be unfit for the next task: it has a temporary table, a setting, another database or an open transaction.
fn leaves_state(sql: &str, engine: Engine) -> bool {
    let mut open_updates = 0;
    scan::code(sql, engine).any(|token| {
        open_updates += i32::from(token.is("update")) - i32::from(token.is("set"));
        let words = ["temp", "temporary", "use", "begin", "start", "attach", "pragma", "set_config"];
        open_updates < 0 || token.text.starts_with('#') || words.iter().any(|word| token.is(word))
    })
}
