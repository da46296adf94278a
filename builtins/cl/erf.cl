// The error function and its complement.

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

//@ erf : double
double body(double x) {
    double a = fabs(x), z = a * a;
    // 7e-18.
    double p = mad(-0x1.ac9585a44fe29p-31, z, 0x1.d76af6ca49787p-27);
    p = mad(p, z, -0x1.5c131500d3f88p-23);
    p = mad(p, z, 0x1.b981d78881a5dp-20);
    p = mad(p, z, -0x1.f4ca838adb73bp-17);
    p = mad(p, z, 0x1.f9a2be4f731a1p-14);
    p = mad(p, z, -0x1.c02db0665e53dp-11);
    p = mad(p, z, 0x1.565bccfa44156p-8);
    p = mad(p, z, -0x1.b82ce31203772p-6);
    p = mad(p, z, 0x1.ce2f21a040f66p-4);
    p = mad(p, z, -0x1.812746b0379c1p-2);
    p = mad(p, z, 0x1.20dd750429b6dp0);
    double result = p * a;
    if (a > 1.0) {
        // log(erfc(a)), which leaves 2e-16 in erf(a) on [1, 6]. Beyond that, erf(a) rounds to 1.
        double u = (6.0 < a ? 6.0 : a) - 1.0;
        double q = mad(-0x1.21d8e87e4cb6bp-33, u, 0x1.13d39113d42f8p-28);
        q = mad(q, u, -0x1.d3154ab52849p-25);
        q = mad(q, u, 0x1.df019991a843bp-22);
        q = mad(q, u, -0x1.508503eae741dp-19);
        q = mad(q, u, 0x1.52c342eaee7f8p-17);
        q = mad(q, u, -0x1.ce2794c12fc4ap-16);
        q = mad(q, u, 0x1.bc9734863d66fp-16);
        q = mad(q, u, 0x1.f183ad573bc14p-13);
        q = mad(q, u, -0x1.033e955205f1dp-9);
        q = mad(q, u, 0x1.48c9cad520ap-7);
        q = mad(q, u, -0x1.5477f0604ebb7p-5);
        q = mad(q, u, -0x1.afabc11a5b57ap-1);
        q = mad(q, u, -0x1.51c9b0006be3bp1);
        q = mad(q, u, -0x1.d97fbf27aa2a8p0);
        result = 1.0 - exponential(q);
    }
    return copysign(result, x);
}

//@ erfc : float
float body(float x) {
    float a = fabs(x);
    a = 10.1f < a ? 10.1f : a;
    // erfc(a) = exp(-a^2) * t * p(t - 1/2), to 5e-8.
    float t = 2.0f * reciprocal(2.0f + a), u = t - 0.5f;
    float p = mad(-0x1.e67cc4p-5f, u, 0x1.8cc7bep-5f);
    p = mad(p, u, 0x1.86e418p-4f);
    p = mad(p, u, -0x1.a6053ap-4f);
    p = mad(p, u, -0x1.600362p-3f);
    p = mad(p, u, 0x1.2a7bap-3f);
    p = mad(p, u, 0x1.1e2d6p-1f);
    p = mad(p, u, 0x1.5fd38ep-1f);
    p = mad(p, u, 0x1.058672p-1f) * t;
    float square = a * a, lost = exact_mad(a, a, -square);
    float tail = exponential(-square) * mad(p, -lost, p), head = 2.0f - tail;
    return x < 0.0f ? head : tail;
}

//@ erfc : double
double body(double x) {
    double a = fabs(x);
    a = 27.3 < a ? 27.3 : a;
    // erfc(a) = exp(-a^2) * t * p(t - 1/2).
    double t = 4.0 * reciprocal(4.0 + a), u = t - 0.5;
    // 4e-17.
    double p = mad(0x1.c4a8c44b65374p-10, u, -0x1.03a8cfa1ad2d1p-8);
    p = mad(p, u, -0x1.5fd1e20dd9acdp-10);
    p = mad(p, u, 0x1.1283ff3cb1edcp-7);
    p = mad(p, u, 0x1.72a0e1cbb6988p-9);
    p = mad(p, u, -0x1.c9ba48eab13d1p-7);
    p = mad(p, u, -0x1.801d3c9dd52adp-7);
    p = mad(p, u, 0x1.3b5eb370563d2p-6);
    p = mad(p, u, 0x1.3c79a01538b26p-5);
    p = mad(p, u, -0x1.e832ea1fff0cep-9);
    p = mad(p, u, -0x1.72cdf4f792608p-4);
    p = mad(p, u, -0x1.dd281e17aeec8p-4);
    p = mad(p, u, 0x1.269b5713cb346p-5);
    p = mad(p, u, 0x1.908f46bf8115ep-2);
    p = mad(p, u, 0x1.b00c052af1b69p-1);
    p = mad(p, u, 0x1.38dbd2c9778e3p0);
    p = mad(p, u, 0x1.645fd8a4bcd9bp0);
    p = mad(p, u, 0x1.52cac2370e51ap0);
    p = mad(p, u, 0x1.14eacb1ad0351p0);
    p = mad(p, u, 0x1.8be202d26c748p-1);
    p = mad(p, u, 0x1.f3fe31ecb49bfp-2);
    p = mad(p, u, 0x1.18932bf08e154p-2);
    // The square of the upper half of a is exact.
    double high = as_double(as_ulong(a) & 0xfffffffff8000000), rest = (high - a) * (high + a);
    double tail = exp_of_sum(-high * high, rest) * (p * t), head = 2.0 - tail;
    return x < 0.0 ? head : tail;
}
