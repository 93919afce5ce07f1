//! Runs as the page shows them, and the latest result of each task.

use std::collections::HashMap;

use serde::Serialize;

/// Counts and times are already in words.
#[derive(Serialize)]
pub struct Run {
    pub id: String,
    pub status: &'static str,
    pub started_at: String,
    pub time: String,
    pub written: String,
    pub rejected: String,
    pub tasks: Vec<RunTask>,
}

#[derive(Serialize)]
pub struct RunTask {
    pub name: String,
    pub status: &'static str,
    /// Rows read, written, deleted and rejected.
    pub rows: [String; 4],
    pub time: String,
    /// Where its bar starts and how long that is, in hundredths of the run.
    pub bar: [f64; 2],
    pub error: Option<String>,
    /// The rows on each path of a data flow, by `component.output`.
    #[serde(skip)]
    pub paths: HashMap<String, String>,
}

#[derive(Clone, Copy, Serialize)]
pub(super) struct Latest<'r> {
    pub run: &'r str,
    pub started_at: &'r str,
    pub task: &'r RunTask,
}

pub(super) struct Results<'r>(HashMap<&'r str, Latest<'r>>);

impl<'r> Results<'r> {
    pub fn of(newest_first: &'r [Run]) -> Self {
        let entries = |run: &'r Run| {
            run.tasks.iter().map(move |task| (task.name.as_str(), Latest { run: &run.id, started_at: &run.started_at, task }))
        };
        Self(newest_first.iter().rev().flat_map(entries).collect())
    }

    pub fn latest(&self, task: &str) -> Option<Latest<'r>> {
        self.0.get(task).copied()
    }
}
