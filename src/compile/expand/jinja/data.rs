//! `read("path")`: a YAML, JSON or CSV file as a template's value.

use minijinja::Value;
use minijinja::value::Serde;

use super::Files;
use crate::compile::project::extension;
use crate::compile::syntax::yaml::{self, Shape, Yaml};
use crate::diagnostic::{Code, FileId, Report, Span};

/// A mistake in the file is reported at its own line.
pub fn read(written: &str, from: &str, files: &Files, report: &mut Report) -> Result<Value, String> {
    let name = files.find(from, written).map_err(|error| error.message)?;
    let parse = match extension(&name).as_str() {
        "yaml" | "yml" => from_yaml,
        "json" => from_json,
        "csv" => from_csv,
        _ => return Err(format!("`read` takes a .yaml, .json or .csv file, and `{written}` is none")),
    };
    parse(super::load(&name, files, report)?, report).ok_or_else(|| format!("cannot read `{written}`"))
}

fn from_yaml(file: FileId, report: &mut Report) -> Option<Value> {
    let errors = report.error_count();
    match &yaml::parse(file, report)[..] {
        [] => (report.error_count() == errors).then(|| ().into()),
        [document] => Some(yaml_value(document)),
        [_, second, ..] => refuse(second.span, "`read` takes a file of one YAML document".into(), report),
    }
}

fn yaml_value(yaml: &Yaml) -> Value {
    match &yaml.value {
        _ if yaml.is_null() => ().into(),
        Shape::Scalar { text, plain: true } if ["true", "True", "TRUE"].contains(&text.as_str()) => true.into(),
        Shape::Scalar { text, plain: true } if ["false", "False", "FALSE"].contains(&text.as_str()) => false.into(),
        Shape::Scalar { text, plain } => {
            let number =
                text.parse::<i64>().map(Value::from).ok().or(text.parse::<f64>().ok().filter(|n| n.is_finite()).map(Value::from));
            // `007` and `1.10` would print as something else.
            number.filter(|number| *plain && number.to_string() == *text).unwrap_or_else(|| text.as_str().into())
        }
        Shape::List(items) => items.iter().map(|item| yaml_value(item)).collect(),
        Shape::Map(pairs) => Value::from_pairs(pairs.iter().map(|(key, value)| (yaml_value(key), yaml_value(value)))),
    }
}

fn from_json(file: FileId, report: &mut Report) -> Option<Value> {
    let text = report.sources.text(file).clone();
    match serde_json::from_str::<serde_json::Value>(&text) {
        Ok(value) => Some(Serde(value).into()),
        Err(error) => {
            let at = line_start(&text, error.line()) + error.column().saturating_sub(1);
            refuse(Span::new(file, at..at + 1), format!("this is not valid JSON: {error}"), report)
        }
    }
}

fn from_csv(file: FileId, report: &mut Report) -> Option<Value> {
    let text = report.sources.text(file).clone();
    let mut reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text.as_bytes());
    let (mut header, mut rows) = (Vec::<Value>::new(), Vec::new());
    // Text in memory, with rows of any length, has no errors.
    for record in reader.records().flatten() {
        let rest = &text[record.position().map_or(0, |at| at.byte() as usize)..];
        let start = text.len() - rest.trim_start_matches(['\r', '\n']).len();
        let span = Span::new(file, start..start + 1);
        if header.is_empty() {
            let mut seen = std::collections::HashSet::new();
            if let Some(name) = record.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
                return refuse(span, format!("the header names `{name}` twice"), report);
            }
            header.extend(record.iter().map(Value::from));
        } else if record.len() != header.len() {
            return refuse(span, format!("this row has {} fields, and the header {}", record.len(), header.len()), report);
        } else {
            rows.push(Value::from_pairs(header.iter().cloned().zip(&record)));
        }
    }
    Some(rows.into())
}

fn refuse(span: Span, message: String, report: &mut Report) -> Option<Value> {
    report.error(Code::Syntax, span, message);
    None
}

/// Lines count from 1.
pub fn line_start(text: &str, line: usize) -> usize {
    text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum()
}
