//! `bimlc export`.

use super::{Outcome, airflow, ssis};

#[derive(clap::Subcommand)]
pub enum Format {
    /// Write an SSIS project: packages, connections, parameters and an .ispac
    Ssis(ssis::Arguments),
    /// Write an Airflow DAG with a task for each table and package, and its plan
    Airflow(airflow::Arguments),
}

pub fn execute(format: &Format) -> Outcome {
    match format {
        Format::Ssis(arguments) => ssis::execute(arguments),
        Format::Airflow(arguments) => airflow::execute(arguments),
    }
}
