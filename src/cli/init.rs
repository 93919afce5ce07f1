//! `bimlc init`.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use super::flags::PROJECT_FOLDER;
use super::{Outcome, terminal};
use crate::diagnostic::{Context, Error};
use crate::emit::schema::{NAMESPACE, json_schema, xml_schema};

// A folder whose name starts with `_` holds no metadata.
const JSON_SCHEMA: &str = "_schema/bimlc.json";
const XML_SCHEMA: &str = "_schema/bimlc.xsd";

macro_rules! embedded {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../metadata/", $name)))),*] };
}

/// The repository's own example.
const EXAMPLE: &[(&str, &str)] = embedded![
    "connections.yaml",
    "shop.yaml",
    "targets.biml",
    "data/products.csv",
    "data/stores.csv",
    "data/sales_2025-03-01.csv",
    "data/sales_2025-03-02.csv"
];

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to put the metadata folder [default: here]
    dir: Option<PathBuf>,
}

pub fn execute(arguments: &Arguments) -> Outcome {
    let folder = arguments.dir.clone().unwrap_or_default().join(PROJECT_FOLDER);
    // Even files of other names would become part of the project that is there.
    if fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(
            Error::usage(format!("`{}` is not empty; name another folder, as in `bimlc init trial`", folder.display())).into()
        );
    }
    let example = EXAMPLE.iter().map(|(name, content)| (*name, with_schema(name, content)));
    for (name, content) in example.chain([(JSON_SCHEMA, json_schema()), (XML_SCHEMA, xml_schema())]) {
        let path = folder.join(name);
        let created = fs::create_dir_all(path.parent().unwrap_or(&folder)).and_then(|()| File::create_new(&path));
        created.and_then(|mut file| file.write_all(content.as_bytes())).at(path.display())?;
    }
    let place = arguments.dir.as_ref().map_or(String::new(), |dir| format!(" in {}", dir.display()));
    Ok(terminal::print(&format!("Wrote a project to {}. Load it with `bimlc run`{place}.\n", folder.display()))?)
}

/// A file of the example, with the line that leads an editor to its schema.
fn with_schema(name: &str, content: &str) -> String {
    match name.rsplit('.').next() {
        Some("yaml") => format!("# yaml-language-server: $schema={JSON_SCHEMA}\n{content}"),
        Some("biml") => {
            let prefix = r#"xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance""#;
            content.replacen('>', &format!("\n      {prefix}\n      xsi:schemaLocation=\"{NAMESPACE} {XML_SCHEMA}\">"), 1)
        }
        _ => content.into(),
    }
}
