//! The types of a data flow's columns.

use super::{Refusable, lacking};
use crate::compile::ssis::build::{Build, node};
use crate::compile::ssis::read::Read;
use crate::compile::syntax::xml::{self, Xml};
use crate::compile::syntax::{Content, Entry, Node};
use crate::compile::tables::biml_type;
use crate::diagnostic::Report;
use crate::types::{DataType, Field};

/// Gives a node the type of an output column or an external one.
pub fn typed(mut node: Node, column: &Xml) -> Refusable<Node> {
    let size = |attribute| Some(column.attribute(attribute).parse().unwrap_or(0u32));
    let written = column.get("dataType").unwrap_or(column.attribute("cachedDataType"));
    let (name, length, precision, scale) = match written.to_ascii_lowercase().trim_start_matches("dt_") {
        "wstr" => ("String", size("length"), None, None),
        "str" => ("AnsiString", size("length"), None, None),
        "bytes" => ("Binary", size("length"), None, None),
        "numeric" => ("Decimal", None, size("precision"), size("scale")),
        "decimal" => ("Decimal", None, Some(29), size("scale")),
        "dbtime" => ("Time", None, None, Some(0)),
        "dbtime2" => ("Time", None, None, size("scale")),
        "dbtimestamp2" => ("DateTime2", None, None, size("scale")),
        "dbtimestampoffset" => ("DateTimeOffset", None, None, size("scale")),
        other => (plain(other).map_or_else(|| lacking(format_args!("the type `{written}`")), Ok)?, None, None, None),
    };
    // A new column must say its type, even if that is the default.
    let entry = |setting| Entry { setting, content: Content::Text(name.into()), span: column.place() };
    node.entries.extend(node.element.setting("DataType").map(entry));
    Ok(node.with_some("Length", length).with_some("Precision", precision).with_some("Scale", scale))
}

fn plain(name: &str) -> Option<&'static str> {
    Some(match name {
        "bool" => "Boolean",
        "i1" => "SByte",
        "i2" => "Int16",
        "i4" => "Int32",
        "i8" => "Int64",
        "ui1" => "Byte",
        "ui2" => "UInt16",
        "ui4" => "UInt32",
        "ui8" => "UInt64",
        "r4" => "Single",
        "r8" => "Double",
        "cy" => "Currency",
        "guid" => "Guid",
        "dbdate" => "Date",
        "date" | "dbtimestamp" | "filetime" => "DateTime",
        "text" => "AnsiString",
        "ntext" => "String",
        "image" => "Binary",
        _ => return None,
    })
}

pub fn type_of(column: &Xml) -> Refusable<DataType> {
    Ok(biml_type(&typed(node("ConvertedColumn", "", column.place()), column)?, &mut Report::default()))
}

/// External columns for the lock, unless one has a type that bimlc lacks.
pub fn fields(externals: &[Xml]) -> Option<Vec<Field>> {
    let field = |column: &Xml| Some(Field::new(column.attribute("name"), type_of(column).ok()?));
    externals.iter().map(field).collect::<Option<_>>().filter(|_| !externals.is_empty())
}

/// The same for a lookup, which has them as XML in a property.
pub fn reference_fields(text: &str) -> Option<Vec<Field>> {
    let mut report = Report::default();
    let file = report.sources.add("ReferenceMetadataXml", text.to_string());
    fields(xml::parse(file, &mut report)?.items("referenceColumns"))
}
