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

//@ ctz
T body(T x) { return popcount((U)(~(U)x & ((U)x - 1))); }
