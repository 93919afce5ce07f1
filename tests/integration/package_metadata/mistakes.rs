//! A package's mistakes, each as its line, its code, its message and the name that is offered.

use insta::assert_snapshot;

use super::{package, project};

fn said(name: &str, text: &str, flags: &[&str]) -> String {
    let finished = project(name, text).call(&[&["check", "--json"], flags].concat());
    let result: serde_json::Value = serde_json::from_str(&finished.stdout).unwrap();
    let line = |found: &serde_json::Value| {
        let [code, message, suggestion] = ["code", "message", "suggestion"].map(|key| found[key].as_str().unwrap_or(""));
        format!("{} {code}: {message} {suggestion}", found["line"]).trim_end().to_string() + "\n"
    };
    result["diagnostics"].as_array().unwrap().iter().map(line).collect()
}

fn said_of(content: &str) -> String {
    said("p.biml", &package(content), &[])
}

#[test]
fn every_wrong_name_is_found_in_one_pass() {
    assert_snapshot!(said_of(
        r#"<Variables><Variable Name="Total" DataType="Int32">0</Variable></Variables><Tasks>
        <ExecuteSQL Name="Sum" ConnectionName="DWH"><VariableInput VariableName="User.Totl" /></ExecuteSQL>
        <ExecutePackage Name="Call"><Package PackageName="q" />
          <PrecedenceConstraints><Inputs><Input OutputPathName="Sun.Output" /></Inputs></PrecedenceConstraints></ExecutePackage>
        <Dataflow Name="Flow"><Transformations><FlatFileSource Name="Read" ConnectionName="Orders" />
          <Sort Name="Order"><Columns><Column SourceColumn="Cod" Sort="true" /></Columns></Sort>
          <FlatFileDestination Name="Write" ConnectionName="DW"><InputPath OutputPathName="Order.Outptu" /></FlatFileDestination>
        </Transformations></Dataflow></Tasks>"#
    ));
}

#[test]
fn expressions_are_typed_and_their_mistakes_placed() {
    assert_snapshot!(said_of(
        r#"<Parameters><Parameter Name="Year" DataType="Int32">soon</Parameter></Parameters><Variables>
        <Variable Name="A" EvaluateAsExpression="true">@B</Variable><Variable Name="B" EvaluateAsExpression="true">@A</Variable>
        <Variable Name="Long" EvaluateAsExpression="true">"a" +
            "b" &amp;&amp;
            @[User::Lnog]</Variable></Variables><Tasks>
        <Expression Name="Set" Expression="@[$Package::Year] = LEN(1)" />
        <ForLoop Name="Loop"><LoopTestExpression>1 + 1</LoopTestExpression></ForLoop>
        <Dataflow Name="Flow"><Transformations><FlatFileSource Name="Read" ConnectionName="Orders" />
          <DerivedColumns Name="Derive"><Columns><Column Name="X" DataType="Int32">Idd + 1</Column></Columns></DerivedColumns>
        </Transformations></Dataflow></Tasks>"#
    ));
}

#[test]
fn what_is_biml_but_not_implemented_is_named() {
    assert_snapshot!(said_of(
        r#"<Variables><Variable Name="V" EvaluateAsExpression="true">@[System::ProductVersion]</Variable></Variables><Tasks>
        <WebService Name="Run" />
        <FileSystem Name="Hide" Operation="SetAttributes" />
        <ExecuteSQL Name="Xml" ConnectionName="DW" ResultSet="Xml"><DirectInput>SELECT 1</DirectInput></ExecuteSQL>
        <Container Name="Box"><Expressions><Expression ExternalProperty="MaximumErrorCount">3</Expression></Expressions></Container>
        <Dataflow Name="Flow"><Transformations><FuzzyLookup Name="Near" /></Transformations></Dataflow>
        <Container Name="Both" TransactionMode="StartOrJoin"><Tasks>
          <ExecuteSQL Name="A" ConnectionName="DW"><DirectInput>DELETE FROM a</DirectInput></ExecuteSQL>
          <ExecuteSQL Name="B" ConnectionName="Other"><DirectInput>DELETE FROM b</DirectInput></ExecuteSQL>
        </Tasks></Container></Tasks>"#
    ));
}

#[test]
fn yaml_is_told_of_in_its_own_words() {
    let text = "\
packages:
  p:
    tasks:
      Untyped: { connection: DW }
      Slip: { type: execute_sq }
      Other: { type: web_service }
      Empty: { type: execute_sql, connection: DW }
      Few: { type: execute_sql, connection: DW, sql: \"DELETE FROM t WHERE a = ? AND b = '?'\" }
      A: { type: container, after: B }
      B: { type: container, after: [A] }
      Again: { type: execute_package, package: p }
      Flow:
        type: dataflow
        transformations:
          Read: { type: ole_db_source, connection: DW, table: a, sql: SELECT 1 }
          More: { type: ole_db_source, connection: DW, table: b }
          Join: { type: merge_join, left: Read, right: Read }
";
    assert_snapshot!(said("p.yaml", text, &[]));
}

#[test]
fn t_sql_outside_the_subset_is_refused_at_its_own_line_unless_sql_server_gets_it() {
    let xml = package(
        r#"<Tasks><ExecuteSQL Name="Remote" ConnectionName="DW"><DirectInput>
        DELETE FROM t WHERE a &lt; 1 <!-- SELECT --><![CDATA[ AND b < 2;
        SELECT * FROM
          OPENQUERY(far, 'SELECT 1')]]></DirectInput></ExecuteSQL></Tasks>"#,
    );
    let yaml = "\
packages:
  p:
    tasks:
      Remote: { type: execute_sql, connection: DW, sql: \"DELETE FROM t; SELECT * FROM
        OPENQUERY(far, 'SELECT 1')\" }
";
    for (name, text) in [("p.biml", xml.as_str()), ("p.yaml", yaml)] {
        assert_eq!(said(name, text, &[]), "");
        for dialect in ["sqlite", "postgres"] {
            let said = said(name, text, &["--dialect", dialect]);
            assert!(said.starts_with("5 unsupported: ") && said.contains("OPENQUERY") && said.lines().count() == 1, "{said}");
        }
    }
}
