//! What a refresh found to have changed, in words.

use std::collections::BTreeMap;

use super::Lock;
use crate::compile::FoundRows;
use crate::types::{Column, Table};

pub fn describe(old: &Lock, new: &Lock) -> Vec<String> {
    let results = result_changes(old, new);
    let (old, new) = (labelled(old), labelled(new));
    let mut lines: Vec<String> = old.keys().filter(|label| !new.contains_key(*label)).map(|label| format!("- {label}")).collect();
    for (label, table) in &new {
        match old.get(label) {
            None => lines.push(format!("+ {label} ({} columns)", table.columns.len())),
            Some(was) => lines.extend(table_changes(was, table).into_iter().map(|change| format!("~ {label}: {change}"))),
        }
    }
    lines.extend(results);
    lines
}

fn result_changes(old: &Lock, new: &Lock) -> Vec<String> {
    fn labelled(lock: &Lock) -> BTreeMap<String, &FoundRows> {
        let all = lock.rows.iter().flat_map(|(connection, answers)| answers.iter().map(move |answer| (connection, answer)));
        all.map(|(connection, (request, [found]))| (format!("{connection}: {request}"), found)).collect()
    }
    let (old, new) = (labelled(old), labelled(new));
    let gone = old.keys().filter(|label| !new.contains_key(*label)).map(|label| format!("- {label}"));
    let change = |(label, found): (&String, &&FoundRows)| match old.get(label) {
        None => Some(format!("+ {label} ({} rows)", found.rows.len())),
        Some(was) if was == found => None,
        Some(was) if was.columns != found.columns => Some(format!("~ {label}: the columns have changed")),
        Some(was) => Some(match (surplus(found, was), surplus(was, found)) {
            (0, 0) => format!("~ {label}: the rows are in another order"),
            (added, removed) => format!("~ {label}: rows new: {added}, gone: {removed}"),
        }),
    };
    gone.chain(new.iter().filter_map(change)).map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

/// How many rows of one result the other lacks.
fn surplus(one: &FoundRows, other: &FoundRows) -> usize {
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    one.rows.iter().for_each(|row| *counts.entry(row).or_default() += 1);
    other.rows.iter().for_each(|row| _ = counts.entry(row).and_modify(|count| *count = count.saturating_sub(1)));
    counts.values().sum()
}

fn labelled(lock: &Lock) -> BTreeMap<String, &Table> {
    let mut tables = BTreeMap::new();
    for (connection, answers) in &lock.tables {
        for (request, table) in answers.iter().flat_map(|(request, tables)| tables.iter().map(move |table| (request, table))) {
            let name = if table.name.name.is_empty() {
                request.split_whitespace().collect::<Vec<_>>().join(" ")
            } else if request.starts_with("import ") {
                format!("import {}", table.name)
            } else {
                table.name.to_string()
            };
            tables.insert(if connection.is_empty() { name } else { format!("{connection}: {name}") }, table);
        }
    }
    tables
}

fn table_changes(old: &Table, new: &Table) -> Vec<String> {
    let shape = |column: &Column| format!("{}{}", column.data_type, if column.not_null { " not null" } else { "" });
    let find = |table: &'_ Table, name: &str| table.columns.iter().find(|column| column.name == name).map(shape);
    let mut changes: Vec<String> =
        old.column_names().filter(|name| find(new, name).is_none()).map(|name| format!("column {name} is gone")).collect();
    for column in &new.columns {
        match find(old, &column.name) {
            None => changes.push(format!("column {} is new ({})", column.name, shape(column))),
            Some(was) if was != shape(column) => {
                changes.push(format!("column {} was {was}, and is {}", column.name, shape(column)))
            }
            Some(_) => {}
        }
    }
    if old.key() != new.key() {
        changes.push(format!("the key was ({}), and is ({})", old.key().join(", "), new.key().join(", ")));
    }
    if changes.is_empty() && old != new {
        changes.push("its indexes, its defaults or other details have changed".into());
    }
    changes
}
