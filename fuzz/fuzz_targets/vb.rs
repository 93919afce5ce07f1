//! Any text is VB, or is refused at a place in it.

#![no_main]

use bimlc_fuzz::script::check_parser;
use bimlc_fuzz::script::tree::Language;

libfuzzer_sys::fuzz_target!(|text: &str| check_parser(Language::VisualBasic, text));
