//! `bimlc init`.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use super::flags::PROJECT_FOLDER;
use super::{Outcome, terminal};
use crate::diagnostic::{Context, Error};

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
    for (name, content) in EXAMPLE {
        let path = folder.join(name);
        let created = fs::create_dir_all(path.parent().unwrap_or(&folder)).and_then(|()| File::create_new(&path));
        created.and_then(|mut file| file.write_all(content.as_bytes())).at(path.display())?;
    }
    let place = arguments.dir.as_ref().map_or(String::new(), |dir| format!(" in {}", dir.display()));
    Ok(terminal::print(&format!("Wrote a project to {}. Load it with `bimlc run`{place}.\n", folder.display()))?)
}
