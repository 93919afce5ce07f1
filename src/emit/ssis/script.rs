//! A Script Task: its source, in a project that Visual Studio can build.

use super::context::{Context, Refusal, Result};
use super::package::Writer;
use super::xml::Element;
use crate::plan::Script;

const MSBUILD: &str = "http://schemas.microsoft.com/developer/msbuild/2003";
/// Marks a project as one for Visual Studio Tools for Applications.
const VSTA: &str = "{30D016F9-3734-4E33-A861-5E7D899E18F3}";
const ASSEMBLY: &str = "Version=15.0.0.0, Culture=neutral, PublicKeyToken=89845dcd8080cc91";

struct Language {
    name: &'static str,
    extension: &'static str,
    project_type: &'static str,
}

const CSHARP: Language = Language { name: "CSharp", extension: "cs", project_type: "{FAE04EC0-301F-11D3-BF4B-00C04F79EFBC}" };
const VISUAL_BASIC: Language =
    Language { name: "VisualBasic", extension: "vb", project_type: "{F184B08F-C81C-45F6-A57F-5ABD9991F28F}" };

impl Writer<'_, '_> {
    pub(super) fn script(&mut self, script: &Script) -> Result<Element> {
        let in_vb = script.files.iter().filter(|file| file.path.to_ascii_lowercase().ends_with(".vb")).count();
        if in_vb > 0 && in_vb < script.files.len() {
            return Err(Refusal::unsupported("a script project in SSIS is in C# or in VB, not both"));
        }
        let language = if in_vb > 0 { &VISUAL_BASIC } else { &CSHARP };
        let plan = self.export.plan;
        for name in plan.connections.keys().chain(plan.resources.keys()) {
            if script.files.iter().any(|file| file.text.contains(&format!("\"{name}\""))) {
                self.connection(name)?;
            }
        }
        self.warn("a Script Task is exported as source: open it in Visual Studio once, which compiles it");
        for password in &script.passwords {
            self.warn(&format!("a script has `{password}` in place of a password"));
        }
        let id = self.id("script");
        let name = format!("ST_{}", id.to_ascii_lowercase().replace(['{', '}', '-'], ""));
        let project_file = format!("{name}.{}proj", language.extension);
        let paths: Vec<String> = script.files.iter().map(|file| inner_path(&file.path)).collect();
        let item = |name: &str, encoding: &str, text: &str| {
            Element::new("ProjectItem").with("Name", name).with("Encoding", encoding).text(text)
        };
        Ok(Element::new("ScriptProject")
            .with("Name", &name)
            .with("VSTAMajorVersion", 15)
            .with("VSTAMinorVersion", 0)
            .with("Language", language.name)
            .with_if(!script.reads.is_empty(), "ReadOnlyVariables", script.reads.join(","))
            .with_if(!script.writes.is_empty(), "ReadWriteVariables", script.writes.join(","))
            .child(item("Project", "UTF16LE", &contents(&name, &id, &project_file, &paths).fragment()?))
            .child(item(&project_file, "UTF8", &build_file(&name, &id, language, &paths).document()?))
            .children(script.files.iter().zip(&paths).map(|(file, path)| item(path, "UTF8", &file.text))))
    }
}

/// A file's place in the script's own folder.
fn inner_path(path: &str) -> String {
    let parts = path.split(['/', '\\']).filter(|part| !["", ".", ".."].contains(part));
    parts.map(crate::emit::file_name).collect::<Vec<_>>().join("\\")
}

fn texts<const N: usize>(pairs: [(&'static str, &str); N]) -> [Element; N] {
    pairs.map(|(name, text)| Element::new(name).text(text))
}

/// The list by which SSIS unpacks the files.
fn contents(name: &str, id: &str, project_file: &str, paths: &[String]) -> Element {
    let settings = [("msb:CodeName", name), ("msb:DisplayName", name), ("msb:ProjectId", id), ("msb:Language", "msBuild")];
    let files = paths.iter().map(|path| Element::new("msb:File").with("Include", path));
    Element::new("c:Project")
        .with("xmlns:c", "http://schemas.microsoft.com/codeprojectml/2010/08/main")
        .with("xmlns:msb", MSBUILD)
        .with("runtimeVersion", "3.0")
        .with("schemaVersion", "1.0")
        .list("msb:PropertyGroup", texts(settings))
        .list("msb:ItemGroup", [Element::new("msb:Project").with("Include", project_file)].into_iter().chain(files))
}

fn build_file(name: &str, id: &str, language: &Language, paths: &[String]) -> Element {
    let types = format!("{VSTA};{}", language.project_type);
    let settings = [
        ("ProjectTypeGuids", types.as_str()),
        ("ProjectGuid", id),
        ("OutputType", "Library"),
        ("OutputPath", "bin\\"),
        ("RootNamespace", name),
        ("AssemblyName", name),
        ("TargetFrameworkVersion", "v4.7"),
    ];
    let of_net = ["System", "System.Core", "System.Data", "System.Windows.Forms", "System.Xml"].map(String::from);
    let of_ssis = ["ManagedDTS", "ScriptTask"].map(|part| format!("Microsoft.SqlServer.{part}, {ASSEMBLY}"));
    let included = |tag: &'static str, name: &str| Element::new(tag).with("Include", name);
    let imports = ["Microsoft.VisualBasic", "System", "System.Collections", "System.Collections.Generic", "System.Data"];
    let host = Element::new("ProjectProperties")
        .with("HostName", "VSTAHostName")
        .with("HostPackage", "{B3A685AA-7EAF-4BC6-9940-57959FA5AC07}")
        .with("ApplicationType", "usd")
        .with("Language", language.extension);
    let flavor = Element::new("FlavorProperties")
        .with("GUID", VSTA)
        .child(host)
        .child(Element::new("Host").with("Name", "ScriptTask"))
        .list("ProjectClient", texts([("HostIdentifier", "SSIS_ST150")]));
    Element::new("Project")
        .with("ToolsVersion", "4.0")
        .with("DefaultTargets", "Build")
        .with("xmlns", MSBUILD)
        .list("PropertyGroup", texts(settings))
        .list("ItemGroup", of_net.iter().chain(&of_ssis).map(|name| included("Reference", name)))
        .list("ItemGroup", imports.iter().filter(|_| language.extension == "vb").map(|name| included("Import", name)))
        .list("ItemGroup", paths.iter().map(|path| included("Compile", path)))
        .child(Element::new("Import").with("Project", format!("$(MSBuildBinPath)\\Microsoft.{}.targets", language.name)))
        .list("ProjectExtensions", [Element::new("VisualStudio").child(flavor)])
}
