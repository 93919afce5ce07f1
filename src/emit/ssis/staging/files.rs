//! The load of delimited files. SSIS finds nothing out from a file, so its layout must be stated.

use super::apply::fail_if;
use super::{Staging, after, in_turn, refuse, sql_task, task};
use crate::diagnostic::Code;
use crate::emit::ssis::context::{Refusal, Result};
use crate::plan::{
    Audit, Binding, ConnectionExpression, Deletes, Derived, FileInput, FileNames, FileOperation, FlatColumn, FlatFormat,
    Iteration, Mode, Package, Plan, Resource, SqlResults, Step, Task, Text, Work,
};
use crate::types::{DataType, DateOrder, Field, position_of};

/// The longest text that SSIS reads from a file as a string.
const WIDEST: DataType = DataType::text(Some(4000));
const NOT_DELIMITED: [&str; 7] = [".gz", ".parquet", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"];
const LOOP: &str = "Each file";

impl Staging<'_, '_> {
    pub(super) fn file_tasks(&mut self, input: &FileInput, lowered: &mut Plan, package: &mut Package) -> Result<Vec<Task>> {
        let (load, format) = (self.load, &input.format);
        let (folder, pattern) = input.pattern.rsplit_once(['/', '\\']).unwrap_or((".", &input.pattern));
        let is_snapshot = load.mode == Mode::Full || load.deletes != Deletes::Keep;
        let lower = pattern.to_ascii_lowercase();
        refuse(&[
            (NOT_DELIMITED.iter().any(|extension| lower.ends_with(extension)), "a `file` that is not plain text"),
            (folder.contains(['*', '?']), "a pattern in the folders of `file`"),
            (!format.widths.is_empty(), "`widths`"),
            (!format.null_values.is_empty(), "`null_values`"),
            (format.two_digit_year_max.is_some(), "`two_digit_year_max`"),
            (input.error.is_some(), "`error`"),
            (load.audit.contains(&Audit::SourceLine), "the audit `source_line`"),
            (load.mode == Mode::Append && input.archive.is_none(), "an append of files without `archive`"),
            (is_snapshot && input.archive.is_some(), "`archive` where the files together replace the table"),
        ])?;
        let format = self.flat_format(input)?;
        self.notes.lost.extend([
            "a file's columns are taken by position whatever its header says, and `\"\"` in it is NULL",
            "no record of loaded files is kept: a file that comes again, or is not archived after its load, is loaded again",
        ]);
        let read: Vec<Field> = format.columns.iter().map(|column| column.field.clone()).collect();
        let connection = format!("{} file", load.name);
        lowered.resources.insert(connection.clone(), Resource::FlatFile { path: input.pattern.clone(), format });
        let (file, number) = (self.variable("File", DataType::TEXT, None), self.variable("FileNumber", DataType::Int, None));
        let expression = ConnectionExpression {
            connection: connection.clone(),
            property: "ConnectionString".into(),
            expression: format!("@[{file}]"),
        };
        package.connection_expressions.push(expression);

        let derived = |name: &str, data_type, variable: &str| Derived {
            name: name.into(),
            data_type: Some(data_type),
            expression: format!("@[{variable}]"),
        };
        let mut own = vec![derived("_file", DataType::Int, &number)];
        let named = Audit::SourceFile.column();
        own.extend(load.audit.contains(&Audit::SourceFile).then(|| derived(&named.name, named.data_type, &file)));
        let source = Step::FlatFileSource { connection, retain_nulls: true, file_name_column: None, columns: Vec::new() };
        let copy = [
            task("Count the file", Work::Assignment(format!("@[{number}] = @[{number}] + 1"))),
            self.copy("Copy rows", source, &read, &self.work, own)?,
        ];
        let mappings = vec![Binding { name: "0".into(), variable: file.clone() }];
        let each = |tasks: Vec<Task>| {
            let (folder, pattern) = (folder.into(), pattern.into());
            let over = Iteration::Files { folder, pattern, subfolders: false, names: FileNames::FullPath, mappings };
            task(LOOP, Work::Loop { over, tasks: in_turn(tasks) })
        };
        let if_files = |test: &str| vec![after(LOOP, Some(format!("@[{number}] {test}")))];
        let (prepare, apply) = (self.prepare()?, self.apply(None)?);
        let mut tasks = match &input.archive {
            None => vec![prepare, each(copy.into()), Task { constraints: if_files("> 0"), ..apply }],
            Some(archive) => {
                let folder = || Text::Direct(archive.clone());
                let operation =
                    |operation, source, destination| Work::FileSystem { operation, source, destination, overwrite: false };
                let archived = task("Archive", operation(FileOperation::MoveFile, Text::Variable(file), Some(folder())));
                let tasks = [prepare].into_iter().chain(copy).chain([apply, archived]).collect();
                vec![task("Create the archive", operation(FileOperation::CreateDirectory, folder(), None)), each(tasks)]
            }
        };
        if input.required || load.mode == Mode::Full {
            let refusal = sql_task("Refuse no files", &load.connection, fail_if("1 = 1", "No file matches."), SqlResults::None);
            tasks.push(Task { constraints: if_files("== 0"), ..refusal });
        }
        Ok(tasks)
    }

    fn flat_format(&mut self, input: &FileInput) -> Result<FlatFormat> {
        let (format, fields) = (&input.format, &self.load.fields);
        let has_dates = fields.iter().any(|field| field.data_type.is_dated());
        let unstated = [
            ("`delimiter`", format.delimiter.is_none()),
            ("`row_delimiter`", format.row_delimiter.is_none()),
            ("`date_order`", has_dates && format.date_order.is_none()),
        ];
        let unstated: Vec<&str> = unstated.iter().filter(|setting| setting.1).map(|setting| setting.0).collect();
        if !unstated.is_empty() {
            return Err(Refusal::unsupported(format!(
                "SSIS cannot find {} from a file; set it in `format`",
                unstated.join(" or ")
            )));
        }
        let has_header = format.header.unwrap_or(true);
        let mut all = match has_header {
            true => self.columns.of_file(&input.pattern, format)?,
            false => fields.clone(),
        };
        for field in fields {
            let missing = || Refusal::new(Code::UnknownColumn, format!("`{}` has no column `{}`", input.pattern, field.name));
            let position = position_of(all.iter().map(|known| known.name.trim()), field.name.trim()).ok_or_else(missing)?;
            all[position] = field.clone();
        }
        let (row_delimiter, last) = (format.row_delimiter.clone().unwrap_or_default(), all.len().saturating_sub(1));
        let column = |(position, field): (usize, Field)| {
            let is_long = matches!(field.data_type, DataType::Xml | DataType::Text { length: None | Some(4001..), .. });
            let data_type = if is_long { WIDEST } else { field.data_type };
            let delimiter = if position == last { row_delimiter.clone() } else { format.delimiter.clone().unwrap_or_default() };
            FlatColumn { field: Field { data_type, ..field }, width: None, delimiter, qualified: true }
        };
        let decimal = format.decimal.unwrap_or('.');
        Ok(FlatFormat {
            encoding: format.encoding.clone().unwrap_or_else(|| "utf-8".into()),
            has_header,
            header_rows_to_skip: format.skip.unwrap_or(0),
            columns: all.into_iter().enumerate().map(column).collect(),
            header_row_delimiter: row_delimiter,
            data_rows_to_skip: 0,
            qualifier: Some(format.quote.clone().unwrap_or_else(|| "\"".into())).filter(|quote| !quote.is_empty()),
            date_order: format.date_order.unwrap_or(if decimal == '.' { DateOrder::Mdy } else { DateOrder::Dmy }),
            decimal,
        })
    }
}
