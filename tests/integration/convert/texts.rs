//! Any text survives both writers, wherever it stands.

use bimlc::compile::syntax::{self, Content, Node, Spelling};
use bimlc::diagnostic::Report;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// Each `X` is a name, a key, an item, an attribute, a child or content, in a map that fits on a line or does not.
const PLACES: &str = r#"
connections: { X: X }
sources: { s: { target: X, key: [X, X], where: X, after_sql: X, tables: { X: { file: X } } } }
script_projects: { s: { files: { X: X } } }
packages:
  p:
    id: X
    variables: { X: X, noted: { value: X, annotations: [{ text: X }, { tag: X, text: X }] } }
    expressions: { X: X }
    tasks: { X: { type: execute_sql, connection: X, sql: X, after: [X, X] } }
"#;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "a", "Null", "~", "true", "0", "007", "-", "1e3", " ", "  ", "\t", "\n", "\n\n", "\r", "\r\n", ":", ": ", "#", " #", "'", "\"", "\\",
    "{", "}", "{{", "{%", "{#", "<#", "<<", "[", "]", ",", "?", "&", "*", "!", "|", ">", "%", "@", "`", "$", "---", "...", "]]>", "<Id/>",
    "<Id>", "<!--", "&amp;", "é", "😀", "\u{1}", "\u{7f}", "\u{85}", "\u{a0}", "\u{2028}", "\u{feff}", "type",
];

fn read(text: &str, spelling: Spelling) -> Node {
    let mut report = Report::default();
    let mut documents = syntax::parse(report.sources.add("file", text), spelling, &mut report);
    assert!(report.diagnostics().is_empty() && documents.len() == 1, "{}{text}", report.render(false));
    documents.remove(0)
}

/// Every name and text, in a fixed order.
fn texts(node: &mut Node) -> Vec<&mut String> {
    node.entries.sort_by_key(|entry| entry.setting.name);
    let inner = node.entries.iter_mut().flat_map(|entry| match &mut entry.content {
        Content::Cleared => Vec::new(),
        Content::Text(text) => vec![text],
        Content::List(items) => items.iter_mut().map(|item| &mut item.value).collect(),
        Content::Nodes(nodes) => nodes.iter_mut().flat_map(texts).collect(),
    });
    std::iter::once(&mut node.name).chain(inner).collect()
}

fn assert_survives(text: &str) {
    let mut tree = read(PLACES, Spelling::Yaml);
    texts(&mut tree).into_iter().filter(|place| *place == "X").for_each(|place| *place = text.into());
    let mut expected = tree.clone();
    for (written, spelling) in [(tree.to_yaml(), Spelling::Yaml), (tree.to_xml(), Spelling::Xml)] {
        assert!(!["{{", "{%", "<#"].iter().any(|mark| written.contains(mark)), "this is a template:\n{written}");
        let mut found = read(&written, spelling);
        let mut found = texts(&mut found);
        // XML states this default of YAML's.
        found.retain(|text| *text != "ExpressionAndConstraint");
        assert_eq!(found, texts(&mut expected), "{written}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() })]

    #[test]
    fn awkward_text_survives(pieces in prop::collection::vec(prop::sample::select(PIECES), 1..7)) {
        assert_survives(&pieces.concat());
    }
}

#[test]
fn each_piece_survives_alone_at_length_and_at_the_edges_of_a_block() {
    for piece in PIECES {
        [piece.to_string(), piece.repeat(1100), format!("{piece}\na\n{piece}"), format!("\n{piece}\n")]
            .iter()
            .for_each(|text| assert_survives(text));
    }
}
