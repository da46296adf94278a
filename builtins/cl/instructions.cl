// What a GPU has approximate instructions for. Bodies count on no more than the PTX ISA promises,
// and AMD's instructions are at least as good: 2 ULP for `exp2`, 1 ULP for a reciprocal, and 2^-22
// for `log2`. They flush denormal numbers.

//@ native_exp2 : nvidia
float llvm$nvvm$ex2$approx$ftz(float);
float body(float x) { return llvm$nvvm$ex2$approx$ftz(x); }

//@ native_exp2 : amd
float llvm$amdgcn$exp2(float);
float body(float x) { return llvm$amdgcn$exp2(x); }

//@ native_log2 : nvidia
float llvm$nvvm$lg2$approx$ftz$f(float);
float body(float x) { return llvm$nvvm$lg2$approx$ftz$f(x); }

//@ native_log2 : amd
float llvm$amdgcn$log(float);
float body(float x) { return llvm$amdgcn$log(x); }

//@ native_recip : nvidia
float llvm$nvvm$rcp$approx$ftz$f(float);
float body(float x) { return llvm$nvvm$rcp$approx$ftz$f(x); }

//@ native_recip : amd
float llvm$amdgcn$rcp(float);
float body(float x) { return llvm$amdgcn$rcp(x); }

//@ native_sqrt : nvidia
float llvm$nvvm$sqrt$approx$ftz$f(float);
float body(float x) { return llvm$nvvm$sqrt$approx$ftz$f(x); }

//@ native_sqrt : amd
float llvm$amdgcn$sqrt(float);
float body(float x) { return llvm$amdgcn$sqrt(x); }

//@ native_rsqrt : nvidia
float llvm$nvvm$rsqrt$approx$ftz$f(float);
float body(float x) { return llvm$nvvm$rsqrt$approx$ftz$f(x); }

//@ native_rsqrt : amd
float llvm$amdgcn$rsq(float);
float body(float x) { return llvm$amdgcn$rsq(x); }

//@ native_sin : nvidia
float llvm$nvvm$sin$approx$ftz$f(float);
float body(float x) { return llvm$nvvm$sin$approx$ftz$f(x); }

//@ native_sin : amd
float llvm$amdgcn$sin(float);
float body(float x) { return llvm$amdgcn$sin(in_turns(x)); }

//@ native_cos : nvidia
float llvm$nvvm$cos$approx$ftz$f(float);
float body(float x) { return llvm$nvvm$cos$approx$ftz$f(x); }

//@ native_cos : amd
float llvm$amdgcn$cos(float);
float body(float x) { return llvm$amdgcn$cos(in_turns(x)); }

//@ define in_turns
// AMD's instructions take turns, and before gfx9 only up to 256 of them.
static float in_turns(float radians) {
    float turns = radians * 0x1.45f306p-3f;
    return turns - rint(turns);
}

//@ native_divide : gpu
float body(float x, float y) { return x * native_recip(y); }

//@ exp2 half_exp2 : float nvidia
float llvm$nvvm$ex2$approx(float);
float body(float x) { return llvm$nvvm$ex2$approx(x); }

//@ exp2 half_exp2 : float amd
float llvm$exp2(float);
float body(float x) { return llvm$exp2(x); }

//@ define estimate_reciprocal
// Good to 19 bits.
#if NVIDIA
#define estimate_reciprocal llvm$nvvm$rcp$approx$ftz$d
#else
#define estimate_reciprocal llvm$amdgcn$rcp$f64
#endif
double estimate_reciprocal(double);

//@ define estimate_rsqrt
// Good to 19 bits for `double`, and to 22 for `float`.
#if BITS == 32
#define estimate_rsqrt native_rsqrt
#else
#if NVIDIA
#define estimate_rsqrt llvm$nvvm$rsqrt$approx$ftz$d
#else
#define estimate_rsqrt llvm$amdgcn$rsq$f64
#endif
double estimate_rsqrt(double);
#endif

//@ define reciprocal
// This and the next two leave out a GPU's care for the ends of the range, which is most of the cost.
// 1 / b to one ULP, where b and the result are normal numbers.
static T reciprocal(T b) {
#if HOST
    return 1 / b;
#elif BITS == 32
    return native_recip(b);
#else
    double near = estimate_reciprocal(b), miss = fma(-b, near, 1.0);
    return fma(fma(miss, miss, miss), near, near);
#endif
}

//@ define ratio
// a / b to about half an ULP, for a finite result and a b that `reciprocal` takes.
static T ratio(T a, T b) {
#if HOST
    return a / b;
#else
    T inverse = reciprocal(b), near = a * inverse;
    return fma(fma(-near, b, a), inverse, near);
#endif
}

//@ define square_root
// To about half an ULP, for an x that is neither denormal nor infinite.
static T square_root(T x) {
#if HOST
    return sqrt(x);
#else
    T inverse = estimate_rsqrt(x == 0 ? 1 : x), root = x * inverse, slope = inverse * (T)0.5f;
#if BITS == 64
    root = fma(fma(-root, root, x), slope, root);
#endif
    return fma(fma(-root, root, x), slope, root);
#endif
}

//@ rsqrt half_rsqrt : real gpu
// Even for `float` the instruction may be 2.1 ULP out, where OpenCL allows 2.
T body(T x) {
    bool is_tiny = !RELAXED && x < LEAST_NORMAL;
    x = is_tiny ? x * POWER_OF_TWO(BITS) : x;
    // Zero and infinity make a NaN here, and their estimate is exact.
    T near = estimate_rsqrt(x), miss = fmin(fma(-x * near, near, (T)1), (T)1);
    T better = fma(near * miss, BITS == 32 ? (T)0.5f : fma(miss, (T)0.375f, (T)0.5f), near);
    return is_tiny ? better * POWER_OF_TWO(BITS / 2) : better;
}

//@ ldexp : amd
T llvm$ldexp(T, int);
T body(T x, int n) { return llvm$ldexp(x, n); }
