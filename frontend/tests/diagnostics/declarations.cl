// RUN: diagnose
int loose; // expected-error {{must be in `constant` memory}}
constant int bare; // expected-error {{needs an initialiser}}
constant int twice = 1;
constant int twice = 2; // expected-error {{`twice` is defined twice}}
constant int computed = get_work_dim(); // expected-error {{not a constant}}
constant int extra[1] = { 1, { 2 } }; // expected-warning {{no element to go to}}
constant int beyond[2] = { [2] = 1 }; // expected-error {{has no element 2}}
constant char cut[2] = "abc"; // expected-warning {{cut to fit}}
constant int unbraced[2] = 1; // expected-error {{needs its values in braces}}
typedef int Huge[1L << 40]; // expected-error {{too large}}
typedef int Negative[-1]; // expected-error {{cannot be negative}}
typedef int Five __attribute__((ext_vector_type(5))); // expected-error {{no vector of 5 `int`}}
typedef int Odd __attribute__((aligned(3))); // expected-error {{a power of two}}
typedef unsigned int uint;
struct S { int a; float a; }; // expected-error {{two members are named `a`}}
struct S { int b; }; // expected-error {{`struct S` is defined twice}}
union S; // expected-error {{another kind of tag}}
struct Self { struct Self inner; }; // expected-error {{incomplete type `struct Self`}}
struct Early { int a[]; int b; }; // expected-error {{must be the last member}}
// -----
int same(int a);
float same(int a); // expected-error {{declared again with other types}}
void body(void) {}
void body(void) {} // expected-error {{`body` is defined twice}}
void plain(int n, global int g) { // expected-error {{a parameter is `private`}}
    int n; // expected-error {{`n` is declared twice}}
    local int shared; // expected-error {{only a kernel can declare `local`}}
    global int outside; // expected-error {{must be in `private`, `local` or `constant`}}
    static int kept; // expected-error {{must be in `constant` memory}}
    int varying[get_work_dim()]; // expected-error {{must be an integer constant}}
    global local int *both; // expected-error {{only one address space}}
    void nothing; // expected-error {{incomplete type `void`}}
    const int four = 4;
    int fixed[four];
}
void early(generic int *p); // expected-error {{needs OpenCL C 2.0}}
kernel int result(void); // expected-error {{must return `void`}}
kernel void unplaced(int *p); // expected-error {{must point to `global`, `constant` or `local`}}
kernel void sized(size_t n); // expected-error {{cannot take `size_t`}}
kernel void indirect(global int *global *p); // expected-error {{a pointer to a pointer}}
kernel void starts(void) { local int a = 1; } // expected-error {{cannot have an initialiser}}
// -----
// RUN: diagnose -cl-ext=-all
float single(global half *p, double d) { // expected-error {{needs the extension `cl_khr_fp64`}}
    return vload_half(0, p) * 0.5 + *p; // expected-error {{use `vload_half`}}
}
// -----
// RUN: diagnose
struct Empty {};
constant struct Empty empty = 1; // expected-error {{cannot convert `int` to `struct Empty`}}
void sparse(void) {
    char text[][40] = { "a string that is long enough to be a table", [1 << 30] = "" }; // expected-error {{too large}} expected-warning {{cut to fit}}
}
// -----
// RUN: diagnose -cl-std=CL2.0
extern constant int moved[];
global int moved[2] = { 1, 2 }; // expected-error {{`moved` is declared again with another type}}
// -----
// RUN: diagnose
typedef struct { int count; int values[]; } List;
constant List lists[] = {{1, {2}}}; // expected-error {{a member without a length can have values only in}}
constant List part = {.values[1] = 2}; // expected-error {{cannot name a part of a member without a length}}
void own(void) { List list = {1, {2}}; } // expected-error {{a member without a length can have values only in}}
typedef int Unary(int);
Unary *pointer; // expected-error {{no function pointers}}
typedef long long Pair __attribute__((ext_vector_type(2))); // expected-error {{no vector of 2 `long long`}}
int unmarked(int);
int unmarked(float); // expected-error {{declared again with other types}}
#pragma pack(push, 3) // expected-warning {{this pragma is ignored}}
