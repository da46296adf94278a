// Sub-groups. Host code has ops for a scalar's shuffle, the ballot, the barrier and the combinations,
// and SPIR-V has instructions. All else is made of those.

//@ get_sub_group_size
uint body(void) {
    uint whole = get_max_sub_group_size();
    return min(whole, group_size() - get_sub_group_id() * whole);
}

//@ get_num_sub_groups
uint body(void) { return (group_size() - 1) / get_max_sub_group_size() + 1; }

//@ get_enqueued_num_sub_groups
uint body(void) {
    uint size = get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
    return (size - 1) / get_max_sub_group_size() + 1;
}

//@ sub_group_shuffle sub_group_broadcast : vector
T body(T x, uint lane) {
#define MOVE(part, at) x part = NAME(x part, lane);
    EACH(MOVE)
    return x;
}

//@ sub_group_broadcast sub_group_non_uniform_broadcast intel_sub_group_shuffle
T body(T x, uint lane) { return sub_group_shuffle(x, lane); }

//@ sub_group_broadcast_first
T body(T x) { return sub_group_shuffle(x, sub_group_ballot_find_lsb(sub_group_ballot(1))); }

//@ sub_group_shuffle_xor intel_sub_group_shuffle_xor
T body(T x, uint bits) { return sub_group_shuffle(x, get_sub_group_local_id() ^ bits); }

//@ sub_group_shuffle_up
T body(T x, uint distance) { return sub_group_shuffle(x, get_sub_group_local_id() - distance); }

//@ sub_group_shuffle_down
T body(T x, uint distance) { return sub_group_shuffle(x, get_sub_group_local_id() + distance); }

//@ sub_group_rotate
T body(T x, int distance) { return sub_group_clustered_rotate(x, distance, get_max_sub_group_size()); }

//@ sub_group_clustered_rotate
T body(T x, int distance, uint cluster) {
    uint id = get_sub_group_local_id();
    return sub_group_shuffle(x, (id & -cluster) + (id + distance & cluster - 1));
}

//@ define slide
// Reads from the two values, as if the lanes of `high` followed those of `low`.
static T slide(T low, T high, uint place) {
    uint whole = get_max_sub_group_size();
    low = sub_group_shuffle(low, place % whole);
    high = sub_group_shuffle(high, place % whole);
    return place < whole ? low : high;
}

//@ intel_sub_group_shuffle_down
T body(T x, T next, uint distance) { return slide(x, next, get_sub_group_local_id() + distance); }

//@ intel_sub_group_shuffle_up
T body(T previous, T x, uint distance) {
    return slide(previous, x, get_max_sub_group_size() + get_sub_group_local_id() - distance);
}

//@ sub_group_any sub_group_non_uniform_any
int body(int vote) {
    ulong2 votes = as_ulong2(sub_group_ballot(vote));
    return (votes.x | votes.y) != 0;
}

//@ sub_group_all sub_group_non_uniform_all
int body(int vote) { return !sub_group_non_uniform_any(!vote); }

//@ sub_group_non_uniform_all_equal
int body(T x) { return sub_group_non_uniform_all(x == sub_group_broadcast_first(x)); }

//@ sub_group_elect
int body(void) { return get_sub_group_local_id() == sub_group_ballot_find_lsb(sub_group_ballot(1)); }

//@ sub_group_non_uniform_reduce_logical_and sub_group_non_uniform_reduce_logical_or sub_group_non_uniform_reduce_logical_xor sub_group_non_uniform_scan_inclusive_logical_and sub_group_non_uniform_scan_inclusive_logical_or sub_group_non_uniform_scan_inclusive_logical_xor sub_group_non_uniform_scan_exclusive_logical_and sub_group_non_uniform_scan_exclusive_logical_or sub_group_non_uniform_scan_exclusive_logical_xor sub_group_clustered_reduce_logical_and sub_group_clustered_reduce_logical_or sub_group_clustered_reduce_logical_xor
int body(PARAMETERS) {
    a0 = a0 != 0;
    return BITWISE(WIDENED_ARGUMENTS) & 1;
}

//@ define first_lanes
static ulong low_bits(uint count) { return count < 64 ? (1ul << count) - 1 : ~0ul; }
static uint4 first_lanes(uint count) {
    bool is_wide = get_max_sub_group_size() > 64;
    return as_uint4((ulong2)(low_bits(count), is_wide ? low_bits(sub_sat(count, 64u)) : 0));
}

//@ get_sub_group_lt_mask
uint4 body(void) { return first_lanes(get_sub_group_local_id()); }

//@ get_sub_group_le_mask
uint4 body(void) { return first_lanes(get_sub_group_local_id() + 1); }

//@ get_sub_group_eq_mask
uint4 body(void) { return get_sub_group_le_mask() ^ get_sub_group_lt_mask(); }

//@ get_sub_group_gt_mask
uint4 body(void) { return first_lanes(get_max_sub_group_size()) ^ get_sub_group_le_mask(); }

//@ get_sub_group_ge_mask
uint4 body(void) { return first_lanes(get_max_sub_group_size()) ^ get_sub_group_lt_mask(); }

//@ sub_group_ballot_bit_extract
int body(uint4 ballot, uint lane) {
    ulong2 words = as_ulong2(ballot);
    return (lane < 64 ? words.x : words.y) >> lane & 1;
}

//@ sub_group_inverse_ballot
int body(uint4 ballot) { return sub_group_ballot_bit_extract(ballot, get_sub_group_local_id()); }

//@ define among_first count_among_first
static ulong2 among_first(uint4 ballot, uint count) { return as_ulong2(ballot & first_lanes(count)); }
static uint count_among_first(uint4 ballot, uint count) {
    ulong2 words = among_first(ballot, count);
    return popcount(words.x) + popcount(words.y);
}

//@ sub_group_ballot_bit_count
uint body(uint4 ballot) { return count_among_first(ballot, get_max_sub_group_size()); }

//@ sub_group_ballot_inclusive_scan
uint body(uint4 ballot) { return count_among_first(ballot, get_sub_group_local_id() + 1); }

//@ sub_group_ballot_exclusive_scan
uint body(uint4 ballot) { return count_among_first(ballot, get_sub_group_local_id()); }

//@ sub_group_ballot_find_lsb
uint body(uint4 ballot) {
    ulong2 words = among_first(ballot, get_max_sub_group_size());
    return words.x ? ctz(words.x) : 64 + ctz(words.y);
}

//@ sub_group_ballot_find_msb
uint body(uint4 ballot) {
    ulong2 words = among_first(ballot, get_max_sub_group_size());
    return words.y ? 127 - clz(words.y) : 63 - clz(words.x);
}

//@ intel_sub_group_block_read intel_sub_group_block_read2 intel_sub_group_block_read4 intel_sub_group_block_read8 : buffer
R body(P0 words) {
    R x;
#define MOVE(part, at) x part = words[get_sub_group_local_id() + at * get_max_sub_group_size()];
    EACH_OF_RESULT(MOVE)
    return x;
}

//@ intel_sub_group_block_write intel_sub_group_block_write2 intel_sub_group_block_write4 intel_sub_group_block_write8 : buffer
void body(P0 words, T x) {
#define MOVE(part, at) words[get_sub_group_local_id() + at * get_max_sub_group_size()] = x part;
    EACH(MOVE)
}

// In an image, x counts bytes. A read past an edge repeats the word there, and a write is dropped.

//@ intel_sub_group_block_read intel_sub_group_block_read2 intel_sub_group_block_read4 intel_sub_group_block_read8 : host
static uint word_at(Image image, int x, int y) {
    global uchar *row = (global uchar *)ROW(clamp(y, 0, image->height - 1), 0);
    int length = image->width * (texel_bits(image) / 8), edge = min(length, 4);
    if (x >= 0 && x + 4 <= length)
        return as_uint(vload4(0, row + x));
    uint word = 0;
    for (int at = x + 3; at >= x; at--) {
        int inside = at < 0 ? (at & 3) % edge : at < length ? at : length - edge + (at - length) % edge;
        word = word << 8 | row[inside];
    }
    return word;
}

R body(Image image, int2 start) {
    R x;
#define MOVE(part, at) x part = word_at(image, start.x + 4 * get_sub_group_local_id(), start.y + at);
    EACH_OF_RESULT(MOVE)
    return x;
}

//@ intel_sub_group_block_write intel_sub_group_block_write2 intel_sub_group_block_write4 intel_sub_group_block_write8 : host
void body(Image image, int2 start, P2 words) {
    uint x = start.x + 4 * get_sub_group_local_id(), length = image->width * (texel_bits(image) / 8);
    for (uint at = 0; at < sizeof words; at++) {
        uint column = x + at % 4, y = start.y + at / 4;
        if (column < length && y < image->height)
            ((global uchar *)ROW(y, 0))[column] = ((uchar *)&words)[at];
    }
}
