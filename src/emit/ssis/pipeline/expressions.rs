//! An expression in the two forms that a component keeps: with lineage ids, and as a person reads it.

use super::Flow;
use super::part::{Port, computable, lineage, text};
use super::rows::{Column, LONGEST_TEXT};
use crate::diagnostic::Code;
use crate::emit::ssis::context::{Refusal, Result};
use crate::emit::ssis::xml::Element;
use crate::expression::{Expression, Name, Problem, Scope, column_position, names};

impl Flow<'_> {
    /// The properties `Expression` and `FriendlyExpression`. The input reads the columns that it names.
    pub(super) fn expression(&mut self, written: &str, input: &mut Port) -> Result<[Element; 2]> {
        let (written, fields) = (written.trim(), input.rows.fields());
        let invalid = |problem: Problem| Refusal::new(Code::InvalidValue, format!("in `{written}`: {}", problem.message));
        let variable = |name: &str| self.context.variable(name)?.data_type;
        Expression::compile(written, &Scope { columns: &fields, variable: &variable }).map_err(invalid)?;
        let (mut exact, mut friendly, mut end) = (String::new(), String::new(), 0);
        for (place, name) in names(written).map_err(invalid)? {
            let (before, word) = (&written[end..place.start], &written[place.clone()]);
            let (for_engine, for_people) = match name {
                Name::Function => (format!("[{}]", word.to_ascii_uppercase()), word.into()),
                Name::Variable(name) => {
                    let full = format!("@[{}]", self.variable(&name)?.name);
                    (full.clone(), full)
                }
                Name::Column { source, name, is_operand } => {
                    let Some(position) = column_position(&fields, source.as_deref(), &name) else { continue };
                    let column = input.rows.columns[position].clone();
                    input.read(&column)?;
                    let shown = match input.rows.repeats(&column.name) {
                        true => format!("[{}].[{}]", column.maker, column.name),
                        false if source.is_none() && name == column.name => word.into(),
                        false => format!("[{}]", column.name),
                    };
                    let cast = if is_operand { self.shortening(&column) } else { String::new() };
                    (format!("{cast}#{{{}}}", lineage(&column)?), cast + &shown)
                }
            };
            exact.extend([before, &for_engine]);
            friendly.extend([before, &for_people]);
            end = place.end;
        }
        let property = |name, start: String| text(name, start + &written[end..]).with("containsID", true);
        Ok([property("Expression", exact), computable(property("FriendlyExpression", friendly))])
    }

    /// The casts without which SSIS does not compute with a column.
    fn shortening(&mut self, column: &Column) -> String {
        if !column.is_long_text() {
            return String::new();
        }
        self.warn_of_long_text();
        let narrow = column.kind.code_page.map(|page| format!("(DT_STR,{LONGEST_TEXT},{page})"));
        format!("(DT_WSTR,{LONGEST_TEXT}){}", narrow.unwrap_or_default())
    }

    pub(super) fn warn_of_long_text(&mut self) {
        self.context.warn("SSIS compares and computes with at most 4,000 characters, so longer text there is a truncation");
    }
}
