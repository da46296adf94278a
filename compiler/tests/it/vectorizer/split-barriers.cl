// RUN: split-barriers local=64 cpu=avx2
// A value that crosses the barrier goes through an array, with a place for each work-item.
// CHECK: cir.alloca
// CHECK: kiln.segment = 0
// CHECK: cir.load
// CHECK: cir.store
// CHECK: kiln.segment = 1
// COUNT 2: kiln.segment
// COUNT 0: cir.barrier
kernel void k(global int *p) {
    int mine = p[get_local_id(0)];
    barrier(CLK_GLOBAL_MEM_FENCE);
    p[63 - get_local_id(0)] = mine;
}
// -----
// One that is cheap is computed again.
// COUNT 2: kiln.segment
// COUNT 0: cir.alloca
kernel void k(global int *p) {
    int l = get_local_id(0) + 1;
    p[l] = 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    p[l + 64] = 2;
}
// -----
// A loop that holds a barrier runs once a group, around its segments.
// COUNT 2: cir.loop
// CHECK: cir.loop
// CHECK-NOT: kiln.segment
// CHECK: cir.loop
// CHECK: kiln.segment = 0
kernel void k(global int *p, int n) {
    for (int i = 0; i < n; i++) {
        p[get_local_id(0) + i] += 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
// -----
// RUN: split-barriers local=64 cpu=avx2
// A sum that is both carried round a loop and passed out of it has one array for both.
// COUNT 1: cir.binary fadd
// CHECK: cir.binary fadd
// CHECK: cir.store
// CHECK-NOT: cir.store
// CHECK: cir.break
kernel void k(global float *p, int n) {
    float sum = 0;
    do {
        sum += p[get_local_id(0)];
        barrier(CLK_GLOBAL_MEM_FENCE);
    } while (--n);
    p[get_local_id(0)] = sum;
}
