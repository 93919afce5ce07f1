//! Settles a file's date order or decimal mark from all of its values, so that one stray value cannot decide it.

use super::DataFile;
use crate::diagnostic::Result;
use crate::types::{DataType, DateOrder, Fault, Locale, Mismatch, Value, parse};

/// With this many proofs of a clear answer, the rest of the file need not be read.
const ENOUGH: u64 = 1000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Question {
    DateOrder,
    Decimal,
}

impl Question {
    /// What `before` leaves open and a batch turned out to need: a value either proved an answer or lacked one.
    pub fn raised(before: &Locale, after: &Locale, faults: &[Fault]) -> Option<Self> {
        let met = |mismatch| faults.iter().any(|fault| fault.mismatch == Some(mismatch));
        if before.date_order != after.date_order || met(Mismatch::UnknownDateOrder) {
            Some(Self::DateOrder)
        } else {
            (before.decimal != after.decimal || met(Mismatch::UnknownDecimal)).then_some(Self::Decimal)
        }
    }

    pub fn concerns(self, data_type: DataType) -> bool {
        match self {
            Self::DateOrder => data_type.is_dated() || matches!(data_type, DataType::Time(_)),
            Self::Decimal => data_type.is_number(),
        }
    }
}

/// How many values are of one kind, and the first of them.
#[derive(Default)]
struct Tally {
    count: u64,
    line: u64,
    example: String,
}

impl Tally {
    fn add(&mut self, text: &str, line: u64) {
        if self.count == 0 {
            (self.line, self.example) = (line, text.into());
        }
        self.count += 1;
    }
}

pub(super) struct Survey {
    question: Question,
    locale: Locale,
    /// The proofs of `mdy` or `.`, and of `dmy` or `,`.
    proofs: [Tally; 2],
    ambiguous: Tally,
    ambiguous_column: String,
}

impl Survey {
    pub fn new(question: Question, locale: Locale) -> Self {
        Self { question, locale, proofs: Default::default(), ambiguous: Tally::default(), ambiguous_column: String::new() }
    }

    pub fn add(&mut self, text: &str, column: &str, data_type: DataType, line: u64) {
        let mut proved = self.locale;
        match parse(text, data_type, &mut proved) {
            Err(Mismatch::UnknownDateOrder | Mismatch::UnknownDecimal) => {
                if self.ambiguous.count == 0 {
                    self.ambiguous_column = column.into();
                }
                self.ambiguous.add(text, line);
            }
            // What is wrong however it is read, such as `1,5` for a whole number, proves nothing.
            Err(mismatch) if mismatch == Mismatch::Invalid || data_type.integer_range().is_some() => {}
            _ if proved == self.locale => {}
            _ => {
                let is_second = match self.question {
                    Question::DateOrder => proved.date_order == Some(DateOrder::Dmy),
                    Question::Decimal => proved.decimal == Some(','),
                };
                self.proofs[usize::from(is_second)].add(text, line);
            }
        }
    }

    /// The answer with more proofs, or else with the earlier one.
    fn leader(&self) -> usize {
        let [first, second] = &self.proofs;
        usize::from(second.count > first.count || (second.count == first.count && second.line < first.line))
    }

    fn is_clear(&self) -> bool {
        self.proofs[self.leader()].count > 2 * self.proofs[1 - self.leader()].count
    }

    pub fn has_enough(&self) -> bool {
        self.is_clear() && self.proofs[self.leader()].count >= ENOUGH
    }

    /// The locale with the question answered. Under it, the values that prove the other answer are faults.
    pub fn answer(&self, file: &DataFile) -> Result<Locale> {
        let is_default = self.question == Question::Decimal && self.proofs.iter().all(|proof| proof.count == 0);
        if self.ambiguous.count > 0 && !self.is_clear() && !is_default {
            return Err(file.error_at(self.ambiguous.line, self.doubt()));
        }
        Ok(match self.question {
            Question::DateOrder => Locale { date_order: Some([DateOrder::Mdy, DateOrder::Dmy][self.leader()]), ..self.locale },
            Question::Decimal => Locale { decimal: Some(['.', ','][self.leader()]), ..self.locale },
        })
    }

    fn doubt(&self) -> String {
        let mismatch = if self.question == Question::DateOrder { Mismatch::UnknownDateOrder } else { Mismatch::UnknownDecimal };
        let fault = Fault::mismatch(0, 0, &Value::from(self.ambiguous.example.as_str()), mismatch, DataType::TEXT);
        let doubt = format!("column `{}`: {}", self.ambiguous_column, fault.explanation());
        match &self.proofs {
            [first, second] if first.count > 0 => {
                format!("{doubt} (the file has both kinds, on lines {} and {})", first.line, second.line)
            }
            _ => doubt,
        }
    }
}
