// What programs count on in the math functions, though an error bound alone would not give it.
#include "check.h"

#define PROPERTIES(T, epsilon) { \
    T zero = out[get_global_id(0)] - 1, n = get_global_id(0); \
    CHECK(pow(2 + zero, n) == 1L << (int)n); \
    CHECK(pow(n, 2 + zero) == n * n); \
    CHECK(cbrt(n * n * n) == n); \
    CHECK(hypot(3 * n, 4 * n) == 5 * n); \
    CHECK(exp(zero) == 1 && cos(zero) == 1 && cosh(zero) == 1); \
    CHECK(sinpi(n + (T)0.5f) == 1 - (int)n % 2 * 2); \
    CHECK(cospi(n) == 1 - (int)n % 2 * 2); \
    CHECK(n == 0 || n > 7 || tgamma(n + 1) == n * tgamma(n)); \
    for (int i = 0; i < 64; i++) { \
        T small = (n * 64 + i) * sqrt(epsilon) / 2048; \
        CHECK(cos(small) <= 1 && sin((T)M_PI_2 + small) <= 1 && cospi(small) <= 1); \
    } \
    /* Beside its zero, lgamma has the slope of Euler's constant. */ \
    T step = (n + 1) * epsilon; \
    CHECK(fabs(lgamma(1 + step) / step + (T)0.5772156649015329) < 64 * epsilon); \
}

kernel void properties(global int *out) {
    START;
    PROPERTIES(float, FLT_EPSILON)
    PROPERTIES(double, DBL_EPSILON)
}

#define IS_NEAR(found, wanted, epsilon) (fabs((found) / (wanted) - 1) < 4 * epsilon)

// The numbers that are nearest to a multiple of pi / 2, in some lanes only.
kernel void huge_angles(global int *out) {
    START;
    bool is_huge = get_global_id(0) % 3 == 1;
    float x = is_huge ? 0x1.f37c8ap95f : 1;
    CHECK(IS_NEAR(cos(x), is_huge ? -1.61476980e-09f : 0.54030231f, FLT_EPSILON));
    CHECK(IS_NEAR(sin(-2 * x), is_huge ? 3.22953960e-09f : -0.90929743f, FLT_EPSILON));
    CHECK(IS_NEAR(tan(x), is_huge ? -6.19283319e+08f : 1.5574077f, FLT_EPSILON));
    double y = is_huge ? 0x1.6ac5b262ca1ffp849 : 1;
    CHECK(IS_NEAR(cos(y), is_huge ? -4.687165924254628e-19 : 0.5403023058681397, DBL_EPSILON));
    CHECK(IS_NEAR(sin(-2 * y), is_huge ? 9.374331848509255e-19 : -0.9092974268256817, DBL_EPSILON));
    CHECK(IS_NEAR(tan(y), is_huge ? -2.133485385753704e+18 : 1.5574077246549023, DBL_EPSILON));
}

#define SAME(a, b) (isnan(a) ? isnan(b) : as_uint(a) == as_uint(b) || fabs((a) / (b) - 1) < 20 * FLT_EPSILON)
#define POWER(n) CHECK(SAME(pow(x, (float)(n)), pow(x, n + zero)));

// A constant exponent, and a sine beside its cosine, get code of their own.
kernel void cheaper_forms(global int *out) {
    const float special[] = {0, -0.0f, INFINITY, -INFINITY, NAN, 1e-30f, -1e30f, 0x1.f37c8ap95f};
    START;
    int i = get_global_id(0);
    float zero = out[i] - 1, x = i < 8 ? special[i] : (i - 22) * 1.37f;
    POWER(-4) POWER(-3) POWER(-1) POWER(0) POWER(0.5f) POWER(1) POWER(2) POWER(3) POWER(7) POWER(8)
    for (int k = 0; k < 64; k++, x *= 1.3f) {
        float sine = sin(x), cosine = cos(x);
        CHECK(SAME(sine, (float)sin((double)x)) && SAME(cosine, (float)cos((double)x)));
    }
}
