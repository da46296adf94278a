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

#ifdef cl_khr_fp64
// These two start from estimates of a reciprocal square root and of a reciprocal.
kernel void double_math(global double *out, global const float *in) {
    uint i = get_global_id(0) & 63;
    out[2 * i] = rsqrt((double)in[i]);
    out[2 * i + 1] = log((double)in[i]);
}
#endif
