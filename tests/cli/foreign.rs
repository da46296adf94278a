//! Kernels from other compilers on the `native` route: SPIR-V, LLVM IR and C++ for OpenCL.

use std::fs;

use kiln_compiler::{Options, Program, source_text};

use crate::drivers;
use crate::shell::{Shell, in_repository};

const OWN: &str = "--device kiln --strict";

#[test]
fn each_producers_module_gives_what_the_drivers_compiler_gives() {
    let mut shell = Shell::new();
    shell.drivers = drivers::intel().into();
    shell.write("a.cl", include_str!("awkward.cl"));
    let inputs = (0..256).map(|index: i32| index.wrapping_mul(0x3779_b9b1) >> (index % 29));
    shell.write_npy("in.npy", inputs.collect());
    let launch = "--global 256 --local 16 --arg out=zeros:2048 --arg in=in.npy --arg n=12";
    shell.succeeds(&format!(
        "run a.cl --route driver {launch} --out out=expected.npy"
    ));
    shell.succeeds("compile a.cl -o kiln.spv");
    shell.tool("clang-15 --target=spirv64 -O0 -fno-discard-value-names -emit-llvm -c a.cl");
    shell.tool("llvm-spirv-15 a.bc -o khronos.spv");
    for file in ["kiln.spv", "khronos.spv"] {
        shell.succeeds(&format!(
            "run {file} {launch} --route native --expect out=expected.npy"
        ));
    }
}

/// Two loops that jump into each other.
const IRREDUCIBLE: &str = r#"target triple = "spir64"
declare spir_func i64 @_Z13get_global_idj(i32)
define spir_kernel void @k(ptr addrspace(1) %out, i32 %limit) {
start:
  %id = call spir_func i64 @_Z13get_global_idj(i32 0)
  %first = trunc i64 %id to i32
  %is_odd = trunc i64 %id to i1
  br i1 %is_odd, label %triple, label %step
step:
  %a = phi i32 [ %first, %start ], [ %tripled, %triple ]
  %stepped = add i32 %a, 5
  %is_done = icmp sgt i32 %stepped, %limit
  br i1 %is_done, label %end, label %triple
triple:
  %b = phi i32 [ %first, %start ], [ %stepped, %step ]
  %tripled = mul i32 %b, 3
  br label %step
end:
  %place = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %stepped, ptr addrspace(1) %place
  ret void
}"#;

#[test]
fn irreducible_flow_with_no_metadata_is_run_checked_and_explained() {
    let shell = Shell::new();
    shell.write("k.ll", IRREDUCIBLE);
    let expected = (0..64).map(|id| {
        let steps = std::iter::successors(Some(if id % 2 == 1 { 3 * id } else { id } + 5), |x| {
            Some(3 * x + 5)
        });
        steps.into_iter().find(|&x: &i32| x > 500).unwrap()
    });
    shell.write_npy("expected.npy", expected.collect());
    let launch = format!("k.ll --global 64 --arg limit=500 {OWN} --arg out=int:zeros");
    shell.succeeds(&format!("run {launch}:64 --expect out=expected.npy"));
    let checked = shell.kiln(&format!("run {launch}:63 --check"));
    assert!(
        checked.stderr.contains("out-of-bounds access"),
        "{}",
        checked.stderr
    );
    let explained = shell.succeeds(&format!("explain {launch}:64")).stdout;
    assert!(explained.contains("vectorised"), "{explained}");
}

#[test]
fn atomics_on_floats_rise() {
    let shell = Shell::new();
    shell.write(
        "k.ll",
        r#"target triple = "spir64"
        declare spir_func i64 @_Z13get_global_idj(i32)
        define spir_kernel void @k(ptr addrspace(1) %sum, ptr addrspace(1) %most) {
          %id = call spir_func i64 @_Z13get_global_idj(i32 0)
          %x = uitofp i64 %id to float
          %a = atomicrmw fadd ptr addrspace(1) %sum, float %x monotonic
          %b = atomicrmw fmax ptr addrspace(1) %most, float %x seq_cst
          fence acq_rel
          %bits = load atomic i32, ptr addrspace(1) %sum acquire, align 4
          %c = cmpxchg ptr addrspace(1) %sum, i32 %bits, i32 %bits acq_rel monotonic
          ret void
        }"#,
    );
    shell.write_npy("nan.npy", vec![f32::NAN]);
    shell.write_npy("sum.npy", vec![4096.0f32 * 4095.0 / 2.0]);
    shell.write_npy("most.npy", vec![4095.0f32]);
    shell.succeeds(&format!(
        "run k.ll {OWN} --global 4096 --arg sum=float:zeros:1 --arg most=nan.npy \
         --expect sum=sum.npy --expect most=most.npy"
    ));
}

#[test]
fn a_loop_from_llvms_optimiser_keeps_its_annotation_and_gets_its_test_first() {
    let shell = Shell::new();
    shell.write(
        "k.cl",
        "kernel void k(global float *x, int n) {
            #pragma nounroll
            for (int i = 0; i < n; i++) x[i] = 2 * x[i + n];
        }",
    );
    shell.tool("clang-22 --target=spir64 -O2 -emit-llvm -c k.cl");
    shell.succeeds("compile k.bc --emit cir -o k.mlir");
    let text = shell.succeeds("opt k.mlir --passes simplify,hoist").stdout;
    let body = text.split_once("cir.loop").unwrap().1;
    assert!(
        body.lines()
            .next()
            .unwrap()
            .contains("unroll = <disable = true>"),
        "{text}"
    );
    assert!(body.find("cir.break") < body.find("cir.load"), "{text}");
}

#[test]
fn recursion_and_missing_functions_are_named() {
    let shell = Shell::new();
    for (source, message) in [
        (
            "int f(int n) { return n ? f(n - 1) * n : 1; }",
            "`f` reaches itself",
        ),
        (
            "int f(int n);",
            "`f` is called, but is neither defined nor a built-in",
        ),
    ] {
        shell.write(
            "k.cl",
            &format!("{source} kernel void k(global int *p) {{ *p = f(*p); }}"),
        );
        shell.tool("clang-22 --target=spir64 -O0 -emit-llvm -c k.cl");
        let errors = shell.kiln("compile k.bc --emit cir").stderr;
        assert!(errors.contains(message), "{errors}");
    }
}

#[test]
fn a_damaged_module_is_an_error_or_valid_and_never_a_panic() {
    let shell = Shell::new();
    let (mut random, mut refused) = (0x2545_f491_4f6c_dd1d_u64, 0);
    let mut below = |limit: usize| {
        random = random
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (random >> 33) as usize % limit
    };
    let rounds = std::env::var("KILN_TEST_MUTATIONS").map_or(150, |count| count.parse().unwrap());
    for source in [
        "tests/cli/awkward.cl",
        "kernels/fft.cl",
        "kernels/sobel.cl",
        "tests/cases/checks/sub-groups.cl",
    ] {
        shell.succeeds(&format!(
            "compile {} -cl-std=CL3.0 -o k.spv",
            in_repository(source).display()
        ));
        let whole = fs::read(shell.path("k.spv")).unwrap();
        for _ in 0..rounds {
            let (mut bytes, words) = (whole.clone(), whole.len() / 4);
            for _ in 0..=below(3) {
                let (to, from) = (4 * below(words), 4 * below(words));
                match below(3) {
                    0 => bytes.copy_within(from..from + 4, to),
                    1 => bytes[to] = bytes[to].wrapping_add(below(7) as u8).wrapping_sub(3),
                    _ => bytes[to + below(4)] = below(256) as u8,
                }
            }
            let compile = |text: String| {
                Program::compile("k.spv", &text, &Options::default(), Default::default())
            };
            refused += usize::from(source_text("k.spv", bytes).and_then(compile).is_err());
        }
    }
    assert!((rounds..4 * rounds).contains(&refused), "{refused}");
}

const TEMPLATES: &str = "#include \"scale.h\"
template <typename T, int N> struct Polynomial {
    T terms[N];
    T operator()(T x) const { T sum = 0; for (T term : terms) sum = sum * x + term; return sum; }
};
kernel void k(global int *out) {
    Polynomial<int, 3> p{{SCALE, 2, LAST}};
    auto at = [&](int x) { return p(x); };
    out[get_global_id(0)] = at(get_global_id(0));
}";

#[test]
fn cpp_for_opencl_goes_through_clang() {
    let mut shell = Shell::new();
    shell.write("scale.h", "#define SCALE 10");
    shell.write("k.clcpp", TEMPLATES);
    shell.write("k.cl", TEMPLATES);
    let launch = format!("-DLAST=3 --global 3 --arg out=zeros:3 --expect out=[3,15,47] {OWN}");
    shell.succeeds(&format!("run k.clcpp {launch}"));
    shell.succeeds(&format!("run k.cl -cl-std=CLC++ {launch}"));
    let errors = shell.kiln("compile k.clcpp").stderr;
    assert!(
        errors.contains("k.clcpp:7:37: error: use of undeclared identifier 'LAST'"),
        "{errors}"
    );
    shell.variables.push(("PATH", "/nonexistent"));
    shell.fails(
        "compile k.clcpp",
        "error: `k.clcpp` is C++ for OpenCL, which needs clang: install the package `clang-22`",
    );
}

#[test]
fn a_pointer_that_is_only_to_bytes_takes_the_type_that_it_is_given() {
    let shell = Shell::new();
    shell.write(
        "k.cl",
        "kernel void k(global float *y) { y[get_global_id(0)] += 1; }",
    );
    shell.tool("clang-22 --target=spirv64 -O0 -fno-discard-value-names -c k.cl -o k.spv");
    shell.succeeds("run k.spv --strict --global 4 --arg y=float:range:4 --out y=y.npy");
    assert_eq!(shell.read_npy::<f32>("y.npy").1, [1.0, 2.0, 3.0, 4.0]);
}
