//! Tells what kind a component is, by whichever id its format gives it.

use super::part::{Part, Properties};
use super::{Refusable, destinations, lookups, merging, reshaping, sources, synchronous};
use crate::compile::ssis::read::Read;
use crate::compile::syntax::Node;
use crate::compile::syntax::xml::Xml;

/// Fills in a component's node, and gives its outputs.
type Import = fn(&mut Part, Node) -> Refusable<Node>;

/// The element, and what SSIS calls it: the class, the first group of format 6's GUID, and the title in `contactInfo`.
const CLASSES: &[(&str, &[&str], Import)] = &[
    ("OleDbSource", &["OLEDBSource", "165A526D"], sources::ole_db),
    ("ExcelSource", &["ExcelSource"], sources::ole_db),
    ("AdoNetSource", &["DataReaderSourceAdapter"], sources::ado_net),
    ("OdbcSource", &["SSISODBCSrc", "ODBCSource"], sources::odbc),
    ("FlatFileSource", &["FlatFileSource", "D23FD76B"], sources::flat_file),
    ("OleDbDestination", &["OLEDBDestination", "4ADA7EAA"], destinations::ole_db),
    ("AdoNetDestination", &["ADONETDestination"], destinations::ado_net),
    ("FlatFileDestination", &["FlatFileDestination", "8DA75FED"], destinations::flat_file),
    ("RecordsetDestination", &["RecordsetDestination"], destinations::recordset),
    ("Cache", &["Cache", "CacheTransform"], destinations::cache),
    ("DerivedColumns", &["DerivedColumn", "49928E82"], synchronous::derived),
    ("DataConversion", &["DataConvert", "62B1106C", "DataConversion"], synchronous::conversion),
    ("CopyColumn", &["CopyMap", "CopyColumn"], synchronous::copy),
    ("Audit", &["Lineage", "4FCE8297", "Audit"], synchronous::audit),
    ("RowCount", &["RowCount", "E2697D8C"], synchronous::row_count),
    ("ConditionalSplit", &["ConditionalSplit", "7F88F654"], synchronous::split),
    ("Multicast", &["Multicast", "EC139FBC"], synchronous::multicast),
    ("Lookup", &["Lookup", "671046B0"], lookups::lookup),
    ("OleDbCommand", &["OLEDBCommand", "93FFEC66"], lookups::command),
    ("Scd", &["SCD", "25BBB0C5", "SlowlyChangingDimension"], lookups::dimension),
    ("UnionAll", &["UnionAll", "B594E9A8"], merging::union),
    ("Merge", &["Merge"], merging::merge),
    ("MergeJoin", &["MergeJoin"], merging::join),
    ("Sort", &["Sort"], reshaping::sort),
    ("Aggregate", &["Aggregate"], reshaping::aggregate),
    ("Unpivot", &["UnPivot"], reshaping::unpivot),
    ("Pivot", &["Pivot"], reshaping::pivot),
];

pub fn of(component: &Xml) -> Refusable<(&'static str, Import)> {
    let hosted = component.property("UserComponentTypeName").split(',').next().filter(|name| !name.is_empty());
    let class = hosted.unwrap_or(component.attribute("componentClassID"));
    let title = component.attribute("contactInfo").split_once(';').filter(|(_, maker)| maker.trim().starts_with("Microsoft"));
    let title = title.filter(|_| class.starts_with('{')).map(|(title, _)| title);
    let short = match class.split_once('.') {
        Some(("Microsoft" | "DTSAdapter" | "DTSTransform", rest)) => rest.rsplit('.').find(|word| word.parse::<u8>().is_err()),
        _ => class.strip_prefix('{').and_then(|guid| guid.get(..8)),
    };
    let named = |name: &str| CLASSES.iter().find(|class| class.1.iter().any(|known| known.eq_ignore_ascii_case(name)));
    match short.and_then(named).or_else(|| named(&title?.replace(' ', ""))) {
        Some(&(id, _, import)) => Ok((id, import)),
        None if short == Some("ScriptComponentHost") => Err("is a script component, which bimlc does not implement".into()),
        None => Err(format!("is a `{}`, which bimlc does not implement", title.unwrap_or(class))),
    }
}
