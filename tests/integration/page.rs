//! `bimlc docs`. `.ci/page.py` tries the page in a browser.

use std::fs;

use crate::support::{Project, tree};

fn project(metadata: &str) -> Project {
    let project = Project::empty();
    project.write("connections.yaml", "connections:\n  warehouse: sqlite:w.db\n");
    project.write("project.yaml", metadata);
    project
}

#[track_caller]
fn page(project: &Project) -> String {
    project.ok(&["docs", "--locked"]);
    fs::read_to_string(project.root.path().join("site/index.html")).unwrap()
}

/// Each text that stands between `start` and `end`.
fn between<'h>(html: &'h str, start: &str, end: &str) -> Vec<&'h str> {
    html.split(start).skip(1).map(|rest| rest.split(end).next().unwrap()).collect()
}

#[track_caller]
fn article<'h>(html: &'h str, id: &str) -> &'h str {
    between(html, &format!("<article id=\"{id}\""), "</article>")[0]
}

fn boxes(html: &str) -> Vec<&str> {
    let mut names = between(html, "<title>", "</title>");
    names.sort_unstable();
    names
}

#[test]
fn lineage_leads_from_the_file_through_tables_to_the_last_view() {
    let html = page(&project(
        "sources:
  s:
    target: warehouse
    schema: main
    tables:
      orders: { file: orders.csv, history: true, load: merge, key: [id], columns: { id: int } }
      other: { file: other.csv, columns: { id: int } }
views:
  main.changes: { connection: warehouse, sql: SELECT id FROM main.orders_history }
  main.top: { connection: warehouse, sql: SELECT id FROM main.CHANGES }
",
    ));
    for id in ["table-warehouse-main.orders", "table-warehouse-main.top"] {
        assert_eq!(boxes(article(&html, id)), ["main.changes", "main.orders", "main.top", "orders.csv"]);
        assert_eq!(article(&html, id).matches("class=\"arrow").count(), 3);
    }
}

#[test]
fn a_package_is_drawn_and_its_data_flow_is_in_the_lineage() {
    let project = Project::empty();
    project.write("sales.yaml", include_str!("../../examples/two-lookups/sales.yaml"));
    let html = page(&project);
    assert_eq!(boxes(article(&html, "package-Sales")), ["Find fruit", "Find shop", "Load", "Read", "Start afresh", "Write"]);
    let feeding = ["Load", "mart.DimFruit", "mart.DimShop", "mart.FactSale", "sales.csv"];
    assert_eq!(boxes(article(&html, "table-DW-mart.FactSale")), feeding);
    for target in between(&html, "href=\"#", "\"") {
        assert_eq!(html.matches(&format!(" id=\"{target}\"")).count(), 1, "{target}");
    }
}

#[test]
fn names_stay_text() {
    let name = "\"</title><b x='1'>\"";
    let html = page(&project(&format!(
        "sources: {{ s: {{ target: warehouse, tables: {{ {name}: {{ file: {name}, columns: {{ {name}: int }} }} }} }} }}
packages: {{ P: {{ tasks: {{ \"<b x=1>\": {{ type: execute_sql, connection: warehouse, sql: \"SELECT '<b x>'\" }} }} }} }}"
    )));
    assert!(!html.contains("<b x"));
    assert!(html.contains("<title>&lt;b x=1&gt;</title>") && html.contains("<span data-term>&lt;"));
}

#[test]
fn the_page_holds_no_password_and_no_address() {
    let project = project(
        "packages:
  P:
    variables: { Token: { data_type: string, value: hunter2 } }
    tasks:
      Grant: { type: execute_sql, connection: warehouse, sql: \"CREATE ROLE reader PASSWORD 'hunter2'\" }
",
    );
    project.write("connections.yaml", "connections:\n  warehouse: postgres://me:hunter2@db.invalid/dw\n");
    let html = page(&project);
    assert!(html.contains("CREATE ROLE reader") && !html.contains("hunter2") && !html.contains("db.invalid"));
}

#[test]
fn runs_show_their_errors_and_row_counts_and_the_build_stays() {
    let project = project("sources: { s: { target: warehouse, tables: { t: { file: t.csv, columns: { id: int } } } } }");
    project.fails(1, &["run"], &["t.csv"]);
    project.write("t.csv", format!("id\n{}", "1\n".repeat(1234)));
    project.ok(&["run"]);
    let html = page(&project);
    assert!(between(article(&html, "run-000001"), "<pre class=\"error\">", "</pre>")[0].contains("t.csv"));
    assert!(article(&html, "run-000002").contains("<td>1,234</td><td>1,234</td><td>0</td><td>0</td>"));
    assert!(article(&html, "overview").contains("class=\"status succeeded\"") && !article(&html, "overview").contains("failed"));

    let output = project.root.path().join("output");
    let mut expected = tree(&output);
    expected.insert("index.html".into(), html);
    project.ok(&["docs", "-o", "output"]);
    assert_eq!(tree(&output), expected);
}

#[test]
fn a_large_project_has_only_small_diagrams() {
    let each = |line: &dyn Fn(usize) -> String, separator: &str| (0..100).map(line).collect::<Vec<_>>().join(separator);
    let tables = each(&|at| format!("t{at}: {{ file: t{at}.csv, columns: {{ id: int }} }}"), ", ");
    let query = each(&|at| format!("SELECT id FROM main.t{at}"), " UNION ");
    let tasks = each(&|at| format!("Step{at}: {{ type: execute_sql, connection: warehouse, sql: SELECT 1 }}"), ", ");
    let html = page(&project(&format!(
        "sources: {{ s: {{ target: warehouse, schema: main, tables: {{ {tables} }} }} }}
views: {{ main.every: {{ connection: warehouse, sql: {query} }} }}
packages: {{ P: {{ constraint_mode: linear, tasks: {{ {tasks} }} }} }}"
    )));
    assert!(between(&html, "<figure>", "</figure>").iter().all(|figure| boxes(figure).len() <= 50));
    let view = article(&html, "table-warehouse-main.every");
    assert!(boxes(view).contains(&"90 more") && view.contains(">main.t99</a>"));
    assert_eq!(article(&html, "package-P").matches("class=\"arrow").count(), 99);
}
