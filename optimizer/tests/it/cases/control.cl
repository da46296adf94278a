// RUN: inline simplify

// COUNT 1: cir.return
// CHECK-NOT: cir.scope
kernel void k(global int *p, int n) {
    if (n < 0) return;
    if (n > 5) {
        if (p[1]) return;
        p[2] = 1;
    } else {
        return;
    }
    p[0] = 1;
}
// -----
// COUNT 1: cir.continue
// CHECK-NOT: cir.scope
kernel void k(global int *p, int n) {
    for (int i = 0; i < n; i++) {
        if (p[i] < 0) continue;
        if (p[i] > 9) continue;
        p[i] = 0;
    }
}
// -----
// COUNT 1: cir.continue
kernel void k(global int *p, int n) {
    while (n--) {
        if (p[n] < 0) continue;
        p[n] = 0;
    }
}
// -----
// Inlined returns become selects.
// CHECK-NOT: cir.call
// CHECK-NOT: cir.if
// COUNT 2: cir.select
// COUNT 1: cir.func
int limit(int x, int low, int high) {
    if (x < low) return low;
    if (x > high) return high;
    return x;
}
kernel void k(global int *p, int n) { *p = limit(*p, 0, n); }
// -----
// CHECK-NOT: cir.scope
// CHECK-NOT: cir.break
kernel void k(global int *p, int n) {
    switch (n) {
    case 1: p[0] = 1; break;
    case 2: p[1] = 2; break;
    default: p[2] = 3;
    }
}
// -----
// Truth stays in i1.
// COUNT 3: cir.compare
// COUNT 1: cir.if
// CHECK-NOT: cir.cast
kernel void k(global int *p, int a, int b) {
    int inside = a > 0 && b > 0;
    if (!(inside || a == b) != 0) *p = 1;
}
// -----
// Neither a division nor a slow function runs where it did not.
// COUNT 2: cir.if
kernel void k(global float *p, int a, int b) {
    p[0] = b ? a / b : 0;
    p[1] = a ? sin(p[1]) : 0.0f;
}
// -----
// A loop that may not end stays; one that counts to no purpose goes.
// COUNT 1: cir.loop
// CHECK-NOT: mul
kernel void k(global int *p, uint n) {
    int product = 1;
    for (uint i = 0; i < n; i++) product *= 3;
    for (uint i = 0; i != n; i += 2) product *= 5;
}
// -----
// CHECK-NOT: cir.loop
// CHECK-NOT: cir.if
// COUNT 1: cir.store
kernel void k(global int *p) {
    int mode = 2;
    do {
        if (mode == 1) p[1] = 1;
        p[0] = 0;
    } while (0);
}
