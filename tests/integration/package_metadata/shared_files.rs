//! What real projects declare beside the packages that bimlc can run.

use super::{built, package, project};

#[test]
fn another_providers_connection_is_refused_only_where_it_is_used() {
    let connections = r#"<Biml><Connections>
        <OleDbConnection Name="Old" ConnectionString="Provider=MSDAORA;Data Source=erp" />
        <FtpConnection Name="Drop" ServerName="files" Password="hunter2" /></Connections></Biml>"#;
    let project = project("more.biml", connections);
    assert!(!built(&project, &[])["plan.json"].contains("hunter2"));
    let task = r#"<Tasks><ExecuteSQL Name="A" ConnectionName="Old"><DirectInput>SELECT 1</DirectInput></ExecuteSQL></Tasks>"#;
    project.write("p.biml", package(task));
    project.fails(2, &["check"], &["unsupported", "`MSDAORA`", "p.biml:2"]);
    project.ok(&["check", "--connection", "Old=sqlite:old.db"]);
}

#[test]
fn a_locale_is_refused_only_for_a_conversion_that_it_would_change() {
    let with = |locale: &str, expression: &str| {
        let variable =
            format!(r#"<Variables><Variable Name="V" EvaluateAsExpression="true">{expression}</Variable></Variables>"#);
        project("p.biml", &package(&format!(r#"<Tasks><Container Name="C" Language="{locale}">{variable}</Container></Tasks>"#)))
    };
    with("Lcid3081", "(DT_R8)\"1.5\"").ok(&["check"]);
    with("Lcid1031", "(DT_R8)\"1.5\"").fails(2, &["check"], &["unsupported", "Lcid1031"]);
    with("Lcid3081", "(DT_DATE)\"1/2/2020\"").fails(2, &["check"], &["unsupported", "Lcid3081"]);
}

#[test]
fn what_an_expression_makes_a_password_of_stays_out_of_the_build() {
    let content = r#"<Variables><Variable Name="Word">hunter2</Variable></Variables>
        <Connections><Connection ConnectionName="DW"><Expressions>
          <Expression ExternalProperty="Password">@[User::Word] + "swordfish"</Expression>
          <Expression ExternalProperty="UserName">"loader"</Expression>
        </Expressions></Connection></Connections>"#;
    let plan = &built(&project("p.biml", &package(content)), &[])["plan.json"];
    assert!(plan.contains("loader") && !plan.contains("hunter2") && !plan.contains("swordfish"), "{plan}");
}

#[test]
fn a_script_may_gather_in_bimls_own_collection_and_print_an_empty_nugget() {
    let script = r#"<# var names = new Varigence.Utility.Collections.VulcanCollection<string>(); names.Add("Gathered"); #>
        <Tasks><#=#><Container Name="<#= names[0] #>" /></Tasks>"#;
    assert!(built(&project("p.biml", &package(script)), &[])["plan.json"].contains("Gathered"));
}

#[test]
fn columns_are_not_missed_after_a_component_that_is_not_implemented() {
    let flow = r#"<Tasks><Dataflow Name="F"><Transformations><FlatFileSource Name="Read" ConnectionName="Orders" />
        <FuzzyLookup Name="Near" /><CopyColumn Name="Copy"><Columns><Column SourceColumn="Score" TargetColumn="B" /></Columns></CopyColumn>
        </Transformations></Dataflow></Tasks>"#;
    let said = project("p.biml", &package(flow)).fails(2, &["check"], &["`FuzzyLookup`"]);
    assert!(!said.contains("unknown_column"), "{said}");
}
