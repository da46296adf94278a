//! Any bytes are refused, or become valid cir.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = kiln_frontend::Options::default();
    if let Some(text) = kiln_fuzz::source(bytes)
        && let Some(compiled) =
            kiln_fuzz::accepted(kiln_frontend::compile("input.cl", &text, &options))
    {
        compiled.warnings.to_string();
        kiln_fuzz::assert_round_trip(&compiled.module);
    }
});
