//! Holds the code to the layers that ARCHITECTURE.md lists.

use std::collections::BTreeMap;
use std::path::Path;

use crate::support::tree;

/// Each source file of the library's modules, with the module's name.
fn sources() -> Vec<(String, String, String)> {
    let files = tree(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).into_iter().filter(|(path, _)| path.ends_with(".rs"));
    files.filter_map(|(path, text)| Some((path.split_once('/')?.0.into(), path, text))).collect()
}

/// Each module's layer, from the rows such as "| 2 | `run/` | ... |".
fn layers() -> BTreeMap<&'static str, u32> {
    let layer = |row: &'static str| {
        let mut cells = row.split('|').skip(1).map(str::trim);
        let number = cells.next()?.parse().ok()?;
        Some((cells.next()?.strip_prefix('`')?.strip_suffix("/`")?, number))
    };
    include_str!("../../ARCHITECTURE.md").lines().filter_map(layer).collect()
}

fn used_modules(text: &str) -> impl Iterator<Item = &str> {
    text.split("crate::").skip(1).map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap())
}

#[test]
fn a_module_uses_only_lower_layers() {
    let layers = layers();
    let layer = |module: &str| *layers.get(module).unwrap_or_else(|| panic!("ARCHITECTURE.md lists no module `{module}`"));
    for (module, path, text) in sources() {
        let own = layer(&module);
        for used in used_modules(&text).filter(|used| *used != module) {
            assert!(layer(used) < own, "src/{path} uses `{used}`, which is not below `{module}`");
        }
    }
}

#[test]
fn the_run_side_never_uses_the_compiler() {
    for (_, path, text) in sources().iter().filter(|(module, ..)| ["run", "flow", "deploy"].contains(&module.as_str())) {
        for used in used_modules(text) {
            assert!(!["compile", "lock", "emit"].contains(&used), "src/{path} uses `{used}`");
        }
    }
}

#[test]
fn only_the_command_line_prints_or_exits() {
    for (_, path, text) in sources().iter().filter(|(module, ..)| module != "cli") {
        for call in ["print!(", "println!(", "dbg!(", "stdout()", "stderr()", "process::exit"] {
            assert!(!text.contains(call), "src/{path} calls `{call}`");
        }
    }
}
