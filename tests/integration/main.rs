//! Every test that needs a database, a file or the binary. See `support` for the servers that they use.

mod architecture;
mod blocking;
mod cli;
mod conformance;
mod control_flow;
mod delimited;
mod deployment;
mod diagnostics;
mod example;
mod examples;
mod expressions;
mod flat_files;
mod manuals;
mod odbc;
mod package_metadata;
mod parquet_files;
mod resume;
mod splitter;
mod sqlserver;
mod ssdt;
mod staging;
mod suggest;
mod support;
mod unpivot;
mod values;
mod workbooks;
