//! Variables and parameters: their declarations, and their values before a package runs.

use super::context::{Refusal, Result};
use super::package::Writer;
use super::xml::Element;
use super::{Export, project};
use crate::diagnostic::{Code, Error};
use crate::expression::{Expression, Scope, cast_value, first_value};
use crate::plan::Variable;
use crate::types::{DataType, Value};

/// Beyond any chain of variables that are computed from each other.
const MOST_DEPTH: usize = 100;
/// The longest text between quotes that SSIS reads, in UTF-16 units, is twice this.
const MOST_LITERAL_CHARACTERS: usize = 2000;

/// The code of a type in a package, and .NET's code, by which a project knows it.
fn codes(data_type: Option<DataType>) -> (u8, u8) {
    match data_type {
        None => (13, 1),
        Some(DataType::Bit) => (11, 3),
        Some(DataType::TinyInt) => (17, 6),
        Some(DataType::SmallInt) => (2, 7),
        Some(DataType::Int) => (3, 9),
        Some(DataType::BigInt) => (20, 11),
        Some(DataType::Decimal { .. }) => (21, 12),
        Some(DataType::Real) => (4, 13),
        Some(DataType::Float) => (5, 14),
        Some(DataType::Numeric) => (14, 15),
        Some(DataType::DateTime2(_)) => (7, 16),
        Some(_) => (8, 18),
    }
}

pub fn name_parts(name: &str) -> (&str, &str) {
    name.split_once("::").unwrap_or(("User", name))
}

/// A text as an expression.
pub fn literal(text: &str) -> String {
    let quoted = |piece: &[char]| {
        let piece: String = piece.iter().collect();
        format!("\"{}\"", piece.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r"))
    };
    let pieces: Vec<String> = text.chars().collect::<Vec<_>>().chunks(MOST_LITERAL_CHARACTERS).map(quoted).collect();
    if pieces.is_empty() { quoted(&[]) } else { pieces.join(" + ") }
}

/// The expression with a fixed time in place of the clock, so that an export repeats.
fn without_clock(expression: &str) -> String {
    let (mut fixed, mut rest, mut in_text, mut is_escaped) = (String::new(), expression, false, false);
    while let Some(first) = rest.chars().next() {
        let after_call = |name: &str| {
            let after = rest.split_at_checked(name.len()).filter(|parts| parts.0.eq_ignore_ascii_case(name))?.1;
            after.trim_start().strip_prefix('(')?.trim_start().strip_prefix(')')
        };
        if let Some(after) = ["GETDATE", "GETUTCDATE"].into_iter().filter(|_| !in_text).find_map(after_call) {
            fixed.push_str("((DT_DBTIMESTAMP)\"2000-01-01 00:00:00\")");
            rest = after;
            continue;
        }
        in_text ^= first == '"' && !is_escaped;
        is_escaped = first == '\\' && !is_escaped;
        fixed.push(first);
        rest = &rest[first.len_utf8()..];
    }
    fixed
}

/// As a package holds it, where a date is in US order.
fn package_text(value: &Value) -> Result<String> {
    let text = value.to_string();
    Ok(match value {
        Value::Bit(bit) => if *bit { "True" } else { "False" }.into(),
        Value::DateTime(_) if text.contains('.') => {
            return Err(Refusal::unsupported("the first value of an SSIS variable has no fraction of a second"));
        }
        Value::DateTime(_) => format!("{}/{}/{}{}", &text[5..7], &text[8..10], &text[..4], &text[10..]),
        _ => text,
    })
}

impl Export<'_> {
    /// As declared, or as `--set` gives it. A sensitive one's is the `${NAME}` that stands for it, or empty.
    fn written_value(&self, variable: &Variable) -> Result<Value<'static>> {
        let data_type = variable.data_type.unwrap_or(DataType::TEXT);
        let given = self.options.values.iter().rev().find(|(name, _)| Variable::means(name, &variable.name));
        let text = match given {
            _ if variable.is_expression || (variable.is_sensitive && !data_type.is_text()) => String::new(),
            Some((_, given)) if !variable.is_sensitive => super::login::without_passwords(given),
            _ => variable.value.clone(),
        };
        first_value(&text, data_type).map_err(|mismatch| {
            Refusal::new(Code::InvalidValue, format!("the value of `{}` {}", variable.name, mismatch.reason(data_type)))
        })
    }

    /// As `Project.params` and the manifest list it.
    pub(super) fn listed_parameter(&self, parameter: &Variable, id: &str) -> Result<Element> {
        let value = match self.written_value(parameter)? {
            Value::Bit(bit) => bit.to_string(),
            time @ Value::DateTime(_) => time.to_string().replace(' ', "T"),
            other => other.to_string(),
        };
        let value = (!parameter.is_sensitive).then_some(value.as_str());
        Ok(project::parameter(name_parts(&parameter.name).1, id, parameter.is_required, value, codes(parameter.data_type).1))
    }
}

impl Writer<'_, '_> {
    pub(super) fn parameter(&self, parameter: &Variable, id: &str) -> Result<Element> {
        let code = codes(parameter.data_type).0;
        let value = Element::new("DTS:Property").with("DTS:DataType", code).with("DTS:Name", "ParameterValue");
        let text = if parameter.is_sensitive { String::new() } else { package_text(&self.export.written_value(parameter)?)? };
        Ok(Element::new("DTS:PackageParameter")
            .with("DTS:CreationName", "")
            .with("DTS:DataType", code)
            .with("DTS:DTSID", id)
            .with("DTS:ObjectName", name_parts(&parameter.name).1)
            .with_if(parameter.is_required, "DTS:Required", "True")
            .with_if(parameter.is_sensitive, "DTS:Sensitive", "True")
            .child(value.text(text)))
    }

    pub(super) fn variable_element(&self, variable: &Variable, id: &str) -> Result<Element> {
        let (namespace, name) = name_parts(&variable.name);
        let value = Element::new("DTS:VariableValue").with("DTS:DataType", codes(variable.data_type).0);
        let value = match variable.data_type {
            None => value.with("DTS:DataSubType", "ManagedSerializable").child(empty_object()),
            Some(_) => {
                // SSIS computes it again when it loads the package.
                let computed = self.value_of(variable, 0).ok().and_then(|value| package_text(&value).ok());
                let text = computed.map_or_else(|| package_text(&self.export.written_value(variable)?), Ok)?;
                value.with_if(text.is_empty() || text.trim() != text, "xml:space", "preserve").text(text)
            }
        };
        Ok(Element::new("DTS:Variable")
            .with("DTS:CreationName", "")
            .with("DTS:DTSID", id)
            .with_if(variable.is_expression, "DTS:EvaluateAsExpression", "True")
            .with_if(variable.is_expression, "DTS:Expression", &variable.value)
            .with("DTS:IncludeInDebugDump", 6789)
            .with("DTS:Namespace", namespace)
            .with("DTS:ObjectName", name)
            .with_if(variable.is_read_only, "DTS:ReadOnly", "True")
            .child(value))
    }

    pub(super) fn value_of(&self, variable: &Variable, depth: usize) -> Result<Value<'static>> {
        if !variable.is_expression {
            return self.export.written_value(variable);
        }
        let (value, to) = (self.evaluate(&variable.value, depth + 1)?, variable.data_type.unwrap_or(DataType::TEXT));
        match cast_value(value, to) {
            Ok(value) if !value.is_null() => Ok(value),
            _ => self.export.written_value(variable),
        }
    }

    /// An expression's value before the package runs.
    pub(super) fn evaluate(&self, expression: &str, depth: usize) -> Result<Value<'static>> {
        let failed = |cause: String| Refusal::new(Code::InvalidValue, format!("an expression has no first value: {cause}"));
        let scope = Scope { columns: &[], variable: &|name| self.find(name)?.0.data_type };
        let value = |name: &str| {
            let (variable, _) = self.find(name).filter(|_| depth < MOST_DEPTH).ok_or_else(|| Error::failed(name))?;
            let known = self.first_values.borrow().get(&std::ptr::from_ref(variable)).cloned();
            let value = known.map_or_else(|| self.value_of(variable, depth), Ok).map_err(|why| Error::failed(why.message))?;
            self.first_values.borrow_mut().insert(variable, value.clone());
            Ok(value)
        };
        let compiled = Expression::compile(&without_clock(expression), &scope).map_err(|problem| failed(problem.message))?;
        compiled.scalar(&value).map_err(|error| failed(error.message))
    }
}

/// A new .NET `Object`, as SOAP.
fn empty_object() -> Element {
    let object = Element::new("xsd:anyType").with("id", "ref-1");
    Element::new("SOAP-ENV:Envelope")
        .with("xmlns:SOAP-ENV", "http://schemas.xmlsoap.org/soap/envelope/")
        .with("xmlns:xsd", "http://www.w3.org/2001/XMLSchema")
        .with("SOAP-ENV:encodingStyle", "http://schemas.xmlsoap.org/soap/encoding/")
        .child(Element::new("SOAP-ENV:Body").child(object))
}
