// Measures the errors of `double` results against `long double`, which has eleven more bits.
// Reads triples (x, y, result) for the built-in that it is given, and writes each error in ULPs.
#define _GNU_SOURCE
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= DBL_MANT_DIG + 11, "`long double` must be wider than `double`");

static long double sine_of_half_turns(long double x) {
    long double whole = rintl(x);
    return sinl((x - whole) * M_PIl) * (fmodl(whole, 2) == 0 ? 1 : -1);
}

static long double cosine_of_half_turns(long double x) {
    long double rest = fabsl(remainderl(x, 2));
    return rest < 0.25L ? cosl(rest * M_PIl) : sinl((0.5L - rest) * M_PIl);
}

// Taking whole powers of two out first keeps the rounding of 1 / n harmless.
static long double root(long double x, int n) {
    int exponent;
    long double fraction = frexpl(fabsl(x), &exponent);
    long double rest = powl(fraction, 1.0L / n) * exp2l((long double)(exponent % n) / n);
    return copysignl(ldexpl(rest, exponent / n), x);
}

static int reference(const char *name, long double x, long double y, long double *value) {
#define CASE(builtin, expression) \
    if (strcmp(name, #builtin) == 0) return *value = (expression), 1;
#define LIBM(builtin) CASE(builtin, builtin##l(x))
    LIBM(acos) LIBM(acosh) LIBM(asin) LIBM(asinh) LIBM(atan) LIBM(atanh) LIBM(cbrt) LIBM(cos)
    LIBM(cosh) LIBM(erf) LIBM(erfc) LIBM(exp) LIBM(exp2) LIBM(exp10) LIBM(expm1) LIBM(lgamma)
    LIBM(log) LIBM(log2) LIBM(log10) LIBM(log1p) LIBM(sin) LIBM(sinh) LIBM(tan) LIBM(tanh)
    LIBM(tgamma)
    CASE(acospi, acosl(x) / M_PIl)
    CASE(asinpi, asinl(x) / M_PIl)
    CASE(atan2, atan2l(x, y))
    CASE(atan2pi, atan2l(x, y) / M_PIl)
    CASE(atanpi, atanl(x) / M_PIl)
    CASE(cospi, cosine_of_half_turns(x))
    CASE(degrees, x * 180 / M_PIl)
    CASE(hypot, hypotl(x, y))
    CASE(lgamma_r, lgammal(x))
    CASE(pow, powl(x, y))
    CASE(pown, powl(x, y))
    CASE(powr, powl(x, y))
    CASE(radians, x * M_PIl / 180)
    CASE(rootn, y == 0 ? NAN : root(x, y))
    CASE(rsqrt, 1 / sqrtl(x))
    CASE(sincos, sinl(x))
    CASE(sinpi, sine_of_half_turns(x))
    CASE(tanpi, sine_of_half_turns(x) / cosine_of_half_turns(x))
    return 0;
}

int main(int count, char **arguments) {
    double row[3];
    while (fread(row, sizeof row, 1, stdin) == 1) {
        long double exact;
        if (count != 2 || !reference(arguments[1], row[0], row[1], &exact))
            return 1;
        int exponent = ilogbl(fmaxl(fabsl(exact), DBL_MIN));
        double error = ldexpl(fabsl(row[2] - exact), DBL_MANT_DIG - 1 - exponent);
        fwrite(&error, sizeof error, 1, stdout);
    }
    return 0;
}
