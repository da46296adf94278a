// The electric half of a step of Maxwell's equations on a staggered grid. The top row is the source.
__kernel void fdtd(__global float *source, __global float *ex, __global float *ey,
                   __global float *hz, int t, int rows, int cols)
{
    int j = get_global_id(0);
    int i = get_global_id(1);

    if (i < rows && j < cols) {
        if (i == 0)
            ey[j] = source[t];
        else
            ey[i * cols + j] -= 0.5f * (hz[i * cols + j] - hz[(i - 1) * cols + j]);
        if (j > 0)
            ex[i * cols + j] -= 0.5f * (hz[i * cols + j] - hz[i * cols + j - 1]);
    }
}
