//! Follows `#if` and the other lines that begin with `#`. No symbol is defined until `#define` names it.

use std::collections::HashSet;

use super::lexer::is_in_word;
use crate::diagnostic::Span;
use crate::script::Outcome;
use crate::script::parse::{Nesting, Nests, syntax_error};

#[derive(Default)]
pub struct Preprocessor<'t> {
    defined: HashSet<&'t str>,
    open: Vec<Section>,
}

/// From an `#if` to its `#endif`.
struct Section {
    span: Span,
    is_active: bool,
    /// No later branch can be taken.
    is_settled: bool,
}

impl<'t> Preprocessor<'t> {
    pub fn is_active(&self) -> bool {
        self.open.last().is_none_or(|section| section.is_active)
    }

    /// `line` is what follows the `#`.
    pub fn read(&mut self, line: &'t str, span: Span) -> Outcome<()> {
        let (word, rest) = split_word(line);
        let rest = rest.split_once("//").map_or(rest, |parts| parts.0).trim();
        if word == "if" {
            self.open.push(Section { span, is_active: false, is_settled: !self.is_active() });
        }
        let stray = || syntax_error(span, format!("this `#{word}` has no `#if`"));
        match word {
            "if" | "elif" | "else" => {
                let section = self.open.last_mut().ok_or_else(stray)?;
                let mut condition = Condition { rest, span, defined: &self.defined, nesting: Nesting::default() };
                section.is_active = !section.is_settled && (word == "else" || condition.whole()?);
                section.is_settled |= section.is_active;
            }
            "endif" => _ = self.open.pop().ok_or_else(stray)?,
            _ if !self.is_active() => {}
            "define" => drop(self.defined.insert(rest)),
            "undef" => drop(self.defined.remove(rest)),
            "error" => return Err(syntax_error(span, format!("#error: {rest}"))),
            "region" | "endregion" | "pragma" | "nullable" | "line" | "warning" => {}
            _ => return Err(syntax_error(span, format!("`#{word}` is not a directive of C#"))),
        }
        Ok(())
    }

    pub fn finish(&self) -> Outcome<()> {
        self.open.last().map_or(Ok(()), |section| Err(syntax_error(section.span, "this `#if` has no `#endif`")))
    }
}

fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_at(text.find(|c| !is_in_word(c)).unwrap_or(text.len()))
}

struct Condition<'c> {
    rest: &'c str,
    span: Span,
    defined: &'c HashSet<&'c str>,
    nesting: Nesting,
}

impl Nests for Condition<'_> {
    fn nesting(&mut self) -> &mut Nesting {
        &mut self.nesting
    }

    fn here(&self) -> Span {
        self.span
    }
}

impl Condition<'_> {
    fn whole(&mut self) -> Outcome<bool> {
        let holds = self.any()?;
        self.checked(holds, self.rest.is_empty())
    }

    fn any(&mut self) -> Outcome<bool> {
        let (mut earlier, mut all) = (false, true);
        loop {
            all &= self.equality()?;
            if self.eat("||") {
                (earlier, all) = (earlier || all, true);
            } else if !self.eat("&&") {
                return Ok(earlier || all);
            }
        }
    }

    fn equality(&mut self) -> Outcome<bool> {
        let mut holds = self.operand()?;
        while let Some(operator) = ["==", "!="].into_iter().find(|operator| self.eat(operator)) {
            holds = (holds == self.operand()?) == (operator == "==");
        }
        Ok(holds)
    }

    fn operand(&mut self) -> Outcome<bool> {
        if self.eat("!") {
            return Ok(!self.nested(Self::operand)?);
        }
        if self.eat("(") {
            let (holds, is_closed) = (self.nested(Self::any)?, self.eat(")"));
            return self.checked(holds, is_closed);
        }
        let word;
        (word, self.rest) = split_word(self.rest);
        self.checked(word == "true" || self.defined.contains(word), !word.is_empty())
    }

    fn eat(&mut self, symbol: &str) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn checked(&self, holds: bool, is_valid: bool) -> Outcome<bool> {
        is_valid.then_some(holds).ok_or_else(|| syntax_error(self.span, "expected a condition, such as `DEBUG && !TRACE`"))
    }
}
