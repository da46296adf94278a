//! Host objects.

use std::fs;
use std::process::Command;

use kiln_abi::target::VectorIsa;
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

/// Links `module` with the C program `caller`, for each ISA that this processor has.
fn assert_prints(module: &str, caller: &str, expected: &str) {
    let folder = tempfile::tempdir().unwrap();
    let (object, program) = (folder.path().join("a.o"), folder.path().join("a"));
    let best = VectorIsa::detect().expect("this is an x86-64 machine");
    for isa in ISAS.into_iter().filter(|&isa| isa <= best) {
        fs::write(&object, make(module, Output::HostObject(isa))).unwrap();
        pipe(
            Command::new("cc")
                .arg(&object)
                .args(["-pie", "-x", "c", "-", "-o"])
                .arg(&program),
            caller,
        );
        assert_eq!(pipe(&mut Command::new(&program), ""), expected);
    }
}

#[test]
fn objects_run_and_give_the_same_bits_on_each_isa() {
    assert_prints(SAMPLE, CALLER, "55 89 8 3 0x1p-11 right");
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

/// Two vectors of pointers, eight bytes apart, whose scalar bases have another use.
const DISTANCES: &str = r#"
    llvm.func @distances(%base: !llvm.ptr, %out: !llvm.ptr) -> i64 {
      %steps = llvm.mlir.constant(dense<[0, 40, 80, 120]> : vector<4xi64>) : vector<4xi64>
      %low = llvm.getelementptr %base[8] : (!llvm.ptr) -> !llvm.ptr, i8
      %high = llvm.getelementptr %base[16] : (!llvm.ptr) -> !llvm.ptr, i8
      %lows = llvm.getelementptr %low[%steps] : (!llvm.ptr, vector<4xi64>) -> vector<4x!llvm.ptr>, i8
      %highs = llvm.getelementptr %high[%steps] : (!llvm.ptr, vector<4xi64>) -> vector<4x!llvm.ptr>, i8
      %from = llvm.ptrtoint %lows : vector<4x!llvm.ptr> to vector<4xi64>
      %to = llvm.ptrtoint %highs : vector<4x!llvm.ptr> to vector<4xi64>
      %distances = llvm.sub %to, %from : vector<4xi64>
      %differ = llvm.icmp "ne" %lows, %highs : vector<4x!llvm.ptr>
      %chosen = llvm.select %differ, %distances, %steps : vector<4xi1>, vector<4xi64>
      llvm.store %chosen, %out {alignment = 8 : i64} : vector<4xi64>, !llvm.ptr
      %first = llvm.load %low : !llvm.ptr -> i64
      %second = llvm.load %high : !llvm.ptr -> i64
      %sum = llvm.add %first, %second : i64
      llvm.return %sum : i64
    }"#;

#[test]
fn vectors_of_pointers_are_compared_and_subtracted() {
    let caller = r#"
        #include <stdio.h>
        long distances(long *, long *);
        int main(void) {
            long data[] = {1, 2, 3}, out[4], sum = distances(data, out);
            printf("%ld %ld %ld", sum, out[0], out[3]);
        }"#;
    assert_prints(DISTANCES, caller, "5 8 8");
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
