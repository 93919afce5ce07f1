//! The components of a data flow. Columns go by name, and are bound when the flow starts.

use serde::{Deserialize, Serialize};

use super::{SqlParameter, Text};
use crate::types::{DataType, Field, position_of};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Component {
    pub name: String,
    /// A join's left input comes first.
    #[serde(default)]
    pub inputs: Vec<Path>,
    #[serde(default)]
    pub on_fault: Dispositions,
    /// For the columns that differ from `on_fault`.
    #[serde(default)]
    pub on_column_fault: Vec<(String, Dispositions)>,
    pub step: Step,
}

impl Component {
    /// Those of one of its columns, or of a split's output.
    pub fn dispositions(&self, name: &str) -> Dispositions {
        let own = &self.on_column_fault;
        position_of(own.iter().map(|(name, _)| name.as_str()), name).map_or(self.on_fault, |at| own[at].1)
    }
}

/// An output is `Output` or `Error`; a lookup's `Match` or `NoMatch`; a split's `Default`; one that the user named; or a slowly changing
/// dimension's `Unchanged`, `New`, `FixedAttribute`, `ChangingAttribute`, `HistoricalAttribute` or `InferredMember`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Path {
    pub component: String,
    pub output: String,
    /// How a union or a merge names this input's columns.
    #[serde(default)]
    pub columns: Vec<Mapping>,
}

/// Columns that no mapping names keep their names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mapping {
    pub from: String,
    /// `None` leaves the column out.
    pub to: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Disposition {
    #[default]
    Fail,
    Redirect,
    Ignore,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dispositions {
    pub error: Disposition,
    pub truncation: Disposition,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// A name as in SQL, such as `[dbo].[Order]` or `#Incoming`; or a sheet or range, such as `Budget$A1:C9`.
    Table(Text),
    Query(Text),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    DatabaseSource {
        connection: String,
        from: Relation,
        parameters: Vec<SqlParameter>,
        columns: Vec<Mapping>,
    },
    FlatFileSource {
        connection: String,
        retain_nulls: bool,
        file_name_column: Option<String>,
        columns: Vec<Mapping>,
    },
    WorkbookSource {
        connection: String,
        from: Relation,
        columns: Vec<Mapping>,
    },
    DatabaseDestination {
        connection: String,
        table: Text,
        keep_identity: bool,
        keep_nulls: bool,
        table_lock: bool,
        columns: Vec<Mapping>,
    },
    FlatFileDestination {
        connection: String,
        overwrite: bool,
        header: Option<String>,
        columns: Vec<Mapping>,
    },
    Derive(Vec<Derived>),
    /// Each adds a field, converted from the named column.
    Convert(Vec<(String, Field)>),
    /// Pairs of a column and its copy.
    Copy(Vec<(String, String)>),
    Pivot(Pivot),
    /// Into this `Object` variable.
    Recordset {
        variable: String,
        columns: Vec<Mapping>,
    },
    Cache {
        connection: String,
        columns: Vec<Mapping>,
    },
    Lookup(Lookup),
    /// Pairs of an output and its condition.
    Split(Vec<(String, String)>),
    Multicast,
    Union,
    /// Interleaves two inputs by the keys that they are sorted by.
    Merge(Vec<SortKey>),
    Join(Join),
    Sort {
        keys: Vec<SortKey>,
        distinct: bool,
        columns: Vec<Mapping>,
        /// Whether only the columns that are mapped come out.
        #[serde(default)]
        only_listed: bool,
    },
    /// Pairs of an output and its columns.
    Aggregate(Vec<(String, Vec<Aggregation>)>),
    Unpivot {
        key_column: String,
        cells: Vec<UnpivotedCell>,
        /// The other columns that come out, unless all do.
        #[serde(default)]
        kept: Option<Vec<String>>,
    },
    /// Into this variable.
    RowCount(String),
    /// Pairs of a new column and the system variable that fills it.
    Audit(Vec<(String, String)>),
    /// The columns are for `Param_0`, `Param_1` and so on.
    Command {
        connection: String,
        sql: String,
        columns: Vec<String>,
    },
    Dimension(Dimension),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Derived {
    pub name: String,
    /// `None` if it replaces the column of that name, which keeps its type.
    #[serde(rename = "type")]
    pub data_type: Option<DataType>,
    pub expression: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lookup {
    pub connection: String,
    /// `None` if the connection is a cache.
    pub from: Option<Relation>,
    /// Without the full cache the database compares, for each key that has not been seen.
    pub full_cache: bool,
    /// The user's own query for that, with a `?` for each key.
    pub keyed_query: Option<String>,
    /// Pairs of the flow's column and the reference's.
    pub keys: Vec<(String, String)>,
    /// Pairs of the reference's column and its name in the flow.
    pub outputs: Vec<(String, String)>,
    pub on_miss: Miss,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Miss {
    Fail,
    Ignore,
    NoMatchOutput,
    ErrorOutput,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SortKey {
    pub column: String,
    pub descending: bool,
    pub ignore_case: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Join {
    pub keeps_left: bool,
    pub keeps_right: bool,
    /// Pairs of a left and a right column.
    pub keys: Vec<(String, String)>,
    /// How the left input is sorted. A key that is named here has that direction, and ignores case if that does.
    #[serde(default)]
    pub order: Vec<SortKey>,
    pub nulls_match: bool,
    pub left_columns: Vec<Mapping>,
    /// One with the name of a left column is left out, unless it is renamed.
    pub right_columns: Vec<Mapping>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Aggregation {
    pub from: String,
    pub to: String,
    pub operation: Operation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    GroupBy,
    Count,
    CountAll,
    CountDistinct,
    Sum,
    Average,
    Minimum,
    Maximum,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnpivotedCell {
    pub from: String,
    pub to: String,
    pub key: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pivot {
    /// The columns that tell one row of the result from the next.
    pub keys: Vec<String>,
    /// Pairs of a column that takes its value from the first row of each key, and its new name.
    pub kept: Vec<(String, String)>,
    /// The column whose value is a cell's key.
    pub by: String,
    pub cells: Vec<UnpivotedCell>,
    pub allows_unmatched: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dimension {
    pub connection: String,
    pub query: String,
    pub current_rows: Option<String>,
    /// The flow's column, the dimension's, and what a difference between them means.
    pub columns: Vec<(String, String, Attribute)>,
    pub fail_on_fixed_change: bool,
    /// The dimension's column that marks an inferred member, if they are told apart.
    pub inferred_column: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Attribute {
    Key,
    Changing,
    Historical,
    Fixed,
}

/// A Biml flat-file format, with its delimiters as plain text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FlatFormat {
    /// A label that `encoding_rs` knows.
    pub encoding: String,
    pub has_header: bool,
    pub header_rows_to_skip: u32,
    pub header_row_delimiter: String,
    pub data_rows_to_skip: u32,
    pub qualifier: Option<String>,
    pub date_order: crate::types::DateOrder,
    pub decimal: char,
    pub columns: Vec<FlatColumn>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FlatColumn {
    #[serde(flatten)]
    pub field: Field,
    /// In characters. `None` if `delimiter` ends it; the last column's delimiter ends the row.
    pub width: Option<u32>,
    pub delimiter: String,
    pub qualified: bool,
}
