//! Parses what operators work on: literals, names, brackets and lambdas, and the members, calls and indexes that follow them.

use super::cursor::Parser;
use super::lexer::Kind;
use super::members::any_arguments;
use super::types::keyword_type;
use crate::script::parse::{self, Nests, syntax_error};
use crate::script::tree::{Argument, Expression, Form, Interpolation, Language, Name, Type, UnaryOperator};
use crate::script::{Outcome, Value};

pub const ERASED: &str = "this use of a class's type parameter";

impl Parser<'_> {
    pub fn primary(&mut self) -> Outcome<Expression> {
        let span = self.here();
        let form = match (&self.token().kind, self.peek(0)) {
            (Kind::Literal(value), _) => self.single(Form::Literal(value.clone())),
            (Kind::Unsupported(what), _) => self.single(Form::Unsupported(what)),
            (Kind::Interpolated, _) => self.interpolated()?,
            (_, "null") => self.single(Form::Literal(Value::Null)),
            (_, word @ ("true" | "false")) => self.single(Form::Literal(Value::Bool(word == "true"))),
            (_, "this") => self.single(Form::This),
            (_, "base") => self.single(Form::Base),
            (_, "(") => return self.bracketed(),
            (_, "[") => self.skip_group().map(|()| Form::Unsupported("a collection expression"))?,
            (_, "new") => self.creation()?,
            (_, "stackalloc") => self.creation().map(|_| Form::Unsupported("`stackalloc`"))?,
            (_, "delegate") => return self.anonymous_method(),
            (_, "default") if self.peek(1) != "(" => self.single(Form::Default(None)),
            (_, "default") => self.of_type(|kind| Form::Default(Some(kind)))?,
            (_, "typeof") => self.of_type(Form::TypeOf)?,
            (_, "sizeof") => self.of_type(|_| Form::Unsupported("`sizeof`"))?,
            (_, "unchecked") => self.keyword_argument()?.form,
            (_, "checked") => self.keyword_argument().map(|_| Form::Unsupported("`checked`"))?,
            (_, "nameof") if self.peek(1) == "(" => match self.keyword_argument()?.form {
                Form::Name(name, _) | Form::Member { name, .. } => Form::Literal(Value::Text(name)),
                _ => return Err(syntax_error(span, "`nameof` takes a name")),
            },
            (_, "from") if self.is_query() => return self.query(),
            (_, "var") if self.is_deconstruction() => {
                self.advance();
                return self.designation();
            }
            (Kind::Name, _) => {
                self.skip_qualifier();
                Form::Name(self.name()?, self.given_types()?)
            }
            (_, word) => match keyword_type(word) {
                Some(name) if self.peek(1) == "." => self.single(Form::Name(name.into(), Vec::new())),
                _ => return Err(self.expected("an expression")),
            },
        };
        Ok(Expression { span, form })
    }

    fn single(&mut self, form: Form) -> Form {
        self.advance();
        form
    }

    /// The expression in the brackets that follow the next word.
    pub fn keyword_argument(&mut self) -> Outcome<Expression> {
        self.advance();
        self.in_brackets(Self::expression)
    }

    fn of_type(&mut self, form: fn(Type) -> Form) -> Outcome<Form> {
        self.advance();
        let (is_erased, kind) = self.in_brackets(|parser| Ok((parser.is_erased(), parser.kind()?)))?;
        Ok(if is_erased { Form::Unsupported(ERASED) } else { form(kind) })
    }

    /// The `<A, B>` after a name. As C# has it, the token after the `>` tells them from comparisons.
    fn given_types(&mut self) -> Outcome<Vec<Type>> {
        const FOLLOWERS: [&str; 18] =
            ["(", ")", "]", "}", ":", ";", ",", ".", "?", "?.", "==", "!=", "|", "^", "&&", "||", "&", "["];
        match self.end_of(self.at, |ends| ends.type_arguments) {
            Some(end) if FOLLOWERS.contains(&self.text_at(end)) => self.type_arguments(),
            _ => Ok(Vec::new()),
        }
    }

    pub fn postfixes(&mut self, mut left: Expression) -> Outcome<Expression> {
        loop {
            let mut span = left.span;
            let form = match self.peek(0) {
                "." => {
                    left = self.member_of(left)?;
                    continue;
                }
                "(" => Form::Call { target: left.into(), arguments: self.arguments("()")? },
                "[" => Form::Index { target: left.into(), arguments: self.arguments("[]")? },
                "?." => self.if_not_null(left, Self::member_of)?,
                "?" if self.peek(1) == "[" && self.touches_next(self.at) => {
                    self.advance();
                    self.if_not_null(left, |_, receiver| Ok(receiver))?
                }
                step @ ("++" | "--") => {
                    span = self.advance();
                    Form::Increment { target: left.into(), by: if step == "++" { 1 } else { -1 }, gives_old: true }
                }
                // It only quiets a warning about null.
                "!" => self.single(left.form),
                _ => return Ok(left),
            };
            self.deepen()?;
            left = Expression { span, form };
        }
    }

    fn member_of(&mut self, target: Expression) -> Outcome<Expression> {
        self.deepen()?;
        self.advance();
        Ok(Expression {
            span: self.here(),
            form: Form::Member { target: target.into(), name: self.name()?, types: self.given_types()? },
        })
    }

    fn if_not_null(&mut self, target: Expression, first: fn(&mut Self, Expression) -> Outcome<Expression>) -> Outcome<Form> {
        let receiver = Expression { span: target.span, form: Form::Receiver };
        let rest = self.nested(|parser| first(parser, receiver).and_then(|first| parser.postfixes(first)))?;
        Ok(Form::IfNotNull { target: target.into(), rest: rest.into() })
    }

    pub fn arguments(&mut self, brackets: &str) -> Outcome<Vec<Argument>> {
        self.list(brackets, |parser| {
            let (name, is_out) = (parser.label()?, parser.is("out"));
            let by_reference = is_out || parser.is("ref");
            parser.at += usize::from(by_reference || parser.is("in"));
            let value = if is_out { parser.declaration_or_expression(true)? } else { parser.expression()? };
            Ok(Argument { name, by_reference, value })
        })
    }

    /// `name:`, if that is next.
    pub fn label(&mut self) -> Outcome<Option<Name>> {
        if !self.is_name_at(self.at) || self.peek(1) != ":" {
            return Ok(None);
        }
        let name = self.name()?;
        self.advance();
        Ok(Some(name))
    }

    /// `int x` is a declaration after `out` and in a tuple, and so is `_` where something is assigned.
    fn declaration_or_expression(&mut self, is_assigned: bool) -> Outcome<Expression> {
        let is_last = |at: usize| matches!(self.text_at(at + 1), "," | ")");
        let declared = match self.declared_name(self.at) {
            Some(name) if is_last(name) => self.declared_kind()?,
            _ if is_assigned && self.is("_") && is_last(self.at) && !self.has_underscore => None,
            _ => return self.expression(),
        };
        Ok(Expression { span: self.here(), form: Form::Declaration(self.name()?, declared) })
    }

    /// One expression in brackets, or a tuple.
    fn bracketed(&mut self) -> Outcome<Expression> {
        let (span, is_assigned) = (self.here(), self.is_assigned_group(self.at));
        let mut items = self.in_brackets(|parser| {
            parser.separated(|parser| Ok((parser.label()?, parser.declaration_or_expression(is_assigned)?)))
        })?;
        if items.len() == 1 {
            return Ok(items.remove(0).1);
        }
        let is_position = |name: &str| name.strip_prefix("Item").is_some_and(|number| number.parse::<u8>().is_ok());
        let named = items
            .into_iter()
            .map(|(name, value)| (name.or_else(|| implied_name(&value).filter(|name| !is_position(name))), value));
        Ok(Expression { span, form: Form::Tuple(named.collect()) })
    }

    pub fn is_assigned_group(&self, at: usize) -> bool {
        self.text_at(at) == "(" && self.end_of(at, |ends| ends.group).is_some_and(|end| matches!(self.text_at(end), "=" | "in"))
    }

    /// `var (a, b) =`.
    pub fn is_deconstruction(&self) -> bool {
        self.is("var") && self.is_assigned_group(self.at + 1)
    }

    /// A name to declare, or a tuple of them.
    fn designation(&mut self) -> Outcome<Expression> {
        let span = self.here();
        let form = match self.peek(0) {
            "(" => Form::Tuple(self.list("()", |parser| Ok((None, parser.nested(Self::designation)?)))?),
            _ => Form::Declaration(self.name()?, None),
        };
        Ok(Expression { span, form })
    }

    fn interpolated(&mut self) -> Outcome<Form> {
        self.advance();
        let (mut parts, mut unsupported) = (Vec::new(), None);
        loop {
            let kind = self.token().kind.clone();
            self.advance();
            match kind {
                Kind::Part(text) => parts.push(Interpolation::Text(text)),
                Kind::Unsupported(what) => unsupported = Some(what),
                Kind::Hole => {
                    let value = self.expression()?;
                    let width = self.after(",", Self::expression)?.map_or(Some(0), |width| whole_number(&width));
                    let Kind::EndOfHole(format) = self.token().kind.clone() else { return Err(self.expected("`}`")) };
                    self.advance();
                    match width {
                        Some(width) => parts.push(Interpolation::Value { value, width, format }),
                        None => unsupported = Some("a width that is not written as a number"),
                    }
                }
                _ => return Ok(unsupported.map_or(Form::Interpolated(parts), Form::Unsupported)),
            }
        }
    }

    pub fn is_lambda(&self) -> bool {
        let at = self.at + usize::from(matches!(self.peek(0), "async" | "static") && self.peek(1) != "=>");
        let end =
            if self.text_at(at) == "(" { self.end_of(at, |ends| ends.group) } else { self.is_name_at(at).then_some(at + 1) };
        end.is_some_and(|end| self.text_at(end) == "=>")
    }

    pub fn lambda(&mut self) -> Outcome<Expression> {
        self.at += usize::from(!self.is("(") && self.peek(1) != "=>");
        let parameters =
            if self.is("(") { self.parameters("()")? } else { vec![parse::parameter(self.here(), self.name()?, None)] };
        let span = self.expect("=>")?;
        let body = if self.is("{") { self.function_block()? } else { vec![parse::returning(self.expression()?)] };
        Ok(parse::lambda(Language::CSharp, span, parameters, body))
    }

    /// `delegate (int x) { ... }`. One with no brackets takes any arguments.
    fn anonymous_method(&mut self) -> Outcome<Expression> {
        let span = self.advance();
        let parameters = if self.is("(") { self.parameters("()")? } else { vec![any_arguments(span)] };
        Ok(parse::lambda(Language::CSharp, span, parameters, self.function_block()?))
    }
}

/// What `new { a.Name }` and `(a.Name, 1)` call their member.
pub fn implied_name(mut value: &Expression) -> Option<Name> {
    loop {
        match &value.form {
            Form::Name(name, _) | Form::Member { name, .. } => return Some(name.clone()),
            Form::IfNotNull { rest, .. } => value = rest,
            _ => return None,
        }
    }
}

fn whole_number(value: &Expression) -> Option<i32> {
    let (sign, digits) = if let Form::Unary(UnaryOperator::Minus, digits) = &value.form { (-1, &**digits) } else { (1, value) };
    if let Form::Literal(Value::Int(number)) = digits.form { number.checked_mul(sign) } else { None }
}
