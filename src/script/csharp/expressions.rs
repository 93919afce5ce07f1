//! Parses the operators of expressions, from assignment down to the prefixes.

use super::cursor::Parser;
use super::lexer::Kind;
use super::types::keyword_type;
use crate::script::parse::{self, Nests};
use crate::script::tree::{CastKind, Expression, Form, Operator, UnaryOperator};
use crate::script::{Outcome, Value};

/// How tightly `<` binds, and `is` and `as` with it.
pub const RELATION: u8 = 7;

const OPERATORS: [(&str, Operator, u8); 19] = [
    ("??", Operator::Coalesce, 0),
    ("||", Operator::OrElse, 1),
    ("&&", Operator::AndAlso, 2),
    ("|", Operator::Or, 3),
    ("^", Operator::Xor, 4),
    ("&", Operator::And, 5),
    ("==", Operator::Equal, 6),
    ("!=", Operator::NotEqual, 6),
    ("<", Operator::Less, RELATION),
    ("<=", Operator::LessOrEqual, RELATION),
    (">", Operator::Greater, RELATION),
    (">=", Operator::GreaterOrEqual, RELATION),
    ("<<", Operator::ShiftLeft, 8),
    (">>", Operator::ShiftRight, 8),
    ("+", Operator::Add, 9),
    ("-", Operator::Subtract, 9),
    ("*", Operator::Multiply, 10),
    ("/", Operator::Divide, 10),
    ("%", Operator::Remainder, 10),
];

/// With how tightly it binds.
pub fn binary_operator(symbol: &str) -> Option<(Operator, u8)> {
    OPERATORS.iter().find(|entry| entry.0 == symbol).map(|entry| (entry.1, entry.2))
}

impl<'t> Parser<'t> {
    pub fn expression(&mut self) -> Outcome<Expression> {
        self.nested(|parser| {
            if parser.is_lambda() {
                return parser.lambda();
            }
            let left = parser.binary(0)?;
            if parser.is("?") { parser.conditional(left) } else { parser.assignment(left) }
        })
    }

    fn conditional(&mut self, test: Expression) -> Outcome<Expression> {
        self.deepen()?;
        let (span, then) = (self.advance(), self.expression()?);
        self.expect(":")?;
        Ok(Expression { span, form: Form::Conditional([test, then, self.expression()?].into()) })
    }

    /// Just `target`, if no `=` or `+=` follows it.
    fn assignment(&mut self, target: Expression) -> Outcome<Expression> {
        let (symbol, length) = self.symbol();
        let Some(operator) = symbol.strip_suffix('=') else { return Ok(target) };
        let (span, operator) = (self.here(), binary_operator(operator).map(|found| found.0));
        let is_discard = match &target.form {
            Form::Name(name, _) => &**name == "_" && !self.has_underscore,
            Form::Member { .. } | Form::Index { .. } | Form::Tuple(_) | Form::Unsupported(_) => false,
            _ => return Err(parse::syntax_error(span, "only a variable, a property or an element can be assigned to")),
        };
        self.deepen()?;
        self.at += length;
        let value = self.expression()?;
        Ok(if is_discard {
            value
        } else {
            Expression { span, form: Form::Assign { target: target.into(), operator, value: value.into() } }
        })
    }

    /// The next operator, and how many tokens make it.
    pub fn symbol(&self) -> (&'t str, usize) {
        if !self.is(">") {
            return (self.peek(0), 1);
        }
        let joined = |ahead: usize| if self.touches_next(self.at + ahead - 1) { self.peek(ahead) } else { "" };
        match (joined(1), joined(2)) {
            (">", "=") => (">>=", 3),
            (">", ">") => (">>>", 3),
            (">", _) => (">>", 2),
            ("=", _) => (">=", 2),
            _ => (">", 1),
        }
    }

    /// An expression whose operators bind at least as tightly as `loosest`.
    pub fn operand(&mut self, loosest: u8) -> Outcome<Expression> {
        self.nested(|parser| parser.binary(loosest))
    }

    fn binary(&mut self, loosest: u8) -> Outcome<Expression> {
        let mut left = self.unary()?;
        loop {
            let span = self.here();
            let form = match self.symbol().0 {
                "switch" if self.peek(1) == "{" => self.switch_expression(left)?,
                "with" if self.peek(1) == "{" => {
                    self.advance();
                    self.initializers().map(|_| Form::Unsupported("`with`"))?
                }
                ".." => self.range()?,
                ">>>" => {
                    self.at += 3;
                    self.operand(RELATION + 2).map(|_| Form::Unsupported("`>>>`"))?
                }
                "is" if loosest <= RELATION => {
                    self.advance();
                    Form::Is(left.into(), self.pattern(true)?.into())
                }
                "as" if loosest <= RELATION => {
                    self.advance();
                    Form::Cast { kind: CastKind::OrNull, to: self.tested_kind()?, value: left.into() }
                }
                symbol => match binary_operator(symbol) {
                    Some((_, level)) if level >= loosest => Form::Binary(left.into(), self.operands(level)?),
                    _ => return Ok(left),
                },
            };
            self.deepen()?;
            left = Expression { span, form };
        }
    }

    /// The run of operators of one level, each with its right operand.
    fn operands(&mut self, level: u8) -> Outcome<Vec<(Operator, Expression)>> {
        let mut operands = Vec::new();
        while let Some((operator, _)) = binary_operator(self.symbol().0).filter(|found| found.1 == level) {
            self.at += self.symbol().1;
            operands.push((operator, self.operand(level + 1)?));
        }
        Ok(operands)
    }

    fn range(&mut self) -> Outcome<Form> {
        self.advance();
        if self.starts_expression(self.at) {
            self.nested(Self::unary)?;
        }
        Ok(Form::Unsupported("a range with `..`"))
    }

    fn unary(&mut self) -> Outcome<Expression> {
        let (span, symbol) = (self.here(), self.peek(0));
        let form = match symbol {
            "-" if matches!(self.peek(1), "2147483648" | "9223372036854775808") => {
                let least = if self.peek(1) == "2147483648" { Value::Int(i32::MIN) } else { Value::Long(i64::MIN) };
                self.at += 2;
                Form::Literal(least)
            }
            "-" => Form::Unary(UnaryOperator::Minus, self.prefixed()?),
            "+" => Form::Unary(UnaryOperator::Plus, self.prefixed()?),
            "!" | "~" => Form::Unary(UnaryOperator::Not, self.prefixed()?),
            "++" | "--" => {
                Form::Increment { target: self.prefixed()?, by: if symbol == "++" { 1 } else { -1 }, gives_old: false }
            }
            "^" => self.prefixed().map(|_| Form::Unsupported("an index from the end with `^`"))?,
            "ref" => self.prefixed().map(|_| Form::Unsupported("a reference as a value"))?,
            "await" if self.starts_operand(self.at + 1) => self.prefixed().map(|_| Form::Unsupported("`await`"))?,
            ".." => self.range()?,
            "throw" => {
                self.advance();
                Form::Throw(self.operand(0)?.into())
            }
            "(" if self.is_cast() => {
                Form::Cast { kind: CastKind::Exact, to: self.in_brackets(Self::kind)?, value: self.nested(Self::unary)?.into() }
            }
            _ => return self.primary().and_then(|primary| self.postfixes(primary)),
        };
        Ok(Expression { span, form })
    }

    fn prefixed(&mut self) -> Outcome<Box<Expression>> {
        self.advance();
        self.nested(Self::unary).map(Box::new)
    }

    /// `(a) - b` subtracts, while `(int) - b` casts.
    pub fn is_cast(&self) -> bool {
        let Some(end) = self.end_of(self.at + 1, |ends| ends.kind).filter(|&end| self.text_at(end) == ")") else { return false };
        let is_surely_type = keyword_type(self.peek(1)).is_some() || matches!(self.text_at(end - 1), "?" | "]" | ">");
        match self.text_at(end + 1) {
            "!" | "~" => self.starts_expression(end + 2),
            "++" | "--" => self.is_name_at(end + 2),
            "when" | "and" | "or" | "with" if !is_surely_type => false,
            _ => self.starts_operand(end + 1) || is_surely_type && self.starts_expression(end + 1),
        }
    }

    pub fn starts_expression(&self, at: usize) -> bool {
        self.starts_operand(at) || matches!(self.text_at(at), "+" | "-" | "!" | "~" | "++" | "--" | "^" | "throw")
    }

    fn starts_operand(&self, at: usize) -> bool {
        let text = self.text_at(at);
        match self.token_at(at).kind {
            Kind::Literal(_) | Kind::Unsupported(_) | Kind::Interpolated => true,
            Kind::Keyword => !matches!(text, "is" | "as" | "in" | "switch"),
            _ => text == "(" || self.is_name_at(at),
        }
    }
}
