//! An Airflow DAG with a task for each staged table and package, and the plan that they run.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::json;
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};
use xxhash_rust::xxh3::xxh3_64;

use super::Files;
use super::build::plan_alone;
use crate::diagnostic::{Error, Result};
use crate::plan::{Accesses, Load, Mode, Package, Plan};

const DAG_FILE: &str = "bimlc_dag.py";
/// The operator, which is the same in every DAG.
const PREAMBLE: &str = include_str!("airflow.py");
/// In bytes. Airflow names a folder of logs after each id.
const LONGEST_ID: usize = 200;

pub struct Dag<'a> {
    pub id: &'a str,
    pub schedule: Option<&'a str>,
    pub retries: u32,
    pub retry_seconds: u32,
    pub loads: &'a [&'a Load],
    pub packages: &'a [&'a Package],
    /// The `--select` that chose them.
    pub select: &'a [String],
    /// The flags that choose the connections, for every task.
    pub connecting: &'a [String],
    pub accesses: &'a Accesses,
    /// For the packages' parameters and variables.
    pub values: &'a [(String, String)],
}

struct Task<'a> {
    name: &'a str,
    command: &'static str,
    flags: Vec<String>,
    retries: u32,
    /// The positions of the tasks that must succeed first.
    after: BTreeSet<usize>,
}

pub fn files(plan: &Plan, dag: &Dag) -> Result<Files> {
    if !is_id(dag.id) {
        return Err(Error::usage(format!("Airflow refuses `{}` as a DAG's id; use letters, digits, `_`, `-` and `.`", dag.id)));
    }
    let tasks = tasks(plan, dag);
    if tasks.is_empty() {
        return Err(Error::usage("the project has no table, view or package to make a task of"));
    }
    // JSON's strings, and its lists of them, are Python's too.
    let schedule = dag.schedule.map_or("None".into(), |schedule| json!(schedule).to_string());
    let limit = most_at_once(dag).map_or(String::new(), |limit| format!(", max_active_tasks={limit}"));
    let mut text = format!(
        "{PREAMBLE}\n\nwith make_dag({}, retry_seconds={}, schedule={schedule}{limit}) as dag:\n",
        json!(dag.id),
        dag.retry_seconds
    );
    let ids = ids(&tasks);
    for (task, id) in tasks.iter().zip(&ids) {
        let shown = if id == task.name { String::new() } else { format!(", task_display_name={}", json!(task.name)) };
        let (id, command, flags, retries) = (json!(id), task.command, json!(task.flags), task.retries);
        text += &format!("    Bimlc(task_id={id}{shown}, command=\"{command}\", flags={flags}, retries={retries})\n");
    }
    for (task, id) in tasks.iter().zip(&ids) {
        text.extend(task.after.iter().map(|&first| format!("    dag.set_dependency({}, {})\n", json!(ids[first]), json!(id))));
    }
    let mut files = plan_alone(plan);
    files.add(DAG_FILE, text);
    Ok(files)
}

/// The loads, then one deploy of what no load needed, then the packages.
fn tasks<'a>(plan: &Plan, dag: &Dag<'a>) -> Vec<Task<'a>> {
    let positions: HashMap<&String, usize> = dag.loads.iter().enumerate().map(|(at, load)| (&load.name, at)).collect();
    let load_task = |load: &&'a Load| {
        // A worker may be lost just after the commit, and nothing would tell a retry that these rows are there.
        let would_repeat_rows = load.mode == Mode::Append && load.database().is_some() && load.watermark.is_none();
        Task {
            name: &load.name,
            command: "run",
            flags: vec![format!("--select=table:{}", load.name)],
            retries: if would_repeat_rows { 0 } else { dag.retries },
            after: load.after.iter().filter_map(|name| positions.get(name).copied()).collect(),
        }
    };
    let mut tasks: Vec<Task> = dag.loads.iter().map(load_task).collect();

    let has_other_objects = !(plan.views.is_empty() && plan.tables.is_empty() && plan.schemas.is_empty());
    // Between loads and packages it also spares an edge for every pair of them.
    let deploy = (has_other_objects || !(dag.loads.is_empty() || dag.packages.is_empty())).then_some(tasks.len());
    tasks.extend(deploy.map(|position| Task {
        name: "deploy",
        command: "deploy",
        flags: dag.select.iter().map(|pattern| format!("--select={pattern}")).collect(),
        retries: dag.retries,
        after: (0..position).collect(),
    }));

    let values = || dag.values.iter().map(|(name, value)| format!("--set={name}={value}"));
    tasks.extend(dag.packages.iter().map(|package| Task {
        name: &package.root.name,
        command: "run",
        flags: [format!("--select=package:{}", package.root.name), "--no-deploy".into()].into_iter().chain(values()).collect(),
        // A package may have committed part of its work.
        retries: 0,
        after: deploy.into_iter().collect(),
    }));
    tasks.iter_mut().for_each(|task| task.flags.extend_from_slice(dag.connecting));
    tasks
}

/// Separate processes cannot count each other's connections, so the lowest limit holds for the whole DAG.
fn most_at_once(dag: &Dag) -> Option<u32> {
    let used =
        dag.loads.iter().flat_map(|load| load.database().map(|input| &input.connection).into_iter().chain([&load.connection]));
    used.filter_map(|name| dag.accesses[name].connection.max_connections).min()
}

/// Each task's name, or else a likeness of it with a digest, so that an id does not change when other tasks come and go.
fn ids(tasks: &[Task]) -> Vec<String> {
    let mut taken = HashSet::new();
    let keeps_name: Vec<bool> = tasks.iter().map(|task| is_id(task.name) && taken.insert(task.name.to_string())).collect();
    let id = |(task, keeps_name): (&Task, bool)| {
        if keeps_name {
            return task.name.to_string();
        }
        let likeness = task.name.replace(|c| !is_allowed(c), "_").replace("..", "__");
        let start = &likeness[..likeness.floor_char_boundary(LONGEST_ID - 9)];
        let digests = (0..).map(|attempt| (xxh3_64(task.name.as_bytes()) as u32).wrapping_add(attempt));
        digests.map(|digest| format!("{start}-{digest:08x}")).find(|id| taken.insert(id.clone())).unwrap_or_default()
    };
    tasks.iter().zip(keeps_name).map(id).collect()
}

fn is_id(name: &str) -> bool {
    !matches!(name, "" | ".") && name.len() <= LONGEST_ID && !name.contains("..") && name.chars().all(is_allowed)
}

/// Python's `[\w.-]`, which has no combining marks.
fn is_allowed(c: char) -> bool {
    "_.-".contains(c) || matches!(c.general_category_group(), GeneralCategoryGroup::Letter | GeneralCategoryGroup::Number)
}
