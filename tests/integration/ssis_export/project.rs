//! The files of a project, and its connections and parameters.

use std::fs;
use std::io::Read;

use super::{WAREHOUSE, assert_holds, exported};
use crate::support::{Project, tree};

const SHOP: &str = r#"<Biml xmlns="http://schemas.varigence.com/biml.xsd">
  <Connections>
    <OleDbConnection Name="DW" CreateInProject="true" ConnectionString="Provider=SQLNCLI11;Data Source=dw;Password=hunter2x;User ID=etl">
      <Expressions><Expression ExternalProperty="ServerName">@[$Project::Server]</Expression></Expressions>
    </OleDbConnection>
    <DatabaseConnection Name="ERP" Url="sqlserver://etl:hunter2x@erp:1444/Sales%20EU?trust_server_certificate=true" />
  </Connections>
  <Projects>
    <PackageProject Name="Shop">
      <Parameters>
        <Parameter Name="Server" DataType="String">dw</Parameter>
        <Parameter Name="Token" DataType="String" IsSensitive="true">hunter2x</Parameter>
        <Parameter Name="Since" DataType="DateTime">2024-03-04</Parameter>
      </Parameters>
      <Packages><Package PackageName="Load Sales" /><Package PackageName="Other" /></Packages>
    </PackageProject>
  </Projects>
  <Packages>
    <Package Name="Load Sales">
      <Variables>
        <Variable Name="Day" DataType="String" EvaluateAsExpression="true">(DT_WSTR,40)GETDATE() + "GETDATE()"</Variable>
        <Variable Name="Login" DataType="String">Server=x;Password=hunter2x</Variable>
      </Variables>
      <Tasks>
        <ExecuteSQL Name="A" ConnectionName="DW"><DirectInput>SELECT 1</DirectInput></ExecuteSQL>
        <ExecuteSQL Name="B" ConnectionName="ERP"><DirectInput>SELECT 2</DirectInput></ExecuteSQL>
      </Tasks>
    </Package>
    <Package Name="Other">
      <Parameters><Parameter Name="Host" DataType="String">other</Parameter></Parameters>
      <Connections>
        <Connection ConnectionName="DW">
          <Expressions><Expression ExternalProperty="ServerName">@[$Package::Host]</Expression></Expressions>
        </Connection>
      </Connections>
      <Tasks><ExecuteSQL Name="A" ConnectionName="DW"><DirectInput>SELECT 1</DirectInput></ExecuteSQL></Tasks>
    </Package>
  </Packages>
</Biml>"#;

fn shop() -> Project {
    let project = Project::empty();
    project.write("shop.biml", SHOP);
    project
}

#[test]
fn an_export_repeats_in_another_folder_and_holds_no_secret() {
    let (one, two) = (shop(), shop());
    let files = exported(&one);
    assert_eq!(files, exported(&two));
    let [archive, other] = [&one, &two].map(|project| fs::read(project.root.path().join("ssis/Shop.ispac")).unwrap());
    assert_eq!(archive, other);
    assert!(files.values().all(|text| !text.contains("hunter2x") && !text.contains(one.root.path().to_str().unwrap())));
    assert_holds(&files["Load Sales.dtsx"], &[">2000-01-01 00:00:00GETDATE()<"]);

    let mut archive = zip::ZipArchive::new(std::io::Cursor::new(archive)).unwrap();
    let mut read = |name: &str| {
        let mut text = String::new();
        archive.by_name(name).unwrap().read_to_string(&mut text).unwrap();
        text
    };
    assert_eq!(read("Load%20Sales.dtsx"), tree(&one.root.path().join("ssis"))["Load Sales.dtsx"]);
    assert_holds(
        &read("@Project.manifest"),
        &["DontSaveSensitive", "\"DW.conmgr\"", "CM.DW.Password", "CM.ERP.ConnectionString"],
    );
    assert!(!read("@Project.manifest").contains("hunter2x"));
}

#[test]
fn connections_become_ole_db_managers_of_the_project_or_of_a_package() {
    let files = exported(&shop());
    assert_holds(
        &files["DW.conmgr"],
        &["\"Provider=SQLNCLI11;Data Source=dw;User ID=etl\"", "\"ServerName\">@[$Project::Server]<"],
    );
    assert_holds(
        &files["Load Sales.dtsx"],
        &[
            "Data Source=erp,1444;Initial Catalog=Sales EU;User ID=etl;Use Encryption for Data=True;Trust Server Certificate=true;",
        ],
    );
    assert!(!files["Load Sales.dtsx"].contains("ConnectionManagers[DW]"));
    assert_holds(&files["Other.dtsx"], &["Package.ConnectionManagers[DW]", "\"ServerName\">@[$Package::Host]<"]);
    assert_holds(&files["Project.params"], &["\"Sensitive\">1<", "\"Value\">2024-03-04T00:00:00<", "\"DataType\">16<"]);
}

#[test]
fn names_stay_text_and_inside_the_folder() {
    let project = Project::empty();
    let task = "{ type: execute_sql, connection: warehouse, sql: \"SELECT '<a & \\\"b\\\">'\\n\" }";
    let tasks = format!("{{ \"a.<b>\": {task}, \"a/<b>\": {task} }}");
    project.write("p.yaml", format!("{WAREHOUSE}packages:\n  ../up: {{ constraint_mode: linear, tasks: {tasks} }}\n"));
    let files = exported(&project);
    assert!(!project.root.path().join("up.dtsx").exists());
    assert_holds(
        &files["%2E.%2Fup.dtsx"],
        &["SELECT '&lt;a &amp; &quot;b&quot;&gt;'&#xA;", r#"DTS:From="Package\a_&lt;b&gt;" DTS:To="Package\a_&lt;b&gt; 2""#],
    );

    project.write("p.yaml", format!("{WAREHOUSE}packages:\n  p: {{ tasks: {{ a: {} }} }}\n", task.replace("\\n", "\\x01")));
    project.fails(2, &["export", "ssis", "-o", "ssis"], &["unsupported", "U+0001"]);
    assert!(project.root.path().join("ssis/%2E.%2Fup.dtsx").exists(), "a refusal leaves the folder as it was");
}
