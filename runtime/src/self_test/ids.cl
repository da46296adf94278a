kernel void global_atomics(global uint *out) {
    atomic_add(out, 3);
    atomic_max(out + 1, atomic_inc(out + 2));
    if (atomic_cmpxchg(out + 3, 0, 7) == 0) atomic_inc(out + 4);
}

// Each work-item whose group ids add up to at least `least` takes the next row. ids.rs names the columns.
kernel void ids(global uint *out, uint least) {
    if (get_group_id(0) + get_group_id(1) + get_group_id(2) < least) return;
    global uint *row = out + 1 + 22 * (atomic_inc(out) & 255);
    row[0] = get_work_dim();
#define ALONG(d) \
    row[1 + d] = get_num_groups(d); row[4 + d] = get_local_size(d); row[7 + d] = get_local_id(d); \
    row[10 + d] = get_group_id(d); row[13 + d] = get_global_id(d); \
    row[16 + d] = get_global_offset(d); row[19 + d] = get_global_size(d)
    ALONG(0); ALONG(1); ALONG(2);
}
