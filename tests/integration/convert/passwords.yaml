connections:
  DW: postgres://loader:hunter1@127.0.0.1:1/dw
  Ftp: { type: ftp, password: hunter2 }
environments:
  live:
    connections:
      DW: postgres://loader:hunter3@127.0.0.1:1/live
script_projects:
  Code:
    files:
      ScriptMain.cs: |
        public class ScriptMain {
          public void Main() { var link = "Server=s;Password=hunter4"; }
        }
packages:
  p:
    parameters:
      Key: { value: hunter5, is_sensitive: true }
    variables:
      Link: Server=s;Pwd=hunter6;User=u
      Built: { evaluate_as_expression: true, value: '"Server=" + "s;Password=\"hunter;hunter7\";User=u"' }
    tasks:
      Run: { type: script, script_task_project_reference: Code }
