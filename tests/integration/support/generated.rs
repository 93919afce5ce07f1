//! Keeps the generated files of the repository current.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// Fails if a folder's `committed` files are not the `wanted` ones, or rewrites them if `BIMLC_UPDATE` is 1.
#[track_caller]
pub fn assert_current(folder: &str, committed: &BTreeMap<String, String>, wanted: &BTreeMap<String, String>) {
    let mut stale: Vec<_> =
        wanted.keys().chain(committed.keys()).filter(|name| wanted.get(*name) != committed.get(*name)).collect();
    stale.sort();
    stale.dedup();
    let may_rewrite = std::env::var("BIMLC_UPDATE").is_ok_and(|value| value == "1");
    assert!(
        stale.is_empty() || may_rewrite,
        "run `BIMLC_UPDATE=1 cargo test` and commit {folder}/, where these differ: {stale:?}"
    );
    for name in stale {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).join(name);
        match wanted.get(name) {
            Some(content) => fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, content)).unwrap(),
            None => fs::remove_file(path).unwrap(),
        }
    }
}
