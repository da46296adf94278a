//! Those of clang's `__builtin_*` functions that OpenCL C can spell, as predefined macros.

/// What follows the name in the macro's definition.
pub fn builtin_macro(name: &str) -> Option<String> {
    let name = name.strip_prefix("__builtin_")?;
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let (ty, bytes_reversed) = match &name[stem.len()..] {
        "" => return without_width(name),
        "8" => ("uchar", "((uchar)(x))"),
        "16" => ("ushort", "as_ushort(as_uchar2((ushort)(x)).s10)"),
        "32" => ("uint", "as_uint(as_uchar4((uint)(x)).s3210)"),
        "64" => ("ulong", "as_ulong(as_uchar8((ulong)(x)).s76543210)"),
        _ => return None,
    };
    Some(match stem {
        "bswap" => format!("(x) {bytes_reversed}"),
        "rotateleft" => format!("(x, n) rotate(({ty})(x), ({ty})(n))"),
        "rotateright" => format!("(x, n) rotate(({ty})(x), ({ty})-({ty})(n))"),
        "bitreverse" => {
            let swap = |bits, mask| {
                let mask = format!("({ty})0x{}", String::from(mask).repeat(8));
                format!("__x = (__x & {mask}) << {bits} | (__x >> {bits} & {mask});")
            };
            let swaps = [swap(4, "0f"), swap(2, "33"), swap(1, "55")].concat();
            format!("(x) ({{ {ty} __x = {bytes_reversed}; {swaps} __x; }})")
        }
        _ => return None,
    })
}

fn without_width(name: &str) -> Option<String> {
    if let Some(operation) = name.strip_suffix("_overflow") {
        return checked(operation);
    }
    if let Some(function) = name.strip_prefix("elementwise_") {
        let exists = [
            "max", "min", "ceil", "floor", "trunc", "sqrt", "fma", "copysign", "popcount",
        ]
        .contains(&function);
        return exists.then(|| format!(" {function}"));
    }
    let definition = match name {
        "abs" => "(x) ((int)abs((int)(x)))",
        "labs" | "llabs" => "(x) ((long)abs((long)(x)))",
        "ffs" => "(x) ({ uint __x = (x); __x ? (int)ctz(__x) + 1 : 0; })",
        "ffsl" | "ffsll" => "(x) ({ ulong __x = (x); __x ? (int)ctz(__x) + 1 : 0; })",
        "parity" => "(x) (__builtin_popcount(x) & 1)",
        "parityl" | "parityll" => "(x) (__builtin_popcountl(x) & 1)",
        "isnan" | "isinf" | "isfinite" | "isnormal" | "signbit" => return Some(format!(" {name}")),
        "choose_expr" => {
            "(test, a, b) _Generic((char (*)[1 + !(test)])0, char (*)[1]: a, default: b)"
        }
        "unpredictable" => "(x) ((long)(x))",
        "expect_with_probability" => "(x, ...) ((long)(x))",
        "assume_aligned" => "(p, ...) (p)",
        "prefetch" => "(p, ...) ((void)(p))",
        "nontemporal_load" => "(p) (*(p))",
        "nontemporal_store" => "(x, p) ((void)(*(p) = (x)))",
        _ => return None,
    };
    Some(definition.into())
}

/// `add_overflow`, `umull_overflow` and the like. The exact result is computed in two words.
fn checked(operation: &str) -> Option<String> {
    let mut stems = [("add", "+"), ("sub", "-"), ("mul", "*")].into_iter();
    let (stem, operator) = stems.find(|(stem, _)| operation.contains(stem))?;
    let cast = match operation.split_once(stem)? {
        ("", "") => "",
        ("s", "") => "(int)",
        ("u", "") => "(uint)",
        ("s", "l" | "ll") => "(long)",
        ("u", "l" | "ll") => "(ulong)",
        _ => return None,
    };
    let high = match stem {
        "add" => "__ah + __bh + (__low < (ulong)__a)",
        "sub" => "__ah - __bh - ((ulong)__a < (ulong)__b)",
        _ => "mul_hi((ulong)__a, (ulong)__b) + __ah * __b + __bh * __a",
    };
    Some(format!(
        "(a, b, p) ({{ __auto_type __a = {cast}(a); __auto_type __b = {cast}(b); __auto_type __p = (p); \
         ulong __ah = -(__a < 0), __bh = -(__b < 0), __low = (ulong)__a {operator} (ulong)__b; \
         __auto_type __r = *__p = __low; \
         (bool)((ulong)__r != __low || (ulong)-(__r < 0) != {high}); }})"
    ))
}
