//! Times the IR's machinery: `cargo bench --bench ir`. It needs `mlir-opt-22` and GNU `time`.
//!
//! `kiln opt` meets `mlir-opt` on the same text, by the clock and by processor time, and the
//! declared verifier and getters meet plain lookup by name. The status is 1 unless `kiln opt` is twice
//! as fast, in less memory.

use std::fmt::Write;
use std::hint::black_box;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use kiln_dialects::cir::Global;
use kiln_dialects::index::{self, Arithmetic};
use kiln_ir::def::AttrKind;
use kiln_ir::{Module, Name, Op, Type};

const OPS: usize = 100_000;
const ROUNDS: usize = 7;

fn main() -> Result<ExitCode> {
    let mut met = true;
    for functions in [1, 1000] {
        met &= compare_with_mlir(functions)?;
    }
    compare_with_lookup()?;
    Ok(if met {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// A chain in which every op counts. Of each ten, one folds, one repeats another, and one is a
/// constant.
fn program(functions: usize) -> Result<String> {
    let rng = &mut fastrand::Rng::with_seed(6);
    let names = index::DIALECT
        .ops
        .iter()
        .take(Arithmetic::ALL.len())
        .map(|def| def().name);
    let names: Vec<&str> = names.collect();
    let (mut text, steps) = (String::new(), OPS / functions / 10);
    for function in 0..functions {
        writeln!(
            text,
            "func.func @f{function}(%v0: index, %x: index) -> index {{"
        )?;
        for n in 0..steps {
            let [a, b, c, d, e] = [(); 5].map(|()| names[rng.usize(..names.len())]);
            let (number, earlier, next) = (rng.i64(2..30), rng.usize(..=n), n + 1);
            writeln!(
                text,
                "  %k{n} = index.constant {number}\n  %s{n} = index.sub %k{n}, %k{n}\n  \
                 %a{n} = {a} %v{n}, %x\n  %b{n} = {a} %v{n}, %x\n  %c{n} = {b} %a{n}, %k{n}\n  \
                 %d{n} = {c} %b{n}, %v{earlier}\n  %e{n} = {d} %c{n}, %d{n}\n  \
                 %f{n} = {e} %e{n}, %x\n  %g{n} = index.add %f{n}, %s{n}\n  \
                 %v{next} = index.xor %g{n}, %v{n}"
            )?;
        }
        writeln!(text, "  return %v{steps} : index\n}}")?;
    }
    Ok(text)
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// What one run takes: seconds by the clock, seconds of all processors, and the most mebibytes.
fn measure(command: &[&str], input: &Path, output: &Path) -> Result<[f64; 3]> {
    let mut timed = Command::new("time");
    timed.args(["-f", "%U %S %M"]).args(command);
    timed.arg(input).arg("-o").arg(output);
    let start = Instant::now();
    let outcome = timed.output().context("cannot run GNU `time`")?;
    let (seconds, errors) = (
        start.elapsed().as_secs_f64(),
        String::from_utf8(outcome.stderr)?,
    );
    ensure!(outcome.status.success(), "{} failed: {errors}", command[0]);
    let numbers = errors.split_whitespace().map(str::parse::<f64>);
    match numbers.collect::<Result<Vec<_>, _>>()?[..] {
        [user, system, kibibytes] => Ok([seconds, user + system, kibibytes / 1024.0]),
        _ => bail!("`time` printed `{errors}`"),
    }
}

fn compare_with_mlir(functions: usize) -> Result<bool> {
    let folder = tempfile::tempdir()?;
    let input = folder.path().join("in.mlir");
    std::fs::write(&input, program(functions)?)?;
    let tools: [(&str, &[&str]); 2] = [
        (
            "kiln opt",
            &[
                env!("CARGO_BIN_EXE_kiln"),
                "opt",
                "--passes",
                "canonicalize,cse",
            ],
        ),
        // Kiln verifies only what it reads.
        (
            "mlir-opt",
            &[
                "mlir-opt-22",
                "--canonicalize",
                "--cse",
                "--verify-each=false",
            ],
        ),
    ];
    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for ((name, command), samples) in tools.iter().zip(&mut samples) {
            samples.push(measure(command, &input, &folder.path().join(name))?);
        }
    }
    let results =
        samples.map(|runs| [0, 1, 2].map(|n| median(runs.iter().map(|run| run[n]).collect())));
    println!("canonicalize,cse on {OPS} ops; functions: {functions}");
    for ((name, _), [clock, processor, memory]) in tools.iter().zip(results) {
        let printed = std::fs::read_to_string(folder.path().join(name))?;
        println!(
            "  {name}  {:7.1} ms ({:4.0} ms of processor time)  {memory:6.1} MiB  {} ops left",
            clock * 1e3,
            processor * 1e3,
            printed.matches(" = index.").count()
        );
    }
    let [ours, theirs] = results;
    let (speed, memory) = (theirs[0] / ours[0], ours[2] / theirs[2]);
    println!(
        "  {speed:.1}x as fast, in {:.0}% of the memory\n",
        memory * 100.0
    );
    Ok(speed >= 2.0 && memory < 1.0)
}

fn nanoseconds_each<T>(ops: &[Op], work: impl Fn(Op) -> T) -> f64 {
    let round = |_| {
        let start = Instant::now();
        for &op in ops.iter().cycle().take(10 * OPS) {
            black_box(work(black_box(op)));
        }
        start.elapsed().as_secs_f64() * 1e9 / (10 * OPS) as f64
    };
    median((0..ROUNDS).map(round).collect())
}

fn verify_by_name(m: &Module, op: Op) -> bool {
    m.def(op)
        .attrs
        .iter()
        .all(|declared| match m.attr(op, declared.name) {
            Some(attr) => (declared.shape.allows)(m, attr),
            None => !declared.shape.required,
        })
}

fn read_by_name(m: &Module, op: Op) -> (u64, u64, Type) {
    let number = |name| u64::read(m, m.attr(op, Name(name)));
    (
        number("size"),
        number("align"),
        Type::read(m, m.attr(op, Name("pointer_type"))),
    )
}

/// A `cir.global` has four required attributes and two optional ones.
fn compare_with_lookup() -> Result<()> {
    let globals =
        (0..1000).map(|n| format!("cir.global @g{n} : !cir.ptr<constant>, 8 align 4 = \"a\"\n"));
    let m = &kiln_dialects::parse("globals.mlir", &globals.collect::<String>())?;
    let ops = &m.op_list(m.body());
    let read = |op| {
        (
            Global(op).size(m),
            Global(op).align(m),
            Global(op).pointer_type(m),
        )
    };
    let rows = [
        (
            "verifying",
            nanoseconds_each(ops, |op| m.parts(op).verify(m).is_ok()),
            nanoseconds_each(ops, |op| verify_by_name(m, op)),
        ),
        (
            "reading 3",
            nanoseconds_each(ops, read),
            nanoseconds_each(ops, |op| read_by_name(m, op)),
        ),
    ];
    println!("the attributes of a cir.global");
    for (what, declared, by_name) in rows {
        let ratio = by_name / declared;
        println!("  {what}  {declared:5.1} ns as declared, {by_name:5.1} ns by name: {ratio:.1}x");
    }
    Ok(())
}
