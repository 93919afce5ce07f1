//! A file's text, unpacked and decoded, with a view of what comes next.

use std::fs::File;
use std::io::{self, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use flate2::read::MultiGzDecoder;

use super::split::count_lines;
use crate::connectors::files::DataFile;
use crate::diagnostic::{Context, Error, Result};

const MAX_UNPACKED_GB: u64 = 100;
const READ_BYTES: usize = 64 * 1024;

/// What messages tell the user to change, in the words of the settings that describe the file.
pub struct Advice {
    pub encoding: &'static str,
    pub no_quote: &'static str,
    pub row_delimiter: &'static str,
}

pub(super) const FORMAT: Advice = Advice {
    encoding: "set `encoding` in `format` to the one that it was saved in, such as windows-1252",
    no_quote: "if quotes are plain text in this file, set `quote: \"\"` in `format`",
    row_delimiter: "check `row_delimiter` in `format`",
};

pub struct Text<'a> {
    pub advice: &'static Advice,
    pub file: DataFile<'a>,
    /// The line on which the unread text starts.
    pub line: u64,
    /// The size of the file as it is stored.
    pub stored_bytes: u64,
    source: Box<dyn Read + Send>,
    /// How many more bytes `source` may give.
    allowance: u64,
    decoder: Decoder,
    bytes: Vec<u8>,
    decoded: String,
    /// Where the unread text starts in `decoded`.
    start: usize,
    ended: bool,
    has_failed: bool,
}

impl<'a> Text<'a> {
    pub fn open(file: &DataFile<'a>) -> Result<Self> {
        let encoding = match &file.format.encoding {
            None => UTF_8,
            Some(label) => Encoding::for_label_no_replacement(label.as_bytes())
                .ok_or_else(|| Error::usage(format!("`{label}` is not a known `encoding`")).at(file.name))?,
        };
        let opened = File::open(file.path).at(file.name)?;
        let stored_bytes = opened.metadata().at(file.name)?.len();
        let (source, allowance): (Box<dyn Read + Send>, u64) = if file.extension() == "gz" && stored_bytes > 0 {
            (Box::new(MultiGzDecoder::new(opened)), MAX_UNPACKED_GB << 30)
        } else {
            (Box::new(opened), u64::MAX)
        };
        let (decoder, bytes, decoded) = (encoding.new_decoder(), vec![0; READ_BYTES], String::new());
        Ok(Self {
            advice: &FORMAT,
            file: *file,
            line: 1,
            stored_bytes,
            source,
            allowance,
            decoder,
            bytes,
            decoded,
            start: 0,
            ended: false,
            has_failed: false,
        })
    }

    /// About `size` bytes of the unread text, and whether they are the last.
    pub fn peek(&mut self, size: usize) -> Result<(&str, bool)> {
        while !self.ended && self.decoded.len() - self.start <= size {
            self.decoded.drain(..std::mem::take(&mut self.start));
            self.decode_more().inspect_err(|_| self.has_failed = true)?;
        }
        let unread = &self.decoded[self.start..];
        if unread.len() > size {
            return Ok((&unread[..unread.floor_char_boundary(size)], false));
        }
        // `copy` and older Windows tools end a file with Ctrl-Z.
        let unmarked = unread.strip_suffix('\u{1a}').filter(|rest| rest.is_empty() || rest.ends_with(['\r', '\n']));
        Ok((unmarked.unwrap_or(unread), true))
    }

    /// Whether the bytes could not be read or decoded, so that nothing more can be.
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    /// Moves on by `bytes`, to the start of `line`.
    pub fn advance(&mut self, bytes: usize, line: u64) {
        self.start += bytes;
        self.line = line;
    }

    fn decode_more(&mut self) -> Result<()> {
        let count = match self.source.read(&mut self.bytes) {
            Ok(count) => count,
            Err(error) => match error.kind() {
                io::ErrorKind::Interrupted => return Ok(()),
                io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof => {
                    return Err(self.error(format!("the file is damaged, or is not gzip: {error}")));
                }
                _ => return Err(error).at(self.file.name),
            },
        };
        let Some(allowance) = self.allowance.checked_sub(count as u64) else {
            return Err(self.error(format!("the file unpacks to more than the limit of {MAX_UNPACKED_GB} GB")));
        };
        (self.allowance, self.ended) = (allowance, count == 0);
        self.decoded.reserve(self.decoder.max_utf8_buffer_length_without_replacement(count).expect("a read is small"));
        match self.decoder.decode_to_string_without_replacement(&self.bytes[..count], &mut self.decoded, self.ended).0 {
            DecoderResult::InputEmpty => Ok(()),
            DecoderResult::OutputFull => unreachable!("room was made for the longest result"),
            DecoderResult::Malformed(..) => {
                Err(self.error(format!("the text is not valid {}; {}", self.decoder.encoding().name(), self.advice.encoding)))
            }
        }
    }

    /// An error at the end of what has been decoded.
    fn error(&self, message: String) -> Error {
        self.file.error_at(self.line + count_lines(&self.decoded.as_bytes()[self.start..]), message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_that_passes_its_allowance_is_refused() {
        let (stored, format) = (tempfile::NamedTempFile::new().unwrap(), Default::default());
        let mut text = Text::open(&DataFile { path: stored.path(), name: "t.csv.gz", format: &format }).unwrap();
        (text.source, text.allowance) = (Box::new(io::repeat(b'x')), 200_000);
        assert!(text.peek(100_000).is_ok());
        assert_eq!(
            text.peek(300_000).unwrap_err().message,
            "t.csv.gz, line 1: the file unpacks to more than the limit of 100 GB"
        );
    }
}
