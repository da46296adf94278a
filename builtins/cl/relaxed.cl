// A GPU's forms for `-cl-fast-relaxed-math` and `-cl-unsafe-math-optimizations`. Each is within the
// specification's table of relaxed bounds. A function with no row there must not call these.

//@ exp exp2 exp10 sin cos tan powr : float relaxed
float body(PARAMETERS) { return JOIN(native_, NAME)(WIDENED_ARGUMENTS); }

//@ pow : float relaxed
float body(float x, float y) {
    float size = y == 0 ? 1 : native_powr(fabs(x), y);
    return FLIP_SIGN(size, as_uint(x) & (uint)(int)y << 31);
}

//@ log2 : float relaxed
// The instruction's own bound is up to 4 ULP for a large result, where OpenCL allows 3.
float body(float x) {
    uint bits = as_uint(x);
    float e = as_float((bits >> 23) + as_uint(0x1p23f)) - (0x1p23f + 127);
    return e + native_log2(as_float(bits & 0x7fffff | as_uint(1.0f)));
}

//@ define scaled_log2
// Squaring the fraction halves the instruction's error.
static float scaled_log2(float x, float scale) {
    int exponent = (as_int(x) - ROOT_HALF) & 0xff800000;
    float fraction = as_float(as_int(x) - exponent), rest = native_log2(fraction * fraction);
    return mad((float)exponent, scale * 0x1p-23f, rest * (scale * 0.5f));
}

//@ log : float relaxed
float body(float x) { return scaled_log2(x, LN2); }

//@ log10 : float relaxed
float body(float x) { return scaled_log2(x, 0x1.344136p-2f); }

//@ tanh : float relaxed
// NVIDIA's own instruction has only 11 bits. This has 15.
float body(float x) {
    float far = mad(native_recip(native_exp2(x * 0x1.715476p1f) + 1.0f), -2.0f, 1.0f);
    return fabs(x) < 0x1p-7f ? x : far;
}
