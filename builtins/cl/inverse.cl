// The inverse circular functions.

//@ define atan_to_one
// For r in [0, 1].
static T atan_to_one(T r) {
    T z = r * r;
#if BITS == 32
    // 1e-8.
    float p = mad(-0x1.38de56p-9f, z, 0x1.ba9f66p-7f);
    p = mad(p, z, -0x1.25dc12p-5f);
    p = mad(p, z, 0x1.0001c6p-4f);
    p = mad(p, z, -0x1.6295f8p-4f);
    p = mad(p, z, 0x1.c3f168p-4f);
    p = mad(p, z, -0x1.246cd2p-3f);
    p = mad(p, z, 0x1.99983cp-3f);
    p = mad(p, z, -0x1.555554p-2f);
#else
    // 2e-17.
    double p = mad(0x1.2f07811f9f6e9p-16, z, -0x1.a359b96a4eee4p-13);
    p = mad(p, z, 0x1.1325b2f8964bep-10);
    p = mad(p, z, -0x1.ca3677db66678p-9);
    p = mad(p, z, 0x1.123baedb61abdp-7);
    p = mad(p, z, -0x1.fd0e4de8fed9p-7);
    p = mad(p, z, 0x1.843f4bca23369p-6);
    p = mad(p, z, -0x1.00390504e9f2fp-5);
    p = mad(p, z, 0x1.3328700bb8169p-5);
    p = mad(p, z, -0x1.5d02278205cc7p-5);
    p = mad(p, z, 0x1.841dcf603a209p-5);
    p = mad(p, z, -0x1.aebbb1647a168p-5);
    p = mad(p, z, 0x1.e1d0239d392a6p-5);
    p = mad(p, z, -0x1.110fff599e4d2p-4);
    p = mad(p, z, 0x1.3b1399d1dcdc7p-4);
    p = mad(p, z, -0x1.745d15ee35819p-4);
    p = mad(p, z, 0x1.c71c71bb00a6cp-4);
    p = mad(p, z, -0x1.24924924753ecp-3);
    p = mad(p, z, 0x1.999999999962p-3);
    p = mad(p, z, -0x1.5555555555555p-2);
#endif
    return mad(p * z, r, r);
}

//@ define complement
// Pi / 2 less the angle, with what the constant's rounding adds taken off too.
static T complement(T angle) { return PI / 2 - (angle - PI_LOW / 2); }

//@ atan : real
T body(T x) {
    T a = fabs(x), inverse = reciprocal(GPU && BITS == 64 ? fmin(a, (T)0x1p60f) : a);
    T angle = atan_to_one(a > 1 ? inverse : a), steep = complement(angle);
    return copysign(a > 1 ? steep : angle, x);
}

//@ atan2 : real
T body(T y, T x) {
    T rise = fabs(y), run = fabs(x);
    bool is_steep = rise > run;
    T ratio = (is_steep ? run : rise) / (is_steep ? rise : run), even = run == 0 ? 0 : 1;
    T angle = atan_to_one(rise == run ? even : ratio), steep = complement(angle);
    angle = is_steep ? steep : angle;
    T behind = PI - angle;
    return copysign(copysign((T)1, x) < 0 ? behind : angle, y);
}

//@ define reduced_asin
// asin(a) up to 1/2, and beyond that half of acos(a).
static T reduced_asin(T a) {
    T rest = mad(a, (T)-0.5f, (T)0.5f), root = square_root(rest), square = a * a;
    T r = a > (T)0.5f ? root : a, z = a > (T)0.5f ? rest : square;
#if BITS == 32
    // 2e-8.
    float p = mad(0x1.37fe16p-5f, z, 0x1.b311d2p-6f);
    p = mad(p, z, 0x1.70a6bcp-5f);
    p = mad(p, z, 0x1.332732p-4f);
    p = mad(p, z, 0x1.55555ep-3f);
#else
    // 4e-18.
    double p = mad(0x1.d72b2bc8155f8p-6, z, -0x1.e6aaa8a0a04ccp-7);
    p = mad(p, z, 0x1.1d189408314eep-6);
    p = mad(p, z, 0x1.65a9c4dfcf8b2p-8);
    p = mad(p, z, 0x1.52420b04b37bep-7);
    p = mad(p, z, 0x1.782651caa6547p-7);
    p = mad(p, z, 0x1.c9cf07674736ap-7);
    p = mad(p, z, 0x1.1c4d35cf95421p-6);
    p = mad(p, z, 0x1.6e8bb1c8209a2p-6);
    p = mad(p, z, 0x1.f1c71c1db0623p-6);
    p = mad(p, z, 0x1.6db6db6e31f13p-5);
    p = mad(p, z, 0x1.3333333332ecap-4);
    p = mad(p, z, 0x1.5555555555556p-3);
#endif
    return mad(p * z, r, r);
}

//@ asin : real
T body(T x) {
    T a = fabs(x), angle = reduced_asin(a), steep = mad(angle, (T)-2, PI / 2);
    return copysign(a > (T)0.5f ? steep : angle, x);
}

//@ acos : real
T body(T x) {
    T a = fabs(x), angle = copysign(reduced_asin(a), x), start = x < 0 ? PI : 0;
    T near = PI / 2 - angle, far = mad(angle, (T)2, start);
    return a > (T)0.5f ? far : near;
}

//@ acospi : real
T body(T x) { return quotient_of(acos(x), PI); }

//@ asinpi : real
T body(T x) { return quotient_of(asin(x), PI); }

//@ atanpi : real
T body(T x) { return quotient_of(atan(x), PI); }

//@ atan2pi : real
T body(T y, T x) { return quotient_of(atan2(y, x), PI); }
