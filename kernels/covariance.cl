// The covariances of m centred variables over n samples. Work-item p does row p from the diagonal
// on, and mirrors it, so the first work-items have the most to do.
__kernel void covariance(__global float *data, __global float *cov, int m, int n)
{
    int p = get_global_id(0);

    if (p < m) {
        for (int q = p; q < m; q++) {
            cov[p * m + q] = 0.0f;
            for (int i = 0; i < n; i++)
                cov[p * m + q] += data[i * m + p] * data[i * m + q];
            cov[p * m + q] /= (float)(n - 1);
            cov[q * m + p] = cov[p * m + q];
        }
    }
}
