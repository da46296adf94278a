//! Random nests whose accesses often collide, and random counters near the ends of their types.

use super::{apply, assert_same, kernel_with};
use crate::generator::Random;
use crate::random_programs::seeds;

/// The head of a loop whose counter stays between -3 and 8 while `bound` is at most 7.
fn head(random: &mut Random, name: char, bound: &str) -> String {
    let (first, step) = (random.below(2), random.pick(&[1, 1, 2, 3]));
    let bound = random.pick(&[bound, bound, "6"]);
    match random.below(6) {
        0 => format!("for (int {name} = {bound} - 1; {name} >= {first}; {name} -= {step})"),
        1 => format!("for (int {name} = {first}; {name} <= {bound}; {name} += {step})"),
        2 => format!("for (uint {name} = {first}; {name} < {bound}; {name}++)"),
        _ => format!("for (int {name} = {first}; {name} < {bound}; {name} += {step})"),
    }
}

fn statement(random: &mut Random, index: &str) -> String {
    let mut place = || {
        let array = random.pick(&["a", "a", "a", "a", "a", "((global short *)a)"]);
        let index = if random.one_in(8) { "i + j" } else { index };
        let shift = random.pick(&[
            "0", "0", "0", "1", "-1", "m", "-m", "m - 1", "1 - m", "7", "-9",
        ]);
        format!("{array}[{index} + ({shift}) + 100]")
    };
    let (to, from) = (place(), place());
    match random.below(5) {
        0 => format!("s += {from} ^ i;"),
        1 => format!("if (b[j] & 1) s -= i; else {to} = j;"),
        2 => format!("for (int k = 0; k < 2; k++) (&{to})[k] = {from} * 3 + j;"),
        _ => format!("{to} = {from} * 5 + i * 9 + j;"),
    }
}

#[test]
fn reordered_nests_keep_results() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in seeds(0).flat_map(|seed| 4 * seed..4 * seed + 4) {
        let random = &mut Random(seed);
        let index = random.pick(&[
            "i * m + j",
            "j * n + i",
            "i * 8 + j",
            "i * 5 + j",
            "j * 8 - i",
            "i * 4 + j * 6",
            "i",
            "j",
            "(i * m + j) * 2",
            "i * n + j",
        ]);
        let body: String = (0..=random.below(2))
            .map(|_| statement(random, index))
            .collect();
        let (outer, inner) = (head(random, 'i', "n"), head(random, 'j', "m"));
        let source = format!("int s = 1; {outer} {inner} {{ {body} }} *p = s;");
        let tile = format!("tile sizes={},{}", 2 + random.below(4), 1 + random.below(3));
        let request = random.pick(&["interchange", &tile]);
        let old = kernel_with(&source, false);
        if let Ok(new) = apply(&old, 0, request) {
            let sizes = [[7, 7], [1 + random.below(7), random.below(8)]];
            assert_same(&old, &new, &sizes, &format!("{request}\n{source}"));
            accepted += 1;
        } else {
            refused += 1;
        }
    }
    assert!(
        accepted > refused / 4 && refused > accepted / 4,
        "{accepted} and {refused}"
    );
}

#[test]
fn strip_mined_counters_do_not_overflow() {
    for seed in seeds(0) {
        let random = &mut Random(seed);
        let (ty, start, test, step) = random.pick(&[
            ("int", "INT_MAX - n", "< INT_MAX", "1"),
            ("int", "INT_MAX - 3 - n", "<= INT_MAX - 3", "3"),
            ("int", "INT_MIN + n", "> INT_MIN", "-1"),
            ("int", "INT_MIN + n", "< INT_MAX - 0x10000000", "0x10000000"),
            ("int", "n", "!= -2", "-1"),
            ("uint", "UINT_MAX - n", "< UINT_MAX", "1"),
            ("uint", "n", ">= 2", "-2"),
            ("long", "LONG_MAX - n", "< LONG_MAX - m", "1"),
            ("size_t", "n", "> 0", "-1"),
        ]);
        let source = format!(
            "{ty} i = {start}; uint s = 0; for (; i {test}; i += {step}) s = s * 3 + i; a[0] = s; a[1] = i;"
        );
        let request = format!(
            "tile sizes={}",
            random.pick(&[1, 2, 3, 8, 15, 16, u32::MAX])
        );
        let old = kernel_with(&source, false);
        let new = apply(&old, 0, &request).unwrap_or_else(|why| panic!("{why}\n{source}"));
        assert_same(
            &old,
            &new,
            &[[0, 0], [1, 2], [8, 0], [13, 1]],
            &format!("{request}\n{source}"),
        );
    }
}
