//! Columns and rows, spelt briefly.

use bimlc::types::{Batch, Field};

/// From such as `id int; name nvarchar(30)`.
pub fn fields(columns: &str) -> Vec<Field> {
    let field = |(name, kind): (&str, &str)| Field::new(name, kind.parse().unwrap());
    columns.split("; ").map(|column| field(column.rsplit_once(' ').unwrap())).collect()
}

/// Each row as its values' standard text between bars.
pub fn printed_rows(batch: &Batch) -> Vec<String> {
    (0..batch.rows).map(|row| batch.row(row).iter().map(ToString::to_string).collect::<Vec<_>>().join("|")).collect()
}
