//! Property expressions: which properties a task, a component and a connection have.

use super::{Lowering, mentions};
use crate::compile::syntax::{Content, Node};
use crate::diagnostic::Code;
use crate::expression::references;
use crate::plan::ConnectionExpression;

/// Those that cannot change a result.
const IDLE: &[&str] = &[
    "Description",
    "DelayValidation",
    "DefaultBufferMaxRows",
    "DefaultBufferSize",
    "EngineThreads",
    "LoggingMode",
    "MaxConcurrentExecutables",
    "CheckpointFileName",
    "BufferTempStoragePath",
    "BLOBTempStoragePath",
    "FastLoadMaxInsertCommitSize",
    "CommandTimeout",
    "TimeOut",
];

fn of_task(id: &str) -> &'static [&'static str] {
    match id {
        "ExecuteSQL" => &["Disable", "SqlStatementSource"],
        "ExecutePackage" => &["Disable", "PackageName"],
        "FileSystem" => &["Disable", "Source", "Destination", "OverwriteDestinationFile"],
        "ExecuteProcess" => &["Disable", "Executable", "Arguments", "WorkingDirectory"],
        "ForEachFileLoop" => &["Disable", "Directory", "FileSpec"],
        "ForLoop" => &["Disable", "InitExpression", "EvalExpression", "AssignExpression"],
        "SendMail" => &["Disable", "FromLine", "ToLine", "CCLine", "BCCLine", "Subject", "MessageSource", "FileAttachments"],
        _ => &["Disable"],
    }
}

fn of_component(id: &str) -> &'static [&'static str] {
    match id {
        "OleDbSource" | "AdoNetSource" | "OdbcSource" | "ExcelSource" => &["SqlCommand", "OpenRowset"],
        "Lookup" | "OleDbCommand" => &["SqlCommand"],
        "OleDbDestination" | "AdoNetDestination" => &["OpenRowset"],
        _ => &[],
    }
}

/// SSIS's name for a property that Biml or ADO.NET calls otherwise.
fn usual_name(property: &str) -> &str {
    match property {
        "Disabled" => "Disable",
        "Folder" => "Directory",
        "FileSpecification" => "FileSpec",
        "OverwriteDestination" => "OverwriteDestinationFile",
        "TableOrViewName" | "TableName" => "OpenRowset",
        "FilePath" | "ExcelFilePath" | "SmtpServer" => "ConnectionString",
        other => other,
    }
}

fn is(written: &str, property: &str) -> bool {
    usual_name(written).eq_ignore_ascii_case(property)
}

/// The property in `Owner.Property` or `[Owner].[Property]`.
pub fn after<'w>(written: &'w str, owner: &str) -> Option<&'w str> {
    let bracketed = || written.strip_prefix('[')?.strip_prefix(owner)?.strip_prefix("].");
    let property = bracketed().or_else(|| written.strip_prefix(owner)?.strip_prefix('.'))?;
    Some(property.trim_matches(['[', ']'])).filter(|property| !property.contains('.'))
}

/// Whether a node is an expression for a connection's password.
pub fn gives_password(node: &Node) -> bool {
    let property = node.text("ExternalProperty").and_then(|written| written.rsplit('.').next());
    property.is_some_and(|property| is(property.trim_matches(['[', ']']), "Password"))
}

/// The variables that such expressions read, which are sensitive whether or not they say so.
pub fn password_variables(nodes: &[Node]) -> Vec<String> {
    let mut names = Vec::new();
    for node in nodes {
        if gives_password(node) {
            names.extend(references(node.text("Value").unwrap_or("")).unwrap_or_default().variables);
        }
        for entry in &node.entries {
            if let Content::Nodes(inner) = &entry.content {
                names.extend(password_variables(inner));
            }
        }
    }
    names
}

fn written(task: &Node) -> impl Iterator<Item = &str> {
    task.nodes("Expressions").iter().filter_map(|node| node.text("ExternalProperty"))
}

/// Whether an expression gives a task's property its value.
pub fn computes(task: &Node, property: &str) -> bool {
    written(task).any(|written| is(after(written, &task.name).unwrap_or(written), property))
}

/// Whether an expression of a data flow gives a component its query or its table.
pub fn computes_for(flow: &Node, component: &Node) -> bool {
    written(flow)
        .filter_map(|written| after(written, &component.name))
        .any(|written| of_component(component.element.id).iter().any(|known| is(written, known)))
}

impl<'l> Lowering<'l> {
    /// A task's own. Those for connections are set aside for the package.
    pub(super) fn property_expressions(&mut self, task: &'l Node) -> Vec<(String, String)> {
        let mut lowered = Vec::new();
        for node in task.nodes("Expressions").iter().filter(|node| !node.broken) {
            let written = node.text("ExternalProperty").unwrap_or("");
            let mut connections = self.plan.connections.keys().chain(self.plan.resources.keys());
            let component = task.nodes("Transformations").iter().find_map(|known| Some((known, after(written, &known.name)?)));
            let connection = connections.find_map(|name| Some((name, after(written, name)?)));
            let own = after(written, &task.name).unwrap_or(written);
            let own = if task.is("SendMail") && own == "Source" { "MessageSource" } else { own };
            // A task's name changes only its log, unless a package reads it.
            let is_read = |word| self.packages.iter().any(|package| mentions(package, word));
            if own == "Name" && !task.is("Package") && !["TaskName", "SourceName"].into_iter().any(is_read) {
                continue;
            }
            let is_own = of_task(task.element.id).iter().any(|known| is(own, known));
            let property = match (component, connection) {
                (Some((component, property)), _) => self
                    .property(node, property, &component.name, of_component(component.element.id))
                    .map(|property| format!("[{}].[{property}]", component.name)),
                (None, Some((name, property))) if !is_own => {
                    self.current.connection_expressions.push((name, property, node));
                    None
                }
                _ => self.property(node, own, &task.name, of_task(task.element.id)).map(String::from),
            };
            let expression = match property.as_deref() {
                None => None,
                Some("Disable" | "OverwriteDestinationFile") => self.condition(node, "Value", Some(&[])),
                Some(_) => self.expression(node, "Value", Some(&[])),
            };
            lowered.extend(property.zip(expression));
        }
        lowered
    }

    pub(super) fn connection_expression(&mut self, name: &str, property: &str, node: &Node) -> Option<ConnectionExpression> {
        let is_database = self.plan.connections.contains_key(name);
        if !is_database && !self.plan.resources.contains_key(name) {
            return None;
        }
        let known: &[&str] = if is_database {
            &["ConnectionString", "ServerName", "InitialCatalog", "UserName", "Password"]
        } else {
            &["ConnectionString"]
        };
        let property = self.property(node, property, name, known)?.into();
        Some(ConnectionExpression { connection: name.into(), property, expression: self.expression(node, "Value", Some(&[]))? })
    }

    fn property(&mut self, node: &Node, written: &str, owner: &str, known: &[&'static str]) -> Option<&'static str> {
        let found = known.iter().copied().find(|known| is(written, known));
        if found.is_none() && !IDLE.contains(&written) && !node.broken {
            let message = format!("bimlc does not implement an expression for `{written}` of `{owner}`");
            let error = self.report.error(Code::Unsupported, node.span_of("ExternalProperty"), message).suggest(written, known);
            if !known.is_empty() {
                error.help(format!("an expression can set `{}`", known.join("`, `")));
            }
        }
        found
    }
}
