//! What a template prints, and where each part of it was written.

use super::Machine;
use super::limits::BYTES_ALLOCATED_IN_A_STEP;
use crate::diagnostic::{Segment, Span};
use crate::script::{Outcome, Template, Value};

/// A called template takes far more stack and time than a called method.
const LEVELS_OF_A_TEMPLATE: usize = 200;

#[derive(Debug, Default)]
pub struct Printed {
    pub text: String,
    pub segments: Vec<Segment>,
}

impl Printed {
    pub(super) fn bytes(&self) -> usize {
        self.text.len() + size_of_val(&self.segments[..])
    }
}

impl Machine<'_> {
    pub(super) fn write_text(&mut self, text: &str, written: Span) -> Outcome<()> {
        self.append(text, &[Segment { start: 0, written, verbatim: text.len() == written.range().len() }])
    }

    pub(super) fn write_value(&mut self, value: &Value, written: Span) -> Outcome<()> {
        let text = self.text_of(value)?;
        match self.budget.segments_of(value) {
            Some(segments) => self.append(&text, &segments),
            None => self.append(&text, &[Segment { start: 0, written, verbatim: false }]),
        }
    }

    fn append(&mut self, text: &str, segments: &[Segment]) -> Outcome<()> {
        if text.is_empty() {
            return Ok(());
        }
        let bytes = text.len() + size_of_val(segments);
        self.budget.step(bytes / BYTES_ALLOCATED_IN_A_STEP)?;
        self.budget.hold(bytes)?;
        let offset = self.output.text.len() as u32;
        self.output.segments.extend(segments.iter().map(|segment| Segment { start: offset + segment.start, ..*segment }));
        self.output.text.push_str(text);
        Ok(())
    }

    pub(super) fn expand_within(&mut self, template: &Template) -> Outcome<Value> {
        self.budget.step(LEVELS_OF_A_TEMPLATE)?;
        let printed = self.deeper_by(LEVELS_OF_A_TEMPLATE, |machine| machine.print(template))?;
        let bytes = printed.bytes();
        let text = Value::from(printed.text);
        self.budget.own_output(&text, bytes, printed.segments)?;
        Ok(text)
    }
}
