//! Parses LINQ queries.

use super::cursor::{Context, Parser};
use crate::script::Outcome;
use crate::script::parse::Nests;
use crate::script::query::{Aggregate, Query, Range};
use crate::script::tree::{Expression, Language};

impl Parser<'_> {
    /// Whether the `from` that is next is not just a variable of that name.
    pub fn is_query(&self) -> bool {
        self.text_at(self.declared_name(self.at + 1).unwrap_or(self.at + 1) + 1) == "in"
    }

    pub fn query(&mut self) -> Outcome<Expression> {
        self.within(Context { in_query: true, ..self.context }, |parser| {
            parser.advance();
            let mut range = parser.range_variable()?;
            loop {
                let items = parser.clauses(Query::new(Language::CSharp, range))?;
                let Some(name) = parser.after("into", Self::name)? else { return Ok(items) };
                range = Range { name, declared: None, items };
            }
        })
    }

    fn range_variable(&mut self) -> Outcome<Range> {
        let declared = if self.peek(1) == "in" { None } else { Some(self.kind()?) };
        let name = self.name()?;
        self.expect("in")?;
        Ok(Range { name, declared, items: self.expression()? })
    }

    /// Up to and with the `select` or `group`.
    fn clauses(&mut self, mut query: Query) -> Outcome<Expression> {
        loop {
            self.deepen()?;
            let span = self.here();
            query = if self.eat("from") {
                query.and_from(self.range_variable()?)?
            } else if self.eat("where") {
                query.apply("Where", self.expression()?)
            } else if self.eat("let") {
                let name = self.name()?;
                self.expect("=")?;
                query.bind(name, self.expression()?)?
            } else if self.eat("join") {
                self.join(query)?
            } else if self.eat("orderby") {
                self.ordering(query)?
            } else if self.eat("select") {
                return Ok(query.select(span, vec![("".into(), self.expression()?)])?.finish());
            } else if self.eat("group") {
                let element = self.expression()?;
                self.expect("by")?;
                return Ok(query.group(element, self.expression()?));
            } else {
                return Err(self.expected("the query's `select` or `group`"));
            };
        }
    }

    fn join(&mut self, query: Query) -> Outcome<Query> {
        let range = self.range_variable()?;
        let (span, outer) = (self.expect("on")?, self.expression()?);
        self.expect("equals")?;
        let keys = [outer, self.expression()?];
        let into = self.after("into", Self::name)?.map(|name| vec![Aggregate { name, span, function: None, argument: None }]);
        query.join(range, keys, into)
    }

    fn ordering(&mut self, mut query: Query) -> Outcome<Query> {
        let mut is_first = true;
        while is_first || self.eat(",") {
            self.deepen()?;
            let key = self.expression()?;
            query = query.order(key, is_first, !self.eat("ascending") && self.eat("descending"));
            is_first = false;
        }
        Ok(query)
    }
}
