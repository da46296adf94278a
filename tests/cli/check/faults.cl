// Planted faults. Each `//!` gives a report on its line: kind, count, and the message's start.
#include "arguments.h"

kernel void global_write(ARGUMENTS) {
    a[GID + 1] = 1; //! out-of-bounds 1 work-item 63 writes `a` at index 64, but its length is 64
}
kernel void global_read(ARGUMENTS) {
    a[GID] = b[2 * GID]; //! out-of-bounds 32 work-item 32 reads `b` at index 64, but its length is 64
}
kernel void negative_index(ARGUMENTS) {
    a[GID] = b[GID - 1]; //! out-of-bounds 1 work-item 0 reads `b` at index -1,
}
kernel void far_away(ARGUMENTS) {
    a[(size_t)GID << 40] = 1; //! out-of-bounds 63 work-item 1 writes `a` at index 1099511627776,
}
kernel void into_a_neighbour(ARGUMENTS) {
    a[GID] = a[b - a + GID]; //! out-of-bounds 64 work-item 0 reads `a` at index
}
kernel void unused_read(ARGUMENTS) {
    int unused = b[GID + 64]; //! out-of-bounds 64 work-item 0 reads `b` at index 64,
}
int next(global const int *p, int i) {
    return p[i + 1]; //! out-of-bounds 1 work-item 63 reads `b` at index 64,
}
kernel void in_a_function(ARGUMENTS) { a[GID] = next(b, GID) + next(b, 0); }
kernel void straddling_vload(ARGUMENTS) {
    a[GID] = vload4(0, b + GID).x; //! out-of-bounds 3 work-item 61 reads `b` at indices 61 to 64,
}
kernel void in_a_builtin(ARGUMENTS) {
    a[GID] = vload_half(GID, (global const half *)b);
    a[GID] = vload_half(GID + 65, (global const half *)b); //! out-of-bounds 1 work-item 63 reads `b` at index 64,
}
kernel void walking_pointer(ARGUMENTS) {
    global const int *p = GID % 2 ? b : a;
    for (int i = 0; i <= 64 * (GID == 1); i++)
        l[LID] = *p++; //! out-of-bounds 1 work-item 1 reads `b` at index 64,
}
kernel void pointer_from_a_table(ARGUMENTS) {
    global const int *table[2] = {a, b};
    l[LID] = table[GID % 2][GID + 1]; //! out-of-bounds 1 work-item 63 reads `b` at index 64,
}
kernel void pointer_from_an_integer(ARGUMENTS) {
    a[GID] = ((global int *)((size_t)b + 4))[GID]; //! out-of-bounds 1 work-item 63 reads `b` at index 64,
}
kernel void wild_pointer(ARGUMENTS) {
    *(global int *)0xdead0000 = GID; //! out-of-bounds 64 work-item 0 writes through a pointer that is in no buffer
}
kernel void null_argument(ARGUMENTS) {
    none[GID] = 1; //! out-of-bounds 64 work-item 0 writes `none` at index 0, but `none` is null
}
kernel void null_pointer(ARGUMENTS) {
    global int *p = GID < 60 ? a + GID : 0;
    *p = 1; //! out-of-bounds 4 work-item 60 writes through a null or unset pointer
}
kernel void endless_search(ARGUMENTS) {
    int i = 0;
    while (GID == 0 && b[i] != -1) i++; //! out-of-bounds 65536 work-item 0 reads `b` at index 64,
    a[GID] = i;
}
kernel void atomic_outside(ARGUMENTS) {
    atomic_inc(&a[b[GID] + 2]); //! out-of-bounds 2 work-item 62 atomically updates `a` at index 64,
}
typedef struct { int x, y, z; } Triple;
kernel void struct_copy(ARGUMENTS) {
    Triple t = ((global const Triple *)b)[GID % 22]; //! out-of-bounds 2 work-item 21 reads `b` at indices 63 to 65,
    a[GID] = t.x;
}
kernel void local_argument(ARGUMENTS) {
    l[LID + 1] = 1; //! out-of-bounds 4 work-item 15 writes `l` at index 16, but its length is 16
}
kernel void local_array(ARGUMENTS) {
    local float tile[4][4], after[16];
    after[LID] = 0;
    tile[LID / 4 + 1][LID % 4] = 1; //! out-of-bounds 16 work-item 12 writes `tile` at index 16, but its length is 16
}
kernel void asynchronous_copy(ARGUMENTS) {
    event_t copied = async_work_group_copy(l, b, 17, 0); //! out-of-bounds 4 work-item 15 writes `l` at index 16,
    wait_group_events(1, &copied);
}
kernel void constant_argument(ARGUMENTS) {
    a[GID] = c[GID % 5]; //! out-of-bounds 12 work-item 4 reads `c` at index 4, but its length is 4
}
constant short weights[3] = {1, 2, 1};
kernel void constant_table(ARGUMENTS) {
    for (int i = 0; i <= 3; i++)
        a[GID] += weights[i]; //! out-of-bounds 64 work-item 0 reads `weights` at index 3, but its length is 3
}
kernel void private_array(ARGUMENTS) {
    int window[8];
    for (int i = 0; i <= GID % 9; i++)
        window[i] = i; //! out-of-bounds 7 work-item 8 writes `window` at index 8, but its length is 8
    a[GID] = window[0];
}
kernel void private_constant_index(ARGUMENTS) {
    int pair[2] = {1, 2};
    SYNC;
    a[GID] = pair[2]; //! out-of-bounds 64 work-item 0 reads `pair` at index 2, but its length is 2
}

kernel void misaligned_global(ARGUMENTS) {
    if (GID == 5) *(global int *)((global char *)a + 6) = 1; //! misaligned 1 work-item 5 writes `a` at indices 1 to 2 of 64, but byte 6 is not a multiple of 4
}
kernel void misaligned_vector(ARGUMENTS) {
    a[GID] = (*(global const int4 *)(b + GID / 2)).x; //! misaligned 48 work-item 2 reads `b` at indices 1 to 4 of 64, but byte 4 is not a multiple of 16
}
kernel void misaligned_local(ARGUMENTS) {
    if (LID == 0) *(local long *)(l + 1) = 1; //! misaligned 4 work-item 0 writes `l`
}
kernel void misaligned_constant(ARGUMENTS) {
    a[GID] = *(constant short *)((constant char *)c + 1); //! misaligned 64 work-item 0 reads `c`
}
kernel void misaligned_private(ARGUMENTS) {
    uchar bytes[8] = {0};
    a[GID] = *(int *)(bytes + 1); //! misaligned 64 work-item 0 reads `bytes`
}

kernel void writes_of_one_place(ARGUMENTS) {
    a[0] = GID; //! race 63 work-item 1 writes `a` at index 0 of 64, and work-item 0 writes it at faults.cl:
}
kernel void writes_by_two_groups(ARGUMENTS) {
    a[LID] = GID; //! race 48 work-item 16 writes `a` at index 0 of 64, and work-item 0 writes it
}
kernel void sum_without_atomics(ARGUMENTS) {
    a[0] += 0; //! race 63 work-item 1 reads `a` at index 0 of 64, and work-item 0 writes it
}
kernel void stencil_in_place(ARGUMENTS) {
    int right = a[min(GID + 1, 63)];
    a[GID] = right + 1; //! race 63 work-item 1 writes `a` at index 1 of 64, and work-item 0 reads it
}
kernel void barrier_between_groups(ARGUMENTS) {
    a[GID] = GID;
    barrier(CLK_GLOBAL_MEM_FENCE);
    l[LID] = a[max(GID - 1, 0)]; //! race 3 work-item 16 reads `a` at index 15 of 64, and work-item 15 writes it
}
kernel void wrong_fence(ARGUMENTS) {
    a[GID] = GID;
    SYNC;
    l[LID] = a[GID ^ 1]; //! race 64 work-item 0 reads `a` at index 1 of 64, and work-item 1 writes it
}
kernel void byte_within_a_word(ARGUMENTS) {
    if (GID == 0) a[0] = 1;
    if (GID == 1) ((global char *)a)[3] = 2; //! race 1 work-item 1 writes `a` at index 0
}
kernel void reset_among_atomics(ARGUMENTS) {
    if (GID == 0) a[0] = 0;
    atomic_inc(a); //! race 63 work-item 1 atomically updates `a` at index 0 of 64, and work-item 0 writes it
}
kernel void missing_barrier(ARGUMENTS) {
    l[LID] = GID;
    a[GID] = l[LID / 2]; //! race 60 work-item 1 reads `l` at index 0 of 16, and work-item 0 writes it
}
kernel void missing_second_barrier(ARGUMENTS) {
    for (int round = 0; round < 2; round++) {
        l[LID] = round; //! race 64 work-item 0 writes `l` at index 0 of 16, and work-item 15 reads it
        SYNC;
        a[GID] += l[15 - LID];
    }
}
kernel void reduction_in_lockstep(ARGUMENTS) {
    l[LID] = b[GID];
    SYNC;
    for (int step = 2; step > 0; step /= 2)
        if (LID < step) l[LID] += l[LID + step]; //! race 4 work-item 1 writes `l` at index 1 of 16, and work-item 0 reads it
}
kernel void count_read_too_soon(ARGUMENTS) {
    if (LID == 0) l[0] = 0;
    SYNC;
    atomic_inc(l);
    if (LID == 15) a[GID] = l[0]; //! race 4 work-item 15 reads `l` at index 0 of 16, and work-item 0 atomically updates it
}
kernel void handover_without_a_fence(ARGUMENTS) {
    if (LID == 0) a[1 + GID] = 1;
    if (LID == 0 && atomic_inc(a) == 3) l[0] = a[1]; //! race 1 work-item 48 reads `a` at index 1
}

kernel void barrier_in_a_branch(ARGUMENTS) {
    if (LID < 8) SYNC; //! divergent-barrier 4 work-item 8 does not reach this barrier
}
kernel void barrier_after_return(ARGUMENTS) {
    if (GID >= 60) return;
    SYNC; //! divergent-barrier 1 work-item 60 does not reach this barrier
}
kernel void barrier_in_uneven_loop(ARGUMENTS) {
    for (int i = LID; i < 20; i += 16)
        SYNC; //! divergent-barrier 4 work-item 4 does not reach this barrier
}
kernel void barrier_in_each_arm(ARGUMENTS) {
    if (b[GID] % 2)
        SYNC; //! divergent-barrier 4 work-item 0 does not reach this barrier
    else
        SYNC; //! divergent-barrier 4 work-item 1 does not reach this barrier
}

kernel void half_filled(ARGUMENTS) {
    if (LID < 8) l[LID] = 1;
    SYNC;
    a[GID] = l[LID]; //! uninitialised 32 work-item 8 reads `l` at index 8 of 16,
}
kernel void filled_by_another_group(ARGUMENTS) {
    local int kept[16];
    if (GID < 16) kept[LID] = 1;
    a[GID] = kept[LID]; //! uninitialised 48 work-item 16 reads `kept` at index 0 of 16,
}
kernel void bins_never_cleared(ARGUMENTS) {
    atomic_inc(&l[LID / 2]); //! uninitialised 32 work-item 0 atomically updates `l` at index 0 of 16,
}
kernel void unwritten_lane(ARGUMENTS) {
    local int2 pairs[16];
    pairs[LID].x = 1;
    a[GID] = pairs[LID].y; //! uninitialised 64 work-item 0 reads `pairs` at index 0 of 16,
}
__attribute__((intel_reqd_sub_group_size(8)))
kernel void barrier_of_another_sub_group(ARGUMENTS) {
    l[LID] = GID;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    a[GID] = l[LID % 8]; //! race 32 work-item 8 reads `l` at index 0
}
kernel void unset_sum(ARGUMENTS) {
    int sum;
    for (int i = 0; i < 4; i++) sum += b[i];
    a[GID] = sum; //! uninitialised 64 work-item 0 puts out a value that was never set, from `sum`
}
kernel void unset_on_one_side(ARGUMENTS) {
    int limit;
    if (GID < 60) limit = 3;
    if (b[GID] > limit) a[GID] = 1; //! uninitialised 4 work-item 60 branches on a value that was never set, from `limit`
}
kernel void unset_index(ARGUMENTS) {
    int at[4];
    for (int i = 0; i < 3; i++) at[i] = i;
    a[GID] = b[at[GID % 4] & 3]; //! uninitialised 16 work-item 3 makes an address from a value that was never set, from `at`
}
kernel void unset_lane(ARGUMENTS) {
    int4 v;
    v.xyz = (int3)(1, 2, 3);
    a[GID] = v.x + v.z;
    a[GID] = v.w; //! uninitialised 64 work-item 0 puts out a value that was never set, from `v`
}
kernel void unset_through_a_builtin(ARGUMENTS) {
    float x;
    a[GID] = as_int(sqrt(fabs(x)) + 1); //! uninitialised 64 work-item 0 puts out a value that was never set, from `x`
}
kernel void unset_member_of_a_copy(ARGUMENTS) {
    struct { int set, unset; } first[2], second;
    first[GID % 2].set = 1;
    second = first[GID % 2];
    a[GID] = second.set;
    a[GID] = second.unset; //! uninitialised 64 work-item 0 puts out a value that was never set
}
kernel void unset_through_local_memory(ARGUMENTS) {
    int x;
    if (LID != 5) x = 1;
    l[LID] = x;
    SYNC;
    a[GID] = l[15 - LID]; //! uninitialised 4 work-item 10 puts out a value that was never set, from `x`
}
kernel void into_the_next_row(ARGUMENTS) {
    int rows[4][4] = {{0}};
    a[GID] = rows[1][GID % 5]; //! out-of-bounds 12 work-item 4 uses index 4 of a row or member whose length is 4
}
kernel void copy_that_differs(ARGUMENTS) {
    event_t done = async_work_group_copy(l, b + (LID == 3), 8, 0); //! async-copy 4 work-item 3 makes another copy
    wait_group_events(1, &done);
}
kernel void copy_without_a_wait(ARGUMENTS) {
    async_work_group_copy(l, b, 16, 0); //! async-copy 4 work-item 0 ends without `wait_group_events`
}
kernel void copy_over_a_write(ARGUMENTS) {
    l[LID] = -1; //! race 60 work-item 1 writes `l` at index 1 of 16, and work-item 0 writes it
    event_t done = async_work_group_copy(l, b, 16, 0);
    wait_group_events(1, &done);
}
kernel void wait_for_no_copy(ARGUMENTS) {
    event_t none_yet = 0;
    wait_group_events(1, &none_yet); //! async-copy 64 work-item 0 waits for an event that is of no copy
}
kernel void waits_that_differ(ARGUMENTS) {
    event_t done[2] = {async_work_group_copy(l, b, 8, 0), async_work_group_copy(l + 8, b, 8, 0)};
    wait_group_events(1, done + (LID == 2)); //! async-copy 4 work-item 2 waits for other events
}
