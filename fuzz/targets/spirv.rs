//! Any bytes are refused, or are a module that rises to valid cir.

#![no_main]

use kiln_compiler::{Options, Program, source_text};
use kiln_fuzz::accepted;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(text) = accepted(source_text("input.spv", bytes.into())) {
        accepted(Program::compile("input.spv", &text, &Options::default(), Default::default()));
    }
});
