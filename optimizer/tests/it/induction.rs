//! The induction analysis, asked about small loops.

use kiln_dialects::cir::{Loop, Predicate};
use kiln_ir::Module;
use kiln_optimizer::induction::{
    Counted, ExitTest, Induction, increments, surely_ends, trip_count,
};
use kiln_optimizer::loops::{Guard, latch};

use crate::files::{compile, run_pass};

fn loop_of(header: &str) -> (Module, Loop) {
    let source = format!(
        "kernel void k(volatile global int *p, int n, uint u, long l) {{ for ({header}) *p = 0; }}"
    );
    let mut m = compile("test.cl", &source);
    run_pass(&mut m, "simplify");
    let lp = m.nested_ops(m.root()).into_iter().find_map(|op| m.cast(op));
    (m, lp.expect(header))
}

#[test]
fn a_loop_is_counted_only_if_its_counter_cannot_wrap() {
    // Whether it is counted, whether it surely ends, and its trip count.
    let cases = [
        ("int i = 0; i < n; i++", true, true, None),
        ("int i = 0; n > i; i++", true, true, None),
        ("int i = 0; n < i; i++", false, false, None),
        ("int i = 0; i <= n; i += 3", true, true, None),
        ("int i = 9; i >= 0; i -= 3", true, true, Some(4)),
        ("uint i = 0; i < u; i++", true, true, None),
        ("uint i = 0; u > i; i++", true, true, None),
        ("uint i = 0; i <= u; i++", false, false, None),
        ("uint i = 0; i < u; i += 2", false, false, None),
        ("uint i = u; i < 0xfffffffe; i += 2", true, true, None),
        ("uint i = u; i < 0xfffffffe; i += 3", false, false, None),
        ("uint i = u; i > 1; i -= 2", true, true, None),
        ("uint i = u; i > 1; i -= 3", false, false, None),
        ("uint i = 0; i != u; i++", true, true, None),
        ("uint i = 5; i != u; i++", false, true, None),
        ("uint i = 0; i != u; i += 2", false, false, None),
        ("uint i = 0; i < l; i++", false, false, None),
        ("int i = 0; i < n; i += n", false, false, None),
        ("int i = 16; i > 0; i >>= 1", false, false, Some(5)),
    ];
    for (header, is_counted, ends, count) in cases {
        let (m, lp) = loop_of(header);
        assert_eq!(Counted::of(&m, lp).is_ok(), is_counted, "{header}");
        assert_eq!(surely_ends(&m, lp), ends, "{header}");
        assert_eq!(
            trip_count(&m, lp, 20).map(|found| found.0),
            count,
            "{header}"
        );
    }
}

#[test]
fn a_bound_that_changes_may_never_be_met() {
    let (m, lp) = loop_of("uint i = 0; i < u; i++, u++");
    assert!(!surely_ends(&m, lp));
}

#[test]
fn the_exit_test_is_read_with_the_counter_on_the_left() {
    let (m, lp) = loop_of("int i = 7; l > i; i = n + i");
    let guard = m.ops(lp.block(&m)).find_map(|op| Guard::of(&m, op));
    let test = ExitTest::of(&m, lp, guard.unwrap()).unwrap();
    assert!(test.stays_while == Predicate::Slt && test.widening.is_some());
    let induction = Induction::of(&m, lp, latch(&m, lp).unwrap(), test.position).unwrap();
    assert_eq!(m.constant_int(induction.start), Some(7));
    assert!(induction.step != induction.value && induction.constant_step(&m).is_none());
}

#[test]
fn a_pointer_steps_by_elements() {
    let (m, lp) = loop_of("; *p; p += 3");
    let latch = latch(&m, lp).unwrap();
    let induction = Induction::of(&m, lp, latch, 0).unwrap();
    let step = m.constant_int(induction.step).unwrap();
    assert_eq!(step * induction.scale.unwrap() as i64, 12);
    assert_eq!(induction.constant_step(&m), None);
    let steps = increments(&m, lp, latch).map(|(_, step)| (step.terms.len(), step.offset));
    assert_eq!(steps.collect::<Vec<_>>(), [(0, 12)]);
}
