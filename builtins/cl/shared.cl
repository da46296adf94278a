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

//@ define PI_LOW
// What PI has lost.
#if BITS == 32
#define PI_LOW -0x1.777a5cp-24f
#else
#define PI_LOW 0x1.1a62633145c07p-53
#endif

//@ define LN2
#define LN2 LITERAL(0.69314718055994530942)

//@ define LN2_HIGH LN2_LOW
// The first part is short, so that its product with an exponent is exact.
#if BITS == 32
#define LN2_HIGH 0x1.62e4p-1f
#define LN2_LOW 0x1.7f7d1cp-20f
#else
#define LN2_HIGH 0x1.62e42fefa4p-1
#define LN2_LOW -0x1.8432a1b0e2634p-43
#endif

//@ define SHIFTER
// Adding it rounds a small number to an integer, which it leaves in the low bits.
#define SHIFTER ((T)1.5f * POWER_OF_TWO(FRACTION_BITS))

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

//@ define exact_mad
// a * b + c where the two nearly cancel, as `fma` would give it. Without the instruction, halves of
// the factors have exact products.
static T exact_mad(T a, T b, T c) {
#if FUSED
    return fma(a, b, c);
#else
    const U upper = ~(U)0 << (FRACTION_BITS + 2) / 2;
    T a_high = AS(T, AS(U, a) & upper), b_high = AS(T, AS(U, b) & upper);
    T a_low = a - a_high, b_low = b - b_high;
    return a_high * b_high + c + a_high * b_low + a_low * b_high + a_low * b_low;
#endif
}

//@ define quotient_of
// A GPU's division of `float` may be two ULP out, and this brings that back to a half.
static T quotient_of(T a, T b) {
    T near = a / b;
#if BITS == 32 && !HOST
    T better = near + fma(-near, b, a) / b;
    near = (better == better) & (near != 0) ? copysign(better, near) : near;
#endif
    return near;
}
