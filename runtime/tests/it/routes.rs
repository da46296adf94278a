//! Which device and route are taken, and what is said about it.

use kiln_runtime::{Arg, Checks, Device, Error, NdRange, Route, Routing};

use crate::harness::{on_each_driver, on_each_driver_with};

const STORE: &str = "kernel void k(global int *out) { *out = 7; }";

#[test]
fn a_device_is_found_by_index_or_by_name() {
    on_each_driver(|rig| {
        let device = rig.context.device();
        for wanted in [
            "0",
            &device.name().to_uppercase(),
            device.platform(),
            &device.driver(),
        ] {
            assert_eq!(
                Device::select(Some(wanted), &Checks::default())
                    .unwrap()
                    .raw(),
                device.raw()
            );
        }
        let own = Device::select(Some("kiln"), &Checks::default()).unwrap();
        for wanted in ["9", "abacus"] {
            assert_eq!(
                Device::select(Some(wanted), &Checks::default())
                    .unwrap_err()
                    .to_string(),
                format!(
                    "no device matches `{wanted}`; the devices are:\n  0: {device}\n  1: {own}"
                )
            );
        }
    });
}

#[test]
fn a_cpu_takes_the_native_route() {
    on_each_driver(|rig| {
        let program = rig.build(STORE, &[], Routing::default()).unwrap();
        let (kernel, out) = (program.kernel("k").unwrap(), rig.buffer(&[0]));
        rig.queue
            .launch(&kernel, &[Arg::Buffer(&out)], &NdRange::new(&[1]))
            .unwrap();
        assert_eq!(
            (kernel.route(), rig.read::<i32>(&out)),
            (Route::Native, vec![7])
        );
        assert!(kernel.fallback().is_none());
        assert_eq!(
            program.kernel("j").err().unwrap().to_string(),
            "`test.cl` has no kernel named `j`; it has `k`"
        );
    });
}

#[test]
fn limits_are_known_before_the_kernel_is_made_unless_a_fallback_could_change_them() {
    let source = "kernel __attribute__((reqd_work_group_size(8, 4, 1))) void k(global int *out) {
        local int tile[100];
        tile[*out] = 1;
        out[1] = tile[out[2]];
    }";
    on_each_driver(|rig| {
        let early = |routing| {
            let program = rig.build(source, &[], routing).unwrap();
            program.early_limits(program.signature("k").unwrap())
        };
        let limits = early(Routing::only(Route::Native)).unwrap().unwrap();
        assert_eq!((limits.work_group_size, limits.local_bytes), (32, 400));
        assert_eq!(early(Routing::default()).is_some(), rig.routes().len() == 1);
    });
}

#[test]
fn a_source_that_kiln_refuses_goes_to_the_driver_unless_that_is_forbidden() {
    let source = r#"kernel void k(global int *out, int x) { __asm__("nop"); *out = x; }"#;
    on_each_driver(|rig| {
        let program = rig.build(source, &[], Routing::default()).unwrap();
        let (kernel, out) = (program.kernel("k").unwrap(), rig.buffer(&[0]));
        let args = [Arg::Buffer(&out), Arg::value(&7)];
        rig.queue
            .launch(&kernel, &args, &NdRange::new(&[1]))
            .unwrap();
        assert_eq!(rig.read::<i32>(&out), [7]);
        assert_eq!(kernel.fallback().unwrap().route, Route::Driver);

        let strict = Routing {
            route: None,
            strict: true,
        };
        assert!(matches!(
            rig.build(source, &[], strict),
            Err(Error::Compile(_))
        ));
    });
}

#[test]
fn a_route_that_fails_at_launch_gives_way_to_the_next() {
    on_each_driver_with(&[("KILN_LLVM", "/bin/false")], |rig| {
        for strict in [false, true] {
            let program = rig.build(
                STORE,
                &[],
                Routing {
                    route: None,
                    strict,
                },
            );
            let (kernel, out) = (program.unwrap().kernel("k").unwrap(), rig.buffer(&[0]));
            let launch = rig
                .queue
                .launch(&kernel, &[Arg::Buffer(&out)], &NdRange::new(&[1]));
            let next = rig.routes()[1];
            if strict && next == Route::Driver {
                assert!(matches!(launch, Err(Error::Compile(_))));
            } else {
                assert_eq!(
                    (kernel.fallback().unwrap().route, rig.read(&out)),
                    (next, vec![7])
                );
            }
        }
    });
}
