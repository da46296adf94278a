//! The built-ins of inputs that are past cir: clang's LLVM IR, and the text of Kiln's later stages.

use crate::drivers;
use crate::shell::Shell;

/// Each bit of a work-item's result is one check that failed. `one` keeps values from being folded.
const CHECKS: &str = "\
kernel void k(global uint *failed, global float4 *numbers, constant short *steps, int one) {
    local float4 copied[8];
    local int exponents[8];
    int id = get_local_id(0), bit = 0, exponent;
    uint bits = 0;
#define CHECK(holds) bits |= !(holds) << bit++
    CHECK(pow(1e300 * one, 1e300) == INFINITY && pow(0.5 * one, 1e12) == 0);
    CHECK(isnan(ldexp((double)NAN * one, -2 * one)));
    CHECK(fabs(tgamma(34.0f * one) / 8.6833176e36f - 1) < 2e-6f);
    CHECK(fmod((float)one, 0x7p-149f) == 0x4p-149f);
#ifdef FROM_CLANG
    // These become `frem` and `llvm.sin`.
    CHECK(__builtin_fmodf(1e30f * one, 7) == fmod(1e30f * one, 7) && __builtin_fmod(1e22 * one, 7) == 4);
    CHECK(fabs(__builtin_sinf(1e6f * one) + 0.3499935f) < 1e-6f);
#endif

    CHECK(all(fmax((float3)(-1, 2, NAN) * one, (float)one) == (float3)(1, 2, 1)));
    CHECK(all(clamp((char2)(-9, 9) * (char)one, (char)-2, (char)3) == (char2)(-2, 3)));
    CHECK(all(convert_uchar16_sat_rtp((float16)(0.25f, 300, (float2)-1, (float4)2, (float8)3) * one).lo.lo
              == (uchar4)(1, 255, 0, 0)));
    CHECK(mul_hi(-1L * one, 5L) == -1 && rotate((uchar)129, (uchar)one) == 3);
    CHECK(all(vload2(one, steps) == (short2)(2, 3)));
    CHECK(frexp(24.0f * one, &exponent) == 0.75f && exponent == 5);
    CHECK(frexp(0.75 * one, exponents + id) == 0.75 && exponents[id] == 0);

    event_t event = async_work_group_strided_copy(copied, numbers, 8, 2, 0);
    wait_group_events(1, &event);
    CHECK(copied[7 - id].y == 8 * (7 - id) + 1);
#if __OPENCL_C_VERSION__ >= 200
    local atomic_int count;
    int expected = 8;
    if (id == 0)
        atomic_init(&count, 0);
    CHECK(work_group_scan_exclusive_add(id) == id * (id - 1) / 2);
    CHECK(work_group_broadcast(id, 5, 0) == 5 && get_local_linear_id() == id);
    atomic_fetch_add_explicit(&count, one, memory_order_relaxed, memory_scope_work_group);
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(work_group_reduce_add((int)atomic_compare_exchange_strong(&count, &expected, 9)) == 1);
#endif
    failed[id] = bits;
}
";

fn check(shell: &Shell, file: &str) {
    shell.succeeds(&format!(
        "run {file} --route ptx --strict --global 8 --local 8 --arg failed=range:8 \
         --arg numbers=numbers.npy --arg steps=range:4 --arg one=1 --expect failed=zeros:8"
    ));
    shell.succeeds(&format!("compile {file} --emit ptx --arch sm_90 -o k.ptx"));
    shell.assemble("k.ptx", "sm_90");
    shell.succeeds(&format!(
        "compile {file} --emit amdgcn --arch gfx90a -o k.o"
    ));
    assert!(shell.read_object("k.o").contains("k.kd"));
}

fn shell_with_checks() -> Shell {
    let mut shell = Shell::new();
    shell.drivers = drivers::emulator().into();
    shell.write("k.cl", CHECKS);
    shell.write_npy("numbers.npy", (0..64u8).map(f32::from).collect());
    shell
}

#[test]
fn clangs_ir_gets_kilns_built_ins() {
    let shell = shell_with_checks();
    for flags in ["-cl-std=CL1.2 -O2", "-cl-std=CL2.0 -O0"] {
        shell.tool(&format!(
            "clang-22 -target spir64 -emit-llvm -cl-kernel-arg-info {flags} -DFROM_CLANG -c k.cl"
        ));
        check(&shell, "k.bc");
    }
}

#[test]
fn clangs_ir_prints() {
    let shell = shell_with_checks();
    shell.write(
        "k.cl",
        r#"kernel void k(int n) { printf("%s %v2hld %.1f\n", "here", (int2)(n, 2), n * 0.5f); }"#,
    );
    for level in ["-O0", "-O2"] {
        shell.tool(&format!(
            "clang-22 -target spir64 -emit-llvm -cl-kernel-arg-info {level} -c k.cl"
        ));
        let printed = shell.succeeds("run k.bc --route ptx --strict --global 1 --arg n=3");
        assert_eq!(printed.stdout, "here 3,2 1.5\n");
    }
}

#[test]
fn the_text_of_later_stages_gets_them() {
    let shell = shell_with_checks();
    for stage in ["index", "mlir"] {
        shell.succeeds(&format!(
            "compile k.cl -cl-std=CL2.0 -cl-kernel-arg-info --emit {stage} -o k.mlir"
        ));
        check(&shell, "k.mlir");
    }
}

#[test]
fn a_declaration_that_is_no_built_ins_is_named() {
    let shell = Shell::new();
    for (symbol, message) in [
        ("_Z3sinf", "`_Z3sinf` is declared with the wrong types"),
        ("_Z4fabsi", "`_Z4fabsi` is called, but never defined"),
        ("_Z4minei", "`_Z4minei` is called, but never defined"),
    ] {
        shell.write(
            "k.cl",
            &format!("int {symbol}(int); kernel void k(global int *p) {{ *p = {symbol}(*p); }}"),
        );
        shell.tool("clang-22 -target spir64 -emit-llvm -c k.cl");
        shell.fails("compile k.bc --emit ptx", &format!("error: {message}"));
    }
}
