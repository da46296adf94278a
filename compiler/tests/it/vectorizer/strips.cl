// RUN: vectorize-segments local=1 cpu=avx2 few-lanes=true
// The terms are computed in vectors, and added in the order of the source.
// CHECK: vector<8xf32>
// CHECK: cir.binary fadd
kernel void k(global float *out, global const float *in, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += sqrt(in[i] / 3) / sqrt(in[i + 1]);
    *out = sum;
}
// -----
// RUN: optimize-for-launch local=1 cpu=avx2 few-lanes=true
// The outer loop of a nest takes the lanes, with several registers for the sums.
// COUNT 1: kiln.lanes = 32
kernel void k(global float *c, global const float *a, global const float *b, int n) {
    for (int j = 0; j < n; j++) {
        float sum = 0;
        for (int i = 0; i < n; i++) sum += a[i] * b[i * n + j];
        c[j] = sum;
    }
}
// -----
// A store to another member of the struct does not reach the load.
// COUNT 1: kiln.lanes
kernel void k(global float2 *a, int n) {
    global float *p = (global float *)a;
    for (int i = 0; i < n; i++)
        if (p[2 * i] > 0) p[2 * i + 1] += sqrt(p[2 * i] / 3) / sqrt(p[2 * i] + 1);
}
// -----
// One to the next round's element does.
// COUNT 0: kiln.lanes
kernel void k(global float *a, int n) {
    for (int i = 0; i < n; i++) a[i + 1] = sqrt(a[i] / 3) / sqrt(a[i] + 1);
}
// -----
// No load moves ahead of an atomic that may take a lock.
// COUNT 0: kiln.lanes
kernel void k(global float *out, global const float *in, global int *lock, int n) {
    for (int i = 0; i < n; i++)
        if (atomic_xchg(lock + i, 1) == 0) *out += sqrt(in[i] / 3) / sqrt(in[i] + 1);
}
// -----
// RUN: optimize-for-launch local=64 cpu=avx2 long-loops=true
// Vectors of work-items would gather from a stretch for each, so those run one at a time.
// CHECK: kiln.own_vectors
// CHECK: kiln.lanes
kernel void k(global float *out, global const float *in, int n) {
    int first = n * get_global_id(0);
    float level = 0;
    for (int i = first; i < first + n; i++) out[i] = level = level / 2 + tanh(in[i]);
}
// -----
// Here they have contiguous accesses.
// COUNT 0: kiln.lanes
kernel void k(global float *out, global const float *in, int n) {
    float level = 0;
    for (int i = 0; i < n; i++) level = level / 2 + tanh(in[i * n + get_global_id(0)]);
    out[get_global_id(0)] = level;
}
// -----
// RUN: optimize-for-launch local=1 cpu=avx512 few-lanes=true
// Most of the vector code is gathers, but the arithmetic repays them well.
// CHECK: kiln.lanes
kernel void k(global float *out, global const float *in, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) {
        global const float *p = in + 9 * i;
        sum += exp(p[0] * p[2]) * log(p[4] * p[6]) + exp(p[8]);
    }
    *out = sum;
}
