//! Reads either spelling into one tree, checked against the element table.

mod from_xml;
mod from_yaml;
mod place;
pub mod quote;
mod to_xml;
mod to_yaml;
mod tree;
pub mod xml;
pub mod yaml;
mod yaml_layout;

pub use tree::{Content, Entry, Node};

use super::elements::{ROOT, Setting, element};
use crate::diagnostic::{FileId, Report};

/// Far above what people write, and far below what would exhaust the stack.
pub const MOST_NESTING: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Yaml,
    Xml,
}

impl Spelling {
    fn default_of(self, setting: &Setting) -> Option<&'static str> {
        setting.yaml_default.filter(|_| self == Self::Yaml).or(setting.default)
    }
}

/// The tree of each document in a file.
pub fn parse(file: FileId, spelling: Spelling, report: &mut Report) -> Vec<Node> {
    let root = element(ROOT);
    match spelling {
        Spelling::Yaml => {
            yaml::parse(file, report).iter().map(|document| from_yaml::node(root, None, document, report)).collect()
        }
        Spelling::Xml => {
            xml::parse(file, report).and_then(|document| from_xml::root(root, &document, report)).into_iter().collect()
        }
    }
}
