//! Conditional Split, Multicast and Row Count, which pass rows on as they are.

use super::part::{Described, flag, number, text};
use super::rows::Rows;
use super::{Flow, Outputs, output};
use crate::emit::ssis::context::Result;
use crate::plan::Component;

impl Flow<'_> {
    pub(super) fn split(&mut self, component: &Component, name: &str, cases: &[(String, String)], rows: Rows) -> Result<Outputs> {
        let mut part = self.part(name, "ConditionalSplit", 0).with_dispositions();
        let (mut input, mut outputs) = (part.input("Conditional Split Input", rows), Vec::new());
        for (order, (name, condition)) in cases.iter().enumerate() {
            let forms = self.expression(condition, &mut input).map_err(|refusal| refusal.at(name))?;
            let mut case = part.passing(name, &input).exclusive();
            let properties = forms.into_iter().chain([number("EvaluationOrder", order)]);
            case.element.on_fault("Computation", component.dispositions(name)).properties(properties);
            outputs.push((name.clone(), part.close(case)));
        }
        let mut rest = part.passing("Conditional Split Default Output", &input).exclusive();
        rest.element.properties([flag("IsDefaultOut", true)]);
        outputs.extend([("Default".into(), part.close(rest)), part.errors("Conditional Split Error Output", &input)]);
        self.finish(part, [input]);
        Ok(outputs)
    }

    pub(super) fn multicast(&mut self, name: &str, outputs: impl IntoIterator<Item: AsRef<str>>, rows: &Rows) -> Outputs {
        let mut part = self.part(name, "Multicast", 0);
        let (input, mut copies) = (part.input("Multicast Input 1", rows.clone()), Vec::new());
        for name in outputs {
            let copy = part.passing(name.as_ref(), &input).with("deleteOutputOnPathDetached", true);
            copies.push((name.as_ref().into(), part.close(copy)));
        }
        // The designer attaches the next path to this one.
        let spare = part.passing(&format!("Multicast Output {}", copies.len() + 1), &input);
        part.close(spare.with("dangling", true).with("deleteOutputOnPathDetached", true));
        self.finish(part, [input]);
        copies
    }

    /// An output of SSIS has one path, so several readers get a Multicast.
    pub(super) fn shared(&mut self, maker: &str, rows: Rows, readers: usize) -> Vec<Rows> {
        if readers < 2 {
            return vec![rows];
        }
        let name = self.names.claim(&format!("Share {maker}"));
        let copies = self.multicast(&name, (1..=readers).map(|number| format!("Multicast Output {number}")), &rows);
        copies.into_iter().map(|(_, rows)| rows).collect()
    }

    pub(super) fn row_count(&mut self, name: &str, variable: &str, rows: Rows) -> Result<Outputs> {
        let mut part = self.part(name, "RowCount", 0).with_properties([text("VariableName", self.variable(variable)?.name)]);
        let input = part.input("Row Count Input 1", rows).with_side_effects();
        let counted = part.passing("Row Count Output 1", &input);
        let outputs = vec![output(part.close(counted))];
        self.finish(part, [input]);
        Ok(outputs)
    }
}
