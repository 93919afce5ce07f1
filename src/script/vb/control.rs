//! The statements that hold blocks: choices, loops, `Try`, `Using` and `With`.

use super::cursor::Parser;
use super::expressions::{COMPARISONS, converted, literal, not};
use super::statements::LOOPS;
use super::tokens::Kind;
use crate::diagnostic::Span;
use crate::script::Outcome;
use crate::script::parse::Nests;
use crate::script::tree::{Action, Case, Catch, Expression, Operator, Pattern, Statement, Variable};

type Reader = fn(&mut Parser, Span) -> Outcome<Action>;

impl Parser {
    /// `None` if no such statement comes next.
    pub fn control(&mut self, span: Span) -> Outcome<Option<Action>> {
        let readers: [(&str, Reader); 9] = [
            ("If", Self::conditional),
            ("Select", Self::select),
            ("For", Self::for_loop),
            ("While", Self::while_loop),
            ("Do", Self::do_loop),
            ("Try", Self::attempt),
            ("Using", Self::using),
            ("With", Self::with),
            ("SyncLock", Self::lock),
        ];
        let Some(read) = self.eat_one_of(&readers) else { return Ok(None) };
        let action = read(self, span)?;
        if self.body.keepers.is_empty() || self.body.blocks.iter().any(|block| LOOPS.contains(block)) {
            return Ok(Some(action));
        }
        let keepers = Action::Declare(std::mem::take(&mut self.body.keepers));
        Ok(Some(Action::Block([keepers, action].map(|action| Statement { span, action }).into())))
    }

    /// Reads what `Exit` and `keyword` would leave.
    fn within<T>(&mut self, keyword: &'static str, read: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.body.blocks.push(keyword);
        let inner = read(self);
        self.body.blocks.pop();
        inner
    }

    fn closed_block(&mut self, span: Span, keyword: &str) -> Outcome<Vec<Statement>> {
        let body = self.block()?;
        self.end_block(span, keyword, &["End", keyword])?;
        Ok(body)
    }

    fn conditional(&mut self, span: Span) -> Outcome<Action> {
        let test = self.expression()?;
        if self.eat("Then") && !self.is_at_statement_end() {
            let branches = vec![(test, self.rest_of_line()?)];
            let has_else = self.eat("Else") && !self.is_at_line_end();
            return Ok(Action::If { branches, otherwise: if has_else { self.rest_of_line()? } else { Vec::new() } });
        }
        let mut branches = vec![(test, self.block()?)];
        while self.eat("ElseIf") || self.eat_all(&["Else", "If"]) {
            let test = self.expression()?;
            self.eat("Then");
            branches.push((test, self.branch()?));
        }
        let otherwise = if self.eat("Else") { self.branch()? } else { Vec::new() };
        if !self.eat("EndIf") {
            self.end_block(span, "If", &["End", "If"])?;
        }
        Ok(Action::If { branches, otherwise })
    }

    /// A block whose first statement may stand on the line that opens it.
    fn branch(&mut self) -> Outcome<Vec<Statement>> {
        let first = (!self.is_at_statement_end()).then(|| self.statement()).transpose()?;
        Ok(first.into_iter().chain(self.block()?).collect())
    }

    /// A branch of an `If` that takes one line.
    fn rest_of_line(&mut self) -> Outcome<Vec<Statement>> {
        let (mut statements, outer) = (Vec::new(), self.body.kept.len());
        while !self.is("Else") && !self.is_at_line_end() {
            statements.push(self.statement()?);
            if !self.eat(":") {
                break;
            }
        }
        Ok(self.keeping(outer, statements))
    }

    fn select(&mut self, span: Span) -> Outcome<Action> {
        self.eat("Case");
        let (value, mut cases) = (self.expression()?, Vec::new());
        self.end_statement()?;
        self.skip_space();
        while self.eat("Case") {
            let patterns = if self.eat("Else") { Vec::new() } else { self.list(|parser| Ok((parser.pattern()?, None)))? };
            cases.push(Case { patterns, body: self.within("Select", Self::block)? });
        }
        self.end_block(span, "Select Case", &["End", "Select"])?;
        Ok(Action::Switch { value, cases })
    }

    fn pattern(&mut self) -> Outcome<Pattern> {
        self.eat("Is");
        if let Some(operator) = self.eat_one_of(&COMPARISONS) {
            return Ok(Pattern::Compare(operator, self.expression()?));
        }
        let first = self.expression()?;
        Ok(match self.after("To", Self::expression)? {
            Some(last) => Pattern::All(vec![
                Pattern::Compare(Operator::GreaterOrEqual, first),
                Pattern::Compare(Operator::LessOrEqual, last),
            ]),
            None => Pattern::Compare(Operator::Equal, first),
        })
    }

    fn for_loop(&mut self, span: Span) -> Outcome<Action> {
        if self.eat("Each") {
            let item = self.variable()?;
            self.skip_lines();
            self.expect("In")?;
            return Ok(Action::ForEach { item, items: self.expression()?, body: self.up_to_next(span)? });
        }
        let counter = self.variable()?;
        self.expect("=")?;
        let counter = Variable { value: Some(self.expression()?), ..counter };
        self.expect("To")?;
        Ok(Action::Count {
            counter,
            limit: self.expression()?,
            step: self.after("Step", Self::expression)?,
            body: self.up_to_next(span)?,
        })
    }

    fn up_to_next(&mut self, span: Span) -> Outcome<Vec<Statement>> {
        let body = self.within("For", Self::block)?;
        self.end_block(span, "For", &["Next"])?;
        if self.is_name_at(0) && self.is_at(1, ",") {
            // `Next j, i` is left as `Next i` on a line of its own.
            self.tokens[self.at].kind = Kind::LineEnd;
            self.tokens[self.at + 1].kind = Kind::Word("Next".into());
        } else if self.is_name_at(0) {
            self.at += 1;
        }
        Ok(body)
    }

    fn while_loop(&mut self, span: Span) -> Outcome<Action> {
        let (test, body) = (Some(self.expression()?), self.within("While", |parser| parser.closed_block(span, "While"))?);
        Ok(Action::Loop { start: Vec::new(), test, tests_first: true, step: Vec::new(), body })
    }

    fn do_loop(&mut self, span: Span) -> Outcome<Action> {
        let (first, body) = (self.loop_test()?, self.within("Do", Self::block)?);
        self.end_block(span, "Do", &["Loop"])?;
        let tests_first = first.is_some();
        let test = if tests_first { first } else { self.loop_test()? };
        Ok(Action::Loop { start: Vec::new(), test, tests_first, step: Vec::new(), body })
    }

    fn loop_test(&mut self) -> Outcome<Option<Expression>> {
        match self.after("Until", Self::expression)? {
            // `Not` alone would turn the bits of a number.
            Some(test) => Ok(Some(not(converted(test, "Boolean")))),
            None => self.after("While", Self::expression),
        }
    }

    fn attempt(&mut self, span: Span) -> Outcome<Action> {
        if !self.leaves_try {
            return self.try_blocks(span);
        }
        let action = self.within("Try", |parser| parser.try_blocks(span))?;
        let cases = vec![Case { patterns: Vec::new(), body: vec![Statement { span, action }] }];
        Ok(Action::Switch { value: literal(span, 0), cases })
    }

    fn try_blocks(&mut self, span: Span) -> Outcome<Action> {
        let (body, mut catches) = (self.block()?, Vec::new());
        while self.eat("Catch") {
            let caught = self.is_name_at(0).then(|| self.variable()).transpose()?;
            let (name, kind) = caught.map_or((None, None), |variable| (Some(variable.name), variable.declared));
            catches.push(Catch { kind, name, when: self.after("When", Self::expression)?, body: self.block()? });
        }
        let finally = if self.eat("Finally") { self.block()? } else { Vec::new() };
        self.end_block(span, "Try", &["End", "Try"])?;
        Ok(Action::Try { body, catches, finally })
    }

    fn using(&mut self, span: Span) -> Outcome<Action> {
        let resources = if self.is_at(1, "As") || self.is_at(1, "=") {
            self.variables()?
        } else {
            vec![Variable { name: "".into(), span: self.here(), declared: None, value: Some(self.expression()?) }]
        };
        Ok(Action::Using { resources, body: self.closed_block(span, "Using")? })
    }

    fn with(&mut self, span: Span) -> Outcome<Action> {
        Ok(Action::With { value: self.expression()?, body: self.closed_block(span, "With")? })
    }

    /// A script has one thread, so there is nothing to wait for.
    fn lock(&mut self, span: Span) -> Outcome<Action> {
        let mut body = vec![Statement { span, action: Action::Evaluate(self.expression()?) }];
        body.extend(self.closed_block(span, "SyncLock")?);
        Ok(Action::Block(body))
    }
}
