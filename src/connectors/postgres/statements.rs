//! What a script's statements are, as far as their keywords tell.

use crate::plan::Engine;
use crate::sql::scan::{self, Token};

const CHANGES: [&str; 4] = ["insert", "update", "delete", "merge"];
const QUERIES: [&str; 3] = ["select", "values", "table"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    ChangesRows,
    Begins,
    Ends,
    Other,
}

fn is_any(token: &Token, words: &[&str]) -> bool {
    words.iter().any(|word| token.is(word))
}

/// The statements as the server counts them, without their semicolons or the comments around them.
pub fn split(sql: &str) -> Vec<&str> {
    let (mut statements, mut span, mut after_begin) = (Vec::new(), None, false);
    // Parentheses, and the blocks within a function's `BEGIN ATOMIC ... END`.
    let (mut depth, mut blocks) = (0, 0);
    for token in scan::code(sql, Engine::Postgres) {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        blocks += i32::from((after_begin && token.is("atomic")) || (blocks > 0 && token.is("case")));
        blocks -= i32::from(blocks > 0 && token.is("end"));
        after_begin = token.is("begin");
        if token.is(";") && depth == 0 && blocks == 0 {
            statements.extend(span.take().map(|(start, end)| &sql[start..end]));
        } else {
            span = Some((span.map_or(token.start, |(start, _)| start), token.start + token.text.len()));
        }
    }
    statements.extend(span.map(|(start, end)| &sql[start..end]));
    statements
}

pub fn effect(statement: &str) -> Effect {
    let mut tokens = scan::top_level(statement, Engine::Postgres);
    let verb = match tokens.next() {
        Some(first) if first.is("with") => tokens.find(|token| is_any(token, &CHANGES) || is_any(token, &QUERIES)),
        first => first,
    };
    match verb {
        Some(verb) if is_any(&verb, &CHANGES) => Effect::ChangesRows,
        Some(verb) if is_any(&verb, &["begin", "start"]) => Effect::Begins,
        Some(verb) if is_any(&verb, &["commit", "end", "rollback", "abort"]) => {
            let goes_on = tokens.find(|token| is_any(token, &["to", "no", "chain"])).is_some_and(|token| !token.is("no"));
            if goes_on { Effect::Other } else { Effect::Ends }
        }
        _ => Effect::Other,
    }
}

/// Whether a statement is a query that changes nothing, even in its `WITH`.
pub fn only_reads(statement: &str) -> bool {
    scan::is_subquery(statement, Engine::Postgres)
        && !scan::code(statement, Engine::Postgres).any(|token| is_any(&token, &CHANGES))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_semicolon_within_a_statement_does_not_end_it() {
        let function = "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; SELECT 2; END";
        let sql = format!("BEGIN;; {function}; DO $$ a; $$; SELECT ';' -- ;\n; END");
        assert_eq!(split(&sql), ["BEGIN", function, "DO $$ a; $$", "SELECT ';'", "END"]);
    }

    #[test]
    fn a_savepoint_or_a_chain_keeps_the_transaction_open() {
        let statements = ["ROLLBACK TO s", "COMMIT AND CHAIN", "COMMIT AND NO CHAIN", "end"];
        assert_eq!(statements.map(effect), [Effect::Other, Effect::Other, Effect::Ends, Effect::Ends]);
    }
}
