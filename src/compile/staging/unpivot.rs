//! A staged table's `unpivot`.

use super::columns::find;
use super::entries::Entry;
use crate::compile::Compiler;
use crate::compile::syntax::Node;
use crate::diagnostic::Code;
use crate::plan::{Derivation, Load, Unpivot};
use crate::types::{Column, DataType, Table, matches_glob, position_of};

const MADE: [&str; 2] = ["Name", "Value"];

fn setting<'a>(entry: &Entry<'a>) -> Option<&'a Node> {
    entry.of("Unpivot").child("Unpivot")
}

impl Compiler<'_> {
    /// The source's table with the name and the value, as text, in place of the columns that become rows.
    pub(super) fn unpivoted(&mut self, entry: &Entry, source: &Table) -> Option<Table> {
        let (node, mut table) = (setting(entry)?, source.clone());
        if node.list("Columns").is_empty() {
            self.report
                .error(Code::MissingSetting, node.span, "nothing says which columns become rows")
                .help("list them in the unpivot's `columns`, or declare the others in the table's `columns`");
        }
        table.columns.retain(|column| !node.list("Columns").iter().any(|glob| matches_glob(glob, &column.name)));
        // A name has a length, so that it can be part of a key.
        for (name, data_type) in MADE.into_iter().zip([DataType::text(Some(255)), DataType::TEXT]) {
            let name = node.spanned(name)?;
            match position_of(table.column_names(), &name) {
                Some(_) => {
                    self.report.error(Code::Conflict, name.span, format!("the table has a column `{}` already", name.value));
                }
                None => table.columns.push(Column::new(name.value, data_type)),
            }
        }
        Some(table)
    }

    /// Call it once the load has its columns, key and watermark.
    pub(super) fn unpivot(&mut self, entry: &Entry, load: &mut Load) -> Option<()> {
        let node = setting(entry)?;
        let [name, value] = MADE.map(|made| {
            let written = node.spanned(made)?;
            let found = find(load, &written).map(|column| (column, &load.columns[column]));
            match found.map(|(column, staged)| (column, &staged.from, &staged.column.name)) {
                Some((_, _, name)) if load.watermark.as_ref().is_some_and(|mark| mark.column == *name) => {
                    let message = format!("the watermark is a column of the source, and `unpivot` makes `{name}`");
                    self.report.error(Code::Conflict, entry.span_of("Watermark"), message);
                }
                Some((column, &Derivation::Field(field), _)) => return Some((column, field)),
                Some((column, Derivation::Expression { reads, .. }, _))
                    if let Some(own) = position_of(reads.keys().map(String::as_str), &written) =>
                {
                    return Some((column, reads[own]));
                }
                _ => {
                    self.report
                        .error(Code::UnknownColumn, written.span, format!("`{}` has no column `{}`", load.name, written.value))
                        .suggest(&written, load.column_names())
                        .help("declare it in `columns`, with its type");
                }
            }
            None
        });
        let ((name_column, name), (_, value)) = (name?, value?);
        if name == value {
            self.report.error(Code::Conflict, node.span_of("Value"), "the name and the value need a column each");
        }
        // The source's own key no longer tells the rows apart.
        if !load.key.is_empty() && !entry.of("Key").has("Key") {
            let column = &mut load.columns[name_column].column;
            column.not_null |= load.unique_key;
            load.key.push(column.name.clone());
        }
        let globs = |node: &Node, setting: &str| node.list(setting).iter().map(|glob| glob.value.clone()).collect();
        let (columns, excluded) = (globs(node, "Columns"), globs(entry.of("ExcludeColumns"), "ExcludeColumns"));
        load.unpivot = Some(Unpivot { columns, excluded, name, value, keep_nulls: node.flag("KeepNulls") });
        Some(())
    }
}
