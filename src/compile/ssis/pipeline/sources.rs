//! Sources: what each reads, which of its columns it gives, and under what names and types.

use super::dispositions::{self, FAIL, REDIRECT};
use super::part::{Part, Properties, external_of};
use super::rows::{Column, Rows, pair, unused};
use super::types::{fields, type_of, typed};
use super::{Refusable, expressions, lacking};
use crate::compile::packages::in_order;
use crate::compile::resources::conventions;
use crate::compile::ssis::build::{Build, node};
use crate::compile::ssis::context::External;
use crate::compile::ssis::read::Read;
use crate::compile::syntax::Node;
use crate::compile::syntax::xml::Xml;
use crate::types::DataType;

/// A column that a source gives.
struct Taken<'x> {
    xml: &'x Xml,
    external: &'x Xml,
    name: String,
}

/// Also Excel, whose properties are the same.
pub fn ole_db(part: &mut Part, source: Node) -> Refusable<Node> {
    let (xml, is_excel) = (part.xml, source.is("ExcelSource"));
    let property = xml.choice("AccessMode", &["OpenRowset", "OpenRowsetVariable", "SqlCommand", "SqlCommandVariable"])?;
    let mut source = database(part, source, if is_excel { "ExcelConnection" } else { "OleDbConnection" }, property)?;
    // SSIS keeps the mapping of a query that has since lost its parameters.
    let is_fixed = property == "SqlCommand" && !xml.property(property).is_empty() && !xml.property(property).contains('?');
    if property.starts_with("Sql") && !is_fixed && !xml.property("ParameterMapping").is_empty() {
        if is_excel {
            return lacking("parameters in the query of a workbook");
        }
        source = source.with_nodes("Parameters", parameters(part)?);
    }
    Ok(source)
}

pub fn ado_net(part: &mut Part, source: Node) -> Refusable<Node> {
    let property = part.xml.choice("AccessMode", &["TableOrViewName", "SqlCommand", "SqlCommand"])?;
    database(part, source, "AdoNetConnection", property)
}

pub fn odbc(part: &mut Part, source: Node) -> Refusable<Node> {
    let property = part.xml.choice("AccessMode", &["TableName", "SqlCommand"])?;
    database(part, source, "OdbcConnection", property)
}

/// `property` is the one that says what it reads. It may be blank, if an expression gives it.
fn database(part: &mut Part, source: Node, kind: &'static str, property: &str) -> Refusable<Node> {
    let (connection, text) = (part.connection(kind)?, part.xml.property(property));
    let source = source.with("ConnectionName", &connection);
    let (source, read) = match property {
        "OpenRowsetVariable" => (source.with_short("TableFromVariableInput", part.variable(text)?), None),
        "SqlCommandVariable" => (source.with_short("VariableInput", part.variable(text)?), None),
        _ if text.is_empty() => (source, None),
        "SqlCommand" => (source.with("DirectInput", text), Some(External::Query(text))),
        _ => (source.with_short("ExternalTableInput", text), Some(External::Table(text))),
    };
    let externals = part.main_output()?.items("externalMetadataColumns");
    if let Some((read, fields)) = read.zip(fields(externals)) {
        part.context.external_columns(&connection, read, fields);
    }
    columns(part, source, externals.iter().map(|external| external.attribute("name").into()).collect())
}

/// From `"Parameter0:Input",{id};` for each `?`.
fn parameters(part: &Part) -> Refusable<Vec<Node>> {
    let mut found = Vec::new();
    for (name, variable) in part.xml.property("ParameterMapping").split(';').filter_map(|mapping| mapping.rsplit_once(',')) {
        let name = name.trim().trim_matches('"');
        let (name, direction) = name.split_once(':').unwrap_or((name, "Input"));
        if direction != "Input" {
            return lacking(format_args!("the output parameter `{name}`"));
        }
        found.push(node("SqlParameter", name, part.span).with("VariableName", part.variable(variable.trim())?));
    }
    let ordered = in_order(&found, |parameter| &parameter.name).into_iter().enumerate();
    Ok(ordered.map(|(at, parameter)| Node { name: at.to_string(), ..parameter.clone() }).collect())
}

pub fn flat_file(part: &mut Part, source: Node) -> Refusable<Node> {
    let (connection, output) = (part.connection("FlatFileConnection")?, part.main_output()?);
    let format = part.context.file_format(&connection).cloned();
    for column in output.items("outputColumns") {
        column.require_off(&["UseBinaryFormat"])?;
        require_usual_parsing(column)?;
        let external = external_of(column, output.items("externalMetadataColumns"))?.map(|external| external.attribute("name"));
        if let Some(field) = format.iter().flat_map(|format| format.nodes("Columns")).find(|field| external == Some(&field.name))
        {
            check_length(part, column, field)?;
        }
    }
    let names = match &format {
        Some(format) => format.nodes("Columns").iter().map(|column| column.name.clone()).collect(),
        None => output.items("externalMetadataColumns").iter().map(|external| external.attribute("name").into()).collect(),
    };
    let source = source.with("ConnectionName", connection).with("RetainNulls", part.xml.is_on("RetainNulls"));
    columns(part, part.with_locale(source), names)
}

/// SSIS lets text run to the length of the source's column, and bimlc to that of the format's `field`.
fn check_length(part: &mut Part, column: &Xml, field: &Node) -> Refusable<()> {
    let (DataType::Text { length, .. }, Some(most)) = (type_of(column)?, field.integer("Length")) else { return Ok(()) };
    if most <= 0 || length.is_some_and(|length| i64::from(length) <= most) {
        return Ok(());
    }
    let excess = format!("takes longer text in `{}` than the {most} characters of its file's format", field.name);
    if dispositions::of(column)[1] != FAIL {
        return Err(format!("{excess}, which bimlc does not implement"));
    }
    part.context.warn(column.place(), format!("`{}` {excess}; lengthen that, or such text fails the flow", part.name));
    Ok(())
}

/// `FastParse` reads the same whole numbers, but dates in forms of its own.
pub fn require_usual_parsing(column: &Xml) -> Refusable<()> {
    match column.is_on("FastParse") && !type_of(column)?.is_number() {
        true => lacking(format_args!("`FastParse` for the date or time `{}`", column.attribute("name"))),
        false => Ok(()),
    }
}

/// `names` are those of all the columns that there are to read.
fn columns(part: &mut Part, mut source: Node, names: Vec<String>) -> Refusable<Node> {
    let output = part.main_output()?;
    let (mut rows, mut taken, mut added) = (Rows::default(), Vec::new(), None);
    for xml in output.items("outputColumns") {
        let Some(external) = external_of(xml, output.items("externalMetadataColumns"))? else {
            if !source.is("FlatFileSource") || added.replace(xml).is_some() {
                return Err(format!("reads nothing into its column `{}`", xml.attribute("name")));
            }
            continue;
        };
        if !names.iter().any(|name| name == external.attribute("name")) {
            return Err(format!("reads the column `{}`, which its file's format lacks", external.attribute("name")));
        }
        taken.push(Taken { xml, external, name: rows.add(xml, xml.attribute("name")) });
    }
    let read: Vec<String> = taken.iter().map(|column| column.external.attribute("name").into()).collect();
    let wanted: Vec<_> = read.iter().cloned().zip(rows.names().map(String::from)).collect();
    let mut offered = Rows::default();
    for name in names {
        let own = read.iter().position(|read| *read == name).map(|at| rows.columns[at].clone());
        offered.columns.push(Column { name, ..own.unwrap_or_default() });
    }
    rows.is_order_known = output.is_set("isSorted") && rows.columns.iter().all(|column| !column.has_flags);
    source = source.with_nodes("Columns", offered.select(&wanted, rows.is_order_known, part.span));
    rows.columns.sort_by_cached_key(|own| offered.columns.iter().position(|column| column.lineage == own.lineage));
    if let Some(xml) = added {
        let name = unused(xml.attribute("name"), offered.names().chain(rows.names()));
        source = source.with("FileNameColumnName", rows.add(xml, &name));
    }
    let handling: Vec<_> = read.into_iter().zip(&taken).map(|(name, column)| (name, dispositions::of(column.xml))).collect();
    part.converter = converter(part, &source, &taken)?;
    part.give_errors(failed(part, &rows, &taken, source.is("FlatFileSource")));
    rows.is_order_known &= part.converter.is_none();
    part.give_main(rows)?;
    Ok(dispositions::for_columns(source, &handling))
}

/// The error output has lineages of its own: for a file's row as text, or else for each column.
fn failed<'x>(part: &Part<'x, '_>, rows: &Rows<'x>, taken: &[Taken], is_file: bool) -> Rows<'x> {
    let declared = part.error_output().map_or(&[][..], |output| output.items("outputColumns"));
    let mut declared = declared.iter().filter(|column| column.filled("specialFlags").is_none_or(|flags| flags == "0"));
    let twin = |name: &str| {
        let own = taken.iter().find(|column| column.name == name && !is_file)?;
        let named = |other: &Xml| declared.clone().find(|column| column.get("name") == other.get("name"));
        named(own.xml).or_else(|| named(own.external)).map(|xml| Column::new(xml, name))
    };
    let column = |name: &str| twin(name).unwrap_or_else(|| Column { name: name.into(), ..Column::default() });
    let mut columns: Vec<Column> = rows.names().map(column).collect();
    columns.extend(declared.next().filter(|_| is_file).map(|xml| Column::new(xml, "Flat File Source Error Output Column")));
    Rows { columns, is_order_known: false }
}

/// A source of bimlc gives the types that it finds, so a second component converts the columns that SSIS gives as others.
fn converter(part: &Part, source: &Node, taken: &[Taken]) -> Refusable<Option<Node>> {
    let is_file = source.is("FlatFileSource");
    let (mut columns, mut handling) = (Vec::new(), Vec::new());
    for Taken { xml, external, name } in taken {
        let (from, to) = (type_of(external)?, type_of(xml)?);
        if from == to || (from.is_text() && to.is_text() && from.fits_in(to)) {
            continue;
        }
        if dispositions::of(xml).contains(&REDIRECT) && part.are_errors_read() {
            return lacking(format_args!("its error output for a change of the type of `{name}`"));
        }
        let column = match is_file {
            true => node("DerivedColumn", name, xml.place()).with("Expression", field_as(part, source, name, from, to)?),
            false => pair("ConvertedColumn", name, name, xml.place()),
        };
        columns.push(typed(column, xml)?);
        handling.push((name.clone(), dispositions::of(xml)));
    }
    if columns.is_empty() {
        return Ok(None);
    }
    let converter = part.new_converter(if is_file { "DerivedColumns" } else { "DataConversion" });
    Ok(Some(dispositions::for_columns(converter.with_nodes("Columns", columns), &handling)))
}

/// The expression for a field that is read as another type than its format's. An empty field is no error.
fn field_as(part: &Part, source: &Node, name: &str, from: DataType, to: DataType) -> Refusable<String> {
    let column = expressions::written(name)?;
    if !from.is_text() && (from.integer_range().is_none() || to.integer_range().is_none()) {
        // By way of the format's type, the text `007` would become `7`.
        return lacking(format_args!("the type {to} for `{name}` while its file's format has {from}"));
    }
    if !from.is_text() || to.is_text() {
        return Ok(column);
    }
    if conventions(part.locale()) != conventions("1033") && to.integer_range().is_none() {
        return lacking(format_args!("the locale {} to change the type of `{name}`", part.locale()));
    }
    let is_zero = !source.flag("RetainNulls") && (to.is_number() || to == DataType::Bit);
    Ok(format!("{column} == \"\" ? {} : {column}", if is_zero { "\"0\"" } else { "NULL(DT_WSTR, 1)" }))
}
