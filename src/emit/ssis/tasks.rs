//! The settings of each kind of task that holds no others.

use super::connections::FileUsage;
use super::context::{Context, Refusal, Result, object_name};
use super::control::Parts;
use super::package::Writer;
use super::types::ColumnType;
use super::variables::literal;
use super::xml::Element;
use super::{package_file, pipeline};
use crate::plan::{
    Binding, Component, Engine, FileOperation, Mail, Process, Relation, Resource, SqlParameter, SqlResults, Step, Text, Variable,
    Work,
};
use crate::sql::scan;
use crate::types::{DataType, Value};

/// The longest text that a parameter gives back.
const OUTPUT_LENGTH: i64 = 4000;

/// OLE DB's or ODBC's number for a parameter's type.
fn parameter_code(data_type: DataType, engine: Option<Engine>) -> i32 {
    let (ole_db, odbc) = match data_type {
        DataType::Text { unicode: false, .. } => (129, 12),
        DataType::Text { .. } | DataType::Xml => (130, -9),
        DataType::Binary { .. } | DataType::RowVersion => (128, -3),
        DataType::Numeric | DataType::Decimal { .. } => (131, 2),
        DataType::Money | DataType::SmallMoney => (6, 2),
        DataType::DateTime | DataType::SmallDateTime | DataType::DateTime2(_) => (135, 93),
        DataType::Date => (7, 91),
        DataType::Bit => (11, -7),
        DataType::TinyInt | DataType::SmallInt | DataType::Int => (ColumnType::of(data_type).code.into(), 4),
        DataType::BigInt => (20, -5),
        DataType::Real | DataType::Float => (ColumnType::of(data_type).code.into(), 8),
        _ => (ColumnType::of(data_type).code.into(), -9),
    };
    if engine == Some(Engine::Odbc) { odbc } else { ole_db }
}

/// The text that a property expression replaces.
fn computed_text(step: &mut Step) -> Option<&mut Relation> {
    match step {
        Step::DatabaseSource { from, .. } | Step::WorkbookSource { from, .. } => Some(from),
        Step::Lookup(lookup) => lookup.from.as_mut(),
        _ => None,
    }
}

impl Writer<'_, '_> {
    /// `None` for a container.
    pub(super) fn task_data(&mut self, work: &Work, parts: &mut Parts) -> Result<Option<Element>> {
        Ok(Some(match work {
            Work::Sequence(_) | Work::Loop { .. } => return Ok(None),
            Work::DataFlow(components) => self.data_flow(components, parts)?,
            Work::Sql { connection, sql, parameters, results } => self.sql(connection, sql, parameters, results, parts)?,
            Work::Package { name, bindings } => call(name, bindings, parts),
            Work::Assignment(expression) => Element::new("ExpressionTask").with("Expression", expression),
            Work::Script(script) => self.script(script)?,
            Work::FileSystem { operation, source, destination, overwrite } => self
                .file_system(*operation, source, destination.as_ref(), parts)?
                .with_if(*overwrite, "TaskOverwriteDestFile", "True"),
            Work::Mail(mail) => self.mail(mail, parts)?,
            Work::Process(process) => program(process),
        }))
    }

    fn data_flow(&mut self, components: &[Component], parts: &mut Parts) -> Result<Element> {
        let mut components = components.to_vec();
        for (path, expression) in &mut parts.expressions {
            let Some((name, property)) = path.strip_prefix('[').and_then(|rest| rest.rsplit_once("].[")) else { continue };
            // SSIS needs columns at once, so a text that only an expression gives is computed now.
            let is_blank = |text: &Text| *text == Text::Direct(String::new());
            let first = || self.evaluate(expression, 0).map(|value| Text::Direct(value.to_string()));
            match components.iter_mut().find(|component| component.name == name).map(|component| &mut component.step) {
                Some(Step::DatabaseDestination { table, .. }) if is_blank(table) => *table = first()?,
                Some(step) => {
                    if let Some(from) = computed_text(step).filter(|from| matches!(from, Relation::Query(sql) if is_blank(sql))) {
                        *from = if property == "SqlCommand]" { Relation::Query(first()?) } else { Relation::Table(first()?) };
                    }
                }
                None => {}
            }
            *path = format!("[{}].[{property}", object_name(name));
        }
        pipeline::write(&components, self)
    }

    /// The name of the kind of place that SQL or a message comes from, unless it is the task itself, and the text for it.
    fn source_of(&mut self, text: &Text, is_computed: bool) -> Result<(Option<&'static str>, String)> {
        Ok(match text {
            Text::Direct(text) => (None, text.clone()),
            _ if is_computed => (None, String::new()),
            Text::Variable(name) => (Some("Variable"), name.clone()),
            Text::File(name) => {
                self.connection(name)?;
                (Some("FileConnection"), self.export.managers[name.as_str()].clone())
            }
        })
    }

    fn sql(
        &mut self,
        connection: &str,
        sql: &Text,
        parameters: &[SqlParameter],
        results: &SqlResults,
        parts: &Parts,
    ) -> Result<Element> {
        let (link, is_computed) = (self.connection(connection)?, parts.computes("SqlStatementSource"));
        let (source_type, mut source) = self.source_of(sql, is_computed)?;
        let mut ordered: Vec<&SqlParameter> = parameters.iter().collect();
        if parameters.iter().any(|parameter| !parameter.name.is_empty()) {
            if is_computed || source_type.is_some() {
                return Err(Refusal::unsupported("named parameters are exported only with SQL that stands in the task; use `?`"));
            }
            // OLE DB knows parameters only by position.
            let names: Vec<_> = parameters.iter().map(|parameter| (parameter.name.as_str(), Value::Null)).collect();
            ordered.clear();
            let mark = |position: usize| {
                ordered.push(&parameters[position]);
                "?".into()
            };
            source = scan::bind(&source, link.engine.unwrap_or(Engine::SqlServer), &names, mark).into_owned();
        }
        let parameter = |(position, parameter): (usize, &&SqlParameter)| {
            let data_type = parameter.data_type.or_else(|| self.variable(&parameter.variable)?.data_type);
            let data_type = data_type.unwrap_or(DataType::TEXT);
            let unlimited = if parameter.is_output && data_type.is_text() { OUTPUT_LENGTH } else { -1 };
            Element::new("SQLTask:ParameterBinding")
                .with("SQLTask:ParameterName", position + usize::from(link.engine == Some(Engine::Odbc)))
                .with("SQLTask:DtsVariableName", &parameter.variable)
                .with("SQLTask:ParameterDirection", if parameter.is_output { "Output" } else { "Input" })
                .with("SQLTask:DataType", parameter_code(data_type, link.engine))
                .with("SQLTask:ParameterSize", ColumnType::of(data_type).length.map_or(unlimited, i64::from))
        };
        let result = |name: &str, variable: &str| {
            Element::new("SQLTask:ResultBinding").with("SQLTask:ResultName", name).with("SQLTask:DtsVariableName", variable)
        };
        let (result_type, results) = match results {
            SqlResults::None => (None, Vec::new()),
            SqlResults::SingleRow(all) => {
                (Some("ResultSetType_SingleRow"), all.iter().map(|binding| result(&binding.name, &binding.variable)).collect())
            }
            SqlResults::Full(variable) => (Some("ResultSetType_Rowset"), vec![result("0", variable)]),
        };
        Ok(Element::new("SQLTask:SqlTaskData")
            .with("xmlns:SQLTask", "www.microsoft.com/sqlserver/dts/tasks/sqltask")
            .with("SQLTask:Connection", &link.dtsid)
            .with_some("SQLTask:TimeOut", self.export.plan.connections.get(connection).and_then(|known| known.timeout))
            .with_some("SQLTask:SqlStmtSourceType", source_type)
            .with("SQLTask:SqlStatementSource", source)
            .with_some("SQLTask:ResultType", result_type)
            .children(results)
            .children(ordered.iter().enumerate().map(parameter)))
    }

    fn file_system(
        &mut self,
        operation: FileOperation,
        source: &Text,
        destination: Option<&Text>,
        parts: &mut Parts,
    ) -> Result<Element> {
        use FileOperation as O;
        let (source_usage, destination_usage) = match operation {
            O::CopyFile | O::RenameFile | O::DeleteFile => (FileUsage::File, FileUsage::NewFile),
            O::MoveFile => (FileUsage::File, FileUsage::Folder),
            O::CreateDirectory => (FileUsage::NewFolder, FileUsage::NewFolder),
            _ => (FileUsage::Folder, FileUsage::NewFolder),
        };
        let (path, is_variable) = self.place(source, "Source", source_usage, parts)?;
        let element = Element::new("FileSystemData")
            .with("TaskOperationType", format!("{operation:?}"))
            .with("TaskSourcePath", path)
            .with_if(is_variable, "TaskIsSourceVariable", "True");
        let blank = Text::Direct(String::new());
        let Some(destination) = destination.or(parts.computes("Destination").then_some(&blank)) else { return Ok(element) };
        let (path, is_variable) = self.place(destination, "Destination", destination_usage, parts)?;
        Ok(element.with("TaskDestinationPath", path).with_if(is_variable, "TaskIsDestinationVariable", "True"))
    }

    /// A connection's id or a variable's name, and whether it is the latter. SSIS takes no path by itself, so that gets a variable.
    fn place(&mut self, text: &Text, property: &str, usage: FileUsage, parts: &mut Parts) -> Result<(String, bool)> {
        let (value, is_expression) = match (parts.take_expression(property), text) {
            (Some(expression), _) => (expression, true),
            (None, Text::Direct(path)) => (self.export.notes.path(path), false),
            (None, Text::Variable(name)) => return Ok((name.clone(), true)),
            (None, Text::File(name)) => {
                self.export.file_usages.entry(name.clone()).or_insert(usage);
                return Ok((self.connection(name)?.dtsid, false));
            }
        };
        let name = format!("FileSystem::{property}Path");
        let variable = Variable { name, data_type: Some(DataType::TEXT), value, is_expression, ..Variable::default() };
        parts.variables.push(self.variable_element(&variable, &self.id(&variable.name))?);
        Ok((variable.name, true))
    }

    fn mail(&mut self, mail: &Mail, parts: &mut Parts) -> Result<Element> {
        let (source_type, source) = self.source_of(&mail.body, parts.computes("MessageSource"))?;
        let (mut paths, mut expressions) = (Vec::new(), Vec::new());
        for attachment in &mail.attachments {
            let written = match attachment {
                Text::Variable(name) => {
                    expressions.push(format!("@[{name}]"));
                    continue;
                }
                Text::Direct(path) => path,
                Text::File(name) => {
                    let computed = self.package.connection_expressions.iter().find(|known| known.connection == *name);
                    match (computed, &self.export.plan.resources[name]) {
                        (None, Resource::File { path } | Resource::FlatFile { path, .. } | Resource::Workbook { path, .. }) => {
                            path
                        }
                        _ => {
                            expressions.extend(computed.map(|computed| format!("({})", computed.expression)));
                            continue;
                        }
                    }
                }
            };
            expressions.push(literal(paths.push_mut(self.export.notes.path(written))));
        }
        if expressions.len() > paths.len() && !parts.computes("FileAttachments") {
            parts.expressions.push(("FileAttachments".into(), expressions.join(" + \"|\" + ")));
        }
        let lines = [
            ("SendMailTask:From", &mail.from),
            ("SendMailTask:To", &mail.to),
            ("SendMailTask:CC", &mail.cc),
            ("SendMailTask:BCC", &mail.bcc),
            ("SendMailTask:Subject", &mail.subject),
        ];
        let element = Element::new("SendMailTask:SendMailTaskData")
            .with("xmlns:SendMailTask", "www.microsoft.com/sqlserver/dts/tasks/sendmailtask")
            .with("SendMailTask:SMTPServer", self.connection(&mail.connection)?.dtsid);
        Ok(lines
            .into_iter()
            .fold(element, |element, (name, line)| element.with_if(!line.is_empty(), name, line))
            .with_some("SendMailTask:MessageSourceType", source_type)
            .with("SendMailTask:MessageSource", source)
            .children(paths.iter().map(|path| Element::new("SendMailTask:Attachment").with("SendMailTask:FileName", path))))
    }
}

fn call(name: &str, bindings: &[Binding], parts: &mut Parts) -> Element {
    // bimlc takes a computed name with or without its extension.
    for (_, expression) in parts.expressions.iter_mut().filter(|known| known.0 == "PackageName" && !known.1.contains(".dtsx")) {
        *expression = format!("REPLACE({expression}, \".dtsx\", \"\") + \".dtsx\"");
    }
    let assignment = |binding: &Binding| {
        Element::new("ParameterAssignment")
            .child(Element::new("ParameterName").text(&binding.name))
            .child(Element::new("BindedVariableOrParameterName").text(&binding.variable))
    };
    Element::new("ExecutePackageTask")
        .child(Element::new("UseProjectReference").text("True"))
        .child(Element::new("PackageName").text(package_file(name)))
        .children(bindings.iter().map(assignment))
}

fn program(process: &Process) -> Element {
    Element::new("ExecuteProcessData")
        .with("RequireFullFileName", "False")
        .with("Executable", &process.executable)
        .with_if(!process.arguments.is_empty(), "Arguments", &process.arguments)
        .with_if(!process.folder.is_empty(), "WorkingDirectory", &process.folder)
        .with_some("StandardInputVariable", process.input.as_ref())
        .with_some("StandardOutputVariable", process.output.as_ref())
        .with_some("StandardErrorVariable", process.messages.as_ref())
        .with_if(process.success.is_none(), "FailTaskIfReturnCodeIsNotSuccessValue", "False")
        .with_some("SuccessValue", process.success.filter(|&status| status != 0))
        .with_some("TimeOut", process.timeout)
}
