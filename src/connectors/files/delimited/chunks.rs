//! Takes a file's rows a batch's worth at a time, within the limits, on a second thread if the file is large.

use std::sync::mpsc;
use std::thread;

use super::rows::Rows;
use super::split::{Halt, MAX_COLUMNS, Splitter};
use super::text::{Advice, Text};
use crate::diagnostic::{Result, interrupt};
use crate::types::{BATCH_BYTES, BATCH_ROWS};

const MAX_ROW_MB: usize = 64;
/// A smaller file is read before a thread would pay.
const THREAD_BYTES: u64 = 4 * BATCH_BYTES as u64;

/// Fills `out` with up to `most` of the next rows, and none only at the end. Returns the position after them, without moving.
pub fn look(text: &mut Text, splitter: &mut Splitter, most: usize, out: &mut Rows) -> Result<(usize, u64)> {
    let (mut size, line) = (BATCH_BYTES, text.line);
    let Advice { no_quote, row_delimiter, .. } = text.advice;
    loop {
        interrupt::check()?;
        let (ahead, is_last) = text.peek(size)?;
        let progress = splitter.split(ahead, is_last, line, most, out);
        let (line, message) = match progress.halt.filter(|_| out.rows.is_empty()) {
            None => return Ok((progress.bytes, progress.line)),
            Some(Halt::NeedsMore { .. }) if size < MAX_ROW_MB << 20 => {
                size = (size * 2).min(MAX_ROW_MB << 20);
                continue;
            }
            Some(Halt::NeedsMore { open_quote: None }) => {
                (line, format!("the row is longer than the limit of {MAX_ROW_MB} MB; {row_delimiter}"))
            }
            Some(Halt::NeedsMore { open_quote: Some(line) }) => {
                (line, format!("a quote opens here and is not closed within {MAX_ROW_MB} MB, the limit for a row; {no_quote}"))
            }
            Some(Halt::UnclosedQuote { line }) => {
                (line, format!("a quote opens here and no field ends with its pair; {no_quote}"))
            }
            Some(Halt::TooManyColumns) => (line, format!("the row has more than the limit of {MAX_COLUMNS} columns")),
        };
        return Err(text.file.error_at(line, message));
    }
}

/// Moves past `count` rows, empty ones included.
pub fn skip(text: &mut Text, splitter: &mut Splitter, mut count: usize) -> Result<()> {
    let mut rows = Rows::default();
    while count > 0 {
        let (bytes, line) = look(text, splitter, count.min(BATCH_ROWS), &mut rows)?;
        text.advance(bytes, line);
        count = if rows.rows.is_empty() { 0 } else { count - rows.rows.len() };
    }
    Ok(())
}

/// The data rows of a file.
pub struct Chunks<'a> {
    pub text: Text<'a>,
    pub splitter: Splitter,
    /// Whether a row of nothing but delimiters and white space is data.
    pub keeps_empty: bool,
}

impl Chunks<'_> {
    /// Fills `out` with the next data rows, and says whether there were any.
    pub fn next(&mut self, out: &mut Rows) -> Result<bool> {
        loop {
            let (bytes, line) = look(&mut self.text, &mut self.splitter, BATCH_ROWS, out)?;
            self.text.advance(bytes, line);
            if !self.keeps_empty {
                out.drop_empty();
            }
            if bytes == 0 || !out.rows.is_empty() {
                return Ok(bytes > 0);
            }
        }
    }

    pub fn for_each(mut self, mut each: impl FnMut(&Rows) -> Result<()>) -> Result<()> {
        if self.text.stored_bytes < THREAD_BYTES {
            let mut rows = Rows::default();
            while self.next(&mut rows)? {
                each(&rows)?;
            }
            return Ok(());
        }
        thread::scope(|scope| {
            // A few buffers go round. When either side stops, its ends of the channels close and the other stops too.
            let ((to_parse, filled), (to_fill, emptied)) = (mpsc::channel::<Rows>(), mpsc::channel());
            let reader = thread::Builder::new().name("file reader".into()).spawn_scoped(scope, move || {
                for mut rows in std::iter::repeat_with(Rows::default).take(4).chain(emptied) {
                    if !self.next(&mut rows)? || to_parse.send(rows).is_err() {
                        break;
                    }
                }
                Ok(())
            })?;
            for rows in filled {
                each(&rows)?;
                let _ = to_fill.send(rows);
            }
            reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}
