//! Text splits the same wherever the buffers end, and its cells survive being written again.

#![no_main]

use bimlc_fuzz::rows::Rows;
use bimlc_fuzz::split::{Halt, Splitter, Syntax};

const DELIMITERS: [&[&str]; 6] = [&[","], &["\t"], &["~~"], &["¦"], &["|"], &[";", "||", ","]];
const ROW_ENDS: [Option<&str>; 5] = [None, Some("\n"), Some("\r\n"), Some("~~\r\n"), Some("|\n")];
const QUOTES: [&str; 4] = ["\"", "'", "§", ""];

/// Its line, the column with stray text, and its cells.
type Row = (u64, Option<u32>, Vec<String>);

fn split(text: &str, syntax: Syntax, step: usize) -> (Vec<Row>, Option<Halt>) {
    let (mut splitter, mut rows, mut all) = (Splitter::new(syntax), Rows::default(), Vec::new());
    let (mut start, mut line, mut seen) = (0, 1, 0);
    loop {
        seen = text.ceil_char_boundary(seen + step);
        let progress = splitter.split(&text[start..seen], seen == text.len(), line, usize::MAX, &mut rows);
        all.extend(rows.rows.iter().map(|row| (row.line, row.stray_text, rows.cells(row).map(|cell| cell.0.into()).collect())));
        (start, line) = (start + progress.bytes, progress.line);
        if seen == text.len() || matches!(progress.halt, Some(Halt::UnclosedQuote { .. })) {
            assert!(progress.halt.is_some() || start == text.len(), "text was left over");
            return (all, progress.halt);
        }
    }
}

fn written(rows: &[Row], Syntax { delimiters, row_delimiter, quote, .. }: Syntax) -> String {
    let mut text = String::new();
    for (_, _, cells) in rows {
        for (column, cell) in cells.iter().enumerate() {
            let before = column.checked_sub(1).map_or("", |before| delimiters[before.min(delimiters.len() - 1)]);
            text.extend([before, quote, &cell.replace(quote, &quote.repeat(2)), quote]);
        }
        text += row_delimiter.unwrap_or("\n");
    }
    text
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((choices, text)) = data.split_first_chunk::<4>() else { return };
    let ([delimiters, row_end, quote, step], text) = (choices.map(usize::from), &*String::from_utf8_lossy(text));
    let syntax = match DELIMITERS.get(delimiters % 8) {
        Some(delimiters) => Syntax { delimiters, row_delimiter: ROW_ENDS[row_end % 5], quote: QUOTES[quote % 4], widths: &[] },
        None => Syntax { row_delimiter: [None, Some("")][row_end % 2], widths: &[2, 1, 3], ..Syntax::default() },
    };
    let whole = split(text, syntax, text.len());
    assert_eq!(split(text, syntax, step + 1), whole);
    if !syntax.quote.is_empty() {
        let (again, halt) = split(&written(&whole.0, syntax), syntax, step + 1);
        assert_eq!(halt, None);
        assert!(again.iter().map(|row| &row.2).eq(whole.0.iter().map(|row| &row.2)), "{again:?} is not {whole:?}");
    }
});
