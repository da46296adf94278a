// RUN: lockstep-loops local=256 cpu=avx2 lockstep=true
// The iterations that all work-items take go first, in a copy that has a barrier.
// COUNT 1: cir.barrier
kernel void k(global int *out, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) out[i] = 1;
}
// -----
// The bound may stand on the left. The copy ends when the last work-item's counter reaches it.
// COUNT 1: cir.barrier
// COUNT 2: compare slt
// COUNT 2: compare sgt
kernel void k(global int *out, int n) {
    for (int i = get_global_id(0); n > i; i += get_global_size(0)) out[i] = 1;
}
// -----
// It must be an upper bound.
// COUNT 0: cir.barrier
kernel void k(global int *out, int n) {
    for (int i = get_global_id(0); n < i; i += get_global_size(0)) out[i] = 1;
}
// -----
// The barrier also goes into a loop that writes down columns.
// COUNT 1: cir.barrier
kernel void k(global int *out, int n) {
    int x = get_global_id(0);
    for (int i = 0; i < n; i++) out[i * n + x] = i;
}
// -----
// RUN: lockstep-loops local=256 cpu=avx2
// COUNT 0: cir.barrier
kernel void k(global int *out, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) out[i] = 1;
}
