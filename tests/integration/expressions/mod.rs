//! The SSIS expression language: its values and errors, its batches, and `bimlc eval`.

mod batches;
mod command;
mod examples;
