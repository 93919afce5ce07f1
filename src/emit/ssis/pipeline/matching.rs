//! Lookup and Slowly Changing Dimension, which match each row with one of a table.

use super::part::{Described, choice, computable, flag, lineage, number, optional, property, text};
use super::rows::{Column, Rows, find};
use super::{Flow, Outputs};
use crate::emit::ssis::context::{Link, Refusal, Result};
use crate::emit::ssis::types::CODE_PAGE;
use crate::emit::ssis::xml::Element;
use crate::plan::{Attribute, Dimension, Disposition, Engine, Lookup, Miss, Relation, Text};
use crate::sql::{dialect, scan};

/// Each output of a dimension: its name in the plan and in SSIS, and its exclusion group.
const ROUTES: [(&str, &str, u8); 6] = [
    ("Unchanged", "Unchanged Output", 1),
    ("New", "New Output", 1),
    ("FixedAttribute", "Fixed Attribute Output", 1),
    ("ChangingAttribute", "Changing Attribute Updates Output", 1),
    ("HistoricalAttribute", "Historical Attribute Inserts Output", 2),
    ("InferredMember", "Inferred Member Updates Output", 1),
];

impl Flow<'_> {
    pub(super) fn lookup(&mut self, name: &str, lookup: &Lookup, mut rows: Rows) -> Result<Outputs> {
        let connection = &lookup.connection;
        let (link, query, mut reference) = match &lookup.from {
            None => (self.context.connection(connection)?, String::new(), self.cache_columns(connection)?),
            Some(from) => (self.ole_db(connection)?, self.reference_query(from)?, self.columns(connection, from)?),
        };
        let pairs: Vec<_> = lookup.keys.iter().map(|(ours, theirs)| (ours.as_str(), theirs.as_str())).collect();
        let keys = self.compared(name, &pairs, &mut reference, &link, &mut rows)?;
        let engine = link.engine.unwrap_or(Engine::SqlServer);
        let quote = |name: &str| dialect(engine).quote(name);
        let tests: Vec<String> = keys.iter().map(|(_, key)| format!("{}.{} = ?", quote("refTable"), quote(&key.name))).collect();
        let keyed =
            format!("select * from ({}) {}\nwhere {}", scan::trim_end(&query, engine), quote("refTable"), tests.join(" and "));
        let keyed = lookup.keyed_query.as_deref().unwrap_or(if query.is_empty() { "" } else { &keyed });
        let parameters = keys.iter().map(|(key, _)| Ok(format!("#{{{}}};", lineage(key)?))).collect::<Result<String>>()?;
        let connection = if lookup.from.is_some() { "OleDbConnection" } else { "CacheConnection" };
        let mut part = self.part(name, "Lookup", 6).with_dispositions().with_connection(connection, &link).with_properties([
            computable(text("SqlCommand", &query)),
            computable(text("SqlCommandParam", keyed)),
            choice("ConnectionType", "LookupConnectionType", u8::from(lookup.from.is_none())),
            choice("CacheType", "CacheType", u8::from(!lookup.full_cache)),
            choice("NoMatchBehavior", "LookupNoMatchBehavior", u8::from(lookup.on_miss == Miss::NoMatchOutput)),
            number("NoMatchCachePercentage", 0),
            number("MaxMemoryUsage", 25),
            property("MaxMemoryUsage64", "Int64", 25),
            text("ReferenceMetadataXml", reference_metadata(&reference)?),
            text("ParameterMap", parameters).with("containsID", true),
            number("DefaultCodePage", CODE_PAGE),
            flag("TreatDuplicateKeysAsError", false),
        ]);
        let mut input = part.input("Lookup Input", rows);
        for (ours, theirs) in &keys {
            input
                .read(ours)?
                .properties([text("JoinToReferenceColumn", &theirs.name), optional("CopyFromReferenceColumn", None)]);
        }
        let mut matched = part.passing("Lookup Match Output", &input).exclusive().with("errorOrTruncationOperation", "Lookup");
        match lookup.on_miss {
            Miss::NoMatchOutput => &mut matched.element,
            Miss::Fail => matched.element.on_error("Lookup", Disposition::Fail),
            Miss::Ignore => matched.element.on_error("Lookup", Disposition::Ignore),
            Miss::ErrorOutput => matched.element.on_error("Lookup", Disposition::Redirect),
        };
        for (from, to) in &lookup.outputs {
            let from = find(&reference, from, "the reference")?;
            let element = matched.add(from.named(to)).properties([text("CopyFromReferenceColumn", &from.name)]);
            element.set("errorOrTruncationOperation", "Copy Column");
            element.set("truncationRowDisposition", "FailComponent");
        }
        let missed = part.passing("Lookup No Match Output", &input).exclusive();
        let mut outputs = vec![("Match".into(), part.close(matched)), ("NoMatch".into(), part.close(missed))];
        outputs.push(part.errors("Lookup Error Output", &input));
        self.finish(part, [input]);
        Ok(outputs)
    }

    fn reference_query(&self, from: &Relation) -> Result<String> {
        match from {
            Relation::Table(Text::Variable(name)) | Relation::Query(Text::Variable(name)) => Err(Refusal::unsupported(format!(
                "a lookup of SSIS cannot take its reference from `{name}`; give its `SqlCommand` an expression"
            ))),
            Relation::Table(table) => Ok(format!("select * from {}", self.context.first_value(table)?)),
            Relation::Query(query) => self.context.first_value(query),
        }
    }

    /// For pairs of names, the flow's column and the reference's. SSIS compares only columns of one type.
    fn compared(
        &mut self,
        name: &str,
        pairs: &[(&str, &str)],
        reference: &mut [Column],
        link: &Link,
        rows: &mut Rows,
    ) -> Result<Vec<(Column, Column)>> {
        let (mut wanted, mut keys) = (Vec::new(), Vec::new());
        for (ours, theirs) in pairs {
            let (ours, mut theirs) = (rows.column(ours)?, find(reference, theirs, "the reference")?);
            if theirs.is_long_text() {
                if link.engine.is_none_or(|engine| engine == Engine::SqlServer) {
                    let Column { name, field, .. } = theirs;
                    return Err(Refusal::unsupported(format!("SSIS cannot match by `{name}`, which is {}", field.data_type)));
                }
                // Elsewhere text has no length as a rule, and the provider gives it one.
                self.warn_of_long_text();
                theirs = theirs.comparable();
                reference.iter_mut().filter(|known| known.name == theirs.name).for_each(|known| *known = theirs.clone());
            }
            let is_text = |column: &Column| column.field.data_type.is_text();
            let both_text = is_text(&ours) && is_text(&theirs);
            if !both_text && !ours.field.data_type.fits_in(theirs.field.data_type) {
                self.context.warn("SSIS converts a key to its reference's type, so a value that does not fit fails the flow");
            }
            let mut to = theirs.clone();
            if both_text {
                to.kind.length = to.kind.length.max(ours.comparable().kind.length.map(|own| own.min(super::rows::LONGEST_TEXT)));
            }
            wanted.push((ours, to));
            keys.push(theirs);
        }
        Ok(self.fit(name, wanted, rows)?.into_iter().zip(keys).collect())
    }

    pub(super) fn dimension(&mut self, name: &str, dimension: &Dimension, mut rows: Rows) -> Result<Outputs> {
        let link = self.ole_db(&dimension.connection)?;
        let mut stored = self.columns(&dimension.connection, &Relation::Query(Text::Direct(dimension.query.clone())))?;
        let pairs: Vec<_> = dimension.columns.iter().map(|(ours, theirs, _)| (ours.as_str(), theirs.as_str())).collect();
        let compared = self.compared(name, &pairs, &mut stored, &link, &mut rows)?;
        let mut part = self.part(name, "SCD", 3).with_connection("LookupConnection", &link).with_properties([
            text("SqlCommand", &dimension.query),
            text("CurrentRowWhere", dimension.current_rows.as_deref().unwrap_or("")),
            flag("UpdateChangingAttributeHistory", false),
            flag("FailOnFixedAttributeChange", dimension.fail_on_fixed_change),
            text("InferredMemberIndicator", dimension.inferred_column.as_deref().unwrap_or("")),
            flag("EnableInferredMember", dimension.inferred_column.is_some()),
            flag("FailOnLookupFailure", false),
            choice("IncomingRowChangeType", "IncomingRowChangeType", 1),
            number("DefaultCodePage", CODE_PAGE),
        ]);
        let mut input = part.input("Slowly Changing Dimension Input", rows);
        let externals: Vec<(&str, String)> =
            stored.iter().map(|column| (column.name.as_str(), input.external(column).0)).collect();
        for ((ours, theirs), (_, _, attribute)) in compared.iter().zip(&dimension.columns) {
            let role = match attribute {
                Attribute::Key => 1,
                Attribute::Changing => 2,
                Attribute::Historical => 3,
                Attribute::Fixed => 4,
            };
            let element = input.read(ours)?.properties([choice("ColumnType", "ColumnType", role)]);
            if let Some((_, external)) = externals.iter().find(|(name, _)| *name == theirs.name) {
                element.set("externalMetadataColumnId", external);
            }
        }
        let route = |(route, title, group): (&str, &str, u8)| {
            let output = part.passing(title, &input).with("exclusionGroup", group);
            (route.into(), part.close(output))
        };
        let outputs = ROUTES.map(route).into();
        self.finish(part, [input]);
        Ok(outputs)
    }
}

fn reference_metadata(columns: &[Column]) -> Result<String> {
    let described = |Column { name, kind, .. }: &Column| {
        (Element::new("referenceColumn").with("name", name).with("dataType", format!("DT_{}", kind.name.to_ascii_uppercase())))
            .with("length", kind.length.unwrap_or(0))
            .with("precision", kind.precision.unwrap_or(0))
            .with("scale", kind.scale.unwrap_or(0))
            .with("codePage", kind.code_page.unwrap_or(0))
    };
    Ok(Element::new("referenceMetadata").list("referenceColumns", columns.iter().map(described)).fragment()?)
}
