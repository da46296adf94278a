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
