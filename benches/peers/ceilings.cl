// Kernels that do nothing, only arithmetic, or only move memory.

kernel void nothing(global float *data) {}

#ifdef REAL
// Ten chains of multiply-adds, which is enough to fill two units of five cycles' latency.
kernel void arithmetic(global REAL *data, float scale, float shift, int rounds)
{
    REAL chains[10];
    for (int i = 0; i < 10; i++)
        chains[i] = data[get_global_id(0)] + (float)i;
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < 10; i++)
            chains[i] = fma(chains[i], (REAL)scale, (REAL)shift);
    }
    REAL sum = 0;
    for (int i = 0; i < 10; i++)
        sum += chains[i];
    data[get_global_id(0)] = sum;
}
#endif

// Reads four streams, and writes nothing unless a number is negative.
kernel void read(global float *data)
{
    size_t i = get_global_id(0), n = get_global_size(0);
    if (data[i] + data[i + n] + data[i + 2 * n] + data[i + 3 * n] < 0)
        data[i] = 0;
}

// Reads and writes every number, and leaves it as it was.
kernel void update(global float *data)
{
    data[get_global_id(0)] = fabs(data[get_global_id(0)]);
}
