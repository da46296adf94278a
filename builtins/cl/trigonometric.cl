// Circular and hyperbolic functions, and the error function.

//@ define sin_near_zero
// 8e-9 on a little more than [-pi/2, pi/2].
static float sin_near_zero(float r) {
    float z = r * r;
    float p = mad(0x1.5ce4fap-19f, z, -0x1.9f612cp-13f);
    p = mad(p, z, 0x1.110e86p-7f);
    p = mad(p, z, -0x1.55554ap-3f);
    return mad(p * z, r, r);
}

//@ define minus_half_turns HALF_TURN_LIMIT
#define HALF_TURN_LIMIT 0x1p17f

// a - n * pi. With a fused `mad`, this keeps its relative accuracy up to HALF_TURN_LIMIT.
static float minus_half_turns(float a, float n) {
    float r = mad(n, -0x1.921fb6p1f, a);
    r = mad(n, 0x1.777a5cp-24f, r);
    return mad(n, 0x1.ee59dap-49f, r);
}

//@ native_sin
float body(float x) {
    float a = fabs(x), rounded = mad(a, 0x1.45f306p-2f, 0x1.8p23f);
    float sine = sin_near_zero(minus_half_turns(a, rounded - 0x1.8p23f));
    return FLIP_SIGN(sine, as_uint(x) ^ as_uint(rounded) << 31);
}

//@ native_cos
float body(float x) {
    float a = fabs(x), rounded = mad(a, 0x1.45f306p-2f, 0.5f) + 0x1.8p23f;
    float sine = sin_near_zero(minus_half_turns(a, (rounded - 0x1.8p23f) - 0.5f));
    return FLIP_SIGN(sine, as_uint(rounded) << 31);
}

//@ sin cos : float
float body(float x) {
#if FUSED
    float result = JOIN(native_, NAME)(x);
    if (fabs(x) > HALF_TURN_LIMIT)
        result = JOIN(__sleef_, NAME)(x);
    return result;
#else
    return JOIN(__sleef_, NAME)(x);
#endif
}

//@ half_sin
float body(float x) { return sin(x); }

//@ half_cos
float body(float x) { return cos(x); }

//@ half_tan
float body(float x) { return sin(x) / cos(x); }

//@ native_tan
float body(float x) { return native_sin(x) / native_cos(x); }

//@ sincos : real scalar
T body(T x, P1 cosine) {
    *cosine = cos(x);
    return sin(x);
}

//@ define within_one_turn
// x less an even number, in [-1, 1]. SLEEF's `sinpi` and `cospi` take only small arguments.
static T within_one_turn(T x) { return x - 2 * rint(x * (T)0.5f); }

//@ sinpi : real
T body(T x) {
    T r = within_one_turn(x), sine = __sleef_sinpi(r), zero = copysign((T)0, x);
    return r == trunc(r) ? zero : sine;
}

//@ cospi : real
T body(T x) {
    T r = within_one_turn(x), cosine = __sleef_cospi(r);
    return fabs(r) == (T)0.5f ? 0 : cosine;
}

//@ tanpi : real
T body(T x) { return sinpi(x) / cospi(x); }

//@ acospi : real
T body(T x) { return quotient_of(acos(x), PI); }

//@ asinpi : real
T body(T x) { return quotient_of(asin(x), PI); }

//@ atanpi : real
T body(T x) { return quotient_of(atan(x), PI); }

//@ atan2pi : real
T body(T y, T x) { return quotient_of(atan2(y, x), PI); }

//@ cosh : real
// e^a overflows before e^a / 2 does.
T body(T x) {
    T a = fabs(x), shift = a > 2 * HEADROOM ? HEADROOM : 0, e = exp(a - shift);
    T near = mad(e, (T)0.5f, (T)0.5f / e), far = e * (EXP_HEADROOM / 2);
    return shift == 0 ? near : far;
}

//@ sinh : real
T body(T x) {
    T a = fabs(x), shift = a > 2 * HEADROOM ? HEADROOM : 0, t = expm1(a - shift), e = t + 1;
    T near = (t + t / e) * (T)0.5f, far = e * (EXP_HEADROOM / 2);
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
    float near = mad(p * z, a, a), far = 1.0f - 2.0f / (native_exp2(a * 0x1.715476p1f) + 1.0f);
    return copysign(a < 0.625f ? near : far, x);
}

//@ asinh : real
T body(T x) {
    // SLEEF squares its argument, which can overflow.
    if (fabs(x) > LITERAL(0x1p60))
        return copysign(log(fabs(x)) + LN2, x);
    return __sleef_asinh(x);
}

//@ acosh : real
T body(T x) {
    if (fabs(x) > LITERAL(0x1p60))
        return log(x) + LN2;
    return __sleef_acosh(x);
}

//@ erf : float
float body(float x) {
    float a = fabs(x), z = a * a;
    // 6e-8 on [0, 1].
    float p = mad(-0x1.21105p-11f, z, 0x1.40776p-8f);
    p = mad(p, z, -0x1.b54524p-6f);
    p = mad(p, z, 0x1.ce0182p-4f);
    p = mad(p, z, -0x1.81263cp-2f);
    p = mad(p, z, 0x1.20dd74p0f);
    // log2(erfc(a)), which leaves 2e-8 in erf(a) on [1, 4]. Beyond that, erf(a) rounds to 1.
    float u = (4.0f < a ? 4.0f : a) - 1.0f;
    float q = mad(-0x1.b625cep-10f, u, 0x1.abe582p-7f);
    q = mad(q, u, -0x1.e52f2p-5f);
    q = mad(q, u, -0x1.376cbcp0f);
    q = mad(q, u, -0x1.e752d2p1f);
    q = mad(q, u, -0x1.558eaep1f);
    float near = p * a, far = 1.0f - native_exp2(q);
    return copysign(a < 1.0f ? near : far, x);
}

//@ erfc : float
float body(float x) {
    float a = fabs(x);
    a = 10.1f < a ? 10.1f : a;
    // erfc(a) = exp(-a^2) * t * p(t - 1/2), to 5e-8.
    float t = 2.0f / (2.0f + a), u = t - 0.5f;
    float p = mad(-0x1.e67cc4p-5f, u, 0x1.8cc7bep-5f);
    p = mad(p, u, 0x1.86e418p-4f);
    p = mad(p, u, -0x1.a6053ap-4f);
    p = mad(p, u, -0x1.600362p-3f);
    p = mad(p, u, 0x1.2a7bap-3f);
    p = mad(p, u, 0x1.1e2d6p-1f);
    p = mad(p, u, 0x1.5fd38ep-1f);
    p = mad(p, u, 0x1.058672p-1f) * t;
    float square = a * a, lost = fma(a, a, -square);
    float tail = exp(-square) * mad(p, -lost, p), head = 2.0f - tail;
    return x < 0.0f ? head : tail;
}

//@ lgamma : real
T body(T x) {
    // SLEEF overflows early. Here the rest of Stirling's series makes no difference.
    if (x > LITERAL(0x1p100))
        return x * (log(x) - 1);
    return __sleef_lgamma(x);
}

//@ lgamma_r : real scalar
T body(T x, P1 sign) {
    T whole = floor(x), halved = whole * (T)0.5f;
    int negative_or_not = (x < 0) & (floor(halved) != halved) ? -1 : 1;
    *sign = (x <= 0) & (x == whole) ? 0 : negative_or_not;
    return lgamma(x);
}

//@ tgamma : real
T body(T x) {
    // Where the result underflows, SLEEF loses its sign.
    T result = __sleef_tgamma(x), halved = floor(x) * (T)0.5f;
    return (result == 0) & (floor(halved) != halved) ? (T)-0.0f : result;
}
