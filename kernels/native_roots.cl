// An all-pairs sum of native_rsqrt and native_recip.
kernel void native_roots(global const float2 *at, global float *out, int n) {
    float2 me = at[get_global_id(0)];
    float sum = 0;
    for (int k = 0; k < n; k++) {
        float2 gap = at[k] - me;
        float r2 = gap.x * gap.x + gap.y * gap.y + 0.01f;
        sum += native_rsqrt(r2) + native_recip(r2);
    }
    out[get_global_id(0)] = sum;
}
