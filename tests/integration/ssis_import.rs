//! SSIS's control flow, connections and projects through `convert`, and then through `check` and `run`.

use std::io::Write;

use bimlc::plan::Engine;

use crate::support::{Database, Project, on, tree};

const SERVER: &str = "Data Source=127.0.0.1,1;Initial Catalog=DW;Provider=SQLNCLI11.1;";
const DW_ID: &str = "{0A0A0A0A-1111-4222-8333-444444444444}";
const DTS: &str = r#"xmlns:DTS="www.microsoft.com/SqlServer/Dts""#;

fn package(name: &str, content: &str) -> String {
    format!(
        r#"<DTS:Executable {DTS} DTS:refId="Package" DTS:CreationName="Microsoft.Package" DTS:ObjectName="{name}" DTS:VersionBuild="7">
        <DTS:Property DTS:Name="PackageFormatVersion">8</DTS:Property>{content}</DTS:Executable>"#
    )
}

fn all(collection: &str, items: &[String]) -> String {
    format!("<DTS:{collection}>\n{}\n</DTS:{collection}>", items.join("\n"))
}

fn manager(name: &str, class: &str, data: &str, more: &str) -> String {
    let id = if name == "DW" { DW_ID.into() } else { format!("{{{name}}}") };
    format!(
        r#"<DTS:ConnectionManager {DTS} DTS:CreationName="{class}" DTS:DTSID="{id}" DTS:ObjectName="{name}">{more}
        <DTS:ObjectData><DTS:ConnectionManager {data}</DTS:ConnectionManager></DTS:ObjectData></DTS:ConnectionManager>"#
    )
}

fn warehouse(string: &str, more: &str) -> String {
    manager("DW", "OLEDB", &format!(r#"DTS:ConnectionString="{string}">"#), more)
}

/// A package with the connection `DW`.
fn connected(name: &str, tasks: &[String], more: &str) -> String {
    package(name, &(all("ConnectionManagers", &[warehouse(SERVER, "")]) + &all("Executables", tasks) + more))
}

fn executable(name: &str, class: &str, attributes: &str, content: &str) -> String {
    format!(
        r#"<DTS:Executable DTS:refId="{name}" DTS:CreationName="{class}" DTS:ObjectName="{name}" {attributes}>{content}</DTS:Executable>"#
    )
}

fn task(name: &str, class: &str, data: &str) -> String {
    executable(name, class, "", &format!("<DTS:ObjectData>{data}</DTS:ObjectData>"))
}

fn sql(name: &str, text: &str, bindings: &str) -> String {
    let data = format!(r#"<S:SqlTaskData S:Connection="{DW_ID}" S:SqlStatementSource="{text}">{bindings}</S:SqlTaskData>"#);
    task(name, "Microsoft.ExecuteSQLTask", &data)
}

fn note(text: &str) -> String {
    sql(text, &format!("INSERT INTO journal (note) VALUES ('{text}')"), "")
}

fn note_of(variable: &str) -> String {
    let binding = format!(r#"<S:ParameterBinding S:ParameterName="0" S:DtsVariableName="{variable}" S:DataType="130" />"#);
    sql("Note", "INSERT INTO journal (note) VALUES (?)", &binding)
}

fn call(file: &str, more: &str) -> String {
    let data = format!("<UseProjectReference>True</UseProjectReference><PackageName>{file}</PackageName>{more}");
    task("Call", "SSIS.ExecutePackageTask.3", &format!("<ExecutePackageTask>{data}</ExecutePackageTask>"))
}

fn constraints(links: &[(&str, &str, &str)]) -> String {
    let link =
        |(from, to, more): &(&str, &str, &str)| format!(r#"<DTS:PrecedenceConstraint DTS:From="{from}" DTS:To="{to}" {more} />"#);
    all("PrecedenceConstraints", &links.iter().map(link).collect::<Vec<_>>())
}

fn variable(name: &str, kind: u8, value: &str, more: &str) -> String {
    format!(
        r#"<DTS:Variable DTS:Namespace="User" DTS:ObjectName="{name}" {more}>
        <DTS:VariableValue DTS:DataType="{kind}">{value}</DTS:VariableValue></DTS:Variable>"#
    )
}

fn expression(property: &str, text: &str) -> String {
    format!(r#"<DTS:PropertyExpression DTS:Name="{property}">{text}</DTS:PropertyExpression>"#)
}

fn parameters(parameters: &[(&str, &str, u8)]) -> String {
    let parameter = |(name, value, sensitive): &(&str, &str, u8)| {
        format!(
            r#"<S:Parameter S:Name="{name}"><S:Properties><S:Property S:Name="Sensitive">{sensitive}</S:Property>
            <S:Property S:Name="Value">{value}</S:Property><S:Property S:Name="DataType">18</S:Property></S:Properties></S:Parameter>"#
        )
    };
    format!("<S:Parameters>{}</S:Parameters>", parameters.iter().map(parameter).collect::<String>())
}

fn manifest(packages: &[(&str, u8)]) -> String {
    let listed = |(file, entry): &(&str, u8)| format!(r#"<S:Package S:Name="{file}" S:EntryPoint="{entry}" />"#);
    format!(
        r#"<S:Project><S:Properties><S:Property S:Name="Name">Shop</S:Property></S:Properties><S:Packages>{}</S:Packages>
        <S:ConnectionManagers><S:ConnectionManager S:Name="DW.conmgr" /></S:ConnectionManagers></S:Project>"#,
        packages.iter().map(listed).collect::<String>()
    )
}

fn archive(entries: &[(&str, String)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in entries {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(content.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// The files are in `metadata/`, and `convert` writes to `out/`.
fn files(files: &[(&str, String)]) -> Project {
    let project = Project::empty();
    files.iter().for_each(|(name, content)| project.write(name, content));
    project
}

/// All that `convert` said, which must end with `status`.
#[track_caller]
fn convert(project: &Project, entry: &str, status: i32, naming: &[&str]) -> String {
    project.fails(status, &["convert", &format!("metadata/{entry}"), "--to", "yaml", "-o", "out"], naming)
}

fn written(project: &Project) -> String {
    tree(&project.root.path().join("out")).into_values().collect()
}

#[track_caller]
fn journal(project: &Project, database: &Database, status: i32, flags: &[&str]) -> Vec<String> {
    database.execute("CREATE TABLE journal (note varchar(200))");
    project.fails(status, &[&["run", "out", "--connection", &format!("DW={}", database.url)], flags].concat(), &[]);
    // The rows come sorted, so each starts with its place.
    let rows = database.rows("SELECT CAST(rowid AS text) || note FROM journal");
    rows.iter().map(|row| row[1..].into()).collect()
}

#[test]
fn a_chain_is_linear_and_says_nothing_that_goes_without_saying() {
    let more = all(
        "Variables",
        &[variable("Since", 7, "1/2/2005 3:04:05 PM", ""), variable("Noon", 7, "12:00:00 PM", ""), variable("Count", 3, "0", "")],
    ) + &constraints(&[("b", "c", r#"DTS:Value="2""#), ("a", "b", "")]);
    let project = files(&[("Load.dtsx", connected("Load", &[note("c"), note("a"), note("b")], &more))]);
    convert(&project, "Load.dtsx", 0, &["Converted 1 package in full", "3 tasks"]);
    insta::assert_snapshot!(tree(&project.root.path().join("out"))["Load.yaml"], @r#"
    packages:
      Load:
        constraint_mode: linear
        variables:
          Since: { data_type: date_time, value: "2005-01-02 15:04:05" }
          Noon: { data_type: date_time, value: "1899-12-30 12:00:00" }
          Count: { data_type: int32 }
        tasks:
          a: { type: execute_sql, connection: DW, sql: INSERT INTO journal (note) VALUES ('a') }
          b: { type: execute_sql, connection: DW, sql: INSERT INTO journal (note) VALUES ('b') }
          c:
            type: execute_sql
            after:
              inputs: { b: completion }
            connection: DW
            sql: INSERT INTO journal (note) VALUES ('c')
    "#);
    on(Engine::Sqlite, |database| assert_eq!(journal(&project, database, 0, &[]), ["a", "b", "c"]));
}

#[test]
fn outcomes_expressions_and_alternatives_decide_what_runs() {
    let tasks = [note("either"), note("unmet"), note("failed"), note("succeeded"), sql("Broken", "DELETE FROM nowhere", "")];
    let links = constraints(&[
        ("Broken", "failed", r#"DTS:Value="1""#),
        ("Broken", "succeeded", ""),
        ("failed", "unmet", r#"DTS:EvalOp="3" DTS:Expression="1 == 2""#),
        ("failed", "either", ""),
        ("succeeded", "either", ""),
    ]);
    let project = files(&[("P.dtsx", connected("P", &tasks, &links))]);
    convert(&project, "P.dtsx", 0, &[]);
    on(Engine::Sqlite, |database| assert_eq!(journal(&project, database, 1, &[]), ["failed", "either"]));
}

#[test]
fn a_transaction_rolls_back_and_a_handler_may_absorb_the_error() {
    let steps = all("Executables", &[note("undone"), sql("Broken", "DELETE FROM nowhere", "")])
        + &constraints(&[("undone", "Broken", "")]);
    let inner = executable("Inner", "STOCK:SEQUENCE", r#"DTS:TransactionOption="2""#, &steps);
    let propagate = variable("Propagate", 11, "0", "").replace("User", "System");
    let handler = format!(r#"<DTS:EventHandler DTS:EventName="OnError">{}</DTS:EventHandler>"#, all("Variables", &[propagate]));
    let outer = executable("Outer", "STOCK:SEQUENCE", "", &(all("Executables", &[inner]) + &all("EventHandlers", &[handler])));
    let project =
        files(&[("P.dtsx", connected("P", &[outer, note("on")], &constraints(&[("Outer", "on", r#"DTS:Value="2""#)])))]);
    convert(&project, "P.dtsx", 0, &[]);
    on(Engine::Sqlite, |database| assert_eq!(journal(&project, database, 0, &[]), ["on"]));
}

#[test]
fn loops_file_tasks_and_scripts_work_with_their_variables() {
    let enumerator = format!(
        r#"<DTS:ForEachEnumerator>{}<DTS:ObjectData><ForEachFileEnumeratorProperties><FEFEProperty Folder="C:\nowhere" />
        <FEFEProperty FileSpec="*.csv" /></ForEachFileEnumeratorProperties></DTS:ObjectData></DTS:ForEachEnumerator>
        <DTS:ForEachVariableMappings><DTS:ForEachVariableMapping DTS:ValueIndex="0" DTS:VariableName="User::File" /></DTS:ForEachVariableMappings>"#,
        expression("Directory", "@[User::Inbox]")
    );
    let code = r#"<ScriptProject ReadOnlyVariables="User::File" ReadWriteVariables="User::Seen"><ProjectItem Name="ScriptMain.cs">
        class ScriptMain { public void Main() {
            Dts.Variables["Seen"].Value += System.IO.Path.GetFileName(Dts.Variables["File"].Value.ToString());
        } }</ProjectItem><BinaryItem Name="x.dll">TVqQ</BinaryItem></ScriptProject>"#;
    let delete = r#"<FileSystemData TaskOperationType="DeleteFile" TaskSourcePath="User::File" TaskIsSourceVariable="True" />"#;
    let steps = [task("Script", "Microsoft.ScriptTask", code), task("Delete", "Microsoft.FileSystemTask", delete)];
    let each = executable("Each", "STOCK:FOREACHLOOP", "", &(enumerator + &all("Executables", &steps)));
    let add = task("Add", "Microsoft.ExpressionTask", r#"<ExpressionTask Expression='@[User::Seen]:= @[User::Seen] + "!"' />"#);
    let clauses = r#"DTS:EvalExpression="@N &lt; 2" DTS:AssignExpression="@N = @N + 1""#;
    let twice = executable("Twice", "STOCK:FORLOOP", clauses, &all("Executables", &[add]));
    let variables = [
        variable("Inbox", 8, "", ""),
        variable("File", 8, "", ""),
        variable("Seen", 8, "{{ x }}", ""),
        variable("N", 3, "0", ""),
    ];
    let more = all("Variables", &variables) + &constraints(&[("Each", "Twice", ""), ("Twice", "Note", "")]);
    let package = connected("P", &[each, twice, note_of("User::Seen")], &more);
    let project = files(&[("P.dtsx", package), ("in/a.csv", "".into()), ("in/b.csv", "".into()), ("in/c.txt", "".into())]);
    convert(&project, "P.dtsx", 0, &[]);
    let inbox = format!("Inbox={}", project.path("in").display());
    on(Engine::Sqlite, |database| assert_eq!(journal(&project, database, 0, &["--set", &inbox]), ["{{ x }}a.csvb.csv!!"]));
    assert_eq!(Vec::from_iter(tree(&project.path("in")).into_keys()), ["c.txt"]);
}

#[test]
fn a_project_converts_from_each_of_its_entry_files() {
    let binding = "<ParameterAssignment><ParameterName>Text</ParameterName>\
        <BindedVariableOrParameterName>$Project::Greeting</BindedVariableOrParameterName></ParameterAssignment>";
    let parameter = r#"<DTS:PackageParameter DTS:DataType="8" DTS:ObjectName="Text" />"#.to_string();
    let shared = [
        ("Main.dtsx", package("Main", &all("Executables", &[call("the child.dtsx", binding)]))),
        (
            "The Child.dtsx",
            package("Package1", &(all("PackageParameters", &[parameter]) + &all("Executables", &[note_of("$Package::Text")]))),
        ),
        ("Idle.dtsx", package("Idle", &all("Executables", &[note("idle")]))),
        ("DW.conmgr", warehouse(SERVER, "")),
        ("Project.params", parameters(&[("Greeting", "hello", 0)])),
    ];
    let manifest = manifest(&[("Idle.dtsx", 0), ("Main.dtsx", 1), ("The Child.dtsx", 0)]);
    let listing = format!(
        "<Project><DeploymentModelSpecificContent><Manifest>{manifest}</Manifest></DeploymentModelSpecificContent></Project>"
    );
    let mut entries = [&shared[..], &[("@Project.manifest", manifest)]].concat();
    entries[1].0 = "The%20Child.dtsx";
    for entry in ["Main.dtsx", "Shop.dtproj", "bin/Shop.ispac", ""] {
        let project = files(&[&shared[..], &[("Shop.dtproj", listing.clone())]].concat());
        project.write("bin/Shop.ispac", archive(&entries));
        convert(&project, entry, 0, &[if entry == "Main.dtsx" { "2 packages" } else { "3 packages" }]);
        on(Engine::Sqlite, |database| assert_eq!(journal(&project, database, 0, &[]), ["hello"], "{entry}"));
    }
}

#[test]
fn a_project_of_the_package_deployment_model_converts_what_it_lists() {
    let listing = "<Project><DeploymentModelSpecificContent><Manifest><DTSPackages><DtsPackage><Name>P.dtsx</Name></DtsPackage>\
        </DTSPackages></Manifest></DeploymentModelSpecificContent></Project>";
    let [listed, other] = ["listed", "other"].map(|text| connected("P", &[note(text)], ""));
    let project = files(&[("Old.dtproj", listing.into()), ("P.dtsx", listed), ("Q.dtsx", other)]);
    convert(&project, "Old.dtproj", 0, &["1 package in full"]);
    on(Engine::Sqlite, |database| assert_eq!(journal(&project, database, 0, &[]), ["listed"]));
}

#[test]
fn a_package_knows_its_own_name_and_version_whatever_its_file_is_called() {
    let text = r#"DTS:EvaluateAsExpression="True" DTS:Expression="@[System::PackageName] + (DT_WSTR,9)@[System::VersionBuild]""#;
    let project =
        files(&[("File.dtsx", connected("Own", &[note_of("User::Me")], &all("Variables", &[variable("Me", 8, "", text)])))]);
    convert(&project, "File.dtsx", 0, &[]);
    on(Engine::Sqlite, |database| assert_eq!(journal(&project, database, 0, &[]), ["Own7"]));
}

#[test]
fn connections_that_are_alike_become_one_and_those_that_differ_stay_apart() {
    let using = |string: &str, more: &str| {
        package("P", &(all("ConnectionManagers", &[warehouse(string, more)]) + &all("Executables", &[note("n")])))
    };
    let project = files(&[
        ("A.dtsx", using(&format!("{SERVER}Application Name=SSIS-A-{DW_ID}DW;"), "")),
        ("B.dtsx", using(SERVER, &expression("InitialCatalog", r#""Other""#))),
        ("C.dtsx", using("Data Source=127.0.0.1,2;", "")),
    ]);
    convert(&project, "", 0, &["`DW (C)`", "2 connections"]);
    let out = tree(&project.root.path().join("out"));
    let holding = |text: &str| Vec::from_iter(out.iter().filter(|file| file.1.contains(text)).map(|file| file.0.as_str()));
    assert_eq!((holding("DW (C)"), holding("Other")), (vec!["C.yaml", "connections.yaml"], vec!["B.yaml"]));
    project.ok(&["check", "--locked", "out"]);
}

#[test]
fn a_foreign_locale_is_refused_only_where_it_would_change_a_conversion() {
    let conversion = |to: &str| {
        let flow = format!(
            r##"<pipeline><components><component refId="S" name="S" componentClassID="Microsoft.OLEDBSource">
            <properties><property name="AccessMode">0</property><property name="OpenRowset">journal</property></properties>
            <connections><connection connectionManagerRefId="Package.ConnectionManagers[DW]" /></connections>
            <outputs><output refId="S.O" name="O"><outputColumns>
            <outputColumn refId="a" lineageId="a" name="a" dataType="wstr" length="9" externalMetadataColumnId="x" /></outputColumns>
            <externalMetadataColumns><externalMetadataColumn refId="x" name="a" dataType="wstr" length="9" /></externalMetadataColumns>
            </output></outputs></component><component refId="C" name="C" componentClassID="Microsoft.DataConvert">
            <inputs><input refId="C.I"><inputColumns><inputColumn cachedName="a" cachedDataType="wstr" lineageId="a" /></inputColumns></input></inputs>
            <outputs><output refId="C.O" name="O" synchronousInputId="C.I"><outputColumns><outputColumn refId="b" name="b" dataType="{to}" length="9">
            <properties><property name="SourceInputColumnLineageID">#{{a}}</property></properties></outputColumn></outputColumns></output></outputs>
            </component></components><paths><path startId="S.O" endId="C.I" /></paths></pipeline>"##
        );
        connected("P", &[task("Flow", "Microsoft.Pipeline", &flow)], "")
    };
    let cast = |text: &str| {
        let computed = format!(r#"DTS:EvaluateAsExpression="True" DTS:Expression="(DT_WSTR,9){text}""#);
        package("P", &all("Variables", &[variable("V", 8, "", &computed)]))
    };
    for (content, status) in [(conversion("str"), 0), (conversion("r8"), 2), (cast("YEAR(GETDATE())"), 0), (cast("1.5"), 2)] {
        let project = files(&[("P.dtsx", content.replace(r#"DTS:VersionBuild="7""#, r#"DTS:LocaleID="1031""#))]);
        convert(&project, "P.dtsx", status, &[if status == 0 { "1 package in full" } else { "in the locale `Lcid1031`" }]);
    }
}

#[test]
fn flat_files_keep_their_layout() {
    let column = |name: &str, more: &str| format!(r#"<DTS:FlatFileColumn DTS:ObjectName="{name}" {more} />"#);
    let columns = [
        column("Code", r#"DTS:ColumnWidth="3" DTS:MaximumWidth="3" DTS:DataType="129""#),
        column(
            "Price",
            r#"DTS:ColumnType="Delimited" DTS:ColumnDelimiter="_x000A_" DTS:DataType="131" DTS:DataPrecision="9" DTS:DataScale="2""#,
        ),
    ];
    let data = format!(
        r#"DTS:Format="RaggedRight" DTS:LocaleID="1031" DTS:CodePage="65001" DTS:TextQualifier="_x003C_none_x003E_"
        DTS:HeaderRowsToSkip="2" DTS:HeaderRowDelimiter="_x000A_" DTS:ConnectionString="in.txt">{}"#,
        all("FlatFileColumns", &columns)
    );
    let project = files(&[("P.dtsx", package("P", &all("ConnectionManagers", &[manager("Prices", "FLATFILE", &data, "")])))]);
    convert(&project, "P.dtsx", 0, &[]);
    insta::assert_snapshot!(tree(&project.root.path().join("out"))["connections.yaml"], @r"
    connections:
      Prices: { type: flat_file, file_path: in.txt, file_format: Prices }

    file_formats:
      Prices:
        is_unicode: false
        code_page: 65001
        flat_file_type: ragged_right
        header_row_delimiter: LF
        header_rows_to_skip: 2
        locale: Lcid1031
        columns:
          Code: { data_type: ansi_string, length: 3, input_length: 3 }
          Price: { data_type: decimal, precision: 9, scale: 2, delimiter: LF }
    ");
}

#[test]
fn no_password_is_carried_over_or_shown() {
    let login = format!("{SERVER}User ID=etl;");
    let sealed = format!(r#"DTS:ConnectionString="{login}"><DTS:Password Sensitive="1">hunter0</DTS:Password>"#);
    let managers = [
        warehouse(&format!("{login}Password='hunter1;hunter2'"), ""),
        manager("Sealed", "OLEDB", &sealed, &expression("Password", r#""hunter3""#)),
        manager("Fed", "OLEDB", &format!(r#"DTS:ConnectionString="{login}">"#), &expression("Password", "@[User::Key]")),
    ];
    let computed = |text: &str| format!(r#"DTS:EvaluateAsExpression="True" DTS:Expression='{text}'"#);
    let variables = [
        variable("Key", 8, "hunter4", ""),
        variable("Whole", 8, &format!("{login}Pwd=hunter5"), ""),
        variable("Built", 8, "hunter6", &computed(r#""Server=" + @Host + ";Password=hunter6;""#)),
        variable("Joined", 8, "", &computed(r#""Server=a;Password=" + "hunter7""#)),
        variable("Indirect", 8, "", &computed(r#""Server=a;Password=" + @[User::Word] + ";""#)),
        variable("Word", 8, "hunter8", ""),
        variable("FtpPassword", 8, "hunter9", ""),
        variable("Host", 8, "kept", ""),
    ];
    let tasks = [note_of("$Project::Token"), sql("Reset", "UPDATE users SET password = 'unset' WHERE 1 = 0", "")];
    let content = all("ConnectionManagers", &managers) + &all("Variables", &variables) + &all("Executables", &tasks);
    let project = files(&[("P.dtsx", package("P", &content)), ("Project.params", parameters(&[("Token", "hunter10", 1)]))]);
    let said = convert(&project, "P.dtsx", 0, &["${DW_PASSWORD}", "${SEALED_PASSWORD}", "${P_KEY}", "${PROJECT_TOKEN}"]);
    let out = written(&project);
    assert!(!said.contains("hunter") && !out.contains("hunter"), "{said}{out}");
    assert!(out.contains("kept") && out.contains("'unset'") && !out.contains("FED_PASSWORD"), "{out}");
    project.ok(&["check", "--locked", "out"]);
}

#[test]
fn a_task_whose_text_holds_a_password_loses_it_and_is_refused() {
    let process = r#"<ExecuteProcessData Executable="sqlcmd" Arguments="-U etl -P hunter2 -i x.sql" />"#;
    let code = r#"<ScriptProject><ProjectItem Name="M.cs">class M { void Main() { var password = "hunter3"; } }</ProjectItem></ScriptProject>"#;
    let tasks = [
        sql("Login", "CREATE LOGIN a WITH PASSWORD = N'hunter1'", ""),
        task("Program", "Microsoft.ExecuteProcess", process),
        task("Script", "Microsoft.ScriptTask", code),
    ];
    let project = files(&[("P.dtsx", connected("P", &tasks, ""))]);
    let said = convert(&project, "P.dtsx", 2, &["in `Login`", "in `Program`", "in `Script`"]);
    let out = written(&project);
    assert!(!said.contains("hunter") && !out.contains("hunter") && out.contains("-i x.sql"), "{said}{out}");
}

#[test]
fn what_is_not_implemented_is_refused_alike_by_convert_check_and_run() {
    let item_loop = r#"<DTS:ForEachEnumerator DTS:CreationName="Microsoft.ForEachItemEnumerator" />"#.to_string();
    let progress =
        format!(r#"<DTS:EventHandler DTS:EventName="OnProgress">{}</DTS:EventHandler>"#, all("Executables", &[note("p")]));
    let cases = [
        (task("Fetch", "Microsoft.FtpTask", "<FtpData />"), "`FtpTask`, which `Fetch` is"),
        (task("Ask", "Microsoft.ScriptTask", "<ScriptProject />"), "without its source, which `Ask` is"),
        (executable("Box", "STOCK:SEQUENCE", r#"DTS:ExecValueVariable="User::X""#, ""), "the setting `ExecValueVariable`"),
        (executable("Box", "STOCK:SEQUENCE", "", &all("EventHandlers", &[progress])), "a handler of `OnProgress`"),
        (
            executable("Each", "STOCK:FOREACHLOOP", "", &(item_loop + &all("Executables", &[note("i")]))),
            "`ForEachItemEnumerator`",
        ),
        (executable("Box", "STOCK:SEQUENCE", "", &expression("MaximumErrorCount", "2")), "`MaximumErrorCount` of `Box`"),
        (note("Xml").replace("S:Connection", r#"S:ResultType="ResultSetType_XML" S:Connection"#), "`ResultSetType_XML`"),
    ];
    for (task, message) in cases {
        let project = files(&[("P.dtsx", connected("P", &[note("kept"), task], ""))]);
        convert(&project, "P.dtsx", 2, &["error[unsupported]", message, "Converted 0 packages", "  P: "]);
        assert!(written(&project).contains("VALUES ('kept')"));
        project.fails(2, &["check", "--locked", "out"], &["error[unsupported]", message]);
        on(Engine::Sqlite, |database| assert!(journal(&project, database, 2, &[]).is_empty()));
    }
}

#[test]
fn old_and_encrypted_packages_and_unknown_connections_are_refused_by_name() {
    let cube =
        package("P", &(all("ConnectionManagers", &[manager("DW", "MSOLAP100", ">", "")]) + &all("Executables", &[note("n")])));
    let cases = [
        (package("P", "").replace(">8<", ">3<"), "the package format 3"),
        ("<EncryptedData><CipherData /></EncryptedData>".into(), "an encrypted package"),
        (cube, "`MSOLAP100`, which `DW` is"),
    ];
    for (content, message) in cases {
        let project = files(&[("P.dtsx", content)]);
        convert(&project, "P.dtsx", 2, &["error[unsupported]", message]);
        project.fails(2, &["check", "--locked", "out"], &["error[unsupported]", message]);
    }
}

#[test]
fn what_cannot_change_a_result_or_has_a_replacement_is_a_warning() {
    let content = all("LogProviders", &[r#"<DTS:LogProvider DTS:ObjectName="Text log" />"#.into()])
        + &all("Configurations", &[r#"<DTS:Configuration DTS:ConfigurationType="1" DTS:ObjectName="Settings" />"#.into()])
        + &all(
            "Executables",
            &[note("ran").replace(DW_ID, "DW"), executable("Old", "Microsoft.FtpTask", r#"DTS:Disabled="True""#, "")],
        );
    let project = files(&[("P.dtsx", package("P", &content).replace("DTS:VersionBuild=\"7\"", "DTS:EnableConfig=\"True\""))]);
    convert(&project, "P.dtsx", 0, &["log provider `Text log`", "configuration `Settings`", "`${DW}`", "which `Old` is"]);
    on(Engine::Sqlite, |database| assert_eq!(journal(&project, database, 0, &[]), ["ran"]));
}

#[test]
fn damaged_and_oversized_files_are_named_and_nothing_is_written() {
    let whole = archive(&[("@Project.manifest", manifest(&[("P.dtsx", 1)])), ("P.dtsx", package("P", ""))]);
    let mut oversized = whole.clone();
    let directory = oversized.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    oversized[directory + 24..directory + 28].copy_from_slice(&(100u32 << 20).to_le_bytes());
    let named = |name: &str| archive(&[(name, package("P", ""))]);
    let cases = [
        ("p.ispac", whole[..whole.len() / 2].to_vec(), "damaged"),
        ("p.ispac", oversized, "too large"),
        ("p.ispac", named("P.dtsx"), "@Project.manifest"),
        ("p.ispac", named("..%2Fup.dtsx"), "`../up.dtsx` is refused"),
        ("p.ispac", named("..\\up.dtsx"), "up.dtsx` is refused"),
        ("p.dtsx", package("P", "<a>").into(), "not valid XML"),
        ("p.dtsx", "<a>".repeat(100_000).into(), "may nest"),
        ("p.dtproj", "<Other />".into(), "not an SSIS project"),
    ];
    for (file, content, message) in cases {
        let project = Project::empty();
        project.write(file, content);
        convert(&project, file, 2, &[file, message]);
        assert_eq!(Vec::from_iter(tree(project.root.path()).into_keys()), [format!("metadata/{file}")]);
    }
}
