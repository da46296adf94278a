// The work-item, work-group and sub-group functions of OpenCL C 2.0. A work-group is one sub-group.

//@ get_global_linear_id
static size_t from_start(uint d) { return get_global_id(d) - get_global_offset(d); }
size_t body(void) {
    return (from_start(2) * get_global_size(1) + from_start(1)) * get_global_size(0) + from_start(0);
}

//@ get_local_linear_id get_sub_group_local_id
R body(void) {
    size_t row = get_local_id(2) * get_local_size(1) + get_local_id(1);
    return row * get_local_size(0) + get_local_id(0);
}

//@ get_sub_group_size
uint body(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

//@ get_max_sub_group_size
uint body(void) {
    return get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
}

//@ get_num_sub_groups get_enqueued_num_sub_groups
uint body(void) { return 1; }

//@ get_sub_group_id
uint body(void) { return 0; }

//@ work_group_broadcast
T body(T x, size_t from) {
    local T shared;
    if (get_local_linear_id() == from)
        shared = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    x = shared;
    barrier(CLK_LOCAL_MEM_FENCE);
    return x;
}

//@ work_group_all
int body(int x) { return work_group_reduce_min((int)(x != 0)); }

//@ work_group_any
int body(int x) { return work_group_reduce_max((int)(x != 0)); }

//@ define scan
enum Operation { SUM, MINIMUM, MAXIMUM };
// Whose values a work-item gets: the earlier ones', those and its own, or all.
enum Extent { EXCLUSIVE, INCLUSIVE, WHOLE };

static T combine(enum Operation operation, T a, T b) {
    return operation == SUM ? a + b : (operation == MINIMUM ? b < a : b > a) ? b : a;
}

static T neutral(enum Operation operation) {
    const bool is_real = (T)0.5f != 0;
    const T greatest = is_real ? (T)INFINITY : (T)((U)-1 >> SIGNED);
    return operation == SUM ? 0 : operation == MINIMUM ? greatest : SIGNED ? -greatest - 1 : 0;
}

// A larger group takes turns at this many cells. Local memory is scarce only on a device.
#define CELLS (HOST ? 1024 : 256)

// Makes each cell the combination of those up to it. `at` is past `count` for an idle work-item.
static void accumulate(enum Operation operation, local T *cells, uint at, uint count) {
#if HOST
    if (get_local_linear_id() == 0) {
        T sum = cells[0];
        for (uint i = 1; i < count; i++)
            cells[i] = sum = combine(operation, sum, cells[i]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#else
    for (uint step = 1; step < count; step *= 2) {
        bool takes_part = at >= step && at < count;
        T sum = takes_part ? combine(operation, cells[at - step], cells[at]) : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (takes_part)
            cells[at] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#endif
}

static T scan(enum Operation operation, enum Extent extent, T x) {
    local T cells[CELLS];
    uint size = get_sub_group_size(), first = 0;
    T earlier = neutral(operation), result = earlier;
    do {
        uint at = get_sub_group_local_id() - first, count = min(size - first, (uint)CELLS);
        if (at < count)
            cells[at] = x;
        barrier(CLK_LOCAL_MEM_FENCE);
        accumulate(operation, cells, at, count);
        if (extent != WHOLE && at < count) {
            uint taken = at + (extent == INCLUSIVE);
            result = taken ? combine(operation, earlier, cells[taken - 1]) : earlier;
        }
        earlier = combine(operation, earlier, cells[count - 1]);
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (size > CELLS && (first += CELLS) < size);
    return extent == WHOLE ? earlier : result;
}

//@ work_group_reduce_add
T body(T x) { return scan(SUM, WHOLE, x); }

//@ work_group_reduce_min
T body(T x) { return scan(MINIMUM, WHOLE, x); }

//@ work_group_reduce_max
T body(T x) { return scan(MAXIMUM, WHOLE, x); }

//@ work_group_scan_inclusive_add
T body(T x) { return scan(SUM, INCLUSIVE, x); }

//@ work_group_scan_inclusive_min
T body(T x) { return scan(MINIMUM, INCLUSIVE, x); }

//@ work_group_scan_inclusive_max
T body(T x) { return scan(MAXIMUM, INCLUSIVE, x); }

//@ work_group_scan_exclusive_add
T body(T x) { return scan(SUM, EXCLUSIVE, x); }

//@ work_group_scan_exclusive_min
T body(T x) { return scan(MINIMUM, EXCLUSIVE, x); }

//@ work_group_scan_exclusive_max
T body(T x) { return scan(MAXIMUM, EXCLUSIVE, x); }
