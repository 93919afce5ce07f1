//! A project with one source, `s`, that reads the connection `erp` or files, and loads the connection `warehouse`.

use std::fs;
use std::ops::Deref;

use bimlc::plan::Engine;

use crate::support::{Database, Project, on};

pub const COLUMNS: &str = "columns: { id: int not null, v: nvarchar(20) }";

pub struct Stage<'d> {
    project: Project,
    pub source: &'d Database,
    pub target: &'d Database,
}

pub fn on_every_target(test: impl Fn(&Stage)) {
    [Engine::Sqlite, Engine::Postgres, Engine::SqlServer].into_iter().for_each(|engine| on_target(engine, &test));
}

/// The source is on the same engine. On a server it shares the target's database, as those are slow to create.
pub fn on_target(engine: Engine, test: impl FnOnce(&Stage)) {
    on(engine, |target| {
        let own = (engine == Engine::Sqlite).then(|| Database::create(engine)).flatten();
        test(&Stage::new(own.as_ref().unwrap_or(target), target));
    });
}

/// Lines of `id,v` with one value.
pub fn numbered(rows: u32, value: &str) -> String {
    (0..rows).map(|id| format!("{id},{value}\n")).collect()
}

impl Deref for Stage<'_> {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl<'d> Stage<'d> {
    pub fn new(source: &'d Database, target: &'d Database) -> Self {
        let project = Project::empty();
        project.connect(&[("erp", source), ("warehouse", target)]);
        Self { project, source, target }
    }

    pub fn engine(&self) -> Engine {
        self.target.engine
    }

    /// The sorted texts of a folder's files.
    pub fn contents(&self, folder: &str) -> Vec<String> {
        let mut texts: Vec<String> =
            fs::read_dir(self.path(folder)).unwrap().map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
        texts.sort();
        texts
    }

    /// Declares the tables of `s`, each as its name and its settings.
    pub fn tables(&self, tables: &[(impl AsRef<str>, impl AsRef<str>)]) {
        let entries: String =
            tables.iter().map(|(name, settings)| format!("      \"{}\": {{ {} }}\n", name.as_ref(), settings.as_ref())).collect();
        self.write("s.yaml", format!("sources:\n  s:\n    connection: erp\n    target: warehouse\n    tables:\n{entries}"));
    }

    /// Declares `s.t` alone.
    pub fn table(&self, settings: &str) {
        self.tables(&[("t", settings)]);
    }

    pub fn file_table(&self, settings: &str) {
        self.table(&format!("{settings}, {COLUMNS}"));
    }

    pub fn view(&self, name: &str, sql: &str) {
        self.write(
            &format!("{name}.yaml"),
            format!("views:\n  {name}:\n    connection: warehouse\n    sql: {}\n", self.target.spell(sql)),
        );
    }

    pub fn time_type(&self) -> &'static str {
        if self.source.engine == Engine::SqlServer { "datetime2(6)" } else { "timestamp" }
    }

    pub fn create_orders(&self) {
        self.source
            .execute(&format!("CREATE TABLE orders (id int NOT NULL PRIMARY KEY, v varchar(20), changed {})", self.time_type()));
    }

    /// Creates `orders` in the source, and stages it as `s.t`.
    pub fn orders(&self, settings: &str) {
        self.create_orders();
        self.table(&format!("table: orders, {settings}"));
    }

    #[track_caller]
    pub fn run(&self) {
        self.ok(&["run"]);
    }

    /// Runs, and returns one of each task's counts, in the order of their names.
    #[track_caller]
    pub fn counts(&self, flags: &[&str], count: &str) -> Vec<u64> {
        let mut run = self.json(&[&["run"], flags].concat());
        let tasks = run["tasks"].as_array_mut().unwrap();
        tasks.sort_by_key(|task| task["name"].to_string());
        tasks.iter().map(|task| task[count].as_u64().unwrap()).collect()
    }

    /// Runs with these rows in `t.csv`, and returns how many were written.
    #[track_caller]
    pub fn day(&self, rows: &str) -> u64 {
        self.write("t.csv", format!("id,v\n{rows}"));
        self.counts(&[], "rows_written").iter().sum()
    }

    #[track_caller]
    pub fn rows(&self, sql: &str) -> Vec<String> {
        self.target.rows(sql)
    }
}
