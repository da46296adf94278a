// Each work-item owns a line of five-field cells, so every access is strided across work-items.
kernel void line_of_records(global const double *state, global double *rate, global double *scratch, int n, double c) {
    int line = get_global_id(0);
    global const double (*s)[5] = (global const double (*)[5])state + line * n;
    global double (*r)[5] = (global double (*)[5])rate + line * n;
    global double (*f)[5] = (global double (*)[5])scratch + line * n;
    for (int i = 0; i < n; i++) {
        double speed = s[i][1] * s[i][0];
        double load = c * (s[i][4] - 0.5 * speed * s[i][1]);
        for (int m = 0; m < 5; m++) f[i][m] = s[i][m] * speed + (m == 1 || m == 4 ? load : 0);
    }
    for (int i = 1; i < n - 1; i++)
        for (int m = 0; m < 5; m++) r[i][m] += c * (f[i - 1][m] - f[i + 1][m]);
    for (int i = 1; i < n; i++)
        for (int m = 0; m < 5; m++) f[i][m] = c * (s[i][m] * s[i][0] - s[i - 1][m] * s[i - 1][0]);
    for (int i = 2; i < n - 2; i++)
        for (int m = 0; m < 5; m++)
            r[i][m] += c * (f[i + 1][m] - f[i][m])
                     - 0.01 * (s[i - 2][m] - 4 * s[i - 1][m] + 6 * s[i][m] - 4 * s[i + 1][m] + s[i + 2][m]);
}
