//! The files that bimlc writes from a plan, and from the element table.

mod build;
mod folder;
mod packages;
pub mod schema;
mod ssdt;

pub use build::{PLAN_FILE, build};
pub use folder::{Files, file_name, relative_path, write_folder};
