//! Lanes that lie apart in memory, and values that are only moved.

use std::fmt::Write;

use crate::loops::agrees;

const HEAD: &str = "(global uint *out, global const uint *in, int n) {
    int x = get_global_id(0), l = get_local_id(0);";
const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);";

/// Each store must leave the gaps between its lanes as they were, with or without a mask.
#[test]
fn strided_stores_spare_their_gaps() {
    for ty in ["uchar", "ushort", "uint", "ulong"] {
        let mut source = format!(
            "kernel void gaps_{ty}{HEAD} local {ty} tile[256]; uint sum = 0;
            global {ty} *mine = (global {ty} *)out + 4096;"
        );
        let stores = [
            "P[2 * I + 1] = sum + x;".to_owned(),
            "P[2 * (N - I)] = sum + x;".to_owned(),
            format!("vstore2(({ty}2)(sum, x), 0, P + 3 * I);"),
            format!("vstore3(({ty}3)(sum, x, n), 0, P + 4 * I + 1);"),
        ];
        for (number, store) in stores.iter().enumerate() {
            for (pass, guard) in ["", "if (in[x] & 4)"].into_iter().enumerate() {
                let with = |p: &str, i, n| store.replace('P', p).replace('I', i).replace('N', n);
                let own = format!("(mine + {})", (2 * number + pass) * 512);
                let (local, global) = (with("tile", "l", "31"), with(&own, "x", "95"));
                writeln!(
                    source,
                    "for (int k = 0; k < 8; k++) tile[32 * k + l] = in[x + k]; {BARRIER}
                    {guard} {{ {local} {global} }} {BARRIER}
                    for (int k = 0; k < 8; k++) sum = sum * 7 + tile[32 * k + l]; {BARRIER}"
                )
                .unwrap();
            }
        }
        source += "out[x] = sum; }";
        agrees(&format!("gaps_{ty}"), &source, ["96", "32"], 5);
    }
}

#[test]
fn strided_loads_take_the_right_elements() {
    for ty in ["uchar", "ushort", "uint", "ulong"] {
        let mut source = format!(
            "kernel void strides_{ty}{HEAD} local {ty} tile[256] __attribute__((aligned(32)));
            global const {ty} *from = (global const {ty} *)in; uint sum = 0; {ty}3 v;
            for (int k = 0; k < 8; k++) tile[32 * k + l] = in[x + k]; {BARRIER}"
        );
        for (space, p) in [("local", "tile"), ("global", "from")] {
            let loads = [
                format!("v = {p}[2 * l + 1]"),
                format!("v = {p}[3 * l + 2]"),
                format!("v = {p}[4 * (40 - l)]"),
                format!("v = vload2(0, {p} + 3 * l).xyx"),
                format!("v = vload3(0, {p} + 4 * l + 1)"),
                format!("v = (({space} const {ty}3 *){p})[l]"),
                format!("v = (({space} const {ty}3 *){p})[in[x] & 63]"),
                format!("v = vload3(in[x] & 63, {p})"),
                format!("v = vload2(in[x] & 63, {p}).yxy"),
                format!("v = {p}[in[x] & 255]"),
            ];
            for load in loads {
                let step = format!("{load}; sum = sum * 7 + v.x + 3 * v.y + 5 * v.z;");
                writeln!(source, "{step} if (sum & 16) {{ {step} }} {BARRIER}").unwrap();
            }
        }
        source += "out[x] = sum; }";
        agrees(&format!("strides_{ty}"), &source, ["96", "32"], 5);
    }
}

#[test]
fn mirrored_and_masked_ids() {
    let indices = [
        "abs(x - 5)",
        "min(2 * n - x, max(x - 3, 3 - x))",
        "reflect(x - 9, n)",
        "4 * x + n & ~3",
        "(4 * x + n & 3) + x",
        "8 * x + n & ~15",
        "4 * x + n | 2",
        "2 * x + n ^ 1",
        "2 * x + n ^ 2",
        "900 - 4 * x & ~3",
    ];
    let mut source = format!(
        "int reflect(int i, int n) {{
            do i = i < 0 ? -i : 2 * n - 2 - i; while (i < 0 || i >= n);
            return i;
        }}
        kernel void mirrors{HEAD} uint sum = 0;"
    );
    for index in indices {
        let step = format!("sum = sum * 7 + in[{index}];");
        writeln!(source, "{step} if (sum & 16) {step} {BARRIER}").unwrap();
    }
    source += "out[x] = sum; }";
    for n in [70, 201] {
        agrees("mirrors", &source, ["128", "64"], n);
    }
}

#[test]
fn structs_and_blocks_are_copied_whole() {
    for words in [1, 3, 4, 7, 16, 17] {
        let source = format!(
            "typedef struct {{ uint words[{words}]; }} Record;
            kernel void copies{HEAD} local Record records[32]; local uint4 blocks[32];
            records[l] = ((global const Record *)in)[in[x] & 127];
            blocks[31 - l] = ((global const uint4 *)in)[3 * x]; {BARRIER}
            if (in[x] & 3) ((global Record *)out)[x] = records[l * 5 & 31];
            uint4 block = blocks[l];
            ((global uint4 *)out)[1024 + 2 * x] = block;
            ((global uint4 *)out)[2048 + x] = block.yxzw; }}"
        );
        agrees("copies", &source, ["96", "32"], 0);
    }
}

/// The last values of `a` and `b` are both carried round and passed out of the loop.
#[test]
fn a_loop_around_barriers_leaves_its_last_values() {
    let source = format!(
        "kernel void last_values{HEAD} local uint tile[32]; volatile int hidden = l;
        uint a = in[x], b = x, c = 0, round = 0;
        do {{
            tile[hidden] = a + c; {BARRIER}
            a = a * 3 + tile[31 - l], b = b * 5 + a, c = b; {BARRIER}
        }} while (++round < n);
        vstore3((uint3)(a, b, c), x, out); }}"
    );
    for n in [1, 100] {
        agrees("last_values", &source, ["96", "32"], n);
    }
}

/// Some of these need no transposition, and the others only look as if they did not.
#[test]
fn like_operations_on_whole_blocks() {
    let values = [
        "a + b * n",
        "max(a, b) - (T)(x) + (T)(n)",
        "(a ^ K) >> 3",
        "-a + FAR",
        "a.SWAPPED + b",
        "a - b + a.SWAPPED",
    ];
    let types = [
        ("uint4", "(uint4)(1, n, 3, 4)", "yxzw"),
        ("ulong2", "(ulong2)(n, 7)", "yx"),
        ("ushort8", "(ushort8)(1, 2, 3, n, 5, 6, 7, 8)", "s01234576"),
        ("long4", "(long4)(1, n, 3, 4)", "xywz"),
    ];
    for (ty, constant, swapped) in types {
        let mut source = format!(
            "typedef {ty} T; kernel void blocks{HEAD} global const T *from = (global const T *)in;
            T a = from[x] & (T)0xfff, b = from[x + 1] & (T)0xfff;"
        );
        for (number, value) in values.iter().enumerate() {
            let value = (value.replace("SWAPPED", swapped).replace('K', constant))
                .replace("FAR", "(from[in[x] & 255] >> 1)")
                .replace("* n", "* (T)(n)");
            writeln!(source, "((global T *)out)[{number} * 128 + x] = {value};").unwrap();
        }
        agrees("blocks", &(source + "}"), ["96", "32"], 5);
    }
}

#[test]
fn stores_at_the_ends_of_both_arms() {
    let source = format!(
        "kernel void both{HEAD} uint a = in[x], b = in[x + 1];
        if (a & 1) {{ out[2 * x] = a; out[2 * x + 1] = b; }} else {{ out[2 * x] = b; out[2 * x + 1] = a; }}
        if (a & 2) out[256 + x] = in[b & 255]; else if (a & 4) out[256 + x] = 1; else out[256 + x] = 2;
        if (a & 8) out[512 + x] = a; else out[512 + x + n] = b;
        if (a & 16) {{ out[1024 + x] = a; b = out[1024 + x] + 1; }} else out[1024 + x] = b + 7;
        if (b & 1) {{ out[2048 + x] = 1; if (a & 32) return; }} else out[2048 + x] = 2;
        out[4096 + x] = b; }}"
    );
    agrees("both", &source, ["96", "32"], 100);
}
