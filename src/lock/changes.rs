//! What a refresh found to have changed, in words.

use std::collections::BTreeMap;

use super::Lock;
use crate::types::{Column, Table};

pub fn describe(old: &Lock, new: &Lock) -> Vec<String> {
    let (old, new) = (labelled(old), labelled(new));
    let mut lines: Vec<String> = old.keys().filter(|label| !new.contains_key(*label)).map(|label| format!("- {label}")).collect();
    for (label, table) in &new {
        match old.get(label) {
            None => lines.push(format!("+ {label} ({} columns)", table.columns.len())),
            Some(was) => lines.extend(table_changes(was, table).into_iter().map(|change| format!("~ {label}: {change}"))),
        }
    }
    lines
}

fn labelled(lock: &Lock) -> BTreeMap<String, &Table> {
    let mut tables = BTreeMap::new();
    for (connection, answers) in &lock.tables {
        for (request, table) in answers.iter().flat_map(|(request, tables)| tables.iter().map(move |table| (request, table))) {
            let name = if table.name.name.is_empty() {
                request.split_whitespace().collect::<Vec<_>>().join(" ")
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
    changes
}
