// math.rs lists the same functions.
kernel void math(global float *out, global const float *in) {
    uint i = get_global_id(0) & 63;
    float x = in[i];
    out += 9 * i;
    out[0] = in[63 - i] / x;
    out[1] = sqrt(x);
    out[2] = rsqrt(x);
    out[3] = exp2(x);
    out[4] = log2(x);
    out[5] = native_recip(x);
    out[6] = native_log2(x);
    out[7] = native_sin(x);
    out[8] = native_cos(x);
}
