//! One component as it is imported: its properties, what reaches it and what it gives.

use super::graph::Graph;
use super::rows::{Column, Rows, unused};
use super::{Refusable, lacking};
use crate::compile::resources::conventions;
use crate::compile::ssis::build::{Build, node};
use crate::compile::ssis::context::Context;
use crate::compile::ssis::read::{Read, is_true};
use crate::compile::syntax::Node;
use crate::compile::syntax::xml::Xml;
use crate::diagnostic::Span;
use crate::types::position_of;

/// The custom properties of a component, an output or a column.
pub trait Properties {
    /// Trimmed, and empty if there is none.
    fn property(&self, name: &str) -> &str {
        self.exact_property(name).trim()
    }

    fn exact_property(&self, name: &str) -> &str;

    fn is_on(&self, name: &str) -> bool {
        is_true(self.property(name))
    }

    fn number(&self, name: &str) -> i64 {
        self.property(name).parse().unwrap_or(0)
    }

    /// The id in a property that holds `#{id}`.
    fn link(&self, name: &str) -> &str {
        let text = self.property(name);
        text.strip_prefix("#{").and_then(|id| id.strip_suffix('}')).unwrap_or(text)
    }

    /// What a property's number stands for, counting from 0.
    fn choice(&self, name: &str, choices: &[&'static str]) -> Refusable<&'static str> {
        match usize::try_from(self.number(name)).ok().and_then(|at| choices.get(at)) {
            Some(choice) => Ok(choice),
            None => lacking(format_args!("`{name}` {}", self.property(name))),
        }
    }

    /// Refuses the first of these that is true, or a number other than 0.
    fn require_off(&self, names: &[&str]) -> Refusable<()> {
        let found = names.iter().find(|name| self.is_on(name) || self.number(name) != 0);
        found.map_or(Ok(()), |name| lacking(format_args!("`{name}`")))
    }
}

impl Properties for Xml {
    fn exact_property(&self, name: &str) -> &str {
        let found = self.items("properties").iter().find(|property| property.attribute("name").eq_ignore_ascii_case(name));
        found.map_or("", |property| &property.text)
    }
}

pub struct Input<'x> {
    pub xml: &'x Xml,
    /// The output that it reads, as an `InputPath` names it.
    pub path: String,
    pub rows: Rows<'x>,
}

impl<'x> Input<'x> {
    pub fn columns(&self) -> &'x [Xml] {
        self.xml.items("inputColumns")
    }

    pub fn externals(&self) -> &'x [Xml] {
        self.xml.items("externalMetadataColumns")
    }

    /// What bimlc calls one of `columns`.
    pub fn name_of(&self, column: &Xml) -> Refusable<String> {
        self.named(column.attribute("lineageId"))
    }

    /// What bimlc calls the column with a lineage, or with the id of one of `columns`.
    pub fn named(&self, id: &str) -> Refusable<String> {
        let own = || self.columns().iter().find(|column| column.attribute("refId") == id);
        let found = self.rows.find(id).or_else(|stale| self.rows.find(own().ok_or(stale)?.attribute("lineageId")));
        found.map(|column| column.name.clone())
    }
}

/// The external column, of those of its input or output, that a column is mapped to.
pub fn external_of<'x>(column: &Xml, externals: &'x [Xml]) -> Refusable<Option<&'x Xml>> {
    let Some(id) = column.filled("externalMetadataColumnId") else { return Ok(None) };
    let name = column.get("name").unwrap_or(column.attribute("cachedName"));
    let found = externals.iter().find(|external| external.attribute("refId") == id);
    found.map(Some).ok_or_else(|| format!("maps `{name}` to a column that is no longer there"))
}

pub struct Output<'x> {
    pub xml: &'x Xml,
    pub component: String,
    pub name: String,
    pub rows: Rows<'x>,
}

pub struct Part<'x, 'c> {
    pub xml: &'x Xml,
    pub name: &'x str,
    pub span: Span,
    /// Those that a path reaches.
    pub inputs: Vec<Input<'x>>,
    pub outputs: Vec<Output<'x>>,
    /// A second component, which gives the columns of the main output the types that SSIS does.
    pub converter: Option<Node>,
    pub context: &'c mut dyn Context,
    graph: &'c Graph<'x>,
    position: usize,
}

impl<'x, 'c> Part<'x, 'c> {
    pub fn new(
        xml: &'x Xml,
        position: usize,
        inputs: Vec<Input<'x>>,
        graph: &'c Graph<'x>,
        context: &'c mut dyn Context,
    ) -> Self {
        let (name, span) = (xml.attribute("name"), xml.place());
        Self { xml, name, span, inputs, outputs: Vec::new(), converter: None, context, graph, position }
    }

    pub fn node(&self, id: &str) -> Node {
        node(id, self.name, self.span)
    }

    pub fn input(&self) -> &Input<'x> {
        &self.inputs[0]
    }

    pub fn is_read(&self, output: &Xml) -> bool {
        self.graph.reader_of(output).is_some()
    }

    pub fn are_errors_read(&self) -> bool {
        self.error_output().is_some_and(|output| self.is_read(output))
    }

    pub fn sound_outputs(&self) -> impl Iterator<Item = &'x Xml> + use<'x> {
        self.xml.items("outputs").iter().filter(|output| !output.is_set("isErrorOut"))
    }

    pub fn main_output(&self) -> Refusable<&'x Xml> {
        self.sound_outputs().next().ok_or_else(|| "has no output".into())
    }

    pub fn error_output(&self) -> Option<&'x Xml> {
        self.xml.items("outputs").iter().find(|output| output.is_set("isErrorOut"))
    }

    pub fn connection(&mut self, kind: &'static str) -> Refusable<String> {
        let connections = self.xml.items("connections").iter();
        let mut references =
            connections.flat_map(|xml| ["connectionManagerRefId", "connectionManagerID"].map(|id| xml.filled(id)));
        references.find_map(|reference| self.context.connection(reference?, kind)).ok_or_else(|| "has no connection".into())
    }

    pub fn variable(&self, reference: &str) -> Refusable<String> {
        let found = self.context.variable(reference).filter(|_| !reference.is_empty());
        found.ok_or_else(|| format!("uses the variable `{reference}`, which is not there"))
    }

    /// Its own, or else that of the data flow.
    pub fn locale(&self) -> &str {
        self.xml.filled("localeId").filter(|id| !matches!(*id, "0" | "-1")).unwrap_or(self.context.locale())
    }

    /// For a component that converts values: its locale, where that writes them otherwise than the data flow's.
    pub fn with_locale(&self, node: Node) -> Node {
        let is_idle = conventions(self.locale()) != conventions("1033") && super::locales::converts_alike(self);
        let locale = if is_idle { "1033" } else { self.locale() };
        let differs = conventions(locale) != conventions(self.context.locale());
        node.with_some("LocaleId", differs.then(|| format!("Lcid{locale}")))
    }

    /// Whether a later component reads a column.
    pub fn is_needed(&self, column: &Column) -> bool {
        self.graph.is_needed_after(column.lineage, self.position)
    }

    /// Adds a new column to those that pass. It takes the place of its namesake, unless a later component needs that.
    pub fn add(&self, rows: &mut Rows<'x>, column: &'x Xml) -> String {
        let name = column.attribute("name");
        let Some(at) = position_of(rows.names(), name) else { return rows.add(column, name) };
        let old = &rows.columns[at];
        let is_new = self.input().rows.columns.get(at).is_none_or(|arrived| arrived.lineage != old.lineage);
        if old.name != name || is_new || self.is_needed(old) {
            return rows.add(column, &format!("{}.{name}", self.name));
        }
        rows.is_order_known &= old.key == 0;
        rows.columns[at] = Column::new(column, name);
        name.into()
    }

    /// Starts the `converter`.
    pub fn new_converter(&self, id: &str) -> Node {
        let taken = self.graph.components.iter().map(|component| component.attribute("name"));
        self.with_locale(node(id, &unused(&format!("{} types", self.name), taken), self.span))
    }

    pub fn give(&mut self, xml: &'x Xml, name: &str, rows: Rows<'x>) {
        let converter = self.converter.as_ref().filter(|_| !xml.is_set("isErrorOut"));
        let component = converter.map_or(self.name, |converter| &converter.name).into();
        self.outputs.push(Output { xml, component, name: name.into(), rows });
    }

    /// Gives the output `Output`.
    pub fn give_main(&mut self, rows: Rows<'x>) -> Refusable<()> {
        self.main_output().map(|output| self.give(output, "Output", rows))
    }

    /// Gives the error output, with the columns of the rows that failed and the two codes.
    pub fn give_errors(&mut self, mut rows: Rows<'x>) {
        let Some(output) = self.error_output() else { return };
        for (flag, name) in [("1", "ErrorCode"), ("2", "ErrorColumn")] {
            rows.columns.iter_mut().filter(|column| column.name == name).for_each(|column| column.name.insert_str(0, "Earlier "));
            let code = output.items("outputColumns").iter().find(|column| column.attribute("specialFlags") == flag);
            rows.columns
                .push(code.map_or_else(|| Column { name: name.into(), ..Column::default() }, |xml| Column::new(xml, name)));
        }
        self.give(output, "Error", Rows { is_order_known: false, ..rows });
    }

    /// Gives the error output of a component whose input's rows go there.
    pub fn give_failed_input(&mut self) {
        self.give_errors(self.input().rows.clone());
    }

    /// Gives the outputs of a refused component as SSIS describes them, so that what follows can still be written.
    pub fn give_as_declared(&mut self) {
        (self.outputs, self.converter) = (Vec::new(), None);
        for output in self.xml.items("outputs") {
            let passed = self.inputs.iter().find(|input| input.xml.get("refId") == output.get("synchronousInputId"));
            let mut rows =
                Rows { columns: passed.map_or_else(Vec::new, |input| input.rows.columns.clone()), is_order_known: false };
            output.items("outputColumns").iter().for_each(|column| _ = rows.add(column, column.attribute("name")));
            self.give(output, output.attribute("name"), rows);
        }
    }
}
