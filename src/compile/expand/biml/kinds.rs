//! The names by which scripts know elements and choices.

use crate::compile::elements::{self, Element};
use crate::script::Class;
use crate::script::class::enumeration;
use crate::script::library::data::DB_TYPE;

/// Declares each type with the ids of the elements that are of it. `new` makes the first.
macro_rules! node_types {
    ($($name:literal: $($id:literal)*,)*) => {
        pub const NAMES: &[&str] = &[$($name),*];
        const IDS: &[&[&str]] = &[$(&[$($id),*]),*];
    };
}

node_types! {
    "AstNode": ,
    "AstNamedNode": ,
    "AstScopedNamedNode": ,
    "AstRootNode": "Biml",
    "AstAnnotationNode": "Annotation",
    "AstConnectionNode": "OleDbConnection" "AdoNetConnection" "OdbcConnection" "DatabaseConnection" "FlatFileConnection"
        "FileConnection" "ExcelConnection" "SmtpConnection",
    "AstConnectionBaseNode": "OleDbConnection" "AdoNetConnection" "OdbcConnection" "DatabaseConnection" "FlatFileConnection"
        "FileConnection" "ExcelConnection" "SmtpConnection",
    "AstDbConnectionNode": "OleDbConnection" "AdoNetConnection" "OdbcConnection" "DatabaseConnection",
    "AstOleDbConnectionNode": "OleDbConnection" "DatabaseConnection",
    "AstAdoNetConnectionNode": "AdoNetConnection",
    "AstOdbcConnectionNode": "OdbcConnection",
    "AstFlatFileConnectionNode": "FlatFileConnection",
    "AstFileConnectionNode": "FileConnection",
    "AstExcelOleDbConnectionNode": "ExcelConnection",
    "AstSmtpConnectionNode": "SmtpConnection",
    "AstDatabaseNode": "Database",
    "AstSchemaNode": "Schema",
    "AstTableNode": "Table",
    "AstTableBaseNode": "Table",
    "AstTableColumnBaseNode": "TableColumn" "TableReference",
    "AstTableColumnNode": "TableColumn",
    "AstTableColumnTableReferenceNode": "TableReference",
    "AstTableColumnTableReferenceBaseNode": "TableReference",
    "AstTableKeyBaseNode": "PrimaryKey" "UniqueKey" "Identity",
    "AstTablePrimaryKeyNode": "PrimaryKey",
    "AstTableUniqueKeyNode": "UniqueKey",
    "AstTableIdentityNode": "Identity",
    "AstTableKeyColumnNode": "KeyColumn",
    "AstTableIndexNode": "Index",
    "AstTableIndexColumnNode": "KeyColumn",
    "AstTableIndexLeafNode": "IncludedColumn",
    "AstTableCheckConstraintNode": "CheckConstraint",
    "AstFileFormatBaseNode": "FlatFileFormat",
    "AstFlatFileFormatNode": "FlatFileFormat",
    "AstFlatFileColumnNode": "FlatFileColumn",
    "AstPackageNode": "Package",
    "AstPackageProjectNode": "PackageProject",
    "AstVariableNode": "Variable",
    "AstParameterNode": "Parameter",
    "AstContainerTaskNode": "Container",
    "AstDataflowTaskNode": "Dataflow",
    "AstExecuteSqlTaskNode": "ExecuteSQL",
    "AstExecutePackageTaskNode": "ExecutePackage",
}

fn ids(type_name: &str) -> Option<&'static [&'static str]> {
    NAMES.iter().position(|known| known.eq_ignore_ascii_case(type_name)).map(|position| IDS[position])
}

pub fn is_of_type(element: &Element, type_name: &str) -> bool {
    ids(type_name).is_some_and(|ids| ids.is_empty() || ids.contains(&element.id))
}

pub fn element_of(type_name: &str) -> Option<&'static Element> {
    let id = ids(type_name)?.first()?;
    elements::all().iter().find(|element| element.id == *id)
}

/// `RootNode`'s collections that are part of another: the name, the whole, and the type of their items.
pub const SELECTIONS: &[(&str, &str, &str)] = &[
    ("DbConnections", "Connections", "AstDbConnectionNode"),
    ("OleDbConnections", "Connections", "AstOleDbConnectionNode"),
    ("AdoNetConnections", "Connections", "AstAdoNetConnectionNode"),
    ("OdbcConnections", "Connections", "AstOdbcConnectionNode"),
    ("FlatFileConnections", "Connections", "AstFlatFileConnectionNode"),
    ("FileConnections", "Connections", "AstFileConnectionNode"),
    ("FlatFileFormats", "FileFormats", "AstFlatFileFormatNode"),
    ("AllTables", "Tables", "AstTableNode"),
    ("PackageProjects", "Projects", "AstPackageProjectNode"),
];

pub static IMPORT_OPTIONS: Class = enumeration!(flags ImportOptions: None, ExcludeIdentity = 1, ExcludePrimaryKey = 2,
    ExcludeUniqueKey = 4, ExcludeColumnDefault = 8, ExcludeIndex = 16, ExcludeCheckConstraint = 32, ExcludeForeignKey = 64,
    ExcludeViews = 128);
pub static ANNOTATION_TYPE: Class = enumeration!(AnnotationType: CodeComment, Documentation, Tag, Description);
pub static SCD_TYPE: Class = enumeration!(ScdType: Update, Historical, Error, Key, Other, Audit, SurrogateKey);
pub static SORT_ORDER: Class = enumeration!(SortOrder: Asc, Desc);
pub static FLAT_FILE_TYPE: Class = enumeration!(FlatFileType: Delimited, FixedWidth, RaggedRight);
pub static CONSTRAINT_MODE: Class = enumeration!(ContainerConstraintMode: Parallel, Linear, LinearOnCompletion, LinearOnSuccess,
    LinearOnFailure);
pub static FOREIGN_KEY_MODE: Class = enumeration!(ForeignKeyConstraintMode: CreateAndCheck, CreateAndNoCheck, DoNotCreate);
pub static LANGUAGE: Class = enumeration!(Language: Lcid1031 = 1031, Lcid1033 = 1033, Lcid1036 = 1036, Lcid1040 = 1040,
    Lcid1043 = 1043, Lcid2057 = 2057, Lcid3082 = 3082);

/// The enum in which scripts see a setting. Any other choice is text.
pub fn enumeration_of(setting: &str) -> Option<&'static Class> {
    Some(match setting {
        "DataType" => &DB_TYPE,
        "AnnotationType" => &ANNOTATION_TYPE,
        "ScdType" => &SCD_TYPE,
        "SortOrder" => &SORT_ORDER,
        "FlatFileType" | "ColumnType" => &FLAT_FILE_TYPE,
        "ConstraintMode" => &CONSTRAINT_MODE,
        "ForeignKeyConstraintMode" => &FOREIGN_KEY_MODE,
        "Locale" => &LANGUAGE,
        _ => return None,
    })
}
