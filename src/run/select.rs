//! What `--select` means.

use crate::plan::{Load, Package};
use crate::types::matches_glob;

#[derive(Clone, Copy)]
pub enum Selector<'s> {
    /// Matches sources, `source.table` and packages.
    Glob(&'s str),
    /// `table:NAME`, in which every character is itself.
    Table(&'s str),
    /// `package:NAME`, likewise.
    Package(&'s str),
}

impl<'s> Selector<'s> {
    pub fn of(text: &'s str) -> Self {
        match text.split_once(':') {
            Some(("table", name)) => Self::Table(name),
            Some(("package", name)) => Self::Package(name),
            _ => Self::Glob(text),
        }
    }

    pub fn text(self) -> &'s str {
        let (Self::Glob(text) | Self::Table(text) | Self::Package(text)) = self;
        text
    }

    pub fn takes_load(self, load: &Load) -> bool {
        match self {
            Self::Glob(pattern) => matches_glob(pattern, &load.name) || matches_glob(pattern, &load.source),
            Self::Table(name) => name == load.name,
            Self::Package(_) => false,
        }
    }

    pub fn takes_package(self, package: &Package) -> bool {
        match self {
            Self::Glob(pattern) => matches_glob(pattern, &package.root.name),
            Self::Table(_) => false,
            Self::Package(name) => name == package.root.name,
        }
    }
}
