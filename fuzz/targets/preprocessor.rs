//! Any bytes are preprocessed or refused.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(text) = kiln_fuzz::source(bytes) {
        let options = kiln_frontend::Options::default();
        kiln_fuzz::accepted(kiln_frontend::preprocess("input.cl", &text, &options));
    }
});
