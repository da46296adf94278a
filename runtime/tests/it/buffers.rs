//! Buffers reach native kernels in the cases in which pocl's own translation goes wrong.
#![allow(unsafe_code)]

use std::ptr;

use kiln_runtime::cl::ClMemory;
use kiln_runtime::{Arg, Buffer, Kernel, NdRange, Route};
use opencl3::memory::{CL_MEM_HOST_NO_ACCESS, CL_MEM_USE_HOST_PTR, create_buffer};

use crate::harness::{Rig, on_each_driver};

const COMBINE: &str = "
    kernel void k(global int *out, global const int *a, global const int *b) {
        int i = get_global_id(0);
        out[i] = 10 * a[i] + (b ? b[i] : 7);
    }";

fn combine(rig: &Rig, kernel: &Kernel, buffers: [&Buffer; 3]) {
    let range = NdRange::new(&[buffers[0].size() / 4]);
    let args = buffers.map(Arg::Buffer);
    rig.queue.launch(kernel, &args, &range).unwrap();
}

#[test]
fn in_any_order_twice_or_null() {
    on_each_driver(|rig| {
        for route in rig.routes() {
            let kernel = rig.kernel(COMBINE, route);
            for order in [
                [0, 1, 2],
                [2, 1, 0],
                [1, 2, 0],
                [2, 0, 0],
                [1, 1, 0],
                [1, 1, 1],
            ] {
                let buffers = [0, 1, 2].map(|number| rig.buffer(&[number + 1; 37]));
                combine(rig, &kernel, order.map(|number| &buffers[number]));
                let expected = 10 * (order[1] as i32 + 1) + order[2] as i32 + 1;
                assert_eq!(
                    rig.read::<i32>(&buffers[order[0]]),
                    [expected; 37],
                    "{route}"
                );
            }
            let buffer = rig.buffer(&[3; 5]);
            let args = [Arg::Buffer(&buffer), Arg::Buffer(&buffer), Arg::Null];
            rig.queue
                .launch(&kernel, &args, &NdRange::new(&[5]))
                .unwrap();
            assert_eq!(rig.read::<i32>(&buffer), [37; 5], "{route}");
        }
    });
}

#[test]
fn as_sub_buffers_and_as_their_parent() {
    on_each_driver(|rig| {
        let kernel = rig.kernel(COMBINE, Route::Native);
        let part = rig.context.device().limits().sub_buffer_align;
        let quarters = |values: [i32; 4]| values.map(|value| vec![value; part / 4]).concat();
        let whole = rig.buffer(&quarters([1, 2, 3, 4]));
        let back = whole.sub_buffer(2 * part..4 * part).unwrap();
        let second = whole.sub_buffer(part..2 * part).unwrap();
        let fourth = back.sub_buffer(part..2 * part).unwrap();

        combine(rig, &kernel, [&second, &fourth, &back]);
        assert_eq!(rig.read::<i32>(&whole), quarters([1, 43, 3, 4]));
        combine(rig, &kernel, [&fourth, &whole, &second]);
        assert_eq!(rig.read::<i32>(&fourth), vec![53; part / 4]);
        combine(rig, &kernel, [&whole, &whole, &whole]);
        assert_eq!(rig.read::<i32>(&whole), quarters([11, 473, 33, 583]));

        for bad in [0..0, 4..8, 0..4 * part + 1] {
            let refusal = whole.sub_buffer(bad).unwrap_err().to_string();
            assert!(refusal.starts_with("a sub-buffer must lie in its buffer"));
        }
    });
}

#[test]
fn in_barely_aligned_host_memory_or_hidden_from_the_host() {
    on_each_driver(|rig| {
        let kernel = rig.kernel(COMBINE, Route::Native);
        let mut host: Vec<i32> = (0..101).collect();
        let wrap = |flags, memory: *mut i32| {
            // SAFETY: `memory` is null, or 100 `int`s that outlive the buffer.
            let raw = unsafe {
                ClMemory::new(
                    create_buffer(rig.context.raw().get(), flags, 400, memory.cast()).unwrap(),
                )
            };
            Buffer::wrap(&rig.context, raw).unwrap()
        };
        let shared = wrap(CL_MEM_USE_HOST_PTR, host[1..].as_mut_ptr());
        let hidden = wrap(CL_MEM_HOST_NO_ACCESS, ptr::null_mut());
        combine(rig, &kernel, [&hidden, &shared, &shared]);
        combine(rig, &kernel, [&shared, &hidden, &hidden]);
        let expected: Vec<i32> = (1..101).map(|i| 121 * i).collect();
        assert_eq!(rig.read::<i32>(&shared), expected);
    });
}

#[test]
fn overlapping_ones_get_code_that_expects_it() {
    let source = "
        kernel void k(global int *a, global int *b) {
            int i = get_global_id(0);
            a[i] = 1;
            b[i] = 2;
            a[i] += 10;
        }";
    on_each_driver(|rig| {
        let kernel = rig.kernel(source, Route::Native);
        let (a, b) = (rig.buffer(&[0; 64]), rig.buffer(&[0; 64]));
        let view = a.sub_buffer(0..a.size()).unwrap();
        for (other, expected) in [(&b, 11), (&a, 12), (&b, 11), (&view, 12)] {
            let args = [Arg::Buffer(&a), Arg::Buffer(other)];
            rig.queue
                .launch(&kernel, &args, &NdRange::new(&[64]))
                .unwrap();
            assert_eq!(rig.read::<i32>(&a), [expected; 64]);
        }
    });
}
