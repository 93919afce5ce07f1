//! The interpreter, run in this process. Cases are tables of source and the text that it prints.

mod collections;
mod commands;
mod csharp;
mod data;
mod hosting;
mod inference;
mod library;
mod limits;
mod linq;
mod machine;
mod visual_basic;
mod xml;

use std::any::Any;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bimlc::diagnostic::{Sources, Span};
use bimlc::script::class::{static_get, static_method};
pub use bimlc::script::tree::Language::{self, CSharp, VisualBasic};
use bimlc::script::tree::{Piece, PieceKind};
use bimlc::script::{self, Access, Call, Class, Host, Outcome, Printed, Stop, Template, Value};

/// A template's host with `Write` and `WriteLine`, whose files are in a folder of its own.
pub struct TestHost(tempfile::TempDir);

impl Default for TestHost {
    fn default() -> Self {
        Self(tempfile::tempdir().unwrap())
    }
}

fn write(call: &mut Call, ending: &str) -> Outcome<Value> {
    call.runtime.write(&call.arguments.first().cloned().unwrap_or_default())?;
    call.runtime.write(&ending.into()).map(|()| Value::Null)
}

thread_local!(
    /// Its count shows whether a script's objects still hold it.
    static TOKEN: Rc<str> = "token".into()
);

static GLOBALS: Class = Class {
    name: "Globals",
    also: &[],
    base: None,
    members: &[
        static_method("Write", |call| write(call, "")),
        static_method("WriteLine", |call| write(call, "\n")),
        static_get("Token", |_| Ok(Value::Text(TOKEN.with(Rc::clone)))),
    ],
};

impl Host for TestHost {
    fn classes(&self) -> &'static [&'static Class] {
        static CLASSES: &[&Class] = &[&GLOBALS, &bimlc::script::task::BASE];
        CLASSES
    }

    fn is_template(&self) -> bool {
        true
    }

    fn path(&self, written: &str, _: Access, _: Span) -> Outcome<PathBuf> {
        Ok(self.0.path().join(written.replace('\\', "/")))
    }

    fn shown_path(&self, path: &Path) -> String {
        path.strip_prefix(self.0.path()).unwrap_or(path).to_string_lossy().replace('/', "\\")
    }

    fn log(&self, _: &str) {}

    fn serve(&self, _: &mut dyn Any) -> Outcome<()> {
        Err(Stop::unsupported("a request to this host"))
    }
}

/// Parses text with `<# #>`, `<#= #>` and `<#+ #>` in it.
pub fn template(language: Language, source: &str, sources: &mut Sources) -> Outcome<Template> {
    let file = sources.add("test", source);
    let piece = |kind, start: usize, end: usize| Piece { kind, span: Span::new(file, start..end), text: &source[start..end] };
    let (mut pieces, mut at) = (Vec::new(), 0);
    while let Some(open) = source[at..].find("<#").map(|found| at + found) {
        let close = open + source[open..].find("#>").unwrap();
        pieces.push(piece(PieceKind::Text, at, open));
        pieces.push(match source.as_bytes()[open + 2] {
            b'=' => piece(PieceKind::Print, open + 3, close),
            b'+' => piece(PieceKind::Members, open + 3, close),
            _ => piece(PieceKind::Statements, open + 2, close),
        });
        at = close + 2;
    }
    pieces.push(piece(PieceKind::Text, at, source.len()));
    pieces.retain(|piece| !piece.text.is_empty());
    let unit = Rc::new(script::parse(language, &pieces)?);
    Ok(Template { unit, code: Vec::new(), variables: Vec::new(), is_explicit: false })
}

pub fn expand(host: &dyn Host, language: Language, source: &str) -> Outcome<Printed> {
    script::expand(host, &template(language, source, &mut Sources::default())?)
}

/// What a template prints. An exception gives `!Class: message`, and any other error `!Code: message`.
pub fn printed(language: Language, source: &str) -> String {
    match expand(&TestHost::default(), language, source) {
        Ok(printed) => printed.text,
        Err(Stop(cause)) => format!("!{}: {}", cause.exception.map_or(format!("{:?}", cause.code), str::to_owned), cause.message),
    }
}

/// Of an expected error, which starts with `!`, only the start need be given.
#[track_caller]
fn assert_all(language: Language, cases: &[(&str, &str)], as_template: fn(&str) -> String) {
    let failures: Vec<String> = cases
        .iter()
        .map(|(source, expected)| (source, expected, printed(language, &as_template(source))))
        .filter(
            |(_, expected, actual)| {
                if expected.starts_with('!') { !actual.starts_with(**expected) } else { actual != **expected }
            },
        )
        .map(|(source, expected, actual)| format!("{source}\n  expected: {expected}\n    actual: {actual}"))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[track_caller]
pub fn assert_expressions(language: Language, cases: &[(&str, &str)]) {
    assert_all(language, cases, |source| format!("<#= {source} #>"));
}

/// Statements print with `Write` and `WriteLine`. Members may follow them, after `#><#+`.
#[track_caller]
pub fn assert_statements(language: Language, cases: &[(&str, &str)]) {
    assert_all(language, cases, |source| format!("<# {source}\n#>"));
}
