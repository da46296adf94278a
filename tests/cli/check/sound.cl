// Kernels that look like faults, but that real programs rely on.
#include "arguments.h"

kernel void one_value_from_all(ARGUMENTS) {
    a[0] = 7;
    l[0] = c[1];
    a[1 + GID % 63] = l[0];
}
kernel void atomics(ARGUMENTS) {
    if (LID == 0) l[0] = 0;
    SYNC;
    atomic_add(l, GID);
    SYNC;
    atomic_max(a, l[0]);
}
kernel void float_sum_by_exchange(ARGUMENTS) {
    union { float number; int bits; } seen, sum;
    do {
        seen.bits = a[0];
        sum.number = seen.number + 1;
    } while (atomic_cmpxchg(a, seen.bits, sum.bits) != seen.bits);
}
kernel void test_before_an_atomic(ARGUMENTS) {
    if (b[GID] > a[0]) atomic_max(a, b[GID]);
}
kernel void last_group_sums_up(ARGUMENTS) {
    if (LID == 0) {
        a[1 + get_group_id(0)] = GID;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        l[0] = atomic_inc(a) == 3;
    }
    SYNC;
    if (l[0] && LID < 4) a[8 + LID] = a[1 + LID];
}
kernel void lock(ARGUMENTS) {
    while (atomic_cmpxchg(a, 0, 1)) {}
    a[1] += GID;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(a, 0);
}
kernel void global_memory_across_a_barrier(ARGUMENTS) {
    a[GID] = GID;
    barrier(CLK_GLOBAL_MEM_FENCE);
    int neighbour = a[GID ^ 1];
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    SYNC;
    a[GID] = neighbour;
}
kernel void barriers_by_the_data(ARGUMENTS) {
    if (b[GID] / 16 == 2) return;
    for (int i = 0; i < b[GID] / 16; i++) SYNC;
}
kernel void neighbouring_bytes_and_lanes(ARGUMENTS) {
    ((global char *)a)[GID] = GID;
    local int2 *pair = (local int2 *)l + LID / 2;
    if (LID % 2) (*pair).y = GID, a[32 + GID / 2] = (*pair).y;
    else (*pair).x = GID;
}
typedef struct { char tag; int value; } Padded;
kernel void padding(ARGUMENTS) {
    local Padded records[16];
    local float3 points[16];
    records[LID].tag = 1, records[LID].value = GID;
    points[LID] = GID;
    SYNC;
    Padded copy = records[15 - LID];
    a[GID] = copy.value + length(points[15 - LID]);
}
typedef struct __attribute__((packed)) { char tag; int value; } Packed;
kernel void packed_and_unaligned_loads(ARGUMENTS) {
    a[GID] = ((global const Packed *)b)[GID % 51].value + vload3(GID % 21, b + 1).z;
}
kernel void pointers_outside_that_come_back(ARGUMENTS) {
    int first[4] = {1, 2, 3, 4}, second[4] = {5, 6, 7, 8};
    int *ends[2] = {first + 4, second + 4};
    global const int *from_one[2] = {b - 1, b - 1};
    SYNC;
    a[GID] = ends[GID % 2][-1] + from_one[GID % 2][GID + 1];
}
constant int low[2] = {1, 2}, high[2] = {3, 4};
constant int *constant tables[2] = {low, high};
kernel void table_of_tables(ARGUMENTS) { a[GID] = tables[GID % 2][1]; }
kernel void guarded_accesses(ARGUMENTS) {
    a[GID] = (none ? none[GID] : 0) + (GID < 63 && b[GID + 1]) + (GID ? b[GID - 1] : 0);
}
kernel void asynchronous_copies(ARGUMENTS) {
    event_t copied = async_work_group_copy(l, b + GID - LID, 16, 0);
    wait_group_events(1, &copied);
    float whole;
    a[GID] = fract(l[15 - LID] / 2.0f, &whole) + sin(whole);
}
__attribute__((intel_reqd_sub_group_size(8)))
kernel void barrier_of_the_same_sub_group(ARGUMENTS) {
    l[LID] = GID;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    a[GID] = l[LID ^ 7];
}
kernel void unset_values_that_decide_nothing(ARGUMENTS) {
    int spare, some[4];
    int4 v;
    struct { char set; int unset; } first, second;
    v.x = some[1] = first.set = 2;
    second = first;
    v += v;
    int chosen = GID < 64 ? some[1] : spare;
    a[GID] = v.x + chosen + second.set + (spare & (GID >> 8));
}
kernel void a_copy_that_all_wait_for(ARGUMENTS) {
    event_t done = async_work_group_copy(l, b + 16 * get_group_id(0), 16, 0);
    wait_group_events(1, &done);
    a[GID] = l[15 - LID];
}
kernel void an_exchange_that_fails_only_reads(ARGUMENTS) {
    if (atomic_cmpxchg(a, 0, 1) == 0) a[1] = a[0];
}
