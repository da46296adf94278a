// Guards against: a kernel losing its entry point, or its own copy of a struct, when another kernel calls it.
/*!
[config]
name: kernel-calls-kernel
clc_version_min: 12
kernel_name: k

[test]
name: two groups
dimensions: 1
global_size: 8 0 0
local_size: 4 0 0
arg_out: 0 buffer int[16] 702 7 802 7 902 7 1002 7 1102 7 1202 7 1302 7 1402 7
arg_in: 1 int2 7 2
!*/

typedef struct { int a, b; } Pair;

__attribute__((noinline)) kernel void inner(global int *out, Pair p)
{
    p.a += get_global_id(0);
    out[2 * get_global_id(0)] = 100 * p.a + p.b;
}

kernel void k(global int *out, Pair p)
{
    inner(out, p);
    out[2 * get_global_id(0) + 1] = p.a;
}
