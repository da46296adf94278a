//! `canonicalize` on the index dialect, against an interpreter on Rust's own integers and against
//! `mlir-opt`.

use std::collections::HashMap;
use std::io::Write;
use std::process::{Command, Stdio};

use kiln_dialects::index::{self, AnyOp, Arithmetic, Predicate};
use kiln_dialects::{func, parse};
use kiln_ir::{Block, Module, Trait, Value};

use crate::files::run_pass;

const EDGES: [i64; 20] = [
    0,
    0,
    1,
    -1,
    2,
    -2,
    3,
    7,
    -7,
    31,
    32,
    63,
    i32::MAX as i64,
    i32::MIN as i64,
    1 << 31,
    u32::MAX as i64,
    1 << 32,
    (1 << 32) + 1,
    i64::MAX,
    i64::MIN,
];

fn edge(rng: &mut fastrand::Rng) -> i64 {
    EDGES[rng.usize(..EDGES.len())]
}

/// The ops of a function of `%0` and `%1`, with the name and type of its result.
fn random_ops(rng: &mut fastrand::Rng) -> (String, String, &'static str) {
    let names = index::DIALECT.ops.iter().map(|def| def().name);
    let names: Vec<&str> = names.take(Arithmetic::ALL.len()).collect();
    let mut lines: Vec<String> = (2..5)
        .map(|n| format!("%{n} = index.constant {}", edge(rng)))
        .collect();
    let (mut name, mut last) = (names[rng.usize(..names.len())], rng.usize(..5));
    for n in 5..rng.usize(5..9) {
        // Repeating an op makes chains.
        if rng.bool() {
            name = names[rng.usize(..names.len())];
        }
        let other = rng.usize(..n);
        let (lhs, rhs) = if rng.u8(..4) == 0 {
            (other, last)
        } else {
            (last, other)
        };
        lines.push(format!("%{n} = {name} %{lhs}, %{rhs}"));
        last = n;
    }
    let (n, other) = (lines.len() + 2, rng.usize(..5));
    let predicate = Predicate::ALL[rng.usize(..Predicate::ALL.len())].keyword();
    let integer = ["i8", "i32", "i48", "i64"][rng.usize(..4)];
    let [cast, back] = [(); 2].map(|()| ["index.casts", "index.castu"][rng.usize(..2)]);
    let (ending, result, ty) = match rng.u8(..8) {
        0..=2 => (
            format!("%{n} = index.cmp {predicate}(%{last}, %{other})"),
            n,
            "i1",
        ),
        3 => (
            format!("%{n} = index.cmp {predicate}(%{other}, %{last})"),
            n,
            "i1",
        ),
        4 => {
            let there = format!("%{n} = {cast} %{last} : index to {integer}");
            (
                format!("{there}\n%{} = {back} %{n} : {integer} to index", n + 1),
                n + 1,
                "index",
            )
        }
        _ => (format!("%{n} = index.sizeof"), last, "index"),
    };
    (
        format!("{}\n{ending}", lines.join("\n")),
        format!("%{result}"),
        ty,
    )
}

fn function_text(name: &str, ops: &str, result: &str, ty: &str) -> String {
    format!(
        "func.func @{name}(%0: index, %1: index) -> {ty} {{\n{ops}\nreturn {result} : {ty}\n}}\n"
    )
}

fn read(text: &str) -> Module {
    parse("a.mlir", text).unwrap_or_else(|report| panic!("{report}"))
}

fn function(ops: &str, result: &str, ty: &str) -> Module {
    read(&function_text("f", ops, result, ty))
}

fn canonical(module: &Module) -> Module {
    let mut module = module.clone();
    run_pass(&mut module, "canonicalize");
    kiln_ir::verify(&module).unwrap_or_else(|report| panic!("{report}"));
    module
}

fn entry(m: &Module) -> Block {
    func::Func(m.first_op(m.body()).unwrap()).entry(m).unwrap()
}

/// How many ops compute something.
fn work(m: &Module) -> usize {
    m.ops(entry(m))
        .filter(|&op| !m.has_trait(op, Trait::Constant))
        .count()
        - 1
}

/// Declares an interpreter for one width. It gives `None` if the function does something undefined.
macro_rules! interpreter {
    ($name:ident, $signed:ty, $unsigned:ty) => {
        fn $name(m: &Module, args: [i64; 2]) -> Option<i64> {
            let block = entry(m);
            let args = m.args(block).iter().zip(args);
            let mut values: HashMap<Value, i64> =
                args.map(|(&v, n)| (v, n as $signed as i64)).collect();
            for op in m.ops(block) {
                let operand = |at: usize| m.operands(op).get(at).map_or(0, |value| values[value]);
                let (a, b) = (operand(0) as $signed, operand(1) as $signed);
                let (ua, ub) = (a as $unsigned, b as $unsigned);
                let count = || u32::try_from(ub).ok();
                let unused = |value| 64 - m.ty(value).element_bits(<$signed>::BITS);
                let exact = || {
                    a.checked_div(b)
                        .map(|_| (a as i128 * b.signum() as i128, (b as i128).abs()))
                };
                let result = match AnyOp::of(m, op) {
                    AnyOp::Add(_) => a.wrapping_add(b) as i64,
                    AnyOp::Sub(_) => a.wrapping_sub(b) as i64,
                    AnyOp::Mul(_) => a.wrapping_mul(b) as i64,
                    AnyOp::DivS(_) => a.checked_div(b)? as i64,
                    AnyOp::DivU(_) => ua.checked_div(ub)? as i64,
                    AnyOp::CeilDivS(_) => exact().map(|(a, b)| -(-a).div_euclid(b))? as i64,
                    AnyOp::CeilDivU(_) => (ub != 0).then(|| ua.div_ceil(ub))? as i64,
                    AnyOp::FloorDivS(_) => exact().map(|(a, b)| a.div_euclid(b))? as i64,
                    AnyOp::RemS(_) => a.checked_rem(b)? as i64,
                    AnyOp::RemU(_) => ua.checked_rem(ub)? as i64,
                    AnyOp::MaxS(_) => a.max(b) as i64,
                    AnyOp::MaxU(_) => ua.max(ub) as i64,
                    AnyOp::MinS(_) => a.min(b) as i64,
                    AnyOp::MinU(_) => ua.min(ub) as i64,
                    AnyOp::Shl(_) => a.checked_shl(count()?)? as i64,
                    AnyOp::ShrS(_) => a.checked_shr(count()?)? as i64,
                    AnyOp::ShrU(_) => ua.checked_shr(count()?)? as i64,
                    AnyOp::And(_) => (a & b) as i64,
                    AnyOp::Or(_) => (a | b) as i64,
                    AnyOp::Xor(_) => (a ^ b) as i64,
                    AnyOp::CastS(_) => operand(0),
                    AnyOp::CastU(cast) => operand(0) & (u64::MAX >> unused(cast.input(m))) as i64,
                    AnyOp::Cmp(cmp) => {
                        let answers = [
                            a == b,
                            a != b,
                            a < b,
                            a <= b,
                            a > b,
                            a >= b,
                            ua < ub,
                            ua <= ub,
                            ua > ub,
                            ua >= ub,
                        ];
                        answers[cmp.pred(m) as usize].into()
                    }
                    AnyOp::SizeOf(_) => <$signed>::BITS.into(),
                    _ if m.is::<func::Return>(op) => return Some(operand(0)),
                    _ => m.constant_int(m.result(op)).unwrap(),
                };
                let unused = unused(m.result(op));
                values.insert(m.result(op), result << unused >> unused);
            }
            unreachable!()
        }
    };
}

interpreter!(run_32, i32, u32);
interpreter!(run_64, i64, u64);

#[test]
fn canonicalizing_changes_no_value_at_either_width() {
    let rng = &mut fastrand::Rng::with_seed(4);
    let (mut compared, mut shortened) = (0, 0);
    for _ in 0..4000 {
        let (ops, result, ty) = random_ops(rng);
        let before = function(&ops, &result, ty);
        let after = canonical(&before);
        shortened += usize::from(work(&after) == 0);
        for run in [run_32, run_64].repeat(4) {
            let args = [edge(rng), edge(rng)];
            if let Some(expected) = run(&before, args) {
                assert_eq!(
                    run(&after, args),
                    Some(expected),
                    "{args:?}\n{before}\n{after}"
                );
                compared += 1;
            }
        }
    }
    assert!(
        compared > 20_000 && shortened > 1000,
        "{compared} {shortened}"
    );
}

fn mlir_opt(args: &[&str], text: &str) -> String {
    let mut command = Command::new("mlir-opt-22");
    let command = command
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command.spawn().expect("mlir-opt-22 is installed");
    child
        .stdin
        .take()
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

/// The lines of `text` that are index ops.
fn index_ops(text: &str) -> String {
    let lines = text.lines().filter(|line| line.contains("index."));
    lines.map(|line| format!("{}\n", line.trim())).collect()
}

#[test]
fn the_text_is_mlirs() {
    let mut ops: Vec<String> = (index::DIALECT.ops.iter().take(Arithmetic::ALL.len()))
        .map(|def| format!("{} %0, %1", def().name))
        .chain(
            Predicate::ALL
                .iter()
                .map(|p| format!("index.cmp {}(%0, %1)", p.keyword())),
        )
        .collect();
    ops.extend(
        [
            "index.casts %0 : index to i8",
            "index.castu %0 {note} : index to i64",
            "index.sizeof",
            "index.constant {note} -5",
            "index.bool.constant true",
        ]
        .map(String::from),
    );
    let ops: String = (2..)
        .zip(ops)
        .map(|(n, op)| format!("%{n} = {op}\n"))
        .collect();
    let printed = function(&ops, "%0", "index").to_string();
    assert_eq!(index_ops(&printed), ops);
    let for_mlir = function_text("f", &ops, "%0", "index");
    for args in [&[][..], &["--mlir-print-op-generic"]] {
        assert_eq!(read(&mlir_opt(args, &for_mlir)).to_string(), printed);
    }
}

/// Whether `after` gives each value that `before` does, at both widths.
fn is_sound(before: &Module, after: &Module) -> bool {
    let mut args = EDGES.iter().flat_map(|&a| EDGES.map(|b| [a, b]));
    args.all(|args| {
        [run_32, run_64]
            .iter()
            .all(|run| run(before, args).is_none_or(|value| run(after, args) == Some(value)))
    })
}

#[test]
fn no_more_work_is_left_than_mlir_leaves_unless_it_is_wrong() {
    let rng = &mut fastrand::Rng::with_seed(5);
    let case = |n| {
        let (ops, result, ty) = random_ops(rng);
        function_text(&format!("f{n}"), &ops, &result, ty)
    };
    let cases: Vec<String> = (0..2500).map(case).collect();
    let folded = mlir_opt(&["--canonicalize"], &cases.concat());
    let functions = folded
        .trim_end()
        .strip_suffix('}')
        .unwrap()
        .split("func.func")
        .skip(1);
    let (mut missed, mut shortened) = (String::new(), 0);
    for (case, theirs) in cases.iter().zip(functions) {
        let (before, theirs) = (read(case), read(&format!("func.func{theirs}")));
        let ours = canonical(&before);
        shortened += usize::from(work(&theirs) < work(&before));
        if work(&ours) > work(&theirs) && is_sound(&before, &theirs) {
            missed += &format!("Kiln:\n{ours}MLIR:\n{theirs}\n");
        }
    }
    assert!(missed.is_empty(), "{missed}");
    assert!(shortened > 1200, "{shortened}");
}

#[test]
fn chains_and_differences_are_rewritten() {
    let cases = [
        (
            "%a = index.add %two, %0\n%r = index.add %a, %two",
            "index",
            "%2 = index.constant 4\n%3 = index.add %0, %2\n",
        ),
        (
            "%a = index.sub %0, %1\n%r = index.cmp ugt(%a, %zero)",
            "i1",
            "%2 = index.cmp ne(%0, %1)\n",
        ),
        (
            "%a = index.minu %0, %two\n%r = index.cmp sge(%two, %a)",
            "i1",
            "%2 = index.bool.constant true\n",
        ),
        (
            "%r = index.divu %two, %zero",
            "index",
            "%2 = index.constant 0\n%3 = index.constant 2\n%4 = index.divu %3, %2\n",
        ),
    ];
    for (ops, ty, expected) in cases {
        let ops = format!("%zero = index.constant 0\n%two = index.constant 2\n{ops}");
        assert_eq!(
            index_ops(&canonical(&function(&ops, "%r", ty)).to_string()),
            expected
        );
    }
}

#[test]
fn a_cast_needs_index_on_just_one_side() {
    let text = "cir.func @f(%0: i8) {\n%1 = index.casts %0 : i8 to i32\ncir.return\n}";
    let report = parse("a.mlir", text).unwrap_err();
    assert_eq!(
        report.diagnostics[0].message,
        "'index.casts' op must be between index and an integer, not i8 and i32"
    );
}
