//! What bimlc says of itself: the reference pages, the manual page and completions. `.ci/schemas.py` tests the schemas.

use std::collections::BTreeMap;
use std::path::Path;

use bimlc::compile::elements;
use bimlc::emit::schema::reference_pages;

use crate::support::{Project, assert_current, tree};

#[test]
fn the_reference_is_current_and_has_every_element_once() {
    let mut pages: BTreeMap<String, String> =
        reference_pages().iter().map(|(name, page)| (name.into(), String::from_utf8_lossy(page).into())).collect();
    for element in elements::all() {
        let heading = format!("\n## {}\n", element.id);
        assert_eq!(pages.values().filter(|page| page.contains(&heading)).count(), 1, "{}", element.id);
    }
    let hosts = [("BimlScript", bimlc::compile::BIMLSCRIPT_CLASSES), ("Script Tasks", bimlc::script::task::CLASSES)];
    pages.insert("scripts.md".into(), bimlc::script::reference_page(&hosts));
    assert_current("docs/reference", &tree(&Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/reference")), &pages);
}

#[test]
fn completions_and_the_manual_page_know_each_commands_flags() {
    let project = Project::empty();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(project.ok(&["completions", shell]).contains("no-deploy"), "{shell}");
    }
    project.fails(2, &["completions", "cmd"], &["powershell"]);
    let page = project.ok(&["man"]);
    assert_eq!(page.matches(".TH ").count(), 1);
    assert!(page.contains(".SS run\n") && page.contains(r"\-\-no\-deploy") && page.contains("Exit status"), "{page}");
}
