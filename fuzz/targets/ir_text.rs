//! Any text is refused, or is a module that prints and reads back, before passes and after them.

#![no_main]

use kiln_compiler::PassList;
use kiln_fuzz::{accepted, assert_round_trip};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(mut module) = accepted(kiln_compiler::parse_with_scripts("input.mlir", text)) {
        assert_round_trip(&module);
        let passes: PassList = "canonicalize,cse,licm,dce".parse().unwrap();
        if let Err(report) = passes.run(&mut module, &Default::default()) {
            panic!("{report}");
        }
        assert_round_trip(&module);
    }
});
