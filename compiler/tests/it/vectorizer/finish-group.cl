// RUN: finish-group local=8 cpu=avx2
// The scopes around the versions are simplified away, and other passes may run again.
// COUNT 1: cir.func
// COUNT 0: cir.scope
// COUNT 0: kiln.next_pass
// CHECK: vector<8xi32>
kernel void k(global int *p) { p[get_global_id(0)] = get_local_id(0); }
// -----
// RUN: finish-group local=8,8 cpu=avx2
// With many segments, runs of them become functions.
// CHECK: cir.call
// COUNT 0: kiln.crowded
#define STEP p[get_local_id(0) + 8 * get_local_id(1)] += 1; barrier(CLK_GLOBAL_MEM_FENCE);
#define SEVEN(x) x x x x x x x
kernel void k(global int *p) { SEVEN(SEVEN(STEP)) }
