// Geometric functions.

//@ dot : real
#define ONE(lane, i) sum = i == 0 ? x lane * y lane : mad(x lane, y lane, sum);
E body(T x, T y) {
    E sum = 0;
    EACH(ONE)
    return sum;
}

//@ cross : real
T body(T a, T b) {
    T result = 0;
    result.xyz = mad(a.yzx, b.zxy, -(a.zxy * b.yzx));
    return result;
}

//@ define IS_SAFE rescue_exponent
// Whether a sum of squares has lost nothing to overflow or underflow.
#define IS_SAFE(sum) (((sum) >= POWER_OF_TWO(FRACTION_BITS - BIAS)) & ((sum) < INF))

// The power of two that makes a vector safe, if its sum of squares was not.
static int rescue_exponent(E sum) {
    return sum < 1 ? BIAS / 2 + 2 * FRACTION_BITS - 8 : -(BIAS / 2 + 4);
}

//@ length fast_length : gpu scalar
T body(T x) { return fabs(x); }

//@ distance : gpu scalar
T body(T x, T y) { return fabs(x - y); }

//@ normalize fast_normalize : gpu scalar
T body(T x) { return (x < 0) | (x > 0) ? copysign((T)1, x) : x; }

//@ length : real
E body(T x) {
    E sum = dot(x, x), scale = 1;
    if (!IS_SAFE(sum)) {
        int exponent = rescue_exponent(sum);
        x *= POWER_OF_TWO(exponent);
        sum = dot(x, x);
        scale = POWER_OF_TWO(-exponent);
    }
    return sqrt(sum) * scale;
}

//@ distance : real
E body(T x, T y) { return length(x - y); }

//@ normalize : real
T body(T x) {
    E sum = dot(x, x);
    if (!IS_SAFE(sum)) {
        x *= POWER_OF_TWO(rescue_exponent(sum));
        if (dot(x, x) == INF)
            x = copysign(fabs(x) == INF ? (T)1 : (T)0, x);
        sum = dot(x, x);
        sum = sum == 0 ? 1 : sum;
    }
    return x * rsqrt(sum);
}

//@ fast_length : gpu
float body(T x) { return native_sqrt(dot(x, x)); }

//@ fast_length
float body(T x) { return sqrt(dot(x, x)); }

//@ fast_distance
float body(T x, T y) { return fast_length(x - y); }

//@ fast_normalize : gpu
// The instruction takes a denormal number for zero. OpenCL lets so short a vector stay as it is.
T body(T x) {
    float sum = dot(x, x);
    return x * native_rsqrt(sum < LEAST_NORMAL ? 1.0f : sum);
}

//@ fast_normalize
T body(T x) {
    float sum = dot(x, x);
    return x * rsqrt(sum == 0.0f ? 1.0f : sum);
}
