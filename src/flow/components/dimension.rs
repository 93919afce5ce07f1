//! Slowly Changing Dimension: routes each row by how it differs from the dimension's current one. It writes nothing.

use arrow_array::Array;

use super::reference::{Comparable, Index, Reference, comparison_type, describe_key};
use super::refusals::at_row;
use super::{Bound, Context, Emit, Operator};
use crate::connectors::UserSql;
use crate::diagnostic::{Error, Result};
use crate::plan::columns::position_in;
use crate::plan::{self, Attribute, Component, Engine};
use crate::sql::scan::{self, Token};
use crate::types::{Batch, DataType, Field, Value, Vector, cast};

const OUTPUTS: [&str; 6] = ["Unchanged", "New", "FixedAttribute", "ChangingAttribute", "HistoricalAttribute", "InferredMember"];

/// In the order of `OUTPUTS`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Route {
    Unchanged,
    New,
    Fixed,
    Changing,
    Historical,
    Inferred,
}

struct Compared {
    position: usize,
    data_type: DataType,
    current: Comparable,
    on_difference: Route,
}

struct Dimension {
    input: Vec<Field>,
    keys: Vec<usize>,
    index: Index,
    /// The first that differs decides.
    attributes: Vec<Compared>,
    inferred: Option<Vector>,
    fail_on_fixed_change: bool,
}

pub fn bind<'a>(component: &Component, settings: &plan::Dimension, input: &[Field], context: &Context) -> Result<Bound<'a>> {
    let mut columns: Vec<_> = settings.columns.iter().collect();
    let precedence = [Attribute::Key, Attribute::Fixed, Attribute::Historical, Attribute::Changing];
    columns.sort_by_key(|column| precedence.iter().position(|&kind| kind == column.2));
    let key_count = columns.iter().filter(|column| column.2 == Attribute::Key).count();
    if key_count == 0 {
        return Err(Error::failed("it has no key column"));
    }
    let connection = context.host.connection(&settings.connection)?;
    let engine = if connection.tsql.is_some() { Engine::SqlServer } else { connection.engine };
    let sql = UserSql::new(&current_rows(&settings.query, settings.current_rows.as_deref(), engine), &connection)?;
    let wanted: Vec<&str> = columns.iter().map(|column| column.1.as_str()).chain(settings.inferred_column.as_deref()).collect();
    let reference = Reference::load(context.host, &settings.connection, &sql, &wanted)?;
    let (mut keys, mut key_types, mut attributes) = (Vec::new(), Vec::new(), Vec::new());
    for (at, (name, _, kind)) in columns.iter().enumerate() {
        let position = position_in(input, name, "the input")?;
        let data_type = comparison_type(&input[position], &reference.fields[at], true)?;
        let on_difference = match kind {
            Attribute::Fixed => Route::Fixed,
            Attribute::Historical => Route::Historical,
            Attribute::Changing => Route::Changing,
            Attribute::Key => {
                keys.push(position);
                key_types.push(data_type);
                continue;
            }
        };
        let current = Comparable::new([&reference.columns[at]], &[data_type]);
        attributes.push(Compared { position, data_type, current, on_difference });
    }
    let index = Index::new(&reference.columns[..key_count], key_types);
    if index.duplicates > 0 {
        context.warn(
            &component.name,
            &format!("the dimension repeats a key in {} of its current rows; the first wins", index.duplicates),
        );
    }
    let inferred = reference.columns.get(columns.len()).map(|marks| cast(marks, DataType::Bit, 0, &mut Vec::new()));
    let fail_on_fixed_change = settings.fail_on_fixed_change;
    let dimension = Dimension { input: input.to_vec(), keys, index, attributes, inferred, fail_on_fixed_change };
    Ok(Bound::new(dimension, OUTPUTS.map(|name| (name.into(), input.to_vec()))))
}

/// The query for all the current rows. SSIS writes one for a single key, whose tests with a `?` are dropped.
fn current_rows(query: &str, condition: Option<&str>, engine: Engine) -> String {
    let query = scan::trim_end(query, engine);
    let outer: Vec<Token> = scan::top_level(query, engine).collect();
    let end = outer.iter().find(|token| ["group", "having", "order", "option"].iter().any(|word| token.is(word)));
    let end = end.map_or(query.len(), |token| token.start);
    let clause: Vec<&Token> = outer.iter().filter(|token| token.start < end).skip_while(|token| !token.is("where")).collect();
    let joints: Vec<&&Token> = clause.iter().filter(|token| token.is("where") || token.is("and")).collect();
    let ends = joints.iter().skip(1).map(|token| token.start).chain([end]);
    let tests = joints.iter().zip(ends).map(|(joint, end)| &query[joint.start + joint.text.len()..end]);
    let kept: Vec<&str> = tests.filter(|test| !scan::code(test, engine).any(|token| token.is("?"))).collect();
    let all = [kept.join("AND"), condition.unwrap_or("").into()];
    let all: Vec<String> = all.iter().filter(|test| !test.trim().is_empty()).map(|test| format!("({test}\n)")).collect();
    let filter = if all.is_empty() { String::new() } else { format!("WHERE {}", all.join(" AND ")) };
    format!("{} {filter} {}", &query[..clause.first().map_or(end, |token| token.start)], &query[end..])
}

impl Operator for Dimension {
    fn push(&mut self, _: usize, batch: Batch, emit: &mut Emit) -> Result<()> {
        let matches = self.index.matches(&batch, &self.keys);
        let arriving = |compared: &Compared| Comparable::new([&batch.columns[compared.position]], &[compared.data_type]);
        let arriving: Vec<Comparable> = self.attributes.iter().map(arriving).collect();
        let (mut routed, mut ours, mut theirs) = (OUTPUTS.map(|_| Vec::new()), Vec::new(), Vec::new());
        for row in 0..batch.rows {
            let known = matches.value(row) as usize;
            let differs = |(compared, arriving): &(&Compared, &Comparable)| {
                arriving.identity(row, &mut ours).is_none_or(|ours| Some(ours) != compared.current.identity(known, &mut theirs))
            };
            let route = if matches.is_null(row) {
                Route::New
            } else if self.inferred.as_ref().is_some_and(|marks| marks.get(known) == Value::Bit(true)) {
                Route::Inferred
            } else {
                match self.attributes.iter().zip(&arriving).find(differs) {
                    Some((compared, _)) if compared.on_difference == Route::Fixed && self.fail_on_fixed_change => {
                        let [key, value] =
                            [&self.keys[..], &[compared.position]].map(|columns| describe_key(&batch, row, columns, &self.input));
                        return Err(at_row(
                            Error::data(format!("{value} would change a fixed attribute, for {key}")),
                            &batch,
                            row,
                        ));
                    }
                    found => found.map_or(Route::Unchanged, |(compared, _)| compared.on_difference),
                }
            };
            routed[route as usize].push(row as u32);
        }
        routed.iter().enumerate().try_for_each(|(output, rows)| emit(output, batch.take(rows)))
    }
}
