//! What every task has, containers and loops, and the constraints between tasks.

use super::properties::computes;
use super::{Lowering, filled, report_cycle, text};
use crate::compile::names::unique;
use crate::compile::order::dependency_order;
use crate::compile::syntax::Node;
use crate::diagnostic::{Code, Spanned};
use crate::plan::{Binding, Constraint, FileNames, Iteration, Outcome, Task, TransactionMode, Work};

/// More than anyone draws, and within what a reader of `plan.json` takes.
const MOST_DEPTH: usize = 25;

fn outcome(node: &Node, setting: &str) -> Option<Outcome> {
    match node.text(setting)? {
        "Success" => Some(Outcome::Success),
        "Failure" => Some(Outcome::Failure),
        "Completion" => Some(Outcome::Completion),
        _ => None,
    }
}

impl<'l> Lowering<'l> {
    /// A package, a handler, a container or a task, without its constraints.
    pub(super) fn task(&mut self, node: &'l Node) -> Task {
        if self.current.path.len() > MOST_DEPTH {
            self.report.error(Code::Limit, node.span, format!("tasks may nest {MOST_DEPTH} deep in a package"));
            return Task::default();
        }
        let outer_scope = self.current.scope.len();
        self.current.path.push(&node.name);
        let outer_locale = self.enter_locale(node, "Language");
        let was_off = self.current.is_off;
        self.current.is_off |= node.flag("Disabled") && !computes(node, "Disable");
        self.refuse_placeholder(node);
        let variables = self.declare(node);
        let work = self.work(node);
        let mut handlers: Vec<(String, Task)> =
            node.nodes("Events").iter().map(|event| (text(event, "EventType"), self.task(event))).collect();
        handlers.retain(|_| !node.flag("DisableEventHandlers"));
        let task = Task {
            name: node.name.clone(),
            disabled: node.flag("Disabled"),
            max_errors: node.bounded("MaxErrorCount", self.report).unwrap_or(1),
            fail_parent: node.flag("FailParentOnFailure"),
            fail_package: node.flag("FailPackageOnFailure"),
            forced_result: outcome(node, "ForceExecutionResult"),
            transaction: match node.text("TransactionMode") {
                Some("StartOrJoin") => TransactionMode::StartOrJoin,
                Some("NoTransaction") => TransactionMode::Outside,
                _ => TransactionMode::Join,
            },
            variables,
            expressions: self.property_expressions(node),
            handlers,
            constraints: Vec::new(),
            any_constraint: node.child("PrecedenceConstraints").is_some_and(|after| after.text("LogicalType") == Some("Or")),
            work,
        };
        if task.transaction == TransactionMode::StartOrJoin {
            self.transactions.push((task.clone(), node.span_of("TransactionMode")));
        }
        self.current.locale = outer_locale;
        self.current.is_off = was_off;
        self.current.path.pop();
        self.current.scope.truncate(outer_scope);
        task
    }

    /// Reports what `convert` could not carry over, and says whether there is any. Where it cannot run, that is a warning.
    pub(super) fn refuse_placeholder(&mut self, node: &Node) -> bool {
        let Some(reason) = node.placeholder_reason() else { return false };
        match self.current.is_off {
            true => self.report.warning(Code::Unsupported, node.span, reason).help("it is disabled, so the rest can run"),
            false => self.report.error(Code::Unsupported, node.span, reason),
        };
        true
    }

    fn work(&mut self, node: &'l Node) -> Work {
        let over = match node.element.id {
            "Dataflow" => return Work::DataFlow(self.data_flow(node)),
            "ExecuteSQL" => return self.execute_sql(node),
            "ExecutePackage" => return self.execute_package(node),
            "Expression" => return Work::Assignment(self.assignment(node, "Expression").unwrap_or_default()),
            "FileSystem" => return self.file_system(node),
            "ExecuteProcess" => return self.execute_process(node),
            "Script" => return self.script(node),
            "SendMail" => return self.send_mail(node),
            "ForLoop" => Iteration::For {
                start: self.assignment(node, "InitializerExpression"),
                test: self.condition(node, "LoopTestExpression", Some(&[])).unwrap_or_default(),
                step: self.assignment(node, "CountingExpression"),
            },
            "ForEachFileLoop" => Iteration::Files {
                folder: text(node, "Folder"),
                pattern: text(node, "FileSpecification"),
                subfolders: node.flag("ProcessSubfolders"),
                names: match node.text("RetrieveFileNameFormat") {
                    Some("NameAndExtension") => FileNames::NameAndExtension,
                    Some("NameOnly") => FileNames::NameOnly,
                    _ => FileNames::FullPath,
                },
                mappings: self.loop_mappings(node, 1),
            },
            "ForEachAdoLoop" | "ForEachFromVariableLoop" => {
                let setting = if node.is("ForEachAdoLoop") { "SourceVariableName" } else { "VariableName" };
                let variable = self.object_variable(node, setting, false);
                Iteration::Rows { variable, mappings: self.loop_mappings(node, usize::MAX), is_list: !node.is("ForEachAdoLoop") }
            }
            _ => return Work::Sequence(self.children(node)),
        };
        Work::Loop { over, tasks: self.children(node) }
    }

    /// For a loop whose items each have `values` values.
    fn loop_mappings(&mut self, node: &Node, values: usize) -> Vec<Binding> {
        let nodes = node.nodes("VariableMappings");
        let mut mappings = self.bindings(nodes, true);
        for (listed, (mapping, node)) in mappings.iter_mut().zip(nodes).enumerate() {
            // One whose name is no number has its place in the list.
            let at = mapping.name.trim().parse().unwrap_or(listed);
            if at >= values {
                self.report.error(Code::InvalidValue, node.span, "a file loop has one value, the path: name its mapping `0`");
            }
            mapping.name = at.to_string();
        }
        mappings
    }

    fn children(&mut self, container: &'l Node) -> Vec<Task> {
        let nodes = unique(container.nodes("Tasks"), "task", self.report);
        let chained = match container.text("ConstraintMode") {
            Some("Linear" | "LinearOnSuccess") => Some(Outcome::Success),
            Some("LinearOnCompletion") => Some(Outcome::Completion),
            _ => None,
        };
        let (mut tasks, mut needs) = (Vec::new(), Vec::new());
        for (at, node) in nodes.iter().enumerate() {
            let written = node.child("PrecedenceConstraints").map_or(&[][..], |after| after.nodes("Inputs"));
            let mut constraints: Vec<(usize, Constraint)> =
                written.iter().filter_map(|input| self.constraint(input, container, &nodes)).collect();
            if chained.is_some() && written.is_empty() && at > 0 {
                let after = nodes[at - 1].name.clone();
                constraints.push((at - 1, Constraint { after, outcome: chained, expression: None, either: false }));
            }
            let (positions, constraints) = constraints.into_iter().unzip();
            needs.push(positions);
            tasks.push(Task { constraints, ..self.task(node) });
        }
        if let Err(cycle) = dependency_order(&needs) {
            report_cycle(&cycle.iter().map(|&at| nodes[at]).collect::<Vec<_>>(), "tasks", "waits for", self.report);
        }
        tasks
    }

    /// With the position of the task that it waits for.
    fn constraint(&mut self, node: &Node, container: &Node, siblings: &[&Node]) -> Option<(usize, Constraint)> {
        let operation = node.text("EvaluationOperation")?;
        let expression = (operation != "Constraint").then(|| self.condition(node, "Expression", Some(&[]))).flatten();
        if node.has("EvaluationOperation") && operation != "Constraint" && expression.is_none() {
            let message = format!("this constraint needs `{}`", node.spelt("Expression"));
            self.report.error(Code::MissingSetting, node.span_of("EvaluationOperation"), message);
        } else if operation == "Constraint" && filled(node, "Expression").is_some() {
            let help = format!("set `{}` to make it count", node.spelt("EvaluationOperation"));
            self.report.warning(Code::Unused, node.span_of("Expression"), "this expression is never tested").help(help);
        }
        let at = self.sibling(node.spanned("OutputPathName")?, container, siblings)?;
        let constraint = Constraint {
            after: siblings[at].name.clone(),
            outcome: outcome(node, "EvaluationValue").filter(|_| operation != "Expression"),
            expression,
            either: operation == "ExpressionOrConstraint",
        };
        Some((at, constraint))
    }

    fn sibling(&mut self, written: Spanned<&str>, container: &Node, siblings: &[&Node]) -> Option<usize> {
        let bare = written.strip_suffix(".Output");
        let position = |name: &str| siblings.iter().position(|sibling| self.is_in_path(name, &sibling.name));
        let found = bare.and_then(position).or_else(|| position(&written));
        // A task that could not be read may be the one meant.
        if found.is_none() && !container.broken {
            let name = bare.unwrap_or(&written);
            self.report
                .error(Code::UnknownName, written.span, format!("`{}` has no task `{name}`", container.name))
                .suggest(name, siblings.iter().map(|sibling| &sibling.name))
                .help("a task can wait only for another in the same container");
        }
        found
    }

    /// Whether `written` is `name`, alone or after the names of the containers that are open.
    pub(super) fn is_in_path(&self, written: &str, name: &str) -> bool {
        let path = &self.current.path;
        written.strip_suffix(name).is_some_and(|start| {
            start.is_empty()
                || start.strip_suffix('.').is_some_and(|start| (0..path.len()).any(|at| path[at..].join(".") == start))
        })
    }
}
