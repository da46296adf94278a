//! `tile` and `interchange` keep what a kernel does, or refuse and change nothing.
//!
//! A case in `accepted.cl` or `refused.cl` is the body of a kernel. Each `RUN` line names a pass,
//! which is tried on the first loop. A line `// FAST-MATH` sets that option.

mod random;

use kiln_dialects::cir::{Func, Loop};
use kiln_ir::PassOptions;
use kiln_ir::{Module, Op, verify};
use kiln_optimizer::simplify;
use kiln_testing::file_test::{self, Case, Diagnostic};

use crate::generator::Random;
use crate::interpreter::{Outcome, pointer_to, run};

fn kernel_with(body: &str, fast_relaxed_math: bool) -> Module {
    let source = format!(
        "void mark(global int *p) {{ *p = 1; }}
        kernel void k(global int *restrict a, global int *restrict b, global int *p,
                      global int *q, int n, int m) {{\n{body}\n}}"
    );
    let options = kiln_frontend::Options {
        fast_relaxed_math,
        ..Default::default()
    };
    let compiled = kiln_frontend::compile("nest.cl", &source, &options);
    let mut module = compiled.unwrap_or_else(|report| panic!("{report}")).module;
    let kernel = kernel_of(&module);
    simplify(&mut module, kernel);
    module
}

fn kernel_of(m: &Module) -> Func {
    Func(m.lookup("k").unwrap())
}

fn loops_of(m: &Module) -> Vec<Op> {
    let ops = m.nested_ops(kernel_of(m).0).into_iter();
    ops.filter(|&op| m.is::<Loop>(op)).collect()
}

fn text_of(m: &Module) -> String {
    m.op_text(kernel_of(m).0)
}

fn outcome(m: &Module, [rows, columns]: [u64; 2]) -> Outcome {
    let mut random = Random(7);
    let buffers = [(); 3].map(|()| (0..2048).map(|_| random.next() as u8).collect());
    let [a, b, shared] = [0, 1, 2].map(pointer_to);
    run(
        m,
        kernel_of(m),
        &[a, b, shared, shared + 4, rows, columns],
        &buffers,
    )
}

/// Applies `request`, such as `tile sizes=4`, to the loop at `position` in the text.
fn apply(m: &Module, position: usize, request: &str) -> Result<Module, String> {
    let (name, options) = request.split_once(' ').unwrap_or((request, ""));
    let (mut new, target) = (m.clone(), loops_of(m)[position]);
    let options = PassOptions::parse(options).unwrap();
    if let Err(why) = kiln_ir::Pass::find(kiln_compiler::PASSES, name)
        .unwrap()
        .apply(&mut new, target, &options)
    {
        assert_eq!(text_of(&new), text_of(m), "{why}");
        return Err(why);
    }
    verify(&new).unwrap_or_else(|report| panic!("{report}\n{}", text_of(&new)));
    assert_eq!(loops_of(&new)[position], target);
    Ok(new)
}

fn assert_same(old: &Module, new: &Module, sizes: &[[u64; 2]], context: &str) {
    for &size in sizes {
        let is_same = outcome(old, size) == outcome(new, size);
        assert!(is_same, "n, m = {size:?}: {context}\n{}", text_of(new));
    }
}

fn execute(case: &Case, request: &str) -> file_test::Outcome {
    let old = kernel_with(&case.text, case.text.contains("// FAST-MATH"));
    match apply(&old, 0, request) {
        Ok(new) => {
            assert_same(&old, &new, &[[0, 3], [3, 0], [4, 4], [7, 6]], request);
            file_test::Outcome {
                is_checked: true,
                ..text_of(&new).into()
            }
        }
        Err(why) => vec![Diagnostic::new("error", None, &why)].into(),
    }
}

#[test]
fn legal_requests_keep_results() {
    file_test::run("tests/it/nests/accepted.cl", execute);
}

#[test]
fn illegal_requests_say_why() {
    file_test::run("tests/it/nests/refused.cl", execute);
}

#[test]
fn only_loops_are_targets() {
    let mut module = kernel_with("", false);
    let (kernel, pass) = (
        kernel_of(&module),
        kiln_ir::Pass::find(kiln_compiler::PASSES, "interchange").unwrap(),
    );
    let why = pass.apply(&mut module, kernel.0, &Default::default());
    assert_eq!(
        why.unwrap_err(),
        "it works on a 'cir.loop', not on 'cir.func'"
    );
}

#[test]
fn the_loops_within_a_tile_can_be_changed_again() {
    let body = "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) a[j] += b[i * m + j];";
    let old = kernel_with(body, false);
    let new = apply(&old, 0, "tile sizes=4,4").unwrap();
    let new = apply(&new, 2, "interchange").unwrap();
    let new = apply(&new, 2, "tile sizes=2,3").unwrap();
    assert_eq!(loops_of(&new).len(), 6);
    assert_same(&old, &new, &[[9, 7]], body);
}
