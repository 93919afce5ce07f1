//! The components with several inputs: Union All, Merge and Merge Join.

use super::part::{Input, Part, Properties};
use super::rows::{Column, Rows};
use super::{Refusable, lacking};
use crate::compile::ssis::build::{Build, node};
use crate::compile::ssis::read::Read;
use crate::compile::syntax::Node;

/// An input that lets only the `wanted` columns through. If it `must_be_sorted`, it claims an order that the compiler cannot see.
fn path(part: &Part, input: &Input, wanted: &[(String, String)], must_be_sorted: bool) -> Refusable<Node> {
    let claims_order = must_be_sorted && !input.rows.is_order_known;
    if let Some(key) = input.rows.columns.iter().find(|column| claims_order && column.key != 0 && column.has_flags) {
        return lacking(format_args!("comparison flags for its key `{}`", key.name));
    }
    let path = node("MappedInputPath", "", part.span).with("OutputPathName", &input.path);
    Ok(path.with_nodes("Columns", input.rows.select(wanted, claims_order, part.span)))
}

fn with_sides(component: Node, paths: Vec<Node>) -> Refusable<Node> {
    let [left, right] = <[Node; 2]>::try_from(paths).map_err(|_| "needs two inputs")?;
    Ok(component.with_nodes("LeftInputPath", [left]).with_nodes("RightInputPath", [right]))
}

/// The inputs of a union, whose columns each name the output's column that they go to.
fn united(part: &mut Part, must_be_sorted: bool) -> Refusable<Vec<Node>> {
    let (declared, mut rows) = (Rows::of(part.main_output()?), Rows::default());
    let mut paths = Vec::new();
    for input in &part.inputs {
        let mut wanted = Vec::new();
        for column in input.columns() {
            let (from, to) = (input.name_of(column)?, declared.find(column.link("OutputColumnLineageID"))?);
            wanted.push((from, to.name.clone()));
        }
        // bimlc has each column where it first meets it.
        for (_, to) in input.rows.names().flat_map(|name| wanted.iter().filter(move |pair| pair.0 == name)) {
            if !rows.names().any(|name| name == to) {
                rows.columns.extend(declared.columns.iter().find(|column| column.name == *to).cloned());
            }
        }
        paths.push(path(part, input, &wanted, must_be_sorted)?);
    }
    let mut unfilled = declared.columns.iter().filter(|column| rows.find(column.lineage).is_err());
    if let Some(column) = unfilled.find(|column| part.is_needed(column)) {
        return lacking(format_args!("a column that no input fills, `{}`", column.name));
    }
    part.give_main(Rows { is_order_known: must_be_sorted, ..rows }).map(|()| paths)
}

pub fn union(part: &mut Part, union: Node) -> Refusable<Node> {
    Ok(union.with_nodes("InputPaths", united(part, false)?))
}

pub fn merge(part: &mut Part, merge: Node) -> Refusable<Node> {
    with_sides(merge, united(part, true)?)
}

pub fn join(part: &mut Part, join: Node) -> Refusable<Node> {
    let (xml, output) = (part.xml, part.main_output()?);
    let (declared, mut rows) = (Rows::of(output), Rows::default());
    let (mut paths, mut keys) = (Vec::new(), Vec::new());
    for input in &part.inputs {
        let mut wanted = Vec::new();
        for (made, column) in output.items("outputColumns").iter().zip(&declared.columns) {
            if let Some(from) = input.columns().iter().find(|own| own.attribute("refId") == made.link("InputColumnID")) {
                wanted.push((input.name_of(from)?, column.name.clone()));
            }
        }
        let in_order = input.rows.names().flat_map(|name| wanted.iter().filter(move |pair| pair.0 == name));
        rows.columns.extend(in_order.filter_map(|(_, to)| declared.columns.iter().find(|column| column.name == *to)).cloned());
        paths.push(path(part, input, &wanted, true)?);
        let key = |place: i64| input.rows.columns.iter().find(|column| column.key.unsigned_abs() == place.unsigned_abs());
        let own: Option<Vec<&Column>> = (1..=xml.number("NumKeyColumns")).map(key).collect();
        keys.push(own.ok_or("has an input that is not sorted by its keys")?);
    }
    let [left, right] = &keys[..] else { return Err("needs two inputs".into()) };
    let key = |(left, right): (&&Column, &&Column)| {
        node("JoinKey", "", part.span).with("LeftColumn", &left.name).with("RightColumn", &right.name)
    };
    let join = with_sides(join, paths)?
        .with("JoinType", xml.choice("JoinType", &["FullOuterJoin", "LeftOuterJoin", "InnerJoin"])?)
        .with_nodes("JoinKeys", left.iter().zip(right).map(key))
        .with("TreatNullsAsEqual", xml.is_on("TreatNullsAsEqual"));
    // The compiler follows the order through the left input's keys, under their new names.
    let is_kept = |key: &&Column| {
        let mappings = join.nodes("LeftInputPath").iter().flat_map(|path| path.nodes("Columns"));
        mappings.filter(|mapping| mapping.text("SourceColumn") == Some(&key.name)).all(|mapping| mapping.flag("IsUsed"))
    };
    rows.is_order_known = xml.number("JoinType") != 0 && left.iter().all(is_kept);
    part.give_main(rows).map(|()| join)
}
