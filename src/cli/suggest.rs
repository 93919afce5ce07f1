//! `bimlc suggest`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Outcome;
use super::terminal::{self, counted, one_line};
use crate::compile::syntax::quote;
use crate::compile::{encoding, unescape};
use crate::connectors::files::DataFile;
use crate::connectors::files::suggest::{Suggestion, suggest};
use crate::diagnostic::Result;
use crate::emit::relative_path;
use crate::plan::Format;
use crate::types::DateOrder;

/// PostgreSQL's limit for a name, which is the least.
const NAME_BYTES: usize = 63;

#[derive(clap::Args)]
pub struct Arguments {
    /// A data file of any kind that a table can load
    file: PathBuf,
    /// The folder that the printed path starts from [default: metadata, or else the current folder]
    #[arg(short, long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Such as windows-1252 [default: UTF-8, or what a byte-order mark says]
    #[arg(long, value_parser = |label: &str| encoding(label).map(|known| known.name().to_lowercase()).ok_or("it is not a known encoding"))]
    encoding: Option<String>,
    /// What stands between fields; `tab` for a tab
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    delimiter: Option<String>,
    /// What ends a row [default: any line end]
    #[arg(long)]
    row_delimiter: Option<String>,
    /// The character around a field; empty for none
    #[arg(long, value_parser = |quote: &str| (quote.chars().count() <= 1).then(|| quote.to_string()).ok_or("it is one character"))]
    quote: Option<String>,
    /// The first row is data
    #[arg(long)]
    no_header: bool,
    /// Rows to leave out at the top
    #[arg(long, value_name = "ROWS")]
    skip: Option<u32>,
    /// A text that means NULL (repeatable)
    #[arg(long = "null-value", value_name = "TEXT", allow_hyphen_values = true)]
    null_values: Vec<String>,
    /// How to read 03/04/2021
    #[arg(long, value_parser = ["mdy", "dmy"])]
    date_order: Option<String>,
    /// The last year that two digits stand for, such as 2049
    #[arg(long, value_name = "YEAR", value_parser = clap::value_parser!(u16).range(100..=9999))]
    two_digit_year_max: Option<u16>,
    /// The decimal mark
    #[arg(long, value_parser = [".", ","])]
    decimal: Option<String>,
    /// The widths of a fixed-width file's columns, such as 3,20,0
    #[arg(long, value_delimiter = ',', conflicts_with = "delimiter")]
    widths: Vec<u32>,
    /// The sheet of a workbook
    #[arg(long)]
    sheet: Option<String>,
    /// The cells of a sheet, such as A5:F15
    #[arg(long)]
    range: Option<String>,
}

impl Arguments {
    fn format(&self) -> Format {
        Format {
            delimiter: self.delimiter.as_deref().map(unescape),
            row_delimiter: self.row_delimiter.as_deref().map(unescape),
            quote: self.quote.clone(),
            header: self.no_header.then_some(false),
            skip: self.skip,
            encoding: self.encoding.clone(),
            null_values: self.null_values.clone(),
            date_order: self.date_order.as_ref().map(|order| if order == "mdy" { DateOrder::Mdy } else { DateOrder::Dmy }),
            two_digit_year_max: self.two_digit_year_max,
            decimal: self.decimal.as_ref().and_then(|mark| mark.chars().next()),
            widths: self.widths.clone(),
            sheet: self.sheet.clone(),
            range: self.range.clone(),
        }
    }

    fn path_in_project(&self) -> Result<String> {
        let usual = Path::new(if Path::new("metadata").is_dir() { "metadata" } else { "." });
        let way = relative_path(self.project.as_deref().unwrap_or(usual), &self.file)?;
        // Another drive has no relative way.
        Ok(if way == "." { std::path::absolute(&self.file)?.display().to_string() } else { way })
    }
}

pub fn execute(arguments: &Arguments) -> Outcome {
    let (path, name) = (&arguments.file, &arguments.file.display().to_string());
    let suggestion = suggest(&DataFile { path, name, format: &arguments.format() })?;
    if let Some(fault) = &suggestion.trial.first_fault {
        let count = counted(suggestion.trial.bad_rows as usize, "row");
        terminal::warning(&format!("the entry rejects {count} that no type would load; the first is {fault}"));
    }
    Ok(terminal::print(&entry(&table_name(path), &arguments.path_in_project()?, &suggestion))?)
}

fn entry(table: &str, file: &str, Suggestion { format, fields, notes, trial }: &Suggestion) -> String {
    let mut lines = vec!["tables:".into(), format!("  {}:", quote::yaml(table)), format!("    file: {}", quote::yaml(file))];
    if *format != Format::default() {
        lines.push(format!("    format: {}", inline(&serde_json::json!(format))));
    }
    if trial.bad_rows > 0 {
        lines.push(format!(
            "    on_error: reject  # {} of {} cannot be read",
            trial.bad_rows,
            counted(trial.rows as usize, "row")
        ));
    }
    lines.push("    columns:".into());
    let mut taken = fields.iter().map(|field| field.name.to_lowercase()).collect();
    for (field, note) in fields.iter().zip(notes) {
        let (name, data_type) = (column_name(&field.name, &mut taken), field.data_type.to_string());
        let body = match name == field.name {
            true => data_type,
            false => inline(&serde_json::json!({ "type": data_type, "from": field.name })),
        };
        let comment = note.as_ref().map_or(String::new(), |note| format!("  # {}", one_line(note)));
        lines.push(format!("      {}: {body}{comment}", quote::yaml(&name)));
    }
    lines.join("\n") + "\n"
}

fn inline(value: &serde_json::Value) -> String {
    use serde_json::Value::{Array, Object, String};
    match value {
        Object(pairs) => {
            format!(
                "{{ {} }}",
                pairs.iter().map(|(key, value)| format!("{key}: {}", inline(value))).collect::<Vec<_>>().join(", ")
            )
        }
        Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        String(text) => quote::yaml(text),
        other => other.to_string(),
    }
}

/// The words of the file's name, without its extensions, and with room for a suffix such as `_rejects`.
fn table_name(path: &Path) -> String {
    let is_packed = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let unpacked = if is_packed { path.with_extension("") } else { path.into() };
    let stem = unpacked.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    if name.is_empty() { "data".into() } else { name[..name.floor_char_boundary(NAME_BYTES - 13)].into() }
}

/// The header's name, or one like it if that is too long, has a line break, or starts as bimlc's own columns do.
fn column_name(header: &str, taken: &mut HashSet<String>) -> String {
    let words: Vec<&str> =
        header.trim_start_matches(['_', ' ']).split(char::is_control).filter(|word| !word.is_empty()).collect();
    let name = if words.is_empty() { "column".into() } else { words.join(" ") };
    if name == header && name.len() <= NAME_BYTES {
        return name;
    }
    let short = name[..name.floor_char_boundary(NAME_BYTES - 6)].trim_end();
    let mut numbered = (1..).map(|number| if number == 1 { short.into() } else { format!("{short}_{number}") });
    numbered.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default()
}
