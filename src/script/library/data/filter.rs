//! Reads the language of `DataColumn.Expression`, in which `DataTable.Select` and `DataView.RowFilter` are given their filters.

use std::collections::HashSet;
use std::rc::Rc;

use super::column::Column;
use super::table::Table;
use crate::diagnostic::Code;
use crate::script::{Outcome, Stop, Value};

const MAX_NESTING: usize = 64;

pub enum Term {
    Constant(Value),
    Column(Rc<Column>),
    /// Operators of one precedence, applied from the left.
    Chain(Box<Term>, Vec<(&'static str, Term)>),
    /// A function, or an operator that is not between two terms, by its name in capitals.
    Function(&'static str, Vec<Term>),
}

/// From the loosest to the tightest. `NOT` binds just more loosely than the comparisons.
const LEVELS: [&[&str]; 5] = [&["OR"], &["AND"], &["<>", "<=", ">=", "=", "<", ">", "LIKE"], &["+", "-"], &["*", "/", "%"]];
const COMPARISONS: usize = 2;

const FUNCTIONS: [(&str, usize); 7] =
    [("LEN", 1), ("TRIM", 1), ("ABS", 1), ("ISNULL", 2), ("CONVERT", 2), ("IIF", 3), ("SUBSTRING", 3)];

/// The filter, and the columns that it reads in their table's order.
pub fn parse(table: &Table, text: &str) -> Outcome<(Term, Vec<Rc<Column>>)> {
    let mut parser = Parser { table, rest: text, depth: 0, read: HashSet::new() };
    let term = parser.level(0)?;
    let read = table.columns.borrow().iter().filter(|column| parser.read.contains(&column.slot())).cloned().collect();
    if parser.rest.trim().is_empty() { Ok((term, read)) } else { Err(parser.unexpected()) }
}

struct Parser<'p> {
    table: &'p Table,
    rest: &'p str,
    depth: usize,
    /// The slots of the columns that were named.
    read: HashSet<usize>,
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn negated(term: Term, is_negated: bool) -> Term {
    if is_negated { Term::Function("NOT", vec![term]) } else { term }
}

impl<'p> Parser<'p> {
    fn unexpected(&self) -> Stop {
        let message = match self.rest.split_whitespace().next() {
            Some(word) => format!("Syntax error in the expression at '{word}'."),
            None => "Syntax error: the expression ends too early.".into(),
        };
        Stop::exception("SyntaxErrorException", message)
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest.trim_start().split_at_checked(token.len()).filter(|(start, rest)| {
            start.eq_ignore_ascii_case(token) && !(token.starts_with(is_word) && rest.starts_with(is_word))
        });
        found.map(|(_, rest)| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Outcome<()> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'p str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|next| !test(next)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn nested(&mut self, level: usize) -> Outcome<Term> {
        if self.depth == MAX_NESTING {
            return Err(Stop::error(Code::Limit, format!("a filter is nested more than {MAX_NESTING} deep")));
        }
        self.depth += 1;
        let term = stacker::maybe_grow(128 << 10, 1 << 20, || self.level(level));
        self.depth -= 1;
        term
    }

    fn level(&mut self, level: usize) -> Outcome<Term> {
        let Some(operators) = LEVELS.get(level) else { return self.operand() };
        if level == COMPARISONS && self.eat("NOT") {
            return Ok(negated(self.nested(level)?, true));
        }
        let (mut first, mut rest) = (self.level(level + 1)?, Vec::new());
        if level == COMPARISONS {
            first = self.test(first)?;
        }
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            rest.push((*operator, self.level(level + 1)?));
        }
        Ok(if rest.is_empty() { first } else { Term::Chain(first.into(), rest) })
    }

    /// `IS NULL`, `IN` or `NOT LIKE` after a term, if one is there.
    fn test(&mut self, term: Term) -> Outcome<Term> {
        if self.eat("IS") {
            let is_negated = self.eat("NOT");
            return self.expect("NULL").map(|()| negated(Term::Function("IS NULL", vec![term]), is_negated));
        }
        let is_negated = self.eat("NOT");
        if self.eat("IN") {
            self.expect("(")?;
            return Ok(negated(Term::Function("IN", self.list(vec![term])?), is_negated));
        }
        if !is_negated {
            return Ok(term);
        }
        self.expect("LIKE")?;
        Ok(negated(Term::Chain(term.into(), vec![("LIKE", self.level(COMPARISONS + 1)?)]), true))
    }

    /// Adds the terms up to a closing bracket.
    fn list(&mut self, mut terms: Vec<Term>) -> Outcome<Vec<Term>> {
        loop {
            terms.push(self.nested(0)?);
            if self.eat(")") {
                return Ok(terms);
            }
            self.expect(",")?;
            if self.eat(")") {
                return Ok(terms);
            }
        }
    }

    /// The text up to a closing mark, in which `escape` before that mark stands for it.
    fn quoted(&mut self, close: char, escape: char) -> Outcome<String> {
        let (mut text, mut rest) = (String::new(), self.rest.chars());
        while let Some(next) = rest.next() {
            if next == escape && rest.as_str().starts_with([close, escape]) {
                text.extend(rest.next());
            } else if next == close {
                self.rest = rest.as_str();
                return Ok(text);
            } else {
                text.push(next);
            }
        }
        Err(Stop::exception("SyntaxErrorException", format!("The expression lacks a closing {close}.")))
    }

    fn column(&mut self, name: &str) -> Outcome<Term> {
        let missing = || Stop::exception("EvaluateException", format!("Cannot find column [{name}]."));
        let column = self.table.column(name).ok_or_else(missing)?;
        self.read.insert(column.slot());
        Ok(Term::Column(column))
    }

    fn number(&mut self) -> Outcome<Term> {
        let start = self.rest;
        if self.take_while(|next| is_word(next) || next == '.').ends_with(['e', 'E']) && (self.eat("-") || self.eat("+")) {
            self.take_while(is_word);
        }
        let text = &start[..start.len() - self.rest.len()];
        let exact = text.parse().map(Value::Int).or_else(|_| text.parse().map(Value::Long)).ok();
        let exact = exact.or_else(|| rust_decimal::Decimal::from_str_exact(text).ok().map(Value::Decimal));
        let number = exact.or_else(|| text.parse().ok().map(Value::Double));
        number.map(Term::Constant).ok_or_else(|| {
            self.rest = start;
            self.unexpected()
        })
    }

    fn operand(&mut self) -> Outcome<Term> {
        if self.eat("(") {
            return self.nested(0).and_then(|term| self.expect(")").map(|()| term));
        }
        if let Some(sign) = ["-", "+"].into_iter().find(|sign| self.eat(sign)) {
            return Ok(Term::Chain(Term::Constant(Value::Int(0)).into(), vec![(sign, self.nested(LEVELS.len())?)]));
        }
        if self.eat("'") {
            return Ok(Term::Constant(self.quoted('\'', '\'')?.into()));
        }
        if self.eat("#") {
            let date = [self.quoted('#', '\\')?, "System.DateTime".into()];
            return Ok(Term::Function("CONVERT", date.map(|text| Term::Constant(text.into())).into()));
        }
        if let Some((_, close)) = [("[", ']'), ("`", '`')].into_iter().find(|(open, _)| self.eat(open)) {
            return self.quoted(close, '\\').and_then(|name| self.column(&name));
        }
        self.rest = self.rest.trim_start();
        if self.rest.starts_with(|next: char| next.is_ascii_digit() || next == '.') {
            return self.number();
        }
        let word = self.take_while(is_word);
        match &*word.to_ascii_uppercase() {
            "" => Err(self.unexpected()),
            "TRUE" => Ok(Term::Constant(true.into())),
            "FALSE" => Ok(Term::Constant(false.into())),
            "NULL" => Ok(Term::Constant(Value::DbNull)),
            "PARENT" | "CHILD" => Err(Stop::unsupported("relations in a filter")),
            name if self.eat("(") => match (FUNCTIONS.iter().find(|(known, _)| *known == name), self.list(Vec::new())?) {
                (Some((name, arity)), terms) if terms.len() == *arity => Ok(Term::Function(name, terms)),
                _ => Err(Stop::unsupported(format!("`{word}` with these arguments in a filter"))),
            },
            _ => self.column(word),
        }
    }
}
