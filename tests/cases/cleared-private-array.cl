// Guards against: a private array being cleared for only some of the work-items that share a vector.
/*!
[config]
name: cleared-private-array
clc_version_min: 12
kernel_name: k

[test]
name: varying indices
dimensions: 1
global_size: 16 0 0
local_size: 16 0 0
arg_in: 0 buffer int[16] 0 1 2 3 4 5 6 7 39 38 37 36 35 34 33 32
arg_out: 0 buffer int[16] 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
!*/

kernel void k(global int *out)
{
    int few[4] = { 0 }, many[400] = { 0 };
    size_t i = get_global_id(0);
    out[i] = few[out[i] % 4] + many[out[i] * 10];
}
