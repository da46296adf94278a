// The functions of work-groups, against loops that do the same.
#include "check.h"

int value(uint item) { return (int)((item * 7919u + get_group_id(0) * 31u) % 201u) - 100; }
uint size(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

#define ADD(a, b) ((a) + (b))
#define COLLECT(T, scope, name, OP, neutral, first, count)                      \
    {                                                                           \
        T all = neutral, before = neutral, own = value(id);                     \
        for (uint i = first; i < first + count; i++) {                          \
            before = i == id ? all : before;                                    \
            all = OP(all, (T)value(i));                                         \
        }                                                                       \
        CHECK(scope##_reduce_##name(own) == all);                               \
        CHECK(scope##_scan_exclusive_##name(own) == before);                    \
        CHECK(scope##_scan_inclusive_##name(own) == OP(before, own));           \
    }

kernel void scans(global int *out) {
    START;
    uint id = get_local_linear_id();
    COLLECT(int, work_group, add, ADD, 0, 0, size())
    COLLECT(uint, work_group, min, min, UINT_MAX, 0, size())
    COLLECT(long, work_group, max, max, LONG_MIN, 0, size())
    COLLECT(float, work_group, max, fmax, -INFINITY, 0, size())
}

#define MUL(a, b) ((a) * (b))
#define AND(a, b) ((a) & (b))
#define XOR(a, b) ((a) ^ (b))

kernel void products_and_bits(global int *out) {
    START;
    uint id = get_local_linear_id();
    COLLECT(uint, work_group, mul, MUL, 1, 0, size())
    COLLECT(int, work_group, and, AND, -1, 0, size())
    COLLECT(ulong, work_group, xor, XOR, 0, 0, size())
    CHECK(work_group_reduce_mul(id < 3 ? 1.5f : 1) == 3.375f && work_group_reduce_or(1 << id % 3) == 7);
    CHECK(work_group_scan_exclusive_logical_and(id != 1 ? 6 : 0) == (id < 2));
    CHECK(work_group_scan_inclusive_logical_xor(id + 1) == (id + 1) % 2);
}

kernel void votes(global int *out) {
    START;
    uint id = get_local_linear_id();
    CHECK(work_group_all(id - size()) && !work_group_all(id != 2));
    CHECK(work_group_any(id == 2 ? -5 : 0) && !work_group_any(0));
    for (int round = 0; round < 2; round++)
        CHECK(work_group_broadcast(value(id) + 0.5f, round, get_local_size(1) - 1) ==
              value((get_local_size(1) - 1) * get_local_size(0) + round) + 0.5f);
}
