//! What the vectoriser works out about ids: guards that trim a launch, and indices made of an id's bits.

use std::fmt::Write;

use crate::loops::agrees;

const HEAD: &str = "(global uint *out, global const uint *in, int n) {
    int x = get_global_id(0), y = get_global_id(1), at = y * get_global_size(0) + x;
    int l = get_local_id(0) + get_local_size(0) * get_local_id(1);";

/// Each test guards a segment of its own.
#[test]
fn guards_leave_out_only_idle_work_items() {
    let tests = [
        "x < n",
        "x <= n && y < n / 8",
        "(uint)x < n",
        "get_global_id(0) < n",
        "x + 3 < n",
        "x - 5u < n",
        "x + 2147483600u < n + 2147483600u",
        "(int)(x + 2147483600u) < n",
        "(uchar)(x + 200) < n",
        "(char)x < n",
        "!(x > n || y >= 3)",
        "x < n || y < 2",
        "n > l",
        "x < n + y",
        "x < in[at] % 64",
        "2 * x < n",
    ];
    let mut source = format!("kernel void guards{HEAD}");
    for (bit, test) in tests.iter().enumerate() {
        let guarded = format!("if ({test}) out[at] |= 1 << {bit};");
        writeln!(source, "{guarded} barrier(CLK_GLOBAL_MEM_FENCE);").unwrap();
    }
    source += "}";
    for n in [-3, 0, 37, 1000] {
        agrees("guards", &source, ["192,8", "96,2"], n);
    }
}

#[test]
fn a_launch_with_no_groups_of_its_own_is_trimmed_rightly() {
    let body = "if (x >= n || y > n / 4) return; out[at] = in[at];";
    let source = format!("kernel void trimmed{HEAD} {body} }}");
    for n in [-1, 1, 70, 301] {
        agrees("trimmed", &source, ["300,60", "10,6"], n);
    }
}

#[test]
fn indices_from_the_bits_of_an_id() {
    let indices = [
        "(l >> 3) * 72 + (l & 7)",
        "(l & 3) * 16 + (l >> 2)",
        "l / 4 * n + l % 4",
        "(l + 3 >> 2) * 9 + (l + 3 & 3)",
        "(x + n >> 3) * 20 + (x + n & 7)",
        "(l & ~7) * 2 + (l & 7)",
        "(l >> 1) * 5 + (l & 1)",
        "(l >> 4) * 40 + 15 - (l & 15)",
        "get_local_id(1) * 33 + get_local_id(0)",
    ];
    let mut source = format!("kernel void bits{HEAD} local uint tile[2048]; uint sum = in[at];");
    for index in indices {
        let barrier = "barrier(CLK_LOCAL_MEM_FENCE);";
        writeln!(
            source,
            "tile[{index}] = sum; {barrier}
             if (sum % 3) tile[{index}] += in[{index}] + in[l >> 2]; {barrier}
             sum = sum * 3 + tile[{index}]; {barrier}"
        )
        .unwrap();
    }
    source += "out[at] = sum; }";
    // `x` repeats in each row of a group, and so would an index that is made of it.
    agrees("bits", &source, ["128,2", "64,1"], 13);
    let source = source.replace("x + n", "l + n");
    for sizes in [["8,32", "4,16"], ["4,24", "2,12"], ["24,8", "12,4"]] {
        agrees("bits", &source, sizes, 13);
    }
}
