//! The components that write: to a table, a file, a variable or a cache, or by a statement for each row.

use super::part::{Described, Part, Port, choice, computable, flag, number, optional, text};
use super::rows::{Column, Rows, fields};
use super::sources::code_page_properties;
use super::{Flow, Outputs, output};
use crate::diagnostic::Code;
use crate::emit::ssis::context::{Link, Refusal, Result};
use crate::emit::ssis::types::CODE_PAGE;
use crate::plan::columns::{selected, sources_of};
use crate::plan::{Component, Disposition, Engine, Mapping, Resource, Step, Text};
use crate::types::{self, DataType};

/// `DBPARAMFLAGS_ISINPUT` and `DBPARAMFLAGS_ISNULLABLE`.
const INPUT_PARAMETER: u8 = 65;

impl Flow<'_> {
    pub(super) fn ole_db(&mut self, connection: &str) -> Result<Link> {
        let link = self.context.connection(connection)?;
        match link.engine {
            Some(Engine::Odbc) => Err(Refusal::unsupported(format!("in SSIS it needs OLE DB, and `{connection}` is ODBC"))),
            _ => Ok(link),
        }
    }

    pub(super) fn destination(&mut self, component: &Component, name: &str, rows: Rows) -> Result<Outputs> {
        match &component.step {
            Step::DatabaseDestination { connection, table, keep_identity, keep_nulls, table_lock, columns } => {
                let (link, (direct, variable)) = (self.ole_db(connection)?, self.direct_or_variable(table)?);
                let stored = self.context.table(connection, table)?;
                let targets: Vec<Column> = stored.iter().map(|column| Column::new(column.field())).collect();
                let is_generated = |column: &types::Column| {
                    column.computed.is_some()
                        || (column.data_type == DataType::RowVersion && link.engine == Some(Engine::SqlServer))
                        || (column.identity.is_some() && !keep_identity)
                };
                let sources = sources_of(&fields(&targets), columns, &rows.fields(), "the table")?;
                let sources = sources.into_iter().zip(&stored).map(|(source, column)| source.filter(|_| !is_generated(column)));
                // SSIS redirects a whole batch for one bad row.
                let batch = if component.on_fault.error == Disposition::Fail { i32::MAX } else { 1 };
                let properties = [
                    number("CommandTimeout", 0),
                    text("OpenRowset", direct),
                    text("OpenRowsetVariable", variable),
                    text("SqlCommand", ""),
                    choice("AccessMode", "AccessMode", if matches!(table, Text::Variable(_)) { 4 } else { 3 }),
                    flag("FastLoadKeepIdentity", *keep_identity),
                    flag("FastLoadKeepNulls", *keep_nulls),
                    text("FastLoadOptions", if *table_lock { "TABLOCK,CHECK_CONSTRAINTS" } else { "CHECK_CONSTRAINTS" }),
                    number("FastLoadMaxInsertCommitSize", batch),
                ];
                let part = self.part(name, "OLEDBDestination", 4).with_dispositions().with_connection("OleDbConnection", &link);
                let mut part = part.with_properties(properties.into_iter().chain(code_page_properties()));
                let filled = filled(sources, &rows, |at, column| column.encoded_as(&targets[at]));
                let mut input = self.writing(&part, name, "OLE DB Destination Input", &targets, filled, rows)?;
                input.element.on_error("Insert", component.on_fault.error);
                let outputs = vec![part.errors("OLE DB Destination Error Output", &input)];
                self.finish(part, [input]);
                Ok(outputs)
            }
            Step::FlatFileDestination { connection, overwrite, header, columns } => {
                let (link, file) = self.flat_file(connection)?;
                let part =
                    self.part(name, "FlatFileDestination", 1).with_connection("FlatFileConnection", &link).with_properties([
                        flag("Overwrite", *overwrite),
                        computable(optional("Header", header.as_deref())),
                        flag("EscapeQualifier", file.has_qualifier),
                    ]);
                let sources = sources_of(&fields(&file.columns), columns, &rows.fields(), "the file's format")?;
                let wanted = |_, column: &Column| match column.is_long_text() || column.kind.code_page.is_some() {
                    true => column.encoded_as(&file.long_text),
                    false => column.clone(),
                };
                let filled = filled(sources, &rows, wanted);
                let input = self.writing(&part, name, "Flat File Destination Input", &file.columns, filled, rows)?;
                self.finish(part, [input]);
                Ok(Vec::new())
            }
            _ => Err(Refusal::new(Code::Conflict, "a source takes no input")),
        }
    }

    /// An input whose columns are mapped to external ones.
    fn writing(
        &mut self,
        part: &Part,
        name: &str,
        title: &str,
        targets: &[Column],
        filled: Filled,
        mut rows: Rows,
    ) -> Result<Port> {
        let columns = self.fit(name, filled.1, &mut rows)?;
        let mut input = part.input(title, rows).with_side_effects();
        let externals: Vec<String> = targets.iter().map(|column| input.external(column).0).collect();
        for (target, column) in filled.0.into_iter().zip(&columns) {
            input.read(column)?.set("externalMetadataColumnId", &externals[target]);
        }
        Ok(input)
    }

    pub(super) fn command(
        &mut self,
        component: &Component,
        name: &str,
        connection: &str,
        sql: &str,
        parameters: &[String],
        mut rows: Rows,
    ) -> Result<Outputs> {
        let link = self.ole_db(connection)?;
        let part = self.part(name, "OLEDBCommand", 2).with_dispositions().with_connection("OleDbConnection", &link);
        let properties = [number("CommandTimeout", 0), computable(text("SqlCommand", sql)), number("DefaultCodePage", CODE_PAGE)];
        let mut part = part.with_properties(properties);
        let pairs = parameters.iter().map(|name| rows.column(name).map(|column| (column.clone(), column)));
        let columns = self.fit(name, pairs.collect::<Result<_>>()?, &mut rows)?;
        let mut input = part.input("OLE DB Command Input", rows).with_side_effects();
        input.element.on_error("Command Execution", component.on_fault.error);
        for (at, column) in columns.iter().enumerate() {
            let (external, element) = input.external(&column.named(&format!("Param_{at}")));
            element.properties([number("DBParamInfoFlags", INPUT_PARAMETER)]);
            input.read(column)?.set("externalMetadataColumnId", external);
        }
        let done = part.passing("OLE DB Command Output", &input).exclusive();
        let outputs = vec![output(part.close(done)), part.errors("OLE DB Command Error Output", &input)];
        self.finish(part, [input]);
        Ok(outputs)
    }

    /// In SSIS it has no output, so rows that go on go round it.
    pub(super) fn recordset(
        &mut self,
        name: &str,
        variable: &str,
        mappings: &[Mapping],
        rows: Rows,
        is_read: bool,
    ) -> Result<Outputs> {
        let mut copies = self.shared(name, rows, 1 + usize::from(is_read));
        let mut rows = copies.remove(0);
        let chosen = selected(&rows.fields(), mappings)?;
        let pairs = chosen.iter().map(|(at, _)| (rows.columns[*at].clone(), rows.columns[*at].clone())).collect();
        let columns = self.fit(name, pairs, &mut rows)?;
        let part =
            self.part(name, "RecordsetDestination", 0).with_properties([text("VariableName", self.variable(variable)?.name)]);
        let mut input = part.input("Recordset Destination Input", rows).with_side_effects();
        for (column, (_, field)) in columns.iter().zip(chosen) {
            input.read(column)?.set("name", field.name);
        }
        self.finish(part, [input]);
        Ok(copies.into_iter().map(output).collect())
    }

    pub(super) fn cache_columns(&self, connection: &str) -> Result<Vec<Column>> {
        match self.context.resource(connection) {
            Some(Resource::Cache { columns }) => Ok(columns.iter().cloned().map(Column::new).collect()),
            _ => Err(Refusal::new(Code::InvalidValue, format!("`{connection}` is not a cache"))),
        }
    }

    pub(super) fn cache(&mut self, name: &str, connection: &str, mappings: &[Mapping], mut rows: Rows) -> Result<Outputs> {
        let (link, targets) = (self.context.connection(connection)?, self.cache_columns(connection)?);
        let sources = sources_of(&fields(&targets), mappings, &rows.fields(), "the cache")?;
        let (places, pairs) = filled(sources, &rows, |at, _| targets[at].clone());
        let columns = self.fit(name, pairs, &mut rows)?;
        let part = self.part(name, "Cache", 1).with_connection("CacheConnection", &link);
        let mut part = part.with_properties([flag("TreatDuplicateKeysAsError", false)]);
        let mut input = part.input("Cache Input", rows).with_side_effects();
        for (place, column) in places.into_iter().zip(&columns) {
            input.read(column)?.properties([text("CacheColumnName", &targets[place].name)]);
        }
        let cached = part.passing("Cache Output", &input);
        let outputs = vec![output(part.close(cached))];
        self.finish(part, [input]);
        Ok(outputs)
    }
}

/// The positions of the targets that are filled; and for each, the column that fills it and the type that this must have.
type Filled = (Vec<usize>, Vec<(Column, Column)>);

fn filled(sources: impl IntoIterator<Item = Option<usize>>, rows: &Rows, wanted: impl Fn(usize, &Column) -> Column) -> Filled {
    let columns = sources.into_iter().enumerate().filter_map(|(at, source)| Some((at, &rows.columns[source?])));
    columns.map(|(at, column)| (at, (column.clone(), wanted(at, column)))).unzip()
}
