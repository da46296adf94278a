// What LLVM's optimiser turns into switches, odd integers, tables, copies and intrinsics.

typedef struct { char tag; int values[5]; float weight; } Record;

constant Record records[2] = {{'a', {1, 2, 3, 4, 5}, 0.5f}, {'b', {0, -7, 0, 9, 0}, -2.0f}};
constant char digits[] = "0123456789";

static __attribute__((noinline)) int total(Record record) {
    int sum = record.tag;
    for (int i = 0; i < 5; i++) sum += record.values[i];
    return sum + (int)(record.weight * 4);
}

kernel void awkward(global int *out, global const int *in, int n) {
    local int shared[16];
    int id = get_global_id(0), x = in[id];
    global int *own = out + id * 8;
    shared[get_local_id(0)] = x;
    barrier(CLK_LOCAL_MEM_FENCE);

    switch (x & 3) {
    case 0: own[0] = shared[3]; break;
    case 1: own[0] = x / 7; break;
    case 2: own[0] = digits[id % 10]; break;
    case 3: own[0] = total(records[id & 1]); break;
    }
    uint series = 0;
    for (uint i = 0; i < (uint)(x & 1023); i++) series += i * i;
    own[1] = series;
    int4 lanes = vload4(id / 4, in) > (int4)(n, -n, 2 * n, 0);
    own[2] = lanes.x | lanes.y | lanes.z | lanes.w ? 5 : 6;
    uint u = x;
    own[3] = u << 24 | (u & 0xff00) << 8 | (u >> 8 & 0xff00) | u >> 24;
    own[4] = (x > n) - (x < n);
    own[5] = u << 5 | u >> 27;
    int scratch[8] = {0};
    scratch[x & 7] = x;
    own[6] = scratch[id & 7] + (x < 0 ? -x : x) % 100;
    own[7] = (char)x * (short)(x >> 3) + (x == 1 || x == 5 || x == 9 || x == 12);
}
