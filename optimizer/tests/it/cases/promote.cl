// RUN: simplify

// A loop carries only what it writes.
// COUNT 0: cir.alloca
// CHECK: : i32) {
// CHECK: cir.continue
kernel void k(global int *p, int n) {
    int factor = n * 3;
    for (int i = 0; i < n; i++) p[i] = factor;
}
// -----
// Members keep their own types through copies.
// CHECK-NOT: cir.alloca
// CHECK-NOT: bitcast
// COUNT 3: cir.store
typedef struct { float x; long id; short tag; } Item;
kernel void k(global Item *items, global float *out) {
    Item first = items[0];
    Item second = first;
    out[0] = second.x;
    out[1] = second.id;
    out[2] = second.tag;
}
// -----
// COUNT 0: cir.alloca
// CHECK: cir.cast bitcast
kernel void k(global uint *p, float x) {
    union { float f; uint u; } pun;
    pun.f = x;
    *p = pun.u;
}
// -----
// The parts of a union may differ in size.
// CHECK-NOT: cir.alloca
kernel void k(global uint *p, uint x) {
    union { uint whole; uchar bytes[4]; } pun;
    pun.whole = x;
    pun.bytes[2] = pun.bytes[0];
    *p = pun.whole;
}
// -----
// An address that was only kept in another variable has not escaped.
// COUNT 0: cir.alloca
// CHECK: cir.constant 5 : i32
kernel void k(global int *p) {
    int x = 2, *at = &x;
    *at += 3;
    *p = x;
}
// -----
// COUNT 3: cir.alloca
void keep(int *at) { *at += 1; }
kernel void k(global int *p, int n) {
    volatile int watched = 1;
    int escaping = 2, indexed[4] = {1, 2, 3, 4};
    keep(&escaping);
    *p = watched + escaping + indexed[n];
}
