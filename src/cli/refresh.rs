//! `bimlc refresh`.

use std::path::PathBuf;

use serde_json::json;

use super::flags::{Connecting, PROJECT_FOLDER, Settings};
use super::open::{self, Origin};
use super::terminal::{self, counted, one_line};
use super::{Outcome, succeed_if};
use crate::lock::{FILE_NAME, Policy};

#[derive(clap::Args)]
pub struct Arguments {
    /// The project: a folder or one file
    #[arg(default_value = PROJECT_FOLDER)]
    path: PathBuf,
    /// Write nothing, and exit with 1 if a source has changed
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    connecting: Connecting,
}

pub fn execute(Arguments { path, check, settings, connecting }: &Arguments) -> Outcome {
    let mut opened = open::project(path, &settings.options()?, Policy::Refresh, connecting, settings.json)?;
    let Origin::Project { lock, .. } = &mut opened.origin else { return Ok(()) };
    if path.is_file() {
        lock.keep_unasked();
    }
    let changes = lock.changes();
    if !check {
        lock.save()?;
    }
    if settings.json {
        terminal::print_json(&json!({ "changes": changes }))?;
    } else if changes.is_empty() {
        terminal::print(&format!("{FILE_NAME} is up to date.\n"))?;
    } else {
        let (lines, count): (String, _) =
            (changes.iter().map(|change| one_line(change) + "\n").collect(), counted(changes.len(), "change"));
        terminal::print(&match check {
            true => format!("{lines}\n{FILE_NAME} lacks {count}; run `bimlc refresh`.\n"),
            false => format!("{lines}\nRecorded {count} in {FILE_NAME}.\n"),
        })?;
    }
    succeed_if(!check || changes.is_empty())
}
