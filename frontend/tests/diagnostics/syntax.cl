// RUN: diagnose
void recovers(int x) {
    x = (1 + ; // expected-error {{expected an expression, found `;`}}
    x = 2 // expected-error {{expected `;` after `2`}}
    flaot y = 1; // expected-error {{unknown type `flaot`}}
    y = y + x;
    for (x = 0; x < ; x++) { x--; } // expected-error {{expected an expression}}
    if (x { x = 1; } // expected-error {{expected `)`, found `{`}}
    else { x = 2; }
    int a[] = { 1, , 2 }; // expected-error {{expected an expression}}
    do x++; x--; // expected-error {{expected `while`}}
    z = z + 1; // expected-error {{`z` is not declared}}
}
} // expected-error {{expected a type, found `}`}}
void broken(int a, ) { a = b; } // expected-error {{expected a type, found `)`}}
unsigned float mixed(void); // expected-error {{do not make one type}}
struct Bits { int a : 3; int b; }; // expected-error {{no bit-fields}}
void (*pointer)(void); // expected-error {{no function pointers}}
void variadic(int a, ...); // expected-error {{no variadic functions}}
void odd(void) __attribute__((odd(1, (2)))); // expected-warning {{unknown attribute `odd`}}
_Static_assert(1 > 2, "order"); // expected-error {{static assertion failed: order}}
void open(void) { // expected-error {{this `{` has no `}`}}
// -----
void jumps(int x) {
    break; // expected-error {{`break` is not in a loop}}
    switch (x) { continue; } // expected-error {{`continue` is not in a loop}}
    case 1:; // expected-error {{not in a `switch`}}
    switch (x) {
    case 1 ... 4:
    case 2 ... 1:
    case 2: // expected-error {{already has this case}}
    default:
    default: // expected-error {{already has this case}}
    case x:; // expected-error {{a case must be an integer constant}}
    }
    switch (1.f); // expected-error {{`switch` needs an integer, not `float`}}
twice:
twice: // expected-error {{`twice` is already a label}}
    goto nowhere; // expected-error {{no label `nowhere`}}
    goto inside;
    x = ({ inside: 1; }); // expected-error {{cannot jump into a statement expression}}
#pragma unroll
    x++; // expected-warning {{it is not a loop}}
}
