//! `kiln explain`

use serde_json::Value;

use crate::shell::Shell;

const WIDTH_8: &str = r#"
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op) {
    %done = transform.apply_registered_pass "vectorize" with options = {width = 8} to %module : (!op) -> !op
    transform.yield
  }
}"#;

/// The answers must not depend on the processor that the tests run on.
fn shell() -> Shell {
    let mut shell = Shell::new();
    shell.variables.push(("KILN_VECTOR_ISA", "avx2"));
    shell
}

/// The remarks on a kernel whose body starts on line 2.
fn remarks(body: &str, flags: &str) -> Vec<Value> {
    let shell = shell();
    let head =
        "kernel void k(global int *a, global const int *b, int n) { int i = get_global_id(0);";
    shell.write("k.cl", &format!("{head}\n{body}\n}}"));
    let arguments = "--global 256 --arg a=zeros:256 --arg b=zeros:256 --arg n=1000";
    let line = match flags.contains("--arg") {
        true => format!("explain k.cl --json --budget 0 {flags}"),
        false => format!("explain k.cl --json --budget 0 {arguments} {flags}"),
    };
    let json = shell.succeeds(&line).json();
    json["launches"][0]["remarks"].as_array().unwrap().clone()
}

/// Checks for a remark of this kind on this line, whose message or advice has these words.
#[track_caller]
fn assert_has(remarks: &[Value], line: u64, kind: &str, words: &str) {
    let matches = |remark: &Value| {
        let text = format!("{} {}", remark["message"], remark["advice"]);
        remark["line"] == line && remark["kind"] == kind && text.contains(words)
    };
    assert!(remarks.iter().any(matches), "{remarks:#?}");
}

#[test]
fn the_source_is_listed_with_each_remark_under_its_place() {
    let shell = shell();
    shell.write("width.mlir", WIDTH_8);
    shell.write(
        "pick.cl",
        "kernel void pick(global float *y, global const float *x, global const int *at) {\n\
         \tint i = get_global_id(0);\n\
         \ty[i] = x[at[i]];\n\
         }\n",
    );
    let line = "explain pick.cl --global 64 --arg y=zeros:64 --arg x=zeros:1 --arg at=zeros:64 \
                --schedule width.mlir --budget 0";
    let listing = "\
kernel `pick`, in pick.cl
1 | kernel void pick(global float *y, global const float *x, global const int *at) {
  |             ^^^^ vectorised: 8 work-items at a time along dimension 0
2 |     int i = get_global_id(0);
3 |     y[i] = x[at[i]];
  |     ^^^^^^^^^^^^^^^ contiguous store
  |            ^^^^^^^^ gather: the address depends on data
  |                     help: a layout with a regular index is faster, if the algorithm allows one
  |              ^^^^^ contiguous load
4 | }
";
    assert_eq!(shell.succeeds(line).stdout, listing);
}

#[test]
fn accesses_are_told_apart() {
    let found = remarks(
        "int sum = b[i % n];
        sum += b[2 * i];
        sum += b[n];
        sum += b[i * n];
        a[i] = sum;",
        "",
    );
    assert_has(&found, 1, "vectorised", "along dimension 0");
    assert_has(&found, 1, "fact", "`n` is compiled in as the constant 1000");
    assert_has(&found, 2, "guess", "does not wrap");
    assert_has(&found, 2, "contiguous", "load");
    assert_has(&found, 3, "strided", "2 elements apart");
    assert_has(&found, 4, "uniform", "load");
    assert_has(&found, 5, "gather", "4000 bytes apart");
    assert_has(&found, 6, "contiguous", "store");
}

#[test]
fn only_branches_and_loops_that_diverge_are_marked() {
    let found = remarks(
        "int x = b[i];
        for (int k = 0; k < n; k++) x = x * x + k;
        while (x > 100) x /= 3;
        if (x == 7) a[i] = sin((float)x);",
        "",
    );
    let divergent = found.iter().filter(|remark| remark["kind"] == "divergent");
    let lines: Vec<_> = divergent.map(|remark| &remark["line"]).collect();
    assert_eq!(lines, [4, 5]);
}

#[test]
fn what_stops_an_optimisation_is_named() {
    let waits = remarks("while (atomic_cmpxchg(a, i, i + 1) != i) {}", "");
    assert_has(&waits, 2, "scalar", "may wait for another work-item");
    let alone = remarks("a[i] = get_local_id(0);", "--local 1");
    assert_has(&alone, 1, "scalar", "use a local size of 16 or more");
    let plain = remarks("a[i] = 1;", "-cl-opt-disable");
    assert_has(&plain, 1, "scalar", "leave out -cl-opt-disable");
    let array = remarks("int t[4] = {n, 2, i, 4};\na[i] = t[b[i]];", "");
    assert_has(&array, 2, "missed", "stays in memory");

    let shared = "--global 256 --arg a=zeros:256 --arg b=@a --arg n=1000";
    let sum = remarks("for (int k = 0; k < n; k++) a[i] += b[k];", shared);
    assert_has(&sum, 1, "missed", "buffers overlap");
    assert_has(&sum, 2, "missed", "keep the value in a private variable");
}

#[test]
fn each_part_between_barriers_has_its_own_verdict_and_nothing_runs() {
    let found = remarks(
        "local int tile[64];
        tile[get_local_id(0)] = b[i + (1 << 29)];
        barrier(CLK_LOCAL_MEM_FENCE);
        a[i] = tile[63 - get_local_id(0)];",
        "--local 64",
    );
    assert_has(&found, 1, "fact", "all 64 work-items");
    assert_has(&found, 3, "vectorised", "to the next barrier");
    assert_has(&found, 5, "vectorised", "to the next barrier");
    assert_has(&found, 5, "contiguous", "load, backwards");
}

#[test]
fn a_sub_group_is_one_vector() {
    let remarks = remarks("a[i] = sub_group_reduce_add(b[i] * n);", "--local 64");
    assert_has(&remarks, 1, "vectorised", "16 work-items at a time");
}
