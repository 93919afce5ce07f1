//! `bimlc eval`.

use super::flags::pairs;
use super::{Exit, Outcome, Stop, terminal};
use crate::diagnostic::{Code, Error, Report, Span};
use crate::expression::{Expression, Problem, Scope};
use crate::types::{DataType, Value, position_of};

#[derive(clap::Args)]
pub struct Arguments {
    /// Such as 'UPPER("a") + (DT_WSTR,4)YEAR(GETDATE())'
    #[arg(allow_hyphen_values = true)]
    expression: String,
    /// Give a variable a value (repeatable)
    #[arg(long = "set", value_name = "NAME=VALUE")]
    values: Vec<String>,
    /// Print the value and its type as JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(arguments: &Arguments) -> Outcome {
    let mut given = pairs(&arguments.values, "`--set` takes NAME=VALUE")?;
    // Of two values for one name, the last holds.
    given.reverse();
    let variable = |name: &str| {
        let names = || given.iter().map(|(name, _)| name.as_str());
        let position = position_of(names(), name)
            .or_else(|| position_of(names(), bare(name)))
            .or_else(|| position_of(names().map(bare), name));
        position.map(|position| typed(&given[position].1))
    };
    let scope = Scope { columns: &[], variable: &|name| variable(name).map(|(_, data_type)| data_type) };
    let expression =
        Expression::compile(&arguments.expression, &scope).map_err(|problem| explain(&arguments.expression, problem))?;
    let value = expression.scalar(&|name| Ok(variable(name).ok_or_else(|| Error::usage(format!("`{name}` is not set")))?.0))?;
    if arguments.json {
        let text = (!value.is_null()).then(|| value.to_string());
        return Ok(terminal::print_json(&serde_json::json!({ "type": expression.data_type(), "value": text }))?);
    }
    Ok(terminal::print(&match value {
        Value::Text(text) => format!("\"{text}\"\n"),
        Value::Bit(true) => "TRUE\n".into(),
        Value::Bit(false) => "FALSE\n".into(),
        _ => format!("{value}\n"),
    })?)
}

/// Without its namespace.
fn bare(name: &str) -> &str {
    name.rsplit_once("::").map_or(name, |(_, bare)| bare)
}

/// A number or a Boolean only if that prints as it was written, so that `007` keeps its zeros.
fn typed(text: &str) -> (Value<'static>, DataType) {
    let literal = Expression::compile(text, &Scope { columns: &[], variable: &|_| None }).ok();
    match literal.and_then(|literal| Some((literal.scalar(&|_| Ok(Value::Null)).ok()?, literal.data_type()))) {
        Some((Value::Bit(bit), data_type)) if text.eq_ignore_ascii_case(&bit.to_string()) => (Value::Bit(bit), data_type),
        Some((number, data_type)) if data_type.is_number() && number.to_string() == text => (number, data_type),
        _ => (text.to_owned().into(), DataType::TEXT),
    }
}

fn explain(text: &str, Problem { message, offset }: Problem) -> Stop {
    let mut report = Report::default();
    let file = report.sources.add("expression", text);
    report.error(Code::InvalidValue, Span::new(file, offset..text.ceil_char_boundary(offset + 1)), message);
    terminal::note(report.render(terminal::has_colour()).trim_end());
    Stop::Reported(Exit::Usage)
}
