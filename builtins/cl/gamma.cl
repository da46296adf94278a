// The gamma function and its logarithm. A number below -1/2 is reflected.

//@ define STIRLING_START
#define STIRLING_START (T)7.5f

//@ define log_gamma_near_two
// For a up to STIRLING_START, log(gamma(b)) with the b nearest to 2 that is whole steps from a.
// gamma(a) is gamma(b) times `steps`, or for an a below 3/2 divided by it.
static T log_gamma_near_two(T a, T *steps) {
    T n = (a + SHIFTER) - SHIFTER, u = a - n, product = n < 1 ? a * (a + 1) : a;
    product = n < 2 ? product : 1;
#define STEP(k) product *= n > k + 1 ? a - k : 1;
    STEP(1) STEP(2) STEP(3) STEP(4) STEP(5)
    *steps = product;
#if BITS == 32
    // 2e-8.
    float p = mad(-0x1.b89562p-12f, u, 0x1.27c17ap-11f);
    p = mad(p, u, -0x1.20b7d8p-10f);
    p = mad(p, u, 0x1.79b1e4p-9f);
    p = mad(p, u, -0x1.e4f274p-8f);
    p = mad(p, u, 0x1.513426p-6f);
    p = mad(p, u, -0x1.13df3ep-4f);
    p = mad(p, u, 0x1.4a34ccp-2f);
    p = mad(p, u, 0x1.b0ee6p-2f);
#else
    // 1e-17.
    double p = mad(0x1.3efea5f7f3b38p-22, u, -0x1.37fc4f54b7615p-21);
    p = mad(p, u, 0x1.e376ce42a2d96p-21);
    p = mad(p, u, -0x1.08fc4391f547p-19);
    p = mad(p, u, 0x1.26d3cd9d945dfp-18);
    p = mad(p, u, -0x1.3d4d111ae379p-17);
    p = mad(p, u, 0x1.57fe4646baf1fp-16);
    p = mad(p, u, -0x1.78d8f4178134cp-15);
    p = mad(p, u, 0x1.a12825ef7a22p-14);
    p = mad(p, u, -0x1.d3fd6ac6e1cf7p-13);
    p = mad(p, u, 0x1.0b36ae8461196p-11);
    p = mad(p, u, -0x1.38ac5bfc309e4p-10);
    p = mad(p, u, 0x1.7add6eb01f147p-9);
    p = mad(p, u, -0x1.e404fc21db561p-8);
    p = mad(p, u, 0x1.51322ac7d6f7p-6);
    p = mad(p, u, -0x1.13e001a557548p-4);
    p = mad(p, u, 0x1.4a34cc4a60fa8p-2);
    p = mad(p, u, 0x1.b0ee6072093cep-2);
#endif
    return p * u;
}

//@ define stirling_rest
// log(gamma(a)) - (a - 1/2) * (log(a) - 1), from STIRLING_START on.
static T stirling_rest(T a) {
    T inverse = reciprocal(fmin(a, (T)0x1p60f)), z = inverse * inverse;
#if BITS == 32
    // Off by 2e-9.
    float p = mad(-0x1.69c95cp-9f, z, 0x1.55554p-4f);
#else
    // Off by 5e-18.
    double p = mad(-0x1.a35c7dfb16629p-10, z, 0x1.b5ceffecb848dp-11);
    p = mad(p, z, -0x1.380a2c3c40334p-11);
    p = mad(p, z, 0x1.a019f571e6dc1p-11);
    p = mad(p, z, -0x1.6c16c16a60767p-9);
    p = mad(p, z, 0x1.5555555555532p-4);
#endif
    // (log(2 pi) - 1) / 2
    return mad(p, inverse, LITERAL(0.41893853320467274178));
}

//@ lgamma : real
T body(T x) {
    bool is_reflected = x < (T)-0.5f;
    T a = is_reflected ? -x : x, steps, near = log_gamma_near_two(a, &steps);
    T log_of_either = logarithm(a < STIRLING_START ? fabs(steps) : a);
    T far = mad(a - (T)0.5f, log_of_either - 1, stirling_rest(a));
    near += a < (T)1.5f ? -log_of_either : log_of_either;
    T result = a < STIRLING_START ? near : far;
    if (is_reflected) {
        result = -logarithm(fabs(x * sinpi(x)) * (1 / PI)) - result;
        result = x == trunc(x) ? INF : result;
    }
    return result;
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
    // gamma(x) is e^(head + tail) * above / below.
    bool is_reflected = x < (T)-0.5f;
    T a = limit(is_reflected ? -x : x, -1, 200), steps, head = log_gamma_near_two(a, &steps), tail = 0;
    T above = a < (T)1.5f ? 1 : steps, below = a < (T)1.5f ? steps : 1, scale = 1;
    if (a >= STIRLING_START) {
        T log_tail, log_less_one = precise_log(a, &log_tail) - 1, factor = a - (T)0.5f;
        T product = factor * log_less_one, rest = stirling_rest(a);
        head = product + rest;
        tail = mad(factor, log_tail, exact_mad(factor, log_less_one, -product)) + ((product - head) + rest);
        above = 1;
    }
    if (is_reflected) {
        // The power must not underflow before the result does.
        scale = head > 2 * HEADROOM ? 1 / EXP_HEADROOM : 1;
        head = (head > 2 * HEADROOM ? HEADROOM : 0) - head;
        tail = -tail;
        T divisor = a * sinpi(x) * above;
        above = PI * below;
        below = divisor == 0 ? QUIET_NAN : divisor;
    }
    return quotient_of(exp_of_sum(head, tail) * above, below) * scale;
}
