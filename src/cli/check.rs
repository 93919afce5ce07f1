//! `bimlc check`.

use super::flags::Compilation;
use super::terminal::{self, counted};
use super::{Outcome, open};
use crate::emit;
use crate::plan::Plan;

pub type Arguments = Compilation;

pub fn execute(arguments: &Arguments) -> Outcome {
    let opened = open::compilation(arguments)?;
    // A mistake in one of the project's templates shows only when it is rendered.
    std::mem::forget(emit::build(&opened.plan)?);
    Ok(match arguments.settings.json {
        true => terminal::print_json(&opened.report.to_json()),
        false => terminal::print(&format!("No errors in {}.\n", contents(&opened.plan))),
    }?)
}

/// Such as `3 tables and 1 view`.
pub fn contents(plan: &Plan) -> String {
    let counts = [(plan.loads.len() + plan.tables.len(), "table"), (plan.views.len(), "view"), (plan.packages.len(), "package")];
    let parts: Vec<String> = counts.into_iter().filter(|count| count.0 > 0).map(|(count, noun)| counted(count, noun)).collect();
    match parts.split_last() {
        None => counted(0, "table"),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
    }
}
