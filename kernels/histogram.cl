// Counts bytes. Each group fills a histogram in local memory, then adds it to the global one.
#define BINS 256

__kernel void histogram(__global const uchar *data, uint n, __global uint *counts)
{
    __local uint bins[BINS];
    const int lid = get_local_id(0);
    const int threads = get_local_size(0);

    for (int b = lid; b < BINS; b += threads)
        bins[b] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&bins[data[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int b = lid; b < BINS; b += threads)
        if (bins[b] != 0)
            atomic_add(&counts[b], bins[b]);
}
