//! Which device and route a launch gets, and what the user is told of the others.

use serde_json::{Value, json};

use super::{NVIDIA, SAXPY_FLAGS};
use crate::shell::{SAXPY, Shell};

const SPIRV_GPU: &str = "-DIL=\"SPIR-V_1.0 SPIR-V_1.2\"";

fn beside_pocl(macros: &[&str]) -> Shell {
    Shell::without_drivers()
        .with_pocl()
        .with_mock("mock", macros)
}

/// The summary of a launch, and what went to standard error.
#[track_caller]
fn run(shell: &Shell, flags: &str) -> (Value, String) {
    let outcome = shell.succeeds(&format!("run saxpy.cl {SAXPY_FLAGS} --json {flags}"));
    (outcome.json(), outcome.stderr)
}

#[track_caller]
fn refusal(shell: &Shell, flags: &str) -> String {
    let outcome = shell.kiln(&format!("run saxpy.cl {SAXPY_FLAGS} {flags}"));
    assert_eq!(outcome.status, Some(1), "{}", outcome.stderr);
    outcome.stderr
}

fn listed_mock(shell: &Shell) -> Value {
    let devices = shell.succeeds("devices --json").json();
    let mut devices = devices.as_array().unwrap().iter();
    devices
        .find(|device| device["device"] == "mock device")
        .unwrap()
        .clone()
}

#[test]
fn an_nvidia_gpu_gets_ptx_for_its_generation() {
    for (capability, header, arch) in [
        (70, ".version 6.0\n.target sm_70,", "sm_70"),
        (90, ".version 7.8\n.target sm_90,", "sm_90"),
        (135, ".version 8.7\n.target sm_120,", "sm_120"),
    ] {
        let shell = beside_pocl(&[NVIDIA, &format!("-DCAPABILITY={capability}")]);
        let told = shell
            .succeeds(&format!("run saxpy.cl {SAXPY_FLAGS} --strict"))
            .stderr;
        assert!(
            told.ends_with(" on mock device (NVIDIA 1.0), by the ptx route\n"),
            "{told}"
        );
        assert!(shell.read("given.ptx").contains(header));
        assert!(
            shell
                .read("launches")
                .starts_with("binary with 3 arguments")
        );
        shell.assemble("given.ptx", arch);
        assert_eq!(listed_mock(&shell)["arch"], arch);
    }
}

#[test]
fn ptx_takes_no_id_beyond_32_bits() {
    let told = refusal(&beside_pocl(&[NVIDIA]), "--offset 4294967296");
    assert!(
        told.contains("every global id must fit in 32 bits"),
        "{told}"
    );
}

#[test]
fn a_gpu_that_takes_spirv_gets_it() {
    let shell = beside_pocl(&[SPIRV_GPU]);
    let (summary, told) = run(&shell, "--strict");
    assert_eq!(
        [&summary["device"], &summary["route"]],
        ["mock device", "spirv"]
    );
    assert_eq!(told, "");
    shell.tool("spirv-val --target-env spv1.2 given.spv");
}

#[test]
fn a_gpu_with_only_a_compiler_is_a_reported_fallback() {
    // pocl's CUDA devices give a compute capability too, as this mock does.
    for macros in [&[][..], &[NVIDIA, "-DCAPABILITY=35"]] {
        let shell = beside_pocl(macros);
        let (summary, told) = run(&shell, "");
        assert_eq!(
            [&summary["device"], &summary["route"]],
            ["mock device", "driver"]
        );
        assert!(told.starts_with("warning: kernel `saxpy` fell back to the `driver` route"));
        assert!(refusal(&shell, "--strict").contains("takes no native kernels, SPIR-V or PTX"));
        assert!(refusal(&shell, "--route ptx").contains("has no `ptx` route: "));
    }
}

#[test]
fn a_refused_binary_is_a_reported_fallback() {
    for (device, what) in [(NVIDIA, "PTX"), (SPIRV_GPU, "SPIR-V")] {
        for (refusal_at, reason) in [
            (
                "-DON_CREATE=CL_INVALID_BINARY",
                "(CL_INVALID_BINARY):\nit did not accept",
            ),
            (
                "-DON_BUILD=CL_BUILD_PROGRAM_FAILURE",
                "FAILURE):\nthe mock does not like it",
            ),
        ] {
            let shell = beside_pocl(&[device, refusal_at]);
            let strict = refusal(&shell, "--strict");
            assert!(!shell.path("launches").exists() && !shell.path("given.cl").exists());
            let (summary, warning) = run(&shell, "");
            assert_eq!(summary["route"], "driver");
            assert_eq!(shell.read("given.cl"), SAXPY);
            assert!(
                shell
                    .read("launches")
                    .starts_with("source with 3 arguments")
            );
            assert!(
                warning.contains("fell back to the `driver` route"),
                "{warning}"
            );
            for told in [strict, warning] {
                assert!(
                    told.contains(&format!("could not build Kiln's {what}")),
                    "{told}"
                );
                assert!(told.contains(reason), "{told}");
            }
        }
    }
}

#[test]
fn without_a_gpu_pocl_is_taken() {
    for other in [
        &[SPIRV_GPU, "-DTYPE=CL_DEVICE_TYPE_CPU"],
        &[SPIRV_GPU, "-DTYPE=CL_DEVICE_TYPE_ACCELERATOR"],
        &[NVIDIA, "-DDEVICES=0"],
        &[NVIDIA, "-DPLATFORMS=0"],
    ] {
        let (summary, _) = run(&beside_pocl(other), "--strict");
        assert!(summary["driver"].as_str().unwrap().starts_with("pocl "));
        assert_eq!(summary["route"], "native");
    }
}

#[test]
fn a_named_device_wins_over_a_gpu() {
    let (summary, _) = run(&beside_pocl(&[NVIDIA]), "--strict --device pocl");
    assert_eq!(summary["route"], "native");
}

#[test]
fn each_missing_route_has_a_reason() {
    let mut shell = Shell::without_drivers().with_mock("mock", &[NVIDIA]);
    assert_eq!(
        shell.succeeds("devices").stdout,
        "0: mock device (default)
   driver: NVIDIA 1.0 (NVIDIA CUDA)
   kind:   gpu, 8 compute units, sm_90
   routes: ptx, driver
   no native: the device is not a CPU
   no spirv: NVIDIA's driver takes no SPIR-V
"
    );
    shell.variables.push(("KILN_LLVM", "nowhere"));
    let mock = listed_mock(&shell);
    assert_eq!(mock["routes"], json!(["driver"]));
    let advice = mock["missing_routes"]["ptx"].as_str().unwrap();
    assert!(advice.contains("`llvm` feature"));
    assert_eq!(run(&shell, "").0["route"], "driver");
}

#[test]
fn each_broken_driver_has_a_reason() {
    let shell = Shell::without_drivers()
        .with_mock("no-platform", &["-DPLATFORMS=0"])
        .with_mock("no-device", &[NVIDIA, "-DDEVICES=0"]);
    shell.write("vendors/absent.icd", "libkiln-absent.so.1\n");
    shell.write("vendors/empty.icd", "");
    shell.write("vendors/other.icd", "libm.so.6\n");
    let alone = shell.kiln("devices");
    assert_eq!(alone.status, Some(1));
    let beside_pocl = shell.with_pocl().succeeds("devices");
    assert!(
        beside_pocl
            .stdout
            .contains("no ptx: only NVIDIA's driver takes PTX")
    );
    for told in [alone.stderr, beside_pocl.stderr] {
        assert_eq!(told.matches("warning: ").count(), 5, "{told}");
        for part in [
            "absent.icd names `libkiln-absent.so.1`, which does not load (libkiln-absent.so.1: cannot open",
            "empty.icd names no library",
            "no-platform.so`, which offers no platform; check that its hardware is present",
            "other.icd names `libm.so.6`, which is not an OpenCL driver",
            "the driver `NVIDIA CUDA` finds no device",
        ] {
            assert!(told.contains(part), "{part}\n{told}");
        }
    }
}
