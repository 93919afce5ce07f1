//! The files that bimlc writes from a plan.

mod build;
mod folder;

pub use build::{PLAN_FILE, build};
pub use folder::{Files, file_name, relative_path, write_folder};
