// Adds up the colours of a picture in two stages: each group's share, and then those sums.

// The sum of `value` over the group, whose size must be a power of two.
ulong4 group_sum(ulong4 value, local ulong4 *scratch) {
    size_t id = get_local_id(0);
    scratch[id] = value;
    for (size_t span = get_local_size(0) / 2; span > 0; span /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < span)
            scratch[id] += scratch[id + span];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return scratch[0];
}

kernel void sum_shares(global const uchar4 *picture, uint count, global ulong4 *shares,
                       local ulong4 *scratch) {
    ulong4 sum = 0;
    for (size_t i = get_global_id(0); i < count; i += get_global_size(0))
        sum += convert_ulong4(picture[i]);
    sum = group_sum(sum, scratch);
    if (get_local_id(0) == 0)
        shares[get_group_id(0)] = sum;
}

kernel void sum_total(global const ulong4 *shares, global ulong4 *total, local ulong4 *scratch) {
    ulong4 sum = group_sum(shares[get_local_id(0)], scratch);
    if (get_local_id(0) == 0)
        *total = sum;
}
