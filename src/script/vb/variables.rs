//! Types, and the declaring of variables, parameters and arrays.

use super::RESIZE;
use super::cursor::Parser;
use super::expressions::{binary, converted, literal};
use super::statements::assignment;
use super::tokens::Kind;
use crate::script::parse::{Nests, call, name, named_type, syntax_error};
use crate::script::tree::{Action, Argument, Expression, Form, Operator, Parameter, Statement, Type, Variable};
use crate::script::{Outcome, Value};

/// Those whose .NET names differ.
pub const KEYWORD_TYPES: [(&str, &str); 7] = [
    ("Integer", "Int32"),
    ("Long", "Int64"),
    ("Short", "Int16"),
    ("UInteger", "UInt32"),
    ("ULong", "UInt64"),
    ("UShort", "UInt16"),
    ("Date", "DateTime"),
];
/// Those whose .NET names differ only by the case that they are written in.
const PLAIN_TYPES: [&str; 9] = ["Boolean", "Byte", "SByte", "Char", "Decimal", "Double", "Single", "String", "Object"];

const ONE_VALUE: &str = "a first value is for one variable; give each of these its own type and value";

/// An array's lengths, from its upper bounds.
pub fn lengths(bounds: Vec<Argument>) -> Vec<Expression> {
    let length = |Argument { value, .. }| {
        let span = value.span;
        binary(converted(value, "Int32"), vec![(Operator::Add, literal(span, 1))])
    };
    bounds.into_iter().map(length).collect()
}

/// The type of `CInt(a)` or `-1`, to which whatever is later assigned is converted.
fn evident_type(value: &Expression) -> Option<Type> {
    match &value.form {
        Form::Cast { to, .. } => Some(to.clone()),
        Form::Unary(_, operand) if matches!(operand.form, Form::Literal(Value::Int(_))) => Some(named_type(value.span, "Int32")),
        _ => None,
    }
}

/// A name, with what it says of its own type: `total%`, `count?`, `names()` or `names(9)`.
struct Declarator {
    variable: Variable,
    is_nullable: bool,
    bounds: Vec<Argument>,
    ranks: Vec<u8>,
}

impl Parser {
    pub fn kind(&mut self) -> Outcome<Type> {
        let mut kind = self.element_type()?;
        kind.ranks = self.ranks();
        Ok(kind)
    }

    /// A type without its array brackets.
    pub fn element_type(&mut self) -> Outcome<Type> {
        self.nested(|parser| {
            parser.eat_all(&["Global", "."]);
            let mut kind = named_type(parser.here(), "ValueTuple");
            if parser.is("(") {
                kind.arguments = parser.enclosed(["(", ")"], |parser| {
                    parser.at += if parser.is_at(1, "As") { 2 } else { 0 };
                    parser.kind()
                })?;
            } else if let Some(name) = parser.keyword_type() {
                kind.name = name.into();
            } else if parser.is_name_at(0) {
                let mut name = parser.word()?.to_string();
                kind.arguments = parser.type_arguments()?;
                while parser.eat_on(".") {
                    kind.span.end = parser.here().end.max(kind.span.end);
                    name.extend([".", &parser.word()?]);
                    kind.arguments = parser.type_arguments()?;
                }
                kind.name = name.into();
            } else {
                return Err(parser.expected("a type"));
            }
            kind.is_nullable = parser.eat("?");
            Ok(kind)
        })
    }

    pub fn keyword_type(&mut self) -> Option<&'static str> {
        self.eat_one_of(&KEYWORD_TYPES).or_else(|| PLAIN_TYPES.into_iter().find(|name| self.eat(name)))
    }

    /// `(Of ...)`, if that comes next.
    pub fn type_arguments(&mut self) -> Outcome<Vec<Type>> {
        let breaks = usize::from(matches!(self.token(1).kind, Kind::LineEnd));
        if !(self.is("(") && self.is_at(1 + breaks, "Of")) {
            return Ok(Vec::new());
        }
        self.at += 1 + breaks;
        self.expect("Of")?;
        let types = if self.is(")") { Vec::new() } else { self.list(Self::kind)? };
        self.close(")")?;
        Ok(types)
    }

    /// The dimensions of the `()` or `(,)` that comes next.
    pub fn rank(&self) -> Option<u8> {
        let end = (1..=32).find(|&ahead| !self.is_at(ahead.into(), ","))?;
        (self.is("(") && self.is_at(end.into(), ")")).then_some(end)
    }

    pub fn ranks(&mut self) -> Vec<u8> {
        let next = || self.rank().inspect(|&rank| self.at += usize::from(rank) + 1);
        std::iter::from_fn(next).collect()
    }

    fn declarator(&mut self) -> Outcome<Declarator> {
        let span = self.here();
        let declared = if let Kind::Name(_, Some(kind)) = self.next() { Some(named_type(span, *kind)) } else { None };
        let variable = Variable { name: self.name()?, span, declared, value: None };
        let is_nullable = self.eat("?");
        let bounds = if self.is("(") && self.rank().is_none() { self.arguments()? } else { Vec::new() };
        Ok(Declarator { variable, is_nullable, bounds, ranks: self.ranks() })
    }

    fn typed(&mut self, Declarator { mut variable, is_nullable, bounds, ranks }: Declarator, kind: Option<Type>) -> Variable {
        let span = variable.span;
        let is_array = !bounds.is_empty() || !ranks.is_empty();
        let untyped = (is_array && variable.value.is_none()).then(|| named_type(span, "Object"));
        let inferred = || variable.value.as_ref().and_then(evident_type);
        let Some(mut kind) = kind.or(variable.declared.take()).or(untyped).or_else(inferred) else { return variable };
        kind.is_nullable |= is_nullable;
        kind.ranks.splice(..0, ranks);
        if !bounds.is_empty() {
            let (item, rank) = (Some(kind.clone()), bounds.len().min(32) as u8);
            variable.value = Some(Expression { span, form: Form::Array { item, sizes: lengths(bounds), items: None } });
            kind.ranks.insert(0, rank);
        }
        if let Some((_, inner)) = kind.ranks.split_first() {
            self.arrays.push((variable.name.clone(), Type { ranks: inner.to_vec(), ..kind.clone() }));
        }
        Variable { declared: Some(kind), ..variable }
    }

    /// A name and perhaps its type, as a loop or a parameter has.
    pub fn variable(&mut self) -> Outcome<Variable> {
        let (declarator, kind) = (self.declarator()?, self.after("As", Self::attributed_type)?);
        Ok(self.typed(declarator, kind))
    }

    pub fn attributed_type(&mut self) -> Outcome<Type> {
        self.attributes()?;
        self.kind()
    }

    /// What follows `Dim`: `a, b As Integer, c = 1, d As New List(Of String)`.
    pub fn variables(&mut self) -> Outcome<Vec<Variable>> {
        Ok(self.list(Self::variables_of_one_type)?.into_iter().flatten().collect())
    }

    fn variables_of_one_type(&mut self) -> Outcome<Vec<Variable>> {
        let mut declarators = self.list(Self::declarator)?;
        let mut kind = None;
        if self.eat_all(&["As", "New"]) {
            self.create_each(&mut declarators)?;
        } else {
            kind = self.after("As", Self::kind)?;
            if self.is("=") {
                let [only] = &mut declarators[..] else { return Err(syntax_error(self.here(), ONE_VALUE)) };
                only.variable.value = self.after("=", Self::expression)?;
            }
        }
        Ok(declarators.into_iter().map(|declarator| self.typed(declarator, kind.clone())).collect())
    }

    /// In `a, b As New T`, each gets an object of its own, so the expression is read once for each.
    fn create_each(&mut self, declarators: &mut [Declarator]) -> Outcome<()> {
        let (start, is_repeated) = (self.at, declarators.len() > 1);
        for Declarator { variable, .. } in declarators {
            self.at = start;
            let value =
                if is_repeated { self.repeated(|parser| parser.creation(variable.span)) } else { self.creation(variable.span) }?;
            variable.declared = if let Form::New { kind, .. } = &value.form { kind.clone() } else { None };
            variable.value = Some(value);
        }
        Ok(())
    }

    pub fn parameter(&mut self) -> Outcome<Parameter> {
        self.attributes()?;
        let (mut by_reference, mut takes_the_rest) = (false, false);
        while self.is_any(&["ByVal", "ByRef", "Optional", "ParamArray"]) {
            by_reference |= self.is("ByRef");
            takes_the_rest |= self.is("ParamArray");
            self.at += 1;
        }
        let variable = self.variable()?;
        Ok(Parameter {
            variable: Variable { value: self.after("=", Self::expression)?, ..variable },
            by_reference,
            takes_the_rest,
        })
    }

    /// What follows `ReDim`.
    pub fn resize(&mut self) -> Outcome<Action> {
        let preserves = self.is_name_at(1) || self.is_at(1, "Me") || self.is_at(1, ".");
        let preserves = preserves && self.eat("Preserve");
        let each = self.list(|parser| {
            let start = parser.at;
            let (target, bounds) = parser.repeated(Self::array_and_bounds)?;
            parser.at = start;
            let (old, _) = parser.repeated(Self::array_and_bounds)?;
            let span = target.span;
            let known = super::operands::inferred_name(&target)
                .and_then(|name| parser.arrays.iter().rev().find(|array| array.0.eq_ignore_ascii_case(&name)));
            let form = Form::Array { item: known.map(|array| array.1.clone()), sizes: lengths(bounds), items: None };
            let value = call(name(span, RESIZE), vec![old, Expression { span, form }, literal(span, preserves)]);
            Ok(Statement { span, action: assignment(target, None, value) })
        });
        each.map(Action::Block)
    }

    fn array_and_bounds(&mut self) -> Outcome<(Expression, Vec<Argument>)> {
        let Expression { span, form } = self.postfix()?;
        match form {
            Form::Call { target, arguments } if !arguments.is_empty() => Ok((*target, arguments)),
            _ => Err(syntax_error(span, "`ReDim` needs the new upper bound, as in `ReDim names(9)`")),
        }
    }
}
