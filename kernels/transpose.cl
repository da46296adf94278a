// Transposes a matrix through a local tile, so that both the reads and the writes coalesce.
#ifndef TILE
#define TILE 16
#endif

__kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void transpose(__global float *out, __global const float *in, unsigned int width, unsigned int height)
{
    // The extra column keeps a column of the tile out of a single memory bank.
    __local float tile[TILE][TILE + 1];

    unsigned int lx = get_local_id(0), ly = get_local_id(1);
    unsigned int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height)
        tile[ly][lx] = in[y * width + x];

    barrier(CLK_LOCAL_MEM_FENCE);

    unsigned int out_x = y - ly + lx;
    unsigned int out_y = x - lx + ly;
    if (out_x < height && out_y < width)
        out[out_y * height + out_x] = tile[lx][ly];
}
