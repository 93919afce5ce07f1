//! Flat files are read by SSIS's rules, and written so that they read back the same or not at all.

use std::fs;
use std::path::Path;

use bimlc::connectors::files::flat::{FlatReader, FlatWriter};
use bimlc::diagnostic::Result;
use bimlc::plan::{FlatColumn, FlatFormat};
use bimlc::types::{Batch, BatchBuilder, DateOrder};
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{fields, printed_rows, seeded};

fn delimited(columns: &str, delimiters: &[&str]) -> FlatFormat {
    let column =
        |(field, &delimiter): (_, &&str)| FlatColumn { field, width: None, delimiter: delimiter.into(), qualified: true };
    FlatFormat {
        encoding: "utf-8".into(),
        has_header: false,
        header_rows_to_skip: 0,
        header_row_delimiter: "\r\n".into(),
        data_rows_to_skip: 0,
        qualifier: None,
        date_order: DateOrder::Mdy,
        decimal: '.',
        columns: fields(columns).into_iter().zip(delimiters).map(column).collect(),
    }
}

fn pair() -> FlatFormat {
    delimited("n int; t nvarchar(9)", &[",", "\r\n"])
}

fn fixed(widths: [Option<u32>; 2], row_end: &str) -> FlatFormat {
    let mut format = delimited("n int; t nvarchar(9)", &["", row_end]);
    format.columns.iter_mut().zip(widths).for_each(|(column, width)| column.width = width);
    format
}

fn read_file(path: &Path, format: &FlatFormat, retain_nulls: bool) -> Result<Vec<Batch>> {
    let mut batches = Vec::new();
    FlatReader::new(format, retain_nulls)?.read(path, "f.txt", true, &mut |batch| {
        batches.push(batch);
        Ok(())
    })?;
    Ok(batches)
}

fn batches(format: &FlatFormat, retain_nulls: bool, content: impl AsRef<[u8]>) -> Result<Vec<Batch>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, content).unwrap();
    read_file(file.path(), format, retain_nulls)
}

/// The rows, then the faults.
fn read(format: &FlatFormat, retain_nulls: bool, content: impl AsRef<[u8]>) -> Vec<String> {
    let batches = batches(format, retain_nulls, content).unwrap();
    let name = |column: usize| format.columns[column].field.name.as_str();
    let faults = batches.iter().flat_map(|batch| batch.faults.iter().map(|fault| batch.describe(fault, name)));
    batches.iter().flat_map(printed_rows).chain(faults).collect()
}

fn batch_of(format: &FlatFormat, rows: &[[&str; 2]]) -> Batch {
    let mut builder = BatchBuilder::new(format.columns.iter().map(|column| column.field.data_type));
    for (line, row) in (1..).zip(rows) {
        row.iter().enumerate().for_each(|(column, &text)| builder.push(column, text.into()));
        builder.end_row(line);
    }
    builder.finish()
}

fn write(path: &Path, format: &FlatFormat, overwrite: bool, rows: &[[&str; 2]]) -> Result<()> {
    let mut writer = FlatWriter::create(path, "f.txt", format, overwrite, None)?;
    writer.write(&batch_of(format, rows))?;
    writer.commit()
}

fn written(format: &FlatFormat, rows: &[[&str; 2]]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    write(file.path(), format, true, rows).map_or_else(|error| error.message, |()| fs::read_to_string(&file).unwrap())
}

#[test]
fn short_rows_are_padded_and_surplus_fields_stay_in_the_last_column() {
    let content = "1\r\n2,a,b\n,\r\n ,NULL";
    assert_eq!(read(&pair(), false, content), ["1|", "2|a,b", "0|", "0|NULL"]);
    let nulls = &batches(&pair(), true, content).unwrap()[0];
    assert_eq!(nulls.columns.iter().map(|column| column.array().null_count()).collect::<Vec<_>>(), [2, 2]);
}

#[test]
fn quotes_are_text_unless_a_qualifier_is_declared_for_the_column() {
    assert_eq!(read(&pair(), false, "1,\"a\""), ["1|\"a\""]);
    let mut format = FlatFormat { qualifier: Some("'".into()), ..pair() };
    assert_eq!(read(&format, false, "'1','a''\r\nb'\n'','a','b'"), ["1|a'\r\nb", "0|'a','b'"]);
    assert!(
        read(&format, false, "1,'a'b")[1].starts_with("f.txt, line 1, column `t`: `'a'b` has text after its closing qualifier")
    );
    assert_eq!(read(&format, false, "1,'a'b")[0], "1|NULL");
    assert!(batches(&format, false, "1,a\n2,'b\n3,c\n").unwrap_err().message.starts_with("f.txt, line 2: a quote opens"));
    format.columns[1].qualified = false;
    assert_eq!(read(&format, false, "'1','a"), ["1|'a"]);
}

#[test]
fn rows_above_and_below_the_header_are_skipped() {
    let format =
        FlatFormat { has_header: true, header_rows_to_skip: 2, header_row_delimiter: "#".into(), data_rows_to_skip: 1, ..pair() };
    let content = "a\nb#c#t,n\n1,skipped\nx,kept\n";
    assert_eq!(read(&format, false, content), ["NULL|kept", "f.txt, line 4, column `n`: `x` is not a whole number (int)"]);
    assert!(read(&format, false, "a#").is_empty());
}

#[test]
fn a_blank_line_is_a_row_only_in_a_file_of_one_column() {
    assert_eq!(read(&pair(), false, "1,a\r\n\r\n \n2,b\n\n"), ["1|a", "2|b"]);
    assert_eq!(read(&delimited("t text", &["\n"]), true, "a\n\nb\n"), ["a", "NULL", "b"]);
}

#[test]
fn a_header_that_never_ends_does_not_swallow_the_data() {
    let format = FlatFormat { has_header: true, ..pair() };
    let error = batches(&format, false, "n,t\r1,a\r").unwrap_err().message;
    assert!(error.starts_with("f.txt, line 1: the row to skip runs to the end of the file"), "{error}");
    assert!(read(&format, false, "n,t").is_empty());
}

#[test]
fn a_faulty_row_comes_with_its_text() {
    let batch = &batches(&pair(), false, "1,a\n2,far too long\n").unwrap()[0];
    assert_eq!(batch.faults[0].explanation(), "`far too long` is too long for nvarchar(9)");
    assert_eq!(batch.origin.raw.as_ref().unwrap().get(1).to_string(), "2,far too long");
}

#[test]
fn values_follow_the_locale() {
    let format = delimited("d date; r real; m money", &["|", "\t", "\n"]);
    assert_eq!(read(&format, false, "1/2/05 0:00|1.58E-03\t1,000.5\r\n|\t"), ["2005-01-02|0.00158|1000.5000", "NULL|0|0.0000"]);
    let german = FlatFormat { date_order: DateOrder::Dmy, decimal: ',', ..delimited("d date; r float", &[";", "\n"]) };
    assert_eq!(read(&german, false, "1.2.30;1.000,5"), ["1930-02-01|1000.5"]);
    assert_eq!(written(&german, &[["2024-03-04", "1.5"]]), "2024-03-04;1,5\n");
}

#[test]
fn a_byte_order_mark_wins_over_the_code_page() {
    let format = FlatFormat { encoding: "windows-1252".into(), ..pair() };
    assert_eq!(read(&format, false, b"1,\xe9"), ["1|é"]);
    assert_eq!(read(&format, false, "\u{feff}1,é"), ["1|é"]);
    let error = batches(&pair(), false, b"1,a\n2,\xe9\n").unwrap_err().message;
    assert_eq!(error, "f.txt, line 2: the text is not valid UTF-8; check `IsUnicode` and `CodePage` in the flat-file format");
}

#[test]
fn fixed_widths_count_characters_and_keep_their_padding() {
    assert_eq!(read(&fixed([Some(2), Some(3)], ""), false, " 1é  22abc\r\n"), ["1|é  ", "22|abc"]);
    assert_eq!(read(&fixed([Some(2), None], "\r\n"), false, " 1 é\n2\r\n  abcde"), ["1| é", "2|", "0|abcde"]);
    assert_eq!(read(&fixed([Some(0), Some(2)], ""), false, "ab"), ["0|ab"]);
    assert_eq!(written(&fixed([Some(2), Some(3)], ""), &[["1", "é"], ["22", "abc"]]), "1 é  22abc");
}

#[test]
fn a_value_that_would_be_altered_is_refused() {
    let refusal = |format, value| written(&format, &[["1", "a"], ["2", value]]);
    assert_eq!(
        refusal(fixed([Some(2), Some(3)], ""), "abcd"),
        "row 2, column `t`: `abcd` is wider than the column's 3 characters"
    );
    assert!(refusal(pair(), "a\nb").starts_with("row 2, column `t`: `a\\nb` holds the delimiter `\\n`"));
    for (encoding, value) in [("windows-1252", "Łódź"), ("shift_jis", "¥")] {
        let message = refusal(FlatFormat { encoding: encoding.into(), ..pair() }, value);
        assert!(message.starts_with(&format!("row 2, column `t`: `{value}` has a character that")), "{message}");
    }
}

#[test]
fn the_file_changes_only_on_commit_and_gets_one_header() {
    let (folder, format) = (tempfile::tempdir().unwrap(), FlatFormat { has_header: true, ..pair() });
    let path = folder.path().join("f.txt");
    let mut abandoned = FlatWriter::create(&path, "f.txt", &format, true, None).unwrap();
    abandoned.write(&batch_of(&format, &[["1", "a"]])).unwrap();
    drop(abandoned);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    write(&path, &format, false, &[["1", "a"]]).unwrap();
    write(&path, &format, false, &[["2", "b"]]).unwrap();
    write(&path, &format, true, &[["3", "\n"]]).unwrap_err();
    assert_eq!(fs::read_to_string(&path).unwrap(), "n,t\r\n1,a\r\n2,b\r\n");
    fs::write(&path, "1,unended").unwrap();
    write(&path, &format, false, &[["2", "b"]]).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "1,unended\r\n2,b\r\n");
    FlatWriter::create(&path, "f.txt", &format, true, Some("Title")).unwrap().commit().unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "Title\r\nn,t\r\n");
    assert!(write(&folder.path().join("no/f.txt"), &format, true, &[]).unwrap_err().message.starts_with("cannot write f.txt"));
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn what_is_written_is_read_back(
        rows in prop::collection::vec(prop::array::uniform2(text()), 0..4),
        delimiters in select(vec![[",", "\r\n"], ["||", "\n"], ["\t", "|\n"], ["§", "\r"]]),
        qualifier in select(vec![None, Some("\""), Some("'")]),
        encoding in select(vec!["utf-8", "utf-16le", "utf-16be", "windows-1252"]),
        has_header in any::<bool>(),
    ) {
        let columns = delimited("a text; b text", &delimiters);
        let format = FlatFormat { qualifier: qualifier.map(Into::into), encoding: encoding.into(), has_header, ..columns };
        let rows: Vec<[&str; 2]> = rows.iter().map(|row| row.each_ref().map(String::as_str)).collect();
        let file = tempfile::NamedTempFile::new().unwrap();
        match write(file.path(), &format, true, &rows) {
            Ok(()) => {
                let back = read_file(file.path(), &format, false).unwrap();
                let back: Vec<_> = back.iter().flat_map(|batch| (0..batch.rows).map(|row| batch.row(row))).collect();
                prop_assert_eq!(back, rows.iter().map(|row| row.map(Into::into).to_vec()).collect::<Vec<_>>());
            }
            Err(error) => prop_assert!(qualifier.is_none() && error.message.contains("holds the delimiter"), "{}", error),
        }
    }
}

fn text() -> impl Strategy<Value = String> {
    let pieces = vec!["a", "é", " ", ",", "|", "\t", "§", "\"", "'", "\r", "\n", "word"];
    prop::collection::vec(select(pieces), 0..3).prop_map(|pieces| pieces.concat())
}
