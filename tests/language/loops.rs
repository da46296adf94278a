//! Launches that are large enough for packs, lockstep loops, merged accesses and the like.

use std::fmt::Write;

use crate::{Launch, compare_routes};

pub fn agrees(kernel: &str, source: &str, [global, local]: [&str; 2], n: i32) {
    let n = format!("n={n}");
    let mut flags = vec!["--kernel", kernel, "--global", global, "--local", local];
    flags.extend([
        "--arg",
        "out=zeros:65536",
        "--arg",
        "in=random:65536",
        "--arg",
        &n,
    ]);
    let name = kernel;
    compare_routes(
        Launch {
            name,
            source,
            flags: &flags,
        },
        &["", "avx512"],
    );
}

macro_rules! cases {
    ($($kernel:ident: $global:literal, $local:literal, $n:literal;)*) => {$(
        #[test]
        fn $kernel() {
            agrees(stringify!($kernel), include_str!("loops.cl"), [$global, $local], $n);
        }
    )*};
}

cases! {
    packed: "48,64", "16,4", 101;
    packed_vectors: "40,259", "8,7", 70;
    too_long_to_pack: "32,16", "8,4", 40000;
    lanes_along_y: "12,48", "4,16", 77;
    sweep: "512", "128", 50001;
    walk: "100", "10", 203;
    independent_rounds: "20", "1", 1003;
    sums_that_wait: "50000", "100", 10007;
    extremes: "5000", "100", 7;
    masked_bytes: "16384", "64", 1001;
    rotated_pairs: "8", "8", 0;
    columns: "110,8", "10,4", 70;
    recurrence: "100", "10", 203;
    rows_backwards: "100", "10", 203;
    own_vectors: "100", "10", 21;
    halo: "64,16", "16,4", 61;
    parts_of_ids: "64,4", "16,4", 37;
    counters_that_wrap: "128", "64", 90;
    tile_rows: "128", "32", 50;
    rows_together: "2", "1", 23;
    rows_together_by_other_steps: "2", "1", 23;
    rows_that_read_the_last: "2", "1", 23;
    small_tables: "500", "100", 6;
    the_same_in_every_group: "600,8", "6,4", 9;
    pixels: "300", "100", 290;
    calls_under_masks: "192", "64", 5;
}

/// Each work-item reads and writes its own record in a random order, through two views of it.
#[test]
fn neighbouring_accesses_keep_their_order() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut source = String::from(
        "kernel void records(global uint *out, global const uint *in, int n) {
        uint x = get_global_id(0), v[4] = {x, 1, 2, 3};",
    );
    for part in 0..12 {
        let (ty, size) = [("uchar", 1), ("ushort", 2), ("uint", 4), ("ulong", 8)][part % 4];
        let length = [2, 3, 4, 7, 9, 16][random.usize(..6)];
        let start = part * 16384;
        write!(
            source,
            "{{ global {ty} *p = (global {ty} *)((global char *)out + {start}) + x * {length};
            global {ty} *q = p + (in[x] & n);"
        )
        .unwrap();
        for _ in 0..8 {
            let (view, stores) = (["p", "p", "q"][random.usize(..3)], random.bool());
            let mut places: Vec<usize> = (random.usize(..length / 2)..length).collect();
            random.shuffle(&mut places);
            for place in places.into_iter().take(16 / size + 2) {
                let variable = random.usize(..4);
                match stores != (random.u8(..8) == 0) {
                    true => writeln!(source, "{view}[{place}] = v[{variable}]++;"),
                    false => writeln!(
                        source,
                        "v[{variable}] = v[{variable}] * 3 + {view}[{place}];"
                    ),
                }
                .unwrap();
            }
        }
        source.push_str("} if (in[x] == 1) return;");
    }
    source.push_str("out[60000 + x] = v[0] ^ v[1] * 3 ^ v[2] * 5 ^ v[3] * 7; }");
    agrees("records", &source, ["100", "10"], 0);
}
