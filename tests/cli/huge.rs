//! Kernels that would be huge with everything inlined, and so keep their calls.

use std::fs;

use crate::shell::Shell;

/// Each level calls the one below from two places, of which it takes one.
fn source(levels: usize) -> String {
    let mut text = String::from(
        "constant uint TABLE[4] = {3, 5, 7, 11};
         uint3 level0(uint3 v, local uint *shared, uint *calls) {
             ++*calls;
             return rotate(v.yzx, (uint3)5) * TABLE[v.x % 4] + shared[v.y % 8] / (v & 3 | 1);
         }\n",
    );
    for level in 1..=levels {
        let below = level - 1;
        text += &format!(
            "uint3 level{level}(uint3 v, local uint *shared, uint *calls) {{
                 if (v.x >> {level} & 1)
                     return level{below}(v, shared, calls) + 1;
                 return level{below}(v.zxy, shared, calls) * 3;
             }}\n"
        );
    }
    text + &format!(
        "#define X8(a) a a a a a a a a
         uint publish(uint x, local uint *shared) {{
             X8(X8(x = x * 5 ^ x >> 3;))
             barrier(CLK_LOCAL_MEM_FENCE);
             shared[get_local_id(0)] = x;
             barrier(CLK_LOCAL_MEM_FENCE);
             return shared[7 - get_local_id(0)];
         }}
         kernel void k(global uint *data) {{
             local uint shared[8];
             uint calls = 0;
             uint3 v = vload3(get_global_id(0), data);
             X8(v = level{levels}(v + publish(v.x + calls, shared), shared, &calls);)
             vstore3(v, get_global_id(0), data);
         }}"
    )
}

#[test]
fn a_kernel_too_large_to_inline_gives_the_right_numbers() {
    let shell = Shell::new();
    let run = "run k.cl --global 16 --local 8 --arg data=random:48";
    shell.write("k.cl", &source(24));
    shell.succeeds(&format!("{run} --route native --out data=kiln.npy"));
    // A driver would inline it all too, so the reference is plain Rust.
    shell.write("k.cl", "kernel void k(global uint *data) {}");
    shell.succeeds(&format!("{run} --out data=before.npy"));
    let mut data: Vec<u32> = shell.read_npy("before.npy").1;
    data.chunks_mut(24).for_each(run_group);
    assert_eq!(shell.read_npy::<u32>("kiln.npy").1, data);
}

#[test]
fn a_very_long_unoptimised_function_is_spared_llvms_passes() {
    const STEPS: u32 = 4096;
    let mut shell = Shell::new();
    let step = |n| format!("x = x * {n} ^ x >> 3;\n");
    let steps: String = (0..STEPS).map(step).collect();
    shell.write(
        "k.cl",
        &format!("kernel void k(global uint *p) {{ uint x = *p; {steps} *p = x; }}"),
    );
    shell.variables.push(("KILN_LLVM_DUMP", "dump"));
    shell.succeeds("run k.cl --route native -cl-opt-disable --global 1 --arg p=[99] --out p=p.npy");
    let expected = (0..STEPS).fold(99, |x: u32, n| x.wrapping_mul(n) ^ x >> 3);
    assert_eq!(shell.read_npy::<u32>("p.npy").1, [expected]);
    let mut dumps = shell.path("dump").read_dir().unwrap().flatten();
    assert!(dumps.any(|file| fs::read_to_string(file.path()).unwrap().contains("optnone")));
}

fn run_group(data: &mut [u32]) {
    let (items, _) = data.as_chunks_mut::<3>();
    for calls in 0..8 {
        let stir = |x: u32, _| x.wrapping_mul(5) ^ x >> 3;
        let publish = |v: &[u32; 3]| (0..64).fold(v[0].wrapping_add(calls), stir);
        let shared: Vec<u32> = items.iter().map(publish).collect();
        for (v, opposite) in items.iter_mut().zip(shared.iter().rev()) {
            *v = level(24, v.map(|x| x.wrapping_add(*opposite)), &shared);
        }
    }
}

fn level(number: u32, v @ [x, y, z]: [u32; 3], shared: &[u32]) -> [u32; 3] {
    match number {
        0 => [0, 1, 2].map(|at| {
            let product = [y, z, x][at]
                .rotate_left(5)
                .wrapping_mul([3, 5, 7, 11][x as usize % 4]);
            product.wrapping_add(shared[y as usize % 8] / (v[at] & 3 | 1))
        }),
        _ if x >> number & 1 == 1 => level(number - 1, v, shared).map(|x| x.wrapping_add(1)),
        _ => level(number - 1, [z, x, y], shared).map(|x| x.wrapping_mul(3)),
    }
}
