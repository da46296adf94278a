// RUN: tile sizes=4
// Strip-mining keeps the order, so the body may do anything.
// COUNT 2: cir.loop
// CHECK: cir.select
// CHECK: cir.loop
// CHECK: cir.barrier
float f = 1;
for (int i = 0; i < n; i++) {
    a[i + 1] = a[i] * 3;
    f = f / 3 + i;
    barrier(CLK_GLOBAL_MEM_FENCE);
}
*p = f;
// -----
// A pragma goes with the rounds, not with the tiles.
// COUNT 1: loop_annotation =
// CHECK: cir.select
// CHECK: loop_annotation =
#pragma unroll 2
for (int i = 0; i < n - 1; i++) a[i] = i;
// -----
// RUN: tile sizes=4,2
// COUNT 4: cir.loop
// COUNT 2: cir.select
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[j * n + i] = b[i * m + j];
// -----
// RUN: interchange
// COUNT 2: cir.loop
// CHECK: cir.compare slt
// CHECK: , %5 : i32
// CHECK: cir.loop
// CHECK: , %4 : i32
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[i * m + j] += b[i];
// -----
// RUN: interchange
// RUN: tile sizes=3,2
// Each cell follows the ones above it and to its left, in both orders.
for (int i = 1; i < n; i++)
    for (int j = 1; j < m; j++) a[i * m + j] = a[(i - 1) * m + j] * 3 + a[i * m + j - 1];
// -----
// The rounds that add to one float keep their order.
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) ((global float *)a)[i] += 1e30f / (j + 3);
// -----
// Even cells are written, and odd ones read.
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[j * 2] = a[i * 2 + j * 4 + 1];
// -----
for (uint i = 0; i < 5; i++)
    for (size_t j = 0; j < 8; j++) a[i * 8 + j] += a[i * 8 + j + 100];
// -----
for (uint i = 0; i < n; i++)
    for (uint j = 0; j < m; j++) a[j] = a[j] * 3 + i;
// -----
// A deeper loop.
for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
        for (int j = 0; j < m; j++) a[i * m + j] += b[i * n + k] * b[k * m + j];
// -----
// What is read before the inner loop is read again in it.
for (int i = 0; i < n; i++) {
    int weight = b[i];
    for (int j = 0; j < m - 1; j++) a[j] += weight;
}
// -----
// Integer reductions, which may now wrap on the way.
// COUNT 2: [nsw]
int sum = 0, least = n, bits = 0;
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
        sum += b[j];
        if (b[i] > 0) sum -= b[j] & i;
        least = min(least, b[i] ^ b[j]);
        for (uint k = 0; k < m; k++) bits ^= b[k] & b[i];
    }
a[0] = sum, a[1] = least, a[2] = bits;
// -----
// FAST-MATH
float f = 0;
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) f += i ^ j;
*p = f;
// -----
// The outer counter is used afterwards.
int i;
for (i = 1; i <= n; i += 2)
    for (int j = 0; j < m; j++) a[j] += i;
*p = i;
// -----
// The inner loop would overflow if it ran, but the outer one makes no round.
int s = 0;
for (int i = 9; i < n; i++)
    for (int j = 0; j < INT_MAX - m; j += 2) s += j;
*p = s;
