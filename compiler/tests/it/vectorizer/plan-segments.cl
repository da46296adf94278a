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
