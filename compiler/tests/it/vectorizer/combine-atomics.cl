// RUN: combine-atomics local=64 cpu=avx2
// Sums that the kernel never reads are gathered in a table in the arena.
// CHECK: kiln.storage = {arena = 24704 : i64
// CHECK: cir.fill
// COUNT 0: kiln.deferred
kernel void k(global int *bins, global const uchar *in) { atomic_inc(&bins[in[get_global_id(0)]]); }
// -----
// A maximum is only stored if it would change something.
// CHECK: cir.compare sgt
// CHECK: cir.if
// CHECK: cir.atomic smax
kernel void k(global int *most, global const int *in) { atomic_max(most, in[get_global_id(0)]); }
// -----
// A sum that the kernel reads cannot wait.
// COUNT 0: cir.fill
// CHECK: cir.atomic add
kernel void k(global int *bins, global int *in) {
    atomic_inc(&bins[in[get_global_id(0)]]);
    in[get_global_id(0)] = bins[0];
}
