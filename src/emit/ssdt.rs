//! An SDK-style SQL Server database project: one plain `CREATE` in each file.

use quick_xml::escape::escape;

use super::{Files, file_name, guid};
use crate::diagnostic::Result;
use crate::sql::{Object, Statements};
use crate::types::TableName;

const DEFAULT_SCHEMA: &str = "dbo";

/// bimlc's own tables are declared too: `run --no-deploy` needs them, and a publish may drop what the project lacks.
pub fn add_project(files: &mut Files, connection: &str, objects: &[Object], statements: Statements) -> Result<()> {
    if objects.is_empty() {
        return Ok(());
    }
    let name = file_name(connection);
    files.add(format!("ssdt/{name}/{name}.sqlproj"), project_file(&name));
    let mut add = |path: String, sql: String| files.add(format!("ssdt/{name}/{path}.sql"), sql);
    // The kind comes first, since MSBuild would leave out the folder of a schema named `bin` or `obj`.
    let path = |kind: &str, name: &TableName| format!("{kind}/{}", file_name(&name.to_string()));
    for object in objects {
        match object {
            Object::Schema(schema) if schema.eq_ignore_ascii_case(DEFAULT_SCHEMA) => {}
            Object::Schema(schema) => add(format!("Schemas/{}", file_name(schema)), statements.schema(schema, false)?),
            Object::View(view) => add(path("Views", &view.name), statements.view(view, "create")?),
            Object::Table(table, _) => {
                add(path("Tables", &table.name), statements.table(table, false)?);
                for index in &table.indexes {
                    let index_name = table.name.with_suffix(&format!(".{}", index.name));
                    add(path("Indexes", &index_name), statements.index(&table.name, index, false)?);
                }
            }
        }
    }
    Ok(())
}

fn project_file(name: &str) -> String {
    // From the name, so that a solution which refers to the project outlives a build.
    let guid = guid(name);
    // MSBuild expands `$(…)` and `@(…)` in a property.
    let name = escape(name.replace('$', "%24").replace('@', "%40"));
    format!(
        r#"<?xml version="1.0" encoding="utf-8"?>
<Project DefaultTargets="Build">
  <Sdk Name="Microsoft.Build.Sql" Version="2.2.0" />
  <PropertyGroup>
    <Name>{name}</Name>
    <ProjectGuid>{guid}</ProjectGuid>
    <DSP>Microsoft.Data.Tools.Schema.Sql.Sql160DatabaseSchemaProvider</DSP>
    <ModelCollation>1033, CI</ModelCollation>
  </PropertyGroup>
</Project>
"#
    )
}
