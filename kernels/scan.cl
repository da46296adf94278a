// The first stage of a prefix sum: an inclusive Hillis-Steele scan in each group, and its total.
kernel void scan(global const uint *in, global uint *out, global uint *totals, local uint *sums, uint n)
{
    size_t gid = get_global_id(0), lid = get_local_id(0), size = get_local_size(0);

    sums[lid] = gid < n ? in[gid] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (size_t stride = 1; stride < size; stride <<= 1) {
        uint earlier = lid >= stride ? sums[lid - stride] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[lid] += earlier;
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (gid < n)
        out[gid] = sums[lid];
    if (lid == size - 1)
        totals[get_group_id(0)] = sums[lid];
}
