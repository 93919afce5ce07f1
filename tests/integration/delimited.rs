//! Delimited files.
