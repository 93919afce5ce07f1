//! Script Tasks and their source.

use super::packages::{task, variable};
use super::*;

/// What a task and a project may both hold.
fn source() -> [Setting; 3] {
    [
        many("Files", &["ScriptFile"], "Its `.cs` or `.vb` files."),
        many("ReadOnlyVariables", &["ScriptVariable"], "The variables that it may read.").key("reads"),
        many("ReadWriteVariables", &["ScriptVariable"], "The variables that it may also set.").key("writes"),
    ]
}

pub fn elements() -> Vec<Element> {
    vec![
        task("Script", "Runs the method `Main` of a C# or VB script.")
            .with([
                one("ScriptTaskProjectReference", "ScriptTaskProjectReference", "A script that tasks share.").key("project"),
                one("ScriptTaskProject", "OwnScriptProject", "A script project of its own."),
            ])
            .with(source())
            .with(ignored(&["ProjectCoreName"])),
        biml("ScriptTaskProject", "The source of a Script Task.")
            .named()
            .with(source())
            .with([only("EntryPoint", &["Main", "ScriptMain"], "Where it starts. Both mean the method `Main`.")])
            .with(ignored(&["AssemblyReferences", "LogicalDisplayFolder", "ProjectCoreName", "Resources", "ScriptLanguage"]))
            .with(ignored(&["Settings", "VstaMajorVersion", "VstaMinorVersion"])),
        biml("OwnScriptProject", "The wrapper of a script project within its task.").tag("ScriptTaskProject").with([one(
            "ScriptTaskProject",
            "ScriptTaskProject",
            "The project.",
        )
        .key("project")
        .required()]),
        biml("ScriptTaskProjectReference", "A script project, by its name.").shorthand("ScriptTaskProjectName").with([text(
            "ScriptTaskProjectName",
            "Its name.",
        )
        .key("name")
        .required()]),
        biml("ScriptFile", "A file of a script. Without text, it is read from the project's folder.")
            .tag("File")
            .also("ExternalFile")
            .pair("Path", "Text")
            .with([
                text("Path", "Its name, whose ending gives the language."),
                text("Text", "The code.").content(),
                text("ExternalPath", "Where it is read from, if not from `Path`."),
                text("BuildAction", "It is code only if this is `Compile`.").default("Compile"),
            ]),
        biml("ScriptVariable", "A variable that a script may use.")
            .tag("Variable")
            .also("ReadOnlyVariable")
            .also("ReadWriteVariable")
            .shorthand("VariableName")
            .with([variable("The variable."), text("Namespace", "Its namespace, such as `User`.")])
            .with(ignored(&["DataType"])),
    ]
}
