// Each work-item takes the word of its opposite in the group, three times over. The first quarter
// dawdles before each store, so that the others would be past a barrier that did not hold them.
#define EXCHANGE(words, fence) \
    uint own = get_local_id(0) & 255, other = (get_local_size(0) - 1 - own) & 255, word = own; \
    for (int round = 0; round < 3; round++) { \
        for (int i = 0; i < 16 && own < get_local_size(0) / 4; i++) word += atomic_or(out + 512, 0); \
        words[own] = word + 1000; \
        barrier(fence); \
        word = words[other]; \
        barrier(fence); \
    } \
    out[own] = word

kernel void local_barriers(global uint *out) {
    local uint words[256];
    EXCHANGE(words, CLK_LOCAL_MEM_FENCE);
}

kernel void global_barriers(global uint *out) {
    EXCHANGE((out + 256), CLK_GLOBAL_MEM_FENCE);
}

kernel __attribute__((reqd_work_group_size(4, 3, 1))) void local_atomics(global uint *out) {
    local uint sum;
    if (get_local_id(0) + get_local_id(1) == 0) sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&sum, 3);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(out, sum);
}
