//! BimlScript through the binary: directives, tiers, nodes and look-ups.

use std::fs;

use bimlc::compile::syntax::{self, Spelling};
use bimlc::diagnostic::Report;

use crate::support::{Database, Project, on_every_engine, tree};

const MODEL: &str = r#"<Biml>
<Connections><OleDbConnection Name="DW" ConnectionString="Data Source=127.0.0.1,1;Initial Catalog=DW;Password=hunter2x" /></Connections>
<Databases><Database Name="DW" ConnectionName="DW" /></Databases>
<Schemas><Schema Name="stg" DatabaseName="DW" /></Schemas>
</Biml>"#;

const TABLES: &str = r#"<Biml><Tables>
<Table Name="Pump" SchemaName="stg">
  <Columns><Column Name="Id" IdentityIncrement="1" /><Column Name="Unit Name" DataType="String" Length="20" IsNullable="true" /></Columns>
  <Keys><PrimaryKey Name="PK_Pump" Clustered="true"><Columns><Column ColumnName="Id" /></Columns></PrimaryKey></Keys>
  <Indexes><Index Name="IX"><Columns><Column ColumnName="Unit Name" SortOrder="Desc" /></Columns></Index></Indexes>
  <Annotations><Annotation Tag="Keep">yes</Annotation></Annotations>
</Table>
<Table Name="Reading" SchemaName="DW.stg"><Columns><TableReference Name="PumpId" TableName="Pump" /></Columns></Table>
</Tables></Biml>"#;

fn project(files: &[(&str, &str)]) -> Project {
    let project = Project::empty();
    [("model.biml", MODEL)].iter().chain(files).for_each(|(name, text)| project.write(name, text));
    project
}

/// What `code` prints when the project is built with these flags.
#[track_caller]
fn printed(project: &Project, code: &str, flags: &[&str]) -> String {
    project.write("script.biml", format!("<Biml><!--«{code}»--></Biml>"));
    project.ok(&[&["build"], flags].concat());
    let text = fs::read_to_string(project.root.path().join("output/expanded/script.biml")).unwrap();
    text.split(['«', '»']).nth(1).unwrap().into()
}

fn replacing(database: &Database) -> String {
    format!("DW={}", database.url)
}

#[test]
fn nodes_have_their_settings_references_and_helpers() {
    let cases = [
        ("t.ScopedName + t.SchemaQualifiedName + t.SsisSafeScopedName", "DW.stg.Pump[stg].[Pump]DW_stg_Pump"),
        (r#"$"{t} {t.SchemaName} {t.Schema.Database} {t.Connection.Name}""#, "Pump stg DW DW"),
        (r#"t.GetTag("Keep") + t.GetTag("none") + (RootNode.Tables["stg.Pump"] == RootNode.Tables[0])"#, "yesTrue"),
        (r#"t.Columns["Unit Name"].DataType == System.Data.DbType.String && t.Columns[1].Length == 20"#, "True"),
        ("t.Keys[0].Columns[0].Column.IsUsedInPrimaryKey + \" \" + t.Keys.OfType<AstTableUniqueKeyNode>().Count()", "True 0"),
        (
            r#"t.GetColumnList(c => c.IsAssignable, "a") + t.GetSelectSql()"#,
            "[a].[Unit Name]SELECT [Id], [Unit Name] FROM [stg].[Pump]",
        ),
        ("t.GetColumnAssignmentList(c => c.IsIdentity)", "[l].[Id] = [r].[Id]"),
        (r#"t.GetColumnComparisonList("!=", "s", "d")"#, "[s].[Id] != [d].[Id] AND [s].[Unit Name] != [d].[Unit Name]"),
        ("t.Columns.Skip(1).GetBiml()", r#"<Column Name="Unit Name" DataType="String" Length="20" IsNullable="true" />"#),
        (r#"RootNode.Tables["Reading"].Columns[0].DataType + " " + (RootNode.Tables["none"] == null)"#, "Int32 True"),
        (r#"RootNode.OleDbConnections["DW"] is AstDbConnectionNode && !(t is AstSchemaNode)"#, "True"),
    ];
    let code: String = cases.iter().map(|(code, _)| format!("<#= {code} #>¦")).collect();
    let found = printed(&project(&[("tables.biml", TABLES)]), &format!("<# var t = RootNode.Tables[\"Pump\"]; #>{code}"), &[]);
    assert_eq!(found.split_terminator('¦').collect::<Vec<_>>(), cases.map(|(_, expected)| expected));
}

#[test]
fn the_ddl_of_a_table_runs_on_every_engine() {
    on_every_engine(|database| {
        let package = r#"<Biml><Packages><Package Name="Make"><Tasks><ExecuteSQL Name="Make" ConnectionName="DW">
            <DirectInput><#= RootNode.Tables["Pump"].GetDropAndCreateDdl().Replace("Pump]", "Copy]") #>
            INSERT INTO [stg].[Copy] ([Unit Name]) VALUES ('intake')</DirectInput></ExecuteSQL></Tasks></Package></Packages></Biml>"#;
        let project = project(&[("tables.biml", TABLES), ("make.biml", package)]);
        (0..2).for_each(|_| drop(project.ok(&["run", "--connection", &replacing(database)])));
        assert_eq!(database.rows(&format!("SELECT * FROM {}", database.name("stg.Copy"))), ["1|intake"]);
    });
}

#[test]
fn nodes_that_a_script_makes_or_changes_are_compiled() {
    let code = r#"<# var made = new AstTableNode(null) { Name = "Made", Schema = RootNode.Schemas["stg"] };
        made.Columns.Add(new AstTableColumnNode(made) { Name = "Note", DataType = DbType.String, Length = 7 });
        RootNode.Tables[0].Columns.Add(made.Columns[0]);
        made.Columns[0].Name = "Own";
        RootNode.Tables[0].ObjectTag["made"] = made; #><Biml />"#;
    let later = r#"<#@ template tier="2" #><Biml><Tables><#= ((AstTableNode)RootNode.Tables[0].ObjectTag["made"]).GetBiml() #></Tables></Biml>"#;
    let project = project(&[("tables.biml", TABLES), ("z.biml", code), ("a.biml", later)]);
    project.ok(&["build"]);
    let ddl: String = tree(&project.root.path().join("output/ddl")).into_values().collect();
    for expected in ["[stg].[Made]", "[Own] nvarchar(7)", "[Note] nvarchar(7)"] {
        assert!(ddl.contains(expected), "no `{expected}` in:\n{ddl}");
    }
}

#[test]
fn scripts_call_include_and_share_global_files() {
    let project = project(&[
        ("global.biml", r#"<#@ global #><# var site = "quay"; #>"#),
        (
            "parts/Count.biml",
            "<#@ property name=\"n\" type=\"int\" #>\n<# CustomOutput.Twice = 2 * n; #><#@ include file=\"site.biml\" #>",
        ),
        ("parts/Site.biml", "<#= site #>"),
        ("vb.biml", "<#@ template language=\"VB\" optionexplicit=\"False\" #><# n = rootnode.schemas(0).name #><#= n #>"),
    ]);
    let code = r#"<# dynamic o; Write(CallBimlScriptWithOutput("parts\\Count.biml", out o, 4)); Write(" {0} ", o.Twice); #><#= CallBimlScript("v" + "b.biml") #> C:\\<#= site #>"#;
    assert_eq!(printed(&project, code, &[]), r"quay 8 stg C:\quay");
    assert_eq!(project.call(&["check"]).stderr, "");
    project.write("parts/Spare.biml", "<Column />");
    assert!(project.call(&["check"]).stderr.contains("`parts/Spare.biml` is not compiled"));
}

#[test]
fn a_mistake_is_reported_once_and_where_it_is() {
    for (text, code, word) in [
        ("<Biml>\n<# if (true) {", "syntax", "never closed"),
        ("<Biml>\n<#@ include file=\"s.biml\" #></Biml>", "cycle", "includes itself"),
        ("<Biml>\n<#@ template tier=\"high\" #></Biml>", "invalid_value", "high"),
        ("\n<#@ target type=\"Package\" #>", "unsupported", "transformers"),
        ("<Biml>\n<#= RootNode.Connections[\"Plant\"].ImportDB() #></Biml>", "template", "Plant"),
        ("<Biml>\n<#= RootNode.Tables[0] #></Biml>", "template", "no item 0"),
        ("<Biml>\n<#= RootNode.Connections[0].ImportDB() #></Biml>", "not_locked", "`DW`"),
    ] {
        let later = r#"<#@ template tier="5" #><Biml><Tables><#= RootNode.Tables["Lost"].GetBiml() #></Tables></Biml>"#;
        let said = project(&[("s.biml", text), ("later.biml", later)]).call(&["check", "--locked"]).stderr;
        for expected in [&format!("error[{code}]"), "s.biml:2:", word, "stopped by 1 error"] {
            assert!(said.contains(expected), "no `{expected}` in:\n{said}");
        }
    }
}

#[test]
fn look_ups_are_locked_without_passwords_until_a_refresh() {
    on_every_engine(|database| {
        database.execute("CREATE TABLE feeds (id int NOT NULL PRIMARY KEY, link varchar(40), since date)");
        database.execute("INSERT INTO feeds VALUES (1, 'Server=x;Password=swordfish', '2024-02-29'), (2, NULL, NULL)");
        let code = r#"<# var dw = RootNode.DbConnections["DW"]; #><#= dw.GetBiml().Length > 0 #> <#
            foreach (DataRow row in ExternalDataAccess.GetDataTable(dw.ConnectionString, "SELECT TOP 9 * FROM [feeds] ORDER BY id").Rows)
                Write("{0} {1} {2:yyyy}¦", (int)row["ID"] + 1, row[1].ToString().Contains("${DW_1_PASSWORD}"), row[2]);
            var table = dw.ImportDB("", "fe%").TableNodes.Single(); #><#= table.GetColumnList(c => c.IsUsedInPrimaryKey) #><#=
            dw.GetQuerySchema("SELECT since FROM feeds").Columns[0].DataType #>"#;
        let (project, flags) = (project(&[]), ["--connection", &replacing(database)]);
        let expected = "True 2 True 2024¦3 False ¦[id]Date";
        assert_eq!(printed(&project, code, &flags), expected);
        database.execute("DELETE FROM feeds WHERE id = 2");
        assert_eq!(printed(&project, code, &["--locked"]), expected);
        let written: String =
            tree(project.root.path()).into_iter().filter(|(name, _)| !name.ends_with("model.biml")).map(|file| file.1).collect();
        assert!(!written.contains("swordfish") && !written.contains("hunter2x"));
        assert!(project.ok(&[&["refresh"], &flags[..]].concat()).contains("rows new: 0, gone: 1"));
        assert_eq!(printed(&project, code, &["--locked"]), "True 2 True 2024¦[id]Date");
    });
}

#[test]
fn a_look_up_changes_nothing() {
    on_every_engine(|database| {
        database.execute("CREATE TABLE feeds (id int)");
        database.execute("INSERT INTO feeds VALUES (1)");
        let script =
            |sql: &str| format!(r#"<Biml><# ExternalDataAccess.GetDataTable(RootNode.Connections[0], "{sql}"); #></Biml>"#);
        let flags = ["check", "--connection", &replacing(database)];
        for sql in ["DELETE FROM feeds", "SELECT 1 AS n INTO #t; DELETE FROM feeds; COMMIT"] {
            project(&[("s.biml", &script(sql))]).fails(2, &flags, &["may only read"]);
        }
        if !database.is_babelfish("it cannot describe SELECT INTO") {
            project(&[("s.biml", &script("SELECT 1 AS n INTO #t; DELETE FROM feeds; SELECT n FROM #t"))]).ok(&flags);
        }
        assert_eq!(database.rows("SELECT id FROM feeds"), ["1"]);
    });
}

#[test]
fn query_reaches_a_scripted_connection_whatever_a_look_up_lacks() {
    let project = project(&[
        ("c.yaml", "connections: { <#= \"mem\" + 1 #>: 'sqlite:w.db' }"),
        ("s.biml", "<Biml><#= RootNode.Connections[0].ImportDB() #></Biml>"),
        ("w.db", ""),
    ]);
    assert_eq!(project.ok(&["query", "mem1", "SELECT 7 AS n", "--csv"]), "n\n7\n");
}

#[test]
fn a_mst_file_chooses_what_is_compiled() {
    let list = r#"<Project><ItemGroup><RootFolder Include="..\" /><Live Include="metadata\Model.biml" />
        <Live Include="metadata\added\tables.biml" /><None Include="metadata\rival.biml" /></ItemGroup></Project>"#;
    let project = project(&[("p.mst", list), ("added/tables.biml", TABLES), ("rival.biml", TABLES)]);
    assert!(project.ok(&["check"]).contains("2 tables"));
    project.write("q.mst", "<Project />");
    project.fails(2, &["check"], &["p.mst", "q.mst"]);
    assert!(project.ok(&["check", "metadata/p.mst"]).contains("2 tables"));
}

#[test]
fn written_xml_keeps_text_exactly_and_leaves_defaults_out() {
    let read = |text: &str| {
        let mut report = Report::default();
        let node = syntax::parse(report.sources.add("t.biml", text), Spelling::Xml, &mut report).remove(0);
        assert!(!report.has_errors(), "{}", report.render(false));
        node
    };
    let expected = r#"<Biml xmlns="http://schemas.varigence.com/biml.xsd">
  <Packages>
    <Package Name="a &quot;b&quot;&#10;">
      <Tasks>
        <ExecuteSQL Name="s" ConnectionName="DW">
          <DirectInput> 1 &lt; 2&#13;
 ]]&gt; </DirectInput>
        </ExecuteSQL>
      </Tasks>
    </Package>
  </Packages>
</Biml>
"#;
    assert_eq!(read(&expected.replace("Name=\"s\"", "Name=\"s\" Disabled=\"false\"")).to_xml(), expected);
}

#[test]
fn a_name_that_a_script_lacks_fails_the_build() {
    let project = Project::empty();
    project.write("a.biml", "<Biml><# var tables = missing.Tables; #></Biml>");
    project.fails(2, &["check"], &["`missing`"]);
}
