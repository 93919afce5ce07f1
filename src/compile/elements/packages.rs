//! Projects, packages, and what every task has.

use super::*;

#[rustfmt::skip]
const VARIABLE_TYPES: &[&str] = &[
    "String", "Boolean", "Byte", "Char", "DateTime", "DBNull", "Decimal", "Double", "Empty", "Int16", "Int32", "Int64", "Object",
    "SByte", "Single", "UInt16", "UInt32", "UInt64",
];

const CONSTRAINT_MODES: &[&str] = &["Parallel", "Linear", "LinearOnSuccess", "LinearOnCompletion"];

const EVENTS: &[&str] = &[
    "OnError",
    "OnWarning",
    "OnInformation",
    "OnTaskFailed",
    "OnPreExecute",
    "OnPostExecute",
    "OnPreValidate",
    "OnPostValidate",
];

/// What a package, a handler, a container and a task all have.
fn executable(id: &'static str, doc: &'static str) -> Element {
    biml(id, doc)
        .named()
        .with([
            flag("Disabled", "Whether it is skipped, which counts as a success."),
            integer("MaxErrorCount", "How many errors make it fail; 0 is no limit.").default("1"),
            flag("FailPackageOnFailure", "Whether its failure fails the package, whatever that one's limit."),
            flag("FailParentOnFailure", "Whether its failure fails its container, whatever that one's limit."),
            choice("ForceExecutionResult", &["None", "Success", "Failure", "Completion"], "The result that it always reports.")
                .default("None"),
            choice("TransactionMode", &["Join", "StartOrJoin", "NoTransaction"], "Its part in a transaction.").default("Join"),
            flag("DisableEventHandlers", "Whether its own handlers are left out."),
            many("Variables", &["Variable"], "Variables, seen here and below."),
            expressions(),
            many("Events", &["Event"], "Handlers of its events, and of those that rise from below."),
            locale("Language"),
            unfinished(),
        ])
        .with(ignored(&[
            "DelayValidation",
            "Id",
            "IsolationLevel",
            "LoggingMode",
            "LogEvents",
            "LogProviders",
            "SsisAnnotation",
            "SsisAnnotations",
        ]))
        .with(ignored(&["ForceExecutionValue", "ForcedExecutionValue", "ForcedExecutionValueDataType"]))
}

pub fn task(id: &'static str, doc: &'static str) -> Element {
    let after = one("PrecedenceConstraints", "PrecedenceConstraints", "The tasks that it waits for.").key("after");
    executable(id, doc).typed().with([after])
}

pub fn children() -> [Setting; 2] {
    [
        choice("ConstraintMode", CONSTRAINT_MODES, "`Linear` runs each task after the one before it has succeeded.")
            .default("Parallel"),
        many("Tasks", tasks::KINDS, "Its tasks."),
    ]
}

pub fn expressions() -> Setting {
    many("Expressions", &["PropertyExpression"], "Properties that are computed before each use.")
}

pub fn locale(name: &'static str) -> Setting {
    text(name, "Its locale, such as `Lcid1033`. A conversion that it would make differ from en-US is `unsupported`.")
}

pub fn variable(doc: &'static str) -> Setting {
    text("VariableName", doc).key("variable").required()
}

fn valued(id: &'static str, doc: &'static str) -> Element {
    biml(id, doc)
        .named()
        .shorthand("Value")
        .with([choice("DataType", VARIABLE_TYPES, "The type.").default("String"), text("Value", "The first value.").content()])
        .with(ignored(&["IncludeInDebugDump", "Id"]))
}

pub fn elements() -> Vec<Element> {
    let parameters = || many("Parameters", &["Parameter"], "Read-only values, which `--set` replaces.");
    let connections = || many("Connections", &["ConnectionReference"], "Connections, with their expressions.");
    vec![
        executable("Package", "A control flow of tasks.")
            .with(children())
            .with([parameters(), connections()])
            .with([
                only("AutoCreateConfigurationsType", &["None"], "Configurations are replaced by environments and `--set`."),
                text("ProtectionLevel", "How an SSIS export keeps sensitive values."),
            ])
            .with(ignored(&["CheckpointFileName", "CheckpointUsage", "SaveCheckpoints", "MaxConcurrentExecutables"]))
            .with(ignored(&["CreationDate", "CreatorComputerName", "CreatorName", "LogicalDisplayFolder", "PackageSubpath"]))
            .with(ignored(&[
                "PackagePassword",
                "PriorityClass",
                "RelatedFiles",
                "SsisPackageType",
                "SsisVersionComments",
                "Type",
            ]))
            .with(ignored(&[
                "SuppressConfigurationWarnings",
                "DisablePackageConfigurations",
                "AutoCreateConfigurationsTableName",
            ]))
            .with(ignored(&["VersionBuild", "VersionGuid", "VersionMajor", "VersionMinor", "VersionComments"])),
        executable("Event", "Tasks that run when an event is raised.")
            .with([only("EventType", EVENTS, "The event.").required()])
            .with(children()),
        biml("PackageProject", "Packages that share parameters.")
            .named()
            .with([parameters(), connections(), many("Packages", &["PackageReference"], "Its packages.")])
            .with(ignored(&["Id", "LogicalDisplayFolder", "ProjectPassword", "ProjectSubpath", "ProtectionLevel"])),
        biml("PackageReference", "A package of a project.")
            .tag("Package")
            .pair("PackageName", "IsEntryPoint")
            .with([
                text("PackageName", "The package.").key("package").required(),
                flag("IsEntryPoint", "Whether `run` starts it when nothing is selected."),
            ])
            .with(ignored(&["IsStartupObject"])),
        biml("ConnectionReference", "A connection as one package uses it.")
            .tag("Connection")
            .pair("ConnectionName", "Expressions")
            .with([
                connection_name("The connection."),
                flag("RetainSameConnection", "Whether tasks share one session, so that temporary tables last."),
                expressions(),
            ])
            .with(ignored(&["Id"])),
        valued("Variable", "A value that tasks read and set.")
            .with([
                text("Namespace", "Its namespace.").default("User"),
                flag("EvaluateAsExpression", "Whether the value is an expression, computed at every read."),
                flag("ReadOnly", "Whether tasks may not set it."),
                flag("IsSensitive", "Whether its value is kept out of the output and of messages."),
                text("InheritFromPackageParentConfigurationString", "A calling package's variable, whose value it starts with.")
                    .key("inherits"),
            ])
            .with(ignored(&["InheritFromPackageParentConfigurationId", "RaiseChangedEvent"])),
        valued("Parameter", "A read-only value of a package or a project.").with([
            flag("IsRequired", "Whether a run must give it with `--set`."),
            flag("IsSensitive", "Whether its value is kept out of the output and of messages."),
        ]),
        biml("PropertyExpression", "An expression that gives a property its value.")
            .tag("Expression")
            .pair("ExternalProperty", "Value")
            .with([
                text("ExternalProperty", "The property, by SSIS's name.").key("property").also(&["PropertyName"]).required(),
                text("Value", "The expression.").content().required(),
            ]),
        biml("PrecedenceConstraints", "The tasks that a task waits for.")
            .shorthand("Inputs")
            .with([
                choice("LogicalType", &["And", "Or"], "Whether it needs all of them, or one.").default("And"),
                many("Inputs", &["Constraint"], "The constraints."),
            ])
            .with(ignored(&["PathAnnotation"])),
        biml("Constraint", "A task to wait for, and how it must end.")
            .tag("Input")
            .pair("OutputPathName", "EvaluationValue")
            .with([
                text("OutputPathName", "The task, such as `Load.Output` or `Load`.").key("task").required(),
                choice("EvaluationValue", &["Success", "Failure", "Completion"], "How it must end.")
                    .key("outcome")
                    .default("Success"),
                choice(
                    "EvaluationOperation",
                    &["Constraint", "Expression", "ExpressionAndConstraint", "ExpressionOrConstraint"],
                    "What counts: how it ended, the expression, both or either.",
                )
                .default("Constraint")
                .yaml_default("ExpressionAndConstraint"),
                text("Expression", "A condition on variables."),
            ])
            .with(ignored(&["Id", "SsisName", "PathAnnotation"])),
    ]
}
