// RUN: simplify

// A store to a neighbour, or to another address space, changes nothing.
// COUNT 1: cir.load
kernel void k(global int *p, local int *tile, int i) {
    p[i + 1] = p[i];
    tile[0] = p[i + 1];
    p[i - 1] = p[i];
}
// -----
// COUNT 2: cir.load
kernel void k(global int *p, global int *q) { q[0] = p[0]; q[1] = p[0]; }
// -----
// COUNT 1: cir.load
kernel void k(global int *restrict p, global int *q) { q[0] = p[0]; q[1] = p[0]; }
// -----
// COUNT 4: cir.load
kernel void k(global int *restrict p, global int *restrict q) {
    q[0] = p[0];
    barrier(CLK_GLOBAL_MEM_FENCE);
    q[1] = p[0];
    atomic_inc(q);
    q[2] = p[0];
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    q[3] = p[0];
}
// -----
// RUN: simplify licm simplify
// The load leaves the loop, but only runs if the loop does.
// CHECK: cir.if
// CHECK: cir.load
// CHECK: cir.loop
// COUNT 1: cir.load
kernel void k(global int *restrict p, global int *q, int n) {
    for (int i = 0; i < n; i++) q[i] = *p;
}
// -----
// CHECK: cir.loop
// CHECK: cir.load
kernel void k(global int *p, global int *q, int n) {
    for (int i = 0; i < n; i++) q[i] = *p;
}
// -----
// The sum stays in a register.
// CHECK: cir.if
// CHECK: cir.load
// CHECK: cir.loop
// CHECK: cir.continue
// CHECK: cir.store
// COUNT 1: cir.store
kernel void k(global float *restrict c, global float *a, int n, int j) {
    for (int i = 0; i < n; i++) c[j * n] += a[i];
}
// -----
// No round need store, so the store stays.
// CHECK: cir.loop
// CHECK: cir.store
// CHECK: cir.continue
kernel void k(global float *restrict c, global float *a, int n) {
    for (int i = 0; i < n; i++)
        if (a[i] > 0) *c += a[i];
}
// -----
// Slow functions stay under their tests, and nothing crosses a barrier.
// CHECK: cir.loop
// CHECK: "sin"
// CHECK: cir.loop
// CHECK: fmul
kernel void k(global float *p, float x, int n) {
    for (int i = 0; i < n; i++)
        if (p[i] > 0) p[i] = sin(x);
    for (int i = 0; i < n; i++) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        p[i] = x * x;
    }
}
// -----
// The return would skip a store put after the loop.
// CHECK: cir.loop
// CHECK: cir.store
// CHECK: cir.return
// CHECK: cir.continue
kernel void k(global float *restrict c, global float *a, int n) {
    for (int i = 0; i < n; i++) {
        *c += a[i];
        if (a[i] < 0) return;
    }
    *a = 0;
}
