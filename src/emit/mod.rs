//! The files that bimlc writes from a plan, and from the element table.

pub mod airflow;
mod build;
pub mod convert;
mod folder;
mod packages;
pub mod page;
pub mod schema;
mod ssdt;
pub mod ssis;

pub use build::{PLAN_FILE, build};
pub use folder::{Files, file_name, relative_path, write_folder};

/// A GUID in braces that is always the same for one name.
fn guid(name: &str) -> String {
    let hex = format!("{:032X}", xxhash_rust::xxh3::xxh3_128(name.as_bytes()));
    format!("{{{}}}", [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"))
}
