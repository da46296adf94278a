// Each kernel has the shape that one optimisation of the native route looks for, with awkward edges.
#define KERNEL(name) kernel void name(global uint *out, global const uint *in, int n)
#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
#define HERE out[Y * get_global_size(0) + X]

KERNEL(packed)
{
    if (X >= 45 || Y < 3 || Y >= 61)
        return;
    global const uint *column = in + X;
    uint sum = 0;
    for (int k = 0; k < n; k++, column += 47)
        sum += in[Y * n + k] * (*column + in[X * n + k]);
    HERE = sum;
}

KERNEL(packed_vectors)
{
    uint4 sum = 0;
    for (int k = n; k--;)
        sum += vload4(k * 48 + X, in) * in[Y + k];
    HERE = sum.x ^ sum.y * 3 ^ sum.z * 5 ^ sum.w * 7;
}

KERNEL(too_long_to_pack)
{
    uint sum = 0;
    for (int k = 0; k < n; k++)
        sum += in[(k * 7 & 4095) + X] * in[k + Y];
    HERE = sum;
}

KERNEL(lanes_along_y)
{
    local uint tile[4][16];
    uint sum = get_local_size(0) + 3 * get_num_groups(1) + 5 * get_group_id(0);
    for (int k = 0; k < n; k++)
        sum += in[X * n + k] * in[k * n + Y];
    tile[get_local_id(0)][get_local_id(1)] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[X * get_global_size(1) + Y] = tile[3 - get_local_id(0)][15 - get_local_id(1)];
}

KERNEL(sweep)
{
    uint sum = 0;
    int i = X - 70;
    for (; i < n; i += get_global_size(0))
        sum = sum * 3 + in[i + 70];
    for (uint j = X; j <= n; j += get_global_size(0))
        out[j + 1024] = in[j] + sum;
    for (uint j = X - 1; j < n; j += get_num_groups(0) * get_local_size(0))
        sum += in[j];
    out[X] = sum + i;
}

KERNEL(walk)
{
    uint hash = 0;
    for (int k = 1; k <= n; k++)
        out[1024 + X * n + k - 1] = hash = hash * 31 + in[X * n + k];
    for (uint k = 2; k < n; k++)
        hash = hash * 5 + ((global const uchar *)in)[X * n + k];
    for (long k = 0; k < n; k++)
        hash = hash * 7 + (((global const ulong *)in)[X * n + k] >> 20);
    out[X] = hash;
}

KERNEL(independent_rounds)
{
    uint sum = 0;
    for (int k = X * n; k < (X + 1) * n; k++)
        sum += out[1024 + k] = in[k] >> 3;
    out[X] = sum;
}

KERNEL(sums_that_wait)
{
    atomic_inc(&out[in[X] % n]);
    if (in[X] & 1)
        atomic_sub(out, in[X] >> 8);
    atomic_add(&out[(in[X] >> 9 & 3) * 2048 + 5], X);
}

KERNEL(extremes)
{
    atomic_max(&out[X % n], in[X]);
    atomic_min((global int *)out + 9, in[X]);
}

KERNEL(masked_bytes)
{
    local uchar bytes[64];
    int l = get_local_id(0);
    bytes[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint value = in[X];
    if (l >= 5 && value & 2)
        bytes[l - 5] = ((global const uchar *)in)[X - 5];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[X] = bytes[l] + (value & 4 ? in[value % n] : 0) + value / (in[X + 1] >> (l & 31) | 1);
}

// LLVM 22 breaks this when it turns the array into one vector.
KERNEL(rotated_pairs)
{
    local uint2 pairs[8];
    size_t l = get_local_id(0), next = (l + 1) % 8;
    pairs[next] = ((global const uint2 *)in)[next];
    barrier(CLK_LOCAL_MEM_FENCE);
    ((global uint2 *)out)[l] = pairs[l];
}

KERNEL(columns)
{
    if (X < 3 || X >= 100 || Y == 2)
        return;
    uint last = X;
    for (int k = 1; k < n; k++) {
        int place = (k * 8 + Y) * 110 + X;
        out[place] = last = last * 3 + in[place - 1] + out[place - 880];
    }
    for (int k = n - 2; k >= 0; k--)
        out[(k * 8 + Y) * 110 + X] -= out[(k * 8 + Y + 8) * 110 + X] >> 1;
    HERE += last;
}

KERNEL(recurrence)
{
    for (int j = 1; j < n; j++) {
        out[X * n + j] = out[X * n + j - 1] * 3 + in[X * n + j] / (out[32768 + X * n + j - 1] | 1);
        out[32768 + X * n + j] += in[X * n + j - 1] ^ out[X * n + j];
    }
}

KERNEL(halo)
{
    local uint tile[12][24];
    int lx = get_local_id(0), ly = get_local_id(1);
    for (int r = ly; r < 12; r += 4)
        for (int c = lx; c < 24; c += 16) {
            int x = X - lx + c - 3;
            tile[r][c] = in[(Y - ly + r) * n + clamp(x, 0, n - 1)];
            if (x & 4 || c == 9)
                tile[r][c] += in[(uint)(x - 2) % n] + in[max(x, 1) - 1];
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lx > 0 && lx < 15)
        HERE = tile[ly + 8][lx + 8] + 3 * tile[ly][X > 1 ? lx - 1 : lx];
}

KERNEL(parts_of_ids)
{
    int id = get_local_id(1) * 16 + get_local_id(0), group = get_group_id(0);
    for (int part = 0; part < 3; part++) {
        int i = id + 64 * part, back = id - n;
        uint value = in[i / 48 * n + i % 48] + (back / 4 + back % 8) * 5 + (back >> 2);
        value += (id < 64) + 2 * (id >= 63) + 4 * (id / 63) + 8 * (id % 63) + (id & 31) * (id >> 6);
        value += (char)(id * 4) / 3 + (uchar)(id + 200) % 100 + (id << 26) / 1024 + (X < 0);
        out[group * 256 + i / 32 * 33 + i % 32] = value;
    }
}

KERNEL(counters_that_wrap)
{
    uint sum = 0;
    for (uint i = get_local_id(0) - 20; i > n; i += 3)
        sum += in[i & 1023];
    for (int i = n - X; i >= 0; i -= 7)
        sum = sum * 3 + in[i];
    out[X] = sum;
}

KERNEL(tile_rows)
{
    local volatile uint sums[32];
    int l = get_local_id(0);
    sums[l] = 0;
    for (int k = 0; k < n; k += 4) {
        uint4 block = vload4((X / 4) * 100 + k + l % 4, in);
        for (int i = l; i < k; i += 9)
            sums[l] += block.x ^ block.w * i;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[X] = sums[31 - l];
}

KERNEL(own_vectors)
{
    uchar16 bytes = 1;
    uint8 words = X;
    for (int k = 0; k < n; k++) {
        bytes = add_sat(bytes >> (uchar16)1, vload16(X * n + k, (global const uchar *)in));
        words = max(words * 3, vload8(X * n + k, in));
    }
    vstore16(bytes, X, (global uchar *)out);
    vstore8(words, X + 1024, out);
}

KERNEL(rows_backwards)
{
    for (int j = n - 1; j > 0; j--)
        out[X * n + j] = in[X * n + j] + in[X * n + j - 1];
    for (int j = n - 2; j >= 0; j--)
        out[X * n + j] += out[X * n + j + 1] * 3;
}

// The sums are of small whole numbers, so that fusing changes no bit.
#define ROW_SUMS(term) STEPPED_ROW_SUMS(term, int k = in[r] % 5; k < in[r + 50] % 40; k++)
#define STEPPED_ROW_SUMS(term, steps) \
    global float *sums = (global float *)out + 100 * get_global_id(0); \
    for (int r = 1; r < n + get_global_id(0); r++) { \
        float sum = r; \
        for (steps) sum = -sum + term; \
        sums[r] = sum; \
    }

kernel void rows_together(global uint *out, global const uint *in, int n) {
    ROW_SUMS(in[64 * r + k] % 16)
}

kernel void rows_together_by_other_steps(global uint *out, global const uint *in, int n) {
    STEPPED_ROW_SUMS(in[64 * r + k] % 16, int k = in[r] % 50; k >= (int)(in[r + 50] % 9); k -= 3)
}

kernel void rows_that_read_the_last(global uint *out, global const uint *in, int n) {
    ROW_SUMS(in[64 * r + k] % 16 + sums[r - 1])
}

#define KEPT __attribute__((noinline))
typedef struct { uint count; float3 place; } walker;

KEPT uint stir(uint x, int rounds) {
    for (int k = 0; k < rounds; k++) x = (x ^ x >> 7) * 2654435761u + get_local_id(0);
    return x;
}

KEPT uint2 step_on(walker *w, global const uint *in, global uint *trace) {
    if (w->count % 5 == 0) return (uint2)(w->count++, 1);
    w->place = w->place.yzx + (float3)(in[w->count % 999] % 8, 1, 2);
    *trace += w->count = stir(w->count, w->count % 4);
    return convert_uint2(w->place.xy);
}

kernel void calls_under_masks(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    walker w = {in[i], i};
    for (int k = 0; k < in[i + 200] % 7; k++) {
        uint2 seen = step_on(&w, in, out + i + 200);
        out[i] += i & 1 ? stir(seen.x, n) : seen.y;
    }
    out[i + 400] = stir(n, n) + w.count;
}

constant int PRIMES[5] = {2, 3, 5, 7, 11};
constant float WIDE[80] = {1, 2, 3, [30] = 4, 5, 6, 7, [79] = 8};

// Some vectors stay within a table's first 32 words, and some do not.
kernel void small_tables(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    for (int k = 0; k < n; k++) {
        uint x = in[i + 512 * k];
        if (x % 3) out[i] = out[i] * 5 + PRIMES[x % 5];
        out[i] += WIDE[x % (30 + k)] + (WIDE + 40)[(int)(x % 9) - k];
    }
}

// The numbers stay small and whole, so that fusing changes no bit.
kernel void the_same_in_every_group(global uint *out, global const uint *in, int n) {
    local uint ring[24];
    int l = get_local_id(0) + 6 * get_local_id(1), i = get_global_id(0) + 600 * get_global_id(1);
    float x = l + n, y = get_group_id(0);
    for (int k = 0; k < 6; k++) x = floor(x * 0.5f) * 3 - k, y = fabs(y - x);
    ring[l] = in[i] + (uint)x;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 1; j < 4; j++) out[i] += ring[(l + j) % 24] * (sin((float)(j * l)) > 0.3f ? x : y) > 9;
    out[i] += y;
}

int mirrored(int x, int size) {
    do x = x < 0 ? -x : 2 * size - 2 - x; while (x < 0 || x >= size);
    return x;
}

// Pixels of one to eight bytes, at every alignment, near an edge and far from it.
kernel void pixels(global uint *out, global const uint *in, int n) {
    global const uchar *bytes = (global const uchar *)in;
    global uchar *written = (global uchar *)(out + 1024);
    int i = get_global_id(0), sum = 0;
    for (int k = -3; k < 3; k++) {
        int x = mirrored(i + k, n), far = in[i + k + 3] % 999;
        out[i] += sum;
        uchar3 near = vload3(0, bytes + 3 * x + 1), any = vload3(0, bytes + far);
        sum += near.x + 3 * near.z + 5 * any.y + 7 * any.z + *(global const int *)(bytes + 4 * x);
        if (far % 3) sum += bytes[far] + ((global const ushort *)in)[far] + vload2(x, in).y - vload2(far, in).x;
    }
    int place = i * 37 % 300;
    if (sum % 5) vstore4(as_uchar4(sum), 0, written + 5 * place);
    vstore2((uint2)(sum, i), place, out + 2048);
    if (i < n) vstore2((uint2)(sum, i), mirrored(i, n), out + 4096);
}
