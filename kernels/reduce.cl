// The first stage of a sum: each group adds up its elements in a tree, and writes one partial sum.
__kernel void reduce(__global const float *data, __global float *partial, __local float *scratch,
                     const unsigned int n)
{
    const unsigned int gid = get_global_id(0);
    const unsigned int lid = get_local_id(0);

    scratch[lid] = gid < n ? data[gid] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);

    // Rounding the half up lets the group have any size.
    for (unsigned int live = get_local_size(0); live > 1;) {
        unsigned int kept = (live + 1) >> 1;
        if (lid + kept < live)
            scratch[lid] += scratch[lid + kept];
        barrier(CLK_LOCAL_MEM_FENCE);
        live = kept;
    }

    if (lid == 0)
        partial[get_group_id(0)] = scratch[0];
}
