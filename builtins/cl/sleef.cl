// The functions that host code takes from SLEEF, for GPUs. `mad` is fused here.

//@ __sleef_expm1 : double
double body(double x) {
    double a = limit(x, -40.0, 710.0), shifted = mad(a, 0x1.71547652b82fep0, SHIFTER), n = shifted - SHIFTER;
    double r = mad(n, -LN2_LOW, mad(n, -LN2_HIGH, a));
    // Half of 2^n, which itself may overflow.
    double scale = POWER_OF_TWO(as_long(shifted) - 1);
    double result = 2.0 * mad(mad(double_exp_tail(r), r * r, r), scale, scale - 0.5);
    return fabs(x) < 0x1p-54 ? x : result;
}

//@ __sleef_log1p : double
double body(double x) {
    double e, sum = 1.0 + x, lost = x - (sum - 1.0), rest = log_of_split(split_double(sum, &e));
    double result = mad(e, LN2_HIGH, rest + mad(e, LN2_LOW, lost / sum));
    return fabs(x) < 0x1p-54 ? x : finish_logarithm(sum, result);
}

//@ __sleef_cbrt : double
double body(double x) {
    int e;
    double fraction = frexp(x, &e), a = fraction * POWER_OF_TWO(e % 3), root = cbrt((float)a);
    double slope = 1.0 / (3.0 * root * root);
    root = mad(mad(-root * root, root, a), slope, root);
    root = mad(mad(-root * root, root, a), slope, root);
    return (x != 0.0) & (fabs(x) < INF) ? root * POWER_OF_TWO(e / 3) : x;
}

//@ __sleef_asinh : real
T body(T x) {
    T a = fabs(x);
    return copysign(log1p(a + quotient_of(a * a, 1 + sqrt(mad(a, a, (T)1)))), x);
}

//@ __sleef_acosh : real
T body(T x) {
    T excess = x - 1;
    return x < 1 ? QUIET_NAN : log1p(excess + sqrt(mad(excess, excess, 2 * excess)));
}

//@ atanh : real
T body(T x) {
    T a = fabs(x);
    return copysign(log1p(quotient_of(2 * a, 1 - a)) * (T)0.5f, x);
}

//@ tan : real
T body(T x) { return quotient_of(sin(x), cos(x)); }

//@ define sine_of_half_turns
// sin(pi * r), for |r| <= 1/2.
static T sine_of_half_turns(T r) {
    T sine = sin(PI * r);
    return fabs(r) == (T)0.5f ? 2 * r : sine;
}

//@ __sleef_sinpi : real
T body(T r) { return sine_of_half_turns(fabs(r) > (T)0.5f ? copysign((T)1, r) - r : r); }

//@ __sleef_cospi : real
T body(T r) { return sine_of_half_turns((T)0.5f - fabs(r)); }

//@ define far_sine
// The bits of 1 / pi. The first word is its whole part.
constant ulong INVERSE_PI[] = {
    0x0000000000000000, 0x517cc1b727220a94, 0xfe13abe8fa9a6ee0, 0x6db14acc9e21c820,
    0xff28b1d5ef5de2b0, 0xdb92371d2126e970, 0x0324977504e8c90e, 0x7f0ef58e5894d39f,
    0x74411afa975da242, 0x74ce38135a2fbf20, 0x9cc8eb1cc1a99cfa, 0x4e422fc5defc941d,
    0x8ffc4bffef02cc07, 0xf79788c5ad05368f, 0xb69b3f6793e584db, 0xa7a31fb34f2ff516,
    0xba93dd63f5f2f8bd, 0x9e839cfbc5294975, 0x35fdafd88fc6ae84, 0x2b0198237e3db5d5,
    0xf867de104d7a1b0e};

// sin(a + pi / 2 * quarter), for a >= 2^-11, by Payne and Hanek's reduction.
static double far_sine(double a, ulong quarter) {
    ulong digits = as_ulong(a) & 0xfffffffffffff | 1UL << 52, window[3];
    // The bits before the window add only whole turns.
    uint start = min((uint)(as_ulong(a) >> 52), 2046u) - 1012, word = start / 64, shift = start % 64;
    for (uint i = 0; i < 3; i++)
        window[i] = INVERSE_PI[word + i] << shift | INVERSE_PI[word + i + 1] >> 1 >> (63 - shift);
    // a / pi modulo 2, with the point after the top bit.
    ulong low = digits * window[2], carried = mul_hi(digits, window[2]), middle = digits * window[1] + carried;
    ulong high = digits * window[0] + mul_hi(digits, window[1]) + (middle < carried) + (quarter << 62);
    // The distance to the nearest whole number.
    ulong flip = (long)(high << 1) >> 63;
    double rest = mad((double)(low ^ flip), 0x1p-64, (double)(middle ^ flip));
    rest = mad(rest, 0x1p-64, (double)((high ^ flip) << 1 >> 1));
    double sine = sine_of_rest(rest * 0x1.921fb54442d18p-62, 0.0);
    return a < INFINITY ? as_double(as_ulong(sine) ^ (high & 1UL << 63)) : a - a;
}

//@ __sleef_sin : real
T body(T x) { return FLIP_SIGN((T)far_sine(fabs(x), 0), AS(U, x)); }

//@ __sleef_cos : real
T body(T x) { return far_sine(fabs(x), 1); }

//@ __sleef_tgamma __sleef_lgamma : float
float body(float x) { return NAME((double)x); }

//@ define log_gamma
// For x > -1, gamma(x) is e^(result + tail) / divisor. It steps up to 8, for Stirling's series.
static double log_gamma(double x, double *tail, double *divisor) {
    double steps = 0.0, product = 1.0, lost = 0.0;
    for (; x + steps < 8.0; steps += 1.0) {
        double factor = steps == 0.0 ? x : x + steps, next = product * factor;
        lost = fma(lost, factor, fma(product, x - (factor - steps), fma(product, factor, -next)));
        product = next;
    }
    *divisor = product == 0.0 ? product : product + lost;
    double a = x + steps, inverse = 1.0 / a, z = inverse * inverse;
    double p = mad(43867.0 / 244188, z, -3617.0 / 122400);
    p = mad(p, z, 1.0 / 156);
    p = mad(p, z, -691.0 / 360360);
    p = mad(p, z, 1.0 / 1188);
    p = mad(p, z, -1.0 / 1680);
    p = mad(p, z, 1.0 / 1260);
    p = mad(p, z, -1.0 / 360);
    p = mad(p, z, 1.0 / 12);
    double log_tail, logarithm = precise_log(a, &log_tail), factor = a - 0.5;
    double first = factor * logarithm, second = first - a;
    double small = fma(factor, log_tail, fma(factor, logarithm, -first)) + ((first - second) - a);
    // Half of log(2 pi), and what the rounding of `a` has lost.
    double rest = mad(p, inverse, 0x1.d67f1c864beb5p-1), sum = second + rest;
    *tail = mad(x - (a - steps), logarithm, small) + ((second - sum) + rest);
    return sum;
}

//@ __sleef_tgamma : double
double body(double x) {
    bool is_mirrored = x <= -1.0;
    double tail, divisor, logarithm = log_gamma(limit(is_mirrored ? -x : x, -1.0, 200.0), &tail, &divisor);
    if (!is_mirrored)
        return exp_of_sum(logarithm, tail) / divisor;
    // The power must not underflow before the result does.
    double shift = logarithm > 600.0 ? HEADROOM : 0, sine = sinpi(x);
    double result = exp_of_sum(shift - logarithm, -tail) * (PI * divisor / (-x * sine));
    return sine == 0.0 ? QUIET_NAN : shift == 0.0 ? result : result / EXP_HEADROOM;
}

//@ __sleef_lgamma : double
double body(double x) {
    bool is_mirrored = x <= -1.0;
    double tail, divisor, logarithm = log_gamma(is_mirrored ? -x : x, &tail, &divisor);
    double result = (logarithm - log(fabs(divisor))) + tail;
    if (is_mirrored)
        result = x == trunc(x) ? INF : log(PI / fabs(x * sinpi(x))) - result;
    return (x == 1.0) | (x == 2.0) ? 0.0 : result;
}
