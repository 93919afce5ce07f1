//! `bimlc man`.

use std::io;

use clap::CommandFactory;
use clap_mangen::Man;

use super::{Command, Outcome, terminal};
use crate::diagnostic::Context;

pub fn execute() -> Outcome {
    Ok(terminal::print(&page().at("the manual page")?)?)
}

/// One page with a part for each command, where clap's own would refer to pages that nobody installed.
fn page() -> io::Result<String> {
    let mut program = Command::command().disable_help_subcommand(true);
    program.build();
    let (whole, mut start) = (Man::new(program.clone()), Vec::new());
    whole.render_title(&mut start)?;
    whole.render_name_section(&mut start)?;
    whole.render_synopsis_section(&mut start)?;
    whole.render_options_section(&mut start)?;
    let mut page = String::from_utf8_lossy(&start).into_owned() + ".SH COMMANDS\n";
    for command in program.get_subcommands() {
        let (man, mut part) = (Man::new(command.clone()), Vec::new());
        man.render_synopsis_section(&mut part)?;
        man.render_description_section(&mut part)?;
        man.render_options_section(&mut part)?;
        page += &format!(".SS {}\n", command.get_name());
        page.extend(
            String::from_utf8_lossy(&part).lines().flat_map(|line| [if line.starts_with(".SH") { ".PP" } else { line }, "\n"]),
        );
    }
    let exit_status = program.get_after_help().map(ToString::to_string).unwrap_or_default();
    Ok(format!("{page}.SH NOTES\n{exit_status}\n"))
}
