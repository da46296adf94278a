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
        "bzero" => "(p, n) ((void)__builtin_memset(p, 0, n))",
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

/// `add_overflow`, `umull_overflow` and the like.
fn checked(operation: &str) -> Option<String> {
    let mut stems = [("add", "+"), ("sub", "-"), ("mul", "*")].into_iter();
    let (stem, operator) = stems.find(|(stem, _)| operation.contains(stem))?;
    let cast = match operation.split_once(stem)? {
        ("", "") => "",
        ("s", "") => "(int)",
        ("u", "") => "(uint)",
        ("s", "l") => "(long)",
        ("u", "l") => "(ulong)",
        ("s", "ll") => "(__int128_t)",
        ("u", "ll") => "(__uint128_t)",
        _ => return None,
    };
    // The exact result is `__low + __high * 2^128`, unless `__high` is neither 0 nor -1.
    let high = match stem {
        "add" => "int __high = (__low < __x) - (__a < 0) - (__b < 0);",
        "sub" => "int __high = (__b < 0) - (__a < 0) - (__x < __y);",
        _ => {
            "if (__a < 0) __x = -__x; if (__b < 0) __y = -__y; \
             __uint128_t __cross = (__x >> 64) * (ulong)__y + (__y >> 64) * (ulong)__x \
                 + ((__uint128_t)(ulong)__x * (ulong)__y >> 64); \
             int __high = (!!(__x >> 64) & !!(__y >> 64)) | !!(__cross >> 64) \
                 ? 1 : -(((__a < 0) != (__b < 0)) & (__low != 0));"
        }
    };
    Some(format!(
        "(a, b, p) ({{ __auto_type __a = {cast}(a); __auto_type __b = {cast}(b); \
         __auto_type __p = (p); __uint128_t __x = __a, __y = __b, __low = __x {operator} __y; \
         {high} __auto_type __r = *__p = __low; \
         (bool)(((__uint128_t)__r != __low) | (-(__r < 0) != __high)); }})"
    ))
}
