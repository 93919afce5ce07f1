//! The files around the packages: the `.dtproj`, `Project.params`, each `.conmgr`, and the `.ispac` that holds them.

use std::fmt::Display;
use std::io::{Cursor, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

use super::Export;
use super::context::{Refusal, Result};
use super::package::{FORMAT_VERSION, Written};
use super::xml::Element;
use crate::diagnostic::Code;
use crate::emit::{Files, file_name};

const NAMESPACE: &str = "www.microsoft.com/SqlServer/SSIS";
const ESCAPED_IN_ARCHIVE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_').remove(b'@');
/// .NET's code for a string.
const TEXT: u8 = 18;

fn property(name: &str, value: impl Display) -> Element {
    Element::new("SSIS:Property").with("SSIS:Name", name).text(value)
}

fn text(name: &'static str, text: impl Display) -> Element {
    Element::new(name).text(text)
}

/// One without a value is sensitive.
pub fn parameter(name: &str, id: &str, is_required: bool, value: Option<&str>, type_code: u8) -> Element {
    let first = [
        property("ID", id),
        property("CreationName", ""),
        property("Description", ""),
        property("IncludeInDebugDump", 0),
        property("Required", u8::from(is_required)),
        property("Sensitive", u8::from(value.is_none())),
    ];
    let all = first.into_iter().chain(value.map(|value| property("Value", value))).chain([property("DataType", type_code)]);
    Element::new("SSIS:Parameter").with("SSIS:Name", name).list("SSIS:Properties", all)
}

/// A property of a connection, as the SSIS catalog offers it.
pub fn text_parameter(name: &str, value: Option<&str>) -> Element {
    parameter(name, "", false, value, TEXT)
}

pub(super) fn files(export: &mut Export, mut packages: Vec<Written>) -> Result<Files> {
    let (mut managers, mut settable) = (Vec::new(), Vec::new());
    for name in export.shared.keys().copied().collect::<Vec<_>>() {
        let manager = export.shared_manager(name, &mut settable).map_err(|refusal| refusal.at(name))?;
        managers.push((format!("{}.conmgr", file_name(&export.managers[name])), manager.document()?));
    }
    let parameters = export.parameters.iter().map(|parameter| export.listed_parameter(parameter, &export.id(&[&parameter.name])));
    let parameters =
        Element::new("SSIS:Parameters").with("xmlns:SSIS", NAMESPACE).children(parameters.collect::<Result<Vec<_>>>()?);
    let manifest = manifest(export, &mut packages, &managers, settable);

    let mut parts: Vec<(String, String)> = packages.into_iter().map(|package| (package.file, package.text)).collect();
    parts.extend(managers);
    parts.push(("Project.params".into(), parameters.document()?));
    let (name, mut files) = (file_name(export.name), Files::default());
    let archive = archive(&parts, &manifest.document()?, &content_types().document()?);
    files.add(format!("{name}.ispac"), archive.map_err(|error| Refusal::new(Code::File, error.to_string()))?);
    files.add(format!("{name}.dtproj"), project_file(&name, manifest).document()?);
    files.add(format!("{name}.database"), database(&name).document()?);
    parts.into_iter().for_each(|(path, text)| files.add(path, text));
    Ok(files)
}

fn manifest(export: &Export, packages: &mut [Written], managers: &[(String, String)], settable: Vec<Element>) -> Element {
    let properties = [
        property("ID", export.id(&[])),
        property("Name", super::context::object_name(export.name)),
        property("VersionMajor", 1),
        property("VersionMinor", 0),
        property("VersionBuild", 0),
        property("VersionComments", ""),
        property("CreationDate", "2000-01-01T00:00:00.0000000+00:00"),
        property("CreatorName", ""),
        property("CreatorComputerName", ""),
        property("Description", ""),
        property("FormatVersion", 1),
    ];
    // Where none is marked, all are entry points, as in any new project.
    let has_marks = packages.iter().any(|package| package.is_entry_point);
    let entry = |package: &Written| {
        let is_entry_point = package.is_entry_point || !has_marks;
        Element::new("SSIS:Package").with("SSIS:Name", &package.file).with("SSIS:EntryPoint", u8::from(is_entry_point))
    };
    let manager = |(file, _): &(String, String)| Element::new("SSIS:ConnectionManager").with("SSIS:Name", file);
    let deployment = Element::new("SSIS:DeploymentInfo")
        .child(Element::new("SSIS:ProjectConnectionParameters").children(settable))
        .child(Element::new("SSIS:PackageInfo").children(packages.iter_mut().map(package_data)));
    Element::new("SSIS:Project")
        .with("SSIS:ProtectionLevel", "DontSaveSensitive")
        .with("xmlns:SSIS", NAMESPACE)
        .list("SSIS:Properties", properties)
        .child(Element::new("SSIS:Packages").children(packages.iter().map(entry)))
        .child(Element::new("SSIS:ConnectionManagers").children(managers.iter().map(manager)))
        .child(deployment)
}

fn package_data(package: &mut Written) -> Element {
    let repeated = |(name, attribute): (&str, &str)| {
        let found = package.attributes.iter().find(|known| known.0.strip_prefix("DTS:") == Some(attribute));
        property(name, found.map_or("", |found| &found.1))
    };
    let same = ["VersionMajor", "VersionMinor", "VersionBuild", "VersionComments", "VersionGUID"].map(|name| (name, name));
    let properties = [("ID", "DTSID"), ("Name", "ObjectName")].into_iter().chain(same).map(repeated);
    let last = [property("PackageFormatVersion", FORMAT_VERSION), property("Description", ""), property("ProtectionLevel", 0)];
    Element::new("SSIS:PackageMetaData")
        .with("SSIS:Name", &package.file)
        .list("SSIS:Properties", properties.chain(last))
        .child(Element::new("SSIS:Parameters").children(std::mem::take(&mut package.parameters)))
}

fn project_file(name: &str, manifest: Element) -> Element {
    let database = format!("{name}.database");
    let options = [text("OutputPath", "bin"), text("TargetServerVersion", "SQLServer2019")];
    let configuration = Element::new("Configuration").child(text("Name", "Development")).list("Options", options);
    Element::new("Project")
        .with("xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance")
        .with("xmlns:xsd", "http://www.w3.org/2001/XMLSchema")
        .children([text("DeploymentModel", "Project"), text("ProductVersion", "15.0.2000.0"), text("SchemaVersion", "9.0.1.0")])
        .list("Database", [text("Name", &database), text("FullPath", &database)])
        .children(["DataSources", "DataSourceViews"].map(Element::new))
        .list("DeploymentModelSpecificContent", [Element::new("Manifest").child(manifest)])
        .child(Element::new("Miscellaneous"))
        .list("Configurations", [configuration])
}

/// Visual Studio wants this file beside a project, and keeps nothing in it.
fn database(name: &str) -> Element {
    Element::new("Database").with("xmlns", "http://schemas.microsoft.com/analysisservices/2003/engine").children([
        text("ID", name),
        text("Name", name),
        text("State", "Unprocessed"),
    ])
}

fn content_types() -> Element {
    let kind = |extension| Element::new("Default").with("Extension", extension).with("ContentType", "text/xml");
    Element::new("Types")
        .with("xmlns", "http://schemas.openxmlformats.org/package/2006/content-types")
        .children(["dtsx", "conmgr", "params", "manifest"].map(kind))
}

fn archive(parts: &[(String, String)], manifest: &str, content_types: &str) -> zip::result::ZipResult<Vec<u8>> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .compression_level(Some(1))
        .last_modified_time(DateTime::default());
    let encoded = parts.iter().map(|(name, text)| (utf8_percent_encode(name, ESCAPED_IN_ARCHIVE).to_string(), text.as_str()));
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in encoded.chain([("@Project.manifest".into(), manifest), ("[Content_Types].xml".into(), content_types)]) {
        zip.start_file(name, options)?;
        zip.write_all(text.as_bytes())?;
    }
    Ok(zip.finish()?.into_inner())
}
