// Guards against: a prototype of a built-in being taken for a function of the program that has no body.
/*!
[config]
name: builtin-declared-again
clc_version_min: 12
kernel_name: k

[test]
name: builtin-declared-again
dimensions: 1
global_size: 20 0 0
local_size: 20 0 0
arg_out: 0 buffer int[20] 0 1 11 22 31 32 42 53 61 62 72 83 92 93 103 114 121 122 132 143
!*/

float __attribute__((overloadable)) floor(float);
uint __attribute__((overloadable)) popcount(uint);
int __attribute__((overloadable)) clz(int);
size_t __attribute__((overloadable)) get_global_id(uint);
void __attribute__((overloadable)) barrier(cl_mem_fence_flags);
int printf(constant const char *format, ...);

kernel void k(global int *out)
{
    uint i = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    // The built-in's other forms are still there.
    out[i] = (int)floor(i * 0.75f) * 10 + popcount(i) + clz((char)-1) + clz((short)1) - 15;
}
