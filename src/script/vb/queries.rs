//! VB's LINQ queries.

use super::cursor::Parser;
use super::operands::inferred_name;
use super::tokens::Kind;
use crate::diagnostic::Span;
use crate::script::parse::Nests;
use crate::script::query::{Aggregate, Query, Range};
use crate::script::tree::{Expression, Form, Language, Name};
use crate::script::{Outcome, Stop};

impl Parser {
    pub fn is_at_query(&self) -> bool {
        let name = 1 + usize::from(matches!(self.token(1).kind, Kind::LineEnd));
        let follows = ["In", "As"].iter().any(|word| self.is_at(name + 1, word))
            || (matches!(self.token(name + 1).kind, Kind::LineEnd) && self.is_at(name + 2, "In"));
        self.is_any(&["From", "Aggregate"]) && self.is_name_at(name) && follows
    }

    pub fn query(&mut self) -> Outcome<Expression> {
        let (span, is_aggregate) = (self.here(), self.is("Aggregate"));
        self.at += 1;
        self.skip_lines();
        let mut query = Query::new(Language::VisualBasic, self.range()?);
        if self.eat_on(",") {
            query = self.sources(query)?;
        }
        loop {
            self.deepen()?;
            self.deepen()?;
            let span = self.here();
            query = if self.clause(&["From"]) {
                self.sources(query)?
            } else if self.clause(&["Where"]) {
                query.apply("Where", self.expression()?)
            } else if self.clause(&["Select"]) {
                query.select(span, self.named_values()?)?
            } else if self.clause(&["Let"]) {
                self.named_values()?.into_iter().try_fold(query, |query, (name, value)| query.bind(name, value))?
            } else if self.clause(&["Order", "By"]) {
                self.order(query)?
            } else if self.clause(&["Distinct"]) {
                query.then(span, "Distinct", Vec::new())
            } else if self.clause(&["Skip", "While"]) {
                query.apply("SkipWhile", self.expression()?)
            } else if self.clause(&["Take", "While"]) {
                query.apply("TakeWhile", self.expression()?)
            } else if let Some(method) = ["Skip", "Take"].into_iter().find(|method| self.clause(&[method])) {
                query.then(span, method, vec![self.expression()?])
            } else if self.clause(&["Join"]) {
                self.join(query, false)?
            } else if self.clause(&["Group", "Join"]) {
                self.join(query, true)?
            } else if self.clause(&["Group"]) {
                self.group(query, span)?
            } else if self.clause(&["Aggregate"]) {
                return Err(Stop::unsupported("`Aggregate` as a later clause of a query").at(span));
            } else {
                break;
            };
        }
        if is_aggregate { query.aggregate(span, self.aggregates()?) } else { Ok(query.finish()) }
    }

    /// Passes these keywords, on this line or the very next, where they do not start a statement.
    fn clause(&mut self, words: &[&str]) -> bool {
        let start = self.at;
        self.at += usize::from(self.is_at_line_end());
        let is_statement = self.at > start && ["Case", "=", "&=", "+=", "."].iter().any(|next| self.is_at(1, next));
        if is_statement || !self.eat_all(words) {
            self.at = start;
            return false;
        }
        if words != ["Distinct"] {
            self.skip_lines();
        }
        true
    }

    fn expect_clause(&mut self, word: &str) -> Outcome<()> {
        self.skip_lines();
        self.expect(word)
    }

    fn range(&mut self) -> Outcome<Range> {
        let variable = self.variable()?;
        self.expect_clause("In")?;
        Ok(Range { name: variable.name, declared: variable.declared, items: self.expression()? })
    }

    fn sources(&mut self, query: Query) -> Outcome<Query> {
        self.list(|parser| parser.deepen().and_then(|()| parser.range()))?.into_iter().try_fold(query, Query::and_from)
    }

    /// `name =`, if that comes next.
    fn alias(&mut self) -> Outcome<Option<Name>> {
        if !(self.is_name_at(0) && (self.is_at(1, "=") || self.is_at(1, "As"))) {
            return Ok(None);
        }
        let variable = self.variable()?;
        if variable.declared.is_some() {
            return Err(Stop::unsupported("a type for a computed variable of a query").at(variable.span));
        }
        self.expect("=")?;
        Ok(Some(variable.name))
    }

    fn named_values(&mut self) -> Outcome<Vec<(Name, Expression)>> {
        self.list(|parser| {
            parser.deepen()?;
            let (alias, value) = (parser.alias()?, parser.expression()?);
            Ok((alias.or_else(|| inferred_name(&value)).unwrap_or_default(), value))
        })
    }

    fn order(&mut self, query: Query) -> Outcome<Query> {
        let keys = self.list(|parser| {
            parser.deepen()?;
            Ok((parser.expression()?, parser.eat_one_of(&[("Ascending", false), ("Descending", true)]) == Some(true)))
        })?;
        Ok(keys
            .into_iter()
            .enumerate()
            .fold(query, |query, (position, (key, descends))| query.order(key, position == 0, descends)))
    }

    fn join(&mut self, query: Query, is_group: bool) -> Outcome<Query> {
        let range = self.range()?;
        self.expect_clause("On")?;
        let (span, mut outer, mut inner) = (self.here(), Vec::new(), Vec::new());
        loop {
            let start = self.at;
            let left = self.comparison_operand()?;
            // Either side of `Equals` may be the joined one.
            let is_named = |at: usize| matches!(&self.tokens[at].kind, Kind::Word(name) | Kind::Name(name, _) if name.eq_ignore_ascii_case(&range.name));
            let is_inner = (start..self.at).any(|at| is_named(at) && !matches!(self.tokens[at - 1].kind, Kind::Symbol(".")));
            self.expect_clause("Equals")?;
            let right = self.comparison_operand()?;
            let (outer_key, inner_key) = if is_inner { (right, left) } else { (left, right) };
            outer.push((None, outer_key));
            inner.push((None, inner_key));
            if !self.eat_on("And") {
                break;
            }
        }
        let keys = [outer, inner].map(|parts| match <[_; 1]>::try_from(parts) {
            Ok([(_, only)]) => only,
            Err(parts) => Expression { span, form: Form::Tuple(parts) },
        });
        query.join(range, keys, is_group.then(|| self.aggregates()).transpose()?)
    }

    fn group(&mut self, query: Query, span: Span) -> Outcome<Query> {
        let elements = if self.is("By") { Vec::new() } else { self.named_values()? };
        self.expect_clause("By")?;
        query.group_into(span, elements, self.named_values()?, self.aggregates()?)
    }

    /// `Into` and what follows it.
    fn aggregates(&mut self) -> Outcome<Vec<Aggregate>> {
        self.expect_clause("Into")?;
        self.list(|parser| {
            let (alias, span, is_group) = (parser.alias()?, parser.here(), parser.is("Group"));
            let function = parser.name()?;
            let argument =
                if parser.is("(") && !parser.eat_all(&["(", ")"]) { Some(parser.in_brackets(Self::expression)?) } else { None };
            Ok(Aggregate { name: alias.unwrap_or(function.clone()), span, function: (!is_group).then_some(function), argument })
        })
    }
}
