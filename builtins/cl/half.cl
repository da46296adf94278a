// Functions of `half`. Most round what `float` gives, which has more than twice the digits.

//@ * : half
R body(PARAMETERS) { return CONVERT(R, NAME(WIDENED_ARGUMENTS)); }

//@ ceil floor rint trunc : gpu half
half JOIN(llvm$, NAME)(half);
half body(half x) { return JOIN(llvm$, NAME)(x); }

//@ fmax max : gpu half
half llvm$maximumnum(half, half);
half body(half x, half y) { return llvm$maximumnum(x, y); }

//@ fmin min : gpu half
half llvm$minimumnum(half, half);
half body(half x, half y) { return llvm$minimumnum(x, y); }

//@ clamp : gpu half
half body(half x, half low, half high) { return fmin(fmax(x, low), high); }

//@ mad : gpu half
half llvm$fmuladd(half, half, half);
half body(half a, half b, half c) { return llvm$fmuladd(a, b, c); }

//@ mix : gpu half
half llvm$fmuladd(half, half, half);
half body(half x, half y, half a) { return llvm$fmuladd(y - x, a, x); }

//@ sqrt : amd half
half llvm$sqrt(half);
half body(half x) { return llvm$sqrt(x); }

//@ rsqrt : amd half
half llvm$amdgcn$rsq(half);
half body(half x) { return llvm$amdgcn$rsq(x); }

//@ fma : amd half
// NVIDIA's oldest cards lack the instruction, and there LLVM would round twice.
half llvm$fma(half, half, half);
half body(half a, half b, half c) { return llvm$fma(a, b, c); }

//@ fabs : half
half body(half x) { return as_half((ushort)(as_ushort(x) & 0x7fff)); }

//@ copysign : half
half body(half x, half y) {
    return as_half((ushort)((as_ushort(x) & 0x7fff) | (as_ushort(y) & 0x8000)));
}

//@ fma : half
// The product is exact in a `float`. The sum is rounded to odd, so that it can be rounded again.
half body(half a, half b, half c) {
    float product = (float)a * (float)b, addend = c, sum = product + addend;
    float part = sum - product, error = (product - (sum - part)) + (addend - part);
    int bits = as_int(sum), odd = (bits + ((bits ^ as_int(error)) >> 31)) | 1;
    return as_float(fabs(error) > 0 ? odd : bits);
}

//@ nan : half
half body(ushort code) { return as_half((ushort)(0x7e00 | (code & 0x7fff))); }

//@ fract : half scalar
half body(half x, P1 whole) {
    float below, rest = fract((float)x, &below), almost_one = 0x1.ffcp-1f;
    *whole = below;
    return almost_one < rest ? almost_one : rest;
}

//@ modf sincos : half scalar
half body(half x, P1 out) {
    float second, first = NAME((float)x, &second);
    *out = second;
    return first;
}

//@ convert : integer to-half
// An integer that a `float` cannot hold is far beyond the largest `half`.
half body(T x) { return NAME((float)x); }

//@ convert : real to-half
half body(T x) { return as_half(narrow_to_half(x)); }
