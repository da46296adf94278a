// Transposes of 8 x 8 blocks, indexed by the high and the low bits of the local id.
kernel void split_ids(global float *data) {
    local float tile[8 * 72];
    int hi = get_local_id(0) >> 3, lo = get_local_id(0) & 7;
    global float *mine = data + 512 * get_group_id(0) + 8 * hi + lo;
    float v[8];
    for (int j = 0; j < 8; j++) v[j] = mine[64 * j];
    for (int round = 0; round < 4; round++) {
        for (int j = 0; j < 8; j++) tile[72 * j + 8 * hi + lo] = v[j] + v[j ^ 1];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < 8; j++) v[j] = 0.5f * tile[72 * hi + 8 * j + lo];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int j = 0; j < 8; j++) mine[64 * j] = v[j];
}
