// Sub-groups on a GPU, where they are warps or wavefronts. The back end defines the functions whose
// names start with `kiln$`. Their `members` are the lanes that make the call, a bit for each.

//@ define active_lanes
ulong kiln$active_lanes(void);
#define active_lanes kiln$active_lanes

//@ define ballot_among
ulong kiln$ballot(ulong members, int vote);
#define ballot_among kiln$ballot

//@ define whole_sub_group
// Waits for the lanes that have not ended, and gives them.
#define whole_sub_group() ballot_among(~0ul, 1)

//@ define from_lane
uint kiln$read_lane(ulong members, uint word, uint lane);
static T from_lane(ulong members, T x, uint lane) {
    union { T x; U bits; } both = {x};
    U bits = kiln$read_lane(members, both.bits, lane);
#if BITS == 64
    bits |= (ulong)kiln$read_lane(members, both.bits >> 32, lane) << 32;
#endif
    both.bits = bits;
    return both.x;
}

//@ sub_group_barrier : gpu
void kiln$sub_group_barrier(void);
void body(uint flags) { kiln$sub_group_barrier(); }

//@ sub_group_ballot : gpu
uint4 body(int vote) { return as_uint4((ulong2)(ballot_among(active_lanes(), vote), 0)); }

//@ sub_group_any : gpu
int body(int vote) { return ballot_among(~0ul, vote) != 0; }

//@ sub_group_all : gpu
int body(int vote) { return ballot_among(~0ul, !vote) == 0; }

//@ sub_group_shuffle : gpu scalar
T body(T x, uint lane) { return from_lane(active_lanes(), x, lane); }

//@ sub_group_broadcast : gpu scalar
T body(T x, uint lane) { return from_lane(~0ul, x, lane); }

//@ combination : gpu
enum { Add, Mul, Min, Max, And, Or, Xor };
enum { Reduce, Inclusive, Exclusive, Clustered };

static T identity(void) {
    const bool is_real = (T)0.5f != 0;
    const T greatest = is_real ? (T)INFINITY : (T)((U)-1 >> SIGNED);
    const T least = is_real ? -greatest : SIGNED ? -greatest - 1 : 0;
    return OPERATION == Mul ? 1 : OPERATION == Min ? greatest : OPERATION == Max ? least : OPERATION == And ? (T)-1 : 0;
}

static T apply(T a, T b) {
    switch (OPERATION) {
    case Add: return (T)0.5f != 0 ? a + b : (T)((U)a + 0ul + (U)b);
    case Mul: return (T)0.5f != 0 ? a * b : (T)((U)a * 1ul * (U)b);
    case Min: return b < a || a != a ? b : a;
    case Max: return b > a || a != a ? b : a;
    case And: return (U)a & (U)b;
    case Or: return (U)a | (U)b;
    default: return (U)a ^ (U)b;
    }
}

// The last of `lanes`, or the caller's own if there is none.
static uint last_of(ulong lanes) { return lanes ? 63 - clz(lanes) : get_sub_group_local_id(); }

// The aligned run of `size` lanes that holds `lane`.
static ulong run_around(uint lane, uint size) { return ~0ul >> (64 - size) << (lane & -size); }

static T over(T x, uint cluster) {
    ulong members = IS_UNIFORM ? whole_sub_group() : active_lanes();
    uint id = get_sub_group_local_id(), whole = get_max_sub_group_size();
    if ((EXTENT == Reduce || EXTENT == Clustered) && members == run_around(0, whole)) {
        for (uint size = 1; size < cluster; size *= 2)
            x = apply(x, from_lane(members, x, id ^ size));
        return x;
    }
    // Sklansky's scan: the upper half of each run takes in the total of the lower half.
    for (uint size = 1; size < cluster; size *= 2) {
        ulong lower = id & size ? members & run_around(id ^ size, size) : 0;
        T total = from_lane(members, x, last_of(lower));
        x = lower ? apply(total, x) : x;
    }
    if (EXTENT == Inclusive)
        return x;
    ulong sources = members & (EXTENT == Exclusive ? (1ul << id) - 1 : run_around(id, cluster));
    x = from_lane(members, x, last_of(sources));
    return sources ? x : identity();
}

#if IS_CLUSTERED
T body(T x, uint cluster) { return over(x, min(cluster, get_max_sub_group_size())); }
#else
T body(T x) { return over(x, get_max_sub_group_size()); }
#endif
