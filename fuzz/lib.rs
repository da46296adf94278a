//! What the fuzz targets share.

use kiln_ir::{Module, Report};

/// The input as a source, unless it may include a file of the machine that runs the fuzzer.
pub fn source(bytes: &[u8]) -> Option<String> {
    let text = kiln_frontend::decode_source(bytes.to_vec());
    let has_path = ["\"/", "</", "../"].iter().any(|part| text.contains(part));
    (!(has_path && text.contains("include"))).then_some(text)
}

/// Renders a refusal, since that has places to get wrong too.
pub fn accepted<T>(outcome: Result<T, Report>) -> Option<T> {
    outcome
        .inspect_err(|report| assert!(!report.to_string().is_empty()))
        .ok()
}

/// The text of a valid module reads back, and prints the same.
pub fn assert_round_trip(module: &Module) {
    let text = module.to_string();
    match kiln_compiler::parse_with_scripts("printed.mlir", &text) {
        Ok(again) => assert_eq!(again.to_string(), text),
        Err(report) => panic!("{report}"),
    }
}
