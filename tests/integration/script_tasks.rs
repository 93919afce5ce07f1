//! Script Tasks: what they see of their package, and what is refused before they run.

use std::fs;

use crate::support::{Project, tree};

/// A package whose tasks run in order. `tasks` are lines of YAML, and each script is the body of a `Main` in `NAME.cs`.
fn project(tasks: &str, scripts: &[(&str, &str)]) -> Project {
    let project = Project::empty();
    let tasks: String = tasks.lines().map(|line| format!("      {line}\n")).collect();
    project.write(
        "p.yaml",
        format!(
            "connections:
  db: sqlite:w.db
  feed: {{ type: file, file_path: in/feed.txt }}
packages:
  p:
    constraint_mode: linear
    variables:
      Word: {{ data_type: string, value: pump }}
      Count: {{ data_type: int32, value: 1 }}
      Big: {{ data_type: int64, value: 1 }}
      Rows: {{ data_type: object }}
    tasks:
{tasks}"
        ),
    );
    for (name, body) in scripts {
        project.write(&format!("{name}.cs"), format!("public partial class ScriptMain {{ public void Main() {{\n{body}\n}} }}"));
    }
    project
}

#[test]
fn variables_keep_their_types_and_files_start_at_the_project() {
    let tasks = "a: { type: script, reads: [Word, Big], writes: [Count], files: [a.cs] }\nb: { type: script, reads: [Count], files: [b.cs] }";
    let first = r#"Dts.Variables["Count"].Value = (int)Dts.Variables["User::Count"].Value + 1;
        System.IO.Directory.CreateDirectory("in");
        System.IO.File.WriteAllText(Dts.Connections["feed"].ConnectionString, Dts.Variables["Big"].Value.GetType().Name);"#;
    let project = project(tasks, &[("a", first), ("b", r#"MessageBox.Show("count " + Dts.Variables["Count"].Value);"#)]);
    project.fails(0, &["run"], &["p/b: count 2"]);
    assert_eq!(fs::read_to_string(project.path("in/feed.txt")).unwrap(), "Int64");
    assert!(tree(&project.root.path().join("output/runs")).values().any(|log| log.contains("count 2")));
}

#[test]
fn object_variables_carry_result_sets_and_lists() {
    let tasks = "q: { type: execute_sql, connection: db, sql: \"SELECT 'a' AS n UNION ALL SELECT 'b'\", result_set: full, results: { 0: Rows } }
a: { type: script, writes: [Rows], files: [a.cs] }
b: { type: script, writes: [Rows], files: [b.cs] }
each:
  type: for_each_from_variable_loop
  variable: Rows
  variable_mappings: { 0: Word }
  tasks: { c: { type: script, reads: [Word], files: [c.cs] } }";
    let fill = r#"var table = new DataTable(); new OleDbDataAdapter().Fill(table, Dts.Variables["Rows"].Value);
        var names = new List<string>(); foreach (DataRow row in table.Rows) names.Add(row["n"] + "!");
        Dts.Variables["Rows"].Value = names;"#;
    let add = r#"((List<string>)Dts.Variables["Rows"].Value).Add("c!");"#;
    let project =
        project(tasks, &[("a", fill), ("b", add), ("c", r#"Dts.Log("item " + Dts.Variables["Word"].Value, 0, null);"#)]);
    project.fails(0, &["run"], &["item a!", "item b!", "item c!"]);
}

#[test]
fn a_script_fails_its_task_and_says_why() {
    for (body, naming) in [
        (r#"throw new InvalidOperationException("no feed");"#, &["no feed", "a.cs:2"][..]),
        ("Dts.TaskResult = (int)DTSExecResult.Failure;", &["result"]),
        (r#"Dts.Variables["Word"].Value = "x";"#, &["User::Word", "read-only"]),
        (r#"var big = Dts.Variables["Big"].Value;"#, &["`Big` is not among"]),
        (r#"Dts.Variables["Count"].Value = 2.5;"#, &["User::Count", "Int32"]),
        (r#"Dts.Events.FireError(7, "", "late feed", "", 0);"#, &["late feed", "handled 7 late feed"]),
    ] {
        let tasks = "a:
  type: script
  reads: [Word]
  writes: [Count]
  files: [a.cs]
  events: { e: { event_type: OnError, tasks: { h: { type: script, reads: [System.ErrorCode, ErrorDescription], files: [h.cs] } } } }";
        let handler =
            r#"Console.WriteLine($"handled {Dts.Variables["ErrorCode"].Value} {Dts.Variables["ErrorDescription"].Value}");"#;
        let said = project(tasks, &[("a", body), ("h", handler)]).fails(1, &["run"], naming);
        assert_eq!(said.matches("handled").count(), 1, "{said}");
    }
}

#[test]
fn what_bimlc_lacks_is_refused_at_the_users_line() {
    project("a: { type: script }", &[]).fails(2, &["check"], &["unsupported", "p.yaml:13:", "source"]);
    let task = "a: { type: script, files: [a.cs] }";
    project(task, &[("a", "new SqlConnection(\"x\").Open();")]).fails(2, &["check"], &["unsupported", "a.cs:2:"]);
    let inline = "a:\n  type: script\n  files:\n    Main.vb: |\n      Class ScriptMain\n        Sub Main()\n          Dts.Frobnicate()\n        End Sub\n      End Class";
    project(inline, &[]).fails(2, &["check"], &["unsupported", "p.yaml:19:", "Frobnicate"]);
}

#[test]
fn a_project_within_its_task_runs_with_visual_studios_boilerplate() {
    let project = Project::empty();
    project.write(
        "p.biml",
        r#"<Biml><Packages><Package Name="p"><Variables><Variable Name="N" DataType="Int32">4</Variable></Variables><Tasks>
<Script Name="s" ProjectCoreName="ST_1"><ScriptTaskProject><ScriptTaskProject Name="ST_1" EntryPoint="ScriptMain">
<AssemblyReferences><AssemblyReference AssemblyPath="System" /></AssemblyReferences>
<Files><File Path="Properties\AssemblyInfo.cs">[assembly: AssemblyTitle("ST_1")]</File>
<File Path="Properties\Settings.settings" BuildAction="None">&lt;SettingsFile /&gt;</File>
<File Path="ScriptMain.cs">namespace ST_1 {
  [Microsoft.SqlServer.Dts.Tasks.ScriptTask.SSISScriptTaskEntryPointAttribute]
  public partial class ScriptMain : Microsoft.SqlServer.Dts.Tasks.ScriptTask.VSTARTScriptObjectModelBase {
    enum ScriptResults { Success = Microsoft.SqlServer.Dts.Runtime.DTSExecResult.Success }
    public void Main() {
      bool again = true;
      if (1 &lt; (int)this.Dts.Variables["N"].Value) Dts.Events.FireInformation(0, "s", "many", string.Empty, 0, ref again);
      Dts.TaskResult = (int)ScriptResults.Success;
} } }</File></Files></ScriptTaskProject></ScriptTaskProject>
<ReadOnlyVariables><ReadOnlyVariable VariableName="User.N" /></ReadOnlyVariables></Script>
</Tasks></Package></Packages></Biml>"#,
    );
    project.fails(0, &["run"], &["p/s: many"]);
}

#[test]
fn a_password_in_a_script_stays_out_of_the_build() {
    let project = project(
        "a: { type: script, files: [a.cs] }",
        &[("a", r#"Dts.Log("length " + "Server=s;Password=hunter2".Length, 0, null);"#)],
    );
    project.fails(0, &["run"], &["length 25"]);
    assert!(tree(&project.root.path().join("output")).values().all(|text| !text.contains("hunter2")));
    let from_plan = project.command(&["run", "output/plan.json"]).env(bimlc::plan::password_variable("a"), "x").output().unwrap();
    assert!(String::from_utf8_lossy(&from_plan.stderr).contains("length 19"));
}

#[test]
fn an_exception_names_the_metadatas_own_line() {
    let inline = "a:\n  type: script\n  files:\n    Main.vb: |\n      Class ScriptMain\n        Sub Main()\n          Throw New Exception(\"no feed\")\n        End Sub\n      End Class";
    project(inline, &[]).fails(1, &["run"], &["no feed", "p.yaml:19)"]);
}

#[test]
fn the_dispenser_reaches_variables_that_are_not_listed() {
    let body = r#"Variables one = null, both = null;
        Dts.VariableDispenser.LockOneForWrite("Count", ref one); one[0].Value = 7; one.Unlock();
        Dts.VariableDispenser.LockForRead("User::Word"); Dts.VariableDispenser.LockForRead("Count");
        Dts.VariableDispenser.GetVariables(ref both);
        Console.WriteLine($"{both["Word"].Value} {both["User::Count"].Value} {one.Locked} {Dts.VariableDispenser.Contains("No")}");
        both["Word"].Value = "x";"#;
    project("a: { type: script, files: [a.cs] }", &[("a", body)]).fails(1, &["run"], &["pump 7 False False", "read-only"]);
}

#[test]
fn a_date_is_not_shifted_into_the_zone_that_it_is_in() {
    let body = r#"DateTime utc = DateTime.UtcNow.AddDays(1), local = DateTime.Now.Date + TimeSpan.FromHours(12);
        var shift = new DateTime(2020, 1, 1).ToLocalTime().ToLocalTime().Hour;
        Console.WriteLine($"{utc.ToUniversalTime() == utc} {local.ToLocalTime() == local} {shift}");"#;
    let project = project("a: { type: script, files: [a.cs] }", &[("a", body)]);
    let said = String::from_utf8(project.command(&["run"]).env("TZ", "JST-9").output().unwrap().stderr).unwrap();
    // Windows takes no zone from `TZ`.
    assert!(said.contains(if cfg!(windows) { "True True" } else { "True True 9" }), "{said}");
}
