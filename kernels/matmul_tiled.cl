// C = A * B (A is M x K, B is K x N), with square tiles of both staged in local memory.
#ifndef TILE
#define TILE 16
#endif

__kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void matmul_tiled(const int M, const int N, const int K,
                  __global const float *restrict A,
                  __global const float *restrict B,
                  __global float *restrict C)
{
    __local float tileA[TILE][TILE];
    __local float tileB[TILE][TILE];

    const int tx = get_local_id(0), ty = get_local_id(1);
    const int col = get_global_id(0), row = get_global_id(1);

    float acc = 0.0f;
    for (int t = 0; t < K; t += TILE) {
        tileA[ty][tx] = (row < M && t + tx < K) ? A[row * K + t + tx] : 0.0f;
        tileB[ty][tx] = (col < N && t + ty < K) ? B[(t + ty) * N + col] : 0.0f;
        barrier(CLK_LOCAL_MEM_FENCE);

        #pragma unroll
        for (int k = 0; k < TILE; ++k)
            acc += tileA[ty][k] * tileB[k][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (row < M && col < N)
        C[row * N + col] = acc;
}
