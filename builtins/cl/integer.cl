// Integer functions. Sums and products that may wrap are unsigned, where that is defined.

//@ abs
// Only unsigned types get here: the others have an instruction.
T body(T x) { return x; }

//@ abs_diff
U body(T x, T y) { return (U)max(x, y) - (U)min(x, y); }

//@ clamp : integer
T body(T x, T low, T high) { return min(max(x, low), high); }

//@ rhadd : amd int
// The GPU adds three numbers at once.
T body(T x, T y) { return (x >> 1) + (y >> 1) + ((x | y) & 1); }

//@ hadd
T body(T x, T y) { return (x & y) + ((x ^ y) >> 1); }

//@ rhadd
T body(T x, T y) { return (x | y) - ((x ^ y) >> 1); }

//@ mul24 : amd
// LLVM takes the faster instruction once it sees that the factors are short. NVIDIA's is slower.
T body(T x, T y) { return (U)((T)((U)x << 8) >> 8) * (U)((T)((U)y << 8) >> 8); }

//@ mad24 : amd
T body(T x, T y, T z) { return (U)mul24(x, y) + (U)z; }

//@ mul24
T body(T x, T y) { return (U)x * (U)y; }

//@ mad24
T body(T x, T y, T z) { return (U)x * (U)y + (U)z; }

//@ upsample
R body(T high, U low) { return (R)high * ((R)1 << BITS) | low; }

//@ mul_hi : nvidia long
long llvm$nvvm$mulhi$ll(long, long);
T body(T x, T y) { return llvm$nvvm$mulhi$ll(x, y); }

//@ mul_hi : nvidia ulong
ulong llvm$nvvm$mulhi$ull(ulong, ulong);
T body(T x, T y) { return llvm$nvvm$mulhi$ull(x, y); }

//@ mul_hi
T body(T x, T y) {
#if BITS < 64
    return (WIDE)x * (WIDE)y >> BITS;
#else
    ulong x0 = (uint)x, x1 = (ulong)x >> 32, y0 = (uint)y, y1 = (ulong)y >> 32;
    ulong first = x1 * y0 + (x0 * y0 >> 32), second = x0 * y1 + (uint)first;
    ulong high = x1 * y1 + (first >> 32) + (second >> 32);
#if SIGNED
    high -= (ulong)(x >> 63 & y) + (ulong)(y >> 63 & x);
#endif
    return high;
#endif
}

//@ mad_hi
T body(T x, T y, T z) { return (U)mul_hi(x, y) + (U)z; }

//@ mad_sat : gpu uchar
T body(T x, T y, T z) { return min((uint)x * y + z, 255u); }

//@ mad_sat
T body(T x, T y, T z) {
#if BITS < 64
    return JOIN(JOIN(convert_, T), _sat)((WIDE)((WIDE)x * (WIDE)y + z));
#else
    ulong low = (ulong)x * (ulong)y + (ulong)z;
    ulong high = (ulong)mul_hi(x, y) + (low < (ulong)z);
#if SIGNED
    high += (ulong)(z >> 63);
    long bound = (long)high >> 63 ^ 0x7fffffffffffffffL;
    return (long)high == (long)low >> 63 ? (long)low : bound;
#else
    return high == 0 ? low : ~0UL;
#endif
#endif
}

//@ bit_reverse
T body(T x) {
    U bits = x;
#pragma unroll
    for (uint size = 1; size < BITS; size *= 2) {
        U low = (U)-1 / (((U)1 << size) + 1);
        bits = (bits & low) << size | bits >> size & low;
    }
    return bits;
}

//@ define as_bits low_field
#define as_bits(x) __builtin_astype(x, U)
static UE low_field(uint count) { return count < BITS ? ((UE)1 << count) - 1 : (UE)-1; }

//@ bitfield_insert
T body(T base, T insert, uint offset, uint count) {
    U field = (UE)(low_field(count) << offset), moved = as_bits(insert) << (UE)offset;
    return __builtin_astype((U)(as_bits(base) & ~field | moved & field), T);
}

//@ bitfield_extract_unsigned
R body(T base, uint offset, uint count) { return as_bits(base) >> (UE)offset & low_field(count); }

//@ bitfield_extract_signed
R body(T base, uint offset, uint count) {
    UE sign = low_field(count) ^ low_field(count) >> 1;
    return __builtin_astype((U)((bitfield_extract_unsigned(base, offset, count) ^ sign) - sign), R);
}

//@ __dot_bytes
#define TERM(at) (int)((uint)a >> 8 * at & 255) * ((int)((uint)b << (24 - 8 * at)) >> 24)
T body(T a, T b) { return TERM(0) + TERM(1) + TERM(2) + TERM(3); }

//@ dot_4x8packed_uu_uint
// With its top bit flipped, a byte is 128 less as a signed one, or 128 more as an unsigned one.
R body(uint a, uint b) { return __dot_bytes(a, b ^ 0x80808080u) - __dot_bytes(a, 0x80808080u); }

//@ dot_acc_sat_4x8packed_uu_uint
R body(uint a, uint b, R sum) { return add_sat(dot_4x8packed_uu_uint(a, b), sum); }

//@ dot_4x8packed_ss_int
R body(uint a, uint b) { return __dot_bytes(a ^ 0x80808080u, b) - __dot_bytes(0x80808080u, b); }

//@ dot_acc_sat_4x8packed_ss_int
R body(uint a, uint b, R sum) { return add_sat(dot_4x8packed_ss_int(a, b), sum); }

//@ dot_4x8packed_us_int
R body(uint a, uint b) { return __dot_bytes(a, b); }

//@ dot_acc_sat_4x8packed_us_int
R body(uint a, uint b, R sum) { return add_sat(dot_4x8packed_us_int(a, b), sum); }

//@ dot_4x8packed_su_int
R body(uint a, uint b) { return __dot_bytes(b, a); }

//@ dot_acc_sat_4x8packed_su_int
R body(uint a, uint b, R sum) { return add_sat(dot_4x8packed_su_int(a, b), sum); }
