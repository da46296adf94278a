// The common transcendental functions of `double`, which inlined run two to four times as fast as
// SLEEF's. Each polynomial interpolates at Chebyshev points, with the relative error that its
// comment gives. The bounds hold whether or not `mad` is fused.

//@ define SHIFTER
// Adding it rounds a small number to an integer, which it leaves in the low bits.
#define SHIFTER 0x1.8p52

//@ define LN2_HIGH LN2_LOW
// The first part is short, so that its product with an exponent is exact.
#define LN2_HIGH 0x1.62e42fefa4p-1
#define LN2_LOW -0x1.8432a1b0e2634p-43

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
#define EXP_SHIFTER (SHIFTER + 2046.0)

// e^r * 2^n for |r| <= ln 2 / 2, where `shifted` is n + EXP_SHIFTER. It scales in two steps, so
// that it overflows and underflows as one product would.
static double scaled_exp(double r, double shifted) {
    double p = mad(mad(double_exp_tail(r), r, 1.0), r, 1.0);
    ulong both = as_ulong(shifted), first = both >> 1;
    return p * as_double(first << 52) * as_double((both - first) << 52);
}

//@ define exp_of_sum
// e^(x + tail), for a tail that is far below 1.
static double exp_of_sum(double x, double tail) {
    x = limit(x, -746.0, 710.0);
    double shifted = mad(x, 0x1.71547652b82fep0, EXP_SHIFTER), n = shifted - EXP_SHIFTER;
    return scaled_exp(mad(n, -LN2_HIGH, x) + mad(n, -LN2_LOW, tail), shifted);
}

//@ exp : double
double body(double x) { return exp_of_sum(x, -0.0); }

//@ exp2 : double
double body(double x) {
    x = limit(x, -1076.0, 1025.0);
    double shifted = x + EXP_SHIFTER;
    return scaled_exp((x - (shifted - EXP_SHIFTER)) * LN2, shifted);
}

//@ exp10 : double
double body(double x) {
    x = limit(x, -324.0, 309.0);
    double shifted = mad(x, 0x1.a934f0979a371p1, EXP_SHIFTER), n = shifted - EXP_SHIFTER;
    double r = mad(n, 0x1.80433b83b532ap-44, mad(n, -0x1.34413509f8p-2, x));
    return scaled_exp(r * 0x1.26bb1bbb55516p1, shifted);
}

//@ define split_double
// For x > 0, gives f in [sqrt(1/2) - 1, sqrt(2) - 1] and e, with x = (1 + f) * 2^e.
static double split_double(double x, double *e) {
    const ulong root_half = 0x3fe6a09e667f3bcd;
    bool is_tiny = x < 0x1p-1022;
    ulong bits = as_ulong(x * (is_tiny ? 0x1p52 : 1.0)) + (as_ulong(1.0) - root_half);
    *e = as_double(bits >> 52 | as_ulong(0x1p52)) - (is_tiny ? 0x1p52 + 1075 : 0x1p52 + 1023);
    return as_double((bits & 0xfffffffffffff) + root_half) - 1.0;
}

//@ define log_of_split
// log(1 + f) is 2 atanh(s), and 2 s is f - s f.
static double log_of_split(double f) {
    double s = f / (f + 2.0), z = s * s;
    // 5e-18.
    double p = mad(0x1.2b5f68a50d903p-3, z, 0x1.39fdcceb4bb45p-3);
    p = mad(p, z, 0x1.7462b91b8df65p-3);
    p = mad(p, z, 0x1.c71c62d5e53ep-3);
    p = mad(p, z, 0x1.2492492dfd86cp-2);
    p = mad(p, z, 0x1.9999999995273p-2);
    p = mad(p, z, 0x1.5555555555558p-1);
    return mad(s, mad(p, z, -f), f);
}

//@ log : double
double body(double x) {
    double e, rest = log_of_split(split_double(x, &e));
    return finish_logarithm(x, mad(e, LN2_HIGH, mad(e, LN2_LOW, rest)));
}

//@ log2 : double
double body(double x) {
    double e, rest = log_of_split(split_double(x, &e));
    return finish_logarithm(x, mad(rest, 0x1.71547652b82fep0, e));
}

//@ log10 : double
double body(double x) {
    double e, rest = log_of_split(split_double(x, &e));
    double low = mad(rest, 0x1.bcb7b1526e50ep-2, e * -0x1.80433b83b532ap-44);
    return finish_logarithm(x, mad(e, 0x1.34413509f8p-2, low));
}

//@ define precise_log
// log(a) as a sum of two parts, to 2^-62, since in a power its error is multiplied by up to 745.
// Each `fma` gives what a product has lost.
static double precise_log(double a, double *tail) {
    double e, f = split_double(a, &e), divisor = f + 2.0, inverse = 1.0 / divisor, s = f * inverse;
    double s_tail = fma(-s, f, fma(-2.0, s, f)) * inverse;
    double z = s * s, cube = z * s, cube_tail = fma(fma(s, s, -z), s, fma(z, s, -cube));
    const double two_thirds = 0x1.5555555555555p-1;
    double third = two_thirds * cube;
    double third_tail = fma(two_thirds, cube_tail, fma(two_thirds, cube, -third));
    // 8e-22.
    double p = mad(0x1.e03a7acf07f85p-4, z, 0x1.df7ba1f4809c3p-4);
    p = mad(p, z, 0x1.1118cd67251c5p-3);
    p = mad(p, z, 0x1.3b1395b82701ep-3);
    p = mad(p, z, 0x1.745d177ad436ap-3);
    p = mad(p, z, 0x1.c71c71c6ea5acp-3);
    p = mad(p, z, 0x1.2492492492522p-2);
    p = mad(p, z, 0x1.999999999999ap-2);
    double small = fma(cube, fma(p, z, 0x1.5555555555555p-55), third_tail);
    small = fma(fma(z, fma(2.0, z, 2.0), 2.0), s_tail, fma(e, LN2_LOW, small));

    double whole = e * LN2_HIGH, first = fma(2.0, s, whole), second = first + third;
    small += fma(2.0, s, whole - first) + ((first - second) + third);
    double sum = second + small;
    *tail = (second - sum) + small;
    return sum;
}

//@ pow : double
double body(double x, double y) {
#if FUSED
    double a = fabs(x), tail, logarithm = finish_logarithm(a, precise_log(a, &tail));
    double product = y * logarithm;
    tail = fabs(product) < 746.0 ? fma(y, tail, fma(y, logarithm, -product)) : 0.0;
    return with_sign_of_power(x, y, exp_of_sum(product, tail));
#else
    double result = __sleef_pow(x, y);
    // SLEEF overflows slightly too early.
    if (fabs(result) == INF) {
        double root = __sleef_pow(fabs(x), y * 0.5);
        result = y == 1.0 ? x : copysign(root > 0x1p511 ? root * root : INF, result);
    }
    return result;
#endif
}

//@ define sine_of_rest
// sin(a - n * pi), where that angle is within a little more than pi / 2. It needs a fused `mad`.
static double sine_of_rest(double a, double n) {
    double r = mad(n, -0x1.921fb54442d18p1, a);
    r = mad(n, -0x1.1a62633145c07p-53, r);
    r = mad(n, 0x1.f1976b7ed8fbcp-109, r);
    double z = r * r;
    // 1e-18.
    double p = mad(0x1.89a43bea5b135p-49, z, -0x1.ae51366b753a9p-41);
    p = mad(p, z, 0x1.612401540ed0fp-33);
    p = mad(p, z, -0x1.ae6455a1c0795p-26);
    p = mad(p, z, 0x1.71de3a54564dfp-19);
    p = mad(p, z, -0x1.a01a01a018aaap-13);
    p = mad(p, z, 0x1.1111111111107p-7);
    p = mad(p, z, -0x1.5555555555555p-3);
    return mad(p * z, r, r);
}

//@ sin : double
double body(double x) {
    double a = fabs(x), shifted = mad(a, 0x1.45f306dc9c883p-2, SHIFTER);
    double result = FLIP_SIGN(sine_of_rest(a, shifted - SHIFTER), as_ulong(x) ^ as_ulong(shifted) << 63);
    if (!FUSED | (a > 0x1p30))
        result = __sleef_sin(x);
    return result;
}

//@ cos : double
double body(double x) {
    double a = fabs(x), shifted = mad(a, 0x1.45f306dc9c883p-2, 0.5) + SHIFTER;
    double result = FLIP_SIGN(sine_of_rest(a, (shifted - SHIFTER) - 0.5), as_ulong(shifted) << 63);
    if (!FUSED | (a > 0x1p30))
        result = __sleef_cos(x);
    return result;
}

//@ tanh : double
double body(double x) {
    double a = fabs(x), z = a * a;
    // 3e-17.
    double p = mad(-0x1.21522c06d082ap-16, z, 0x1.4ddd5fb800f82p-14);
    p = mad(p, z, -0x1.e3f90249802dbp-13);
    p = mad(p, z, 0x1.33fc7f7473d21p-11);
    p = mad(p, z, -0x1.7d80275a99754p-10);
    p = mad(p, z, 0x1.d6d17faac7499p-9);
    p = mad(p, z, -0x1.226e29216080bp-7);
    p = mad(p, z, 0x1.664f4836ffb5ep-6);
    p = mad(p, z, -0x1.ba1ba1b92a52cp-5);
    p = mad(p, z, 0x1.11111111107acp-3);
    p = mad(p, z, -0x1.5555555555553p-2);
    double near = mad(p * z, a, a), far = 1.0 - 2.0 / (exp(2.0 * a) + 1.0);
    return copysign(a < 0.625 ? near : far, x);
}

//@ erf : double
double body(double x) {
    double a = fabs(x), z = a * a;
    // 7e-18.
    double p = mad(-0x1.ac9585a44fe29p-31, z, 0x1.d76af6ca49787p-27);
    p = mad(p, z, -0x1.5c131500d3f88p-23);
    p = mad(p, z, 0x1.b981d78881a5dp-20);
    p = mad(p, z, -0x1.f4ca838adb73bp-17);
    p = mad(p, z, 0x1.f9a2be4f731a1p-14);
    p = mad(p, z, -0x1.c02db0665e53dp-11);
    p = mad(p, z, 0x1.565bccfa44156p-8);
    p = mad(p, z, -0x1.b82ce31203772p-6);
    p = mad(p, z, 0x1.ce2f21a040f66p-4);
    p = mad(p, z, -0x1.812746b0379c1p-2);
    p = mad(p, z, 0x1.20dd750429b6dp0);
    double result = p * a;
    if (a > 1.0)
        result = 1.0 - erfc(a);
    return copysign(result, x);
}

//@ erfc : double
double body(double x) {
    double a = fabs(x);
    a = 27.3 < a ? 27.3 : a;
    // erfc(a) = exp(-a^2) * t * p(t - 1/2).
    double t = 4.0 / (4.0 + a), u = t - 0.5;
    // 4e-17.
    double p = mad(0x1.c4a8c44b65374p-10, u, -0x1.03a8cfa1ad2d1p-8);
    p = mad(p, u, -0x1.5fd1e20dd9acdp-10);
    p = mad(p, u, 0x1.1283ff3cb1edcp-7);
    p = mad(p, u, 0x1.72a0e1cbb6988p-9);
    p = mad(p, u, -0x1.c9ba48eab13d1p-7);
    p = mad(p, u, -0x1.801d3c9dd52adp-7);
    p = mad(p, u, 0x1.3b5eb370563d2p-6);
    p = mad(p, u, 0x1.3c79a01538b26p-5);
    p = mad(p, u, -0x1.e832ea1fff0cep-9);
    p = mad(p, u, -0x1.72cdf4f792608p-4);
    p = mad(p, u, -0x1.dd281e17aeec8p-4);
    p = mad(p, u, 0x1.269b5713cb346p-5);
    p = mad(p, u, 0x1.908f46bf8115ep-2);
    p = mad(p, u, 0x1.b00c052af1b69p-1);
    p = mad(p, u, 0x1.38dbd2c9778e3p0);
    p = mad(p, u, 0x1.645fd8a4bcd9bp0);
    p = mad(p, u, 0x1.52cac2370e51ap0);
    p = mad(p, u, 0x1.14eacb1ad0351p0);
    p = mad(p, u, 0x1.8be202d26c748p-1);
    p = mad(p, u, 0x1.f3fe31ecb49bfp-2);
    p = mad(p, u, 0x1.18932bf08e154p-2);
    // The square of the upper half of a is exact.
    double high = as_double(as_ulong(a) & 0xfffffffff8000000), rest = (high - a) * (high + a);
    double tail = exp_of_sum(-high * high, rest) * (p * t), head = 2.0 - tail;
    return x < 0.0 ? head : tail;
}
