//! A build's files: the plan, the DDL, the SSDT projects and the load SQL.

use super::{Files, file_name, packages, ssdt};
use crate::diagnostic::Result;
use crate::plan::{Engine, Plan, json_lines};
use crate::sql::{Object, Statements, Templates, objects};

pub const PLAN_FILE: &str = "plan.json";

pub(super) fn plan_alone(plan: &Plan) -> Files {
    let mut files = Files::default();
    files.add(PLAN_FILE, json_lines(plan, 4));
    files
}

pub fn build(plan: &Plan) -> Result<Files> {
    let (templates, mut files) = (Templates::new(&plan.templates), plan_alone(plan));
    for (connection, settings) in &plan.connections {
        let (statements, folder) = (Statements::new(&templates, settings.engine), format!("ddl/{}", file_name(connection)));
        let databases = plan.databases.get(connection).into_iter().flatten().map(|name| statements.database(name));
        let databases: Vec<String> = databases.filter(|sql| !matches!(sql.as_deref(), Ok(""))).collect::<Result<_>>()?;
        let objects = objects(plan, connection);
        if settings.engine == Engine::SqlServer {
            ssdt::add_project(&mut files, connection, &objects, statements)?;
        }
        let mut scripts = Vec::new();
        for object in objects {
            let kind = if matches!(object, Object::Schema(_)) { ".schema" } else { "" };
            scripts.push((
                format!("{folder}/{}{kind}.sql", file_name(&object.label())),
                statements.script(&statements.create(&object)?),
            ));
        }
        if !scripts.is_empty() {
            let all: Vec<&str> = scripts.iter().map(|(_, script)| script.as_str()).collect();
            files.add(format!("{folder}/create.sql"), [statements.dialect.script_start(), &all.join("\n")].concat());
        }
        if !databases.is_empty() {
            files.add(format!("{folder}/database.sql"), statements.script(&databases));
        }
        scripts.into_iter().for_each(|(path, script)| files.add(path, script));
    }
    for load in &plan.loads {
        let folder = format!("load/{}", file_name(&load.name));
        files.add(format!("{folder}/load.sql"), load.sql.clone());
        let others = [("extract", load.database().map(|input| &input.sql)), ("after", load.after_sql.as_ref())];
        others
            .into_iter()
            .filter_map(|(name, sql)| Some((name, sql?)))
            .for_each(|(name, sql)| files.add(format!("{folder}/{name}.sql"), sql.clone()));
    }
    plan.packages.iter().for_each(|package| packages::add_sql(&mut files, package));
    Ok(files)
}
