//! The code of kernels that were written for CPUs, whose work-items run one at a time.

use std::fs;

use crate::shell::Shell;

/// Runs one work-item for each of two groups. Gives what they wrote, and LLVM's optimised IR.
fn run(body: &str, data: &[u32]) -> (Vec<u32>, String) {
    let mut shell = Shell::new();
    let head = "kernel void k(global const uint *data, global uint *out, uint n)";
    shell.write("k.cl", &format!("{head} {{ {body} }}"));
    shell.variables = vec![("KILN_TIER", "optimised"), ("KILN_LLVM_DUMP", "dump")];
    let (n, list) = (data.len(), format!("{data:?}").replace(' ', ""));
    shell.succeeds(&format!(
        "run k.cl --route native --global 2 --local 1 \
         --arg data={list} --arg out=zeros:{n} --arg n={n} --out out=out.npy"
    ));
    let dumps = shell.path("dump").read_dir().unwrap().flatten();
    let is_ir = |path: &std::path::PathBuf| path.extension().is_some_and(|end| end == "ll");
    let ir = dumps.map(|file| file.path()).find(is_ir).unwrap();
    (shell.read_npy("out.npy").1, fs::read_to_string(ir).unwrap())
}

#[test]
fn arms_that_store_to_one_place_share_the_store() {
    let merge = "
        uint at = get_global_id(0) * n / 2, a = at, b = at + n / 4, middle = b, end = at + n / 2;
        while (a < middle && b < end) {
            if (data[b] < data[a]) { out[at] = data[b]; b++; } else { out[at] = data[a]; a++; }
            at++;
        }";
    let (out, ir) = run(merge, &[1, 4, 2, 3, 5, 6, 7, 8]);
    assert_eq!(out, [1, 2, 3, 0, 5, 6, 0, 0]);
    assert_eq!(ir.matches("store ").count(), 1, "{ir}");
}

#[test]
fn a_loop_is_vectorised_where_a_fixed_condition_allows() {
    let scan = "
        uint id = get_global_id(0), sum = 0;
        for (uint i = id * n / 2; i < (id + 1) * n / 2; i++) {
            sum += data[i];
            if (id == 0) out[i] = sum;
        }
        out[(id + 1) * n / 2 - 1] = sum;";
    let (out, ir) = run(scan, &[2; 200]);
    let sums = (1..=100).map(|count| 2 * count);
    assert_eq!(out, Vec::from_iter(sums.chain([0; 99]).chain([200])));
    assert!(ir.contains("@llvm.vector.reduce.add"), "{ir}");
}
