// Guards against: a null `local` pointer that is not all zero bits, where zero is a good address.
/*!
[config]
name: null-local-pointer-in-zeros
clc_version_min: 12
kernel_name: k

[test]
name: null-local-pointer-in-zeros
dimensions: 1
global_size: 3 0 0
local_size: 3 0 0
arg_out: 0 buffer int[3] -1 7 -1
arg_in: 1 int 1
!*/

kernel void k(global int *out, int chosen)
{
    local int cell;
    local int *rows[40];
    __builtin_memset(rows, 0, sizeof rows);
    int i = get_local_id(0);
    if (i == 0)
        cell = 7;
    barrier(CLK_LOCAL_MEM_FENCE);
    rows[chosen] = &cell;
    out[i] = rows[i] ? *rows[i] : -1;
}
