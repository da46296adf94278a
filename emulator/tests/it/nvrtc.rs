//! PTX that NVIDIA's compiler made gives what Rust works out. Its math functions lean on the exact
//! meaning of roundings, bit fields and carries.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::{drivers, run};

/// `x` is the buffer, and `i` the thread's number in the grid.
fn compiled(body: &str) -> String {
    let source = format!(
        r#"__noinline__ __device__ uint2 pair(unsigned a) {{ return make_uint2(a + 1, a * 3); }}
        extern "C" __global__ void k(unsigned *x) {{
            unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
            {body}
        }}"#
    );
    let mut python = Command::new("python3")
        .args(["-c", include_str!("nvrtc.py")])
        .arg(drivers::installed_tool("nvrtc/libraries/libnvrtc.so.12"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    python
        .stdin
        .take()
        .unwrap()
        .write_all(source.as_bytes())
        .unwrap();
    let output = python.wait_with_output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{text}");
    text
}

fn results(body: &str, words: &[u32]) -> Vec<u32> {
    let outcome = run(&compiled(body), [words.len() as u32 / 64, 64], words);
    outcome.unwrap_or_else(|error| panic!("{body}: {error}")).0
}

fn words() -> Vec<u32> {
    (0..256u32)
        .map(|n| n.wrapping_mul(0x9e37_79b9).rotate_left(n) >> (n % 4 * 8))
        .collect()
}

#[test]
fn integers_and_calls() {
    type Model = fn(u32) -> u32;
    let cases: [(&str, Model); 9] = [
        ("__popc(a) + 64 * __clz(a)", |a| {
            a.count_ones() + 64 * a.leading_zeros()
        }),
        ("__brev(a) ^ __funnelshift_l(a, a, a)", |a| {
            a.reverse_bits() ^ a.rotate_left(a)
        }),
        ("__byte_perm(a, 0, 0x0123)", u32::swap_bytes),
        ("(int)a / 7 + (int)a % (int)(a >> 28 | 1)", |a| {
            (a as i32 / 7 + a as i32 % (a >> 28 | 1) as i32) as u32
        }),
        ("((int)a << 9 >> 20) + (signed char)a", |a| {
            ((a as i32) << 9 >> 20).wrapping_add((a as i8).into()) as u32
        }),
        ("__umul64hi(a * 0x123456789ull, ~0ull - a)", |a| {
            ((u128::from(u64::from(a).wrapping_mul(0x1_2345_6789)) * u128::from(!u64::from(a)))
                >> 64) as u32
        }),
        ("pair(a).x ^ pair(a >> 1).y", |a| {
            a.wrapping_add(1) ^ (a >> 1).wrapping_mul(3)
        }),
        ("__float2uint_rz(__uint2float_rd(a))", |a| {
            a & !((1 << 8u32.saturating_sub(a.leading_zeros())) - 1)
        }),
        ("__float2int_rn(__int2float_rn(a) * 3)", |a| {
            (a as i32 as f32 * 3.0) as i32 as u32
        }),
    ];
    for (expression, model) in cases {
        let found = results(
            &format!("unsigned a = x[i]; x[i] = {expression};"),
            &words(),
        );
        assert_eq!(
            found,
            Vec::from_iter(words().into_iter().map(model)),
            "{expression}"
        );
    }
}

#[test]
fn math_functions() {
    type Model = fn(f64) -> f64;
    let cases: [(&str, Model); 9] = [
        ("expf(a / 16)", |a| (a / 16.0).exp()),
        ("logf(a)", f64::ln),
        ("sinf(a * 0x1p40f)", |a| (a * 2f64.powi(40)).sin()),
        ("powf(a, 2.5f)", |a| a.powf(2.5)),
        ("atanf(a) * sqrtf(a)", |a| a.atan() * a.sqrt()),
        ("fmodf(a, 0.375f)", |a| a % 0.375),
        ("exp(a / 16.0)", |a| (a / 16.0).exp()),
        ("log((double)a)", f64::ln),
        ("cos(a * 0x1p80)", |a| (a * 2f64.powi(80)).cos()),
    ];
    let inputs: Vec<f32> = (1..=256).map(|n| n as f32 * 1.37).collect();
    let words: Vec<u32> = inputs.iter().map(|number| number.to_bits()).collect();
    for (expression, model) in cases {
        let body =
            format!("float a = __uint_as_float(x[i]); x[i] = __float_as_uint({expression});");
        for (found, &input) in results(&body, &words).into_iter().zip(&inputs) {
            let wanted = model(input.into()) as f32;
            assert!(
                found.abs_diff(wanted.to_bits()) <= 4,
                "{expression} of {input}"
            );
        }
    }
}

#[test]
fn barriers_warps_and_atomics() {
    let body = "__shared__ unsigned cells[64], top;
        unsigned t = threadIdx.x, a = x[i];
        cells[t] = a;
        if (t == 0) top = 0;
        __syncthreads();
        atomicMax(&top, a);
        unsigned sum = cells[63 - t];
        for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
        __syncthreads();
        x[i] = sum + top + __ballot_sync(~0u, a & 1) + __shfl_up_sync(~0u, a, 3, 8);";
    let words = words();
    let model = |i: usize| {
        let (block, warp) = (&words[i / 64 * 64..][..64], |i: usize| {
            &words[i / 32 * 32..][..32]
        });
        let ballot = warp(i).iter().rfold(0, |high, word| high << 1 | word & 1);
        let others = [
            *block.iter().max().unwrap(),
            ballot,
            words[if i % 8 < 3 { i } else { i - 3 }],
        ];
        warp(i ^ 32)
            .iter()
            .chain(&others)
            .fold(0u32, |sum, &word| sum.wrapping_add(word))
    };
    assert_eq!(results(body, &words), Vec::from_iter((0..256).map(model)));
}
