//! Sources as packages. bimlc's own runner runs those packages, in place of SSIS.

use std::fs;

use bimlc::connectors::Pool;
use bimlc::diagnostic::Report;
use bimlc::lock::{LockCatalog, Policy};
use bimlc::plan::{Engine, Plan};

use super::{WAREHOUSE, assert_holds, exported};
use crate::support::{Database, Finished, Project, on};

/// A project whose table `s.t` is loaded by the package that an export would write.
struct Lowered<'d> {
    project: Project,
    database: &'d Database,
}

impl<'d> Lowered<'d> {
    fn new(database: &'d Database, project: Project) -> Self {
        project.ok(&["deploy"]);
        project.ok(&["build"]);
        let (path, folder) = (project.root.path().join("output/plan.json"), project.path(""));
        let (plan, pool) = (Plan::from_json(&fs::read_to_string(&path).unwrap()).unwrap(), Pool::new(&folder, None));
        let (mut catalog, mut report) = (LockCatalog::open(&folder, &folder, &pool, Policy::Fill).unwrap(), Report::default());
        let lowered = bimlc::emit::ssis::lower(&plan, &plan.accesses(None, &[]).unwrap(), &mut catalog, &mut report);
        let lowered = lowered.unwrap_or_else(|| panic!("{}", report.render(false)));
        assert!(lowered.loads.is_empty());
        fs::write(path.with_file_name("lowered.json"), serde_json::to_string(&lowered).unwrap()).unwrap();
        Self { project, database }
    }

    /// Reads the table `origin`, which has these columns.
    fn of_table(database: &'d Database, columns: &str, settings: &str) -> Self {
        database.execute(&format!("CREATE TABLE origin ({columns})"));
        let project = Project::empty();
        project.connect(&[("warehouse", database), ("erp", database)]);
        let table = format!("t: {{ table: dbo.origin, {settings} }}");
        project.write("s.yaml", format!("sources:\n  s: {{ connection: erp, target: warehouse, tables: {{ {table} }} }}\n"));
        Self::new(database, project)
    }

    fn run_after(&self, change: &str) -> Finished {
        self.database.execute(change);
        let connections = self.project.path("connections.yaml");
        let names = ["warehouse", "erp"].into_iter().filter(|name| fs::read_to_string(&connections).unwrap().contains(name));
        let flags: Vec<String> = names.map(|name| format!("--connection={name}={}", self.database.url)).collect();
        let flags = flags.iter().map(String::as_str);
        self.project.call(&["run", "output/lowered.json"].into_iter().chain(flags).collect::<Vec<_>>())
    }

    /// The rows that were read and written, as the load recorded them.
    #[track_caller]
    fn load_after(&self, change: &str) -> String {
        let finished = self.run_after(change);
        assert_eq!(finished.status, 0, "{}", finished.stderr);
        self.database.rows("SELECT TOP 1 rows_read, rows_written FROM {_bimlc.loads} ORDER BY load_id DESC").concat()
    }

    #[track_caller]
    fn fails_after(&self, change: &str, naming: &str) {
        let finished = self.run_after(change);
        assert!(finished.status == 1 && finished.stderr.contains(naming), "{}", finished.stderr);
    }
}

#[test]
fn a_full_load_replaces_the_rows_or_leaves_them_all() {
    on(Engine::SqlServer, |database| {
        let overrides = "{ loud: { type: nvarchar(9), expression: UPPER(v) }, id: bigint not null }";
        let settings = format!("key: [id], history: true, audit: [loaded_at], column_overrides: {overrides}");
        let load = Lowered::of_table(database, "id int, v nvarchar(9)", &settings);
        let rows = || database.rows("SELECT id, v, loud FROM {s.t} WHERE _loaded_at IS NOT NULL");
        assert_eq!(load.load_after("INSERT INTO origin VALUES (1, 'a'), (2, 'b')"), "2|2");
        load.load_after("DELETE FROM origin WHERE id = 1; UPDATE origin SET v = 'B'");
        assert_eq!(rows(), ["2|B|B"]);
        let history = database.rows("SELECT id, v, CASE WHEN _valid_to IS NULL THEN 'open' ELSE 'shut' END FROM {s.t_history}");
        assert_eq!(history, ["1|a|shut", "2|B|open", "2|b|shut"]);
        load.fails_after("INSERT INTO origin VALUES (2, 'c')", "duplicate");
        load.fails_after("DELETE FROM origin", "allow_empty");
        assert_eq!(rows(), ["2|B|B"]);
    });
}

#[test]
fn a_merge_reads_recent_rows_and_still_finds_deletes() {
    on(Engine::SqlServer, |database| {
        let settings = "load: merge, key: [id], watermark: at, deletes: mark, history: true";
        let load = Lowered::of_table(database, "id int, v nvarchar(9), at datetime2(3)", settings);
        let first = "INSERT INTO origin VALUES (1, 'a', '2020-01-01'), (2, 'b', '2020-01-01'), (3, 'c', '2020-06-01 12:00'), (4, 'd', '9000-01-01')";
        assert_eq!(load.load_after(first), "4|4");
        // The row from the future has not moved the mark, and the late one is within the overlap.
        let second = "DELETE FROM origin WHERE id = 1; UPDATE origin SET v = 'C' WHERE id = 3; INSERT INTO origin VALUES (5, 'e', '2020-06-01 11:00'), (6, 'f', NULL)";
        assert_eq!(load.load_after(second), "4|4");
        let rows = database.rows("SELECT id, v, _deleted FROM {s.t}");
        assert_eq!(rows, ["1|a|1", "2|b|0", "3|C|0", "4|d|0", "5|e|0", "6|f|0"]);
        assert_eq!(database.rows("SELECT id FROM {s.t_history} WHERE _valid_to IS NOT NULL"), ["1", "3"]);
        assert_eq!(load.load_after("SELECT 1"), "4|0");
        load.project.ok(&["verify"]);
        assert_eq!(load.project.written(&[]), 0, "bimlc takes the table over as it is");
    });
}

#[test]
fn an_append_with_a_watermark_counts_equal_rows() {
    on(Engine::SqlServer, |database| {
        let settings = "load: append, watermark: n, after_sql: \"DELETE FROM s.t WHERE v = 'x'\"";
        let load = Lowered::of_table(database, "n int, v nvarchar(9)", settings);
        assert_eq!(load.load_after("INSERT INTO origin VALUES (1, 'a'), (5000, 'b'), (NULL, 'n'), (2, 'x')"), "4|4");
        assert_eq!(load.load_after("INSERT INTO origin VALUES (5000, 'b'), (5000, 'B'), (4500, 'c')"), "5|3");
        assert_eq!(database.rows("SELECT n, v FROM {s.t}"), ["1|a", "4500|c", "5000|B", "5000|b", "5000|b", "NULL|n"]);
    });
}

#[test]
fn files_are_merged_in_name_order_or_appended_and_archived() {
    for (settings, rows) in
        [("load: merge, key: [id]", &["1|a", "2|c"][..]), ("load: append, archive: done", &["1|a", "2|b", "2|c"])]
    {
        on(Engine::SqlServer, |database| {
            let project = Project::on(database);
            let format = r#"format: { delimiter: ";", row_delimiter: "\n" }"#;
            project.table(&format!("file: in/*.csv, {format}, {settings}, columns: {{ id: int, v: text }}"));
            project.write("in/1.csv", "v;other;id\na;x;1\nb;x;2\n");
            project.write("in/2.csv", "v;other;id\nc;x;2\n");
            let load = Lowered::new(database, project);
            load.load_after("SELECT 1");
            load.load_after("SELECT 1");
            assert_eq!(database.rows("SELECT id, v FROM {s.t}"), rows);
            assert_eq!(load.project.path("done/2.csv").exists(), settings.contains("archive"));
        });
    }
}

#[test]
fn a_batch_calls_its_tables_in_order_and_says_what_is_not_kept() {
    let project = Project::empty();
    let tables = "a: { table: dbo.A, columns: { id: int } }, b: { query: SELECT id FROM s.a, columns: { id: int } }";
    project.write(
        "s.yaml",
        format!("{WAREHOUSE}sources:\n  s: {{ connection: warehouse, target: warehouse, tables: {{ {tables} }} }}\n"),
    );
    project.fails(0, &["export", "ssis", "--locked", "-o", "ssis"], &["guarantee", "atomic", "`warehouse` is left for"]);
    let files = exported(&project);
    assert_holds(&files["s.dtsx"], &["<PackageName>s.a.dtsx<", r#"DTS:From="Package\s_a" DTS:To="Package\s_b""#]);
    assert_holds(
        &files["s.b.dtsx"],
        &["Microsoft.OLEDBSource", "Microsoft.OLEDBDestination", "Project.ConnectionManagers[warehouse]"],
    );
    assert_holds(&files["Project.dtproj"], &[r#""s.dtsx" SSIS:EntryPoint="1""#, r#""s.a.dtsx" SSIS:EntryPoint="0""#]);
}

#[test]
fn a_setting_that_ssis_cannot_express_is_refused_by_name() {
    for (settings, naming) in [
        ("on_error: reject", "`on_error: reject`"),
        ("load: append", "without `archive`"),
        ("format: { null_values: [x] }", "`null_values`"),
        ("format: { delimiter: \";\" }", "`row_delimiter`"),
    ] {
        let project = Project::empty();
        project.write("c.yaml", WAREHOUSE);
        project.table(&format!("file: t.csv, columns: {{ id: int }}, {settings}"));
        project.fails(2, &["export", "ssis", "-o", "ssis"], &["unsupported", "`s.t`", naming]);
        assert!(!project.root.path().join("ssis").exists());
        project.write("c.yaml", "connections:\n  warehouse: sqlite:w.db\n");
        project.fails(2, &["export", "ssis", "-o", "ssis"], &["unsupported", "--dialect sqlserver"]);
    }
}
