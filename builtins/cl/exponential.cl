// Exponentials, logarithms and powers.
//
// The `float` polynomials are minimax fits, with the relative error that each comment gives.
// The bounds hold whether or not `mad` is fused.

//@ define ROUNDER scale_by_rounded
// Adding ROUNDER rounds a small number to an integer n, and leaves n + 2 * 127 in the low bits.
#define ROUNDER (0x1.8p23f + 254.0f)

// p * 2^n, in two steps so that it overflows and underflows as one product would.
static float scale_by_rounded(float p, float rounded) {
    uint both = as_uint(rounded), first = both >> 1;
    return p * as_float(first << 23) * as_float((both - first) << 23);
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

//@ exp half_exp : float
float body(float x) {
    float rounded, r = reduce_by_ln2(limit(x, -104.0f, 89.0f), &rounded);
    return scale_by_rounded(mad(mad(exp_tail(r), r, 1.0f), r, 1.0f), rounded);
}

//@ expm1 : float
float body(float x) {
    float rounded, r = reduce_by_ln2(limit(x, -18.0f, 89.0f), &rounded);
    // Half of 2^n, which itself may overflow.
    float scale = as_float((as_uint(rounded) - 128) << 23);
    float result = 2.0f * mad(mad(exp_tail(r), r * r, r), scale, scale - 0.5f);
    return fabs(x) < 0x1p-25f ? x : result;
}

//@ expm1 cbrt : double
double body(double x) { return JOIN(__sleef_, NAME)(x); }

//@ exp2 half_exp2 : float
float body(float x) {
    x = limit(x, -151.0f, 129.0f);
    float rounded = x + ROUNDER;
    return scale_by_rounded(exp2_near_zero(x - (rounded - ROUNDER)), rounded);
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

//@ native_exp2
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

//@ define split_normal
// For a normal x > 0, gives f in [sqrt(1/2) - 1, sqrt(2) - 1] and e, with x = (1 + f) * 2^e.
static float split_normal(float x, int *e) {
    const uint root_half = 0x3f3504f3;
    uint bits = as_uint(x) - root_half;
    *e = as_int(bits) >> 23;
    return as_float((bits & 0x7fffff) + root_half) - 1.0f;
}

//@ define split_positive
// As `split_normal`, for subnormal numbers too.
static float split_positive(float x, float *e) {
    bool is_tiny = x < 0x1p-126f;
    float scale = is_tiny ? 0x1p23f : 1.0f, correction = is_tiny ? 23.0f : 0.0f;
    int exponent;
    float f = split_normal(x * scale, &exponent);
    *e = (float)exponent - correction;
    return f;
}

//@ define log1p_near_zero
// 3e-8 on the range of `split_normal`.
static float log1p_near_zero(float f) {
    float p = mad(0x1.66032ep-4f, f, -0x1.2510ecp-3f);
    p = mad(p, f, 0x1.317eccp-3f);
    p = mad(p, f, -0x1.535aaep-3f);
    p = mad(p, f, 0x1.98d332p-3f);
    p = mad(p, f, -0x1.0004aep-2f);
    p = mad(p, f, 0x1.5556f2p-2f);
    p = mad(p, f, -0x1.fffffap-2f);
    return mad(p, f * f, f);
}

//@ define finish_logarithm
// Keeps `result` for a finite x > 0, and gives the limit or NaN elsewhere.
static T finish_logarithm(T x, T result) {
    T at_most_zero = x == 0 ? -INF : QUIET_NAN;
    result = x < INF ? result : x;
    return x > 0 ? result : at_most_zero;
}

//@ log half_log : float
float body(float x) {
    float e, rest = log1p_near_zero(split_positive(x, &e));
    return finish_logarithm(x, mad(e, LN2, rest));
}

//@ log2 half_log2 : float
float body(float x) {
    float e, rest = log1p_near_zero(split_positive(x, &e));
    return finish_logarithm(x, mad(rest, 0x1.715476p0f, e));
}

//@ log10 half_log10 : float
float body(float x) {
    float e, rest = log1p_near_zero(split_positive(x, &e));
    float low = mad(rest, 0x1.bcb7b2p-2f, e * 0x1.3509f8p-18f);
    return finish_logarithm(x, mad(e, 0x1.344p-2f, low));
}

//@ native_log2
// Takes a subnormal number for one near 2^-127.
float body(float x) {
    int e;
    float f = split_normal(x, &e);
    // 2e-7 on the range of `split_normal`.
    float p = mad(-0x1.2c0f46p-3f, f, 0x1.df331p-3f);
    p = mad(p, f, -0x1.fd152ap-3f);
    p = mad(p, f, 0x1.25f93cp-2f);
    p = mad(p, f, -0x1.70ea8ap-2f);
    p = mad(p, f, 0x1.ec77bap-2f);
    p = mad(p, f, -0x1.71550cp-1f);
    p = mad(p, f, 0x1.715474p0f);
    return finish_logarithm(x, mad(p, f, (float)e));
}

//@ native_log
float body(float x) { return native_log2(x) * LN2; }

//@ native_log10
float body(float x) { return native_log2(x) * 0x1.344136p-2f; }

//@ log1p : float
float body(float x) {
    int e;
    float sum = 1.0f + x, lost = x - (sum - 1.0f);
    float rest = log1p_near_zero(split_normal(sum, &e)) + quotient_of(lost, sum);
    return fabs(x) < 0x1p-25f ? x : finish_logarithm(sum, mad((float)e, LN2, rest));
}

//@ log1p : double
double body(double x) {
    // SLEEF overflows near the top of the range, where the 1 makes no difference.
    if (x > 0x1p100)
        return log(x);
    return __sleef_log1p(x);
}

//@ define power_of_magnitude
// 2^(y * log2(a)) for a >= 0, with NaN where that product is NaN. The product needs more than
// 24 bits, as its error is the result's relative error.
static float power_of_magnitude(float a, float y) {
    float e, f = split_positive(a, &e);
    e = finish_logarithm(a, e);
    // log2(1 + f) = 2 atanh(s) / ln 2. Only the first term of the series needs `double`.
    double s = (double)f / ((double)f + 2.0);
    float z = (float)s * (float)s;
    float p = mad(0x1.58910cp-2f, z, 0x1.a5d042p-2f);
    p = mad(p, z, 0x1.2776ep-1f);
    p = mad(p, z, 0x1.ec709ep-1f);
    double product = (double)y * mad(s, (double)(p * z) + 0x1.71547652b82fep1, (double)e);
    float rounded = limit((float)product, -152.0f, 130.0f) + ROUNDER;
    float r = limit((float)(product - (double)(rounded - ROUNDER)), -1.0f, 1.0f);
    return scale_by_rounded(exp2_near_zero(r), rounded);
}

//@ define with_sign_of_power
// x^y, from `size`, which is |x|^y.
static T with_sign_of_power(T x, T y, T size) {
    T halved = y * (T)0.5f;
    bool is_whole = trunc(y) == y, is_odd = is_whole & (trunc(halved) != halved);
    T result = (fabs(x) == 1) & (y == y) ? 1 : size, with_sign = copysign(result, x);
    result = is_odd ? with_sign : result;
    result = (x < 0) & (x > -INF) & !is_whole ? QUIET_NAN : result;
    return (x == 1) | (y == 0) ? 1 : result;
}

//@ pow : float
float body(float x, float y) { return with_sign_of_power(x, y, power_of_magnitude(fabs(x), y)); }

//@ powr half_powr : float
float body(float x, float y) { return power_of_magnitude(x, y); }

//@ powr : double
double body(double x, double y) {
    double result = pow(fabs(x), y);
    bool is_open = ((y == 0.0) & ((x == 0.0) | (x == INF))) | ((x == 1.0) & (fabs(y) == INF));
    return is_open | !(x >= 0.0) | (y != y) ? QUIET_NAN : result;
}

//@ native_powr
float body(float x, float y) { return native_exp2(y * native_log2(x)); }

//@ __relaxed_pow
// `pow` under the fast-math options, where a negative x needs a whole y.
float body(float x, float y) {
    float result = y == 0 ? 1 : native_powr(fabs(x), y);
    return rint(y * 0.5f) != y * 0.5f ? copysign(result, x) : result;
}

//@ cbrt : float
float body(float x) {
    bool is_small = fabs(x) < 1.0f;
    float a = fabs(x) * (is_small ? 0x1p24f : 0x1p-24f);
    // A third of the bits gives a^(-1/3) to 4%, and each of Newton's steps squares that error.
    float y = as_float(0x54a21d2a - (int)((float)as_int(a) * 0x1.555556p-2f));
    y *= mad(a * y * -0x1.555556p-2f, y * y, 0x1.555556p0f);
    y *= mad(a * y * -0x1.555556p-2f, y * y, 0x1.555556p0f);
    float square = y * y, root = a * square;
    root = mad(mad(-root * root, root, a), square * 0x1.555556p-2f, root);
    root = copysign(root * (is_small ? 0x1p-8f : 0x1p8f), x);
    return (a > 0.0f) & (a < INF) ? root : x;
}

//@ pown : real
T body(T x, int n) {
    // A `float` cannot hold every n, so a large one goes in two parts.
    T result = pow(fabs(x), (T)n);
#if BITS == 32
    if (abs(n) > 1u << 24)
        result = pow(fabs(x), (T)(n - n % 256)) * pow(fabs(x), (T)(n % 256));
#endif
    return FLIP_SIGN(result, AS(U, x) & (U)n << (BITS - 1));
}

//@ rootn : real
T body(T x, int n) {
    T a = fabs(x), exponent = quotient_of(1, n), result = pow(a, exponent);
    // A large logarithm magnifies the rounding error of the exponent.
    T error = fma(-exponent, (T)n, (T)1) * exponent;
    T corrected = mad(result, error * log(a), result);
    result = (result > 0) & (result < INF) ? corrected : result;
    result = FLIP_SIGN(result, AS(U, x) & (U)n << (BITS - 1));
    return (n == 0) | ((x < 0) & ((n & 1) == 0)) ? QUIET_NAN : result;
}
