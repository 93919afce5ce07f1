//! The SQL written in a package, as one file for each task or component that has any.

use super::{Files, file_name};
use crate::plan::{Package, Relation, Step, Task, Text, Work};

pub fn add_sql(files: &mut Files, package: &Package) {
    let folder = format!("load/{}", file_name(&package.root.name));
    let mut add = |path: &[&str], sql: &str| {
        if !sql.trim().is_empty() {
            files.add(format!("{folder}/{}.sql", file_name(&path.join("."))), sql);
        }
    };
    package.root.parts().for_each(|task| visit(task, &[], &mut add));
}

fn visit(task: &Task, outer: &[&str], add: &mut impl FnMut(&[&str], &str)) {
    let path = [outer, &[&task.name]].concat();
    match &task.work {
        Work::Sql { sql: Text::Direct(sql), .. } => add(&path, sql),
        Work::DataFlow(components) => {
            for component in components {
                statements(&component.step).for_each(|sql| add(&[&path[..], &[&component.name]].concat(), sql));
            }
        }
        _ => {}
    }
    task.parts().for_each(|inner| visit(inner, &path, add));
}

fn statements(step: &Step) -> impl Iterator<Item = &String> {
    fn query(from: &Relation) -> Option<&String> {
        if let Relation::Query(Text::Direct(sql)) = from { Some(sql) } else { None }
    }
    let found = match step {
        Step::DatabaseSource { from, .. } => [query(from), None],
        Step::Lookup(lookup) => [lookup.from.as_ref().and_then(query), lookup.keyed_query.as_ref()],
        Step::Command { sql, .. } => [Some(sql), None],
        Step::Dimension(dimension) => [Some(&dimension.query), None],
        _ => [None, None],
    };
    found.into_iter().flatten()
}
