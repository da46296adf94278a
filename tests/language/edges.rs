//! Tests of ids that cut a row into runs, and arms that run once for each active lane.

use std::fmt::Write;

use crate::loops::agrees;

const HEAD: &str = "(global uint *out, global const uint *in, int n) {
    int x = get_global_id(0); uint u = x; size_t s = get_global_id(0);";

/// Each kernel is short, and has fewer edges than are looked for.
#[test]
fn rows_are_cut_at_every_kind_of_edge() {
    let groups: [&[&str]; 6] = [
        &["x < n", "x <= n + 40", "x > 0", "x >= 64"],
        &["n > x - 77", "x == n", "x + 3 != 2 * n", "x == 128"],
        // These wrap within the row.
        &[
            "u - 100 < n",
            "u - 500 >= 0xffffff80u",
            "u - n <= 0xffffffffu - n",
        ],
        &[
            "(int)(u + 0x7fffff00u) > n",
            "(int)(u + 0x7fffff00u) <= 0x7fffffbf + (n & 64)",
        ],
        &[
            "s < n",
            "s - 300 > n",
            "(long)s - 50 <= n",
            "(long)(u - 90) < n",
        ],
        &["x < n && x > 15 || x == 700", "get_global_id(1) < x - n"],
    ];
    for tests in groups {
        let mut source = format!("kernel void edges{HEAD} out += 1024 * get_global_id(1);");
        for (number, test) in tests.iter().enumerate() {
            writeln!(source, "if ({test}) out[x + 8192 * {number}] = in[x] | 1;").unwrap();
        }
        source += "}";
        for n in [64, 333] {
            agrees("edges", &source, ["1000,4", "8,2"], n);
        }
    }
}

#[test]
fn clamps_are_edges_too() {
    let source = format!(
        "kernel void clamps{HEAD}
        out[x] = in[clamp(x - 20, 0, n)] + 3 * in[min(u + 7, (uint)n)] + 5 * in[x < 3 ? 3 : x];
        out[x + 2048] = in[max(x - n, 0)] + 3 * in[min(n, x)];
        out[4096 + get_local_id(0) + 512 * get_group_id(0)] = in[max((int)get_local_id(0) - 1, 0)]; }}"
    );
    for n in [32, 901] {
        agrees("clamps", &source, ["1024", "512"], n);
    }
}

/// The arm uses a value of each shape and type, a private array, and a way out.
#[test]
fn scalar_arms_see_their_own_lanes() {
    let arm = "{
        uint at = in[x] & 4095;
        if (at % 7 == 0) return;
        for (int k = 0; k < (at & 3); k++) {
            at = in[at + k] & 4095;
            if (at % 11 == 0) return;
        }
        mine[in[at] & 3] = in[in[at + 1] & 4095] + own[at & 3] + pair.y + is_odd + small + wide;
        out[8192 + x] = in[pair.x & 4095] + from[at] + get_local_id(0) + u;
    }";
    for guard in [
        "in[x + 1] & 4",
        "in[x + 1] % 23 == 0",
        "x == n",
        "x < 90 && x - 9 == n",
    ] {
        let source = format!(
            "kernel void arms{HEAD}
            uint2 pair = vload2(x, in); bool is_odd = in[x + 2] & 1;
            uchar small = 3 * x; ulong wide = (ulong)in[x] << 7;
            uint own[4]; for (int k = 0; k < 4; k++) own[k + n & 3] = in[x + k];
            global uint *mine = out + 4 * x; global const uint *from = in + (in[x] & 255);
            out[16384 + x] = pair.x + is_odd + small + wide + *from + *mine;
            if ({guard}) {arm} }}"
        );
        agrees("arms", &source, ["200", "100"], 37);
    }
}

#[test]
fn a_scalar_arm_may_end_a_round() {
    let source = format!(
        "kernel void rounds{HEAD} uint sum = x;
        for (int k = 0; k < n; k++) {{
            for (int j = 0; j < 8; j++) sum = sum * 1664525 + (sum >> 13) + in[x + j];
            if ((sum & 48) == 0) {{
                out[64 * x + (in[in[sum & 4095] & 4095] & 63)] += in[sum >> 20];
                if (sum & 64) continue;
                out[64 * x + (in[sum >> 21] & 63)] ^= k;
            }}
            if (sum % 97 == 0) {{
                out[64 * x + (in[in[sum >> 20] & 4095] & 63)] = in[sum & 511];
                break;
            }}
        }}
        out[32768 + x] = sum; }}"
    );
    agrees("rounds", &source, ["192", "64"], 40);
}
