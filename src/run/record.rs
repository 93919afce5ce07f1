//! What happened in a run: the `--json` result and the run log.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Succeeded,
    Failed,
    /// Not started, because what it needs failed or the run was interrupted.
    #[default]
    Skipped,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskRecord {
    pub name: String,
    pub status: Status,
    /// Rejected rows included.
    pub rows_read: u64,
    /// Inserted or changed.
    pub rows_written: u64,
    pub rows_rejected: u64,
    pub rows_deleted: u64,
    pub seconds: f64,
    /// Seconds from the start of the run to the start of this task.
    pub started: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Why the first few rows were rejected.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rejections: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunRecord {
    pub status: Status,
    /// UTC, as ISO text.
    pub started_at: String,
    pub seconds: f64,
    pub tasks: Vec<TaskRecord>,
}

/// What a run tells as it goes, from any thread.
pub enum Event<'a> {
    /// The statements that created or changed an object.
    Deployed {
        connection: &'a str,
        object: &'a str,
        statements: &'a [String],
    },
    Started {
        task: &'a str,
    },
    /// Once for each batch, with the total so far.
    Progress {
        task: &'a str,
        rows_read: u64,
    },
    Warning {
        task: &'a str,
        message: &'a str,
    },
    Finished(&'a TaskRecord),
}

pub type Observer<'a> = dyn Fn(Event) + Sync + 'a;
