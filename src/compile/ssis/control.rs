//! What every executable has; containers, loops and event handlers.

use super::build::{Build, node};
use super::context::Context;
use super::package::{Declared, Package};
use super::read::Read;
use super::variables;
use crate::compile::elements::{Kind, element};
use crate::compile::syntax::Node;
use crate::compile::syntax::xml::Xml;
use crate::diagnostic::{Span, secret};

/// The attributes of an executable that are converted, and then those that cannot change a result.
const KNOWN: &str = "Disabled MaxErrorCount FailPackageOnFailure FailParentOnFailure ForceExecutionResult TransactionOption \
    DisableEventHandlers LocaleID InitExpression EvalExpression AssignExpression EventName ObjectName Description EnableConfig \
    refId CreationName ExecutableType DTSID TaskContact ThreadHint DelayValidation EventID ISOLevel CreationDate CreatorName \
    CreatorComputerName LastModifiedProductVersion PackageType PackagePriorityClass ProtectionLevel VersionBuild VersionComments \
    VersionGUID VersionMajor VersionMinor MaxConcurrent MaxConcurrentExecutables CheckpointFileName CheckpointUsage \
    SaveCheckpoints SuppressConfigurationWarnings ForceExecValue ExecValue ExecutionLocation ExecutionAddress LoggingMode";

const FORCED: &[(&str, &str)] = &[("-1", "None"), ("0", "Success"), ("1", "Failure"), ("2", "Completion")];
const TRANSACTIONS: &[(&str, &str)] = &[("1", "Join"), ("0", "NoTransaction"), ("2", "StartOrJoin")];
const FILE_NAMES: &[(&str, &str)] = &[("0", "FullyQualified"), ("1", "NameAndExtension"), ("2", "NameOnly")];
const SERIALIZABLE: &str = "1048576";

/// A class without its namespace, version and assembly: `ExecuteSQLTask`, `Pipeline`, `STOCK:SEQUENCE`.
pub fn class(xml: &Xml) -> &str {
    let written = xml.filled("CreationName").unwrap_or(xml.attribute("ExecutableType"));
    let mut parts = written.split(',').next().unwrap_or("").rsplit('.');
    match parts.find(|part| part.parse::<u8>().is_err()).unwrap_or("").trim() {
        guid if guid.to_ascii_uppercase().starts_with("{5918251B") => "Pipeline",
        class => class,
    }
}

/// The attributes of an element that are not among the words of `known`, and that say something.
pub fn unknown_attributes<'x>(xml: &'x Xml, known: &'x str) -> impl Iterator<Item = &'x str> {
    let written = xml.attributes.iter().filter(|(name, value)| !name.starts_with("xmlns") && !value.trim().is_empty());
    let names = written.filter_map(|(name, _)| name.rsplit(':').next());
    names.filter(move |name| known.split(' ').all(|word| word != *name))
}

/// Whether an expression gives a property its value.
pub fn computes(xml: &Xml, property: &str) -> bool {
    xml.all("PropertyExpression").any(|expression| expression.get("Name") == Some(property) && !expression.text.trim().is_empty())
}

/// Keeps a description that someone wrote. The designer's own is the kind of task.
pub fn described(owner: Node, xml: &Xml) -> Node {
    let is_stock = |text: &str| text == owner.name || text.ends_with(" Task") || text.ends_with(" Container");
    let note =
        xml.filled("Description").map(str::trim).filter(|text| !is_stock(text)).map(|text| {
            node("Annotation", "", owner.span).with("AnnotationType", "Description").with("Text", secret::mask(text))
        });
    owner.with_nodes("Annotations", note)
}

pub fn property_expression(property: &str, expression: String, span: Span) -> Node {
    node("PropertyExpression", "", span).with("ExternalProperty", property).with("Value", expression)
}

impl<'p> Package<'p, '_> {
    /// Notes something of the task in hand that bimlc does not implement.
    pub fn refuse(&mut self, what: String) {
        self.refusals.push(what);
    }

    pub fn refuse_unknown(&mut self, xml: &Xml, known: &str) {
        self.refusals.extend(unknown_attributes(xml, known).map(|name| format!("the setting `{name}`")));
    }

    /// What an attribute's value stands for. The first is SSIS's default.
    pub fn choice(&mut self, xml: &Xml, attribute: &str, choices: &[(&str, &'static str)]) -> &'static str {
        let written = xml.filled(attribute).unwrap_or(choices[0].0).trim();
        let found = choices.iter().find(|choice| choice.0 == written || choice.1 == written);
        if found.is_none() {
            self.refuse(format!("`{written}` as `{attribute}`"));
        }
        found.unwrap_or(&choices[0]).1
    }

    pub fn integer(&mut self, xml: &Xml, attribute: &str) -> Option<i64> {
        let written = xml.filled(attribute)?;
        written.trim().parse().map_err(|_| self.refuse(format!("`{written}` as `{attribute}`"))).ok()
    }

    pub fn expression(&mut self, text: &str, span: Span) -> String {
        self.importer.passwords.expression(text, self.name, span, self.importer.report)
    }

    /// A package, a handler, a container or a task, without its constraints.
    pub fn executable(&mut self, xml: &'p Xml) -> Node {
        let outer = (self.scope.len(), self.locale, std::mem::take(&mut self.refusals));
        self.refuse_unknown(xml, KNOWN);
        self.locale = xml.filled("LocaleID").filter(|locale| !matches!(*locale, "-1" | "0")).unwrap_or(self.locale);
        let variables = self.variables(xml);
        let work = self.work(xml);
        let expressions = self.property_expressions(xml, &work);
        let events: Vec<Node> = xml.items("EventHandlers").iter().filter_map(|handler| self.handler(handler)).collect();
        let transaction = self.choice(xml, "TransactionOption", TRANSACTIONS);
        if transaction == "StartOrJoin" && xml.filled("ISOLevel").is_some_and(|level| level != SERIALIZABLE) {
            self.refuse("the setting `IsolationLevel`".into());
        }
        let flags = ["Disabled", "FailPackageOnFailure", "FailParentOnFailure", "DisableEventHandlers"];
        let task = flags
            .into_iter()
            .fold(described(work, xml), |task, flag| task.with(flag, xml.is_set(flag)))
            .with_some("MaxErrorCount", self.integer(xml, "MaxErrorCount"))
            .with("ForceExecutionResult", self.choice(xml, "ForceExecutionResult", FORCED))
            .with("TransactionMode", transaction)
            .with_some("Language", (self.locale != outer.1).then(|| format!("Lcid{}", self.locale)))
            .with_nodes("Variables", variables)
            .with_nodes("Expressions", expressions)
            .with_nodes("Events", events);
        let mut task = self.importer.passwords.task(task, self.name, &mut self.refusals, self.importer.report);
        let refusals = std::mem::replace(&mut self.refusals, outer.2);
        if !refusals.is_empty() && !task.is("UnsupportedTask") {
            let reason = format!("in `{}`, bimlc does not implement {}", task.name, refusals.join(", nor "));
            task = task.with("Unsupported", reason);
        }
        self.scope.truncate(outer.0);
        self.locale = outer.1;
        task
    }

    fn variables(&mut self, owner: &'p Xml) -> Vec<Node> {
        let mut nodes = Vec::new();
        for xml in owner.items("Variables") {
            let variable = variables::variable(xml, self.name, &mut self.importer.passwords, self.importer.report);
            let declared = Declared::new(xml, variable.text("Namespace").unwrap_or(""), &variable);
            let name = &declared.name;
            if xml.first("PropertyExpression").is_some() {
                self.refuse(format!("a property expression of the variable `{name}`"));
            }
            // Every handler lists this one, which matters only when it is not true.
            if name != "System::Propagate" || variable.text("Value") != Some("true") {
                nodes.push(variable);
            }
            self.scope.push(declared);
        }
        nodes
    }

    /// After those that `work` has already. A placeholder keeps only what decides whether it runs.
    fn property_expressions(&mut self, owner: &Xml, work: &Node) -> Vec<Node> {
        let enumerator = owner.all("ForEachEnumerator").flat_map(|enumerator| enumerator.all("PropertyExpression"));
        let mut nodes = work.nodes("Expressions").to_vec();
        for xml in owner.all("PropertyExpression").chain(enumerator).filter(|xml| !xml.text.trim().is_empty()) {
            let property = xml.attribute("Name");
            if !work.is("UnsupportedTask") || property == "Disable" {
                nodes.push(property_expression(property, self.expression(&xml.text, xml.place()), xml.text.span));
            }
        }
        nodes
    }

    fn handler(&mut self, xml: &'p Xml) -> Option<Node> {
        let event = xml.attribute("EventName");
        let events = element("Event").setting("EventType").map(|setting| setting.kind);
        let is_empty = xml.items("Executables").is_empty();
        if matches!(events, Some(Kind::Choice(known)) if known.contains(&event)) {
            return Some(self.executable(xml).with("EventType", event)).filter(|handler| !is_empty || handler.has("Variables"));
        }
        if !is_empty && !xml.is_set("Disabled") {
            self.refuse(format!("a handler of `{event}`"));
        }
        None
    }

    fn work(&mut self, xml: &'p Xml) -> Node {
        let (name, span) = (xml.attribute("ObjectName"), xml.place());
        let container = match class(xml) {
            _ if std::ptr::eq(xml, self.root) => node("Package", self.name, span),
            _ if xml.kind() == "EventHandler" => node("Event", xml.attribute("EventName"), span),
            "STOCK:SEQUENCE" => node("Container", name, span),
            "STOCK:FORLOOP" => {
                let mut clause = |attribute: &str| xml.filled(attribute).map(|text| self.assignment(text, span));
                node("ForLoop", name, span)
                    .with_some("InitializerExpression", clause("InitExpression"))
                    .with("LoopTestExpression", clause("EvalExpression").unwrap_or_default())
                    .with_some("CountingExpression", clause("AssignExpression"))
            }
            "STOCK:FOREACHLOOP" => self.for_each(xml),
            _ => return self.task(xml),
        };
        self.with_tasks(container, xml)
    }

    /// An expression that may start with `@Name =`, or with `@Name :=`, which SSIS takes too.
    pub fn assignment(&mut self, text: &str, span: Span) -> String {
        match text.split_once(":=").filter(|(target, _)| !target.contains('"')) {
            Some((target, value)) => self.expression(&format!("{} = {}", target.trim(), value.trim()), span),
            None => self.expression(text, span),
        }
    }

    /// A loop that bimlc lacks is a container, so that its tasks are kept.
    fn for_each(&mut self, xml: &Xml) -> Node {
        let (name, span, enumerator) = (xml.attribute("ObjectName"), xml.place(), xml.first("ForEachEnumerator"));
        let data = enumerator.and_then(|enumerator| enumerator.items("ObjectData").first());
        let each = match data.map(|data| (data.kind(), data)) {
            Some(("ForEachFileEnumeratorProperties", data)) => {
                let setting = |name: &str| data.children.iter().find(|property| property.get(name).is_some()).unwrap_or(data);
                node("ForEachFileLoop", name, span)
                    .with("Folder", setting("Folder").filled("Folder").unwrap_or("."))
                    .with("FileSpecification", setting("FileSpec").filled("FileSpec").unwrap_or("*.*"))
                    .with("ProcessSubfolders", setting("Recurse").is_set("Recurse"))
                    .with(
                        "RetrieveFileNameFormat",
                        self.choice(setting("FileNameRetrievalType"), "FileNameRetrievalType", FILE_NAMES),
                    )
            }
            Some(("FEEADO", data)) => {
                self.choice(data, "EnumType", &[("EnumerateRowsInFirstTable", "")]);
                node("ForEachAdoLoop", name, span).with("SourceVariableName", self.variable_in(data, "VarName"))
            }
            Some(("FEEFVE", data)) => {
                node("ForEachFromVariableLoop", name, span).with("VariableName", self.variable_in(data, "VariableName"))
            }
            _ => {
                self.refuse(enumerator.map_or("a loop over nothing".into(), |xml| format!("the enumerator `{}`", class(xml))));
                return node("Container", name, span);
            }
        };
        let mut mappings: Vec<Node> = Vec::new();
        for xml in xml.items("ForEachVariableMappings") {
            let target = xml.attribute("VariableName");
            if self.scope.iter().rfind(|known| known.name == target).is_some_and(|known| known.is_computed) {
                self.warn(span, format!("`{name}` sets `{target}` to no effect, as its expression gives its value"));
                continue;
            }
            let mut index = xml.filled("ValueIndex").unwrap_or("0").to_string();
            // Two variables may take one value, and names must differ.
            while mappings.iter().any(|earlier| earlier.name == index) {
                index.insert(0, '0');
            }
            mappings
                .push(node("VariableMapping", &index, xml.place()).with("VariableName", self.variable_in(xml, "VariableName")));
        }
        each.with_nodes("VariableMappings", mappings)
    }

    /// The variable that an attribute names. The compiler reports one that does not exist.
    pub fn variable_in(&self, xml: &Xml, attribute: &str) -> String {
        self.variable(xml.attribute(attribute)).unwrap_or_else(|| xml.attribute(attribute).into())
    }
}
