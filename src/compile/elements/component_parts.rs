//! The paths, columns and error handling of a data flow's components.

use super::*;

const DISPOSITIONS: &[&str] = &["FailComponent", "RedirectRow", "IgnoreFailure", "NotUsed"];

pub const OPERATIONS: &[&str] = &["GroupBy", "Count", "CountAll", "CountDistinct", "Sum", "Average", "Minimum", "Maximum"];

#[rustfmt::skip]
pub const AUDITS: &[&str] = &[
    "ExecutionInstanceGuid", "PackageId", "PackageName", "VersionId", "ExecutionStartTime", "MachineName", "UserName", "TaskName",
    "TaskId",
];

pub fn size_hints() -> impl Iterator<Item = Setting> {
    ignored(&["AutoExtendFactor", "CountDistinctKeys", "CountDistinctScale", "GroupByKeys", "GroupByKeyScale"])
}

/// In a YAML map, its key is the source column and a lone value stands for `value`.
fn column(id: &'static str, value: &'static str, doc: &'static str) -> Element {
    biml(id, doc).tag("Column").pair("SourceColumn", value).with([
        text("SourceColumn", "The column that is read.").key("from").required(),
        text("TargetColumn", "The column that it becomes, or is matched with.").key("to"),
        flag("IsUsed", "Whether it is used at all.").default("true"),
        integer("SortKeyPosition", "Its place among the keys that the rows are sorted by; negative for descending.").default("0"),
    ])
}

fn handling(id: &'static str, doc: &'static str) -> Element {
    biml(id, doc).with([
        choice("ErrorRowDisposition", DISPOSITIONS, "What becomes of a row with an error.").key("on_error"),
        choice("TruncationRowDisposition", DISPOSITIONS, "What becomes of a row with a value that is too long.")
            .key("on_truncation"),
    ])
}

fn path(id: &'static str, doc: &'static str) -> Element {
    biml(id, doc)
        .shorthand("OutputPathName")
        .with([text("OutputPathName", "Such as `Find.NoMatch`; a component's name alone is its main output.").key("from")])
        .with(ignored(&["SsisName", "PathAnnotation"]))
}

fn path_override(id: &'static str, tag: &'static str) -> Element {
    handling(id, "Settings for one path of a component.")
        .tag(tag)
        .with([many("Columns", &["ColumnOverride"], "Settings for its columns.")])
        .with(ignored(&["InputPathName", "OutputPathName", "Description", "ErrorOrTruncationOperation", "PathAnnotation"]))
}

fn output(id: &'static str, doc: &'static str) -> Element {
    biml(id, doc)
        .tag("OutputPath")
        .named()
        .with([only("IsErrorOutput", &["false"], "Bad rows go to `Error`.")])
        .with(ignored(&["SsisName"]))
}

fn comparison() -> Setting {
    list("ComparisonFlags", "ComparisonFlag", "`IgnoreCase`, to compare text without regard to case.")
}

pub fn elements() -> Vec<Element> {
    let columns = || many("Columns", &["ColumnErrorHandling"], "Columns that are treated otherwise.");
    let attributes = &["Key", "ChangingAttribute", "HistoricalAttribute", "FixedAttribute", "Other"];
    vec![
        path("InputPath", "An output to read."),
        path("MappedInputPath", "An output to read, beside others.").tag("InputPath").with([many(
            "Columns",
            &["ColumnMapping"],
            "Columns to rename or leave out.",
        )]),
        biml("ExternalTable", "A table, named as in SQL.").shorthand("Table").with([text("Table", "Its name.").required()]),
        biml("DeclaredTable", "A table that the metadata declares.").shorthand("TableName").with([text(
            "TableName",
            "Its scoped name, such as `DW.stg.Order`.",
        )
        .required()]),
        handling("ErrorHandling", "What becomes of a bad row.").with([
            many("Inputs", &["InputErrorHandling"], "Settings for the columns that it reads."),
            many("Outputs", &["OutputErrorHandling"], "Settings for the columns that it makes."),
        ]),
        handling("InputErrorHandling", "Error handling for an input.")
            .tag("Input")
            .with([columns()])
            .with(ignored(&["InputName"])),
        handling("OutputErrorHandling", "Error handling for an output.")
            .tag("Output")
            .with([columns()])
            .with(ignored(&["OutputName"])),
        handling("ColumnErrorHandling", "Error handling for a column.")
            .tag("Column")
            .pair("ColumnName", "ErrorRowDisposition")
            .with([text("ColumnName", "The column.").required()]),
        path_override("OutputOverride", "OutputPath"),
        path_override("InputOverride", "InputPath"),
        handling("ColumnOverride", "Settings for one column of a path.")
            .tag("Column")
            .with([
                text("ColumnName", "The column.").required(),
                integer("SortKeyPosition", "Its place among the keys that a source's rows are sorted by."),
            ])
            .with(ignored(&["Description", "ErrorOrTruncationOperation", "UsageType"])),
        column("ColumnMapping", "TargetColumn", "A column to rename, match or leave out."),
        column("LookupColumn", "TargetColumn", "A column that a lookup takes.")
            .with([text("ReplaceColumn", "The flow's column that it replaces.")]),
        column("ConvertedColumn", "TargetColumn", "A column to convert.").with(tables::data_type()).with(ignored(&["FastParse"])),
        column("SortColumn", "SortOrder", "A key to sort by, or a column to rename or leave out.").with([
            flag("Sort", "Whether it is a key.").yaml_default("true"),
            choice("SortOrder", &["Asc", "Desc"], "Its direction.").default("Asc"),
            comparison(),
        ]),
        column("AggregateColumn", "Operation", "A column to group by or to total.")
            .with([choice("Operation", OPERATIONS, "What is done with it.").default("GroupBy")])
            .with(size_hints()),
        column("UnpivotColumn", "TargetColumn", "A column that becomes a row.")
            .with([text("PivotKeyValue", "What the key column says of it; by default, its name.")]),
        column("PivotInput", "PivotUsage", "A column that a pivot reads.").with([choice(
            "PivotUsage",
            &["PassThrough", "Key", "Pivot", "Output"],
            "`Key` tells the rows apart, `Pivot` chooses a column, and `Output` gives its value.",
        )
        .default("PassThrough")]),
        column("PivotOutput", "TargetColumn", "A column that a pivot makes.")
            .with([text("PivotKeyValue", "The value of the `Pivot` column that chooses it.")]),
        column("ScdColumn", "MappingType", "A column to compare with the dimension's.").with([choice(
            "MappingType",
            attributes,
            "What a difference means.",
        )
        .default("Other")]),
        column("CommandParameter", "TargetColumn", "The column for a `?`: `Param_0`, `Param_1` and so on, or else in order.")
            .tag("Parameter")
            .with([only("Direction", &["Input"], "Which way the value goes.")])
            .with(tables::data_type()),
        biml("DerivedColumn", "A computed column.")
            .tag("Column")
            .named()
            .shorthand("Expression")
            .with([
                text("Expression", "An SSIS expression.").content().required(),
                flag("ReplaceExisting", "Whether it replaces the column of that name, which keeps its type."),
            ])
            .with(tables::data_type()),
        biml("AuditColumn", "A column with a fact about the run.").tag("Audit").named().shorthand("AuditType").with([choice(
            "AuditType",
            AUDITS,
            "The fact.",
        )
        .default("ExecutionInstanceGuid")]),
        biml("JoinKey", "Two columns that must be equal.").pair("LeftColumn", "RightColumn").with([
            text("LeftColumn", "The left input's.").key("left").required(),
            text("RightColumn", "The right input's.").key("right").required(),
        ]),
        output("SplitOutput", "An output and its condition.").shorthand("Expression").with([text(
            "Expression",
            "The condition.",
        )
        .child()
        .required()]),
        output("MulticastOutput", "An output that gets every row."),
        output("AggregateOutput", "An output and its columns.")
            .with([many("Columns", &["AggregateColumn"], "Its columns; no others come out.").required()])
            .with(size_hints()),
    ]
}
