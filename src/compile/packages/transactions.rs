//! A transaction can write to one database only, as there is no coordinator between two.

use std::collections::HashSet;

use indexmap::IndexSet;

use crate::diagnostic::{Code, Report, Span};
use crate::plan::{Engine, Package, Step, Task, Text, TransactionMode, Work};
use crate::sql::scan;

const WRITING_WORDS: &[&str] =
    &["into", "insert", "update", "delete", "merge", "truncate", "create", "alter", "drop", "exec", "execute", "call"];

/// Checks a task that starts a transaction.
pub fn check(start: &Task, span: Span, packages: &[Package], report: &mut Report) {
    let (mut written, mut called, mut open) = (IndexSet::new(), HashSet::new(), vec![start]);
    while let Some(task) = open.pop() {
        if task.transaction == TransactionMode::Outside || (task.disabled && task.expressions.is_empty()) {
            continue;
        }
        match &task.work {
            Work::Sequence(tasks) | Work::Loop { tasks, .. } => open.extend(tasks.iter().rev()),
            Work::Package { name, .. } if called.insert(name) => {
                open.extend(packages.iter().map(|package| &package.root).find(|root| root.name == *name));
            }
            Work::Sql { sql: Text::Direct(sql), .. } if task.expressions.is_empty() && only_reads(sql) => {}
            Work::Sql { connection, .. } => drop(written.insert(connection.as_str())),
            Work::DataFlow(components) => written.extend(components.iter().filter_map(|component| match &component.step {
                Step::DatabaseDestination { connection, .. } | Step::Command { connection, .. } => Some(connection.as_str()),
                _ => None,
            })),
            _ => {}
        }
    }
    if let (Some(first), Some(second)) = (written.first(), written.get_index(1)) {
        let message = format!("the transaction of `{}` would write to two databases, `{first}` and `{second}`", start.name);
        report
            .error(Code::Unsupported, span, message)
            .help("give each its own container, or keep one's tasks outside with the transaction mode `NoTransaction`");
    }
}

fn only_reads(sql: &str) -> bool {
    let tokens = || scan::code(sql, Engine::SqlServer);
    tokens().any(|token| token.is("select")) && !tokens().any(|token| WRITING_WORDS.iter().any(|word| token.is(word)))
}
