//! What is written as delimited text is split into the same cells, wherever the buffers end.

use bimlc::connectors::files::delimited::{Halt, Rows, Splitter, Syntax};
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::seeded;

/// A row's first line, and its cells with whether they are quoted.
type Row = (u64, Vec<(String, bool)>);

/// Splits `text` as it would arrive `step` bytes at a time.
fn split(text: &str, syntax: Syntax, step: usize) -> (Vec<Row>, Option<Halt>) {
    let (mut splitter, mut rows, mut all) = (Splitter::new(syntax), Rows::default(), Vec::new());
    let (mut start, mut line, mut seen) = (0, 1, 0);
    loop {
        seen = text.ceil_char_boundary(seen + step);
        let progress = splitter.split(&text[start..seen], seen == text.len(), line, usize::MAX, &mut rows);
        let cells = |row| rows.cells(row).map(|(text, quoted)| (text.to_string(), quoted)).collect();
        all.extend(rows.rows.iter().map(|row| (row.line, cells(row))));
        (start, line) = (start + progress.bytes, progress.line);
        if seen == text.len() || matches!(progress.halt, Some(Halt::UnclosedQuote { .. })) {
            return (all, progress.halt);
        }
    }
}

fn text(most: usize) -> impl Strategy<Value = String> {
    let long = "a run of text that is longer than one block of sixty-four bytes is long";
    let pieces = vec!["a", "é", "世", " ", ",", ";", "~", "\t", "¦", "|", "\"", "'", "§", "\r", "\n", "\r\n", long];
    prop::collection::vec(select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

fn syntax() -> impl Strategy<Value = Syntax<'static>> {
    let delimiters: Vec<&[&str]> = vec![&[","], &["~~\t"], &["¦"], &["|"], &[";", "||", ","]];
    let row_delimiters = vec![None, Some("\r\n"), Some("~~\r\n"), Some("|\n")];
    (select(delimiters), select(row_delimiters), select(vec!["\"", "'", "§"]))
        .prop_map(|(delimiters, row_delimiter, quote)| Syntax { delimiters, row_delimiter, quote, widths: &[] })
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn written_cells_are_read_back(
        table in prop::collection::vec(prop::collection::vec((text(5), any::<bool>()), 1..6), 0..8),
        syntax in syntax(),
        line_end in select(vec!["\n", "\r\n", "\r"]),
        step in 1..150usize,
    ) {
        let (mut written, mut expected, quote) = (String::new(), Vec::new(), syntax.quote);
        for mut row in table {
            let line = written.replace("\r\n", "\n").matches(['\r', '\n']).count() as u64 + 1;
            for (column, (value, quoted)) in row.iter_mut().enumerate() {
                if column > 0 {
                    written += syntax.delimiters[(column - 1).min(syntax.delimiters.len() - 1)];
                }
                *quoted |= value.starts_with(quote) || value.contains([',', ';', '~', '¦', '|', '\r', '\n']);
                written += &if *quoted { [quote, &value.replace(quote, &quote.repeat(2)), quote].concat() } else { value.clone() };
            }
            written += syntax.row_delimiter.unwrap_or(line_end);
            expected.push((line, row));
        }
        prop_assert_eq!(split(&written, syntax, step), (expected, None));
    }

    #[test]
    fn any_text_splits_the_same_in_pieces_as_whole(text in text(40), syntax in syntax(), step in 1..20usize) {
        prop_assert_eq!(split(&text, syntax, step), split(&text, syntax, text.len()));
    }
}

#[test]
fn after_an_empty_delimiter_the_cell_is_the_rest_of_the_row() {
    let (rows, _) = split("a,b;c|d;e\n", Syntax { delimiters: &[";", "|", ""], ..Syntax::default() }, 3);
    assert_eq!(rows[0].1, [("a,b".into(), false), ("c".into(), false), ("d;e".into(), false)]);
}
