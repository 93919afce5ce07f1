//! Biml's formats of flat files and caches.

use super::*;

const LAYOUTS: &[&str] = &["Delimited", "FixedWidth", "RaggedRight"];

pub fn elements() -> Vec<Element> {
    vec![
        biml("FlatFileFormat", "The layout of a flat file.")
            .named()
            .with([
                flag("IsUnicode", "Whether the file is UTF-16.").default("true"),
                integer("CodePage", "The file's code page, unless it is Unicode.").default("1252"),
                flag("ColumnNamesInFirstDataRow", "Whether a header comes before the rows."),
                choice("FlatFileType", LAYOUTS, "How columns are told apart.").default("Delimited"),
                text("RowDelimiter", "What ends a row.").default("CRLF").telling(),
                text("HeaderRowDelimiter", "What ends each row to skip.").default("CRLF"),
                integer("HeaderRowsToSkip", "Rows above the header.").default("0"),
                integer("DataRowsToSkip", "Rows below the header to leave out.").default("0"),
                text("TextQualifier", "The quote around a field. There is none by default.").also(&["TextQualifer"]),
                text("Locale", "The locale of dates and numbers; en-US by default."),
                many("Columns", &["FlatFileColumn"], "The columns, in order."),
            ])
            .with(ignored(&["LogicalDisplayFolder"])),
        biml("FlatFileColumn", "A column of a flat file.")
            .tag("Column")
            .named()
            .with(tables::data_type())
            .with([
                text("Delimiter", "What ends it: text, or `CRLF`, `LF`, `CR`, `Comma`, `Semicolon`, `Tab` or `VerticalBar`.")
                    .default("CRLF")
                    .telling(),
                flag("TextQualified", "Whether it may be quoted.").default("true"),
                choice("ColumnType", LAYOUTS, "How it ends.").default("Delimited").telling(),
                integer("InputLength", "Its width, if that is fixed.").also(&["ColumnWidth"]),
                integer("MaximumWidth", "Its greatest length, if `Length` is not given."),
                only("UseBinaryFormat", &["false"], "Values are text."),
            ])
            .with(ignored(&["FastParse", "Id"])),
        biml("RawFileFormat", "The columns of a cache.")
            .named()
            .with([many("Columns", &["CacheColumn"], "The columns.").required()])
            .with(ignored(&["LogicalDisplayFolder"])),
        biml("CacheColumn", "A column of a cache.").tag("Column").named().with(tables::data_type()).with(ignored(&[
            "IndexPosition",
            "Id",
            "SsisDataTypeOverride",
        ])),
    ]
}
