// RUN: vectorize-segments local=64 cpu=avx2
// The version that speculates has no mask. The general one has.
// CHECK: cir.load % align 4 : vector<16xf32>
// CHECK: cir.binary fmul %, % : vector<16xf32>
// CHECK: vector<8xi1>
// CHECK: cir.binary fmul %, % : vector<8xf32>
// COUNT 0: vector<16xi1>
// COUNT 0: cir.work_item
// COUNT 0: kiln.segment
kernel void k(global float *a, int n) {
    int i = get_global_id(0);
    if (i < n) a[i] *= 3;
}
// -----
// What is the same for all work-items stays scalar.
// CHECK: cir.binary fdiv %, % : f32
// CHECK: cir.binary fadd %, % : vector<16xf32>
kernel void k(global float *a, global float *b) { a[get_global_id(0)] += b[0] / b[1]; }
// -----
// RUN: vectorize-segments local=8,8 cpu=avx2
// Four rows of a matrix product each add to a sum of their own.
// COUNT 4: cir.binary fadd %, % : vector<16xf32>
kernel void k(global float *c, global const float *a, global const float *b, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int i = 0; i < n; i++) sum += a[y * n + i] / b[i * n + x];
    c[y * n + x] = sum;
}
// -----
// RUN: vectorize-segments local=8 cpu=avx2
// Lanes with gaps between them are read as two halves, which end where the lanes do.
// COUNT 2: cir.load % align 4 : vector<8xf32>
kernel void k(global float *out, global const float *in) {
    out[get_local_id(0)] = in[2 * get_local_id(0)];
}
// -----
// A mask of the bits below the stride leaves an index linear.
// CHECK: cir.load % align 1 : vector<32xi8>
// COUNT 0: vector<4xi8>
kernel void k(global uchar *out, global const uchar *in, int start) {
    uchar4 pixel = vload4(0, in + (4 * (int)get_local_id(0) + start & ~3));
    out[get_local_id(0)] = pixel.x + pixel.w;
}
// -----
// A mirrored id is tested for lying side by side.
// CHECK: cir.if
// CHECK: cir.load % align 4 : vector<8xf32>
kernel void k(global float *out, global const float *in, int n) {
    int x = get_local_id(0) + n;
    out[get_local_id(0)] = in[min(200 - x, max(x, -x))];
}
// -----
// The idle lanes of a gather read scratch memory, so it needs no mask.
// CHECK: cir.select %, %, % : vector<8x!cir.ptr<global>>
// CHECK: cir.load % align 4 : vector<8xf32>
kernel void k(global float *out, global const float *in, global const int *at) {
    int l = get_local_id(0), i = at[l];
    out[l] = i > 0 ? sqrt(sqrt(sqrt(in[i]))) * l + 1 : 0;
}
// -----
// RUN: vectorize-segments local=64 cpu=avx2
// A vector tests the frontier, and each active lane walks its own edges.
// CHECK: cir.load % align 1 : vector<
// CHECK: "ctz"
// COUNT 0: !cir.ptr<global>>
kernel void k(global const char *frontier, global const int *first, global const int *to, global int *cost) {
    int node = get_global_id(0);
    if (frontier[node])
        for (int edge = first[node]; edge < first[node + 1]; edge++) cost[to[edge]] = 1;
}
// -----
// A test of the id is settled for a run of vectors, even after a store. Only the general version masks it.
// COUNT 2: cir.store %, % align 4 : vector<16xf32>
// COUNT 0: mask % align 4 : vector<16xf32>
kernel void k(global float *a, global float *b, global const int *at, int n) {
    int i = get_global_id(0);
    a[i] = 1;
    if (at[0] > 0 && i < n) b[i] = 2;
}
// -----
// RUN: vectorize-segments local=8 cpu=avx2
// Both arms store to one place, so the store needs no mask.
// COUNT 1: cir.store %, % align 4 : vector<8xf32>
// COUNT 0: mask
kernel void k(global float *a, global const float *b) {
    int l = get_local_id(0);
    if (b[l] > 0) a[l + 1] = 1; else a[l + 1] = b[l];
}
// -----
// RUN: vectorize-segments local=64 cpu=avx2
// An atomic takes each lane's index from memory, and makes the address from that.
// CHECK: cir.store volatile
// CHECK: align 1 : i8
kernel void k(global const uchar *in, global int *counts) {
    atomic_inc(&counts[in[get_global_id(0)]]);
}
// -----
// RUN: vectorize-segments local=16 cpu=avx512
// Lanes that lie close together are picked from two registers, and others are gathered.
// COUNT 1: "shuffle2"
// CHECK: cir.load % align 1 : vector<16xi32>
kernel void k(global float *out, global const float *in, int pitch) {
    int l = get_local_id(0);
    out[l] = in[l / 11 * pitch + l % 11];
}
// -----
// RUN: vectorize-segments local=16 cpu=avx512
// A table of bytes fills four registers.
// COUNT 2: "shuffle2"
kernel void k(global uchar *out, global const uchar *table) {
    int l = get_local_id(0);
    out[l] = table[out[l]];
}
// -----
// RUN: vectorize-segments local=8 cpu=avx2
// The loop works on the sums as they lie in memory.
// CHECK: cir.load % align 4 : vector<32xf32>
// CHECK: vector<32xf32>
kernel void k(global float4 *out, global const float4 *a, global const float *b, int n) {
    int l = get_local_id(0);
    float4 sum = 0;
    for (int i = 0; i < n; i++) sum += a[8 * i + l] * b[i];
    out[l] = sum;
}
// -----
// RUN: vectorize-segments local=64 cpu=avx2
// There are more uniform loads than registers, so they stay in the loop over the work-items.
// CHECK: licm = <disable = true>
kernel void k(global float *out, local float *weights) {
    float x = out[get_local_id(0)], sum = 0;
    weights[get_local_id(0)] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    #pragma unroll
    for (int i = 0; i < 20; i++) sum = sum * x + weights[i];
    out[get_local_id(0)] = sum;
}
// -----
// RUN: vectorize-segments local=16 cpu=avx512
// The lanes walk along 32 rows, so each round fetches ahead for a quarter of them.
// COUNT 8: cir.prefetch
kernel void k(global float *y, global const float *a, global const float *b, int n) {
    int i = get_local_id(0);
    float sum = 0;
    for (int j = 0; j < n; j++) sum += a[i * n + j] * b[i * n + j];
    y[i] = sum;
}
