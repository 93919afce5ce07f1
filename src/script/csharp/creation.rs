//! Parses `new`: objects, arrays, anonymous types and their initializers.

use super::cursor::Parser;
use super::operands::{ERASED, implied_name};
use crate::script::Outcome;
use crate::script::parse::{self, Nests, syntax_error};
use crate::script::tree::{Expression, Form, Initializer, Name, Type};

impl Parser<'_> {
    pub fn creation(&mut self) -> Outcome<Form> {
        self.advance();
        if self.is("{") {
            return self.list("{}", Self::anonymous_member).map(Form::Anonymous);
        }
        if let Some(rank) = self.rank()? {
            return self.array_items(rank, None, Vec::new());
        }
        let is_erased = self.is_erased();
        let is_tuple_array = self.end_of(self.at, |ends| ends.group).is_some_and(|end| self.text_at(end) == "[");
        let kind = if self.is("(") && !is_tuple_array { None } else { Some(self.kind()?) };
        match kind {
            Some(kind) if !kind.ranks.is_empty() => self.array_of(kind),
            Some(item) if self.is("[") => self.sized_array(item),
            _ if !matches!(self.peek(0), "(" | "{") => Err(self.expected("`(`, `[` or `{` after the type")),
            _ => {
                let arguments = if self.is("(") { self.arguments("()")? } else { Vec::new() };
                let initializers = if self.is("{") { self.initializers()? } else { Vec::new() };
                Ok(if is_erased { Form::Unsupported(ERASED) } else { Form::New { kind, arguments, initializers } })
            }
        }
    }

    fn anonymous_member(&mut self) -> Outcome<(Name, Expression)> {
        let (name, value) = (self.assigned_name()?, self.expression()?);
        match name.or_else(|| implied_name(&value)) {
            Some(name) => Ok((name, value)),
            None => Err(syntax_error(value.span, "this member needs a name, as in `new { Name = ... }`")),
        }
    }

    /// `Name =`, if that is next.
    fn assigned_name(&mut self) -> Outcome<Option<Name>> {
        if self.peek(1) != "=" {
            return Ok(None);
        }
        let name = self.name()?;
        self.advance();
        Ok(Some(name))
    }

    /// What follows the `=` of a declaration, which for an array may be a bare `{ 1, 2 }`.
    pub fn initial_value(&mut self, declared: Option<&Type>) -> Outcome<Expression> {
        match declared {
            Some(kind) if self.is("{") && !kind.ranks.is_empty() => {
                Ok(Expression { span: self.here(), form: self.array_of(kind.clone())? })
            }
            _ => self.expression(),
        }
    }

    fn array_of(&mut self, mut array: Type) -> Outcome<Form> {
        let rank = array.ranks.remove(0);
        self.array_items(rank, Some(array), Vec::new())
    }

    fn sized_array(&mut self, mut item: Type) -> Outcome<Form> {
        let sizes = self.list("[]", Self::expression)?;
        while let Some(rank) = self.rank()? {
            item.ranks.push(rank);
        }
        if self.is("{") {
            return self.array_items(sizes.len().try_into().unwrap_or(u8::MAX), Some(item), sizes);
        }
        Ok(Form::Array { item: Some(item), sizes, items: None })
    }

    fn array_items(&mut self, rank: u8, item: Option<Type>, sizes: Vec<Expression>) -> Outcome<Form> {
        let items = self.rows(rank)?;
        let sizes = if sizes.is_empty() { parse::lengths_of_rows(rank, &items, self.here()) } else { sizes };
        Ok(Form::Array { item, sizes, items: Some(items) })
    }

    fn rows(&mut self, rank: u8) -> Outcome<Vec<Expression>> {
        self.list("{}", |parser| {
            if rank < 2 {
                return parser.expression();
            }
            let (span, items) = (parser.here(), parser.nested(|parser| parser.rows(rank - 1))?);
            Ok(Expression { span, form: Form::Array { item: None, sizes: Vec::new(), items: Some(items) } })
        })
    }

    pub fn initializers(&mut self) -> Outcome<Vec<Initializer>> {
        self.nested(|parser| parser.list("{}", Self::initializer))
    }

    fn initializer(&mut self) -> Outcome<Initializer> {
        Ok(match self.assigned_name()? {
            Some(name) if self.is("{") => Initializer::Fill(name, self.initializers()?),
            Some(name) => Initializer::Set(name, self.expression()?),
            None if self.is("{") => Initializer::Add(self.list("{}", Self::expression)?),
            None if self.is("[") => {
                let (index, span) = (self.list("[]", Self::expression)?, self.expect("=")?);
                let filling = |_| Expression { span, form: Form::Unsupported("an initializer that fills an element") };
                Initializer::SetIndex(index, if self.is("{") { self.initializers().map(filling)? } else { self.expression()? })
            }
            None => Initializer::Add(vec![self.expression()?]),
        })
    }
}
