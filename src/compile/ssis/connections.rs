//! Connection managers. Each package has its own in SSIS, so those that are alike become one, and those that differ are renamed.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::build::{Build, node};
use super::control::{computes, property_expression, unknown_attributes};
use super::formats;
use super::names::Names;
use super::passwords::Passwords;
use super::read::{Read, is_true};
use crate::compile::syntax::Node;
use crate::compile::syntax::xml::Xml;
use crate::diagnostic::{Code, Report, Span, secret};
use crate::plan::{connection_setting, environment_variable, password_variable};

/// The attributes of a manager's data that are converted, and then those that cannot change a result.
const KNOWN: &str = "ConnectionString Retain Format LocaleID Unicode CodePage HeaderRowsToSkip HeaderRowDelimiter DataRowsToSkip \
    RowDelimiter ColumnNamesInFirstDataRow TextQualifier AlwaysCheckForRowDelimiters UseFile \
    FileUsageType ConnectRetryCount ConnectRetryInterval ConnectByProxy ConnectUsingManagedIdentity";

/// What stands for a password until the connection has its name.
const PASSWORD: &str = "${PASSWORD}";

#[derive(Default)]
pub struct Connections {
    declared: IndexMap<String, Declared>,
    names: Names,
    /// The metadata's name for each definition, as XML, and for each manager that has been read, by its place.
    by_definition: HashMap<String, String>,
    by_place: HashMap<Span, String>,
}

struct Declared {
    node: Node,
    format: Option<Node>,
    /// The expressions that it has in each package, or with no package in the project.
    expressions: IndexMap<Option<String>, Vec<Node>>,
    /// The packages whose tasks use it.
    users: Vec<String>,
}

impl Connections {
    /// Returns the metadata's name for a manager of `owner`, a package or a project.
    pub fn declare(
        &mut self,
        xml: &Xml,
        owner: &str,
        package: Option<&str>,
        passwords: &mut Passwords,
        report: &mut Report,
    ) -> String {
        let (wanted, span) = (xml.attribute("ObjectName"), xml.place());
        let name = self.by_place.get(&span).cloned().unwrap_or_else(|| {
            let (node, format) = definition(xml, wanted);
            let key = node.to_xml() + &format.as_ref().map(Node::to_xml).unwrap_or_default();
            self.by_definition.get(&key).cloned().unwrap_or_else(|| {
                let name = self.name(wanted, owner, span, report);
                let (node, format) = if name == wanted { (node, format) } else { definition(xml, &name) };
                let node = node.with("CreateInProject", package != Some(owner));
                self.add(key, with_variables(node, passwords, report), format)
            })
        });
        self.by_place.insert(span, name.clone());
        let written = xml.all("PropertyExpression").filter(|xml| !xml.text.trim().is_empty() && !is_typed_password(xml));
        let is_converted = !self.declared[&name].node.is("UnsupportedConnection");
        let expressions = written.filter(|_| is_converted).map(|xml| {
            property_expression(xml.attribute("Name"), passwords.expression(&xml.text, &name, xml.place(), report), xml.text.span)
        });
        self.declared[&name].expressions.entry(package.map(Into::into)).or_insert_with(|| expressions.collect());
        name
    }

    /// Likewise, for one that a package uses and no file defines. `reference` is its name, or else its id.
    pub fn declare_missing(
        &mut self,
        reference: &str,
        kind: &str,
        package: &str,
        span: Span,
        passwords: &mut Passwords,
        report: &mut Report,
    ) -> String {
        let key = format!("{kind} {reference}");
        if let Some(name) = self.by_definition.get(&key) {
            return name.clone();
        }
        let name = self.name(if reference.starts_with('{') { "Connection" } else { reference }, package, span, report);
        let connection = node(kind, &name, span);
        let connection = match ["ConnectionString", "FilePath", "SmtpServer"]
            .into_iter()
            .find(|&name| connection.element.setting(name).is_some())
        {
            Some(setting) if kind != "FlatFileConnection" => with_variables(connection.with(setting, ""), passwords, report),
            _ => placeholder(&name, span, &format!("no file defines the connection `{name}` and its columns")),
        };
        self.add(key, connection, None)
    }

    fn name(&mut self, wanted: &str, owner: &str, span: Span, report: &mut Report) -> String {
        let name = self.names.take(wanted, owner);
        if name != wanted {
            let message = format!("`{wanted}` is defined in several ways, so that of `{owner}` is now `{name}`");
            report.warning(Code::DuplicateName, span, message);
        }
        name
    }

    fn add(&mut self, key: String, node: Node, format: Option<Node>) -> String {
        let name = node.name.clone();
        self.by_definition.insert(key, name.clone());
        self.declared.insert(name.clone(), Declared { node, format, expressions: IndexMap::new(), users: Vec::new() });
        name
    }

    pub fn mark_used(&mut self, name: &str, package: &str) {
        let users = &mut self.declared[name].users;
        if users.last().is_none_or(|last| last != package) {
            users.push(package.into());
        }
    }

    pub fn format(&self, connection: &str) -> Option<&Node> {
        self.declared.get(connection)?.format.as_ref()
    }

    /// The connections and their formats. Expressions go on a connection if all packages agree on them, and else into each.
    pub fn finish(self, packages: &mut IndexMap<String, Node>) -> (Vec<Node>, Vec<Node>) {
        let (mut connections, mut formats) = (Vec::new(), Vec::new());
        for (name, Declared { node: connection, format, mut expressions, users }) in self.declared {
            formats.extend(format);
            let mut variants = expressions.values().map(|nodes| nodes.iter().map(Node::to_xml).collect::<String>());
            let first = variants.next();
            if variants.all(|other| Some(other) == first) {
                let shared = expressions.pop().map(|(_, nodes)| nodes).filter(|nodes| !nodes.is_empty());
                connections.push(shared.into_iter().fold(connection, |node, nodes| node.with_nodes("Expressions", nodes)));
                continue;
            }
            for user in users {
                let own = expressions.swap_remove(&Some(user.clone())).filter(|nodes| !nodes.is_empty());
                let (Some(own), Some(package)) = (own, packages.get_mut(&user)) else { continue };
                let reference = node("ConnectionReference", "", package.span).with("ConnectionName", &name);
                let mut references = package.nodes("Connections").to_vec();
                references.push(reference.with_nodes("Expressions", own));
                *package = package.clone().with_nodes("Connections", references);
            }
            connections.push(connection);
        }
        (connections, formats)
    }
}

fn placeholder(name: &str, span: Span, reason: &str) -> Node {
    node("UnsupportedConnection", name, span).with("Reason", reason)
}

/// Whether an expression for a password spells any of it out.
fn is_typed_password(expression: &Xml) -> bool {
    expression.get("Name") == Some("Password") && expression.text.contains('"')
}

/// Has the environment give what a connection lacks: its password, or all of it.
fn with_variables(connection: Node, passwords: &mut Passwords, report: &mut Report) -> Node {
    let (name, span) = (connection.name.clone(), connection.span);
    let mut settings = ["ConnectionString", "FilePath", "SmtpServer"].into_iter();
    let Some((setting, text)) = settings.find_map(|setting| Some((setting, connection.text(setting)?))) else {
        return connection;
    };
    let text = if text.trim().is_empty() {
        let variable = passwords.reference(&environment_variable(&name), &name);
        report.warning(Code::MissingSetting, span, format!("no file says where `{name}` is, so it becomes `{variable}`"));
        variable
    } else if text.contains(PASSWORD) {
        text.replace(PASSWORD, &passwords.stand_in(&password_variable(&name), &name, span, report))
    } else {
        return connection;
    };
    connection.with(setting, text)
}

/// A connection, and the format of its file.
fn definition(xml: &Xml, name: &str) -> (Node, Option<Node>) {
    let (class, data) = (xml.attribute("CreationName"), xml.items("ObjectData").first().unwrap_or(xml));
    let (string, new) = (data.attribute("ConnectionString"), |id: &str| node(id, name, xml.place()));
    let mut refusals: Vec<String> = unknown_attributes(data, KNOWN).map(|setting| format!("the setting `{setting}`")).collect();
    let mut refuse = |is_so: bool, what: &str| refusals.extend(is_so.then(|| what.into()));
    refuse(data.is_set("ConnectUsingManagedIdentity"), "a managed identity");
    let database = |id: &str, password_key: &str| {
        let string = with_password(xml, data, password_key);
        new(id).with("ConnectionString", string).with("RetainSameConnection", data.is_set("Retain"))
    };
    let provider = class.strip_prefix("ADO.NET:").map(|provider| provider.split(',').next().unwrap_or(provider));
    let mut format = None;
    let connection = match provider.map_or(class, |provider| provider.rsplit('.').next().unwrap_or(provider)) {
        "OLEDB" | "OleDbConnection" => database("OleDbConnection", "Password"),
        "ADO.NET" | "SQL" | "SqlConnection" | "SqlClient" => database("AdoNetConnection", "Password"),
        "ODBC" | "OdbcConnection" => database("OdbcConnection", "Pwd"),
        "EXCEL" => new("ExcelConnection").with("ConnectionString", secret::replace_passwords(string, PASSWORD)),
        "FILE" => new("FileConnection").with("FilePath", string),
        "FLATFILE" => {
            let is_off = data.get("AlwaysCheckForRowDelimiters").is_some_and(|flag| !is_true(flag));
            refuse(is_off, "`False` as `AlwaysCheckForRowDelimiters`");
            format = Some(formats::flat_file(name, data, &mut refusals));
            new("FlatFileConnection").with("FilePath", string).with("FileFormat", name)
        }
        "CACHE" => {
            refuse(data.is_set("UseFile"), "a cache in a file");
            format = Some(formats::cache(name, data, &mut refusals));
            new("CacheConnection").with("RawFileFormatName", name)
        }
        "SMTP" => {
            let setting = |key: &str| connection_setting(string, &[key]).unwrap_or_default();
            refuse(is_true(&setting("usewindowsauthentication")), "Windows authentication");
            refuse(computes(xml, "ConnectionString"), "an expression for `ConnectionString`");
            new("SmtpConnection").with("SmtpServer", setting("smtpserver")).with("EnableSsl", is_true(&setting("enablessl")))
        }
        _ => {
            let reason =
                format!("bimlc does not implement a connection of the kind `{}`, which `{name}` is", provider.unwrap_or(class));
            return (placeholder(name, xml.place(), &reason), None);
        }
    };
    if format.as_ref().is_some_and(|format| !format.has("Columns")) {
        return (placeholder(name, xml.place(), &format!("the connection `{name}` has no columns")), None);
    }
    let reason = (!refusals.is_empty()).then(|| format!("in `{name}`, bimlc does not implement {}", refusals.join(", nor ")));
    (connection.with_some("Unsupported", reason), format)
}

/// A database's string, with `PASSWORD` wherever its login needs one.
fn with_password(xml: &Xml, data: &Xml, key: &str) -> String {
    let string = secret::replace_passwords(&without_designers_name(data.attribute("ConnectionString")), PASSWORD);
    let has = |keys: &[&str]| connection_setting(&string, keys).is_some_and(|value| !value.is_empty());
    let trust = connection_setting(&string, &["integrated security", "trusted_connection"]).unwrap_or_default();
    let is_trusted = is_true(&trust) || ["sspi", "yes"].contains(&trust.to_ascii_lowercase().as_str());
    let is_typed = xml.all("PropertyExpression").any(is_typed_password);
    // SSIS keeps the password apart, or does not save it at all.
    let has_login = data.first("Password").is_some() || (has(&["user id", "uid", "user"]) && !is_trusted);
    let is_lacking = (is_typed || (has_login && !computes(xml, "Password"))) && !has(&["password", "pwd"]);
    match string.trim().trim_end_matches(';') {
        start if is_lacking && !start.is_empty() => format!("{start};{key}={PASSWORD};"),
        _ => string,
    }
}

/// The designer names the application after the package and an id, which would make every package's connection differ.
fn without_designers_name(string: &str) -> String {
    let Some((before, value)) = string.split_once("Application Name=") else { return string.into() };
    let (name, after) = value.split_at(secret::value_length(value, ';'));
    match name.trim_start_matches(['"', '\'']).starts_with("SSIS-") {
        true => format!("{before}{}", after.trim_start().trim_start_matches(';')),
        false => string.into(),
    }
}
