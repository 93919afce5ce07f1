//! Any text splits into BimlScript's parts, or is refused at a place in it.

#![no_main]

use bimlc_fuzz::diagnostic::Sources;
use bimlc_fuzz::nuggets::{Part, called_paths, split};
use bimlc_fuzz::script::tree::PieceKind;

libfuzzer_sys::fuzz_target!(|text: &str| {
    called_paths(text);
    let parts = match split(Sources::default().add("a.biml", text), text) {
        Ok(parts) => parts,
        Err(stop) => return assert!(stop.0.span.is_some_and(|span| text.get(span.range()).is_some()), "{stop:?}"),
    };
    let mut end = 0;
    for part in parts {
        let (span, is_plain) = match part {
            Part::Piece(kind, span) => (span, kind == PieceKind::Text),
            Part::Directive(directive) => (directive.span, false),
        };
        let inside = &text[span.range()];
        assert!(end <= span.start && !(is_plain && inside.contains("<#")), "{inside:?}");
        end = span.end;
    }
});
