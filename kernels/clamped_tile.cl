// Diffusion inside a tile, whose neighbours are clamped at the tile's edge.
kernel void clamped_tile(global const float *in, global float *out, int low, int high, int steps) {
    local float now[16][16], then[16][16];
    int x = get_local_id(0), y = get_local_id(1), at = get_global_id(1) * get_global_size(0) + get_global_id(0);
    int west = x - 1 < low ? low : x - 1, east = x + 1 > high ? high : x + 1, north = max(y - 1, 0), south = min(y + 1, 15);
    now[y][x] = then[y][x] = in[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = 1; s <= steps; s++) {
        bool inside = x >= s && x < 16 - s && y >= s && y < 16 - s;
        if (inside) then[y][x] = 0.2f * (now[y][x] + now[y][west] + now[y][east] + now[north][x] + now[south][x]);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (inside) now[y][x] = then[y][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[at] = now[y][x];
}
