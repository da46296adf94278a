// RUN: diagnose
#error stop, it's wrong // expected-error {{#error stop, it's wrong}}
// -----
#warning careful // expected-warning {{#warning careful}}
#frobnicate // expected-error {{unknown directive `#frobnicate`}}
#define 3 // expected-error {{expected a macro name, found `3`}}
#define F(a, a) // expected-error {{two macro parameters are named `a`}}
#define G(a) #b // expected-error {{`#` must be followed by a macro parameter}}
#define H(a) a ## // expected-error {{`##` needs a token on each side}}
#define I(a // expected-error {{parameter list has no `)`}}
#define ONE 1
#define ONE 1
#define ONE 2 // expected-warning {{the macro `ONE` is redefined}}
#define CAT(a, b) a ## b
CAT(1) // expected-error {{the macro `CAT` takes 2 arguments, not 1}}
CAT(;, ;) // expected-error {{`##` makes `;;`}}
#pragma mystery
#pragma OPENCL EXTENSION cl_none : enable // expected-warning {{`cl_none` is not supported}}
#endif // expected-error {{has no `#if`}}
#if 1 / 0 // expected-error {{division by zero}}
#elif 1 + // expected-error {{expected an expression, found the end of the line}}
#elif 1.5 // expected-error {{only integers}}
#else
#else // expected-error {{after `#else`}}
#endif
#ifdef ONE // expected-error {{has no `#endif`}}
CAT(1, // expected-error {{have no `)`}}
// -----
#include "absent.h" // expected-error {{cannot find `absent.h`}}
nothing more is said
// -----
/* expected-error {{this comment has no closing}}
// -----
constant int a = 1; // expected-error {{non-breaking space}}
constant int b = “2; // expected-error {{curly quote}}
constant int c = 09; // expected-error {{`09` is not a valid number}}
constant int d = 999999999999999999999999999999999999999; // expected-error {{does not fit in 128 bits}}
constant int e = ''; // expected-error {{cannot be empty}}
constant char f[] = "\x100"; // expected-error {{invalid escape}}
constant float g = 1e99f; // expected-warning {{too large for `float`}}
// -----
// RUN: diagnose -Werror
#warning now // expected-error {{#warning now}}
// -----
// RUN: diagnose -w
#warning never
// -----
// RUN: diagnose -Werror
#pragma omp parallel for
#pragma message("hello") // expected-warning {{hello}}
#pragma clang diagnostic ignored "-Wconversion"
constant float large = 1e99f; // expected-warning {{too large}}
// -----
// RUN: diagnose
#pragma GCC error "stop" // expected-error {{stop}}
