//! `bimlc schema`.

use super::{Outcome, terminal};
use crate::emit::schema::{json_schema, xml_schema};

#[derive(clap::Args)]
pub struct Arguments {
    /// Which schema to print
    kind: Kind,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// JSON Schema, for YAML files
    Json,
    /// XML Schema, for Biml files
    Xsd,
}

pub fn execute(arguments: &Arguments) -> Outcome {
    let schema = match arguments.kind {
        Kind::Json => json_schema(),
        Kind::Xsd => xml_schema(),
    };
    Ok(terminal::print(&schema)?)
}
