//! VB's `#` lines: which code `#If` keeps. A constant that no `#Const` defines is `Nothing`.

use std::collections::HashMap;

use super::cursor::Parser;
use crate::diagnostic::Span;
use crate::script::parse::syntax_error;
use crate::script::tree::{Expression, Form, Operator, Piece, UnaryOperator};
use crate::script::{Outcome, Stop, Value};

#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Kept,
    /// None has been kept so far.
    Waiting,
    Past,
}

#[derive(Default)]
pub struct Conditions {
    open: Vec<(Branch, Span)>,
    constants: HashMap<String, Constant>,
}

/// `True` is -1, and `Nothing`, `False` and `""` are all 0.
#[derive(Clone, PartialEq)]
enum Constant {
    Number(i32),
    Text(String),
}

const NOTHING: Constant = Constant::Number(0);

impl Conditions {
    pub fn leaves_out(&self) -> bool {
        self.open.last().is_some_and(|open| open.0 != Branch::Kept)
    }

    pub fn finish(&self) -> Outcome<()> {
        self.open.last().map_or(Ok(()), |open| Err(syntax_error(open.1, "this `#If` has no `#End If`")))
    }

    /// `line` is what follows the `#`.
    pub fn follow(&mut self, line: Piece) -> Outcome<()> {
        let mut parser = Parser::new(line, &[]);
        let stray = || syntax_error(line.span, "no `#If` comes before this line");
        if parser.eat("If") {
            let branch = if self.leaves_out() { Branch::Past } else { self.branch(&mut parser)? };
            self.open.push((branch, line.span));
        } else if parser.eat("ElseIf") || parser.eat_all(&["Else", "If"]) || parser.is("Else") {
            let (branch, span) = self.open.pop().ok_or_else(stray)?;
            let next = match branch {
                Branch::Waiting if parser.is("Else") => Branch::Kept,
                Branch::Waiting => self.branch(&mut parser)?,
                _ => Branch::Past,
            };
            self.open.push((next, span));
        } else if parser.eat_all(&["End", "If"]) {
            self.open.pop().ok_or_else(stray)?;
        } else if self.leaves_out() {
            return Ok(());
        } else if parser.eat("Const") {
            let name = parser.name()?.to_lowercase();
            parser.expect("=")?;
            self.constants.insert(name, self.value(&parser.expression()?)?);
        } else if !parser.is_any(&["Region", "End", "Disable", "Enable", "ExternalSource", "ExternalChecksum"]) {
            return Err(parser.expected("`Region`, `If` or `Const` after `#`"));
        }
        Ok(())
    }

    fn branch(&self, parser: &mut Parser) -> Outcome<Branch> {
        Ok(if self.value(&parser.expression()?)? == NOTHING { Branch::Waiting } else { Branch::Kept })
    }

    fn value(&self, expression: &Expression) -> Outcome<Constant> {
        let truth = |flag: bool| Constant::Number(-i32::from(flag));
        let unsupported = || Stop::unsupported("this in a `#` line").at(expression.span);
        Ok(match &expression.form {
            Form::Literal(Value::Bool(flag)) => truth(*flag),
            Form::Literal(Value::Int(number)) => Constant::Number(*number),
            Form::Literal(Value::Text(text)) if !text.is_empty() => Constant::Text(text.to_string()),
            Form::Literal(Value::Text(_) | Value::Null) => NOTHING,
            Form::Name(name, _) => self.constants.get(&name.to_lowercase()).cloned().unwrap_or(NOTHING),
            Form::Unary(UnaryOperator::Not, operand) => truth(self.value(operand)? == NOTHING),
            Form::Binary(first, others) => others.iter().try_fold(self.value(first)?, |left, (operator, right)| {
                let right = self.value(right)?;
                Ok(truth(match operator {
                    Operator::Equal => left == right,
                    Operator::NotEqual => left != right,
                    Operator::And | Operator::AndAlso => left != NOTHING && right != NOTHING,
                    Operator::Or | Operator::OrElse => left != NOTHING || right != NOTHING,
                    _ => return Err(unsupported()),
                }))
            })?,
            _ => return Err(unsupported()),
        })
    }
}
