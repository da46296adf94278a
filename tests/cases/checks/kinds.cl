// Further forms of the faults that the cases in the folder above stand for.
#include "check.h"

// Zero, but no compiler can know.
#define ZERO (SLOT - 1)

kernel void barriers(global int *out) {
    START;
    local int cells[64];
    int id = get_local_id(0), n = get_local_size(0), history[4] = {0}, round = 0;
    cells[id] = id;
    // A private array lives across barriers, in a loop that `continue`, `break` and `goto` leave.
again:
    for (;; round++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int neighbour = cells[(id + 1) % n];
        barrier(CLK_LOCAL_MEM_FENCE);
        cells[id] = history[(round + id) & 3] = neighbour;
        if (round == 1) {
            round++;
            goto again;
        }
        if (round < 3)
            continue;
        break;
    }
    for (int i = 0; i < 4; i++)
        CHECK(history[(i + id) & 3] == (id + i + 1) % n);
}

kernel void inactive_lanes(global int *out) {
    START;
    int id = get_global_id(0), zero = ZERO;
    long divisor = id % 3 - 1, least = LONG_MIN + zero;
    CHECK((divisor > 0 ? least / divisor : 0) == (divisor > 0 ? LONG_MIN : 0));
    char4 small = (char4)(id & 1, 1, 2, 3);
    CHECK(!small.x || ((char4)(12) % small).w == 0);
    global int *maybe = id % 5 ? &SLOT : 0;
    CHECK(!maybe || *maybe == 1);
    int steps = 0;
    for (global int *p = maybe; p && *p == 1; p = 0)
        steps++;
    CHECK(steps == (id % 5 != 0));
    if (zero)
        out[(size_t)id << 40] = out[-1L << 40];
    while (zero && id & 1) {}
}

kernel void numbers(global int *out) {
    START;
    int id = get_global_id(0), zero = ZERO;
    CHECK(((uchar2)(1) << (id + 8)).y == (uchar)(1 << id % 8) && ((uchar)1 << (zero + 8)) == 256);
    CHECK(((long4)(-8) >> (long4)(65 + zero)).z == -4 && (1UL << (zero - 1)) == 1UL << 63);
    CHECK(((double2)(id) < 99).x == -1L && ((uchar3)(id) == (uchar)id).z == -1 && (!(short2)(zero)).y == -1);
    CHECK(isnan((double3)(NAN + zero)).y == -1L && isnan(NAN + zero) == 1);
    CHECK(convert_long_sat(0x1p63f + zero) == LONG_MAX && convert_ulong_sat(-1.0 + zero) == 0);
    CHECK(convert_int_sat(0x1p31f + zero) == INT_MAX && convert_uint_sat(0x1p32 - 0.5 + zero) == UINT_MAX);
    CHECK(convert_char2_sat((ulong2)(-1 + zero)).x == 127 && convert_ulong_sat((char)(zero - 1)) == 0);
    CHECK(convert_ushort4_sat_rte((float4)(NAN + zero)).w == 0 && convert_long_sat((double)NAN + zero) == 0);
}

typedef struct { char tag; float3 place; union { short halves[2]; int whole; }; } Item;
constant Item items[] = {{'a', (float3)(1, 2, 3), {{1, 2}}}, [2] = {.whole = -1, .tag = 'c'}};

int spoil(Item item, int at) {
    item.halves[at] = 9;
    return item.whole;
}

kernel void objects(global int *out) {
    START;
    local float3 places[64];
    int id = get_local_id(0);
    Item item = items[id % 3];
    CHECK(spoil(item, id & 1) != item.whole && item.whole == items[id % 3].whole);
    CHECK(sizeof(Item) == 48 && items[1].tag == 0 && items[0].whole == 0x20001);
    places[id] = (float3)(id, id + 1, id + 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(((local float *)places)[4 * (id ^ 1) + 2] == (id ^ 1) + 2);
    for (int round = 0; round < 3; round++) {
        int fresh[40] = {[7] = round};
        CHECK(fresh[id + round] == (id + round == 7 ? round : 0));
        fresh[id + round + 1] = 5;
    }
    // Two names for one place, of other types.
    global uchar *bytes = (global uchar *)&SLOT;
    int before = SLOT;
    bytes[3] = 0x40;
    int during = SLOT;
    bytes[3] = 0;
    CHECK(during == (before | 0x40000000));
}

kernel void jumps(global int *out) {
    START;
    int id = get_global_id(0), count = id + 1, rounds = (count + 3) / 4, done = 0;
    switch (count % 4) {
        do {
        case 0: done++;
        case 3: done++;
        default: done++;
        case 1: done++;
        } while (--rounds > 0);
    }
    CHECK(done == count);
}
