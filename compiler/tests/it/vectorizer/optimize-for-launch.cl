// RUN: optimize-for-launch local=4 cpu=avx2
// A loop over the local size is unrolled.
// COUNT 0: cir.loop
// COUNT 4: cir.load
kernel void k(global float *out, global const float *in) {
    float sum = 0;
    for (size_t j = 0; j < get_local_size(0); j++) sum += in[j];
    out[get_global_id(0)] = sum;
}
// -----
// The range of an id settles a test.
// COUNT 0: cir.if
// CHECK: cir.store
kernel void k(global int *out) {
    if (get_local_id(0) < 4) out[get_global_id(0)] = 1;
}
// -----
// With disjoint buffers, a load survives a store.
// COUNT 1: cir.load
kernel void k(global int *out, global int *in) {
    out[0] = *in;
    out[1] = *in;
}
// -----
// RUN: optimize-for-launch local=4 cpu=avx2 disjoint=false
// COUNT 2: cir.load
kernel void k(global int *out, global int *in) {
    out[0] = *in;
    out[1] = *in;
}
// -----
// Vectors that fill a register are kept.
// CHECK: kiln.own_vectors
// CHECK: cir.binary fadd %, % : vector<8xf32>
kernel void k(global float8 *a, global float8 *b) { a[get_global_id(0)] += b[get_global_id(0)]; }
// -----
// RUN: optimize-for-launch local=4 cpu=avx2
// A volatile index that is set once is an ordinary value. One that counts stays in memory.
// COUNT 1: cir.alloca
kernel void k(global int *out, int n) {
    volatile int id = get_local_id(0), count = 0;
    while (count < n) count++;
    out[id] = count;
}
// -----
// A small struct is copied by loads and stores.
// COUNT 0: cir.copy
// COUNT 2: cir.store
typedef struct { int words[6]; } Record;
kernel void k(global Record *out, global Record *in) { out[get_global_id(0)] = in[get_global_id(0)]; }
// -----
// RUN: optimize-for-launch local=1 cpu=avx2 few-lanes=true
// Rows that run together fetch ahead in the two arrays that they walk along.
// COUNT 2: cir.prefetch
kernel void k(global float *y, global const float *a, global const int *at, global const float *x, int rows, int n) {
    for (int r = 0; r < rows; r++) {
        float sum = 0;
        for (int k = r * n; k < r * n + n; k++) sum += a[k] * x[at[k]];
        y[r] = sum;
    }
}
