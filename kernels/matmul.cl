// C = A * B for row-major matrices (A is M x K, B is K x N), one element of C a work-item.
__kernel void matmul(const int M, const int N, const int K,
                     __global const float *A, __global const float *B, __global float *C)
{
    const int col = get_global_id(0);
    const int row = get_global_id(1);
    if (row >= M || col >= N)
        return;

    float sum = 0.0f;
    for (int k = 0; k < K; k++)
        sum += A[row * K + k] * B[k * N + col];
    C[row * N + col] = sum;
}
