// A sparse matrix times a vector, as written for CPUs: one work-item for each core.
kernel void chunked_rows(global const double *value, global const int *column, global const double *x, global double *y, int rows, int length) {
    int share = rows / get_global_size(0), first = share * get_global_id(0);
    for (int r = first; r < first + share; r++) {
        double sum = 0;
        for (int k = r * length; k < (r + 1) * length; k++) sum += value[k] * x[column[k]];
        y[r] = sum;
    }
}
