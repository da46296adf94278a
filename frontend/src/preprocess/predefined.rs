//! The macros that OpenCL C predefines, looked up by name so that unused ones cost nothing.

use std::f64::consts;

use super::builtins::builtin_macro;
use super::define::Binding;
use crate::Options;
use crate::extensions::IMAGES;

/// What follows the name in the macro's definition.
pub fn definition(name: &str, options: &Options) -> Option<String> {
    let body = match name {
        "kernel_exec" | "__kernel_exec" => {
            return Some(
                "(X, typen) __kernel __attribute__((work_group_size_hint(X, 1, 1))) \
                 __attribute__((vec_type_hint(typen)))"
                    .into(),
            );
        }
        "ATOMIC_VAR_INIT" if options.is_at_least_2_0() => return Some("(x) (x)".into()),
        "ATOMIC_FLAG_INIT" if options.is_at_least_2_0() => "0".into(),
        "__OPENCL_VERSION__" => options
            .device_version
            .unwrap_or(options.version as u32)
            .to_string(),
        "__OPENCL_C_VERSION__" => (options.version as u32).to_string(),
        "__IMAGE_SUPPORT__" if options.has_extension(IMAGES) => "1".into(),
        "__FINITE_MATH_ONLY__" => {
            u8::from(options.all_float_flags().contains(Options::FINITE_MATH)).to_string()
        }
        "__SIZEOF_POINTER__" | "__SIZEOF_SIZE_T__" => options.address_bits.bytes().to_string(),
        "__ENDIAN_LITTLE__" | "__STDC__" | "__KILN__" | "__opencl_c_int64" => "1".into(),
        "__FAST_RELAXED_MATH__" if options.fast_relaxed_math => "1".into(),
        _ if name.starts_with("__opencl_c_") && !options.is_at_least_2_0() => return None,
        _ if options.has_extension(name) => "1".into(),
        "__ATOMIC_RELAXED" => "0".into(),
        "__ATOMIC_CONSUME" => "1".into(),
        "__ATOMIC_ACQUIRE" => "2".into(),
        "__ATOMIC_RELEASE" => "3".into(),
        "__ATOMIC_ACQ_REL" => "4".into(),
        "__ATOMIC_SEQ_CST" => "5".into(),
        "MAX_WORK_DIM" if options.is_at_least_2_0() => "3".into(),
        _ if name.starts_with("__builtin_") => return builtin_macro(name),
        _ if name.starts_with("__") && name.ends_with("__") => clangs_own(name)?.into(),
        _ => match name.split_once('_') {
            Some(("M", rest)) => mathematical_constant(rest)?,
            Some(("CLK", rest)) => flag(rest)?.into(),
            Some(("FLT" | "DBL" | "HALF", _)) => float_limit(name)?.into(),
            _ => plain(name)?.into(),
        },
    };
    Some(format!(" {body}"))
}

/// The meaning of a name that the preprocessor computes instead of replacing.
pub fn operator(name: &str) -> Binding {
    match name {
        "__LINE__" => Binding::Line,
        "__FILE__" => Binding::File,
        "__COUNTER__" => Binding::Counter,
        "_Pragma" => Binding::PragmaOperator,
        "__has_include" => Binding::HasInclude,
        "__has_attribute" => Binding::HasAttribute,
        "__has_builtin" => Binding::HasBuiltin,
        "__has_c_attribute" | "__has_feature" | "__has_extension" | "__has_warning" => {
            Binding::HasNothing
        }
        _ => Binding::Undefined,
    }
}

fn mathematical_constant(name: &str) -> Option<String> {
    let (name, suffix) = match name.rsplit_once('_') {
        Some((name, "F")) => (name, "f"),
        Some((name, "H")) => (name, "h"),
        _ => (name, ""),
    };
    let value = match name {
        "E" => consts::E,
        "LOG2E" => consts::LOG2_E,
        "LOG10E" => consts::LOG10_E,
        "LN2" => consts::LN_2,
        "LN10" => consts::LN_10,
        "PI" => consts::PI,
        "PI_2" => consts::FRAC_PI_2,
        "PI_4" => consts::FRAC_PI_4,
        "1_PI" => consts::FRAC_1_PI,
        "2_PI" => consts::FRAC_2_PI,
        "2_SQRTPI" => consts::FRAC_2_SQRT_PI,
        "SQRT2" => consts::SQRT_2,
        "SQRT1_2" => consts::FRAC_1_SQRT_2,
        _ => return None,
    };
    Some(format!("{value}{suffix}"))
}

fn plain(name: &str) -> Option<&'static str> {
    Some(match name {
        "CL_VERSION_1_0" => "100",
        "CL_VERSION_1_1" => "110",
        "CL_VERSION_1_2" => "120",
        "CL_VERSION_2_0" => "200",
        "CL_VERSION_3_0" => "300",
        "CL_VERSION_3_1" => "310",
        "NULL" => "((void*)0)",
        "CHAR_BIT" => "8",
        "CHAR_MAX" | "SCHAR_MAX" => "127",
        "CHAR_MIN" | "SCHAR_MIN" => "(-128)",
        "UCHAR_MAX" => "255",
        "SHRT_MAX" => "32767",
        "SHRT_MIN" => "(-32768)",
        "USHRT_MAX" => "65535",
        "INT_MAX" | "FP_ILOGBNAN" => "2147483647",
        "INT_MIN" | "FP_ILOGB0" => "(-2147483647-1)",
        "UINT_MAX" => "0xffffffff",
        "LONG_MAX" => "0x7fffffffffffffffL",
        "LONG_MIN" => "(-0x7fffffffffffffffL-1)",
        "ULONG_MAX" => "0xffffffffffffffffUL",
        "INFINITY" | "HUGE_VALF" => "(__builtin_inff())",
        "HUGE_VAL" => "(__builtin_inf())",
        "NAN" => "__builtin_astype(2147483647, float)",
        "MAXFLOAT" => "FLT_MAX",
        _ => return None,
    })
}

/// Those of C and of clang that headers shared with the host ask about.
fn clangs_own(name: &str) -> Option<&'static str> {
    Some(match name.trim_matches('_') {
        "STDC_VERSION" => "199901L",
        // Fixed, so that one source always gives one program.
        "DATE" => "\"Jan  1 1970\"",
        "TIME" => "\"00:00:00\"",
        "LITTLE_ENDIAN" => "1",
        "BYTE_ORDER" | "ORDER_LITTLE_ENDIAN" => "1234",
        "ORDER_BIG_ENDIAN" => "4321",
        "SIZEOF_SHORT" => "2",
        "SIZEOF_INT" | "SIZEOF_FLOAT" => "4",
        "SIZEOF_LONG" | "SIZEOF_DOUBLE" => "8",
        "SIZEOF_LONG_LONG" => "16",
        "LONG_LONG_MAX" => "170141183460469231731687303715884105727LL",
        "FLT_DENORM_MIN" => "0x1.0p-149f",
        "DBL_DENORM_MIN" => "0x1.0p-1074",
        "INT8_TYPE" => "char",
        "UINT8_TYPE" => "uchar",
        "INT16_TYPE" => "short",
        "UINT16_TYPE" => "ushort",
        "INT32_TYPE" => "int",
        "UINT32_TYPE" => "uint",
        "INT64_TYPE" => "long",
        "UINT64_TYPE" => "ulong",
        "SIZE_TYPE" | "UINTPTR_TYPE" => "size_t",
        "PTRDIFF_TYPE" | "INTPTR_TYPE" => "ptrdiff_t",
        stem @ ("CHAR_BIT" | "SCHAR_MAX" | "SHRT_MAX" | "INT_MAX" | "LONG_MAX") => plain(stem)?,
        stem => float_limit(stem)?,
    })
}

fn float_limit(name: &str) -> Option<&'static str> {
    Some(match name {
        "DBL_DIG" => "15",
        "DBL_EPSILON" => "0x1.0p-52",
        "DBL_MANT_DIG" => "53",
        "DBL_MAX" => "0x1.fffffffffffffp1023",
        "DBL_MAX_10_EXP" => "308",
        "DBL_MAX_EXP" => "1024",
        "DBL_MIN" => "0x1.0p-1022",
        "DBL_MIN_10_EXP" => "(-307)",
        "DBL_MIN_EXP" => "(-1021)",
        "DBL_RADIX" => "2",
        "FLT_DIG" => "6",
        "FLT_EPSILON" => "0x1.0p-23f",
        "FLT_MANT_DIG" => "24",
        "FLT_MAX" => "0x1.fffffep127f",
        "FLT_MAX_10_EXP" => "38",
        "FLT_MAX_EXP" => "128",
        "FLT_MIN" => "0x1.0p-126f",
        "FLT_MIN_10_EXP" => "(-37)",
        "FLT_MIN_EXP" => "(-125)",
        "FLT_RADIX" => "2",
        "HALF_DIG" => "3",
        "HALF_EPSILON" => "0x1.0p-10h",
        "HALF_MANT_DIG" => "11",
        "HALF_MAX" => "0x1.ffcp15h",
        "HALF_MAX_10_EXP" => "4",
        "HALF_MAX_EXP" => "16",
        "HALF_MIN" => "0x1.0p-14h",
        "HALF_MIN_10_EXP" => "(-4)",
        "HALF_MIN_EXP" => "(-13)",
        "HALF_RADIX" => "2",
        _ => return None,
    })
}

/// Fences, sampler properties, and the orders and types of image channels, without `CLK_`.
fn flag(name: &str) -> Option<&'static str> {
    Some(match name {
        "LOCAL_MEM_FENCE" => "0x01",
        "GLOBAL_MEM_FENCE" => "0x02",
        "IMAGE_MEM_FENCE" => "0x04",
        "ADDRESS_NONE" => "0",
        "NORMALIZED_COORDS_FALSE" => "0",
        "NORMALIZED_COORDS_TRUE" => "1",
        "ADDRESS_CLAMP_TO_EDGE" => "2",
        "ADDRESS_CLAMP" => "4",
        "ADDRESS_REPEAT" => "6",
        "ADDRESS_MIRRORED_REPEAT" => "8",
        "FILTER_NEAREST" => "0x10",
        "FILTER_LINEAR" => "0x20",
        "R" => "0x10B0",
        "A" => "0x10B1",
        "RG" => "0x10B2",
        "RA" => "0x10B3",
        "RGB" => "0x10B4",
        "RGBA" => "0x10B5",
        "BGRA" => "0x10B6",
        "ARGB" => "0x10B7",
        "INTENSITY" => "0x10B8",
        "LUMINANCE" => "0x10B9",
        "Rx" => "0x10BA",
        "RGx" => "0x10BB",
        "RGBx" => "0x10BC",
        "DEPTH" => "0x10BD",
        "DEPTH_STENCIL" => "0x10BE",
        "sRGB" => "0x10BF",
        "sRGBx" => "0x10C0",
        "sRGBA" => "0x10C1",
        "sBGRA" => "0x10C2",
        "ABGR" => "0x10C3",
        "SNORM_INT8" => "0x10D0",
        "SNORM_INT16" => "0x10D1",
        "UNORM_INT8" => "0x10D2",
        "UNORM_INT16" => "0x10D3",
        "UNORM_SHORT_565" => "0x10D4",
        "UNORM_SHORT_555" => "0x10D5",
        "UNORM_INT_101010" => "0x10D6",
        "SIGNED_INT8" => "0x10D7",
        "SIGNED_INT16" => "0x10D8",
        "SIGNED_INT32" => "0x10D9",
        "UNSIGNED_INT8" => "0x10DA",
        "UNSIGNED_INT16" => "0x10DB",
        "UNSIGNED_INT32" => "0x10DC",
        "HALF_FLOAT" => "0x10DD",
        "FLOAT" => "0x10DE",
        "UNORM_INT24" => "0x10DF",
        "UNORM_INT_101010_2" => "0x10E0",
        _ => return None,
    })
}
