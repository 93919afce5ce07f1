//! Parses types.

use super::cursor::Parser;
use crate::diagnostic::Code;
use crate::script::parse::{Nests, named_type, syntax_error};
use crate::script::tree::{Name, Type};
use crate::script::{Outcome, Stop};

const MOST_DIMENSIONS: usize = 32;

/// Each variable of a declaration holds a copy of its type.
const LONGEST: usize = 300;

/// The .NET name of a type that is a keyword.
pub fn keyword_type(word: &str) -> Option<&'static str> {
    Some(match word {
        "bool" => "Boolean",
        "byte" => "Byte",
        "char" => "Char",
        "decimal" => "Decimal",
        "double" => "Double",
        "float" => "Single",
        "int" => "Int32",
        "long" => "Int64",
        "object" => "Object",
        "sbyte" => "SByte",
        "short" => "Int16",
        "string" => "String",
        "uint" => "UInt32",
        "ulong" => "UInt64",
        "ushort" => "UInt16",
        "void" => "Void",
        _ => return None,
    })
}

impl Parser<'_> {
    pub fn kind(&mut self) -> Outcome<Type> {
        self.nested(|parser| parser.suffixed(false))
    }

    /// `None` for `var`.
    pub fn declared_kind(&mut self) -> Outcome<Option<Type>> {
        if self.peek(1) != "." && self.eat("var") { Ok(None) } else { self.kind().map(Some) }
    }

    /// A type after `is` or `as`, where a `?` may begin the branches of a conditional.
    pub fn tested_kind(&mut self) -> Outcome<Type> {
        self.nested(|parser| parser.suffixed(true))
    }

    /// Where the name stands, if a type and then a name begin at `at`.
    pub fn declared_name(&self, at: usize) -> Option<usize> {
        self.end_of(at, |ends| ends.kind).filter(|&end| self.is_name_at(end) && self.text_at(at) != "await")
    }

    /// Whether the next type is a parameter of a class. Only an instance knows what it stands for.
    pub fn is_erased(&self) -> bool {
        self.type_parameters.iter().any(|name| **name == *self.peek(0)) && self.peek(1) != "."
    }

    fn suffixed(&mut self, is_tested: bool) -> Outcome<Type> {
        let (start, mut kind) = (self.at, self.element_kind()?);
        loop {
            if self.at - start > LONGEST {
                return Err(
                    Stop::error(Code::Limit, format!("this type has more than {LONGEST} words and symbols")).at(kind.span)
                );
            } else if self.is("?") && !(is_tested && self.starts_expression(self.at + 1)) {
                self.advance();
                kind.is_nullable |= kind.ranks.is_empty();
            } else if let Some(rank) = self.rank()? {
                kind.ranks.push(rank);
            } else {
                return Ok(kind);
            }
        }
    }

    /// The dimensions of `[]` or `[,]`, if that is next.
    pub fn rank(&mut self) -> Outcome<Option<u8>> {
        if !self.is("[") || !matches!(self.peek(1), "," | "]") {
            return Ok(None);
        }
        let (span, rank) = (self.advance(), 1 + self.skip_commas());
        self.expect("]")?;
        if rank > MOST_DIMENSIONS {
            return Err(syntax_error(span, format!("an array has at most {MOST_DIMENSIONS} dimensions")));
        }
        Ok(Some(rank as u8))
    }

    fn skip_commas(&mut self) -> usize {
        std::iter::from_fn(|| self.eat(",").then_some(())).count()
    }

    fn element_kind(&mut self) -> Outcome<Type> {
        let mut span = self.here();
        let is_any = self.is("dynamic");
        if let Some(name) = keyword_type(self.peek(0)).or(is_any.then_some("Object")) {
            return Ok(named_type(self.advance(), name));
        }
        if self.is("(") {
            let arguments = self.list("()", |parser| {
                let kind = parser.kind()?;
                Ok(Type { label: parser.is_name_at(parser.at).then(|| parser.name()).transpose()?, ..kind })
            })?;
            return Ok(Type { arguments, ..named_type(span, "ValueTuple") });
        }
        self.skip_qualifier();
        if !self.is_name_at(self.at) {
            return Err(self.expected("a type"));
        }
        let mut name = String::new();
        loop {
            span.end = if self.here().file == span.file { span.end.max(self.here().end) } else { span.end };
            name += &self.name()?;
            let mut arguments = if self.is("<") { self.type_arguments()? } else { Vec::new() };
            if self.eat(".") {
                name.push('.');
            } else if let ("Nullable" | "System.Nullable", 1) = (&*name, arguments.len()) {
                return Ok(Type { is_nullable: true, ..arguments.remove(0) });
            } else {
                return Ok(Type { arguments, ..named_type(span, name) });
            }
        }
    }

    /// Passes `global::`.
    pub fn skip_qualifier(&mut self) {
        if self.peek(1) == "::" && self.is_name_at(self.at) {
            self.at += 2;
        }
    }

    /// There are none in `typeof(Dictionary<,>)`.
    pub fn type_arguments(&mut self) -> Outcome<Vec<Type>> {
        self.expect("<")?;
        let arguments = if self.skip_commas() > 0 || self.is(">") { Vec::new() } else { self.separated(Self::kind)? };
        self.expect(">")?;
        Ok(arguments)
    }

    pub fn type_parameters(&mut self) -> Outcome<Vec<Name>> {
        if !self.is("<") {
            return Ok(Vec::new());
        }
        self.list("<>", |parser| {
            parser.skip_attributes()?;
            parser.at += usize::from(matches!(parser.peek(0), "in" | "out"));
            parser.name()
        })
    }

    /// Passes `where T : class, new()`.
    pub fn skip_constraints(&mut self) -> Outcome<()> {
        while self.eat("where") {
            self.name()?;
            self.expect(":")?;
            self.separated(|parser| match parser.peek(0) {
                "new" | "class" | "struct" | "default" => {
                    parser.advance();
                    parser.eat("?");
                    if parser.is("(") { parser.skip_group() } else { Ok(()) }
                }
                _ => parser.kind().map(drop),
            })?;
        }
        Ok(())
    }
}
