//! The variants of a kernel on a GPU: their bits, and what they ask of memory.

use std::fs;

use super::SAXPY_FLAGS;
use crate::drivers;
use crate::shell::{Shell, in_repository};

/// The sectors of global memory that the plain code takes, and those of each variant.
#[track_caller]
fn sectors(source: &str, launch: &str) -> (Shell, u64, Vec<u64>) {
    let mut shell = Shell::new();
    shell.drivers = drivers::emulator().into();
    shell.write("k.cl", source);
    shell.set("COUNTS", "counts");
    shell.set("KEEP", ".");
    shell.variables.push(("KILN_COMPARE_VARIANTS", "1"));
    shell.succeeds(&format!("run k.cl --strict {launch}"));
    let name = source
        .split("kernel void ")
        .nth(1)
        .unwrap()
        .split('(')
        .next()
        .unwrap();
    let counts = shell.read("counts");
    let lines = counts
        .lines()
        .filter(|line| line.starts_with(&format!("{name} ")));
    let figure = |line: &str| {
        line.split(' ')
            .find_map(|word| word.strip_prefix("sectors=")?.parse().ok())
    };
    let all: Vec<u64> = lines.map(|line| figure(line).unwrap()).collect();
    (shell, all[0], all.into_iter().skip(1).step_by(2).collect())
}

fn of_kernels(name: &str) -> String {
    fs::read_to_string(in_repository(&format!("kernels/{name}.cl"))).unwrap()
}

#[test]
fn a_product_of_matrices_needs_a_quarter_of_the_traffic() {
    let launch = "--global 128,32 --local 16,16 --arg N=128 --arg K=32 \
        --arg A=random:1024 --arg B=random:4096 --arg C=zeros:4096";
    let (_, plain, variants) = sectors(&of_kernels("matmul"), &format!("{launch} --arg M=32"));
    assert!(
        variants.iter().any(|sectors| 4 * sectors < plain),
        "{plain} {variants:?}"
    );
    // Here the guard stops some of a thread's work-items.
    let (_, _, variants) = sectors(&of_kernels("matmul"), &format!("{launch} --arg M=29"));
    assert!(variants.len() > 3, "{variants:?}");
}

#[test]
fn groups_that_share_a_thread_keep_their_own_local_memory() {
    let source = "kernel void shifted(global int *out, global const int *in, int n) {
        local int tile[64];
        int id = get_local_id(0), sum = 0;
        for (int round = 0; round < n; round++) {
            tile[id] = in[64 * round + id] * get_group_id(0) + get_num_groups(0);
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int i = 0; i < id % 3; i++) sum += tile[(id + i + 1) % get_local_size(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        out[get_global_id(0) - get_global_offset(0)] = sum + get_global_size(0);
    }";
    let launch =
        "--global 1024 --local 64 --offset 7 --arg out=zeros:1024 --arg in=range:1024 --arg n=16";
    let (_, plain, variants) = sectors(source, launch);
    assert!(
        variants.iter().any(|sectors| 3 * sectors < plain),
        "{plain} {variants:?}"
    );
}

#[test]
fn facts_reach_the_instructions() {
    let source = "kernel void twice(global float *out, global float *in) {
        vstore4(2 * vload4(get_global_id(0), in), get_global_id(0), out);
    }";
    let (shell, plain, variants) = sectors(
        source,
        "--global 256 --arg out=zeros:1024 --arg in=range:1024",
    );
    assert_eq!(plain, 4 * variants[0]);
    let ptx = shell.read("given.ptx");
    assert!(
        ptx.contains("ld.global.nc.v4") && ptx.contains("st.global.v4"),
        "{ptx}"
    );
}

#[test]
fn a_barrier_in_another_kernel_leaves_restrict_alone() {
    let shell = Shell::new();
    shell.write(
        "k.cl",
        "kernel void reads(global int *restrict out, global int *restrict in) { *out = *in; out[1] = *in; }
        kernel void waits(global int *p) { *p = 1; barrier(CLK_GLOBAL_MEM_FENCE); }",
    );
    let ptx = shell.succeeds("compile k.cl --emit ptx").stdout;
    assert_eq!(ptx.matches("ld.global").count(), 1, "{ptx}");
}

#[test]
fn a_schedule_may_choose_the_coarsening() {
    let mut shell = Shell::new();
    shell.drivers = drivers::emulator().into();
    shell.set("KEEP", ".");
    shell.write(
        "s.mlir",
        r#"module attributes {transform.with_named_sequence} {
          transform.named_sequence @__transform_main(%0: !transform.any_op) {
            %1 = transform.apply_registered_pass "coarsen-threads" with options = {"items-x" = 4} to %0
              : (!transform.any_op) -> !transform.any_op
            transform.yield
          }
        }"#,
    );
    shell.write(
        "k.cl",
        "kernel void k(global int *out) { out[get_global_id(0)] = get_local_id(0); }",
    );
    for (local, threads) in [(24, Some(".reqntid 6, 1, 1")), (6, None)] {
        shell.write_npy(
            "ids.npy",
            (0..48).map(|id| id % local).collect::<Vec<i32>>(),
        );
        shell.succeeds(&format!(
            "run k.cl --strict --schedule s.mlir --global 48 --local {local} --arg out=zeros:48 --expect out=ids.npy"
        ));
        let ptx = shell.read("given.ptx");
        assert_eq!(ptx.lines().find(|line| line.contains("reqntid")), threads);
    }
}

/// `body` sets `sum`. Its staged variant must be tried, and like all must leave the plain code's bits.
#[track_caller]
fn staged_sectors(body: &str, sizes: &str) -> (u64, u64) {
    let source = format!(
        "kernel void k(global int *out, global const int *in, int n) {{
            int x = get_global_id(0), y = get_global_id(1), sum = 0;
            {body}
            out[256 * y + x] = sum;
        }}"
    );
    // The emulator reports any read past the end.
    let launch = format!("{sizes} --arg out=zeros:4096 --arg in=range:12800 --arg n=100");
    let (shell, plain, variants) = sectors(&source, &launch);
    assert!(shell.read("given.ptx").contains("bar.sync"), "{body}");
    (plain, *variants.last().unwrap())
}

#[test]
fn staging_coalesces_rows_and_shares_what_a_group_reads() {
    for (body, sizes) in [
        (
            "for (int k = 0; k < n; k++) sum = 3 * sum + in[x * n + k];",
            "--global 128",
        ),
        (
            "for (int k = 0; k < n; k++) sum += in[k] * x;",
            "--global 128",
        ),
        (
            "for (uint k = 0; k < n; k++) sum += in[y * n + k] * in[k * 128 + x];",
            "--global 32,8",
        ),
    ] {
        let (plain, staged) = staged_sectors(body, sizes);
        assert!(3 * staged < plain, "{body}: {plain} {staged}");
    }
}

#[test]
fn a_tile_holds_only_what_would_be_read() {
    for (body, sizes) in [
        (
            "for (int k = 2; k <= n - 2; k += 3) sum = 3 * sum + in[x * n + k + 1];",
            "--global 128",
        ),
        (
            "for (int k = -n; k != 0; k++) sum = 3 * sum + in[12800 + k] * x;",
            "--global 128",
        ),
        (
            "if (x >= 128) return; for (int k = 0; k < n; k++) sum ^= k * in[x * n + k];",
            "--global 192 --offset 7",
        ),
        (
            "for (int j = 0; j < n; j += 33) for (long k = j; k < n; k++) sum = 3 * sum + in[x * n + k] - in[j];",
            "--global 128",
        ),
        (
            "for (int k = 0; k < n; k++) sum += get_local_id(1) * ((global char3 *)in)[get_local_id(0) * n + k].z;",
            "--global 26,6 --local 13,3",
        ),
        (
            "for (int k = 0; k < n; k++) { if (k % 7 == x) sum++; sum *= in[y * n + k] | 1; }",
            "--global 64,4 --offset 1,3",
        ),
    ] {
        staged_sectors(body, sizes);
    }
}

#[test]
fn a_schedule_may_stage_and_coarsen() {
    let mut shell = Shell::new();
    shell.copy("kernels");
    let launch = "run kernels/matmul.cl --strict --global 64,32 --arg M=30 --arg N=64 --arg K=40 \
        --arg A=range:1200 --arg B=fill:2560:3 --arg C=zeros:1920";
    shell.succeeds(&format!("{launch} --out C=c.npy"));
    shell.drivers = drivers::emulator().into();
    shell.set("KEEP", ".");
    shell.write(
        "s.mlir",
        r#"module attributes {transform.with_named_sequence} {
          transform.named_sequence @__transform_main(%0: !transform.any_op) {
            %1 = transform.apply_registered_pass "stage-loads" to %0 : (!transform.any_op) -> !transform.any_op
            %2 = transform.apply_registered_pass "coarsen-threads" with options = {"items-y" = 4} to %1
              : (!transform.any_op) -> !transform.any_op
            transform.yield
          }
        }"#,
    );
    shell.succeeds(&format!("{launch} --schedule s.mlir --expect C=c.npy"));
    let ptx = shell.read("given.ptx");
    assert!(
        ptx.contains("bar.sync") && ptx.contains(".reqntid 32, 4, 1"),
        "{ptx}"
    );
}

/// The PTX of each program that the driver was given, in order.
fn all_given(shell: &Shell) -> Vec<String> {
    let files = (0..).map(|number| shell.path(&format!("given-{number}.ptx")));
    let read = |file| {
        fs::read_to_string(&file)
            .ok()
            .inspect(|_| fs::remove_file(&file).unwrap())
    };
    files.map_while(read).collect()
}

const ROWS: &str = "kernel void rows(global float *out, global const float *in, int n) {
    int row = get_global_id(0);
    for (int k = 0; k < n; k++) out[row] += in[row * n + k];
}";

#[test]
fn a_small_launch_is_spread_over_the_processors_with_many_loads_under_way() {
    let launch = "--global 32 --local 32 --arg out=zeros:32 --arg in=random:9600 --arg n=300";
    let (shell, ..) = sectors(ROWS, launch);
    let is_wanted = |ptx: &String| {
        ptx.contains(".reqntid 4, 1, 1")
            && ptx.contains(".minnctapersm 1")
            && ptx.matches("add.rn.f32").count() >= 128
    };
    assert!(all_given(&shell).iter().any(is_wanted));
}

#[test]
fn a_loop_that_strides_by_the_global_size_gets_it_as_a_constant() {
    let source = "kernel void strided(global uint *out, global const uint *in) {
        uint sum = get_num_groups(0);
        for (uint i = get_global_id(0); i < 9000; i += get_global_size(0)) sum = 3 * sum + in[i];
        out[get_global_id(0)] = sum;
    }";
    let launch = "--global 1024 --local 64 --arg out=zeros:1024 --arg in=range:9000";
    let (shell, _, variants) = sectors(source, launch);
    let asking = all_given(&shell)
        .into_iter()
        .filter(|ptx| ptx.contains("strided") && ptx.contains("%envreg6"));
    assert!(variants.len() > 3 && asking.count() == 1, "{variants:?}");
}

#[test]
fn plain_code_unrolls_a_loop_unless_told_not_to() {
    let shell = Shell::new();
    for (pragma, copies) in [("", 5), ("_Pragma(\"nounroll\")", 1)] {
        let source = format!(
            "kernel void k(global float *out, global const float3 *at, int n) {{
                float3 sum = 0;
                {pragma} for (int k = 0; k < n; k++) sum += at[k] * rsqrt(dot(at[k] - sum, at[k]));
                *out = sum.x;
            }}"
        );
        shell.write("k.cl", &source);
        let ptx = shell.succeeds("compile k.cl --emit ptx").stdout;
        assert_eq!(ptx.matches("rsqrt.approx").count(), copies, "{ptx}");
    }
}

#[test]
fn a_later_process_goes_on_with_the_trials_and_starts_with_their_winner() {
    let mut shell = Shell::new();
    shell.drivers = drivers::emulator().into();
    (shell.variables).extend([("KILN_CACHE", "1"), ("KILN_CACHE_DIR", "cache")]);
    shell.write("rows.cl", ROWS);
    shell.succeeds("devices");
    shell.set("KEEP", ".").set("TICK", "100000");
    let run = |columns: u32, repeat: u32| {
        let launch = format!(
            "source = 'rows.cl'\nglobal = 4\nrepeat = {repeat}\n\
             args = {{ out = 'zeros:4', in = 'fill:400:1', n = {columns} }}\n\
             expect = {{ out = {} }}",
            columns * repeat
        );
        shell.write("rows.toml", &launch);
        shell.succeeds("run rows.toml --strict");
        all_given(&shell)
    };
    // The plain code, and the variant of the one trial that there is time for.
    let first = run(100, 30);
    assert_eq!(first.len(), 2);
    let second = run(100, 300);
    assert!(second.len() > 2 && second[..2] == first && !second[2..].contains(&first[1]));
    let last = run(100, 300);
    assert!(last.len() == 2 && second[1..].contains(&last[1]));
    assert_eq!(run(99, 1), first[..1]);
}

#[test]
fn a_benchmark_may_go_by_the_clock_of_the_device() {
    let mut shell = Shell::on_gpu();
    shell.set("TICK", "1000000000");
    let line = format!("bench saxpy.cl {SAXPY_FLAGS} --strict --budget 0.01 --kernel-time --json");
    let kiln = &shell.succeeds(&line).json()["launches"][0]["kiln"];
    let instructions = kiln["median_seconds"].as_f64().unwrap();
    assert!(instructions > 4.0 && instructions.fract() == 0.0, "{kiln}");
}

#[test]
fn fast_math_has_variants_with_the_same_bits() {
    let source =
        "kernel void loose(global float *out, global const float *in, float scale, int n) {
        int row = get_global_id(0);
        for (int k = 0; k < n; k++) {
            float product = in[row * n + k] * in[k];
            out[row] += product;
            out[row] -= in[k] / scale + 1 / (2 + product);
        }
    }";
    let launch = "-cl-fast-relaxed-math --global 512 --arg out=zeros:512 --arg in=random:25600 \
        --arg scale=3 --arg n=50";
    let (shell, plain, variants) = sectors(source, launch);
    assert!(
        variants.iter().any(|sectors| 2 * sectors < plain),
        "{plain} {variants:?}"
    );
    let ptx = shell.read("given.ptx");
    assert!(
        ptx.contains("fma.rn") && ptx.contains("div.approx"),
        "{ptx}"
    );
}

#[test]
fn three_neighbours_at_the_end_of_a_buffer_may_become_one_load() {
    let source = "kernel void three(global int *out, global const int *in) {
        out[get_global_id(0)] = in[0] + in[1] * in[2];
    }";
    let (shell, ..) = sectors(
        source,
        "--global 4 --arg out=zeros:4 --arg in=[1,2,3] --expect out=7",
    );
    assert!(shell.read("given.ptx").contains("ld.global.nc.v4"));
}
