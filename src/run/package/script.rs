//! Runs a Script Task, and answers what it asks of `Dts`.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::atomic::Ordering::SeqCst;

use indexmap::{IndexMap, IndexSet};

use super::variables::Slot;
use super::{Frame, script_values};
use crate::connectors::{expand_variables, paths};
use crate::diagnostic::{Code, Error, Result, Sources, Span, interrupt, secret};
use crate::plan::{Resource, Script, Text, Variable};
use crate::run::{Event, TaskRecord};
use crate::script::task::{self, Fired, Request, Wanted, refusal};
use crate::script::{self, Access, Class, Host, Outcome, Stop, Value};
use crate::types;

struct ScriptHost<'a> {
    frame: &'a Frame<'a>,
    script: &'a Script,
    result: Cell<i64>,
    /// The variables that it has asked the dispenser for and not yet fetched, and all that it has locked for writing.
    locked: RefCell<IndexSet<Rc<str>>>,
    writable: RefCell<IndexSet<Rc<str>>>,
    /// The `Object` variables that it has met. It may change one without assigning it, so they go back at its end.
    objects: RefCell<IndexMap<Rc<str>, Value>>,
    record: RefCell<&'a mut TaskRecord>,
    /// The first error that it fired.
    error: RefCell<Option<String>>,
}

impl Frame<'_> {
    pub(super) fn run_script(&self, script: &Script, record: &mut TaskRecord) -> Result<()> {
        let (mut sources, mut units) = (Sources::default(), Vec::new());
        for file in &script.files {
            let file = sources.add(&file.path, self.with_passwords(&file.text, &script.passwords)?);
            units.push(task::parse_file(file, &sources).map_err(|stop| described(&stop, &sources, script))?);
        }
        let (result, locked, writable, objects, error) = Default::default();
        let host = ScriptHost { frame: self, script, result, locked, writable, objects, record: RefCell::new(record), error };
        let outcome = script::run_main(&host, &units);
        interrupt::check()?;
        outcome.map_err(|stop| described(&stop, &sources, script))?;
        // `DTSExecResult.Success` is 0, and `Completion` is 2.
        let has_failed = ![0, 2].contains(&host.result.get());
        match host.error.take() {
            None if has_failed => return Err(Error::failed("the script set its result to failure")),
            // That error has been raised, and must not count twice.
            Some(error) if has_failed || self.has_failed() => {
                self.doomed.store(true, SeqCst);
                self.transaction.inspect(|transaction| transaction.spoil());
                host.record.borrow_mut().error = Some(error);
            }
            _ => {}
        }
        Ok(())
    }

    fn with_passwords(&self, code: &str, references: &[String]) -> Result<String> {
        references.iter().try_fold(code.to_string(), |code, reference| {
            let mut password = self.runner().options.secrets.reveal(reference);
            if password == *reference {
                password = expand_variables(reference)?;
                if password.contains(['"', '\\', '{', '}', '\n', '\r']) {
                    return Err(Error::failed(format!(
                        "`{reference}` stands in a script, so it cannot hold a quote, a brace or `\\`"
                    )));
                }
            }
            Ok(code.replace(reference, &password))
        })
    }
}

fn described(stop: &Stop, sources: &Sources, script: &Script) -> Error {
    let cause = &stop.0;
    let class = cause.exception.map_or(String::new(), |class| format!("{class}: "));
    let place = cause.span.map(|span| sources.locate(span)).map_or(String::new(), |at| {
        match script.files.iter().find(|file| file.path == at.path).and_then(|file| file.origin.as_ref()) {
            Some((path, first_line)) => format!(" (at {path}:{})", first_line + at.line - 1),
            None => format!(" (at {}:{})", at.path, at.line),
        }
    });
    Error::failed(format!("{class}{}{place}", secret::mask(&cause.message)))
}

fn refused(error: Error) -> Stop {
    refusal(error.message)
}

impl ScriptHost<'_> {
    fn may_write(&self, name: &str) -> bool {
        self.script.writes.iter().any(|known| known == name) || self.writable.borrow().contains(name)
    }

    fn is_object(&self, name: &str) -> Outcome<bool> {
        Ok(self.frame.declared_type(name).map_err(refused)?.is_none())
    }

    fn variable(&self, name: &Rc<str>) -> Outcome<Value> {
        if let Some(object) = self.objects.borrow().get(name) {
            return Ok(object.clone());
        }
        let value = script_values::read(self.frame, name)?;
        if self.is_object(name)? && self.may_write(name) {
            self.objects.borrow_mut().insert(name.clone(), value.clone());
        }
        Ok(value)
    }

    fn set_variable(&self, name: &Rc<str>, value: &Value) -> Outcome<()> {
        if !self.may_write(name) {
            return Err(refusal(format!("`{name}` is listed as read-only, so the script cannot set it")));
        }
        if self.is_object(name)? {
            self.objects.borrow_mut().insert(name.clone(), value.clone());
            return Ok(());
        }
        script_values::write(self.frame, name, value)
    }

    fn connection_string(&self, name: &str) -> Result<String> {
        if !self.frame.runner().plan.resources.contains_key(name) {
            // As in SSIS, it comes without its password.
            return Ok(secret::replace_passwords(self.frame.access(name)?.url.as_ref().map_or("", |url| url.expose()), ""));
        }
        Ok(match self.frame.resource(name)? {
            Resource::Smtp { server, .. } => server,
            // A path that cannot be opened here is an error only when it is opened.
            Resource::File { path } | Resource::FlatFile { path, .. } => {
                self.frame.path_of(&Text::Direct(path.clone())).map_or(path, |path| self.shown_path(&path))
            }
            _ => self.shown_path(&self.frame.path_of(&Text::File(name.into()))?),
        })
    }

    fn fire(&self, event: Fired, code: i64, description: &str) {
        let description = secret::mask(description);
        let details = || {
            vec![Slot::system("ErrorCode", types::Value::Int(code)), Slot::system("ErrorDescription", description.clone().into())]
        };
        self.record.borrow_mut().log(std::slice::from_ref(&description));
        match event {
            Fired::Information => {
                (self.frame.runner().observer)(Event::Message { task: &self.frame.path, message: &description });
                self.frame.fire_with("OnInformation", details);
            }
            Fired::Warning => {
                self.frame.runner().warn(&self.frame.path, &description);
                self.frame.fire_with("OnWarning", details);
            }
            Fired::Error => {
                self.frame.runner().warn(&self.frame.path, &description);
                self.frame.raise_coded(code, &description);
                self.error.borrow_mut().get_or_insert(description);
            }
        }
    }
}

impl Host for ScriptHost<'_> {
    fn classes(&self) -> &'static [&'static Class] {
        task::CLASSES
    }

    fn is_template(&self) -> bool {
        false
    }

    fn path(&self, written: &str, _: Access, _: Span) -> Outcome<PathBuf> {
        if written.trim().is_empty() {
            return Err(Stop::exception("ArgumentException", "the path is empty"));
        }
        paths::resolve(self.frame.runner().base_dir, written).map_err(|error| Stop::error(Code::File, error.message))
    }

    fn shown_path(&self, path: &Path) -> String {
        paths::for_package(&std::path::absolute(path).unwrap_or_else(|_| path.into()))
    }

    fn finish(&self) -> Outcome<()> {
        self.objects.take().iter().try_for_each(|(name, value)| script_values::write(self.frame, name, value))
    }

    fn log(&self, message: &str) {
        let message = secret::mask(message);
        (self.frame.runner().observer)(Event::Message { task: &self.frame.path, message: &message });
        self.record.borrow_mut().log(&[message]);
    }

    fn serve(&self, request: &mut dyn Any) -> Outcome<()> {
        let Some(Request { wanted, answer }) = request.downcast_mut() else {
            return Err(Stop::unsupported("this in a Script Task"));
        };
        let plan = self.frame.runner().plan;
        match wanted {
            Wanted::VariableName(written) => {
                let mut listed = self.script.reads.iter().chain(&self.script.writes);
                *answer = listed.find(|name| Variable::means(written, name)).map(String::as_str).into();
            }
            Wanted::Find(written) => *answer = self.frame.full_name(written).into(),
            Wanted::Lock { name, may_write } => {
                self.locked.borrow_mut().insert(name.clone());
                self.writable.borrow_mut().extend(may_write.then(|| name.clone()));
            }
            Wanted::TakeLocked => *answer = Value::array(self.locked.take().into_iter().map(Value::Text).collect()),
            Wanted::Variable(name) => *answer = self.variable(name)?,
            Wanted::SetVariable(name, value) => self.set_variable(name, value)?,
            Wanted::HasConnection(name) => {
                *answer = (plan.connections.contains_key(&**name) || plan.resources.contains_key(&**name)).into()
            }
            Wanted::Acquire(name) if plan.connections.contains_key(&**name) => {
                return Err(Stop::unsupported("opening a database in a Script Task"));
            }
            Wanted::ConnectionString(name) | Wanted::Acquire(name) => {
                *answer = self.connection_string(name).map_err(refused)?.into()
            }
            Wanted::Result => *answer = (self.result.get() as i32).into(),
            Wanted::SetResult(result) => self.result.set(*result),
            Wanted::Fire { event, code, description } => self.fire(*event, *code, description),
        }
        Ok(())
    }
}
