// RUN: plan-segments local=64 cpu=avx2
// A bounds test gets a wide version that speculates on it, and a general one for the edge.
// CHECK: versions = [{speculates, width = 16 : i64}, {masked, width = 8 : i64}]
kernel void k(global float *a, int n) {
    int i = get_global_id(0);
    if (i < n) a[i] *= 2;
}
// -----
// A loop that may wait for another work-item stays scalar.
// CHECK: kiln.plan = {scalar}
kernel void k(volatile global int *lock, global int *sum) {
    while (atomic_cmpxchg(lock, 0, 1)) {}
    *sum += get_global_id(0);
    atomic_xchg(lock, 0);
}
// -----
// RUN: plan-segments local=64 cpu=avx512
// CHECK: versions = [{speculates, width = 32 : i64}, {masked, width = 16 : i64}]
kernel void k(global float *a, int n) {
    int i = get_global_id(0);
    if (i < n) a[i] *= 2;
}
// -----
// RUN: plan-segments local=16,16 cpu=avx2
// The rows of a matrix product share their loads of `b`.
// CHECK: kiln.plan = {columns_first, packs, tile = {height = 4 : i64, width = 16 : i64}
kernel void k(global float *c, global const float *a, global const float *b, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int i = 0; i < n; i++) sum += a[y * n + i] * b[i * n + x];
    c[y * n + x] = sum;
}
// -----
// RUN: plan-segments local=64 cpu=avx2
// Scalar code would wait for each division in turn, which costs more than the scatters.
// CHECK: width = 8
kernel void k(global float *a, global const float *b) {
    int row = 1024 * get_global_id(0);
    for (int i = 1; i < 1024; i++) a[row + i] -= b[row + i] / a[row + i - 1];
}
// -----
// RUN: plan-segments local=8,8 cpu=avx2
// One register would wait for its own results, so rows share a wider vector.
// CHECK: width = 32
kernel void k(global float *a, int n) {
    float v = get_local_id(0) + 8 * get_local_id(1);
    for (int i = 0; i < n; i++) v = sqrt(v + 1);
    a[get_local_id(0) + 8 * get_local_id(1)] = v;
}
// -----
// RUN: plan-segments local=64 cpu=avx2
// A count along a work-item's own row is left to LLVM.
// CHECK: kiln.plan = {scalar}
kernel void k(global const int *a, global int *counts, int n) {
    int count = 0, first = n * get_global_id(0);
    for (int i = first + 1; i < first + n; i++) if (a[i - 1] > a[i]) count++;
    counts[get_global_id(0)] = count;
}
// -----
// RUN: plan-segments local=64 cpu=avx2
// A chain on the work-item's own vectors waits for itself, so neighbours are interleaved.
// CHECK: kiln.plan = {tile = {height = 4 : i64, width = 1 : i64}, versions = [{width = 1 : i64}]}
kernel void k(global uint8 *a, global const int *n) {
    int x = get_global_id(0);
    if (x >= *n) return;
    uint8 v = a[x];
    for (int i = 0; i < *n; i++) v = (v ^ v >> 15) * 77 * v;
    a[x] = v;
}
// -----
// One that holds a lock must not be held back by one that waits for it.
// CHECK: kiln.plan = {scalar}
kernel void k(global uint8 *a, volatile global int *lock, int n) {
    while (atomic_cmpxchg(lock, 0, 1)) {}
    uint8 v = a[get_global_id(0)];
    for (int i = 0; i < n; i++) v = (v ^ v >> 15) * 77 * v;
    a[0] = v;
    atomic_xchg(lock, 0);
}
// -----
// RUN: plan-segments local=64,4 cpu=avx512
// Rows that have most of their work in common run together, though the segment is not short.
// CHECK: kiln.plan = {tile = {height = 4 : i64
kernel void k(global float *out, global const float *in, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    float v = in[x];
    out[y * n + x] = erf(v) + pow(v, v) + atan(v) + y;
}
// -----
// RUN: plan-segments local=256 cpu=avx512
// A row of 21 ends within most vectors of 16.
// COUNT 0: speculates
kernel void k(global float *out, global const float *in, int pitch) {
    int l = get_local_id(0);
    out[l] = in[l / 21 * pitch + l % 21];
}
// -----
// RUN: plan-segments local=256 cpu=avx2
// CHECK: speculates
kernel void k(global float *out, global const float *in, int pitch) {
    int l = get_local_id(0);
    out[l] = in[l / 21 * pitch + l % 21];
}
