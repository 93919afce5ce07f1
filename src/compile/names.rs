//! Names that must differ, in the metadata and in each target.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use super::syntax::Node;
use crate::diagnostic::{Code, Report, Span, Spanned};
use crate::sql::{Dialect, OWN_SCHEMA, dialect};
use crate::types::{Table, TableName};

/// The first node of each name. Later ones are errors.
pub fn unique<'n>(nodes: impl IntoIterator<Item = &'n Node>, what: &str, report: &mut Report) -> Vec<&'n Node> {
    let mut first: HashMap<&str, Span> = HashMap::new();
    let is_first = |node: &&'n Node| {
        let earlier = *first.entry(&node.name).or_insert(node.span);
        if earlier != node.span {
            duplicate(format!("there is already a {what} `{}`", node.name), node.span, earlier, report);
        }
        earlier == node.span
    };
    nodes.into_iter().filter(is_first).collect()
}

fn duplicate(message: String, span: Span, earlier: Span, report: &mut Report) {
    let at = report.sources.locate(earlier);
    let help = format!("the other is at {}:{}", at.path, at.line);
    report.error(Code::DuplicateName, span, message).help(help);
}

/// The one of `known` whose scoped name, such as `DW.stg.Order`, is `wanted` or ends with it.
pub fn resolve<'k, T>(what: &str, wanted: Spanned<&str>, known: &'k [(String, T)], report: &mut Report) -> Option<&'k T> {
    let ends_with = |scoped: &str| scoped.strip_suffix(wanted.value).is_some_and(|start| start.ends_with('.'));
    let whole = known.iter().find(|(scoped, _)| scoped == wanted.value);
    let found: Vec<_> = whole.map_or_else(|| known.iter().filter(|(scoped, _)| ends_with(scoped)).collect(), |whole| vec![whole]);
    match found[..] {
        [(_, only)] => return Some(only),
        [] => {
            let names = known.iter().flat_map(|(scoped, _)| [scoped.as_str(), scoped.rsplit('.').next().unwrap_or("")]);
            report.error(Code::UnknownName, wanted.span, format!("there is no {what} `{}`", wanted.value)).suggest(&wanted, names)
        }
        [(first, _), (second, _), ..] => {
            report.error(Code::Conflict, wanted.span, format!("`{}` could be `{first}` or `{second}`", wanted.value))
        }
    };
    None
}

/// The tables and views of every target.
#[derive(Default)]
pub struct Names(HashMap<(String, TableName), (TableName, Span)>);

/// A name as the database tells it from others. Case never counts, so that a project works in any of them.
pub fn folded(name: &TableName, dialect: &dyn Dialect) -> TableName {
    let stored = dialect.stored_name(name);
    TableName { schema: stored.schema.map(|schema| schema.to_lowercase()), name: stored.name.to_lowercase() }
}

/// Equal for any two names by which queries mean one table, with or without the default schema.
pub fn reference_key(name: &TableName, dialect: &dyn Dialect) -> TableName {
    let mut name = folded(name, dialect);
    name.schema.take_if(|schema| schema == "dbo" || schema == "public");
    name
}

impl super::Compiler<'_> {
    /// Reserves a table's name, and checks it and its columns against what the target can hold.
    pub(super) fn claim(&mut self, connection: &str, table: &Table, span: Span) {
        let dialect = dialect(self.plan.connections[connection].engine);
        let (report, name, stored) = (&mut *self.report, &table.name, dialect.stored_name(&table.name));
        let key = folded(name, dialect);
        if key.schema.as_deref().unwrap_or(&key.name).starts_with(OWN_SCHEMA) {
            report.error(Code::Conflict, span, format!("`{name}`: names that start with `{OWN_SCHEMA}` are bimlc's own"));
        }
        match self.names.0.entry((connection.into(), key)) {
            Entry::Vacant(free) => drop(free.insert((name.clone(), span))),
            Entry::Occupied(taken) if taken.get().1 == span => {
                report
                    .error(Code::DuplicateName, span, format!("two tables would both be `{name}` in `{connection}`"))
                    .help("tell them apart with `target_name: \"{schema}_{table}\"`, or `exclude` one");
            }
            Entry::Occupied(taken) => {
                duplicate(
                    format!("`{name}` and `{}` would be one table in `{connection}`", taken.get().0),
                    span,
                    taken.get().1,
                    report,
                );
            }
        }
        let limits = dialect.limits();
        for part in stored.schema.as_deref().into_iter().chain([stored.name.as_str()]).chain(table.column_names()) {
            let (length, unit) = if limits.name_in_bytes { (part.len(), "bytes") } else { (part.chars().count(), "characters") };
            if length > limits.name_length {
                let message =
                    format!("`{part}` has {length} {unit}, and {} allows a name {}", dialect.engine(), limits.name_length);
                report.error(Code::Limit, span, message).help("give it a shorter name; `from` and `table` keep the source's");
            } else if part.is_empty() || part.contains(char::is_control) {
                let message = format!("`{}` in `{name}` cannot be a name", part.escape_debug());
                report.error(Code::InvalidValue, span, message).help("give it another name; `from` keeps the source's");
            }
        }
        if table.columns.len() > limits.columns {
            let message =
                format!("`{name}` has {} columns, and {} allows {}", table.columns.len(), dialect.engine(), limits.columns);
            report.error(Code::Limit, span, message);
        }
        let mut seen = HashSet::new();
        for column in table.column_names().filter(|column| !seen.insert(column.to_lowercase())) {
            report.error(Code::DuplicateName, span, format!("`{name}` would have two columns named `{column}`, ignoring case"));
        }
    }
}
