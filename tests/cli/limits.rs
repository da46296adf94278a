//! Sources and kernels that are large, or that only grow large.

use std::fs;

use crate::shell::Shell;

const RUN: &str = "run k.cl --global 1 --arg p=zeros:1";

/// Defines `M0` as `seed`, and each further macro as two of the one before.
fn doubling(seed: &str, levels: usize) -> String {
    let level = |n| format!("#define M{} M{n} M{n}\n", n + 1);
    format!("#define M0 {seed}\n") + &(0..levels).map(level).collect::<String>()
}

fn kernel(body: &str) -> String {
    format!("kernel void k(global int *p) {{ {body} }}")
}

#[test]
fn a_source_that_runs_away_is_not_passed_to_the_driver() {
    let shell = Shell::new();
    let pasted = "#define GLUE(a) a##a\n#define TWICE(a) GLUE(a)\n".to_owned()
        + &kernel(&format!("{}x{};", "TWICE(".repeat(50), ")".repeat(50)));
    let nested = format!(
        "#define TWO(a) a a\n{};{}",
        "TWO(".repeat(300),
        ")".repeat(300)
    );
    for level in 0..50 {
        let header = format!("#include \"{}.h\"\n", level + 1).repeat(2);
        shell.write(&format!("{level}.h"), &header);
    }
    shell.write("50.h", "");
    for (source, limit) in [
        (doubling(&";".repeat(999), 50) + &kernel("M50"), "tokens"),
        (pasted, "characters in one token"),
        (nested, "macro calls"),
        (
            kernel(&format!("*p = {}1;", "- ".repeat(100_000))),
            "levels",
        ),
        (
            kernel(&format!("{}*p = 1;", "if (*p) ".repeat(20_000))),
            "levels",
        ),
        ("#include \"0.h\"".into(), "includes"),
        (
            "constant char a[] = {[0 ... 1 << 30] = 1};".into(),
            "values",
        ),
    ] {
        shell.write("k.cl", &source);
        let outcome = shell.kiln(&format!("{RUN} -I. --timeout 300"));
        let start = format!("error: too many {limit}");
        assert!(outcome.stderr.starts_with(&start), "{}", outcome.stderr);
    }
}

#[test]
fn a_limit_that_is_only_kilns_leaves_the_source_to_the_driver() {
    let shell = Shell::new();
    let nested = format!("*p = {}7{};", "SAME(".repeat(300), ")".repeat(300));
    let quoted = format!("*p = sizeof(QUOTE({})) / 10000;", "x".repeat(70_000));
    let chained = format!("{}*p = 7;", "if (!*p) ".repeat(300));
    for body in [nested, quoted, chained] {
        let macros = "#define SAME(a) a\n#define QUOTE(a) #a\n";
        shell.write("k.cl", &(macros.to_owned() + &kernel(&body)));
        let ran = shell.succeeds(&format!("{RUN} --expect p=7 --json"));
        assert_eq!(ran.json()["route"], "driver");
    }
}

#[test]
fn the_timeout_covers_a_build() {
    let shell = Shell::new();
    shell.write("k.cl", &(doubling("", 60) + &kernel("M60")));
    shell.fails(
        &format!("{RUN} --route driver --timeout 0.5"),
        "error: the compiler did not finish within the `--timeout` of 0.5 seconds",
    );
}

#[test]
fn a_large_private_array_runs_in_any_group() {
    const FILL: &str = "for (int i = 0; i < 9; i++) a[i * step] = x + i;";
    const READ: &str = "int sum = a[x % 9 * step] + a[8 * step];";
    const SYNC: &str = "shared[x] = x; barrier(CLK_LOCAL_MEM_FENCE); x = shared[x];";
    let shell = Shell::new();
    for (items, steps) in [
        (1024, [FILL, READ, ""]),
        (1024, [SYNC, FILL, READ]),
        (1024, [FILL, READ, SYNC]),
        (64, [FILL, SYNC, READ]),
    ] {
        let source = format!(
            "kernel void k(global int *p, int step) {{
                local int shared[{items}];
                int a[17 << 18], x = get_local_id(0);
                {}
                p[x] = sum;
            }}",
            steps.join("\n")
        );
        shell.write("k.cl", &source);
        shell.succeeds(&format!(
            "run k.cl --strict --global {items} --local {items} --arg p=zeros:{items} \
             --arg step=550000 --out p=p.npy"
        ));
        let expected = (0..items).map(|x| 2 * x + x % 9 + 8);
        assert_eq!(shell.read_npy::<i32>("p.npy").1, Vec::from_iter(expected));
    }
}

/// A long run of barriers, and more in a loop, in branches and among early returns.
fn with_barriers(rounds: usize) -> String {
    let round = |n: usize| {
        let exchange = format!(
            "shared[id] = v; SYNC; u += shared[{n} % 32]; odd ^= v & 1;
             v = v * 3 + shared[(id + {n}) % 32] + (odd ? a[v % 4]++ : u); SYNC;"
        );
        match n % 7 {
            3 => format!("if (u % 3) {{ {exchange} }}\n"),
            5 => format!("{exchange} if (u % 61 == 0) {{ p[get_global_id(0)] = u; return; }}\n"),
            _ => exchange + "\n",
        }
    };
    let rounds: String = (0..rounds).map(round).collect();
    format!(
        "#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
        kernel void k(global uint *p, int n) {{
            local uint shared[32];
            uint id = get_local_id(0), v = p[get_global_id(0)], u = 0, a[4] = {{1, 2, 3, 4}};
            bool odd = false;
            {rounds}
            for (int i = 0; i < n; i++) {{ {rounds} }}
            p[get_global_id(0)] = v;
        }}"
    )
}

/// LLVM's time grows with the square of the loops in a function.
#[test]
fn many_barriers_make_more_functions_rather_than_longer_ones() {
    let mut shell = Shell::new();
    shell.drivers = crate::drivers::intel().into();
    shell.variables.push(("KILN_DUMP_IR", "dump"));
    shell.write("k.cl", &with_barriers(50));
    let run = "run k.cl --global 256 --local 32 --arg p=random:256 --arg n=2";
    shell.succeeds(&format!("{run} --route driver --out p=right.npy"));
    shell.succeeds(&format!("{run} --route native --expect p=right.npy"));
    let mut dumps = shell.path("dump").read_dir().unwrap().flatten();
    let dump = dumps.find(|file| file.path().to_string_lossy().ends_with("group.mlir"));
    let text = fs::read_to_string(dump.unwrap().path()).unwrap();
    let functions = text.split("cir.func");
    let loops = Vec::from_iter(functions.map(|body| body.matches("cir.loop").count()));
    assert!(loops.iter().sum::<usize>() >= 200, "{loops:?}");
    assert!(loops.iter().all(|&count| count < 32), "{loops:?}");
    for flag in ["-cl-opt-disable", "--check"] {
        shell.succeeds(&format!("{run} --route native {flag} --expect p=right.npy"));
    }
}
