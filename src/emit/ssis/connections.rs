//! Connection managers: where each is declared, and what it says.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::context::{Link, Refusal, Result, object_name};
use super::control::{object_data, property_expression};
use super::package::{NAMESPACE, Writer};
use super::types::ColumnType;
use super::xml::Element;
use super::{Export, Notes, free_name, login, project};
use crate::compile::Options;
use crate::diagnostic::Code;
use crate::expression::references;
use crate::plan::{ConnectionExpression, Engine, FlatColumn, FlatFormat, Plan, Resource, Step, Variable, Work};
use crate::types::{DateOrder, Field};

/// What a file connection's path is, by SSIS's numbers.
#[derive(Clone, Copy)]
pub enum FileUsage {
    File = 0,
    NewFile = 1,
    Folder = 2,
    NewFolder = 3,
}

const UTF_16: u16 = 1200;

/// Gives the plan the files and mail servers of `--env` and `--connection`.
pub fn replace_resources(plan: &mut Plan, options: &Options) {
    let replaced = options.environment.as_ref().and_then(|name| plan.environment_resources.get(name));
    plan.resources.extend(replaced.cloned().unwrap_or_default());
    for (name, given) in &options.connections {
        if let Some(
            Resource::File { path: place }
            | Resource::FlatFile { path: place, .. }
            | Resource::Workbook { path: place, .. }
            | Resource::Smtp { server: place, .. },
        ) = plan.resources.get_mut(name)
        {
            *place = given.expose().into();
        }
    }
}

/// Unlike a task's name, a manager's may have dots.
pub fn manager_names(plan: &Plan) -> HashMap<&str, String> {
    let (names, mut taken) = (plan.connections.keys().chain(plan.resources.keys()), HashSet::new());
    let allowed = |name: &str| name.split('.').map(object_name).collect::<Vec<_>>().join(".");
    names.map(|name| (name.as_str(), free_name(allowed(name), &mut taken))).collect()
}

fn expressions_of<'p>(all: &'p [ConnectionExpression], connection: &str) -> Vec<&'p ConnectionExpression> {
    all.iter().filter(|known| known.connection == connection).collect()
}

/// The project's managers, each with the first expressions for it that need nothing of a package.
pub fn shared(plan: &Plan) -> IndexMap<&str, Vec<&ConnectionExpression>> {
    let is_projects = |known: &&ConnectionExpression| {
        references(&known.expression).unwrap_or_default().variables.iter().all(|name| name.starts_with("$Project::"))
    };
    let expressions = |name: &str| {
        let mut each = plan.packages.iter().map(|package| expressions_of(&package.connection_expressions, name));
        each.find(|all| !all.is_empty() && all.iter().all(is_projects)).unwrap_or_default()
    };
    plan.shared_connections.iter().map(|name| (name.as_str(), expressions(name))).collect()
}

impl Notes {
    /// A path as Windows writes it.
    pub(super) fn path(&mut self, path: &str) -> String {
        if path.contains("${") {
            self.warn(format!("the path `{path}` is left for whoever deploys the project to fill in"));
        } else if !path.is_empty() && !path.starts_with(['/', '\\']) && path.get(1..2) != Some(":") {
            self.warn("a relative path starts at the working folder of SSIS, not at the project; give full paths on deployment");
        }
        path.replace('/', "\\")
    }
}

impl Writer<'_, '_> {
    /// A package that computes a shared connection in its own way gets its own manager, which hides the project's.
    pub(super) fn link(&mut self, name: &str) -> Result<Link> {
        let manager = self.export.managers.get(name);
        let manager = manager.ok_or_else(|| Refusal::new(Code::UnknownName, format!("there is no connection `{name}`")))?;
        let engine = self.export.plan.connections.get(name).map(|connection| connection.engine);
        if self.export.shared.get(name) == Some(&expressions_of(&self.package.connection_expressions, name)) {
            let dtsid = self.export.id(&["connection", name]);
            let ref_id = format!("Project.ConnectionManagers[{manager}]");
            return Ok(Link { ref_id, manager_id: format!("{dtsid}:external"), dtsid, engine });
        }
        self.own_connections.insert(name.into());
        let ref_id = format!("Package.ConnectionManagers[{manager}]");
        Ok(Link {
            manager_id: ref_id.clone(),
            ref_id,
            dtsid: self.export.id(&[&self.package.root.name, "connection", name]),
            engine,
        })
    }

    /// Adds what a deployer may set to `parameters`.
    pub(super) fn own_manager(&mut self, name: &str, parameters: &mut Vec<Element>) -> Result<Element> {
        let (link, root) = (self.link(name)?, &self.package.root);
        let expressions = expressions_of(&self.package.connection_expressions, name);
        for read in expressions.iter().flat_map(|known| references(&known.expression).unwrap_or_default().variables) {
            let declares = |variables: &[Variable]| variables.iter().any(|variable| Variable::means(&read, &variable.name));
            if !declares(&root.variables) && root.within().iter().any(|task| declares(&task.variables)) {
                let cause = "SSIS computes a connection from the package's own variables";
                return Err(Refusal::unsupported(format!("{cause}; declare `{read}` there")));
            }
        }
        let is_whole = |expression: &str| self.evaluate(expression, 0).is_ok_and(|value| value.to_string().contains('='));
        let expressions: Vec<_> = expressions.into_iter().map(|known| (known, is_whole(&known.expression))).collect();
        let mut manager = self.export.manager(name, &link.dtsid, &expressions, parameters)?;
        manager.attributes.insert(0, ("DTS:refId", link.ref_id));
        Ok(manager)
    }
}

impl Export<'_> {
    /// The root of a `.conmgr`.
    pub(super) fn shared_manager(&mut self, name: &str, parameters: &mut Vec<Element>) -> Result<Element> {
        let expressions: Vec<_> = self.shared[name].iter().map(|&known| (known, known.expression.contains('='))).collect();
        Ok(self.manager(name, &self.id(&["connection", name]), &expressions, parameters)?.with("xmlns:DTS", NAMESPACE))
    }

    /// Each expression comes with whether it gives a whole connection string, or only the place in one.
    fn manager(
        &mut self,
        name: &str,
        id: &str,
        expressions: &[(&ConnectionExpression, bool)],
        parameters: &mut Vec<Element>,
    ) -> Result<Element> {
        let (plan, inner) = (self.plan, Element::new("DTS:ConnectionManager"));
        let (kind, inner, string, place) = match plan.resources.get(name) {
            None => {
                let (connection, string) = (&plan.connections[name], self.database_string(name));
                let kind = if connection.engine == Engine::Odbc { "ODBC" } else { "OLEDB" };
                (kind, inner.with_if(connection.retained, "DTS:Retain", "True"), string, None)
            }
            Some(Resource::File { path }) => {
                let usage = self.file_usages.get(name).map(|&usage| usage as u8).filter(|&usage| usage != 0);
                ("FILE", inner.with_some("DTS:FileUsageType", usage), self.notes.path(path), None)
            }
            Some(Resource::FlatFile { path, format }) => ("FLATFILE", flat_file(inner, format, id)?, self.notes.path(path), None),
            Some(Resource::Workbook { path, has_header }) => {
                ("EXCEL", inner, login::workbook(&self.notes.path(path), *has_header), Some("ExcelFilePath"))
            }
            Some(Resource::Cache { columns }) => {
                let keys = self.cache_keys(name);
                let column = |field: &Field| {
                    let position = keys.iter().position(|key| key.eq_ignore_ascii_case(&field.name));
                    typed_column("DTS:CacheColumn", field, id, ["DTS:Length", "DTS:Precision", "DTS:Scale"])
                        .with_some("DTS:CodePage", ColumnType::of(field.data_type).code_page)
                        .with_some("DTS:IndexPosition", position.map(|position| position + 1))
                };
                ("CACHE", inner.list("DTS:CacheColumns", columns.iter().map(column)), String::new(), None)
            }
            Some(Resource::Smtp { server, tls }) => {
                ("SMTP", Element::new("SmtpConnectionManager"), login::mail_server(server, *tls)?, Some("SmtpServer"))
            }
        };
        let manager = &self.managers[name];
        let mut settable = vec![("ConnectionString", Some(string.as_str()))];
        settable.extend(plan.connections.contains_key(name).then_some(("Password", None)));
        parameters.extend(
            settable.iter().map(|(property, value)| project::text_parameter(&format!("CM.{manager}.{property}"), *value)),
        );
        let attribute = if kind == "SMTP" { "ConnectionString" } else { "DTS:ConnectionString" };
        let expression = |(known, is_whole): &(&ConnectionExpression, bool)| {
            property_expression(place.filter(|_| !is_whole).unwrap_or(&known.property), &known.expression)
        };
        Ok(Element::new("DTS:ConnectionManager")
            .with("DTS:CreationName", kind)
            .with("DTS:DTSID", id)
            .with("DTS:ObjectName", manager)
            .children(expressions.iter().map(expression))
            .child(object_data(inner.with_if(!string.is_empty(), attribute, &string))))
    }

    fn database_string(&mut self, name: &str) -> String {
        let (engine, access) = (self.plan.connections[name].engine, &self.accesses[name]);
        let url = access.url.as_ref().filter(|_| access.connection.engine == engine).map_or("", |url| url.expose());
        let (string, lacks) = login::database(engine, url);
        if let Some(lacks) = lacks {
            self.notes.warn(format!("the connection `{name}` is left for whoever deploys the project to give {lacks}"));
        }
        string
    }

    /// The columns by which the first lookup that reads a cache finds its rows.
    fn cache_keys(&self, cache: &str) -> Vec<&str> {
        let tasks = self.plan.packages.iter().flat_map(|package| package.root.within());
        let mut steps = tasks.flat_map(|task| if let Work::DataFlow(components) = &task.work { &components[..] } else { &[] });
        let keys = steps.find_map(|component| match &component.step {
            Step::Lookup(lookup) if lookup.connection == cache => Some(&lookup.keys),
            _ => None,
        });
        keys.into_iter().flatten().map(|(_, key)| key.as_str()).collect()
    }
}

/// With the attributes for its length, precision and scale.
fn typed_column(tag: &'static str, field: &Field, manager_id: &str, [length, precision, scale]: [&'static str; 3]) -> Element {
    let of = ColumnType::of(field.data_type);
    Element::new(tag)
        .with("DTS:ObjectName", &field.name)
        .with("DTS:DTSID", crate::emit::guid(&format!("{manager_id}{}", field.name)))
        .with("DTS:CreationName", "")
        .with("DTS:DataType", of.code)
        .with_some(length, of.length)
        .with_some(precision, of.precision)
        .with_some(scale, of.scale)
}

/// With every character as `_x002C_`.
fn escaped(text: &str) -> String {
    text.encode_utf16().map(|unit| format!("_x{unit:04X}_")).collect()
}

fn flat_file(manager: Element, format: &FlatFormat, id: &str) -> Result<Element> {
    let encoding = encoding_rs::Encoding::for_label(format.encoding.as_bytes());
    let unknown = || Refusal::unsupported(format!("SSIS has no code page for `{}`", format.encoding));
    let page = encoding.and_then(codepage::from_encoding).ok_or_else(unknown)?;
    let locale = match (format.date_order, format.decimal) {
        (DateOrder::Mdy, '.') => 1033,
        (DateOrder::Dmy, '.') => 2057,
        (DateOrder::Dmy, _) => 1031,
        _ => return Err(Refusal::unsupported("no locale of SSIS has this order of dates with this decimal mark")),
    };
    let mut columns: Vec<Element> = format.columns.iter().map(|column| flat_column(column, id)).collect();
    let (has_widths, last) = (format.columns.iter().any(|column| column.width.is_some()), format.columns.last());
    let layout = match last.filter(|last| last.width.is_some()) {
        Some(last) if last.delimiter.is_empty() => "FixedWidth",
        // A column of a fixed width has no delimiter in SSIS, so the row's end is part of the last one.
        Some(last) => {
            columns.pop();
            columns.push(flat_column(&FlatColumn { width: None, ..last.clone() }, id));
            "RaggedRight"
        }
        None if has_widths => "RaggedRight",
        None => "Delimited",
    };
    Ok(manager
        .with("DTS:Format", layout)
        .with("DTS:LocaleID", locale)
        .with_if(page == UTF_16, "DTS:Unicode", "True")
        .with_if(format.header_rows_to_skip > 0, "DTS:HeaderRowsToSkip", format.header_rows_to_skip)
        .with("DTS:HeaderRowDelimiter", escaped(&format.header_row_delimiter))
        .with_if(format.has_header, "DTS:ColumnNamesInFirstDataRow", "True")
        .with_if(format.data_rows_to_skip > 0, "DTS:DataRowsToSkip", format.data_rows_to_skip)
        .with("DTS:RowDelimiter", "")
        .with("DTS:TextQualifier", format.qualifier.as_deref().map_or("_x003C_none_x003E_".into(), escaped))
        .with("DTS:CodePage", page)
        .list("DTS:FlatFileColumns", columns))
}

fn flat_column(column: &FlatColumn, manager_id: &str) -> Element {
    typed_column("DTS:FlatFileColumn", &column.field, manager_id, ["DTS:MaximumWidth", "DTS:DataPrecision", "DTS:DataScale"])
        .with("DTS:ColumnType", if column.width.is_some() { "FixedWidth" } else { "Delimited" })
        .with("DTS:ColumnDelimiter", escaped(&column.delimiter))
        .with_some("DTS:ColumnWidth", column.width)
        .with("DTS:TextQualified", if column.qualified { "True" } else { "False" })
}
