// RUN: merge-accesses local=64 cpu=avx2
// The members of a struct, which would each be gathered, are loaded at once.
// COUNT 1: cir.load
// CHECK: vector<4xf32>
typedef struct { float x, y, z, w; } Point;
kernel void k(global float *out, global const Point *in, uint n) {
    uint i = get_global_id(0);
    global const Point *p = &in[i * n];
    out[i] = p->x + p->y + p->z + p->w;
}
// -----
// A row loop takes four iterations with one load, and a second loop takes the rest.
// COUNT 2: cir.loop
// CHECK: vector<4xf32>
kernel void k(global float *out, global const float *in, int n) {
    int i = get_global_id(0);
    float sum = 0;
    for (int j = 0; j < n; j++) sum += in[i * n + j];
    out[i] = sum;
}
// -----
// RUN: merge-accesses local=64 cpu=avx2 fits-30-bits=false
// Nothing is merged where an index may wrap.
// COUNT 4: cir.load
typedef struct { float x, y, z, w; } Point;
kernel void k(global float *out, global const Point *in, uint n) {
    uint i = get_global_id(0);
    global const Point *p = &in[i * n];
    out[i] = p->x + p->y + p->z + p->w;
}
