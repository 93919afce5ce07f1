//! The components that pass on what reaches them, with new columns or down one of several paths.

use super::part::{Part, Properties};
use super::rows::{pair, unused};
use super::sources::require_usual_parsing;
use super::types::typed;
use super::{Refusable, dispositions, expressions};
use crate::compile::elements::AUDITS;
use crate::compile::ssis::build::{Build, node};
use crate::compile::ssis::read::Read;
use crate::compile::syntax::Node;
use crate::compile::syntax::xml::Xml;

/// A column's node, its name in bimlc, and the column of SSIS that has its dispositions.
type Made<'x> = (Node, String, &'x Xml);

/// Finishes a component that makes each of its output's columns by `make`, which is given the name, beside any that it has `made`.
fn adding<'x>(
    part: &mut Part<'x, '_>,
    component: Node,
    mut made: Vec<Made<'x>>,
    make: impl Fn(&Part, &Xml, &str) -> Refusable<Node>,
) -> Refusable<Node> {
    let mut rows = part.input().rows.clone();
    rows.is_order_known &= made.is_empty();
    for column in part.main_output()?.items("outputColumns") {
        let name = part.add(&mut rows, column);
        made.push((make(part, column, &name)?, name, column));
    }
    part.give_main(rows)?;
    let (nodes, handling): (Vec<_>, Vec<_>) =
        made.into_iter().map(|(node, name, xml)| (node, (name, dispositions::of(xml)))).unzip();
    let setting = if component.is("Audit") { "Audits" } else { "Columns" };
    Ok(dispositions::for_columns(component.with_nodes(setting, nodes), &handling))
}

pub fn derived(part: &mut Part, component: Node) -> Refusable<Node> {
    let computed = |part: &Part, column: &Xml, name: &str| -> Refusable<Node> {
        Ok(node("DerivedColumn", name, column.place()).with("Expression", expressions::of(column, part.input())?))
    };
    let mut replaced = Vec::new();
    for column in part.input().columns().iter().filter(|column| column.attribute("usageType") == "readWrite") {
        let name = part.input().name_of(column)?;
        replaced.push((computed(part, column, &name)?.with("ReplaceExisting", true), name, column));
    }
    part.give_failed_input();
    adding(part, part.with_locale(component), replaced, |part, column, name| typed(computed(part, column, name)?, column))
}

pub fn conversion(part: &mut Part, component: Node) -> Refusable<Node> {
    part.give_failed_input();
    adding(part, part.with_locale(component), Vec::new(), |part, column, name| {
        require_usual_parsing(column)?;
        let from = part.input().named(column.link("SourceInputColumnLineageID"))?;
        typed(pair("ConvertedColumn", &from, name, column.place()), column)
    })
}

pub fn copy(part: &mut Part, component: Node) -> Refusable<Node> {
    adding(part, component, Vec::new(), |part, column, name| {
        Ok(pair("ColumnMapping", &part.input().named(column.link("copyColumnId"))?, name, column.place()))
    })
}

pub fn audit(part: &mut Part, component: Node) -> Refusable<Node> {
    adding(part, component, Vec::new(), |_, column, name| {
        Ok(node("AuditColumn", name, column.place()).with("AuditType", column.choice("LineageItemSelected", AUDITS)?))
    })
}

pub fn row_count(part: &mut Part, component: Node) -> Refusable<Node> {
    part.give_main(part.input().rows.clone())?;
    Ok(component.with("VariableName", part.variable(part.xml.property("VariableName"))?))
}

pub fn split(part: &mut Part, component: Node) -> Refusable<Node> {
    let mut outputs: Vec<&Xml> = part.sound_outputs().collect();
    outputs.sort_by_key(|output| output.number("EvaluationOrder"));
    let (mut branches, mut handling) = (Vec::<Node>::new(), Vec::new());
    for output in outputs {
        let mut name = "Default".to_string();
        if !output.is_on("IsDefaultOut") {
            let taken = ["Default", "Error"].into_iter().chain(branches.iter().map(|branch| branch.name.as_str()));
            name = unused(output.attribute("name"), taken);
            branches.push(node("SplitOutput", &name, output.place()).with("Expression", expressions::of(output, part.input())?));
            handling.push((name.clone(), dispositions::of(output)));
        }
        part.give(output, &name, part.input().rows.clone());
    }
    part.give_failed_input();
    Ok(dispositions::for_columns(part.with_locale(component).with_nodes("OutputPaths", branches), &handling))
}

pub fn multicast(part: &mut Part, component: Node) -> Refusable<Node> {
    let read: Vec<&Xml> = part.sound_outputs().filter(|output| part.is_read(output)).collect();
    read.iter().for_each(|output| part.give(output, output.attribute("name"), part.input().rows.clone()));
    let outputs = read.iter().map(|output| node("MulticastOutput", output.attribute("name"), output.place()));
    Ok(component.with_nodes("OutputPaths", outputs))
}
