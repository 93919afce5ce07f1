//! Parses patterns, and the switch expressions that are made of them.

use super::cursor::Parser;
use super::expressions::{RELATION, binary_operator};
use super::operands::ERASED;
use super::types::keyword_type;
use crate::diagnostic::Span;
use crate::script::parse::{self, Nests};
use crate::script::tree::{Action, Argument, Case, Expression, Form, Language, Name, Operator, Pattern, Statement};
use crate::script::{Outcome, Value};

/// A name that no script can write.
const SUBJECT: &str = "<subject>";

impl Parser<'_> {
    /// After `is` a bare name is read as a type, and elsewhere as a constant.
    pub fn pattern(&mut self, follows_is: bool) -> Outcome<Pattern> {
        self.nested(|parser| {
            parser.joined("or", Pattern::Any, |parser| {
                parser.joined("and", Pattern::All, |parser| parser.single_pattern(follows_is))
            })
        })
    }

    fn joined(
        &mut self,
        word: &str,
        join: fn(Vec<Pattern>) -> Pattern,
        parse: impl Fn(&mut Self) -> Outcome<Pattern>,
    ) -> Outcome<Pattern> {
        let mut parts = vec![parse(self)?];
        while self.eat(word) {
            parts.push(parse(self)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { join(parts) })
    }

    fn single_pattern(&mut self, follows_is: bool) -> Outcome<Pattern> {
        let (span, (symbol, length)) = (self.here(), self.symbol());
        if let Some((operator, RELATION)) = binary_operator(symbol) {
            self.at += length;
            return Ok(Pattern::Compare(operator, self.operand(RELATION + 1)?));
        }
        if self.eat("not") {
            return Ok(Pattern::Not(self.nested(|parser| parser.single_pattern(follows_is))?.into()));
        }
        if self.eat("_") {
            return Ok(Pattern::All(Vec::new()));
        }
        let is_cast = self.end_of(self.at, |ends| ends.group).is_some_and(|end| self.is_cast() && self.text_at(end) != "(");
        match symbol {
            "(" if !is_cast => {
                let mut parts = self.list("()", |parser| parser.label().and_then(|_| parser.pattern(follows_is)))?;
                if parts.len() == 1 { Ok(parts.remove(0)) } else { self.properties(Pattern::Parts(parts)) }
            }
            "{" => self.properties(Pattern::Type(parse::named_type(span, "Object"), None)),
            "[" => self.passed(span, "a list pattern"),
            "var" if self.peek(1) == "(" => {
                self.advance();
                self.passed(span, "a `var` pattern with brackets")
            }
            "var" if self.is_name_at(self.at + 1) => Ok(Pattern::Type(self.kind()?, self.designated()?)),
            _ if self.is_type_pattern(follows_is) => {
                let (is_erased, kind) = (self.is_erased(), self.tested_kind()?);
                match self.peek(0) {
                    _ if is_erased => self.passed(span, ERASED),
                    "(" => self.passed(span, "a positional pattern after a type"),
                    "{" => self.properties(Pattern::Type(kind, None)),
                    _ => Ok(Pattern::Type(kind, self.designated()?)),
                }
            }
            _ => Ok(Pattern::Compare(Operator::Equal, self.operand(if follows_is { RELATION + 1 } else { 3 })?)),
        }
    }

    /// `first`, with the `{ Name: pattern }` and the variable that may follow it.
    fn properties(&mut self, first: Pattern) -> Outcome<Pattern> {
        let mut all = vec![first];
        if self.is("{") {
            all.extend(self.list("{}", Self::property_pattern)?);
        }
        let any = parse::named_type(self.here(), "var");
        all.push(Pattern::Type(any, self.designated()?));
        Ok(Pattern::All(all))
    }

    fn property_pattern(&mut self) -> Outcome<Pattern> {
        let name = self.name()?;
        let inner = match self.after(".", |parser| parser.nested(Self::property_pattern))? {
            Some(inner) => inner,
            None => self.expect(":").and_then(|_| self.pattern(false))?,
        };
        Ok(Pattern::Member(name, inner.into()))
    }

    /// Passes the rest of a pattern that is not implemented.
    fn passed(&mut self, span: Span, what: &'static str) -> Outcome<Pattern> {
        while matches!(self.peek(0), "(" | "[" | "{") {
            self.skip_group()?;
        }
        self.designated()?;
        Ok(Pattern::Compare(Operator::Equal, Expression { span, form: Form::Unsupported(what) }))
    }

    fn is_type_pattern(&self, follows_is: bool) -> bool {
        let Some(end) = self.end_of(self.at, |ends| ends.kind).filter(|_| !matches!(self.peek(0), "(" | "nameof")) else {
            return false;
        };
        let is_surely_type = keyword_type(self.peek(0)).is_some() || matches!(self.text_at(end - 1), "]" | ">");
        match self.text_at(end) {
            "." => false,
            "{" | "(" => true,
            _ => follows_is || is_surely_type || self.is_designation(end),
        }
    }

    fn is_designation(&self, at: usize) -> bool {
        self.is_name_at(at) && !matches!(self.text_at(at), "when" | "and" | "or")
    }

    /// The variable that a pattern ends with, if any.
    fn designated(&mut self) -> Outcome<Option<Name>> {
        Ok(self.is_designation(self.at).then(|| self.name()).transpose()?.filter(|name| &**name != "_"))
    }

    /// It becomes the call of a lambda that holds a `switch` statement.
    pub fn switch_expression(&mut self, subject: Expression) -> Outcome<Form> {
        let span = self.advance();
        let cases = self.nested(|parser| parser.list("{}", Self::arm))?;
        let message = Expression { span, form: Form::Literal(Value::from("No arm of the switch expression matches its value.")) };
        let arguments = vec![Argument { name: None, by_reference: false, value: message }];
        let kind = Some(parse::named_type(span, "InvalidOperationException"));
        let unmatched = Expression { span, form: Form::New { kind, arguments, initializers: Vec::new() } };
        let body = [Action::Switch { value: parse::name(span, SUBJECT), cases }, Action::Throw(Some(unmatched))];
        let body = body.map(|action| Statement { span, action }).into();
        let function = parse::lambda(Language::CSharp, span, vec![parse::parameter(span, SUBJECT, None)], body);
        Ok(parse::call(function, vec![subject]).form)
    }

    fn arm(&mut self) -> Outcome<Case> {
        // A whole expression would read `when ready => 1` as a lambda.
        let patterns = vec![(self.pattern(false)?, self.after("when", |parser| parser.operand(0))?)];
        self.expect("=>")?;
        Ok(Case { patterns, body: vec![parse::returning(self.expression()?)] })
    }
}
