// Launched as 11 x 7 work-items in groups of 4 x 3, at the offset 2, 5.
#include "check.h"

kernel void edges(global int *out) {
    START;
    const size_t global_size[] = {11, 7, 1, 1}, local_size[] = {4, 3, 1, 1}, offset[] = {2, 5, 0, 0};
    for (uint d = 0; d < 3; d++) {
        size_t id = get_global_id(d) - offset[d], start = id - id % local_size[d];
        CHECK(get_global_size(d) == global_size[d] && get_global_offset(d) == offset[d]);
        CHECK(get_enqueued_local_size(d) == local_size[d]);
        CHECK(get_num_groups(d) == (global_size[d] + local_size[d] - 1) / local_size[d]);
        CHECK(get_group_id(d) == id / local_size[d] && get_local_id(d) == id - start);
        CHECK(get_local_size(d) == min(local_size[d], global_size[d] - start));
    }
    CHECK(work_group_reduce_add(1) == get_local_size(0) * get_local_size(1));
}

kernel void ungrouped(global int *out) { START; }
