// A user's kernels. Each leans on some of the conventions that a driver may break, and -DNAME picks one.

#if defined IDS
kernel void k(global uint *out) {
    uint sum = get_work_dim();
    for (int d = 0; d < 3; d++)
        sum = sum * 31 + get_global_id(d) + 3 * get_group_id(d) + 5 * get_num_groups(d) + 7 * get_global_offset(d);
    atomic_add(out, sum);
}

#elif defined LAST_GROUP
kernel void k(global uint *out) {
    if (get_group_id(1) == 69999) *out = 1;
}

#elif defined VALUES
typedef struct { int a, b, c; } triple;
kernel void k(global uint *out, uchar a, ulong b, uint4 c, triple d) {
    vstore4((uint4)(a, b >> 32, c.x, d.a), 0, out);
}

#elif defined CONSTANTS
constant uint primes[] = {2, 3, 5, 7};
kernel void k(global uint *out, constant uint *in) {
    out[get_global_id(0)] = primes[in[get_global_id(0)]];
}

#elif defined LOCALS
kernel void k(global uint *out, local uint *a, local uint4 *b) {
    uint i = get_local_id(0);
    a[i] = i;
    b[i] = 10 * i + 10;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(a, 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = a[3 - i] + b[3 - i].y;
}

#elif defined ROTATE
kernel void k(global uint *out) {
    uint i = get_local_id(0);
    out[i] = i + 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[4 + i] = out[(i + 1) % 4];
}

#elif defined MATH
// Right results lie far from where these round.
kernel void k(global uint *out, float x) {
    float3 a = (float3)(1 / (x + 1), sqrt(x), exp2(x)) * 1e4f;
    float4 b = (float4)(native_log2(x), native_sin(x), native_cos(x), native_recip(x)) * 1e3f;
    vstore8(convert_uint8((float8)(a, rsqrt(x) * 3e5f, b)), 0, out);
}

#elif defined DOUBLES
kernel void k(global uint *out, double x) {
    vstore2(convert_uint2((double2)(rsqrt(x), log(x)) * 1e9), 0, out);
}

#elif defined IMAGES
constant sampler_t border = CLK_ADDRESS_CLAMP, linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
kernel void k(global uint *out, read_only image2d_t in, sampler_t given) {
    out[0] = read_imagef(in, border, (float2)(9.5f, 0.5f)).x;
    out[1] = read_imagef(in, linear, (float2)(1, 0.5f)).x;
    out[2] = read_imagef(in, given, (float2)(9.5f, 0.5f)).x;
    out[3] = get_image_width(in);
    out[4] = get_image_channel_order(in);
}

#elif defined PAINT
kernel void paint(write_only image2d_t picture) {
    write_imagef(picture, (int2)0, (float4)3);
}
kernel void k(global uint *out, read_only image2d_t picture) {
    *out = read_imagef(picture, (int2)0).x;
}

#elif defined PRINT
kernel void k(global uint *out) {
    *out = 1 + printf("hello %d\n", 42);
}
#endif
