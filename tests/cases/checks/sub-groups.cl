// The functions of sub-groups, against loops that do the same. They hold for any size of sub-groups.
#include "check.h"

int value(uint item) { return (int)((item * 7919u + get_group_id(0) * 31u) % 201u) - 100; }

#define SET_UP                                                                        \
    START;                                                                            \
    uint lane = get_sub_group_local_id(), first = get_local_linear_id() - lane;       \
    uint size = get_sub_group_size(), whole = get_max_sub_group_size();               \
    int own = value(first + lane)

#define ADD(a, b) ((a) + (b))
#define MUL(a, b) ((a) * (b))
#define XOR(a, b) ((a) ^ (b))
#define AND(a, b) ((a) & (b))
#define EVERY(i) true

// `TAKES` says which lanes make the calls.
#define COLLECT(T, scope, name, OP, identity, TAKES)                 \
    {                                                                \
        T all = identity, before = identity;                         \
        for (uint i = 0; i < size; i++) {                            \
            before = i == lane ? all : before;                       \
            all = TAKES(i) ? OP(all, (T)value(first + i)) : all;     \
        }                                                            \
        T reduced = scope##_reduce_##name((T)own);                   \
        T exclusive = scope##_scan_exclusive_##name((T)own);         \
        T inclusive = scope##_scan_inclusive_##name((T)own);         \
        CHECK(reduced == all);                                       \
        CHECK(exclusive == before);                                  \
        CHECK(inclusive == (T)OP(before, (T)own));                   \
    }

void uniform_functions(global int *out) {
    SET_UP;
    uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);
    CHECK(first == get_sub_group_id() * whole && size == min(whole, items - first));
    CHECK(get_num_sub_groups() == (items + whole - 1) / whole);
    CHECK(get_num_sub_groups() <= get_enqueued_num_sub_groups());
    CHECK(sub_group_broadcast(own, size - 1) == value(first + size - 1));
    CHECK(sub_group_broadcast((float2)(1, own), 0).y == value(first));
    CHECK(sub_group_all(lane - size) & !sub_group_all(lane) & sub_group_any(lane + 1 == size) & !sub_group_any(0));
    COLLECT(int, sub_group, add, ADD, 0, EVERY)
    COLLECT(ulong, sub_group, min, min, ULONG_MAX, EVERY)
    COLLECT(float, sub_group, max, fmax, -INFINITY, EVERY)
}

kernel void uniform(global int *out) { uniform_functions(out); }

// Each sub-group goes round another number of times, between barriers of the whole group.
kernel void barriers(global int *out) {
    local int cells[256];
    SET_UP;
    cells[first + lane] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint rounds = get_sub_group_id() + 1;
    for (uint round = 0; round < rounds; round++) {
        int next = cells[first + (lane + 1) % size];
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        cells[first + lane] = next;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_sub_group);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(cells[first + lane] == value(first + (lane + rounds) % size));
}

kernel void shuffles(global int *out) {
    SET_UP;
    uint scattered = (lane * 5 + 3) % size;
    CHECK(sub_group_shuffle(own * 0x100000001, scattered) == value(first + scattered) * 0x100000001);
    CHECK(sub_group_shuffle((char)own, scattered) == value(first + scattered));
    int crossed = sub_group_shuffle_xor(own, 2), up = sub_group_shuffle_up(own, 1), down = sub_group_shuffle_down(own, 3);
    CHECK((lane ^ 2) >= size || crossed == value(first + (lane ^ 2)));
    CHECK(lane < 1 || up == value(first + lane - 1));
    CHECK(lane + 3 >= size || down == value(first + lane + 3));
    if (size == whole) {
        CHECK(sub_group_rotate(own, -1) == value(first + (lane + size - 1) % size));
        CHECK(sub_group_clustered_rotate(own, 1, 4) == value(first + lane / 4 * 4 + (lane + 1) % 4));
        CHECK(intel_sub_group_shuffle_down(own, -own, 2) == (lane + 2 < size ? 1 : -1) * value(first + (lane + 2) % size));
        CHECK(intel_sub_group_shuffle_up(-own, own, 2) == (lane < 2 ? -1 : 1) * value(first + (lane + size - 2) % size));
    }
}

#define SOME(i) (value(first + (i)) % 3 != 0)

kernel void divergent(global int *out) {
    SET_UP;
    ulong takers = 0;
    for (uint i = 0; i < size; i++)
        takers |= (ulong)SOME(i) << i;
    if (SOME(lane)) {
        uint4 ballot = sub_group_ballot(1);
        CHECK(all(as_ulong2(ballot) == (ulong2)(takers, 0)));
        CHECK(sub_group_inverse_ballot(ballot) && sub_group_ballot_bit_count(ballot) == popcount(takers));
        CHECK(sub_group_ballot_exclusive_scan(ballot) == popcount(takers & as_ulong2(get_sub_group_lt_mask()).x));
        CHECK(sub_group_ballot_find_msb(ballot) == 63 - clz(takers));
        CHECK(!sub_group_elect() == (lane != ctz(takers)));
        CHECK(sub_group_broadcast_first(own) == value(first + ctz(takers)));
        CHECK(!!sub_group_non_uniform_all(own % 3) & !!sub_group_non_uniform_all_equal(size));
        CHECK(!sub_group_non_uniform_reduce_logical_xor(own) == (popcount(takers) % 2 == 0));
        COLLECT(uint, sub_group_non_uniform, mul, MUL, 1, SOME)
        COLLECT(long, sub_group_non_uniform, xor, XOR, 0, SOME)
        COLLECT(uchar, sub_group_non_uniform, and, AND, 255, SOME)
        COLLECT(short, sub_group_non_uniform, max, max, SHRT_MIN, SOME)
        int cluster = 0;
        for (uint i = lane & -4; i <= (lane | 3); i++)
            cluster += takers >> i & 1 ? value(first + i) : 0;
        CHECK(sub_group_clustered_reduce_add(own, 4) == cluster);
    }
    // Lanes leave one by one.
    for (uint round = 0; round <= lane; round++)
        CHECK(sub_group_non_uniform_reduce_add(1) == size - round);
}

kernel void bits(global int *out) {
    START;
    uint a = value(get_global_id(0)) * 0x9e3779b9, b = a * a + 77;
    int4 signed_products = convert_int4(as_char4(a)) * convert_int4(as_uchar4(b));
    int sum = signed_products.x + signed_products.y + signed_products.z + signed_products.w;
    CHECK(dot(as_char4(a), as_uchar4(b)) == sum && dot_4x8packed_us_int(b, a) == sum);
    CHECK(dot_acc_sat(as_char4(a), as_uchar4(b), INT_MAX - 5) == (sum > 5 ? INT_MAX : INT_MAX - 5 + sum));
    int4 both_signed = convert_int4(as_char4(a)) * convert_int4(as_char4(b));
    uint4 unsigned_products = convert_uint4(as_uchar4(a)) * convert_uint4(as_uchar4(b));
    CHECK(dot(as_char4(a), as_char4(b)) == both_signed.x + both_signed.y + both_signed.z + both_signed.w);
    CHECK(dot(as_uchar4(a), as_uchar4(b)) == unsigned_products.x + unsigned_products.y + unsigned_products.z + unsigned_products.w);
    CHECK(dot_acc_sat_4x8packed_uu_uint(~0u, ~0u, 1) == 4 * 255 * 255 + 1);
    uint reversed = 0;
    for (int i = 0; i < 32; i++)
        reversed |= (a >> i & 1) << (31 - i);
    CHECK(bit_reverse(a) == reversed && bit_reverse((uchar2)a).y == reversed >> 24);
    CHECK(bit_reverse((ulong)a) == (ulong)reversed << 32);
    CHECK(bitfield_insert(a, b, 4, 8) == (a & ~0xff0 | (b & 255) << 4) && bitfield_insert(a, b, 0, 32) == b);
    CHECK(bitfield_extract_unsigned((int)a, 24, 8) == a >> 24 && bitfield_extract_signed(a, 32, 0) == 0);
    CHECK(bitfield_extract_signed((ushort3)a, 8, 8).z == (char)(a >> 8));
}
