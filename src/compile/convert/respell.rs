//! Restates what the compiler reads differently in the two spellings, so that a tree means the same in the other one.

use super::{put, remove};
use crate::compile::syntax::{Content, Node, Spelling};
use crate::compile::tables::{biml_type, split_nullability};
use crate::diagnostic::{Code, Report};
use crate::types::DataType;

const SIZED_TYPE: [&str; 4] = ["DataType", "Length", "Precision", "Scale"];

/// The writers see to the defaults that differ.
pub fn respell(node: &mut Node, to: Spelling, report: &mut Report) {
    match (node.element.id, node.spelling, to) {
        ("TableColumn", Spelling::Xml, Spelling::Yaml) => column_to_yaml(node, report),
        ("TableColumn", Spelling::Yaml, Spelling::Xml) => column_to_xml(node),
        // Without an expression, each spelling's default means that only the outcome counts.
        ("Constraint", ..)
            if node.text("Expression").is_none_or(|text| text.trim().is_empty())
                && (!node.has("EvaluationOperation") || node.text("EvaluationOperation") == Some("Constraint")) =>
        {
            remove(node, &["EvaluationOperation"]);
            node.spelling = to;
        }
        _ => {}
    }
    for entry in &mut node.entries {
        let Content::Nodes(children) = &mut entry.content else { continue };
        for child in children {
            // Only YAML lets a single child go without a name.
            if child.element.named && child.name.is_empty() && to == Spelling::Xml {
                child.name.clone_from(&node.name);
            }
            respell(child, to, report);
        }
    }
}

/// Says the type and whether it may be NULL in one T-SQL phrase, where that loses nothing.
fn column_to_yaml(column: &mut Node, report: &mut Report) {
    let (name, is_required) = match column.text("CustomType").filter(|custom| !custom.is_empty()).map(split_nullability) {
        Some((written, is_required)) => {
            let bare = written.to_ascii_lowercase().replace([' ', '[', ']'], "");
            if let Some(plain) = bare.parse().ok().filter(|plain: &DataType| !plain.to_string().starts_with(&bare)) {
                let message =
                    format!("in YAML `{written}` means `{plain}`, which is what SQL Server will give `{}`", column.name);
                report.warning(Code::Unsupported, column.span_of("CustomType"), message);
            }
            (written, is_required)
        }
        None => {
            let data_type = biml_type(column, report);
            if biml_name(data_type) != column.text("DataType") {
                return;
            }
            (data_type.to_string(), false)
        }
    };
    let phrase = if is_required || !column.flag("IsNullable") { name + " not null" } else { name };
    remove(column, &SIZED_TYPE);
    remove(column, &["IsNullable"]);
    put(column, "CustomType", phrase);
    column.spelling = Spelling::Yaml;
}

/// Biml's own settings where it has the type, and otherwise the type's name in SQL Server.
fn column_to_xml(column: &mut Node) {
    let Some((written, is_required)) = column.text("CustomType").map(split_nullability) else { return };
    if is_required {
        put(column, "IsNullable", false);
    }
    let Ok(data_type) = written.parse::<DataType>() else { return put(column, "CustomType", written) };
    remove(column, &SIZED_TYPE);
    let Some(name) = biml_name(data_type) else { return put(column, "CustomType", data_type) };
    remove(column, &["CustomType"]);
    put(column, "DataType", name);
    match data_type {
        DataType::Text { length, .. } | DataType::Binary { length, .. } => put(column, "Length", length.map_or(-1, i64::from)),
        DataType::Decimal { precision, scale } => {
            put(column, "Precision", precision);
            put(column, "Scale", scale);
        }
        DataType::Time(digits) | DataType::DateTime2(digits) | DataType::DateTimeOffset(digits) => put(column, "Scale", digits),
        _ => {}
    }
}

/// The `DataType` for which `biml_type` gives exactly this type.
fn biml_name(data_type: DataType) -> Option<&'static str> {
    Some(match data_type {
        DataType::Text { unicode: true, fixed: false, .. } => "String",
        DataType::Text { unicode: true, fixed: true, .. } => "StringFixedLength",
        DataType::Text { unicode: false, fixed: false, .. } => "AnsiString",
        DataType::Text { unicode: false, fixed: true, .. } => "AnsiStringFixedLength",
        DataType::Binary { fixed: false, .. } => "Binary",
        DataType::Bit => "Boolean",
        DataType::TinyInt => "Byte",
        DataType::SmallInt => "Int16",
        DataType::Int => "Int32",
        DataType::BigInt => "Int64",
        DataType::Decimal { .. } => "Decimal",
        DataType::Money => "Currency",
        DataType::Real => "Single",
        DataType::Float => "Double",
        DataType::Date => "Date",
        DataType::Time(_) => "Time",
        DataType::DateTime => "DateTime",
        DataType::DateTime2(_) => "DateTime2",
        DataType::DateTimeOffset(_) => "DateTimeOffset",
        DataType::Uuid => "Guid",
        DataType::Xml => "Xml",
        _ => return None,
    })
}
