// The cheapest way down through a wall of costs, a cell at a time, straight or diagonally. A group
// takes a band of columns through several rows, and loses a column on each side with each row.
__kernel void pathfinder(__global int *wall, __global int *above, __global int *below, int cols,
                         int rows, __local int *previous, __local int *current)
{
    int width = get_local_size(0);
    int tx = get_local_id(0);
    int x = (width - 2 * rows) * get_group_id(0) - rows + tx;

    bool inside = x >= 0 && x < cols;
    int west = x > 0 ? tx - 1 : tx;
    int east = x < cols - 1 ? tx + 1 : tx;
    if (inside)
        previous[tx] = above[x];
    barrier(CLK_LOCAL_MEM_FENCE);

    bool computed = false;
    for (int row = 0; row < rows; row++) {
        computed = false;
        if (inside && tx > row && tx < width - row - 1) {
            int cheapest = min(min(previous[west], previous[tx]), previous[east]);
            current[tx] = cheapest + wall[row * cols + x];
            computed = true;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (computed)
            previous[tx] = current[tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (computed)
        below[x] = current[tx];
}
