// RUN: assume-launch{local=8 cpu=avx2},run-vectorizer,link-out-of-line{cpu=avx2}
// The sine of a huge angle is a call, which works on the lanes in memory.
// COUNT 0: cir.builtin "__far_sin"
// COUNT 2: cir.func
// CHECK: cir.call @_Z9__far_sinf.each
kernel void k(global float *p) { p[get_global_id(0)] = sin(p[get_global_id(0)]); }
