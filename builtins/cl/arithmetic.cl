// Floating-point functions with exact or algebraic results.

//@ fdim : real
T body(T x, T y) {
    T difference = x - y;
    return x <= y ? 0 : difference;
}

//@ maxmag : real
T body(T x, T y) {
    T a = fabs(x), b = fabs(y), result = fmax(x, y);
    result = a > b ? x : result;
    return b > a ? y : result;
}

//@ minmag : real
T body(T x, T y) {
    T a = fabs(x), b = fabs(y), result = fmin(x, y);
    result = a < b ? x : result;
    return b < a ? y : result;
}

//@ round : real
T body(T x) {
    // One half itself would carry the number just below one half up to one.
    T almost_half = AS(T, AS(U, (T)0.5f) - 1);
    return trunc(x + copysign(almost_half, x));
}

//@ native_rsqrt : host
float body(float x) { return __estimate_rsqrt(x); }

//@ native_recip : host
float body(float x) { return __estimate_recip(x); }

//@ rsqrt half_rsqrt native_rsqrt __estimate_rsqrt : real
T body(T x) { return 1 / sqrt(x); }

//@ half_recip native_recip __estimate_recip
T body(T x) { return 1 / x; }

//@ __times_power_of_two : real
T body(T x, T y) { return ldexp(x, (int)y); }

//@ __binary_exponent : real
T body(T x) { return logb(x); }

//@ __binary_significand : real
T body(T x) {
    int e;
    return x >= 0 ? x == 0 || x == INF ? 1 : 2 * frexp(x, &e) : QUIET_NAN;
}

//@ half_divide native_divide
T body(T x, T y) { return x / y; }

//@ nan : real
T body(U code) { return AS(T, AS(U, QUIET_NAN) | (code & ~SIGN_BIT)); }

//@ nextafter
T body(T x, T y) {
    U step = (x < y) == (x > 0) ? (U)1 : ~(U)0;
    T next = AS(T, (U)(AS(U, x) + step)), least = copysign(AS(T, (U)1), y);
    next = x == 0 ? least : next;
    next = x == y ? y : next;
    return (x != x) | (y != y) ? QUIET_NAN : next;
}

//@ fract : real scalar
T body(T x, P1 whole) {
    T below = floor(x), rest = x - below, zero = copysign((T)0, x);
    T almost_one = AS(T, AS(U, (T)1) - 1);
    *whole = below;
    rest = almost_one < rest ? almost_one : rest;
    return (x == 0) | (fabs(x) == INF) ? zero : rest;
}

//@ modf : real scalar
T body(T x, P1 whole) {
    T truncated = trunc(x), rest = x - truncated;
    *whole = truncated;
    return copysign(x == truncated ? 0 : rest, x);
}

//@ frexp : real scalar
T body(T x, P1 exponent) {
    T a = fabs(x);
    bool is_tiny = a < LEAST_NORMAL, is_ordinary = (a > 0) & (a < INF);
    T scale = is_tiny ? POWER_OF_TWO(FRACTION_BITS) : 1;
    U bits = AS(U, x * scale), field = bits & AS(U, INF);
    int e = (int)(field >> FRACTION_BITS) - (is_tiny ? BIAS - 1 + FRACTION_BITS : BIAS - 1);
    T fraction = AS(T, (bits ^ field) | AS(U, (T)0.5f));
    *exponent = is_ordinary ? e : 0;
    return is_ordinary ? fraction : x;
}

//@ ilogb : real
int body(T x) {
    int e;
    frexp(x, &e);
    e -= 1;
    e = x == 0 ? -0x7fffffff - 1 : e;
    return fabs(x) < INF ? e : 0x7fffffff;
}

//@ logb : real
T body(T x) {
    T a = fabs(x), e = (T)ilogb(x);
    e = x == 0 ? -INF : e;
    return a < INF ? e : a;
}

//@ ldexp : real
T body(T x, int n) {
    const int span = BIAS + FRACTION_BITS + 2;
    int e;
    T fraction = frexp(x, &e);
    e = clamp(e + clamp(n, -2 * span, 2 * span), -span, span);
    // The first product is exact, so a subnormal result is rounded only once.
    return fraction * POWER_OF_TWO(e >> 1) * POWER_OF_TWO(e - (e >> 1));
}

//@ define reduce
// The exact remainder of a / b, for a, b >= 0, and the low bits of the quotient.
// Long division, with as many bits in a step as a quotient holds exactly.
static T reduce(T a, T b, uint *quotient) {
    const int step_bits = FRACTION_BITS - 2;
    T rest = (a < INF) & (b > 0) ? a : QUIET_NAN;
    *quotient = 0;
    while (rest >= b) {
        T divisor = b;
        int shift = 0;
        if (rest > b * POWER_OF_TWO(step_bits + 1)) {
            shift = ilogb(rest) - ilogb(b) - step_bits;
            divisor = ldexp(b, shift);
        }
        // A GPU's quotient of denormal numbers may fall just short of one.
        T digits = fmax(trunc(quotient_of(rest, divisor)), (T)1);
        rest = fma(-digits, divisor, rest);
        T excess = rest < 0 ? 1 : 0;
        rest = mad(excess, divisor, rest);
        *quotient += (uint)(I)(digits - excess) << min(shift, 31);
    }
    return rest;
}

//@ fmod : real
T body(T x, T y) {
    uint quotient;
    return copysign(reduce(fabs(x), fabs(y), &quotient), x);
}

//@ remquo : real scalar
T body(T x, T y, P2 quotient) {
    uint q;
    T b = fabs(y), rest = reduce(fabs(x), b, &q), over = rest - b;
    bool rounds_up = (rest > -over) | ((rest == -over) & q & 1);
    int low = (q + rounds_up) & 0x7f, negated = -low;
    *quotient = (AS(I, x) ^ AS(I, y)) < 0 ? negated : low;
    return FLIP_SIGN(rounds_up ? over : rest, AS(U, x));
}

//@ remainder : real
T body(T x, T y) {
    int quotient;
    return remquo(x, y, &quotient);
}

//@ fract modf sincos : vector
#define ONE(lane, i) first lane = NAME(x lane, &part); second lane = part;
T body(T x, P1 out) {
    T first = 0, second = 0;
    E part;
    EACH(ONE)
    *out = second;
    return first;
}

//@ frexp lgamma_r : real vector
#define ONE(lane, i) first lane = NAME(x lane, &part); second lane = part;
T body(T x, P1 out) {
    T first = 0;
    JOIN(int, N) second = 0;
    int part;
    EACH(ONE)
    *out = second;
    return first;
}

//@ remquo : real vector
#define ONE(lane, i) first lane = remquo(x lane, y lane, &part); second lane = part;
T body(T x, T y, P2 out) {
    T first = 0;
    JOIN(int, N) second = 0;
    int part;
    EACH(ONE)
    *out = second;
    return first;
}
