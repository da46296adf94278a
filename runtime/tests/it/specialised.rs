//! Code that the `spirv` route builds for a kernel's usual launch must never get another.

use kiln_runtime::{Arg, Buffer, NdRange, Route};

use crate::harness::on_each_driver;

/// With `sum` and `step` in one buffer, it doubles where it would add.
const SOURCE: &str = "
kernel void k(global uint *sum, global uint *step, int rounds, uint start, float unused) {
    size_t i = get_global_id(0);
    sum[i] = start + get_local_size(0);
    for (int round = 0; round < rounds; round++)
        sum[i] = (sum[i] + step[i]) ^ sum[i] >> 7;
}";

const ITEMS: usize = 64;
const ROUNDS: i32 = 100_000;

#[test]
fn a_busy_kernel_is_built_again_and_other_launches_stay_right() {
    on_each_driver(|rig| {
        if !rig.routes().contains(&Route::Spirv) {
            return;
        }
        let kernel = rig.kernel(SOURCE, Route::Spirv);
        let (sum, step) = (rig.buffer(&[0u32; ITEMS]), rig.buffer(&[3u32; ITEMS]));
        let part_of_sum = sum.sub_buffer(0..4 * ITEMS).unwrap();
        let check = |other: &Buffer, rounds: i32, start: u32, local: usize| {
            let buffers = [&sum, other].map(Arg::Buffer);
            let values = [Arg::value(&rounds), Arg::value(&start), Arg::value(&1f32)];
            let range = NdRange::new(&[ITEMS]).with_local(&[local]);
            rig.queue
                .launch(&kernel, &[&buffers[..], &values].concat(), &range)
                .unwrap();
            let is_step = std::ptr::eq(other, &step);
            let round = |sum: u32, _| sum.wrapping_add(if is_step { 3 } else { sum }) ^ sum >> 7;
            let expected = (0..rounds).fold(start + local as u32, round);
            assert_eq!(rig.read::<u32>(&sum), [expected; ITEMS]);
        };
        // `start` changes, and so must stay an argument.
        for start in (0..).take_while(|_| kernel.trials() == 0) {
            assert!(start < 20_000, "there was no trial");
            check(&step, ROUNDS, start, 16);
        }
        check(&step, ROUNDS, 77_777, 16);
        check(&step, ROUNDS, 1, 32);
        check(&step, 5, 1, 16);
        check(&sum, ROUNDS, 1, 16);
        check(&part_of_sum, ROUNDS, 1, 16);
    });
}
