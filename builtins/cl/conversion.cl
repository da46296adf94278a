// The conversions that are more than a cast: those that saturate, or round another way.

//@ define RESULT_DIGITS RESULT_MAX RESULT_MIN
#define RESULT_DIGITS (RESULT_BITS - RESULT_SIGNED)
#define RESULT_MAX (~0UL >> (64 - RESULT_DIGITS))
#define RESULT_MIN (RESULT_SIGNED ? (long)~RESULT_MAX : 0L)

//@ convert : integer to-integer
R body(T x) {
#if RESULT_DIGITS < BITS - SIGNED
    x = min(x, (T)RESULT_MAX);
#endif
#if SIGNED && (!RESULT_SIGNED || RESULT_BITS < BITS)
    x = max(x, (T)RESULT_MIN);
#endif
    return (R)x;
}

//@ define PTX_CONVERSION
// The intrinsic for a `cvt`, such as `llvm.nvvm.f2i.rn`, from LLVM's letters for the two types.
#if NEAREST_EVEN
#define PTX_MODE $rn
#elif UP
#define PTX_MODE $rp
#elif DOWN
#define PTX_MODE $rm
#else
#define PTX_MODE $rz
#endif
#define PTX_float f
#define PTX_double d
#define PTX_int i
#define PTX_uint ui
#define PTX_long ll
#define PTX_ulong ull
#define PTX_CONVERSION(from, to) \
    JOIN(JOIN(JOIN(llvm$nvvm$, JOIN(PTX_, from)), 2), JOIN(JOIN(PTX_, to), PTX_MODE))

//@ convert : nvidia real to-integer
// `cvt` saturates. It makes 0 of a NaN only where neither side has 64 bits.
#if RESULT_BITS < 32
#define WORD int
#else
#define WORD R
#endif
WORD PTX_CONVERSION(T, WORD)(T);
R body(T x) {
    WORD whole = PTX_CONVERSION(T, WORD)(x);
#if SATURATE && (BITS == 64 || RESULT_BITS == 64)
    whole = x == x ? whole : 0;
#endif
#if SATURATE && RESULT_BITS < 32
    whole = clamp(whole, (int)RESULT_MIN, (int)RESULT_MAX);
#endif
    return whole;
}

//@ convert : nvidia to-real
#if BITS < 32
R body(T x) { return x; }
#else
R PTX_CONVERSION(T, R)(T);
R body(T x) { return PTX_CONVERSION(T, R)(x); }
#endif

//@ convert : real to-integer
R body(T x) {
#if NEAREST_EVEN
    x = rint(x);
#elif UP
    x = ceil(x);
#elif DOWN
    x = floor(x);
#endif
#if !SATURATE
    return (R)x;
#else
#if RESULT_SIGNED
    x = x == x ? x : 0;
#endif
#if RESULT_DIGITS <= FRACTION_BITS
    return (R)clamp(x, (T)RESULT_MIN, (T)RESULT_MAX);
#else
    // The type cannot hold RESULT_MAX, so cut off just below the next number.
    T end = POWER_OF_TWO(RESULT_DIGITS);
    R inside = (R)clamp(x, (T)RESULT_MIN, AS(T, AS(U, end) - 1));
    return x >= end ? (R)RESULT_MAX : inside;
#endif
#endif
}

//@ define step_to_mode
#if RESULT_BITS == 32
#define RESULT_INTEGER int
#else
#define RESULT_INTEGER long
#endif

// Given the nearest number and which side of the exact one it is on, rounds as the name says.
static R step_to_mode(R nearest, bool is_above, bool is_below) {
    RESULT_INTEGER bits = AS(RESULT_INTEGER, nearest), upward = bits < 0 ? -1 : 1;
#if UP
    bits += is_below ? upward : 0;
#elif DOWN
    bits -= is_above ? upward : 0;
#else
    bits -= (is_above & (bits > 0)) | (is_below & (bits < 0));
#endif
    return AS(R, bits);
}

//@ convert : double to-float
R body(T x) {
    R nearest = (R)x;
    return step_to_mode(nearest, (T)nearest > x, (T)nearest < x);
}

//@ convert : integer to-real
R body(T x) {
    R nearest = (R)x;
    // The largest integers round up to a number that their type cannot hold.
    bool is_beyond = nearest >= (R)(1UL << (BITS - SIGNED - 1)) * 2;
    T back = (T)(is_beyond ? 0 : nearest);
    return step_to_mode(nearest, is_beyond | (back > x), !is_beyond & (back < x));
}
