//! Results on standard output; messages and progress bars on standard error.

use std::io::{self, IsTerminal, Write};
use std::sync::LazyLock;

use console::style;
use indicatif::MultiProgress;
use serde::Serialize;

use crate::diagnostic::{Error, Result, secret};
use crate::plan::json_lines;

static BARS: LazyLock<Option<MultiProgress>> =
    LazyLock::new(|| io::stderr().is_terminal().then(MultiProgress::new).filter(|bars| !bars.is_hidden()));

/// `None` unless standard error is a terminal that can redraw.
pub fn bars() -> Option<&'static MultiProgress> {
    BARS.as_ref()
}

/// Whether messages are in colour: on a terminal, unless `NO_COLOR` is set.
pub fn has_colour() -> bool {
    console::colors_enabled_stderr()
}

fn clear_of_bars<T>(write: impl FnOnce() -> T) -> T {
    match bars() {
        Some(bars) => bars.suspend(write),
        None => write(),
    }
}

/// Says whether anyone still reads standard output. A reader that has left, as `head` does, is no error; a full disk is one.
pub fn write_result(write: impl FnOnce() -> io::Result<()>) -> Result<bool> {
    match clear_of_bars(|| write().and_then(|()| io::stdout().flush())) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Error::failed(format!("cannot write to standard output: {error}"))),
    }
}

pub fn print(text: &str) -> Result<()> {
    write_result(|| io::stdout().write_all(text.as_bytes())).map(drop)
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(&json_lines(value, 2))
}

/// A line on standard error, as it is.
pub fn note(text: &str) {
    // There is nowhere left to report a failure.
    let _ = clear_of_bars(|| io::stderr().write_all(format!("{text}\n").as_bytes()));
}

pub fn error(message: &str) {
    note(&format!("{}: {}", style("error").for_stderr().red().bold(), presentable(message)));
}

pub fn warning(message: &str) {
    note(&format!("{}: {}", style("warning").for_stderr().yellow().bold(), presentable(message)));
}

fn presentable(message: &str) -> String {
    secret::mask(message).lines().map(one_line).collect::<Vec<_>>().join("\n")
}

/// Text with its control characters spelt out, so that it neither ends the line nor steers the terminal.
pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') { line.extend(c.escape_default()) } else { line.push(c) }
    }
    line
}

/// Such as `12,345`.
pub fn number(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

/// Such as `1 table` and `2 tables`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(count as u64), if count == 1 { "" } else { "s" })
}

pub fn duration(seconds: f64) -> String {
    match seconds as u64 {
        0 => format!("{:.0} ms", seconds * 1000.0),
        1..120 => format!("{seconds:.1} s"),
        whole => format!("{} min {} s", whole / 60, whole % 60),
    }
}
