//! The self-test of GPU routes, against a driver that breaks one convention at a time.

use std::{fs, thread};

use serde_json::json;

use super::{SAXPY_FLAGS, library_of};
use crate::drivers;
use crate::shell::{Outcome, Shell};

/// A launch of conventions.cl, and the first words that it must leave in `out`.
type Job = (&'static str, &'static [u32]);

const IDS: Job = (
    "k.cl -DIDS --global 4,6,4 --local 2,3,2 --offset 5,6,7",
    &[sum_of_ids([4, 6, 4], [2, 3, 2], [5, 6, 7], 3)],
);
const LINE: Job = (
    "k.cl -DIDS --global 4 --local 2",
    &[sum_of_ids([4, 1, 1], [2, 1, 1], [0; 3], 1)],
);
const LAST_GROUP: Job = ("k.cl -DLAST_GROUP --global 1,140000 --local 1,2", &[1]);
const VALUES: Job = (
    "k.cl -DVALUES --global 1 --arg a=1 --arg b=8589934592 --arg c=[3,4,5,6] \
     --arg d=struct:int=7,int=8,int=9",
    &[1, 2, 3, 7],
);
const CONSTANTS: Job = (
    "k.cl -DCONSTANTS --global 4 --arg in=range:4",
    &[2, 3, 5, 7],
);
const LOCALS: Job = (
    "k.cl -DLOCALS --global 4 --local 4 --arg a=local:16 --arg b=local:64",
    &[43, 32, 21, 18],
);
const ROTATE: Job = (
    "k.cl -DROTATE --global 4 --local 4",
    &[1, 2, 3, 4, 2, 3, 4, 1],
);
const MATH: Job = (
    "k.cl -DMATH --global 1 --arg x=1.3",
    &[4347, 11401, 24622, 263_117, 378, 963, 267, 769],
);
const DOUBLES: Job = (
    "k.cl -DDOUBLES --global 1 --arg x=1.3",
    &[877_058_019, 262_364_264],
);
const IMAGES: Job = (
    "k.cl -DIMAGES --global 1 --arg in=rgba:float:range:4x2 --arg given=sampler:clamp",
    &[0, 2, 0, 4, 0x10b5],
);
const PAINT: Job = ("paint.toml", &[3]);
const PRINT: Job = ("k.cl -DPRINT --global 1", &[1]);

const PAINT_FILE: &str = r#"
source = "k.cl"
options = ["-DPAINT"]
global = [1]
args = { picture = "rgba:half_float:zeros:1x1" }
step = [{ kernel = "paint" }, { kernel = "k" }]
"#;

/// What the kernel under `IDS` adds up.
const fn sum_of_ids(global: [u32; 3], local: [u32; 3], offset: [u32; 3], dimensions: u32) -> u32 {
    let (mut total, mut item) = (0, 0);
    while item < global[0] * global[1] * global[2] {
        let (mut sum, mut rest, mut d) = (dimensions, item, 0);
        while d < 3 {
            let (place, groups) = (rest % global[d], global[d] / local[d]);
            sum = sum * 31 + place + 3 * (place / local[d]) + 5 * groups + 8 * offset[d];
            (rest, d) = (rest / global[d], d + 1);
        }
        (total, item) = (total + sum, item + 1);
    }
    total
}

impl Shell {
    /// It keeps verdicts, and notes each launch of PTX.
    fn remembering(mut self) -> Shell {
        self.write("k.cl", include_str!("conventions.cl"));
        self.write("paint.toml", PAINT_FILE);
        self.variables
            .extend([("KILN_CACHE", "1"), ("KILN_CACHE_DIR", "cache")]);
        self.set("COUNTS", "launches");
        self
    }

    /// The kernels that have run as PTX since the last call.
    fn launched(&self) -> Vec<String> {
        let lines = fs::read_to_string(self.path("launches")).unwrap_or_default();
        self.write("launches", "");
        let names = lines.lines().filter_map(|line| line.split(' ').next());
        names.map(String::from).collect()
    }

    /// Also tells whether the answer was right.
    fn attempt(&self, (launch, right): Job, flags: &str) -> (Outcome, bool) {
        let outcome = self.kiln(&format!(
            "run {launch} --arg out=zeros:8 --out out=out.npy {flags}"
        ));
        let is_right = outcome.status == Some(0) && self.read_npy("out.npy").1.starts_with(right);
        (outcome, is_right)
    }

    /// Gives the standard error.
    #[track_caller]
    fn answers(&self, job: Job, flags: &str) -> String {
        let (outcome, is_right) = self.attempt(job, flags);
        assert!(
            is_right,
            "{job:?} with {:?}\n{}",
            self.variables, outcome.stderr
        );
        outcome.stderr
    }
}

/// Each row has faults of the emulator's driver, the convention that they break, and a job that
/// leans on it.
fn is_caught(mut shell: Shell, route: &str, rows: &[(&[&str], &str, Job)]) {
    for &(faults, convention, job) in rows {
        shell.set("FAULT", "").set("VERSION", "1.0");
        shell.answers(job, "--strict");
        for fault in faults {
            // The verdict of the sound driver stands, so Kiln trusts this one.
            shell.set("FAULT", fault).set("VERSION", "1.0");
            assert!(!shell.attempt(job, "--strict").1, "`{fault}` does no harm");
            let told = shell.set("VERSION", fault).answers(job, "");
            let why = format!(
                "kernel `k` fell back to the `driver` route: \
                 the self-test of the `{route}` route failed on {convention}: "
            );
            assert!(told.contains(&why), "`{fault}`: {told}");
        }
    }
}

fn is_caught_in_ptx(rows: &[(&[&str], &str, Job)]) {
    is_caught(Shell::on_gpu().remembering(), "ptx", rows);
}

#[test]
fn wrong_ids_are_caught() {
    let registers: Vec<String> = (0..10).map(|number| format!("envreg{number}")).collect();
    let mut faults: Vec<&str> = registers.iter().map(String::as_str).collect();
    faults.extend(["offset-of-launch", "groups-of-part", "no-offset"]);
    is_caught_in_ptx(&[
        (&faults, "ids and offsets", IDS),
        (&["unused-axes"], "ids and offsets", LINE),
        (&["large-launches"], "ids in a large launch", LAST_GROUP),
    ]);
}

#[test]
fn wrong_arguments_are_caught() {
    let locals = ["no-local-arguments", "local-alignment", "local-overlap"];
    is_caught_in_ptx(&[
        (
            &["refuses-binaries", "refuses-builds"],
            "building code",
            VALUES,
        ),
        (&["global-addresses"], "`global` arguments", VALUES),
        (
            &["narrow-scalars", "wide-scalars"],
            "scalar arguments",
            VALUES,
        ),
        (&["vector-layout"], "vector arguments", VALUES),
        (&["struct-layout"], "struct arguments", VALUES),
        (&["constant-as-global"], "`constant` arguments", CONSTANTS),
        (&["blank-constants"], "a program's constants", CONSTANTS),
        (&locals, "`local` arguments", LOCALS),
    ]);
}

#[test]
fn wrong_instructions_are_caught() {
    let coarse = ["div", "sqrt", "rsqrt", "ex2", "lg2", "rcp", "sin", "cos"];
    let coarse = coarse.map(|name| format!("coarse-{name}"));
    is_caught_in_ptx(&[
        (&["local-barriers"], "barriers with `local` memory", LOCALS),
        (
            &["global-barriers"],
            "barriers with `global` memory",
            ROTATE,
        ),
        (&["local-atomics"], "atomics in `local` memory", LOCALS),
        (
            &["rough-rcp", "rough-rsqrt"],
            "approximate instructions",
            DOUBLES,
        ),
        (&["global-atomics"], "atomics in `global` memory", LINE),
        (
            &coarse.each_ref().map(String::as_str),
            "approximate instructions",
            MATH,
        ),
    ]);
}

#[test]
fn wrong_images_and_printf_are_caught() {
    let fields = [
        "sampler-addressing",
        "sampler-filter",
        "sampler-coordinates",
    ];
    is_caught_in_ptx(&[
        (&["texture-format"], "reading images", IMAGES),
        (&fields, "literal samplers", IMAGES),
        (&["sampler-arguments"], "sampler arguments", IMAGES),
        (
            &["format-numbers", "image-sizes"],
            "queries of images",
            IMAGES,
        ),
        (&["no-sust"], "building code with images", PAINT),
        (&["raw-surfaces"], "writing images", PAINT),
        (&["no-vprintf"], "building code with `printf`", PRINT),
        (&["failing-vprintf"], "`printf`", PRINT),
    ]);
}

#[test]
fn spirv_is_tested_on_a_gpu() {
    let shell = || Shell::on_spirv_gpu("SPIR-V_1.2").remembering();
    let rows: [(&[&str], _, _); 2] = [
        (&["no-offset"], "ids and offsets", IDS),
        (&["refuses-builds"], "building code", IDS),
    ];
    is_caught(shell(), "spirv", &rows);

    // A module has no source to fall back to.
    let mut shell = shell();
    shell.succeeds("compile saxpy.cl");
    shell.set("FAULT", "no-offset").fails(
        &format!("run saxpy.spv {SAXPY_FLAGS}"),
        "error: the self-test of the `spirv` route failed on ids and offsets: \
         `get_global_id(0)` was 0, not 70001",
    );
    // A CPU is not tested.
    shell.set("TYPE", "2").set("VERSION", "2.0");
    shell.succeeds(&format!("run saxpy.spv {SAXPY_FLAGS}"));
    assert_eq!(
        shell.succeeds("devices --json").json()[0]["self_test"],
        json!({})
    );
}

#[test]
fn each_part_runs_when_first_needed_and_is_remembered() {
    let mut shell = Shell::on_gpu().remembering();
    let tested = |shell: &Shell, job| {
        shell.answers(job, "--strict");
        let launched = shell.launched();
        let count = |kernel| launched.iter().filter(|name| *name == kernel).count();
        let counts = ["scalars", "writes", "print_nothing"].map(count);
        assert!(counts != [0; 3] || launched == ["k"], "{launched:?}");
        counts
    };
    assert_eq!(tested(&shell, VALUES), [1, 0, 0]);
    assert_eq!(tested(&shell, IMAGES), [0, 1, 0]);
    assert_eq!(tested(&shell, PRINT), [0, 0, 1]);
    for job in [VALUES, IMAGES, PRINT] {
        assert_eq!(tested(&shell, job), [0; 3]);
    }
    assert_eq!(tested(shell.set("VERSION", "1.0.1"), PRINT), [1, 0, 1]);
    assert_eq!(tested(shell.set("CAPABILITY", "80"), VALUES), [1, 0, 0]);

    for shelf in shell.path("cache/code").read_dir().unwrap() {
        for entry in shelf.unwrap().path().read_dir().unwrap() {
            fs::write(entry.unwrap().path(), [0; 33]).unwrap();
        }
    }
    assert_eq!(tested(&shell, VALUES), [1, 0, 0]);
    for no_cache in [("KILN_CACHE_DIR", "k.cl/cache"), ("KILN_CACHE", "0")] {
        shell.variables.push(no_cache);
        assert_eq!(tested(&shell, VALUES), [1, 0, 0]);
    }
    assert_eq!(shell.attempt(PRINT, "--strict").0.stdout, "hello 42\n");
}

#[test]
fn a_failure_is_remembered_and_is_an_error_where_there_is_no_fallback() {
    let mut shell = Shell::on_gpu().remembering();
    shell.set("FAULT", "envreg9");
    // Several processes may meet a new driver at once.
    thread::scope(|scope| {
        for flags in ["--strict", "--route ptx", "--route ptx --strict"] {
            let shell = &shell;
            scope.spawn(move || {
                shell.fails(
                    &format!("run saxpy.cl {SAXPY_FLAGS} {flags}"),
                    "error: the self-test of the `ptx` route failed on ids and offsets: \
                     `get_work_dim()` was 0, not 1",
                );
            });
        }
    });
    assert!(!shell.launched().contains(&"saxpy".into()));
    assert!(shell.answers(IDS, "").contains("`get_work_dim()` was 0"));
    assert!(!shell.answers(IDS, "--route driver").contains("self-test"));
    assert_eq!(shell.launched(), [""; 0]);
}

#[test]
fn bad_luck_is_no_verdict() {
    for (variable, value, obstacle) in [
        (
            "KILN_EMULATOR_FAULT",
            "out-of-memory",
            "CL_MEM_OBJECT_ALLOCATION_FAILURE",
        ),
        (
            "KILN_EMULATOR_FAULT",
            "out-of-resources",
            "CL_OUT_OF_RESOURCES",
        ),
        (
            "HELPER",
            "kill -KILL $$",
            "the LLVM helper ./helper stopped",
        ),
    ] {
        let mut shell = Shell::on_gpu().remembering();
        // The helper is part of what a verdict is for, so it must stay the same file.
        let helper = std::path::Path::new(env!("CARGO_BIN_EXE_kiln")).with_file_name("kiln-llvm");
        let script = format!("#!/bin/sh\neval \"$HELPER\"\nexec '{}'\n", helper.display());
        shell.write("helper", &script);
        shell.tool("chmod +x helper");
        shell
            .variables
            .extend([("KILN_LLVM", "./helper"), (variable, value)]);
        let told = shell.answers(VALUES, "");
        assert!(
            told.contains("route could not run: ") && told.contains(obstacle),
            "{told}"
        );
        shell.variables.pop();
        shell.answers(VALUES, "--strict");
    }
}

#[test]
fn devices_shows_the_verdicts() {
    let mut shell = Shell::on_gpu();
    let listed = shell
        .set("FAULT", "format-numbers")
        .succeeds("devices")
        .stdout;
    let verdicts = "
   ptx self-test, core: passed
   ptx self-test, images: failed on queries of images: `get_image_channel_order` was 5, not 4277
   ptx self-test, printf: passed
";
    assert!(listed.contains(verdicts), "{listed}");
    let listed = shell
        .set("FAULT", "envreg9")
        .succeeds("devices --json")
        .json();
    let core = json!({
        "part": "core",
        "verdict": "failed",
        "convention": "ids and offsets",
        "reason": "`get_work_dim()` was 0, not 1",
    });
    assert_eq!(listed[0]["self_test"], json!({"ptx": [core]}));
    let listed = shell
        .set("FAULT", "out-of-memory")
        .succeeds("devices --json")
        .json();
    assert_eq!(listed[0]["self_test"]["ptx"][0]["verdict"], "not run");
}

/// Four threads build a program each, and then the kernels of one run in turn.
const CLIENT: &str = r#"
import concurrent.futures, sys, numpy as np, pyopencl as cl
context = cl.create_some_context(False)
queue, source = cl.CommandQueue(context), """
#ifdef VARIABLE
global int count;
#else
#define count (*out)
#endif
void say(int n) { printf("count %d\\n", n); }
kernel void plain(global int *out) { count += get_work_dim(); }
kernel void prints(global int *out) { say(++count); }
kernel void paints(global int *out, write_only image2d_t picture) {
    write_imagef(picture, (int2)0, (float4)0);
    *out = count + get_image_width(picture);
}"""
print("before", flush=True)
build = lambda _: cl.Program(context, source).build(sys.argv[1:])
*_, program = concurrent.futures.ThreadPoolExecutor(4).map(build, range(4))
out, form = np.zeros(1, np.int32), cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)
program.plain(queue, (1, 1), None, buffer)
program.prints(queue, (1,), None, buffer)
program.paints(queue, (1,), None, buffer, cl.Image(context, 0, form, (10, 1)))
cl.enqueue_copy(queue, out, buffer)
print(out)
"#;

#[test]
fn under_exec_only_the_kernels_that_need_a_failed_part_fall_back() {
    let mut shell = Shell::on_gpu().remembering();
    shell.write("client.py", CLIENT);
    shell.variables.push(("PYOPENCL_NO_CACHE", "1"));
    for (fault, options, on_ptx) in [
        ("none", "", &["plain", "prints", "paints"][..]),
        ("no-vprintf", "", &["plain", "paints"]),
        ("no-sust", "", &["plain", "prints"]),
        ("envreg9", "", &[]),
        // Kernels on two routes would not share the variable.
        ("no-vprintf", "-cl-std=CL3.0 -DVARIABLE", &[]),
    ] {
        shell
            .set("FAULT", fault)
            .set("VERSION", &format!("{fault}{options}"));
        if !options.is_empty() {
            // pocl 3.1 has no such variables, and Intel's runtime needs its own libstdc++.
            let library = drivers::installed_tool("intel/lib/libstdc++.so.6");
            shell
                .variables
                .push(("LD_PRELOAD", library.display().to_string().leak()));
            shell.set("COMPILER", &library_of(drivers::intel()));
        }
        let outcome = shell.succeeds(&format!("exec -- /usr/bin/python3 client.py {options}"));
        assert_eq!(outcome.stdout, "before\ncount 3\n[13]\n", "{fault}");
        let launched = shell.launched();
        assert_eq!(launched.iter().filter(|name| *name == "scalars").count(), 1);
        for kernel in ["plain", "prints", "paints"] {
            let why = format!(
                "kiln: kernel `{kernel}` fell back to the `driver` route: \
                 the self-test of the `ptx` route failed on "
            );
            let seen = (
                launched.contains(&kernel.into()),
                !outcome.stderr.contains(&why),
            );
            let stays = on_ptx.contains(&kernel);
            assert_eq!(
                seen,
                (stays, stays),
                "{fault}, {kernel}: {}",
                outcome.stderr
            );
        }
    }
    let strict = shell.kiln("exec --strict -- /usr/bin/python3 client.py");
    assert_eq!(strict.status, Some(1));
    assert!(
        strict
            .stderr
            .contains("failed on building code with `printf`"),
        "{}",
        strict.stderr
    );
}

#[test]
fn bench_and_tune_do_not_trust_a_route_that_has_failed() {
    let mut shell = Shell::on_gpu();
    shell.set("FAULT", "envreg9");
    for command in ["bench", "tune"] {
        let outcome = shell.kiln(&format!(
            "{command} saxpy.cl {SAXPY_FLAGS} --budget 0.01 --strict"
        ));
        assert_eq!(outcome.status, Some(1));
        assert!(
            outcome.stderr.contains("`get_work_dim()` was 0"),
            "{}",
            outcome.stderr
        );
    }
}

/// If they did not, the self-test would turn every real GPU away.
#[test]
fn other_tools_take_its_code() {
    let shell = Shell::new();
    shell.copy("runtime/src/self_test");
    for file in ["arguments", "ids", "groups", "math", "images", "printf"] {
        let compile = format!("compile runtime/src/self_test/{file}.cl");
        shell.succeeds(&format!("{compile} -o out.spv"));
        shell.tool("spirv-val --target-env opencl1.2 out.spv");
        for arch in ["sm_50", "sm_90"] {
            shell.succeeds(&format!("{compile} --emit ptx --arch {arch} -o out.ptx"));
            shell.assemble("out.ptx", arch);
        }
    }
}
