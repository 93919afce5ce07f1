//! Parses statements, among which a template's text and prints stand.

use std::rc::Rc;

use super::cursor::{Context, Parser};
use super::lexer::Kind;
use crate::script::Outcome;
use crate::script::parse::{self, Nests, syntax_error};
use crate::script::tree::{Action, Case, Catch, Expression, Form, Statement, Type, Variable};

/// A name that no script can write.
const ITEM: &str = "<item>";

impl Parser<'_> {
    pub fn template(&mut self) -> Outcome<Vec<Statement>> {
        let statements = self.statements()?;
        match self.peek(0) {
            "" => Ok(statements),
            "}" => Err(syntax_error(self.here(), "this `}` closes nothing")),
            _ => Err(self.expected("a statement")),
        }
    }

    /// Up to the end of a block or of a case.
    fn statements(&mut self) -> Outcome<Vec<Statement>> {
        let mut statements = Vec::new();
        loop {
            statements.extend(std::iter::from_fn(|| self.blank()));
            if self.is_at_end() || self.is("}") || self.is_case() {
                return Ok(statements);
            }
            if !self.eat(";") {
                statements.push(self.statement()?);
            }
        }
    }

    fn is_case(&self) -> bool {
        self.is("case") || self.is("default") && self.peek(1) == ":"
    }

    fn block(&mut self) -> Outcome<Vec<Statement>> {
        let opener = self.at;
        self.expect("{")?;
        let statements = self.statements()?;
        if self.closes(opener)? { Ok(statements) } else { Err(self.expected("a statement or `}`")) }
    }

    pub fn function_block(&mut self) -> Outcome<Vec<Statement>> {
        self.within(Context::default(), Self::block)
    }

    /// The body of an `if`, a loop or the like.
    fn body(&mut self) -> Outcome<Vec<Statement>> {
        if matches!(self.token().kind, Kind::Text(_) | Kind::Print)
            && let Some(blank) = self.blank()
        {
            return Ok(vec![blank]);
        }
        if self.is("{") { self.block() } else { Ok(vec![self.statement()?]) }
    }

    fn loop_body(&mut self) -> Outcome<Vec<Statement>> {
        self.within(Context { can_break: true, can_continue: true, ..self.context }, Self::body)
    }

    fn statement(&mut self) -> Outcome<Statement> {
        // A label matters only to `goto`, which is refused.
        while self.label()?.is_some() {}
        Ok(Statement { span: self.here(), action: self.nested(Self::action)? })
    }

    fn action(&mut self) -> Outcome<Action> {
        match (&self.token().kind, self.peek(0)) {
            (Kind::Text(text), _) => {
                let text = text.clone();
                self.advance();
                Ok(Action::Text(text))
            }
            (Kind::Print, _) => self.print(),
            (_, "{") => self.block().map(Action::Block),
            (_, "if") => self.branches(),
            (_, "for") => self.for_loop(),
            (_, "foreach") => self.for_each(),
            (_, "while") => Ok(conditional_loop(self.keyword_argument()?, true, self.loop_body()?)),
            (_, "switch") => self.switch(),
            (_, "try") => self.attempt(),
            (_, "using") => self.using(),
            (_, "lock") => {
                let (span, action) = (self.here(), Action::Evaluate(self.keyword_argument()?));
                Ok(Action::Block([Statement { span, action }].into_iter().chain(self.body()?).collect()))
            }
            (_, word @ ("checked" | "unchecked" | "unsafe")) if self.peek(1) == "{" => {
                self.advance();
                match word {
                    "unchecked" => self.block().map(Action::Block),
                    "checked" => self.block().map(|_| Action::Unsupported("`checked`")),
                    _ => self.skip_group().map(|()| Action::Unsupported("`unsafe`")),
                }
            }
            (_, "await") if matches!(self.peek(1), "using" | "foreach") => {
                self.advance();
                self.action().map(|_| Action::Unsupported("`await`"))
            }
            (_, "class" | "struct" | "enum" | "interface" | "public" | "private" | "protected" | "internal") => {
                let mut stop = self.expected("a statement");
                stop.0.message += "; a `}` is missing before it, or it belongs in a `<#+ #>` nugget";
                Err(stop)
            }
            (_, "else" | "catch" | "finally") => {
                let message =
                    format!("this `{}` must come straight after its `if` or `try`, with no text between them", self.peek(0));
                Err(syntax_error(self.here(), message))
            }
            _ if self.is_local_function() => {
                self.modifiers();
                let result = self.result_kind()?;
                Ok(Action::Function(Rc::new(self.method(result)?.0)))
            }
            _ => {
                let action = self.simple_action()?;
                self.expect(";")?;
                Ok(action)
            }
        }
    }

    /// One that ends with a semicolon.
    fn simple_action(&mut self) -> Outcome<Action> {
        Ok(match (self.peek(0), self.peek(1)) {
            (";", _) => Action::Block(Vec::new()),
            ("do", _) => {
                self.advance();
                let body = self.loop_body()?;
                self.expect("while")?;
                conditional_loop(self.in_brackets(Self::expression)?, false, body)
            }
            ("break", _) => self.jump(self.context.can_break).map(|()| Action::Break(0))?,
            ("continue", _) => self.jump(self.context.can_continue).map(|()| Action::Continue(0))?,
            ("return", _) => Action::Return(self.optional_value()?),
            ("throw", _) => Action::Throw(self.optional_value()?),
            ("goto", target) => {
                self.at += 1 + usize::from(target == "case");
                self.expression().map(|_| Action::Unsupported("`goto`"))?
            }
            ("yield", "return") => {
                self.at += 2;
                Action::Yield(self.expression()?)
            }
            ("yield", "break") => {
                self.at += 2;
                Action::Return(None)
            }
            ("ref", _) => {
                self.at += 1 + usize::from(self.peek(1) == "readonly");
                self.declaration().map(|_| Action::Unsupported("a `ref` variable"))?
            }
            _ if self.eat("const") || self.is_declaration() => Action::Declare(self.declaration()?),
            _ => Action::Evaluate(self.expression()?),
        })
    }

    fn jump(&mut self, is_allowed: bool) -> Outcome<()> {
        let (word, span) = (self.peek(0), self.advance());
        if is_allowed { Ok(()) } else { Err(syntax_error(span, format!("this `{word}` is not within a loop"))) }
    }

    fn optional_value(&mut self) -> Outcome<Option<Expression>> {
        self.advance();
        self.expression_before(";")
    }

    fn expression_before(&mut self, end: &str) -> Outcome<Option<Expression>> {
        (!self.is(end)).then(|| self.expression()).transpose()
    }

    fn print(&mut self) -> Outcome<Action> {
        self.advance();
        let value = self.expression()?;
        self.eat(";");
        let Kind::EndOfPrint = self.token().kind else { return Err(self.expected("`#>` after the value to print")) };
        self.advance();
        Ok(Action::Print(value))
    }

    fn is_declaration(&self) -> bool {
        // `a ? b : c` begins as `int? b` does.
        self.declared_name(self.at)
            .is_some_and(|name| self.text_at(name - 1) != "?" || matches!(self.text_at(name + 1), "=" | ";" | ","))
    }

    fn is_local_function(&self) -> bool {
        let modifiers = (0..3).take_while(|&ahead| matches!(self.peek(ahead), "static" | "async" | "unsafe")).count();
        self.declared_name(self.at + modifiers).is_some_and(|name| matches!(self.text_at(name + 1), "(" | "<"))
    }

    fn declaration(&mut self) -> Outcome<Vec<Variable>> {
        let declared = self.declared_kind()?;
        self.variables(declared)
    }

    /// `a = 1, b`, after their type.
    pub fn variables(&mut self, declared: Option<Type>) -> Outcome<Vec<Variable>> {
        self.separated(|parser| {
            parser.has_underscore |= parser.is("_");
            let (span, name) = (parser.here(), parser.name()?);
            let value = parser.after("=", |parser| parser.initial_value(declared.as_ref()))?;
            Ok(Variable { name, span, declared: declared.clone(), value })
        })
    }

    fn branches(&mut self) -> Outcome<Action> {
        let mut branches = Vec::new();
        loop {
            branches.push((self.keyword_argument()?, self.body()?));
            if !self.eat("else") {
                return Ok(Action::If { branches, otherwise: Vec::new() });
            } else if !self.is("if") {
                return Ok(Action::If { branches, otherwise: self.body()? });
            }
        }
    }

    fn for_loop(&mut self) -> Outcome<Action> {
        self.advance();
        let span = self.expect("(")?;
        let start = match self.is_declaration() {
            true => vec![Action::Declare(self.declaration()?)],
            false => self.expressions_before(";")?.into_iter().map(Action::Evaluate).collect(),
        };
        let start = start.into_iter().map(|action| Statement { span, action }).collect();
        self.expect(";")?;
        let test = self.expression_before(";")?;
        self.expect(";")?;
        let step = self.expressions_before(")")?;
        self.expect(")")?;
        Ok(Action::Loop { start, test, tests_first: true, step, body: self.loop_body()? })
    }

    fn expressions_before(&mut self, end: &str) -> Outcome<Vec<Expression>> {
        if self.is(end) { Ok(Vec::new()) } else { self.separated(Self::expression) }
    }

    fn for_each(&mut self) -> Outcome<Action> {
        self.advance();
        let (mut span, mut body) = (self.expect("(")?, Vec::new());
        let (declared, name);
        if self.is_deconstruction() || self.is_assigned_group(self.at) {
            let form = Form::Assign { target: self.primary()?.into(), operator: None, value: parse::name(span, ITEM).into() };
            body.push(Statement { span, action: Action::Evaluate(Expression { span, form }) });
            (declared, name) = (None, ITEM.into());
        } else {
            (declared, span, name) = (self.declared_kind()?, self.here(), self.name()?);
        }
        self.expect("in")?;
        let items = self.expression()?;
        self.expect(")")?;
        body.extend(self.loop_body()?);
        Ok(Action::ForEach { item: Variable { name, span, declared, value: None }, items, body })
    }

    fn switch(&mut self) -> Outcome<Action> {
        self.advance();
        let (value, opener, mut cases) = (self.primary()?, self.at, Vec::new());
        self.expect("{")?;
        while !self.closes(opener)? {
            if !self.is_case() {
                return Err(self.expected("`case` or `default`"));
            }
            let (mut patterns, mut is_default) = (Vec::new(), false);
            while self.is_case() {
                is_default |= self.eat("default");
                if self.eat("case") {
                    patterns.push((self.pattern(false)?, self.after("when", Self::expression)?));
                }
                self.expect(":")?;
            }
            // No other case has the labels that stand with `default`, so their values come to it anyway.
            if is_default {
                patterns.clear();
            }
            cases.push(Case { patterns, body: self.within(Context { can_break: true, ..self.context }, Self::statements)? });
        }
        Ok(Action::Switch { value, cases })
    }

    fn attempt(&mut self) -> Outcome<Action> {
        self.advance();
        let (body, mut catches) = (self.block()?, Vec::new());
        while self.eat("catch") {
            let (mut kind, mut name) = (None, None);
            if self.eat("(") {
                kind = Some(self.kind()?);
                name = self.is_name_at(self.at).then(|| self.name()).transpose()?;
                self.expect(")")?;
            }
            let when = self.after("when", |parser| parser.in_brackets(Self::expression))?;
            catches.push(Catch { kind, name, when, body: self.block()? });
        }
        match self.after("finally", Self::block)? {
            None if catches.is_empty() => Err(self.expected("`catch` or `finally`")),
            finally => Ok(Action::Try { body, catches, finally: finally.unwrap_or_default() }),
        }
    }

    fn using(&mut self) -> Outcome<Action> {
        let span = self.advance();
        if self.is("(") {
            let resources = self.in_brackets(|parser| match parser.is_declaration() {
                true => parser.declaration(),
                false => Ok(vec![Variable { name: "".into(), span, declared: None, value: Some(parser.expression()?) }]),
            })?;
            return Ok(Action::Using { resources, body: self.body()? });
        }
        if !self.is_declaration() {
            return Err(syntax_error(
                span,
                r#"a namespace is imported at the top of a code file, or by `<#@ import namespace="..." #>`"#,
            ));
        }
        // `using var x = ...;` holds to the end of its block.
        let resources = self.declaration()?;
        self.expect(";")?;
        Ok(Action::Using { resources, body: self.statements()? })
    }
}

fn conditional_loop(test: Expression, tests_first: bool, body: Vec<Statement>) -> Action {
    Action::Loop { start: Vec::new(), test: Some(test), tests_first, step: Vec::new(), body }
}
