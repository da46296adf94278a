//! `--check` does not say "no faults" of kernels that it has not seen.

use crate::drivers;
use crate::shell::Shell;

/// It runs a sound kernel, and then what its argument says.
const PROGRAM: &str = "\
import ctypes, os
# Intel's runtime needs its own libstdc++, so it must be loaded before PyOpenCL's.
ctypes.CDLL('libOpenCL.so.1').clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))
import pyopencl as cl
context = cl.create_some_context(False)
queue = cl.CommandQueue(context)
buffer = cl.Buffer(context, 0, 4)
def build(body='*p = 1;'):
    return cl.Program(context, 'kernel void k(global int *p) { %s }' % body).build(cache_dir=False)
def run(program, **how):
    program.k(queue, (1,), None, buffer, **how)
def attempt(make):
    try:
        run(make())
    except cl.Error:
        pass
def read(name):
    return open(name, 'rb').read()
run(build())
queue.finish()
exec(open('then.py').read())
queue.finish()
";

fn shell() -> Shell {
    let mut shell = Shell::new();
    shell.variables.push(("PYOPENCL_NO_CACHE", "1"));
    shell.write("program.py", PROGRAM);
    shell
}

#[track_caller]
fn assert_unchecked(shell: &Shell, then: &str, reason: &str) {
    shell.write("then.py", then);
    let outcome = shell.kiln("exec --check --quiet -- /usr/bin/python3 program.py");
    let (_, gaps) = (outcome.stderr)
        .split_once("error: not every kernel was checked:\n")
        .unwrap_or_else(|| panic!("{}", outcome.stderr));
    assert!(gaps.contains(reason), "{}", outcome.stderr);
    assert_eq!(outcome.status, Some(1));
}

#[test]
fn a_binary_of_the_drivers_is_not_checked() {
    let shell = shell();
    shell.write("then.py", "open('k.bin', 'wb').write(build().binaries[0])");
    crate::shell::output(shell.command("/usr/bin/python3").arg("program.py"));
    let then = "run(cl.Program(context, context.devices, [read('k.bin')]).build())";
    assert_unchecked(&shell, then, "a binary that Kiln did not make");
}

#[test]
fn a_kernel_that_does_not_build_is_not_checked() {
    let then = "attempt(lambda: build('__asm__(\"nop\");'))";
    assert_unchecked(&shell(), then, "a build failed: inline assembly");
}

#[test]
fn a_launch_that_never_runs_is_not_checked() {
    let then = "run(build(), wait_for=[gate := cl.UserEvent(context)]); os._exit(0)";
    assert_unchecked(&shell(), then, "a launch of `k` did not finish");
}

#[test]
fn spirv_that_goes_to_the_driver_is_not_checked() {
    let mut shell = shell();
    shell.drivers = drivers::intel().into();
    let source =
        "int f(int n) { return n > 0 ? f(n - 1) : 1; } kernel void k(global int *p) { *p = f(0); }";
    shell.write("k.cl", source);
    shell.tool("clang-22 --target=spirv64 -O0 -c k.cl -o k.spv");
    let then = "attempt(lambda: cl.Program(context, read('k.spv')).build())";
    assert_unchecked(&shell, then, "SPIR-V that Kiln does not compile");
}

#[test]
fn a_command_that_launches_nothing_does_not_pass() {
    let shell = shell();
    shell.write("idle.py", "import pyopencl; pyopencl.get_platforms()");
    shell.fails(
        "exec --check --quiet -- /usr/bin/python3 idle.py",
        "error: nothing was checked, as no kernel was launched",
    );
    let outcome = shell.kiln("exec --check -- true");
    assert!(outcome.stderr.contains("never loaded Kiln's layer"));
    assert_eq!(outcome.status, Some(1));
}
