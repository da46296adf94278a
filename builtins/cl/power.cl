// Powers and roots.

//@ define power_of_magnitude
// e^(y * log(a)) for a >= 0, with NaN where that product is NaN.
static T power_of_magnitude(T a, T y) {
    T tail, head = finish_logarithm(a, precise_log(a, &tail)), product = y * head;
    tail = fabs(product) < 746 ? mad(y, tail, exact_mad(y, head, -product)) : 0;
    return exp_of_sum(product, tail);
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

//@ pow : real
T body(T x, T y) { return with_sign_of_power(x, y, power_of_magnitude(fabs(x), y)); }

//@ powr half_powr : real
T body(T x, T y) { return power_of_magnitude(x, y); }

//@ native_powr
float body(float x, float y) { return native_exp2(y * native_log2(x)); }

//@ __relaxed_pow
// The host's `pow` under the fast-math options, where a negative x needs a whole y.
float body(float x, float y) {
    float result = y == 0 ? 1 : native_powr(fabs(x), y);
    return rint(y * 0.5f) != y * 0.5f ? copysign(result, x) : result;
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
    T error = exact_mad(-exponent, (T)n, (T)1) * exponent;
    T corrected = mad(result, error * log(a), result);
    result = (result > 0) & (result < INF) ? corrected : result;
    result = FLIP_SIGN(result, AS(U, x) & (U)n << (BITS - 1));
    return (n == 0) | ((x < 0) & ((n & 1) == 0)) ? QUIET_NAN : result;
}

//@ cbrt : real
T body(T x) {
    const T third = LITERAL(0.33333333333333333333);
    bool is_small = fabs(x) < 1;
    T a = fabs(x) * (is_small ? LITERAL(0x1p54) : LITERAL(0x1p-54));
#if GPU && BITS == 32
    float square = native_exp2(native_log2(a) * (-2 * third));
#else
    // A third of the bits gives a^(-1/3) to 4%, and each of Newton's steps squares that error.
    int upper = AS(U, a) >> (BITS - 32), origin = BITS == 32 ? 0x54a21d2a : 0x553ee8fb;
    T y = AS(T, (U)(origin - (int)((float)upper * 0x1.555556p-2f)) << (BITS - 32));
    y *= mad(a * y * -third, y * y, 4 * third);
    y *= mad(a * y * -third, y * y, 4 * third);
#if BITS == 64
    y *= mad(a * y * -third, y * y, 4 * third);
#endif
    T square = y * y;
#endif
    T root = a * square;
    root = mad(mad(-root * root, root, a), square * third, root);
    root = copysign(root * (is_small ? LITERAL(0x1p-18) : LITERAL(0x1p18)), x);
    return (a > 0) & (a < INF) ? root : x;
}

//@ hypot : real
T body(T x, T y) {
    // Scaled by these, the larger operand has a square that neither overflows nor underflows.
    const T large = POWER_OF_TWO(BIAS * 15 / 32), up = POWER_OF_TWO(BIAS * 11 / 16);
    T size = fabs(x) + fabs(y), scale = size < 1 / large ? up : 1, back = size < 1 / large ? 1 / up : 1;
    scale = size > large ? 1 / up : scale;
    back = size > large ? up : back;
    T a = x * scale, b = y * scale, result = square_root(mad(a, a, b * b)) * back;
    return (fabs(x) == INF) | (fabs(y) == INF) ? INF : result;
}
