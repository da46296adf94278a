// What real kernels use because clang allows it.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define PUT(x) (out[n++] = (x))

typedef int __attribute__((mode(DI))) wide;
enum Small : uchar { ONE = 1 };
enum Large { HUGE = 1UL << 40 };
constant int ranges[12] = {[1 ... 4] = 7, 8, [3 ... 3] = 9, [8 ... 10] = -1};
constant int2 pairs[2][3] = {[0 ... 1] = {[1 ... 2] = (int2)(5, 6)}};
constant uint distance_to_fifth = &ranges[5] - ranges;
#pragma pack(push, 1)
struct Packed { char c; int i; };
#pragma pack(pop)

int next(int *p) { return (*p)++; }

kernel void k(global uint *out) {
    uint id = get_global_id(0), x = id * 0x9e3779b9u + (id == 1), n = id * 100;
    ulong y = x * 0x9e3779b97f4a7c15;
    int calls = id & 1;
    PUT(next(&calls) ?: 77), PUT(calls);
    PUT(sizeof(wide) + sizeof(enum Small) + sizeof(struct Packed) + (HUGE >> 38));
    PUT(ranges[id % 12] + distance_to_fifth), PUT(pairs[id & 1][id % 3].y);
    __extension__ __auto_type copy = y;
    _Alignas(long) __typeof__(x) twice = ({ uint t = x; t + t; });
    PUT(sizeof copy + twice);

    PUT(__builtin_bswap16(x)), PUT(__builtin_bswap32(x)), PUT(__builtin_bswap64(y) >> 8);
    PUT(__builtin_bitreverse8(x)), PUT(__builtin_bitreverse32(x)), PUT(__builtin_bitreverse64(y) >> 9);
    PUT(__builtin_rotateleft32(x, id)), PUT(__builtin_rotateright16(x, id)), PUT(__builtin_rotateright64(y, id));
    PUT(__builtin_ctz(x | 1 << 20)), PUT(__builtin_ctzl(y | 1L << 50)), PUT(__builtin_ffs(x)), PUT(__builtin_parity(x));
    PUT(__builtin_abs(x >> 1 ^ -(id & 1))), PUT(__builtin_elementwise_max(x, 1u << 31));
    PUT(__builtin_choose_expr(0, 1.5f, x)), PUT(sizeof(__builtin_choose_expr(2, 1.5, x)));
    PUT(__builtin_isnan(as_float(x | 0x7f000000))), PUT(__builtin_roundf(id * 0.25f));

    int i;
    uint u;
    char c;
    PUT(__builtin_add_overflow((int)x, (int)y, &i)), PUT(i);
    PUT(__builtin_sub_overflow(id, 20, &u)), PUT(u);
    PUT(__builtin_mul_overflow((int)id - 32, 5, &c)), PUT(c);
    PUT(__builtin_uadd_overflow(x, y, &u)), PUT(u);
    PUT(__builtin_mul_overflow(y >> id, (ulong)x, &copy)), PUT(copy);

    uint4 a = (uint4){x, 1, 2, id}, b = a * 3;
    uint3 picked = __builtin_shufflevector(a, b, 7, 0, 4);
    PUT(picked.x + picked.y * 2 + picked.z * 4), PUT(__builtin_convertvector(b, uchar4).x);
    uchar bytes[8];
    __builtin_memset(bytes, 0x11, sizeof bytes);
    __builtin_memcpy(bytes + 1, &x, 3);
    __builtin_memcpy(&u, bytes + 2, sizeof u);
    PUT(u), PUT(__INT_MAX__ - __CHAR_BIT__ + (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__));
#if __has_builtin(__builtin_bswap32) && __has_builtin(__builtin_offsetof) && !__has_builtin(none)
    PUT(1);
#endif
}
