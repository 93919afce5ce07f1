//! Tokens to an untyped tree.

use super::lexer::{Lexer, Token};
use super::signatures::Signature;
use super::type_names::Target;
use super::{MAX_DEPTH, MAX_LENGTH, Problem, deeper};
use crate::types::{DataType, Value};

#[derive(Debug)]
pub struct Syntax {
    pub form: Form,
    pub operands: Vec<Syntax>,
    pub offset: usize,
}

#[derive(Debug)]
pub enum Form {
    Literal(Value<'static>, DataType),
    /// `source` is the component's name in `[Source].[Column]`.
    Column {
        source: Option<String>,
        name: String,
    },
    Variable(String),
    Unary(&'static str),
    /// The operators between the operands, with their offsets, applied from the left. A long chain is not a deep tree.
    Chain(Vec<(&'static str, usize)>),
    Conditional,
    Cast(Target),
    Call(&'static Signature),
}

/// From the loosest to the tightest.
const LEVELS: [&[&str]; 9] =
    [&["||"], &["&&"], &["|"], &["^"], &["&"], &["==", "!="], &["<", ">", "<=", ">="], &["+", "-"], &["*", "/", "%"]];

type Parsed = Result<Syntax, Problem>;

pub fn parse(text: &str) -> Parsed {
    if text.len() > MAX_LENGTH {
        return Err(Problem::new(0, format!("the expression is longer than {} KiB", MAX_LENGTH / 1024)));
    }
    let mut lexer = Lexer::new(text);
    let (token, offset) = lexer.token()?;
    let mut parser = Parser { lexer, token, offset, depth: 0 };
    let syntax = parser.conditional()?;
    if parser.token == Token::End { Ok(syntax) } else { Err(parser.expected("an operator")) }
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    token: Token,
    offset: usize,
    depth: usize,
}

impl Parser<'_> {
    fn advance(&mut self) -> Result<Token, Problem> {
        let (token, offset) = self.lexer.token()?;
        self.offset = offset;
        Ok(std::mem::replace(&mut self.token, token))
    }

    fn eat(&mut self, symbol: &'static str) -> Result<bool, Problem> {
        if self.token == Token::Symbol(symbol) { self.advance().map(|_| true) } else { Ok(false) }
    }

    fn expect(&mut self, symbol: &'static str) -> Result<(), Problem> {
        if self.eat(symbol)? { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn expected(&self, wanted: &str) -> Problem {
        let found = match &self.token {
            Token::Symbol("=") => "`=`; `==` compares".into(),
            Token::Word(word) if word.eq_ignore_ascii_case("and") => format!("`{word}`; write `&&`"),
            Token::Word(word) if word.eq_ignore_ascii_case("or") => format!("`{word}`; write `||`"),
            Token::Word(name) | Token::Quoted(name) => format!("`{name}`"),
            Token::Variable(name) => format!("`@[{name}]`"),
            Token::Literal(value, _) => format!("`{value}`"),
            Token::Symbol(symbol) => format!("`{symbol}`"),
            Token::End => "the end of the expression".into(),
        };
        Problem::new(self.offset, format!("expected {wanted}, but found {found}"))
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        if self.depth == MAX_DEPTH {
            return Err(Problem::too_deep(self.offset));
        }
        self.depth += 1;
        let syntax = deeper(|| parse(self));
        self.depth -= 1;
        syntax
    }

    fn conditional(&mut self) -> Parsed {
        let condition = self.binary(0)?;
        let offset = self.offset;
        if !self.eat("?")? {
            return Ok(condition);
        }
        let then = self.nested(Self::conditional)?;
        self.expect(":")?;
        Ok(Syntax { form: Form::Conditional, operands: vec![condition, then, self.nested(Self::conditional)?], offset })
    }

    fn operator(&self) -> Option<(&'static str, usize)> {
        let Token::Symbol(symbol) = self.token else { return None };
        Some((symbol, LEVELS.iter().position(|level| level.contains(&symbol))?))
    }

    fn binary(&mut self, least: usize) -> Parsed {
        let first = self.unary()?;
        let (offset, mut operands, mut operators) = (first.offset, vec![first], Vec::new());
        while let Some((symbol, level)) = self.operator().filter(|&(_, level)| level >= least) {
            operators.push((symbol, self.offset));
            self.advance()?;
            operands.push(self.nested(|parser| parser.binary(level + 1))?);
        }
        Ok(if operators.is_empty() { operands.remove(0) } else { Syntax { form: Form::Chain(operators), operands, offset } })
    }

    fn unary(&mut self) -> Parsed {
        let offset = self.offset;
        let form = match self.token {
            Token::Symbol(symbol @ ("-" | "+" | "!" | "~")) => self.advance().map(|_| Form::Unary(symbol))?,
            Token::Symbol("(") => match self.advance().map(|_| &self.token)? {
                Token::Word(word) if Target::is_name(word) => Form::Cast(self.target()?),
                _ => return self.bracketed(),
            },
            _ => return self.primary(),
        };
        Ok(Syntax { form, operands: vec![self.nested(Self::unary)?], offset })
    }

    fn bracketed(&mut self) -> Parsed {
        if let Token::Word(word) = &self.token
            && word.to_ascii_uppercase().starts_with("DT_")
        {
            // A column may be named `dt_start`, but a value never follows a column's closing bracket.
            let (unknown, inner) = (Target::unknown(word, self.offset), self.nested(Self::conditional)?);
            let is_cast = matches!(inner.form, Form::Column { .. }) && self.token == Token::Symbol(",");
            if is_cast {
                return Err(unknown);
            }
            self.expect(")")?;
            let ends = matches!(self.token, Token::End | Token::Symbol(_)) && self.token != Token::Symbol("(");
            return if ends { Ok(inner) } else { Err(unknown) };
        }
        let inner = self.nested(Self::conditional)?;
        self.expect(")").map(|()| inner)
    }

    /// A type and its closing bracket.
    fn target(&mut self) -> Result<Target, Problem> {
        let (Token::Word(name), offset) = (self.token.clone(), self.offset) else {
            return Err(self.expected("a type, such as `DT_I4`"));
        };
        self.advance()?;
        let mut arguments = Vec::new();
        while self.eat(",")? {
            let Token::Literal(Value::Int(number), _) = self.token else { return Err(self.expected("a whole number")) };
            arguments.push(number);
            self.advance()?;
        }
        self.expect(")")?;
        Target::named(&name, &arguments, offset)
    }

    fn primary(&mut self) -> Parsed {
        if matches!(self.token, Token::Symbol(_) | Token::End) {
            return Err(self.expected("a value"));
        }
        let offset = self.offset;
        let form = match self.advance()? {
            Token::Word(name) if self.token == Token::Symbol("(") && !name.eq_ignore_ascii_case("null") => {
                return self.call(&name, offset);
            }
            token => self.leaf(token, offset)?,
        };
        Ok(Syntax { form, operands: Vec::new(), offset })
    }

    fn leaf(&mut self, token: Token, offset: usize) -> Result<Form, Problem> {
        Ok(match token {
            Token::Literal(value, data_type) => Form::Literal(value, data_type),
            Token::Variable(name) => Form::Variable(name),
            Token::Word(word) if word.eq_ignore_ascii_case("true") => Form::Literal(Value::Bit(true), DataType::Bit),
            Token::Word(word) if word.eq_ignore_ascii_case("false") => Form::Literal(Value::Bit(false), DataType::Bit),
            Token::Word(word) if word.eq_ignore_ascii_case("null") => {
                if !self.eat("(")? {
                    return Err(Problem::new(offset, "NULL takes a type, as in `NULL(DT_I4)`; `ISNULL(x)` tests for it"));
                }
                Form::Literal(Value::Null, self.target()?.data_type)
            }
            Token::Word(first) | Token::Quoted(first) if self.eat(".")? => match self.token.clone() {
                Token::Word(name) | Token::Quoted(name) => self.advance().map(|_| Form::Column { source: Some(first), name })?,
                _ => return Err(self.expected("a column's name")),
            },
            Token::Word(name) | Token::Quoted(name) => Form::Column { source: None, name },
            Token::Symbol(_) | Token::End => return Err(Problem::new(offset, "expected a value")),
        })
    }

    fn call(&mut self, name: &str, offset: usize) -> Parsed {
        let signature = Signature::named(name, offset)?;
        self.expect("(")?;
        let mut operands = Vec::new();
        while !self.eat(")")? {
            if !operands.is_empty() && !self.eat(",")? {
                return Err(self.expected("`,` or `)`"));
            }
            operands.push(self.nested(Self::conditional)?);
        }
        signature.check_count(operands.len(), offset)?;
        Ok(Syntax { form: Form::Call(signature), operands, offset })
    }
}
