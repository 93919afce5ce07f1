//! JSON that reads well in a diff.

use std::io;

use serde::Serialize;
use serde_json::ser::Formatter;

/// Indented down to `depth` levels; what is deeper, such as a column, stays on one line.
pub fn json_lines(value: &impl Serialize, depth: usize) -> String {
    let mut bytes = Vec::new();
    let mut serializer = serde_json::Serializer::with_formatter(&mut bytes, Lines { most: depth, depth: 0, is_empty: true });
    value.serialize(&mut serializer).expect("plain data with text keys is always JSON");
    String::from_utf8_lossy(&bytes).into_owned() + "\n"
}

struct Lines {
    most: usize,
    depth: usize,
    is_empty: bool,
}

impl Lines {
    fn open<W: ?Sized + io::Write>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        (self.depth, self.is_empty) = (self.depth + 1, true);
        out.write_all(bracket)
    }

    fn item<W: ?Sized + io::Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.is_empty = false;
        match self.depth <= self.most {
            true => write!(out, "{}\n{:indent$}", if first { "" } else { "," }, "", indent = 2 * self.depth),
            false => out.write_all(if first { b"" } else { b", " }),
        }
    }

    fn close<W: ?Sized + io::Write>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        self.depth -= 1;
        if self.depth < self.most && !std::mem::take(&mut self.is_empty) {
            write!(out, "\n{:indent$}", "", indent = 2 * self.depth)?;
        }
        self.is_empty = false;
        out.write_all(bracket)
    }
}

impl Formatter for Lines {
    fn begin_array<W: ?Sized + io::Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"[")
    }

    fn end_array<W: ?Sized + io::Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"]")
    }

    fn begin_array_value<W: ?Sized + io::Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.item(out, first)
    }

    fn begin_object<W: ?Sized + io::Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"{")
    }

    fn end_object<W: ?Sized + io::Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"}")
    }

    fn begin_object_key<W: ?Sized + io::Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.item(out, first)
    }

    fn begin_object_value<W: ?Sized + io::Write>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }
}
