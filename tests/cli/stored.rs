//! Files that earlier releases wrote, or that users wrote for them: see `tests/samples`.

use crate::drivers;
use crate::shell::Shell;

const LAUNCH: &str = "--global 8 --local 4 --arg in=range:8 --arg out=zeros:2 \
    --arg settings=struct:int=1,float=2 --arg rounds=3";
/// Each group gives 2 × (1 + 3 × its weighted sum) + 8, and those sums are 20 and 60.
const RIGHT: &str = "--strict --expect out=[130,370]";

const LINKER: &str = "\
import sys, numpy as np, pyopencl as cl
context = cl.create_some_context(False)
queue = cl.CommandQueue(context)
for name in sys.argv[1:]:
    part = cl.Program(context, context.devices, [open(name, 'rb').read()])
    out, numbers = np.zeros(2, 'i4'), np.arange(8, dtype='i4')
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a) for a in (out, numbers)]
    settings = np.array((1, 2), 'i4,f4')[()]
    cl.link_program(context, [part]).sums(queue, (8,), (4,), *buffers, settings, np.int32(3))
    cl.enqueue_copy(queue, out, buffers[0])
    print(out)
";

fn with_samples() -> Shell {
    let shell = Shell::new();
    let samples = crate::shell::in_repository("tests/samples/.");
    crate::shell::output(shell.command("cp").arg("-r").arg(samples).arg("."));
    shell
}

#[test]
fn launch_files_and_their_schedules_run() {
    let shell = with_samples();
    shell.succeeds("run launch-1.toml --strict");
    assert_eq!(shell.read_npy::<i32>("out.npy").1, [130, 370]);
    shell.succeeds(&format!("run recorded-1.toml {RIGHT}"));
}

#[test]
fn a_tuned_schedule_still_finds_its_source() {
    let shell = with_samples();
    let run = format!("run sums.cl {LAUNCH} {RIGHT} --json");
    let device = shell.succeeds(&run).json()["device"].to_string();
    let schedule = shell.read("tuned-sums-1.mlir");
    shell.write("tuned/s.mlir", &schedule.replace("\"DEVICE\"", &device));
    let tuned = shell.succeeds(&format!("{run} --schedule tuned"));
    assert_eq!(tuned.json()["schedule"], "tuned/s.mlir", "{}", tuned.stderr);
}

#[test]
fn ir_text_and_spirv_run() {
    let mut shell = with_samples();
    shell.succeeds(&format!("run cir-1.mlir {LAUNCH} {RIGHT} --route native"));
    shell.drivers = drivers::intel().into();
    for file in ["cir-1.mlir", "index-1.mlir", "llvm-1.mlir", "sums-1.spv"] {
        shell.succeeds(&format!("run {file} {LAUNCH} {RIGHT} --route spirv"));
    }
}

#[test]
fn objects_and_libraries_link() {
    let shell = with_samples();
    shell.write("link.py", LINKER);
    let ran =
        shell.succeeds("exec --strict -- /usr/bin/python3 link.py object-1.bin library-1.bin");
    assert_eq!(ran.stdout, "[130 370]\n".repeat(2));
}
