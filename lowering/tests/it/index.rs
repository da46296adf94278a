use kiln_abi::target::{AddressBits, Target};

use crate::{llvm_ir, lower, run};

/// Each op, when it is defined, and its value in C. `a` and `b` are signed, `u` and `v` unsigned,
/// and all are wide enough not to overflow.
const OPS: [(&str, &str, &str); 20] = [
    ("add", "1", "a + b"),
    ("sub", "1", "a - b"),
    ("mul", "1", "a * b"),
    ("divs", "FITS", "a / b"),
    ("divu", "v", "u / v"),
    (
        "ceildivs",
        "FITS",
        "(b > 0) == (a > 0) && a ? (a + (b > 0 ? -1 : 1)) / b + 1 : a / b",
    ),
    ("ceildivu", "v", "(u + v - 1) / v"),
    ("floordivs", "FITS", "(a - (a % b + b) % b) / b"),
    ("rems", "FITS", "a % b"),
    ("remu", "v", "u % v"),
    ("maxs", "1", "a > b ? a : b"),
    ("maxu", "1", "u > v ? u : v"),
    ("mins", "1", "a < b ? a : b"),
    ("minu", "1", "u < v ? u : v"),
    ("shl", "v < BITS", "u << v"),
    ("shrs", "v < BITS", "a >> v"),
    ("shru", "v < BITS", "u >> v"),
    ("and", "1", "a & b"),
    ("or", "1", "a | b"),
    ("xor", "1", "a ^ b"),
];

/// More bodies that give `%r`, with their values in C.
const OTHERS: [(&str, &str); 6] = [
    ("%r = index.sizeof", "BITS"),
    ("%r = index.constant 4294967301", "4294967301"),
    (
        "%t = index.casts %a : index to i8\n%r = index.castu %t : i8 to index",
        "(uint8_t)a",
    ),
    (
        "%t = index.castu %a : index to i48\n%r = index.casts %t : i48 to index",
        "(int64_t)(u << 16) >> 16",
    ),
    (
        "%t = index.cmp ult(%a, %b)\n%r = index.casts %t : i1 to index",
        "-(u < v)",
    ),
    (
        "%t = index.cmp sge(%a, %b)\n%r = index.castu %t : i1 to index",
        "a >= b",
    ),
];

#[test]
fn every_op_is_right_at_both_widths() {
    let binary =
        OPS.map(|(op, defined, value)| (format!("%r = index.{op} %a, %b"), defined, value));
    let others = OTHERS.map(|(body, value)| (body.into(), "1", value));
    let (mut cir, mut checks) = (String::new(), String::new());
    for (n, (body, defined, value)) in binary.into_iter().chain(others).enumerate() {
        cir += &format!(
            "cir.func @f{n}(%a: index, %b: index) -> index {{\n{body}\ncir.return %r\n}}\n"
        );
        checks += &format!(
            "T f{n}(T, T); if (({defined}) && f{n}(a, b) != (T)({value})) puts(\"f{n}\");\n"
        );
    }
    for width in [AddressBits::Bits32, AddressBits::Bits64] {
        let (bits, name) = (width.bits(), format!("index{}", width.bits()));
        let c = format!(
            "#define BITS {bits}
             #define FITS b && (a != INT{bits}_MIN || b != -1)
             typedef int{bits}_t T;
             T edges[] = {{0, 1, -1, 2, -2, 7, -7, 31, 63, -64, 1000, INT{bits}_MAX, INT{bits}_MIN}};
             int main() {{
               for (int i = 0; i < 13 * 13; i++) {{
                 __int128 a = edges[i / 13], b = edges[i % 13], u = (uint{bits}_t)a, v = (uint{bits}_t)b;
                 {checks}
               }}
               puts(\"done\");
             }}"
        );
        // Arithmetic on integers is the same on any target.
        let ir = llvm_ir(&name, &lower(&cir, Target::Spir(width)));
        let ir = ir
            .replace("internal spir_func", "")
            .replace("\ntarget ", "\n; ");
        assert_eq!(run(&name, &ir, &c), "done\n");
    }
}
