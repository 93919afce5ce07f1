//! `bimlc export`.

use super::{Outcome, ssis};

#[derive(clap::Subcommand)]
pub enum Format {
    /// Write an SSIS project: packages, connections, parameters and an .ispac
    Ssis(ssis::Arguments),
}

pub fn execute(format: &Format) -> Outcome {
    match format {
        Format::Ssis(arguments) => ssis::execute(arguments),
    }
}
