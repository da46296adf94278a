// C11's atomics, on local memory and on the variables of the program.
#include "check.h"

global atomic_int tickets = ATOMIC_VAR_INIT(5);
global atomic_uint finished;
global int published[64];

kernel void updates(global int *out) {
    START;
    local atomic_int sum, least;
    local atomic_uint greatest, bits;
    local atomic_long wide;
    local atomic_float real;
    local atomic_flag flag;
    int id = get_local_id(0), n = get_local_size(0);
    if (id == 0) {
        atomic_init(&sum, 3);
        atomic_init(&least, 0);
        atomic_store(&greatest, 0);
        atomic_store_explicit(&bits, 0, memory_order_relaxed, memory_scope_work_group);
        atomic_init(&wide, 1L << 40);
        atomic_init(&real, 0.5f);
        atomic_flag_clear(&flag);
    }
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add(&sum, id);
    atomic_fetch_sub_explicit(&sum, 1, memory_order_release);
    atomic_fetch_min(&least, -id);
    atomic_fetch_max(&greatest, (uint)-id);
    atomic_fetch_xor(&bits, 1u << id);
    atomic_fetch_add(&wide, 1L << 33);
    float seen = atomic_load(&real);
    while (!atomic_compare_exchange_weak(&real, &seen, seen + 3)) {}
    atomic_fetch_sub(&real, 1.0f);
    CHECK(work_group_reduce_add((int)!atomic_flag_test_and_set(&flag)) == 1);
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
    CHECK(atomic_load(&sum) == 3 + n * (n - 1) / 2 - n);
    CHECK(atomic_load_explicit(&least, memory_order_acquire) == 1 - n);
    CHECK(atomic_load(&greatest) == UINT_MAX && atomic_load(&bits) == (1u << n) - 1);
    CHECK(atomic_load(&wide) == (1L << 40) + ((long)n << 33));
    CHECK(atomic_load(&real) == 0.5f + 2 * n);
    int wrong = -7;
    CHECK(!atomic_compare_exchange_strong(&least, &wrong, 9) && wrong == 1 - n);
}

// The last work-item to finish sees what all the others wrote.
kernel void messages(global int *out) {
    START;
    int n = get_global_size(0);
    published[get_global_id(0)] = atomic_fetch_add_explicit(&tickets, 2, memory_order_relaxed);
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
    if (atomic_fetch_add(&finished, 1) == n - 1) {
        int sum = 0;
        for (int i = 0; i < n; i++)
            sum += published[i];
        CHECK(sum == 5 * n + n * (n - 1) && atomic_exchange(&tickets, 0) == 5 + 2 * n);
    }
}
