//! `kiln exec --record`, and tuned schedules under `kiln exec`.

use std::fs;

use super::{SPIN, Tuner, has_short_rounds};
use crate::shell::Shell;

const PRELUDE: &str = "\
import numpy as np, pyopencl as cl, pyopencl.cltypes as types
context = cl.create_some_context(False)
queue = cl.CommandQueue(context)
def buffer(array, flags=0):
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR | flags, hostbuf=array)
";

const SPINNER: &str = "\
data = np.arange(65536, dtype=np.uint32)
device = buffer(data)
spin = cl.Program(context, open('spin.cl').read()).build().spin
for _ in range(2):
    spin(queue, data.shape, None, device, np.uint32(1))
cl.enqueue_copy(queue, data, device)
print((data - np.arange(65536) == 2).all())
";

const ARGUMENTS: &str = "\
#include \"pair.h\"
kernel void mix(global float3 *out, global float3 *same, global const Pair *pairs, Pair pair,
                global int *none, local float *spare, float2 v, ulong big, float a) {
    size_t i = get_global_id(0) - get_global_offset(0);
    spare[get_local_id(0)] = pairs[i].f * pair.c + SCALE * a;
    out[i].x = spare[get_local_id(0)] + v.y + (big >> 60) + (none == 0) + get_global_id(0);
    same[i].z += out[i].x;
}
";

/// The launch waits for an event that the program sets only afterwards.
const MIXER: &str = "\
pair = np.dtype([('c', 'i1'), ('f', 'f4')], align=True)
out = np.ones((8, 4), np.float32)
device, gate = buffer(out), cl.UserEvent(context)
pairs = buffer(np.array([(i, i / 3) for i in range(8)], pair), cl.mem_flags.HOST_NO_ACCESS)
mix = cl.Program(context, open('mix.cl').read()).build('-I headers -DSCALE=3').mix
mix(queue, (8,), (4,), device, device, pairs, np.array((5, 1), pair)[()], None, cl.LocalMemory(16),
    types.make_float2(1, 0.1), np.uint64(2**63 + 1), np.float32(0.3), global_offset=(4,), wait_for=[gate])
gate.set_status(cl.command_execution_status.COMPLETE)
cl.enqueue_copy(queue, out, device)
np.save('out.npy', out[:, :3])
import glob, time
while not glob.glob('launches/.*/*/launch.json'):
    time.sleep(0.01)
time.sleep(0.1)
";

/// Debian's, which has PyOpenCL.
const PYTHON: &str = "/usr/bin/python3";

#[test]
fn a_recorded_launch_is_tuned_and_the_unchanged_program_uses_the_winner() {
    let mut shell = Shell::new();
    shell.variables = vec![("KILN_CACHE", "1"), ("KILN_CACHE_DIR", "cache")];
    shell.write("spin.cl", SPIN);
    shell.write("spinner.py", &format!("{PRELUDE}{SPINNER}"));
    let exec = |flags| shell.succeeds(&format!("exec --strict {flags} -- {PYTHON} spinner.py"));
    let recorded = exec("--record launches");
    assert!(
        recorded
            .stderr
            .contains("kiln: recorded launches/spin.toml\n")
    );
    let (_, first_inputs) = shell.read_npy::<u32>("launches/spin/data.npy");
    assert!(first_inputs.into_iter().eq(0..65536));
    assert_eq!(shell.path("launches").read_dir().unwrap().count(), 2);

    let launch = shell.read("launches/spin.toml");
    shell.write(
        "launches/spin.toml",
        &(launch + "[tune]\ndefines.ROUNDS = [2]"),
    );
    let mut tuner = Tuner::start(&shell, "launches/spin.toml --strict");
    tuner.wait_until("cache/tuned", has_short_rounds);
    let findings = tuner.interrupt().json();
    assert_eq!(findings["winner"]["ROUNDS"], "2", "{findings}");
    assert_eq!(findings["interrupted"], true);

    let tuned = exec("");
    assert_eq!((&*recorded.stdout, &*tuned.stdout), ("True\n", "True\n"));
    let schedule = findings["schedules"][0].as_str().unwrap();
    let line = format!("kiln: `spin` is tuned by `{schedule}`, -DROUNDS=2\n");
    assert_eq!(tuned.stderr.matches(&line).count(), 1, "{}", tuned.stderr);
    let ran = |flags| {
        shell
            .succeeds(&format!("run launches/spin.toml --json {flags}"))
            .json()
    };
    assert_eq!(ran("")["schedule"], schedule);
    assert!(ran("--schedule default")["schedule"].is_null());

    let count = findings["trials"].as_array().unwrap().len();
    let mut tuner = Tuner::start(&shell, "launches/spin.toml --strict");
    let trials = tuner.wait_until("cache/tuned", |trials| trials.len() > count);
    assert!(
        trials[..count]
            .iter()
            .all(|old| old["settings"] != trials[count]["settings"])
    );
    assert_eq!(tuner.interrupt().json()["resumed"], count);
}

#[test]
fn every_kind_of_argument_is_recorded_and_no_file_is_replaced() {
    let shell = Shell::new();
    shell.write("mix.cl", ARGUMENTS);
    shell.write(
        "headers/pair.h",
        "typedef struct { char c; float f; } Pair;",
    );
    shell.write("mixer.py", &format!("{PRELUDE}{MIXER}"));
    shell.write("launches/mix.toml", "mine");
    shell.succeeds(&format!(
        "exec --strict --record launches -- {PYTHON} mixer.py"
    ));
    fs::remove_dir_all(shell.path("headers")).unwrap();
    shell.succeeds("run launches/mix-2.toml --strict --expect out=out.npy --tolerance 0");
    assert_eq!(fs::read(shell.path("launches/mix.toml")).unwrap(), b"mine");
}
