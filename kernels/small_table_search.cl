// A histogram by binary search in 16 edges, with an atomic on local memory.
kernel void small_table_search(global const float *x, global const float *y, constant float *edges, global uint *out, int n) {
    local uint counts[16][64];
    int l = get_local_id(0);
    for (int b = 0; b < 16; b++) counts[b][l] = 0;
    float mine = x[get_global_id(0)];
    for (int k = 0; k < n; k++) {
        float v = mine * y[k];
        int low = 0, high = 16;
        while (high - low > 1) {
            int middle = (low + high) / 2;
            if (v < edges[middle]) high = middle; else low = middle;
        }
        atomic_inc(&counts[low][l]);
    }
    for (int b = 0; b < 16; b++) out[b * get_global_size(0) + get_global_id(0)] = counts[b][l];
}
