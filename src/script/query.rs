//! Turns the clauses of a LINQ query, in either language, into method calls.
//!
//! While a query has one range variable, its items are that variable's values. With several, each item is an anonymous object
//! of them all, which every lambda unpacks first. A parser calls `Nests::deepen` for each clause.

use super::parse::{call, lambda, member, name, parameter, returning};
use super::tree::{Action, Expression, Form, Language, Name, Statement, Type, Variable};
use super::{Outcome, Stop};
use crate::diagnostic::{Code, Span};

/// Each clause repeats them all, so the tree grows with the square of their number.
const MOST_VARIABLES: usize = 50;

/// Names that no script can write.
const ITEM: &str = "<item>";
const GROUP: &str = "<group>";

/// `Type name in items`.
pub struct Range {
    pub name: Name,
    pub declared: Option<Type>,
    pub items: Expression,
}

/// One entry of VB's `Into`. With no function it is the group itself.
pub struct Aggregate {
    pub name: Name,
    pub span: Span,
    pub function: Option<Name>,
    pub argument: Option<Expression>,
}

pub struct Query {
    language: Language,
    items: Expression,
    variables: Vec<Name>,
}

impl Query {
    /// The first `from`, and what follows C#'s `into`.
    pub fn new(language: Language, Range { name, declared, mut items }: Range) -> Self {
        if let Some(declared) = declared {
            let span = declared.span;
            let form = Form::Member { target: items.into(), name: "Cast".into(), types: vec![declared] };
            items = call(Expression { span, form }, Vec::new());
        }
        Self { language, items, variables: vec![name] }
    }

    /// A later `from`.
    pub fn and_from(self, range: Range) -> Outcome<Self> {
        let inner = Self::new(self.language, range);
        let (span, added) = (inner.items.span, inner.variables[0].clone());
        let (items, variables) = (self.lambda(inner.items), self.with(span, &inner.variables)?);
        let both = self.lambda_with(Some(added), Vec::new(), pack(span, &variables));
        Ok(Self { variables, ..self.then(span, "SelectMany", vec![items, both]) })
    }

    /// `let`.
    pub fn bind(self, name: Name, value: Expression) -> Outcome<Self> {
        let span = value.span;
        let variables = self.with(span, std::slice::from_ref(&name))?;
        let all = self.lambda_with(None, vec![declare(name, value)], pack(span, &variables));
        Ok(Self { variables, ..self.then(span, "Select", vec![all]) })
    }

    /// `join`, or with `into` a group join. `keys` are the outer one and the inner one.
    pub fn join(self, range: Range, keys: [Expression; 2], into: Option<Vec<Aggregate>>) -> Outcome<Self> {
        let (inner, [outer_key, inner_key]) = (Self::new(self.language, range), keys);
        let span = inner.items.span;
        let (method, second, added, steps) = match into {
            None => ("Join", inner.variables[0].clone(), inner.variables.clone(), Vec::new()),
            Some(into) => {
                ("GroupJoin", GROUP.into(), into.iter().map(|each| each.name.clone()).collect(), inner.declare_all(into)?)
            }
        };
        let variables = self.with(span, &added)?;
        let both = self.lambda_with(Some(second), steps, pack(span, &variables));
        let (outer_key, inner_key) = (self.lambda(outer_key), inner.lambda(inner_key));
        Ok(Self { variables, ..self.then(span, method, vec![inner.items, outer_key, inner_key, both]) })
    }

    /// Calls a method that takes a function of the range variables and keeps them: `Where`, `TakeWhile` or `SkipWhile`.
    pub fn apply(self, method: &str, body: Expression) -> Self {
        let (span, function) = (body.span, self.lambda(body));
        self.then(span, method, vec![function])
    }

    /// One key of `orderby`.
    pub fn order(self, key: Expression, is_first: bool, is_descending: bool) -> Self {
        let method = match (is_first, is_descending) {
            (true, false) => "OrderBy",
            (true, true) => "OrderByDescending",
            (false, false) => "ThenBy",
            (false, true) => "ThenByDescending",
        };
        self.apply(method, key)
    }

    /// Calls a method with plain arguments, such as `Distinct`, `Skip` or `Take`.
    pub fn then(self, span: Span, method: &str, arguments: Vec<Expression>) -> Self {
        Self { items: call(member(span, self.items, method), arguments), ..self }
    }

    /// `select`, whose values are the range variables from here on. There is at least one; a name may be empty.
    pub fn select(self, span: Span, values: Vec<(Name, Expression)>) -> Outcome<Self> {
        let variables = limited(span, values.iter().map(|value| value.0.clone()).collect())?;
        Ok(Self { variables, ..self.apply("Select", gather(span, values)) })
    }

    /// C#'s `group element by key`.
    pub fn group(self, element: Expression, key: Expression) -> Expression {
        let (span, arguments) = (key.span, vec![self.lambda(key), self.lambda(element)]);
        self.then(span, "GroupBy", arguments).items
    }

    /// VB's `Group elements By keys Into aggregates`. With no elements, the range variables are grouped.
    pub fn group_into(
        mut self,
        span: Span,
        elements: Vec<(Name, Expression)>,
        keys: Vec<(Name, Expression)>,
        into: Vec<Aggregate>,
    ) -> Outcome<Self> {
        let mut variables: Vec<Name> = keys.iter().map(|key| key.0.clone()).collect();
        let key = || member(span, name(span, GROUP), "Key");
        let part = |part: &Name| if variables.len() == 1 { key() } else { member(span, key(), part.clone()) };
        let mut body: Vec<Statement> = variables.iter().map(|each| declare(each.clone(), part(each))).collect();
        let mut arguments = vec![self.lambda(gather(span, keys))];
        if !elements.is_empty() {
            let names = limited(span, elements.iter().map(|element| element.0.clone()).collect())?;
            arguments.push(self.lambda(gather(span, elements)));
            self.variables = names;
        }
        variables.extend(into.iter().map(|each| each.name.clone()));
        let variables = limited(span, variables)?;
        body.extend(self.declare_all(into)?);
        body.push(returning(pack(span, &variables)));
        let result = lambda(self.language, span, vec![parameter(span, GROUP, None)], body);
        Ok(Self { variables, ..self.then(span, "GroupBy", arguments).then(span, "Select", vec![result]) })
    }

    /// VB's `Aggregate ... Into`: the one result, or an object of them all.
    pub fn aggregate(self, span: Span, into: Vec<Aggregate>) -> Outcome<Expression> {
        let names: Vec<Name> = into.iter().map(|each| each.name.clone()).collect();
        let mut body = self.declare_all(into)?;
        body.push(returning(pack(span, &names)));
        Ok(call(lambda(self.language, span, vec![parameter(span, GROUP, None)], body), vec![self.items]))
    }

    pub fn finish(self) -> Expression {
        self.items
    }

    /// Declares each aggregate of a group of this query's items.
    fn declare_all(&self, into: Vec<Aggregate>) -> Outcome<Vec<Statement>> {
        if let Some(first) = into.first() {
            limited(first.span, into.iter().map(|each| each.name.clone()).collect())?;
        }
        let declared = into.into_iter().map(|Aggregate { name: alias, span, function, argument }| {
            let arguments = argument.into_iter().map(|body| self.lambda(body)).collect();
            match function {
                Some(function) => declare(alias, call(member(span, name(span, GROUP), function), arguments)),
                None => declare(alias, name(span, GROUP)),
            }
        });
        Ok(declared.collect())
    }

    fn with(&self, span: Span, added: &[Name]) -> Outcome<Vec<Name>> {
        limited(span, [&self.variables, added].concat())
    }

    fn lambda(&self, value: Expression) -> Expression {
        self.lambda_with(None, Vec::new(), value)
    }

    /// A function of an item and perhaps a `second` parameter, in which `steps` and `value` see the range variables.
    fn lambda_with(&self, second: Option<Name>, steps: Vec<Statement>, value: Expression) -> Expression {
        let span = value.span;
        let unpack = |each: &Name| declare(each.clone(), member(span, name(span, ITEM), each.clone()));
        let (first, mut body) = match &self.variables[..] {
            [only] => (only.clone(), Vec::new()),
            all => (ITEM.into(), all.iter().map(unpack).collect()),
        };
        body.extend(steps);
        body.push(returning(value));
        let parameters = [first].into_iter().chain(second).map(|each| parameter(span, each, None)).collect();
        lambda(self.language, span, parameters, body)
    }
}

fn limited(span: Span, variables: Vec<Name>) -> Outcome<Vec<Name>> {
    if variables.len() > MOST_VARIABLES {
        return Err(Stop::error(Code::Limit, format!("a query has more than {MOST_VARIABLES} range variables")).at(span));
    }
    Ok(variables)
}

fn declare(name: Name, value: Expression) -> Statement {
    let span = value.span;
    Statement { span, action: Action::Declare(vec![Variable { name, span, declared: None, value: Some(value) }]) }
}

/// The item that holds these variables.
fn pack(span: Span, variables: &[Name]) -> Expression {
    gather(span, variables.iter().map(|each| (each.clone(), name(span, each.clone()))).collect())
}

/// One value as it is, and several as an anonymous object.
fn gather(span: Span, values: Vec<(Name, Expression)>) -> Expression {
    match <[_; 1]>::try_from(values) {
        Ok([(_, only)]) => only,
        Err(values) => Expression { span, form: Form::Anonymous(values) },
    }
}
