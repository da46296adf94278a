// The second half of y = A' * (A * x). A work-item walks down a column, and sums in memory.
__kernel void atax(__global float *a, __global float *ax, __global float *y, int rows, int cols)
{
    int j = get_global_id(0);

    if (j < cols) {
        for (int i = 0; i < rows; i++)
            y[j] += a[i * cols + j] * ax[i];
    }
}
