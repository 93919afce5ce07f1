//! The locale of a task or a component. Only flat files are read by one, so any other conversion that it would change is refused.

use super::Lowering;
use crate::compile::resources::conventions;
use crate::compile::syntax::Node;
use crate::diagnostic::{Code, Span};
use crate::plan::{Resource, Step};
use crate::types::{DataType, DateOrder};

const DATE_CASTS: &[&str] = &["DT_DATE", "DT_DB", "DT_FILETIME"];
const FRACTION_CASTS: &[&str] = &["DT_R", "DT_NUMERIC", "DT_DECIMAL", "DT_CY", "DT_STR", "DT_WSTR"];
const USUAL: (DateOrder, char) = (DateOrder::Mdy, '.');

/// Whether a conversion reads a date or a number from text, or writes a fraction as text.
pub fn minds_locale(&(from, to): &(DataType, DataType)) -> bool {
    (from.is_text() && (to.is_dated() || to.is_number())) || (to.is_text() && from.is_number() && from.integer_range().is_none())
}

impl<'l> Lowering<'l> {
    /// Takes the locale that a node names, if any, and returns the one until now.
    pub(super) fn enter_locale(&mut self, node: &'l Node, setting: &str) -> Option<&'l str> {
        let outer = self.current.locale;
        self.current.locale = node.text(setting).filter(|locale| !locale.eq_ignore_ascii_case("Inherited")).or(outer);
        outer
    }

    /// Whether the locale in hand writes dates, and fractions, otherwise than bimlc will.
    fn differences(&self, (order, mark): (DateOrder, char)) -> (bool, bool) {
        match self.current.locale.map(conventions) {
            None | Some(Some(USUAL)) => (false, false),
            Some(known) => known.map_or((true, true), |known| (known.0 != order, known.1 != mark)),
        }
    }

    pub(super) fn check_casts(&mut self, node: &Node, setting: &str, expression: &str) {
        let has = |casts: &[&str]| casts.iter().any(|cast| expression.to_ascii_uppercase().contains(cast));
        let (dates, fractions) = self.differences(USUAL);
        if (dates && has(DATE_CASTS)) || (fractions && has(FRACTION_CASTS)) {
            self.refuse_locale(node.span_of(setting));
        }
    }

    pub(super) fn check_conversions(&mut self, component: &Node, step: &Step) {
        let (types, used): (Vec<DataType>, _) = match step {
            Step::Convert(columns) => (columns.iter().map(|column| column.1.data_type).collect(), USUAL),
            Step::FlatFileSource { connection, .. } | Step::FlatFileDestination { connection, .. } => {
                let Some(Resource::FlatFile { format, .. }) = self.plan.resources.get(connection) else { return };
                (format.columns.iter().map(|column| column.field.data_type).collect(), (format.date_order, format.decimal))
            }
            _ => return,
        };
        let (dates, fractions) = self.differences(used);
        let may_have_fraction = |to: &DataType| to.is_number() || (to.is_text() && component.is("DataConversion"));
        if (dates && types.iter().any(|to| to.is_dated())) || (fractions && types.iter().any(may_have_fraction)) {
            self.refuse_locale(component.span);
        }
    }

    fn refuse_locale(&mut self, span: Span) {
        let message = format!("bimlc does not implement this conversion in the locale `{}`", self.current.locale.unwrap_or(""));
        self.report
            .error(Code::Unsupported, span, message)
            .help("give a flat file's format that `Locale`; elsewhere use `Lcid1033`");
    }
}
