//! The components that ask a database about each row: Lookup, OLE DB Command and Slowly Changing Dimension.

use super::destinations::mapped;
use super::dispositions::{self, FAIL, IGNORE, REDIRECT};
use super::part::{Part, Properties, external_of};
use super::rows::pair;
use super::types::{fields, reference_fields};
use super::{Refusable, lacking};
use crate::compile::packages::position;
use crate::compile::ssis::build::Build;
use crate::compile::ssis::context::External;
use crate::compile::ssis::read::Read;
use crate::compile::syntax::Node;

fn filled(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

pub fn lookup(part: &mut Part, lookup: Node) -> Refusable<Node> {
    let (xml, matched) = (part.xml, part.main_output()?);
    xml.require_off(&["TreatDuplicateKeysAsError"])?;
    let mut lookup = match xml.number("ConnectionType") {
        1 => lookup.with("CacheConnectionName", part.connection("CacheConnection")?),
        _ => lookup
            .with("OleDbConnectionName", part.connection("OleDbConnection")?)
            .with_some("DirectInput", filled(xml.property("SqlCommand")))
            .with("CacheMode", xml.choice("CacheType", &["Full", "Partial", "None"])?),
    };
    if let (Some(connection), Some(sql)) = (lookup.text("OleDbConnectionName"), lookup.text("DirectInput"))
        && let Some(fields) = reference_fields(xml.property("ReferenceMetadataXml"))
    {
        part.context.external_columns(connection, External::Query(sql), fields);
    }
    let (input, mut rows) = (part.input(), part.input().rows.clone());
    let (mut keys, mut taken) = (Vec::new(), Vec::new());
    for column in input.columns() {
        if let Some(key) = filled(column.property("JoinToReferenceColumn")) {
            keys.push((input.name_of(column)?, key));
        }
        if let Some(from) = filled(column.property("CopyFromReferenceColumn")) {
            taken.push(pair("LookupColumn", from, &input.name_of(column)?, part.span));
            rows.is_order_known = false;
        }
    }
    if keys.is_empty() {
        return Err("has no columns to match by".into());
    }
    for column in matched.items("outputColumns") {
        taken.push(pair("LookupColumn", column.property("CopyFromReferenceColumn"), &part.add(&mut rows, column), part.span));
    }
    let on_miss = match (xml.number("NoMatchBehavior"), dispositions::of(matched)[0]) {
        (1, _) => "RedirectRowsToNoMatchOutput",
        (_, REDIRECT) => "RedirectRowsToErrorOutput",
        (_, IGNORE) => IGNORE,
        _ => FAIL,
    };
    lookup = lookup
        .with_nodes("Inputs", keys.iter().map(|(from, key)| pair("ColumnMapping", from, key, part.span)))
        .with_nodes("Outputs", taken)
        .with("NoMatchBehavior", on_miss);
    if lookup.has("CacheMode") {
        lookup = with_keyed_query(part, lookup, &keys)?;
    }
    part.give(matched, "Match", rows);
    if let Some(missed) = part.sound_outputs().nth(1) {
        part.give(missed, "NoMatch", part.input().rows.clone());
    }
    part.give_failed_input();
    Ok(lookup)
}

/// The query for one key, unless it is the one that the designer writes, which is also bimlc's.
fn with_keyed_query(part: &Part, lookup: Node, keys: &[(String, &str)]) -> Refusable<Node> {
    let ids =
        part.xml.property("ParameterMap").split("#{").filter_map(|id| id.trim_end().trim_end_matches(';').strip_suffix('}'));
    let columns: Vec<String> = ids.map(|id| part.input().named(id)).collect::<Refusable<_>>()?;
    let key_of = |column: &String| keys.iter().find(|key| key.0 == *column).map(|key| format!("[refTable].[{}] = ?", key.1));
    let Some(tests) = columns.iter().map(key_of).collect::<Option<Vec<_>>>() else {
        return lacking("a parameter that is not one of the columns that it matches by");
    };
    let usual = format!("select * from ({}) [refTable] where {}", part.xml.property("SqlCommand"), tests.join(" and "));
    let (query, bare) = (part.xml.property("SqlCommandParam"), |sql: &str| sql.replace(char::is_whitespace, ""));
    if query.is_empty() || (bare(query) == bare(&usual) && tests.len() == keys.len()) {
        return Ok(lookup);
    }
    Ok(with_parameters(lookup.with("ParameterizedQuery", query), &columns))
}

fn with_parameters(component: Node, columns: &[String]) -> Node {
    let span = component.span;
    let parameter = |(at, column): (usize, &String)| pair("CommandParameter", column, &format!("Param_{at}"), span);
    component.with_nodes("Parameters", columns.iter().enumerate().map(parameter))
}

pub fn command(part: &mut Part, command: Node) -> Refusable<Node> {
    const IS_OUTPUT: i64 = 2;
    let (command, input) = (command.with("ConnectionName", part.connection("OleDbConnection")?), part.input());
    let (pairs, mut columns) = (mapped(input)?, Vec::new());
    let mut parameters: Vec<_> = input.externals().iter().collect();
    parameters.sort_by_key(|parameter| position(parameter.attribute("name")));
    for parameter in parameters {
        let name = parameter.attribute("name");
        match pairs.iter().find(|pair| pair.1 == name) {
            None if name == "@RETURN_VALUE" => {}
            _ if parameter.number("DBParamInfoFlags") & IS_OUTPUT != 0 => {
                return lacking(format_args!("the output parameter `{name}`"));
            }
            Some((column, _)) => columns.push(column.clone()),
            None => return Err(format!("has no column for its parameter `{name}`")),
        }
    }
    let command = with_parameters(command.with("DirectInput", part.xml.property("SqlCommand")), &columns);
    let on_fault = dispositions::of(input.xml);
    part.give_main(input.rows.clone())?;
    part.give_failed_input();
    Ok(dispositions::for_rows(command, on_fault))
}

pub fn dimension(part: &mut Part, dimension: Node) -> Refusable<Node> {
    const ROUTES: [&str; 6] =
        ["Unchanged", "New", "FixedAttribute", "ChangingAttribute", "HistoricalAttribute", "InferredMember"];
    const ATTRIBUTES: &[&str] = &["Other", "Key", "ChangingAttribute", "HistoricalAttribute", "FixedAttribute"];
    let xml = part.xml;
    xml.require_off(&["FailOnLookupFailure", "UpdateChangingAttributeHistory"])?;
    if xml.property("IncomingRowChangeType") == "0" {
        return lacking("`IncomingRowChangeType` to take every row as new");
    }
    let (dimension, input) = (dimension.with("ConnectionName", part.connection("OleDbConnection")?), part.input());
    let mut columns = Vec::new();
    for column in input.columns().iter().filter(|column| column.number("ColumnType") != 0) {
        let name = input.name_of(column)?;
        let theirs = external_of(column, input.externals())?.map_or(name.as_str(), |external| external.attribute("name"));
        columns.push(pair("ScdColumn", &name, theirs, part.span).with("MappingType", column.choice("ColumnType", ATTRIBUTES)?));
    }
    for (output, by_position) in part.sound_outputs().zip(ROUTES) {
        let name = output.attribute("name").replace(' ', "");
        let route = ROUTES.into_iter().find(|route| name.starts_with(route)).unwrap_or(by_position);
        part.give(output, route, part.input().rows.clone());
    }
    if let Some(stored) = fields(part.input().externals()) {
        let connection = part.connection("OleDbConnection")?;
        part.context.external_columns(&connection, External::Query(xml.property("SqlCommand")), stored);
    }
    Ok(dimension
        .with("Query", xml.property("SqlCommand"))
        .with_some("CurrentRowWhere", filled(xml.property("CurrentRowWhere")))
        .with_nodes("Columns", columns)
        .with("FailOnFixedAttributeChange", xml.is_on("FailOnFixedAttributeChange"))
        .with_some(
            "InferredMemberIndicator",
            filled(xml.property("InferredMemberIndicator")).filter(|_| xml.is_on("EnableInferredMember")),
        ))
}
