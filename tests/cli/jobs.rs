//! Launch files with several steps, shapes, pictures and expected results.

use png::ColorType;

use crate::shell::Shell;

const STEPS: &str = "
kernel void add(global const int *old, global int *new, int amount) {
    new[get_global_id(0)] = old[get_global_id(0)] + amount;
}
kernel void twice(global int *p) { p[get_global_id(0)] *= 2; }
kernel void floats(global float *p) {}
";

#[test]
fn the_examples_agree_with_plain_loops() {
    let shell = Shell::new();
    shell.copy("examples/jobs");
    let (width, height, _, scene) = shell.read_png("examples/jobs/scene.png");
    let (width, height) = (width as i32, height as i32);
    let pixels = || (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
    let at = |x: i32, y: i32| (y.clamp(0, height - 1) * width + x.clamp(0, width - 1)) as usize;
    let check = |job: &str, file: &str, expected: &[f32]| {
        shell.succeeds(&format!("run examples/jobs/{job}.toml --strict"));
        let actual = shell.read_png(&format!("examples/jobs/{file}.png")).3;
        assert_eq!(actual.len(), expected.len());
        let close = |(&a, e): (&u8, &f32)| (f32::from(a) - e.min(255.0)).abs() < 0.51;
        assert!(actual.iter().zip(expected).all(close), "{job}");
    };

    let mut colours: Vec<f32> = scene.iter().map(|&sample| sample.into()).collect();
    let luma = |p: &[f32]| 0.299 * p[0] + 0.587 * p[1] + 0.114 * p[2];
    let grey: Vec<f32> = colours.chunks(4).map(luma).collect();
    let slope = |(x, y), (dx, dy)| {
        let row = |i| {
            grey[at(x + dx + i * dy, y + dy + i * dx)] - grey[at(x - dx + i * dy, y - dy + i * dx)]
        };
        row(-1) + 2.0 * row(0) + row(1)
    };
    let edges = pixels().map(|pixel| slope(pixel, (1, 0)).hypot(slope(pixel, (0, 1))));
    check("edges", "edges", &edges.collect::<Vec<_>>());

    for (dx, dy) in [(1, 0), (0, 1)].repeat(8) {
        let blurred = pixels().flat_map(|(x, y)| {
            let taps = [-1, 0, 0, 1].map(|i| 4 * at(x + i * dx, y + i * dy));
            [0, 1, 2, 3].map(|channel| taps.iter().map(|tap| colours[tap + channel] / 4.0).sum())
        });
        colours = blurred.collect();
    }
    check("blur", "blurred", &colours);

    shell.succeeds("run examples/jobs/sum.toml --strict");
    let sum = |channel| (scene.iter().skip(channel).step_by(4).map(|&s| u64::from(s))).sum();
    let total: Vec<u64> = (0..4).map(sum).collect();
    assert_eq!(
        shell.read_npy("examples/jobs/total.npy"),
        (vec![1, 4], total)
    );

    shell.succeeds(
        "run examples/jobs/scene.toml --strict --out picture=new.png \
         --expect picture=examples/jobs/scene.png --outliers 0.01",
    );
}

#[test]
fn steps_nest_repeat_and_swap_in_run_and_in_bench() {
    let shell = Shell::new();
    shell.write("k.cl", STEPS);
    shell.write(
        "job.toml",
        "source = 'k.cl'\nglobal = '@n'
         [args]\nn = 3\nold = 'range:@n'\nnew = 'zeros:@old'\namount = 1
         [[step]]\nkernel = 'add'\nrepeat = 301\nswap = ['old', 'new']
         [[step]]\nrepeat = 2\nswap = [['old', 'new']]
           [[step.step]]\nkernel = 'twice'\nargs.p = '@old'\nglobal = [2]
           [[step.step]]\nkernel = 'add'\nargs.amount = '@n'
         [expect]\nold = [1213, 1217, 309]\nnew = [1210, 1214, 306]",
    );
    let summary = shell.succeeds("run job.toml --strict --json").json();
    assert_eq!(summary["kernel"], "add, twice");
    shell.succeeds("bench job.toml --strict --budget 0.01");
}

#[test]
fn one_buffer_can_be_two_arguments() {
    let shell = Shell::new();
    shell.succeeds("run saxpy.cl --global 2 --arg y=[1,2] --arg x=@y --arg a=2 --expect x=[3,6]");
}

#[test]
fn what_is_expected_may_refer_to_arguments() {
    let shell = Shell::new();
    let run = "run saxpy.cl --global 4 --seed 7 --arg x=random:4 --arg y=fill:@x:1 --arg a=0";
    for expect in [
        "x=@x",
        "x=random:@x",
        "y=fill:@y.count:1",
        "y=@one --arg one=1",
    ] {
        shell.succeeds(&format!("{run} --expect {expect}"));
    }
    for (expect, message) in [
        ("y=@x", "`y` differs from `x` as it was in 4 of 4 numbers"),
        ("y=@z", "cannot compare `y` with `@z`: there is no argument"),
    ] {
        let stderr = shell.kiln(&format!("{run} --expect {expect}")).stderr;
        assert!(stderr.starts_with(&format!("error: {message}")), "{stderr}");
    }
}

#[test]
fn a_bad_job_is_refused_before_it_runs() {
    let shell = Shell::new();
    shell.write("k.cl", STEPS);
    let twice = "[[step]]\nkernel = 'twice'";
    for (text, message) in [
        (
            format!("args.p = [1]\nargs.q = 1\n{twice}"),
            "no step uses the argument `q`; they use `p`",
        ),
        (
            format!("args.p = [1]\n{twice}\n{twice}\nargs.q = 1"),
            "in step 2: kernel `twice` has no argument `q`; it has `p`",
        ),
        (
            format!("args.p = [1]\n{twice}\n[[step]]\nkernel = 'floats'"),
            "in step 2: argument `p` (`float*`) cannot be `[1]`: that buffer holds `int` numbers, \
             but the kernel takes `float`",
        ),
        (
            "kernel = 'twice'\nargs.p = 'zeros:@p'".into(),
            "argument `p` (`int*`) cannot be `zeros:@p`: `@p` leads back to itself, or through \
             more than 32 other values",
        ),
        (
            "kernel = 'add'\nswap = ['old', 'new']\nargs = { old = [1], new = [1, 2], amount = 1 }"
                .into(),
            "cannot swap `old` and `new`: the first has 1 `int` numbers, and the second 2 `int` \
             numbers",
        ),
        (
            format!("{twice}\nrepeats = 2"),
            "in `job.toml`: line 5: unknown key `repeats`; did you mean `repeat`?",
        ),
        (
            "kernel =\u{a0}'twice'".into(),
            "in `job.toml`: line 3: missing opening quote, expected `'`; the line has a \
             non-breaking space where TOML needs a plain one",
        ),
        (
            "expect.p = { value = 1, tolerence = 1 }".into(),
            "in `job.toml`: `expect.p`: unknown key `tolerence`; did you mean `tolerance`?",
        ),
    ] {
        shell.write(
            "job.toml",
            &format!("source = 'k.cl'\nglobal = [1]\n{text}"),
        );
        shell.fails("run job.toml", &format!("error: {message}"));
    }
    shell.write("job.toml", &format!("source = 'k.cl'\n{twice}\nglobal = 1"));
    shell.fails(
        "run job.toml --local 1",
        "error: `--local` would change nothing, as each step of the launch file says otherwise",
    );
}

/// The expected numbers come from a separate implementation of what the manual says.
#[test]
fn shapes_are_width_first_and_a_seed_gives_other_numbers() {
    let shell = Shell::new();
    shell.write("k.cl", "kernel void k(global ushort2 *p) {}");
    shell.succeeds("run k.cl --global 1 --arg p=random:2x1 --seed 7 --out p=p.npy");
    let numbers: Vec<u16> = vec![11503, 10163, 8896, 51744];
    assert_eq!(shell.read_npy("p.npy"), (vec![1, 2, 2], numbers));
}

#[test]
fn structs_hold_arrays_and_other_structs() {
    let shell = Shell::new();
    shell.write(
        "k.cl",
        "typedef struct { char c; short taps[3]; struct { char d; long l; } in; char e; } Deep;
         typedef struct __attribute__((packed)) { char c; short s; } Packed;
         kernel void k(global long *p, Deep deep, Packed packed) {
             p[0] = deep.taps[2]; p[1] = deep.in.l; p[2] = deep.e; p[3] = packed.s;
         }",
    );
    shell.succeeds(
        "run k.cl --strict --global 1 --arg p=zeros:4 --expect p=[4,6,7,0x302] \
         --arg deep=struct:char=1,short[3]=[2,3,4],{char=5,long=6},char=7 --arg packed=hex:010203",
    );
}

#[test]
fn a_picture_takes_the_type_of_its_buffer() {
    let shell = Shell::new();
    shell.write("rgb.cl", "kernel void k(global ushort3 *p) {}");
    shell.succeeds("run rgb.cl --global 2,1 --arg p=[65535,0,0,0,0x3333,65535] --out p=p.png");
    let samples = vec![255, 255, 0, 0, 0, 0, 0, 0, 0x33, 0x33, 255, 255];
    assert_eq!(shell.read_png("p.png"), (2, 1, ColorType::Rgb, samples));
    shell.write(
        "k.cl",
        "kernel void k(global uchar *grey, global uint *packed, global float4 *unit) {}",
    );
    let run = "run k.cl --global 1 --arg packed=p.png --arg unit=p.png";
    shell.succeeds(&format!(
        "{run} --arg grey=p.png --expect grey=[76,59] --expect packed=[0xff0000ff,0xffff3300] \
         --expect unit=[1,0,0,1,0,0.2,1,1]"
    ));
    shell.write("text.png", "no picture at all");
    let refusal = shell.kiln(&format!("{run} --arg grey=text.png")).stderr;
    assert!(refusal.contains("`text.png` is not a usable PNG file"));
}

#[test]
fn each_expectation_may_have_its_own_tolerance() {
    let shell = Shell::new();
    shell.write("k.cl", "kernel void k(global int *p, global float *x) {}");
    let job = |within| {
        format!(
            "source = 'k.cl'\nglobal = 1\nargs = {{ p = 'range:2x2', x = [1.01] }}
             [expect]\np = {{ value = 1, within = {within} }}\nx = {{ value = 1, tolerance = 0.1 }}"
        )
    };
    shell.write("job.toml", &job(2));
    shell.succeeds("run job.toml");
    shell.write("job.toml", &job(1));
    shell.fails(
        "run job.toml",
        "error: `p` differs from what is expected in 1 of 4 numbers:\n  p[1][1] is 3, not 1",
    );
}

#[test]
fn images_and_samplers_are_values_too() {
    let shell = Shell::new();
    shell.copy("examples/jobs");
    shell.write(
        "k.cl",
        "kernel void shift(read_only image2d_t src, write_only image2d_t dst, sampler_t how) {
             int2 at = (int2)(get_global_id(0), get_global_id(1));
             write_imagef(dst, at, read_imagef(src, how, convert_float2(at) + (float2)(1, 0.5f)));
         }",
    );
    shell.write_npy("row.npy", vec![0f32; 4]);
    shell.write(
        "job.toml",
        "source = 'k.cl'\nglobal = '@src'\nrepeat = 2\nswap = ['src', 'dst']
         [args]\nsrc = 'r:float:range:3x2:0:4'\ndst = 'r:float:zeros:@src'
         how = 'sampler:linear,clamp_to_edge'",
    );
    shell.succeeds("bench job.toml --strict --budget 0.01 --expect src=[4,7,8,16,19,20]");

    shell.succeeds(
        "run k.cl --strict --global 320,240 --arg src=examples/jobs/scene.png \
         --arg dst=zeros:@src --arg how=sampler:nearest --out dst=shifted.png",
    );
    let scene = shell.read_png("examples/jobs/scene.png").3;
    let shifted = scene
        .chunks(4 * 320)
        .flat_map(|row| [&row[4..], &[0; 4]].concat());
    assert!(shell.read_png("shifted.png").3 == shifted.collect::<Vec<u8>>());

    shell.fails(
        "run job.toml --arg src=r:float:row.npy",
        "error: argument `src` (`image2d_t`) cannot be `r:float:row.npy`: the image needs the \
         shape WIDTHxHEIGHT, but the value has 4",
    );
}

const COPY: &str = "kernel void copy(global short *to, global const float *from, int more) {
    to[get_global_id(0)] = from[get_global_id(0)] + more;
}";

#[test]
fn sizes_and_scalars_take_arithmetic() {
    let shell = Shell::new();
    shell.write("copy.cl", COPY);
    let job = "source = 'copy.cl'\nglobal = ['(@from.count - 1) / 2']\n[args]\nfrom = 'range:3x3'\n\
               to = 'zeros:@from.height * 2 - 1'\nmore = '@from.width * 10'\n[out]\nto = 'to.npy'";
    shell.write("copy.toml", job);
    shell.succeeds("run copy.toml");
    assert_eq!(shell.read_npy::<i16>("to.npy").1, [30, 31, 32, 33, 0]);
    shell.succeeds("run copy.toml --global @from.width-1");
    assert_eq!(shell.read_npy::<i16>("to.npy").1, [30, 31, 0, 0, 0]);
}

#[test]
fn archives_tables_and_numpys_default_types_are_taken() {
    let shell = Shell::new();
    shell.write("copy.cl", COPY);
    let save = "import numpy as np
np.savez_compressed('all.npz', given=np.array([1.5, 2.5]), to=np.array([2, 3]), big=np.array([[0, 40000]]))";
    let mut python = shell.command(crate::drivers::installed_tool("pyopencl/bin/python"));
    crate::shell::output(python.args(["-c", save]));
    shell.write("all.csv", "\u{feff}name;given\r\na;1,5\r\nb;2,5\r\n");
    let run = "run copy.cl --global 2 --arg more=1 --arg to=zeros:2 --expect to=all.npz";
    for file in ["all.npz", "all.csv"] {
        shell.succeeds(&format!("{run} --arg from={file}:given"));
    }
    shell.fails(
        "run copy.cl --global 2 --arg more=1 --arg from=zeros:2 --arg to=all.npz:big",
        "error: argument `to` (`short*`) cannot be `all.npz:big`: at [0][1]: \
         `short` holds the integers from -32768 to 32767, not 40000",
    );
}
