//! Runs the metadata, the commands and the PostgreSQL grants of `docs/deployment.md`.

use std::fs;

use bimlc::plan::Engine;

use crate::support::{Database, Finished, Project, on};

const GUIDE: &str = include_str!("../../docs/deployment.md");

/// The text of the guide's code blocks in one language, under one heading.
fn code(heading: &str, language: &str) -> String {
    let section = GUIDE.split_once(&format!("# {heading}\n")).unwrap().1.split("\n##").next().unwrap();
    let blocks = section.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// The guide's project with a source of two rows, and a database that stands for both test and production.
struct Site<'d> {
    project: Project,
    source: Database,
    target: &'d Database,
    /// How `--env prod` reaches the target.
    production_url: String,
}

impl<'d> Site<'d> {
    fn new(target: &'d Database) -> Self {
        let (project, source) = (Project::empty(), Database::create(target.engine).unwrap());
        source.execute("CREATE TABLE orders (id int PRIMARY KEY, modified date NOT NULL)");
        source.execute("INSERT INTO orders VALUES (1, '2025-02-01'), (2, '2025-03-02')");
        let metadata = code("One plan for every environment", "yaml");
        project.write("sales.yaml", metadata.replace("type: sqlserver", &format!("type: {}", target.engine.name())));
        project.write("inbox/rates.csv", "currency,rate\nEUR,1.08\n");
        let site = Self { project, source, target, production_url: target.url.clone() };
        site.call("bimlc refresh");
        // The feeds of production lie elsewhere than the project.
        fs::create_dir(site.project.root.path().join("feeds")).unwrap();
        fs::rename(site.project.path("inbox"), site.project.root.path().join("feeds/inbox")).unwrap();
        site
    }

    /// Runs one command line of the guide, which must succeed, and returns its output.
    fn call(&self, line: &str) -> String {
        let (line, file) = line.split_once(" > ").map_or((line, None), |(line, file)| (line, Some(file.trim())));
        let line = line.replace(r"D:\etl\", "").replace('\\', "/");
        let words = line.split('"').enumerate();
        let words: Vec<&str> =
            words.flat_map(|(at, part)| if at % 2 == 1 { vec![part] } else { part.split_whitespace().collect() }).collect();
        let mut command = self.project.command(&words[1..]);
        command.envs([("ERP_URL", &self.source.url), ("PROD_ERP_URL", &self.source.url)]);
        command.envs([("WAREHOUSE_URL", &self.target.url), ("PROD_WAREHOUSE_URL", &self.production_url)]);
        let finished = Finished::from(command.output().unwrap());
        assert_eq!(finished.status, 0, "{line}\n{}{}", finished.stdout, finished.stderr);
        // The guide redirects only the script for the DBA, who runs it next.
        if file.is_some() && !finished.stdout.trim().is_empty() {
            self.target.execute_script(&finished.stdout);
        }
        finished.stdout
    }

    /// Runs every bimlc command in a text: a line of a script, a pipeline's step or a job's `@command`.
    fn follow(&self, text: &str) -> usize {
        let starts = ["bimlc ", "- script: ", "- run: ", "@command = N'"];
        let commands = text.lines().filter_map(|line| {
            let line = line.trim().split("  #").next()?;
            let start = starts.iter().find(|start| line.starts_with(**start))?;
            let command = if *start == "bimlc " { line } else { &line[start.len()..] };
            command.starts_with("bimlc ").then(|| command.trim_end_matches(['\'', ',', ';']))
        });
        commands.inspect(|command| drop(self.call(command))).count()
    }

    fn release(&self) {
        assert_eq!(self.follow(&code("One plan for every environment", "sh")), 2);
    }

    fn assert_loaded(&self, orders: &[&str]) {
        assert_eq!(self.target.rows("SELECT id FROM {stg.orders}"), orders);
        assert_eq!(self.target.rows("SELECT currency FROM {stg.rates}"), ["EUR"]);
    }
}

#[test]
fn each_pipeline_leaves_a_plan_that_the_agent_job_loads() {
    for engine in [Engine::Sqlite, Engine::Postgres] {
        for pipeline in ["Azure DevOps", "GitHub Actions"] {
            on(engine, |target| {
                let site = Site::new(target);
                assert_eq!(site.follow(&code(pipeline, "yaml")), 4, "{pipeline}");
                fs::remove_dir_all(site.project.path("")).unwrap();
                assert_eq!(site.follow(&code("SQL Server Agent", "sql")), 1);
                site.assert_loaded(&["1", "2"]);
            });
        }
    }
}

#[test]
fn the_commands_for_a_failed_night_run() {
    on(Engine::Sqlite, |target| {
        let site = Site::new(target);
        site.release();
        assert_eq!(site.follow(&code("The failed night", "sh")), 5);
        site.assert_loaded(&["1", "2"]);
    });
}

/// Drops a role, which outlives the databases of its server.
struct Role<'d>(&'d Database, String);

impl Drop for Role<'_> {
    fn drop(&mut self) {
        let _ = self.0.connect().execute(&format!("DROP OWNED BY {0}; DROP ROLE {0}", self.1), &[]);
    }
}

#[test]
fn the_postgres_grants_are_enough_to_load_what_the_dba_deployed() {
    on(Engine::Postgres, |target| {
        let name = target.rows("SELECT current_database()::text").concat();
        let role = Role(target, format!("{name}_etl"));
        target.execute(&format!("CREATE ROLE {} LOGIN PASSWORD 'throwaway'; REVOKE ALL ON DATABASE {name} FROM PUBLIC", role.1));
        let mut site = Site::new(target);
        site.follow(code("One plan for every environment", "sh").lines().next().unwrap());
        assert_eq!(site.follow(&code("The DBA's script", "sh")), 1);
        target.execute_script(&code("PostgreSQL", "sql").replace("etl", &role.1).replace("warehouse", &name));

        let address = target.url.split_once("://").unwrap().1.rsplit('@').next().unwrap();
        site.production_url = format!("postgres://{}:throwaway@{address}", role.1);
        let night = code("An account without DDL rights", "sh");
        assert_eq!(site.follow(&night), 1);
        site.source.execute("INSERT INTO orders VALUES (3, '2025-03-03'); DELETE FROM orders WHERE id = 1");
        site.follow(&night);
        site.assert_loaded(&["2", "3"]);
        assert_eq!(target.rows(&code("The failed night", "sql")), [""; 0]);
        let rights = "bimlc query warehouse \"SELECT has_schema_privilege('stg', 'CREATE')::text AS may\" --csv --env prod";
        assert_eq!(site.call(rights), "may\nfalse\n");
    });
}
