//! `bimlc export ssis`.

use std::path::PathBuf;

use serde_json::json;

use super::flags::Compilation;
use super::open::{self, Origin};
use super::{Exit, Outcome, terminal};
use crate::diagnostic::{Report, interrupt};
use crate::emit::{self, ssis};
use crate::lock::LockCatalog;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to write the SSIS project into
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    compilation: Compilation,
}

pub fn execute(Arguments { output, compilation }: &Arguments) -> Outcome {
    let (opened, json) = (open::compilation(compilation)?, compilation.settings.json);
    let (Origin::Project { dir, .. } | Origin::Plan { dir }) = &opened.origin;
    // The export looks up more than the compiler did, and adds to what that recorded.
    opened.save_lock();
    let mut catalog = LockCatalog::open(dir, &opened.base_dir, &opened.pool, compilation.locking.policy())?;
    let (options, mut report) = (compilation.settings.options()?, Report::default());
    let exported = ssis::export(&opened.plan, &opened.accesses, &options, &mut catalog, &mut report);
    interrupt::check()?;
    let Some(exported) = exported else {
        return Err(open::refuse(&report, json, if catalog.was_cut_off() { Exit::Failed } else { Exit::Usage }));
    };
    open::show(&report);
    open::save(&catalog.finish());
    emit::write_folder(output, &exported.files)?;
    let diagnostics =
        [&opened.report, &report].map(|report| report.to_json()["diagnostics"].as_array().cloned().unwrap_or_default());
    Ok(match json {
        true => terminal::print_json(
            &json!({ "status": "succeeded", "packages": exported.packages, "diagnostics": diagnostics.concat() }),
        ),
        false => {
            terminal::print(&format!("Exported {} into {}.\n", terminal::counted(exported.packages, "package"), output.display()))
        }
    }?)
}
