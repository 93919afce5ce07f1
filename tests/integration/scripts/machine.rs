//! The languages themselves: operators, statements, classes, errors and limits.

use super::{CSharp, VisualBasic, assert_expressions, assert_statements};

#[test]
fn operators_compute_as_in_csharp() {
    assert_expressions(CSharp, &[("7 / 2", "3"), ("1 / 0", "!DivideByZeroException")]);
    assert_statements(VisualBasic, &[("x = 7 / 2 : Write(X)", "3.5")]);
}
