// A forward sweep along rows that lie 4 KiB apart, and so share a set of the cache.
#define PITCH 1024
kernel void row_recurrence(global const float *lower, global float *diagonal, global float *rhs) {
    int row = get_global_id(0) * PITCH;
    for (int k = 1; k < PITCH; k++) {
        float factor = lower[row + k] / diagonal[row + k - 1];
        rhs[row + k] -= factor * rhs[row + k - 1];
        diagonal[row + k] -= factor * lower[row + k];
    }
}
