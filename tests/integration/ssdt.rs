//! The SQL Server database project in a build.

use bimlc::plan::Engine;

use crate::support::{Project, on, tree};

#[test]
fn only_a_sql_server_target_gets_a_project_which_declares_no_dbo() {
    let project = Project::empty();
    project.write("c.yaml", "connections:\n  R&D: sqlite:t.db\n  unused: sqlite:u.db\n");
    project.write("v.yaml", "views:\n  dbo.one: { connection: R&D, sql: SELECT 1 AS n }\n");
    let folder = project.root.path().join("output/ssdt");
    project.ok(&["build", "--dialect", "sqlserver"]);
    let files = tree(&folder);
    assert!(files.keys().all(|name| name.starts_with("R&D/") && !name.contains("Schemas/dbo")), "{:?}", files.keys());
    assert!(files["R&D/R&D.sqlproj"].contains("<Name>R&amp;D</Name>"));
    assert_eq!(files["R&D/Views/dbo.one.sql"].trim(), "CREATE VIEW [dbo].[one] AS\nSELECT 1 AS n;");
    project.ok(&["build"]);
    assert!(!folder.exists());
}

#[test]
fn a_database_made_from_the_project_loads_without_a_deploy() {
    on(Engine::SqlServer, |database| {
        let project = Project::on(database);
        project.write("t.csv", "id,v\n1,a\n");
        project.table("file: t.csv, load: merge, key: [id], history: true, columns: { id: int, v: nvarchar(5) }");
        project.ok(&["build"]);
        let files = tree(&project.root.path().join("output/ssdt/warehouse"));
        for kind in ["Schemas/", "Tables/", "Indexes/"] {
            files.iter().filter(|(name, _)| name.starts_with(kind)).for_each(|(_, sql)| database.execute_script(sql));
        }
        assert_eq!(project.written(&["--no-deploy"]), 1);
    });
}
