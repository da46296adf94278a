// Circular functions.

//@ define minus_multiple NEAR_LIMIT
// a - n * pi * step, for a step of 1 or 1/2. It keeps its relative accuracy up to NEAR_LIMIT.
static T minus_multiple(T a, T n, T step) {
#if BITS == 32 && FUSED
    a = mad(n, -0x1.921fb6p1f * step, a);
    a = mad(n, 0x1.777a5cp-24f * step, a);
    return mad(n, 0x1.ee59dap-49f * step, a);
#elif BITS == 32
    return (a - n * (0x1.921fb544p1 * step)) - n * (0x1.0b4611a626331p-33 * step);
#elif FUSED
    a = mad(n, -0x1.921fb54442d18p1 * step, a);
    a = mad(n, -0x1.1a62633145c07p-53 * step, a);
    return mad(n, 0x1.f1976b7ed8fbcp-109 * step, a);
#else
    // The first three parts of pi are short, so that their products are exact.
    a = (a - n * (0x1.921fb54p1 * step)) - n * (0x1.10b4612p-29 * step);
    return a + n * (0x1.676733ap-59 * step) + n * (0x1.d1fc8f8cbb5bfp-88 * step);
#endif
}

#define NEAR_LIMIT (BITS == 32 ? (T)0x1p17f : FUSED ? (T)0x1p47f : (T)0x1p25f)

//@ define reduce_near
// The angle r, for which a = (n - offset) * pi * step + r with the nearest whole n. The top bit of
// `odd` says whether n is odd.
static T reduce_near(T a, T step, T offset, U *odd) {
    const T scale = LITERAL(0.31830988618379067154) / step;
    T shifted = offset == 0 ? mad(a, scale, SHIFTER) : mad(a, scale, offset) + SHIFTER;
    *odd = AS(U, shifted) << (BITS - 1);
    return minus_multiple(a, (shifted - SHIFTER) - offset, step);
}

//@ define inverse_pi_words
// The four words of 1 / pi that a number with this biased exponent needs, and the first bit's place.
// Bits before that add only whole turns.
#if BITS == 32
static uint inverse_pi_words(uint exponent, uint *words) {
    // They start with eight zeros.
    uint start = exponent - 143;
    bool by_two = start & 64, by_one = start & 32;
    uint a = by_two ? 0x94fe13ab : 0x00517cc1, b = by_two ? 0xe8fa9a6e : 0xb727220a;
    uint c = by_two ? 0xe06db14a : 0x94fe13ab, d = by_two ? 0xcc9e21c8 : 0xe8fa9a6e;
    uint e = by_two ? 0x20ff28b1 : 0xe06db14a;
    words[0] = by_one ? b : a, words[1] = by_one ? c : b;
    words[2] = by_one ? d : c, words[3] = by_one ? e : d;
    return start % 32;
}
#else
constant ulong INVERSE_PI[] = {
    0x0000000000000000, 0x517cc1b727220a94, 0xfe13abe8fa9a6ee0, 0x6db14acc9e21c820,
    0xff28b1d5ef5de2b0, 0xdb92371d2126e970, 0x0324977504e8c90e, 0x7f0ef58e5894d39f,
    0x74411afa975da242, 0x74ce38135a2fbf20, 0x9cc8eb1cc1a99cfa, 0x4e422fc5defc941d,
    0x8ffc4bffef02cc07, 0xf79788c5ad05368f, 0xb69b3f6793e584db, 0xa7a31fb34f2ff516,
    0xba93dd63f5f2f8bd, 0x9e839cfbc5294975, 0x35fdafd88fc6ae84, 0x2b0198237e3db5d5};

static uint inverse_pi_words(uint exponent, ulong *words) {
    uint start = exponent - 1012;
    constant ulong *first = INVERSE_PI + start / 64;
    words[0] = first[0], words[1] = first[1], words[2] = first[2], words[3] = first[3];
    return start % 64;
}
#endif

//@ define reduce_far
// As `reduce_near`, beyond its limit, by Payne and Hanek's method.
static T reduce_far(T a, T step, T offset, U *odd) {
    const U one = (U)1 << FRACTION_BITS;
    U digits = AS(U, a) & (one - 1) | one, words[4];
    U shift = inverse_pi_words((AS(U, a) >> FRACTION_BITS) + (step != 1), words);
#define WINDOW(i) (words[i] << shift | words[i + 1] >> 1 >> (BITS - 1 - shift))
    // The number of steps modulo 2, in two words, with the point after the top bit.
    U carried = mul_hi(digits, WINDOW(2)), low = digits * WINDOW(1) + carried;
    U high = digits * WINDOW(0) + mul_hi(digits, WINDOW(1)) + (low < carried);
    high += offset == 0 ? 0 : SIGN_BIT / 2;
    // The distance to the nearest whole number, in a part that converts exactly and the rest.
    U flip = (I)(high << 1) >> (BITS - 1), spare = ((U)1 << (BITS - FRACTION_BITS - 2)) - 1;
    *odd = high ^= flip;
    T head = (I)(high & ~SIGN_BIT & ~spare);
    T rest = mad((T)(I)((low ^ flip) >> 1), POWER_OF_TWO(1 - BITS), (T)(int)(high & spare));
    const T unit = POWER_OF_TWO(1 - BITS) * step;
    T size = mad(head, PI * unit, mad(head, PI_LOW * unit, rest * (PI * unit)));
    // Infinity gives NaN.
    return mad(a, (T)0, FLIP_SIGN(size, flip));
}

//@ define reduce_angle
// As `reduce_near`, for any a.
static T reduce_angle(T a, T step, T offset, U *odd) {
#if HOST && FUSED && BITS == 32
    // Host code comes here a lane at a time, and `double` is then much the quicker.
    if (a > 0x1p45f)
        return reduce_far(a, step, offset, odd);
    double shifted = mad((double)a, 0x1.45f306dc9c883p-2 / step, (double)offset) + 0x1.8p52;
    double n = ((shifted - 0x1.8p52) - offset) * step;
    *odd = (uint)as_ulong(shifted) << 31;
    return mad(n, -0x1.1a62633145c07p-53, mad(n, -0x1.921fb54442d18p1, (double)a));
#else
    T r = reduce_near(a, step, offset, odd);
    if (a > NEAR_LIMIT)
        r = reduce_far(a, step, offset, odd);
    return r;
#endif
}

//@ define sin_near_zero
// On a little more than [-pi/2, pi/2]. Its rounding may pass 1, where `asin` of it would be NaN.
static T sin_near_zero(T r) {
    T z = r * r;
#if BITS == 32
    // 8e-9.
    float p = mad(0x1.5ce4fap-19f, z, -0x1.9f612cp-13f);
    p = mad(p, z, 0x1.110e86p-7f);
    p = mad(p, z, -0x1.55554ap-3f);
#else
    // 4e-19.
    double p = mad(0x1.87cc394ca68b3p-49, z, -0x1.ae3fde75fe272p-41);
    p = mad(p, z, 0x1.6123bfc4a1a5bp-33);
    p = mad(p, z, -0x1.ae6454a3b5ee3p-26);
    p = mad(p, z, 0x1.71de3a5242463p-19);
    p = mad(p, z, -0x1.a01a01a014234p-13);
    p = mad(p, z, 0x1.11111111110cp-7);
    p = mad(p, z, -0x1.5555555555555p-3);
#endif
    return mad(p * z, r, r);
}

//@ define sine_of_reduced
static T sine_of_reduced(T r, U odd) { return FLIP_SIGN(limit(sin_near_zero(r), -1, 1), odd); }

//@ sin half_sin : real host
T body(T x) {
    U odd;
    T r = reduce_near(fabs(x), 1, 0, &odd), result = sine_of_reduced(r, odd ^ AS(U, x));
    if (fabs(x) > NEAR_LIMIT)
        result = __far_sin(x);
    return result;
}

//@ sin half_sin __far_sin : real
T body(T x) {
    U odd;
    T r = reduce_angle(fabs(x), 1, 0, &odd);
    return sine_of_reduced(r, odd ^ AS(U, x));
}

//@ native_sin : host
float body(float x) {
    uint odd;
    float sine = sin_near_zero(reduce_near(fabs(x), 1, 0, &odd));
    return FLIP_SIGN(sine, odd ^ as_uint(x));
}

//@ cos half_cos : real host
T body(T x) {
    U odd;
    T r = reduce_near(fabs(x), 1, 0.5f, &odd), result = sine_of_reduced(r, odd);
    if (fabs(x) > NEAR_LIMIT)
        result = __far_cos(x);
    return result;
}

//@ cos half_cos __far_cos : real
T body(T x) {
    U odd;
    T r = reduce_angle(fabs(x), 1, 0.5f, &odd);
    return sine_of_reduced(r, odd);
}

//@ native_cos : host
float body(float x) {
    uint odd;
    float sine = sin_near_zero(reduce_near(fabs(x), 1, 0.5f, &odd));
    return FLIP_SIGN(sine, odd);
}

//@ define of_quadrant
// The sine of a, or with `is_cosine` its cosine. Only the last few ops differ between the two.
static float of_quadrant(float a, bool is_cosine) {
    float shifted = mad(a, 0x1.45f306p-1f, SHIFTER);
    float r = minus_multiple(a, shifted - SHIFTER, 0.5f), z = r * r;
    // 5e-9 and 8e-11, on a little more than [-pi/4, pi/4].
    float p = mad(mad(-0x1.98fd6p-13f, z, 0x1.11066cp-7f), z, -0x1.555544p-3f);
    float q = mad(mad(0x1.98cd5cp-16f, z, -0x1.6c06b4p-10f), z, 0x1.55553ap-5f);
    float sine = mad(p * z, r, r), cosine = mad(mad(q, z, -0.5f), z, 1.0f);
    uint quadrant = as_uint(shifted);
    bool is_odd = quadrant & 1;
    float size = is_cosine ? (is_odd ? sine : cosine) : (is_odd ? cosine : sine);
    return FLIP_SIGN(size, (quadrant + is_cosine) << 30);
}

//@ __paired_native_sin
float body(float x) { return FLIP_SIGN(of_quadrant(fabs(x), false), as_uint(x)); }

//@ __paired_native_cos
float body(float x) { return of_quadrant(fabs(x), true); }

//@ __paired_sin
float body(float x) {
    float result = __paired_native_sin(x);
    if (fabs(x) > NEAR_LIMIT)
        result = __far_sin(x);
    return result;
}

//@ __paired_cos
float body(float x) {
    float result = __paired_native_cos(x);
    if (fabs(x) > NEAR_LIMIT)
        result = __far_cos(x);
    return result;
}

//@ sincos : float scalar host
float body(float x, P1 cosine) {
    *cosine = __paired_cos(x);
    return __paired_sin(x);
}

//@ sincos : real scalar
T body(T x, P1 cosine) {
    *cosine = cos(x);
    return sin(x);
}

//@ define tangent_of_reduced
// A rational function, so that one division serves both tan(r) and -1 / tan(r).
static T tangent_of_reduced(T r, U odd) {
    T z = r * r;
#if BITS == 32
    // 2e-10.
    float p = mad(0x1.19e966p-10f, z, -0x1.c8260cp-4f);
    float q = mad(0x1.05ba68p-6f, z, -0x1.c75ed8p-2f);
#else
    // 1e-19.
    double p = mad(-0x1.2bb7e4fdd0901p-16, z, 0x1.c0edeeb52b8dfp-9);
    p = mad(p, z, -0x1.112c1c2c25081p-3);
    double q = mad(0x1.0b8a927ba6a22p-21, z, -0x1.46fe0192a096fp-12);
    q = mad(q, z, 0x1.a47c9ce046cap-6);
    q = mad(q, z, -0x1.ddeb636b67d96p-2);
#endif
    T above = mad(p * z, r, r), below = mad(q, z, (T)1);
    bool is_odd = (I)odd < 0;
    return FLIP_SIGN(ratio(is_odd ? below : above, is_odd ? above : below), odd);
}

//@ tan half_tan : real host
T body(T x) {
    U odd;
    T r = reduce_near(fabs(x), 0.5f, 0, &odd), result = FLIP_SIGN(tangent_of_reduced(r, odd), AS(U, x));
    if (fabs(x) > NEAR_LIMIT)
        result = __far_tan(x);
    return result;
}

//@ tan half_tan __far_tan : real
T body(T x) {
    U odd;
    T r = reduce_angle(fabs(x), 0.5f, 0, &odd);
    return FLIP_SIGN(tangent_of_reduced(r, odd), AS(U, x));
}

//@ native_tan
float body(float x) { return native_divide(native_sin(x), native_cos(x)); }

//@ define within_one_turn
// x less an even number, in [-1, 1].
static T within_one_turn(T x) { return mad(rint(x * (T)0.5f), (T)-2, x); }

//@ define sinpi_near_zero
// On [-1/2, 1/2], with exactly 1 at its end.
static T sinpi_near_zero(T r) {
    T z = r * r;
#if BITS == 32
    // 6e-9.
    float p = mad(0x1.3dcf04p-4f, z, -0x1.324eep-1f);
    p = mad(p, z, 0x1.4668c6p1f);
    p = mad(p, z, -0x1.4abbc2p2f);
    p = mad(p, z, -0x1.bf2c46p-24f);
#else
    // 4e-19.
    double p = mad(0x1.9c980e1d6ca65p-21, z, -0x1.6f75773aa2c68p-16);
    p = mad(p, z, 0x1.e8f345586e386p-12);
    p = mad(p, z, -0x1.e3074d8a211b3p-8);
    p = mad(p, z, 0x1.5078348482822p-4);
    p = mad(p, z, -0x1.32d2cce6262d5p-1);
    p = mad(p, z, 0x1.466bc6775aa4bp1);
    p = mad(p, z, -0x1.4abbce625be52p2);
    p = mad(p, z, 0x1.1885069af9beep-53);
#endif
    return limit(mad(r, PI, r * p), -1, 1);
}

//@ sinpi : real
T body(T x) {
    T r = within_one_turn(x), a = fabs(r), size = sinpi_near_zero(a > (T)0.5f ? 1 - a : a);
    return copysign(size, size == 0 ? x : r);
}

//@ cospi : real
T body(T x) { return sinpi_near_zero((T)0.5f - fabs(within_one_turn(x))); }

//@ tanpi : real
T body(T x) { return quotient_of(sinpi(x), cospi(x)); }
