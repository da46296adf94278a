//! The address analysis, asked about the stores of small kernels.

use kiln_dialects::cir::Store;
use kiln_ir::{Module, Value};
use kiln_optimizer::address::{Sum, base, offsets};

use crate::files::{compile, run_pass};

/// The addresses of two elements of `p`.
fn addresses(first: &str, second: &str) -> (Module, [Value; 2]) {
    let source = format!(
        "kernel void k(volatile global int *p, int i, int j, uint u, long l, short s) {{
            {first} = 1; {second} = 2;
        }}"
    );
    let mut m = compile("test.cl", &source);
    run_pass(&mut m, "simplify");
    let ops = m.nested_ops(m.root()).into_iter();
    let stores = ops.filter_map(|op| m.cast::<Store>(op));
    let found: Vec<Value> = stores.map(|store| store.address(&m)).collect();
    (m, found.try_into().unwrap())
}

#[test]
fn distances_are_known_only_where_wrapping_cannot_change_them() {
    // The bytes from the first to the second: exactly, and modulo 2^32.
    let cases = [
        ("p[i]", "p[i + 3]", Some(12), Some(12)),
        ("p[i]", "(p + i)[-1]", Some(-4), Some(-4)),
        ("p[l]", "p[l + 1]", Some(4), Some(4)),
        ("p[i]", "p[(long)(i + 1) + 1]", Some(8), Some(8)),
        ("(p + i)[j]", "(p + j)[i]", Some(0), Some(0)),
        ("p[0]", "p[1L << 30]", Some(1 << 32), Some(0)),
        ("p[u]", "p[u + 1]", None, Some(4)),
        ("p[(int)u]", "p[(int)(u + 1)]", None, Some(4)),
        ("p[(int)u]", "p[(long)(int)(u + 1) + 1]", None, Some(8)),
        ("p[i]", "p[(uint)i]", None, Some(0)),
        ("p[l]", "p[(int)l]", None, Some(0)),
        ("p[4 * i - j]", "p[((i + 1) << 2) - j]", None, Some(16)),
        ("p[s]", "p[(short)(s + 1)]", None, None),
        ("p[s]", "p[(ushort)s]", None, None),
        ("p[i * j]", "p[(i + 1) * j]", None, None),
        ("p[i]", "p[j]", None, None),
    ];
    for (first, second, exact, modulo_32) in cases {
        let (m, pair) = addresses(first, second);
        let [a, b] = pair.map(|address| Sum::exact(&m, address));
        let found = (a.terms == b.terms).then(|| b.offset - a.offset);
        assert_eq!(found, exact, "{first} to {second}");
        let [a, b] = pair.map(|address| Sum::modulo_32(&m, address));
        let found = (a.terms == b.terms).then(|| b.offset - a.offset);
        assert_eq!(found, modulo_32, "{first} to {second}, modulo 2^32");
    }
}

#[test]
fn accesses_are_apart_if_neither_reaches_the_other() {
    let (m, pair) = addresses("p[i]", "p[i + 2]");
    let [a, b] = pair.map(|address| Sum::exact(&m, address));
    assert!(a.is_apart_from(8, &b, 64) && b.is_apart_from(64, &a, 8));
    assert!(!a.is_apart_from(9, &b, 1) && !b.is_apart_from(1, &a, 9));
    assert!(!a.is_apart_from(1, &a, 1));
}

#[test]
fn offsets_lead_to_the_base() {
    let (m, [near, far]) = addresses("p[2]", "(p + i)[j]");
    assert_eq!(offsets(&m, far).count(), 2);
    assert_eq!(Sum::exact(&m, near).only_term(), Some(base(&m, far)));
    assert_eq!(Sum::exact(&m, far).only_term(), None);
}
