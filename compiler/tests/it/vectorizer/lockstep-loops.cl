// RUN: lockstep-loops local=256 cpu=avx2 lockstep=true
// The iterations that all work-items take go first, in a copy that has a barrier.
// COUNT 1: cir.barrier
kernel void k(global int *out, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) out[i] = 1;
}
// -----
// So does a loop that writes down columns.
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
