//! The files of converted metadata, and the writing of them beside whatever a folder holds.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use super::{Files, file_name};
use crate::compile::Converted;
use crate::compile::syntax::Spelling;
use crate::diagnostic::{Context, Error, Result};

pub fn files(converted: &Converted) -> Files {
    let mut files = Files::default();
    converted.companions.iter().for_each(|(path, content)| files.add(path, content.as_slice()));
    for (stem, root) in &converted.documents {
        match converted.spelling {
            Spelling::Yaml => files.add(compiled_path(stem) + ".yaml", root.to_yaml()),
            Spelling::Xml => files.add(compiled_path(stem) + ".biml", root.to_xml()),
        }
    }
    files
}

/// A path inside the folder that a project does not pass over, as it does `_x`, `.x`, `templates/` and `output/`.
fn compiled_path(stem: &str) -> String {
    let part = |part: &str| if part.is_empty() || part.starts_with(['_', '.']) { format!("~{part}") } else { part.into() };
    let path = stem.split('/').map(|name| file_name(&part(name))).collect::<Vec<_>>().join("/");
    if path.starts_with("templates/") || path.starts_with("output/") { format!("~{path}") } else { path }
}

/// Writes all of the files or none. One that is there already must hold the same bytes, since the folder is the user's to edit.
pub fn write_new(folder: &Path, files: &Files) -> Result<()> {
    let refuse = |path: &Path, why: &str| Err(Error::usage(format!("`{}` {why}; name another folder", path.display())));
    if folder.exists() && !folder.is_dir() {
        return refuse(folder, "is not a folder");
    }
    let mut missing = Vec::new();
    for (name, content) in files.iter() {
        let path = folder.join(name);
        if let Some(link) = path.ancestors().take(name.split('/').count()).find(|path| path.is_symlink()) {
            return refuse(link, "is a link, and `convert` writes only inside its folder");
        } else if !path.exists() {
            missing.push((path, content));
        } else if !path.is_file() || fs::read(&path).at(path.display())? != content {
            return refuse(&path, "exists, and `convert` replaces no file");
        }
    }
    fs::create_dir_all(folder).at(folder.display())?;
    let mut created = Vec::new();
    let written = missing.iter().try_for_each(|(path, content)| {
        let file = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| File::create_new(path));
        file.inspect(|_| created.push(path)).and_then(|mut file| file.write_all(content)).at(path.display())
    });
    written.inspect_err(|_| created.iter().for_each(|path| drop(fs::remove_file(path))))
}
