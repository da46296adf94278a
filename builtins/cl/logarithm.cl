// Logarithms.

//@ define ROOT_HALF
// The bits of sqrt(1/2).
#if BITS == 32
#define ROOT_HALF 0x3f3504f3
#else
#define ROOT_HALF 0x3fe6a09e667f3bcd
#endif

//@ define split_normal
// For a normal x > 0, gives f in [sqrt(1/2) - 1, sqrt(2) - 1] and e, with x = (1 + f) * 2^e.
#if BITS == 32
static float split_normal(float x, int *e) {
    uint bits = as_uint(x) - ROOT_HALF;
    *e = as_int(bits) >> 23;
    return as_float((bits & 0x7fffff) + ROOT_HALF) - 1.0f;
}
#endif

//@ define split_positive
// As `split_normal`, for any x > 0. With EXPONENT_OPS, e + f is the logarithm of any other x.
static T split_positive(T x, T *e) {
#if EXPONENT_OPS
    T significand = __binary_significand(x), exponent = __binary_exponent(x);
    T halved = significand * (T)0.5f, next = exponent + 1;
    bool is_high = significand >= 2 * AS(T, (U)ROOT_HALF);
    *e = is_high ? next : exponent;
    return (is_high ? halved : significand) - 1;
#elif BITS == 32
    bool is_tiny = x < 0x1p-126f;
    float scale = is_tiny ? 0x1p23f : 1.0f, correction = is_tiny ? 23.0f : 0.0f;
    int exponent;
    float f = split_normal(x * scale, &exponent);
    *e = (float)exponent - correction;
    return f;
#else
    bool is_tiny = x < 0x1p-1022;
    ulong bits = as_ulong(x * (is_tiny ? 0x1p52 : 1.0)) + (as_ulong(1.0) - ROOT_HALF);
    *e = as_double(bits >> 52 | as_ulong(0x1p52)) - (is_tiny ? 0x1p52 + 1075 : 0x1p52 + 1023);
    return as_double((bits & 0xfffffffffffff) + ROOT_HALF) - 1.0;
#endif
}

//@ define log1p_near_zero
// On the range of `split_normal`.
static T log1p_near_zero(T f) {
#if BITS == 32
    // 3e-8.
    float p = mad(0x1.66032ep-4f, f, -0x1.2510ecp-3f);
    p = mad(p, f, 0x1.317eccp-3f);
    p = mad(p, f, -0x1.535aaep-3f);
    p = mad(p, f, 0x1.98d332p-3f);
    p = mad(p, f, -0x1.0004aep-2f);
    p = mad(p, f, 0x1.5556f2p-2f);
    p = mad(p, f, -0x1.fffffap-2f);
    return mad(p, f * f, f);
#else
    // log(1 + f) is 2 atanh(s), and 2 s is f - s f.
    double s = ratio(f, f + 2.0), z = s * s;
    // 5e-18.
    double p = mad(0x1.2b5f68a50d903p-3, z, 0x1.39fdcceb4bb45p-3);
    p = mad(p, z, 0x1.7462b91b8df65p-3);
    p = mad(p, z, 0x1.c71c62d5e53ep-3);
    p = mad(p, z, 0x1.2492492dfd86cp-2);
    p = mad(p, z, 0x1.9999999995273p-2);
    p = mad(p, z, 0x1.5555555555558p-1);
    return mad(s, mad(p, z, -f), f);
#endif
}

//@ define log_of_split
// log((1 + f) * 2^e)
static T log_of_split(T f, T e) {
#if BITS == 32
    return mad(e, LN2, log1p_near_zero(f));
#else
    return mad(e, LN2_HIGH, mad(e, LN2_LOW, log1p_near_zero(f)));
#endif
}

//@ define finish_logarithm
// Keeps `result` for a finite x > 0, and gives the limit or NaN elsewhere.
static T finish_logarithm(T x, T result) {
    T at_most_zero = x == 0 ? -INF : QUIET_NAN;
    result = x < INF ? result : x;
    return x > 0 ? result : at_most_zero;
}

//@ define finish_split
// The same, for a `result` that rises with both parts from `split_positive`.
static T finish_split(T x, T result) { return EXPONENT_OPS ? result : finish_logarithm(x, result); }

//@ define logarithm
static T logarithm(T x) {
    T e, f = split_positive(x, &e);
    T result = log_of_split(f, e);
    // LN2_LOW is negative for `double`.
    return BITS == 32 ? finish_split(x, result) : finish_logarithm(x, result);
}

//@ log half_log : real
T body(T x) { return logarithm(x); }

//@ log2 half_log2 : real
T body(T x) {
    T e, rest = log1p_near_zero(split_positive(x, &e));
    return finish_split(x, mad(rest, LITERAL(1.44269504088896340736), e));
}

//@ log10 half_log10 : float
float body(float x) {
    float e, rest = log1p_near_zero(split_positive(x, &e));
    float low = mad(rest, 0x1.bcb7b2p-2f, e * 0x1.3509f8p-18f);
    return finish_split(x, mad(e, 0x1.344p-2f, low));
}

//@ log10 : double
double body(double x) {
    double e, rest = log1p_near_zero(split_positive(x, &e));
    double low = mad(rest, 0x1.bcb7b1526e50ep-2, e * -0x1.80433b83b532ap-44);
    return finish_logarithm(x, mad(e, 0x1.34413509f8p-2, low));
}

//@ log1p : real
T body(T x) {
    T sum = 1 + x;
    U exponent = (AS(U, sum) - ROOT_HALF) >> FRACTION_BITS << FRACTION_BITS;
    // The sum has lost bits, so f is x * 2^-e + (2^-e - 1). 2^-e alone may be denormal.
    T f = AS(T, AS(U, x) - exponent) + mad(AS(T, AS(U, (T)4) - exponent), (T)0.25f, (T)-1);
    T e = (int)(exponent >> (BITS - 32)) >> (FRACTION_BITS + 32 - BITS);
    return x == 0 ? x : finish_logarithm(sum, log_of_split(f, e));
}

//@ native_log2 : host
// It may take a subnormal number for one near 2^-127.
float body(float x) {
#if EXPONENT_OPS
    float e, f = split_positive(x, &e);
#else
    int e;
    float f = split_normal(x, &e);
#endif
    // 2e-7 on the range of `split_normal`.
    float p = mad(-0x1.2c0f46p-3f, f, 0x1.df331p-3f);
    p = mad(p, f, -0x1.fd152ap-3f);
    p = mad(p, f, 0x1.25f93cp-2f);
    p = mad(p, f, -0x1.70ea8ap-2f);
    p = mad(p, f, 0x1.ec77bap-2f);
    p = mad(p, f, -0x1.71550cp-1f);
    p = mad(p, f, 0x1.715474p0f);
    return finish_split(x, mad(p, f, (float)e));
}

//@ native_log
float body(float x) { return native_log2(x) * LN2; }

//@ native_log10
float body(float x) { return native_log2(x) * 0x1.344136p-2f; }

//@ define precise_log
// log(a) as a sum of two parts, with ten bits more than `double` or five more than `float`, since
// a power multiplies its error by up to 745 or 104. Each `exact_mad` gives what a product has lost.
static T precise_log(T a, T *tail) {
    T e, f = split_positive(a, &e), inverse = reciprocal(f + 2), s = f * inverse;
    T s_tail = exact_mad(-s, f, mad((T)-2, s, f)) * inverse, z = s * s, cube = z * s;
    T whole = e * LN2_HIGH, first = mad((T)2, s, whole), lost = mad((T)2, s, whole - first);
#if BITS == 32
    // 3e-11.
    float p = mad(0x1.f0db54p-3f, z, 0x1.23d61p-2f);
    p = mad(p, z, 0x1.999c2p-2f);
    p = mad(p, z, 0x1.555554p-1f);
    float small = mad(cube, p, mad(mad(2.0f, z, 2.0f), s_tail, mad(e, LN2_LOW, lost))), second = first;
#else
    const double two_thirds = 0x1.5555555555555p-1;
    double cube_tail = mad(exact_mad(s, s, -z), s, exact_mad(z, s, -cube)), third = two_thirds * cube;
    double third_tail = mad(two_thirds, cube_tail, exact_mad(two_thirds, cube, -third));
    // 8e-22.
    double p = mad(0x1.e03a7acf07f85p-4, z, 0x1.df7ba1f4809c3p-4);
    p = mad(p, z, 0x1.1118cd67251c5p-3);
    p = mad(p, z, 0x1.3b1395b82701ep-3);
    p = mad(p, z, 0x1.745d177ad436ap-3);
    p = mad(p, z, 0x1.c71c71c6ea5acp-3);
    p = mad(p, z, 0x1.2492492492522p-2);
    p = mad(p, z, 0x1.999999999999ap-2);
    double small = mad(cube, mad(p, z, 0x1.5555555555555p-55), third_tail), second = first + third;
    small = mad(mad(z, mad(2.0, z, 2.0), 2.0), s_tail, mad(e, LN2_LOW, small));
    small += lost + ((first - second) + third);
#endif
    T sum = second + small;
    *tail = (second - sum) + small;
    return sum;
}
