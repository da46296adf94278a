// Several steps of the temperature of a chip. A group loads a tile with a halo into local memory,
// and the part of it that is still right shrinks by one cell a step.
#ifndef TILE
#define TILE 16
#endif
#define BETWEEN(x, low, high) ((x) >= (low) && (x) <= (high))

__kernel void hotspot(__global float *power, __global float *before, __global float *after,
                      int cols, int rows, int steps, float rate, float conduction, float cooling)
{
    __local float now[TILE][TILE];
    __local float next[TILE][TILE];
    __local float heating[TILE][TILE];
    const float ambient = 80.0f;

    int tx = get_local_id(0), ty = get_local_id(1);
    int left = (TILE - 2 * steps) * get_group_id(0) - steps;
    int top = (TILE - 2 * steps) * get_group_id(1) - steps;
    int x = left + tx, y = top + ty;

    bool on_chip = BETWEEN(x, 0, cols - 1) && BETWEEN(y, 0, rows - 1);
    if (on_chip) {
        now[ty][tx] = before[y * cols + x];
        heating[ty][tx] = power[y * cols + x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    int west = x > 0 ? tx - 1 : tx, east = x < cols - 1 ? tx + 1 : tx;
    int north = y > 0 ? ty - 1 : ty, south = y < rows - 1 ? ty + 1 : ty;

    bool computed = false;
    for (int i = 0; i < steps; i++) {
        computed = on_chip && BETWEEN(tx, i + 1, TILE - i - 2) && BETWEEN(ty, i + 1, TILE - i - 2);
        if (computed) {
            float t = now[ty][tx];
            next[ty][tx] = t + rate * (heating[ty][tx]
                                       + (now[south][tx] + now[north][tx] - 2.0f * t) * conduction
                                       + (now[ty][east] + now[ty][west] - 2.0f * t) * conduction
                                       + (ambient - t) * cooling);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i == steps - 1)
            break;
        if (computed)
            now[ty][tx] = next[ty][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (computed)
        after[y * cols + x] = next[ty][tx];
}
