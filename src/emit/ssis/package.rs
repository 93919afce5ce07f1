//! One `.dtsx`, and what is known while it is written.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::LazyLock;

use indexmap::IndexSet;

use super::context::{Context, KnownVariable, Link, Refusal, Result, object_name};
use super::variables::name_parts;
use super::xml::Element;
use super::{Export, package_file};
use crate::compile::Request;
use crate::diagnostic::Code;
use crate::plan::{Package, Relation, Resource, Text, Variable, system_variables};
use crate::types::{Column, Field, TableName, Value};

pub const NAMESPACE: &str = "www.microsoft.com/SqlServer/Dts";
pub const FORMAT_VERSION: u8 = 8;
pub const ROOT: &str = "Package";

/// The system variables that are settings of the package, with their attributes and defaults.
const SETTINGS: [(&str, &str, Option<&str>); 6] = [
    ("System::VersionMajor", "DTS:VersionMajor", Some("1")),
    ("System::VersionMinor", "DTS:VersionMinor", Some("0")),
    ("System::VersionBuild", "DTS:VersionBuild", Some("0")),
    ("System::VersionComments", "DTS:VersionComments", None),
    ("System::CreatorName", "DTS:CreatorName", None),
    ("System::CreatorComputerName", "DTS:CreatorComputerName", None),
];

static SYSTEM: LazyLock<Vec<Variable>> = LazyLock::new(|| {
    let names = [false, true].into_iter().flat_map(system_variables);
    names.map(|&(name, of)| Variable { name: format!("System::{name}"), data_type: Some(of), ..Variable::default() }).collect()
});

/// A package's file, and what the manifest repeats of it.
pub struct Written {
    pub file: String,
    pub text: String,
    pub is_entry_point: bool,
    /// The root's.
    pub attributes: Vec<(&'static str, String)>,
    pub parameters: Vec<Element>,
}

pub struct Writer<'w, 'e> {
    pub export: &'w mut Export<'e>,
    pub package: &'e Package,
    /// That of the task in hand.
    pub ref_id: String,
    /// With their ids. The nearest comes last.
    pub scope: Vec<(&'e Variable, String)>,
    pub first_values: RefCell<HashMap<*const Variable, Value<'static>>>,
    /// The connections that have a manager in the package itself.
    pub own_connections: IndexSet<String>,
    pub configurations: Vec<Element>,
}

pub fn write<'e>(export: &mut Export<'e>, package: &'e Package) -> Result<Written> {
    export.columns.declare_temporary_tables(package);
    let scope = export.parameters.iter().map(|&parameter| (parameter, export.id(&[&parameter.name]))).collect();
    let mut writer = Writer {
        export,
        package,
        ref_id: ROOT.into(),
        scope,
        first_values: RefCell::default(),
        own_connections: IndexSet::new(),
        configurations: Vec::new(),
    };
    let root = &package.root;
    let (mut declared, mut listed, mut variables) = (Vec::new(), Vec::new(), Vec::new());
    for variable in &root.variables {
        if name_parts(&variable.name).0 == "$Package" {
            let id = writer.id(&variable.name);
            declared.push(writer.parameter(variable, &id)?);
            listed.push(writer.export.listed_parameter(variable, &id)?);
            writer.scope.push((variable, id));
        } else if SETTINGS.iter().all(|setting| setting.0 != variable.name) {
            variables.push(variable);
        }
    }
    let variables = writer.declare(variables)?;
    let mut element = writer.executable(root, &object_name(&root.name), "Microsoft.Package", variables)?;
    for expression in &package.connection_expressions {
        writer.connection(&expression.connection)?;
    }
    let mut managers = Vec::new();
    for name in std::mem::take(&mut writer.own_connections) {
        managers.push(writer.own_manager(&name, &mut listed).map_err(|refusal| refusal.at(&name))?);
    }
    for (name, attribute, default) in SETTINGS {
        let value = root.variables.iter().find(|variable| variable.name == name).map(|variable| variable.value.as_str());
        element = element.with_some(attribute, value.filter(|value| !value.is_empty()).or(default));
    }
    element.attributes.insert(0, ("xmlns:DTS", NAMESPACE.into()));
    element = element
        .with_if(!writer.configurations.is_empty(), "DTS:EnableConfig", "True")
        .with("DTS:LocaleID", 1033)
        .with("DTS:ProtectionLevel", 0)
        .with("DTS:VersionGUID", writer.id("version"));
    let first = Element::default()
        .child(Element::new("DTS:Property").with("DTS:Name", "PackageFormatVersion").text(FORMAT_VERSION))
        .list("DTS:ConnectionManagers", managers)
        .list("DTS:Configurations", writer.configurations)
        .list("DTS:PackageParameters", declared);
    element.children.splice(..0, first.children);
    Ok(Written {
        file: package_file(&root.name),
        text: element.document()?,
        is_entry_point: package.is_entry_point,
        attributes: element.attributes,
        parameters: listed,
    })
}

impl<'e> Writer<'_, 'e> {
    /// The id of a part of the task in hand.
    pub(super) fn id(&self, part: &str) -> String {
        self.export.id(&[&self.package.root.name, &self.ref_id, part])
    }

    /// Brings variables into scope, and returns their elements.
    pub(super) fn declare(&mut self, variables: impl IntoIterator<Item = &'e Variable>) -> Result<Vec<Element>> {
        let first = self.scope.len();
        for variable in variables {
            self.scope.push((variable, self.id(&variable.name)));
            if variable.is_sensitive {
                let names = format!("`{}` in `{}`", variable.name, self.package.root.name);
                self.warn(&format!("{names} holds a secret, which is left out; make it a sensitive parameter"));
            }
            self.configurations.extend(variable.inherits.as_ref().map(|parent| self.inheritance(variable, parent)));
        }
        self.scope[first..].iter().map(|(variable, id)| self.variable_element(variable, id)).collect()
    }

    fn inheritance(&self, variable: &Variable, parent: &str) -> Element {
        Element::new("DTS:Configuration")
            .with("DTS:ConfigurationString", parent)
            .with("DTS:ConfigurationType", 0)
            .with("DTS:ConfigurationVariable", format!("\\{}.Variables[{}].Properties[Value]", self.ref_id, variable.name))
            .with("DTS:CreationName", "")
            .with("DTS:DTSID", self.id(&format!("{} inherits", variable.name)))
            .with("DTS:ObjectName", format!("Configuration {}", self.configurations.len() + 1))
    }

    /// The nearest variable of that name, with its id unless it is the system's or a calling package's.
    pub(super) fn find(&self, name: &str) -> Option<(&'e Variable, Option<&str>)> {
        let is_meant = |variable: &&Variable| Variable::means(name, &variable.name);
        let own = self.scope.iter().rev().find(|(variable, _)| is_meant(variable));
        own.map(|(variable, id)| (*variable, Some(id.as_str())))
            .or_else(|| Some((SYSTEM.iter().find(is_meant).or_else(|| self.export.plan.variables().find(is_meant))?, None)))
    }
}

impl Context for Writer<'_, '_> {
    fn ref_id(&self) -> &str {
        &self.ref_id
    }

    fn connection(&mut self, name: &str) -> Result<Link> {
        self.link(name)
    }

    fn resource(&self, name: &str) -> Option<&Resource> {
        self.export.plan.resources.get(name)
    }

    fn variable(&self, name: &str) -> Option<KnownVariable> {
        let (variable, id) = self.find(name)?;
        // SSIS takes a name wherever it takes a variable's id.
        let dtsid = id.unwrap_or(&variable.name).into();
        Some(KnownVariable { name: variable.name.clone(), dtsid, data_type: variable.data_type })
    }

    fn first_value(&self, text: &Text) -> Result<String> {
        match text {
            Text::Direct(text) => Ok(text.clone()),
            Text::Variable(name) => {
                let found = self.find(name).ok_or_else(|| Refusal::new(Code::UnknownName, format!("there is no `{name}`")))?;
                Ok(self.value_of(found.0, 0)?.to_string())
            }
            Text::File(name) => Err(Refusal::unsupported(format!("SSIS cannot take this text from the file `{name}`"))),
        }
    }

    fn columns(&mut self, connection: &str, of: &Relation) -> Result<Vec<Field>> {
        let (Relation::Table(text) | Relation::Query(text)) = of;
        let text = self.first_value(text)?;
        match (self.export.plan.resources.get(connection), of) {
            (Some(Resource::Workbook { path, has_header }), _) => {
                let is_sql = matches!(of, Relation::Query(_));
                let request = Request::Sheet { connection, path, has_header: *has_header, text: &text, is_sql };
                self.export.columns.of(&request, &format!("`{text}` in `{connection}`"))
            }
            (Some(Resource::Cache { columns }), _) => Ok(columns.clone()),
            (Some(_), _) => Err(Refusal::new(Code::InvalidValue, format!("`{connection}` has no tables"))),
            (None, Relation::Table(_)) => self.export.columns.of_table(connection, &TableName::parse(&text)),
            (None, Relation::Query(_)) => self.export.columns.of_query(connection, &text),
        }
    }

    fn table(&mut self, connection: &str, name: &Text) -> Result<Vec<Column>> {
        let name = TableName::parse(&self.first_value(name)?);
        self.export.columns.stored(connection, &name)
    }

    fn warn(&mut self, message: &str) {
        self.export.notes.warn(message);
    }
}
