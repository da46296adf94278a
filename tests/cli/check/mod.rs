//! `--check`, on planted faults and on sound kernels.

mod suites;
mod unchecked;

use std::fmt::Write;
use std::fs;

use crate::shell::{Outcome, Shell};

const FAULTS: &str = include_str!("faults.cl");
const SOUND: &str = include_str!("sound.cl");

/// Runs each kernel of `source` on fresh arguments, as `arguments.h` describes them.
fn check_each_kernel(file: &str, source: &str) -> Outcome {
    let mut job = format!("source = '{file}'\nglobal = 64\nlocal = 16\n");
    for line in source.lines() {
        if let Some((kernel, _)) =
            (line.strip_prefix("kernel void ")).and_then(|rest| rest.split_once('('))
        {
            let args =
                "a = 'zeros:64', b = 'range:64', c = 'range:4', l = 'local:64', none = 'null'";
            writeln!(job, "[[step]]\nkernel = '{kernel}'\nargs = {{ {args} }}").unwrap();
        }
    }
    let shell = Shell::new();
    shell.write("arguments.h", include_str!("arguments.h"));
    shell.write(file, source);
    shell.write("job.toml", &job);
    shell.kiln("run job.toml --check --json -w --timeout 300")
}

#[test]
fn every_planted_fault_is_found_and_nothing_else() {
    let outcome = check_each_kernel("faults.cl", FAULTS);
    assert_eq!(outcome.status, Some(1), "{}", outcome.stderr);
    assert!(!outcome.stdout.is_empty(), "{}", outcome.stderr);
    let marked =
        |(line, text): (usize, &str)| Some(format!("{line}: {}", text.split_once("//! ")?.1));
    let mut missed: Vec<String> = (1..).zip(FAULTS.lines()).filter_map(marked).collect();
    assert!(missed.len() >= 50);
    let mut unexpected = Vec::new();
    for fault in outcome.json()["faults"].as_array().unwrap() {
        let [kind, message] = ["kind", "message"].map(|key| fault[key].as_str().unwrap());
        let found = format!("{}: {kind} {} {message}", fault["line"], fault["count"]);
        match missed.iter().position(|mark| found.starts_with(mark)) {
            Some(position) => drop(missed.remove(position)),
            None => unexpected.push(found),
        }
    }
    assert!(
        missed.is_empty() && unexpected.is_empty(),
        "missed: {missed:#?}\nunexpected: {unexpected:#?}"
    );
}

#[test]
fn sound_kernels_have_no_faults() {
    let outcome = check_each_kernel("sound.cl", SOUND);
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    assert_eq!(outcome.json()["faults"], serde_json::json!([]));
}

#[test]
fn a_line_is_reported_once_and_its_bad_accesses_are_prevented() {
    let shell = Shell::new();
    shell.write(
        "shift.cl",
        "kernel void shift(global int *to, global const int *from) {
            int x = get_global_id(0), y = get_global_id(1);
            to[4 * y + x] = from[4 * y + x + 2] + 100;
        }",
    );
    let line = "run shift.cl --check --global 4,2 --offset 0,1 --arg to=zeros:11 \
                --arg from=range:10 --out to=to.npy";
    let outcome = shell.kiln(line);
    let report = "\
error: out-of-bounds access in kernel `shift`
 --> shift.cl:3
3 | to[4 * y + x] = from[4 * y + x + 2] + 100;
  = work-item (0, 2) reads `from` at index 10, but its length is 10 (4 times)
  = work-item (3, 2) writes `to` at index 11, but its length is 11 (1 time)

error: the checker found 5 faults, on 1 line
";
    assert!(outcome.stderr.ends_with(report), "{}", outcome.stderr);
    assert_eq!(outcome.status, Some(1));
    let expected = [0, 0, 0, 0, 106, 107, 108, 109, 100, 100, 100];
    assert_eq!(shell.read_npy::<i32>("to.npy").1, expected);
}

#[test]
fn a_buffer_given_twice_is_one_memory_but_launches_are_ordered() {
    let shell = Shell::new();
    shell.write(
        "turn.cl",
        "kernel void turn(global int *to, global const int *from) {
            to[get_global_id(0)] = from[7 - get_global_id(0)];
        }",
    );
    let job = "source = 'turn.cl'\nglobal = 8\nrepeat = 3\nswap = ['to', 'from']\n\
               [args]\nto = 'zeros:8'\nfrom = 'range:8'";
    shell.write("turn.toml", job);
    let told = shell.succeeds("run turn.toml --check").stderr;
    assert!(told.ends_with("the checker found no faults\n"), "{told}");
    let outcome = shell.kiln("run turn.cl --check --global 8 --arg to=@from --arg from=range:8");
    let race = "work-item 4 reads `from` at index 3 of 8, and work-item 3 writes it at turn.cl:2, \
                with no barrier between (4 times)";
    assert!(outcome.stderr.contains(race), "{}", outcome.stderr);
}

#[test]
fn only_the_native_route_checks() {
    let line = "run saxpy.cl --global 1 --check --route driver";
    let outcome = Shell::new().kiln(line);
    assert!(outcome.stderr.contains("only on the `native` route"));
    assert_eq!(outcome.status, Some(2));
}

#[test]
fn the_example_kernels_have_no_faults() {
    let (shell, mut checked) = (Shell::new(), 0);
    shell.copy("kernels");
    for entry in fs::read_dir(shell.path("kernels")).unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        if file.ends_with(".toml") {
            shell.succeeds(&format!("run kernels/{file} --check"));
            checked += 1;
        }
    }
    assert!(checked >= 40);
}

#[test]
fn generic_pointers_and_program_variables_are_followed() {
    let shell = Shell::new();
    shell.write(
        "show.cl",
        r#"global int calls[2];
        kernel void show( global float *out) {
            float own = 1;
            generic float *place = get_global_id(0) ? (generic float *)out : &own;
            if (to_global(place)) *to_global(place) = own;
            printf("%s %d\n", "call", atomic_inc(calls));
            calls[1 + get_global_id(0)] = 1;
        }"#,
    );
    let outcome = shell.kiln("run show.cl --check -cl-std=CL3.0 --global 2 --arg out=zeros:1");
    assert_eq!(outcome.stdout, "call 0\ncall 1\n", "{}", outcome.stderr);
    let report = "work-item 1 writes `calls` at index 2, but its length is 2 (1 time)\n\n\
                  error: the checker found 1 fault, on 1 line\n";
    assert!(outcome.stderr.ends_with(report), "{}", outcome.stderr);
}

fn with_client() -> Shell {
    let shell = Shell::new();
    shell.write("client.c", include_str!("client.c"));
    let mut compile = shell.command("cc");
    compile.args([
        "client.c",
        "-o",
        "client",
        "-l:libOpenCL.so.1",
        "-l:libclblast.so.1",
    ]);
    assert!(compile.status().unwrap().success());
    shell
}

#[test]
fn exec_adds_up_the_faults_of_all_launches() {
    let outcome = with_client().kiln("exec --check --quiet -- ./client overrun");
    let report = ":2
2 | part[get_global_id(0)] = read_imagef(dark, (int2)0).x;
  = work-item 10 writes `part` at index 10, but its length is 10 (6 times)

error: the checker found 6 faults, on 1 line
";
    assert!(outcome.stderr.ends_with(report), "{}", outcome.stderr);
    assert!(!outcome.stderr.contains("Assertion"), "{}", outcome.stderr);
    assert_eq!(outcome.status, Some(1));
}

#[test]
fn clblasts_gemm_has_no_faults() {
    let told = with_client().succeeds("exec --check -- ./client").stderr;
    for part in ["XgemmDirect", "Xgemm ", "the checker found no faults"] {
        assert!(told.contains(part), "{told}");
    }
}
