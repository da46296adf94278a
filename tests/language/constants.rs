//! Literals, and the constant expressions that initialise static variables.

use fastrand::Rng;
use half::f16;

use crate::judge::{Case, Route, compare_cases};
use crate::numbers::{Range, SCALARS, magnitude};
use crate::{pick, seeds};

const OPERATORS: &str = "+ - * / + - * / % << >> & | ^ < <= > >= == != && ||";
const FUNCTIONS: &str = "clz clzl clzll clzs ctz ctzl ctzll popcount popcountl popcountll ffs ffsl \
    ffsll parity parityl parityll clrsb clrsbl clrsbll abs labs llabs bswap16 bswap32 bswap64 \
    bitreverse8 bitreverse16 bitreverse32 bitreverse64 fabs fabsf";
const FUNCTIONS_OF_TWO: &str =
    "rotateleft8 rotateleft32 rotateright16 rotateright64 copysign copysignf";

fn word(random: &mut Rng, words: &'static str) -> &'static str {
    pick(random, &words.split_whitespace().collect::<Vec<_>>())
}

fn integer(random: &mut Rng) -> String {
    let bits = pick(random, &[7, 31, 32, 63, 64, 127]);
    let (value, suffix) = (
        magnitude(random, bits),
        pick(random, &["", "", "u", "l", "UL", "ll", "uLL"]),
    );
    match random.u8(..3) {
        0 => format!("{value:#x}{suffix}"),
        1 => format!("0{value:o}{suffix}"),
        _ => format!("{value}{suffix}"),
    }
}

/// A number at or right beside the middle of two `half`s or two `float`s, where rounding twice shows.
fn midpoint(random: &mut Rng) -> String {
    let (bits, single) = (
        random.u16(..0x7bff),
        f32::from_bits(random.u32(0x3000_0000..0x5000_0000)),
    );
    let (sum, own_suffix, name) = match random.bool() {
        true => (
            f16::from_bits(bits).to_f64() + f16::from_bits(bits + 1).to_f64(),
            "h",
            "half",
        ),
        false => (
            f64::from(single) + f64::from(single.next_up()),
            "f",
            "float",
        ),
    };
    let middle = sum / 2.0;
    let raw = middle.to_bits();
    let (fraction, exponent) = (raw & ((1 << 52) - 1), (raw >> 52) as i32 - 1023);
    let digits = match random.u8(..6) {
        0 => format!("{middle:.60}"),
        1 => format!("{middle:.60}1"),
        2 => format!("{:e}", middle.next_up()),
        3 => format!("{:e}", middle.next_down()),
        4 => format!("{middle:.*e}", random.usize(5..25)),
        _ => format!(
            "0x1.{fraction:013x}{}p{exponent}",
            pick(random, &["", "0001"])
        ),
    };
    format!(
        "({name}){digits}{}",
        pick(random, &[own_suffix, own_suffix, "f", ""])
    )
}

fn expression(random: &mut Rng, depth: u32) -> String {
    let choice = if depth == 0 {
        random.u8(..4)
    } else {
        random.u8(4..12)
    };
    let [a, b, c] = [(); 3].map(|()| match depth {
        0 => String::new(),
        _ => {
            let depth = random.u32(..depth);
            expression(random, depth)
        }
    });
    match choice {
        0 => integer(random),
        1 => midpoint(random),
        2 | 3 => pick(random, &SCALARS).literal(random, Range::ANY),
        4 => format!("{}({a})", word(random, "- + ~ !")),
        5 | 6 => format!("({})({a})", pick(random, &SCALARS).name),
        7 => format!("({a} ? {b} : {c})"),
        8 if random.u8(..5) == 0 => {
            format!("__builtin_{}({a}, {b})", word(random, FUNCTIONS_OF_TWO))
        }
        8 => format!("__builtin_{}({a})", word(random, FUNCTIONS)),
        _ => format!("({a} {} {b})", word(random, OPERATORS)),
    }
}

#[test]
fn folding() {
    for (seed, mut random) in seeds(1) {
        let case = |number: u32| {
            let value = expression(&mut random, number % 4);
            Case {
                declarations: format!("constant __typeof__({value}) c{number} = {value};"),
                statements: format!("result = digest(c{number});"),
            }
        };
        let cases: Vec<Case> = (0..1200).map(case).collect();
        compare_cases(&format!("constants-{seed}"), &cases, 400, &[Route::Native]);
    }
}
