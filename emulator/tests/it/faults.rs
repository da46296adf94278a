//! What a card would get wrong in silence is a failure here.

use kiln_emulator::Counts;

use crate::run;

/// `%rd0` is the buffer, and `%r0` the thread.
fn kernel(body: &str) -> String {
    format!(
        ".version 7.8 .target sm_90 .address_size 64
        .const .align 4 .b32 table[2] = {{1, 2}};
        .entry k(.param .u64 .ptr .global .align 4 buffer) {{
            .reg .b64 %rd<4>; .reg .b32 %r<4>; .reg .pred %p<2>;
            .shared .align 4 .b8 cells[8];
            .shared .align 4 .b8 next[8];
            ld.param.u64 %rd0, [buffer];
            mov.u32 %r0, %tid.x;
            {body}
        }}"
    )
}

#[test]
fn each_broken_rule_is_named() {
    let faults = [
        ("ld.global.u32 %r1, [%rd0+2];", "not aligned"),
        ("ld.global.v2.u32 {%r1, %r2}, [%rd0+4];", "not aligned"),
        ("st.global.u32 [%rd0+16], 1;", "out of bounds"),
        ("st.shared.u32 [cells+8], 1;", "out of bounds"),
        ("ld.shared.u32 %r1, [%rd0];", "out of bounds"),
        ("ld.const.u32 %r1, [%rd0];", "out of bounds"),
        ("ld.global.u32 %r1, [table];", "out of bounds"),
        ("cvta.const.u64 %rd1, table; st.u32 [%rd1], 1;", "read-only"),
        (
            "add.s64 %rd2, %rd0, %rd1; st.global.u32 [%rd2], 1;",
            "never written",
        ),
        ("setp.eq.u32 %p0, %r1, 0; @%p0 ret;", "never written"),
        (
            "setp.eq.u32 %p0, %r0, 0; @%p0 bra A; bar.sync 0; ret; A: bar.sync 0;",
            "different barriers",
        ),
        (
            "shfl.sync.idx.b32 %r1, %r0, 0, 31, 1;",
            "not in the instruction's mask",
        ),
        (
            "frobnicate.u32 %r1, %r0;",
            "unknown instruction `frobnicate.u32`",
        ),
        (
            "add.rn.u32 %r1, %r0, 1;",
            "unknown instruction `add.rn.u32`",
        ),
    ];
    for (body, cause) in faults {
        let error = run(&kernel(body), [1, 2], &[0; 4]).unwrap_err();
        assert!(
            error.contains(cause) && error.contains("line 9"),
            "{body}: {error}"
        );
    }
}

#[test]
fn a_thread_may_wait_for_a_later_one() {
    let body = "setp.eq.u32 %p0, %r0, 63; @%p0 st.global.u32 [%rd0], 1;
        WAIT: ld.volatile.global.u32 %r1, [%rd0]; setp.eq.u32 %p1, %r1, 0; @%p1 bra WAIT;
        red.global.add.u32 [%rd0+4], 1;";
    assert_eq!(run(&kernel(body), [1, 64], &[0; 2]).unwrap().0, [1, 64]);
}

#[test]
fn instructions_and_accesses_are_counted() {
    let body =
        "ld.const.u32 %r1, [table+4]; st.shared.u32 [cells], %r1; st.global.u32 [%rd0], %r1; ret;";
    let expected = Counts {
        instructions: 6 * 6,
        global: 2 * 6,
        shared: 6,
        local: 0,
        ..Counts::default()
    };
    assert_eq!(run(&kernel(body), [2, 3], &[0]), Ok((vec![2], expected)));
}

#[test]
fn approximations_err_up_to_their_bounds() {
    let body = "mul.wide.u32 %rd1, %r0, 4; add.s64 %rd1, %rd0, %rd1; ld.global.f32 %r1, [%rd1];
        div.full.f32 %r1, %r1, 0f3F800000; st.global.f32 [%rd1], %r1;";
    let words: Vec<u32> = (1..=64).map(|n| 1f32.to_bits() + 1000 * n).collect();
    let (results, _) = run(&kernel(body), [1, 64], &words).unwrap();
    let errors: Vec<i32> = (results.iter().zip(&words))
        .map(|(&a, &b)| a as i32 - b as i32)
        .collect();
    assert!(
        errors.iter().all(|error| error.abs() == 2) && errors.contains(&2) && errors.contains(&-2)
    );
}
