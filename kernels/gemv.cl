// y = alpha * A * x + beta * y for a row-major matrix, one row a work-item.
kernel void gemv(uint rows, uint cols, float alpha, global const float *A,
                 global const float *x, float beta, global float *y)
{
    uint r = get_global_id(0);
    if (r < rows) {
        global const float *row = A + (size_t)r * cols;
        float sum = 0;
        for (uint c = 0; c < cols; ++c)
            sum += row[c] * x[c];
        y[r] = alpha * sum + beta * y[r];
    }
}
