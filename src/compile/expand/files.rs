//! The one way for templates to reach files: from the file that names them, and only within the project.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::compile::Project;
use crate::diagnostic::{Context, Error, FileId, Result, Sources};

/// A file's name is its path from the project's folder, with `/` between folders and in the disk's own case.
pub struct Files<'a> {
    pub project: &'a Project,
    /// The project's folder, with links followed.
    root: PathBuf,
    /// Names, by the folder that they were named from and what was written there.
    found: RefCell<HashMap<(String, String), String>>,
    loaded: RefCell<HashMap<String, FileId>>,
    names: RefCell<HashMap<FileId, String>>,
    /// The files that each file includes or calls.
    uses: RefCell<HashMap<String, HashSet<String>>>,
}

impl<'a> Files<'a> {
    pub fn new(project: &'a Project) -> Self {
        let root = project.dir.canonicalize().unwrap_or_else(|_| project.dir.clone());
        let (found, loaded, names, uses) = Default::default();
        Self { project, root, found, loaded, names, uses }
    }

    /// The name of the file or folder that the file `from` calls `written`. It need not exist.
    pub fn find(&self, from: &str, written: &str) -> Result<String> {
        let key = (from.rsplit_once('/').map_or("", |(folder, _)| folder).to_string(), written.to_string());
        if let Some(name) = self.found.borrow().get(&key) {
            return Ok(name.clone());
        }
        let outside = || Error::usage(format!("`{written}` is outside the project, and a template reads only files within it"));
        let slashed = written.replace('\\', "/");
        let wanted = self.root.join(&key.0).join(&slashed);
        let has_drive = matches!(slashed.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
        if has_drive && !Path::new(&slashed).is_absolute() {
            return Err(outside());
        }
        let real = real_path(&wanted).ok_or_else(|| Error::usage(format!("`{written}` is a link that leads nowhere")))?;
        let parts = real.strip_prefix(&self.root).map_err(|_| outside())?.iter().map(|part| part.to_string_lossy());
        let name = parts.collect::<Vec<_>>().join("/");
        self.found.borrow_mut().insert(key, name.clone());
        Ok(name)
    }

    /// Where a name that `find` gave is on the disk.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// The text of a file that `find` gave.
    pub fn read(&self, name: &str) -> Result<String> {
        // Opening a pipe would wait for ever.
        match self.path(name).metadata().at(self.project.shown(name))?.is_file() {
            true => self.project.read(name),
            false => Err(Error::usage(format!("`{}` is not a file", self.project.shown(name)))),
        }
    }

    /// Adds a file to `sources`, once.
    pub fn load(&self, name: &str, sources: &mut Sources) -> Result<FileId> {
        if let Some(&file) = self.loaded.borrow().get(name) {
            return Ok(file);
        }
        let file = sources.add(self.project.shown(name), self.read(name)?);
        self.loaded.borrow_mut().insert(name.into(), file);
        self.names.borrow_mut().insert(file, name.into());
        Ok(file)
    }

    /// The name of a file that was loaded.
    pub fn name(&self, file: FileId) -> Option<String> {
        self.names.borrow().get(&file).cloned()
    }

    /// Notes that `user` includes or calls `fragment`.
    pub fn note_use(&self, user: &str, fragment: &str) {
        self.uses.borrow_mut().entry(user.into()).or_default().insert(fragment.into());
    }

    /// A file, and all that it includes or calls, directly or not.
    pub fn reached_from(&self, name: &str) -> HashSet<String> {
        let (uses, mut reached, mut users) = (self.uses.borrow(), HashSet::new(), vec![name.to_string()]);
        while let Some(user) = users.pop() {
            if reached.insert(user.clone()) {
                users.extend(uses.get(&user).into_iter().flatten().cloned());
            }
        }
        reached
    }

    /// The files that are not compiled by themselves. Those that only include each other are, so that the cycle is reported.
    pub fn fragments(&self) -> HashSet<String> {
        let uses = self.uses.borrow();
        let used: HashSet<&String> = uses.values().flatten().collect();
        let (mut fragments, mut users) = (HashSet::new(), uses.keys().filter(|user| !used.contains(user)).collect::<Vec<_>>());
        while let Some(user) = users.pop() {
            users.extend(uses.get(user).into_iter().flatten().filter(|&fragment| fragments.insert(fragment.clone())));
        }
        fragments
    }
}

/// Follows each link, and takes each part in another case if it is not there as written. `None` for a broken link.
fn real_path(path: &Path) -> Option<PathBuf> {
    let mut real = PathBuf::new();
    for part in path.components() {
        if part == std::path::Component::ParentDir {
            real.pop();
            continue;
        }
        let mut next = real.join(part);
        if next.symlink_metadata().is_err() {
            let wanted = part.as_os_str().to_string_lossy().to_lowercase();
            let entries = real.read_dir().into_iter().flatten().flatten();
            let alike = entries.filter(|entry| entry.file_name().to_string_lossy().to_lowercase() == wanted);
            next = alike.map(|entry| entry.path()).min().unwrap_or(next);
        }
        real = match next.canonicalize() {
            Ok(followed) => followed,
            Err(_) if next.is_symlink() => return None,
            Err(_) => next,
        };
    }
    Some(real)
}
