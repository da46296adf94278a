// Guards against: a math library that is wrong where results overflow or are denormal, or for NaN.
/*!
[config]
name: math-at-the-ends-of-its-range
clc_version_min: 12
kernel_name: k

[test]
name: math-at-the-ends-of-its-range
dimensions: 1
global_size: 1 0 0
arg_out: 0 buffer int[9] 1 1 1 1 1 1 1 1 1
arg_in: 1 buffer double[4] 1e300 10 1e12 0
arg_in: 2 buffer float[2] 30 1
!*/

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void k(global int *out, global const double *d, global const float *f)
{
    double nan = d[3] / d[3];
    out[0] = pow(d[0], d[0]) == INFINITY;
    out[1] = pow(d[0], -d[0]) == 0;
    out[2] = pow(d[1], d[2]) == INFINITY;
    out[3] = isnan(ldexp(nan, -2));
    out[4] = fabs(tgamma(f[0]) / 8841761993739701954543616000000.0f - 1) < 3e-6f;
    out[5] = as_int(fmod(f[1], 0x7p-149f)) == 4;
    out[6] = convert_long_sat((float)nan) == 0;
    out[7] = convert_ulong_sat((float)nan) == 0;
    out[8] = convert_int_sat(nan) == 0;
}
