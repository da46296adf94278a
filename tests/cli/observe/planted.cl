// In each kernel, the line that ends in `//!` takes most of the time. `x` has N random floats,
// `at` random indices into that, and `y` is the result.
#define ARGUMENTS global float *y, global const float *x, global const int *at, int n
#define N (1 << 20)

kernel void power(ARGUMENTS) {
    int i = get_global_id(0);
    float a = x[i] * 2 + 1;
    float b = pow(a, x[i] + 2.5f); //!
    y[i] = a - 3 * b;
}
kernel void gather(ARGUMENTS) {
    int i = get_global_id(0), j = at[i];
    float a = x[i] * x[i];
    float b = x[at[at[at[j]]]]; //!
    y[i] = a + b;
}
kernel void column(ARGUMENTS) {
    int i = get_global_id(0);
    float along = 0, across = 0;
    for (int k = 0; k < 8; k++) {
        along += x[(i & (N / 2 - 1)) + k];
        across += x[(i * 1024 + i / 1024 + k * 4099) & (N - 1)]; //!
    }
    y[i] = along - across;
}
kernel void division(ARGUMENTS) {
    int i = get_global_id(0);
    long a = at[i] + 1;
    long b = ((a << 40) + i) % (a + n) % (i | 1); //!
    y[i] = (int)(a ^ b);
}
kernel void in_double(ARGUMENTS) {
    int i = get_global_id(0);
    float a = x[i] * 0.5f;
    float b = exp(sin(a * 0.25)); //!
    y[i] = a * b + 1;
}
kernel void long_loop(ARGUMENTS) {
    int i = get_global_id(0);
    float a = x[i], b = a + 1;
    for (int k = 0; k < n; k++) a = a * a * 0.25f + 0.5f; //!
    y[i] = a * b;
}
kernel void contended(ARGUMENTS) {
    int i = get_global_id(0);
    int bin = at[i] & 255;
    int before = atomic_xchg((global int *)y + N + bin, i); //!
    y[i] = x[i] + (before & 1);
}
float shaped(float a) {
    float near = a * 0.5f + 1;
    return tgamma(near); //!
}
kernel void in_a_function(ARGUMENTS) {
    int i = get_global_id(0);
    float a = x[i] + 1;
    y[i] = shaped(a) + a;
}
kernel void divergent(ARGUMENTS) {
    int i = get_global_id(0), steps = at[i] & 255;
    uint state = i;
    while (steps--) state = (state ^ state >> 7) * 2654435761u; //!
    y[i] = state * x[i];
}
kernel void after_a_barrier(ARGUMENTS) {
    local float shared[64];
    int i = get_global_id(0), own = get_local_id(0);
    shared[own] = x[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    float a = shared[63 - own];
    a = atan2(a, erf(a + 0.1f)); //!
    y[i] = a;
}
