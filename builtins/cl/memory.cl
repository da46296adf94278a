// Loads and stores of `half`, and copies by a whole work-group.

//@ define widen_half
static float widen_half(uint bits) {
    // Processors with a fused `mad` also convert `half`.
    if (FUSED)
        return as_half((ushort)bits);
    uint magnitude = bits & 0x7fff, moved = magnitude << 13;
    float normal = as_float(moved + ((127 - 15) << 23)), special = as_float(moved | 0x7f800000);
    float subnormal = (float)(int)magnitude * 0x1p-24f;
    float result = magnitude < 0x400 ? subnormal : normal;
    result = magnitude < 0x7c00 ? result : special;
    return as_float(as_uint(result) | (bits ^ magnitude) << 16);
}

//@ define narrow_to_half
static ushort narrow_to_half(E x) {
#if FUSED && BITS == 32 && !(UP || DOWN || TOWARD_ZERO)
    return as_ushort((half)x);
#elif NVIDIA || AMD && BITS == 32
    // The instruction finds the nearest, which is at most one step from the answer.
    half nearest = x;
    int bits = as_ushort(nearest), upward = bits < 0x8000 ? 1 : -1;
#if UP
    bits += (E)nearest < x ? upward : 0;
#elif DOWN
    bits -= (E)nearest > x ? upward : 0;
#elif TOWARD_ZERO
    bits -= fabs((E)nearest) > fabs(x);
#endif
    return bits;
#endif
    UE all = AS(UE, x), magnitude = all & ~SIGN_BIT, unit = (UE)1 << FRACTION_BITS;
    UE sign = all >> (BITS - 1);
    int exponent = (int)(magnitude >> FRACTION_BITS) - BIAS + 15;
    UE digits = (magnitude & (unit - 1)) | (magnitude >= unit ? unit : 0);
    int dropped = FRACTION_BITS - 10 + clamp(1 - exponent, 0, 12);
    UE mask = ((UE)1 << dropped) - 1;
#if UP || DOWN
    bool is_outward = sign == DOWN;
    digits += is_outward ? mask : 0;
#elif TOWARD_ZERO
    bool is_outward = false;
#else
    bool is_outward = true;
    digits += (mask >> 1) + (digits >> dropped & 1);
#endif
    // The leading digit adds one to the exponent field, and so does a carry.
    uint result = (uint)(digits >> dropped) + (max(exponent - 1, 0) << 10);
    result = min(result, 0x7bffu + is_outward);
    uint special = x == x ? 0x7c00 : 0x7e00;
    result = fabs(x) < INF ? result : special;
    return result | (uint)sign << 15;
}

//@ vload_half
#define ONE(lane, i) result lane = widen_half(((const SPACE ushort *)p)[offset * N + i]);
T body(size_t offset, P1 p) {
    T result = 0;
    EACH(ONE)
    return result;
}

//@ vstore_half
#define ONE(lane, i) ((SPACE ushort *)p)[offset * N + i] = narrow_to_half(x lane);
void body(T x, size_t offset, P2 p) { EACH(ONE) }

//@ define ROOM
#if N == 3
#define ROOM 4
#else
#define ROOM N
#endif

//@ vloada_half : gpu vector
// The address is aligned for the whole vector, so one access takes it. But a buffer may end before
// the padding of a vector of three.
T body(size_t offset, P1 p) {
#if N == 3
    return vload_half3(0, p + offset * 4);
#else
    return CONVERT(T, ((const SPACE JOIN(half, N) *)p)[offset]);
#endif
}

//@ vstorea_half : gpu vector
#define ONE(lane, i) all lane = narrow_to_half(x lane);
void body(T x, size_t offset, P2 p) {
    JOIN(ushort, N) all = 0;
    EACH(ONE)
#if N == 3
    // The padding is left as it is.
    vstore3(all, 0, (SPACE ushort *)p + offset * 4);
#else
    ((SPACE JOIN(ushort, N) *)p)[offset] = all;
#endif
}

//@ vloada_half
#define ONE(lane, i) result lane = vload_half(offset * ROOM + i, p);
T body(size_t offset, P1 p) {
    T result = 0;
    EACH(ONE)
    return result;
}

//@ vstorea_half
#define ONE(lane, i) ((SPACE ushort *)p)[offset * ROOM + i] = narrow_to_half(x lane);
void body(T x, size_t offset, P2 p) { EACH(ONE) }

//@ define copy_together
// A vector of three is copied with its padding.
#if N == 3
#define ITEM JOIN(E, 4)
#else
#define ITEM T
#endif

// Each work-item copies its share at once, so waiting only has to make the copies visible.
static void copy_together(P0 to, P1 from, size_t count, size_t stride) {
    size_t width = get_local_size(0), height = get_local_size(1);
    size_t first = (get_local_id(2) * height + get_local_id(1)) * width + get_local_id(0);
    for (size_t i = first; i < count; i += width * height * get_local_size(2)) {
#if TO_LOCAL
        ((local ITEM *)to)[i] = ((const global ITEM *)from)[i * stride];
#else
        ((global ITEM *)to)[i * stride] = ((const local ITEM *)from)[i];
#endif
    }
}

//@ async_work_group_copy
event_t body(P0 to, P1 from, size_t count, event_t event) {
    copy_together(to, from, count, 1);
    return event;
}

//@ async_work_group_strided_copy
event_t body(P0 to, P1 from, size_t count, size_t stride, event_t event) {
    copy_together(to, from, count, stride);
    return event;
}

//@ wait_group_events
void body(int count, P1 events) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }

//@ prefetch
// A hint, which the processor's own prefetcher makes needless.
void body(P0 p, size_t count) {}
