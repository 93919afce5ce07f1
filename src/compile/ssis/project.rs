//! Finds what belongs together: a project's packages, its shared connections and its parameters.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use indexmap::IndexMap;

use super::folder::{Folder, file_name, stem};
use super::read::Read;
use crate::compile::Project;
use crate::compile::project::extension;
use crate::compile::syntax::xml::Xml;
use crate::diagnostic::{Code, Error, Report, Result, Span};

const ENTRY_FILES: [&str; 3] = ["dtsx", "dtproj", "ispac"];
const MANIFEST: &str = "@Project.manifest";
const PARAMETERS: &str = "Project.params";

pub struct SsisProject {
    pub folder: Folder,
    pub name: String,
    /// Of its manifest. Without one it is just some packages, which bring along only what they use.
    pub manifest: Option<Span>,
    /// The files of the packages to convert, each with whether it is an entry point. Those that they call are added.
    pub packages: IndexMap<String, bool>,
    pub connections: Vec<Xml>,
    pub parameters: Vec<Xml>,
}

/// Whether a path is an SSIS file, or a folder that has some and no metadata.
pub fn is_ssis(path: &Path) -> bool {
    match path.is_dir() {
        true => Project::open(path).is_err() && entry_files(path).is_ok_and(|files| !files.is_empty()),
        false => ENTRY_FILES.contains(&extension(&path.to_string_lossy()).as_str()),
    }
}

/// In and below a folder, but for the copies that Visual Studio builds.
fn entry_files(path: &Path) -> Result<Vec<String>> {
    let is_copy = |folder: &str| ["bin", "obj"].contains(&file_name(folder).to_lowercase().as_str());
    let mut files = Project { dir: path.into(), files: Vec::new() }.walk("", &is_copy)?;
    files.retain(|file| ENTRY_FILES.contains(&extension(file).as_str()));
    Ok(files)
}

pub fn find(path: &Path, report: &mut Report) -> Result<Vec<SsisProject>> {
    if path.is_file() {
        let (dir, file) = (path.parent().unwrap_or(Path::new("")), path.file_name().unwrap_or_default().to_string_lossy());
        return Ok(Vec::from_iter(match extension(&file).as_str() {
            "dtsx" => Some(loose(dir, vec![file.into()], report)?),
            _ => listed(dir, &file, report)?,
        }));
    }
    let mut folders: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    let files = entry_files(path)?;
    for file in &files {
        let (folder, name) = file.rsplit_once('/').unwrap_or(("", file));
        folders.entry(folder).or_default().insert(name);
    }
    let mut projects = Vec::new();
    for (folder, files) in folders {
        let (dir, first) = (path.join(folder), projects.len());
        let of = |kind: &'static str| files.iter().filter(move |file| extension(file) == kind);
        // An `.ispac` beside the project of its name is a copy.
        let archives = of("ispac").filter(|archive| of("dtproj").all(|project| stem(project) != stem(archive)));
        for file in of("dtproj") {
            projects.extend(listed(&dir, file, report)?);
        }
        let taken: HashSet<&String> = projects[first..].iter().flat_map(|project| project.packages.keys()).collect();
        let rest: Vec<String> = of("dtsx").map(|file| file.to_string()).filter(|file| !taken.contains(file)).collect();
        if !rest.is_empty() {
            projects.push(loose(&dir, rest, report)?);
        }
        for file in archives {
            projects.extend(listed(&dir, file, report)?);
        }
    }
    match files.is_empty() {
        true => Err(Error::usage(format!("`{}` holds no .dtsx, .dtproj or .ispac file", path.display()))),
        false => Ok(projects),
    }
}

fn loose(dir: &Path, packages: Vec<String>, report: &mut Report) -> Result<SsisProject> {
    let folder = Folder::on_disk(dir)?;
    let name = folder.with_extension("dtproj").first().map_or("Project", |file| stem(file)).into();
    let connections = folder.with_extension("conmgr");
    Ok(SsisProject::new(folder, name, None, packages.into_iter().map(|file| (file, true)), &connections, report))
}

/// The project that a `.dtproj` or an `.ispac` describes, or none after an error.
fn listed(dir: &Path, file: &str, report: &mut Report) -> Result<Option<SsisProject>> {
    let is_archive = extension(file) == "ispac";
    let mut folder = if is_archive { Folder::in_archive(&dir.join(file))? } else { Folder::on_disk(dir)? };
    let Some(root) = folder.parse(if is_archive { MANIFEST } else { file }, report) else { return Ok(None) };
    let within = root.first("DeploymentModelSpecificContent").and_then(|content| content.items("Manifest").first());
    let manifest = within.unwrap_or(&root);
    match manifest.kind() {
        "Project" | "DTSPackages" => {}
        "EncryptedData" => {
            let message = format!("bimlc does not implement an encrypted project, which `{file}` is");
            report.error(Code::Unsupported, None, message).help("save it with the protection level `DontSaveSensitive`");
            return Ok(None);
        }
        _ => return Err(Error::usage(format!("`{}` is not an SSIS project", dir.join(file).display()))),
    }
    warn_of_configurations(&root, report);
    let name_of = |item: &Xml| {
        let name = item.get("Name").or_else(|| Some(item.first("Name")?.text.trim()));
        file_name(name.unwrap_or("")).to_string()
    };
    // The package deployment model has a list of its own, and no entry points.
    let packages = manifest.items("Packages").iter().chain(manifest.all("DtsPackage"));
    let packages = packages.map(|item| (name_of(item), item.get("EntryPoint").is_none() || item.is_set("EntryPoint")));
    let connections: Vec<String> = manifest.items("ConnectionManagers").iter().map(name_of).collect();
    let name = property(manifest, "Name").map(|name| name.text.trim()).filter(|name| !name.is_empty()).unwrap_or(stem(file));
    let project = SsisProject::new(folder, name.into(), Some(manifest.tag.span), packages, &connections, report);
    if project.packages.is_empty() {
        report.warning(Code::Unused, None, format!("`{file}` lists no package"));
    }
    Ok(Some(project))
}

fn warn_of_configurations(root: &Xml, report: &mut Report) {
    for configuration in root.items("Configurations") {
        let values = configuration.first("Options").map_or(&[][..], |options| options.items("ParameterConfigurationValues"));
        let name = |xml: &Xml| xml.first("Name").map(|name| name.text.value.clone()).unwrap_or_default();
        if values.iter().any(|value| name(value) != "LastModifiedTime") {
            let message = format!("the parameter values of the configuration `{}` are left out", name(configuration));
            report.warning(Code::Unused, None, message).help("give them with `--set`");
        }
    }
}

/// One of the `Properties` of a manifest or of a project's parameter.
pub fn property<'x>(owner: &'x Xml, name: &str) -> Option<&'x Xml> {
    owner.items("Properties").iter().find(|property| property.get("Name") == Some(name))
}

impl SsisProject {
    fn new(
        mut folder: Folder,
        name: String,
        manifest: Option<Span>,
        packages: impl Iterator<Item = (String, bool)>,
        connections: &[String],
        report: &mut Report,
    ) -> Self {
        let packages = packages.map(|(file, is_entry)| (folder.find(&file).unwrap_or(&file).into(), is_entry)).collect();
        // A connection whose file is missing is reported where it is used.
        let present: Vec<&String> = connections.iter().filter(|file| folder.find(file).is_some()).collect();
        let connections = present.into_iter().filter_map(|file| folder.parse(file, report)).collect();
        let parameters = folder.find(PARAMETERS).is_some().then(|| folder.parse(PARAMETERS, report)).flatten();
        let parameters = parameters.filter(|root| root.kind() == "Parameters").map(|root| root.children).unwrap_or_default();
        Self { folder, name, manifest, packages, connections, parameters }
    }
}
