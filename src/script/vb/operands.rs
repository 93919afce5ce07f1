//! What an expression starts with: a literal, a name, a cast, `New` or a lambda.

use super::cursor::Parser;
use super::expressions::{binary, converted};
use super::statements::RESULT;
use super::tokens::{Kind, STRING_END, STRING_START};
use super::variables::lengths;
use crate::diagnostic::Span;
use crate::script::parse::{Nests, returning, syntax_error};
use crate::script::tree::{CastKind, Expression, Form, Initializer, Interpolation, Name, Operator};
use crate::script::{Outcome, Stop, Value};

const CONVERSIONS: [(&str, &str); 16] = [
    ("CBool", "Boolean"),
    ("CByte", "Byte"),
    ("CChar", "Char"),
    ("CDate", "DateTime"),
    ("CDbl", "Double"),
    ("CDec", "Decimal"),
    ("CInt", "Int32"),
    ("CLng", "Int64"),
    ("CObj", "Object"),
    ("CSByte", "SByte"),
    ("CShort", "Int16"),
    ("CSng", "Single"),
    ("CStr", "String"),
    ("CUInt", "UInt32"),
    ("CULng", "UInt64"),
    ("CUShort", "UInt16"),
];
const CASTS: [(&str, CastKind); 3] =
    [("CType", CastKind::Converting), ("DirectCast", CastKind::Exact), ("TryCast", CastKind::OrNull)];

/// The name that `New With { table.Name }` or `Select table.Name` gives to the value.
pub fn inferred_name(value: &Expression) -> Option<Name> {
    match &value.form {
        Form::Name(name, _) | Form::Member { name, .. } => Some(name.clone()),
        Form::Call { target, arguments } if arguments.is_empty() => inferred_name(target),
        Form::IfNotNull { rest, .. } => inferred_name(rest),
        _ => None,
    }
}

impl Parser {
    pub fn operand(&mut self) -> Outcome<Expression> {
        let span = self.here();
        let form = if let Kind::Literal(value) = self.next().clone() {
            self.at += 1;
            Form::Literal(value)
        } else if let Some(flag) = self.eat_one_of(&[("True", true), ("False", false)]) {
            Form::Literal(flag.into())
        } else if self.eat("Nothing") {
            Form::Literal(Value::Null)
        } else if self.eat("Me") || self.eat("MyClass") {
            Form::This
        } else if self.eat("MyBase") {
            Form::Base
        } else if self.is_any(&[".", "!", "?."]) {
            if self.is_in_initializer { Form::Unsupported("reading a member in its object's initializer") } else { Form::With }
        } else if self.is("(") {
            return self.bracketed();
        } else if self.is("{") {
            Form::Array { item: None, sizes: Vec::new(), items: Some(self.enclosed(["{", "}"], Self::expression)?) }
        } else if self.eat(STRING_START) {
            self.interpolated()?
        } else if self.eat("New") {
            return self.creation(span);
        } else if self.eat("If") {
            self.choice(span)?
        } else if let Some(name) = self.eat_one_of(&CONVERSIONS) {
            converted(self.in_brackets(Self::expression)?, name).form
        } else if let Some(kind) = self.eat_one_of(&CASTS) {
            self.in_brackets(|parser| {
                let value = parser.expression()?.into();
                parser.expect(",")?;
                Ok(Form::Cast { kind, to: parser.kind()?, value })
            })?
        } else if self.eat("GetType") {
            Form::TypeOf(self.in_brackets(Self::kind)?)
        } else if self.eat("NameOf") {
            let name = inferred_name(&self.in_brackets(Self::expression)?);
            let name = name.map(|name| self.body.name.clone().filter(|_| &*name == RESULT).unwrap_or(name));
            Form::Literal(Value::Text(name.ok_or_else(|| syntax_error(span, "`NameOf` takes a name"))?))
        } else if (0..=usize::from(self.is_any(&["Async", "Iterator"])))
            .any(|at| self.is_at(at, "Function") || self.is_at(at, "Sub"))
        {
            self.lambda()?
        } else if self.is_at_query() {
            return self.query();
        } else if self.is("<") {
            return Err(Stop::unsupported("VB's XML literals").at(span));
        } else {
            return self.named();
        };
        Ok(Expression { span, form })
    }

    fn named(&mut self) -> Outcome<Expression> {
        self.eat_all(&["Global", "."]);
        let span = self.here();
        let mut name = match self.keyword_type() {
            Some(name) => name.into(),
            None if self.is_name_at(0) => self.word()?,
            None => return Err(self.expected("a value")),
        };
        if !self.is("(") && self.body.name.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(&name)) {
            self.body.uses_result = true;
            name = RESULT.into();
        }
        Ok(Expression { span, form: Form::Name(name, self.type_arguments()?) })
    }

    pub fn in_brackets<T>(&mut self, read: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.expect("(")?;
        let inner = read(self)?;
        self.close(")")?;
        Ok(inner)
    }

    fn bracketed(&mut self) -> Outcome<Expression> {
        let span = self.here();
        let parts = self.in_brackets(Self::tuple_parts)?;
        Ok(match <[_; 1]>::try_from(parts) {
            // In brackets a variable is only a value, which a `ByRef` parameter cannot change.
            Ok([(_, only)]) if matches!(only.form, Form::Name(..) | Form::Member { .. } | Form::Call { .. }) => {
                binary(only, Vec::new())
            }
            Ok([(_, only)]) => only,
            Err(parts) => Expression { span, form: Form::Tuple(parts) },
        })
    }

    fn tuple_parts(&mut self) -> Outcome<Vec<(Option<Name>, Expression)>> {
        self.list(|parser| {
            let name = parser.is_at(1, ":=").then(|| parser.word()).transpose()?;
            parser.eat_on(":=");
            let value = parser.expression()?;
            Ok((name.or_else(|| inferred_name(&value)), value))
        })
    }

    /// `If(test, yes, no)` or `If(value, fallback)`.
    fn choice(&mut self, span: Span) -> Outcome<Form> {
        match <[_; 2]>::try_from(self.enclosed(["(", ")"], Self::expression)?) {
            Ok([value, fallback]) => Ok(Form::Binary(value.into(), vec![(Operator::Coalesce, fallback)])),
            Err(parts) => {
                parts.try_into().map(Form::Conditional).map_err(|_| syntax_error(span, "`If( )` takes two or three values"))
            }
        }
    }

    fn interpolated(&mut self) -> Outcome<Form> {
        let mut parts = Vec::new();
        while let Kind::Text(text) = self.next().clone() {
            self.at += 1;
            parts.push(Interpolation::Text(text));
            if self.eat(STRING_END) {
                return Ok(Form::Interpolated(parts));
            }
            self.skip_lines();
            let (value, width) = (self.expression()?, self.after(",", Self::width)?.unwrap_or(0));
            let format = if let Kind::Format(format) = self.next() { Some(format.clone()) } else { None };
            self.at += usize::from(format.is_some());
            self.close("}")?;
            parts.push(Interpolation::Value { value, width, format });
        }
        Err(self.expected("the rest of the string"))
    }

    fn width(&mut self) -> Outcome<i32> {
        let sign = if self.eat("-") { -1 } else { 1 };
        let &Kind::Literal(Value::Int(width @ 0..)) = self.next() else { return Err(self.expected("a width")) };
        self.at += 1;
        Ok(sign * width)
    }

    /// What follows `New`.
    pub fn creation(&mut self, span: Span) -> Outcome<Expression> {
        if self.eat_on("With") {
            return Ok(Expression { span, form: Form::Anonymous(self.settings()?) });
        }
        let mut kind = self.element_type()?;
        let (span, has_brackets) = (kind.span, self.is("("));
        let arguments = if has_brackets && self.rank().is_none() { self.arguments()? } else { Vec::new() };
        let before_ranks = self.at;
        let ranks = self.ranks();
        if has_brackets && self.is("{") {
            kind.ranks = ranks[usize::from(arguments.is_empty())..].to_vec();
            let items = self.enclosed(["{", "}"], Self::expression)?;
            let items = (arguments.is_empty() || !items.is_empty()).then_some(items);
            let sizes = match (ranks.first(), &items) {
                (Some(rank), Some(items)) if arguments.is_empty() => crate::script::parse::lengths_of_rows(*rank, items, span),
                _ => lengths(arguments),
            };
            let form = Form::Array { item: Some(kind), sizes, items };
            return Ok(Expression { span, form });
        }
        self.at = before_ranks;
        if has_brackets && arguments.is_empty() {
            self.expect("(")?;
            self.close(")")?;
        }
        let initializers = if self.eat_on("With") {
            self.settings()?.into_iter().map(|(name, value)| Initializer::Set(name, value)).collect()
        } else if self.is("From") && !self.is_name_at(1) && self.eat_on("From") {
            self.enclosed(["{", "}"], |parser| {
                let is_several = parser.is("{");
                Ok(Initializer::Add(if is_several {
                    parser.enclosed(["{", "}"], Self::expression)?
                } else {
                    vec![parser.expression()?]
                }))
            })?
        } else {
            Vec::new()
        };
        Ok(Expression { span, form: Form::New { kind: Some(kind), arguments, initializers } })
    }

    /// `{ .Name = value, ... }`.
    fn settings(&mut self) -> Outcome<Vec<(Name, Expression)>> {
        let outer = std::mem::replace(&mut self.is_in_initializer, true);
        let settings = self.enclosed(["{", "}"], |parser| {
            let is_key = parser.is_name_at(1) || (parser.is_at(1, ".") && parser.is_at(3, "="));
            let _ = is_key && parser.eat("Key");
            if parser.is_at(2, "=") && parser.eat(".") {
                let name = parser.word()?;
                parser.expect("=")?;
                return Ok((name, parser.expression()?));
            }
            let value = parser.expression()?;
            Ok((
                inferred_name(&value).ok_or_else(|| syntax_error(value.span, "give this value a name, as in `.Name = value`"))?,
                value,
            ))
        });
        self.is_in_initializer = outer;
        settings
    }

    fn lambda(&mut self) -> Outcome<Form> {
        let _ = self.eat("Async") || self.eat("Iterator");
        let (span, keyword) = (self.here(), if self.is("Sub") { "Sub" } else { "Function" });
        self.at += 1;
        let mut function = self.signature("".into(), span)?;
        function.body = Some(if self.is_at_line_end() {
            self.function_body(&function, keyword)?
        } else {
            let outer = std::mem::take(&mut self.body);
            let only = if keyword == "Sub" { self.statement() } else { self.expression().map(returning) };
            self.body = outer;
            vec![only?]
        });
        Ok(Form::Lambda(function.into()))
    }
}
