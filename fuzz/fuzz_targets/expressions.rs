//! Any text is refused at a place in it, or is an expression that gives a batch what it gives each row alone.

#![no_main]

use std::sync::LazyLock;

use bimlc_fuzz::expression::{Expression, Scope, references, split_assignment};
use bimlc_fuzz::types::{Batch, BatchBuilder, DataType, Field, Value};

/// Each column's name, its type, and its values in the rows before one of NULLs.
const COLUMNS: [(&str, &str, [&str; 2]); 6] = [
    ("i", "int", ["0", "-2147483648"]),
    ("d", "decimal(9,3)", ["2.5", "-999999.999"]),
    ("f", "float", ["0.1", "1e300"]),
    ("s", "nvarchar(8)", ["12", " é,ß "]),
    ("t", "datetime2(7)", ["0001-01-01", "9999-12-31 23:59:59.9999999"]),
    ("b", "bit", ["0", "1"]),
];
static FIELDS: LazyLock<Vec<Field>> =
    LazyLock::new(|| COLUMNS.iter().map(|column| Field::new(column.0, column.1.parse().unwrap())).collect());
static BATCH: LazyLock<Batch> = LazyLock::new(|| {
    let mut builder = BatchBuilder::new(FIELDS.iter().map(|field| field.data_type));
    for row in 0..3 {
        COLUMNS.iter().enumerate().for_each(|(at, column)| builder.push(at, column.2.get(row).copied().into()));
        builder.end_row(0);
    }
    builder.finish()
});

/// As text, since NaN does not equal itself. `None` if the batch is past a limit.
fn values(expression: &Expression, batch: &Batch) -> Option<Vec<String>> {
    let vector = expression.evaluate(batch, &|_| Ok(Value::Int(3)), 0, &mut Vec::new()).ok()?;
    assert_eq!((vector.data_type, vector.len()), (expression.data_type(), batch.rows));
    Some((0..batch.rows).map(|row| format!("{:?}", vector.get(row))).collect())
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let text = split_assignment(text).map_or(text, |(_, right)| right);
    let expression = match Expression::compile(text, &Scope { columns: &FIELDS, variable: &|_| Some(DataType::Int) }) {
        Ok(expression) => expression,
        Err(problem) => return assert!(text.is_char_boundary(problem.offset), "{problem:?}"),
    };
    assert!(references(text).is_ok());
    // The clock moves between two evaluations, and long texts only slow the search.
    if ["GET", "REPLICATE"].iter().any(|name| text.to_ascii_uppercase().contains(name)) {
        return;
    }
    for (row, value) in (0..).zip(values(&expression, &BATCH).into_iter().flatten()) {
        assert_eq!(values(&expression, &BATCH.take(&[row])), Some(vec![value]));
    }
});
