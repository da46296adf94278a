//! A program under the layer, over a GPU's driver.

use crate::drivers;
use crate::shell::Shell;

/// Each object is released before the next is made, so they come to have the same handles.
const PROGRAM: &str = "import numpy, pyopencl as cl
context = cl.create_some_context()
queue, flags = cl.CommandQueue(context), cl.mem_flags.READ_WRITE
fill = cl.Program(context, 'kernel void fill(global int *out) { *out = 7; }').build().fill
format = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
for _ in range(20):
    cl.Image(context, flags, format, (2, 2)).release()
    out, seen = cl.Buffer(context, flags, 4), numpy.zeros(1, 'i')
    fill.set_args(out)
    cl.Buffer(context, flags, 4).release()
    cl.enqueue_nd_range_kernel(queue, fill, (1,), None)
    cl.enqueue_copy(queue, seen, out)
    out.release()
    assert seen == 7";

/// The words of the report's row.
fn row(shell: &mut Shell, flags: &str) -> Vec<String> {
    shell.drivers = drivers::emulator().into();
    shell.write("program.py", PROGRAM);
    let told = shell.succeeds(&format!(
        "exec --strict {flags} -- /usr/bin/python3 program.py"
    ));
    let line = told
        .stderr
        .lines()
        .find(|line| line.starts_with("kiln: fill"));
    Vec::from_iter(line.unwrap().split_whitespace().skip(2).map(str::to_owned))
}

#[test]
fn a_handle_may_be_used_again_before_the_end_of_its_object_is_told() {
    assert_eq!(
        row(Shell::new().set("FAULT", "late-destructors"), "")[..2],
        ["ptx", "20"]
    );
}

#[test]
fn launches_are_timed_only_for_a_profile() {
    assert_eq!(row(&mut Shell::new(), ""), ["ptx", "20", "-"]);
    assert!(
        row(&mut Shell::new(), "--profile")[2]
            .parse::<f64>()
            .unwrap()
            > 0.0
    );
}
