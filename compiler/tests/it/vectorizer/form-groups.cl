// RUN: form-groups local=64 cpu=avx2
// The body goes into a loop over groups, and only local ids are left to ask for.
// CHECK: cir.func @kiln.k(
// CHECK: cir.loop
// CHECK: kiln.body
// CHECK: cir.work_item local_id
// COUNT 1: cir.work_item
// COUNT 0: kiln.kernel_args
kernel void k(global size_t *out) { out[get_global_id(0)] = get_group_id(0); }
// -----
// Fused groups need no loop: the number of work-items is computed instead.
// CHECK: kiln.items_along_x
// COUNT 0: cir.loop
kernel void k(global int *out) { out[get_global_id(0)] = 1; }
// -----
// A `local` array that is too large for the stack goes to the arena.
// CHECK: kiln.storage = {arena = 66048 : i64, stack = 0 : i64}
// COUNT 0: cir.global
kernel void k(global int *out) {
    local int big[16384];
    big[out[0]] = 1;
    out[1] = big[out[2]];
}
