// The potential of charges on a grid, in groups of 4 x 4 x 4.
kernel void narrow_groups(global const float4 *charges, global float *grid, int n) {
    local float4 near[64];
    int lx = get_local_id(0), ly = get_local_id(1), lz = get_local_id(2), l = lx + 4 * ly + 16 * lz;
    float x = 4 * get_group_id(0) + lx, y = ly, z = lz, sum = 0;
    for (int first = 0; first < n; first += 64) {
        near[l] = charges[first + l];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 64; k++) {
            float dx = near[k].x - x, dy = near[k].y - y, dz = near[k].z - z;
            float fade = fmax(0.0f, 1 - (dx * dx + dy * dy + dz * dz) * 1e-4f);
            sum += near[k].w * fade * fade;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    grid[64 * get_group_id(0) + l] = sum;
}
