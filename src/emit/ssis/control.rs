//! What every executable has: its settings, variables, loop, tasks, constraints and handlers.

use std::collections::{HashMap, HashSet};

use super::context::{Context, Refusal, Result, object_name};
use super::free_name;
use super::package::Writer;
use super::xml::Element;
use crate::plan::{Constraint, FileNames, Iteration, Outcome, Task, TransactionMode, Variable, Work};
use crate::types::DataType;

/// The properties of a file loop that belong to its enumerator.
const OF_ENUMERATOR: [&str; 2] = ["Directory", "FileSpec"];
const PROPAGATE: &str = "System::Propagate";

pub fn property_expression(property: &str, expression: &str) -> Element {
    Element::new("DTS:PropertyExpression").with("DTS:Name", property).text(expression)
}

pub fn object_data(data: Element) -> Element {
    Element::new("DTS:ObjectData").child(data)
}

fn outcome_code(outcome: Outcome) -> u8 {
    match outcome {
        Outcome::Success => 0,
        Outcome::Failure => 1,
        Outcome::Completion => 2,
    }
}

fn kind(work: &Work) -> &'static str {
    match work {
        Work::Sequence(_) => "STOCK:SEQUENCE",
        Work::Loop { over: Iteration::For { .. }, .. } => "STOCK:FORLOOP",
        Work::Loop { .. } => "STOCK:FOREACHLOOP",
        Work::DataFlow(_) => "Microsoft.Pipeline",
        Work::Sql { .. } => "Microsoft.ExecuteSQLTask",
        Work::Package { .. } => "Microsoft.ExecutePackageTask",
        Work::Assignment(_) => "Microsoft.ExpressionTask",
        Work::Script(_) => "Microsoft.ScriptTask",
        Work::FileSystem { .. } => "Microsoft.FileSystemTask",
        Work::Mail(_) => "Microsoft.SendMailTask",
        Work::Process(_) => "Microsoft.ExecuteProcess",
    }
}

/// What a task's work adds to its element, or changes.
pub struct Parts {
    pub variables: Vec<Element>,
    pub expressions: Vec<(String, String)>,
}

impl Parts {
    pub fn computes(&self, property: &str) -> bool {
        self.expressions.iter().any(|known| known.0 == property)
    }

    pub fn take_expression(&mut self, property: &str) -> Option<String> {
        Some(self.expressions.remove(self.expressions.iter().position(|known| known.0 == property)?).1)
    }
}

impl<'e> Writer<'_, 'e> {
    /// The task in hand, whose variables have been declared.
    pub(super) fn executable(&mut self, task: &'e Task, name: &str, kind: &str, variables: Vec<Element>) -> Result<Element> {
        let transaction = match task.transaction {
            TransactionMode::Join => None,
            TransactionMode::Outside => Some(0),
            TransactionMode::StartOrJoin => {
                self.warn("a transaction in SSIS needs the Distributed Transaction Coordinator on each server");
                Some(2)
            }
        };
        // bimlc looks at tables and files when a task starts, so an earlier task may create them.
        let looks_outside = matches!(task.work, Work::DataFlow(_) | Work::FileSystem { .. } | Work::Mail(_) | Work::Process(_));
        let mut element = Element::new("DTS:Executable")
            .with("DTS:refId", &self.ref_id)
            .with("DTS:CreationName", kind)
            .with_if(looks_outside, "DTS:DelayValidation", "True")
            .with_if(task.disabled, "DTS:Disabled", "True")
            .with("DTS:DTSID", self.id(""))
            .with("DTS:ExecutableType", kind)
            .with_if(task.fail_package, "DTS:FailPackageOnFailure", "True")
            .with_if(task.fail_parent, "DTS:FailParentOnFailure", "True")
            .with_some("DTS:ForceExecutionResult", task.forced_result.map(outcome_code))
            .with("DTS:LocaleID", -1)
            .with_if(task.max_errors != 1, "DTS:MaxErrorCount", task.max_errors)
            .with("DTS:ObjectName", name)
            .with_some("DTS:TransactionOption", transaction);
        let mut parts = Parts { variables, expressions: task.expressions.clone() };
        let mut content = Element::default();
        match &task.work {
            Work::Sequence(tasks) => content = self.contents(tasks),
            Work::Loop { over, tasks } => {
                element = self.iteration(element, over, &mut parts);
                content = self.contents(tasks);
            }
            work => content.children.extend(self.task_data(work, &mut parts)?.map(object_data)),
        }
        let mut handlers = Vec::new();
        for (at, (event, handler)) in task.handlers.iter().enumerate() {
            if task.handlers[..at].iter().any(|earlier| earlier.0 == *event) {
                return Err(Refusal::unsupported(format!("SSIS allows a task one handler of `{event}`")));
            }
            let ref_id = format!("{}.EventHandlers[{event}]", self.ref_id);
            handlers.extend(self.within(ref_id, |writer| writer.handler(event, handler)));
        }
        Ok(element
            .list("DTS:Variables", parts.variables)
            .children(parts.expressions.iter().map(|(property, expression)| property_expression(property, expression)))
            .children(content.children)
            .list("DTS:EventHandlers", handlers)
            .list("DTS:ForEachVariableMappings", self.mappings(&task.work)))
    }

    /// Writes a task or a handler in a scope of its own. A refusal is recorded.
    fn within(&mut self, ref_id: String, write: impl FnOnce(&mut Self) -> Result<Element>) -> Option<Element> {
        let (outer_id, outer_scope) = (std::mem::replace(&mut self.ref_id, ref_id), self.scope.len());
        let result = write(self);
        let path = std::mem::replace(&mut self.ref_id, outer_id).replacen(super::package::ROOT, &self.package.root.name, 1);
        self.scope.truncate(outer_scope);
        self.export.notes.kept(result, &path)
    }

    fn handler(&mut self, event: &str, handler: &'e Task) -> Result<Element> {
        let mut variables = self.declare(&handler.variables)?;
        if handler.variables.iter().all(|variable| variable.name != PROPAGATE) {
            let propagate =
                Variable { name: PROPAGATE.into(), data_type: Some(DataType::Bit), value: "1".into(), ..Variable::default() };
            variables.push(self.variable_element(&propagate, &self.id(PROPAGATE))?);
        }
        let mut element = self.executable(handler, event, event, variables)?;
        element.attributes.retain(|(name, _)| !["DTS:ExecutableType", "DTS:ObjectName"].contains(name));
        Ok(Element { name: "DTS:EventHandler", ..element }.with("DTS:EventID", 0).with("DTS:EventName", event))
    }

    /// An element whose children are a container's tasks and their constraints.
    fn contents(&mut self, tasks: &'e [Task]) -> Element {
        let mut taken = HashSet::new();
        let names: HashMap<&str, String> =
            tasks.iter().map(|task| (task.name.as_str(), free_name(object_name(&task.name), &mut taken))).collect();
        let (mut executables, mut constraints) = (Vec::new(), Vec::new());
        for task in tasks {
            let name = &names[task.name.as_str()];
            let ref_id = format!("{}\\{name}", self.ref_id);
            for constraint in &task.constraints {
                let from = format!("{}\\{}", self.ref_id, names[constraint.after.as_str()]);
                let element = self.constraint(constraint, constraints.len()).with("DTS:From", from).with("DTS:To", &ref_id);
                constraints.push(element.with_if(!task.any_constraint, "DTS:LogicalAnd", "True"));
            }
            executables.extend(self.within(ref_id, |writer| {
                let variables = writer.declare(&task.variables)?;
                writer.executable(task, name, kind(&task.work), variables)
            }));
        }
        Element::default().list("DTS:Executables", executables).list("DTS:PrecedenceConstraints", constraints)
    }

    fn constraint(&self, constraint: &Constraint, number: usize) -> Element {
        let name = if number == 0 { "Constraint".into() } else { format!("Constraint {number}") };
        let operation = match (constraint.outcome, &constraint.expression) {
            (_, None) => None,
            (None, Some(_)) => Some(1),
            (Some(_), Some(_)) => Some(if constraint.either { 4 } else { 3 }),
        };
        Element::new("DTS:PrecedenceConstraint")
            .with("DTS:refId", format!("{}.PrecedenceConstraints[{name}]", self.ref_id))
            .with("DTS:CreationName", "")
            .with("DTS:DTSID", self.id(&name))
            .with_some("DTS:EvalOp", operation)
            .with_some("DTS:Expression", constraint.expression.as_ref())
            .with("DTS:ObjectName", name)
            .with_some("DTS:Value", constraint.outcome.map(outcome_code).filter(|&code| code != 0))
    }

    /// A part that SSIS names by its id.
    fn unnamed(&self, tag: &'static str, kind: &str, part: &str) -> Element {
        let id = self.id(part);
        Element::new(tag).with("DTS:CreationName", kind).with("DTS:DTSID", &id).with("DTS:ObjectName", id)
    }

    fn iteration(&mut self, element: Element, over: &Iteration, parts: &mut Parts) -> Element {
        let (kind, data) = match over {
            Iteration::For { start, test, step } => {
                return element
                    .with_some("DTS:InitExpression", start.as_ref())
                    .with("DTS:EvalExpression", test)
                    .with_some("DTS:AssignExpression", step.as_ref());
            }
            Iteration::Files { folder, pattern, subfolders, names, .. } => {
                let retrieval = match names {
                    FileNames::FullPath => 0,
                    FileNames::NameAndExtension => 1,
                    FileNames::NameOnly => 2,
                };
                let property = || Element::new("FEFEProperty");
                let data = Element::new("ForEachFileEnumeratorProperties").children([
                    property().with("Folder", self.export.notes.path(folder)),
                    property().with("FileSpec", pattern),
                    property().with("FileNameRetrievalType", retrieval),
                    property().with("Recurse", u8::from(*subfolders)),
                ]);
                ("Microsoft.ForEachFileEnumerator", data)
            }
            Iteration::Rows { variable, is_list: true, .. } => {
                ("Microsoft.ForEachFromVarEnumerator", Element::new("FEEFVE").with("VariableName", variable))
            }
            Iteration::Rows { variable, .. } => {
                let data = Element::new("FEEADO").with("EnumType", "EnumerateRowsInFirstTable").with("VarName", variable);
                ("Microsoft.ForEachADOEnumerator", data)
            }
        };
        let expression = |property| Some(property_expression(property, &parts.take_expression(property)?));
        let enumerator = self.unnamed("DTS:ForEachEnumerator", kind, "enumerator");
        element.child(enumerator.children(OF_ENUMERATOR.into_iter().filter_map(expression)).child(object_data(data)))
    }

    fn mappings(&self, work: &Work) -> Vec<Element> {
        let Work::Loop { over: Iteration::Files { mappings, .. } | Iteration::Rows { mappings, .. }, .. } = work else {
            return Vec::new();
        };
        let each = mappings.iter().enumerate().map(|(at, mapping)| {
            self.unnamed("DTS:ForEachVariableMapping", "", &format!("mapping {at}"))
                .with("DTS:ValueIndex", &mapping.name)
                .with("DTS:VariableName", &mapping.variable)
        });
        each.collect()
    }
}
