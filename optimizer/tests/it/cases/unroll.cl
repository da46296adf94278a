// RUN: simplify unroll

// Inner bounds that depend on the outer loop become known, and the array then goes.
// CHECK-NOT: cir.loop
// CHECK-NOT: cir.alloca
kernel void k(global int *p) {
    int v[6];
    for (int i = 0; i < 6; i++) v[i] = p[i];
    for (int i = 0; i < 6; i++)
        for (int j = 0; j < i; j++) v[i] ^= v[j] * 3;
    *p = v[5];
}
// -----
// CHECK-NOT: cir.loop
// COUNT 5: cir.store
kernel void k(global int *p) {
    for (uint step = 16; step > 0; step >>= 1) p[step] = 1;
}
// -----
// CHECK-NOT: cir.loop
// COUNT 4: cir.load
kernel void k(global int *p) {
    int i = 0;
    while (i < 4 && p[i] != 7) i++;
    *p = i;
}
// -----
// COUNT 3: cir.loop
kernel void k(global int *p) {
    for (int i = 0; i < 500; i++) p[i] = i;
#pragma nounroll
    for (int i = 0; i < 2; i++) p[i] += i;
    for (int i = 0; i < 2; i++) barrier(CLK_LOCAL_MEM_FENCE);
}
// -----
// CHECK-NOT: cir.loop
// COUNT 200: cir.store
kernel void k(global int *p) {
#pragma unroll
    for (int i = 0; i < 200; i++) p[i] = i;
}
