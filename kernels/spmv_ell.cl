// y = A * x for a matrix in ELLPACK form: `slots` entries a row, stored slot by slot.
// A negative column marks an unused slot.
kernel void spmv_ell(uint rows, uint slots, global const int *columns, global const float *values,
                     global const float *x, global float *y)
{
    const size_t row = get_global_id(0);
    if (row >= rows)
        return;

    float sum = 0.f;
    for (size_t slot = 0; slot < slots; slot++) {
        const size_t at = slot * rows + row;
        const int column = columns[at];
        if (column >= 0)
            sum += values[at] * x[column];
    }
    y[row] = sum;
}
