//! Each kind of task, with its constraints, handlers and expressions.

use super::{assert_holds, exported};
use crate::support::Project;

fn project(connections: &str, variables: &str, tasks: &str) -> Project {
    let project = Project::empty();
    let biml = format!(
        r#"<Biml xmlns="http://schemas.varigence.com/biml.xsd">
          <Connections><AdoNetConnection Name="DW" ConnectionString="Server=dw;Database=DW" />{connections}</Connections>
          <Packages>
            <Package Name="p"><Variables><Variable Name="N" DataType="Int32">1</Variable>{variables}</Variables><Tasks>{tasks}</Tasks></Package>
          </Packages>
        </Biml>"#
    );
    project.write("p.biml", biml);
    project
}

#[test]
fn containers_keep_their_constraints_handlers_and_transactions() {
    let tasks = r#"
        <Container Name="All" TransactionMode="StartOrJoin" MaxErrorCount="0">
          <Events><Event Name="Failed" EventType="OnError"><Tasks><Expression Name="Note" Expression="@N = 0" /></Tasks></Event></Events>
        </Container>
        <ForLoop Name="Thrice" InitializerExpression="@N = 0" LoopTestExpression="@N &lt; 3" CountingExpression="@N = @N + 1">
          <PrecedenceConstraints LogicalType="Or"><Inputs>
            <Input OutputPathName="All.Output" EvaluationValue="Failure" EvaluationOperation="ExpressionOrConstraint" Expression="@N == 1" />
          </Inputs></PrecedenceConstraints>
        </ForLoop>
        <ForEachAdoLoop Name="Rows" SourceVariableName="User.All">
          <VariableMappings><VariableMapping Name="2" VariableName="User.N" /></VariableMappings>
        </ForEachAdoLoop>
        <ForEachFromVariableLoop Name="Items" VariableName="User.All" />"#;
    let package = &exported(&project("", r#"<Variable Name="All" DataType="Object" />"#, tasks))["p.dtsx"];
    assert_holds(
        package,
        &[
            r#"DTS:MaxErrorCount="0" DTS:ObjectName="All" DTS:TransactionOption="2""#,
            r#"DTS:refId="Package\All.EventHandlers[OnError]\Note""#,
            r#"DTS:ObjectName="Propagate""#,
            r#"DTS:EvalExpression="@N &lt; 3""#,
            r#"DTS:EvalOp="4" DTS:Expression="@N == 1" DTS:ObjectName="Constraint" DTS:Value="1""#,
            r#"VarName="User::All""#,
            r#"DTS:ValueIndex="2" DTS:VariableName="User::N""#,
            r#"<FEEFVE VariableName="User::All" />"#,
        ],
    );
    assert!(!package.contains("LogicalAnd"));
}

#[test]
fn named_parameters_become_a_marker_for_each_use() {
    let task = r#"<ExecuteSQL Name="Q" ConnectionName="DW"><DirectInput>SELECT @n, '@n', @day, @n</DirectInput><Parameters>
        <Parameter Name="@day" VariableName="User.Day" DataType="DateTime" /><Parameter Name="@n" VariableName="User.N" DataType="Int32" />
        </Parameters></ExecuteSQL>"#;
    let package = &exported(&project("", r#"<Variable Name="Day" DataType="DateTime">2024-03-04</Variable>"#, task))["p.dtsx"];
    let bindings = [("0", "N"), ("1", "Day"), ("2", "N")]
        .map(|(position, name)| format!("ParameterName=\"{position}\" SQLTask:DtsVariableName=\"User::{name}\""));
    assert_holds(package, &bindings.each_ref().map(String::as_str));
    assert_holds(package, &["SELECT ?, '@n', ?, ?", ">03/04/2024 00:00:00<", "Integrated Security=SSPI;"]);
}

#[test]
fn paths_get_variables_and_a_mail_server_must_be_one_that_ssis_can_use() {
    let tasks = r#"
        <FileSystem Name="Move" Operation="MoveFile">
          <ExternalFileInput ExternalFilePath="in/a.csv" /><ExternalFileOutput ExternalFilePath="done" />
          <Expressions><Expression ExternalProperty="Destination">"done" + (DT_WSTR,9)@N</Expression></Expressions>
        </FileSystem>
        <SendMail Name="Tell" ConnectionName="Mail" FromLine="a@example.com" ToLine="b@example.com"><DirectInput>Done</DirectInput></SendMail>
        <ExecuteProcess Name="Zip" Executable="7z" Arguments="a x" />"#;
    let server = |name: &str| project(&format!(r#"<SmtpConnection Name="Mail" SmtpServer="{name}" />"#), "", tasks);
    assert_holds(
        &exported(&server("mail"))["p.dtsx"],
        &[
            r#"TaskSourcePath="FileSystem::SourcePath" TaskIsSourceVariable="True""#,
            r">in\a.csv<",
            r#"DTS:Expression="&quot;done&quot; + (DT_WSTR,9)@N""#,
            ">done1<",
            "SmtpServer=mail;",
            r#"SendMailTask:To="b@example.com""#,
            r#"Executable="7z" Arguments="a x""#,
        ],
    );
    server("mail:587").fails(2, &["export", "ssis", "-o", "ssis"], &["unsupported", "`Mail`", "port 25"]);
}

#[test]
fn a_script_task_is_exported_as_source_with_a_warning() {
    let project = Project::empty();
    let task = "{ type: script, writes: [N], files: [code/a.cs] }";
    project.write(
        "p.yaml",
        format!("packages:\n  p:\n    variables: {{ N: {{ data_type: int32 }} }}\n    tasks: {{ a: {task} }}\n"),
    );
    project.write("code/a.cs", "public class ScriptMain { public void Main() { Dts.Variables[\"N\"].Value = 1 << 2; } }");
    project.fails(0, &["export", "ssis", "-o", "ssis"], &["Visual Studio"]);
    let pieces = [r#"Language="CSharp" ReadWriteVariables="User::N""#, r#"Name="code\a.cs""#, "1 &lt;&lt; 2", ".csproj"];
    assert_holds(&exported(&project)["p.dtsx"], &pieces);
}

#[test]
fn a_call_by_file_name_finds_its_package_in_any_case() {
    let project =
        project("", "", r#"<ExecutePackage Name="Call"><ExternalProjectPackage Package="CHILD.dtsx" /></ExecutePackage>"#);
    project.write("child.yaml", "packages:\n  Child: { constraint_mode: linear }\n");
    assert_holds(&exported(&project)["p.dtsx"], &["<PackageName>Child.dtsx<"]);
}
