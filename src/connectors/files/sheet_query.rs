//! What a package asks of a workbook: a sheet, a range, or a `SELECT` of columns from one.

use super::DataFile;
use crate::diagnostic::{Error, Result};
use crate::plan::columns::position_in;
use crate::plan::{Engine, Format};
use crate::sql::scan::{self, Kind, Token};
use crate::types::{Field, TableName};

pub struct SheetQuery {
    pub format: Format,
    /// Pairs of a column and its new name. Empty for all of them.
    columns: Vec<(String, String)>,
}

impl SheetQuery {
    pub fn new(text: &str, is_sql: bool, has_header: bool) -> Result<Self> {
        let (sheet, columns) = if is_sql { parse_query(text)? } else { (text.into(), Vec::new()) };
        // With `skip`, the header is the first row that has cells, and is not searched for.
        let format = Format { sheet: Some(sheet), header: Some(has_header), skip: Some(0), ..Format::default() };
        Ok(Self { format, columns })
    }

    /// The columns of the sheet, and those of the result with their positions among them.
    pub fn columns(&self, file: &DataFile) -> Result<(Vec<Field>, Vec<usize>, Vec<Field>)> {
        if !file.is_workbook() {
            return Err(Error::failed(format!("{} does not have a workbook's extension, such as `.xlsx`", file.name)));
        }
        let stored = file.typed_fields()?;
        let mut named = stored.clone();
        if self.format.header == Some(false) {
            named.iter_mut().zip(1..).for_each(|(field, number)| field.name = format!("F{number}"));
        }
        let (mut positions, mut fields): (Vec<usize>, _) = ((0..named.len()).collect(), named.clone());
        if !self.columns.is_empty() {
            positions = self.columns.iter().map(|(name, _)| position_in(&named, name, "the sheet")).collect::<Result<_>>()?;
            fields = positions.iter().zip(&self.columns).map(|(&at, (_, name))| Field::new(name, named[at].data_type)).collect();
        }
        Ok((stored, positions, fields))
    }
}

/// The sheet and the columns of `SELECT a, b AS c FROM [Sheet$]`.
fn parse_query(sql: &str) -> Result<(String, Vec<(String, String)>)> {
    let tokens: Vec<Token> = scan::code(scan::trim_end(sql, Engine::Sqlite), Engine::Sqlite).collect();
    let name = |token: &Token| matches!(token.kind, Kind::Word | Kind::QuotedName).then(|| TableName::parse(token.text).name);
    let column = |item: &[Token]| match item {
        [only] => name(only).zip(name(only)),
        [from, word, to] if word.is("as") => name(from).zip(name(to)),
        _ => None,
    };
    let parsed = match &tokens[..] {
        [select, all, from, sheet] if select.is("select") && all.is("*") && from.is("from") => name(sheet).zip(Some(Vec::new())),
        [select, list @ .., from, sheet] if select.is("select") && from.is("from") => {
            name(sheet).zip(list.split(|token| token.is(",")).map(column).collect())
        }
        _ => None,
    };
    parsed.ok_or_else(|| {
        Error::failed(format!(
            "unsupported: `{}`; a workbook's query is `SELECT` with `*` or columns, `FROM` one sheet or range, and no more",
            sql.trim()
        ))
    })
}
