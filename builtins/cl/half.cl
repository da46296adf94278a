// Functions of `half`, for targets that have none. Most round what `float` gives, which has more
// than twice the digits.

//@ * : half
R body(PARAMETERS) { return CONVERT(R, NAME(WIDENED_ARGUMENTS)); }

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
