//! The world as a BimlScript sees it: the lower tiers, the project's files, and databases through the catalog.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::ast::Ast;
use super::import::Source;
use super::look_ups::LookUps;
use super::scripts::{Script, Scripts};
use super::{collections, globals, import, kinds, nodes};
use crate::compile::Import;
use crate::compile::expand::{Expansion, Files};
use crate::diagnostic::{Code, FileId, Span, Spanned};
use crate::script::{Access, Call, Class, Host, Outcome, Rows, Stop, Value};
use crate::types::{Field, Table};

pub static CLASSES: &[&Class] = &[
    &globals::GLOBALS,
    &globals::EXTENSIONS,
    &globals::EXTERNAL_DATA_ACCESS,
    &globals::SCHEMA_MANAGER,
    &globals::TYPE_TRANSLATOR,
    &nodes::NODE,
    &nodes::BAG,
    &collections::COLLECTION,
    &import::IMPORT_RESULTS,
    &kinds::IMPORT_OPTIONS,
    &kinds::ANNOTATION_TYPE,
    &kinds::SCD_TYPE,
    &kinds::SORT_ORDER,
    &kinds::FLAT_FILE_TYPE,
    &kinds::CONSTRAINT_MODE,
    &kinds::FOREIGN_KEY_MODE,
    &kinds::LANGUAGE,
];

/// What Biml's classes ask of the host, which fills in the last field.
pub enum Service {
    Root(Option<Rc<Ast>>),
    /// The path of the file whose tier is running.
    Running(String),
    /// Tells it of a name that a collection lacks.
    Missed(Rc<str>),
    Script {
        path: Spanned<String>,
        script: Option<Rc<Script>>,
    },
    Import {
        source: Source,
        wanted: Import,
        tables: Vec<Table>,
    },
    Rows {
        source: Source,
        sql: Rc<str>,
        rows: Rc<Rows>,
    },
    Columns {
        source: Source,
        sql: Rc<str>,
        fields: Vec<Field>,
    },
}

pub fn ask(call: &Call, mut service: Service) -> Outcome<Service> {
    call.runtime.host().serve(&mut service).map(|()| service)
}

pub fn model(call: &Call) -> Outcome<Rc<Ast>> {
    let Service::Root(Some(root)) = ask(call, Service::Root(None))? else { return Err(Stop::unsupported("`RootNode` here")) };
    Ok(root)
}

pub fn node_argument(call: &Call, value: &Value) -> Outcome<Rc<Ast>> {
    let class = if matches!(value, Value::Null) { "NullReferenceException" } else { "ArgumentException" };
    value.downcast().ok_or_else(|| Stop::exception(class, format!("`{}` needs a node", call.name)))
}

pub struct BimlHost<'h, 'a> {
    pub files: &'a Files<'a>,
    pub expansion: RefCell<&'h mut Expansion<'a>>,
    pub scripts: RefCell<Scripts<'a>>,
    pub look_ups: RefCell<LookUps<'h>>,
    pub root: Rc<Ast>,
    pub called: RefCell<HashSet<FileId>>,
    pub running: RefCell<String>,
    /// Whether the running script has used the lower tiers.
    pub has_read_root: Cell<bool>,
    /// The last name that it asked a collection for in vain.
    pub missed: RefCell<Option<Rc<str>>>,
}

impl BimlHost<'_, '_> {
    fn access(&self, source: &Source) -> Outcome<crate::plan::Access> {
        self.look_ups.borrow_mut().access(source, &self.root, &mut self.expansion.borrow_mut())
    }
}

impl Host for BimlHost<'_, '_> {
    fn classes(&self) -> &'static [&'static Class] {
        CLASSES
    }

    fn is_template(&self) -> bool {
        true
    }

    fn path(&self, written: &str, access: Access, place: Span) -> Outcome<PathBuf> {
        if access == Access::Write {
            return Err(Stop::error(Code::Unsupported, format!("a template may not write files, such as `{written}`")));
        }
        let name = self.files.find(&self.files.name(place.file).unwrap_or_default(), written);
        name.map(|name| self.files.path(&name)).map_err(|error| Stop::error(Code::File, error.message))
    }

    /// Whole, so that it means the same from any file.
    fn shown_path(&self, path: &Path) -> String {
        path.display().to_string()
    }

    fn query(&self, connection_string: &str, sql: &str, parameters: &[(Rc<str>, Value)]) -> Outcome<Rc<Rows>> {
        let from = self.access(&Source { name: None, string: connection_string.into() })?;
        self.look_ups.borrow_mut().rows(&from, sql, parameters)
    }

    /// A template's only output is its text.
    fn log(&self, _: &str) {}

    fn serve(&self, request: &mut dyn Any) -> Outcome<()> {
        match request.downcast_mut().ok_or_else(|| Stop::unsupported("this in a template"))? {
            Service::Root(root) => {
                self.has_read_root.set(true);
                *root = Some(self.root.clone());
            }
            Service::Running(path) => *path = self.shown_path(&self.files.path(&self.running.borrow())),
            Service::Missed(name) => drop(self.missed.replace(Some(name.clone()))),
            Service::Script { path, script } => {
                let (mut scripts, mut expansion) = (self.scripts.borrow_mut(), self.expansion.borrow_mut());
                let file = scripts.open(path, &mut expansion.report.sources)?;
                self.called.borrow_mut().insert(file);
                *script = Some(scripts.script(file, true, &mut expansion.report.sources)?);
            }
            Service::Import { source, wanted, tables } => {
                let from = self.access(source)?;
                *tables = self.look_ups.borrow_mut().import(&from, wanted)?;
            }
            Service::Rows { source, sql, rows } => {
                let from = self.access(source)?;
                *rows = self.look_ups.borrow_mut().rows(&from, sql, &[])?;
            }
            Service::Columns { source, sql, fields } => {
                let from = self.access(source)?;
                *fields = self.look_ups.borrow_mut().columns(&from, sql)?;
            }
        }
        Ok(())
    }
}
