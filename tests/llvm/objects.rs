//! Host objects.

use std::fs;
use std::process::Command;

use kiln_dialects::target::VectorIsa;
use kiln_llvm_client::{Output, translate};

use crate::{make, parse, pipe};

pub const SAMPLE: &str = include_str!("host.mlir");
const ISAS: [VectorIsa; 3] = [VectorIsa::Sse2, VectorIsa::Avx2, VectorIsa::Avx512];

/// A fused multiply-add would keep the last bit of (1 + 2^-12)^2, and print 0x1.0008p-11.
const CALLER: &str = r#"
    #include <stdio.h>
    int fibonacci_or_next(int, _Bool);
    void square_less_one(float *, unsigned);
    extern const char *verdict;
    int main(void) {
        float data[32] = {[0] = 3, [1] = 3, [31] = 0x1.001p0f};
        square_less_one(data, 0x80000001);
        printf("%d %d %g %g %a %s", fibonacci_or_next(10, 0), fibonacci_or_next(10, 1), data[0], data[1], data[31], verdict);
    }"#;

#[test]
fn objects_run_and_give_the_same_bits_on_each_isa() {
    let folder = tempfile::tempdir().unwrap();
    let (object, program) = (folder.path().join("a.o"), folder.path().join("a"));
    let best = VectorIsa::detect().expect("this is an x86-64 machine");
    for isa in ISAS.into_iter().filter(|&isa| isa <= best) {
        fs::write(&object, make(SAMPLE, Output::HostObject(isa))).unwrap();
        pipe(
            Command::new("cc")
                .arg(&object)
                .args(["-pie", "-x", "c", "-", "-o"])
                .arg(&program),
            CALLER,
        );
        assert_eq!(
            pipe(&mut Command::new(&program), ""),
            "55 89 8 3 0x1p-11 right"
        );
    }
}

#[test]
fn registers_are_as_wide_as_the_isa_allows_and_no_wider() {
    for (isa, widest) in ISAS.into_iter().zip(["%xmm", "%ymm", "%zmm"]) {
        let listing = pipe(
            Command::new("llvm-objdump-22").args(["-d", "-"]),
            make(SAMPLE, Output::HostObject(isa)),
        );
        assert_eq!(
            ["%zmm", "%ymm", "%xmm"]
                .into_iter()
                .find(|register| listing.contains(register)),
            Some(widest)
        );
    }
}

#[test]
fn a_module_for_another_target_is_refused() {
    let module = parse(r#"module attributes {llvm.target_triple = "spir"} {}"#);
    let message = translate(&module, Output::HostObject(VectorIsa::Sse2))
        .unwrap_err()
        .to_string();
    assert_eq!(
        message,
        "error: cannot make a host object of a module for spir"
    );
}
