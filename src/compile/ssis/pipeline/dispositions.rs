//! What becomes of bad rows: said once for a component, and again for the columns that differ.

use crate::compile::ssis::build::{Build, node};
use crate::compile::ssis::read::Read;
use crate::compile::syntax::Node;
use crate::compile::syntax::xml::Xml;

pub const FAIL: &str = "FailComponent";
pub const REDIRECT: &str = "RedirectRow";
pub const IGNORE: &str = "IgnoreFailure";

/// For an error, and for a truncation.
pub type Dispositions = [&'static str; 2];

/// Those of a column, an input or an output.
pub fn of(xml: &Xml) -> Dispositions {
    let known = |attribute| [REDIRECT, IGNORE].into_iter().find(|known| *known == xml.attribute(attribute)).unwrap_or(FAIL);
    ["errorRowDisposition", "truncationRowDisposition"].map(known)
}

fn differing(node: Node, own: Dispositions, outer: Dispositions) -> Node {
    let own = |at: usize| (own[at] != outer[at]).then_some(own[at]);
    node.with_some("ErrorRowDisposition", own(0)).with_some("TruncationRowDisposition", own(1))
}

pub fn for_rows(component: Node, all: Dispositions) -> Node {
    for_columns(component, &[(String::new(), all)])
}

/// `columns` are those that it reads from its source or computes, or a split's outputs.
pub fn for_columns(component: Node, columns: &[(String, Dispositions)]) -> Node {
    let commonest = |at: usize| {
        let count = |disposition: &&str| columns.iter().filter(|column| column.1[at] == *disposition).count();
        [IGNORE, REDIRECT, FAIL].into_iter().max_by_key(count).unwrap_or(FAIL)
    };
    let (usual, span) = ([0, 1].map(commonest), component.span);
    let column =
        |(name, own): &(String, _)| differing(node("ColumnErrorHandling", "", span).with("ColumnName", name), *own, usual);
    let others =
        node("OutputErrorHandling", "", span).with_nodes("Columns", columns.iter().filter(|own| own.1 != usual).map(column));
    let unless_empty = |node: Node| (!node.entries.is_empty()).then_some(node);
    let handling = differing(node("ErrorHandling", "", span), usual, [FAIL; 2]).with_nodes("Outputs", unless_empty(others));
    component.with_nodes("ErrorHandling", unless_empty(handling))
}
