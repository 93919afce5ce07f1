//! T-SQL for the other engines: the literals and plain expressions of a Biml table.

use super::dialect;
use super::scan::{self, Kind};
use crate::plan::Engine;
use crate::types::{DataType, TableName, Value, convert};

/// What is outside the subset, and where in the text it starts.
pub struct Refusal {
    pub message: String,
    pub offset: usize,
}

const PLAIN_WORDS: &[&str] = &["and", "or", "not", "is", "null", "in", "between"];

/// A value of `data_type`, or else a condition.
pub fn expression(tsql: &str, data_type: Option<DataType>, engine: Engine) -> Result<String, Refusal> {
    if engine == Engine::SqlServer {
        return Ok(tsql.into());
    }
    let (dialect, inner) = (dialect(engine), tsql.trim_start_matches('(').trim_end_matches(')'));
    let tokens: Vec<_> = scan::code(tsql, Engine::SqlServer).collect();
    if let Some(value) =
        data_type.filter(|to| !to.is_text()).and_then(|to| convert(Value::from(inner.trim_matches('\'')), to).ok())
    {
        return Ok(dialect.literal(&value));
    }
    let mut translated = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let next = tokens.get(at + 1);
        match token.kind {
            Kind::Word if token.is("N") && next.is_some_and(|next| next.kind == Kind::String) => {}
            Kind::Word
                if token.text.starts_with(|c: char| c.is_ascii_digit()) || PLAIN_WORDS.iter().any(|word| token.is(word)) =>
            {
                translated.push(format!(" {} ", token.text));
            }
            _ if token.is("+") || (token.kind == Kind::Word && next.is_some_and(|next| next.is("("))) => {
                return Err(Refusal {
                    message: format!("bimlc does not translate `{}` for {engine}", token.text),
                    offset: token.start,
                });
            }
            Kind::Word | Kind::QuotedName => translated.push(dialect.quote(&TableName::parse(token.text).name)),
            _ => translated.push(token.text.into()),
        }
    }
    Ok(translated.concat().replace(" . ", ".").trim().into())
}
