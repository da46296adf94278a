// RUN: diagnose
struct S { int a; };
void conversions(global int *g, local int *l, const global int *c, struct S s, float4 f, int4 i, long n) {
    g = l; // expected-error {{cannot convert `local int *` to `global int *`: the address spaces differ}}
    l = (local int *)g; // expected-error {{cannot cast `global int *` to `local int *`}}
    g = c; // expected-warning {{drops a qualifier}}
    global float *p = g; // expected-warning {{an incompatible pointer type}}
    g = 1; // expected-error {{cannot convert `int` to `global int *`}}
    f = i; // expected-error {{use `convert_float4`}}
    n = s; // expected-error {{cannot convert `struct S` to `long`}}
    i + n; // expected-error {{cannot take `int4` and `long`}}
    f % f; // expected-error {{cannot take `float4` and `float4`}}
    n << i; // expected-error {{cannot take `long` and `int4`}}
    g == l; // expected-error {{cannot take `global int *` and `local int *`}}
    ~f; // expected-error {{`~` cannot take `float4`}}
    if (i); // expected-error {{use `any` or `all`}}
    f ? i : i; // expected-error {{`float4` cannot choose}}
    f = (float4)(1, 2, 3); // expected-error {{`float4` has 4 components, but 3 are given}}
    f = (float4)(i.xy, 1, 2); // expected-error {{cannot convert `int2` to `float2`}}
    g = NULL, g = 0, f = 1, i = i + 1L;
}
// -----
struct S { int a; };
void places(constant int *c, const int k, float3 v, struct S *p, void *any) {
    int a[2];
    *c = 1; // expected-error {{cannot write to `constant` memory}}
    k++; // expected-error {{cannot assign to a `const` value}}
    a = a; // expected-error {{cannot assign to an array}}
    k + 1 = 2; // expected-error {{cannot assign to a temporary value}}
    v.xx = 1; // expected-error {{a component twice}}
    v.w; // expected-error {{`float3` has no component `w`}}
    v.xg; // expected-error {{has no component `xg`}}
    &v.x; // expected-error {{a component of a vector has no address}}
    p.a; // expected-error {{write `->a`}}
    p->b; // expected-error {{`struct S` has no member `b`}}
    *k; // expected-error {{`int` is not a pointer}}
    a[1.f]; // expected-error {{an index must be an integer}}
    *any = 1; // expected-error {{incomplete type `void`}}
    sizeof(struct T); // expected-error {{`struct T` is incomplete}}
}
// -----
int one(int a);
void calls(float f, int4 i) {
    one(); // expected-error {{`one` takes 1 argument, not 0}}
    f(1); // expected-error {{`f` is not a function}}
    f = one; // expected-error {{can only be called}}
    missing(1); // expected-error {{there is no function `missing`}}
    printf("%d %d", 1); // expected-warning {{this format needs more arguments}}
    printf("%v5d", 1); // expected-warning {{`printf` has no conversion `%v5`}}
    printf("%v2hlf", 1.0f); // expected-warning {{takes a vector of 2 floating-point numbers here, not `float`}}
    printf("%s", 1); // expected-warning {{the format takes a string here, not `int`}}
    sin(f, f); // expected-error {{`sin` takes 1 argument, not 2}}
    sin(i); // expected-error {{no form of `sin` takes (`int4`)}}
    max(f, 1); // expected-error {{more than one form of `max`}}
    as_long(f); // expected-error {{no form of `as_long`}}
    return 1; // expected-error {{a `void` function cannot return `int`}}
}
int nothing(void) { return; } // expected-error {{must return `int`}}
// -----
int odd(int n);
int even(int n) { return n ? odd(n - 1) : 1; }
int odd(int n) { return n ? even(n - 1) : 0; } // expected-error {{recursion: `odd` -> `even` -> `odd`}}
int own(int n) { return own(n) + own(n); } // expected-error {{recursion: `own` -> `own`}}
int absent(void);
extern constant int elsewhere; // expected-error {{`elsewhere` is used, but never defined}}
int caller(void) { return absent() + elsewhere; } // expected-error {{`absent` is declared, but never defined}}
// -----
void bytes(global int *to, global int *from, constant int *table) {
    __builtin_memcpy(table, from, 4); // expected-error {{cannot write to `constant` memory}}
    __builtin_memcpy(to, 1, 4); // expected-error {{`int` is not a pointer}}
    __builtin_memset(to, from, 4); // expected-error {{cannot convert `global int *` to `uchar`}}
}
// -----
void f(global float *p, constant int *c, long long wide, int x) {
    __sync_fetch_and_or(p, 1); // expected-error {{this atomic function cannot take}}
    __sync_fetch_and_add(p); // expected-error {{takes 2 arguments, not 1}}
    __builtin_memmove(c, p, x); // expected-error {{cannot write to `constant` memory}}
    __builtin_memset(x, 0, x); // expected-error {{`int` is not a pointer}}
    __builtin_clz(p); // expected-error {{this built-in cannot take}}
    convert_float(wide); // expected-error {{no form of `convert_float` takes (`long long`)}}
    __asm__("" : "=r"(x) : "1"(x)); // expected-error {{the constraint `1` names no output}}
}
