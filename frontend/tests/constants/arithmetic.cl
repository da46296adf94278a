// RUN: compare-assertions
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define IS(a, b) _Static_assert((a) == (b), #a)
#define HAS_TYPE(value, type) _Static_assert(_Generic(value, type: 1, default: 0), #value)

HAS_TYPE(2147483647, int); HAS_TYPE(2147483648, long); HAS_TYPE(0x80000000, uint); HAS_TYPE(1lu, ulong);
HAS_TYPE(0xffffffffffffffff, ulong); HAS_TYPE('a', int); HAS_TYPE(1.0, double); HAS_TYPE(1.f, float); HAS_TYPE(1.h, half);
HAS_TYPE((char)1 + (uchar)1, int); HAS_TYPE(1u + 1L, long); HAS_TYPE(1 + 1u, uint); HAS_TYPE(1L + 1.f, float);
HAS_TYPE((char)1 << 1L, int); HAS_TYPE(-(ushort)1, int); HAS_TYPE(1 ? 1 : 1.f, float); HAS_TYPE(1.h * 2, half);
HAS_TYPE(sizeof(int) + 1, size_t); HAS_TYPE(sizeof(int) + 1ul, ulong); HAS_TYPE((ptrdiff_t)1 + (short)1, ptrdiff_t);
HAS_TYPE((float4)(1) < 2.f, int4); HAS_TYPE(!(uchar2)(1), char2); HAS_TYPE((double3)(1) && 1.0, long3);
HAS_TYPE((char4)(1) + (char)1, char4); HAS_TYPE((short2)(1) << 1, short2); HAS_TYPE(((int3)(1)).hi, int2);
HAS_TYPE((int2)(1) ? 1.f : 2.f, float2); HAS_TYPE(abs((char)1), uchar); HAS_TYPE(min((int4)(1), 1), int4);

IS(-7 / 2, -3); IS(-7 % 2, -1); IS(-1 < 1u, 0); IS(-1L < 1u, 1); IS(-8 >> 1, -4); IS(0xffffffffu + 1, 0);
IS(1 << 33, 2); IS((char)200, -56); IS((bool)0.5f, 1); IS((int)-2.9, -2); IS(~0ul, ULONG_MAX); IS(0 && 1 / 0, 0);
IS('\x41', 65); IS('\101', 65); IS('\377', -1); IS('ab', 0x6162); IS(017, 15);

IS(0x1.8p1, 3.0); IS(0x.1p4f, 1.f); IS(0x1p-1074, 4.9406564584124654e-324); IS(0x1.000001p0f, 1.f);
IS(0x1.00000100000000000001p0f, 0x1.000002p0f); IS(0x1.8p-149f, 0x1p-148f); IS(0x1p-150f, 0.f);
IS(1.00000005960464478f, 0x1.000002p0f); IS(0.1f + 0.2f, 0x1.333334p-2f); IS((float)16777217, 16777216.f);
IS((float)0x8000008000000001ul, 0x1.000002p63f); IS((half)2049.f, 2048.h); IS(-0.f, 0.f); IS(1 / -0.f < 0, 1);

IS(M_PI, 0x1.921fb54442d18p+1); IS(M_PI_F, 0x1.921fb6p+1f); IS(M_SQRT1_2, 0x1.6a09e667f3bcdp-1); IS(M_1_PI_F, 0x1.45f306p-2f);
IS(FLT_MAX, 3.40282347e38f); IS(DBL_MAX, 1.7976931348623157e308); IS(DBL_MIN, 2.2250738585072014e-308);
IS(FLT_EPSILON, 1.1920929e-7f); IS(HALF_MAX, 65504.h); IS(INT_MIN, -2147483648); IS(INFINITY > FLT_MAX, 1);
IS(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, 3);
