//! Which device and route a launch gets, and what the user is told of the others.

use serde_json::{Value, json};

use super::SAXPY_FLAGS;
use crate::shell::{SAXPY, Shell};

fn beside_pocl(settings: &[(&str, &str)]) -> Shell {
    let mut shell = Shell::on_gpu().with_pocl();
    for (setting, value) in settings {
        shell.set(setting, value);
    }
    shell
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

fn listed_gpu(shell: &Shell) -> Value {
    let devices = shell.succeeds("devices --json").json();
    let mut devices = devices.as_array().unwrap().iter();
    devices
        .find(|device| device["device"] == "PTX emulator")
        .unwrap()
        .clone()
}

#[test]
fn an_nvidia_gpu_gets_ptx_for_its_generation() {
    for (capability, header, arch) in [
        (70, ".version 6.2\n.target sm_70,", "sm_70"),
        (90, ".version 7.8\n.target sm_90,", "sm_90"),
        (135, ".version 8.7\n.target sm_120,", "sm_120"),
    ] {
        let shell = beside_pocl(&[("CAPABILITY", &capability.to_string())]);
        let told = shell
            .succeeds(&format!("run saxpy.cl {SAXPY_FLAGS} --strict"))
            .stderr;
        assert!(
            told.ends_with(" on PTX emulator (NVIDIA 1.0), by the ptx route\n"),
            "{told}"
        );
        assert!(shell.read("given.ptx").contains(header));
        shell.assemble("given.ptx", arch);
        assert_eq!(listed_gpu(&shell)["arch"], arch);
    }
}

#[test]
fn ptx_takes_no_id_beyond_32_bits() {
    let told = refusal(&beside_pocl(&[]), "--offset 4294967296");
    assert!(
        told.contains("every global id must fit in 32 bits"),
        "{told}"
    );
}

#[test]
fn a_gpu_that_takes_spirv_gets_it() {
    let shell = Shell::on_spirv_gpu("SPIR-V_1.0 SPIR-V_1.2");
    let (summary, told) = run(&shell, "--strict");
    assert_eq!(
        [&summary["device"], &summary["route"]],
        ["PTX emulator", "spirv"]
    );
    assert_eq!(told, "");
    shell.tool("spirv-val --target-env spv1.2 given.spv");
}

#[test]
fn a_gpu_with_only_a_compiler_is_a_reported_fallback() {
    // pocl's CUDA devices give a compute capability too, as the emulator does.
    for setting in [("PLATFORM", "Other"), ("CAPABILITY", "35")] {
        let shell = beside_pocl(&[setting]);
        let (summary, told) = run(&shell, "");
        assert_eq!(
            [&summary["device"], &summary["route"]],
            ["PTX emulator", "driver"]
        );
        assert!(told.starts_with("warning: kernel `saxpy` fell back to the `driver` route"));
        assert!(refusal(&shell, "--strict").contains("takes no native kernels, SPIR-V or PTX"));
        assert!(refusal(&shell, "--route ptx").contains("has no `ptx` route: "));
    }
}

#[test]
fn a_refused_binary_is_a_reported_fallback() {
    let gpus = [
        (Shell::on_gpu(), "PTX"),
        (Shell::on_spirv_gpu("SPIR-V_1.2"), "SPIR-V"),
    ];
    for (mut shell, what) in gpus {
        // With the second, it passes the self-test and then refuses the user's program.
        for (fault, reason) in [
            ("refuses-binaries", "(CL_INVALID_BINARY): it did not accept"),
            ("refuses-saxpy", "FAILURE):\nthe driver has the fault"),
        ] {
            shell.set("FAULT", fault).write("given.cl", "");
            let strict = refusal(&shell, "--strict");
            assert_eq!(shell.read("given.cl"), "");
            let (summary, warning) = run(&shell, "--out y=y.npy");
            assert_eq!(summary["route"], "driver");
            assert_eq!(shell.read("given.cl"), SAXPY);
            assert_eq!(shell.read_npy::<f32>("y.npy").1, [0.0, 2.0, 4.0, 6.0]);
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
    // A CPU, an accelerator, no device and no platform.
    for other in [
        ("TYPE", "2"),
        ("TYPE", "8"),
        ("TYPE", "0"),
        ("PLATFORMS", "0"),
    ] {
        let (summary, _) = run(&beside_pocl(&[other]), "--strict");
        assert!(summary["driver"].as_str().unwrap().starts_with("pocl "));
        assert_eq!(summary["route"], "native");
    }
}

#[test]
fn a_named_device_wins_over_a_gpu() {
    let (summary, _) = run(&beside_pocl(&[]), "--strict --device pocl");
    assert_eq!(summary["route"], "native");
}

#[test]
fn each_missing_route_has_a_reason() {
    let mut shell = Shell::on_gpu();
    let listed = shell.succeeds("devices").stdout;
    let (gpu, own) = listed.split_once("1: Kiln CPU").unwrap();
    assert!(own.contains("no driver: Kiln's own device has no other compiler"));
    assert_eq!(
        gpu,
        "0: PTX emulator (default)
   driver: NVIDIA 1.0 (NVIDIA CUDA)
   kind:   gpu, 2 compute units, sm_90
   routes: ptx, driver
   ptx self-test, core: passed
   ptx self-test, images: passed
   ptx self-test, printf: passed
   no amdgcn: only ROCm takes AMD's code objects
   no native: the device is not a CPU
   no spirv: NVIDIA's driver takes no SPIR-V
"
    );
    shell.variables.push(("KILN_LLVM", "nowhere"));
    let gpu = listed_gpu(&shell);
    assert_eq!(gpu["routes"], json!(["driver"]));
    let advice = gpu["missing_routes"]["ptx"].as_str().unwrap();
    assert!(advice.contains("`llvm` feature"));
    assert_eq!(run(&shell, "").0["route"], "driver");
}

#[test]
fn each_broken_driver_has_a_reason() {
    is_told("TYPE", "the driver `NVIDIA CUDA` finds no device");
    is_told(
        "PLATFORMS",
        "emulator.so`, which offers no platform; check that its hardware is present",
    );
}

/// `reason` is that for the emulator's driver when `setting` is zero.
fn is_told(setting: &str, reason: &str) {
    let mut shell = Shell::on_gpu();
    shell.set(setting, "0");
    shell.write("vendors/absent.icd", "libkiln-absent.so.1\n");
    shell.write("vendors/empty.icd", "");
    shell.write("vendors/other.icd", "libm.so.6\n");
    let alone = shell.succeeds("devices");
    assert!(alone.stdout.starts_with("0: Kiln CPU"));
    let beside_pocl = shell.with_pocl().succeeds("devices");
    assert!(
        beside_pocl
            .stdout
            .contains("no ptx: only NVIDIA's driver takes PTX")
    );
    for told in [alone.stderr, beside_pocl.stderr] {
        assert_eq!(told.matches("warning: ").count(), 4, "{told}");
        for part in [
            "absent.icd names `libkiln-absent.so.1`, which does not load (libkiln-absent.so.1: cannot open",
            "empty.icd names no library",
            "other.icd names `libm.so.6`, which is not an OpenCL driver",
            reason,
        ] {
            assert!(told.contains(part), "{part}\n{told}");
        }
    }
}
