// The 32-bit MurmurHash3 of keys that are a whole number of words long, and its bucket in a table.
uint scramble(uint word)
{
    word *= 0xcc9e2d51u;
    word = (word << 15) | (word >> 17);
    return word * 0x1b873593u;
}

uint avalanche(uint h)
{
    h = (h ^ (h >> 16)) * 0x85ebca6bu;
    h = (h ^ (h >> 13)) * 0xc2b2ae35u;
    return h ^ (h >> 16);
}

kernel void murmur3(global const uint *keys, int words, int count, uint seed, uint table_size,
                    global uint *hashes, global uint *buckets)
{
    int id = get_global_id(0);
    if (id >= count)
        return;

    global const uint *key = &keys[id * words];
    uint h = seed;
    for (int left = words; left--;)
        h = rotate(h ^ scramble(*key++), 13u) * 5 + 0xe6546b64u;
    h = avalanche(h ^ (uint)(words * sizeof(uint)));

    hashes[id] = h;
    buckets[id] = h % table_size;
}
