//! The index dialect against an interpreter on Rust's own integers, and against `mlir-opt`.

use std::collections::HashMap;
use std::io::Write;
use std::process::{Command, Stdio};

use kiln_dialects::index::{self, AnyOp, Arithmetic, Predicate};
use kiln_dialects::{cir, parse};
use kiln_ir::{Module, Op, Value};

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

fn function(ops: &str, result: &str, ty: &str) -> Module {
    let text =
        format!("cir.func @f(%0: index, %1: index) -> {ty} {{\n{ops}\ncir.return {result}\n}}");
    parse("a.mlir", &text).unwrap_or_else(|report| panic!("{report}"))
}

fn canonical(module: &Module) -> Module {
    let mut module = module.clone();
    let root = module.root();
    kiln_ir::rewrite_greedily(&mut module, root, &[&index::canonicalize]);
    kiln_ir::verify(&module).unwrap_or_else(|report| panic!("{report}"));
    module
}

fn body(module: &Module) -> Vec<Op> {
    module.nested_ops(module.lookup("f").unwrap())
}

/// Declares an interpreter for one width. It gives `None` if the function does something undefined.
macro_rules! interpreter {
    ($name:ident, $signed:ty, $unsigned:ty) => {
        fn $name(m: &Module, args: [i64; 2]) -> Option<i64> {
            let block = cir::functions(m)[0].block(m).unwrap();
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
                    _ if m.is::<cir::Return>(op) => return Some(operand(0)),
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
        shortened += usize::from(body(&after).len() <= 2);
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
    let for_mlir = format!("func.func @f(%0: index, %1: index) {{\n{ops}return\n}}");
    for args in [&[][..], &["--mlir-print-op-generic"]] {
        let theirs = index_ops(&mlir_opt(args, &for_mlir));
        let theirs = theirs.replace('%', "%v").replace("%varg", "%");
        assert_eq!(function(&theirs, "%0", "index").to_string(), printed);
    }
}

#[test]
fn what_mlir_folds_to_a_constant_is_folded_unless_that_is_wrong() {
    let rng = &mut fastrand::Rng::with_seed(5);
    let cases: Vec<_> = (0..2000).map(|_| random_ops(rng)).collect();
    let functions = cases.iter().enumerate().map(|(n, (ops, result, ty))| {
        format!(
            "func.func @f{n}(%0: index, %1: index) -> {ty} {{\n{ops}\nreturn {result} : {ty}\n}}\n"
        )
    });
    let folded = mlir_opt(&["--canonicalize"], &functions.collect::<String>());
    let mut constants = 0;
    for ((ops, result, ty), theirs) in cases.iter().zip(folded.split("func.func").skip(1)) {
        let theirs = index_ops(theirs);
        let Some((_, constant)) = theirs
            .split_once("constant ")
            .filter(|_| theirs.lines().count() == 1)
        else {
            continue;
        };
        let kind = if *ty == "i1" {
            "bool.constant"
        } else {
            "constant"
        };
        let theirs = function(&format!("%c = index.{kind} {constant}"), "%c", ty);
        let before = function(ops, result, ty);
        let agree = |args| {
            [run_32, run_64]
                .iter()
                .all(|run| run(&before, args) == run(&theirs, args))
        };
        if EDGES
            .iter()
            .flat_map(|&a| [[a, 1], [-1, a], [a, 0]])
            .all(agree)
        {
            assert_eq!(
                canonical(&before).to_string(),
                theirs.to_string(),
                "{before}"
            );
            constants += 1;
        }
    }
    assert!(constants > 300, "{constants}");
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
