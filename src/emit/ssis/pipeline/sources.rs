//! The OLE DB, ODBC, Excel and flat-file sources.

use super::part::{Described, Part, choice, computable, flag, number, text};
use super::rows::{Column, fields};
use super::{Flow, Outputs, output};
use crate::diagnostic::Code;
use crate::emit::ssis::context::{Link, Refusal, Result};
use crate::emit::ssis::types::CODE_PAGE;
use crate::emit::ssis::xml::Element;
use crate::plan::columns::{RAW_COLUMN, selected};
use crate::plan::{Component, Engine, Mapping, Relation, Resource, SqlParameter, Step, Text};
use crate::sql::scan;
use crate::types::{DataType, Field, Value};

const UTF_16: u16 = 1200;
/// The longest path that Windows has without a prefix.
const FILE_NAME: DataType = DataType::text(Some(260));

/// A flat file's columns, and a column of long text in its character set.
pub struct FlatFile {
    pub columns: Vec<Column>,
    pub long_text: Column,
    pub has_qualifier: bool,
}

pub fn code_page_properties() -> [Element; 2] {
    [number("DefaultCodePage", CODE_PAGE), flag("AlwaysUseDefaultCodePage", false)]
}

impl Flow<'_> {
    pub(super) fn source(&mut self, component: &Component, name: &str) -> Result<Outputs> {
        match &component.step {
            Step::DatabaseSource { connection, from, parameters, columns } => {
                let link = self.context.connection(connection)?;
                let (title, part) = match link.engine {
                    Some(Engine::Odbc) => ("ODBC Source", self.odbc_source(name, from, parameters, &link)?),
                    engine => {
                        let properties = self.reading(from, parameters, engine.unwrap_or(Engine::SqlServer))?;
                        let part = self.part(name, "OLEDBSource", 7).with_connection("OleDbConnection", &link);
                        ("OLE DB Source", part.with_properties(properties.into_iter().chain(code_page_properties())))
                    }
                };
                let read = self.columns(connection, from)?;
                self.intake(component, part, title, &read, columns, None)
            }
            Step::WorkbookSource { connection, from, columns } => {
                let (link, properties) = (self.context.connection(connection)?, self.reading(from, &[], Engine::SqlServer)?);
                let part = self.part(name, "ExcelSource", 1).with_connection("OleDbConnection", &link);
                // The driver gives a sheet's text this length.
                let short = |column: Column| match column.is_long_text() {
                    true => Column::new(Field::new(column.name, DataType::text(Some(255)))),
                    false => column,
                };
                let read: Vec<Column> = self.columns(connection, from)?.into_iter().map(short).collect();
                self.intake(component, part.with_properties(properties), "Excel Source", &read, columns, None)
            }
            Step::FlatFileSource { connection, retain_nulls, file_name_column, columns } => {
                let (link, FlatFile { columns: mut read, long_text, .. }) = self.flat_file(connection)?;
                let file_name = file_name_column.as_ref().map(|name| Column::new(Field::new(name, FILE_NAME)));
                read.extend(file_name);
                let named =
                    |name| selected(&fields(&read), columns).map(|all| all.into_iter().find(|(at, _)| read[*at].name == name));
                let file_name = file_name_column.as_deref().map(named).transpose()?.flatten();
                let shown = file_name.as_ref().map_or("", |(_, field)| &field.name);
                let part = self.part(name, "FlatFileSource", 1).with_connection("FlatFileConnection", &link);
                let part = part.with_properties([flag("RetainNulls", *retain_nulls), text("FileNameColumnName", shown)]);
                let in_file = read.len() - usize::from(file_name_column.is_some());
                self.intake(component, part, "Flat File Source", &read, columns, Some((in_file, long_text.named(RAW_COLUMN))))
            }
            _ => Err(Refusal::new(Code::MissingSetting, "it has no input")),
        }
    }

    pub(super) fn columns(&mut self, connection: &str, of: &Relation) -> Result<Vec<Column>> {
        Ok(self.context.columns(connection, of)?.into_iter().map(Column::new).collect())
    }

    pub(super) fn flat_file(&mut self, connection: &str) -> Result<(Link, FlatFile)> {
        let link = self.context.connection(connection)?;
        let Some(Resource::FlatFile { format, .. }) = self.context.resource(connection) else {
            return Err(Refusal::new(Code::InvalidValue, format!("`{connection}` is not a flat-file connection")));
        };
        let page = encoding_rs::Encoding::for_label(format.encoding.as_bytes()).and_then(codepage::from_encoding);
        let is_wide = page == Some(UTF_16);
        let column = |field: Field| Column::new(field).in_code_page(page.filter(|_| !is_wide));
        let long_text = column(Field::new("", DataType::Text { unicode: is_wide, fixed: false, length: None }));
        let columns = format.columns.iter().map(|known| column(known.field.clone())).collect();
        Ok((link, FlatFile { columns, long_text, has_qualifier: format.qualifier.is_some() }))
    }

    /// A text that is in the package, or else the name of its variable.
    pub(super) fn direct_or_variable(&self, given: &Text) -> Result<(String, String)> {
        match given {
            Text::Variable(name) => Ok((String::new(), self.variable(name)?.name)),
            _ => Ok((self.context.first_value(given)?, String::new())),
        }
    }

    /// The properties that OLE DB and Excel sources share.
    fn reading(&self, from: &Relation, parameters: &[SqlParameter], engine: Engine) -> Result<[Element; 7]> {
        let (Relation::Table(given) | Relation::Query(given)) = from;
        let (is_query, is_variable) = (matches!(from, Relation::Query(_)), matches!(given, Text::Variable(_)));
        let (mut table, mut query) = (self.direct_or_variable(given)?, <(String, String)>::default());
        if is_query {
            std::mem::swap(&mut table, &mut query);
        }
        if is_variable && !parameters.is_empty() {
            return Err(Refusal::unsupported("a source of SSIS takes no parameters when its query is in a variable"));
        }
        // OLE DB has only `?`, so a named parameter is mapped once for each use.
        let (known, mut used): (Vec<_>, _) =
            (parameters.iter().map(|known| (known.name.as_str(), Value::Null)).collect(), vec![]);
        let sql = scan::bind(&query.0, engine, &known, |position| {
            used.push(&parameters[position]);
            "?".into()
        });
        let mapping = |(at, parameter): (usize, &SqlParameter)| {
            let direction = if parameter.is_output { "Output" } else { "Input" };
            Ok(format!("\"Parameter{at}:{direction}\",{};", self.variable(&parameter.variable)?.dtsid))
        };
        Ok([
            number("CommandTimeout", 0),
            text("OpenRowset", table.0),
            text("OpenRowsetVariable", table.1),
            text("SqlCommand", sql),
            text("SqlCommandVariable", &query.1),
            choice("AccessMode", "AccessMode", 2 * u8::from(is_query) + u8::from(is_variable)),
            text("ParameterMapping", used.into_iter().enumerate().map(mapping).collect::<Result<String>>()?),
        ])
    }

    fn odbc_source(&self, name: &str, from: &Relation, parameters: &[SqlParameter], link: &Link) -> Result<Part> {
        let (table, query) = match from {
            Relation::Table(Text::Direct(table)) => (table.as_str(), ""),
            Relation::Query(Text::Direct(query)) if parameters.is_empty() => ("", query.as_str()),
            _ => return Err(Refusal::unsupported("the ODBC source of SSIS takes neither parameters nor a variable")),
        };
        Ok(self.part(name, "SSISODBCSrc", 1).with_connection("ODBC Connection", link).with_properties([
            number("AccessMode", u8::from(table.is_empty())),
            computable(text("TableName", table)),
            computable(text("SqlCommand", query)),
            number("BatchSize", 1000),
            number("LobChunkSize", 32768),
            flag("ExposeCharColumnsAsUnicode", false),
            number("FetchMethod", 1),
            number("DefaultCodePage", CODE_PAGE),
            number("BindNumericAs", 1),
            number("BindCharColumnAs", 0),
            number("StatementTimeout", 0),
        ]))
    }

    /// Gives a source its outputs. For a flat file, `file` has how many of the columns are in it, and the one for a bad row's text.
    fn intake(
        &mut self,
        component: &Component,
        part: Part,
        title: &str,
        read: &[Column],
        mappings: &[Mapping],
        file: Option<(usize, Column)>,
    ) -> Result<Outputs> {
        let mut part = part.with_dispositions();
        let (mut sound, mut failed) = (part.output(&format!("{title} Output")), part.output(&format!("{title} Error Output")));
        let stored = &read[..file.as_ref().map_or(read.len(), |file| file.0)];
        let externals: Vec<String> = stored.iter().map(|column| sound.external(column).0).collect();
        let chosen = selected(&fields(read), mappings)?;
        if let Some(pair) = chosen.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let name = &read[pair[0].0].name;
            return Err(Refusal::unsupported(format!("a source of SSIS gives `{name}` only once; add a Copy Column")));
        }
        for (position, field) in chosen {
            let column = read[position].named(&field.name);
            let element = sound.add(column.clone());
            if let Some(external) = externals.get(position) {
                element.on_fault("Conversion", component.dispositions(&read[position].name));
                element.set("externalMetadataColumnId", external);
            }
            if file.is_some() {
                element.properties([flag("FastParse", false), flag("UseBinaryFormat", false)]);
                failed.rows.add(column);
            } else {
                failed.add(column);
            }
        }
        file.into_iter().for_each(|(_, raw)| _ = failed.add(raw));
        let outputs = vec![output(part.close(sound)), ("Error".into(), part.close(failed.for_errors()))];
        self.finish(part, []);
        Ok(outputs)
    }
}
