// Each kernel has the shape that one optimisation of the native route looks for, with awkward edges.
#define KERNEL(name) kernel void name(global uint *out, global const uint *in, int n)
#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
#define HERE out[Y * get_global_size(0) + X]

KERNEL(packed)
{
    if (X >= 45 || Y < 3 || Y >= 61)
        return;
    global const uint *column = in + X;
    uint sum = 0;
    for (int k = 0; k < n; k++, column += 47)
        sum += in[Y * n + k] * (*column + in[X * n + k]);
    HERE = sum;
}

KERNEL(packed_vectors)
{
    uint4 sum = 0;
    for (int k = n; k--;)
        sum += vload4(k * 48 + X, in) * in[Y + k];
    HERE = sum.x ^ sum.y * 3 ^ sum.z * 5 ^ sum.w * 7;
}

KERNEL(too_long_to_pack)
{
    uint sum = 0;
    for (int k = 0; k < n; k++)
        sum += in[(k * 7 & 4095) + X] * in[k + Y];
    HERE = sum;
}

KERNEL(lanes_along_y)
{
    local uint tile[4][16];
    uint sum = get_local_size(0) + 3 * get_num_groups(1) + 5 * get_group_id(0);
    for (int k = 0; k < n; k++)
        sum += in[X * n + k] * in[k * n + Y];
    tile[get_local_id(0)][get_local_id(1)] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[X * get_global_size(1) + Y] = tile[3 - get_local_id(0)][15 - get_local_id(1)];
}

KERNEL(sweep)
{
    uint sum = 0;
    int i = X - 70;
    for (; i < n; i += get_global_size(0))
        sum = sum * 3 + in[i + 70];
    for (uint j = X; j <= n; j += get_global_size(0))
        out[j + 1024] = in[j] + sum;
    for (uint j = X - 1; j < n; j += get_num_groups(0) * get_local_size(0))
        sum += in[j];
    out[X] = sum + i;
}

KERNEL(walk)
{
    uint hash = 0;
    for (int k = 1; k <= n; k++)
        out[1024 + X * n + k - 1] = hash = hash * 31 + in[X * n + k];
    for (uint k = 2; k < n; k++)
        hash = hash * 5 + ((global const uchar *)in)[X * n + k];
    for (long k = 0; k < n; k++)
        hash = hash * 7 + (((global const ulong *)in)[X * n + k] >> 20);
    out[X] = hash;
}

KERNEL(independent_rounds)
{
    uint sum = 0;
    for (int k = X * n; k < (X + 1) * n; k++)
        sum += out[1024 + k] = in[k] >> 3;
    out[X] = sum;
}

KERNEL(sums_that_wait)
{
    atomic_inc(&out[in[X] % n]);
    if (in[X] & 1)
        atomic_sub(out, in[X] >> 8);
    atomic_add(&out[(in[X] >> 9 & 3) * 2048 + 5], X);
}

KERNEL(extremes)
{
    atomic_max(&out[X % n], in[X]);
    atomic_min((global int *)out + 9, in[X]);
}

KERNEL(masked_bytes)
{
    local uchar bytes[64];
    int l = get_local_id(0);
    bytes[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint value = in[X];
    if (l >= 5 && value & 2)
        bytes[l - 5] = ((global const uchar *)in)[X - 5];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[X] = bytes[l] + (value & 4 ? in[value % n] : 0) + value / (in[X + 1] >> (l & 31) | 1);
}

// LLVM 22 breaks this when it turns the array into one vector.
KERNEL(rotated_pairs)
{
    local uint2 pairs[8];
    size_t l = get_local_id(0), next = (l + 1) % 8;
    pairs[next] = ((global const uint2 *)in)[next];
    barrier(CLK_LOCAL_MEM_FENCE);
    ((global uint2 *)out)[l] = pairs[l];
}
