// Exponentials.
//
// In this file and its neighbours, a comment such as "3e-9" gives the relative error of the
// polynomial below it. The bounds hold whether or not `mad` is fused.

//@ define ROUNDER scale_by_rounded
// Adding ROUNDER rounds a small number to an integer n, and leaves n + 2 * 127 in the low bits.
#define ROUNDER (0x1.8p23f + 254.0f)

// p * 2^n, in two steps so that it overflows and underflows as one product would.
static float scale_by_rounded(float p, float rounded) {
#if EXPONENT_OPS
    return __times_power_of_two(p, rounded - ROUNDER);
#else
    uint both = as_uint(rounded), first = both >> 1;
    return p * as_float(first << 23) * as_float((both - first) << 23);
#endif
}

//@ define HEADROOM EXP_HEADROOM
// Near overflow, e^x is computed as e^(x - HEADROOM) * EXP_HEADROOM.
#define HEADROOM 32
#define EXP_HEADROOM LITERAL(0x1.1f43fcc4b662cp46)

//@ define limit
// `clamp` that keeps NaN.
static T limit(T x, T low, T high) {
    x = low > x ? low : x;
    return high < x ? high : x;
}

//@ define exp2_near_zero
// 3e-9 on [-1/2, 1/2].
static float exp2_near_zero(float r) {
    float p = mad(0x1.417a9cp-13f, r, 0x1.5f0948p-10f);
    p = mad(p, r, 0x1.3b2dd2p-7f);
    p = mad(p, r, 0x1.c6af7ap-5f);
    p = mad(p, r, 0x1.ebfbdcp-3f);
    p = mad(p, r, 0x1.62e43p-1f);
    return mad(p, r, 1.0f);
}

//@ define reduce_by_ln2 exp_tail
// x less the nearest multiple n of ln 2. `rounded` is n + ROUNDER.
static float reduce_by_ln2(float x, float *rounded) {
    *rounded = mad(x, 0x1.715476p0f, ROUNDER);
    float n = *rounded - ROUNDER;
    // The first part of ln 2 is short, so that its product is exact.
    return mad(n, -0x1.7f7d1cp-20f, mad(n, -0x1.62e4p-1f, x));
}

// (e^r - 1 - r) / r^2, which leaves 4e-9 in e^r on [-ln 2 / 2, ln 2 / 2].
static float exp_tail(float r) {
    float p = mad(0x1.6a5198p-10f, r, 0x1.12397cp-7f);
    p = mad(p, r, 0x1.5558acp-5f);
    p = mad(p, r, 0x1.555492p-3f);
    return mad(p, r, 0x1.fffffcp-2f);
}

//@ define double_exp_tail
// (e^r - 1 - r) / r^2, for |r| <= ln 2 / 2.
static double double_exp_tail(double r) {
    // 1e-17.
    double p = mad(0x1.af390ba7e6f47p-26, r, 0x1.2891d4ffbb0f9p-22);
    p = mad(p, r, 0x1.71de0d85293b8p-19);
    p = mad(p, r, 0x1.a019b8ca26fcfp-16);
    p = mad(p, r, 0x1.a01a01a7cebcdp-13);
    p = mad(p, r, 0x1.6c16c1789d1d7p-10);
    p = mad(p, r, 0x1.11111111109a6p-7);
    p = mad(p, r, 0x1.5555555553d37p-5);
    p = mad(p, r, 0x1.5555555555556p-3);
    return mad(p, r, 0x1.0000000000001p-1);
}

//@ define EXP_SHIFTER scaled_exp
#define EXP_SHIFTER (0x1.8p52 + 2046.0)

// e^r * 2^n for |r| <= ln 2 / 2, where `shifted` is n + EXP_SHIFTER. It scales in two steps, so
// that it overflows and underflows as one product would.
static double scaled_exp(double r, double shifted) {
    double p = mad(mad(double_exp_tail(r), r, 1.0), r, 1.0);
#if EXPONENT_OPS
    return __times_power_of_two(p, shifted - EXP_SHIFTER);
#else
    ulong both = as_ulong(shifted), first = both >> 1;
    return p * as_double(first << 52) * as_double((both - first) << 52);
#endif
}

//@ define exp_of_sum
// e^(x + tail), for a tail that is far below 1.
static T exp_of_sum(T x, T tail) {
#if BITS == 32
    float rounded, r = reduce_by_ln2(limit(x, -104.0f, 89.0f), &rounded) + tail;
    return scale_by_rounded(mad(mad(exp_tail(r), r, 1.0f), r, 1.0f), rounded);
#else
    x = limit(x, -746.0, 710.0);
    double shifted = mad(x, 0x1.71547652b82fep0, EXP_SHIFTER), n = shifted - EXP_SHIFTER;
    return scaled_exp(mad(n, -LN2_HIGH, x) + mad(n, -LN2_LOW, tail), shifted);
#endif
}

//@ define exponential
static T exponential(T x) {
#if GPU && BITS == 32
    // 2^n * 2^r. The instruction also takes what is beyond the range of n.
    const float rounder = 0x1.8p23f + 127, high = 0x1.715476p0f, low = 0x1.4ae0cp-26f;
    float rounded = fmin(fmax(mad(x, high, rounder), rounder - 126), rounder + 127);
    float r = mad(x, low, mad(x, high, rounder - rounded));
    return native_exp2(r) * as_float(as_uint(rounded) << 23);
#else
    return exp_of_sum(x, (T)-0.0f);
#endif
}

//@ exp half_exp : real
T body(T x) { return exponential(x); }

//@ expm1 : float
float body(float x) {
    float rounded, r = reduce_by_ln2(limit(x, -18.0f, 89.0f), &rounded);
    // Half of 2^n, which itself may overflow.
    float scale = as_float((as_uint(rounded) - 128) << 23);
    float result = 2.0f * mad(mad(exp_tail(r), r * r, r), scale, scale - 0.5f);
    return fabs(x) < 0x1p-25f ? x : result;
}

//@ expm1 : double
double body(double x) {
    double a = limit(x, -40.0, 710.0);
    double shifted = mad(a, 0x1.71547652b82fep0, SHIFTER), n = shifted - SHIFTER;
    double r = mad(n, -LN2_LOW, mad(n, -LN2_HIGH, a));
    // Half of 2^n, which itself may overflow.
    double scale = POWER_OF_TWO(as_long(shifted) - 1);
    double result = 2.0 * mad(mad(double_exp_tail(r), r * r, r), scale, scale - 0.5);
    return fabs(x) < 0x1p-54 ? x : result;
}

//@ exp2 half_exp2 : float host
float body(float x) {
    x = limit(x, -151.0f, 129.0f);
    float rounded = x + ROUNDER;
    return scale_by_rounded(exp2_near_zero(x - (rounded - ROUNDER)), rounded);
}

//@ exp2 : double
double body(double x) {
    x = limit(x, -1076.0, 1025.0);
    double shifted = x + EXP_SHIFTER;
    return scaled_exp((x - (shifted - EXP_SHIFTER)) * LN2, shifted);
}

//@ exp10 half_exp10 : float
float body(float x) {
    x = limit(x, -46.0f, 39.0f);
    float rounded = mad(x, 0x1.a934fp1f, ROUNDER), n = rounded - ROUNDER;
    float r = mad(n, -0x1.3509f8p-18f, mad(n, -0x1.344p-2f, x));
    // 3e-9 on [-log10(2) / 2, log10(2) / 2].
    float p = mad(0x1.a63fbap-3f, r, 0x1.156a26p-1f);
    p = mad(p, r, 0x1.2bd9fcp0f);
    p = mad(p, r, 0x1.046f9cp1f);
    p = mad(p, r, 0x1.53524ap1f);
    p = mad(p, r, 0x1.26bb1cp1f);
    return scale_by_rounded(mad(p, r, 1.0f), rounded);
}

//@ exp10 : double
double body(double x) {
    x = limit(x, -324.0, 309.0);
    double shifted = mad(x, 0x1.a934f0979a371p1, EXP_SHIFTER), n = shifted - EXP_SHIFTER;
    double r = mad(n, 0x1.80433b83b532ap-44, mad(n, -0x1.34413509f8p-2, x));
    return scaled_exp(r * 0x1.26bb1bbb55516p1, shifted);
}

//@ native_exp2 : host
// Gives zero below 2^-126.5 and infinity above 2^127.5, which saves a step of scaling.
float body(float x) {
    x = limit(x, -127.0f, 128.0f);
    float rounded = x + (0x1.8p23f + 127.0f), r = x - (rounded - (0x1.8p23f + 127.0f));
    // 1e-7 on [-1/2, 1/2].
    float p = mad(0x1.5bd97ap-10f, r, 0x1.3ce8b2p-7f);
    p = mad(p, r, 0x1.c6b6dap-5f);
    p = mad(p, r, 0x1.ebf9c2p-3f);
    p = mad(p, r, 0x1.62e42ap-1f);
    return mad(p, r, 1.0f) * as_float(as_uint(rounded) << 23);
}

//@ native_exp
float body(float x) { return native_exp2(x * 0x1.715476p0f); }

//@ native_exp10
float body(float x) { return native_exp2(x * 0x1.a934fp1f); }
