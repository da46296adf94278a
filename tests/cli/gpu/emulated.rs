//! PTX that the emulator runs and NVIDIA's assembler takes, where the cases cannot say what to expect.

use crate::drivers;
use crate::shell::{Shell, in_repository};

fn on_emulator(source: &str) -> Shell {
    let mut shell = Shell::new();
    shell.drivers = drivers::emulator().into();
    shell.write("k.cl", source);
    for flags in ["", "-cl-opt-disable"] {
        shell.succeeds(&format!(
            "compile k.cl --emit ptx --arch sm_90 -o k.ptx {flags}"
        ));
        // `vprintf` is the driver's to define.
        let mut ptxas = shell.command(drivers::installed_tool("ptxas/bin/ptxas"));
        crate::shell::output(ptxas.args(["-arch", "sm_90", "-o", "/dev/null", "k.ptx"]));
    }
    shell
}

#[test]
fn a_branch_may_choose_between_images_and_samplers() {
    let shell = on_emulator(
        "constant sampler_t border = CLK_ADDRESS_CLAMP, edge = CLK_ADDRESS_CLAMP_TO_EDGE;
        kernel void k(read_only image2d_t a, read_only image2d_t b, write_only image2d_t c,
                      write_only image2d_t d, global int *out) {
            int i = get_global_id(0), width;
            float4 colour, outside;
            if (i) colour = read_imagef(a, edge, (int2)0); else colour = read_imagef(b, edge, (int2)0);
            if (i) outside = read_imagef(a, border, (int2)-1); else outside = read_imagef(a, edge, (int2)-1);
            if (i) width = get_image_width(a); else width = get_image_width(b);
            if (i) write_imagef(c, (int2)0, colour); else write_imagef(d, (int2)0, colour);
            out[i] = colour.x * 100 + outside.x * 10 + width;
        }",
    );
    shell.write(
        "images.py",
        "import numpy as np, pyopencl as cl
context = cl.create_some_context(False)
assert context.devices[0].image_support
queue, flags = cl.CommandQueue(context), cl.mem_flags
form = cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT)
images = [cl.Image(context, flags.COPY_HOST_PTR, form, (n, 1), hostbuf=np.full(n, n, np.float32)) for n in (3, 5, 1, 1)]
out, texel = np.zeros(2, np.int32), np.zeros(1, np.float32)
buffer = cl.Buffer(context, 0, 8)
cl.Program(context, open('k.cl').read()).build('-cl-nv-verbose -cl-nv-maxrregcount=64').k(queue, (2,), None, *images, buffer)
cl.enqueue_copy(queue, out, buffer)
cl.enqueue_copy(queue, texel, images[3], origin=(0, 0), region=(1, 1))
print(out, texel)",
    );
    let printed =
        shell.succeeds("exec --strict -- env PYOPENCL_NO_CACHE=1 /usr/bin/python3 images.py");
    assert_eq!(printed.stdout, "[535 303] [5.]\n");
}

#[test]
fn strings_are_printed_beside_a_constant_argument() {
    let shell = on_emulator(
        r#"kernel void k(constant int *in) {
            printf("%s %5.3s|%v2d %u\n", "here", in[1] ? "there" : "nowhere", vload2(0, in), get_work_dim());
        }"#,
    );
    let printed = shell.succeeds("run k.cl --strict --global 1,1 --arg in=range:2");
    assert_eq!(printed.stdout, "here   the|0,1 2\n");
}

#[test]
fn denormal_numbers_are_flushed_only_on_request() {
    let shell = on_emulator(r#"kernel void k(float x) { printf("%d\n", as_int(x * 0x1p-10f)); }"#);
    let run = |flags| {
        shell.succeeds(&format!(
            "run k.cl --strict --global 1 --arg x=2e-38 {flags}"
        ))
    };
    let exact = (2e-38f32 / 1024.0).to_bits();
    assert_eq!(run("").stdout, format!("{exact}\n"));
    assert_eq!(run("-cl-denorms-are-zero").stdout, "0\n");
}

#[test]
fn denormal_halves_are_never_flushed() {
    let shell = on_emulator(
        r#"#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(ushort bits) {
            half x = as_half(bits);
            printf("%d %d %d %d\n", as_short(x + x), as_short2((half2)x * (half2)(3, 5)).y, x > 0, as_short((half)(1.5f * x)));
        }"#,
    );
    let printed = shell.succeeds("run k.cl --strict --global 1 --arg bits=64 -cl-denorms-are-zero");
    assert_eq!(printed.stdout, "128 320 1 96\n");
}

/// The same program must print the same on pocl, with no Kiln.
#[test]
fn the_driver_moves_images_and_rectangles_as_pocl_does() {
    let mut shell = Shell::new();
    let run = |shell: &Shell| {
        let program = in_repository("tests/cli/gpu/transfers.py");
        crate::shell::output(shell.command("/usr/bin/python3").arg(program))
    };
    let expected = run(&shell);
    assert_eq!(expected.lines().count(), 7);
    shell.drivers = drivers::emulator().into();
    assert_eq!(run(&shell), expected);
}

#[test]
fn amd_code_reads_the_size_of_a_short_group() {
    let shell = Shell::new();
    shell.write(
        "k.cl",
        "kernel void k(global ulong *out) { *out = get_global_size(0); }",
    );
    // Only the remainder is added to the product of the full groups and their size.
    let reads_remainder = |flags: &str| {
        shell.succeeds(&format!(
            "compile k.cl --emit amdgcn --arch gfx90a -o k.o {flags}"
        ));
        let code = shell.tool("llvm-objdump-22 -d k.o");
        let notes = shell.read_object("k.o");
        assert_eq!(
            notes.contains("uniform_work_group_size: 1"),
            flags.is_empty()
        );
        code.contains("s_addc_u32")
    };
    assert!(reads_remainder("-cl-std=CL2.0") && !reads_remainder(""));
}

#[test]
fn math_of_float_takes_the_instructions_that_its_options_allow() {
    let shell = Shell::new();
    shell.write(
        "k.cl",
        "kernel void k(global float *x) { *x = sin(x[1]) / log(x[2]) + pow(x[3], x[4]) * exp(x[5]); }",
    );
    let ptx = |options: &str| {
        let command = format!("compile k.cl --emit ptx --arch sm_90 {options}");
        shell.succeeds(&command).stdout
    };
    let (usual, fast) = (ptx(""), ptx("-cl-fast-relaxed-math"));
    // Most cards run `double` at a small fraction of the rate.
    assert!(usual.contains("ex2.approx") && !usual.contains(".f64"));
    for instruction in ["sin.approx", "lg2.approx", "div.approx"] {
        assert!(fast.contains(instruction) && !usual.contains(instruction));
    }
}
