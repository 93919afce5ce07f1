//! What packages compile to.

use serde_json::json;

use super::{built, package, plan, project};

const XML: &str = include_str!("every.biml");
const YAML: &str = include_str!("every.yaml");

#[test]
fn xml_and_yaml_give_the_same_build() {
    // Files are read in order of name, so both come after the usual connections.
    assert_eq!(built(&project("p.biml", XML), &[]), built(&project("p.yaml", YAML), &[]));
}

#[test]
fn names_order_and_defaults_are_settled_in_the_plan() {
    let plan = plan(&project("p.biml", XML), &[]);
    let (main, tasks) = (&plan["packages"][0], &plan["packages"][0]["root"]["work"]["sequence"]);
    assert_eq!((&main["is_entry_point"], &plan["packages"][1]["is_entry_point"]), (&json!(true), &json!(false)));
    assert_eq!(tasks[0]["work"]["sql"]["parameters"][0]["variable"], "$Project::Region");
    assert_eq!(tasks[1]["constraints"], json!([{ "after": "Count", "outcome": "success", "expression": null, "either": false }]));
    let components = tasks[1]["work"]["loop"]["tasks"][0]["work"]["data_flow"].as_array().unwrap();
    let read = |component: &serde_json::Value| component["inputs"][0]["output"].as_str().unwrap_or("-").to_string();
    assert_eq!(components.iter().map(read).collect::<Vec<_>>(), ["-", "Output", "Output", "Match", "Big", "Output", "Output"]);
    assert_eq!(plan["resources"]["Book"], json!({ "type": "workbook", "path": "a.xlsx", "has_header": false }));
}

#[test]
fn the_build_shows_each_statement_as_written() {
    let project = project("p.biml", XML);
    assert_eq!(project.ok(&["check"]), "No errors in 2 packages.\n");
    let files = built(&project, &[]);
    let sql: Vec<_> =
        files.iter().filter(|file| file.0.starts_with("load/")).map(|(name, sql)| format!("{name}: {sql}")).collect();
    assert_eq!(
        sql,
        [
            "load/main/Count.sql: SELECT COUNT(*) FROM dbo.Sale WHERE Region = ?",
            "load/main/Each.Load.Find.sql: SELECT Code, ProductKey FROM dbo.Product"
        ]
    );
}

#[test]
fn t_sql_is_translated_only_where_sql_server_was_declared_and_is_replaced() {
    let project = project("e.yaml", "environments:\n  dev:\n    connections:\n      DW: sqlite:dev.db\n");
    let tsql = |flags: &[&str]| ["DW", "Other"].map(|name| plan(&project, flags)["connections"][name]["tsql"].clone());
    assert_eq!(tsql(&[]), [json!(null), json!(null)]);
    for flags in [["--env", "dev"], ["--dialect", "postgres"], ["--connection", "DW=sqlite:x.db"]] {
        assert_eq!(tsql(&flags), [json!("Sales"), json!(null)], "{flags:?}");
    }
}

#[test]
fn set_and_connection_know_the_same_names_in_a_project_and_in_its_plan() {
    let project = project("p.yaml", &format!("{YAML}  idle:\n"));
    project.ok(&["build", "--dialect", "sqlite"]);
    for path in ["metadata", "output/plan.json"] {
        let start = ["deploy", path, "--dry-run", "--connection", "DW=sqlite:dw.db"];
        let known = ["--set", "N=1", "--set", "User::File=a", "--set", "$Project::Region=b", "--set", "User.N=2"];
        project.ok(&[&start[..], &known, &["--connection", "Orders=b.csv", "--connection", "Mail=smtp://127.0.0.1:1"]].concat());
        project.fails(2, &[&start[..], &["--set", "Regoin=b"]].concat(), &["`Regoin`", "did you mean `Region`?"]);
        project.fails(2, &[&start[..], &["--connection", "Order=b.csv"]].concat(), &["`Order`", "Orders"]);
    }
}

#[test]
fn no_typed_secret_reaches_the_build_or_a_message() {
    let text = r#"<Biml>
<Connections><SmtpConnection Name="Mail" SmtpServer="smtp://ann:hunter1@127.0.0.1:1" /></Connections>
<Packages><Package Name="p" PackagePassword="hunter2">
  <Parameters><Parameter Name="Key" IsSensitive="true">hunter3</Parameter></Parameters>
  <Variables>
    <Variable Name="Plain">Data Source=a;Password=hunter4</Variable>
    <Variable Name="Sql">UPDATE t SET Password = 'stays'</Variable>
  </Variables>
  <Connections><Connection ConnectionName="DW"><Expressions>
    <Expression ExternalProperty="ConnectionString">"Data Source=" + @Plain + ";User ID=ann;Pwd=hunter5;"</Expression>
  </Expressions></Connection></Connections>
</Package></Packages></Biml>"#;
    let all: String = built(&project("p.biml", text), &[]).into_values().collect();
    assert!(!all.contains("hunter") && all.contains("${P_KEY}") && all.contains("'stays'"), "{all}");
    let said = project("p.biml", &text.replace(r#"Name="Key""#, r#"Name="Key" DataTyp="x""#)).fails(2, &["check"], &["DataTyp"]);
    assert!(!said.contains("hunter"), "{said}");
}

#[test]
fn the_deepest_package_still_runs_from_its_plan_and_a_deeper_one_is_refused() {
    let nested = |depth: usize| {
        let start = r#"<Tasks><ForLoop Name="L"><LoopTestExpression>FALSE</LoopTestExpression>"#.repeat(depth - 1);
        let flow = r#"<Tasks><Dataflow Name="F"><Transformations><FlatFileSource Name="R" ConnectionName="Orders" />
            <Aggregate Name="A"><OutputPaths><OutputPath Name="O"><Columns><Column SourceColumn="Id" /></Columns></OutputPath></OutputPaths>
            </Aggregate></Transformations></Dataflow></Tasks>"#;
        project("p.biml", &package(&format!("{start}{flow}{}", "</ForLoop></Tasks>".repeat(depth - 1))))
    };
    bimlc::plan::Plan::from_json(&built(&nested(25), &[])["plan.json"]).unwrap();
    nested(26).fails(2, &["check"], &["error[limit]", "25 deep"]);
    nested(5000).fails(2, &["check"], &["error[limit]"]);
}
