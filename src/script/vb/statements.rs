//! Blocks, function bodies, and the statements that take one line.

use super::cursor::{Body, Parser};
use super::expressions::literal;
use super::tokens::{Kind, PRINT};
use crate::diagnostic::Span;
use crate::script::parse::{Nests, call, name, named_type, returning, syntax_error};
use crate::script::tree::{Action, Expression, Form, Function, Operator, Statement, Variable};
use crate::script::{Outcome, Value};

/// The variable that a function's own name stands for.
pub const RESULT: &str = "<result>";

const ASSIGNMENTS: [(&str, Option<Operator>); 10] = [
    ("=", None),
    ("+=", Some(Operator::Add)),
    ("-=", Some(Operator::Subtract)),
    ("*=", Some(Operator::Multiply)),
    ("/=", Some(Operator::DivideExactly)),
    ("\\=", Some(Operator::Divide)),
    ("^=", Some(Operator::Power)),
    ("&=", Some(Operator::Concatenate)),
    ("<<=", Some(Operator::ShiftLeft)),
    (">>=", Some(Operator::ShiftRight)),
];
const JUMPS: [(&str, &str); 5] =
    [("GoTo", "`GoTo`"), ("On", "`On Error`"), ("Resume", "`Resume`"), ("Stop", "`Stop`"), ("End", "the statement `End`")];
pub const LOOPS: [&str; 3] = ["For", "While", "Do"];

pub fn assignment(target: Expression, operator: Option<Operator>, value: Expression) -> Action {
    let span = target.span;
    Action::Evaluate(Expression { span, form: Form::Assign { target: target.into(), operator, value: value.into() } })
}

/// As a statement, `list.Clear` is a call.
fn called(value: Expression) -> Expression {
    match value.form {
        Form::Name(..) | Form::Member { .. } => call(value, Vec::new()),
        _ => value,
    }
}

impl Parser {
    fn is_at_block_end(&self) -> bool {
        self.is_at_end()
            || self.is_any(&["Else", "ElseIf", "EndIf", "Next", "Loop", "Case", "Catch", "Finally"])
            || (self.is("End") && matches!(self.token(1).kind, Kind::Word(_)))
    }

    /// The statements from the end of a line that opens a block to the words that close it.
    pub fn block(&mut self) -> Outcome<Vec<Statement>> {
        self.end_statement()?;
        let (mut statements, outer) = (Vec::new(), self.body.kept.len());
        loop {
            self.skip_separators();
            if self.is_at_block_end() {
                return Ok(self.keeping(outer, statements));
            }
            statements.push(self.whole_statement()?);
        }
    }

    /// Declares the block's kept variables from their keepers, and stores them again however the block is left.
    pub fn keeping(&mut self, outer: usize, body: Vec<Statement>) -> Vec<Statement> {
        let mut kept = self.body.kept.split_off(outer);
        let Some(span) = kept.first().map(|first| first.span) else { return body };
        let store = |variable: &mut Variable| {
            let keeper = format!("<{} {}>", variable.name, self.body.keepers.len());
            self.body.keepers.push(Variable { name: (*keeper).into(), span, declared: variable.declared.clone(), value: None });
            variable.value = Some(name(span, &*keeper));
            Statement { span, action: assignment(name(span, keeper), None, name(span, variable.name.clone())) }
        };
        let finally = kept.iter_mut().map(store).collect();
        [Action::Declare(kept), Action::Try { body, catches: Vec::new(), finally }]
            .map(|action| Statement { span, action })
            .into()
    }

    /// Reads up to and including `End` and `keyword`.
    pub fn function_body(&mut self, function: &Function, keyword: &str) -> Outcome<Vec<Statement>> {
        let (span, has_result) = (function.span, matches!(keyword, "Function" | "Get"));
        let name_of_result = Some(function.name.clone()).filter(|_| has_result);
        let outer = std::mem::replace(&mut self.body, Body { name: name_of_result, has_result, ..Body::default() });
        let arrays = self.arrays.len();
        let mut statements = self.block()?;
        self.end_block(span, keyword, &["End", keyword])?;
        self.arrays.truncate(arrays);
        let body = std::mem::replace(&mut self.body, outer);
        let returns = matches!(statements.last(), Some(Statement { action: Action::Return(_), .. }));
        if has_result && !body.yields && (body.uses_result || !returns) {
            let declared = function.result.clone().or_else(|| Some(named_type(span, "Object")));
            let action = Action::Declare(vec![Variable { name: RESULT.into(), span, declared, value: None }]);
            statements.insert(0, Statement { span, action });
            statements.push(returning(name(span, RESULT)));
        }
        Ok(statements)
    }

    /// A statement with its end, or a template's text, or a label.
    pub fn whole_statement(&mut self) -> Outcome<Statement> {
        let span = self.here();
        let starts_line = self.at == 0 || matches!(self.tokens[self.at - 1].kind, Kind::LineEnd);
        let action = if let Kind::Text(text) = self.next().clone() {
            self.at += 1;
            return Ok(Statement { span, action: Action::Text(text) });
        } else if self.eat_on(PRINT) {
            Action::Print(self.expression()?)
        } else if starts_line && self.is_name_at(0) && self.is_at(1, ":") {
            self.at += 1;
            Action::Block(Vec::new())
        } else {
            self.statement()?.action
        };
        self.end_statement()?;
        Ok(Statement { span, action })
    }

    pub fn statement(&mut self) -> Outcome<Statement> {
        let span = self.here();
        let action = self.nested(|parser| parser.control(span).transpose().unwrap_or_else(|| parser.simple(span)))?;
        Ok(Statement { span, action })
    }

    fn simple(&mut self, span: Span) -> Outcome<Action> {
        if self.is_at_block_end() {
            return Err(self.expected("a statement"));
        }
        Ok(if self.eat("Dim") || self.eat("Const") {
            self.locals()?
        } else if self.eat("ReDim") {
            self.resize()?
        } else if self.eat("Erase") {
            let erase = |array| Statement { span, action: assignment(array, None, literal(span, Value::Null)) };
            Action::Block(self.list(Self::postfix)?.into_iter().map(erase).collect())
        } else if self.eat("Return") {
            Action::Return(self.operand_of_statement()?)
        } else if self.eat("Throw") {
            Action::Throw(self.operand_of_statement()?)
        } else if self.is("Yield") && !self.is_at(1, ".") && !ASSIGNMENTS.iter().any(|known| self.is_at(1, known.0)) {
            self.at += 1;
            self.body.yields = true;
            Action::Yield(self.expression()?)
        } else if self.eat("Exit") {
            self.exit(span)?
        } else if self.eat("Continue") {
            let passed = self.body.blocks.iter().rev().filter(|block| LOOPS.contains(block)).position(|block| self.is(block));
            self.at += 1;
            Action::Continue(
                passed.ok_or_else(|| syntax_error(span, "`Continue` must name a `For`, `While` or `Do` that it is in"))? as u32,
            )
        } else if self.eat("Static") {
            self.eat("Dim");
            self.variables()?;
            Action::Unsupported("`Static` variables")
        } else if self.eat("AddHandler") || self.eat("RemoveHandler") || self.eat("RaiseEvent") {
            self.list(Self::expression)?;
            Action::Unsupported("events")
        } else if let Some(what) = self.eat_one_of(&JUMPS) {
            while matches!(self.next(), Kind::Word(_) | Kind::Literal(_) | Kind::Symbol("-")) && !self.is("Else") {
                self.at += 1;
            }
            Action::Unsupported(what)
        } else {
            self.assignment_or_call(span)?
        })
    }

    fn operand_of_statement(&mut self) -> Outcome<Option<Expression>> {
        (!self.is_at_statement_end() && !self.is_any(&["Else", ")", ","])).then(|| self.expression()).transpose()
    }

    fn locals(&mut self) -> Outcome<Action> {
        let mut variables = self.variables()?;
        for variable in variables.iter_mut().filter(|variable| variable.value.is_none()) {
            variable.declared.get_or_insert_with(|| named_type(variable.span, "Object"));
        }
        if self.body.blocks.iter().any(|block| LOOPS.contains(block)) {
            self.body.kept.extend(variables.extract_if(.., |variable| variable.value.is_none()));
        }
        Ok(Action::Declare(variables))
    }

    fn exit(&mut self, span: Span) -> Outcome<Action> {
        let passed = self.body.blocks.iter().rev().position(|block| self.is(block));
        let leaves_function = self.is_any(&["Sub", "Function", "Property"]);
        self.at += 1;
        if leaves_function {
            self.body.uses_result = true;
            return Ok(Action::Return((self.body.has_result && !self.body.yields).then(|| name(span, RESULT))));
        }
        Ok(Action::Break(
            passed.ok_or_else(|| syntax_error(span, "`Exit` must name a block that it is in, as `Exit For` does"))? as u32
        ))
    }

    fn assignment_or_call(&mut self, span: Span) -> Outcome<Action> {
        if self.is("Await") && self.is_name_at(1) {
            return self.expression().map(Action::Evaluate);
        }
        let is_call = self.eat("Call");
        let target = self.postfix()?;
        let is_place = matches!(target.form, Form::Name(..) | Form::Member { .. } | Form::Call { .. } | Form::Unsupported(_));
        match self.eat_one_of(&ASSIGNMENTS) {
            Some(operator) if is_place && !is_call => {
                self.skip_lines();
                if let Form::Name(name, _) = &target.form {
                    self.assigned.insert(name.clone());
                }
                Ok(assignment(target, operator, self.expression()?))
            }
            Some(_) => Err(syntax_error(span, "this cannot be assigned to")),
            None if is_place || matches!(target.form, Form::IfNotNull { .. }) => Ok(Action::Evaluate(called(target))),
            None => Err(syntax_error(span, "a value alone is not a statement")),
        }
    }
}
