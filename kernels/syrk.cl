// The symmetric rank-k update C = alpha * A * A' + beta * C. Both operands are walked along a row.
__kernel void syrk(__global float *a, __global float *c, float alpha, float beta, int n, int m)
{
    int col = get_global_id(0);
    int row = get_global_id(1);

    if (row < n && col < n) {
        c[row * n + col] *= beta;
        for (int k = 0; k < m; k++)
            c[row * n + col] += alpha * a[row * m + k] * a[col * m + k];
    }
}
