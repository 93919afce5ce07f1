//! The components that make new rows from one input: Sort, Aggregate, Unpivot and Pivot.

use super::part::{Part, Properties};
use super::rows::{Column, Rows, pair};
use super::types::{type_of, typed};
use super::{Refusable, lacking};
use crate::compile::elements::OPERATIONS;
use crate::compile::ssis::build::{Build, node};
use crate::compile::ssis::read::Read;
use crate::compile::syntax::Node;
use crate::compile::syntax::xml::Xml;

pub fn sort(part: &mut Part, sort: Node) -> Refusable<Node> {
    const IGNORE_CASE: i64 = 1;
    let (input, output) = (part.input(), part.main_output()?);
    let (mut rows, mut wanted) = (Rows::of(output), Vec::new());
    for (xml, column) in output.items("outputColumns").iter().zip(&rows.columns) {
        wanted.push((input.named(xml.link("SortColumnId"))?, column.name.clone()));
    }
    let mappings = input.rows.select(&wanted, false, part.span).into_iter();
    let mut others: Vec<Node> =
        mappings.map(|mapping| Node { entries: mapping.entries, ..node("SortColumn", "", part.span) }).collect();
    let mut keys: Vec<&Xml> = input.columns().iter().filter(|column| column.number("NewSortKeyPosition") != 0).collect();
    keys.sort_by_key(|key| key.number("NewSortKeyPosition").unsigned_abs());
    let mut columns = Vec::new();
    for key in keys {
        let (name, flags) = (input.name_of(key)?, key.number("NewComparisonFlags"));
        if flags & !IGNORE_CASE != 0 {
            return lacking(format_args!("comparison flags other than ignoring case, for `{name}`"));
        }
        let own = others.iter().position(|other| other.text("SourceColumn") == Some(&name));
        let column = own.map_or_else(|| pair("SortColumn", &name, &name, part.span), |at| others.remove(at));
        let column = column.with("Sort", true).with_some("SortOrder", (key.number("NewSortKeyPosition") < 0).then_some("Desc"));
        columns.push(column.with_list("ComparisonFlags", (flags != 0).then(|| "IgnoreCase".into())));
    }
    let source_of = |column: &Column| wanted.iter().find(|pair| pair.1 == column.name).map(|pair| pair.0.as_str());
    rows.columns.sort_by_cached_key(|column| input.rows.names().position(|name| Some(name) == source_of(column)));
    part.give_main(Rows { is_order_known: true, ..rows })?;
    Ok(sort
        .with_nodes("Columns", columns.into_iter().chain(others))
        .with("EliminateDuplicates", part.xml.is_on("EliminateDuplicates")))
}

pub fn aggregate(part: &mut Part, aggregate: Node) -> Refusable<Node> {
    let mut outputs = Vec::new();
    for output in part.sound_outputs().filter(|output| !output.items("outputColumns").is_empty()) {
        let (rows, mut columns) = (Rows::of(output), Vec::new());
        for (xml, name) in output.items("outputColumns").iter().zip(rows.names()) {
            xml.require_off(&["AggregationComparisonFlags"])?;
            let operation = xml.choice("AggregationType", OPERATIONS)?;
            let from = if operation == "CountAll" { name.into() } else { part.input().named(xml.link("AggregationColumnId"))? };
            columns.push(pair("AggregateColumn", &from, name, xml.place()).with("Operation", operation));
        }
        outputs.push(node("AggregateOutput", output.attribute("name"), output.place()).with_nodes("Columns", columns));
        part.give(output, output.attribute("name"), rows);
    }
    if outputs.is_empty() { Err("has no columns".into()) } else { Ok(aggregate.with_nodes("OutputPaths", outputs)) }
}

pub fn unpivot(part: &mut Part, unpivot: Node) -> Refusable<Node> {
    let (input, made) = (part.input(), part.main_output()?.items("outputColumns"));
    let target = |column: &Xml| {
        let found = made.iter().find(|made| made.attribute("lineageId") == column.link("DestinationColumn"));
        found.ok_or_else(|| format!("sends `{}` to no column", column.attribute("cachedName")))
    };
    let key = made.iter().find(|column| column.is_on("PivotKey")).ok_or("has no column for the key")?;
    let (passed, turned): (Vec<&Xml>, Vec<&Xml>) =
        input.columns().iter().partition(|column| column.property("PivotKeyValue").is_empty());
    let (mut rows, mut columns) = (Rows::default(), Vec::new());
    let passes_all = input.columns().len() == input.rows.columns.len();
    // A column that passes cannot be renamed, so it keeps its name in bimlc.
    for column in passed {
        let name = rows.add(target(column)?, &input.name_of(column)?);
        columns.extend((!passes_all).then(|| pair("UnpivotColumn", &name, &name, part.span)));
    }
    rows.columns.sort_by_cached_key(|column| input.rows.names().position(|name| name == column.name));
    let key_name = rows.add(key, key.attribute("name"));
    for column in turned {
        let (from, to, value) = (input.name_of(column)?, target(column)?, column.exact_property("PivotKeyValue"));
        let known = rows.find(to.attribute("lineageId")).map(|known| known.name.clone());
        let to = known.unwrap_or_else(|_| rows.add(to, to.attribute("name")));
        let value = (value != from || from == to).then_some(value);
        columns.push(pair("UnpivotColumn", &from, &to, part.span).with_some("PivotKeyValue", value));
    }
    if !type_of(key)?.is_text() {
        let converted = typed(pair("ConvertedColumn", &key_name, &key_name, part.span), key)?;
        part.converter = Some(part.new_converter("DataConversion").with_nodes("Columns", [converted]));
    }
    part.give_main(rows)?;
    Ok(unpivot.with("PivotKeyValueColumnName", key_name).with_nodes("Columns", columns).with("AutoPassThrough", passes_all))
}

pub fn pivot(part: &mut Part, pivot: Node) -> Refusable<Node> {
    let (input, made) = (part.input(), part.main_output()?.items("outputColumns"));
    let sources: Vec<String> = made.iter().map(|column| input.named(column.link("SourceColumn"))).collect::<Refusable<_>>()?;
    let (mut rows, mut inputs, mut outputs) = (Rows::default(), Vec::new(), Vec::new());
    for column in input.columns() {
        let (name, usage) = (input.name_of(column)?, column.choice("PivotUsage", &["PassThrough", "Key", "Pivot", "Output"])?);
        inputs.push(pair("PivotInput", &name, &name, part.span).with("PivotUsage", usage));
        if matches!(usage, "PassThrough" | "Key") && !sources.contains(&name) {
            rows.columns.push(Column { name, ..Column::default() });
        }
    }
    for (column, from) in made.iter().zip(&sources) {
        let value = Some(column.exact_property("PivotKeyValue")).filter(|value| !value.trim().is_empty());
        let output = pair("PivotOutput", from, &rows.add(column, column.attribute("name")), column.place());
        outputs.push(output.with_some("PivotKeyValue", value));
    }
    part.give_main(rows)?;
    let allows_unmatched = part.xml.is_on("PassThroughUnmatchedPivotKeys");
    Ok(pivot.with_nodes("Inputs", inputs).with_nodes("Outputs", outputs).with("PassThroughUnmatchedPivotKeys", allows_unmatched))
}
