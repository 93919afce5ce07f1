//! Operators, and the members and calls that follow an operand.

use super::cursor::Parser;
use super::tokens::Kind;
use crate::diagnostic::Span;
use crate::script::parse::{Nests, call, name, named_type};
use crate::script::tree::{Argument, CastKind, Expression, Form, Operator, Pattern, UnaryOperator};
use crate::script::{Outcome, Value};

pub const COMPARISONS: [(&str, Operator); 6] = [
    ("=", Operator::Equal),
    ("<>", Operator::NotEqual),
    ("<", Operator::Less),
    ("<=", Operator::LessOrEqual),
    (">", Operator::Greater),
    (">=", Operator::GreaterOrEqual),
];

/// From those that bind most loosely.
const LEVELS: [&[(&str, Operator)]; 11] = [
    &[("Xor", Operator::Xor)],
    &[("Or", Operator::Or), ("OrElse", Operator::OrElse)],
    &[("And", Operator::And), ("AndAlso", Operator::AndAlso)],
    &COMPARISONS,
    &[("<<", Operator::ShiftLeft), (">>", Operator::ShiftRight)],
    &[("&", Operator::Concatenate)],
    &[("+", Operator::Add), ("-", Operator::Subtract)],
    &[("Mod", Operator::Remainder)],
    &[("\\", Operator::Divide)],
    &[("*", Operator::Multiply), ("/", Operator::DivideExactly)],
    &[("^", Operator::Power)],
];
const COMPARISON: usize = 3;
const POWER: usize = 10;
const WORD_COMPARISONS: [(&str, Operator); 3] = [("Is", Operator::Same), ("IsNot", Operator::Same), ("Like", Operator::Like)];

pub fn literal(span: Span, value: impl Into<Value>) -> Expression {
    Expression { span, form: Form::Literal(value.into()) }
}

pub fn not(operand: Expression) -> Expression {
    Expression { span: operand.span, form: Form::Unary(UnaryOperator::Not, operand.into()) }
}

/// As `CType` does.
pub fn converted(value: Expression, to: &str) -> Expression {
    let span = value.span;
    Expression { span, form: Form::Cast { kind: CastKind::Converting, to: named_type(span, to), value: value.into() } }
}

pub fn binary(first: Expression, others: Vec<(Operator, Expression)>) -> Expression {
    Expression { span: first.span, form: Form::Binary(first.into(), others) }
}

impl Parser {
    pub fn expression(&mut self) -> Outcome<Expression> {
        self.operation(0)
    }

    pub fn comparison_operand(&mut self) -> Outcome<Expression> {
        self.operation(COMPARISON + 1)
    }

    /// Reads operators of this level and of those that bind more tightly.
    fn operation(&mut self, loosest: usize) -> Outcome<Expression> {
        self.nested(|parser| {
            let (first, mut others) = (parser.unary()?, Vec::new());
            while let Some((level, word, operator)) = parser.operator(loosest) {
                parser.expect(word)?;
                let right = parser.operation(level + 1)?;
                let span = right.span;
                others.push((operator, right));
                if word == "IsNot" {
                    others.push((Operator::Equal, literal(span, false)));
                }
            }
            Ok(if others.is_empty() { first } else { binary(first, others) })
        })
    }

    fn operator(&self, loosest: usize) -> Option<(usize, &'static str, Operator)> {
        let mut levels =
            LEVELS.into_iter().enumerate().chain([(COMPARISON, &WORD_COMPARISONS[..])]).filter(|row| row.0 >= loosest);
        levels.find_map(|(level, row)| row.iter().find(|entry| self.is(entry.0)).map(|entry| (level, entry.0, entry.1)))
    }

    fn unary(&mut self) -> Outcome<Expression> {
        let span = self.here();
        let prefixes = [
            ("Not", (UnaryOperator::Not, COMPARISON)),
            ("-", (UnaryOperator::Minus, POWER)),
            ("+", (UnaryOperator::Plus, POWER)),
        ];
        let form = if let Some((operator, level)) = self.eat_one_of(&prefixes) {
            Form::Unary(operator, self.operation(level)?.into())
        } else if self.eat("AddressOf") {
            let method = self.postfix()?;
            return Ok(call(name(span, super::ADDRESS_OF), vec![method]));
        } else if self.is("Await") && self.is_name_at(1) {
            self.at += 1;
            self.postfix()?;
            Form::Unsupported("`Await`")
        } else if self.eat("TypeOf") {
            let value = self.comparison_operand()?;
            let is_negated = self.eat_on("IsNot");
            if !is_negated {
                self.expect("Is")?;
            }
            let pattern = Pattern::Type(self.kind()?, None);
            Form::Is(value.into(), if is_negated { Pattern::Not(pattern.into()) } else { pattern }.into())
        } else {
            return self.postfix();
        };
        Ok(Expression { span, form })
    }

    pub fn postfix(&mut self) -> Outcome<Expression> {
        let operand = self.operand()?;
        self.links(operand)
    }

    fn links(&mut self, mut target: Expression) -> Outcome<Expression> {
        loop {
            let span = target.span;
            target = if self.eat_on(".") {
                self.member_of(target)?
            } else if self.is("(") {
                Expression { span, form: Form::Call { target: target.into(), arguments: self.arguments()? } }
            } else if self.eat("!") {
                let key = literal(self.here(), Value::Text(self.word()?));
                call(target, vec![key])
            } else if self.is("?.") || (self.is("?") && (self.is_at(1, "(") || self.is_at(1, "!"))) {
                let mut receiver = Expression { span, form: Form::Receiver };
                if !self.eat("?") && self.eat_on("?.") {
                    receiver = self.member_of(receiver)?;
                }
                let rest = self.nested(|parser| parser.links(receiver))?;
                Expression { span, form: Form::IfNotNull { target: target.into(), rest: rest.into() } }
            } else {
                return Ok(target);
            };
            self.deepen()?;
        }
    }

    fn member_of(&mut self, target: Expression) -> Outcome<Expression> {
        let span = self.here();
        if self.is_any(&["<", "@", "."]) {
            return self.xml_axis();
        }
        let form = Form::Member { target: target.into(), name: self.word()?, types: self.type_arguments()? };
        Ok(Expression { span, form })
    }

    /// `.<child>`, `...<descendant>` or `.@attribute`.
    fn xml_axis(&mut self) -> Outcome<Expression> {
        let span = self.here();
        self.eat_all(&[".", "."]);
        if self.eat("@") && !self.is("<") {
            self.word()?;
        } else {
            self.expect("<")?;
            while matches!(self.next(), Kind::Word(_)) || self.is_any(&[":", "-", "."]) {
                self.at += 1;
            }
            self.close(">")?;
        }
        Ok(Expression { span, form: Form::Unsupported("VB's XML properties") })
    }

    pub fn arguments(&mut self) -> Outcome<Vec<Argument>> {
        self.enclosed(["(", ")"], |parser| {
            let name = parser.is_at(1, ":=").then(|| parser.word()).transpose()?;
            parser.eat_on(":=");
            let value = if parser.is_any(&[",", ")"]) {
                Expression { span: parser.here(), form: Form::Default(None) }
            } else {
                parser.eat_zero_to();
                parser.expression()?
            };
            Ok(Argument { name, by_reference: false, value })
        })
    }

    /// An array's bound may be written `0 To 9`.
    fn eat_zero_to(&mut self) {
        if matches!(self.next(), Kind::Literal(Value::Int(0))) && self.is_at(1, "To") {
            self.at += 2;
        }
    }
}
