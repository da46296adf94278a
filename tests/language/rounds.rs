//! Loops whose rounds take the lanes, and work-items that are interleaved.

use std::fmt::Write;

use fastrand::Rng;

use crate::loops::agrees;
use crate::seeds;

/// `mix` is worth vectors, and each work-item has 2,048 elements of `out` to itself.
const HEAD: &str = "
uint mix(uint h) { for (int r = 0; r < 4; r++) h = (h ^ h >> 15) * 0x2c1b3c6d; return h; }
kernel void k(global uint *out, global const uint *in, int n) {
    int x = get_global_id(0);
    global uint *own = out + 2048 * x + 512;
    in += 1024 * x + 512;
    struct { uint a, b; uchar c; } table[200];
    for (int i = 0; i < 200; i++) own[i] = table[i].a = table[i].b = table[i].c = in[i];
    uint s = x; float f = 0;";

/// In each, `i` stays within 0 to 199.
const LOOPS: [&str; 8] = [
    "int i = 0; i < N; i++",
    "uint i = 1; i <= N; i++",
    "size_t i = x & 1; i < N; i += 2",
    "int i = N; i > 0; i--",
    "long i = N; i >= 2; i -= 3",
    "uchar i = 0; i < (uchar)N; i++",
    "int i = 0; i < N; i++, p++",
    "int i = 0; i < N; i++, p += n & 3, j -= 5",
];

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// Distances are near those at which a store reaches a load of the same strip.
fn place(rng: &mut Rng) -> String {
    let distance = pick(
        rng,
        &[
            "0", "0", "1", "-1", "-7", "-31", "-32", "-63", "-64", "-65", "40",
        ],
    );
    match rng.u8(..8) {
        0..3 => format!("own[(int)i + {distance}]"),
        3 => format!("own[2 * (int)i + {distance}]"),
        4 => format!("own[{distance}]"),
        5 => "own[v & 255]".into(),
        _ => format!("table[i].{}", pick(rng, &["a", "b", "c"])),
    }
}

fn value(rng: &mut Rng) -> String {
    match rng.u8(..10) {
        0..3 => place(rng),
        3 => "s".into(),
        _ => pick(
            rng,
            &[
                "in[i]",
                "*p",
                "j",
                "in[w & 255]",
                "v",
                "w",
                "(uint)(wide >> 9)",
            ],
        )
        .into(),
    }
}

fn statements(rng: &mut Rng, depth: u32) -> String {
    let statement = |rng: &mut Rng| {
        let (a, b, to) = (value(rng), value(rng), place(rng));
        match rng.u8(..if depth == 0 { 10 } else { 14 }) {
            0..3 => format!("v = mix(v + {a});"),
            3 => format!("w = mix({a}) / ({b} | 1);"),
            4 => format!("wide = (ulong)mix({a}) * {b};"),
            5 | 6 => format!("{to} = v + {a};"),
            7 => format!("s = s * 3 + (v ^ {a});"),
            8 => "f = f / 2 + (float)(v & 15);".into(),
            9 => "atomic_add(own + (w & 15), v);".into(),
            10 | 11 => {
                let [then, otherwise] = [(); 2].map(|()| statements(rng, depth - 1));
                format!("if ({a} & 4) {{ {then} }} else {{ {otherwise} }}")
            }
            12 => format!(
                "for (int r = {a} & 3; r > 0; r--) {{ {} }}",
                statements(rng, 0)
            ),
            _ => format!("if ({a} % 5 == 0) continue;"),
        }
    };
    (0..rng.u8(1..5)).map(|_| statement(rng)).collect()
}

#[test]
fn strips_of_rounds_keep_the_order_of_the_source() {
    for (seed, mut rng) in seeds(10) {
        let mut source = HEAD.to_owned();
        for number in 0..6 {
            let count = pick(
                &mut rng,
                &["n", "n - 190", "n - 166", "n - 134", "n / 2", "48"],
            );
            let header = pick(&mut rng, &LOOPS).replace('N', &format!("({count})"));
            let body = statements(&mut rng, 2);
            writeln!(
                source,
                "{{ global const uint *p = in; uint j = n;
                for ({header}) {{
                    uint v = mix(in[i]), w = mix(i); ulong wide = w;
                    {body} s += v ^ w ^ wide;
                }}
                own[1024 + {number}] = s + j + *p + (uint)f; }}"
            )
            .unwrap();
        }
        source += "for (int i = 0; i < 200; i++) own[1100 + i] = table[i].a + 3 * table[i].b + 5 * table[i].c; }";
        let source = source.replace("void k(", &format!("void strips{seed}("));
        agrees(&format!("strips{seed}"), &source, ["2", "1"], 199);
    }
}

/// There are work-items enough for vectors. Their stretches end within a strip.
#[test]
fn work_items_with_long_stretches_take_strips_too() {
    let source =
        format!("{HEAD} for (int i = 0; i < n - x; i++) own[i] = s = s / 2 + mix(mix(in[i])); }}");
    let source = source.replace("void k(", "void stretches(");
    agrees("stretches", &source, ["32", "8"], 500);
}

/// The guard, and the end of the launch, fall within a set of work-items that run together.
#[test]
fn interleaved_work_items_keep_their_own_values() {
    let source = "kernel void chains(global uint *out, global const uint *in, int n) {
        int x = get_global_id(0);
        if (x >= n + (in[0] & 2)) return;
        uint seen[8] = {0};
        uint16 v = vload16(x, in);
        for (int k = 0; k < n; k++) {
            for (int r = 0; r < 4; r++) v = (v ^ v >> 15) * 0x2c1b3c6d + k;
            if (v.s3 % 5 == 0) {
                seen[v.s1 & 7] += k;
                atomic_add(out, v.s2);
            }
        }
        vstore16(v + seen[x & 7], 1 + x, out); }";
    for (sizes, n) in [(["1003", "1"], 901), (["1003", "17"], 2000)] {
        agrees("chains", source, sizes, n);
    }
}
