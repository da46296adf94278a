// y = alpha * A * x + beta * B * x. A work-item walks a row of each matrix, and sums in memory.
__kernel void gesummv(__global float *a, __global float *b, __global float *x, __global float *y,
                      __global float *ax, float alpha, float beta, int n)
{
    int i = get_global_id(0);

    if (i < n) {
        ax[i] = 0;
        y[i] = 0;
        for (int j = 0; j < n; j++) {
            ax[i] += a[i * n + j] * x[j];
            y[i] += b[i * n + j] * x[j];
        }
        y[i] = alpha * ax[i] + beta * y[i];
    }
}
