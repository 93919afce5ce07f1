//! Variables, and the parameters of packages and projects.

use super::build::{Build, node};
use super::control::described;
use super::passwords::Passwords;
use super::project::property;
use super::read::{Read, is_true};
use crate::compile::syntax::Node;
use crate::compile::syntax::xml::Xml;
use crate::diagnostic::Report;
use crate::expression::first_value;
use crate::types::DataType;

/// .NET's `TypeCode`, in the order of its numbers.
const TYPE_CODES: &str = "Empty Object DBNull Boolean Char SByte Byte Int16 UInt16 Int32 UInt32 Int64 UInt64 Single Double Decimal DateTime String String";

/// By the number of a COM variant.
fn variant_type(code: &str) -> &'static str {
    match code.trim() {
        "2" => "Int16",
        "3" | "22" => "Int32",
        "4" => "Single",
        "5" => "Double",
        "6" | "14" => "Decimal",
        "7" => "DateTime",
        "8" | "" => "String",
        "11" => "Boolean",
        "16" => "SByte",
        "17" => "Byte",
        "18" => "Char",
        "19" | "23" => "UInt32",
        "20" => "Int64",
        "21" => "UInt64",
        _ => "Object",
    }
}

/// Gives a variable or a parameter its type, and its value unless that is the one which it starts with anyway.
pub fn valued(owner: Node, kind: &str, written: &str) -> Node {
    let value = match (kind, written.trim()) {
        ("String", _) => written.into(),
        ("Char", code) => code.parse().ok().and_then(char::from_u32).map_or(written.into(), String::from).replace('\0', ""),
        ("Object" | "Empty" | "DBNull", _) | (_, "" | "0") => String::new(),
        ("Boolean", flag) => if is_true(flag) { "true" } else { "" }.into(),
        ("DateTime", date) => {
            // SSIS writes only the time of a moment on its day zero.
            let read = |text: &str| first_value(text, DataType::DateTime2(7));
            read(date).or_else(|_| read(&format!("12/30/1899 {date}"))).map_or(date.into(), |moment| moment.to_string())
        }
        (_, number) => number.into(),
    };
    owner.with("DataType", kind).with_some("Value", Some(value).filter(|value| !value.is_empty()))
}

pub fn variable(xml: &Xml, package: &str, passwords: &mut Passwords, report: &mut Report) -> Node {
    let (namespace, value) = (xml.get("Namespace").unwrap_or("User"), xml.first("VariableValue").unwrap_or(xml));
    let kind = variant_type(value.attribute("DataType"));
    let variable = node("Variable", xml.attribute("ObjectName"), xml.place()).with("Namespace", namespace);
    let variable = match xml.filled("Expression").filter(|_| xml.is_set("EvaluateAsExpression")) {
        Some(text) => variable.with("DataType", kind).with("EvaluateAsExpression", true).with("Value", text.trim()),
        // This one is true unless it says otherwise.
        None if namespace == "System" && kind == "Boolean" => variable.with("DataType", kind).with("Value", is_true(&value.text)),
        None => valued(variable, kind, &value.text).with("ReadOnly", xml.is_set("ReadOnly")),
    };
    let variable = if namespace == "System" { variable } else { described(variable, xml) };
    passwords.value(variable, false, package, value.text.span, report)
}

pub fn package_parameter(xml: &Xml, package: &str, passwords: &mut Passwords, report: &mut Report) -> Node {
    let value = xml.all("Property").find(|property| property.get("Name") == Some("ParameterValue")).unwrap_or(xml);
    let kind = variant_type(xml.filled("DataType").unwrap_or(value.attribute("DataType")));
    let parameter = valued(node("Parameter", xml.attribute("ObjectName"), xml.place()), kind, &value.text);
    let parameter = described(parameter, xml).with("IsRequired", xml.is_set("Required"));
    passwords.value(parameter, xml.is_set("Sensitive") || value.is_set("Sensitive"), package, value.text.span, report)
}

pub fn project_type(parameter: &Xml) -> &'static str {
    property(parameter, "DataType").and_then(|code| TYPE_CODES.split(' ').nth(code.text.trim().parse().ok()?)).unwrap_or("String")
}

pub fn project_parameter(xml: &Xml, project: &str, passwords: &mut Passwords, report: &mut Report) -> Node {
    let text = |name: &str| property(xml, name).map_or("", |property| property.text.as_str());
    let parameter = valued(node("Parameter", xml.attribute("Name"), xml.place()), project_type(xml), text("Value"));
    let value = property(xml, "Value").unwrap_or(xml);
    let is_sensitive = is_true(text("Sensitive")) || value.is_set("Sensitive");
    passwords.value(parameter.with("IsRequired", is_true(text("Required"))), is_sensitive, project, value.text.span, report)
}
