// Macros that bodies of every kind share. `src/sections.rs` explains the `//@` lines, and
// `src/source.rs` the macros that describe an overload, such as `T`.

//@ define JOIN
#define JOIN_TOKENS(a, b) a##b
#define JOIN(a, b) JOIN_TOKENS(a, b)

//@ define AS
#define AS(type, x) JOIN(as_, type)(x)

//@ define CONVERT
#define CONVERT(type, x) JOIN(convert_, type)(x)

//@ define FRACTION_BITS BIAS
#if BITS == 16
#define FRACTION_BITS 10
#define BIAS 15
#elif BITS == 32
#define FRACTION_BITS 23
#define BIAS 127
#else
#define FRACTION_BITS 52
#define BIAS 1023
#endif

//@ define LITERAL
// A decimal constant, rounded once to the element type.
#if BITS == 32
#define LITERAL(digits) digits##f
#else
#define LITERAL(digits) digits
#endif

//@ define PI
#define PI LITERAL(3.14159265358979323846)

//@ define LN2
#define LN2 LITERAL(0.69314718055994530942)

//@ define INF QUIET_NAN
#define INF ((E)as_float(0x7f800000))
#define QUIET_NAN ((E)as_float(0x7fc00000))

//@ define POWER_OF_TWO
// For an exponent in the normal range.
#define POWER_OF_TWO(exponent) AS(E, (UE)((UE)((exponent) + BIAS) << FRACTION_BITS))

//@ define LEAST_NORMAL
#define LEAST_NORMAL POWER_OF_TWO(1 - BIAS)

//@ define SIGN_BIT
#define SIGN_BIT ((UE)1 << (BITS - 1))

//@ define FLIP_SIGN
// `x`, negated if the top bit of `bits` is set.
#define FLIP_SIGN(x, bits) AS(T, AS(U, x) ^ ((bits) & SIGN_BIT))

//@ define quotient_of
// A GPU's division of `float` may be two ULP out, and this brings that back to a half.
static T quotient_of(T a, T b) {
    T near = a / b;
#if BITS == 32 && !HOST
    T better = near + fma(-near, b, a) / b;
    near = (better == better) & (near != 0) ? better : near;
#endif
    return near;
}
