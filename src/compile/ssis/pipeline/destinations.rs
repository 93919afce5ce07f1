//! Destinations, which fill the columns that SSIS maps and no others.

use super::dispositions::{self, IGNORE, REDIRECT};
use super::part::{Input, Part, Properties, external_of};
use super::types::fields;
use super::{Refusable, lacking};
use crate::compile::ssis::build::Build;
use crate::compile::ssis::context::External;
use crate::compile::ssis::read::Read;
use crate::compile::syntax::Node;

/// The name of each column that has an external one, and that one's name.
pub fn mapped(input: &Input) -> Refusable<Vec<(String, String)>> {
    let mut pairs = Vec::new();
    for column in input.columns() {
        if let Some(external) = external_of(column, input.externals())? {
            pairs.push((input.name_of(column)?, external.attribute("name").into()));
        }
    }
    Ok(pairs)
}

fn with_mappings(part: &Part, destination: Node) -> Refusable<Node> {
    let (input, wanted) = (part.input(), mapped(part.input())?);
    if wanted.is_empty() {
        return Err("maps no columns".into());
    }
    let targets = input.externals().iter().map(|external| external.attribute("name"));
    Ok(destination.with_nodes("Columns", input.rows.fill(&wanted, targets, part.span)))
}

pub fn ole_db(part: &mut Part, destination: Node) -> Refusable<Node> {
    let (xml, modes) = (part.xml, ["OpenRowset", "OpenRowsetVariable", "SqlCommand", "OpenRowset", "OpenRowsetVariable"]);
    let property = xml.choice("AccessMode", &modes)?;
    if property == "SqlCommand" {
        return lacking("a query in place of a table");
    }
    let destination = table(part, destination, "OleDbConnection", property)?;
    if xml.number("AccessMode") < 3 {
        return Ok(destination.with("UseFastLoadIfAvailable", false).with("TableLock", false));
    }
    let options = xml.property("FastLoadOptions").to_ascii_uppercase();
    if options.contains("FIRE_TRIGGERS") {
        return lacking("`FIRE_TRIGGERS`");
    }
    Ok(destination
        .with("KeepIdentity", xml.is_on("FastLoadKeepIdentity"))
        .with("KeepNulls", xml.is_on("FastLoadKeepNulls") || options.contains("KEEP_NULLS"))
        .with("TableLock", options.contains("TABLOCK")))
}

pub fn ado_net(part: &mut Part, destination: Node) -> Refusable<Node> {
    let destination = table(part, destination, "AdoNetConnection", "TableOrViewName")?;
    Ok(destination.with("UseFastLoadIfAvailable", part.xml.is_on("UseBulkInsertWhenPossible")))
}

fn table(part: &mut Part, destination: Node, kind: &'static str, property: &str) -> Refusable<Node> {
    let (connection, text) = (part.connection(kind)?, part.xml.property(property));
    let mut destination = destination.with("ConnectionName", &connection);
    if property == "OpenRowsetVariable" {
        destination = destination.with_short("TableFromVariableOutput", part.variable(text)?);
    } else if !text.is_empty() {
        destination = destination.with_short("ExternalTableOutput", text);
        if let Some(fields) = fields(part.input().externals()) {
            part.context.external_columns(&connection, External::Table(text), fields);
        }
    }
    // To SSIS a value that is too long is an error of its row, and to ignore a row is to drop it.
    let on_fault = match dispositions::of(part.input().xml)[0] {
        IGNORE if part.are_errors_read() => return lacking("an error output while it ignores failures"),
        IGNORE => REDIRECT,
        other => other,
    };
    part.give_failed_input();
    Ok(dispositions::for_rows(with_mappings(part, destination)?, [on_fault; 2]))
}

pub fn flat_file(part: &mut Part, destination: Node) -> Refusable<Node> {
    let (connection, header) = (part.connection("FlatFileConnection")?, part.xml.exact_property("Header"));
    let destination = destination
        .with("ConnectionName", connection)
        .with("Overwrite", part.xml.is_on("Overwrite"))
        .with_some("Header", (!header.trim().is_empty()).then_some(header));
    with_mappings(part, part.with_locale(destination))
}

pub fn recordset(part: &mut Part, destination: Node) -> Refusable<Node> {
    let input = part.input();
    let kept: Vec<String> = input.columns().iter().map(|column| input.name_of(column)).collect::<Refusable<_>>()?;
    // A loop takes them by position.
    if !input.rows.names().filter(|name| kept.iter().any(|kept| kept == name)).eq(&kept) {
        return lacking("another order of columns than its input's");
    }
    let wanted: Vec<_> = kept.into_iter().map(|name| (name.clone(), name)).collect();
    let destination = destination.with("VariableName", part.variable(part.xml.property("VariableName"))?);
    Ok(destination.with_nodes("Columns", input.rows.select(&wanted, false, part.span)))
}

pub fn cache(part: &mut Part, cache: Node) -> Refusable<Node> {
    part.xml.require_off(&["TreatDuplicateKeysAsError"])?;
    let (cache, input) = (cache.with("ConnectionName", part.connection("CacheConnection")?), part.input());
    let mut wanted = Vec::new();
    for column in input.columns().iter().filter(|column| !column.property("CacheColumnName").is_empty()) {
        wanted.push((input.name_of(column)?, column.property("CacheColumnName").into()));
    }
    // SSIS insists that every column of a cache is mapped, so none is left to be filled by its namesake.
    let cache = cache.with_nodes("Columns", input.rows.fill(&wanted, std::iter::empty(), part.span));
    part.give_main(input.rows.clone()).map(|()| cache)
}
