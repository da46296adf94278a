// RUN: simplify

// Without leave, only what IEEE arithmetic keeps exact is changed.
// COUNT 1: fadd
// COUNT 2: fmul
// COUNT 1: fdiv
// COUNT 0: fsub
// CHECK: 0.25
kernel void k(global float *p, float x) {
    p[0] = x + 0.0f;
    p[1] = x * 0.0f;
    p[2] = (x - 0.0f) * 1.0f;
    p[3] = x / 4.0f;
    p[4] = x / 3.0f;
}
// -----
// COUNT 1: sdiv
// COUNT 0: udiv
// COUNT 0: urem
// CHECK: lshr
// CHECK: and
kernel void k(global uint *p, uint x) {
    p[0] = x / 8;
    p[1] = x % 8;
    p[2] = (int)x / 8;
}
// -----
// Constants meet, but a sum that might now overflow loses its promise not to.
// COUNT 2: cir.binary
// COUNT 1: nsw
kernel void k(global int *p, int x) {
    p[0] = 3 + x - 1 + 5;
    p[1] = x + 2000000000 + 2000000000;
}
// -----
// COUNT 0: cir.load
// CHECK: cir.constant 30 : i32
constant int table[] = {10, 20, 30};
kernel void k(global int *p) { int i = 2; *p = table[i]; }
// -----
// CHECK-NOT: vector<
kernel void k(global float *p, float x, float y) {
    float4 v = (float4)(x, y, 1.0f, 2.0f).wzyx;
    v.x = y;
    *p = v.x + v.w;
}
// -----
// RUN: scalarize
// COUNT 0: cir.shuffle
// COUNT 0: cir.splat
// COUNT 1: cir.vector
// COUNT 4: cir.extract
// CHECK: cir.loop
// CHECK: -> f32, f32, f32, f32 {
kernel void k(global float4 *p, int n) {
    float4 sum = 0;
    for (int i = 0; i < n; i++) sum += fabs(p[i].wzyx) * 2.0f;
    *p = sum;
}
