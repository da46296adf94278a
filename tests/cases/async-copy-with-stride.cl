// Guards against: a group copy that takes its stride in bytes, or is not waited for.
/*!
[config]
name: async-copy-with-stride
clc_version_min: 12
kernel_name: k

[test]
name: two groups
dimensions: 1
global_size: 8 0 0
local_size: 4 0 0
arg_out: 0 buffer int[8] 2 5 4 3 9 9 5 5
arg_in: 1 buffer int[16] 3 1 4 1 5 9 2 6 5 3 5 8 9 7 9 3
!*/

kernel void k(global int *out, global const int *in)
{
    local int gathered[4], reversed[4];
    size_t l = get_local_id(0), g = get_group_id(0);
    event_t done = async_work_group_strided_copy(gathered, in + 8 * g, 4, 2, 0);
    wait_group_events(1, &done);
    reversed[l] = gathered[3 - l];
    barrier(CLK_LOCAL_MEM_FENCE);
    done = async_work_group_copy(out + 4 * g, reversed, 4, 0);
    wait_group_events(1, &done);
}
