//! Every pass keeps random programs valid, and keeps what they do.

use std::panic::{AssertUnwindSafe, catch_unwind};

use kiln_abi::target::VectorIsa;
use kiln_compiler::PASSES;
use kiln_dialects::cir::{AnyOp, Extract, Func, Load, Store};
use kiln_ir::{Module, verify};
use kiln_optimizer::alias::assume_disjoint;
use kiln_vectorizer::prepare_for_host;

use crate::generator::{OBJECT_SIZE, Random, program};
use crate::interpreter::{Outcome, pointer_to, run};

/// The passes that do not work on a whole module.
const NEED_A_TARGET: &[&str] = &["tile", "interchange"];

/// `KILN_TEST_SEEDS` asks for a longer search.
pub fn seeds(first: u64) -> std::ops::Range<u64> {
    let count = std::env::var("KILN_TEST_SEEDS").map_or(50, |count| count.parse().unwrap());
    first..first + count
}

fn main_of(m: &Module) -> Func {
    Func(m.lookup("main").unwrap())
}

/// Odd seeds promise that the buffers are apart; even ones pass the same buffer twice.
fn outcomes(m: &Module, seed: u64) -> Vec<Outcome> {
    let mut random = Random(!seed);
    let launch = |count: u64| {
        let sizes = [OBJECT_SIZE, OBJECT_SIZE, count.min(1) * 4];
        let buffers = sizes.map(|size| (0..size).map(|_| random.next() as u8).collect());
        let second = pointer_to(seed as usize % 2);
        run(
            m,
            main_of(m),
            &[pointer_to(0), second, pointer_to(2), count, random.next()],
            &buffers,
        )
    };
    [0, 1, 3].map(launch).into()
}

fn new_program(seed: u64) -> Module {
    let mut module = program(seed);
    if seed % 2 == 1 {
        let main = main_of(&module);
        assume_disjoint(&mut module, main);
    }
    verify(&module).unwrap();
    module
}

fn check_passes(seed: u64, names: &[&str]) {
    let mut module = new_program(seed);
    let expected = outcomes(&module, seed);
    for name in names {
        let before = module.clone();
        let checked = catch_unwind(AssertUnwindSafe(|| {
            if crate::files::run_pass(&mut module, name) {
                verify(&module)
                    .map_err(|report| report.to_string())
                    .unwrap();
                assert!(outcomes(&module, seed) == expected, "the results differ");
            }
        }));
        let text = |m: &Module| m.op_text(m.root());
        assert!(
            checked.is_ok(),
            "seed {seed}, {name} of {names:?}\nbefore:\n{}\nafter:\n{}",
            text(&before),
            text(&module)
        );
    }
}

#[test]
fn passes_in_their_usual_order_keep_results() {
    let order = [
        "inline",
        "promote",
        "canonicalize",
        "cse",
        "dce",
        "simplify",
        "licm",
        "unroll",
        "split-vectors",
        "simplify",
        "licm",
    ];
    seeds(0).for_each(|seed| check_passes(seed, &order));
}

#[test]
fn passes_in_any_order_keep_results() {
    let names = PASSES.iter().map(|pass| pass.name);
    let names: Vec<&str> = names.filter(|name| !NEED_A_TARGET.contains(name)).collect();
    for seed in seeds(1 << 20) {
        let mut random = Random(seed);
        let order = [(); 6].map(|()| random.pick(&names));
        check_passes(seed, &order);
    }
}

#[test]
fn host_kernels_have_vectors_only_at_loads_and_stores() {
    for seed in seeds(2 << 20) {
        let mut module = new_program(seed);
        let (expected, main) = (outcomes(&module, seed), main_of(&module));
        prepare_for_host(&mut module, main, VectorIsa::Avx2).unwrap();
        let m = &module;
        verify(m).unwrap();
        assert!(outcomes(m, seed) == expected, "seed {seed}");
        for op in m.nested_ops(main.0) {
            let has_vector = m
                .operands(op)
                .iter()
                .chain(m.results(op))
                .any(|&value| m.ty(value).is_vector());
            let is_allowed = match AnyOp::of(m, op) {
                AnyOp::Load(_) if has_vector => {
                    m.users(m.result(op)).all(|user| m.is::<Extract>(user))
                }
                AnyOp::Store(_) => true,
                AnyOp::Vector(vector) => m
                    .users(vector.result(m))
                    .all(|user| m.is::<Store>(user) || m.is::<Load>(user)),
                AnyOp::Extract(extract) => m.constant(extract.lane(m)).is_some(),
                AnyOp::Call(_) => false,
                _ => !has_vector,
            };
            assert!(is_allowed, "seed {seed}: {}", m.op_text(op));
        }
    }
}
