// Sorts blocks of keys in local memory with a bitonic network, two keys a work-item.
#ifndef THREADS
#define THREADS 128 // a power of two
#endif
#define BLOCK (2 * THREADS)

static void compare_and_swap(__local uint *a, __local uint *b, bool ascending)
{
    if ((*a > *b) == ascending) {
        uint t = *a;
        *a = *b;
        *b = t;
    }
}

__kernel __attribute__((reqd_work_group_size(THREADS, 1, 1)))
void bitonic_sort(__global const uint *keys, __global uint *sorted)
{
    __local uint block[BLOCK];
    const uint lid = get_local_id(0);
    const uint base = 2 * (get_global_id(0) - lid);

    block[lid] = keys[base + lid];
    block[lid + THREADS] = keys[base + lid + THREADS];

    for (uint size = 2; size <= BLOCK; size <<= 1) {
        bool ascending = (lid & (size / 2)) == 0;
        for (uint stride = size / 2; stride > 0; stride >>= 1) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint low = 2 * lid - (lid & (stride - 1));
            compare_and_swap(&block[low], &block[low + stride], ascending);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    sorted[base + lid] = block[lid];
    sorted[base + lid + THREADS] = block[lid + THREADS];
}
