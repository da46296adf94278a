// Accesses whose lanes lie apart, with and without a mask. Each work-item owns 16 places of `out`.
struct __attribute__((packed)) Odd { char tag; uint value; };

kernel void k(global uint *out) {
    local uint words[32];
    local ulong longs[16];
    local struct Odd odds[16];
    uint i = get_global_id(0), lane = get_local_id(0), other = lane * 7 % 16;
    words[lane] = words[lane + 16] = longs[lane] = odds[lane].value = i;

    // Side by side for the first stride alone.
    for (uint stride = 16; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint low = 2 * lane - (lane & (stride - 1)), high = words[low + stride];
        if ((i + stride) % 3) {
            words[low + stride] = words[low] * 3;
            words[low] = high + lane;
        }
    }
    if (i % 5) longs[other] = (ulong)i << 30, odds[other].value = ~i;
    barrier(CLK_LOCAL_MEM_FENCE);

    global uint *end = out + 16 * (i + 1);
    if (i % 3) end[-1 - (int)(i % 4)] = words[other] + words[31 - other];
    if (i % 4) out[16 * i + i % 7] = longs[lane * 3 % 16] >> 8;
    // An index past 2^31, from a base as far before the buffer.
    if (i & 2) (out - 0x80000000ul)[0x80000000u + 16 * i + 8 + i % 3] = odds[lane * 5 % 16].value;
}
