//! What the compiler knows of a launch changes no result, and is used only where it holds.

use std::sync::atomic::{AtomicI32, Ordering};
use std::time::{Duration, Instant};

use kiln_executor::SvmPointer;
use kiln_runtime::{Arg, Error, Kernel, NdRange, Route, Routing};

use crate::harness::{Rig, on_each_driver, on_each_driver_with};

/// Each launch then fails unless all its variants agree.
fn under_every_variant(test: impl FnOnce(&Rig)) {
    on_each_driver_with(&[("KILN_COMPARE_VARIANTS", "1")], test);
}

fn kernel_with(rig: &Rig, source: &str, option: &str) -> Kernel {
    let program = rig.build(source, &[option], Routing::only(Route::Native));
    program.unwrap().kernel("k").unwrap()
}

/// Native code finds the host's memory where it is.
fn shared<T>(memory: &[T]) -> Arg<'_> {
    let address = memory.as_ptr().expose_provenance();
    let allocation = Some([address, address + size_of_val(memory)]);
    Arg::Svm(SvmPointer {
        address,
        allocation,
    })
}

#[test]
fn variants_that_differ_are_reported() {
    let racy = "kernel void k(global int *p) { int i = get_global_id(0); p[i + 1] = p[i] + 1; }";
    under_every_variant(|rig| {
        let (kernel, p) = (rig.kernel(racy, Route::Native), rig.buffer(&[0; 65]));
        let launch = (rig.queue).launch(&kernel, &[Arg::Buffer(&p)], &NdRange::new(&[64]));
        assert!(matches!(launch, Err(Error::VariantsDiffer(place)) if place.contains("of `p`")));
        assert_eq!(rig.read::<i32>(&p), [0; 65]);
    });
}

#[test]
fn a_grid_stride_loop_on_a_wavefronts_lane_keeps_its_bound() {
    let source = "
        kernel void k(global int *out, int n) {
            int lane = get_local_id(0) % 64, step = 2 * get_global_size(0);
            for (int i = 2 * get_global_id(0) - lane; i < n; i += step) {
                out[i] += 1;
                out[i + 64] += 1;
            }
        }";
    on_each_driver(|rig| {
        let n = 16384 + 384;
        let (kernel, out) = (rig.kernel(source, Route::Native), rig.buffer(&[0; 18000]));
        let range = NdRange::new(&[1024]).with_local(&[256]);
        let args = [Arg::Buffer(&out), Arg::value(&n)];
        rig.queue.launch(&kernel, &args, &range).unwrap();
        let expected: Vec<i32> = (0..18000).map(|i| (i < n).into()).collect();
        assert_eq!(rig.read::<i32>(&out), expected);
    });
}

#[test]
fn a_loop_under_a_lock_does_not_run_in_lockstep() {
    let source = "
        kernel void k(volatile global int *lock, global int *out, int n) {
            while (atomic_cmpxchg(lock, 0, 1)) {}
            for (int i = get_global_id(0); i < n; i += get_global_size(0)) out[i] = 1;
            atomic_xchg(lock, 0);
        }";
    on_each_driver(|rig| {
        let kernel = rig.kernel(source, Route::Native);
        let (lock, out) = (rig.buffer(&[0]), rig.buffer(&[0; 4096]));
        let args = [Arg::Buffer(&lock), Arg::Buffer(&out), Arg::value(&4096)];
        let range = NdRange::new(&[128]).with_local(&[128]);
        let kernel_sees_groups = source.replace("= 1;", "= get_num_groups(0);");
        for kernel in [kernel, rig.kernel(&kernel_sees_groups, Route::Native)] {
            rig.queue.launch(&kernel, &args, &range).unwrap();
            assert_eq!(rig.read::<i32>(&out), [1; 4096]);
        }
    });
}

#[test]
fn a_pointer_in_memory_may_lead_to_an_object_of_any_size() {
    let source = "
        typedef struct { global uint *data; } Blob;
        kernel void k(global const Blob *stored, Blob passed, ulong number, uint start, global uint *out) {
            uint i = get_global_id(0);
            global uint *table[2] = { out, POINTER };
            out[i] = POINTER[start + i] + POINTER[start + i * i % 64] + table[start >> 31][start + i];
        }";
    on_each_driver(|rig| {
        let (data, start): (Vec<u32>, u32) = ((0..64).collect(), 1 << 31);
        let base = (data.as_ptr().expose_provenance()).wrapping_sub(4 * start as usize);
        let (stored, out) = (rig.buffer(&[base]), rig.buffer(&[0u32; 64]));
        let (far, start) = (Arg::value(&base), Arg::value(&start));
        let args = [Arg::Buffer(&stored), far, far, start, Arg::Buffer(&out)];
        for pointer in ["stored->data", "passed.data", "((global uint *)number)"] {
            let kernel = kernel_with(rig, &source.replace("POINTER", pointer), "-cl-std=CL2.0");
            (rig.queue.launch(&kernel, &args, &NdRange::new(&[64]))).unwrap();
            let expected: Vec<u32> = (0..64).map(|i| 2 * i + i * i % 64).collect();
            assert_eq!(rig.read::<u32>(&out), expected, "{pointer}");
        }
    });
}

#[test]
fn a_fixed_argument_changes_no_bit() {
    let source = "
        kernel void k(global float *y, global uint *w, global const float *x, int taps) {
            int i = get_global_id(0), count = get_global_size(0);
            float sum = 0, zero = taps - 7;
            for (int t = 0; t < taps; t++) sum += x[i + t];
            y[i] = taps * 0.1f + sum;
            y[i + count] = x[i] / (taps + 4);
            y[i + 2 * count] = fmax(zero, -0.0f * x[i]) + fmin(-zero, 0.0f * x[i]) * -1;
            y[i + 3 * count] = x[i] * zero;
            w[i] = (int)(taps * 1e10f) + (uint)(taps * -1.5f) + (uchar)(taps * 100.0f);
            w[i + count] = (uchar)(x[i] * 1000) + (short)(x[i] * 1e6f) + (uint)(x[i] * 1e10f)
                + (ulong)(x[i] * 1e20f);
        }";
    under_every_variant(|rig| {
        let x: Vec<f32> = (0..140).map(|i| (i as f32 * 0.37).sin()).collect();
        for option in ["-w", "-cl-fast-relaxed-math"] {
            let (y, w) = (rig.buffer(&[0f32; 512]), rig.buffer(&[0u32; 256]));
            let (kernel, input) = (kernel_with(rig, source, option), rig.buffer(&x));
            let buffers = [&y, &w, &input].map(Arg::Buffer);
            let args = [&buffers[..], &[Arg::value(&7)]].concat();
            (rig.queue.launch(&kernel, &args, &NdRange::new(&[128]))).unwrap();
            let near = |(found, taps): (&f32, &[f32])| {
                (found - 0.7 - taps.iter().sum::<f32>()).abs() < 1e-5
            };
            assert!(rig.read(&y)[..128].iter().zip(x.windows(7)).all(near));
        }
    });
}

#[test]
fn the_host_sees_a_sum_while_the_kernel_runs() {
    let source = "
        kernel void k(global atomic_int *asked, volatile global int *answer) {
            ASK;
            while (!*answer) {}
        }";
    let ways = [
        "atomic_inc((global int *)asked)",
        "atomic_fetch_add(asked, 1)",
        "atomic_fetch_add_explicit(asked, 1, memory_order_relaxed, memory_scope_all_svm_devices)",
    ];
    on_each_driver(|rig| {
        for ask in ways {
            let kernel = kernel_with(rig, &source.replace("ASK", ask), "-cl-std=CL2.0");
            let (asked, answer) = ([AtomicI32::new(0)], [AtomicI32::new(0)]);
            let args = [shared(&asked), shared(&answer)];
            let seen = std::thread::scope(|scope| {
                let host = scope.spawn(|| {
                    // The limit only turns a hang into a failure.
                    let start = Instant::now();
                    let is_late = || start.elapsed() > Duration::from_secs(60);
                    while asked[0].load(Ordering::SeqCst) == 0 && !is_late() {
                        std::thread::sleep(Duration::from_millis(1));
                    }
                    let seen = asked[0].load(Ordering::SeqCst);
                    answer[0].store(1, Ordering::SeqCst);
                    seen
                });
                (rig.queue.launch(&kernel, &args, &NdRange::new(&[1]))).unwrap();
                rig.queue.finish().unwrap();
                host.join().unwrap()
            });
            assert_eq!(seen, 1, "{ask}");
        }
    });
}

#[test]
fn vectors_and_structs_in_the_hosts_memory_need_not_be_aligned() {
    let source = "
        typedef struct { int8 a, b; } Pair;
        kernel void k(global int4 *p) {
            p[0] += 1;
            ((global Pair *)p)[1] = ((global Pair *)p)[0];
            ((global Pair *)p)[2] = (Pair){0};
        }";
    on_each_driver(|rig| {
        let kernel = rig.kernel(source, Route::Native);
        for first in 0..2 {
            let memory: Vec<_> = (0..49).map(|_| AtomicI32::new(5)).collect();
            let memory = &memory[first..][..48];
            (rig.queue
                .launch(&kernel, &[shared(memory)], &NdRange::new(&[1])))
            .unwrap();
            rig.queue.finish().unwrap();
            let found = memory.iter().map(|word| word.load(Ordering::SeqCst));
            let expected = (0..48).map(|i| if i < 32 { 5 + i32::from(i % 16 < 4) } else { 0 });
            assert!(found.eq(expected));
        }
    });
}
