//! `bimlc verify`.

use serde_json::json;

use super::flags::Work;
use super::grid::{Align, Grid};
use super::progress::Progress;
use super::terminal::{self, number, one_line};
use super::{Outcome, open, succeed_if};
use crate::diagnostic::{Result, interrupt, secret};
use crate::run::{Comparison, Event, Options, Status};

pub type Arguments = Work;

/// A table's name, and what comparing it gave.
type Finding<'a> = (&'a str, Result<Comparison>);

pub fn execute(arguments: &Arguments) -> Outcome {
    let opened = open::work(arguments)?;
    opened.save_lock();
    let options = Options { select: arguments.select.clone(), ..Options::default() };
    let loads = opened.runner(&options, &|_| ()).selected()?.len();
    let progress = Progress::new(loads);
    let observer = |event: Event| progress.show(&event);
    let (runner, mut findings) = (opened.runner(&options, &observer), Vec::new());
    for load in runner.selected()? {
        interrupt::check()?;
        progress.show(&Event::Started { task: &load.name });
        let result = runner.verify(load).inspect_err(|error| terminal::error(&format!("{}: {error}", load.name)));
        progress.end(&load.name);
        findings.push((load.name.as_str(), result));
    }
    progress.clear();

    let all_equal = findings.iter().all(|(_, result)| result.as_ref().is_ok_and(|comparison| comparison.differences == 0));
    if arguments.settings.json {
        let status = if all_equal { Status::Succeeded } else { Status::Failed };
        terminal::print_json(&json!({ "status": status, "tables": findings.iter().map(to_json).collect::<Vec<_>>() }))?;
    } else {
        terminal::print(&summary(&findings))?;
    }
    succeed_if(all_equal)
}

fn verdict(result: &Result<Comparison>) -> &'static str {
    result.as_ref().map_or("failed", |comparison| if comparison.differences == 0 { "equal" } else { "differs" })
}

fn to_json((name, result): &Finding) -> serde_json::Value {
    let mut entry =
        result.as_ref().map_or_else(|error| json!({ "error": secret::mask(&error.message) }), |comparison| json!(comparison));
    (entry["name"], entry["status"]) = (json!(name), json!(verdict(result)));
    entry
}

fn summary(findings: &[Finding]) -> String {
    let figures = ["source rows", "table rows", "differences"].map(|name| (name, Align::Right));
    let mut grid = Grid::new([("table", Align::Left), ("status", Align::Left)].into_iter().chain(figures));
    let mut details = String::new();
    for (name, result) in findings {
        let counts = result.iter().flat_map(|found| [found.source_rows, found.table_rows, found.differences]).map(number);
        grid.push([name, verdict(result)].map(String::from).into_iter().chain(counts));
        if let Some(found) = result.as_ref().ok().filter(|found| !found.examples.is_empty()) {
            let shown = if found.differences > found.examples.len() as u64 { ", starting with" } else { "" };
            details += &format!("\n{} differs from its source{shown}:\n", one_line(name));
            details.extend(found.examples.iter().map(|example| format!("  {}\n", one_line(example))));
        }
    }
    grid.take() + &details
}
