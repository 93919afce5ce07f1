//! Property expressions, which change a task just before it runs.

use std::borrow::Cow;

use super::Frame;
use crate::diagnostic::{Error, Result};
use crate::plan::{Component, Iteration, Relation, Step, Text, Work};
use crate::types::Value;

const DISABLE: &str = "Disable";

impl<'a> Frame<'a> {
    pub(super) fn is_disabled(&self) -> Result<bool> {
        let expression = self.task.expressions.iter().find(|(property, _)| property == DISABLE);
        expression.map_or(Ok(self.task.disabled), |(_, expression)| self.condition(expression))
    }

    pub(super) fn computed_work(&self) -> Result<Cow<'a, Work>> {
        let mut work = Cow::Borrowed(&self.task.work);
        for (property, expression) in self.task.expressions.iter().filter(|(property, _)| property != DISABLE) {
            let value = self.evaluate(expression).map_err(|error| error.at(format_args!("the expression for `{property}`")))?;
            if value.is_null() {
                return Err(Error::failed(format!("the expression for `{property}` gives NULL")));
            }
            set(work.to_mut(), property, &value)
                .ok_or_else(|| Error::failed(format!("bimlc cannot set `{property}` on this task")))?;
        }
        Ok(work)
    }
}

fn set(work: &mut Work, property: &str, value: &Value) -> Option<()> {
    let text = value.to_string();
    match (work, property) {
        (Work::Sql { sql, .. }, "SqlStatementSource") => *sql = Text::Direct(text),
        (Work::Package { name, .. }, "PackageName") => {
            let file = text.rsplit(['/', '\\']).next().unwrap_or(&text);
            *name = file.strip_suffix(".dtsx").unwrap_or(file).into();
        }
        (Work::FileSystem { source, .. }, "Source") => *source = Text::Direct(text),
        (Work::FileSystem { destination, .. }, "Destination") => *destination = Some(Text::Direct(text)),
        (Work::FileSystem { overwrite, .. }, "OverwriteDestinationFile") => *overwrite = *value == Value::Bit(true),
        (Work::Loop { over: Iteration::Files { folder, .. }, .. }, "Directory") => *folder = text,
        (Work::Loop { over: Iteration::Files { pattern, .. }, .. }, "FileSpec") => *pattern = text,
        (Work::Loop { over: Iteration::For { start, .. }, .. }, "InitExpression") => *start = Some(text),
        (Work::Loop { over: Iteration::For { test, .. }, .. }, "EvalExpression") => *test = text,
        (Work::Loop { over: Iteration::For { step, .. }, .. }, "AssignExpression") => *step = Some(text),
        (Work::Process(process), "Executable") => process.executable = text,
        (Work::Process(process), "Arguments") => process.arguments = text,
        (Work::Process(process), "WorkingDirectory") => process.folder = text,
        (Work::Mail(mail), "FromLine") => mail.from = text,
        (Work::Mail(mail), "ToLine") => mail.to = text,
        (Work::Mail(mail), "CCLine") => mail.cc = text,
        (Work::Mail(mail), "BCCLine") => mail.bcc = text,
        (Work::Mail(mail), "Subject") => mail.subject = text,
        (Work::Mail(mail), "MessageSource") => mail.body = Text::Direct(text),
        (Work::Mail(mail), "FileAttachments") => {
            mail.attachments =
                text.split('|').filter(|path| !path.trim().is_empty()).map(|path| Text::Direct(path.trim().into())).collect();
        }
        (Work::DataFlow(components), _) => set_in_flow(components, property, text)?,
        _ => return None,
    }
    Some(())
}

/// `property` is such as `[Read].[SqlCommand]`.
fn set_in_flow(components: &mut [Component], property: &str, text: String) -> Option<()> {
    let (component, property) = property.strip_prefix('[')?.strip_suffix(']')?.rsplit_once("].[")?;
    let from = match &mut components.iter_mut().find(|known| known.name == component)?.step {
        Step::DatabaseSource { from, .. } | Step::WorkbookSource { from, .. } => from,
        Step::Lookup(lookup) => lookup.from.as_mut()?,
        Step::DatabaseDestination { table, .. } => return (property != "SqlCommand").then(|| *table = Text::Direct(text)),
        Step::Command { sql, .. } => return (property == "SqlCommand").then(|| *sql = text),
        _ => return None,
    };
    *from = if property == "SqlCommand" { Relation::Query(Text::Direct(text)) } else { Relation::Table(Text::Direct(text)) };
    Some(())
}
