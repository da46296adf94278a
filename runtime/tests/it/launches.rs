//! Arguments and sizes arrive as given, or are refused.

use kiln_runtime::{Arg, Buffer, Context, NdRange, Route};

use crate::harness::on_each_driver;

#[test]
fn every_work_item_runs_once_at_its_place() {
    let source = "
        kernel void k(global uint *out) {
            size_t place = 0;
            for (int d = 2; d >= 0; d--)
                place = place * get_global_size(d) + get_global_id(d) - get_global_offset(d);
            out[place] += get_work_dim() + 10 * get_global_offset(0) + GROUPS;
        }";
    let ids_agree = "(get_group_id(0) * get_local_size(0) + get_local_id(0) \
                     + get_global_offset(0) - get_global_id(0))";
    let ranges = [
        NdRange::new(&[1]),
        NdRange::new(&[10_007]).with_offset(&[3]),
        NdRange::new(&[30, 14]).with_local(&[6, 7]),
        NdRange::new(&[35, 3, 4]).with_offset(&[1, 2, 3]),
    ];
    on_each_driver(|rig| {
        for groups in ["0", ids_agree] {
            let kernel = rig.kernel(&source.replace("GROUPS", groups), Route::Native);
            for range in &ranges {
                let items = range.global.iter().product();
                let buffer = rig.buffer(&vec![0u32; items]);
                rig.queue
                    .launch(&kernel, &[Arg::Buffer(&buffer)], range)
                    .unwrap();
                let offset = range.offset.as_ref().map_or(0, |offset| offset[0]);
                let expected = vec![(range.global.len() + 10 * offset) as u32; items];
                assert_eq!(rig.read::<u32>(&buffer), expected, "{range:?}");
            }
        }
    });
}

#[test]
fn values_and_local_memory_arrive_on_every_route() {
    let source = "
        typedef struct { int a; short b; long c; } Mixed;
        __attribute__((reqd_work_group_size(4, 1, 1)))
        kernel void k(char tiny, global long *out, local char *odd, int4 vector,
                      local long *wide, Mixed mixed) {
            int i = get_local_id(0);
            odd[i] = tiny + i;
            wide[i] = mixed.c + get_group_id(0);
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = odd[3 - i] + wide[3 - i] + vector.w + mixed.a + mixed.b;
        }";
    on_each_driver(|rig| {
        for route in rig.routes() {
            let (kernel, out) = (rig.kernel(source, route), rig.buffer(&[0i64; 400]));
            let args = [
                Arg::value(&-3i8),
                Arg::Buffer(&out),
                Arg::Local(5),
                Arg::value(&[0, 0, 0, 1000]),
                Arg::Local(32),
                Arg::value(&[20_000, 3000, 0, 1]),
            ];
            rig.queue
                .launch(&kernel, &args, &NdRange::new(&[400]))
                .unwrap();
            let expected: Vec<i64> = (0..400)
                .map(|i| (1 << 32) + 24_000 + i / 4 - i % 4)
                .collect();
            assert_eq!(rig.read::<i64>(&out), expected, "{route}");
        }
    });
}

#[test]
fn arguments_that_do_not_fit_are_refused() {
    on_each_driver(|rig| {
        let source = "kernel void k(global int *p, local int *l, float x) {}";
        let kernel = rig.kernel(source, Route::Native);
        let refusal = |args: &[Arg]| {
            let launch = rig.queue.launch(&kernel, args, &NdRange::new(&[1]));
            launch.unwrap_err().to_string()
        };
        let elsewhere = Context::new(rig.context.device(), rig.context.checks()).unwrap();
        let foreign = Buffer::from_slice(&elsewhere, &[0]).unwrap();
        let (local, x) = (Arg::Local(4), Arg::value(&1f32));
        assert_eq!(refusal(&[x]), "kernel `k` takes 3 arguments, but got 1");
        assert_eq!(
            refusal(&[Arg::value(&0u64), local, x]),
            "argument `p` (`int*`) of kernel `k` takes a buffer, but got a value"
        );
        assert_eq!(
            refusal(&[Arg::Buffer(&foreign), local, x]),
            "argument `p` (`int*`) of kernel `k` got a buffer of another context"
        );
        assert_eq!(
            refusal(&[Arg::Null, local, Arg::value(&1f64)]),
            "argument `x` (`float`) of kernel `k` takes 4 bytes, but got 8"
        );
        assert!(refusal(&[Arg::Null, Arg::Local(usize::MAX), x]).contains("bytes of local memory"));
    });
}

#[test]
fn sizes_that_do_not_fit_are_refused() {
    on_each_driver(|rig| {
        let free = rig.kernel("kernel void k() {}", Route::Native);
        let fixed = "__attribute__((reqd_work_group_size(4, 2, 1))) kernel void k() {}";
        let fixed = rig.kernel(fixed, Route::Native);
        let new = NdRange::new;
        for (kernel, range, message) in [
            (&free, new(&[]), "the global size has 0 dimensions"),
            (&free, new(&[4, 0]), "the global size 4,0 has no work-items"),
            (
                &free,
                new(&[1 << 40, 1 << 40]),
                "too large for the device's `size_t`",
            ),
            (
                &free,
                new(&[2]).with_offset(&[usize::MAX]),
                "too large for the device's `size_t`",
            ),
            (
                &free,
                new(&[4]).with_local(&[2, 2]),
                "differ in their number of dimensions",
            ),
            (
                &free,
                new(&[4]).with_local(&[0]),
                "the local size 0 does not divide",
            ),
            (
                &free,
                new(&[512, 512]).with_local(&[512, 512]),
                "work-items in a group",
            ),
            (
                &fixed,
                new(&[8, 8]).with_local(&[8, 1]),
                "but the local size is 8,1",
            ),
            (
                &fixed,
                new(&[8]),
                "`reqd_work_group_size(4,2,1)`, but the global size is 8",
            ),
            (
                &fixed,
                new(&[6, 2]),
                "the local size 4,2 does not divide the global size 6,2",
            ),
        ] {
            let refusal = rig
                .queue
                .launch(kernel, &[], &range)
                .unwrap_err()
                .to_string();
            assert!(refusal.contains(message), "{refusal}");
        }
    });
}

#[test]
fn native_code_flushes_denormals_only_when_told() {
    on_each_driver(|rig| {
        for (option, expected) in [
            ("-cl-denorms-are-zero", 0.0),
            ("-w", f32::MIN_POSITIVE / 2.0),
        ] {
            let source = "kernel void k(global float *x) { *x *= 0.5f; }";
            let program = rig.build(
                source,
                &[option],
                kiln_runtime::Routing::only(Route::Native),
            );
            let (kernel, x) = (
                program.unwrap().kernel("k").unwrap(),
                rig.buffer(&[f32::MIN_POSITIVE]),
            );
            rig.queue
                .launch(&kernel, &[Arg::Buffer(&x)], &NdRange::new(&[1]))
                .unwrap();
            assert_eq!(rig.read::<u32>(&x), [expected.to_bits()], "{option}");
        }
    });
}
