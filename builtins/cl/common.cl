// Common, relational and shuffle functions.

//@ max min : gpu real
T body(T x, T y) { return JOIN(f, NAME)(x, y); }

//@ clamp : gpu real
T body(T x, T low, T high) { return fmin(fmax(x, low), high); }

//@ max : real
// Unlike `fmax`, this is undefined for NaN, which lets it be one instruction.
T body(T x, T y) { return x < y ? y : x; }

//@ min : real
T body(T x, T y) { return y < x ? y : x; }

//@ clamp : real
T body(T x, T low, T high) {
    // As `fmin(fmax(x, low), high)`, for bounds that are numbers.
    x = x > low ? x : low;
    return x < high ? x : high;
}

//@ degrees : real
T body(T x) { return x * LITERAL(57.295779513082320877); }

//@ radians : real
T body(T x) { return x * LITERAL(0.017453292519943295769); }

//@ mix : real
T body(T x, T y, T a) { return mad(y - x, a, x); }

//@ step : real
T body(T edge, T x) { return x < edge ? (T)0 : (T)1; }

//@ smoothstep : real
T body(T low, T high, T x) {
    T t = clamp((x - low) / (high - low), (T)0, (T)1);
    return t * t * mad((T)-2, t, (T)3);
}

//@ sign : real
T body(T x) {
    T unit = copysign(x == 0 ? (T)0 : (T)1, x);
    return x == x ? unit : 0;
}

//@ isequal
R body(T x, T y) { return x == y; }

//@ isnotequal
R body(T x, T y) { return x != y; }

//@ isgreater
R body(T x, T y) { return x > y; }

//@ isgreaterequal
R body(T x, T y) { return x >= y; }

//@ isless
R body(T x, T y) { return x < y; }

//@ islessequal
R body(T x, T y) { return x <= y; }

//@ islessgreater
R body(T x, T y) { return (x < y) | (x > y); }

//@ isordered
R body(T x, T y) { return (x == x) & (y == y); }

//@ isunordered
R body(T x, T y) { return (x != x) | (y != y); }

//@ isnan
R body(T x) { return x != x; }

//@ isfinite : real
R body(T x) { return fabs(x) < INF; }

//@ isinf : real
R body(T x) { return fabs(x) == INF; }

//@ isnormal
R body(T x) { return (fabs(x) >= LEAST_NORMAL) & (fabs(x) < INF); }

//@ signbit
R body(T x) { return AS(I, x) < (I)0; }

//@ any
#define ONE(lane, i) | x lane
int body(T x) { return (0 EACH(ONE)) < 0; }

//@ all
#define ONE(lane, i) & x lane
int body(T x) { return (-1 EACH(ONE)) < 0; }

//@ bitselect : amd
// LLVM keeps this form whole, and makes one instruction of it.
T body(T a, T b, T c) { return AS(T, (U)(AS(U, a) ^ (AS(U, c) & (AS(U, a) ^ AS(U, b))))); }

//@ bitselect
T body(T a, T b, T c) { return AS(T, (U)((AS(U, a) & ~AS(U, c)) | (AS(U, b) & AS(U, c)))); }

//@ select
// `?:` tests a scalar for zero and a vector's lanes for their top bits, just as `select` does.
T body(T a, T b, P2 c) { return c ? b : a; }

//@ define STORE_X
#define STORE_X(lane, i) lanes[i] = x lane;

//@ define LANE_AT
#if NVIDIA && BITS < 64
// The GPU cannot index its registers, and a few selections cost it less than a trip through memory.
#define ONE_OF_2(first, at) select(lanes[first], lanes[first + 1], (UE)((at) & 1))
#define ONE_OF_4(first, at) select(ONE_OF_2(first, at), ONE_OF_2(first + 2, at), (UE)((at) & 2))
#define LANE_AT(at, count) \
    (count == 2 ? ONE_OF_2(0, at) : count == 4 ? ONE_OF_4(0, at) : lanes[(at) & (count - 1)])
#else
#define LANE_AT(at, count) lanes[(at) & (count - 1)]
#endif

//@ shuffle
#define PICK(lane, i) result lane = LANE_AT(mask lane, N);
R body(T x, P1 mask) {
    E lanes[N];
    R result = 0;
    EACH(STORE_X)
    EACH_OF_RESULT(PICK)
    return result;
}

//@ shuffle2
#define STORE_Y(lane, i) lanes[N + i] = y lane;
#define PICK(lane, i) result lane = LANE_AT(mask lane, 2 * N);
R body(T x, T y, P2 mask) {
    E lanes[2 * N];
    R result = 0;
    EACH(STORE_X)
    EACH(STORE_Y)
    EACH_OF_RESULT(PICK)
    return result;
}
