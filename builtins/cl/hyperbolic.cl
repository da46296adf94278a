// Hyperbolic functions and their inverses.

//@ cosh : real
// e^a overflows before e^a / 2 does.
T body(T x) {
    T a = fabs(x), shift = a > 2 * HEADROOM ? HEADROOM : 0, e = exp(a - shift);
    T near = (e + reciprocal(e)) * (T)0.5f, far = e * (EXP_HEADROOM / 2);
    return shift == 0 ? near : far;
}

//@ sinh : real
T body(T x) {
    T a = fabs(x), shift = a > 2 * HEADROOM ? HEADROOM : 0, t = expm1(a - shift), e = t + 1;
    T near = (t + ratio(t, e)) * (T)0.5f, far = e * (EXP_HEADROOM / 2);
    return copysign(shift == 0 ? near : far, x);
}

//@ tanh : float
float body(float x) {
    float a = fabs(x), z = a * a;
    // 5e-9 on [0, 5/8].
    float p = mad(-0x1.7547e2p-8f, z, 0x1.5203f4p-6f);
    p = mad(p, z, -0x1.b836f4p-5f);
    p = mad(p, z, 0x1.1106fcp-3f);
    p = mad(p, z, -0x1.555532p-2f);
    float near = mad(p * z, a, a);
    float sum = native_exp2(a * 0x1.715476p1f) + 1.0f;
    // The host's `native_recip` has too few bits.
    float far = mad(HOST ? 1.0f / sum : native_recip(sum), -2.0f, 1.0f);
    return copysign(a < 0.625f ? near : far, x);
}

//@ tanh : double
double body(double x) {
    double a = fabs(x), t = expm1(2.0 * (20.0 < a ? 20.0 : a));
    return copysign(ratio(t, t + 2.0), x);
}

//@ define SQUARE_LIMIT
// Beyond it a square could overflow, and both inverses are log(2 x).
#define SQUARE_LIMIT (T)0x1p60f

//@ asinh : real
T body(T x) {
    T a = fabs(x), near = a + ratio(a * a, 1 + square_root(mad(a, a, (T)1)));
    return copysign(log1p(a > SQUARE_LIMIT ? a : near) + (a > SQUARE_LIMIT ? LN2 : 0), x);
}

//@ acosh : real
T body(T x) {
    T excess = x - 1, near = excess + square_root(mad(excess, excess, 2 * excess));
    T result = log1p(x > SQUARE_LIMIT ? x : near) + (x > SQUARE_LIMIT ? LN2 : 0);
    return x < 1 ? QUIET_NAN : result;
}

//@ atanh : real
T body(T x) {
    T a = fabs(x), result = log1p(ratio(2 * a, 1 - a)) * (T)0.5f;
    result = a < 1 ? result : QUIET_NAN;
    return copysign(a == 1 ? INF : result, x);
}
