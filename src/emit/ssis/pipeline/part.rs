//! The XML of a component, of its inputs and outputs, and of their columns and properties.

use std::collections::HashMap;
use std::fmt::Display;

use super::rows::{Column, Rows};
use super::{Flow, Names};
use crate::emit::ssis::context::{Link, Refusal, Result, object_name};
use crate::emit::ssis::xml::Element;
use crate::plan::columns::{ERROR_COLUMNS, in_error_output};
use crate::plan::{Disposition, Dispositions};
use crate::types::{DataType, Field};

pub fn property(name: &str, data_type: &str, value: impl Display) -> Element {
    Element::new("property").with("dataType", format!("System.{data_type}")).with("name", name).text(value)
}

pub fn text(name: &str, value: impl Display) -> Element {
    property(name, "String", value)
}

pub fn flag(name: &str, value: bool) -> Element {
    property(name, "Boolean", value)
}

pub fn number(name: &str, value: impl Display) -> Element {
    property(name, "Int32", value)
}

/// A number that the designer shows as a word.
pub fn choice(name: &str, converter: &str, value: impl Display) -> Element {
    number(name, value).with("typeConverter", converter)
}

pub fn optional(name: &str, value: Option<&str>) -> Element {
    value.map_or_else(|| property(name, "Null", ""), |value| text(name, value))
}

/// One that a property expression may set.
pub fn computable(property: Element) -> Element {
    property.with("expressionType", "Notify")
}

pub fn pointer(name: &str, ref_id: &str) -> Element {
    number(name, format!("#{{{ref_id}}}")).with("containsID", true)
}

pub fn lineage(column: &Column) -> Result<&str> {
    column.lineage.as_deref().ok_or_else(|| {
        Refusal::unsupported(format!(
            "it reads `{}` from a flat-file source's error output, where SSIS has only the row's text and the codes",
            column.field.name
        ))
    })
}

/// What a component says of a column or a port, after it is made.
pub trait Described {
    fn properties(&mut self, properties: impl IntoIterator<Item = Element>) -> &mut Self;
    fn on_error(&mut self, operation: &str, disposition: Disposition) -> &mut Self;
    fn on_fault(&mut self, operation: &str, dispositions: Dispositions) -> &mut Self;
}

impl Described for Element {
    fn properties(&mut self, properties: impl IntoIterator<Item = Element>) -> &mut Self {
        self.children.push(Element::new("properties").children(properties));
        self
    }

    fn on_error(&mut self, operation: &str, disposition: Disposition) -> &mut Self {
        self.set("errorOrTruncationOperation", operation);
        self.set("errorRowDisposition", spelt(disposition));
        self
    }

    fn on_fault(&mut self, operation: &str, dispositions: Dispositions) -> &mut Self {
        self.on_error(operation, dispositions.error).set("truncationRowDisposition", spelt(dispositions.truncation));
        self
    }
}

fn spelt(disposition: Disposition) -> &'static str {
    match disposition {
        Disposition::Fail => "FailComponent",
        Disposition::Redirect => "RedirectRow",
        Disposition::Ignore => "IgnoreFailure",
    }
}

/// The attributes for a type's name, length, precision, scale and code page.
const OWN_TYPE: [&str; 5] = ["dataType", "length", "precision", "scale", "codePage"];
const CACHED_TYPE: [&str; 5] = ["cachedDataType", "cachedLength", "cachedPrecision", "cachedScale", "cachedCodepage"];

fn typed(element: Element, Column { kind, .. }: &Column, attributes: [&'static str; 5]) -> Element {
    let [name, length, precision, scale, code_page] = attributes;
    (element.with(name, kind.name).with_some(length, kind.length).with_some(precision, kind.precision))
        .with_some(scale, kind.scale.filter(|&digits| digits > 0))
        .with_some(code_page, kind.code_page)
}

fn ordered(element: Element, column: &Column, [position, flags]: [&'static str; 2]) -> Element {
    let ignores_case = column.order.is_some_and(|order| order.ignore_case);
    element.with_some(position, column.order.map(|order| order.position)).with_if(ignores_case, flags, 1)
}

/// A brace would end the `#{…}` that points at it.
fn in_ref_id(name: &str) -> String {
    name.replace(['{', '}'], "_")
}

/// An input or an output.
pub struct Port {
    pub element: Element,
    id: String,
    owner: String,
    /// An input's are those that arrive.
    pub rows: Rows,
    columns: Vec<Element>,
    /// Where each lineage id is among an input's columns.
    places: HashMap<String, usize>,
    externals: Vec<Element>,
    names: Names,
    external_names: Names,
}

impl Port {
    pub fn with(mut self, name: &'static str, value: impl Display) -> Self {
        self.element.set(name, value);
        self
    }

    pub fn with_side_effects(self) -> Self {
        self.with("hasSideEffects", true)
    }

    /// Each row leaves by only one of the outputs that are marked so.
    pub fn exclusive(self) -> Self {
        self.with("exclusionGroup", 1)
    }

    fn column_id(&mut self, name: &str) -> String {
        format!("{}.Columns[{}]", self.id, self.names.claim(&in_ref_id(name)))
    }

    /// Makes a column one of this input's, unless it is already.
    pub fn read(&mut self, column: &Column) -> Result<&mut Element> {
        let lineage = lineage(column)?;
        if !self.places.contains_key(lineage) {
            let element =
                Element::new("inputColumn").with("refId", self.column_id(&column.name)).with("cachedName", &column.name);
            let element =
                ordered(typed(element, column, CACHED_TYPE), column, ["cachedSortKeyPosition", "cachedComparisonFlags"]);
            self.places.insert(lineage.into(), self.columns.len());
            self.columns.push(element.with("lineageId", lineage));
        }
        Ok(&mut self.columns[self.places[lineage]])
    }

    /// Reads a column, and gives the `refId` that it has in this input.
    pub fn read_id(&mut self, column: &Column) -> Result<String> {
        Ok(self.read(column)?.attributes[0].1.clone())
    }

    /// Gives this output a new column that the plan knows nothing of.
    pub fn make(&mut self, mut column: Column) -> (Column, &mut Element) {
        let id = self.column_id(&column.name);
        let element = typed(Element::new("outputColumn").with("refId", &id), &column, OWN_TYPE);
        let element = ordered(element, &column, ["sortKeyPosition", "comparisonFlags"]);
        if column.order.is_some() {
            self.element.set("isSorted", true);
        }
        let element = self.columns.push_mut(element.with("lineageId", &id).with("name", &column.name));
        (column.lineage, column.maker) = (Some(id), self.owner.clone());
        (column, element)
    }

    /// Gives this output a new column.
    pub fn add(&mut self, column: Column) -> &mut Element {
        let (column, _) = self.make(column);
        self.rows.add(column);
        let last = self.columns.len() - 1;
        &mut self.columns[last]
    }

    /// Describes a column of the table or the file, and gives its `refId`.
    pub fn external(&mut self, column: &Column) -> (String, &mut Element) {
        let id = format!("{}.ExternalColumns[{}]", self.id, self.external_names.claim(&column.name));
        let element = typed(Element::new("externalMetadataColumn").with("refId", &id), column, OWN_TYPE);
        (id, self.externals.push_mut(element.with("name", &column.name)))
    }

    /// Makes this an error output, with the two columns that say what went wrong.
    pub fn for_errors(mut self) -> Self {
        self.rows.columns.iter_mut().for_each(|column| column.field = in_error_output(&column.field));
        for (name, special) in ERROR_COLUMNS.into_iter().zip(1..) {
            self.add(Column::new(Field::new(name, DataType::Int))).set("specialFlags", special);
        }
        self.with("isErrorOut", true)
    }

    fn finish(self, list: &'static str) -> Element {
        let externals = Element::new("externalMetadataColumns").with_if(!self.externals.is_empty(), "isUsed", "True");
        self.element.list(list, self.columns).child(externals.children(self.externals))
    }
}

/// A component that is being written.
pub struct Part {
    id: String,
    name: String,
    element: Element,
    output_names: Names,
    connection: Option<Element>,
    inputs: Vec<Element>,
    outputs: Vec<Element>,
}

impl Part {
    pub fn with_dispositions(mut self) -> Self {
        self.element.set("usesDispositions", true);
        self
    }

    pub fn with_properties(mut self, properties: impl IntoIterator<Item = Element>) -> Self {
        self.element.properties(properties);
        self
    }

    pub fn with_connection(self, name: &str, link: &Link) -> Self {
        let connection = Element::new("connection")
            .with("refId", format!("{}.Connections[{name}]", self.id))
            .with("connectionManagerID", &link.manager_id)
            .with("connectionManagerRefId", &link.ref_id);
        Self { connection: Some(connection.with("name", name)), ..self }
    }

    fn port(&self, tag: &'static str, list: &str, name: &str, rows: Rows) -> Port {
        let id = format!("{}.{list}[{}]", self.id, in_ref_id(name));
        let element = Element::new(tag).with("refId", &id).with("name", name);
        let (columns, places, externals, names, external_names) = Default::default();
        Port { element, id, owner: self.name.clone(), rows, columns, places, externals, names, external_names }
    }

    pub fn input(&self, name: &str, rows: Rows) -> Port {
        self.port("input", "Inputs", name, rows)
    }

    /// An output whose rows have only its own columns.
    pub fn output(&mut self, name: &str) -> Port {
        let name = self.output_names.claim(&object_name(name));
        let mut port = self.port("output", "Outputs", &name, Rows::default());
        port.rows.output = (port.id.clone(), name);
        port
    }

    /// An output that passes on the columns of an input.
    pub fn passing(&mut self, name: &str, input: &Port) -> Port {
        let mut port = self.output(name).with("synchronousInputId", &input.id);
        port.rows = Rows { output: port.rows.output, ..input.rows.clone() };
        port
    }

    /// Adds an output that is complete, and gives its rows.
    pub fn close(&mut self, mut output: Port) -> Rows {
        let rows = std::mem::take(&mut output.rows);
        self.outputs.push(output.finish("outputColumns"));
        rows
    }

    /// Adds the error output for an input.
    pub fn errors(&mut self, name: &str, input: &Port) -> (String, Rows) {
        let output = self.passing(name, input).exclusive().for_errors();
        ("Error".into(), self.close(output))
    }
}

impl Flow<'_> {
    /// `class` is without `Microsoft.`.
    pub(super) fn part(&self, name: &str, class: &str, version: u32) -> Part {
        let id = format!("{}\\{}", self.context.ref_id(), in_ref_id(name));
        let element = Element::new("component").with("refId", &id).with("componentClassID", format!("Microsoft.{class}"));
        let element = element.with("name", name).with_if(version > 0, "version", version);
        let (output_names, connection, inputs, outputs) = Default::default();
        Part { id, name: name.into(), element, output_names, connection, inputs, outputs }
    }

    /// Adds a component, and a path to each of its inputs.
    pub(super) fn finish(&mut self, mut part: Part, inputs: impl IntoIterator<Item = Port>) {
        for input in inputs {
            let (start, name) = &input.rows.output;
            if !start.is_empty() {
                let id = format!("{}.Paths[{}]", self.context.ref_id(), self.path_names.claim(name));
                let path = Element::new("path").with("refId", id).with("endId", &input.id);
                self.paths.push(path.with("name", name).with("startId", start));
            }
            part.inputs.push(input.finish("inputColumns"));
        }
        let element = part.element.list("connections", part.connection);
        self.components.push(element.list("inputs", part.inputs).list("outputs", part.outputs));
    }
}
