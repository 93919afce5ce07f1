//! Packages as metadata: the plan that they compile to, and what is said of their mistakes. Nothing here runs one.

mod mistakes;
mod plans;
mod shared_files;

use serde_json::Value;

use crate::support::Project;

const CONNECTIONS: &str = "\
connections:
  DW: Data Source=127.0.0.1,1;Initial Catalog=Sales
  Other: sqlite:other.db
  Orders: { type: flat_file, file_path: orders.csv, file_format: Order }
file_formats:
  Order:
    is_unicode: false
    columns:
      Id: { delimiter: Comma }
      Code: { data_type: string, length: 10 }
";

/// A project with one file of the user's, beside the usual connections.
pub fn project(name: &str, text: &str) -> Project {
    let project = Project::empty();
    project.write("connections.yaml", CONNECTIONS);
    project.write(name, text);
    project
}

/// A Biml file whose package `p` has this content, from its second line on.
fn package(content: &str) -> String {
    format!("<Biml><Packages><Package Name=\"p\">\n{content}\n</Package></Packages></Biml>")
}

/// The files that `build` writes.
fn built(project: &Project, flags: &[&str]) -> std::collections::BTreeMap<String, String> {
    project.ok(&[&["build"], flags].concat());
    crate::support::tree(&project.path("../output"))
}

fn plan(project: &Project, flags: &[&str]) -> Value {
    serde_json::from_str(&built(project, flags)["plan.json"]).unwrap()
}
