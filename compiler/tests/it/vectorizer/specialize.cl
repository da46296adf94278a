// RUN: specialize local=8,4 cpu=avx2
// The local size is a constant, and an id along a dimension of size 1 is zero.
// CHECK: cir.constant 4 : index
// COUNT 0: cir.work_item local_size
// COUNT 0: cir.work_item local_id
// COUNT 0: kiln.fuse_groups
kernel void k(global size_t *out) {
    out[get_global_id(0)] = get_local_size(1) + get_local_id(2);
}
// -----
// A kernel that cannot tell its groups apart has them fused.
// CHECK: kiln.fuse_groups
kernel void k(global int *out) { out[get_global_id(0)] = 1; }
// -----
// A dimension that is known only at run time becomes a choice among the three.
// COUNT 3: cir.work_item global_id
// COUNT 3: cir.select
kernel void k(global size_t *out, uint d) { *out = get_global_id(d); }
