//! Each mistake gets a message that names its cause, and the right exit status.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::shell::Shell;

const RUN: &str = "run saxpy.cl --global 8 --arg y=zeros:8";

const SYNTAX_ERROR: &str = "\
error: expected an expression, found `;`
 --> syntax.cl:2:13
  |
2 |     *p = 1 +;
  |             ^";

const TYPE_ERROR: &str = "\
error: cannot write to `constant` memory
 --> type.cl:2:5
  |
2 |     *p = 1;
  |     ^^
  |
  = help: memory that a kernel changes must be `global`, `local` or `private`";

#[test]
fn a_syntax_error_and_a_type_error() {
    let shell = Shell::new();
    shell.write(
        "syntax.cl",
        "kernel void k(global int *p) {\n    *p = 1 +;\n}\n",
    );
    shell.write(
        "type.cl",
        "kernel void k(constant int *p) {\n    *p = 1;\n}\n",
    );
    for command in ["compile", "run --global 1", "bench --global 1"] {
        shell.fails(&format!("{command} syntax.cl"), SYNTAX_ERROR);
        shell.fails(&format!("{command} type.cl"), TYPE_ERROR);
    }
}

#[test]
fn a_missing_or_wrong_argument() {
    let shell = Shell::new();
    for (args, message) in [
        (
            "--arg x=null",
            "kernel `saxpy` needs a value for its argument `a` (`float`), such as `--arg a=1`",
        ),
        (
            "--arg z=1",
            "kernel `saxpy` has no argument `z`; it has `y`, `x`, `a`",
        ),
        ("--arg x", "`--arg x` must have the form NAME=VALUE"),
        ("--arg y=null", "`--arg` names `y` twice"),
        (
            "--arg x=null --arg a=zeros:8",
            "argument `a` (`float`) cannot be `zeros:8`: `zeros:8` is not a number",
        ),
        (
            "--arg x=3",
            "argument `x` (`float*`) cannot be `3`: a buffer is `FILE.npy`, `FILE.npz`, `FILE.csv`, `FILE.png`, `[1,2,3]`, \
             `zeros:N`, `fill:N:V`, `range:N[:START:STEP]`, `random:N[:LOW:HIGH]`, `@NAME` or `null`",
        ),
        (
            "--arg x=zeros:0",
            "argument `x` (`float*`) cannot be `zeros:0`: `0` is not a positive whole number",
        ),
        (
            "--arg x=random:8:1:1",
            "argument `x` (`float*`) cannot be `random:8:1:1`: LOW must be below HIGH, \
          and both must be finite",
        ),
        (
            "--arg x=null --arg a=1 --out a=a.npy",
            "cannot save `a` as `a.npy`: the argument is not a buffer",
        ),
        (
            "--arg x=null --arg a=1 --out y=y.txt",
            "cannot save `y` as `y.txt`: a file is `FILE.npy`, `FILE.png` or \
          `FILE.png:WIDTHxHEIGHT`",
        ),
    ] {
        shell.fails(&format!("{RUN} {args}"), &format!("error: {message}"));
    }
    let huge = shell.kiln(&format!("{RUN} --arg x=random:18446744073709551615"));
    assert!(
        huge.stderr
            .contains("but a buffer on this device has at most")
    );
}

#[test]
fn a_npy_file_of_the_wrong_type_or_none() {
    let shell = Shell::new();
    shell.write_npy("ints.npy", vec![0i32; 8]);
    shell.write("text.npy", "1, 2, 3, 4, 5, 6");
    shell.fails(
        &format!("{RUN} --arg x=ints.npy --arg a=1"),
        "error: argument `x` (`float*`) cannot be `ints.npy`: it holds `int` numbers \
         (int32), but the kernel takes `float` (float32)",
    );
    shell.fails(
        &format!("{RUN} --arg x=zeros:8 --arg a=1 --expect y=ints.npy"),
        "error: cannot compare `y` with `ints.npy`: the file holds `int` numbers (int32), \
         but the buffer holds `float` (float32)",
    );
    shell.fails(
        &format!("{RUN} --arg x=absent.npy"),
        "error: argument `x` (`float*`) cannot be `absent.npy`: cannot read `absent.npy`: \
         No such file or directory (os error 2)",
    );
    let text = shell.kiln(&format!("{RUN} --arg x=text.npy"));
    assert!(text.stderr.contains("`text.npy` is not a usable .npy file"));
}

#[test]
fn a_local_size_that_does_not_divide_the_global_size() {
    Shell::new().fails(
        &format!("{RUN} --arg x=zeros:8 --arg a=1 --local 3"),
        "error: the local size 3 does not divide the global size 8",
    );
}

#[test]
fn a_kernel_that_is_not_there_or_not_named() {
    let shell = Shell::new();
    shell.write("two.cl", "kernel void a() {}\nkernel void b() {}\n");
    shell.fails(
        "run two.cl --global 1",
        "error: `two.cl` has several kernels, so choose one with `--kernel`: `a`, `b`",
    );
    shell.fails(
        "run two.cl --global 1 --kernel c",
        "error: `two.cl` has no kernel named `c`; it has `a`, `b`",
    );
}

#[test]
fn a_launch_file_may_have_latin_1_only_in_comments() {
    let shell = Shell::new();
    let job = b"# caf\xe9\nsource = 'saxpy.cl'\nglobal = [1]\nargs = { x = [1], y = [1], a = 2 }\n";
    std::fs::write(shell.path("job.toml"), job).unwrap();
    shell.succeeds("run job.toml --expect y=3");
    let saving = [&job[..], b"out.y = 'caf\xe9.npy'"].concat();
    std::fs::write(shell.path("job.toml"), saving).unwrap();
    shell.fails(
        "run job.toml",
        "error: in `job.toml`: `y` has bytes that are not valid UTF-8 (or UTF-16); save the file \
         as UTF-8",
    );
}

#[test]
fn a_bad_launch_file() {
    let shell = Shell::new();
    for (text, message) in [
        (
            "version = 2\nsteps = 3",
            "the file has version 2, but this Kiln reads only version 1",
        ),
        ("source = 'saxpy.cl'", "missing key `global`"),
        (
            "source = 'saxpy.cl'\nglobal = [-8]",
            "line 2: a size is a whole number or \"@NAME\", not `-8`",
        ),
        (
            "source = 'saxpy.cl'\nglobal = [8]\nlocl = [2]",
            "line 3: unknown key `locl`; did you mean `local`?",
        ),
        (
            "source = 'saxpy.cl'\nglobal = [8]\nargs.a = true",
            "argument `a`: expected a number, a list of numbers or a string, not `true`",
        ),
    ] {
        shell.write("bad.toml", text);
        shell.fails("run bad.toml", &format!("error: in `bad.toml`: {message}"));
    }
}

#[test]
fn a_kernel_that_crashes_or_never_ends_leaves_no_output() {
    let shell = Shell::new();
    shell.write(
        "wait.cl",
        "kernel void k(volatile global int *p, global int *q) { while (!*p); }",
    );
    let run = "run wait.cl --global 1 --arg q=zeros:1 --out q=q.npy";
    shell.fails(
        &format!("{run} --arg p=zeros:1 --timeout 0.5"),
        "error: the kernel did not finish within the `--timeout` of 0.5 seconds",
    );
    let crash = shell.kiln(&format!("{run} --arg p=null"));
    assert!(
        crash
            .stderr
            .contains("error: kernel `k` crashed in work-item 0: it used a null")
    );
    assert!(crash.stderr.contains("`--check`"));
    assert_eq!(crash.status, Some(1));

    let mut endless = shell.command(env!("CARGO_BIN_EXE_kiln"));
    endless.args(run.split(' ')).args(["--arg", "p=zeros:1"]);
    let mut endless = endless.stderr(Stdio::piped()).spawn().unwrap();
    let note = BufReader::new(endless.stderr.take().unwrap())
        .lines()
        .next();
    endless.kill().unwrap();
    endless.wait().unwrap();
    assert!(note.unwrap().unwrap().contains("`--timeout SECONDS`"));
    assert!(!shell.path("q.npy").exists());
}

#[test]
fn wrong_usage_has_status_2() {
    let shell = Shell::new();
    for line in [
        "",
        "bake",
        "run saxpy.cl",
        "run saxpy.cl --global 1,2,3,4",
        "run saxpy.cl --global 1 --timeout 0",
        "compile saxpy.cl --emit exe",
        "compile saxpy.cl --address-bits 16",
        "compile saxpy.cl -cl-no-such-option",
        "compile saxpy.cl -D",
    ] {
        let outcome = shell.kiln(line);
        assert_eq!(
            (outcome.status, &*outcome.stdout),
            (Some(2), ""),
            "kiln {line}"
        );
    }
}
