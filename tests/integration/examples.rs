//! Runs a copy of each project in `examples/`.

use std::fs;
use std::path::Path;

use bimlc::plan::Engine;

use crate::support::{Database, Project, on_every_engine, tree};

fn copy(example: &str) -> Project {
    let project = Project::empty();
    tree(&Path::new("examples").join(example)).iter().for_each(|(name, content)| project.write(name, content));
    project
}

#[track_caller]
fn run(project: &Project, database: &Database) {
    project.ok(&["run", "--connection", &format!("DW={}", database.url)]);
}

#[track_caller]
fn rows(database: &Database, table: &str, columns: &[&str]) -> Vec<String> {
    let columns: Vec<String> = columns.iter().map(|column| database.dialect().quote(column)).collect();
    database.rows(&format!("SELECT {} FROM {{{table}}}", columns.join(", ")))
}

/// Runs an example twice on each engine, and checks one table.
fn two_runs_leave(example: &str, table: &str, columns: &[&str], expected: &[&str]) {
    on_every_engine(|database| {
        let project = copy(example);
        run(&project, database);
        run(&project, database);
        assert_eq!(rows(database, table, columns), expected);
    });
}

#[test]
fn trim_and_load() {
    two_runs_leave("trim-and-load", "stg.Delivery", &["Number", "Supplier", "Crates"], &["1|Hill Farm|12", "2|Mill Lane|NULL"]);
}

#[test]
fn incremental() {
    two_runs_leave("incremental", "stg.TicketCopy", &["Id"], &["1", "2"]);
}

#[test]
fn two_lookups() {
    two_runs_leave("two-lookups", "mart.FactSale", &["ShopKey", "FruitKey", "Kilos"], &["1|10|4", "1|20|2", "2|20|7"]);
}

#[test]
fn parent_and_children() {
    let journal = ["extract|Harbour|1", "extract|Harbour|2", "publish|Harbour|1", "publish|Harbour|2"];
    two_runs_leave("parent-and-children", "ops.Journal", &["Step", "Site", "Batch"], &journal);
}

#[test]
fn file_loop() {
    on_every_engine(|database| {
        let project = copy("file-loop");
        run(&project, database);
        assert_eq!(rows(database, "stg.Reading", &["Meter", "Litres"]), ["A1|38", "A1|40", "A2|55"]);
        let files: Vec<String> = tree(&project.path("")).into_keys().filter(|name| name.ends_with(".csv")).collect();
        assert_eq!(files, ["archive/monday.csv", "archive/wednesday.csv", "error/tuesday.csv"]);
    });
}

#[test]
fn stage_and_merge() {
    on_every_engine(|database| {
        if database.engine == Engine::SqlServer && database.is_babelfish("it has no MERGE") {
            return;
        }
        let project = copy("stage-and-merge");
        run(&project, database);
        project.write("prices.csv", "Code,Pence\nnut,12\nbolt,33\nrivet,5\n");
        run(&project, database);
        assert_eq!(rows(database, "mart.Price", &["Code", "Pence", "Changes"]), ["bolt|33|1", "nut|12|0", "rivet|5|0"]);
    });
}

#[test]
fn late_dimension() {
    on_every_engine(|database| {
        let project = copy("late-dimension");
        run(&project, database);
        assert_eq!(rows(database, "mart.DimVan", &["Van", "Depot"]), ["V1|North", "V2|NULL"]);
        let facts = rows(database, "mart.FactTrip", &["VanKey", "Miles"]);
        project.write("vans.csv", "Van,Depot\nV1,North\nV2,South\n");
        run(&project, database);
        assert_eq!(rows(database, "mart.DimVan", &["Van", "Depot"]), ["V1|North", "V2|South"]);
        assert_eq!((facts.len(), &facts), (3, &rows(database, "mart.FactTrip", &["VanKey", "Miles"])));
    });
}

#[test]
fn five_folders() {
    let project = copy("five-folders");
    project.ok(&["run"]);
    assert_eq!(tree(&project.path("lines")).len(), 5);
    assert_eq!(fs::read_to_string(project.path("lines/1/stops.csv")).unwrap(), "Line,Stop\n1,Quay\n1,Pier\n");
}

/// The rows of each table but bimlc's own, and the data files.
fn contents(project: &Project, database: &Database) -> Vec<(String, Vec<String>)> {
    let tables = database.rows("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_bimlc*'");
    let table = |name: String| {
        let columns = database.rows(&format!("SELECT name FROM pragma_table_info('{name}') WHERE name NOT GLOB '_*'"));
        let rows = database.rows(&format!("SELECT [{}] FROM [{name}]", columns.join("], [")));
        (name, rows)
    };
    let files = tree(&project.path("")).into_iter().filter(|(name, _)| name.ends_with(".csv"));
    tables.into_iter().map(table).chain(files.map(|(name, text)| (name, vec![text]))).collect()
}

#[test]
fn each_example_loads_the_same_rows_after_a_trip_through_ssis() {
    for entry in fs::read_dir("examples").unwrap().map(Result::unwrap).filter(|entry| entry.path().is_dir()) {
        let example = entry.file_name().into_string().unwrap();
        let [direct, travelled] = [false, true].map(|travels| {
            let (project, database) = (copy(&example), Database::create(Engine::Sqlite).unwrap());
            let has_database = tree(&project.path("")).values().any(|text| text.contains("Catalog=DW"));
            let connection = format!("DW={}", database.url);
            let flags = if has_database { &["--connection", &connection][..] } else { &[] };
            if travels {
                // An export has no tables, and SSIS expects them to be there.
                project.ok(&[&["deploy"], flags].concat());
                let stages = project.path("trips.yaml").exists();
                if stages {
                    project.ok(&[&["run", "--select", "stg"], flags].concat());
                }
                project.through_ssis(&[flags, &["--dialect", "sqlserver"]].concat());
                // The packages of a source are written for SQL Server alone, and have their own tests.
                for name in ["project", "stg", "stg.Trip", "stg.Van"].iter().filter(|_| stages) {
                    fs::remove_file(project.path(&format!("{name}.yaml"))).unwrap();
                }
            }
            project.ok(&[&["run"], flags].concat());
            contents(&project, &database)
        });
        assert_eq!(travelled, direct, "{example}");
    }
}
