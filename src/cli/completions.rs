//! `bimlc completions`.

use clap::CommandFactory;

use super::{Command, Outcome, terminal};

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell that will read the script
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

pub fn execute(arguments: &Arguments) -> Outcome {
    // The generator panics if it cannot write, as on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Command::command(), "bimlc", &mut script);
    Ok(terminal::print(&String::from_utf8_lossy(&script))?)
}
