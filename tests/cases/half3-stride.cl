// Guards against: three halves taking the wrong stride: three in vload_half3, four in vloada_half3 and vstorea_half3.
/*!
[config]
name: half3-stride
clc_version_min: 12
kernel_name: k

[test]
name: two vectors
dimensions: 1
global_size: 2 0 0
arg_in: 0 buffer int[4] 7 7 7 7
arg_out: 0 buffer int[4] 1140867072 17920 1233143936 19072
arg_in: 1 buffer int[4] 1073757184 1140867584 1174422784 1207977728
!*/

// Each int holds two halves. The results are 2 4 6 and 9 11 13.
// The padding starts as zero, which is what some drivers write there.
kernel void k(global int *out, global const int *one_to_eight)
{
    size_t i = get_global_id(0);
    global const half *in = (global const half *)one_to_eight;
    vstorea_half3(vload_half3(i, in) + vloada_half3(i, in), i, (global half *)out);
}
