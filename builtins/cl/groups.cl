// The work-item and work-group functions of OpenCL C 2.0.

//@ get_global_linear_id
static size_t from_start(uint d) { return get_global_id(d) - get_global_offset(d); }
size_t body(void) {
    return (from_start(2) * get_global_size(1) + from_start(1)) * get_global_size(0) + from_start(0);
}

//@ define group_size
static uint group_size(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

//@ get_local_linear_id
R body(void) {
    size_t row = get_local_id(2) * get_local_size(1) + get_local_id(1);
    return row * get_local_size(0) + get_local_id(0);
}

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
enum Operation { SUM, PRODUCT, MINIMUM, MAXIMUM, AND, OR, XOR };
// Whose values a work-item gets: the earlier ones', those and its own, or all.
enum Extent { EXCLUSIVE, INCLUSIVE, WHOLE };

static T combine(enum Operation operation, T a, T b) {
    if (operation >= AND)
        return operation == AND ? (U)a & (U)b : operation == OR ? (U)a | (U)b : (U)a ^ (U)b;
    if (operation == PRODUCT)
        return a * b;
    return operation == SUM ? a + b : (operation == MINIMUM ? b < a : b > a) ? b : a;
}

static T neutral(enum Operation operation) {
    const bool is_real = (T)0.5f != 0;
    const T greatest = is_real ? (T)INFINITY : (T)((U)-1 >> SIGNED);
    if (operation == MINIMUM || operation == MAXIMUM)
        return operation == MINIMUM ? greatest : SIGNED ? -greatest - 1 : 0;
    return operation == PRODUCT ? 1 : operation == AND ? -1 : 0;
}

#if GPU
// Each warp scans in registers, and only their totals go through local memory.
static T scan(enum Operation operation, enum Extent extent, T x) {
    // A group has at most 1,024 work-items.
    local T totals[32];
    ulong members = whole_sub_group();
    uint id = get_sub_group_local_id(), warp = get_sub_group_id();
    for (uint distance = 1; distance < get_max_sub_group_size(); distance *= 2) {
        T earlier = from_lane(members, x, id < distance ? id : id - distance);
        x = id < distance ? x : combine(operation, earlier, x);
    }
    T before = from_lane(members, x, id ? id - 1 : 0), sum = neutral(operation);
    if (id == get_sub_group_size() - 1)
        totals[warp] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = 0, end = extent == WHOLE ? get_num_sub_groups() : warp; i < end; i++)
        sum = combine(operation, sum, totals[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (extent == INCLUSIVE)
        return combine(operation, sum, x);
    return extent == EXCLUSIVE && id ? combine(operation, sum, before) : sum;
}
#else
// A larger group takes turns at this many cells. Local memory is scarce only on a device.
#define CELLS (HOST ? 1024 : 256)

// One work-item runs along each stretch of this many cells. The host runs them in turn anyway.
#define STRETCH (HOST ? CELLS : 16)

// The combination of the first `count` cells, once each holds that of its stretch up to it.
static T leading(enum Operation operation, T sum, local T *cells, uint count) {
    if (STRETCH == CELLS)
        return count ? combine(operation, sum, cells[count - 1]) : sum;
    for (uint start = 0; start < count; start += STRETCH)
        sum = combine(operation, sum, cells[min(start + STRETCH, count) - 1]);
    return sum;
}

static T scan(enum Operation operation, enum Extent extent, T x) {
    local T cells[CELLS];
    uint size = group_size(), id = get_local_linear_id(), first = 0;
    T earlier = neutral(operation), result = earlier;
    do {
        uint at = id - first, count = min(size - first, (uint)CELLS);
        if (at < count)
            cells[at] = x;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < CELLS / STRETCH) {
            T sum = neutral(operation);
            for (uint i = HOST ? 0 : id * STRETCH, end = min(i + STRETCH, count); i < end; i++)
                cells[i] = sum = combine(operation, sum, cells[i]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (extent != WHOLE && at < count)
            result = leading(operation, earlier, cells, at + (extent == INCLUSIVE));
        earlier = leading(operation, earlier, cells, count);
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (size > CELLS && (first += CELLS) < size);
    return extent == WHOLE ? earlier : result;
}
#endif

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

//@ work_group_reduce_mul
T body(T x) { return scan(PRODUCT, WHOLE, x); }

//@ work_group_reduce_and
T body(T x) { return scan(AND, WHOLE, x); }

//@ work_group_reduce_or
T body(T x) { return scan(OR, WHOLE, x); }

//@ work_group_reduce_xor
T body(T x) { return scan(XOR, WHOLE, x); }

//@ work_group_reduce_logical_and
int body(int x) { return work_group_reduce_and((int)(x != 0)) & 1; }

//@ work_group_reduce_logical_or
int body(int x) { return work_group_reduce_or((int)(x != 0)) & 1; }

//@ work_group_reduce_logical_xor
int body(int x) { return work_group_reduce_xor((int)(x != 0)) & 1; }

//@ work_group_scan_inclusive_mul
T body(T x) { return scan(PRODUCT, INCLUSIVE, x); }

//@ work_group_scan_inclusive_and
T body(T x) { return scan(AND, INCLUSIVE, x); }

//@ work_group_scan_inclusive_or
T body(T x) { return scan(OR, INCLUSIVE, x); }

//@ work_group_scan_inclusive_xor
T body(T x) { return scan(XOR, INCLUSIVE, x); }

//@ work_group_scan_inclusive_logical_and
int body(int x) { return work_group_scan_inclusive_and((int)(x != 0)) & 1; }

//@ work_group_scan_inclusive_logical_or
int body(int x) { return work_group_scan_inclusive_or((int)(x != 0)) & 1; }

//@ work_group_scan_inclusive_logical_xor
int body(int x) { return work_group_scan_inclusive_xor((int)(x != 0)) & 1; }

//@ work_group_scan_exclusive_mul
T body(T x) { return scan(PRODUCT, EXCLUSIVE, x); }

//@ work_group_scan_exclusive_and
T body(T x) { return scan(AND, EXCLUSIVE, x); }

//@ work_group_scan_exclusive_or
T body(T x) { return scan(OR, EXCLUSIVE, x); }

//@ work_group_scan_exclusive_xor
T body(T x) { return scan(XOR, EXCLUSIVE, x); }

//@ work_group_scan_exclusive_logical_and
int body(int x) { return work_group_scan_exclusive_and((int)(x != 0)) & 1; }

//@ work_group_scan_exclusive_logical_or
int body(int x) { return work_group_scan_exclusive_or((int)(x != 0)) & 1; }

//@ work_group_scan_exclusive_logical_xor
int body(int x) { return work_group_scan_exclusive_xor((int)(x != 0)) & 1; }
