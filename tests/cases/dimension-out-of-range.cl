// Guards against: a dimension that is known only at run time, or is past the third, reading beyond the ids and sizes.
/*!
[config]
name: dimension-out-of-range
clc_version_min: 12
kernel_name: k

[test]
name: two groups
dimensions: 1
global_size: 8 0 0
local_size: 4 0 0
arg_out: 0 buffer int[24] 8421 0 1 1111 0 1 1111 0 1 1111 0 1 1111 0 1 8421 511 1 1111 0 1 1111 0 1
!*/

kernel void k(global int *out)
{
    int i = get_global_id(0);
    uint d = i % 5;
    out[3 * i + 0] = 1000 * get_global_size(d) + 100 * get_local_size(d) + 10 * get_num_groups(d) + get_work_dim();
    out[3 * i + 1] = 100 * get_global_id(d) + 10 * get_local_id(d) + get_group_id(d) + get_global_offset(d);
    out[3 * i + 2] = get_global_size(3) + get_global_id(4);
}
