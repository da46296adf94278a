// A late step of Gaussian elimination, whose guard leaves one work-item in 64.
kernel void mostly_idle(global float *m, global const float *column, global const float *row, int n, int done) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < n - done && y < n - done) m[(y + done) * n + x + done] -= column[y] * row[x];
}
